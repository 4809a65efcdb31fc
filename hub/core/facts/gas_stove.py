"""Detects a lit gas stove from the temperature above it. A flame warms far faster than the sun.

The stove's memory is stored, so these keys must not be renamed:

    celsius, read_at  the latest temperature, and when it was first read
    room_c            the room's own temperature, as a slow moving average
    lows_c, lows_at   the lowest recent temperatures, lowest first, and when each ended
    lit_at            when the stove was lit. It is there only while the stove is on
    base_c, peak_c    the temperature before that, and the highest since
    hot_at            when the temperature was last near that peak
    blind_at          since when the temperature has been unknown
"""

from math import exp
from typing import Any

RISE_C = 1.5  # A rise of this much within RISE_S is a flame.
RISE_S = 300
ROOM_S = 3600  # How slowly the room's own temperature is followed.
ABOVE_ROOM_C = 1.0  # Warming up again after an open window stays below this.
COOLED_SHARE = 0.35  # Of the whole rise. Turning down to a simmer leaves more than this.
DRIFT_C_PER_S = 0.5 / 3600  # Cooking warms the room itself, which then stays warm.
NEAR_PEAK_C = 0.5

Memory = dict[str, Any]


def follow_heat(
    memory: Memory, now: float, celsius: float | None
) -> tuple[bool, float | None, float | None]:
    """Advance a gas stove's state with the temperature above it, or None if that is unknown.

    Returns whether the stove is on; when its heat began to fall, if it has just been found off;
    and when to call again even if the temperature does not change.
    """
    if celsius is None:
        memory.setdefault("blind_at", now)
        return "lit_at" in memory, None, None
    celsius = round(celsius, 1)
    unknown_s = now - memory.pop("blind_at", now)
    if unknown_s > RISE_S or "celsius" not in memory:
        # Start afresh: a change across a long gap may have been slow, and so no flame.
        memory.update(celsius=celsius, read_at=now, room_c=celsius, lows_c=[], lows_at=[])
    ended_at = _mark_off_if_cooled(memory, now)
    if celsius != memory["celsius"]:
        if "lit_at" in memory:
            _track_peak(memory, now, celsius)
        else:
            _mark_lit_if_rising(memory, now, celsius)
        memory.update(celsius=celsius, read_at=now)
        if ended_at is None:
            ended_at = _mark_off_if_cooled(memory, now)
    if "lit_at" in memory:
        return True, ended_at, _cooled_at(memory)
    return False, ended_at, None


def _mark_lit_if_rising(memory: Memory, now: float, celsius: float) -> None:
    """Mark the stove as lit if a new temperature is well above the lowest of the last minutes.

    Also keeps those lows, and the room's own temperature. A value holds until the next one comes.
    """
    previous_c = memory["celsius"]
    weight = exp(-(now - memory["read_at"]) / ROOM_S)
    memory["room_c"] = previous_c + (memory["room_c"] - previous_c) * weight
    lows = [
        (at, low_c)
        for at, low_c in zip(memory["lows_at"], memory["lows_c"], strict=True)
        if low_c < previous_c and now - at <= RISE_S
    ]
    lows.append((now, previous_c))
    _, lowest_c = lows[0]
    if round(celsius - lowest_c, 1) >= RISE_C and celsius - memory["room_c"] >= ABOVE_ROOM_C:
        memory.update(lit_at=now, hot_at=now, base_c=lowest_c, peak_c=celsius)
        lows = []
    memory["lows_at"] = [at for at, _ in lows]
    memory["lows_c"] = [low_c for _, low_c in lows]


def _track_peak(memory: Memory, now: float, celsius: float) -> None:
    """While the stove is lit, keep its highest temperature and when it was last near that."""
    if max(celsius, memory["celsius"]) >= memory["peak_c"] - NEAR_PEAK_C:
        memory["hot_at"] = now
    memory["peak_c"] = max(memory["peak_c"], celsius)


def _cooled_at(memory: Memory) -> float:
    """When a lit stove will count as off, if the temperature stays as it is.

    That is when the temperature can no longer be told from that of a room warmed by cooking.
    """
    margin_c = COOLED_SHARE * (memory["peak_c"] - memory["base_c"])
    excess_c = memory["celsius"] - memory["base_c"] - margin_c
    return float(memory["lit_at"] + excess_c / DRIFT_C_PER_S)


def _mark_off_if_cooled(memory: Memory, now: float) -> float | None:
    """Mark a lit stove as off if it has cooled by now, and if so return when it was last hot."""
    if "lit_at" not in memory or now < _cooled_at(memory):
        return None
    del memory["lit_at"]
    return float(memory["hot_at"])
