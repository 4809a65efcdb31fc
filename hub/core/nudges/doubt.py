"""The words added to a reminder that may have been dealt with, so that no dose is taken twice."""

from collections.abc import Sequence
from math import inf

from hub.core.context import Context
from hub.core.ledger import Ledger
from hub.core.nudges.record import Record
from hub.core.nudges.stored import Firing
from hub.messages.phrase import Text, phrase
from hub.triggers.book import Rule
from hub.triggers.clock import LATE_S
from hub.triggers.medicine import OPEN_S, SAME_ANSWER_S

WHOLE_HOUSE = ""  # In a list of sensors that went unseen: the hub cannot vouch for any of them.


def with_any_doubt(
    text: str, unseen: Sequence[str], due_at: float, rule: Rule, record: Record, context: Context
) -> Text:
    """A new nudge's text, with "please check first" added if the dose may have been taken already.

    That is so if the pillbox could not be watched shortly before, or was opened too early to count.
    `unseen` names the sensors that a "has not" in the rule could not watch.
    """
    box = pillbox_of(rule, context) if rule.early_by else None
    if box and rule.early_by and was_unseen_since(box, due_at - rule.early_by, context):
        unseen = [*unseen, box]
    if unseen:
        return with_could_not_see(text, unseen)
    if box and rule.done_by and rule.done_by.verb == "opens":
        opened_at = context.facts[box].last_at.get("on", -inf)
        last_dose_at = max(record.last_fired_at or -inf, record.answered_at or -inf)
        if opened_at > max(due_at - OPEN_S, last_dose_at + SAME_ANSWER_S):
            return with_opening(text, box, opened_at, context)
    return text


def with_last_dose(text: str, ledger: Ledger, context: Context) -> Text:
    """A reminder, and when the last dose was taken if this one may come too soon after it."""
    if not ledger.totals.doubts_next_dose or ledger.last_taken == -inf:
        return text
    last = context.at(context.clock.steady(ledger.last_taken)).isoformat()
    return phrase("dose.check_first", text=text, last=last)


def with_opening(text: str, box: str, opened_at: float, context: Context) -> Text:
    """A reminder, and then "The pillbox was opened at 07:10, so please check first"."""
    at = context.at(opened_at).isoformat()
    return phrase("nudge.opened", text=text, place=box, at=at)


def add_if_box_went_unseen(firing: Firing, rule: Rule, context: Context) -> bool:
    """Add "please check first" to an open dose whose pillbox may since have been opened unseen.

    Returns whether the nudge's text was changed.
    """
    box = pillbox_of(rule, context) if firing.due_by_clock else None
    if not box or not isinstance(firing.text, str):  # Text that is a phrase has its doubt already.
        return False
    if not was_unseen_since(box, firing.fired_at, context):
        return False
    firing.text = with_could_not_see(firing.text, [box])
    if isinstance(firing.question, str):
        firing.question = with_could_not_see(firing.question, [box])
    firing.reword = None
    return True


def pillbox_of(rule: Rule, context: Context) -> str | None:
    """The name of the pillbox, or of whichever sensor shows that a rule's task was done."""
    change = rule.done_by
    return change.subject if change and change.subject in context.home.sensors else None


def was_unseen_since(sensor: str, since: float, context: Context) -> bool:
    """Whether the hub was off, or could not read a sensor, at any time since this instant."""
    hub_was_off = context.clock.rebooted_at > since + LATE_S
    return hub_was_off or was_unread_since(sensor, since, context)


def was_unread_since(sensor: str, since: float, context: Context) -> bool:
    """Whether a sensor could not be read at any time since this instant."""
    fact = context.facts[sensor]
    # A sensor that has never changed was only just added, and has not come back from a fault.
    came_back = bool(fact.last_at) and (fact.sighted_at or -inf) > since
    return came_back or bool(fact.reason)


def with_could_not_see(text: str, unseen: Sequence[str]) -> Text:
    """A reminder, and then "I could not see the pillbox the whole time, so please check first"."""
    sensors = [name for name in dict.fromkeys(unseen) if name != WHOLE_HOUSE]
    names = [phrase("nudge.sensor", name=name) for name in sensors]
    return phrase("nudge.unseen", text=text, names=names or [phrase("nudge.house")])
