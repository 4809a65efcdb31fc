"""Recognises sensors in the traffic on a broker, for `nudgehub discover`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, cast

from hub.home.model import Value
from hub.home.problems import Mistake
from hub.home.sensors import KINDS
from hub.home.sensors.alarm import danger_named_in
from hub.home.sensors.climate import AIR
from hub.home.sensors.on_topic import OnTopic, read_path, read_topic
from hub.sources.payloads import decode
from hub.sources.presets import ABSENT, NOT_THE_ROOM, JsonPath, NoValue, follow, parts_of, paths_of
from hub.sources.readers import Heard, reader_for

MAX_FOUND = 2000
MAX_LIST_BYTES = 8 * 1024 * 1024  # Zigbee2MQTT's list of devices is long.
# What a key or a topic must mention for a sensor of each kind.
_KIND_PATTERNS = {
    "contact": r"contact|door|window|opening|sensor/state$",
    "motion": r"motion|occupancy|presence|(?<![a-z])pir(?![a-z])",
    "button": r"button|bell",
    "alarm": r"smoke|leak|flood|carbon.?monoxide|(?<![a-z])(gas|fire)(?![a-z])",
    "climate": r"temperature(?!_f)",
    "current": r"current|power(?!.?(factor|on|outage))|watt",
}
# Amounts that no other kind has a channel for, by the ending of their key, with their units.
_SOIL = {"moisture": "%", "soil_humidity": "%", "fertility": "µS/cm", "soil_conductivity": "µS/cm"}
_AMOUNTS = _SOIL | {"soil_temperature": "°C", "liquid_level_percent": "%", "liquid_depth": ""}
# A climate sensor carries these, so they are offered only for a device that has nothing else.
_ALONE = {"humidity": "%", "illuminance_lux": "lx", "illuminance": "lx", "pressure": "hPa"}
_SHELLY_STATUS = dict.fromkeys(("switch", "pm1", "em1"), "current") | {
    "temperature": "climate",
    "input": "contact",
    "smoke": "alarm",
    "flood": "alarm",
}


class Found(NamedTuple):
    """A sensor that could be added to home.toml, with the value that it last gave."""

    device: str
    kind: str
    topic: str
    preset: str | None
    path: str | None = None
    value: Value = None
    unit: str | None = None
    detects: str | None = None
    bthome: str | None = None  # The address of a Bluetooth device, which has no topic.


class Finder:
    """Collects the sensors that it recognises in MQTT messages, by topic, kind and path."""

    def __init__(self) -> None:
        self.found: dict[tuple[str, str, str | None], Found] = {}

    def heard(self, topic: str, payload: bytes) -> None:
        """Add the sensors in one message to `found`, or update their values."""
        with suppress(Mistake):  # Most of what a broker carries is none of our business.
            read_topic(topic)
            listing = topic.endswith("/bridge/devices")
            data = decode(payload, MAX_LIST_BYTES) if listing else decode(payload)
            for found in _zigbee_device_list(topic, data) if listing else _sensors_in(topic, data):
                place = (found.topic, found.kind, found.path)
                if place not in self.found:
                    if len(self.found) < MAX_FOUND:
                        self.found[place] = found
                elif found.value is not None:
                    self.found[place] = found
                self._reconcile(found.topic)

    def _reconcile(self, topic: str) -> None:
        """Correct the guesses for a topic in the light of all its messages so far.

        With its cache off, Zigbee2MQTT sends a device's values in separate messages. A thermometer
        may so turn out to be in the soil, and a lone humidity to belong to another sensor.
        """
        climate = self.found.get((topic, "climate", None))
        soil = any((topic, "number", key) in self.found for key in ("soil_moisture", *_SOIL))
        if climate and soil:
            del self.found[topic, "climate", None]
            self.found[topic, "number", "temperature"] = climate._replace(
                device=f"{climate.device} temperature", kind="number", path="temperature", unit="°C"
            )
        if any((topic, kind, None) in self.found for kind in _KIND_PATTERNS):
            for key in _ALONE:
                self.found.pop((topic, "number", key), None)


def _zigbee_device_list(topic: str, devices: Any) -> Iterator[Found]:
    """The sensors in Zigbee2MQTT's retained list of devices.

    A door sensor may sleep for hours, but the list says what each device can report.
    """
    base = topic.removesuffix("/bridge/devices")
    for device in devices if isinstance(devices, list) else ():
        name = follow(device, ("friendly_name",))
        exposes = follow(device, ("definition", "exposes"))
        if isinstance(name, str) and isinstance(exposes, list):
            said = {str(follow(exposed, ("property",))): None for exposed in exposes}
            if any(_is_amount_of_gas(exposed) for exposed in exposes):
                del said["gas"]  # A meter is no detector.
            with suppress(Mistake):
                yield from _zigbee(name, read_topic(f"{base}/{name}"), said)


def _is_amount_of_gas(exposed: Any) -> bool:
    return (follow(exposed, ("property",)), follow(exposed, ("type",))) == ("gas", "numeric")


def _sensors_in(topic: str, data: Any) -> Iterator[Found]:
    """The sensors in one message, read in the way of the firmware that its topic suggests."""
    steps = topic.split("/")
    if _is_housekeeping(steps):
        return
    if steps[0].startswith("zigbee2mqtt") or follow(data, ("linkquality",)) is not ABSENT:
        if isinstance(data, dict):
            yield from _zigbee("/".join(steps[1:]), topic, data)
    elif {"tele", "stat"}.intersection(steps) and steps[-1].isupper():
        device = "/".join(step for step in steps[:-1] if step not in ("tele", "stat"))
        yield from _tasmota(device, topic, data)
    elif steps[0] == "shellies" and len(steps) > 2 and steps[-2:] != ["events", "rpc"]:
        yield from _first_shelly(steps[1], topic, data)
    elif shelly := re.fullmatch(r"(.+)/(events/rpc|status/(\w+):\d+)", topic):
        yield from _later_shelly(shelly[1], topic, data, component=shelly[3])
    elif esphome := re.fullmatch(r"(.+)/(binary_)?sensor/([^/]+)/state", topic):
        yield from _esphome(esphome[1], topic, data, entity=esphome[3], is_binary=bool(esphome[2]))
    else:
        yield from _with_amounts(_by_key_names(topic, data), topic, topic, None, data)


def _is_housekeeping(steps: list[str]) -> bool:
    """Whether a topic, split at its slashes, carries settings or commands and no readings."""
    if steps[0] in ("homeassistant", "tasmota") and steps[-1] in ("config", "sensors"):
        return True
    return "bridge" in steps or steps[-1] in ("set", "get", "availability", "command")


def _later_shelly(device: str, topic: str, data: Any, component: str | None) -> Iterator[Found]:
    """The sensors in a message of a Shelly of the second generation or later.

    A status topic names its `component`, such as "switch". An event names none, and may hold any.
    """
    if component is None:
        kinds = [kind for kind in _KIND_PATTERNS if kind != "motion"]
        yield from _by_preset(device, topic, "shelly", data, kinds)
    elif component in _SHELLY_STATUS:
        yield from _by_preset(device, topic, "shelly", data, [_SHELLY_STATUS[component]])


def _esphome(node: str, topic: str, data: Any, *, entity: str, is_binary: bool) -> Iterator[Found]:
    """The sensor on an ESPHome state topic, whose kind only the `entity`'s name can tell."""
    device = f"{node} {entity}"
    possible = ("contact", "motion", "button", "alarm") if is_binary else ("climate", "current")
    kinds = [kind for kind in possible if re.search(_KIND_PATTERNS[kind], entity.lower())]
    if not is_binary and (key := _ending(entity, _AMOUNTS)):
        unit = _AMOUNTS[key]
    elif kinds or is_binary:
        yield from _by_preset(device, topic, "esphome", data, kinds[-1:])
        return
    elif air := next((part for part in AIR if part in entity.lower().split("_")), None):
        unit = AIR[air]
    else:
        return
    for found in _by_preset(device, topic, "esphome", data, ["number"]):
        yield found._replace(unit=unit)


