"""Compiled parts that go by the events in a calendar."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from operator import attrgetter

from hub.home.times import DAY_S
from hub.messages.calendars import EARLIEST_ALARM_S, Occurrence
from hub.triggers import calendar, syntax
from hub.triggers.scene import DueEvent, Hit, Memory, Scene, Truth

LOOK_BACK_S = 2 * DAY_S  # Events that began longer ago than this are forgotten.
IMMINENT_S = 3 * 3600  # The alarm of an event that is this near sounds in quiet hours too.
_START = attrgetter("start")


@dataclass(slots=True)
class Diary:
    """What is known of one calendar. The core changes it in place."""

    occurrences: Sequence[Occurrence] = field(default_factory=tuple)  # In order of start.
    known: bool = False  # Whether the calendar has ever been fetched.

    def named(self, words: str | None, since: float = -inf) -> Iterator[Occurrence]:
        """The events that start at `since` or later, with these words in their title if given."""
        events = self.occurrences
        for index in range(bisect_left(events, since, key=_START), len(events)):
            event = events[index]
            if words is None or words in " ".join(event.title.lower().split()):
                yield event


@dataclass(slots=True)
class BeforeEvent:
    """A moment at or before each event, as in "1 h before family event".

    Each event fires once, or once for each of its own alarms. One that is moved is a new one, at
    its new time. Its memory holds:

        handled  the start of each event that has fired, by the event's id, start and alarm
        rang     the wall time of the last alarm that fired
        next     the wall time at which it was next due when it was last evaluated
    """

    tree: syntax.EventTime
    slot: str
    diary: Diary

    def last_due(self, scene: Scene) -> float:
        """The wall time at which this moment last occurred, or minus infinity."""
        memory = scene.recall(self.slot)
        fired = (Occurrence(start, start) for start in memory.get("handled", {}).values())
        dues = (due for event in fired for due in self._dues(event, scene))
        return max(dues, default=float(memory.get("rang", -inf)))

    def hit(self, scene: Scene) -> Hit | None:
        """One hit for all the events that have fallen due, which are put in `scene.events`."""
        clock = scene.clock
        if not clock.trusted:
            return None
        due_events = self._take_due_events(scene)
        if not due_events:
            return None
        latest = max(each.due for each in due_events)
        oldest_said = min(latest, clock.wall - scene.late_by)
        said = tuple(each for each in due_events if each.due >= oldest_said)
        scene.events = list(dict.fromkeys(each.event for each in said))
        if self.tree.day_before_at is None:
            # An appointment at seven needs its reminder at six, quiet hours or not.
            horizon = clock.wall + IMMINENT_S if self.tree.by_own_alarm else inf
            named = any(not x.all_day and x.start <= horizon for x in scene.events)
        else:
            named = clock.wall - latest <= scene.late_by
        return Hit(
            due=clock.steady(latest),
            timed=True,
            wall_time=latest,
            is_named_time=named,
            events=said,
            missed_events=tuple(each for each in due_events if each.due < oldest_said),
        )

    def _dues(self, event: Occurrence, scene: Scene) -> tuple[float, ...]:
        """The wall times at which this event is to be announced."""
        if self.tree.by_own_alarm:
            return event.alarms
        if self.tree.day_before_at is None:
            return (event.start - self.tree.before_s,)
        day_before = calendar.day_of(event.start, scene.home) - calendar.ONE_DAY
        return (calendar.on_day(self.tree.day_before_at, day_before, scene.home),)

    def _take_due_events(self, scene: Scene) -> list[DueEvent]:
        """The events that are newly due. Marks them as handled, and wakes for the next one."""
        clock, tree = scene.clock, self.tree
        wall = clock.wall
        memory = scene.recall(self.slot)
        expected_from = min(wall, memory.get("next", wall))
        oldest = expected_from - LOOK_BACK_S  # After a power cut, that is from before it.
        handled = {key: at for key, at in memory.get("handled", {}).items() if at >= oldest}
        due_events = []
        next_due = inf
        for event in self.diary.named(tree.events.named, oldest):
            for due in self._dues(event, scene):
                if due > wall:
                    next_due = min(next_due, due)
                    break
                key = f"{event.uid or event.title} {event.start:.0f}"
                key += f" {due:.0f}" if tree.by_own_alarm else ""
                if key in handled or due < clock.on_wall(scene.on_since):
                    continue
                has_begun = event.start <= wall
                if has_begun and due < expected_from:
                    continue  # It was entered in the calendar too late to be worth a reminder.
                if not has_begun and wall > due + scene.late_by:
                    due = wall  # Its reminder is overdue, but is still worth giving now.
                handled[key] = event.start
                due_events.append(DueEvent(due, tree.events.calendar, event, tree.by_own_alarm))
            if next_due < (event.start - EARLIEST_ALARM_S if tree.by_own_alarm else inf):
                break  # Later events are due later still.
        self._remember(handled, next_due, due_events, scene)
        scene.wake(clock.steady(next_due))
        return due_events

    def _remember(
        self, handled: dict[str, float], next_due: float, fired: list[DueEvent], scene: Scene
    ) -> None:
        """Store which events have fired and when the next is due, if there is either to store."""
        memory: Memory = {}
        if next_due < inf:
            memory = {"handled": handled, "next": next_due}
        elif handled:
            memory = {"handled": handled}
        if handled and self.tree.by_own_alarm:
            before = scene.recall(self.slot).get("rang", 0)
            memory["rang"] = max((each.due for each in fired), default=before)
        scene.remember(self.slot, memory)


@dataclass(slots=True)
class During:
    """A state that holds while an event is under way, as in "family event is on"."""

    tree: syntax.EventIsOn
    diary: Diary

    def truth(self, scene: Scene) -> Truth:
        """Whether a matching event is under way. Unknown until the calendar has been fetched."""
        clock = scene.clock
        if not (clock.trusted and self.diary.known):
            return None
        wall = clock.wall - scene.overdue_s
        under_way = []
        for event in self.diary.named(self.tree.events.named):
            if event.start > wall:
                scene.wake(clock.steady(event.start))
                break
            if event.end > wall and not event.is_task:
                scene.wake(clock.steady(event.end))
                under_way.append(event)
        if not scene.events:
            scene.events = under_way
        return bool(under_way)
