"""Tells the carers when nobody has been seen since a power cut, and the question has to wait.

After a long downtime the watch wakes nobody before morning, since they may have gone to bed
meanwhile. They may also have fallen, so the carers get a calm notice instead.
"""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from hub.core.context import Context
from hub.core.nudges import carer
from hub.core.nudges.outbox import Outbox
from hub.core.state import Doc
from hub.core.watch.concern import Spell
from hub.core.watch.expectations import SEEN_AGAIN_S
from hub.messages.phrase import phrase


class PutOff(NamedTuple):
    """When a question would be due with no downtime, and when it may now be asked."""

    due_at: float
    not_before_at: float


def put_off(spell: Spell | None, limit_s: Callable[[Spell], int]) -> PutOff | None:
    """The times of a spell's question, if a long downtime fell in the spell."""
    if spell is None or spell.not_before_at is None:
        return None
    limit = limit_s(spell)
    spell.due_at = spell.end_of_limit(limit)  # So that it is asked at the time that is told.
    return PutOff(spell.began_at + limit, spell.not_before_at)


class AfterDowntime:
    """Sends that notice, once the hub has been back for an hour and the usual limit has passed."""

    def __init__(
        self, saved: Doc, context: Context, outbox: Outbox, question: Callable[[], PutOff | None]
    ) -> None:
        self._context = context
        self._outbox = outbox
        self._question = question
        self._look_at: float | None = saved.get("look_at")

    def packed(self) -> Doc:
        return {"look_at": self._look_at}

    @property
    def wake(self) -> float:
        """When `tick` is next due."""
        return self._look_at or inf

    def begin(self) -> None:
        """A long downtime has ended. One cut after another does not put the notice off."""
        if self._look_at is None or self._question() is None:
            self._look_at = self._context.clock.now + SEEN_AGAIN_S

    def tick(self) -> None:
        context, now = self._context, self._context.clock.now
        if now < self.wake:
            return
        self._look_at, question = None, self._question()
        if question is None or question.not_before_at <= max(now, question.due_at):
            return
        if now < question.due_at:
            self._look_at = question.due_at
            return
        text = phrase(
            "watch.unseen_since_downtime",
            who=carer.resident_name(context),
            seen=carer.last_seen_in_full(context),
            when=carer.when(question.not_before_at, context),
        )
        self._outbox.notice_to(context.home.carers, "not_seen", text)
