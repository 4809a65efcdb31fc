"""Where Zigbee2MQTT, Tasmota, Shelly and ESPHome put things: their topics and their JSON.

A "part" is one channel of a sensor, such as "humidity" or "battery". The main value of a sensor
that has only one is the part "".
"""

import re
from enum import Enum
from typing import Any, Final, NamedTuple

from hub.home.sensors import BATTERY
from hub.home.sensors.climate import ClimateSensor
from hub.home.sensors.current import CurrentSensor
from hub.home.sensors.on_topic import OnTopic

JsonPath = tuple[str, ...]
_LATER_SHELLY = "/events/|/status/"


class NoValue(Enum):
    """Why a message gave no value. None, by contrast, is a device saying that it does not know."""

    ABSENT = "the message does not mention it"
    DOUBTED = "the message is to be passed over"


ABSENT: Final = NoValue.ABSENT
DOUBTED: Final = NoValue.DOUBTED


class Topics(NamedTuple):
    """The MQTT topics that one sensor listens on."""

    values: dict[str, tuple[str, ...]]  # For each topic, the parts of the sensor that it carries.
    presence: tuple[str, ...]  # Where `offline` would be said.
    units: tuple[str, ...] = ()  # Where it would say that it is set to °F.
    sleeps: tuple[str, ...] = ()  # Where it would say that it is going to sleep.


def _paths(text: str) -> tuple[JsonPath, ...]:
    """JSON paths from a list such as "ENERGY.Current ENERGY.Power"."""
    return tuple(tuple(path.split(".")) for path in text.split())


# By kind, or by part for a climate sensor. The first that holds a value wins; * is any key.
_DANGERS = "smoke water_leak gas carbon_monoxide"
# What a few Zigbee detectors and panic buttons send in place of those.
_RARER_DANGERS = " ".join(f"{danger}_alarm_{n}" for danger in _DANGERS.split() for n in (1, 2)) + (
    " smoke_state smoke_sensor_state gas_sensor_state co_state water_leakage_state sos sos_alarm"
)
_USUAL_PATHS = {
    "motion": _paths("value state motion occupancy presence"),
    "button": _paths("value state action"),
    "current": _paths("current power value state"),
    "temperature": _paths("temperature value state"),
    "alarm": _paths(f"value state alarm leak flood {_DANGERS}"),
    "battery": _paths("battery battery_level battery_low battery_state battery_ok"),
    "co2": _paths("co2 eco2"),
    "voc": _paths("voc tvoc voc_index"),
    "pm25": _paths("pm25 pm2_5"),
    "illuminance": _paths("illuminance_lux illuminance lux"),
}
_PRESET_PATHS = {
    "zigbee2mqtt": {
        "contact": _paths("contact"),
        "motion": _paths("occupancy presence presence_state"),
        "button": _paths("action"),
        "current": _paths("current power"),
        "temperature": _paths("temperature local_temperature"),
        "alarm": _paths(f"{_DANGERS} {_RARER_DANGERS}"),
        "switch": _paths("state"),
    },
    "tasmota": {
        "contact": _paths("Switch1"),
        "motion": _paths("Switch1"),
        "alarm": _paths("Switch1"),
        "switch": _paths("POWER POWER1"),
        "button": _paths("Button1"),
        "current": _paths("ENERGY.Current ENERGY.Power"),
        "temperature": _paths("*.Temperature"),
        "humidity": _paths("*.Humidity"),
        "battery": _paths("*.Battery *.BatteryPercentage"),
        "co2": _paths("*.CarbonDioxide *.CO2 *.eCO2"),
        "voc": _paths("*.TVOC *.VOC"),
        "pm25": (("*", "PM2.5"),),
        "illuminance": _paths("*.Illuminance"),
        "pressure": _paths("*.Pressure"),
    },
    "shelly": {
        "contact": _paths("params.input:0.state state"),
        "motion": _paths("params.input:0.state motion state"),
        "alarm": _paths("params.smoke:0.alarm params.flood:0.alarm alarm"),
        "switch": _paths("params.switch:0.output output state"),
        "button": _paths("input:0 button:0 event"),
        "current": _paths(
            " ".join(
                f"{meter}{field}"
                for meter in ("params.switch:0.", "params.pm1:0.", "params.em1:0.", "")
                for field in ("current", "apower", "act_power")
            )
        ),
        "temperature": _paths("params.temperature:0.tC params.temperature:100.tC tC tmp.tC"),
        "humidity": _paths("params.humidity:0.rh params.humidity:100.rh rh hum.value"),
        "battery": _paths("params.devicepower:0.battery.percent battery.percent bat.value bat"),
        "illuminance": _paths("params.illuminance:0.lux lux"),
    },
    # The names that drivers/bthome.py gives. A device with several of a kind numbers them.
    "bthome": {
        "contact": _paths("window door opening garage_door window_1 door_1 opening_1"),
        "motion": _paths("motion occupancy presence motion_1"),
        "button": _paths("button " + " ".join(f"button_{number}" for number in range(1, 9))),
        "alarm": _paths(_DANGERS),
        "switch": _paths("power_on generic running light"),
        "current": _paths("current power"),
        "temperature": _paths("temperature temperature_1"),
        "humidity": _paths("humidity humidity_1"),
    },
}
# Whether a plug's relay is on.
RELAYS = {"zigbee2mqtt": _paths("state"), "shelly": _paths("params.switch:0.output output")}
# Tasmota also reports how warm its own chip is.
NOT_THE_ROOM = ("esp32", "analog", "energy")


