"""A thermometer, which may give the humidity and the state of the air too."""

from dataclasses import dataclass
from typing import ClassVar

from hub.home import keys
from hub.home.keys import key
from hub.home.sensors.base import APPLIANCES, Channel, KeyCheck
from hub.home.sensors.on_pin import OnPin
from hub.home.sensors.on_topic import (
    AMOUNTS_WITHIN_S,
    read_path,
    read_topic,
    unit_among,
)

read_unit = unit_among("C or F", {"celsius": "c", "fahrenheit": "f"})
# Makers give VOC in ppb, in µg/m³ or as an index, and do not say which.
AIR = {"co2": "ppm", "voc": "", "pm25": "µg/m³", "illuminance": "lx", "pressure": "hPa"}


@dataclass(frozen=True)
class ClimateSensor(OnPin):
    kind: str = "climate"
    appliance: str | None = key(keys.one_of(APPLIANCES))
    model: str = key(keys.one_of(("dht11", "dht22")), "dht22", needs="pin")
    unit: str | None = key(read_unit, needs="topic")
    humidity_topic: str | None = key(read_topic, needs="topic")
    humidity_path: tuple[str, ...] | None = key(read_path, needs="topic bthome")
    extra_units: ClassVar = AIR | OnPin.extra_units
    reports_within_s: ClassVar = AMOUNTS_WITHIN_S

    @property
    def channels(self) -> tuple[Channel, ...]:
        units = {"temperature": "°C", "humidity": "%"}
        return tuple(Channel(f"{self.name}.{part}", "number", self, units[part]) for part in units)

    def check(self, check: KeyCheck) -> None:
        if self.appliance not in (None, "stove"):
            check.complain("appliance", self.refusals["appliance"])
        super().check(check)
