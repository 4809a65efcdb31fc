"""A value on its way from a sensor to the bus."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from hub.home.model import Value
from hub.home.sensors import Sensor


@dataclass(frozen=True, slots=True)
class Sample:
    """One value of one channel, with `notes` that are published beside it."""

    channel: str
    value: Value
    at: float  # On the monotonic clock until it is sent, since a Pi sets its clock after boot.
    notes: Mapping[str, object]
    press: bool = False  # Never retained or repeated: a replayed press would count again.
    watched: bool = False  # A driver vouches that it holds until the next sample.
    stamp: float | None = None  # Its time on the wall clock, once that is fixed.


def channel_of(sensor: Sensor, part: str) -> str:
    """The channel name of a sensor's part: "bedroom.humidity", or "front_door" for no part."""
    return f"{sensor.name}.{part}" if part else sensor.name


def gap_sample(channel: str) -> Sample:
    """Says that nothing is wrong with a sensor, but that a change of it may have been missed."""
    notes = {"reason": "it has not reported since the hub began to listen again.", "gap": True}
    return Sample(channel, None, time.monotonic(), notes)


class SampleSink(Protocol):
    """Takes samples to publish, or to `remember` as published, and knows each channel's latest."""

    latest: dict[str, Sample]

    def add(self, sample: Sample, *, changed: bool = True) -> None: ...

    def remember(self, sample: Sample) -> None: ...
