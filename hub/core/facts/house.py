"""Turns sensor readings into facts, and makes a fact unknown when its sensor fails.

A channel is one value of a sensor, a flag or the weather, and has a fact of the same name. A node
is a board that runs a sensors service. Times are steady seconds, except a reading's own stamp.
"""

from functools import partial
from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.facts.check_ins import Rhythm
from hub.core.facts.cycles import Cycles
from hub.core.facts.sender_clock import SenderClocks
from hub.core.facts.table import FactTable
from hub.core.state import Docs, pack, unpack
from hub.home.model import Channel, Value
from hub.home.sensors import BATTERY, Sensor
from hub.home.values import value_text
from hub.messages.phrase import Text, phrase
from hub.messages.readings import SOURCE_CHANGED, SensorReading
from hub.triggers.clock import LATE_S
from hub.triggers.scene import Fact, Hit

WEATHER_STALE_S = 3 * 3600
NODE_GONE = phrase("unknown.service_gone")
CACHE_S = 10  # A bridge sends what it has kept within this long of a restart.


def _silence_limit_s(channel: Channel, *, heartbeats: bool) -> int | None:
    """How long a channel may send nothing before its value is unknown. None means for ever."""
    sensor = channel.sensor
    if sensor is None:
        is_weather = channel.kind != "flag"
        return WEATHER_STALE_S if is_weather and heartbeats else None
    if channel.part == BATTERY:
        return None  # Some devices report their battery only when it has fallen.
    return sensor.silence_limit_s if heartbeats else sensor.stale_after


def _last_known_value(fact: Fact) -> Value:
    """A fact's value or, while it is unknown, the value that it had before."""
    return fact.last_value if fact.reason or fact.is_unconfirmed else fact.value


def _is_event(channel: Channel, value: bool | float, before: Value) -> bool:
    """Whether a person may have caused a report, rather than the sensor's own timer."""
    if channel.kind == "number":
        return False  # An amount drifts by itself.
    if channel.kind in ("motion", "button") and value:
        return True
    return value != before


def _is_fresh_change(reading: SensorReading, gap_stamp: float | None) -> bool:
    """Whether the first reading after a gap tells of the present, and not of the gap."""
    if reading.at is None or gap_stamp is None:
        return not reading.retained
    return reading.at - gap_stamp > CACHE_S


