"""The deliveries and notices that some output has yet to confirm."""

from dataclasses import dataclass, field
from functools import partial
from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.state import Doc, Docs, pack, unpack
from hub.messages.codec import to_json, written_as
from hub.messages.events import Delivery, Outgoing, Receipt, event_from_json

PREFIX = "outbox:"  # Of each pending message's key in the stored state.
# Each has an entry for urgent, ordinary and low messages, in that order.
PATIENCE_S = (60, 600, inf)  # How long a message may go without reaching anyone.
SHORTEST_PAUSE_S = (10, 20, 20)  # Between two sendings.
LONGEST_PAUSE_S = (60, 300, 300)
# The kinds of notice that stand in for a warning.
LOST_WARNINGS = ("undelivered", "missed", "hub_back")


@dataclass(slots=True)
class PendingMessage:
    """One delivery or notice, while any of its outputs has yet to deliver it."""

    event: Outgoing
    waiting: list[str]  # The outputs that have neither delivered nor rightly dropped it.
    sent_at: float
    keeps_s: float | None = None  # How long it is worth sending; None for while it is wanted.
    # Quiet hours hold it back from being sent again.
    obeys_quiet: bool = written_as("hushable", False)
    owed_at: float | None = None  # Since when nobody has got it; None once that is settled.
    tablet_stands_in: bool = False  # The tablet was added only because another output failed.
    # The rest is found out anew after a restart.
    resend_at: float = field(default=-inf, metadata={"stored": False})
    # When it was first sent to a service that had come back. Silence counts from then.
    asked_anew_at: float = field(default=-inf, metadata={"stored": False})
    # A notice has let the messages that could overtake it go first, and is to be sent next.
    gave_way: bool = field(default=False, metadata={"stored": False})
    # The outputs that have given any receipt, that are trying again, and that have failed.
    answered: set[str] = field(default_factory=set, metadata={"stored": False})
    retrying: set[str] = field(default_factory=set, metadata={"stored": False})
    failed: set[str] = field(default_factory=set, metadata={"stored": False})

    @property
    def is_warning(self) -> bool:
        """Whether someone must get this message, or be told that nobody did."""
        event = self.event
        if isinstance(event, Delivery):
            return event.kind in ("nudge", "escalation") and event.urgency < 2
        return event.kind in LOST_WARNINGS

    @property
    def meant_for(self) -> list[str]:
        """The message's outputs, less a tablet that only stands in for them."""
        own = [name for name in self.event.to if name != "tablet" or not self.tablet_stands_in]
        return own or list(self.event.to)

    @property
    def overdue_at(self) -> float:
        """When to report that nobody has got this message: at once, if every output has failed."""
        if self.owed_at is None:
            return inf
        if self.failed.issuperset(self.waiting):
            return self.owed_at
        return self.owed_at + PATIENCE_S[self.event.urgency]

    @property
    def stale_at(self) -> float:
        """When this message becomes too old to be worth sending."""
        return inf if self.keeps_s is None else self.sent_at + self.keeps_s

    def plan_resend(self, now: float) -> None:
        """Set the time of the next sending. The longer it has waited, the longer the pause."""
        urgency = self.event.urgency
        pause_s = max(SHORTEST_PAUSE_S[urgency], (now - self.sent_at) / 4)
        self.resend_at = now + min(pause_s, LONGEST_PAUSE_S[urgency])


class PendingMessages:
    """All pending messages by key, saved with the state so that they outlast a crash."""

    def __init__(self, context: Context, docs: Docs) -> None:
        self._context = context
        self.by_key: dict[str, PendingMessage] = {}
        self._keys: dict[tuple[str, int, str], str] = {}  # By id, delivery number and output.
        for key, doc in docs.items():
            if key.startswith(PREFIX):
                message = unpack(PendingMessage, doc | {"event": event_from_json(doc["event"])})
                self._index(key, message)

    def put(self, key: str, message: PendingMessage) -> None:
        """Store a message under a key, in place of any that was there."""
        self._unindex(key)
        self._index(key, message)
        self.save(key)

    def amend(self, event: Outgoing) -> None:
        """Put a fuller copy of an event in place of the one that is pending, if it is."""
        for key in {self._keys.get((event.id, event.delivery, output)) for output in event.to}:
            if key:
                self.by_key[key].event = event

    def remove(self, key: str, haste: Haste = Haste.NOW) -> PendingMessage:
        """Forget the message with this key, and return it."""
        message = self.by_key[key]
        self._unindex(key)
        self.save(key, haste)
        return message

    def key_for(self, receipt: Receipt) -> str | None:
        """The key of the pending message that an output's receipt is about, if there is one."""
        return self._keys.get((receipt.id, receipt.delivery, receipt.output))

    def oldest_first(self) -> list[tuple[str, PendingMessage]]:
        return sorted(self.by_key.items(), key=lambda item: item[1].sent_at)

    def save(self, key: str, haste: Haste = Haste.NOW) -> None:
        """Mark the message with this key as changed or gone, for the next write to disk."""
        self._context.save(key, partial(self._packed, key), haste)

    def _index(self, key: str, message: PendingMessage) -> None:
        """Add a message, so that it can be found both by its key and by any output's receipt."""
        self.by_key[key] = message
        event = message.event
        for output in event.to:
            self._keys[event.id, event.delivery, output] = key

    def _unindex(self, key: str) -> None:
        """Take the message with this key, if there is one, out of both lookup tables."""
        if message := self.by_key.pop(key, None):
            event = message.event
            for output in event.to:
                if self._keys.get((event.id, event.delivery, output)) == key:
                    del self._keys[event.id, event.delivery, output]

    def _packed(self, key: str) -> Doc | None:
        """The document to store for a key; None once its message is no longer pending."""
        message = self.by_key.get(key)
        if message is None:
            return None
        return pack(message) | {"event": to_json(message.event)}
