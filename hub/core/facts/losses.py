"""What the home has to do without while a help button or a detector is not working."""

from collections.abc import Iterable, Mapping

from hub.home.sensors import Sensor
from hub.home.sensors.alarm import AlarmSensor
from hub.messages.phrase import Phrase, phrase
from hub.triggers.scene import Fact

MAX_LOSSES = 8


def losses_without(sensors: Iterable[Sensor]) -> list[Phrase]:
    """A sentence for each of these sensors on which a life may depend."""
    found = []
    for sensor in sensors:
        if sensor.means == "help":
            found.append(phrase("alarm.lost.help", name=sensor.name))
        elif isinstance(sensor, AlarmSensor):
            where = phrase("alarm.lost.where", room=sensor.room) if sensor.room else ""
            danger = "some_danger" if sensor.danger == "other" else sensor.danger
            found.append(phrase(f"alarm.lost.{danger}", name=sensor.name, where=where))
    return found[:MAX_LOSSES]


def dangers_last_read(sensors: Iterable[Sensor], facts: Mapping[str, Fact]) -> list[Phrase]:
    """A sentence for each stove, detector or outside door that failed while it showed a danger."""
    found = []
    for sensor in sensors:
        fact = facts.get(sensor.name)
        if not (fact and fact.on is None and fact.was_on):
            continue
        if sensor.appliance == "stove":
            found.append(phrase("alarm.lost.was_on", name=sensor.name))
        elif isinstance(sensor, AlarmSensor):
            found.append(phrase("alarm.lost.was_sounding", name=sensor.name))
        elif sensor.kind == "contact" and sensor.role == "entrance":
            found.append(phrase("alarm.lost.was_open", name=sensor.name))
    return found[:MAX_LOSSES]
