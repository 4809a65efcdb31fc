"""What a heard device's name and messages show of which sensor it is."""

import re

from hub.home.sensors import Sensor
from hub.home.sensors.alarm import AlarmSensor, danger_named_in
from hub.setup.listening import Candidate
from hub.setup.placeholders import is_named_in
from hub.sources.naming import room_in

# Other words by which people name the device at one of the usual spots.
_ALSO_CALLED = {
    "pillbox": r"\b(pills?|medicines?|medication|meds)\b|薬箱|くすり箱",
    "help_button": r"\b(help|sos|pendant|panic)\b|呼び?出し|緊急",
    "done_button": r"\bdone\b",
}
_SERIAL_NUMBER = re.compile(r"GPIO\d+|0x[0-9a-f]+|BTHome sensor \w+|(\w\w:){5}\w\w")


def danger_wanted(sensor: Sensor) -> str | None:
    """What a detector in this place must detect. None if any will do, or it is no detector."""
    return sensor.danger if isinstance(sensor, AlarmSensor) and sensor.danger != "other" else None


def danger_reported(device: Candidate) -> str | None:
    """What a device's own messages say that it detects: "water" for {"water_leak": true}."""
    keys = device.keys
    ending = str(keys.get("topic", "")).rpartition("/")[2] if keys.get("preset") == "shelly" else ""
    return str(keys.get("detects") or "") or danger_named_in(str(keys.get("path") or ending))


def detects_something_else(device: Candidate, sensor: Sensor) -> bool:
    wanted, reported = danger_wanted(sensor), danger_reported(device)
    return bool(wanted and reported and wanted != reported)


def agrees(device: Candidate, sensor: Sensor) -> bool:
    """Whether a device's name, or for a detector its messages, show it to be this sensor."""
    if wanted := danger_wanted(sensor):
        rooms = [sensor.room] if sensor.room else []
        is_elsewhere = rooms and room_in(device.label, rooms) not in (None, sensor.room)
        danger = danger_reported(device) or danger_named_in(device.label)
        return danger == wanted and not is_elsewhere
    also_called = _ALSO_CALLED.get(sensor.name)
    if also_called and re.search(also_called, device.label.lower().replace("_", " ")):
        return True
    return is_named_in(device.label, sensor)


def is_nameless(device: Candidate) -> bool:
    """Whether it goes by a pin or a serial number, which a person could not vouch for."""
    return bool(_SERIAL_NUMBER.fullmatch(device.label))
