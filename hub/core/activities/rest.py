"""Sleeping, getting up for the day, and relaxing."""

from hub.core.activities.activity import Activity, Setting
from hub.core.activities.places import BATHROOM, BEDROOM, KITCHEN, LOUNGE, TABLE
from hub.core.activities.whereabouts import NEVER, Memory, Plan
from hub.home.model import HOUR
from hub.home.times import DAY_S, Window, rough_duration

IN_BED_S = 200
STILL_S = 60  # Stillness that is sleep at night, in bed, straight from the bathroom.
LIKELY_STILL_S = 240  # On returning from a trip, if it is day by now or the bed saw nothing.
DOUBTFUL_STILL_S = 1200  # At night otherwise.
NAP_STILL_S = 3600  # By day, and twice this if the bed did not see them last.
LIE_IN_S = 3 * HOUR  # How far night reaches into the morning, for someone who is not yet up.
FROM_BATHROOM_S = 300
WASH_S = 120  # Less in the bathroom is not getting ready for bed.
STILL_WASHING_S = 600  # Uses of the bathroom this near are one wash.
OUT_OF_BED_S = 270  # A shorter trip does not end the sleep.
STIRRING_GAP_S = 180  # Motion in bed with shorter gaps, just before rising, is being awake.
AWAKE_S = 285  # Someone who has been awake this long is not asleep,
OUT_OF_ROOM_S = 120  # once they have also been in other rooms for this long,
NIGHT_TRIP_S = 200  # or this long at night, when the stirring may be in their sleep.
QUICK_TRIP_S = 300  # From the end of the sleep until they are back.
BACK_TO_BED_S = 900  # Coming back this soon is still the night, whatever the clock says,
DRESSING_S = 150  # unless they then move about for this long.
RESTLESS_S = 600  # Nobody keeps moving for this long in their sleep.
LONGEST_STILL_S = 16 * HOUR

UP_S = 300  # After the sleep has ended, for someone in the kitchen or the living room.
UP_NEAR_BED_S = 600  # For someone who may yet go back to bed.
EARLY_S = 3 * HOUR  # Rising this long before the morning counts, for those who stay up.

SETTLE_S = 240
OUT_OF_LOUNGE_S = 240
LOUNGE_STILL_S = 4 * HOUR


class Sleeping(Activity):
    name = "sleeping"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.waking = Waking(setting)
        dusk, dawn = self._times.bedtime - HOUR, self._times.wake_up.start + LIE_IN_S
        self._night = Window(dusk % DAY_S, dawn % DAY_S)

    def seen(self, place: str, at: float) -> None:
        if self.active and place != BEDROOM and self._is_someone_else(at):
            self._memory.pop("left_at", None)
            return
        super().seen(place, at)
        if place == BEDROOM:
            if at - self._where.seen_at > STIRRING_GAP_S:
                self._memory["stirred_at"] = at
            up_for_the_day = at - self.waking.woke_at < LIE_IN_S
            night = self._night.holds(self._clock.second_of_day(at))
            self._memory["night"] = night and not up_for_the_day
        elif place == BATHROOM:
            if at - self._memory.get("bathroom_at", NEVER) > STILL_WASHING_S:
                self._memory["wash_at"] = at
            self._memory["bathroom_at"] = at

    def end(self, now: float, why: str) -> None:
        if self.active and self._where.place:
            self.waking.rose(now, self.began_at)
        super().end(now, why)

    def overlooked(self) -> str | None:
        """The motion that is not taken for getting up, in words."""
        if not self._has_company:
            return None
        return f"nobody was seen to get up, so motion {self._where.place} is someone else"

    def plan(self) -> Plan | None:
        where = self._where
        if self._has_company:
            return Plan(where.seen_at + LONGEST_STILL_S, self._give_up)
        if self.active:
            moved = where.place == BEDROOM and where.seen_at > self.began_at
            if moved and where.busy_s >= RESTLESS_S:
                return Plan(where.seen_at, lambda now: self.end(now, "busy in the bedroom"))
            return self._ending(self._absence_s(), LONGEST_STILL_S)
        if where.place != BEDROOM:
            return None
        due = max(where.came_at + IN_BED_S, where.seen_at + self._stillness_s())
        return Plan(where.still_until(due), self._start)

    @property
    def _has_company(self) -> bool:
        elsewhere = self._where.place not in (None, BEDROOM)
        return self.active and elsewhere and "left_at" not in self._memory

    def _is_someone_else(self, at: float) -> bool:
        """Only at night, so that a sensor that misses the rising cannot silence the morning."""
        in_bed = self._where.place == BEDROOM or self._has_company
        night = self._night.holds(self._clock.second_of_day(at))
        return in_bed and night and self._where.nobody_rose(at)

    def _absence_s(self) -> float:
        """A trip ends the sleep sooner for someone who was already stirring."""
        left_at = self._memory.get("left_at", self.began_at)
        stirred_at = self._memory.get("stirred_at", NEVER)
        shortest_s = OUT_OF_ROOM_S
        if self._memory["night"] and self._layout.beds:
            # A bed sensor sees every turn in the night, so only its last says when they rose.
            stirred_at = max(stirred_at, self._where.bed_at)
        elif self._memory["night"]:
            shortest_s = NIGHT_TRIP_S
        awake_s = left_at - stirred_at if stirred_at > self.began_at else 0
        return float(min(OUT_OF_BED_S, max(shortest_s, AWAKE_S - awake_s)))

    def _stillness_s(self) -> float:
        where, layout = self._where, self._layout
        up_s = where.came_at - self.ended_at
        seen_in_bed = bool(layout.beds) and where.came_to_bed
        dressing = not seen_in_bed and where.seen_at - where.came_at > DRESSING_S
        back_to_bed = 0 <= up_s <= BACK_TO_BED_S and not dressing
        night = self._memory["night"]
        if not (night or (back_to_bed and where.came_to_bed)):
            return NAP_STILL_S if where.in_bed else 2 * NAP_STILL_S
        if not back_to_bed:
            return STILL_S if where.in_bed and self._washed(WASH_S) else DOUBTFUL_STILL_S
        if not self._washed(0):
            return DOUBTFUL_STILL_S
        if where.came_to_bed:
            # By day, a bed sensor also sees people who sit down to dress.
            return LIKELY_STILL_S if layout.beds and not night else STILL_S
        return LIKELY_STILL_S if up_s <= QUICK_TRIP_S else DOUBTFUL_STILL_S

    def _washed(self, least_s: float) -> bool:
        """Whether they came from so long in the bathroom, or no sensor there can deny it."""
        came_at = self._where.came_at
        just_now = came_at - self._memory.get("bathroom_at", NEVER) < FROM_BATHROOM_S
        long_enough = came_at - self._memory.get("wash_at", NEVER) >= least_s
        return bool(just_now and long_enough) or BATHROOM not in self._layout.places

    def _start(self, now: float) -> None:
        self.waking.cancel()
        still = rough_duration(now - self._where.seen_at)
        self.begin(now, BEDROOM, f"{self._stay(now)}, and still for {still}")


