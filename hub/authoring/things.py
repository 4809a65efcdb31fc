"""What people call the sensors, rooms and outputs of this home."""

from functools import lru_cache

from hub.authoring.grammar import Features, Names
from hub.authoring.tokens import tokenize
from hub.authoring.wording import table, word_set
from hub.home.model import Home
from hub.home.sensors import Sensor

Words = tuple[str, ...]
MAX_OFFERED = 14


def spoken(name: str) -> str:
    return name.replace("_", " ").replace("-", " ").replace(".", " ")


def names_in(home: Home) -> Names:
    """The grammar's <thing>, <room>, <flag> and <output>. A thing may be several sensors: a
    washer is its current clamp and its door, and the verb chooses between them."""
    return _names(tuple(home.sensors.values()), home.flags, tuple(home.outputs))


@lru_cache(maxsize=2)
def _names(own: tuple[Sensor, ...], flags: Words, outputs: Words) -> Names:
    known = table("words")
    sensors: dict[Words, list[str]] = {
        _words(name): [] for group in known["things"].values() for name in group
    }
    for sensor in own:
        # "The microwave door … after it stops": a door also stands for its machine.
        stem = sensor.name.removesuffix("_door")
        family = [x.name for x in own if x is sensor or (x.name == stem and x.kind == "current")]
        for words in _names_of(sensor):
            sensors[words] = list(dict.fromkeys([*sensors.get(words, ()), *family]))
    rooms = {room: [] for room in known["rooms"]} | known["rooms"]
    rooms |= {s.room: [] for s in own if s.room and s.room not in rooms}
    room_names: dict[Words, Features] = {
        _words(name): {"room": room} for room, others in rooms.items() for name in others
    } | {_words(room): {"room": room} for room in rooms}
    things = {
        words: {"thing": " ".join(words), "sensors": found}
        for words, found in sensors.items()
        if words and words not in room_names
    }
    return {
        "thing": things,
        "room": room_names,
        "flag": {_words(flag): {"flag": flag} for flag in flags},
        "output": {_words(name): {"value": name} for name in outputs},
    }


@lru_cache(maxsize=1024)
def _words(name: str) -> Words:
    return tuple(token.word for token in tokenize(spoken(name)))


def _names_of(sensor: Sensor) -> set[Words]:
    own = _words(sensor.name)
    stem = tuple(word for word in own if word not in word_set("sensor_words"))
    names = {own, *map(_words, sensor.aliases)}
    if stem and stem[0] not in word_set("sides"):  # A "front door" is not "the front".
        names.add(stem)
    if sensor.appliance:
        names.add((sensor.appliance,))
    if sensor.role == "entrance" or own == ("front", "door"):
        names.add(("entrance",))
    if sensor.kind == "button":
        names.add(("button",))
    if len(stem) > 1 and sensor.room and stem[: len(_words(sensor.room))] == _words(sensor.room):
        names.add(stem[len(_words(sensor.room)) :])  # bedroom_window is also "the window".
    for group in table("words")["things"].values():
        synonyms = set(map(_words, group))
        if names & synonyms:
            names |= synonyms
    if sensor.room:
        names |= {_words(sensor.room) + words for words in names}
    return names


def senses(home: Home) -> list[str]:
    """What this home can notice, for an offer."""
    found = [
        f"the {spoken(x.name)}" for x in home.sensors.values() if x.kind in ("contact", "current")
    ]
    found += [f"movement in the {spoken(room)}" for room in home.motion_by_room]
    for sensor in home.sensors.values():
        if sensor.kind in ("climate", "button"):
            found.append(f"the {spoken(sensor.name)} {sensor.kind}")
    return found if len(found) <= MAX_OFFERED else [*found[:MAX_OFFERED], "more"]
