"""Keeps a sensor's test in `nudgehub setup` from counting as a dose, an alarm or a sign of life."""

from hub.home.model import Home, Value
from hub.home.problems import Mistake
from hub.messages.codec import json_object
from hub.messages.readings import SensorReading
from hub.services.message import Message

LONGEST_S = 15  # Setup keeps asking, so a sensor counts again soon after setup is killed.


class SensorTests:
    """The sensors that are being tested. Every `now` is by time.monotonic."""

    def __init__(self) -> None:
        self._ends_at: dict[str, float] = {}
        self._still_on: dict[str, SensorReading] = {}
        self._pillboxes: set[str] = set()
        self._finished: set[str] = set()  # Setup has said that it will ask no more.
        # The last value of each help button or detector that was set off since setup last asked.
        self._unwitnessed: dict[str, Value] = {}

    def hear(self, message: Message, home: Home, now: float) -> None:
        """Take in a `sensor`, its test's `seconds` left, `is_pillbox` and `is_last`.

        Raises Mistake.
        """
        if message.retain or not message.payload:
            return
        request = json_object(message.payload)
        name, seconds = str(request.get("sensor")), request.get("seconds")
        if name not in home.sensors or not isinstance(seconds, int):
            raise Mistake("it must name a sensor, and a number of seconds")
        self._ends_at[name] = now + max(0, min(seconds, LONGEST_S))
        self._unwitnessed.pop(name, None)
        self._finished.discard(name)
        if request.get("is_last") is True:
            self._finished.add(name)
        self._pillboxes.discard(name)
        if request.get("is_pillbox") is True:
            self._pillboxes.add(name)

    def sift(self, reading: SensorReading, home: Home) -> SensorReading | None:
        """What the core is to get of a reading. A press shows only that the button lives."""
        name = reading.channel
        if name not in self._ends_at:
            return reading
        if name in self._unwitnessed or (name not in self._finished and _is_a_call(reading, home)):
            self._unwitnessed[name] = reading.value
        if reading.value is not True:
            self._still_on.pop(name, None)
            return reading
        if name in home.sensors and home.sensors[name].kind == "button":
            return reading._replace(value=False)
        self._still_on[name] = reading
        return None

    def end_those_due(self, home: Home, now: float) -> list[SensorReading]:
        """Returns what is still on as its test ends, such as real smoke, which counts from now.

        So does a call for help that came after setup's last sign of life.
        A pillbox's test lasts until it is shut, or its opening would count as a dose after all.
        """
        open_boxes = self._pillboxes & self._still_on.keys()
        ended = [name for name, at in self._ends_at.items() if at <= now and name not in open_boxes]
        readings = []
        for name in ended:
            del self._ends_at[name]
            left_on = self._still_on.pop(name, None)
            if name in self._unwitnessed:
                values = dict.fromkeys((True, self._unwitnessed.pop(name)))
                readings += [SensorReading(name, value) for value in values]
            elif left_on:
                readings.append(left_on._replace(retained=True))
        return [each for each in readings if each.channel in home.channels]


def _is_a_call(reading: SensorReading, home: Home) -> bool:
    """Whether a help button has just been pressed, or a detector has just gone off."""
    sensor = home.sensors.get(reading.channel)
    is_news = reading.value is True and not reading.retained
    return bool(is_news and sensor and (sensor.kind == "alarm" or sensor.means == "help"))
