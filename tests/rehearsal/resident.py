"""The invented resident of a rehearsal, and the sensors that see her."""

import heapq
from datetime import datetime, timedelta
from itertools import count
from math import inf

from hub.home.timeline import Row
from hub.home.times import instant
from hub.messages.commands import Command
from hub.messages.readings import SensorReading
from hub.services.demo.day import past_rows

WAYS = ("well", "forgetful", "fallen", "out")
CHECK_IN_S = 3600
ANSWERS_AFTER_S = 120
DOOR_OPEN_S = 12


class Resident:
    """Gives the core's inputs as their times come. Each of her days is the demo's day."""

    def __init__(self, home, now):
        self.home = home
        self.way = "well"
        self.dead = set()  # Sensors that send nothing.
        self._values = {}  # By channel, what its sensor would report now.
        self._coming = []  # A heap of (time, order, row, whether it is part of her ordinary day).
        self._order = count()
        self._to_answer = {}  # By rule: from when, and whether it is a dose.
        self._planned_until = self._check_in_at = now
        for row in past_rows(home.timezone, now):
            self._values[row.name] = row.value
        self._plan_day()

    @property
    def next_at(self):
        """When `inputs` next has something to do."""
        first_row_at = self._coming[0][0] if self._coming else inf
        return min(first_row_at, self._planned_until, self._check_in_at)

    def live(self, way, now):
        """Change her way of living. Going out and coming home both pass the front door."""
        if (way == "out") != (self.way == "out"):
            door_at = now + 10
            self._pulse("hall_motion", now if way == "out" else door_at + 5, 8)
            self._pulse("front_door", door_at, DOOR_OPEN_S)
        self.way = way
        self._to_answer.clear()

    def set(self, row):
        self._add(row, is_ordinary=False)

    def hear(self, rule, now, *, is_in_box):
        """A dose or a message was said. If she is well, she answers it when she next moves."""
        if self.way == "well":
            self._to_answer.setdefault(rule, (now + ANSWERS_AFTER_S, is_in_box))

    def inputs(self, now):
        """All that has happened up to `now` since the last call."""
        if now >= self._planned_until:
            self._plan_day()
        found = []
        while self._coming and self._coming[0][0] <= now:
            _, _, row, is_ordinary = heapq.heappop(self._coming)
            if isinstance(row.value, Command):
                found.append(row.value)
            elif not is_ordinary or self._happens(row):
                self._values[row.name] = row.value
                found += self._reported([row.name], now)
                if is_ordinary and row.name.endswith("_motion") and row.value:
                    self._answer(now)
        if now >= self._check_in_at:
            found += self.check_ins(now)
        return found

    def check_ins(self, now, *, retained=False):
        """Each working sensor repeats its value, as battery sensors do."""
        limits = [each.silence_limit_s or inf for each in self.home.sensors.values()]
        self._check_in_at = now + min([CHECK_IN_S, *(limit_s / 2 for limit_s in limits)])
        for name, channel in self.home.channels.items():
            if channel.kind == "button":
                self._values[name] = False  # A press does not last.
            elif channel.kind in ("contact", "motion", "alarm", "switch"):
                self._values.setdefault(name, False)  # Such as one that was added to home.toml.
        return [each._replace(retained=retained) for each in self._reported(self._values, now)]

    def _happens(self, row):
        """Whether a row of her ordinary day happens. Without her, things only come to rest."""
        if self.way in ("well", "forgetful") or "." in row.name:  # With a dot it is the climate.
            return True
        return not row.value and bool(self._values.get(row.name))

    def _reported(self, names, now):
        channels = (self.home.channels.get(name) for name in names)
        return [
            SensorReading(channel.name, self._values[channel.name], now)
            for channel in channels
            if channel and not (channel.sensor and channel.sensor.name in self.dead)
        ]

    def _answer(self, now):
        """Open the pillbox for the doses that are kept in it, and press Done for all that waits."""
        due = {rule: boxed for rule, (at, boxed) in self._to_answer.items() if at <= now}
        if any(due.values()):
            self._pulse("pillbox", now + 1, 20)
        for rule in due:
            del self._to_answer[rule]
            self.set(Row(now + 30, rule, Command("done", rule, by="page")))

    def _pulse(self, name, at, length_s):
        self.set(Row(at, name, True))
        self.set(Row(at + length_s, name, False))

    def _plan_day(self):
        """Add the rest of the day. She opens the pillbox only when a dose is said."""
        zone, start = self.home.timezone, self._planned_until
        tomorrow = datetime.fromtimestamp(start, zone).date() + timedelta(days=1)
        self._planned_until = instant(tomorrow, 0, zone)
        for row in past_rows(zone, self._planned_until - 1):
            if row.at >= start and row.name != "pillbox":
                self._add(row, is_ordinary=True)

    def _add(self, row, *, is_ordinary):
        heapq.heappush(self._coming, (row.at, next(self._order), row, is_ordinary))
