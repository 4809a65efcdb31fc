"""What the core stores about itself: its clock, its downtimes and its last sign of life."""

from math import inf

from hub.core import migration
from hub.core.state import Doc, Docs
from hub.triggers.clock import SteadyClock

DOC = "hub"
# An input with no time of its own comes back after a crash with another arrival time. Dating its
# nudge's id this coarsely nearly always gives the same id all the same.
UNDATED_S = 600


class OwnState:
    def __init__(self, docs: Docs, *, is_clock_trusted: bool) -> None:
        """Restore the state from the stored documents, or begin a new one."""
        doc = docs.get(DOC, {})
        self.ids_from: float = doc.get("ids_from", 0)  # After a loss of state, ids start here.
        # The last instant at which the hub is known to have been watching.
        self.alive_at: float | None = doc.get("alive_at")
        gaps = [-inf if at is None else at for at in doc.get("gaps_at", [None] * 4)]
        woke_at, rebooted_at, long_gap_began_at, long_gap_ended_at = gaps
        self.clock = SteadyClock(
            offset=doc.get("offset", 0.0),
            trusted=is_clock_trusted,
            woke_at=woke_at,
            rebooted_at=rebooted_at,
            long_gap_at=(long_gap_began_at, long_gap_ended_at),
        )

    def packed(self) -> Doc:
        clock = self.clock
        gaps = (clock.woke_at, clock.rebooted_at, *clock.long_gap_at)
        return {
            "format": migration.FORMAT,
            "ids_from": self.ids_from,
            "alive_at": self.alive_at,
            "offset": clock.offset,
            "gaps_at": [None if at == -inf else at for at in gaps],
        }

    def time_for_undated_input(self) -> float:
        """The time to put in a nudge's id when the input that caused it has no time of its own."""
        wall = self.clock.wall
        rounded = int(wall) // UNDATED_S * UNDATED_S
        # After a loss of state, an id from before the loss must not come up again.
        return self.ids_from if rounded < self.ids_from <= wall + 1 else rounded
