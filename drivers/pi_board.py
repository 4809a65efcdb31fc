"""The real pins, SPI and I2C. What cannot be opened is a Fault, never a mock."""

import contextlib
import os
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

from drivers.driver import Fault

# The header's chip changes its number between kernels, but keeps its label.
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
NEEDS_EXTRA = "is not installed. Install nudgehub with its pi extra, or use --simulate."


class Chip(NamedTuple):
    number: int
    label: str
    lines: int


def load_lgpio() -> Any:
    """The import makes a pipe in the working directory, which may be anywhere, or read-only."""
    if "lgpio" not in sys.modules:
        runtime = os.environ.get("RUNTIME_DIRECTORY", "").partition(":")[0] or None
        with tempfile.TemporaryDirectory(dir=runtime) as scratch, contextlib.chdir(scratch):
            try:
                import lgpio  # noqa: F401
            except ImportError:
                raise Fault(f"lgpio {NEEDS_EXTRA}") from None
    return sys.modules["lgpio"]


class PiBoard:
    clamp_rest_s = 2.0
    dht_retry_s = 2.5
    dht_program = "drivers.dht_process"

    def __init__(self, devices: Path = Path("/dev")) -> None:
        self.sampling = threading.Lock()
        self._devices = devices
        self._opening = threading.Lock()
        self._factories: dict[int, Any] = {}

    def pins(self, chip: str | None) -> Any:
        with self._opening:
            number = self.find_chip(chip).number
            if number not in self._factories:
                from drivers.lgpio_pins import ChipPins

                self._factories[number] = ChipPins(number)
            return self._factories[number]

    def spi(self, select: int) -> Any:
        self.check_spi(select)
        return self.pins(None)

    def check_spi(self, select: int) -> None:
        self._need(f"spidev0.{select}", "spi")

    def i2c(self) -> Any:
        path = self._need("i2c-1", "i2c")
        try:
            from smbus2 import SMBus
        except ImportError:
            raise Fault(f"smbus2 {NEEDS_EXTRA}") from None
        return SMBus(str(path))

    def dht_request(self, pin: int) -> str:
        return "measure"

    def clock(self) -> float:
        return time.perf_counter()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def find_chip(self, wanted: str | None) -> Chip:
        """By number or label; with neither, the one behind a Pi's header."""
        chips = self._chips()
        for chip in chips:
            if wanted in (str(chip.number), chip.label) or (
                wanted is None and chip.label in HEADER_LABELS
            ):
                return chip
        sought = f"GPIO chip {wanted}" if wanted else "Raspberry Pi header"
        found = ", ".join(f"{chip.number} ({chip.label})" for chip in chips)
        raise Fault(f"there is no {sought}. Set gpio_chip to one of: {found}.")

    def user_of(self, chip: Chip, pin: int) -> str:
        """Who holds a pin, by the name they gave the kernel. Looking claims nothing."""
        lgpio = load_lgpio()
        handle = lgpio.gpiochip_open(chip.number)
        try:
            return str(lgpio.gpio_get_line_info(handle, pin)[4])
        finally:
            lgpio.gpiochip_close(handle)

    def _chips(self) -> list[Chip]:
        paths = sorted(self._devices.glob("gpiochip[0-9]*"))
        if not paths:
            raise Fault("this machine has no GPIO pins. Run on a Raspberry Pi, or use --simulate.")
        lgpio, chips = load_lgpio(), []
        for path in paths:
            number = int(path.name.removeprefix("gpiochip"))
            with contextlib.suppress(lgpio.error):
                handle = lgpio.gpiochip_open(number)
                try:
                    _, lines, _, label = lgpio.gpio_get_chip_info(handle)
                finally:
                    lgpio.gpiochip_close(handle)
                chips.append(Chip(number, label, lines))
        if not chips:
            raise Fault(f"{paths[0]} cannot be opened. Add this user to the gpio group.")
        return chips

    def _need(self, name: str, bus: str) -> Path:
        path = self._devices / name
        if not path.exists():
            raise Fault(
                f"{bus.upper()} is off: there is no {path}. Run `sudo raspi-config nonint "
                f"do_{bus} 0` and reboot."
            )
        if not os.access(path, os.R_OK | os.W_OK):
            raise Fault(f"{path} cannot be opened. Add this user to the {bus} group.")
        return path