def _zigbee(device: str, topic: str, data: dict[str, Any]) -> Iterator[Found]:
    """The sensors in the state message of one Zigbee2MQTT device."""
    usual = _by_preset(device, topic, "zigbee2mqtt", data)
    found = list(_with_amounts(usual, device, topic, "zigbee2mqtt", data))
    key = next((key for key in _ALONE if key in data), None)
    if key and not found:
        found += _number_sensor(device, topic, "zigbee2mqtt", data, (key,), _ALONE[key])
    yield from found


def _with_amounts(
    usual: Iterable[Found], device: str, topic: str, preset: str | None, data: Any
) -> Iterator[Found]:
    """The `usual` sensors of a message, and a number sensor for each of its other amounts.

    A temperature beside the soil's moisture is the soil's, so it is not offered as a room's.
    """
    numbers: list[Found] = []
    soil_probes: list[JsonPath] = []
    for path, _ in _leaves(data, ()):
        if key := _ending(path[-1] if path else topic, _AMOUNTS):
            found = list(_number_sensor(device, topic, preset, data, path, _AMOUNTS[key]))
            numbers += found
            if found and key in _SOIL:
                soil_probes.append(path[:-1])
    in_soil, in_room = _temperature_paths(data, soil_probes)
    for path in in_soil:
        unit = "°F" if follow(data, ("TempUnit",)) == "F" else "°C"
        numbers += _number_sensor(device, topic, preset, data, path, unit)
    taken = {number.path for number in numbers if number.path}
    for each in usual:
        if each.kind != "climate":
            yield each
        elif in_soil and not each.path:
            # The preset would read the first probe, which may be in the soil.
            if in_room:
                yield from _thermometer_at(in_room[0], each, data)
        elif each.path not in taken:
            yield each
    yield from numbers


