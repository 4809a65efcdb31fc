"""After an alarm for smoke or gas, waits for a sure sign that the resident is all right."""

from dataclasses import dataclass
from math import inf

from hub.core.context import Context
from hub.core.evidence import Proof, Sign
from hub.core.nudges import carer, evacuation
from hub.messages.phrase import Phrase, phrase

TO_BE_SEEN_S = 2 * 60  # Someone who has just silenced a detector moves on within this time.


@dataclass(slots=True)
class AfterSmoke:
    """The last such alarm, until that sign comes. Times are steady seconds."""

    detector: str | None = None
    began_at: float = 0
    stopped_at: float | None = None

    @property
    def ask_at(self) -> float:
        return inf if self.stopped_at is None else self.stopped_at + TO_BE_SEEN_S

    def look(self, context: Context) -> None:
        """Follow the detectors, and any answer on the screen or the button."""
        sounding = [name for name in evacuation.detectors(context) if context.facts[name].on]
        if sounding:
            if self.detector is None or self.stopped_at is not None:
                self.detector, self.began_at, self.stopped_at = sounding[0], context.clock.now, None
        elif self.detector and context.answered_by_hand_at >= self.began_at:
            self.forget()
        elif self.detector and self.stopped_at is None:
            self.stopped_at = context.clock.now

    def hear(self, sign: Sign) -> None:
        """Take in a sign. Movement before the detector stopped may have ended in a collapse."""
        if self.stopped_at is not None and sign.proof >= Proof.MOVEMENT:
            self.forget()

    def forget(self) -> None:
        self.detector = self.stopped_at = None

    def account(self, context: Context) -> list[Phrase]:
        """A sentence on the alarm, if there has been no sure sign since it stopped."""
        if self.stopped_at is None:
            return []
        began, stopped = (carer.when(at, context) for at in (self.began_at, self.stopped_at))
        return [phrase("watch.account.sounded", name=self.detector, when=began, stopped=stopped)]
