"""Puts what a step of the core gave on the bus, each thing on its topic."""

import logging

from hub.core.effects import Effects
from hub.home.model import Home
from hub.messages.codec import Say, to_json
from hub.messages.compact import compact
from hub.messages.events import ActivityChange, Closed, Delivery, Event, Notice
from hub.services import topics
from hub.services.bus import Bus
from hub.services.evaluator.connection import Connection

log = logging.getLogger("nudgehub")


def publish(effects: Effects, connection: Connection, home: Home, say: Say) -> None:
    """Publish a step's events at once. The replies to its commands wait until it is saved."""
    bus = connection.bus
    for event in (*effects.events, *effects.again):
        _publish_event(event, bus, home, say)
    for message in effects.retries:
        bus.publish(topics.AGAIN, to_json(message, say))
    for command, reply in effects.replies:
        if command.reply:
            connection.reply_once_saved(command.reply, to_json(reply, say))
        elif not reply.ok:
            bus.refuse(topics.COMMAND, say(reply.text))
    for channel in effects.stragglers:
        bus.refuse(topics.READING + channel, 'its "at" is before that of the last one')


def _publish_event(event: Event, bus: Bus, home: Home, say: Say) -> None:
    """Publish an event on its topic. Events of other kinds go only to the history."""
    match event:
        case Delivery():
            topic = topics.NUDGE + event.rule
        case Closed():
            topic = topics.CLOSED
        case Notice():
            topic = topics.NOTICE
            log.warning("%s", say(event.text))
        case ActivityChange() if home.activities == "sensors":
            topic = topics.ACTIVITY + event.activity
        case _:
            return
    bus.publish(topic, compact(to_json(event, say)))
