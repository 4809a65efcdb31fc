"""The evaluator service: the core, given a clock, a bus and a disk.

A nudge is published first, then committed, and its reading is acknowledged last. Without the
broker the hub can neither see nor speak, so that time is treated as downtime.
"""

import contextlib
import gc
import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from hub.core.effects import Effects, Haste
from hub.core.engine import Engine
from hub.core.inputs import CarryOn, ClockSet, Edit, Input, News, Start, Stop, Tick, Trouble
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.language import Wording
from hub.messages.codec import Json, json_object, to_json
from hub.messages.commands import Command, Reply, read_command, token_in
from hub.messages.compact import compact
from hub.messages.phrase import Text
from hub.messages.readings import SensorReading
from hub.messages.view import View
from hub.services import topics
from hub.services.bus import Bus, Message
from hub.services.evaluator import clock
from hub.services.evaluator.connection import Connection
from hub.services.evaluator.intake import Intake
from hub.services.evaluator.publishing import publish
from hub.services.evaluator.releases import ReleaseCheck
from hub.services.evaluator.roster import Roster
from hub.services.evaluator.scripts import ScriptRunner
from hub.services.evaluator.sensor_tests import SensorTests
from hub.services.evaluator.state_topics import StateTopics
from hub.services.evaluator.status_socket import StatusSocket
from hub.services.evaluator.step_log import log_step
from hub.services.lifetime import Lifetime
from hub.services.listener.health import deafness
from hub.services.pieces import split
from hub.services.watcher import Watcher
from hub.store import inbox, postponed
from hub.store.keeper import Keeper, Work
from hub.store.rulebook import open_book

log = logging.getLogger("nudgehub")

FROZEN_S = 15
SENSORS_WAIT_S = 4
MAX_BACKLOG = 50_000
SCRIPT_POLL_S = 0.002
MIN_VIEW_GAP_S = 0.25
MAX_VIEW_GAP_S = 30
VIEW_GAP_FACTOR = 20  # The gap after a view is at least this many times what the view took.


def serve(folder: Folder) -> None:
    """Run the evaluator until the process is told to stop."""
    lifetime = Lifetime()
    gc.disable()  # Loading makes many objects and no garbage.
    evaluator = Evaluator(folder)
    gc.set_threshold(20_000)  # Steps make few cycles, and each collection stalls a nudge.
    gc.enable()
    lifetime.ready()
    try:
        while not lifetime.over:
            evaluator.turn()
            lifetime.progressed()
    finally:
        evaluator.close()


