"""When the hub itself may be talking, so that it never takes its own words for an answer."""

import re
import time
from pathlib import Path

from hub.home.model import Home
from hub.home.sharing import SPEAKING, turn_at
from hub.language import Wording
from hub.messages.events import Delivery, Outgoing, Receipt
from hub.sources.microphone.transcripts import TranscriptReader

ECHO_S = 0.25  # The room rings on, and the microphone is a little behind.
UNRECEIPTED_S = 30  # Its service has died, or is stuck.
LETTERS_PER_S = 5  # Slower than any voice, in either language.
MAX_PENDING = 200


class OwnVoice:
    """Tracks whether the hub may be talking, from the messages sent and their receipts.

    `note_sent` and `note_receipt` are for the bus's thread, and `audible` for the microphone's.
    """

    def __init__(self, home: Home, state: Path) -> None:
        self._home = home
        self._state = state
        self._transcripts = TranscriptReader(home.language)
        self._words = Wording(home, "resident")
        # What speakers have yet to give a receipt for, and until when at the latest. It is replaced
        # whole at each change, since another thread reads it.
        self._pending: dict[tuple[str, int, str], float] = {}
        self._audible_until = 0.0

    def note_sent(self, message: Outgoing) -> None:
        """Expect the hub's voice, for a message that was sent to a speaker or a tablet."""
        now = time.monotonic()
        text = self._words.say(message.text)
        if isinstance(message, Delivery) and message.together:
            text = max(text, self._words.say(message.together.text), key=len)
        lasts_s = min(len(text) / LETTERS_PER_S, 120)
        pending = {key: until for key, until in self._pending.items() if until > now}
        for name in set(message.to) - set(message.silent):
            kind = self._home.outputs[name].kind if name in self._home.outputs else None
            if kind == "speaker" and len(pending) < MAX_PENDING:
                pending[message.id, message.delivery, name] = now + lasts_s + UNRECEIPTED_S
            # A tablet does not tell when it speaks, so wait it out if it could pass for an answer.
            if kind == "tablet" and self._could_pass_for_answer(text):
                self._audible_until = max(self._audible_until, now + lasts_s + 2)
        self._pending = pending

    def note_receipt(self, receipt: Receipt) -> None:
        """Stop expecting a message that a speaker has finished with, once its echo has died."""
        key = receipt.id, receipt.delivery, receipt.output
        if key in self._pending and not receipt.outcome.pending:
            self._audible_until = max(self._audible_until, time.monotonic() + ECHO_S)
            self._pending = {each: until for each, until in self._pending.items() if each != key}

    def audible(self) -> bool:
        """Whether the microphone may be picking up the hub's own voice right now."""
        now = time.monotonic()
        with turn_at(self._state, SPEAKING, 0) as quiet:  # `nudgehub say` does not use the bus.
            if not quiet:
                self._audible_until = max(self._audible_until, now + ECHO_S)
        return now < self._audible_until or any(now < until for until in self._pending.values())

    def _could_pass_for_answer(self, text: str) -> bool:
        """Whether some clause of a text, such as "All done", would count as an answer."""
        return any(map(self._transcripts.meaning, re.split(r"[^\w '’]", text)))
