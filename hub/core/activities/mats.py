"""Which bed and seat sensors are mats or radars, and how far an empty one can be believed."""

from hub.core.activities.limits import Mat, Sleep
from hub.core.activities.memory import Memory, Stored
from hub.core.activities.places import Layout


class Mats(Stored):
    """What has been learned of the sensors that stay on for as long as someone rests on them.

    A mat also pulses when it is passed or by itself, and goes off when a sleeper rolls to the edge.
    """

    rested_at: dict[str, float]  # When each mat last ended a long time on.
    unproven: list[str]  # The mats that have come on, and have not yet stayed on.
    gap_s = 0.0  # The longest that the bed has lately seemed empty, with nobody seen elsewhere.

    def __init__(self, memory: Memory, layout: Layout) -> None:
        """Restore what is known, less what it holds of sensors that have been removed."""
        super().__init__(memory, "mats")
        stored = vars(self)
        rested_at = stored.get("rested_at", {})
        self.rested_at = {name: at for name, at in rested_at.items() if name in layout.rests}
        self.unproven = [name for name in stored.get("unproven", ()) if name in self.rested_at]

    @property
    def empty_bed_s(self) -> float:
        """How long the bed must seem empty to show, by itself, that the sleeper has got up."""
        return max(Sleep.restless_s, min(Mat.longest_gap_s, self.gap_s * Mat.gap_margin))

    def learn_gap(self, gap_s: float) -> None:
        """Note that the bed seemed empty for this long, and nobody was seen until it filled."""
        if gap_s <= Mat.longest_gap_s:
            self.gap_s = max(self.gap_s, gap_s)

    def fade_gap(self) -> None:
        """Trust the bed's mat a little more, once a day, so that a mended one is believed again."""
        self.gap_s = round(self.gap_s * Mat.gap_fade)
