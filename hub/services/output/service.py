"""The output service: deliveries come in from the bus, and receipts go back.

The broker keeps nothing for it while it is away. The evaluator knows what is still wanted and
sends that again when we come online, so nothing is lost and nothing is said hours late.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sensors import MAIN_NODE
from hub.home.times import iso
from hub.messages.codec import from_json, json_object, to_json
from hub.messages.events import Closed, Delivery, Notice, Outgoing, Receipt
from hub.messages.view import VIEW_OVERDUE_S, View
from hub.outputs.delivery import Parcel
from hub.outputs.dispatch import Dispatch
from hub.outputs.hook import HookServer
from hub.outputs.kinds.telegram import telegram_outputs
from hub.services import topics
from hub.services.bus import Bus, Message
from hub.services.lifetime import Lifetime
from hub.services.link import HubLink, Requests
from hub.services.output.add_ons import AddOn, AddOns
from hub.services.output.chats import Chats
from hub.services.output.heartbeat import Heartbeat
from hub.services.pieces import Joiner
from hub.services.watcher import Watcher
from hub.store import rule_writer
from hub.store.last_good import load_home

if TYPE_CHECKING:
    from hub.services.output.telegram.service import TelegramService

log = logging.getLogger("nudgehub")

SUBSCRIPTIONS = (
    topics.NUDGE + "+",
    topics.AGAIN,
    topics.NOTICE,
    topics.SAY,
    topics.CLOSED,
    topics.VIEW,
)
MAIN_SUBSCRIPTIONS = (topics.COMMAND, topics.SIMULATING, topics.LISTENING)
DESK_SENSOR = "desk"
ADD_ON_RETRY_S = 10
FINISHED_KEPT = timedelta(days=30)


def serve(folder: Folder, node: str = MAIN_NODE) -> None:
    """Run one board's output service until the process is told to stop."""
    lifetime = Lifetime()
    service = OutputService(folder, node, lifetime)
    try:
        lifetime.ready()
        while not lifetime.over:
            service.turn()
            if not service.dispatch.stuck:
                lifetime.progressed()
    finally:
        service.close()


