"""The [sensors.NAME] tables of home.toml."""

import re
from dataclasses import dataclass

from hub.home import keys
from hub.home.document import Document
from hub.home.keys import key
from hub.home.problems import Mistake, quoted
from hub.home.times import read_duration

KINDS = ("contact", "motion", "climate", "current", "button")
SWITCHES = ("contact", "motion", "button")
APPLIANCES = ("washer", "dishwasher", "dryer", "microwave", "kettle", "stove")
PRESETS = ("zigbee2mqtt", "tasmota", "shelly", "esphome")
UNITS = {"current": ("a", "ma", "w", "kw"), "climate": ("c", "f")}
MAIN_NODE = "main"
HEARTBEAT_S = 60
DEFAULT_ON_ABOVE = 0.5

SPI_PINS = {7: "CE1", 8: "CE0", 9: "MISO", 10: "MOSI", 11: "SCLK"}
I2C_PINS = {2: "SDA", 3: "SCL"}
EEPROM_PINS = (0, 1)
ADC_CHANNELS = {"mcp3008": 8, "ads1115": 4}
ADC_ADDRESSES = {"mcp3008": (0, 1), "ads1115": (0x48, 0x49, 0x4A, 0x4B)}

# Battery devices check in about once a day. None: it speaks only on change, so silence means
# nothing, and its last will says when it has gone.
_DAILY_S, _OFTEN_S = 25 * 3600, 15 * 60
_PRESET_SILENCE_S: dict[str, dict[str, int]] = {
    "zigbee2mqtt": dict.fromkeys(KINDS, _DAILY_S),
    "tasmota": dict.fromkeys(("contact", "motion", "climate", "current"), _OFTEN_S),
    "shelly": {"contact": _DAILY_S, "motion": _DAILY_S, "climate": _DAILY_S, "current": _OFTEN_S},
    "esphome": {"climate": _OFTEN_S, "current": _OFTEN_S},
}

# For each key: the kinds that it fits, and the keys of which it needs one.
_FITS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "on_above": (("current",), ()),
    "means": (("button",), ()),
    "pin": ((*SWITCHES, "climate"), ()),
    "gpio_chip": (SWITCHES, ("pin",)),
    "pull": (SWITCHES, ("pin",)),
    "debounce_ms": (SWITCHES, ("pin",)),
    "invert": (SWITCHES, ("pin", "topic")),
    "model": (("climate",), ("pin",)),
    "adc": (("current",), ()),
    "channel": (("current",), ("adc",)),
    "address": (("current",), ("adc",)),
    "amps_per_volt": (("current",), ("adc",)),
    "noise_floor": (("current",), ("adc", "topic")),
    "preset": (KINDS, ("topic",)),
    "path": (KINDS, ("topic",)),
    "unit": (("current", "climate"), ("topic",)),
    "volts": (("current",), ("topic",)),
    "humidity_topic": (("climate",), ("topic",)),
    "humidity_path": (("climate",), ("topic",)),
}


def read_pin(value: object) -> int:
    found = re.fullmatch(r"(?:gpio|bcm)?\s*([0-9]{1,2})", str(value).strip().lower())
    if not found or int(found[1]) > 27:
        raise Mistake(
            f"{quoted(value)} is not a GPIO number. Give 0 to 27, not the place on the header; "
            "`nudgehub wiring` shows both."
        )
    return int(found[1])


def read_chip(value: object) -> str:
    """A chip's number, however it is written, or else its label."""
    return re.sub(r"^(/dev/)?gpiochip(?=[0-9]+$)", "", keys.text(str(value)))


def read_address(value: object) -> int:
    try:
        return int(str(value), 0)
    except ValueError:
        raise Mistake(f"{quoted(value)} is not an address. Write it like 0x48, or 1.") from None


def read_topic(value: object) -> str:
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


