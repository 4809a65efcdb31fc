"""What each sensor means: where it shows a person to be, and how surely."""

from hub.core.evidence import BATHROOMS, Source, room_words, sources_in
from hub.home.model import Home
from hub.home.sensors import Sensor

# The places that the recogniser tells apart.
KITCHEN = "kitchen"
TABLE = "table"
LOUNGE = "lounge"
BEDROOM = "bedroom"
BATHROOM = "bathroom"
ELSEWHERE = "elsewhere"

ROLES = {"table": TABLE, "seat": LOUNGE, "bed": BEDROOM}
# Any word of a room's name counts, so that main_bedroom is a bedroom.
ROOM_WORDS = {
    **dict.fromkeys(sorted(BATHROOMS), BATHROOM),
    "kitchen": KITCHEN,
    "living": LOUNGE,
    "lounge": LOUNGE,
    "dining": TABLE,
    "bedroom": BEDROOM,
}


def _place_of(sensor: Sensor) -> str:
    """The place in which a sensor shows a person to be: by its role, or else by its room's name."""
    if sensor.role in ROLES:
        return ROLES[sensor.role]
    words = room_words(sensor.room)
    return next((place for word, place in ROOM_WORDS.items() if word in words), ELSEWHERE)


class Layout:
    """The names of the sensors that bear on activities, grouped by what they tell."""

    def __init__(self, home: Home) -> None:
        """Group the home's sensors. All groups are empty if another tool recognises activities."""
        self.sensors = home.sensors
        self.pets = home.pets
        self._sources = sources_in(home) if home.activities == "sensors" else {}
        self.place: dict[str, str] = {}  # The place of each sensor that can show a person.
        self.motion: set[str] = set()  # Motion sensors, mats and radars.
        self.contacts: set[str] = set()  # Contacts indoors.
        self.doors: set[str] = set()  # Contacts on doors to the outside.
        self.cookers: dict[str, str] = {}  # By sensor, "stove" or "microwave".
        self.gadgets: set[str] = set()  # A kettle or a toaster, which may also run by itself.
        if home.activities == "sensors":
            for sensor in home.sensors.values():
                self._add_to_group(sensor)
        self.places = set(self.place.values())  # The places that have any such sensor.
        self.watched = {self.place[name] for name in self.motion}  # Those with a motion sensor.
        self.cupboards = {name for name in self.contacts if self.place[name] == KITCHEN}
        # Shutting these shows a person too. A fridge or a flush may close by itself, a while later.
        unwatched = self.places - self.watched - {KITCHEN, BATHROOM}
        self.room_doors = {name for name in self.contacts if self.place[name] in unwatched}
        self.beds = self._motion_with_role("bed")
        self.rests = self._set_off_by(Source.RESTING_PLACE)
        self.open_to_pets = self._set_off_by(Source.MOTION_OR_PET)
        self.by_hand = self._set_off_by(Source.HAND)
        # Everyone uses these rooms every few hours, so even contacts show when nobody is about.
        self.sees_daily_life = {KITCHEN, BATHROOM} <= self.places
        self.sees_sleep = BEDROOM in (self.places if self.sees_daily_life else self.watched)
        # The motion sensors that cover a whole room, and not one piece of furniture.
        room_wide = {name for name in self.motion if not self.sensors[name].role}
        self.overlooking_table = self._in_same_room(room_wide, self._motion_with_role("table"))
        self.watched_doors = self._in_same_room(self.doors, room_wide)

    def _add_to_group(self, sensor: Sensor) -> None:
        """File a sensor as a cooker, gadget, outside door, motion sensor or contact, if any."""
        name = sensor.name
        place = _place_of(sensor)
        source = self._sources.get(name)
        is_kitchen_plug = sensor.kind == "current" and place == KITCHEN and not sensor.appliance
        if sensor.appliance in ("stove", "microwave"):
            self.cookers[name] = sensor.appliance
            self.place[name] = KITCHEN
        elif sensor.appliance == "kettle" or is_kitchen_plug:
            self.gadgets.add(name)
        elif source is Source.OUTSIDE_DOOR:
            self.doors.add(name)
        elif source and sensor.kind == "contact":
            self.contacts.add(name)
            self.place[name] = place
        elif source and sensor.kind == "motion":
            self.motion.add(name)
            self.place[name] = place

    def _set_off_by(self, source: Source) -> set[str]:
        return {name for name, its_source in self._sources.items() if its_source is source}

    def _motion_with_role(self, role: str) -> set[str]:
        """The names of the motion sensors that have this role in home.toml, such as "bed"."""
        return {name for name in self.motion if self.sensors[name].role == role}

    def _in_same_room(self, candidates: set[str], others: set[str]) -> set[str]:
        """The sensors among `candidates` that share a room with any of the sensors `others`."""
        rooms = {self.sensors[name].room for name in others}
        return {name for name in candidates if self.sensors[name].room in rooms}