class House(FactTable):
    """Keeps the fact of each channel up to date, from its readings and from its silence."""

    def __init__(self, context: Context, docs: Docs, *, heartbeats: bool) -> None:
        """Restore the fact of each channel in the home from the stored state `docs`.

        Without `heartbeats`, as in a timeline, a silent sensor becomes unknown only if it has
        `stale_after`.
        """
        super().__init__(context, docs)
        self._channels = context.home.channels
        # Sensors that have failed, recovered or given a battery level. The engine empties it.
        self.health_changed: list[Sensor] = []
        self.absent_nodes: set[str] = set()  # Boards whose sensors service is offline.
        self.wake = -inf  # When `tick` is next due.
        self._silence_limits_s: dict[str, int] = {}
        self._sender_clocks = SenderClocks(context.clock)
        for name, channel in self._channels.items():
            self.add_fact(name, at_first=False if channel.kind == "flag" else None)
            if limit_s := _silence_limit_s(channel, heartbeats=heartbeats):
                self._silence_limits_s[name] = limit_s
        self.cycles = Cycles(context, self, docs)
        # By sensor, for those whose silence has no limit of its own.
        self._rhythms = {
            name: unpack(Rhythm, docs.get(f"rhythm:{name}", {}))
            for name, sensor in context.home.sensors.items()
            if heartbeats and not sensor.silence_limit_s
        }

    def keys(self) -> list[str]:
        """The keys under which the facts, the rhythms and the appliances' cycles are stored."""
        rhythm_keys = [f"rhythm:{name}" for name in self._rhythms]
        return super().keys() + rhythm_keys + [f"cycle:{name}" for name in self.cycles.channels]

    def sensors_without_check_ins(self) -> list[Sensor]:
        """The sensors whose silence has no limit, neither given nor learned."""
        sensors = self._context.home.sensors
        return [sensors[name] for name, rhythm in self._rhythms.items() if not rhythm.is_trusted]

    # Readings

    def hear(self, reading: SensorReading) -> None:
        """Update a channel's fact from a reading, unless that is a duplicate or out of order."""
        clock = self._clock
        name = reading.channel
        value = reading.value
        channel = self._channels[name]
        fact = self.facts[name]
        if value is None and fact.heard_at is None and channel.extra:
            return  # An optional value that this device has never given is not missed.
        catching_up = clock.seen_until < clock.present
        heard_at = clock.now
        last_stamp = fact.stamp
        if reading.at is not None:
            from_backlog = reading.retained or reading.held or catching_up
            if self._is_duplicate_or_straggler(reading, reading.at, from_backlog):
                return
            heard_at = self._accept_timestamp(reading, reading.at, from_backlog)
        elif reading.retained and fact.heard_at is not None and value == _last_known_value(fact):
            return  # A retained value with no time of its own does not show that the sensor lives.
        if reading.gap:
            self._resume_after_gap(channel)
        elif self._note_report(name, heard_at):
            self._learn_rhythm(channel, reading, heard_at)
            if fact.is_unconfirmed and value and _is_fresh_change(reading, last_stamp):
                # It has opened now. Otherwise that would be dated to the restart, and be too late.
                self._set_value(channel, False, due=heard_at, retained=True)
            self._take_value(channel, reading, heard_at)

    def _take_value(self, channel: Channel, reading: SensorReading, heard_at: float) -> None:
        """Give a channel's fact the value of a reading that counts from `heard_at`."""
        clock = self._clock
        name = channel.name
        value = reading.value
        catching_up = clock.seen_until < clock.present
        if value is None:
            self._make_unknown(name, reading.reason or phrase("unknown.fault"), since=heard_at)
            if reading.reason == SOURCE_CHANGED:
                self._forget_old_device(name)
        elif catching_up and (reading.retained or reading.at is None):
            # It may have changed at any time since the hub stopped watching.
            self._set_value(channel, value, due=clock.seen_until, retained=reading.retained)
        else:
            self._set_value(channel, value, due=heard_at, retained=reading.retained)

    def _is_duplicate_or_straggler(
        self, reading: SensorReading, stamp: float, from_backlog: bool
    ) -> bool:
        """Whether to drop a reading, as a copy of its channel's last one or as older than that."""
        name = reading.channel
        fact = self.facts[name]
        if self._sender_clocks.is_in_order(name, stamp, fact.stamp):
            return False
        if stamp == fact.stamp:
            if fact.reason == NODE_GONE:
                return False  # A service that is back repeats its last reading, and that counts.
            return from_backlog or reading.value == fact.value
        if from_backlog:
            return True
        if self._sender_clocks.was_set_back(name, stamp):
            return False
        self._context.effects.stragglers.append(name)
        return True

    def _accept_timestamp(self, reading: SensorReading, stamp: float, from_backlog: bool) -> float:
        """Keep a reading's timestamp as its channel's latest, and return when the reading counts.

        That is now for a live reading, and the time of its own stamp for one that was held up.
        """
        clock = self._clock
        is_late = from_backlog or self._was_delayed(reading, stamp)
        if not self._sender_clocks.is_in_future(stamp):
            self.facts[reading.channel].stamp = stamp
        return min(clock.now, clock.steady(stamp)) if is_late else clock.now

    def _was_delayed(self, reading: SensorReading, stamp: float) -> bool:
        """Whether a reading that is not marked as old should still be dated by its own timestamp.

        A live reading counts from its arrival, whatever its sender's clock says.
        """
        name = reading.channel
        channel = self._channels[name]
        fact = self.facts[name]
        if channel.sensor and channel.sensor.node in self.absent_nodes:
            return True
        if stamp == fact.stamp and reading.value == fact.last_value:
            return True  # It repeats what was said before the value became unknown.
        if channel.kind == "button":
            return False  # Nobody retains a press.
        return self._sender_clocks.is_old(name, stamp, fact, self._silence_limits_s.get(name))

    def _note_report(self, name: str, heard_at: float) -> bool:
        """Restart a channel's silence timer from a report made at `heard_at`.

        Returns False, and leaves the fact unknown, if that report has itself expired by now.
        """
        now = self._clock.now
        limit_s = self._silence_limits_s.get(name)
        if limit_s:
            # The silence before this report may have been too long, with no tick to notice.
            self._expire_if_silent(name, limit_s, heard_at - LATE_S)
            self.wake = min(self.wake, heard_at + limit_s)
        self.facts[name].heard_at = heard_at
        self._context.note_report(name)
        self.save(name, Haste.SOMETIME)
        if limit_s and heard_at + limit_s <= now:
            self._expire_if_silent(name, limit_s, now)
            return False
        return True

    def _learn_rhythm(self, channel: Channel, reading: SensorReading, heard_at: float) -> None:
        """Tell a sensor's rhythm of a report. A retained one with no time may be of any age."""
        rhythm = self._rhythms.get(channel.sensor.name) if channel.sensor else None
        if rhythm is None or reading.value is None or (reading.retained and reading.at is None):
            return
        assert channel.sensor
        before = _last_known_value(self.facts[channel.name])
        rhythm.hear(heard_at, is_event=_is_event(channel, reading.value, before))
        self.wake = min(self.wake, rhythm.dead_at)
        self._save_rhythm(channel.sensor.name)

    def _save_rhythm(self, name: str) -> None:
        rhythm = self._rhythms[name]
        if rhythm.check_in_at is not None:  # Many sensors only ever send events.
            self._context.save(f"rhythm:{name}", partial(pack, rhythm), Haste.SOMETIME)

    def _set_value(self, channel: Channel, value: bool | float, due: float, retained: bool) -> None:
        """Give a channel's fact a known value, record that in the history, and note its edges.

        `due` is the time from which any edge counts. A button's value is always False: a press is
        only an edge, and a `retained` press is not even that.
        """
        name = channel.name
        sensor = channel.sensor
        fact = self.facts[name]
        pressed = False
        if channel.kind == "button":
            pressed = value is True and not retained
            value = False
        changed = value != fact.value
        if changed or pressed or (sensor and sensor.stale_after):
            self._context.record(name, value_text(channel, pressed or value))
        if fact.value is None:
            self._make_known(fact, sensor)
        if changed:
            fact.value = value
            self.changed[name] = fact
            if sensor and channel.kind == "number" and channel.part == BATTERY:
                self.health_changed.append(sensor)
        if pressed:
            self.add_edge(name, "on", Hit(due))
        self._derive_on(channel, value, due)

    def _derive_on(self, channel: Channel, value: bool | float, due: float) -> None:
        """Work out from a channel's new value whether its door, appliance or flag is now on."""
        name = channel.name
        if name in self.cycles.channels:
            self.cycles.update(name, self._clock.now, value, due)
        elif channel.kind == "current" and channel.sensor:
            self.set_on(name, value > channel.sensor.amps_when_on, due)
            hits = self.facts[name].hits
            if hits and "off" in hits:  # With no `appliance`, it finishes as soon as it turns off.
                self.add_edge(name, "finish", hits["off"])
        elif not channel.numeric:
            self.set_on(name, bool(value), due)

    # Unknown values

    def _make_known(self, fact: Fact, sensor: Sensor | None) -> None:
        """Clear the reason why a fact was unknown, now that its sensor has given a value."""
        if fact.sighted_at is None and not (fact.last_at or fact.is_unconfirmed):
            fact.first_sighted_at = self._clock.now
        if not fact.is_unconfirmed:
            fact.sighted_at = self._clock.now
        fact.is_unconfirmed = False
        if fact.reason and sensor:
            self.health_changed.append(sensor)
        fact.reason = None
        fact.last_value = None

    def _make_unknown(self, name: str, reason: Text, since: float) -> None:
        """Mark a channel's value as unknown for this `reason`, keeping the last value aside."""
        fact = self.facts[name]
        if fact.reason is None:
            fact.last_value = _last_known_value(fact)
            fact.is_unconfirmed = False
            fact.value = None
            fact.on = None
            fact.changed_at = since
            self.changed[name] = fact
            self._context.record(name, "unknown")
            if name in self.cycles.channels:
                self.cycles.update(name, self._clock.seen_until, None)
        if fact.reason != reason:
            fact.reason = reason
            self.save(name, Haste.SOON)
            if sensor := self._channels[name].sensor:
                self.health_changed.append(sensor)

    def _forget_old_device(self, name: str) -> None:
        """A door whose old sensor was stuck open is not open, and has not closed either."""
        self.facts[name].last_value = None
        if self.facts[name].was_on:
            self.forget(name)

    def _resume_after_gap(self, channel: Channel) -> None:
        """A sensor can be heard again, after a time in which its messages were lost.

        A door that was closed is unknown until it reports. A movement has ended, and all else
        stands as it was. This is no sign of life: a sensor that is overdue expires again at once.
        """
        name = channel.name
        sensor = channel.sensor
        fact = self.facts[name]
        if sensor is None:
            return
        now = self._clock.now
        value = _last_known_value(fact)
        if channel.kind == "button" or (value and channel.kind == "motion" and not sensor.role):
            value = False
        if value is None:
            if fact.reason:
                self._make_known(fact, sensor)
        elif channel.kind == "contact" and not value:
            self._make_unknown(name, NODE_GONE, since=now)
            self._make_known(fact, sensor)
            fact.last_value = False
            fact.is_unconfirmed = True
        else:
            self._set_value(channel, value, due=now, retained=True)
        self.save(name, Haste.SOON)
        self.wake = -inf

    def _expire_if_silent(self, name: str, limit_s: int, now: float) -> float:
        """Make a channel's value unknown if it has sent nothing for `limit_s`.

        Returns when that will happen, or infinity if the value is unknown already.
        """
        fact = self.facts[name]
        silent_since = fact.changed_at if fact.heard_at is None else fact.heard_at
        if fact.reason or silent_since is None:
            return inf
        expires_at = silent_since + limit_s
        if now < expires_at:
            return expires_at
        self._make_unknown(name, phrase("unknown.silent", seconds=limit_s), since=expires_at)
        return inf

    def hear_of_node(self, node: str, online: bool) -> None:
        """Note that a board's sensors service has come or gone. Gone, its values are unknown."""
        if online:
            self.absent_nodes.discard(node)
            self._restore_silent_channels(node)
            return
        self.absent_nodes.add(node)
        for name, channel in self._channels.items():
            if channel.extra and (channel.part == BATTERY or self.facts[name].heard_at is None):
                continue
            if channel.sensor and channel.sensor.served and channel.sensor.node == node:
                self._make_unknown(name, NODE_GONE, since=self._clock.seen_until)

    def _restore_silent_channels(self, node: str) -> None:
        """When a board is back, clear the fault of its sensors that will send nothing to show it.

        Those are its buttons, and the sensors that have never reported.
        """
        for name, channel in self._channels.items():
            fact = self.facts[name]
            sensor = channel.sensor
            if not (sensor and sensor.node == node and fact.reason == NODE_GONE):
                continue
            if fact.heard_at is None:
                fact.reason = None
                self.wake = -inf
                self.health_changed.append(sensor)
                self.save(name, Haste.SOON)
            elif channel.kind == "button":
                self._set_value(channel, False, due=self._clock.now, retained=True)
                self.wake = -inf  # It may be overdue to check in.

    # Time

    def tick(self) -> None:
        """Expire the sensors that have gone silent."""
        now = self._clock.now
        self.wake = inf
        for name, limit_s in self._silence_limits_s.items():
            fact = self.facts[name]
            if fact.changed_at is None and fact.heard_at is None:
                if self._channels[name].sensor is None or self._channels[name].extra:
                    continue  # Weather that nobody asked for, or what this device does not give.
                fact.changed_at = now  # It has never reported, so its silence counts from here.
                self.save(name, Haste.SOON)
            self.wake = min(self.wake, self._expire_if_silent(name, limit_s, now))
        self._expire_overdue_check_ins(now)

    def _expire_overdue_check_ins(self, now: float) -> None:
        """Make each sensor unknown that used to check in, and has stopped."""
        for name, rhythm in self._rhythms.items():
            if now < rhythm.dead_at:
                self.wake = min(self.wake, rhythm.dead_at)
                continue
            sensor = self._context.home.sensors[name]
            reason = phrase("unknown.silent", seconds=rhythm.limit_s)
            for channel in (*sensor.channels, *sensor.extras):
                fact = self.facts[channel.name]
                if channel.part != BATTERY and not fact.is_unread:
                    self._make_unknown(channel.name, reason, since=rhythm.dead_at)

    def clock_jumped(self, by_s: float) -> None:
        """Move each channel's last timestamp along with a jump of the wall clock.

        Otherwise a new reading might seem older than its sensor's last, and be dropped.
        """
        for name in self._channels:
            fact = self.facts[name]
            if fact.stamp is not None:
                fact.stamp += by_s
                self.save(name, Haste.SOMETIME)

    def note_downtime(self, at: float) -> None:
        """Tell each rhythm and cycle that nothing was seen after `at`, when the hub stopped."""
        for name, rhythm in self._rhythms.items():
            rhythm.excuse(at, self._clock.present)
            self._save_rhythm(name)
        self.cycles.note_downtime(at)
