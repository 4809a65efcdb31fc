"""A board with nothing behind it. The drivers and their libraries run on it unchanged."""

import errno
import math
import random
import threading
from collections.abc import Callable
from typing import Any

from drivers.converters import SUPPLY_V, Ads1115

Wave = Callable[[float], float]  # Volts at a converter's input, by time.


def mains(volts_rms: float, hertz: float = 50.0) -> Wave:
    peak, turn = volts_rms * math.sqrt(2), 2 * math.pi * hertz
    return lambda second: SUPPLY_V / 2 + peak * math.sin(turn * second)


class MockBoard:
    """Sampling runs on the board's own clock, so it takes no real time and ignores load."""

    clamp_rest_s = 20.0  # Whoever changes a wave has its driver poll at once.
    dht_retry_s = 0.02
    dht_program = "drivers.mock_dht"

    def __init__(self) -> None:
        self.sampling = threading.Lock()
        self.waves: dict[tuple[int, int], Wave] = {}  # By address and channel.
        self.frames: dict[int, bytes] = {}  # What the DHT on each pin sends.
        self.noise_v = 0.0005
        self.transfer_s = 0.0001
        self.ads1115_per_s = 860.0
        self._now = 0.0
        self._random = random.Random(0)
        self._opening = threading.Lock()
        self._factories: dict[str | None, Any] = {}

    def pins(self, chip: str | None) -> Any:
        with self._opening:
            if chip not in self._factories:
                from drivers.mock_pins import MockPins

                self._factories[chip] = MockPins(self._sample_at_once)
            return self._factories[chip]

    def spi(self, select: int) -> Any:
        return self.pins(None)

    def i2c(self) -> "Ads1115Wire":
        return Ads1115Wire(self)

    def dht_request(self, pin: int) -> str:
        return self.frames.get(pin, b"").hex()

    def clock(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self._now += seconds

    def volts(self, address: int, channel: int, *seconds: float) -> float:
        """The mean of an input at these instants. One with nothing on it is at ground."""
        wave = self.waves.get((address, channel), lambda _: 0.0)
        return sum(map(wave, seconds)) / len(seconds) + self._random.gauss(0, self.noise_v)

    def _sample_at_once(self, address: int, channel: int) -> float:
        self.sleep(self.transfer_s)
        return self.volts(address, channel, self._now)


class Ads1115Wire:
    """Answers SMBus calls as the chip does: each result is the mean over one conversion."""

    def __init__(self, board: MockBoard) -> None:
        self._board = board
        self._settings = 0x8583  # As at power-up.

    def write_i2c_block_data(self, address: int, register: int, data: list[int]) -> None:
        self._transfer(address)
        if register == Ads1115.SETTINGS:
            self._settings = int.from_bytes(data)

    def read_i2c_block_data(self, address: int, register: int, length: int) -> list[int]:
        self._transfer(address)
        settings, board = self._settings, self._board
        if register == Ads1115.SETTINGS:
            return list(settings.to_bytes(2))
        if settings & 0x0100 or not settings & 0x4000:  # Asleep, or not measuring against ground.
            return [0, 0]
        per_s = (8, 16, 32, 64, 128, 250, 475, board.ads1115_per_s)[settings >> 5 & 7]
        range_v = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256)[settings >> 9 & 7]
        last = math.floor(board.clock() * per_s) - 1
        instants = [(last + (step + 0.5) / 8) / per_s for step in range(8)]
        volts = board.volts(address, settings >> 12 & 3, *instants)
        code = max(-32768, min(32767, round(volts / range_v * 32768)))
        return list(code.to_bytes(2, signed=True))

    def close(self) -> None:
        """Nothing is held."""

    def _transfer(self, address: int) -> None:
        self._board.sleep(5 * self._board.transfer_s)
        if all(wired != address for wired, _ in list(self._board.waves)):
            raise OSError(errno.EIO, "Remote I/O error")
