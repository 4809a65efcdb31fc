"""The conversation's thread: it waits for a nudge or the wake word, then listens and speaks."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import local_time
from hub.language import Wording
from hub.messages.codec import to_json
from hub.messages.commands import Answer, Command, Reply, command_json
from hub.messages.events import Notice, Receipt
from hub.messages.view import NudgeView
from hub.outputs.delivery import CUE
from hub.services import topics
from hub.services.link import Requests
from hub.services.listener.conversation import BY, Conversation, Speech, SpokenNudge
from hub.services.listener.microphone_thread import Callbacks, MicrophoneThread
from hub.services.listener.own_voice import OwnVoice
from hub.sources.microphone.answers import HeardAnswer
from hub.sources.microphone.recogniser import SpeechRecogniser
from hub.sources.microphone.utterances import ANSWER, REQUEST

IDLE_S = 60  # Then the recogniser ends. On a small board it ends with the conversation.
STALE_S = 30  # A nudge that was said so long ago no longer waits for an answer.
SAY_TIMEOUT_S = 90
CHAT_TIMEOUT_S = 210
NoteHealth = Callable[[str, str | None], None]  # A part, and what is wrong with it.


class _Interrupted(Exception):
    """The wake word was said while the assistant was thinking."""


class _Opening(NamedTuple):
    """A reason to begin a conversation."""

    at: float  # Monotonic.
    nudge: SpokenNudge | None  # None for the wake word.


class LiveRoom:
    """The real `Room` of a conversation: the microphone, the recogniser, and the hub on the bus.

    `small` is for a board with too little memory for the recogniser beside Piper or the assistant.
    """

    def __init__(
        self, home: Home, state: Path, requests: Requests, note_health: NoteHealth, *, small: bool
    ) -> None:
        assert home.microphone
        self._home = home
        self._speaker = home.microphone.speaker
        self._small = small
        self._requests = requests
        self._note_health = note_health
        self.own_voice = OwnVoice(home, state)
        self.listening = False
        callbacks = Callbacks(
            own_voice=self.own_voice.audible,
            woken=partial(self._request_conversation, None),
            listening=self._announce_listening,
            trouble=partial(note_health, "microphone"),
        )
        self._microphone = MicrophoneThread(home.microphone, callbacks)
        self._recogniser = SpeechRecogniser(home.language, state)
        self._conversation = Conversation(self, home, dictation=not small)
        self._opening: _Opening | None = None  # The latest that has not been taken up.
        self._opening_changed = threading.Condition()
        self._last_nudge_id: str | None = None
        self._receipts: queue.Queue[Receipt] = queue.Queue(100)
        self._chat_answers: queue.Queue[tuple[str, Answer]] = queue.Queue(100)
        self._last_reply_failed = False
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="conversation", daemon=True)
        self._thread.start()
        self._microphone.thread.start()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive() and self._microphone.thread.is_alive()

    def close(self) -> None:
        with self._opening_changed:
            self._closed = True
            self._opening_changed.notify()
        self._microphone.close()
        for thread in (self._microphone.thread, self._thread):
            thread.join(1)

    # From the bus's thread.

    def nudge_said(self, nudge: SpokenNudge) -> None:
        """Begin to listen for an answer to a nudge that the speaker has just finished."""
        with self._opening_changed:
            self._last_nudge_id = nudge.id
            # A window that was waiting for the hub to fall silent is for an earlier nudge.
            self._microphone.close_window()
            self._request_conversation(nudge)

    def note_receipt(self, receipt: Receipt) -> None:
        """Take in an output's receipt. One for our own reply ends the wait in `say`."""
        self.own_voice.note_receipt(receipt)
        if receipt.id.startswith(f"{BY}-") and not receipt.outcome.pending:
            with suppress(queue.Full):
                self._receipts.put_nowait(receipt)

    def note_chat_answer(self, token: str, answer: Answer) -> None:
        """Take in the assistant's answer, which ends the wait in `chat`."""
        with suppress(queue.Full):
            self._chat_answers.put_nowait((token, answer))

    # For the conversation.

    def listen(self, *, at_length: bool = False, already: bool = False) -> Iterator[Speech]:
        """Open a listening window, and yield each utterance in it as it is recognised.

        `at_length` allows longer pauses and sentences. `already`: the wake word has opened it.
        """
        with self._opening_changed:
            if self._take_wake_word():
                already = True
            # What follows another nudge is for that one, and a question unheard has no answer.
            if self._closed or self._opening or self._last_reply_failed:
                return
            if not already:
                self._microphone.open_window(REQUEST if at_length else ANSWER)
        if self._microphone.working:
            self._recogniser.start()
        while caught := self._microphone.next_utterance():
            heard = HeardAnswer()
            if caught.utterance.whole:
                heard = self._recogniser.hear(caught.utterance.sound)
                self._note_health("recogniser", None)
            yield Speech(heard, caught.woken)

    def say(self, text: str) -> None:
        """Stop listening, send a reply to the speaker, and wait for its receipt."""
        self._microphone.discard_window()
        self._take_wake_word()
        self._last_reply_failed = True  # Until a receipt says otherwise.
        notice_id = self._send_to_speaker("reply", text)
        deadline = time.monotonic() + SAY_TIMEOUT_S
        service = topics.service_name("output", self._home.outputs[self._speaker].node)
        while self._worth_waiting_for(service, deadline):
            with suppress(queue.Empty):
                receipt = self._receipts.get(timeout=0.2)
                if receipt.id == notice_id:
                    self._last_reply_failed = not receipt.ok
                    return

    def ask(self, command: Command) -> Reply | None:
        return self._requests.ask(command)

    def chat(self, text: str) -> Answer | None:
        """Send spoken words to the assistant over the bus. None if no answer comes in time.

        Raises _Interrupted at the wake word: a call for help must not wait for a slow answer.
        """
        self._microphone.discard_window()
        self._take_wake_word()
        if self._small:  # The assistant needs the memory, and then Piper.
            self._recogniser.stop()
        token = f"{BY}-{os.urandom(6).hex()}"
        deadline = time.monotonic() + CHAT_TIMEOUT_S
        command = Command("chat", text=text, session=BY, by=BY, reply=token)
        self._publish(topics.COMMAND, command_json(command))
        while self._worth_waiting_for("output", deadline):
            if (opening := self._opening) and opening.nudge is None:
                raise _Interrupted
            with suppress(queue.Empty):
                answered_token, answer = self._chat_answers.get(timeout=0.2)
                if answered_token == token:
                    return answer
        return None

    def open_nudge(self) -> NudgeView | None:
        """The open nudge that our speaker said last, or else the newest that reached the home.

        A spoken answer to a dose is for its whole group, so its text is that of them all.
        """
        reply = self.ask(Command("view"))
        if not reply or not reply.view:
            return None
        heard = [nudge for nudge in reply.view.nudges if nudge.heard]
        last = max(heard, key=lambda each: (each.id == self._last_nudge_id, each.at), default=None)
        if last is None or last.group is None:
            return last
        say = Wording(self._home, "resident").say
        texts = [say(nudge.text) for nudge in reply.view.nudges if nudge.group == last.group]
        return replace(last, text=" ".join(texts))

    def _run(self) -> None:
        """The thread: hold a conversation for each opening, and end an idle recogniser."""
        while not self._closed:
            with self._opening_changed:
                self._opening_changed.wait_for(lambda: self._opening or self._closed, IDLE_S)
                opening = self._opening
                self._opening = None
            if opening and time.monotonic() - opening.at < STALE_S:
                self._converse(opening.nudge)
            if self._small or not opening:
                self._recogniser.stop()
        self._recogniser.stop()

    def _converse(self, nudge: SpokenNudge | None) -> None:
        """Hold one conversation, about a nudge or after the wake word. Apologise if we fail."""
        self._last_reply_failed = False
        try:
            if nudge:
                self._conversation.after_nudge(nudge)
            else:
                self._conversation.after_wake_word()
        except _Interrupted:
            pass
        except Mistake as mistake:
            self._note_health("recogniser", str(mistake))
            self.say(Wording(self._home, "resident")("voice.not_now"))
        if self._take_wake_word():  # It was said just now, so its window stays open.
            self._request_conversation(None)
        else:
            self._microphone.discard_window()

    def _take_wake_word(self) -> bool:
        """Whether the wake word was said during this conversation. It then begins no other."""
        with self._opening_changed:
            if self._opening is None or self._opening.nudge is not None:
                return False
            self._opening = None
            return True

    def _request_conversation(self, nudge: SpokenNudge | None) -> None:
        """Wake the thread for a conversation about a nudge or, with None, after the wake word."""
        with self._opening_changed:
            self._opening = _Opening(time.monotonic(), nudge)
            self._opening_changed.notify()

    def _announce_listening(self, listening: bool) -> None:
        """Let the home know that recording has begun or ended: on the page, and with a soft cue."""
        self.listening = listening
        self._publish(topics.LISTENING, "on" if listening else "", retain=True)
        if listening:
            self._send_to_speaker(CUE, "♪")

    def _worth_waiting_for(self, service: str, deadline: float) -> bool:
        """Whether a service's reply may still come: it is online, and so are we, and in time."""
        if self._closed or not self._requests.bus.connected or time.monotonic() >= deadline:
            return False
        return self._requests.services.get(service) == "online"

    def _send_to_speaker(self, kind: str, text: str) -> str:
        """Publish a notice for the speaker beside the microphone, and return the notice's id."""
        prefix = CUE if kind == CUE else BY
        notice = Notice(
            at=local_time(time.time(), self._home.timezone),
            id=f"{prefix}-{os.urandom(6).hex()}",
            kind=kind,
            text=text,
            to=(self._speaker,),
        )
        self._publish(topics.SAY, to_json(notice))
        return notice.id

    def _publish(self, topic: str, payload: object, *, retain: bool = False) -> None:
        """Publish from any thread, but only while the broker is connected."""
        bus = self._requests.bus
        if bus.connected:  # Else it would be kept, and said when nobody waits for it.
            bus.post(partial(bus.publish, topic, payload, retain=retain, qos=0))