def parts_of(sensor: OnTopic) -> tuple[str, ...]:
    """All the parts that a sensor may report, the main one first."""
    return tuple(channel.part for channel in (*sensor.channels, *sensor.extras))


def is_optional(sensor: OnTopic, part: str) -> bool:
    """Whether many devices lack this part, so that its absence is no fault."""
    return part == "humidity" or part in sensor.extra_units


def topics_of(sensor: OnTopic) -> Topics:
    """The topics that carry a sensor's values, its availability and its temperature unit."""
    topic = sensor.topic or ""
    preset = sensor.preset
    values: dict[str, tuple[str, ...]] = {}
    for part in parts_of(sensor):
        for part_topic in _topics_of_part(sensor, part):
            values[part_topic] = (*values.get(part_topic, ()), part)
    presence: list[str] = []
    units: list[str] = []
    sleeps: list[str] = []
    if preset == "zigbee2mqtt":
        presence = [f"{topic}/availability", f"{topic.partition('/')[0]}/bridge/state"]
    elif preset == "tasmota":
        presence = [f"{_tasmota_base(topic, 'tele')}/LWT"]
        sleeps = [f"{_tasmota_base(topic, prefix)}/DEEPSLEEP" for prefix in ("tele", "stat")]
    elif preset == "shelly" and sensor.kind in ("current", "switch"):  # The others sleep.
        presence = [f"{_shelly_base(topic)}/online"]
    elif preset == "shelly" and sensor.kind == "climate" and has_own_unit(sensor):
        units = [f"{_shelly_base(topic)}/{ending}" for ending in ("sensor/unit", "info")]
    elif preset == "esphome":
        presence = [f"{_esphome_base(topic)}/status"]
    return Topics(values, tuple(presence), tuple(units), tuple(sleeps))


def has_own_unit(sensor: OnTopic) -> bool:
    """Whether a sensor's numbers may be °C or °F, with nothing in the message to say which.

    A first-generation Shelly sends a bare number, in whichever unit it is set to.
    """
    bare = sensor.preset == "shelly" and str(sensor.topic).endswith("/sensor/temperature")
    return bare and isinstance(sensor, ClimateSensor) and not sensor.unit


def _topics_of_part(sensor: OnTopic, part: str) -> list[str]:
    """The topics on which one part of a sensor may be published."""
    topic = sensor.topic or ""
    if part == "humidity" and isinstance(sensor, ClimateSensor) and sensor.humidity_topic:
        return [sensor.humidity_topic]
    if is_tasmota_on_off(sensor) and not part:
        return _tasmota_on_off_topics(sensor, topic)
    if sensor.preset not in ("shelly", "esphome") or not is_optional(sensor, part):
        return [topic]
    # Shelly and ESPHome give each optional part a topic of its own, beside the main one.
    if part == BATTERY:
        return _battery_topics(sensor.preset, topic)
    if sensor.preset == "shelly" and part not in ("humidity", "illuminance"):
        return []
    name = "lux" if part == "illuminance" and topic.endswith("sensor/temperature") else part
    return [name.join(topic.rsplit("temperature", 1))]


def is_tasmota_on_off(sensor: OnTopic) -> bool:
    """Whether a sensor is a Tasmota input or relay, rather than one that measures an amount."""
    return sensor.preset == "tasmota" and not sensor.channels[0].numeric


def _tasmota_on_off_topics(sensor: OnTopic, topic: str) -> list[str]:
    """The topics of a Tasmota input or relay, whose changes and periodic reports come apart."""
    is_relay = paths_of(sensor, "")[0][0].upper().startswith("POWER")
    reports = f"{_tasmota_base(topic, 'tele')}/{'STATE' if is_relay else 'SENSOR'}"
    changes = f"{_tasmota_base(topic, 'stat')}/RESULT"
    return list(dict.fromkeys([topic, reports, changes]))


def _battery_topics(preset: str, topic: str) -> list[str]:
    """The topics on which the ESPHome or Shelly device of `topic` may give its battery level."""
    if preset == "esphome":
        return [f"{_esphome_base(topic)}/sensor/{n}/state" for n in ("battery", "battery_level")]
    if topic.startswith("shellies/") and not re.search(_LATER_SHELLY, topic):
        return list(dict.fromkeys([topic, f"{_shelly_base(topic)}/sensor/battery"]))
    return [topic, f"{_shelly_base(topic)}/status/devicepower:0"]


