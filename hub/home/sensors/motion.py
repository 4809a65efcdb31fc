"""Something that is on while it senses someone."""

from dataclasses import dataclass
from typing import ClassVar

from hub.home.keys import key
from hub.home.sensors.on_pin import OnOff
from hub.home.sensors.on_topic import DAILY_S, OFTEN_S
from hub.home.times import read_duration


@dataclass(frozen=True)
class MotionSensor(OnOff):
    kind: str = "motion"
    off_after: int | None = key(read_duration, needs="topic bthome")
    reports_within_s: ClassVar = {"zigbee2mqtt": DAILY_S, "tasmota": OFTEN_S, "shelly": DAILY_S}

    @property
    def resistor(self) -> str:
        return self.pull or "down"  # It drives its pin high.
