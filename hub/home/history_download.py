"""Home Assistant's history download: its entities matched to our channels, its states to values."""

import re
from collections.abc import Iterable, Iterator

from hub.home.model import Channel, Home, Value
from hub.home.problems import Mistake
from hub.home.sensors.current import CurrentSensor
from hub.home.values import UNKNOWN_WORDS, read_value

_ENTITY = re.compile(r"(?<![\w.])([a-z_]+\.\w+)(?![\w.])", re.ASCII)
# What Home Assistant adds to a device's name, by part or else by kind, the likeliest first.
_ENDINGS = {
    "contact": "contact opening door window",
    "motion": "occupancy motion presence",
    "button": "action button",
    "current": "current power",
    "alarm": "smoke water_leak moisture gas carbon_monoxide alarm",
    "battery": "battery battery_level",
    "co2": "co2 carbon_dioxide",
    "voc": "voc voc_index",
    "pm25": "pm25 pm2_5",
    "illuminance": "illuminance_lux illuminance",
    "pressure": "pressure atmospheric_pressure",
}
_DOMAINS = dict.fromkeys(("current", "number"), "sensor number input_number") | {
    "button": "binary_sensor event sensor input_button",
    "switch": "binary_sensor input_boolean switch light fan",
}


class Download:
    """Reads the rows of one history download.

    Entities that no sensor is named like are listed in `unmatched`, and their rows are left out.
    """

    def __init__(self, text: str, home: Home) -> None:
        entities = sorted({found[1] for found in _ENTITY.finditer(text)})
        self._channels: dict[str, Channel] = {}
        for channel in home.channels.values():
            free = [entity for entity in entities if entity not in self._channels]
            if entity := next(_named_like(channel, free), None):
                self._channels[entity] = channel
        self.unmatched = [entity for entity in entities if entity not in self._channels]
        self._pressed: dict[str, str] = {}

    def read(self, entity: str, state: str) -> tuple[str, Value] | None:
        """The channel and its value, or None for a row that is not ours."""
        if not (channel := self._channels.get(entity.strip())):
            return None
        word = state.strip().lower()
        sensor = channel.sensor
        if channel.kind == "button":
            return channel.name, self._is_press(entity, word)
        value = read_value(channel, word or None)
        if value is None or isinstance(value, bool):
            return channel.name, value
        # The file gives no units, so the names and home.toml must.
        unit = getattr(sensor, "unit", None)
        if channel.kind == "current" and isinstance(sensor, CurrentSensor):
            unit = "w" if entity.endswith("_power") and unit != "kw" else unit
            unit = "a" if entity.endswith("_current") and unit != "ma" else unit
            per_amp = {"ma": 1e3, "w": sensor.volts, "kw": sensor.volts / 1e3}
            value = round(abs(value) / per_amp.get(unit or "a", 1), 3)
        elif channel.part == "temperature" and unit == "f":
            value = round((value - 32) / 1.8, 2)
        return channel.name, value

    def _is_press(self, entity: str, word: str) -> bool:
        """Whether a button entity's state `word` stands for a new press."""
        if word == "unknown":  # It has never been pressed.
            self._pressed.setdefault(entity, "")
        if word in ("", "off", *UNKNOWN_WORDS) or "release" in word:
            return False
        if not word[0].isdigit() or ":" not in word:
            return True
        # An event's state is the time of its latest press, so the first row is from before.
        before = self._pressed.get(entity)
        self._pressed[entity] = word
        return before not in (None, word)

    def refusal(self, file: str) -> Mistake:
        """The Mistake for a download in which no entity matches a sensor."""
        return Mistake(
            f"{file}: no sensor in home.toml is named like {', '.join(self.unmatched[:5])}. Give "
            "each sensor its entity's name after the dot, or put the entity in its aliases."
        )


def _named_like(channel: Channel, entities: Iterable[str]) -> Iterator[str]:
    """The entities that could be this channel, the best first."""
    sensor = channel.sensor
    by_name: dict[str, str] = {}
    for entity in entities:
        domain, _, name = entity.partition(".")
        # A plug's relay is not its meter, nor is a room's light its motion sensor.
        if domain in _DOMAINS.get(channel.kind, "binary_sensor input_boolean").split():
            by_name.setdefault(name, entity)
        by_name[_slug(entity)] = entity  # An alias may name any entity in full.
    names = [channel.name.replace(".", "_")]
    if sensor:
        device = (sensor.topic or "").removeprefix("zigbee2mqtt/")
        names = [*sensor.aliases, sensor.name, device]
    words = _ENDINGS.get(channel.part or channel.kind, channel.part) if sensor else ""
    endings = [f"_{word}" for word in words.split()]
    bare = [""] if not sensor or channel == sensor.channels[0] else []
    for ending in [*endings, *bare] if channel.part else [*bare, *endings]:
        for name in map(_slug, names):
            # A sensor called dryer_current or porch_temperature already has its ending.
            stem = re.sub(r"_(current|climate|temperature)$", "", name) if ending else name
            yield from (by_name[n + ending] for n in (name, stem) if n + ending in by_name)


def _slug(name: str) -> str:
    """A name as Home Assistant would spell it in an entity id: "Front door" is front_door."""
    return "_".join(re.findall(r"[^\W_]+", name.lower()))
