"""A press of a button on a carer's notification, which may be an old one.

On some phones a press can fail unseen, so each one that arrives is answered.
"""

from collections.abc import Sequence

from hub.core.ledger import Entry
from hub.core.nudges.running_rule import RunningRule
from hub.core.parts import Parts
from hub.messages.commands import Command
from hub.messages.events import Delivery, Event, Notice
from hub.messages.phrase import Text, phrase
from hub.triggers.empty_house import BACK_HOME
from hub.triggers.watch import CHECK_INS


def missed_doses(nudge_id: str, parts: Parts) -> list[tuple[RunningRule, Entry]]:
    """The doses that a notification was about, and that have since closed unanswered."""
    return [
        (run, entry)
        for run in parts.ranked
        for entry in (run.ledger.entries if run.ledger else ())
        if entry.outcome in ("missed", "unknown") and nudge_id in (entry.nudge, entry.group)
        if not entry.held  # Its alarm asked whether to take it, so "It's done" is no report.
    ]


def answer(
    command: Command, reply: Text, affected: Sequence[RunningRule], sent: list[Event], parts: Parts
) -> None:
    """Tell the output in a command's `reply_to` what came of it.

    `sent` is what the command has sent by itself. An all-clear among that is answer enough.
    """
    output = command.reply_to
    if output not in parts.context.home.outputs:
        return
    if any(isinstance(event, Delivery | Notice) and output in event.to for event in sent):
        return
    still_open = [run.nudge.subject for run in affected if run.nudge]
    if not affected:
        reply = phrase("phone.too_late")
    elif command.do == "seen":
        reply = phrase("phone.seen_noted", texts=still_open)
    elif not (affected[0].ledger or still_open or affected[0].rule.name in (BACK_HOME, *CHECK_INS)):
        # For those, the reply itself says what has happened.
        reply = phrase("phone.done_noted", text=affected[0].first_words)
    parts.outbox.notice_to([output], "pressed", reply)
