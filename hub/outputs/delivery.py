"""What an output is handed, and how it says that it did not deliver."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from hub.home.problems import Mistake
from hub.messages.events import Delivery, Notice, Outgoing
from hub.messages.phrase import Phrase

MAX_TEXT = 2000
TIMEOUT_S = 10  # For one request to a server or a device.
TITLE = "nudgehub"
CUE = "listening"  # The kind of a notice for which a speaker plays the soft sound, and no words.
ALREADY_DELIVERED = "already delivered"
# When one sentence serves several doses, the detail of one receipt ends with FOR_THE_GROUP, and
# that of each other is WITH_THE_GROUP.
FOR_THE_GROUP = ", for all the doses that are due together"
WITH_THE_GROUP = "delivered together with another dose"

Loudness = Literal["alarm", "normal", "silent"]
LOUDNESS_BY_URGENCY: tuple[Loudness, ...] = ("alarm", "normal", "silent")
ButtonVerb = Literal["seen", "done", "skip", "snooze"]


class Failure(Mistake):
    """An output did not deliver. The text gives the cause and the remedy, and never a secret.

    `may_pass` marks a failure that is worth trying again soon, such as a network error.
    `retry_after_s` is how long the server wants to be left alone. The output's lane then sends
    nothing at all for that long, and for longer if the server goes on refusing.
    """

    def __init__(
        self, text: str, *, may_pass: bool = False, retry_after_s: float | None = None
    ) -> None:
        super().__init__(text)
        self.may_pass = may_pass or retry_after_s is not None
        self.retry_after_s = retry_after_s


class Unwanted(Exception):
    """An output rightly left a parcel undelivered. The text gives the reason."""


class AnswerButton(NamedTuple):
    """A button on a phone's notification. Pressing it sends `ticket` back to the hub."""

    do: ButtonVerb
    label: str
    ticket: str


@dataclass(slots=True)
class Parcel:
    """One message on its way to one output."""

    message: Outgoing
    output: str
    text: str  # In words for this output's reader. A model may reword it while it waits.
    withdrawn: str | None = None  # Why it is no longer wanted.
    title: str = TITLE  # For a phone: whom it is about.
    buttons: tuple[AnswerButton, ...] = ()
    # What to send in place of this parcel and of the others with its `joint_key`.
    joint: "Parcel | None" = None

    @property
    def key(self) -> str:
        """Names this delivery to this output in the log of deliveries made."""
        return f"{self.output} {self.message.delivery} {self.message.id}"

    @property
    def joint_key(self) -> str | None:
        """Names the one sentence that this parcel shares with others, in the same log.

        A parcel that is to be heard never shares a sentence with one that is only shown.
        """
        message = self.message
        if not (self.joint and isinstance(message, Delivery) and message.together):
            return None
        manner = "silently" if self.silent else "aloud"
        return f"{self.output} together {manner} {message.kind} {message.together.key}"

    @property
    def rule(self) -> str | None:
        """The rule that is speaking. None for a notice, even one that is about a rule."""
        return self.message.rule if isinstance(self.message, Delivery) else None

    @property
    def is_nudge(self) -> bool:
        return isinstance(self.message, Delivery) and self.message.kind == "nudge"

    @property
    def calls_for_action(self) -> bool:
        """Whether this is a rule's nudge or its escalation, and not news such as an all-clear."""
        return isinstance(self.message, Delivery) and self.message.kind in ("nudge", "escalation")

    def tells_of_losing(self, other: "Parcel") -> bool:
        """Whether this is the notice that the other's nudge or escalation was not delivered."""
        notice, lost = self.message, other.message
        if not (isinstance(notice, Notice) and isinstance(notice.text, Phrase)):
            return False
        return notice.nudge == lost.id and notice.text.key == f"notice.undelivered_{lost.kind}"

    @property
    def silent(self) -> bool:
        """Whether this output is to show the message without making a sound."""
        return self.output in self.message.silent

    @property
    def loudness(self) -> Loudness:
        """How a phone announces this parcel: as an alarm, as any message, or with no sound."""
        if self.silent:
            return "silent"
        if isinstance(self.message, Notice) and self.message.kind == "report":
            return "normal" if self.message.with_sound else "silent"
        if self.message.kind in ("seen", "resolved"):  # Good news is no second alarm.
            return "normal"
        return LOUDNESS_BY_URGENCY[self.message.urgency]


class Outlet(Protocol):
    """What sends parcels for one output, such as a speaker or a webhook."""

    def send(self, parcel: Parcel) -> str:
        """Block for a bounded time. Return what was done, or raise Failure or Unwanted."""

    def waits_s(self, parcel: Parcel) -> tuple[float, ...]:
        """The pauses between attempts, after a failure that may pass."""


def one_line(text: str) -> str:
    """Text as one line, with no control characters for a terminal or an engine to obey."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text).split())