def _esphome_base(topic: str) -> str:
    """The part of an ESPHome topic that names the device: "hall" of "hall/sensor/co2/state"."""
    return topic.rsplit("/", 3)[0]


def _tasmota_base(topic: str, prefix: str) -> str:
    """A Tasmota topic without its last step, under `prefix`: "tele" or "stat"."""
    return re.sub(r"(?<![^/])(tele|stat)(?![^/])", prefix, topic.rpartition("/")[0])


def _shelly_base(topic: str) -> str:
    """The part of a Shelly topic that names the device."""
    first = re.match(r"shellies/[^/]+", topic)
    return first[0] if first else re.split(_LATER_SHELLY, topic)[0]


def paths_of(sensor: OnTopic, part: str) -> tuple[JsonPath, ...]:
    """Where in a JSON message to look for one part of a sensor, the likeliest place first."""
    path = sensor.path
    if part == "humidity" and isinstance(sensor, ClimateSensor) and sensor.humidity_path:
        return (sensor.humidity_path,)
    if part == "humidity" and path:
        return ((*path[:-1], "humidity"),)
    defaults = _default_paths(sensor, part)
    if part in sensor.extra_units:
        return _paths_beside(path, defaults) if path and len(path) > 1 else defaults
    if sensor.kind == "number" and not path:
        return _paths_by_name(sensor) + defaults
    paths = (path,) if path else defaults
    if is_tasmota_on_off(sensor):
        # A change is {"Switch1": {"Action": "ON"}} and a report is {"Switch1": "ON"}.
        return tuple(each[:-1] if each[1:] and each[-1] == "Action" else each for each in paths)
    return paths


def _default_paths(sensor: OnTopic, part: str) -> tuple[JsonPath, ...]:
    """Where the sensor's preset puts a part, or else where most devices do."""
    what = part or sensor.kind
    if what == "switch" and sensor.preset == "tasmota" and str(sensor.topic).endswith("/SENSOR"):
        what = "contact"  # That report holds the inputs, and never the relay.
    usual = _USUAL_PATHS.get(what) or _paths(part or "value state")
    return _PRESET_PATHS.get(sensor.preset or "", {}).get(what, usual)


def _paths_beside(main_path: JsonPath, defaults: tuple[JsonPath, ...]) -> tuple[JsonPath, ...]:
    """Where to look for an extra part, such as the battery, when the main value is nested.

    One message may carry several devices, so look only beside the main value, and at the top.
    """
    beside = tuple((*main_path[:-1], each[-1]) for each in defaults)
    return beside + tuple(each for each in defaults if each[0] != "*")


def _paths_by_name(sensor: OnTopic) -> tuple[JsonPath, ...]:
    """Where a number sensor's own name suggests that its value is: one called co2 reads `co2`."""
    by_preset = _PRESET_PATHS.get(sensor.preset or "", {}).get(sensor.name)
    known = by_preset or _USUAL_PATHS.get(sensor.name, ())
    return ((sensor.name,), *known, ("*", sensor.name))


def follow(data: Any, path: JsonPath) -> Any:
    """The value at `path` in decoded JSON, or ABSENT. Case is ignored, and * matches any key."""
    if not path:
        return data
    step = path[0]
    rest = path[1:]
    choices = []
    if isinstance(data, list) and step.isdecimal():
        choices = data[int(step) : int(step) + 1]
    elif isinstance(data, dict) and step == "*":
        choices = [value for name, value in data.items() if name.lower() not in NOT_THE_ROOM]
    elif isinstance(data, dict) and step in data:
        choices = [data[step]]
    elif isinstance(data, dict):
        choices = [value for name, value in data.items() if name.lower() == step.lower()]
    for choice in choices:
        if (found := follow(choice, rest)) is not ABSENT:
            return found
    return ABSENT


def unit_of(sensor: OnTopic, data: Any, label: str) -> str:
    """The unit of a current or a temperature in a message: "a", "ma", "w", "kw", "c" or "f".

    `label` is the key that held the value, or the end of the topic for a bare value.
    """
    if isinstance(sensor, ClimateSensor | CurrentSensor) and sensor.unit:
        return sensor.unit
    if sensor.kind == "current":
        watts = re.search("power|watt", label.lower()) and "current" not in label.lower()
        return "w" if watts else "a"
    says_fahrenheit = label != "tC" and "F" in (
        follow(data, ("TempUnit",)),
        follow(data, ("tmp", "units")),
    )
    return "f" if says_fahrenheit or re.search(r"^tf$|_f\b|fahrenheit", label.lower()) else "c"
