"""What every kind of sensor has, and what a kind may add."""

from dataclasses import dataclass, fields
from typing import ClassVar, NamedTuple

from hub.home import keys
from hub.home.document import Document
from hub.home.keys import key
from hub.home.times import read_duration

MAIN_NODE = "main"
HEARTBEAT_S = 60
DEFAULT_ON_ABOVE = 0.5
APPLIANCES = ("washer", "dishwasher", "dryer", "microwave", "kettle", "stove")
BATTERY = "battery"
LOW_BATTERY = 15  # Per cent. A coin cell has some weeks left at that.
KINDS: dict[str, type["Sensor"]] = {}
Claim = tuple[object, ...]  # A pin or converter of one board.


class Channel(NamedTuple):
    """One named value of the house: `front_door`, `bedroom.humidity`, `vacation`."""

    name: str
    kind: str  # contact, motion, button, current, number, alarm, switch or flag
    sensor: "Sensor | None" = None  # Flags and the weather have none.
    unit: str = ""

    @property
    def words(self) -> tuple[str, str]:
        """The words for false and true, such as "closed" and "open"."""
        return (self.sensor or Sensor).words

    @property
    def part(self) -> str:
        """`humidity` of `bedroom.humidity`, and nothing of `front_door`."""
        return self.name.partition(".")[2]

    @property
    def extra(self) -> bool:
        """Whether only some devices give this channel, so that it is hidden until heard."""
        return self.sensor is not None and self.part in self.sensor.extra_units

    @property
    def numeric(self) -> bool:
        return self.kind in ("current", "number")


class KeyCheck:
    """What a sensor's checks work with: the keys `given`, and the first owner of each claim."""

    def __init__(self, document: Document, name: str, owners: dict[Claim, str]) -> None:
        self._document = document
        self._name = name
        self.owners = owners
        self.given = set(document.data["sensors"][name])

    def complain(self, key: str, text: str, *, warning: bool = False) -> None:
        self._document.complain(("sensors", self._name, key), text, warning=warning)


@dataclass(frozen=True)
class Sensor:
    """A subclass that sets `kind` is a kind of sensor, and its `key` fields are its keys."""

    name: str
    kind: str = key(lambda value: keys.one_of(KINDS)(value), "")
    room: str | None = key(keys.name)
    role: str | None = key(keys.one_of(("entrance", "bed", "table", "seat")))
    aliases: tuple[str, ...] = key(keys.several(keys.text), ())
    display_name: str | None = key(keys.short_text)
    node: str = key(keys.name, MAIN_NODE)
    stale_after: int | None = key(read_duration)
    # The hub asks these of any sensor. They are keys only of the kinds that declare them again.
    appliance: str | None = None
    on_above: float | None = None
    means: str | None = None
    pin: int | None = None
    adc: str | None = None
    topic: str | None = None
    bthome: str | None = None
    bthome_key: str | None = None

    words: ClassVar[tuple[str, str]] = ("off", "on")  # For false and true.
    extra_units: ClassVar[dict[str, str]] = {BATTERY: "%"}  # By part.
    # For another kind's key, where there is more to say than whose it is.
    refusals: ClassVar[dict[str, str]] = {
        "appliance": "only a current sensor, or a climate sensor above a stove, can follow an "
        "appliance. Remove the key or change the kind."
    }

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @property
    def channels(self) -> tuple[Channel, ...]:
        """The values that the sensor always gives, the main one first."""
        return (Channel(self.name, self.kind, self),)

    @property
    def extras(self) -> tuple[Channel, ...]:
        """What someone else's device may give besides its `channels`."""
        units = {} if self.wired else self.extra_units
        return tuple(Channel(f"{self.name}.{part}", "number", self, units[part]) for part in units)

    @property
    def amps_when_on(self) -> float:
        """The current above which its appliance counts as on."""
        return DEFAULT_ON_ABOVE if self.on_above is None else self.on_above

    @property
    def wired(self) -> bool:
        return self.pin is not None or self.adc is not None

    @property
    def served(self) -> bool:
        """Whether the sensors service publishes its readings, rather than some other tool."""
        return self.wired or self.topic is not None or self.bthome is not None

    @property
    def silence_limit_s(self) -> int | None:
        """How long it may say nothing before it counts as unknown."""
        return self.stale_after or (3 * HEARTBEAT_S if self.wired else None)

    @property
    def claims(self) -> tuple[Claim, ...]:
        """The pins or converter inputs that the sensor takes up, to find two on the same one."""
        return ()

    def check(self, check: KeyCheck) -> None:
        """Complain of keys that do not go together. A kind adds its own checks to these."""
        for field in fields(self):
            needs = field.metadata.get("needs")
            if needs and field.name in check.given and check.given.isdisjoint(needs):
                # Only a warning, so that a sensor can be taken off by commenting out one line.
                text = f"it does nothing without {' or '.join(needs)}. Add that."
                check.complain(field.name, text, warning=True)
        if self.wired and self.topic:
            check.complain("topic", "a sensor is either wired or on a topic. Keep one.")
        if self.bthome and (self.wired or self.topic):
            other = "wired" if self.wired else "on a topic"
            check.complain("bthome", f"a sensor is either {other} or on Bluetooth. Keep one.")
        if self.wired and self.stale_after and self.stale_after <= HEARTBEAT_S:
            text = f"a steady sensor reports every {HEARTBEAT_S} s, so this one would keep turning"
            check.complain("stale_after", f'{text} unknown. Give at least "2 min".', warning=True)
