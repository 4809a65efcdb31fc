"""Follows the machine's wall clock, which may be unset at a start and may jump at any time."""

from math import inf
from typing import NamedTuple

from hub.messages.readings import SensorReading
from hub.messages.view import ClockTrust
from hub.triggers.clock import SteadyClock

IN_FLIGHT_S = 60  # For this long after the clock is set, a reading may still bear the old time.


class DoubtedStart(NamedTuple):
    """A start at which the wall clock had not been set, so the downtime's length is unknown."""

    stopped_at: float
    woke_at: float
    clock_offset: float


class WallClock:
    """What is known about the wall clock in this run of the hub. None of it is stored."""

    def __init__(self) -> None:
        self.trust: ClockTrust = "trusted"
        self.doubted_start: DoubtedStart | None = None
        self.in_flight_until = -inf  # Until then, readings should be `corrected`.
        self._jump_s = 0.0

    def follow(self, clock: SteadyClock, wall: float, trust: ClockTrust) -> None:
        """Take `wall` as the present time of day, and leave steady time as it is."""
        self.trust = trust
        clock.offset = wall - clock.now
        clock.trusted = trust != "waiting"
        clock.move_to(clock.now)

    def note_jump(self, now: float, by_s: float) -> None:
        self.in_flight_until = now + IN_FLIGHT_S
        self._jump_s = by_s

    def corrected(self, reading: SensorReading, wall: float) -> SensorReading:
        """Shift the time of a reading that was stamped just before the wall clock jumped."""
        if not reading.at:
            return reading
        shifted = reading.at + self._jump_s
        is_about_now = abs(shifted - wall) < IN_FLIGHT_S
        return reading._replace(at=shifted) if is_about_now else reading
