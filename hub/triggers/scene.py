"""What a compiled trigger sees: the time, the facts of the house, and its rule's memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

from hub.home.model import Home, Value
from hub.messages.calendars import Occurrence
from hub.messages.phrase import Text
from hub.triggers.clock import SteadyClock

Memory = dict[str, Any]  # JSON values. Instants, and only they, have names that end in `_at`.
Truth = bool | None  # None is unknown.
NOTHING: Memory = {}  # The memory of a part that has none. It is shared, so never change it.

# Facts that the house works out. Their names have spaces, so that no sensor can share one.
SOMEONE_HOME = "someone is home"
WAKING = "I wake up"
GOING_TO_BED = "I go to bed"
STAYING_IN = "I stay in"
# The findings of the watch.
UNUSUALLY_STILL = "the resident is unusually still"
OUT_AT_ODD_HOUR = "the resident is going out at an odd hour"
OUT_TOO_LONG = "the resident is out unusually long"
STOVE_UNWATCHED = "nobody is known to be minding the stove"
WATCH_IS_BLIND = "the watch is blind"
SOMEONE_IN_EMPTY_HOUSE = "someone is in the empty house"
STILL_AND_NOT_LEFT = "someone in the empty house is still"
SEEMS_BACK_HOME = "the resident may be back"

AWAY = "the resident is away"  # A flag named away, vacation or holiday is on.
LEFT_EMPTY = "the house is left empty"  # Away, and nobody seems to be living there.
VISITOR_EXPECTED = "a visitor is expected"  # A visitor flag is on, or a visit is in its time.


def in_room(room: str) -> str:
    """The name of the fact that says whether someone is in this room."""
    return f"someone is in {room}"


def person_moves_in(room: str) -> str:
    """With pets, the name of the fact that says whether the motion in this room is a person's."""
    return f"a person moves in {room}"


def calendar_fact(name: str) -> str:
    """The name by which a rule depends on a calendar, as it would on a fact."""
    return f"calendar {name}"


class DueEvent(NamedTuple):
    """A calendar's event whose reminder has fallen due."""

    due: float  # On the wall clock.
    calendar: str
    event: Occurrence
    by_own_alarm: bool = False


class Hit(NamedTuple):
    """One occurrence of a moment, such as a door opening or 08:00 coming round."""

    due: float  # When it fell due. If it came while the hub could not see, when that gap began.
    timed: bool = False  # `due` comes from a timer, so a rerun after a crash reproduces it.
    wall_time: float | None = (
        None  # Its wall time, for an id that stays the same if the clock jumps.
    )
    is_named_time: bool = (
        False  # The rule names this clock time, so quiet hours do not hold it back.
    )
    really_at: float | None = (
        None  # When an appliance really stopped, which is known minutes later.
    )
    skipped: int = 0  # How many earlier occurrences passed while the hub was down.
    skipped_at: float | None = None  # The last of those, if it had a time of day.
    events: tuple[DueEvent, ...] = ()  # The calendar events that it announces.
    missed_events: tuple[DueEvent, ...] = ()  # Those whose time passed while the hub was down.


@dataclass(slots=True)
class Fact:
    """What is known of one channel, activity or flag. The field names are stored."""

    value: Value = None  # None while it is unknown.
    on: Truth = None  # Whether it is open, moving, in a cycle, or under way.
    was_on: Truth = None  # The last `on` that was known.
    reason: Text | None = None  # Why it is unknown, unless it has simply not reported yet.
    last_value: Value = None  # While it is unknown, the value that it had before.
    changed_at: float | None = None  # When `on` or being known last changed.
    sighted_at: float | None = None  # When it last stopped being unknown.
    first_sighted_at: float | None = None  # When it got its first value ever.
    heard_at: float | None = None  # When its sensor last reported, changed or not.
    stamp: float | None = None  # The `at` of its latest reading, by the sender's clock.
    # When each edge last came. The edges are "on", "off" and "finish".
    last_at: dict[str, float] = field(default_factory=dict)
    hits: dict[str, Hit] | None = None  # The edges of the present step.
    # A door that was closed before a restart. Its value is unknown, but a change would be seen.
    is_unconfirmed: bool = False

    @property
    def is_unread(self) -> bool:
        """Whether its sensor has failed or has never reported, so that a change could be missed."""
        return self.value is None and not self.is_unconfirmed


@dataclass(slots=True)
class Scene:
    """One evaluation of one rule. Its parts read the first fields, and fill in the rest."""

    home: Home
    clock: SteadyClock
    now: float
    memory: dict[str, Memory]  # By slot. Each part of the sentence that remembers has one.
    on_since: float  # When the rule was made or last switched on.
    done_at: float  # When its nudge was last answered as done.
    late_by: int  # How many seconds late a moment may be and still count.

    wake_at: float = inf  # When the rule must next be evaluated, even if no fact changes.
    overdue_s: float = 0  # How late a moment is. Its guard reads the time as of when it fell due.
    due: float | None = None  # When a duration that came true in this evaluation fell due.
    # The sensors that a "has not" could not watch throughout. "" stands for the hub itself.
    unseen: list[str] = field(default_factory=list)
    events: Sequence[Occurrence] = ()  # The calendar events that the rule is about.
    must_name_day: bool = False  # Its words would mislead without the day of those events.
    refused: Hit | None = None  # A moment that came, and whose guard did not hold.
    true_again_after_gap: bool = (
        False  # After a long blind gap a `for` counted from zero, and is true again.
    )
    in_gap: bool = False  # A duration holds only by the gaps that it allows.
    must_save_now: bool = False  # The memory changed in a way that must be saved at once.
    memory_changed: bool = False  # The memory changed at all.

    def wake(self, at: float) -> None:
        """Ask for the rule to be evaluated again at this instant, even if nothing happens."""
        if at < self.wake_at:
            self.wake_at = at

    def recall(self, slot: str) -> Memory:
        """What one part of the rule remembers. To change that, give a copy to `remember`."""
        return self.memory.get(slot, NOTHING)

    def remember(self, slot: str, memory: Memory, *, urgent: bool = True) -> None:
        """Replace what one part of the rule remembers.

        A `urgent` change is saved at once. What changes often may wait for the next write.
        """
        if memory == self.memory.get(slot, NOTHING):
            return
        if memory:
            self.memory[slot] = memory
        else:
            del self.memory[slot]
        self.memory_changed = True
        if urgent:
            self.must_save_now = True

    def is_in_time(self, hit: Hit | None) -> bool:
        """Whether a moment has occurred, and no longer ago than the rule's `late_by` allows."""
        return hit is not None and self.now - hit.due <= self.late_by
