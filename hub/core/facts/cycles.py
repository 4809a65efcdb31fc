"""Keeps each appliance's fact on, off or finished, by the cycles that appliances.py detects."""

from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.facts import appliances
from hub.core.facts.table import FactTable
from hub.core.state import Doc, Docs
from hub.home.model import Channel, Value
from hub.home.sensors import BATTERY
from hub.triggers.scene import Hit


def _shows_appliance_cycles(channel: Channel) -> bool:
    """Whether a channel is the current or the temperature that shows an appliance at work."""
    if channel.sensor is None or not channel.sensor.appliance:
        return False
    return channel.part != BATTERY and channel.unit != "%" and not channel.extra


class Cycles:
    """The cycle of each appliance, by the channel that shows it at work."""

    def __init__(self, context: Context, table: FactTable, docs: Docs) -> None:
        """Restore each cycle, and register its appliance's fact."""
        self._context = context
        self._clock = context.clock
        self._table = table
        self.wake = -inf  # When `tick` is next due.
        self._stored: dict[str, Doc] = {}
        for name, channel in context.home.channels.items():
            if channel.sensor and _shows_appliance_cycles(channel):
                self._stored[name] = docs.get(f"cycle:{name}", {"memory": {}, "wake": None})
                table.add_fact(channel.sensor.name)
        self.channels = self._stored.keys()

    def tick(self) -> None:
        """Advance the appliances that are due."""
        now = self._clock.now
        self.wake = inf
        for name, cycle in self._stored.items():
            if cycle["wake"] is not None and cycle["wake"] <= now:
                self.update(name, now, self._table.facts[name].value)
            if cycle["wake"] is not None:
                self.wake = min(self.wake, cycle["wake"])

    def note_downtime(self, at: float) -> None:
        """Tell each cycle that nothing was seen after `at`, when the hub stopped."""
        for name in self._stored:
            self._advance(name, at, None)

    def resume(self) -> None:
        """After the hub starts, let each appliance's cycle go on from its sensor's latest value."""
        for name in self._stored:
            value = self._table.facts[name].value
            if value is not None:
                self.update(name, self._clock.now, value)

    def _advance(self, name: str, at: float, value: Value) -> appliances.Cycle:
        """Feed a channel's value to its appliance's cycle detector, and save that one's state."""
        sensor = self._context.home.channels[name].sensor
        assert sensor
        stored = self._stored[name]
        cycle = appliances.follow(sensor, stored["memory"], at, value)
        stored["wake"] = cycle.wake
        if cycle.wake is not None:
            self.wake = min(self.wake, cycle.wake)
        self._context.save(f"cycle:{name}", lambda: stored, Haste.SOMETIME)
        return cycle

    def update(self, name: str, at: float, value: Value, due: float | None = None) -> None:
        """Set an appliance's fact to on, off, finished or unknown, from its channel's value."""
        appliance = name.partition(".")[0]  # The channel of `hob` may be `hob.temperature`.
        cycle = self._advance(name, at, value)
        fact = self._table.facts[appliance]
        if value is None:
            fact.on = None
            fact.changed_at = self._table.facts[name].changed_at
            self._table.changed[appliance] = fact
            self._table.save(appliance, Haste.SOON)
            return
        if fact.on is None:
            fact.sighted_at = at
        self._table.set_on(appliance, cycle.on, at if due is None else due)
        if cycle.ended_at is not None:
            stopped_at, restarted_at = self._clock.long_gap_at
            # A cycle that ended while the hub was down is found that much later than it was due.
            overdue_s = max(0, restarted_at - max(stopped_at, cycle.ended_at))
            self._table.add_edge(appliance, "finish", Hit(at - overdue_s, really_at=cycle.ended_at))
