"""Whether the resident is away, and whether a visitor is expected.

The rest of the core reads the facts `AWAY`, `LEFT_EMPTY` and `VISITOR_EXPECTED`, and never the
flags behind them.
"""

from hub.core.context import Context
from hub.core.facts.flags import Flags
from hub.core.facts.house import House
from hub.home.model import VISITOR_FLAGS
from hub.messages.commands import SETUP_VISIT
from hub.messages.phrase import Text, phrase
from hub.triggers.scene import AWAY, LEFT_EMPTY, VISITOR_EXPECTED


class AwayFacts:
    """Keeps the facts that say who ought to be in the house."""

    def __init__(self, context: Context, house: House, flags: Flags) -> None:
        """Register the facts. One that was never stored starts as the flags have it."""
        self._context = context
        self._house = house
        self._flags = flags
        self.has_just_run_out = False  # A timer ended the time away in this step.
        self._away_flags = context.home.away_flags
        self._visitor_flags = [flag for flag in VISITOR_FLAGS if flag in context.home.flags]
        self._watched = {*self._away_flags, *self._visitor_flags}
        self._visit_is_in_its_time: bool | None = None  # None until the visits have been looked at.
        context.is_in_setup = lambda: flags.until(SETUP_VISIT) is not None
        house.add_fact(AWAY, at_first=self.is_away)
        house.add_fact(LEFT_EMPTY, at_first=self.is_away)
        house.add_fact(VISITOR_EXPECTED, at_first=self._has_visitor())

    @property
    def is_away(self) -> bool:
        """Whether any flag says that the resident is away."""
        return any(self._context.facts[flag].on for flag in self._away_flags)

    @property
    def who(self) -> Text:
        """What a sentence to a carer calls the resident."""
        return self._context.home.resident or phrase("away.the_resident")

    @property
    def ends_at(self) -> float | None:
        """When the resident's time away ends by itself, or None if it does not."""
        facts = self._context.facts
        ends = [self._flags.until(flag) for flag in self._away_flags if facts[flag].on]
        return None if None in ends else max(filter(None, ends), default=None)

    def switch(self, on: bool, seconds: int | None = None) -> None:
        """Say that the resident is away, perhaps for `seconds`, or that they are at home."""
        facts, usual = self._context.facts, self._away_flags[0]
        for flag in self._away_flags:
            if facts[flag].on or flag == usual:
                self._flags.set(flag, on, seconds)

    def step(self, *, is_tick: bool) -> None:
        """Bring the facts in line with this step's flags."""
        self.has_just_run_out = False
        if not is_tick and self._watched.isdisjoint(self._house.changed):
            return
        house, now = self._house, self._context.clock.now
        is_away = self.is_away
        if is_away is not house.facts[AWAY].on:
            house.set_on(AWAY, is_away, now)
            house.set_on(LEFT_EMPTY, is_away, now)
            if not is_away:
                self._note_if_time_ran_out()
        if self._visit_is_in_its_time is not None:
            self.expect_visit(self._visit_is_in_its_time)

    def expect_visit(self, is_in_its_time: bool) -> None:
        """Say whether any arranged visit is in its time."""
        self._visit_is_in_its_time = is_in_its_time
        is_expected = is_in_its_time or self._has_visitor()
        self._house.set_on(VISITOR_EXPECTED, is_expected, self._context.clock.now)

    def expect_setup(self, seconds: int | None) -> None:
        """Whoever runs `nudgehub setup` is a visitor for this long, or with None no longer."""
        self._flags.set(SETUP_VISIT, bool(seconds), seconds)
        self.expect_visit(bool(self._visit_is_in_its_time))

    def _note_if_time_ran_out(self) -> None:
        """Date the end of a time away by its timer, which may have run out in a power cut."""
        ran_out_at = self._flags.ran_out_at
        flags = ran_out_at.keys() & self._house.changed.keys() & set(self._away_flags)
        if not flags:
            return
        context = self._context
        context.facts[AWAY].last_at["off"] = max(ran_out_at[flag] for flag in flags)
        self.has_just_run_out = True

    def _has_visitor(self) -> bool:
        is_in_setup = self._context.is_in_setup()
        return is_in_setup or any(self._context.facts[flag].on for flag in self._visitor_flags)
