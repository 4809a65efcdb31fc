"""Working cycles of appliances, from their current."""

from typing import Any, NamedTuple

from hub.home.sensors import Sensor

LONGEST_PAUSE_S = {
    "washer": 480, "dryer": 480, "dishwasher": 2100, "stove": 120, "microwave": 30, "kettle": 5,
}  # fmt: skip


class Cycle(NamedTuple):
    on: bool
    ended_at: float | None  # Set only in the one call in which `finishes` should fire.
    wake: float | None


def follow(sensor: Sensor, memory: dict[str, Any], now: float, value: float | None) -> Cycle:
    """Take in the sensor's latest value."""
    if value is None or sensor.kind == "climate":
        return Cycle(memory.get("on", False), None, None)
    if value > (sensor.on_above or 0.15):
        memory.update(on=True)
        memory.pop("quiet_at", None)
    elif memory.get("on"):
        due = memory.setdefault("quiet_at", now) + LONGEST_PAUSE_S[sensor.appliance or "kettle"]
        if now < due:
            return Cycle(True, None, due)
        memory["on"] = False
        return Cycle(False, memory.pop("quiet_at"), None)
    return Cycle(memory.get("on", False), None, None)