class Waking:
    """Says once a morning that the person has got up and stayed up."""

    name = "waking"

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._memory: Memory = setting.memory.setdefault(self.name, {})

    @property
    def woke_at(self) -> float:
        return float(self._memory.get("woke_at", NEVER))

    def rose(self, now: float, asleep_at: float) -> None:
        morning = self._setting.times.wake_up
        length_s = (morning.end - morning.start) % DAY_S
        since_s = (self._setting.clock.second_of_day(now) - morning.start) % DAY_S
        if since_s >= DAY_S - EARLY_S and since_s >= length_s:
            since_s -= DAY_S
        morning_at = now - since_s
        nap = asleep_at > morning_at + length_s
        if not nap and self.woke_at < morning_at:
            self._memory.update(rose_at=now, wait_s=max(0, -since_s))

    def cancel(self) -> None:
        self._memory.pop("rose_at", None)

    def went_out(self, now: float) -> None:
        if "rose_at" in self._memory and now >= self._memory["rose_at"] + self._memory["wait_s"]:
            self._announce(now)
        self.cancel()

    def plan(self) -> Plan | None:
        where = self._setting.where
        if "rose_at" not in self._memory or where.place is None:
            return None
        rose_at, wait_s = self._memory["rose_at"], self._memory["wait_s"]
        if where.place in (KITCHEN, TABLE, LOUNGE):
            due = max(rose_at + max(UP_S, wait_s), where.came_at + 60)
            # Someone who moved to the sofa in the night may be asleep on it.
            return Plan(due, self._announce) if where.seen_at > due - UP_NEAR_BED_S else None
        if where.place == BEDROOM:
            up = where.busy_s >= RESTLESS_S and where.seen_at >= rose_at + wait_s
        else:
            up = where.seen_at >= rose_at + max(UP_NEAR_BED_S, wait_s)
        return Plan(where.seen_at, self._announce) if up else None

    def evidence(self, now: float) -> str:
        if "woke_at" not in self._memory:
            return "not seen yet"
        ago = rough_duration(max(0, now - self._memory["woke_at"]))
        return f"{ago} ago: got out of bed and stayed up"

    def _announce(self, now: float) -> None:
        self.cancel()
        self._memory["woke_at"] = now
        self._setting.events.append((self.name, "start"))


class Relaxing(Activity):
    name = "relaxing"

    def __init__(self, setting: Setting, eating: Activity) -> None:
        super().__init__(setting)
        self._eating = eating

    def plan(self) -> Plan | None:
        if self._eating.active:
            if self.active:
                return Plan(self.began_at, lambda now: self.end(now, "a meal began"))
            return None
        if self.active:
            return self._ending(OUT_OF_LOUNGE_S, LOUNGE_STILL_S)
        if self._where.place != LOUNGE:
            return None
        due = self._where.came_at + SETTLE_S
        return Plan(due, lambda now: self.begin(now, LOUNGE, self._stay(now)))
