"""Recognises relaxing: a stay in the living room that is not a meal."""

from hub.core.activities.activity import Activity, Shared
from hub.core.activities.limits import Rest
from hub.core.activities.places import LOUNGE
from hub.core.activities.plan import Plan


class Relaxing(Activity):
    """Decides when the resident has settled in the living room, and when that is over."""

    name = "relaxing"

    def __init__(self, shared: Shared, eating: Activity) -> None:
        """Restore the state of relaxing, which gives way to `eating`."""
        super().__init__(shared)
        self._eating = eating

    def plan(self) -> Plan | None:
        """Plan the start of relaxing after a while in the living room, or else its end."""
        began_at = self.stay.began_at
        if began_at is None:
            if self._where.place == LOUNGE and not self._eating.active:
                return Plan(self._trail.came_at + Rest.settle_s, self._start)
            return None
        if self._eating.active:
            return self._plan_to_end(began_at, "meal_began")
        return self._plan_end_of_stay(
            began_at, absence_s=Rest.errand_s, stillness_s=Rest.longest_still_s
        )

    def _start(self, now: float) -> None:
        """Start relaxing, with the time spent in the living room as the evidence."""
        self.begin(now, LOUNGE, self._evidence_of_stay("stayed", now))
