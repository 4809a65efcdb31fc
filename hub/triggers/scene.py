"""What a compiled trigger sees: the time, the facts of the house, and its rule's memory.

Instants are steady seconds, which never jump; `wall` is the clock on the wall. Whatever is stored
keeps its instants under names that end in `_at`, so that all can be moved together.
"""

from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

from hub.home.model import Home, Value

LONGEST_BLIND_S = 15 * 60  # A longer blind gap restarts a duration.
LATE_S = 5  # Anything slower than this is called late, and a gap this short is no gap.
Memory = dict[str, Any]
Truth = bool | None
NOTHING: Memory = {}

# Facts that the house works out, named so that no sensor can share a name with them.
SOMEONE_HOME, WAKING, GOING_TO_BED = "someone is home", "I wake up", "I go to bed"


class Hit(NamedTuple):
    """One occurrence of a moment."""

    due: float  # When it fell due; if seen across a blind gap, the gap's start.
    timed: bool = False  # `due` comes from a timer, so a rerun after a crash reproduces it.
    token: float | None = None  # Dates its nudge's id, where a clock jump would move `due`.
    named: bool = False  # The rule names this clock time.
    really_at: float | None = None  # For a cycle's end, known only minutes after the fact.
    skipped: int = 0  # Earlier occurrences that downtime swallowed.


@dataclass(slots=True)
class Fact:
    """What is known of one channel, activity or flag."""

    value: Value = None
    on: Truth = None  # Open, moving, in a cycle, under way.
    was_on: Truth = None  # The last `on` that was known.
    reason: str | None = None  # Why it is unknown, unless it has simply not reported yet.
    last_value: Value = None  # While it is unknown.
    changed_at: float | None = None  # When `on` or being known last changed.
    sighted_at: float | None = None  # When it last stopped being unknown.
    heard_at: float | None = None
    stamp: float | None = None  # The `at` of its latest reading, by the sender's clock.
    last_at: dict[str, float] = field(default_factory=dict)  # By edge: "on", "off", "finish".
    hits: dict[str, Hit] | None = None  # The edges of this very step.


class Scene:
    def __init__(self, home: Home, facts: dict[str, Fact]) -> None:
        self.home, self.facts = home, facts
        self.now = self.wall = self.offset = 0.0
        self.overdue_s = 0.0  # A late moment's guard reads the calendar as of when it fell due.
        self.present = 0.0  # Later than `now` while we catch up on what happened in downtime.
        self.seen_until = 0.0  # Earlier than `now` in the step that ends a downtime.
        self.trusted = True  # Whether calendar rules may go by `wall`.
        self.woke_at = -inf  # The end of the last downtime.
        self.rebooted_at = -inf  # The same, but not counting the very first start.
        self.long_gap_at = [-inf, -inf]  # The start and end of the last long one.
        # The rest is about the rule in hand.
        self.memory: dict[str, Memory] = {}
        self.on_since = self.done_at = 0.0
        self.late_by = 0
        self.wake_at = inf
        self.due: float | None = None  # When a duration that came true in this step fell due.
        self.unseen: list[str] = []  # What a "has not" could not watch throughout.
        self.anew = False  # A duration that was restarted for want of seeing has run out again.
        self.in_gap = False  # A duration holds only by the gaps that it allows.
        self.changed = self.drifted = False

    def move_to(self, now: float) -> None:
        self.now = self.present = self.seen_until = now
        self.wall = now + self.offset

    def wake(self, at: float) -> None:
        """The rule must be looked at again at this instant, even if nothing happens."""
        if at < self.wake_at:
            self.wake_at = at

    def steady(self, wall: float) -> float:
        return wall - self.offset

    def on_wall(self, steady: float) -> float:
        return steady + self.offset

    def recall(self, slot: str) -> Memory:
        return self.memory.get(slot, NOTHING)

    def remember(self, slot: str, memory: Memory, *, precious: bool = True) -> None:
        """What is not `precious` changes often, and may wait for the next write."""
        if memory != self.memory.get(slot, NOTHING):
            if memory:
                self.memory[slot] = memory
            else:
                del self.memory[slot]
            self.changed |= precious
            self.drifted = True

    def fresh(self, hit: Hit | None) -> bool:
        return hit is not None and self.now - hit.due <= self.late_by