def _temperature_paths(
    data: Any, soil_probes: list[JsonPath]
) -> tuple[list[JsonPath], list[JsonPath]]:
    """The paths of a message's temperatures: those inside `soil_probes`, and those of a room."""
    in_soil: list[JsonPath] = []
    in_room: list[JsonPath] = []
    for path, _ in _leaves(data, ()):
        if not path or path[-1].lower() != "temperature":
            continue
        if path[:-1] in soil_probes:
            in_soil.append(path)
        elif path[0].lower() not in NOT_THE_ROOM:
            in_room.append(path)
    return in_soil, in_room


def _thermometer_at(path: JsonPath, climate: Found, data: Any) -> Iterator[Found]:
    """The `climate` sensor, set to read its temperature at `path`, if one can be read there."""
    text = _path_text(path)
    sensor = _trial_sensor(
        "climate", topic=climate.topic, preset=climate.preset, path=read_path(text)
    )
    value = _trial_value(sensor, "temperature", data)
    if not isinstance(value, NoValue):
        yield climate._replace(path=text, value=value)


def _ending(name: str, keys: Iterable[str]) -> str | None:
    """The first of `keys` that `name` ends with, in any case."""
    return next((key for key in keys if name.lower().endswith(key)), None)


def _number_sensor(
    device: str, topic: str, preset: str | None, data: Any, path: tuple[str, ...], unit: str
) -> Iterator[Found]:
    """A number sensor that reads `path`, if a number can be read there in `data`."""
    text = _path_text(path)
    with suppress(Mistake):
        sensor = _trial_sensor(
            "number", topic=topic, preset=preset, path=read_path(text) if path else None
        )
        value = _trial_value(sensor, "", data)
        if not isinstance(value, NoValue):
            name = " ".join((device, *path[-1:]))
            yield Found(name, "number", topic, preset, text or None, value, unit)


def _tasmota(device: str, topic: str, data: Any) -> Iterator[Found]:
    """The sensors in a Tasmota message."""
    if topic.endswith("/RESULT"):
        yield from _by_preset(device, topic, "tasmota", data, ["button"])
    elif topic.endswith("/SENSOR"):
        # Only the device's name can tell what is wired to its input.
        wired = next(
            (k for k in ("alarm", "motion") if re.search(_KIND_PATTERNS[k], device.lower())), None
        )
        kinds = [wired or "contact", "climate", "current"]
        usual = _by_preset(device, topic, "tasmota", data, kinds)
        yield from _with_amounts(usual, device, topic, "tasmota", data)


