"""Compiled states that look at the present: true, false, or None for unknown.

moments.py says what a part's `tree` and `slot` are.
"""

from dataclasses import dataclass
from datetime import date
from math import inf

from hub.home.model import Home
from hub.triggers import calendar, syntax
from hub.triggers.moments import State
from hub.triggers.scene import Fact, Scene, Truth

MIDNIGHT = syntax.TimeOfDay(0)
_SUNSET_TO_SUNRISE = syntax.Between(syntax.TimeOfDay(0, "sunset"), syntax.TimeOfDay(0, "sunrise"))


@dataclass(slots=True)
class Is:
    """A fact that is on or off as `wanted`, as in "fridge is open" or "nobody is home"."""

    tree: syntax.Node
    fact: Fact
    wanted: bool

    def truth(self, scene: Scene) -> Truth:
        on = self.fact.on
        return None if on is None else on is self.wanted


@dataclass(slots=True)
class Pressed:
    """A button's "is active", which holds only at the instant of a press."""

    tree: syntax.Is
    fact: Fact

    def truth(self, scene: Scene) -> Truth:
        if self.fact.hits:
            scene.wake(scene.now)  # It is false again at the very next tick.
            return True
        return None if self.fact.reason else False


@dataclass(slots=True)
class Threshold:
    """A number against a limit or another number, as in "attic.temperature is above 30".

    With a margin, once it holds it goes on holding until the number is that far back.
    """

    tree: syntax.Threshold | syntax.Comparison
    slot: str
    fact: Fact
    other: Fact  # Holds the limit, if that is a constant.

    def truth(self, scene: Scene) -> Truth:
        tree = self.tree
        value = self.fact.value
        limit = self.other.value
        if value is None or limit is None:
            return None
        beyond = value - limit if tree.above else limit - value
        if not tree.margin:
            return beyond > 0
        held_before = bool(scene.recall(self.slot))
        holds = beyond > (-tree.margin if held_before else 0)
        scene.remember(self.slot, {"beyond": True} if holds else {})
        return holds


@dataclass(slots=True)
class Motion:
    """Motion at any of a room's sensors, as in "motion in hall" or "no motion in hall"."""

    tree: syntax.Motion
    facts: list[Fact]
    is_a_persons: Fact | None = None  # If given, motion counts only while this is on.

    def truth(self, scene: Scene) -> Truth:
        truth: Truth = not self.tree.moving
        for fact in self.facts:
            if fact.on and (self.is_a_persons is None or self.is_a_persons.on):
                return self.tree.moving
            if fact.on is None:
                truth = None
        return truth


@dataclass(slots=True)
class ByTheClock:
    """A state of the time or the date alone, as in "on weekdays" or "it is dark".

    It caches its answer for the stretch of wall time in which that cannot change.
    """

    tree: syntax.Node
    _cached_from: float = inf
    _cached_until: float = inf
    _holds: bool = False

    def truth(self, scene: Scene) -> Truth:
        if not scene.clock.trusted:
            return None
        wall = scene.clock.wall - scene.overdue_s
        if not self._cached_from <= wall < self._cached_until:
            self._cached_from = wall
            self._holds, self._cached_until = _clock_truth(self.tree, wall, scene.home)
        scene.wake(scene.clock.steady(self._cached_until))
        return self._holds


def _clock_truth(tree: syntax.Node, wall: float, home: Home) -> tuple[bool, float]:
    """Whether a state of the time or date holds at `wall`, and when that could next change."""
    if isinstance(tree, syntax.Dark):
        tree = _SUNSET_TO_SUNRISE
    if isinstance(tree, syntax.Between):
        last_start, next_start = calendar.around(tree.start, wall, home)
        last_end, next_end = calendar.around(tree.end, wall, home)
        weekday = calendar.day_of(last_start, home).weekday()
        holds = (
            last_start > last_end
            and weekday in (tree.weekdays or syntax.EVERY_DAY)
            and not _sun_has_crossed_over(tree, length_s=next_end - last_start)
        )
        return holds, min(next_start, next_end)
    _, next_midnight = calendar.around(MIDNIGHT, wall, home)
    return _holds_on_day(tree, calendar.day_of(wall, home)), next_midnight


def _holds_on_day(tree: syntax.Node, day: date) -> bool:
    """Whether a date is among a state's weekdays, in its season or its days on, or its one date."""
    if isinstance(tree, syntax.OnAndOff):
        days_in = (day - tree.start).days
        return days_in >= 0 and days_in % (tree.days_on + tree.days_off) < tree.days_on
    if isinstance(tree, syntax.OnWeekdays):
        return day.weekday() in tree.weekdays
    if isinstance(tree, syntax.Season):
        month_and_day = (day.month, day.day)
        if tree.first <= tree.last:
            return tree.first <= month_and_day <= tree.last
        return month_and_day >= tree.first or month_and_day <= tree.last  # Across the new year.
    return tree == syntax.OnDate(day)


def _sun_has_crossed_over(tree: syntax.Between, length_s: float) -> bool:
    """Whether a window between a sun time and a clock time is empty, as its ends have crossed.

    "Between sunset and 21:00" is empty when the sun sets at 21:30, and not nearly a day long.
    """
    return bool(tree.start.sun) != bool(tree.end.sun) and length_s > 20 * 3600


@dataclass(slots=True)
class Not:
    """The opposite of a state. What is unknown stays unknown."""

    tree: syntax.Not
    state: State

    def truth(self, scene: Scene) -> Truth:
        truth = self.state.truth(scene)
        return None if truth is None else not truth


@dataclass(slots=True)
class Joined:
    """States joined by `and` or `or`. It is unknown if one of them is, unless another decides."""

    tree: syntax.All | syntax.AnyOf
    states: list[State]
    deciding: bool  # The value of which one is enough: False for `and`, and True for `or`.

    def truth(self, scene: Scene) -> Truth:
        truth: Truth = not self.deciding
        for state in self.states:  # All of them, so that none misses a step.
            part = state.truth(scene)
            if part is self.deciding or (part is None and truth is not self.deciding):
                truth = part
        return truth
