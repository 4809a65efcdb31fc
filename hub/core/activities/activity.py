"""What the lasting activities share: each is a stay in a place, with short absences allowed."""

from typing import ClassVar, NamedTuple

from hub.core.activities.places import Layout
from hub.core.activities.whereabouts import NEVER, Memory, Plan, Whereabouts
from hub.home.model import DayParts
from hub.home.times import DAY_S, rough_duration

BACK_S = 90  # Less than this in a place is passing through, not coming back to it.

Events = list[tuple[str, str]]


class Clock:
    """Turns steady seconds into the time of day. Each step sets it first."""

    midnight = 0.0

    def second_of_day(self, at: float) -> float:
        return (at - self.midnight) % DAY_S


class Setting(NamedTuple):
    """What every activity is given."""

    layout: Layout
    times: DayParts
    clock: Clock
    where: Whereabouts
    memory: Memory
    events: Events


class Activity:
    name: ClassVar[str]

    def __init__(self, setting: Setting) -> None:
        self._layout, self._times, self._clock, self._where, memory, self._events = setting
        self._memory: Memory = memory.setdefault(self.name, {})

    def plan(self) -> Plan | None:
        """Its start or its end, if either will come with no further reading."""
        raise NotImplementedError

    @property
    def active(self) -> bool:
        return "began_at" in self._memory

    @property
    def place(self) -> str | None:
        """Where it is going on, if it is."""
        return self._memory["place"] if self.active else None

    @property
    def began_at(self) -> float:
        return float(self._memory["began_at"])

    @property
    def ended_at(self) -> float:
        return float(self._memory.get("ended_at", NEVER))

    def begin(self, now: float, place: str, why: str) -> None:
        self._memory.update(began_at=now, place=place, why=why)
        self._memory.pop("left_at", None)
        self._events.append((self.name, "start"))

    def end(self, now: float, why: str) -> None:
        if self.active:
            del self._memory["began_at"]
            self._memory.update(ended_at=now, why=why)
            self._events.append((self.name, "end"))

    def drop(self, now: float, why: str) -> None:
        """End it, with whatever would have followed from it."""
        self.end(now, why)

    def seen(self, place: str, at: float) -> None:
        """Called before the whereabouts change, so they still tell the place being left."""
        if self.active and place != self.place:
            was_back = self._where.place == self.place and at - self._where.came_at >= BACK_S
            if was_back or "left_at" not in self._memory:
                self._memory["left_at"] = at

    def evidence(self, now: float) -> str:
        if self.active:
            return str(self._memory["why"])
        if self.ended_at == NEVER:
            return "not seen yet"
        return f"ended {rough_duration(max(0, now - self.ended_at))} ago: {self._memory['why']}"

    def _ending(self, absence_s: float, stillness_s: float) -> Plan:
        """The end: after so long in other places, or so long with no sign of life."""
        where, began_at = self._where, self.began_at
        if where.place not in (None, self.place):
            due = self._memory.get("left_at", began_at) + absence_s
            return Plan(due, lambda now: self.end(now, f"motion {where.place}"))
        return Plan(max(where.seen_at, began_at) + stillness_s, self._give_up)

    def _give_up(self, now: float) -> None:
        self._where.forget()
        self.end(now, "no motion for too long to be sure")

    def _stay(self, now: float) -> str:
        return f"{self._where.place} for {rough_duration(now - self._where.came_at)}"
