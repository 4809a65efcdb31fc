"""Works out, from the speaker's receipts, which nudge the resident has just heard."""

import math
import time
from collections import deque

from hub.home.model import Home
from hub.language import Wording
from hub.messages.events import Delivery, Outcome, Receipt
from hub.outputs.delivery import ALREADY_DELIVERED, FOR_THE_GROUP, WITH_THE_GROUP
from hub.services.listener.conversation import SpokenNudge

MAX_KEPT = 200
CONFUSABLE_S = 60  # Nudges so close together could be confused.


class RecentNudges:
    """The nudges that were lately sent, and which of them was said last."""

    def __init__(self, home: Home) -> None:
        self._words = Wording(home, "resident")
        self._sent: deque[Delivery] = deque(maxlen=MAX_KEPT)
        self._last_subject: str | None = None  # A nudge's id, or the name of a group of doses.
        self._last_said_at = -math.inf

    def note_sent(self, nudge: Delivery) -> None:
        self._sent.append(nudge)

    def just_said(self, receipt: Receipt) -> SpokenNudge | None:
        """The nudge that a speaker's receipt is for, if the speaker has said it just now."""
        said_nothing_new = receipt.detail in (ALREADY_DELIVERED, WITH_THE_GROUP)
        if receipt.outcome is not Outcome.DELIVERED or said_nothing_new:
            return None
        for nudge in reversed(self._sent):
            if nudge.id == receipt.id and nudge.delivery == receipt.delivery:
                return self._as_heard(nudge, jointly=receipt.detail.endswith(FOR_THE_GROUP))
        return None

    def _as_heard(self, nudge: Delivery, *, jointly: bool) -> SpokenNudge:
        """What the resident heard: the nudge's own words, or the sentence for its whole group."""
        subject = nudge.id
        text = nudge.text
        if jointly and nudge.together:
            subject = nudge.together.key.partition(" ")[0]
            text = nudge.together.text
        now = time.monotonic()
        in_doubt = subject != self._last_subject and now - self._last_said_at < CONFUSABLE_S
        self._last_subject = subject
        self._last_said_at = now
        return SpokenNudge(nudge.id, self._words.say(text), in_doubt)
