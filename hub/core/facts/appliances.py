"""Detects the working cycles of appliances, from the current that they draw.

Each appliance's memory is stored, so these keys must not be renamed:

    follows     the sensor's kind and appliance, for which the rest was learned
    drawing     whether the current is above the threshold
    crossed_at  when the current last crossed the threshold
    level       how full the bucket was then, in seconds; see `_CycleDetector`
    began_at    when the cycle began. It is there only during a cycle
    worked_at   the end of the last work
    work_s      the total work in this cycle
    briefest_s  the shortest burst or rest seen, which shows how often the meter reads
    heater_on   there while the heater runs
    heated_at   when the heater last went off
    water       "heating" or "warm", while a washer has yet to drain the water that it heated
    airing      there while a dryer only turns clothes that are dry
    rest_s      a stove's last rest, if that was short enough to be its thermostat
    blind_at    since when the current has been unknown
"""

from math import inf
from typing import Any, NamedTuple

from hub.core.appliance_profiles import MINUTE, PROFILES
from hub.core.facts.gas_stove import follow_heat
from hub.home.sensors import Sensor

RUN_S = 90  # A motor that runs this long without a break is working.
KEEP_SHARE = 0.6  # Of the default threshold, once under way: a pump draws little.
SHORT_GAP_S = 15 * MINUTE  # A cycle outlasts this long with no readings.
LONG_GAP_S = 180 * MINUTE  # After longer than this with no readings, a load is no longer news.
GENTLE_S = 40 * MINUTE  # A wool wash is short, and rocks the drum as seldom as a finished one.
ROCKING_GAP_S = 2 * MINUTE  # The longest rest between two turns of a drum that is washing.
HEATER_AMPS = 4
SLOW_METER_S = 20  # A meter that never shows a burst or a rest this short reads on a timer.
RINSING_S = 20 * MINUTE  # The least that a wash goes on after heating its water.
NEXT_LOAD_S = 60 * MINUTE  # After a rest this long, nothing of the last load holds.
COLD_SOAK_S = 60 * MINUTE  # The longest rest of a dishwasher that has yet to heat its water.
THERMOSTAT_S = 8 * MINUTE  # The longest rest that is learned from a stove.
THERMOSTAT_MARGIN = 1.5  # A stove is off once it has rested this many times its last rest.


class Cycle(NamedTuple):
    """Where an appliance stands after a reading."""

    on: bool  # Whether it is in a cycle, pauses included.
    ended_at: float | None  # The true end of the work, in the one call that finds it finished.
    wake: float | None  # When to call `follow` again even if the value does not change.


def follow(sensor: Sensor, memory: dict[str, Any], now: float, value: float | None) -> Cycle:
    """Advance an appliance's cycle with its sensor's current or temperature, updating `memory`.

    Call this with each new value, with None when the value becomes unknown, and with the same
    value again at the `wake` time that the last call gave.
    """
    if memory.get("follows") != [sensor.kind, sensor.appliance]:
        memory.clear()
        memory["follows"] = [sensor.kind, sensor.appliance]
    if sensor.kind == "climate":
        on, ended_at, wake = follow_heat(memory, now, value)
        return Cycle(on=on, ended_at=ended_at, wake=wake)
    return _CycleDetector(sensor, memory).read(now, value)


