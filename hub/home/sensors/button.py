"""A doorbell, or a button that answers a nudge or calls for help."""

from dataclasses import dataclass
from typing import ClassVar

from hub.home import keys
from hub.home.keys import key
from hub.home.sensors.on_pin import OnOff


@dataclass(frozen=True)
class ButtonSensor(OnOff):
    kind: str = "button"
    means: str | None = key(keys.one_of(("done", "help")))
    words: ClassVar = ("released", "pressed")
