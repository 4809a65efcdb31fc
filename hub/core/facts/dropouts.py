"""Tells a sensor that keeps dropping out from one that has died, so that it is news only once."""

from dataclasses import dataclass, field
from math import inf

from hub.home.times import DAY_S

UNSTEADY_AFTER = 3  # So many dropouts within a day make a sensor unsteady.
STEADY_S = 12 * 3600  # It is steady again once it has worked for this long.
GONE_S = 30 * 60  # A dropout of an unsteady sensor that lasts this long is news, once a day.


@dataclass(slots=True)
class Dropouts:
    """One sensor's recent faults. Times are steady seconds."""

    began_at: list[float] = field(default_factory=list)  # Of the latest few.
    ended_at: float | None = None  # None while the last one lasts.
    is_unsteady: bool = False
    told_gone_at: float | None = None

    def begin(self, now: float) -> None:
        """The sensor has stopped working."""
        self.began_at = [at for at in self.began_at if now - at < DAY_S][1 - UNSTEADY_AFTER :]
        self.began_at.append(now)
        self.ended_at = None
        self.is_unsteady = self.is_unsteady or len(self.began_at) >= UNSTEADY_AFTER

    @property
    def news_at(self) -> float:
        """When an unsteady sensor will count as steady again, or as gone, if nothing changes."""
        if not self.is_unsteady:
            return inf
        if self.ended_at is not None:
            return self.ended_at + STEADY_S
        began_at = self.began_at[-1]
        was_told = self.told_gone_at is not None and self.told_gone_at > began_at - DAY_S
        return inf if was_told else began_at + GONE_S