class _CycleDetector:
    """Tells an appliance's work from spikes and anti-crease tumbles, by a leaky bucket.

    The bucket fills while current flows and leaks all the time, at the appliance's `duty`.
    Current that flows while it is full is work. The cycle ends a pause after the last work.
    Memory changes only when the current crosses a threshold or a deadline passes.

    A meter that reads on a timer can fall in step with the drum, and for many minutes see only
    its rests or only its turns. With such a meter, the heater tells how far the cycle has come.
    """

    def __init__(self, sensor: Sensor, memory: dict[str, Any]) -> None:
        """Take up the cycle of this sensor's appliance from its stored `memory`."""
        self._sensor = sensor
        self._memory = memory
        self._profile = PROFILES[str(sensor.appliance)]
        duty = self._profile.duty
        self._bucket_size_s = RUN_S * (1 - duty) if duty else 0

    def read(self, now: float, amps: float | None) -> Cycle:
        """Advance the appliance's cycle to `now`, when it draws `amps`. None is unknown."""
        memory = self._memory
        was_unknown = "blind_at" in memory
        ended_at = None if was_unknown else self._start_or_end_if_due(now)
        if amps is None:
            memory.setdefault("blind_at", now)
            return Cycle(on=self._in_cycle, ended_at=ended_at, wake=None)
        if was_unknown:
            self._resume_after_gap(now, amps)
        drawing = amps > self._threshold_amps()
        if drawing != memory.get("drawing"):
            self._cross_threshold(now, drawing)
        if self._sensor.appliance in ("washer", "dryer", "dishwasher"):
            self._note_heater(now, on=amps > HEATER_AMPS)
        ended_by_this_reading_at = self._start_or_end_if_due(now)
        if ended_at is None:
            ended_at = ended_by_this_reading_at
        return Cycle(on=self._in_cycle, ended_at=ended_at, wake=self._next_deadline())

    @property
    def _in_cycle(self) -> bool:
        """Whether the appliance has started a cycle and not yet finished it."""
        return "began_at" in self._memory

    @property
    def _may_be_working(self) -> bool:
        """Whether the appliance draws current, other than a dryer turning dry clothes."""
        return bool(self._memory.get("drawing")) and "airing" not in self._memory

    def _note_heater(self, now: float, *, on: bool) -> None:
        """Remember when the appliance's heater runs, which shows how far the cycle has come."""
        memory = self._memory
        if not on:
            if memory.pop("heater_on", False):
                memory["heated_at"] = now
            return
        memory["heater_on"] = True
        if self._sensor.appliance == "washer":
            memory["water"] = "heating"
        elif memory.pop("airing", False):
            memory["crossed_at"] = now  # The dryer is drying again, so its work counts from here.

    def _threshold_amps(self) -> float:
        """The current above which the appliance counts as drawing power."""
        if self._sensor.on_above is not None:
            return self._sensor.on_above
        if self._in_cycle and self._profile.duty:
            return self._profile.on_above * KEEP_SHARE
        return self._profile.on_above

    def _bucket_full_at(self) -> float:
        """When the present burst of current will have lasted long enough to count as work."""
        room_s = self._bucket_size_s - self._memory["level"]
        return float(self._memory["crossed_at"] + room_s / (1 - self._profile.duty))

    def _next_deadline(self) -> float | None:
        """When the appliance's cycle will start or end if the current stays as it is, if ever."""
        memory = self._memory
        if self._may_be_working:
            return None if self._in_cycle else self._bucket_full_at()
        if not self._in_cycle:
            return None
        pause_s = max(self._profile.pause_s, THERMOSTAT_MARGIN * memory.get("rest_s", 0))
        if self._sensor.appliance == "dishwasher" and not self._has_heated():
            pause_s = COLD_SOAK_S
        ends_at = float(memory["worked_at"] + pause_s)
        if self._may_be_rinsing_unseen():
            ends_at = max(ends_at, memory["heated_at"] + RINSING_S)
        return ends_at

    def _has_heated(self) -> bool:
        """Whether the appliance's heater has run in this cycle."""
        memory = self._memory
        return bool(self._in_cycle and memory.get("heated_at", -inf) >= memory["began_at"])

    def _has_heated_on_slow_meter(self) -> bool:
        """Whether the heater has run in this cycle, and the meter reads only now and then."""
        return self._has_heated() and self._memory.get("briefest_s", 0) >= SLOW_METER_S

    def _may_be_rinsing_unseen(self) -> bool:
        """Whether a washer must still be tumbling, though a slow meter shows it at rest."""
        memory = self._memory
        if self._sensor.appliance != "washer" or not self._has_heated_on_slow_meter():
            return False
        # A big current late in the cycle is the spin, and a steady one hides no tumbling.
        heated_early = memory["heated_at"] - memory["began_at"] < GENTLE_S
        return bool(heated_early and memory["briefest_s"] <= ROCKING_GAP_S)

    def _start_or_end_if_due(self, now: float) -> float | None:
        """Start or end the appliance's cycle if its deadline has passed.

        Returns when the work stopped, if a cycle has now ended that is worth announcing.
        """
        memory = self._memory
        deadline = self._next_deadline()
        if deadline is None or now < deadline:
            return None
        if not self._in_cycle:
            memory.update(began_at=deadline, worked_at=deadline, work_s=0.0)
            return None
        del memory["began_at"]
        return memory["worked_at"] if memory["work_s"] >= self._profile.least_work_s else None

    def _cross_threshold(self, now: float, drawing: bool) -> None:
        """Account for the burst or the rest that ends now, as the current crosses the threshold."""
        memory = self._memory
        lasted_s = now - memory.get("crossed_at", now)
        if lasted_s:
            memory["briefest_s"] = min(lasted_s, memory.get("briefest_s", lasted_s))
        if memory.get("drawing"):
            self._end_burst(now, lasted_s)
        else:
            self._end_rest(lasted_s)
        memory.update(drawing=drawing, crossed_at=now)

    def _end_burst(self, now: float, burst_s: float) -> None:
        """Add a finished burst of current to the bucket, and to the cycle's work if it was work."""
        memory = self._memory
        may_count = self._in_cycle and self._may_be_working
        if may_count and (now >= self._bucket_full_at() or self._is_drum_rocking(now)):
            memory["worked_at"] = now
            memory["work_s"] += burst_s
        if memory.get("water") == "heating":
            memory["water"] = "warm"
        elif burst_s >= RUN_S:
            memory.pop("water", None)  # That was the pump.
        level_s = memory["level"] + burst_s * (1 - self._profile.duty)
        memory["level"] = min(self._bucket_size_s, level_s)

    def _end_rest(self, rest_s: float) -> None:
        """Drain the bucket for a finished rest of the appliance, and learn from its length."""
        memory = self._memory
        appliance = self._sensor.appliance
        memory["level"] = max(0, memory.get("level", 0) - rest_s * self._profile.duty)
        if appliance == "stove" and "worked_at" in memory:
            memory["rest_s"] = rest_s if rest_s <= THERMOSTAT_S else 0
        if rest_s > NEXT_LOAD_S:
            memory.pop("airing", None)
            memory.pop("briefest_s", None)
        elif appliance == "dryer" and rest_s >= RUN_S and self._has_heated_on_slow_meter():
            memory["airing"] = True  # Until it heats again, it only turns dry clothes.

    def _is_drum_rocking(self, now: float) -> bool:
        """Whether a short burst is a washer's drum turning in a wash that cannot be over yet.

        A wash cannot be over if it began only lately, or has not drained its heated water.
        """
        memory = self._memory
        began_lately = self._sensor.appliance == "washer" and now - memory["began_at"] < GENTLE_S
        if not began_lately and "water" not in memory:
            return False
        return bool(memory["crossed_at"] - memory["worked_at"] < ROCKING_GAP_S)

    def _resume_after_gap(self, now: float, amps: float) -> None:
        """Take up an appliance's cycle after a time in which its current was unknown.

        A short gap with the same state on both sides changes nothing. Otherwise the wait for the
        cycle's end begins anew, and after a long gap the cycle is dropped unannounced.
        """
        memory = self._memory
        blind_at = memory.pop("blind_at")
        gap_s = now - blind_at
        unchanged = (amps > self._threshold_amps()) == memory.get("drawing")
        if "drawing" not in memory or (unchanged and gap_s <= SHORT_GAP_S):
            return
        self._cross_threshold(blind_at, drawing=False)
        memory.update(crossed_at=now, rest_s=0)
        longest_gap_s = LONG_GAP_S if self._profile.duty else SHORT_GAP_S
        if gap_s > longest_gap_s:
            memory.pop("began_at", None)
            memory.pop("airing", None)
        if self._in_cycle:
            memory["worked_at"] = now
        else:
            memory.pop("worked_at", None)
