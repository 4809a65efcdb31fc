"""Whether the resident is away, and whether a visitor is expected.

The rest of the core reads the facts `AWAY`, `LEFT_EMPTY` and `VISITOR_EXPECTED`, and never the
flags behind them.
"""

from hub.core.context import Context
from hub.core.facts.house import House
from hub.home.model import AWAY_FLAGS, VISITOR_FLAGS
from hub.triggers.scene import AWAY, LEFT_EMPTY, VISITOR_EXPECTED


class AwayFacts:
    """Keeps the facts that say who ought to be in the house."""

    def __init__(self, context: Context, house: House) -> None:
        """Register the facts. One that was never stored starts as the flags have it."""
        self._context = context
        self._house = house
        self._away_flags = [flag for flag in AWAY_FLAGS if flag in context.home.flags]
        self._visitor_flags = [flag for flag in VISITOR_FLAGS if flag in context.home.flags]
        self._flags = {*self._away_flags, *self._visitor_flags}
        for name, on in self._truths().items():
            house.add_fact(name, at_first=on)

    def step(self, *, is_tick: bool) -> None:
        """Bring the facts in line with this step's flags."""
        if is_tick or not self._flags.isdisjoint(self._house.changed):
            for name, on in self._truths().items():
                self._house.set_on(name, on, self._context.clock.now)

    def _truths(self) -> dict[str, bool]:
        """What each of the facts should be now."""
        facts = self._context.facts
        is_away = any(facts[flag].on for flag in self._away_flags)
        has_visitor = any(facts[flag].on for flag in self._visitor_flags)
        return {AWAY: is_away, LEFT_EMPTY: is_away, VISITOR_EXPECTED: has_visitor}
