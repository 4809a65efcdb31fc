"""A call for help, as the resident is told of it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from hub.home.model import Home
from hub.messages.phrase import Phrase, Text, phrase

HELP_STAGE = "help_stage"  # The kind of the notice that says a stage aloud.
HelpStage = Literal[
    "sending",
    "reached",  # An output has delivered it to a carer's phone.
    "unanswered",  # And no carer has answered for some minutes.
    "taken_on",
    "over",  # A carer has marked it as done.
    "unreached",  # No output has delivered it. The hub goes on trying.
    "no_way",  # The home has no output that reaches anyone.
]


@dataclass(frozen=True, slots=True)
class HelpView:
    id: str
    stage: HelpStage
    at: datetime  # Of the call.
    news: Text
    advice: Text


def emergency_number(home: Home) -> Text:
    """The number to ring, or words that stand for it if home.toml gives none."""
    return home.emergency_number or phrase("help.usual_number")


def is_a_stage(reply: Text) -> bool:
    """Whether the reply to a call for help is its first stage, and so the core has the call."""
    return isinstance(reply, Phrase) and reply.key == "help.both"


def not_sent(home: Home) -> Phrase:
    """What the resident is told if the call did not even get to the core."""
    return phrase("help.not_sent", number=emergency_number(home))
