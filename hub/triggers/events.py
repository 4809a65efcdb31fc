"""Compiled parts that go by the events in a calendar."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from operator import attrgetter

from hub.home.times import DAY_S
from hub.messages.calendars import Occurrence
from hub.triggers import calendar, syntax
from hub.triggers.scene import Hit, Memory, Scene, Truth

LOOK_BACK_S = 2 * DAY_S  # Events that began longer ago than this are forgotten.
_START = attrgetter("start")

_DueEvent = tuple[float, Occurrence]  # The wall time at which a reminder is due, and its event.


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

    Each event fires once. One that is moved is a new one, at its new time. Its memory holds:

        handled  the start of each event that has fired, by the event's id and start
        next     the wall time at which it was next due when it was last evaluated
    """

    tree: syntax.EventTime
    slot: str
    diary: Diary

    def due(self, event: Occurrence, scene: Scene) -> float:
        """The wall time at which the reminder of this event is due."""
        if self.tree.day_before_at is None:
            return event.start - self.tree.before_s
        day_before = calendar.day_of(event.start, scene.home) - calendar.ONE_DAY
        return calendar.on_day(self.tree.day_before_at, day_before, scene.home)

    def upcoming(self, scene: Scene) -> float:
        """The wall time at which the next event's reminder is due, or infinity."""
        wall = scene.clock.wall
        dues = (self.due(event, scene) for event in self.diary.named(self.tree.events.named, wall))
        return next((due for due in dues if due > wall), inf)

    def hit(self, scene: Scene) -> Hit | None:
        """One hit for all the events that have fallen due, which are put in `scene.events`."""
        clock = scene.clock
        if not clock.trusted:
            return None
        due_events = self._take_due_events(scene)
        if not due_events:
            return None
        latest = max(due for due, _ in due_events)
        events = [
            event for due, event in due_events if due == latest or clock.wall - due <= scene.late_by
        ]
        scene.events = events
        if self.tree.day_before_at is None:
            # An appointment at seven needs its reminder at six, quiet hours or not.
            named = not all(event.all_day for event in events)
        else:
            named = clock.wall - latest <= scene.late_by
        return Hit(
            due=clock.steady(latest),
            timed=True,
            wall_time=latest,
            is_named_time=named,
            skipped=len(due_events) - len(events),
        )

    def _take_due_events(self, scene: Scene) -> list[_DueEvent]:
        """The events that are newly due. Marks them as handled, and wakes for the next one."""
        clock = scene.clock
        wall = clock.wall
        oldest = wall - LOOK_BACK_S
        memory = scene.recall(self.slot)
        handled = {key: at for key, at in memory.get("handled", {}).items() if at >= oldest}
        expected_from = min(wall, memory.get("next", wall))
        due_events = []
        next_due = inf
        for event in self.diary.named(self.tree.events.named, oldest):
            due = self.due(event, scene)
            if due > wall:
                next_due = due
                break
            key = f"{event.uid or event.title} {event.start:.0f}"
            if key in handled or due < clock.on_wall(scene.on_since):
                continue
            has_begun = event.start <= wall
            if has_begun and due < expected_from:
                continue  # It was entered in the calendar too late to be worth a reminder.
            if not has_begun and wall > due + scene.late_by:
                due = wall  # Its reminder is overdue, but is still worth giving now.
            handled[key] = event.start
            due_events.append((due, event))
        self._remember(handled, next_due, scene)
        scene.wake(clock.steady(next_due))
        return due_events

    def _remember(self, handled: dict[str, float], next_due: float, scene: Scene) -> None:
        """Store which events have fired and when the next is due, if there is either to store."""
        memory: Memory = {}
        if next_due < inf:
            memory = {"handled": handled, "next": next_due}
        elif handled:
            memory = {"handled": handled}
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
            if event.end > wall:
                scene.wake(clock.steady(event.end))
                under_way.append(event)
        if not scene.events:
            scene.events = under_way
        return bool(under_way)
