"""What each sensor says about where a person is, and what a home's sensors cannot tell."""

from hub.home.model import Home
from hub.home.sensors import Sensor

KITCHEN, TABLE, LOUNGE = "in the kitchen", "at the table", "in the living room"
BEDROOM, BATHROOM, ELSEWHERE = "in the bedroom", "in the bathroom", "in another room"

ROLES = {"table": TABLE, "seat": LOUNGE, "bed": BEDROOM}
# Any word of a room's name counts, so that main_bedroom is a bedroom.
ROOM_WORDS = {
    "bathroom": BATHROOM,
    "toilet": BATHROOM,
    "kitchen": KITCHEN,
    "living": LOUNGE,
    "lounge": LOUNGE,
    "dining": TABLE,
    "bedroom": BEDROOM,
}
OUTDOORS = {"outside", "outdoors", "garden", "yard", "porch", "driveway"}


def _words(sensor: Sensor) -> list[str]:
    return (sensor.room or "").lower().replace("-", "_").split("_")


def place_of(sensor: Sensor) -> str:
    if sensor.role in ROLES:
        return ROLES[sensor.role]
    words = _words(sensor)
    return next((place for word, place in ROOM_WORDS.items() if word in words), ELSEWHERE)


class Layout:
    """The sensors that bear on activities, sorted by what they tell."""

    def __init__(self, home: Home) -> None:
        self.motion: dict[str, str] = {}  # Each sensor's place.
        self.beds: set[str] = set()
        self.doors: set[str] = set()
        self.cupboards: set[str] = set()  # The fridge is one.
        self.kettles: set[str] = set()
        self.cookers: dict[str, str] = {}  # Each sensor's appliance.
        if home.activities == "sensors":
            for sensor in home.sensors.values():
                self._sort(sensor)
        self.places = set(self.motion.values())
        motion = [home.sensors[name] for name in self.motion]
        table_rooms = {sensor.room for sensor in motion if sensor.role == "table"}
        self.overlooking_table = {s.name for s in motion if s.room in table_rooms and not s.role}

    def _sort(self, sensor: Sensor) -> None:
        if sensor.appliance in ("stove", "microwave"):
            self.cookers[sensor.name] = sensor.appliance
        elif sensor.appliance == "kettle":
            self.kettles.add(sensor.name)
        elif not (sensor.room or sensor.role):
            return
        elif sensor.kind == "motion" and OUTDOORS.isdisjoint(_words(sensor)):
            self.motion[sensor.name] = place_of(sensor)
            if sensor.role == "bed":
                self.beds.add(sensor.name)
        elif sensor.kind == "contact" and sensor.role == "entrance":
            self.doors.add(sensor.name)
        elif sensor.kind == "contact" and place_of(sensor) == KITCHEN:
            self.cupboards.add(sensor.name)


def undetectable(home: Home) -> dict[str, str]:
    """Each activity that the home's sensors cannot detect, and the sensor that would help."""
    if home.activities == "bus":
        return {}
    layout = Layout(home)
    places = layout.places
    wanted = {}
    kitchen = 'a motion sensor with room = "kitchen"'
    cooks = KITCHEN in places or bool(layout.cookers)
    if not cooks:
        wanted["meal_preparation"] = f'{kitchen}, or a sensor with appliance = "stove"'
    sits = TABLE in places or LOUNGE in places or (KITCHEN in places and bool(layout.cookers))
    if not (cooks and sits):
        wanted["eating"] = _missing({kitchen: cooks, 'a motion sensor with role = "table"': sits})
    if BEDROOM not in places:
        wanted["sleeping"] = 'a motion sensor with room = "bedroom"'
    if LOUNGE not in places:
        wanted["relaxing"] = 'a motion sensor with room = "living_room" or role = "seat"'
    if not (layout.doors and places):
        wanted["entering_home"] = wanted["leaving_home"] = _missing(
            {
                'a contact sensor with role = "entrance"': bool(layout.doors),
                'a motion sensor with room = "hall"': bool(places),
            }
        )
    return wanted


def _missing(sensors: dict[str, bool]) -> str:
    return ", and ".join(sensor for sensor, present in sensors.items() if not present)
