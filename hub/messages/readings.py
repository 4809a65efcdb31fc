"""What the hub is told of the house. Anyone may have sent it, so it is read forgivingly."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, TypeGuard

from hub.home import keys
from hub.home.model import ACTIVITIES, Home, Value
from hub.home.problems import Mistake, quoted
from hub.home.sensors import BATTERY
from hub.home.values import read_value
from hub.messages.codec import Json, json_object

MAX_BARE_BYTES = 100
# The `reason` of a sensor that has been given another pin or device.
SOURCE_CHANGED = "nothing has been heard since its source was changed."


class SensorReading(NamedTuple):
    """One value of one channel: a sensor's, a flag's or the weather's."""

    channel: str
    value: Value
    at: float | None = None  # By the sender's wall clock, if it says.
    retained: bool = False  # The latest value, of whatever age; not news in itself.
    reason: str | None = None  # Why the value is unknown.
    held: bool = False  # Its sender had to keep it back, so `at` is its true age.
    gap: bool = False  # It has no value: its sender listens again, but may have missed a change.


@dataclass(frozen=True, slots=True)
class ActivityReport:
    """An activity that a timeline or another tool has recognised for us."""

    name: str
    starts: bool
    retained: bool = False


@dataclass(frozen=True, slots=True)
class ServiceStatus:
    """One of our services has come or gone, on the board named `node`."""

    service: Literal["sensors", "output"]
    node: str
    online: bool


def read_readings(name: str, payload: bytes, retained: bool, home: Home) -> list[SensorReading]:
    """One reading, or several from a sensor that sends its values together."""
    channel = home.channels.get(name) or home.channels.get(name := name.lower())
    if not payload:
        return []  # Someone has cleared what was retained.
    if channel is None and name not in home.sensors:
        raise Mistake(f"there is no sensor {quoted(name)} in home.toml")
    if not payload.lstrip().startswith(b"{"):
        if len(payload) > MAX_BARE_BYTES:
            raise Mistake("it is neither a JSON object nor a short value")
        data: Json = {"value": payload.decode(errors="replace").strip('" \r\n')}
    else:
        data = json_object(payload)
    at = _instant(data["at"], home) if data.get("at") is not None else None
    reason = " ".join(str(data["reason"]).split())[:200] if data.get("reason") else None
    held = data.get("held") is True
    gap = data.get("gap") is True and data.get("value") is None
    if channel:
        if "value" not in data:
            raise Mistake('it has no "value"')
        values = {name: data["value"]}
    else:
        values = _values_of(name, data.get("value", data), home)
    battery, sensor = data.get(BATTERY), channel.sensor if channel else None
    # Our own service repeats the battery here, and gives it a topic of its own too.
    if sensor and not sensor.served and _is_number(battery) and 0 <= battery <= 100:
        values.setdefault(f"{sensor.name}.{BATTERY}", battery)
    return [
        SensorReading(each, read_value(home.channels[each], value), at, retained, reason, held, gap)
        for each, value in values.items()
    ]


def _values_of(sensor: str, given: object, home: Home) -> Json:
    """By channel, from an object with a key for each of a sensor's parts."""
    parts = {each.part: each.name for each in home.sensors[sensor].channels}
    extras = {each.part: each.name for each in home.sensors[sensor].extras}
    if given in (None, "unknown"):
        return dict.fromkeys(parts.values())
    if not isinstance(given, dict) or given.keys().isdisjoint(parts | extras):
        raise Mistake(f"publish to {' and '.join(parts.values())}")
    # A stray "battery": "ok" must not cost the temperature that came with it.
    parts |= {part: name for part, name in extras.items() if _is_number(given.get(part))}
    return {name: given[part] for part, name in parts.items() if part in given}


def _is_number(given: object) -> TypeGuard[float]:
    return type(given) in (int, float)


def _instant(given: object, home: Home) -> float:
    try:
        if isinstance(given, int | float):
            at = given / 1000 if given > 1e11 else float(given)
        else:
            local = datetime.fromisoformat(str(given))
            at = local.replace(tzinfo=local.tzinfo or home.timezone).timestamp()
        if 0 <= at < 1e10:
            return at
    except (ValueError, OverflowError):
        pass
    raise Mistake(f'"at" is {quoted(given)}, not a time like 2027-01-13T12:00:00+01:00')


def read_activity(name: str, payload: bytes, retained: bool) -> ActivityReport:
    bare = payload.strip() in (b"start", b"end")
    status = payload.strip().decode() if bare else json_object(payload).get("status")
    starts = keys.one_of(("start", "end"))(status) == "start"
    return ActivityReport(keys.one_of(ACTIVITIES)(name), starts, retained)
