"""The keys of a sensor that may be on a pin instead of a topic."""

import re
from dataclasses import dataclass

from hub.home import keys
from hub.home.keys import key
from hub.home.problems import Mistake, quoted
from hub.home.sensors.base import Claim, KeyCheck
from hub.home.sensors.on_topic import OnTopic

SPI_PINS = {7: "CE1", 8: "CE0", 9: "MISO", 10: "MOSI", 11: "SCLK"}
I2C_PINS = {2: "SDA", 3: "SCL"}
EEPROM_PINS = (0, 1)


def read_pin(value: object) -> int:
    """A GPIO number from 0 to 27, from 17, "GPIO17" or "BCM 17"."""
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


def read_word(value: object) -> str:
    """One of `on_words` or `off_words`, in lower case. A whole number counts as a word."""
    return keys.text(str(value) if isinstance(value, int) else value).lower()


@dataclass(frozen=True)
class OnPin(OnTopic):
    """A sensor that may be wired to a GPIO pin."""

    pin: int | None = key(read_pin)
    gpio_chip: str | None = None

    @property
    def resistor(self) -> str:
        """The pull resistor that its pin needs: "up", "down" or "none"."""
        return "up"

    @property
    def claims(self) -> tuple[Claim, ...]:
        return ((self.node, self.gpio_chip, self.pin),)

    def check(self, check: KeyCheck) -> None:
        """Complain of a pin that another sensor, a bus or an add-on board needs."""
        super().check(check)
        if (pin := self.pin) is None:
            return
        if (owner := check.owners[self.claims[0]]) != self.name:
            check.complain("pin", f"GPIO{pin} belongs to {owner}. Pick a free pin.")
        elif self.gpio_chip:
            return  # Another chip has other pins.
        elif pin in I2C_PINS and self.resistor != "up":
            check.complain("pin", f"GPIO{pin} has a fixed pull-up resistor. Pick another pin.")
        elif pin in SPI_PINS or pin in I2C_PINS:
            bus, adc = ("SPI", "mcp3008") if pin in SPI_PINS else ("I2C", "ads1115")
            user = check.owners.get((self.node, adc))
            why = f"which the {adc.upper()} of {user} needs" if user else "if that is switched on"
            text = f"GPIO{pin} belongs to {bus}, {why}. Pick a free pin."
            check.complain("pin", text, warning=not user)
        elif pin in EEPROM_PINS:
            text = f"GPIO{pin} is kept for add-on boards. Pick a free pin."
            check.complain("pin", text, warning=True)


@dataclass(frozen=True)
class OnOff(OnPin):
    """A sensor with two states. On a pin, it is a switch that closes to ground."""

    gpio_chip: str | None = key(read_chip, needs="pin")
    pull: str | None = key(keys.one_of(("up", "down", "none")), needs="pin")
    debounce_ms: int | None = key(keys.whole(0, 2000), needs="pin")
    invert: bool = key(keys.yes_no, False, needs="pin topic bthome")
    on_words: tuple[str, ...] = key(keys.several(read_word), (), needs="topic bthome")
    off_words: tuple[str, ...] = key(keys.several(read_word), (), needs="topic bthome")

    @property
    def resistor(self) -> str:
        return self.pull or "up"

    @property
    def has_fixed_meaning(self) -> bool:
        """Whether its protocol says which value is open or sounding. A bare input's does not."""
        if self.path or self.on_words or self.off_words:
            return False
        if self.preset == "shelly":
            return self.kind == "alarm" or str(self.topic).endswith("/sensor/state")
        return self.preset == "zigbee2mqtt" or self.bthome is not None

    @property
    def is_inverted(self) -> bool:
        """Whether the hub reads it the other way round."""
        return self.invert
