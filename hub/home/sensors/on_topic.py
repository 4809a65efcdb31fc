"""The keys of a sensor that speaks on someone else's topic."""

import re
from dataclasses import dataclass
from typing import ClassVar

from hub.home import keys
from hub.home.keys import key
from hub.home.problems import Mistake, quoted
from hub.home.sensors.base import Sensor

PRESETS = ("zigbee2mqtt", "tasmota", "shelly", "esphome")
DAILY_S = 25 * 3600  # Battery devices check in about once a day.
OFTEN_S = 15 * 60
AMOUNTS_WITHIN_S = {
    "zigbee2mqtt": DAILY_S,
    "shelly": DAILY_S,
    "tasmota": OFTEN_S,
    "esphome": OFTEN_S,
}


def read_topic(value: object) -> str:
    """One MQTT topic, with no wildcard, and outside the hub's own."""
    topic = keys.text(value)
    if "#" in topic or "+" in topic or not topic.isprintable():
        raise Mistake(
            f"{quoted(value)} is not one topic. Leave out + and #; `nudgehub discover` lists "
            "the topics in use."
        )
    if topic.startswith("nudgehub/"):
        raise Mistake("the hub already listens under nudgehub/. Remove the key.")
    return topic


def read_path(value: object) -> tuple[str, ...]:
    """The steps into a JSON payload, from `ENERGY.Current[0]` or `$.params."switch:0".apower`."""
    text = re.sub(r"^(\$|value_json)(?=[.\[])", "", keys.text(value))
    step = r"""\.?(?:\[?"([^"]+)"\]?|\[?'([^']+)'\]?|\[(\d+)\]|([^.\[\]"'*]+))"""
    if re.sub(step, "", text):
        raise Mistake(f'{quoted(value)} is not a JSON path. Write it like "ENERGY.Current[0]".')
    return tuple("".join(forms) for forms in re.findall(step, text))


def unit_among(choices: str, spellings: dict[str, str]) -> keys.Reader[str]:
    """A reader of one of `choices`, such as "C or F", which gives it in lower case."""

    def read(value: object) -> str:
        word = str(value).strip().lower().lstrip("°")
        if (unit := spellings.get(word, word)) not in re.split(", | or ", choices.lower()):
            raise Mistake(f"{quoted(value)} is no unit for this kind of sensor. Use {choices}.")
        return unit

    return read


@dataclass(frozen=True)
class OnTopic(Sensor):
    """A sensor that may be read from the MQTT topic of another device."""

    topic: str | None = key(read_topic)
    preset: str | None = key(keys.one_of(PRESETS), needs="topic")
    path: tuple[str, ...] | None = key(read_path, needs="topic")

    # A preset that is left out speaks only on change, and its last will says when it has gone.
    reports_within_s: ClassVar[dict[str, int]] = {"zigbee2mqtt": DAILY_S}

    @property
    def silence_limit_s(self) -> int | None:
        return super().silence_limit_s or self.reports_within_s.get(self.preset or "")
