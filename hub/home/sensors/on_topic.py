"""The keys of a sensor that speaks on someone else's topic, or over Bluetooth."""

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
    "bthome": DAILY_S,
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


def read_bthome_address(value: object) -> str:
    """A Bluetooth address as "A4:C1:38:0B:5E:ED", in whatever case and with whatever separators."""
    digits = re.sub(r"[\s:-]", "", str(value)).upper()
    if not re.fullmatch(r"[0-9A-F]{12}", digits):
        # It is not quoted, since it may be the device's key in the wrong place.
        raise Mistake(
            'this is not a Bluetooth address. Write it like "A4:C1:38:0B:5E:ED"; '
            "`nudgehub discover` lists those within reach."
        )
    return ":".join(re.findall("..", digits))


def read_bthome_key(value: object) -> str:
    """A BTHome encryption key, as 32 hexadecimal digits in lower case."""
    digits = re.sub(r"[\s:-]", "", str(value)).lower()
    if not re.fullmatch(r"[0-9a-f]{32}", digits):
        raise Mistake("a key has 32 characters, 0 to 9 and a to f. Copy it from the maker's app.")
    return digits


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
    """A sensor that may be read from the MQTT topic of another device, or from its broadcasts."""

    topic: str | None = key(read_topic)
    preset: str | None = key(keys.one_of(PRESETS), needs="topic")
    path: tuple[str, ...] | None = key(read_path, needs="topic bthome")
    bthome: str | None = key(read_bthome_address)
    bthome_key: str | None = key(read_bthome_key, secret=True, needs="bthome")

    # A preset that is left out speaks only on change, and its last will says when it has gone.
    reports_within_s: ClassVar[dict[str, int]] = {"zigbee2mqtt": DAILY_S}

    @property
    def silence_limit_s(self) -> int | None:
        source = "bthome" if self.bthome else self.preset
        return super().silence_limit_s or self.reports_within_s.get(source or "")
