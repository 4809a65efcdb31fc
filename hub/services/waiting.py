"""The queue of messages that a service has received and has yet to handle.

The queue is fair: a publisher that floods one topic holds up no other topic.
"""

from collections import Counter, deque
from collections.abc import Callable

from hub.services.message import Message

MAX_LAG_S = 0.25
FLOOD_MESSAGES = 500  # Waiting on one topic. No sensor comes near it.
RUNAWAY_MESSAGES = 5000  # Waiting on one topic.
MAX_WAITING = 20_000


class Waiting:
    """First come, first served, until the service is MAX_LAG_S behind. Flooded topics then go last.

    `on_drop` is called with the topic of each message that is dropped for lack of room.
    """

    def __init__(self, on_drop: Callable[[str], None]) -> None:
        self._on_drop = on_drop
        self._ordinary: deque[Message] = deque()
        self._deferred: deque[Message] = deque()  # Messages on the flooded topics.
        self._counts: Counter[str] = Counter()  # Of all waiting messages, by topic.
        self._flooded_topics: set[str] = set()
        self._searched_at = 0.0  # When the queue was last searched for flooded topics.

    def __bool__(self) -> bool:
        return bool(self._ordinary or self._deferred)

    @property
    def full(self) -> bool:
        """Whether the bus should stop reading until some messages have been handled."""
        return len(self._ordinary) > MAX_WAITING

    def add(self, messages: list[Message], now: float) -> None:
        """Queue newly received messages. If the queue is far behind, defer its flooded topics.

        Call this with no messages too: the queue can fall behind after a flood has all been read.
        """
        for message in messages:
            self._counts[message.topic] += 1
        if not self._deferred:
            self._flooded_topics.clear()
        if self._flooded_topics:
            self._enqueue_by_topic(messages)
        else:
            self._ordinary += messages
        if len(self._ordinary) > FLOOD_MESSAGES and (self.full or self._is_lagging(now)):
            self._searched_at = now
            self._defer_flooded_topics()

    def take(self) -> Message:
        """Remove and return the message to handle next."""
        return self._pop_oldest(self._ordinary or self._deferred)

    def is_runaway(self, topic: str) -> bool:
        """Whether so many messages wait on a topic that its publisher must be out of order."""
        return self._counts[topic] > RUNAWAY_MESSAGES

    def _pop_oldest(self, queue: deque[Message]) -> Message:
        """Take the first message out of one of the two queues, and out of its topic's count."""
        message = queue.popleft()
        if self._counts[message.topic] == 1:
            self._counts.pop(message.topic)
        else:
            self._counts[message.topic] -= 1
        return message

    def _is_lagging(self, now: float) -> bool:
        """Whether the oldest message has waited too long, since the last search for floods."""
        return now - max(self._ordinary[0].came_at, self._searched_at) > MAX_LAG_S

    def _defer_flooded_topics(self) -> None:
        """Find the topics with very many messages waiting, and move those messages to the back."""
        messages = list(self._ordinary)
        self._ordinary.clear()
        self._flooded_topics.update(
            topic for topic, count in self._counts.items() if count > FLOOD_MESSAGES
        )
        self._enqueue_by_topic(messages)

    def _enqueue_by_topic(self, messages: list[Message]) -> None:
        """Defer the messages of flooded topics, and drop the oldest of those that do not fit."""
        for message in messages:
            # What must be acknowledged is never dropped, and the broker sends few such at a time.
            if message.topic in self._flooded_topics and not message.qos:
                self._deferred.append(message)
            else:
                self._ordinary.append(message)
        while len(self._deferred) > MAX_WAITING:
            self._on_drop(self._pop_oldest(self._deferred).topic)
