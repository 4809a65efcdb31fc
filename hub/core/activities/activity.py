"""What the lasting activities share: each is a stay in a place, with short absences allowed."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, cast

from hub.core.activities.limits import HOUR, MIN, Sightings
from hub.core.activities.memory import NEVER, Memory, Stored
from hub.core.activities.places import Layout
from hub.core.activities.plan import Plan
from hub.core.activities.whereabouts import Whereabouts
from hub.home.model import DayParts
from hub.home.times import DAY_S
from hub.messages.codec import text_from, unworded
from hub.messages.phrase import Phrase, phrase

Events = list[tuple[str, str]]  # Each is an activity's name, and "start" or "end".


def because(key: str, place: str | None = None, **values: object) -> Phrase:
    """A phrase that gives the evidence for a conclusion, such as "motion in the kitchen".

    `key` is under [evidence] in the language catalogues. Durations are rounded down.
    """
    for name in values.keys() & {"seconds", "still"}:
        values[name] = _rounded_down_s(cast(float, values[name]))
    if place:
        values["place"] = phrase(f"evidence.place.{place}")
    return phrase(f"evidence.{key}", **values)


def _rounded_down_s(duration_s: float) -> int:
    """A duration cut to whole hours, minutes or seconds, whichever suits its length."""
    seconds = max(0, int(duration_s))
    if seconds >= 3 * HOUR:
        return seconds - seconds % HOUR
    if seconds >= 2 * MIN:
        return seconds - seconds % MIN
    return seconds


@dataclass(slots=True)
class Shared:
    """What all the parts of one recogniser share."""

    layout: Layout
    times: DayParts
    where: Whereabouts
    memory: Memory
    events: Events = field(default_factory=list)  # What this step has concluded so far.
    midnight: float = 0  # In steady seconds. Each step sets it first.

    def second_of_day(self, at: float) -> float:
        """The local time of day at the instant `at`, in seconds from midnight."""
        return (at - self.midnight) % DAY_S


class Stay(Stored):
    """The present or the latest occurrence of one activity."""

    place: str | None = None
    began_at: float | None = None  # None once it has ended.
    left_at: float | None = None  # When the resident last left its place.
    ended_at = NEVER
    why: Any = None  # The evidence for its start or its end, as an unworded phrase.


class Activity:
    """The base of each activity that lasts: cooking, eating, sleeping and relaxing."""

    name: ClassVar[str]

    def __init__(self, shared: Shared) -> None:
        """Restore this activity's state from the recogniser's memory."""
        self._shared = shared
        self._layout = shared.layout
        self._where = shared.where
        self._trail = shared.where.trail
        self.stay = Stay(shared.memory, self.name)

    def plan(self) -> Plan | None:
        """The activity's next start or end, if either will come with no further reading."""
        raise NotImplementedError

    @property
    def active(self) -> bool:
        """Whether the activity is going on."""
        return self.stay.began_at is not None

    def begin(self, now: float, place: str, why: Phrase) -> None:
        """Start the activity in `place` and report that, keeping `why` as the evidence."""
        stay = self.stay
        stay.began_at = now
        stay.place = place
        stay.why = unworded(why)
        stay.reset("left_at")
        self._shared.events.append((self.name, "start"))

    def end(self, now: float, why: Phrase) -> None:
        """End the activity if it is going on and report that, keeping `why` as the evidence."""
        if self.active:
            self.stay.reset("began_at")
            self.stay.ended_at = now
            self.stay.why = unworded(why)
            self._shared.events.append((self.name, "end"))

    def note_sighting(self, place: str, at: float) -> None:
        """Note when the resident left the activity's place, if they are now sighted in another.

        This is called before the trail changes, so the trail still holds the place being left.
        """
        stay = self.stay
        if stay.began_at is not None and place != stay.place:
            trail = self._trail
            was_back = trail.place == stay.place and at - trail.came_at >= Sightings.passing_s
            if was_back or stay.left_at is None:
                stay.left_at = at

    def evidence(self, now: float) -> Phrase:
        """Why the activity is thought to be going on, or when and why it last ended."""
        if not self.active and self.stay.ended_at == NEVER:
            return because("not_yet")
        why = cast(Phrase, text_from(self.stay.why))
        return why if self.active else because("ended", seconds=now - self.stay.ended_at, why=why)

    def _plan_to_end(self, due: float, evidence_key: str) -> Plan:
        """A plan to end the activity at `due`, for the reason that has this catalogue key."""
        return Plan(due, lambda now: self.end(now, because(evidence_key)))

    def _plan_end_of_stay(self, began_at: float, absence_s: float, stillness_s: float) -> Plan:
        """Plan the activity's end: after `absence_s` elsewhere, or `stillness_s` with no motion."""
        place = self._where.place
        if place not in (None, self.stay.place):
            left_at = began_at if self.stay.left_at is None else self.stay.left_at
            return Plan(left_at + absence_s, lambda now: self.end(now, because("seen", place)))
        still_since = max(self._trail.seen_at, began_at)
        return Plan(still_since + stillness_s, self._end_for_stillness)

    def _end_for_stillness(self, now: float) -> None:
        """End the activity and forget the resident's place, after too long with no motion."""
        self._trail.reset("place", "came_at")
        self.end(now, because("too_still"))

    def _evidence_of_stay(self, key: str, now: float, **values: object) -> Phrase:
        """Evidence that says where the resident is and for how long: "at the table for 90 s"."""
        return because(key, self._trail.place, seconds=now - self._trail.came_at, **values)
