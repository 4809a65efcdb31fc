"""Keeps a flood on one reading topic from delaying or losing the readings of other sensors."""

import time
from collections import defaultdict

from hub.home.model import Home
from hub.services import topics
from hub.services.bus import Bus

ALL_READINGS = topics.READING + "#"
FLOOD_PER_SECOND = 50  # Messages on one topic.
MAX_KNOWN_TOPICS = 20_000
MUTE_S = 1  # Counted from the last call of `mute`.


class FloodGuard:
    """Mutes a reading topic at the broker while thousands of its messages wait to be handled.

    A broker sends faster than paho reads, and a warning cannot overtake what waits in the socket.
    MQTT cannot leave one topic out of a wildcard, so meanwhile we subscribe to the others by name.
    """

    def __init__(self, bus: Bus, home: Home) -> None:
        self._bus = bus
        self._known_topics = _reading_topics(home)
        self._muted: set[str] = set()
        self._unmute_at = 0.0
        self._messages_this_second: defaultdict[str, int] = defaultdict(int)  # By topic.

    def follow(self, home: Home) -> None:
        """Take up the sensors of an edited home.toml."""
        if self._muted:
            self.unmute()
        wanted = _reading_topics(home)
        spellings = {topic for topic in self._known_topics if topic.lower() in wanted}
        self._known_topics = wanted | spellings

    def count(self, topic: str) -> None:
        """Count a message towards this second's total for its topic."""
        self._messages_this_second[topic] += 1

    def mute(self, topic: str) -> None:
        """Have the broker stop sending a reading topic. Other topics cannot be muted."""
        if not topic.startswith(topics.READING):
            return
        self._unmute_at = time.monotonic() + MUTE_S
        if not self._muted:
            self._bus.subscribe(sorted(self._known_topics - {topic}))
            self._bus.unsubscribe([ALL_READINGS])
        elif topic not in self._muted:
            self._bus.unsubscribe([topic])
        self._muted.add(topic)

    def unmute(self) -> None:
        """Go back to the one subscription for all readings.

        Call this on connecting too: the broker keeps the subscriptions of a run that crashed.
        """
        if self._muted:
            self._bus.subscribe([ALL_READINGS])
            self._muted.clear()
        self._bus.unsubscribe(sorted(self._known_topics))

    def tick(self) -> None:
        """Call once a second. After a flood, unmute and get the retained readings again.

        The broker drops what it cannot queue, a door's opening included.
        """
        if self._muted:
            if time.monotonic() >= self._unmute_at:
                self.unmute()  # Subscribing brings the retained readings too.
        elif max(self._messages_this_second.values(), default=0) > FLOOD_PER_SECOND:
            self._bus.ask_for_retained(ALL_READINGS)
        self._learn_spellings()
        self._messages_this_second.clear()

    def _learn_spellings(self) -> None:
        """Note topics such as `reading/Door`: the hub ignores case, but a subscription does not."""
        for topic in self._messages_this_second:
            if topic.lower() in self._known_topics and len(self._known_topics) < MAX_KNOWN_TOPICS:
                self._known_topics.add(topic)


def _reading_topics(home: Home) -> set[str]:
    """Every topic on which a reading for this home can come."""
    return {topics.READING + name for name in (*home.channels, *home.sensors)}
