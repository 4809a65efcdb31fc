"""Reads one MQTT message of another maker's device into the hub's values and units."""

import json
import math
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from hub.home.problems import Mistake, quoted
from hub.home.sensors.current import CurrentSensor
from hub.home.sensors.number import NumberSensor
from hub.home.sensors.on_pin import OnOff
from hub.home.sensors.on_topic import OnTopic
from hub.home.values import MAX_MAGNITUDE, is_sentinel, truths
from hub.messages.codec import MAX_PAYLOAD_BYTES
from hub.sources.presets import ABSENT, follow, is_optional, is_tasmota_on_off, paths_of, unit_of

_NOTHING = ("", "none", "null", "nan", "unknown", "unavailable")
_CODE = re.compile(r"(?=.*\d)(0x)?[0-9a-f]{4,}")
_POSSIBLE = {
    "temperature": (-100, 500),
    "humidity": (0, 100),
    "current": (0, 1000),
    "battery": (0, 100),
    "co2": (1, 100_000),  # 0 while it warms up.
    "voc": (0, 100_000),
    "pm25": (0, 10_000),
    "illuminance": (0, 1_000_000),
    "pressure": (1, 2000),
}
_HECTOPASCALS = {"mmHg": 1.33322, "inHg": 33.8639}
_AIR_IN_KPA = (50, 120)  # No home's air pressure is that low in hPa.


def decode(payload: bytes, limit: int = MAX_PAYLOAD_BYTES) -> Any:
    """A payload as decoded JSON, or else as bare text. Raises Mistake if too big or broken."""
    if len(payload) > limit:
        raise Mistake(f"it is over {limit // 1024} KiB")
    text = payload.decode("utf-8-sig", "replace").strip()
    try:
        return json.loads(re.sub(r"(?<=:)\s*nan(?=\s*[,}])", "null", text))
    except (ValueError, RecursionError):
        if text.startswith(("{", "[")):
            raise Mistake("it is not JSON") from None
        return text


def says_offline(data: Any) -> bool:
    """Whether a message on an availability topic says that the device is offline."""
    state = data.get("state") if isinstance(data, dict) else data
    return str(state).lower() in ("offline", "false")


def stamp_in(data: Any) -> float | None:
    """The Unix time that a message gives itself. Tasmota's `Time` has no zone, so is not used."""
    for path in (("last_seen",), ("params", "ts"), ("at",)):
        given = follow(data, path)
        with suppress(ValueError, OverflowError, TypeError):
            if isinstance(given, str):
                moment = datetime.fromisoformat(given)
                stamp = moment.timestamp() if moment.tzinfo else 0.0
            else:
                stamp = given / 1000 if given > 1e11 else float(given)
            if 1e9 < stamp < 1e10:
                return stamp
    return None


def said_in(sensor: OnTopic, part: str, topic: str, data: Any) -> list[tuple[str, Any]]:
    """Every raw value that a message gives for one part, as (the key that held it, the value)."""
    if isinstance(data, dict) or (isinstance(data, list) and sensor.path):
        data = _with_shelly_presses(data) if sensor.preset == "shelly" else data
        found = [(_last_key(path), follow(data, path)) for path in paths_of(sensor, part)]
        if is_tasmota_on_off(sensor) and not part:
            found = [(label, _tasmota_state(raw, label, sensor)) for label, raw in found]
        if sensor.preset == "zigbee2mqtt" and sensor.kind == "alarm" and not sensor.path:
            found = [each for each in found if _is_verdict(*each)]
        return [(label, raw) for label, raw in found if raw is not ABSENT]
    if is_optional(sensor, part) and topic == sensor.topic:
        return []  # A bare value is the sensor's main one.
    return [("/".join(topic.split("/")[-2:]), data)]


def _is_verdict(label: str, raw: Any) -> bool:
    """Whether a Zigbee detector's value says alarm or no alarm.

    From a meter and from one detector, `gas` is an amount. Others also report being "detecting".
    """
    return raw != "detecting" and not (label == "gas" and type(raw) in (int, float))


def _with_shelly_presses(data: Any) -> Any:
    """A Shelly message with each button event added under its input's name.

    A Shelly lists the events of all its inputs together, where no path could pick one out.
    """
    events = follow(data, ("params", "events"))
    pushes = {}
    for event in events if isinstance(events, list) else ():
        if isinstance(event, dict) and str(event.get("event")).endswith("_push"):
            pushes[str(event.get("component", f"input:{event.get('id', 0)}"))] = event["event"]
    return data | pushes if pushes else data