def read_unit(value: object) -> str:
    word = str(value).strip().lower().lstrip("°")
    spelt = {"amps": "a", "watt": "w", "watts": "w", "celsius": "c", "fahrenheit": "f"}
    return keys.one_of((*UNITS["current"], *UNITS["climate"]))(spelt.get(word, word))


@dataclass(frozen=True, slots=True)
class Sensor:
    name: str
    kind: str = key(keys.one_of(KINDS), "")
    room: str | None = key(keys.name)
    role: str | None = key(keys.one_of(("entrance", "bed", "table", "seat")))
    aliases: tuple[str, ...] = key(keys.several(keys.text), ())
    node: str = key(keys.name, MAIN_NODE)
    stale_after: int | None = key(read_duration)
    appliance: str | None = key(keys.one_of(APPLIANCES))
    on_above: float | None = key(keys.number(0, 1000))
    means: str | None = key(keys.one_of(("done",)))
    # On a pin
    pin: int | None = key(read_pin)
    gpio_chip: str | None = key(read_chip)
    pull: str | None = key(keys.one_of(("up", "down", "none")))
    invert: bool = key(keys.yes_no, False)
    debounce_ms: int | None = key(keys.whole(0, 2000))
    model: str = key(keys.one_of(("dht11", "dht22")), "dht22")
    # On a converter
    adc: str | None = key(keys.one_of(ADC_CHANNELS))
    channel: int = key(keys.whole(0, 7), 0)
    address: int | None = key(read_address)
    amps_per_volt: float = key(keys.number(0.1, 1000), 30.0)
    noise_floor: float | None = key(keys.number(0, 100))
    # On someone else's topic
    topic: str | None = key(read_topic)
    preset: str | None = key(keys.one_of(PRESETS))
    path: tuple[str, ...] | None = key(read_path)
    unit: str | None = key(read_unit)
    volts: float = key(keys.number(1, 1000), 230.0)
    humidity_topic: str | None = key(read_topic)
    humidity_path: tuple[str, ...] | None = key(read_path)

    @property
    def wired(self) -> bool:
        return self.pin is not None or self.adc is not None

    @property
    def served(self) -> bool:
        """Whether the sensors service publishes its readings, rather than some other tool."""
        return self.wired or self.topic is not None

    @property
    def silence_limit_s(self) -> int | None:
        """How long it may say nothing before it counts as unknown."""
        usual = _PRESET_SILENCE_S.get(self.preset or "", {}).get(self.kind)
        return self.stale_after or (3 * HEARTBEAT_S if self.wired else usual)

    @property
    def resistor(self) -> str:
        """A switch closes to ground; a motion sensor drives its pin high."""
        return self.pull or ("down" if self.kind == "motion" else "up")

    @property
    def adc_address(self) -> int:
        """The MCP3008's chip select, or the ADS1115's I2C address."""
        return ADC_ADDRESSES[self.adc or "mcp3008"][0] if self.address is None else self.address


def check_sensors(sensors: dict[str, Sensor], document: Document) -> None:
    """Complain of keys that are each valid but do not go together."""
    for sensor in sensors.values():
        given = document.data["sensors"][sensor.name]
        if sensor.kind and isinstance(given, dict):
            _check_keys(sensor, set(given), document)
    wired = [sensor for sensor in sensors.values() if sensor.wired]
    _check_pins(wired, document)
    _check_converters(wired, document)