class OutputService:
    """Passes nudges and notices from the bus to this board's outputs, and hosts the add-ons."""

    def __init__(self, folder: Folder, node: str, lifetime: Lifetime) -> None:
        self._folder = folder
        self._node = node
        self._lifetime = lifetime
        self._on_main_board = node == MAIN_NODE
        self._view: View | None = None
        self._view_pieces = Joiner()
        self._was_connected = False
        self._edited = False
        self._warned_of_no_desk = False
        self._simulating = False
        self._listening = False
        self._fresh_view_at: float | None = None
        self._add_ons_tried_at = 0.0
        self._home_read_at = 0.0
        self._hook: HookServer | None = None
        self._heartbeat: Heartbeat | None = None
        self._watcher = Watcher(folder, self._note_edit, rules=False)
        self._home = load_home(folder)
        self.dispatch = Dispatch(folder, node, self._home, self._send_receipt, self._show_on_page)
        self._requests = Requests()
        self._link = HubLink(folder, self._requests)
        self._chats = Chats(folder, self._link, self._publish_soon)
        # Unlike the other add-ons, it outlasts edits of home.toml.
        self._telegram = AddOn("telegram", self._build_telegram, wanted=self._on_main_board)
        self._bus = self._requests.bus = self._new_bus(self._home)
        self._open_helpers()

    def turn(self) -> None:
        """One round of the loop: handle messages and edits, and retry add-ons that failed."""
        try:
            self._bus.pump(0.5)
        except Exception as error:  # From work that an add-on posted.
            self._bus.refuse("the service's own work", f"{type(error).__name__}: {error}")
        if self._bus.connected != self._was_connected:
            self._was_connected = self._bus.connected
            self._show_status_on_page()
        if self._edited:
            self._reload()
        if time.monotonic() - self._add_ons_tried_at > ADD_ON_RETRY_S:
            self._start_add_ons()  # The page's port may have come free.

    def close(self) -> None:
        self._watcher.close()
        self._telegram.close()
        self._close_helpers()
        self.dispatch.close()
        self._bus.close()

    def _new_bus(self, home: Home) -> Bus:
        """Make a bus for the broker in home.toml."""
        name = topics.service_name("output", self._node)
        subscriptions = (*SUBSCRIPTIONS, *self._requests.subscriptions)
        # At QoS 1 Mosquitto holds 1,000 messages for us and drops the rest, a warning among them.
        bus = Bus(home.mqtt, subscriptions, self._on_message, service=name, qos=0)
        bus.on_ready = self._on_ready
        return bus

    def _open_helpers(self) -> None:
        """Start the add-ons, the heartbeat and the shell hook's server, as home.toml asks."""
        self._add_ons = AddOns(
            self._folder,
            self._node,
            self._home,
            requests=self._requests,
            link=self._link,
            chats=self._chats,
            dispatch=self.dispatch,
            healthy=self._healthy,
        )
        self._start_add_ons()
        if self._on_main_board:
            self._bus.resubscribe(
                [
                    *SUBSCRIPTIONS,
                    *self._requests.subscriptions,
                    *MAIN_SUBSCRIPTIONS,
                    *self._add_ons.subscriptions,
                ]
            )
        if self._on_main_board and self._home.heartbeat_url:
            self._heartbeat = Heartbeat(self._home.heartbeat_url, self._healthy)
        if self.dispatch.terminals:
            try:
                self._hook = HookServer(
                    self._folder.state, self._press_desk_button_soon, self._offer_to_terminal
                )
            except OSError as error:
                log.warning("`nudgehub hook` cannot reach us in %s: %s", self._folder.state, error)

    def _close_helpers(self) -> None:
        """Stop all that `_open_helpers` started."""
        for part in (self._hook, self._heartbeat, self._add_ons):
            if part:
                part.close()
        self._hook = self._heartbeat = None

    def _start_add_ons(self) -> None:
        """Start the add-ons that are not running yet, and bring them up to date."""
        self._add_ons_tried_at = time.monotonic()
        if telegram_outputs(self._home):
            self._telegram.start()
        self._telegram.call(lambda telegram: telegram.configure(self._home))
        if self._add_ons.start():
            self._show_status_on_page()
            if self._bus.ready:
                self._on_ready()
            self._show_view()

    def _build_telegram(self) -> "TelegramService":
        from hub.services.output.telegram.service import TelegramService
        from hub.services.output.telegram.setting import Setting

        setting = Setting(
            self._folder,
            self._home,
            hub_is_running=lambda: self._requests.hub_is_running,
            ask=self._requests.ask,
            converse=self._chats.answer,
            read_ticket=self.dispatch.tickets.read,
            deliver=lambda notice: self._bus.post(partial(self.dispatch.deliver, notice)),
        )
        return TelegramService(setting)

    def _show_status_on_page(self) -> None:
        """Tell the page about the broker, the evaluator, simulation and the microphone."""
        connected = self._bus.connected
        running = self._requests.hub_is_running
        self._add_ons.page.call(
            lambda page: page.connections_changed(connected, running, self._simulating)
        )
        listening = self._listening and self._requests.services.get("listener") == "online"
        self._add_ons.page.call(lambda page: page.microphone_changed(listening))

    def _note_edit(self) -> None:
        """Called from the watcher's thread when home.toml has been saved."""
        self._edited = True

    def _reload(self, *, keep_bus: bool = False) -> None:
        """Take up home.toml, if it has changed.

        With `keep_bus`, an edit that changes the broker is put off: the bus cannot be closed while
        it is handling a message.
        """
        self._home_read_at = time.monotonic()
        self._edited = False
        try:
            home = load_home(self._folder)
        except Mistake:
            return  # The evaluator reports it, and the settings in force stay.
        if home == self._home:
            return
        broker_changed = home.mqtt != self._home.mqtt
        if broker_changed and keep_bus:
            self._edited = True  # So that `turn` takes it up.
            return
        self._close_helpers()
        self._home = home
        self.dispatch.configure(home)
        if broker_changed:
            self._bus.close()
            self._bus = self._requests.bus = self._new_bus(home)
        self._open_helpers()
        if self._view:
            self.dispatch.follow(self._view, fresh=False)
        log.info("output: home.toml was read again")

    def _on_ready(self) -> None:
        """After each connection, have the add-ons publish again what the broker should retain."""
        self._add_ons.weather.call(lambda weather: weather.connected())
        self._add_ons.calendars.call(lambda calendars: calendars.connected())
        self._add_ons.discovery.call(lambda discovery: discovery.connected())

    def _on_message(self, message: Message) -> None:
        """Handle a message according to its topic."""
        topic, payload = message.topic, message.payload
        if topic.startswith((topics.STATUS, topics.REPLY)):
            self._requests.heard(message)
            self._show_status_on_page()
        elif topic == topics.SIMULATING:
            self._simulating = bool(payload)
            self._show_status_on_page()
        elif topic == topics.LISTENING:
            self._listening = bool(payload)
            self._show_status_on_page()
        elif topic == topics.VIEW:
            if payload and (whole := self._view_pieces.add(payload)):
                self._on_view(from_json(View, whole), fresh=not message.retain)
        elif topic.startswith(topics.NUDGE) or topic in (topics.NOTICE, topics.AGAIN, topics.SAY):
            if not message.retain:  # A retained one is from who knows when.
                self._deliver(self._read_outgoing(topic, payload))
        elif topic == topics.CLOSED:
            closed = from_json(Closed, json_object(payload))
            self.dispatch.withdraw(closed.id, closed.why)
        elif topic == topics.COMMAND:
            if not message.retain and b"chat" in payload:  # The evaluator answers all others.
                self._chats.heard(json_object(payload))
        else:
            self._add_ons.discovery.call(lambda discovery: discovery.heard(message))

    def _read_outgoing(self, topic: str, payload: bytes) -> Outgoing:
        """Decode a nudge or a notice. Raises Mistake if it cannot be delivered.

        Other tools publish nudges too, and may leave out what the topic and the clock tell.
        """
        data = {"at": iso(time.time(), self._home.timezone)} | json_object(payload)
        if topic.startswith(topics.NUDGE):
            data["rule"] = topic.removeprefix(topics.NUDGE)
        is_notice = topic in (topics.NOTICE, topics.SAY) or (
            topic == topics.AGAIN and data["type"] == Notice.type
        )
        message = from_json(Notice, data) if is_notice else from_json(Delivery, data)
        if not 0 < len(message.id) <= 300 or len(message.to) > 200 or not str(message.text).strip():
            raise Mistake('it needs a short "id", some "text", and at most 200 outputs')
        return message

    def _deliver(self, message: Outgoing) -> None:
        """Queue a nudge or a notice for its outputs, rereading home.toml if one is unknown."""
        names_unknown_output = any(name not in self._home.outputs for name in message.to)
        if names_unknown_output and time.monotonic() - self._home_read_at > 1:
            self._reload(keep_bus=True)  # The evaluator may have seen an edit before us.
        self.dispatch.deliver(message)

    def _on_view(self, view: View, *, fresh: bool) -> None:
        """Pass the evaluator's view on. It is `fresh` if it came live, and not as retained."""
        self._view = view
        if fresh:
            self._fresh_view_at = time.monotonic()
            self._archive_finished_rules(view)
        self._show_view()
        self.dispatch.follow(view, fresh=fresh)

    def _archive_finished_rules(self, view: View) -> None:
        """Move the rules that finished over FINISHED_KEPT ago to rules/finished.

        That is done here since this service may write rules, and the evaluator may not.
        """
        if not self._on_main_board or view.clock != "trusted":
            return
        for rule in view.rules:
            if rule.finished and view.at - rule.finished > FINISHED_KEPT:
                with suppress(Mistake, OSError):  # Then it stays in the list, which does no harm.
                    rule_writer.remove(self._folder, rule.name, into="finished")

    def _show_view(self) -> None:
        """Give the latest view to the page and to Home Assistant."""
        if view := self._view:
            self._add_ons.page.call(lambda page: page.show(view))
            self._add_ons.discovery.call(lambda discovery: discovery.show(view))

    def _show_on_page(self, parcel: Parcel) -> bool:
        """Show a message on the tablet page. Returns whether any browser has the page open."""
        return self._add_ons.show_on_page(parcel)

    def _press_desk_button(self) -> None:
        """Report a command typed in a hooked shell, as a press of the `desk` button sensor."""
        sensor = self._home.sensors.get(DESK_SENSOR)
        if sensor and sensor.kind == "button" and not sensor.means:
            if self._bus.connected:  # Else it would be queued, and arrive as work done later.
                press = {"value": True, "at": iso(time.time(), self._home.timezone)}
                self._bus.publish(topics.READING + DESK_SENSOR, press)
        elif not self._warned_of_no_desk:
            self._warned_of_no_desk = True
            log.warning('The hook has no sensor to feed. Add [sensors.desk] with kind = "button".')

    # The rest is called from other threads.

    def _publish_soon(self, topic: str, payload: object) -> None:
        """From any thread: publish a message from the bus's thread."""
        self._bus.post(partial(self._bus.publish, topic, payload))

    def _send_receipt(self, receipt: Receipt) -> None:
        """Tell the evaluator how a delivery ended."""
        # Ctrl-C also ends the player. That is no failure of the speaker's.
        if receipt.ok or not self._lifetime.over:
            self._publish_soon(topics.RECEIPT, to_json(receipt))

    def _press_desk_button_soon(self) -> None:
        self._bus.post(self._press_desk_button)

    def _offer_to_terminal(self, show: Callable[[str], bool]) -> bool:
        """Give a waiting message to a shell's prompt through `show`. Returns whether one was shown.

        None is shown without the evaluator, since nobody would tell us that it has lapsed.
        """
        terminals = self.dispatch.terminals if self._requests.hub_is_running else []
        return any(lane.hand_over(show) for lane in terminals)

    def _healthy(self) -> bool:
        """Whether the hub works, for the heartbeat and the alarm for a dead hub.

        A fresh view shows that the evaluator, the broker and our own loop all go round.
        """
        fresh = (
            self._fresh_view_at is not None
            and time.monotonic() - self._fresh_view_at < VIEW_OVERDUE_S
        )
        return fresh and self._requests.hub_is_running and not self.dispatch.stuck