class Evaluator:
    """Feeds the core with messages and ticks, and publishes and saves what comes out.

    The core runs only while the bus has caught up with the broker. Until then, inputs gather in a
    backlog, which the core gets all at once when it starts.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._posted: deque[Work] = deque()
        self._wake_bus: Callable[[], object] = lambda: None
        self._watcher = Watcher(folder, partial(self._post, self._reload), rules=True)
        book = open_book(folder)
        self._say = Wording(book.home).say
        self._intake = Intake(book.home)
        self._keeper = Keeper(folder, self._post)
        self._engine = Engine(book, self._keeper.blackboard.docs())
        self._lost_state = self._keeper.blackboard.lost
        self._scripts = ScriptRunner(self._engine)
        self._sensor_tests = SensorTests()
        self._trust = clock.Trust()
        self._running = False
        self._steady_less_uptime = 0.0
        self._tick_at = 0.0
        self._view_stale = True
        self._view_published_at = 0.0
        self._view_gap_s = 0.0
        self._old_core_to_free = False
        self._connect()
        self._status_socket = None
        with contextlib.suppress(OSError):  # Then `status` asks over the bus.
            self._status_socket = StatusSocket(folder.state, self._post, self._status_json)

    def turn(self) -> None:
        """Wait for a message or for the next thing that is due, and deal with it."""
        self._bus.pump(self._longest_wait_s())
        while self._posted:
            work = self._posted.popleft()
            work()
        self._check_for_freeze()
        if not self._running:
            if time.monotonic() >= self._keeper.commit_at:
                self._commit()
            if self._may_start_core():
                self._start_core()
        elif self._bus.ready:
            self._do_what_is_due()
        else:
            self._running = False
            self._commit()
            self._keeper.flush_history()

    def close(self) -> None:
        """Stop the core, save everything, and leave the broker."""
        self._watcher.close()
        if self._status_socket:
            self._status_socket.close()
        self._scripts.close()
        if self._running:
            self._step(Stop())
        self._keeper.close()
        self._connection.confirm_now()
        self._bus.close()

    @property
    def _home(self) -> Home:
        return self._engine.book.home

    @property
    def _bus(self) -> Bus:
        return self._connection.bus

    def _connect(self) -> None:
        """Begin a session with the broker in home.toml, forgetting what an earlier one told us."""
        self._running = False
        self._backlog: deque[News] = deque(maxlen=MAX_BACKLOG)
        self._roster = Roster()
        self._releases = ReleaseCheck()
        self._connection = Connection(self._home, self._on_message)
        self._state_topics = StateTopics(self._bus)
        self._wake_bus = self._bus.wake

    def _post(self, work: Work) -> None:
        """From any thread: have `work` run in the evaluator's thread.

        The bus's own queue will not do, since an edit of home.toml may replace the bus.
        """
        self._posted.append(work)
        self._wake_bus()

    # Running the core.

    def _now(self) -> float:
        """The core's steady time."""
        return clock.uptime() + self._steady_less_uptime

    def _step(self, *inputs: Input) -> None:
        """Give the core these inputs, and carry out the effects."""
        self._carry_out(self._engine.step(self._now(), inputs))

    def _longest_wait_s(self) -> float:
        """How long the loop may wait for a message before it has other work to do."""
        if not self._running:
            return 0.05 if self._bus.connected else 0.5
        wait_s = min(self._tick_at, self._keeper.commit_at) - time.monotonic()
        return min(wait_s, SCRIPT_POLL_S) if self._scripts.busy else wait_s

    def _check_for_freeze(self) -> None:
        """If the machine slept or the process was stopped, treat that time as downtime."""
        alive_at = self._engine.alive_at
        if self._running and alive_at and self._now() - alive_at > FROZEN_S:
            self._running = False
            self._bus.catch_up()

    def _may_start_core(self) -> bool:
        """Whether the bus has caught up, and the wired sensors have reported or had their time.

        After a power cut, no wait may run out on a door that is about to be reported shut.
        """
        if not self._bus.ready:
            return False
        if time.monotonic() > self._connection.ready_at + SENSORS_WAIT_S:
            return True
        channels = (item.channel for item in self._backlog if isinstance(item, SensorReading))
        return self._roster.all_wired_sensors_reported(self._home, channels)

    def _start_core(self) -> None:
        """End the downtime: give the core the backlog, then the commands left in the inbox."""
        self._trust.update()
        uptime = clock.uptime()
        wall = time.time()
        now = self._engine.start_time(wall)
        self._steady_less_uptime = now - uptime
        self._running = True
        start = Start(
            wall,
            backlog=[*self._backlog, *self._roster.sensor_statuses()],
            trust=self._trust.state,
            lost_state=self._lost_state,
        )
        self._backlog.clear()
        self._lost_state = False
        self._carry_out(self._engine.step(now, [start, *self._roster.output_statuses(self._home)]))
        self._state_topics.start()
        self._checkpoint()
        self._schedule_tick()
        for payload, remove_from_inbox in inbox.collect(self._folder):
            try:
                self._on_command(json_object(payload))
            except Mistake as mistake:
                self._bus.refuse("the inbox", str(mistake))
            self._keeper.commit(remove_from_inbox)
        log.info("evaluator: running %d rules", len(self._engine.book.rules))

    def _do_what_is_due(self) -> None:
        """Tick, run Python triggers, commit and publish the view, each if its time has come."""
        now = time.monotonic()
        if now >= self._tick_at:
            self._tick()
        if self._scripts.busy:
            self._scripts.advance(self._step)
        if now >= self._keeper.commit_at or self._connection.must_acknowledge:
            self._commit()
        if self._view_stale and now >= self._view_published_at + self._view_gap_s:
            self._publish_view()

    def _schedule_tick(self) -> None:
        """Have the next tick fall on the wall clock's next whole second."""
        self._tick_at = time.monotonic() + 1 - time.time() % 1

    def _tick(self) -> None:
        """The work of each second: the core's tick, notices of trouble, and the store's chores."""
        self._follow_wall_clock()
        self._connection.flood_guard.tick()
        for reading in self._sensor_tests.end_those_due(self._home, time.monotonic()):
            self._feed(reading)
        troubles = [Trouble("storage", text) for text in self._keeper.take_news()]
        self._step(Tick(), *troubles, *self._check_releases())
        if self._keeper.wants_checkpoint:
            self._checkpoint()
        forget_before = None
        if self._trust.state == "trusted":
            forget_before = self._engine.on_wall(self._now()) - self._home.keep_history
        self._keeper.chores(forget_before)
        self._state_topics.send_some()
        self._schedule_tick()
        if time.monotonic() > self._view_published_at + MAX_VIEW_GAP_S:
            self._view_stale = True

    def _check_releases(self) -> list[Trouble]:
        """Look for services on another release. Returns a trouble for each one newly found."""
        problems_before = self._releases.problems
        texts = self._releases.check(self._roster.services, time.monotonic())
        if self._releases.problems != problems_before:
            self._view_stale = True
        return [Trouble("other_release", text) for text in texts]

    def _follow_wall_clock(self) -> None:
        """Tell the core if the wall clock has jumped, or is trusted more than it was."""
        trust_before = self._trust.state
        self._trust.update()
        now = self._now()
        wall = time.time()
        jump_s = wall - self._engine.on_wall(now)
        if self._trust.state != trust_before or self._trust.believes(jump_s):
            self._carry_out(self._engine.step(now, [ClockSet(wall, self._trust.state)]))
            self._checkpoint()

    def _reload(self) -> None:
        """Take up home.toml and the rule files, if they have changed."""
        old_book = self._engine.book
        book = open_book(self._folder, old_book)
        if book.texts == old_book.texts and book.problems == old_book.problems:
            return
        log.info("evaluator: took up the saved files")
        self._say = Wording(book.home).say
        self._intake = Intake(book.home)
        self._connection.flood_guard.follow(book.home)
        self._scripts.close()
        self._step(Edit(book))
        self._old_core_to_free = True
        if book.home.mqtt != old_book.home.mqtt:
            self._bus.close()
            self._connect()
        if self._running:
            self._step(CarryOn())
            self._bus.ask_for_retained(topics.CALENDAR + "+")  # A calendar may be new to us.
            self._checkpoint()

    # Messages from the bus.

    def _on_message(self, message: Message) -> None:
        """Handle a message once, and see that it is acknowledged when its effect is saved."""
        self._check_for_freeze()
        if self._running:
            self._connection.flood_guard.count(message.topic)
        if not message.qos:
            self._route(message)
            return
        if not self._connection.is_duplicate(message):
            self._route(message)
        self._connection.acknowledge_once_saved(message)
        if self._running:
            no_commit_to_wait_for = self._keeper.haste < Haste.SOON or self._keeper.failing
        else:
            no_commit_to_wait_for = self._connection.must_acknowledge
        if no_commit_to_wait_for:
            self._connection.confirm_now()

    def _route(self, message: Message) -> None:
        """Handle a message according to its topic. Raises Mistake if it makes no sense."""
        topic = message.topic
        if topic.startswith(topics.READING):
            for reading in self._intake.readings(message):
                if counted := self._sensor_tests.sift(reading, self._home):
                    self._feed(self._without_clock_leap(counted))
        elif topic == topics.TESTING:
            self._sensor_tests.hear(message, self._home, time.monotonic())
        elif topic.startswith(topics.STATUS):
            self._on_service_status(message)
        elif topic.startswith(topics.STATE):
            self._state_topics.note_retained(message)
            self._view_stale = self._view_stale or message.retain
        elif topic.startswith(topics.RELEASE):
            self._releases.note_version(topic.removeprefix(topics.RELEASE), message.payload)
        elif topic != topics.COMMAND:
            for item in self._intake.other_news(message):
                self._feed(item)
        elif message.payload and message.retain:
            self._drop_queued_copy(read_command(json_object(message.payload)))
        elif message.payload:
            self._on_command(json_object(message.payload))

    def _feed(self, item: News) -> None:
        """Give the core an input now, or keep it in the backlog until the core starts."""
        if self._running:
            self._step(item)
        else:
            self._backlog.append(item)

    def _without_clock_leap(self, reading: SensorReading) -> SensorReading:
        """Take a leap of this machine's clock out of a reading's time, while the core doubts it.

        The sensors on this machine stamp their readings with the leapt time at once.
        """
        if not reading.at or not self._running:
            return reading
        wall = time.time()
        leap_s = wall - self._engine.on_wall(self._now())
        stamped_by_our_clock = abs(reading.at - wall) < clock.LEAP_S / 2
        if abs(leap_s) >= clock.LEAP_S and stamped_by_our_clock:
            return reading._replace(at=reading.at - leap_s)
        return reading

    def _on_service_status(self, message: Message) -> None:
        """Note that a service is online or offline, and tell the core if it is running."""
        name = message.topic.removeprefix(topics.STATUS)
        online = message.payload == b"online"
        if online and not message.retain and topics.is_on_another_board(name):
            # Its retained version may be from before a downgrade. See releases.py.
            self._bus.publish(topics.RELEASE + name, b"", retain=True)
        status = self._roster.note_status(name, online, self._home)
        if status and self._running:
            self._step(status)
            if status.service == "output":
                self._view_stale = True

    def _drop_queued_copy(self, retained: Command) -> None:
        """Take a command out of the backlog, since retained commands are never obeyed.

        The broker also queued it for us while we were away, and that copy is not marked retained.
        """
        with contextlib.suppress(ValueError):
            self._backlog.remove(retained)

    def _on_command(self, payload: Json) -> None:
        """Answer `flush` and `view` here, and give any other command to the core.

        A command that makes no sense is told so in its reply. If it wants none, raises Mistake.
        """
        if payload.get("do") == "chat":
            return  # The output service answers it.
        token = token_in(payload, "reply")
        try:
            command = read_command(payload)
        except Mistake as mistake:
            if token is None:
                raise
            self._reply(token, Reply(False, str(mistake), request=token_in(payload, "request")))
            return
        if command.do == "flush":
            flushed = Reply(True, request=command.request)
            self._keeper.flush_history(partial(self._reply, token, flushed))
        elif command.do == "view":
            view = self._view() if self._running else None
            self._reply(token, Reply(view is not None, request=command.request, view=view))
        else:
            self._feed(command)

    def _reply(self, token: str | None, reply: Reply) -> None:
        self._connection.reply(token, to_json(reply, self._say))

    # Publishing and saving.

    def _carry_out(self, effects: Effects) -> None:
        """Publish what one step of the core gave, and plan its saving."""
        publish(effects, self._connection, self._home, self._say)
        log_step(effects, self._say)
        self._scripts.add(effects.frames)
        self._keeper.take(effects, self._say)
        if effects.wants_checkpoint:
            self._checkpoint()
        if effects.rows or effects.events or effects.replies:
            self._view_stale = True

    def _commit(self) -> None:
        """Save the state, and then acknowledge and answer the messages that led to it."""
        self._keeper.commit(self._connection.take_confirmations())
        if self._old_core_to_free:
            self._old_core_to_free = False
            # An edit builds the core anew. The old one is full of reference cycles, so only a full
            # collection frees it, and Python seldom starts one. Unsaved changes held it until now.
            gc.collect()

    def _checkpoint(self) -> None:
        """Save the whole state and the files in the history, as a point for `why` to replay from.

        One follows each start, edit and clock jump, so that `why` never replays across one.
        """
        engine = self._engine
        self._keeper.checkpoint(engine.on_wall(engine.alive_at or 0), engine.book, engine.state())
        self._view_stale = True

    def _view(self) -> View:
        """The core's view as of now, with the problems that only the service knows of."""
        self._step()
        view = self._engine.view()
        problems: list[Text] = [*self._keeper.problems, *self._scripts.problems]
        problems += self._releases.problems
        if self._home.microphone:
            problems += deafness(self._folder.state)
        return replace(
            view,
            problems=(*problems, *view.problems),
            refused=self._bus.refused.total(),
            would_die_unnoticed=postponed.would_die_unnoticed(self._home, self._folder.state),
        )

    def _publish_view(self) -> None:
        """Publish the view and the state topics. The more that cost, the longer the next waits."""
        began = time.monotonic()
        view = self._view()
        if self._roster.output_nodes:
            for piece in split(to_json(view, self._say)):
                self._bus.publish(topics.VIEW, piece, retain=True, qos=0)
        self._state_topics.follow(view, self._home, self._say)
        self._view_stale = False
        self._view_published_at = began
        self._view_gap_s = max(MIN_VIEW_GAP_S, VIEW_GAP_FACTOR * (time.monotonic() - began))

    def _status_json(self) -> bytes:
        """The answer to `nudgehub status`, which is empty while the core is not running."""
        self._check_for_freeze()
        if not (self._running and self._bus.ready):
            return b""
        services = dict.fromkeys(topics.SERVICES, "offline") | self._roster.services
        about = {"running": True, "services": services | {"evaluator": "online"}, "broker": "ok"}
        return compact(about | to_json(self._view(), self._say))
