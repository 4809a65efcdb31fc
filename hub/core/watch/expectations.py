"""What the watch expects of anybody, before it has learned anything of this person."""

from enum import StrEnum

from hub.core.evidence import BATHROOMS, ROOMS_IN_REACH, Source, room_of, room_words, sources_in
from hub.home.model import HOUR, Home
from hub.home.times import DAY_S, Window

MIN = 60
# How long someone may be unseen on the first day, by where they were last seen.
BATHROOM_S = 45 * MIN
PASSING_S = 90 * MIN  # In the hall or the kitchen. Also off the bed mat at night.
RESTING_S = 3 * HOUR
UNSURE_S = 5 * HOUR  # In a place that they could have left unnoticed.
ASLEEP_S = 11 * HOUR  # At night, if they may be in bed.
STAY_OVER_UNSEEN = 3  # They may stay in a room, moving, this many times as long. Not in a bathroom.
# How long nothing may be opened, pressed or switched on, while all that moves may be a pet, or
# someone on the floor.
UNTOUCHED_BY_DAY_S = 8 * HOUR
UNTOUCHED_AT_NIGHT_S = 4 * DAY_S  # So a whole night counts as about one hour of the day.
UNTOUCHED_WITH_NO_CONTACTS_S = DAY_S
LIE_IN_S = HOUR  # With pets and no bed mat, someone who went to bed is left this long past night.
EARLY_NIGHT_S = 2 * HOUR  # They may have gone to bed this long before night.
SEEN_AGAIN_S = HOUR  # By day, a question waits this long after a long power cut.
LIE_IN_ON_MAT_S = 2 * HOUR  # Someone whom a mat shows in bed is left this long past night.
OUT_BY_DAY_S = 9 * HOUR
OUT_AT_NIGHT_S = 3 * HOUR

UNKNOWN_PLACE = ""
OUT_OF_BED = "out_of_bed"  # In the bedroom, while a mat shows that the bed is empty.
HALLS = {"hall", "hallway", "corridor", "landing", "stairs"}
_ROOMS_TO_PASS_THROUGH = HALLS | {"kitchen"}


class Measure(StrEnum):
    """What a spell is a length of. The values are stored."""

    UNSEEN = "unseen"  # From one sign of a person to the next.
    STAY = "stay"  # In one room, with nothing opened. Someone who has fallen may still move.
    UNTOUCHED = "untouched"  # With pets: from one thing that only a person does to the next.
    CONFINED = "confined"  # With no sign but motion in the same one or two rooms.
    OUT = "out"
    AT_DOOR = "door"  # A use of the outside door at an odd hour, after which they stayed in.


def _can_tell_floor(home: Home, sources: dict[str, Source], *, has_contacts: bool) -> bool:
    """Whether motion is believed, and an ordinary day gives signs that nobody on the floor can."""
    rooms = {room_of(home.sensors[name]) for name in sources if sources[name] is Source.MOTION}
    has_mat = Source.RESTING_PLACE in sources.values()
    return bool(rooms) and (len(rooms) > ROOMS_IN_REACH or has_contacts or has_mat)


def _can_see_evening(home: Home, sources: dict[str, Source]) -> bool:
    """Whether an ordinary evening gives a sign. With pets and only the outside door, none does."""
    return not home.pets or any(
        sensor.appliance
        or sensor.role == "bed"
        or (sensor.kind == "contact" and sources.get(name) is Source.HAND)
        for name, sensor in home.sensors.items()
    )