def _tasmota_state(raw: Any, label: str, sensor: OnTopic) -> Any:
    """The state in a Tasmota input's value, which is under `Action` if it has just changed.

    A switch's level in a periodic report is no press, so for a button it is ABSENT.
    """
    if isinstance(raw, dict):
        return follow(raw, ("Action",))
    return ABSENT if sensor.kind == "button" and label.lower().startswith("switch") else raw


def _last_key(path: tuple[str, ...]) -> str:
    """The last step of a JSON path that is not a list index."""
    return next((step for step in reversed(path) if not step.isdecimal()), "")


def word_of(raw: Any) -> str | None:
    """A raw value as lower-case text, or None for null or a JSON object."""
    return None if raw is None or isinstance(raw, dict) else str(raw).strip().lower()


def listens_for_codes(sensor: OnTopic) -> bool:
    """Whether a sensor's own words are radio codes, such as "4A10EE".

    A 433 MHz bridge puts the codes of all devices on one topic, the neighbours' among them.
    """
    words = (*sensor.on_words, *sensor.off_words) if isinstance(sensor, OnOff) else ()
    return bool(words) and all(_CODE.fullmatch(word) for word in words)


def truth_in(sensor: OnOff, label: str, raw: Any) -> bool | None:
    """Whether a raw value means on for this sensor, or None if the device does not know.

    Raises Mistake for a word that means neither on nor off.
    """
    if (word := word_of(raw)) is None:
        return None
    if word in sensor.on_words or word in sensor.off_words:
        return (word in sensor.on_words) != sensor.is_inverted
    if word == "none" and sensor.kind in ("motion", "alarm"):
        return sensor.is_inverted  # Nobody, or no gas.
    if word in _NOTHING:
        return None
    truth = truths(sensor.kind).get(re.sub(r"[ -]+", "_", word))
    if truth is None:
        raise Mistake(f"{quoted(raw)} is neither on nor off, nor in on_words or off_words")
    if sensor.preset == "zigbee2mqtt" and label.endswith("contact"):
        truth = not truth  # Zigbee2MQTT says true for closed, and our true is open.
    return not truth if sensor.is_inverted else truth


def amount_in(sensor: OnTopic, part: str, data: Any, label: str, raw: Any) -> float | None:
    """A raw value as a number in the hub's unit, or None if it is missing or impossible."""
    if isinstance(raw, list) and sensor.kind == "current":  # One for each phase or socket.
        each = [_number(item) for item in raw if item is not None]
        raw = sum(map(abs, each)) if each else None
    if (word_of(raw) or "") in _NOTHING:
        return None
    amount = _number(raw)
    unit = unit_of(sensor, data, label)
    names = (sensor.name, label, sensor.unit) if isinstance(sensor, NumberSensor) else (part,)
    if is_sentinel(amount, *names):
        return None
    if isinstance(sensor, CurrentSensor) and not part:
        amount = abs(amount) / {"ma": 1e3, "w": sensor.volts, "kw": sensor.volts / 1e3}.get(unit, 1)
    elif part == "temperature" and unit == "f":
        amount = celsius(amount)
    elif part == "pressure":
        amount = _hectopascals(amount, data)
    lowest, highest = _POSSIBLE.get(part or sensor.kind, (1 - MAX_MAGNITUDE, MAX_MAGNITUDE - 1))
    return round(amount, 2 if part else 3) if lowest <= amount <= highest else None


def _hectopascals(pressure: float, data: Any) -> float:
    """An air pressure in hPa. Some devices give kPa and do not say so, but its size does."""
    if factor := _HECTOPASCALS.get(str(follow(data, ("PressureUnit",)))):
        return pressure * factor
    is_in_a_pipe = follow(data, ("psi",)) is not ABSENT
    lowest, highest = _AIR_IN_KPA
    return pressure * 10 if lowest <= pressure <= highest and not is_in_a_pipe else pressure


def celsius(fahrenheit: float) -> float:
    return round((fahrenheit - 32) / 1.8, 2)


def _number(raw: Any) -> float:
    """A raw value as a float, with NaN for infinity. Raises Mistake if it is no number."""
    try:
        amount = float(str(raw))
    except ValueError:
        raise Mistake(f"{quoted(raw)} is not a number") from None
    return amount if math.isfinite(amount) else math.nan