def _check_keys(sensor: Sensor, given: set[str], document: Document) -> None:
    def complain(name: str, text: str, *, warning: bool = False) -> None:
        document.complain(("sensors", sensor.name, name), text, warning=warning)

    hob = sensor.kind == "climate" and sensor.appliance == "stove"
    if sensor.appliance and sensor.kind != "current" and not hob:
        complain(
            "appliance",
            "only a current sensor, or a climate sensor above a stove, can follow an "
            "appliance. Remove the key or change the kind.",
        )
    for name in sorted(given.intersection(_FITS)):
        kinds, needs = _FITS[name]
        if name == "pin" and sensor.kind == "current":
            complain(name, 'a pin cannot measure current. Use adc = "mcp3008" and channel = 0.')
        elif sensor.kind not in kinds:
            fitting = " or ".join(kinds)
            complain(name, f"this is only for a {fitting} sensor. Remove it or change the kind.")
        elif needs and not given.intersection(needs):
            # Only a warning, so that a sensor can be taken off by commenting out one line.
            missing = " or ".join(needs)
            complain(name, f"it does nothing without {missing}. Add that.", warning=True)
    if sensor.wired and sensor.topic:
        complain("topic", "a sensor is either wired or on a topic. Keep one.")
    if sensor.unit and sensor.unit not in UNITS.get(sensor.kind, (sensor.unit,)):
        choices = "A, mA, W or kW" if sensor.kind == "current" else "C or F"
        complain("unit", f"this is no unit for a {sensor.kind} sensor. Use {choices}.")
    zigbee = sensor.kind == "contact" and (sensor.topic or "").startswith("zigbee2mqtt/")
    if zigbee and not given.intersection(("preset", "invert")):
        text = 'Zigbee2MQTT says true when closed. Add preset = "zigbee2mqtt".'
        complain("topic", text, warning=True)
    if sensor.wired and sensor.stale_after and sensor.stale_after <= HEARTBEAT_S:
        complain(
            "stale_after",
            f"a steady sensor reports every {HEARTBEAT_S} s, so this one would keep turning "
            'unknown. Give at least "2 min".',
            warning=True,
        )


def _check_pins(wired: list[Sensor], document: Document) -> None:
    converters = {(sensor.node, sensor.adc): sensor.name for sensor in wired}
    owners: dict[tuple[str, str | None, int], str] = {}
    for sensor in wired:
        if (pin := sensor.pin) is None:
            continue
        path = ("sensors", sensor.name, "pin")
        owner = owners.setdefault((sensor.node, sensor.gpio_chip, pin), sensor.name)
        bus, adc = ("SPI", "mcp3008") if pin in SPI_PINS else ("I2C", "ads1115")
        if owner != sensor.name:
            document.complain(path, f"GPIO{pin} belongs to {owner}. Pick a free pin.")
        elif sensor.gpio_chip:
            continue  # Another chip has other pins.
        elif pin in I2C_PINS and sensor.resistor != "up":
            document.complain(path, f"GPIO{pin} has a fixed pull-up resistor. Pick another pin.")
        elif pin in SPI_PINS or pin in I2C_PINS:
            user = converters.get((sensor.node, adc))
            why = f"which the {adc.upper()} of {user} needs" if user else "if that is switched on"
            text = f"GPIO{pin} belongs to {bus}, {why}. Pick a free pin."
            document.complain(path, text, warning=not user)
        elif pin in EEPROM_PINS:
            text = f"GPIO{pin} is kept for add-on boards. Pick a free pin."
            document.complain(path, text, warning=True)


def _check_converters(wired: list[Sensor], document: Document) -> None:
    owners: dict[tuple[str, str, int, int], str] = {}
    for sensor in wired:
        if not (adc := sensor.adc):
            continue
        path = ("sensors", sensor.name)
        owner = owners.setdefault(
            (sensor.node, adc, sensor.adc_address, sensor.channel), sensor.name
        )
        if sensor.adc_address not in ADC_ADDRESSES[adc]:
            choices = "0 or 1, for CE0 or CE1" if adc == "mcp3008" else "0x48 to 0x4B"
            text = f"an {adc.upper()} cannot be there. Give {choices}."
            document.complain((*path, "address"), text)
        if sensor.channel >= ADC_CHANNELS[adc]:
            text = f"an {adc.upper()} has no such channel. Give 0 to {ADC_CHANNELS[adc] - 1}."
            document.complain((*path, "channel"), text)
        elif owner != sensor.name:
            text = f"channel {sensor.channel} belongs to {owner}. Pick a free channel."
            document.complain((*path, "channel"), text)
