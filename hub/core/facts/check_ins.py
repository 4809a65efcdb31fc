"""Learns how often a sensor checks in, so that its silence shows when it has died.

Only a report that comes by the sensor's own timer teaches anything. Its events never do: if the
resident collapses those stop too, and a sensor that passed for dead would hide that.
"""

from dataclasses import dataclass
from math import inf

from hub.home.times import DAY_S

ECHO_S = 20  # A report so soon after an event belongs to it, like the release of a button.
BRISK_S = 10 * 60  # Check-ins at least this often need not be evenly spaced.
TOLERANCE = 0.05  # By this share, the gaps of a slower rhythm may differ.
GAPS_IN_A_ROW = 5  # So many even gaps show a rhythm.
TRIAL_S = DAY_S  # It must then hold through a night, and with no pause of over
TRIAL_PAUSE_S = 30 * 60  # this long,
TRIAL_PAUSE_PERIODS = 2.5  # or of this many periods.
DEAD_AFTER_PERIODS = 4.5  # So three check-ins in a row may be lost.
DEAD_AFTER_AT_LEAST_S = 3600
FORGET_AFTER = 3  # A sensor that returns so often with an event, and no check-in, has no rhythm.


@dataclass(slots=True)
class Rhythm:
    """What one sensor's check-ins have shown. Times are steady seconds."""

    heard_at: float | None = None  # Its last report of any kind.
    event_at: float | None = None
    check_in_at: float | None = None
    # Before its last check-in: the time since the check-in before, and since any report. Some
    # devices keep a fixed timer, and others start theirs again with each event.
    gap_s: float = 0
    silence_s: float = 0
    even_gaps: int = 0
    period_s: float = 0  # The longest seen, since some check in less often when all is quiet.
    unbroken_since_at: float | None = None
    is_trusted: bool = False
    returns_by_event: int = 0

    @property
    def limit_s(self) -> int:
        """How long it may say nothing, in whole minutes, once it `is_trusted`."""
        return 60 * round(max(DEAD_AFTER_AT_LEAST_S, DEAD_AFTER_PERIODS * self.period_s) / 60)

    @property
    def dead_at(self) -> float:
        """When it counts as dead if it says nothing more, or infinity."""
        return self.heard_at + self.limit_s if self.is_trusted and self.heard_at else inf

    def hear(self, now: float, *, is_event: bool) -> None:
        """Take in a report. An event is a change, a press or a movement."""
        silence_s = now - (now if self.heard_at is None else self.heard_at)
        if silence_s < 0:
            return
        was_dead = now >= self.dead_at
        self.heard_at = now
        longest_pause_s = max(TRIAL_PAUSE_S, TRIAL_PAUSE_PERIODS * self.period_s)
        if self.unbroken_since_at is None or silence_s > longest_pause_s:
            self.unbroken_since_at = now
        if is_event:
            self.event_at = now
            if was_dead:
                self._doubt()
        elif all(at is None or now - at >= ECHO_S for at in (self.event_at, self.check_in_at)):
            self._check_in(now, silence_s)

    def excuse(self, from_at: float, until_at: float) -> None:
        """Do not count a time in which nobody listened as silence."""
        if self.heard_at is not None and self.heard_at <= from_at < self.dead_at:
            self.heard_at += until_at - from_at

    def _doubt(self) -> None:
        """It was alive after all. Perhaps its check-ins have been switched off."""
        self.returns_by_event += 1
        if self.returns_by_event >= FORGET_AFTER:
            self.is_trusted = False
            self.period_s = self.even_gaps = self.returns_by_event = 0

    def _check_in(self, now: float, silence_s: float) -> None:
        gap_s = inf if self.check_in_at is None else now - self.check_in_at
        if _is_even(gap_s, self.gap_s):
            period_s = gap_s
        elif silence_s > BRISK_S and _is_even(silence_s, self.silence_s):
            period_s = silence_s
        else:
            period_s = 0
        self.even_gaps = self.even_gaps + 1 if period_s else 0
        self.check_in_at = now
        self.gap_s = 0 if gap_s == inf else gap_s
        self.silence_s = silence_s
        self.returns_by_event = 0
        if self.even_gaps >= GAPS_IN_A_ROW:
            self.period_s = max(self.period_s, period_s)
            since_at = self.unbroken_since_at
            self.is_trusted = self.is_trusted or (
                since_at is not None and now - since_at >= TRIAL_S
            )


def _is_even(gap_s: float, last_gap_s: float) -> bool:
    """Whether two gaps could be those of one timer."""
    return max(gap_s, last_gap_s) <= BRISK_S or abs(gap_s - last_gap_s) <= TOLERANCE * last_gap_s
