"""Where the person is: at the last place that showed motion, since people also sit still."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from hub.core.activities.places import BEDROOM, KITCHEN, TABLE, Layout

LONE_S = 180  # A pulse is lone with no other sign of life this near,
WAY_IN_S = 600  # and no use of the front door this near.
SEATED_S = 10  # Longer at the table than it takes to walk past it.
BUSY_GAP_S = 60  # Motion with gaps shorter than this is one spell of being busy.
USUAL_HOLD_S = 60  # Assumed of a sensor until it has shown its own.
LONGEST_HOLD_S = 200
HOLD_SLACK_S = 15
RISING_S = 240  # From the last sighting in the bedroom until its sleeper is seen outside it.
STUCK_S = 2 * 3600  # A sensor that has been on this long proves nothing more.
NEVER = float("-inf")

Memory = dict[str, Any]


class Plan(NamedTuple):
    """What will be concluded, and when, unless a sensor says otherwise first."""

    due: float
    act: Callable[[float], None]


class Whereabouts:
    """Follows one person from place to place, and tells `seen` of each sighting.

    A motion sensor stays on for its hold time after the last movement, so being on proves
    movement only that long ago. Each sensor's hold is learned as its shortest recent pulse.
    """

    def __init__(
        self,
        layout: Layout,
        memory: Memory,
        seen: Callable[[str, float], None],
        doubts: Callable[[str], bool],
    ) -> None:
        self._doubts = doubts
        self._layout = layout
        self._memory = memory
        self._seen = seen
        for key in ("on_at", "hold_s", "unknown"):
            kept = memory.get(key, {})
            memory[key] = {name: kept[name] for name in kept if name in layout.motion}
        sensor = memory.get("sensor")
        if sensor and (sensor not in layout.motion or memory["place"] not in layout.places):
            self.forget()

    @property
    def place(self) -> str | None:
        """None when nobody has been seen, or the sensor that saw them has failed since."""
        memory = self._memory
        return None if memory.get("sensor") in memory["unknown"] else memory.get("place")

    @property
    def came_at(self) -> float:
        return float(self._memory.get("came_at", NEVER))

    @property
    def seen_at(self) -> float:
        return float(self._memory.get("seen_at", NEVER))

    @property
    def came_to_bed(self) -> bool:
        """Whether this stay has reached the bed, as far as the sensors can tell."""
        return not self._layout.beds or self.bed_at >= self.came_at

    @property
    def in_bed(self) -> bool:
        """Whether the last sighting was in bed, as far as the sensors can tell."""
        return not self._layout.beds or self.bed_at >= self.seen_at

    @property
    def bed_at(self) -> float:
        return float(self._memory.get("bed_at", NEVER))

    @property
    def busy_s(self) -> float:
        """How long the latest spell of motion in this place has lasted."""
        return self.seen_at - max(float(self._memory.get("busy_at", NEVER)), self.came_at)

    @property
    def hold_s(self) -> float:
        """The hold of the sensor that last turned on."""
        return float(self._memory["hold_s"].get(self._memory.get("pulsed"), USUAL_HOLD_S))

    @property
    def watching(self) -> bool:
        """Whether a lack of motion means anything: the sensor that last saw any still works."""
        name = self._memory.get("pulsed")
        return name in self._layout.motion and name not in self._memory["unknown"]

    def nobody_rose(self, at: float) -> bool:
        """Whether the bedroom's sensors would have seen someone leave it by now, and did not."""
        failed = any(self._layout.motion[name] == BEDROOM for name in self._memory["unknown"])
        return not failed and at - self._memory.get("bedroom_at", at) > RISING_S

    def forget(self) -> None:
        """Know no place until the next sighting."""
        for key in ("place", "sensor", "came_at", "lone_at", "bedroom_at"):
            self._memory.pop(key, None)

    def motion(self, name: str, moving: bool | None, now: float) -> None:
        memory = self._memory
        if moving is None:
            memory["unknown"][name] = True
            memory["on_at"].pop(name, None)
            self._may_have_left(name)
            return
        memory["unknown"].pop(name, None)
        if moving and name not in memory["on_at"]:
            memory["on_at"][name] = now
            self._pulse(name, now)
        elif not moving and name in memory["on_at"]:
            pulse_s = round(now - memory["on_at"].pop(name))
            # It may creep up again, so that one clipped pulse does not count for ever.
            hold_s = min(pulse_s, memory["hold_s"].get(name, pulse_s) + 2)
            if hold_s <= LONGEST_HOLD_S:
                memory["hold_s"][name] = hold_s
            if pulse_s > LONGEST_HOLD_S:
                self._may_have_left(name)  # A mat or a radar shows rising by turning off.

    def door_used(self, now: float) -> None:
        self._memory.update(door_at=now, stir_at=now)

    def resume(self, now: float) -> None:
        """In a downtime the sleeper may have risen, and a sensor that was on may have gone off."""
        self._memory.pop("bedroom_at", None)
        if self._memory["on_at"]:
            self._memory["stir_at"] = now

    def cupboard_used(self, now: float) -> None:
        self._memory.pop("bedroom_at", None)  # No pet does that, so the bedroom may be wrong.
        self._move(KITCHEN, None, now)

    def still_until(self, due: float) -> float:
        """When stillness up to `due` can be believed: once no sensor may be hiding motion."""
        plan = self.plan()
        return max(due, plan.due) if plan else due

    def plan(self) -> Plan | None:
        """The next sensor to outlast its hold, which shows that someone is still moving there."""
        memory = self._memory
        first = None
        for name, on_at in memory["on_at"].items():
            if name in self._layout.beds and memory.get("place") == BEDROOM:
                continue  # A mat or a radar stays on all night.
            # The sensor that saw them last goes first, or two would pull the person to and fro.
            slack_s = HOLD_SLACK_S + (name != memory.get("sensor"))
            moved_at = max(on_at, memory["stir_at"]) + slack_s
            due = moved_at + memory["hold_s"].get(name, USUAL_HOLD_S)
            if due - on_at < STUCK_S and (first is None or (due, name) < first[:2]):
                first = (due, name, moved_at)
        return Plan(first[0], partial(self._still_moving, first[1], first[2])) if first else None

    def _may_have_left(self, name: str) -> None:
        if self._layout.motion[name] == BEDROOM:
            self._memory.pop("bedroom_at", None)

    def _still_moving(self, name: str, moved_at: float, now: float) -> None:
        memory = self._memory
        if memory.get("lone_at") == memory["on_at"][name]:
            if name not in memory["hold_s"] and moved_at - memory["lone_at"] < LONGEST_HOLD_S / 2:
                memory["stir_at"] = moved_at  # Its hold may just be longer than is usual.
                return
            self._move(self._place_of(name), name, memory["lone_at"])
        self._move(self._place_of(name), name, moved_at)

    def _pulse(self, name: str, now: float) -> None:
        memory = self._memory
        place = self._place_of(name)
        memory["pulsed"] = name
        lone = now - memory.get("stir_at", NEVER) > LONE_S
        lone = lone and now - memory.get("door_at", NEVER) > WAY_IN_S
        if lone and place != memory.get("place") and self._doubts(place):
            memory.update(lone_at=now, stir_at=now)
        else:
            self._move(place, name, now)

    def _place_of(self, name: str) -> str:
        motion = self._layout.motion
        if name in self._layout.overlooking_table and self.place == TABLE:
            seated = self._memory["on_at"].get(name, NEVER) - self.came_at > SEATED_S
            if seated and any(motion[other] == TABLE for other in self._memory["on_at"]):
                return TABLE
        return motion[name]

    def _move(self, place: str, sensor: str | None, at: float) -> None:
        memory = self._memory
        memory.pop("lone_at", None)
        self._seen(place, at)
        if place != memory.get("place"):
            memory["came_at"] = at
        if at - self.seen_at > BUSY_GAP_S:
            memory["busy_at"] = at
        if place == BEDROOM:
            memory["bedroom_at"] = at
        if sensor in self._layout.beds:
            memory["bed_at"] = at
        memory["place"], memory["sensor"] = place, sensor
        memory["seen_at"] = memory["stir_at"] = at
