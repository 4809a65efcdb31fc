"""The two analogue-to-digital converters that a clamp can be wired to."""

from abc import ABC, abstractmethod
from typing import Any

from drivers.driver import Board, Fault

SUPPLY_V = 3.3


class Converter(ABC):
    """One input of a converter."""

    name: str
    noise_v: float  # What it reads with no current, on a tidy build.
    pace_s: float  # Between samples. It divides no mains cycle, so samples fall on every phase.
    window_s: float  # A multiple of 100 ms, which is whole cycles at both 50 and 60 Hz.
    averages_s = 0.0  # How long it averages the signal for each result.

    def __init__(self, board: Board, address: int, channel: int) -> None:
        self.board, self.address, self.channel = board, address, channel
        self._device: Any = None

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def volts(self) -> float: ...

    def select(self) -> None:  # noqa: B027 (only some converters need it)
        """Before each window."""

    def close(self) -> None:
        device, self._device = self._device, None
        if device:
            device.close()


class Mcp3008(Converter):
    name, noise_v, pace_s, window_s = "MCP3008", 1.5 * SUPPLY_V / 1024, 0.000437, 0.5

    def open(self) -> None:
        factory = self.board.spi(self.address)
        from gpiozero import MCP3008

        self._device = MCP3008(self.channel, port=0, device=self.address, pin_factory=factory)

    def volts(self) -> float:
        return (int(self._device.raw_value) + 0.5) * SUPPLY_V / 1024


class Ads1115(Converter):
    """Two registers, so it is driven directly: Adafruit's library would bring all of Blinka."""

    name, noise_v, pace_s, window_s, averages_s = "ADS1115", 0.001, 0.000731, 1.0, 1 / 860
    RESULT, SETTINGS = 0, 1
    RANGE_V = 4.096
    # One input against ground, ±4.096 V, continuous, 860 samples a second, no comparator.
    _SETTINGS = 0x4000 | 0x0200 | 0x00E0 | 0x0003

    def open(self) -> None:
        self._device = self.board.i2c()
        self.check_present()

    def check_present(self) -> None:
        try:
            self._device.read_i2c_block_data(self.address, self.SETTINGS, 2)
        except OSError:
            raise Fault(
                f"no ADS1115 answers at {self.address:#x}. Check its power, SDA, SCL and ADDR."
            ) from None

    def select(self) -> None:
        settings = self._SETTINGS | self.channel << 12
        self._device.write_i2c_block_data(self.address, self.SETTINGS, list(settings.to_bytes(2)))
        # The conversion under way, 8 ms long after power-up, is still of the old input.
        self.board.sleep(0.012)

    def volts(self) -> float:
        data = self._device.read_i2c_block_data(self.address, self.RESULT, 2)
        return int.from_bytes(data, signed=True) * self.RANGE_V / 32768


CONVERTERS: dict[str, type[Converter]] = {"mcp3008": Mcp3008, "ads1115": Ads1115}
