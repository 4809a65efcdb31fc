"""What each sensor can show about a person, and what a sign of one is.

signs.py turns the sensors' changes into such signs.
"""

import re
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import lru_cache

from hub.home.model import Home
from hub.home.sensors import Sensor

ROOMS_IN_REACH = 2  # Someone who lies in a doorway may be seen from this many rooms.
# A room is known by any word of its name.
OUTDOORS = {"outside", "outdoors", "garden", "yard", "porch", "driveway", "patio", "balcony"}
BATHROOMS = {"bathroom", "bath", "shower", "ensuite", "toilet", "wc", "loo", "lavatory", "restroom"}
# Japanese has no spaces, so these are looked for anywhere in a name.
_IN_JAPANESE = {
    "bathroom": "浴室|風呂|ふろ|バスルーム|シャワー|脱衣|洗面",
    "toilet": "トイレ|便所|手洗",
    "kitchen": "台所|キッチン",
    "bedroom": "寝室|寝間|ベッドルーム",
    "living": "居間|茶の間|リビング",
    "dining": "食堂|ダイニング",
    "hall": "廊下|玄関",
    "stairs": "階段",
    "outside": "屋外|ベランダ|バルコニー|庭$",
}


class Source(Enum):
    """What it takes to set a sensor off."""

    OUTSIDE_DOOR = auto()
    HAND = auto()  # A cupboard, a microwave or a button, which only a person works.
    RESTING_PLACE = auto()  # A mat or a radar on a bed or a seat.
    MOTION = auto()  # A motion sensor in a home with no pets.
    MOTION_OR_PET = auto()


class Proof(IntEnum):
    """How much a sign shows."""

    LONE_PULSE = 1  # Someone is probably there.
    MOVEMENT = 2  # Someone is surely moving.
    HAND = 3  # Someone has opened or pressed something.


@dataclass(slots=True)  # A frozen one is five times slower to make, and most readings give one.
class Sign:
    """One sign of a person."""

    sensor: str
    seen_at: float
    proof: Proof
    room: str  # As home.toml names it.
    resting_on: str | None = None  # "bed" or "seat", if a sensor there shows them on it.
    at_outside_door: bool = False  # If no other sign follows, they have gone out.
    is_walk: bool = False  # It came within minutes of a report from another room.
    # Set if this is no new reading, but a mat that stayed on as the door was used: when it came on.
    held_since_at: float | None = None
    is_late_closing: bool = False  # An outside door that had stood open was shut by who left.
    in_setup: bool = False  # It may be of whoever was running setup, and trying the sensors.

    @property
    def is_strong(self) -> bool:
        """Whether it is more than one faulty sensor, or someone on the floor, could give."""
        return self.proof is Proof.HAND or self.is_walk

    def is_call_for_help(self, home: Home) -> bool:
        sensor = home.sensors.get(self.sensor)
        return sensor is not None and sensor.means == "help"


@lru_cache(maxsize=1024)
def room_words(room: str | None) -> frozenset[str]:
    """The English words in a room's name: "bedroom" for `main_bedroom` or `2階寝室`."""
    name = (room or "").lower()
    translated = [word for word, pattern in _IN_JAPANESE.items() if re.search(pattern, name)]
    return frozenset([*re.split(r"[-_\d]", name), *translated])


def source_of(sensor: Sensor, home: Home) -> Source | None:
    """What sets this sensor off, or None if it says nothing about a person indoors."""
    if sensor.kind == "contact" and sensor.role == "entrance":
        return Source.OUTSIDE_DOOR
    # An oven has a timer, and a kettle may keep itself warm. Any other button may be a doorbell.
    if sensor.appliance == "microwave" or sensor.means:
        return Source.HAND
    if not (sensor.room or sensor.role) or room_words(sensor.room) & OUTDOORS:
        return None
    if sensor.kind == "contact":
        return Source.HAND
    if sensor.kind != "motion":
        return None
    if sensor.role in ("bed", "seat"):
        return Source.RESTING_PLACE
    return Source.MOTION_OR_PET if home.pets else Source.MOTION


def sources_in(home: Home) -> dict[str, Source]:
    """By name, each of the home's sensors that a person indoors can set off."""
    found = {name: source_of(sensor, home) for name, sensor in home.sensors.items()}
    return {name: source for name, source in found.items() if source}


def room_of(sensor: Sensor) -> str:
    """A sensor's room. One that has only a role, or no room at all, is a place of its own."""
    return sensor.room or sensor.name
