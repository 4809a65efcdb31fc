"""Lets the readers of `hub.sources.readers` read a BTHome packet, as if it were a JSON message."""

from dataclasses import replace

from drivers.bthome_report import Report
from hub.home.sensors.on_topic import OnTopic
from hub.sources.readers import AmountReader, Heard, reader_for
from hub.sources.sample import Sample


def packet_reader(sensor: OnTopic, part: str) -> AmountReader:
    """A new reader for one part of a sensor, which looks for it under BTHome's names."""
    return reader_for(replace(sensor, preset="bthome"), part)


def as_message(report: Report, now: float, before: Sample | None = None) -> Heard:
    """A packet in the form that a reader takes. `before` is the channel's last sample."""
    return Heard(report.address, {**report.values, **report.events}, now, before)
