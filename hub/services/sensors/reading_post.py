"""Publishes readings, and holds them in order while the broker is away."""

import logging
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import count

from hub.home.model import Value
from hub.home.sensors import Sensor
from hub.home.times import iso
from hub.services import topics
from hub.services.bus import Bus

log = logging.getLogger("nudgehub")
MAX_HELD = 500  # For each channel, so that a restless clamp cannot push out a door.
LATE_S = 5


@dataclass(frozen=True, slots=True)
class Report:
    channel: str
    value: Value
    at: float  # On the monotonic clock until it is sent, since a Pi sets its clock after boot.
    notes: Mapping[str, object]
    press: bool = False  # Never retained or repeated: a replayed press would count again.
    watched: bool = False  # A driver vouches that it holds until the next report.
    stamp: float | None = None  # Its time on the wall clock, once that is fixed.


def channel_of(sensor: Sensor, part: str) -> str:
    return f"{sensor.name}.{part}" if part else sensor.name


class ReadingPost:
    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone
        self.latest: dict[str, Report] = {}
        self._held: dict[str, deque[tuple[int, Report]]] = {}
        self._order = count()
        self._stamps: dict[str, float] = {}
        self._overflowed = False

    @property
    def holding(self) -> bool:
        return bool(self._held)

    def add(self, report: Report, *, changed: bool = True) -> None:
        if not report.press:
            self._log(self.latest.get(report.channel), report)
            self.latest[report.channel] = report
        held = self._held.setdefault(report.channel, deque(maxlen=MAX_HELD))
        if held and not changed:
            return  # No need to keep heartbeats: `repeat` follows every outage.
        if len(held) == MAX_HELD and not self._overflowed:
            self._overflowed = True
            log.warning("%s: dropping its oldest readings until the broker is back", report.channel)
        held.append((next(self._order), report))

    def remember(self, report: Report) -> None:
        """What an earlier run published."""
        self.latest[report.channel] = report
        self._stamps[report.channel] = report.stamp or 0.0

    def repeat(self) -> None:
        """Every current value again, for a broker that may have lost what was retained."""
        now = time.monotonic()
        for report in list(self.latest.values()):
            held = self._held.get(report.channel)
            if report.watched and (not held or now - held[-1][1].at > LATE_S):
                self.add(replace(report, at=now, stamp=None))
            elif not held or held[-1][1] is not report:
                self.add(report)

    def forget(self, channel: str) -> None:
        for table in (self.latest, self._held, self._stamps):
            table.pop(channel, None)

    def send(self, bus: Bus) -> None:
        for _, report in sorted(entry for held in self._held.values() for entry in held):
            channel, stamp = report.channel, report.stamp or self._stamp(report)
            payload = {"value": report.value, "at": iso(stamp, self.zone), **report.notes}
            if time.time() - stamp > LATE_S:
                payload["held"] = True  # Else an old time could pass for a wrong clock.
            if not bus.publish(topics.READING + channel, payload, retain=not report.press):
                return
            self._stamps[channel] = stamp
            if self.latest.get(channel) is report:
                self.latest[channel] = replace(report, stamp=stamp)
            self._held[channel].popleft()
            if not self._held[channel]:
                del self._held[channel]
        self._overflowed = False

    def _stamp(self, report: Report) -> float:
        stamp = round(time.time() - (time.monotonic() - report.at), 3)
        last = self._stamps.get(report.channel, 0.0)
        # Listeners drop a reading that is no newer than the last, so no two share a millisecond.
        return round(last + 0.001, 3) if last - 5 < stamp <= last else stamp

    def _log(self, before: Report | None, after: Report) -> None:
        was_unknown = before is not None and before.value is None
        if after.value is None and not was_unknown:
            log.warning("%s is unknown: %s", after.channel, after.notes.get("reason"))
        elif after.value is not None and was_unknown:
            log.info("%s can be read again", after.channel)
        if after.notes.get("clipped") and not (before and before.notes.get("clipped")):
            log.warning("%s draws more than its clamp can measure, so it reads low", after.channel)
