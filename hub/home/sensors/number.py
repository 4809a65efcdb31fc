"""Any other amount: a tank's level, soil moisture, a weight."""

from dataclasses import dataclass
from typing import ClassVar

from hub.home import keys
from hub.home.keys import key
from hub.home.problems import Mistake, quoted
from hub.home.sensors.base import Channel
from hub.home.sensors.on_topic import AMOUNTS_WITHIN_S, OnTopic

MAX_UNIT_CHARS = 16


def read_unit(value: object) -> str:
    """A short label for the unit of a number sensor."""
    unit = keys.text(value)
    if len(unit) > MAX_UNIT_CHARS or not unit.isprintable():
        raise Mistake(f'{quoted(value)} is not a unit. Give a short one, like "ppm" or "cm".')
    return unit


@dataclass(frozen=True)
class NumberSensor(OnTopic):
    kind: str = "number"
    unit: str = key(read_unit, "")  # Only a label: nothing is converted.
    reports_within_s: ClassVar = AMOUNTS_WITHIN_S

    @property
    def channels(self) -> tuple[Channel, ...]:
        return (Channel(self.name, "number", self, self.unit),)
