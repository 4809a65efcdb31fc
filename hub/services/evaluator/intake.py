"""Reads the messages that the evaluator receives into inputs for the core."""

from collections.abc import Sequence

from hub.core.inputs import News, Trouble
from hub.home.model import LASTING_ACTIVITIES, Home
from hub.home.problems import Mistake
from hub.messages.calendars import CalendarNews
from hub.messages.codec import from_json, json_object
from hub.messages.events import Receipt
from hub.messages.readings import ActivityReport, SensorReading, read_activity, read_readings
from hub.services import topics
from hub.services.bus import MAX_PACKET_BYTES, Message

MAX_CACHED_READINGS = 5000


class Intake:
    """Decodes messages as one edition of home.toml gives them meaning."""

    def __init__(self, home: Home) -> None:
        self._home = home
        # By topic, payload and retain flag.
        self._cached_readings: dict[tuple[str, bytes, bool], list[SensorReading]] = {}

    def readings(self, message: Message) -> list[SensorReading]:
        """The sensor readings in a message on a reading topic. Raises Mistake.

        A bare word such as `open` means the same each time, so it is decoded only once.
        """
        key = (message.topic, message.payload, message.retain)
        readings = self._cached_readings.get(key)
        if readings is None:
            channel = message.topic.removeprefix(topics.READING)
            readings = read_readings(channel, message.payload, message.retain, self._home)
            if message.payload.isalpha():
                if len(self._cached_readings) >= MAX_CACHED_READINGS:
                    self._cached_readings.clear()
                self._cached_readings[key] = readings
        return readings

    def other_news(self, message: Message) -> Sequence[News]:
        """The activity, calendar, trouble or receipt in a message, if it counts. Raises Mistake."""
        topic, payload = message.topic, message.payload
        if topic == topics.RECEIPT:
            return [from_json(Receipt, json_object(payload))]
        if not payload:
            return []  # Somebody has cleared a retained message.
        if topic.startswith(topics.ACTIVITY):
            return self._activities(message)
        if topic.startswith(topics.CALENDAR):
            return [from_json(CalendarNews, json_object(payload, MAX_PACKET_BYTES))]
        if topic == topics.TROUBLE:
            return [] if message.retain else [from_json(Trouble, json_object(payload))]
        raise Mistake("the evaluator does not know this topic")

    def _activities(self, message: Message) -> list[ActivityReport]:
        """The activity that another tool reports, if home.toml takes activities from the bus."""
        if self._home.activities != "bus":
            return []  # The message is the echo of one that we published.
        name = message.topic.removeprefix(topics.ACTIVITY)
        activity = read_activity(name, message.payload, message.retain)
        if message.retain and activity.name not in LASTING_ACTIVITIES:
            return []  # Of a retained coming and a retained going, nothing tells which was last.
        return [activity]
