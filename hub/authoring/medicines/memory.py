"""What a conversation about medicines keeps from one turn to the next."""

from dataclasses import dataclass
from datetime import datetime

from hub.authoring.rule_changes import Revision
from hub.authoring.state import Offer
from hub.messages.commands import Answer, Command


@dataclass(frozen=True)
class Option:
    """One answer to "which do you mean?": a medicine, one of its doses, or one of its times."""

    rule: str
    label: str
    due: datetime | None = None
    slot: str = ""  # As `str` gives it.
    second: int | None = None  # The time of day of its dose or its slot.


@dataclass(frozen=True)
class Part:
    """How much has been taken so far of a dose that is not yet whole."""

    rule: str
    due: datetime
    amount: str


@dataclass(frozen=True)
class Memory:
    """What the last answer waits for, and what "it" and "undo" would now mean."""

    about: tuple[str, ...] = ()  # The medicines that were just spoken of.
    said: str = ""  # The request that waits for a choice among `options`.
    options: tuple[Option, ...] = ()
    may_be_all: bool = False  # Several of them may be chosen.
    offer: Offer | None = None  # A change that waits for a yes.
    if_yes: tuple[Command, ...] = ()
    no_undoes: bool = False  # The question was "Did you really take it?"
    undo: tuple[Command, ...] | None = None  # Empty if the last turn changed nothing.
    revision: Revision | None = None
    part: Part | None = None


Outcome = tuple[Answer, Memory]


class Choose(Exception):
    """The words could mean any of these, so the person is asked."""

    def __init__(self, options: list[Option], may_be_all: bool) -> None:
        super().__init__("which")
        self.options = options
        self.may_be_all = may_be_all