class Expectations:
    """The limits of the first day, by what is measured, the place, and the time of day."""

    def __init__(self, home: Home) -> None:
        sources = sources_in(home)
        seeing = [
            home.sensors[name]
            for name, source in sources.items()
            if source in (Source.MOTION, Source.RESTING_PLACE)
        ]
        rooms = {room_of(sensor) for sensor in seeing}
        # The rooms that they cannot leave unnoticed. Of any other, a sign shows only a visit.
        self._sure_rooms = {room_of(s) for s in seeing if not s.role} if len(rooms) > 1 else set()
        self.can_tell_rooms = len(rooms) > 1 and not home.pets
        self.pet_may_pass_for_person = home.pets and bool(seeing)  # On a bed or a seat.
        # By day, someone who is well gives a sign within this time. With pets, few things do.
        self.seen_again_s = RESTING_S if home.pets else SEEN_AGAIN_S
        self._has_contacts = any(
            source is Source.HAND and home.sensors[name].kind == "contact"
            for name, source in sources.items()
        )
        self.can_tell_floor = _can_tell_floor(home, sources, has_contacts=self._has_contacts)
        rooms_of_beds = {room_of(sensor) for sensor in seeing if sensor.role == "bed"}
        self._has_bed_sensor = bool(rooms_of_beds)
        self.can_see_evening = _can_see_evening(home, sources)
        self.bedrooms = rooms_of_beds | {room for room in rooms if "bedroom" in room_words(room)}
        # With pets, a sign in such a room, and not on the bed, is of the bed being left.
        self.rooms_seen_by_bed_alone = rooms_of_beds if home.pets else set()
        self._sees_bedroom = any("bedroom" in room_words(room) for room in rooms)
        self.cannot_see_sleeper = home.pets and not self._has_bed_sensor
        self.sees_bedtime = any("bedroom" in room_words(room) for room in home.motion_by_room)
        times = home.times
        self._night = Window((times.bedtime - HOUR) % DAY_S, times.wake_up.start + 3 * HOUR)
        self.hours_in_bed = Window(self._night.start, (self._night.end + LIE_IN_S) % DAY_S)
        self.hours_on_mat = Window(self._night.start, (self._night.end + LIE_IN_ON_MAT_S) % DAY_S)
        self.odd_hours = Window(times.bedtime, times.wake_up.start + HOUR)

    def is_for_resting(self, place: str) -> bool:
        """Whether people sit or lie in this place, so that moving there is no cause for worry."""
        return room_words(place).isdisjoint(BATHROOMS | _ROOMS_TO_PASS_THROUGH)

    def time_to_be_seen_s(self, second_of_day: float) -> float:
        """How soon after this time someone who is well gives a sign, wherever they now are."""
        if not self.hours_in_bed.holds(second_of_day):
            return self.seen_again_s
        return max(SEEN_AGAIN_S, (self.hours_in_bed.end - second_of_day) % DAY_S)

    def first_limit_s(self, measure: Measure, place: str, second_of_day: float) -> int:
        """How long a spell may last, if all of it is at such a time of day."""
        if measure is Measure.OUT:
            return OUT_AT_NIGHT_S if self.odd_hours.holds(second_of_day) else OUT_BY_DAY_S
        if measure is Measure.UNTOUCHED and not self._has_contacts:
            return UNTOUCHED_WITH_NO_CONTACTS_S
        if measure in (Measure.UNTOUCHED, Measure.CONFINED):
            return UNTOUCHED_AT_NIGHT_S if self._night.holds(second_of_day) else UNTOUCHED_BY_DAY_S
        unseen_s = self._first_unseen_limit_s(place, second_of_day)
        if measure is Measure.UNSEEN or unseen_s == BATHROOM_S:
            return unseen_s
        return STAY_OVER_UNSEEN * unseen_s

    def _first_unseen_limit_s(self, place: str, second_of_day: float) -> int:
        if place in self.rooms_seen_by_bed_alone:
            return PASSING_S if self.odd_hours.holds(second_of_day) else UNSURE_S
        if place == OUT_OF_BED:
            return PASSING_S if self.odd_hours.holds(second_of_day) else RESTING_S
        if self._night.holds(second_of_day) and self._may_be_in_bed(place):
            return ASLEEP_S
        if place in ("bed", "seat"):
            return RESTING_S
        if place not in self._sure_rooms:
            return UNSURE_S
        if room_words(place) & BATHROOMS:
            return BATHROOM_S
        return RESTING_S if self.is_for_resting(place) else PASSING_S

    def _may_be_in_bed(self, place: str) -> bool:
        """Whether someone who was last seen in this place may have gone to bed since."""
        if place in ("bed", UNKNOWN_PLACE) or "bedroom" in room_words(place):
            return True
        return not (self._has_bed_sensor or self._sees_bedroom)
