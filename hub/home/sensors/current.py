"""What an appliance draws, from a clamp on a converter or from a plug."""

from dataclasses import dataclass
from typing import ClassVar

from hub.home import keys
from hub.home.keys import key
from hub.home.problems import Mistake, quoted
from hub.home.sensors.base import APPLIANCES, Channel, Claim, KeyCheck
from hub.home.sensors.on_topic import (
    AMOUNTS_WITHIN_S,
    OFTEN_S,
    OnTopic,
    unit_among,
)

ADC_CHANNELS = {"mcp3008": 8, "ads1115": 4}
ADC_ADDRESSES = {"mcp3008": (0, 1), "ads1115": (0x48, 0x49, 0x4A, 0x4B)}
read_unit = unit_among("A, mA, W or kW", {"amps": "a", "watt": "w", "watts": "w"})


def read_address(value: object) -> int:
    """A converter's I2C address or chip select, in decimal or as 0x48."""
    try:
        return int(str(value), 0)
    except ValueError:
        raise Mistake(f"{quoted(value)} is not an address. Write it like 0x48, or 1.") from None


@dataclass(frozen=True)
class CurrentSensor(OnTopic):
    kind: str = "current"
    appliance: str | None = key(keys.one_of(APPLIANCES))
    on_above: float | None = key(keys.number(0, 1000))
    adc: str | None = key(keys.one_of(ADC_CHANNELS))
    channel: int = key(keys.whole(0, 7), 0, needs="adc")
    address: int | None = key(read_address, needs="adc")
    amps_per_volt: float = key(keys.number(0.1, 1000), 30.0, needs="adc")
    noise_floor: float | None = key(keys.number(0, 100), needs="adc topic bthome")
    unit: str | None = key(read_unit, needs="topic")
    volts: float = key(keys.number(1, 1000), 230.0, needs="topic bthome")
    reports_within_s: ClassVar = AMOUNTS_WITHIN_S | {"shelly": OFTEN_S}
    refusals: ClassVar = {
        "pin": 'a pin cannot measure current. Use adc = "mcp3008" and channel = 0.'
    }

    @property
    def channels(self) -> tuple[Channel, ...]:
        return (Channel(self.name, "current", self, "A"),)

    @property
    def adc_address(self) -> int:
        """The MCP3008's chip select, or the ADS1115's I2C address."""
        return ADC_ADDRESSES[self.adc or "mcp3008"][0] if self.address is None else self.address

    @property
    def claims(self) -> tuple[Claim, ...]:
        return (self.node, self.adc, self.adc_address, self.channel), (self.node, self.adc)

    def check(self, check: KeyCheck) -> None:
        """Complain of an address or a channel that the converter lacks, or that is taken."""
        super().check(check)
        if not (adc := self.adc):
            return
        if self.adc_address not in ADC_ADDRESSES[adc]:
            choices = "0 or 1, for CE0 or CE1" if adc == "mcp3008" else "0x48 to 0x4B"
            check.complain("address", f"an {adc.upper()} cannot be there. Give {choices}.")
        if self.channel >= ADC_CHANNELS[adc]:
            text = f"an {adc.upper()} has no such channel. Give 0 to {ADC_CHANNELS[adc] - 1}."
            check.complain("channel", text)
        elif (owner := check.owners[self.claims[0]]) != self.name:
            text = f"channel {self.channel} belongs to {owner}. Pick a free channel."
            check.complain("channel", text)
