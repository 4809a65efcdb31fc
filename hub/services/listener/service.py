"""The listener's loop: the bus, home.toml, and the notice when it cannot hear."""

import os
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from hub.core.inputs import Trouble
from hub.home.extras import add_command
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sharing import SPEAKING, is_small_board, prepare_turns
from hub.home.times import iso
from hub.messages.codec import from_json, json_object, to_json
from hub.messages.commands import Answer
from hub.messages.events import Delivery, Notice, Outgoing, Receipt
from hub.messages.phrase import phrase
from hub.outputs.delivery import CUE
from hub.services import topics
from hub.services.bus import Bus, Message
from hub.services.lifetime import Lifetime
from hub.services.link import Requests
from hub.services.listener.conversation import BY, SpokenNudge
from hub.services.listener.health import MicrophoneHealth
from hub.services.listener.recent_nudges import RecentNudges
from hub.services.watcher import Watcher
from hub.sources.microphone.recogniser import make_ready
from hub.store.last_good import load_home

if TYPE_CHECKING:
    from hub.services.listener.room import LiveRoom

SPOKEN = (topics.NUDGE + "+", topics.AGAIN, topics.NOTICE, topics.SAY)
RETRY_S = 5


def serve(folder: Folder) -> None:
    """Run the listener. It ends at once in a home with no [microphone], which then pays nothing."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Or numpy keeps a thread and a buffer for each core.
    lifetime = Lifetime()
    home = load_home(folder)
    lifetime.ready()
    while home.microphone and not lifetime.over:
        service = ListenerService(folder, home, small=is_small_board())
        try:
            while service.home == home and not lifetime.over:
                service.turn()
                lifetime.progressed()
        finally:
            service.close()
        home = service.home


class ListenerService:
    """The listener for one version of home.toml. Once `home` has changed, make another."""

    def __init__(self, folder: Folder, home: Home, *, small: bool) -> None:
        self.home = home
        self._folder = folder
        self._small = small
        self._room: LiveRoom | None = None
        self._retry_at = 0.0
        self._edited = True
        self._recent_nudges = RecentNudges(home)
        self._health = MicrophoneHealth(folder.state, self._raise_notice)
        self._requests = Requests()
        subscriptions = (*SPOKEN, topics.RECEIPT, topics.STATUS + "+", topics.REPLY + "+")
        self._bus = Bus(home.mqtt, subscriptions, self._on_message, service="listener", qos=0)
        self._requests.bus = self._bus
        self._bus.on_ready = self._publish_listening
        self._watcher = Watcher(folder, self._note_edit, rules=False)
        self._make_lock_files()

    def turn(self) -> None:
        """One pass of the loop: take messages, raise notices, reread home.toml, start to listen."""
        self._bus.pump(0.5)
        self._health.tick()
        if self._edited:
            self._edited = False
            with suppress(Mistake):  # The evaluator reports it, and the settings in force stay.
                self.home = load_home(self._folder)
        elif self._room and not self._room.alive:
            raise RuntimeError("a thread of the listener has died")
        elif not self._room and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + RETRY_S
            self._open_room()

    def close(self) -> None:
        """Stop listening and leave the bus. With no [microphone] left, clear our status too."""
        self._watcher.close()
        if room := self._room:
            self._room = None
            room.close()
        self._bus.pump(0)
        self._publish_listening()
        if not self.home.microphone:  # It is not offline; there is no such service.
            self._bus.service = None
            self._bus.publish(topics.STATUS + "listener", "", retain=True)
        self._bus.close()

    def _make_lock_files(self) -> None:
        """Create the locks by which speakers and Piper take turns with the listener."""
        state = self._folder.state
        with suppress(OSError):
            state.mkdir(parents=True, exist_ok=True)
            (state / SPEAKING).touch()
            prepare_turns(state, self._small)

    def _open_room(self) -> None:
        """Load the voice libraries and start to listen, or record why that cannot be done."""
        try:
            make_ready(self.home.language)
            from hub.services.listener.room import LiveRoom

            self._room = LiveRoom(
                home=self.home,
                state=self._folder.state,
                requests=self._requests,
                note_health=self._note_health_from_thread,
                small=self._small,
            )
        except Mistake as mistake:
            self._health.note("installation", str(mistake))
        except (ImportError, OSError) as error:
            remedy = f"Run: {add_command('voice')}"
            self._health.note(
                "installation", f"The recogniser cannot be loaded ({error}). {remedy}"
            )
        else:
            self._health.note("installation", None)

    def _on_message(self, message: Message) -> None:
        """Route a message from the bus: statuses, replies, receipts, and what is to be spoken."""
        topic = message.topic
        payload = bytes(message.payload)
        room = self._room
        if topic.startswith(topics.STATUS) or topic in self._requests.subscriptions:
            self._requests.heard(message)
        elif message.retain or not room:
            pass
        elif topic.startswith(f"{topics.REPLY}{BY}-"):
            answer = from_json(Answer, json_object(payload))
            room.note_chat_answer(topic.removeprefix(topics.REPLY), answer)
        elif topic == topics.RECEIPT:
            receipt = from_json(Receipt, json_object(payload))
            room.note_receipt(receipt)
            if nudge := self._nudge_just_said(receipt):
                room.nudge_said(nudge)
        elif not topic.startswith(topics.REPLY):
            sent = self._parse_outgoing(topic, payload)
            if sent.kind != CUE:
                room.own_voice.note_sent(sent)
            if isinstance(sent, Delivery) and sent.kind == "nudge":
                self._recent_nudges.note_sent(sent)

    def _parse_outgoing(self, topic: str, payload: bytes) -> Outgoing:
        """Read a nudge or a notice. Another tool's may leave out the time and the rule."""
        data = {"at": iso(time.time(), self.home.timezone), "rule": ""} | json_object(payload)
        is_notice = topic == topics.NOTICE or data.get("type") == Notice.type
        return from_json(Notice, data) if is_notice else from_json(Delivery, data)

    def _nudge_just_said(self, receipt: Receipt) -> SpokenNudge | None:
        """The nudge that the microphone's speaker has just said, if this receipt is for one."""
        if not self.home.microphone or receipt.output != self.home.microphone.speaker:
            return None
        return self._recent_nudges.just_said(receipt)

    def _raise_notice(self, cause: str | None) -> bool:
        """Tell the evaluator why we cannot hear, or with None that we can. True if it was sent."""
        text = phrase("notice.deaf", cause=cause) if cause else phrase("notice.hearing_back")
        news = Trouble("microphone", text)
        return self._requests.hub_is_running and self._bus.publish(topics.TROUBLE, to_json(news))

    def _publish_listening(self) -> None:
        """Publish whether the microphone is recording, for the mark on the page."""
        listening = self._room and self._room.listening
        self._bus.publish(topics.LISTENING, "on" if listening else "", retain=True)

    def _note_health_from_thread(self, part: str, trouble: str | None) -> None:
        """Record a part's trouble from another thread, by way of the bus's own."""
        self._bus.post(partial(self._health.note, part, trouble))

    def _note_edit(self) -> None:
        self._edited = True
