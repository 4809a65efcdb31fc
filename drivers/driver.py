"""What every driver is, and the board that it stands on."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True, slots=True)
class Reading:
    value: bool | float | None  # None is unknown, and then `notes` has a "reason".
    at: float  # On time.monotonic's clock: the wall clock of a Pi jumps after boot.
    part: str = ""  # "temperature" or "humidity" for a climate sensor.
    notes: Mapping[str, object] = field(default_factory=dict)


class Fault(Exception):
    """The sensor cannot be read. The text gives the cause and the remedy."""


class Misread(Fault):
    """One attempt failed, as they do now and then. Only a run of these is a fault."""


class Board(Protocol):
    """The lowest level: `PiBoard` on a Pi, `MockBoard` in simulation and tests."""

    sampling: threading.Lock  # Clamps take turns, since they share converters and one processor.
    clamp_rest_s: float
    dht_retry_s: float
    dht_program: str

    def pins(self, chip: str | None) -> Any:
        """A gpiozero pin factory."""

    def spi(self, select: int) -> Any:
        """A gpiozero pin factory whose SPI is done in hardware."""

    def i2c(self) -> Any:
        """An open SMBus."""

    def dht_request(self, pin: int) -> str:
        """The line that asks `dht_program` for one measurement."""

    def clock(self) -> float:
        """The time that samples are stamped with."""

    def sleep(self, seconds: float) -> None:
        """A wait between samples."""


class Driver(ABC):
    """One sensor. Its `Runner` calls these methods, all from one thread."""

    parts: tuple[str, ...] = ("",)
    patience_s = 0.0  # How long misreads may go on before the sensor is unknown.

    def __init__(self) -> None:
        self.rest_s = 1.0  # Until the next `read`.
        self.poll_now = threading.Event()  # Set from any thread to cut that rest short.

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def read(self) -> list[Reading]: ...

    @abstractmethod
    def close(self) -> None:
        """Also called after an `open` that failed half way."""

    def differs(self, before: Reading, after: Reading) -> bool:
        """Whether a known value has really changed, rather than wobbled."""
        return before.value != after.value
