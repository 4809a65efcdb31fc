"""Flags, such as `vacation`, which people and rules set, some of them only for a while."""

from math import inf

from hub.core.context import Context
from hub.core.facts.house import House
from hub.core.state import Doc, Docs
from hub.messages.commands import SETUP_VISIT
from hub.messages.readings import SensorReading


def _expires_at(timer: Doc) -> float:
    """When a flag that was set for a while turns back."""
    return float(timer["set_at"] + timer["seconds"])


class Flags:
    """Sets flags, and keeps a timer for each that is to turn back by itself."""

    def __init__(self, context: Context, house: House, docs: Docs) -> None:
        """Restore the timers of the flags that the home still has."""
        self._context = context
        self._house = house
        stored = docs.get("flags", {}).get("ends", ())
        flags = (*context.home.all_flags, SETUP_VISIT)
        self._timers: list[Doc] = [timer for timer in stored if timer["flag"] in flags]
        self.ran_out_at: dict[str, float] = {}  # Of the flags that their timers set last.
        self.wake = self._first_expiry()  # When `tick` is next due.

    def until(self, flag: str) -> float | None:
        """When a flag will turn back by itself, or None if it has no timer."""
        for timer in self._timers:
            if timer["flag"] == flag:
                return _expires_at(timer)
        return None

    def set(self, flag: str, on: bool, seconds: int | None = None) -> None:
        """Turn a flag on or off. With `seconds`, it turns back after that long."""
        self.ran_out_at.pop(flag, None)
        timers = [timer for timer in self._timers if timer["flag"] != flag]
        if seconds:
            now = self._context.clock.now
            timers.append({"flag": flag, "on": on, "set_at": now, "seconds": seconds})
        if timers != self._timers:
            self._timers = timers
            self.wake = self._first_expiry()
            self._context.save("flags", lambda: {"ends": self._timers})
        if flag != SETUP_VISIT:  # That is only a timer, which no rule can read.
            self._house.hear(SensorReading(flag, on))

    def tick(self) -> None:
        """Turn back each flag whose timer has run out."""
        for timer in self._timers:
            if _expires_at(timer) <= self._context.clock.now:
                self.set(timer["flag"], not timer["on"])
                self.ran_out_at[timer["flag"]] = _expires_at(timer)

    def _first_expiry(self) -> float:
        """When the first of the flags' timers runs out, or infinity if there is none."""
        return min(map(_expires_at, self._timers), default=inf)
