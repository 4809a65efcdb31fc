"""What the hub says and does. Each is published or kept in the history, with its `type`."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from typing import ClassVar, Literal, get_args

from hub.messages.codec import Json, from_json, optional
from hub.messages.phrase import Text

Priority = Literal["high", "medium", "low"]
PRIORITIES: tuple[Priority, ...] = get_args(Priority)  # The most urgent first.
DeliveryKind = Literal["nudge", "escalation", "resolved", "switched", "seen"]
Ending = Literal["done", "skipped", "resolved", "expired", "paused", "removed"]
REPORT_ID = "report-"  # And the day.
Hold = Literal["quiet", "snooze"]
DropReason = Literal[
    "quiet",
    "cooldown",
    "already dealt with",
    "done early",
    "not needed",
    "silent",
    "away",
    "opened for a dose",
]


@dataclass(frozen=True, slots=True)
class Event:
    type: ClassVar[str]
    ALSO_WRITTEN: ClassVar[tuple[str, ...]] = ("type",)

    at: datetime


@dataclass(frozen=True, slots=True)
class Reword:
    """Limits on how a language model may reword a nudge: words to keep, and words to avoid."""

    keep: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Together:
    """One sentence for several doses that are due at the same time.

    Each of their deliveries carries it. An output that can deliver it does so once for each `key`,
    in place of their own texts, and gives a receipt for each.
    """

    key: str
    text: Text


@dataclass(frozen=True, slots=True)
class Delivery(Event):
    """One saying of a nudge. `id` names the firing, and `delivery` counts its sayings."""

    type: ClassVar[str] = "nudge"

    id: str
    rule: str
    text: Text
    delivery: int = 1
    kind: DeliveryKind = "nudge"
    priority: Priority = "medium"
    to: tuple[str, ...] = ("speaker", "tablet")
    late: bool = False
    silent: tuple[str, ...] = optional(())  # The outputs that are to make no sound.
    reword: Reword | None = optional()
    together: Together | None = optional()
    sender: str | None = optional()  # The carer whose message home it is.

    @property
    def urgency(self) -> int:
        """0 is the most urgent. What a carer is told is urgent whatever its rule says."""
        return 0 if self.kind in ("escalation", "resolved") else PRIORITIES.index(self.priority)


@dataclass(frozen=True, slots=True)
class Notice(Event):
    """The hub's own news. With no `to`, it is published and recorded but sent to no output."""

    type: ClassVar[str] = "notice"
    delivery: ClassVar[int] = 1
    silent: ClassVar[tuple[str, ...]] = ()

    id: str
    kind: str
    text: Text
    to: tuple[str, ...] = ("tablet",)
    rule: str | None = optional()
    rules: tuple[str, ...] | None = optional()
    sensor: str | None = optional()
    sensors: tuple[str, ...] | None = optional()
    output: str | None = optional()
    due: datetime | None = optional()
    nudge: str | None = optional()  # The id of the firing that it is about.
    urgent: bool = optional(False)
    important: bool = optional(False)  # It rings no alarm, but is not held back to spare a phone.
    with_sound: bool = optional(False)  # For a daily report, which is otherwise silent.

    @property
    def urgency(self) -> int:
        return 0 if self.urgent else 1


Outgoing = Delivery | Notice  # What an output is asked to deliver.


class Outcome(Enum):
    DELIVERED = "delivered"  # Said, shown or sent.
    DROPPED = "dropped"  # Rightly left unsaid: it was closed or replaced while it waited.
    WAITING = "waiting"  # Still in its queue, or a card that no page is open to show.
    RETRYING = "retrying"  # A first try at an urgent nudge has failed, and more will follow.
    FAILED = "failed"  # For now. It is sent again for as long as it is wanted.

    @property
    def pending(self) -> bool:
        return self in (Outcome.WAITING, Outcome.RETRYING)


@dataclass(frozen=True, slots=True)
class Receipt(Event):
    """What one output made of a delivery or a notice."""

    type: ClassVar[str] = "receipt"
    ALSO_WRITTEN: ClassVar[tuple[str, ...]] = ("type", "ok")

    id: str
    output: str
    outcome: Outcome = Outcome.DELIVERED
    delivery: int = 1
    detail: str = ""
    rule: str | None = None

    @property
    def ok(self) -> bool:
        return self.outcome is not Outcome.FAILED


@dataclass(frozen=True, slots=True)
class Closed(Event):
    """A nudge is no longer open."""

    type: ClassVar[str] = "closed"

    id: str
    rule: str
    why: Ending
    by: str | None = optional()  # As in the command, or "button".


@dataclass(frozen=True, slots=True)
class Claimed(Event):
    """A voice said that a safety nudge was dealt with, which is not enough to close it."""

    type: ClassVar[str] = "claimed"

    id: str
    rule: str


@dataclass(frozen=True, slots=True)
class TakenOn(Event):
    """A carer said "I'll see to it". The nudge stays open."""

    type: ClassVar[str] = "taken_on"

    id: str
    rule: str
    by: str


@dataclass(frozen=True, slots=True)
class Held(Event):
    """A nudge waits for quiet hours or a snooze to end."""

    type: ClassVar[str] = "held"

    id: str
    rule: str
    why: Hold


@dataclass(frozen=True, slots=True)
class Dropped(Event):
    """A rule's moment came, and it was right to say nothing."""

    type: ClassVar[str] = "dropped"

    rule: str
    why: DropReason
    by: str | None = optional()  # Who did it early, and when.
    done: datetime | None = optional()
    text: Text | None = optional()  # What would have been said.


@dataclass(frozen=True, slots=True)
class Dropout(Event):
    """Sensors that keep dropping out have done so again, or with no `reason` are back.

    It is for the record, where a steady sensor has a notice.
    """

    type: ClassVar[str] = "dropout"

    sensors: tuple[str, ...]
    reason: Text | None = optional()


@dataclass(frozen=True, slots=True)
class ActivityChange(Event):
    type: ClassVar[str] = "activity"

    activity: str
    status: Literal["start", "end"]


EVENTS: dict[str, type[Event]] = {
    kind.type: kind
    for kind in (
        Delivery,
        Notice,
        Receipt,
        Closed,
        Claimed,
        TakenOn,
        Held,
        Dropped,
        Dropout,
        ActivityChange,
    )
}


def event_from_json(data: Json) -> Event:
    """Read a stored event of any type, as this release or an earlier one wrote it."""
    if data["type"] == Receipt.type and "outcome" not in data:  # The first release had only `ok`.
        outcome = Outcome.DELIVERED if data.get("ok", True) else Outcome.FAILED
        data = data | {"outcome": outcome.value}
    return from_json(EVENTS[data["type"]], data)
