"""Sensors that speak on other people's topics, republished as our readings."""

import math
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hub.home.problems import Mistake, quoted
from hub.home.sensors import BATTERY, Sensor
from hub.home.sensors.on_topic import OnTopic
from hub.home.times import duration_text
from hub.home.values import MAX_MAGNITUDE
from hub.sources.arrivals import REPUBLISH_S, Age, TopicLog
from hub.sources.deep_sleep import back_within_s
from hub.sources.payloads import decode, stamp_in
from hub.sources.presets import (
    ABSENT,
    DOUBTED,
    Topics,
    follow,
    is_optional,
    parts_of,
    paths_of,
    topics_of,
)
from hub.sources.readers import AmountReader, Heard, MotionReader, TemperatureReader, reader_for
from hub.sources.sample import Sample, SampleSink, channel_of, gap_sample
from hub.sources.self_tests import SelfTests

MISSES = 3  # A thermometer or a meter misses a reading now and then.
SHORT_OUTAGE_S = 300  # Enough for a bridge to restart. After it, what was known no longer holds.
SETTLE_S = 0.5  # Many devices say how they stand as soon as they are back.
_SILENT = "it has said nothing for"
_KEPT_NOTES = ("reason", "presses", "stuck", "unit", "rough", "says_off")
ASLEEP_REPEAT_S = 300  # A sleeping device's values are repeated, or they would expire.


