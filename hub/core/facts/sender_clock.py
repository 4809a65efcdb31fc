"""Judges the timestamps on readings, whose senders may have the wrong time.

An MQTT bridge forwards retained or queued messages with no mark, so an old message and a live one
from a slow clock both come with an old stamp. Only a slow clock stays behind by the same amount
from one message to the next.
"""

from dataclasses import dataclass
from math import inf

from hub.triggers.clock import LATE_S, LONGEST_BLIND_S, SteadyClock
from hub.triggers.scene import Fact

NEVER_SET = 1_262_304_000  # 2010. A clock that was never set counts from 1970 or 2000.
BURST_S = 0.5  # The messages that a bridge has queued all arrive within this.
DRIFT = 1e-3  # The most seconds that a cheap clock gains or loses each second.
ZONE_STEP_S = 1800  # Time zones differ by multiples of this.
ZONES_APART_S = 14 * 3600


def _is_time_zone_offset(behind_s: float) -> bool:
    """Whether a clock that is this far behind shows the right time, but of another time zone."""
    return behind_s < ZONES_APART_S + LATE_S and (behind_s + LATE_S) % ZONE_STEP_S < 2 * LATE_S


@dataclass(slots=True)
class SenderClock:
    """One sender's clock, as its last message showed it."""

    behind_s: float = 0  # How far that message's stamp was behind the hub's wall clock.
    stamp: float = 0
    behind_since: float = -inf  # The wall time since which it has been behind by that much.

    def is_old(self, stamp: float, wall: float, limit_s: float | None) -> bool:
        """Whether a message that arrived at `wall` is really as old as its `stamp` says.

        False means that the sender's clock is taken to be wrong, and the message to be live.
        `limit_s` is how long a value from this sender stays valid.
        """
        behind_s = wall - stamp
        tolerance_s: float = LATE_S
        if self.stamp:
            tolerance_s += DRIFT * abs(stamp - self.stamp)
        if stamp == self.stamp or abs(behind_s - self.behind_s) > tolerance_s:
            self.behind_since = wall
        self.behind_s = behind_s
        self.stamp = stamp
        if behind_s <= min(limit_s or inf, LONGEST_BLIND_S):
            return False
        if stamp < NEVER_SET or _is_time_zone_offset(behind_s):
            return False
        return wall - self.behind_since < BURST_S


class SenderClocks:
    """What has been learned of the clock behind each channel's timestamps. None of it is stored."""

    def __init__(self, clock: SteadyClock) -> None:
        self._clock = clock
        self._senders: dict[str, SenderClock] = {}
        # By channel: when the first of a run of out-of-order readings arrived, and its stamp.
        self._first_straggler: dict[str, tuple[float, float]] = {}

    def is_in_order(self, name: str, stamp: float, last_stamp: float | None) -> bool:
        """Whether a reading's timestamp follows the last one accepted on the channel `name`.

        A last stamp in the future came from a wrong clock, and must not shut out later readings.
        """
        if last_stamp is None or stamp > last_stamp or self.is_in_future(last_stamp):
            self._first_straggler.pop(name, None)
            return True
        return False

    def is_in_future(self, stamp: float) -> bool:
        """Whether a timestamp is ahead of the hub's wall clock, so its sender's must be wrong."""
        clock = self._clock
        return stamp > clock.on_wall(clock.present) + LATE_S

    def was_set_back(self, name: str, stamp: float) -> bool:
        """Whether out-of-order timestamps on a channel mean that its sender's clock was set back.

        They do once they have kept pace with the hub's clock for a while, as stragglers would not.
        """
        clock = self._clock
        first_at, first_stamp = self._first_straggler.setdefault(name, (clock.now, stamp))
        passed_s = clock.now - first_at
        if passed_s <= 2 * LATE_S:
            return False
        if abs(stamp - first_stamp - passed_s) < LATE_S:
            self._senders[name] = SenderClock(behind_s=clock.wall - stamp, stamp=first_stamp)
            return True
        self._first_straggler[name] = (clock.now, stamp)
        return False

    def is_old(self, name: str, stamp: float, fact: Fact, limit_s: float | None) -> bool:
        """Whether a reading that seems live is an old one, which a bridge forwarded late."""
        clock = self._clock
        if clock.wall - stamp <= LATE_S:
            return False
        if name not in self._senders:
            self._senders[name] = self._from_stored_fact(fact)
        return self._senders[name].is_old(stamp, clock.wall, limit_s)

    def _from_stored_fact(self, fact: Fact) -> SenderClock:
        """Rebuild a sender's clock from its last reading, which survives a restart in the fact."""
        if fact.stamp is None or fact.heard_at is None:
            return SenderClock()
        behind_s = self._clock.on_wall(fact.heard_at) - fact.stamp
        return SenderClock(behind_s=behind_s, stamp=fact.stamp)
