"""The hub's two clocks: steady time for durations, and wall time for the calendar.

Steady time never jumps. It is wall time less an offset that takes up each jump of the wall clock.
"""

from dataclasses import dataclass
from math import inf

LONGEST_BLIND_S = 15 * 60  # A longer gap in what the hub could see restarts a duration.
LATE_S = 5  # Anything slower than this is called late, and a gap this short is no gap.


@dataclass(slots=True)
class SteadyClock:
    """The time as the core sees it. The core moves it at each step; it never asks the machine.

    All its instants are steady seconds, except `wall`. `now`, `present` and `seen_until` differ
    only while the hub catches up on what happened during a downtime.
    """

    offset: float = 0  # Wall time less steady time.
    now: float = 0  # The instant that is being evaluated.
    wall: float = 0  # The same instant, in seconds since 1970.
    present: float = 0  # The real time. It is later than `now` while old readings are replayed.
    seen_until: float = 0  # The hub was watching until then. When catching up, that is its stop.
    trusted: bool = True  # Whether calendar rules may go by `wall`.
    woke_at: float = -inf  # The end of the last downtime.
    rebooted_at: float = -inf  # The same, but not counting the very first start.
    # The start and the end of the last downtime that was longer than LONGEST_BLIND_S.
    long_gap_at: tuple[float, float] = (-inf, -inf)

    def move_to(self, now: float) -> None:
        """Set the clock to the steady time `now`, with nothing to catch up on."""
        self.now = self.present = self.seen_until = now
        self.wall = now + self.offset

    def steady(self, wall: float) -> float:
        """Convert a wall time to steady time."""
        return wall - self.offset

    def on_wall(self, steady: float) -> float:
        """Convert a steady time to wall time."""
        return steady + self.offset
