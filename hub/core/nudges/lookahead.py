"""Runs a rule's trigger ahead of the clock, for when nothing can be known of the house.

Nothing here works out times itself. The trigger is compiled as usual and asked at each instant at
which it wants to be woken, so what is foreseen cannot differ from what then happens.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from math import inf

from hub.core.context import Context
from hub.home.model import Home
from hub.triggers import moments, syntax
from hub.triggers.compile import Compiler, facts_read
from hub.triggers.events import Diary
from hub.triggers.scene import Fact, Hit, Scene, Truth

MAX_LOOKS = 500


@dataclass(slots=True)
class _Unknown:
    """Stands in for a state that only the house can tell, such as "stove is on"."""

    tree: syntax.Node

    def truth(self, scene: Scene) -> Truth:
        return None


@dataclass(slots=True)
class HopefulGuard:
    """Stands in for the state after a `while`. It holds unless the clock or a flag rules it out."""

    tree: syntax.Node
    state: moments.State
    is_unsure: bool = False  # At the last look, only the house could have told.
    false_until: float = -inf  # If it was ruled out, the first instant at which that may change.

    def truth(self, scene: Scene) -> Truth:
        others_wake_at = scene.wake_at
        scene.wake_at = inf
        truth = self.state.truth(scene)
        self.is_unsure = truth is None
        self.false_until = scene.wake_at if truth is False else -inf
        scene.wake(others_wake_at)
        return truth is not False


@dataclass(slots=True)
class _Observed:
    """Wraps a compiled moment, and calls `on_hit` each time that it occurs."""

    tree: syntax.Node
    moment: moments.Moment
    on_hit: Callable[[], None]

    def hit(self, scene: Scene) -> Hit | None:
        hit = self.moment.hit(scene)
        if hit:
            self.on_hit()
        return hit


class ClockOnlyCompiler(Compiler):
    """Compiles a rule for the future: only the clock, the calendars and `known_facts` are known."""

    def __init__(
        self, home: Home, known_facts: Mapping[str, Fact], diaries: dict[str, Diary]
    ) -> None:
        self.facts: dict[str, Fact] = defaultdict(Fact, known_facts)
        super().__init__(home, self.facts, diaries)
        self._of_home = home
        self._known = frozenset(known_facts)
        self.guards: dict[syntax.Node, HopefulGuard] = {}  # By the `while` that each belongs to.
        # Set when a moment occurs that the house might have prevented. The caller clears it.
        self.assumed_something = False

    def depends_on_house(self, tree: syntax.Node) -> bool:
        """Whether a sentence reads any sensor, activity or flag whose future is unknown."""
        return not self._known.issuperset(facts_read(tree, self._of_home))

    def moment(self, tree: syntax.Moment) -> moments.Moment:
        """Compile a moment so that it notes when its occurring rests on an assumption."""
        part = super().moment(tree)
        if isinstance(part, moments.While):
            guard = part.state = self.guards[tree] = HopefulGuard(part.state.tree, part.state)
            return _Observed(tree, part, lambda: self._note_assumption(guard.is_unsure))
        may_be_cancelled = isinstance(tree, syntax.After) and tree.unless is not None
        if may_be_cancelled or isinstance(tree, syntax.Otherwise):
            return _Observed(tree, part, lambda: self._note_assumption(True))
        return part

    def state(self, tree: syntax.State, *, is_guard: bool = False) -> moments.State:
        """Compile a state so that each part of it that depends on the house is unknown."""
        # It is compiled in any case, so that the other parts get their usual slots of memory.
        part = super().state(tree, is_guard=is_guard)
        only_combines = isinstance(tree, syntax.Not | syntax.All | syntax.AnyOf)
        return part if only_combines or not self.depends_on_house(tree) else _Unknown(tree)

    def _note_assumption(self, was_made: bool) -> None:
        if was_made:
            self.assumed_something = True


def comes_by_the_clock(moment: syntax.Node | None) -> bool:
    """Whether a moment can occur with nothing happening in the house, as "every day at 8" can."""
    match moment:
        case syntax.Schedule() | syntax.Interval() | syntax.EventTime() | syntax.Otherwise():
            return True
        case syntax.While(inner) | syntax.After(_, inner):
            return comes_by_the_clock(inner)
        case syntax.Either(choices):
            return any(map(comes_by_the_clock, choices))
        case syntax.Sequence(steps):
            return all(map(comes_by_the_clock, steps))
    return False


def has_running_wait(memory: Mapping[str, Mapping[str, object]]) -> bool:
    """Whether a rule's memory holds a wait that has begun, as of "5 min after door opens"."""
    return any(isinstance(part.get("began_at"), int | float) for part in memory.values())


def next_due(when: syntax.Node | None, scene: Scene, context: Context) -> float:
    """When a moment next falls due by the clock alone, in steady seconds; else infinity.

    Quiet hours, snoozes and pauses are left out. `hub/core/forecast.py` has when a rule speaks.
    """
    return next((hit.due for hit in hits_to_come(when, scene, context)), inf)


def hits_to_come(
    when: syntax.Node | None, scene: Scene, context: Context, until: float = inf
) -> Iterator[Hit]:
    """Each time after a scene's, up to `until`, that a moment falls due by the clock alone."""
    if not isinstance(when, syntax.Moment):
        return
    if not (comes_by_the_clock(when) or has_running_wait(scene.memory)):
        return
    moment = ClockOnlyCompiler(context.home, {}, context.diaries).moment(when)
    clock = replace(scene.clock, trusted=True)
    memory = deepcopy(scene.memory)
    at = scene.now
    looks_left = MAX_LOOKS
    while looks_left:
        looks_left -= 1
        clock.move_to(at)
        look = Scene(scene.home, clock, at, memory, scene.on_since, scene.done_at, scene.late_by)
        hit = moment.hit(look)
        if hit and hit.due > scene.now:
            looks_left = MAX_LOOKS
            yield hit
        if look.wake_at == inf or look.wake_at > until:
            return
        at = max(look.wake_at, at) + 0.001
