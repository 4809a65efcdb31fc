"""gpiozero's mock factory, with pins that are wired to something and an MCP3008 on its SPI."""

from collections.abc import Callable
from typing import Any

from gpiozero.pins.mock import MockFactory, MockPin

from drivers.converters import SUPPLY_V


class WiredPin(MockPin):  # type: ignore[misc]
    """Once a sensor holds it, the pull resistor no longer decides its level."""

    held = False

    def hold(self, high: bool) -> None:
        self.held = True
        self.clear_states()  # The history would grow for ever.
        if high:
            self.drive_high()
        else:
            self.drive_low()

    def _set_pull(self, value: str) -> None:
        if self.held:
            self._pull = value
        else:
            super()._set_pull(value)


class Mcp3008Wire:
    """Answers SPI transfers as the chip does."""

    bits_per_word = 8

    def __init__(self, sample: Callable[[int], float]) -> None:
        self._sample = sample

    def transfer(self, words: list[int]) -> list[int]:
        sent = int.from_bytes(words)
        # After the start bit come the mode, three bits of channel, two idle clocks, ten of result.
        after_channel = sent.bit_length() - 5
        volts = self._sample(sent >> after_channel & 0b111)
        code = max(0, min(1023, int(volts / SUPPLY_V * 1024)))
        return list((code << after_channel >> 12).to_bytes(len(words)))

    def close(self) -> None:
        """Nothing is held."""


class MockPins(MockFactory):  # type: ignore[misc]
    def __init__(self, sample: Callable[[int, int], float]) -> None:
        super().__init__(pin_class=WiredPin)
        self._sample = sample

    def spi(self, **spi_args: Any) -> Mcp3008Wire:
        return Mcp3008Wire(lambda channel: self._sample(spi_args["device"], channel))
