"""Publishes readings, and holds them in order while the broker is away."""

import logging
import time
from collections import deque
from dataclasses import replace
from datetime import tzinfo
from itertools import count

from hub.home.times import iso
from hub.services import topics
from hub.services.bus import Bus
from hub.sources.sample import Sample

log = logging.getLogger("nudgehub")
MAX_HELD = 500  # For each channel, so that a restless clamp cannot push out a door.
LATE_S = 5


class SampleSender:
    """A queue of samples: `add` holds them, and `send` publishes all that are held."""

    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone
        self.latest: dict[str, Sample] = {}  # By channel.
        # The unsent samples of each channel, each with its place in the order of all samples.
        self._held: dict[str, deque[tuple[int, Sample]]] = {}
        self._order = count()
        self._last_stamps: dict[str, float] = {}
        self._overflow_logged = False

    @property
    def holding(self) -> bool:
        """Whether any sample is waiting to be sent."""
        return bool(self._held)

    def add(self, sample: Sample, *, changed: bool = True) -> None:
        """Hold a sample for the next `send`. For a heartbeat, `changed` is False."""
        if not sample.press:
            self._log_change(self.latest.get(sample.channel), sample)
            self.latest[sample.channel] = sample
        held = self._held.setdefault(sample.channel, deque(maxlen=MAX_HELD))
        if held and not changed:
            return  # No need to keep heartbeats: `repeat` follows every outage.
        if len(held) == MAX_HELD and not self._overflow_logged:
            self._overflow_logged = True
            log.warning("%s: dropping its oldest readings until the broker is back", sample.channel)
        held.append((next(self._order), sample))

    def remember(self, sample: Sample) -> None:
        """Note a sample that an earlier run of the service published, without sending it."""
        self.latest[sample.channel] = sample
        self._last_stamps[sample.channel] = sample.stamp or 0.0

    def repeat(self) -> None:
        """Queue every current value again, for a broker that may have lost what was retained."""
        now = time.monotonic()
        for sample in list(self.latest.values()):
            held = self._held.get(sample.channel)
            if sample.watched and (not held or now - held[-1][1].at > LATE_S):
                self.add(replace(sample, at=now, stamp=None))
            elif not held or held[-1][1] is not sample:
                self.add(sample)

    def forget(self, channel: str) -> None:
        """Drop all that is known or held of a channel."""
        for table in (self.latest, self._held, self._last_stamps):
            table.pop(channel, None)

    def send(self, bus: Bus) -> None:
        """Publish the held samples, oldest first, until the bus takes no more."""
        for _, sample in sorted(entry for held in self._held.values() for entry in held):
            channel = sample.channel
            stamp = sample.stamp or self._wall_time_of(sample)
            payload = {"value": sample.value, "at": iso(stamp, self.zone), **sample.notes}
            if time.time() - stamp > LATE_S:
                payload["held"] = True  # Else an old time could pass for a wrong clock.
            if not bus.publish(topics.READING + channel, payload, retain=not sample.press):
                return
            self._last_stamps[channel] = stamp
            if self.latest.get(channel) is sample:
                self.latest[channel] = replace(sample, stamp=stamp)
            self._held[channel].popleft()
            if not self._held[channel]:
                del self._held[channel]
        self._overflow_logged = False

    def _wall_time_of(self, sample: Sample) -> float:
        """The wall time at which a sample was taken, to the millisecond."""
        stamp = round(time.time() - (time.monotonic() - sample.at), 3)
        last = self._last_stamps.get(sample.channel, 0.0)
        # Listeners drop a reading that is no newer than the last, so no two share a millisecond.
        if last - 5 < stamp <= last:
            return round(last + 0.001, 3)
        return stamp

    def _log_change(self, before: Sample | None, after: Sample) -> None:
        """Log when a channel becomes unknown, can be read again, or starts to clip."""
        if after.notes.get("gap"):
            return  # Nothing is wrong with it.
        was_unknown = before is not None and before.value is None and not before.notes.get("gap")
        if after.value is None and not was_unknown:
            log.warning("%s is unknown: %s", after.channel, after.notes.get("reason"))
        elif after.value is not None and was_unknown:
            log.info("%s can be read again", after.channel)
        if after.notes.get("clipped") and not (before and before.notes.get("clipped")):
            log.warning("%s draws more than its clamp can measure, so it reads low", after.channel)
