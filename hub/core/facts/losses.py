"""What the home has to do without while a help button or a detector is not working."""

from collections.abc import Iterable

from hub.home.sensors import Sensor
from hub.home.sensors.alarm import AlarmSensor
from hub.messages.phrase import Phrase, phrase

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