def _first_shelly(device: str, topic: str, data: Any) -> Iterator[Found]:
    """The sensor in a message of a first-generation Shelly, whose topic tells its kind."""
    for kind, ending in (
        ("contact", r"/sensor/state"),
        ("motion", r"/sensor/motion|/status"),
        ("alarm", r"/sensor/(smoke|flood|gas)"),
        ("button", r"/input_event/\d"),
        ("climate", r"/sensor/temperature|/ext_temperature/\d"),
        ("current", r"/(relay|emeter|light)/\d/power"),
    ):
        if re.search(f"({ending})$", topic):
            yield from _by_preset(device, topic, "shelly", data, [kind])


def _by_preset(
    device: str, topic: str, preset: str, data: Any, kinds: Iterable[str] = tuple(_KIND_PATTERNS)
) -> Iterator[Found]:
    """A sensor of each of `kinds` for which the preset's own reader finds a value in `data`."""
    for kind in kinds:
        sensor = _trial_sensor(kind, topic=topic, preset=preset)
        value = _trial_value(sensor, parts_of(sensor)[0], data)
        if not isinstance(value, NoValue):
            detects = _danger_in(sensor, data) if kind == "alarm" else None
            yield Found(device, kind, topic, preset, value=value, detects=detects)
        elif kind == "climate" and isinstance(data, dict):
            yield from _air_quality(device, topic, sensor, data)


def _danger_in(alarm: OnTopic, data: Any) -> str | None:
    """What a detector senses, if the keys of its message name just one danger."""
    present = (path for path in paths_of(alarm, "") if follow(data, path) is not ABSENT)
    dangers = {danger_named_in(" ".join(path)) for path in present}
    return dangers.pop() if len(dangers) == 1 else None


def _air_quality(
    device: str, topic: str, climate: OnTopic, data: dict[str, Any]
) -> Iterator[Found]:
    """A number sensor for each measure of the air from a device that has no thermometer."""
    for part in ("co2", "voc", "pm25"):
        path = next((p for p in paths_of(climate, part) if follow(data, p) is not ABSENT), ())
        value = _trial_value(climate, part, data)
        if not path or isinstance(value, NoValue):
            continue
        if path[0] == "*":
            chip = next(key for key in data if follow(data[key], path[1:]) is not ABSENT)
            path = (chip, *path[1:])
        name = f"{device} {part}"
        yield Found(name, "number", topic, climate.preset, _path_text(path), value, AIR[part])


def _trial_sensor(kind: str, **keys: Any) -> OnTopic:
    """A nameless sensor with these home.toml keys, to try on a message."""
    return cast(OnTopic, KINDS[kind]("", **keys))


def _trial_value(sensor: OnTopic, part: str, data: Any) -> Value | NoValue:
    """What a sensor would read from `data` for one part, or ABSENT if it could not."""
    try:
        return reader_for(sensor, part).read(Heard(str(sensor.topic), data, retained=True))
    except Mistake:
        return ABSENT


def _path_text(path: tuple[str, ...]) -> str:
    """A JSON path as it is written in home.toml: `params."switch:0".apower`."""
    return ".".join(step if re.fullmatch(r"\w+", step) else f'"{step}"' for step in path)


def _by_key_names(topic: str, data: Any) -> Iterator[Found]:
    """The sensors in a message of unknown firmware, guessed from the names of its keys."""
    for path, raw in _leaves(data, ()):
        label = (path[-1] if path else topic.rpartition("/")[2]).lower()
        kind = next((k for k in _KIND_PATTERNS if re.search(_KIND_PATTERNS[k], label)), None)
        if kind and kind != "button" and not isinstance(raw, list):
            text = _path_text(path)
            with suppress(Mistake):
                sensor = _trial_sensor(kind, topic=topic, path=read_path(text) if path else None)
                value = _trial_value(sensor, parts_of(sensor)[0], data)
                if value is not None and not isinstance(value, NoValue):
                    yield Found(topic, kind, topic, None, text or None, value)


def _leaves(data: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value in nested JSON objects, up to three deep, with its path."""
    if not isinstance(data, dict):
        yield path, data
    elif len(path) < 3:
        for name, value in data.items():
            yield from _leaves(value, (*path, name))
