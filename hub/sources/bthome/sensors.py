"""Turns the packets of the sensors that have a `bthome` address into samples."""

import time
from collections import Counter
from contextlib import suppress

from drivers.bthome_report import Report
from hub.home.problems import Mistake, quoted
from hub.home.sensors import BATTERY, Sensor
from hub.home.sensors.on_topic import OnTopic
from hub.sources.bthome.packets import as_message, packet_reader
from hub.sources.bthome.radio import KEY_TROUBLES, keys_of
from hub.sources.presets import ABSENT, NoValue, is_optional, parts_of, paths_of
from hub.sources.readers import AmountReader
from hub.sources.sample import Sample, SampleSink, channel_of, gap_sample

REPEAT_S = 55  # A value that has not changed is published about once a minute.
# A thermometer may send every few seconds. A smaller change than this waits for the repeat.
WOBBLE = {
    "temperature": 0.2,
    "humidity": 1,
    "pressure": 1,
    "co2": 20,
    "illuminance": 10,
    BATTERY: 5,
}
UNREADABLE_AFTER = 3  # So many packets in a row. One that works is not felled by a stray packet.


class BthomeSensors:
    """Reads the packets of the home's own devices, and gives `sink` their values."""

    def __init__(self, sink: SampleSink) -> None:
        self._sink = sink
        self._sensors: dict[str, OnTopic] = {}
        self._readers: dict[str, AmountReader] = {}  # By channel.
        self._working: set[str] = set()  # The sensors whose main value has been read.
        self._unreadable: Counter[str] = Counter()  # By sensor, its latest packets that were.

    @property
    def keys(self) -> dict[str, str]:
        """The encryption keys, by address."""
        return keys_of(self._sensors.values())

    def __len__(self) -> int:
        return len(self._sensors)

    def follow(self, sensors: list[Sensor]) -> None:
        """Listen for those of `sensors` that have an address, and no longer for any other."""
        followed = {s.name: s for s in sensors if isinstance(s, OnTopic) and s.bthome}
        readers = {}
        for name, sensor in followed.items():
            is_same = self._sensors.get(name) == sensor
            if not is_same:
                self._working.discard(name)
            for part in parts_of(sensor):
                channel = channel_of(sensor, part)
                readers[channel] = (
                    self._readers[channel] if is_same else packet_reader(sensor, part)
                )
        self._sensors = followed
        self._readers = readers

    def heard(self, report: Report) -> None:
        """Read a packet for every sensor at its address."""
        for name, sensor in self._sensors.items():
            if sensor.bthome != report.address:
                continue
            if report.trouble:
                self._unreadable[name] += 1
                if name not in self._working or self._unreadable[name] >= UNREADABLE_AFTER:
                    self._publish_unknown(sensor, KEY_TROUBLES[report.trouble])
                continue
            self._unreadable.pop(name, None)
            for part in parts_of(sensor):
                with suppress(Mistake):  # Its `path` names an event where a number is wanted.
                    self._read(sensor, part, report)

    def tend(self) -> None:
        """Publish the changes that come with time alone. Call this about once a second."""
        now = time.monotonic()
        for channel, reader in self._readers.items():
            if (value := reader.overdue(now, self._sink.latest.get(channel))) is not None:
                self._sink.add(Sample(channel, value, now, dict(reader.notes)))

    def radio_failed(self, reason: str) -> None:
        """Make every sensor unknown, since none can be heard."""
        for sensor in self._sensors.values():
            self._publish_unknown(sensor, reason)

    def radio_started(self) -> None:
        """Say of every sensor that it is heard again, but that a change may have been missed."""
        for sensor in self._sensors.values():
            for channel in self._channels_to_mark(sensor):
                self._sink.add(gap_sample(channel))

    def _read(self, sensor: OnTopic, part: str, report: Report) -> None:
        """Read one part of a sensor from a packet, and publish it if it is news."""
        channel = channel_of(sensor, part)
        reader = self._readers[channel]
        now = time.monotonic()
        before = self._sink.latest.get(channel)
        value = reader.read(as_message(report, now, before))
        if sensor.kind == "button" and not part:
            if value is True:
                self._sink.add(Sample(channel, True, now, {}, press=True))
                before = None
            value = False  # Any packet shows that it is alive.
        if value is ABSENT and not is_optional(sensor, part):
            self._check_path(sensor, part, report)
        if value is None or isinstance(value, NoValue):
            return
        if not is_optional(sensor, part):
            self._working.add(sensor.name)
        if before and before.value is not None and now - before.at < REPEAT_S:
            change = abs(value - before.value)
            if change == 0 or change < WOBBLE.get(part, 0):
                return
        sample = Sample(channel, value, now, dict(reader.notes))
        self._sink.add(sample, changed=before is None or before.value != value)

    def _check_path(self, sensor: OnTopic, part: str, report: Report) -> None:
        """Make a sensor unknown if its device tells of doors or motion, but never of its kind.

        Many devices spread their values over several packets, so a lack alone proves nothing.
        """
        states = [name for name, value in report.values.items() if isinstance(value, bool)]
        if sensor.name not in self._working and {"window", "door", "motion"}.intersection(states):
            wanted = ".".join(paths_of(self._readers[channel_of(sensor, part)].sensor, part)[0])
            there = quoted(", ".join(report.values))
            reason = f"{report.address} sends no {wanted}, only {there}. Check its kind and path."
            self._publish_unknown(sensor, reason)

    def _publish_unknown(self, sensor: OnTopic, reason: str) -> None:
        """Publish that a sensor is unknown, once for each `reason`."""
        for channel in self._channels_to_mark(sensor):
            before = self._sink.latest.get(channel)
            if before is None or before.notes.get("reason") != reason:
                self._sink.add(Sample(channel, None, time.monotonic(), {"reason": reason}))

    def _channels_to_mark(self, sensor: OnTopic) -> list[str]:
        """A sensor's channels, less the battery, which stays as it was last said to be."""
        extras = [each.name for each in sensor.extras if each.part != BATTERY]
        heard = [name for name in extras if name in self._sink.latest]
        return [*(channel.name for channel in sensor.channels), *heard]
