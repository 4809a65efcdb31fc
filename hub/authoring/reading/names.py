"""What people call the sensors and rooms of this home."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from hub.authoring.reading.vocabulary import table, word_set
from hub.home.model import Home
from hub.home.outputs import BUILT_IN, Output
from hub.home.sensors import Sensor


@dataclass(frozen=True)
class Names:
    """A thing may be several sensors: a washer is its current clamp and its door. One that is
    known but that this home lacks has none."""

    things: dict[str, tuple[str, ...]]
    rooms: dict[str, str]  # To the kind of room, which for an unusual one is its own name.
    kinds: dict[str, str]  # Of each sensor and flag.
    people: tuple[str, ...]  # The outputs that reach someone elsewhere.
    actions: dict[str, str]  # From "cooker off" to the output that does it.
    calendars: tuple[str, ...]  # The likeliest to be "my calendar" first.
    resident: str


def spoken(name: str) -> str:
    return " ".join(name.lower().replace("_", " ").replace("-", " ").replace(".", " ").split())


def kind_of_room(room: str | None) -> str:
    """`main_bedroom` is a bedroom, and `lounge` a living room."""
    words = f" {spoken(room or '')} "
    for kind, others in table("lexicon")["rooms"].items():
        if any(f" {name} " in words for name in (spoken(kind), *others)):
            return str(kind)
    return room or ""


def names_in(home: Home) -> Names:
    outputs = home.outputs.values()
    known = word_set("kin") | set(BUILT_IN)
    return replace(
        _names(tuple(home.sensors.values()), home.flags),
        people=tuple(
            x.name
            for x in outputs
            if (x.carer or not x.AT_HOME) and not x.ACTS
            if x.name not in known
        ),
        actions={phrase: x.name for x in outputs if x.ACTS for phrase in _orders_for(x)},
        calendars=tuple(sorted(home.calendars, key=lambda x: x not in word_set("not_in_titles"))),
        resident=home.resident or "",
    )


def _orders_for(output: Output) -> list[str]:
    """`hob_off` is also "cooker off". So is `hob`, if its payload says off."""
    words = spoken(output.name).split()
    told = words + re.findall("[a-z]+", str(getattr(output, "payload", "")).lower())
    state = next((x for x in told if x in ("on", "off")), None)
    if state is None:
        return [" ".join(words)]
    thing = " ".join(x for x in words if x not in (state, "switch", "turn", "plug"))
    groups = (group for group in table("lexicon")["things"].values() if thing in group)
    return [f"{name} {state}" for name in dict.fromkeys([thing, *next(groups, [])])]


@lru_cache(maxsize=2)
def _names(own: tuple[Sensor, ...], flags: tuple[str, ...]) -> Names:
    known = table("lexicon")
    things: dict[str, tuple[str, ...]] = {
        x: () for group in known["things"].values() for x in group
    }
    for sensor in own:
        # "The microwave door … after it stops": a door also stands for its machine.
        stem = sensor.name.removesuffix("_door")
        family = [x.name for x in own if x is sensor or (x.name == stem and x.kind == "current")]
        for name in _names_of(sensor):
            things[name] = tuple(dict.fromkeys([*things.get(name, ()), *family]))
    things |= {spoken(flag): (flag,) for flag in flags}
    rooms = {spoken(sensor.room): sensor.room for sensor in own if sensor.room}
    for kind, others in known["rooms"].items():
        rooms |= dict.fromkeys((spoken(kind), *others), kind)
    things = {name: found for name, found in things.items() if name not in rooms}
    kinds = {x.name: x.kind for x in own} | dict.fromkeys(flags, "flag")
    return Names(things, rooms, kinds, (), {}, (), "")


def _names_of(sensor: Sensor) -> set[str]:
    """Its own names, the usual other words for those, and each with its room before it."""
    own, room = spoken(sensor.name), spoken(sensor.room or "")
    names = _own_names(sensor)
    for group in table("lexicon")["things"].values():
        if names & set(group):
            names |= set(group)
        if own.endswith(" door") and own.removesuffix(" door") in group:
            names |= {f"{name} door" for name in group}
    return names | {f"{room} {name}" for name in names if room}


def _own_names(sensor: Sensor) -> set[str]:
    own, room = spoken(sensor.name), spoken(sensor.room or "")
    stem = " ".join(word for word in own.split() if word not in word_set("sensor_words"))
    names = {own, *map(spoken, sensor.aliases)}
    if stem and stem.split()[0] not in word_set("sides"):  # A "front door" is not "the front".
        names.add(stem)
    if sensor.appliance:
        names.add(sensor.appliance)
    if sensor.role == "entrance" or own == "front door":
        names.add("entrance")
    if sensor.kind == "alarm":  # A gas alarm is not "the gas".
        stem = stem.removesuffix(" alarm")
        names = {f"{stem} {word}" for word in ("alarm", "detector", "sensor")} | names - {"gas"}
    if sensor.kind == "button":
        names |= {"button", f"{stem} button"}
    if room and stem.startswith(f"{room} "):
        names.add(stem.removeprefix(f"{room} "))  # bedroom_window is also "the window".
    return names
