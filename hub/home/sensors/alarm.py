"""A detector of smoke, a leak or gas, which is on while it sounds."""

import re
from dataclasses import dataclass, replace
from typing import ClassVar

from hub.home import keys
from hub.home.keys import key
from hub.home.sensors.base import KeyCheck
from hub.home.sensors.on_pin import OnOff
from hub.home.sensors.on_topic import DAILY_S, OFTEN_S

DANGERS = ("smoke", "carbon_monoxide", "gas", "water", "other")
# The words that give a danger away. The first that matches wins, so a "gas leak" is gas.
_WORDS = (
    ("smoke", "smoke", "煙"),
    ("carbon_monoxide", "co|monoxide", "一酸化炭素"),
    ("gas", "gas|lpg|methane|propane", "ガス"),
    ("water", "leak|leakage|flood|water(?! heater| boiler)", "漏水|水漏れ|水もれ|浸水"),
    ("smoke", "fire", "火災|火事"),
)


def danger_named_in(text: str) -> str | None:
    """The danger that a name, a topic or a JSON key speaks of: "water" for "sink/water_leak"."""
    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).lower()
    for danger, english, japanese in _WORDS:
        # A number may follow, as in "smoke2", but CO2 is another gas.
        if re.search(rf"(?<![a-z])(?!co2)({english})(?![a-z])|{japanese}", words):
            return danger
    return None


@dataclass(frozen=True)
class AlarmSensor(OnOff):
    kind: str = "alarm"
    detects: str | None = key(keys.one_of(DANGERS))
    reports_within_s: ClassVar = {"zigbee2mqtt": DAILY_S, "tasmota": OFTEN_S, "shelly": DAILY_S}

    @property
    def danger(self) -> str:
        """One of DANGERS: its `detects` key, or else what its path, names or topic suggest."""
        clues = (" ".join(self.path or ()), self.name, *self.aliases, self.topic or "")
        return self.detects or next(filter(None, map(danger_named_in, clues)), "other")

    @property
    def has_fixed_meaning(self) -> bool:
        """That also holds for a detector whose `path` picks a danger, such as "smoke"."""
        if self.path and danger_named_in(" ".join(self.path)):
            return replace(self, path=None).has_fixed_meaning
        return super().has_fixed_meaning

    @property
    def is_inverted(self) -> bool:
        """Never for a detector that says "smoke" itself: a fire would pass for the all-clear."""
        return self.invert and not self.has_fixed_meaning

    def check(self, check: KeyCheck) -> None:
        super().check(check)
        if self.invert and not self.is_inverted:
            text = (
                "this detector says itself whether it is sounding, and inverted it would be silent "
                "in a danger. The hub ignores the key. Remove it."
            )
            check.complain("invert", text, warning=True)