class OtherSensors:
    """Turns messages into samples for `sink`, which publishes them under the topic `prefix`."""

    def __init__(self, sink: SampleSink, prefix: str) -> None:
        self._sink = sink
        self._prefix = prefix
        self._sensors: dict[str, OnTopic] = {}
        self._topics: dict[str, Topics] = {}  # By sensor.
        self._readers: dict[str, AmountReader] = {}  # By channel.
        self._listeners: dict[str, list[OnTopic]] = {}  # By topic.
        self._logs: dict[str, TopicLog] = {}
        self._retained: dict[str, bytes] = {}  # Kept until all of them have come.
        self._misses: Counter[str] = Counter()
        # By channel, until it is heard again: its last real sample, and when it went offline.
        self._cut_off: dict[str, tuple[Sample, float]] = {}
        self._unconfirmed: set[str] = set()  # The doors that may have moved while nobody listened.
        self._has_gap = False
        self._asleep_until: dict[str, float] = {}  # By sensor, on the monotonic clock.
        self.self_tests = SelfTests()

    @property
    def subscriptions(self) -> list[str]:
        """The topics to subscribe to, in the order in which `catch_up` must read them."""
        every = self._topics.values()
        first = [topic for each in every for topic in each.sleeps + each.presence + each.units]
        ours = [self._prefix + channel for channel in self._readers]
        return list(dict.fromkeys([*ours, *first, *self._listeners]))

    def follow(self, sensors: list[Sensor]) -> None:
        """Listen for those of `sensors` that have a topic, and no longer for any other."""
        followed = {s.name: s for s in sensors if isinstance(s, OnTopic) and s.topic}
        edited = [sensor for name, sensor in followed.items() if self._sensors.get(name) != sensor]
        self._sensors = followed
        self._renew_readers(edited)
        self._index_topics()
        for sensor in edited:  # With another path or unit, the last message means something else.
            self._read_again(sensor)

    def _renew_readers(self, edited: list[OnTopic]) -> None:
        """Give new and `edited` sensors fresh readers, and forget the sensors that have gone."""
        kept = {
            channel: reader
            for channel, reader in self._readers.items()
            if self._sensors.get(reader.sensor.name) == reader.sensor
        }
        self._cut_off = {channel: was for channel, was in self._cut_off.items() if channel in kept}
        self._readers = kept
        for sensor in edited:
            for part in parts_of(sensor):
                self._readers[channel_of(sensor, part)] = reader_for(sensor, part)
            self._resume_motion(sensor.name)

    def _resume_motion(self, channel: str) -> None:
        """Have a motion sensor's new reader go on from the last sample, so that it still ends."""
        reader = self._readers.get(channel)
        if isinstance(reader, MotionReader) and (last := self._sink.latest.get(channel)):
            reader.resume(last)

    def _index_topics(self) -> None:
        """Work out which sensors listen on each topic, and keep a log for just those topics."""
        self._topics = {name: topics_of(sensor) for name, sensor in self._sensors.items()}
        self._listeners = {}
        for name, topics in self._topics.items():
            for topic in {*topics.values, *topics.presence, *topics.units, *topics.sleeps}:
                self._listeners.setdefault(topic, []).append(self._sensors[name])
        self._logs = {topic: self._logs.get(topic) or TopicLog() for topic in self._listeners}

    def heard(self, topic: str, payload: bytes, *, retained: bool) -> None:
        """Take a message from the broker. A retained one waits for `catch_up`."""
        if retained:
            self._retained[topic] = payload
        elif payload and topic in self._logs:
            self._retained.pop(topic, None)
            self._handle_message(topic, payload, retained=False)

    def note_gap(self) -> None:
        """Messages are being lost, since nobody listens. `catch_up` then doubts each door."""
        self._unconfirmed = {name for name, s in self._sensors.items() if s.kind == "contact"}
        self._has_gap = True

    def tend(self) -> None:
        """Publish the changes that come with time alone. Call this about once a second.

        A doubted value is accepted, a value is resumed after a short outage, and a device that
        stays silent after an outage becomes unknown.
        """
        now = time.monotonic()
        self._tend_sleepers(now)
        for channel, reader in self._readers.items():
            sensor = reader.sensor
            last = self._sink.latest.get(channel)
            if (value := reader.overdue(now, last)) is not None:
                self._sink.add(Sample(channel, value, now, dict(reader.notes)))
            elif last and channel in self._cut_off:
                real, lost_at = self._cut_off[channel]
                back_at = self._last_online_at(sensor)
                if last.value is None:
                    if back_at - lost_at < SHORT_OUTAGE_S and now - back_at > SETTLE_S:
                        self._resume_value(sensor, channel)
                # A bridge's return is no sign of the device's life.
                elif _too_old(sensor, real.stamp or time.time() - (now - real.at)):
                    self._publish_silence(sensor, reader.part)

    def _tend_sleepers(self, now: float) -> None:
        """Keep the values of the sleeping devices standing, until they are due back."""
        for name, until in list(self._asleep_until.items()):
            sensor = self._sensors.get(name)
            if sensor is None or now >= until:
                del self._asleep_until[name]
                if sensor and self._is_offline(sensor):
                    for part in parts_of(sensor):
                        self._publish_unknown(sensor, part, "it has not woken from its sleep.")
            elif not sensor.stale_after:
                for part in parts_of(sensor):
                    last = self._sink.latest.get(channel_of(sensor, part))
                    if last and last.value is not None and now - last.at >= ASLEEP_REPEAT_S:
                        self._sink.add(replace(last, at=now, stamp=None), changed=False)

    def catch_up(self) -> list[tuple[str, Mistake]]:
        """Read the retained messages, and return those that could not be read, each with its topic.

        The hub's own last readings come first, then which devices are offline, then their values.
        """
        waiting = self._retained
        self._retained = {}
        refused = []
        for topic in self.subscriptions:
            if payload := waiting.pop(topic, None):
                try:
                    if topic.startswith(self._prefix):
                        self._restore(topic.removeprefix(self._prefix), decode(payload))
                    else:
                        self._handle_message(topic, payload, retained=True)
                except Mistake as mistake:
                    refused.append((topic, mistake))
        self._expire(list(self._sensors.values()))
        self._doubt_doors()
        if self._has_gap:
            self._excuse_the_unheard()
        return refused

    def _excuse_the_unheard(self) -> None:
        """It is no fault of a sensor that the broker has kept nothing of it over a restart."""
        self._has_gap = False
        for sensor in self._sensors.values():
            if sensor.kind in ("contact", "button") or self._is_offline(sensor):
                continue
            for channel in sensor.channels:
                if channel.name not in self._sink.latest:
                    self._sink.add(gap_sample(channel.name))

    def _doubt_doors(self) -> None:
        """After a gap, withdraw the value of each door whose device has retained nothing."""
        for name in sorted(self._unconfirmed & self._sensors.keys()):
            last = self._sink.latest.get(name)
            if self._is_offline(self._sensors[name]):
                self._cut_off[name] = (gap_sample(name), time.monotonic())  # For when it is back.
            elif last is None or last.value is False:
                self._cut_off.pop(name, None)
                self._sink.add(gap_sample(name))
        self._unconfirmed = set()

    def _expire(self, sensors: list[OnTopic]) -> None:
        """Mark as unknown each value of `sensors` that is too old to believe."""
        for sensor in sensors:
            for part in parts_of(sensor):
                last = self._sink.latest.get(channel_of(sensor, part))
                if last and last.value is not None and last.stamp and _too_old(sensor, last.stamp):
                    self._publish_silence(sensor, part)

    def _publish_silence(self, sensor: OnTopic, part: str) -> None:
        """Mark a part as unknown because nothing was heard within the sensor's silence limit."""
        self._cut_off.pop(channel_of(sensor, part), None)
        self._publish_unknown(
            sensor, part, f"{_SILENT} {duration_text(sensor.silence_limit_s or 0)}."
        )

    def _restore(self, channel: str, data: Any) -> None:
        """Remember our own retained reading, so that a restart neither renews nor loses it."""
        stamp = stamp_in(data)
        value = follow(data, ("value",))
        sound = value is None or (isinstance(value, float | int) and abs(value) < MAX_MAGNITUDE)
        if stamp and sound and channel not in self._sink.latest:
            notes: dict[str, object] = {
                name: str(data[name]) for name in _KEPT_NOTES if name in data
            }
            if follow(data, ("gap",)) is True:
                notes["gap"] = True
            self._sink.remember(Sample(channel, value, time.monotonic(), notes, stamp=stamp))
            self._resume_motion(channel)

    def _handle_message(self, topic: str, payload: bytes, *, retained: bool) -> None:
        """Handle one message from a device, unless it repeats or predates what was heard.

        Raises Mistake if a sensor could not read it.
        """
        data = decode(payload)
        log = self._logs[topic]
        sensors = self._listeners[topic]
        if any(topic in self._topics[sensor.name].presence for sensor in sensors):
            self._handle_availability(topic, data, retained=retained)
        elif retained and log.data == data:
            self._read_for_doors(topic, data)
            return
        elif sleepers := [s.name for s in sensors if topic in self._topics[s.name].sleeps]:
            until = time.monotonic() + back_within_s(data, time.time())
            self._asleep_until |= dict.fromkeys(sleepers, until)
        age = Age.CACHED if retained else self._age_of(topic, data)
        log.action = self._action_in(topic, data) or log.action
        if not retained:
            log.last_live_at = time.monotonic()
        if age is Age.OUTDATED:
            return
        log.data = data
        refusal = self._read_for_listeners(topic, data, retained=age is Age.CACHED)
        if age is Age.CACHED and not retained:
            self._expire(sensors)
        if age is not Age.CACHED:
            self._note_self_tests(topic, data)
        if refusal:
            raise refusal

    def _note_self_tests(self, topic: str, data: Any) -> None:
        """A test that also reports smoke is left out, since that is a real alarm."""
        for sensor in self._listeners[topic]:
            last = self._sink.latest.get(sensor.name)
            if sensor.kind == "alarm" and topic == sensor.topic and not (last and last.value):
                self.self_tests.heard(sensor.name, data, time.monotonic())

    def _read_for_doors(self, topic: str, data: Any) -> None:
        """Let a retained message that was heard before confirm the doors that it tells of."""
        for sensor in self._listeners[topic]:
            parts = self._topics[sensor.name].values.get(topic, ())
            if sensor.name in self._unconfirmed and "" in parts:
                with suppress(Mistake):
                    self._read(sensor, "", topic, data, retained=True)

    def _read_for_listeners(self, topic: str, data: Any, *, retained: bool) -> Mistake | None:
        """Read a message for every sensor on its topic. Return the last failure of a main part."""
        refusal = None
        for sensor in self._listeners[topic]:
            topics = self._topics[sensor.name]
            reader = self._readers.get(channel_of(sensor, "temperature"))
            if topic in topics.units and isinstance(reader, TemperatureReader):
                if reader.hear_unit(data):
                    self._read_again(sensor)
                continue
            for part in topics.values.get(topic, ()):
                try:
                    self._read(sensor, part, topic, data, retained=retained)
                except Mistake as mistake:  # Other sensors may share the message.
                    if part not in sensor.extra_units:
                        refusal = mistake
                    self._count_miss(sensor, part, f"on {topic}, {mistake}. Check its path.")
        return refusal

    def _age_of(self, topic: str, data: Any) -> Age:
        """Whether a message with no retain mark is news, a replay from a cache, or outdated."""
        sensor = self._listeners[topic][0]
        log = self._logs[topic]
        now = time.monotonic()
        wall = time.time()
        just_back = False
        # Only Zigbee2MQTT keeps a cache. The others measure anew when they are back.
        if sensor.preset == "zigbee2mqtt":
            bridge = self._logs[self._topics[sensor.name].presence[-1]]
            action = self._action_in(topic, data)
            if action and log.repeats_press(action, data, wall, bridge, now):
                return Age.CACHED
            just_back = not action and now - bridge.online_at < REPUBLISH_S
        return log.age_of(data, wall, sensor.silence_limit_s, just_back=just_back)

    def _action_in(self, topic: str, data: Any) -> str | None:
        """The button action that a Zigbee2MQTT message names, such as "single", if any."""
        sensors = [s for s in self._listeners[topic] if s.preset == "zigbee2mqtt"]
        if not sensors or not isinstance(data, dict):
            return None
        paths = [path for s in sensors if s.kind == "button" for path in paths_of(s, "")]
        said = (follow(data, path) for path in (*paths, ("action",)))
        return next((str(each) for each in said if each not in (ABSENT, None, "")), None)

    def _handle_availability(self, topic: str, data: Any, *, retained: bool) -> None:
        """Handle an online or offline message. Offline makes all its sensors unknown."""
        log = self._logs[topic]
        now = time.monotonic()
        log.data = data
        if not log.offline:
            log.online_at = now
            for sensor in () if retained else self._listeners[topic]:
                self._asleep_until.pop(sensor.name, None)
            return
        for sensor in self._listeners[topic]:
            if now < self._asleep_until.get(sensor.name, -math.inf):
                continue
            for part in parts_of(sensor):
                channel = channel_of(sensor, part)
                last = self._sink.latest.get(channel)
                was = self._cut_off.get(channel)
                if last and last.value is not None and part != BATTERY:
                    self._cut_off[channel] = (was[0] if was else last, now)
                self._publish_unknown(sensor, part, f"{topic} says that it is offline.")

    def _last_online_at(self, sensor: OnTopic) -> float:
        """When a sensor's device or bridge last said that it is online, on the monotonic clock."""
        presence = self._topics[sensor.name].presence
        return max((self._logs[topic].online_at for topic in presence), default=-math.inf)

    def _resume_value(self, sensor: OnTopic, channel: str) -> None:
        """Publish the value from before an outage again, since a sleeping device will not."""
        if not self._is_offline(sensor):
            real = self._cut_off[channel][0]
            self._sink.add(Sample(channel, real.value, time.monotonic(), real.notes))
            if real.value is None:
                del self._cut_off[channel]

    def _is_offline(self, sensor: OnTopic) -> bool:
        """Whether a sensor's device or bridge last said that it is offline."""
        return any(self._logs[topic].offline for topic in self._topics[sensor.name].presence)

    def _read_again(self, sensor: OnTopic) -> None:
        """Read the last message on each of a sensor's topics again, as if it were retained."""
        for topic, parts in self._topics[sensor.name].values.items():
            if self._logs[topic].data is ABSENT:
                continue
            for part in parts:
                with suppress(Mistake):
                    self._read(sensor, part, topic, self._logs[topic].data, retained=True)

    def _read(self, sensor: OnTopic, part: str, topic: str, data: Any, *, retained: bool) -> None:
        """Read one part of a sensor from a message, and pass the outcome on to the sink."""
        if isinstance(data, str) and data.lower() == "offline":
            self._publish_unknown(sensor, part, f"{topic} says that it is offline.")
            return
        channel = channel_of(sensor, part)
        reader = self._readers[channel]
        heard = Heard(topic, data, time.monotonic(), self._sink.latest.get(channel), retained)
        value = reader.read(heard)
        notes = ({} if part == BATTERY else _battery_note(data)) | reader.notes
        if value is DOUBTED:
            return
        is_button = sensor.kind == "button" and not part
        if value is ABSENT and is_button and sensor.preset:
            value = False  # Between presses it tells only of other things.
        if value is None:
            self._count_miss(sensor, part, f"{topic} gives no usable value.")
            return
        if value is ABSENT:
            self._not_mentioned(sensor, part, heard, notes)
            return
        self._misses.pop(channel, None)
        self._unconfirmed.discard(channel)
        if is_button and value:
            self._sink.add(Sample(channel, True, heard.now, {}, press=True))
            value = False
        sample = Sample(channel, value, heard.now, notes)
        if retained:
            self._publish_retained(sensor, sample, stamp_in(data))
        else:
            self._publish_live(sensor, sample)

    def _not_mentioned(
        self, sensor: OnTopic, part: str, heard: Heard, notes: dict[str, object]
    ) -> None:
        """Handle a message that lacks a part: its value is unchanged, or its path is wrong."""
        topic = heard.topic
        if heard.note("gap") and sensor.kind == "contact":
            return
        if heard.before and heard.before.value is not None:
            # These two leave out what has not changed, so the message shows that it still holds.
            if (
                sensor.preset in ("shelly", "zigbee2mqtt")
                and not heard.retained
                and part != BATTERY
            ):
                notes = {**heard.before.notes, **notes}
                sample = Sample(channel_of(sensor, part), heard.last, heard.now, notes)
                self._publish_live(sensor, sample)
        elif topic == sensor.topic and not is_optional(sensor, part) and "/events/rpc" not in topic:
            wanted = ".".join(paths_of(sensor, part)[0])
            there = quoted(", ".join(heard.data) if isinstance(heard.data, dict) else heard.data)
            self._publish_unknown(
                sensor, part, f"{topic} has no {wanted}, only {there}. Check its path."
            )

    def _publish_live(self, sensor: OnTopic, sample: Sample) -> None:
        """Publish a sample from a fresh message, which ends any outage of its channel."""
        channel = sample.channel
        back_at = self._last_online_at(sensor)
        before = self._sink.latest.get(channel)
        # A change told long after the outage ended is a change now, and not one from within it.
        lost = channel in self._cut_off and before and before.value is None
        if lost and isinstance(sample.value, bool) and sample.at - back_at > REPUBLISH_S:
            self._resume_value(sensor, channel)
            sample = replace(sample, at=time.monotonic())
        self._cut_off.pop(channel, None)
        self._sink.add(sample, changed=before is None or before.value != sample.value)

    def _publish_retained(self, sensor: OnTopic, sample: Sample, stamp: float | None) -> None:
        """Publish a sample from a retained message, only if it adds to what is known.

        Such a message may be of any age. `stamp` is the time that it gives itself, if any.
        """
        before = self._sink.latest.get(sample.channel)
        now = time.time()
        stamp = stamp and min(stamp, now)
        if self._is_offline(sensor):
            return
        if stamp and _too_old(sensor, stamp):
            if before is None and not sample.channel.endswith(f".{BATTERY}"):
                self._sink.remember(replace(sample, stamp=stamp))  # For `_expire` to find.
        elif before is None or (stamp and stamp > (before.stamp or now)):
            self._cut_off.pop(sample.channel, None)
            self._sink.add(replace(sample, stamp=stamp))
        elif before.value != sample.value and _SILENT not in str(before.notes.get("reason")):
            self._sink.add(sample)

    def _count_miss(self, sensor: OnTopic, part: str, reason: str) -> None:
        """Count a failed reading. A measured amount turns unknown only after several in a row."""
        channel = channel_of(sensor, part)
        self._misses[channel] += 1
        self._cut_off.pop(channel, None)  # Its own word that it does not know stands.
        # A probe's first read after power-on is often bad.
        patient = bool(part) or (sensor.channels[0].numeric and channel in self._sink.latest)
        if not patient or self._misses[channel] >= MISSES:
            self._publish_unknown(sensor, part, reason)

    def _publish_unknown(self, sensor: OnTopic, part: str, reason: str) -> None:
        """Publish that a part of a sensor is unknown, once for each `reason`."""
        channel = channel_of(sensor, part)
        before = self._sink.latest.get(channel)
        if part == BATTERY or (before is None and is_optional(sensor, part)):
            return  # Many devices have none, and a battery is what it was last said to be.
        if before is None or before.notes.get("reason") != reason:
            self._sink.add(Sample(channel, None, time.monotonic(), {"reason": reason}))


def _too_old(sensor: OnTopic, stamp: float) -> bool:
    """Whether a reading from the wall-clock time `stamp` is past the sensor's silence limit."""
    return time.time() - stamp > (sensor.silence_limit_s or math.inf)


def _battery_note(data: Any) -> dict[str, object]:
    """The battery level in a message, as a note to go with the sample of another part."""
    battery = follow(data, (BATTERY,))
    return {BATTERY: battery} if isinstance(battery, int | float) and 0 <= battery <= 100 else {}
