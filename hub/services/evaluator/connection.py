"""The evaluator's side of the bus: what it subscribes to, and what it owes to the senders.

A message is acknowledged, and a command is answered, only once its effect is saved. After a crash
the broker therefore sends again whatever was not saved.
"""

import time
from collections import deque
from collections.abc import Callable

from hub.home.model import Home
from hub.messages.codec import Json
from hub.services import topics
from hub.services.bus import Bus, Message
from hub.services.evaluator.flood import ALL_READINGS, FloodGuard
from hub.services.pieces import split

SUBSCRIPTIONS = (
    ALL_READINGS,
    topics.ACTIVITY + "+",
    topics.STATUS + "+",
    topics.RELEASE + "+",
    topics.COMMAND,
    topics.RECEIPT,
    topics.TROUBLE,
    topics.TESTING,
    topics.CALENDAR + "+",
)
MAX_UNACKNOWLEDGED = 15  # Mosquitto stops sending at 20.


class Connection:
    """A lasting session with the broker, with the acknowledgements and replies that are owed."""

    def __init__(self, home: Home, on_message: Callable[[Message], None]) -> None:
        self.bus = Bus(home.mqtt, SUBSCRIPTIONS, on_message, service="evaluator", lasting=True)
        self.bus.on_ready = self._on_ready
        self.flood_guard = FloodGuard(self.bus, home)
        self.bus.on_runaway = self.flood_guard.mute
        self.ready_at = 0.0  # When the bus last caught up with the broker, by time.monotonic.
        self._unacknowledged: list[Message] = []
        self._unsent_replies: list[tuple[str, Json]] = []  # Each with its reply token.
        self._recent_fingerprints: deque[tuple[int, str, int]] = deque(maxlen=200)

    @property
    def must_acknowledge(self) -> bool:
        """Whether so many messages are unacknowledged that the broker will soon stop sending."""
        return len(self._unacknowledged) >= MAX_UNACKNOWLEDGED

    def is_duplicate(self, message: Message) -> bool:
        """Remember a QoS 1 message, and return whether it has been handled already.

        If the connection broke before our acknowledgement, the broker sends the message again.
        """
        fingerprint = (message.mid, message.topic, hash(message.payload))
        duplicate = message.dup and fingerprint in self._recent_fingerprints
        self._recent_fingerprints.append(fingerprint)
        return duplicate

    def acknowledge_once_saved(self, message: Message) -> None:
        self._unacknowledged.append(message)

    def reply_once_saved(self, token: str, reply: Json) -> None:
        self._unsent_replies.append((token, reply))

    def take_confirmations(self) -> Callable[[], None]:
        """Return a function that sends the acknowledgements and replies that are owed so far.

        Call that function once the state as it is now has been saved.
        """
        messages = self._unacknowledged
        replies = self._unsent_replies
        self._unacknowledged = []
        self._unsent_replies = []

        def confirm() -> None:
            for message in messages:
                self.bus.acknowledge(message)
            for token, reply in replies:
                self.reply(token, reply)

        return confirm

    def confirm_now(self) -> None:
        """Send the acknowledgements and replies that are owed, without waiting for the disk."""
        confirm = self.take_confirmations()
        confirm()

    def reply(self, token: str | None, reply: Json) -> None:
        """Answer a command at once, if its sender gave a token for the reply's topic."""
        if token:
            for piece in split(reply):
                self.bus.publish(topics.REPLY + token, piece)

    def _on_ready(self) -> None:
        """Called each time that the bus has caught up with the broker."""
        self.ready_at = time.monotonic()
        self.flood_guard.unmute()
