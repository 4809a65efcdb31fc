"""Quiet hours: the scheduled ones, and those switched on or off by hand."""

from math import inf
from typing import NamedTuple

from hub.core.context import Context
from hub.core.state import Doc, Docs
from hub.triggers.calendar import around
from hub.triggers.syntax import TimeOfDay


class _Stretch(NamedTuple):
    """A span of wall time throughout which the schedule says the same: quiet, or not."""

    since: float
    until: float
    is_quiet: bool


class QuietHours:
    def __init__(self, context: Context, docs: Docs) -> None:
        self._context = context
        self._clock = context.clock
        self.override: Doc = docs.get("quiet", {})  # The last switch by hand, as it is stored.
        self._stretch = _Stretch(inf, inf, is_quiet=False)

    @property
    def by_hand(self) -> bool:
        """Whether it is quiet because someone switched quiet on."""
        return self._clock.present < self._override_ends_at() and bool(self.override["on"])

    def switch(self, on: bool, seconds: float | None) -> None:
        """Switch quiet on or off by hand. Off cuts tonight's quiet hours short, not tomorrow's."""
        clock = self._clock
        if not on and seconds is None:
            stretch = self._scheduled_now()
            seconds = clock.steady(stretch.until) - clock.present if stretch.is_quiet else 0
        self.override = {"on": on, "began_at": clock.present, "seconds": seconds}
        self._context.save("quiet", lambda: self.override)

    def until(self) -> float | None:
        """The next instant at which quiet may end; None if it is not quiet now."""
        override_ends_at = self._override_ends_at()
        if self._clock.present < override_ends_at:
            return override_ends_at if self.override["on"] else None
        stretch = self._scheduled_now()
        return self._clock.steady(stretch.until) if stretch.is_quiet else None

    def ended_at(self) -> float:
        """When the last quiet ended, by hand or by the schedule. Ask only once it has ended."""
        ended_at = -inf
        if self.override:
            ended_at = (
                self._override_ends_at() if self.override["on"] else self.override["began_at"]
            )
        stretch = self._scheduled_now()
        if not stretch.is_quiet:
            ended_at = max(ended_at, self._clock.steady(stretch.since))
        return min(self._clock.present, ended_at)

    def _override_ends_at(self) -> float:
        """When the last switch by hand stops overruling the scheduled quiet hours."""
        if not self.override:
            return -inf
        seconds = self.override["seconds"]
        return inf if seconds is None else float(self.override["began_at"] + seconds)

    def _scheduled_now(self) -> _Stretch:
        """Whether home.toml's `quiet_hours` hold just now, and since and until when that is so."""
        home = self._context.home
        if home.quiet_hours is None:
            return _Stretch(-inf, inf, is_quiet=False)
        wall = self._clock.on_wall(self._clock.present)
        if not self._stretch.since <= wall < self._stretch.until:
            began, begins = around(TimeOfDay(home.quiet_hours.start), wall, home)
            ended, ends = around(TimeOfDay(home.quiet_hours.end), wall, home)
            self._stretch = _Stretch(max(began, ended), min(begins, ends), is_quiet=began > ended)
        return self._stretch
