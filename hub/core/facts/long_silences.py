"""Asks for a test of a sensor that never checks in, once it has said nothing for a week.

Such a sensor speaks only when it is worked, so its death looks like lack of use. It is not taken
for dead: its value stands, and the watch goes on counting its silence as stillness.
"""

from collections.abc import Iterable
from math import inf

from hub.core.context import Context
from hub.core.facts.house import House
from hub.home.sensors import BATTERY, Sensor
from hub.home.sensors.on_topic import OnTopic
from hub.home.times import DAY_S
from hub.triggers.scene import AWAY

SILENT_S = 7 * DAY_S
CHANCE_S = DAY_S  # After a restart or a time away, each sensor has this long to be worked.
LOOK_EVERY_S = 3600


class LongSilences:
    """Finds each long silence once. `reported` holds the sensors whose silence has been told."""

    def __init__(self, context: Context, house: House, reported: Iterable[str]) -> None:
        self._context = context
        self._house = house
        self.reported = set(reported) & context.home.sensors.keys()
        self.wake = inf  # When `find_new` is next due.

    def find_new(self) -> list[Sensor]:
        """The sensors whose silence has become too long since the last call."""
        clock = self._context.clock
        sensors = self._house.sensors_without_check_ins()
        self.wake = clock.now + LOOK_EVERY_S if sensors else inf
        away = self._house.facts[AWAY]
        earliest_at = max(clock.rebooted_at, away.changed_at or -inf) + CHANCE_S
        found = []
        for sensor in filter(self._may_die_unnoticed, sensors):
            too_long_at = self._last_heard_at(sensor) + SILENT_S
            if clock.now < too_long_at:
                self.reported.discard(sensor.name)
            if away.on or sensor.name in self.reported:
                continue
            if clock.now < (due_at := max(too_long_at, earliest_at)):
                self.wake = min(self.wake, due_at)
            else:
                self.reported.add(sensor.name)
                found.append(sensor)
        return found

    def _may_die_unnoticed(self, sensor: Sensor) -> bool:
        """Whether it seems to work, and has a battery or no last will that the hub knows of."""
        facts = self._house.facts
        if not isinstance(sensor, OnTopic) or facts[sensor.channels[0].name].reason:
            return False
        battery = facts.get(f"{sensor.name}.{BATTERY}")
        has_battery = battery is not None and battery.heard_at is not None
        return has_battery or (sensor.served and not sensor.preset)

    def _last_heard_at(self, sensor: Sensor) -> float:
        """When it last reported anything. Infinity if it never has, which `check` warns of."""
        facts = (self._house.facts[each.name] for each in (*sensor.channels, *sensor.extras))
        return max((fact.heard_at for fact in facts if fact.heard_at is not None), default=inf)
