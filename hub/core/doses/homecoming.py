"""Tells of the less-than-daily doses that fell in a time away, however it ends."""

from collections.abc import Iterable

from hub.core.context import Context
from hub.core.doses import falling_due, spacing, wording
from hub.core.nudges.outbox import Outbox
from hub.core.nudges.running_rule import RunningRule
from hub.home.times import DAY_S
from hub.messages.phrase import Phrase, Text, phrase

RARE_GAP_S = 1.5 * DAY_S  # More than any daily dose's gap, even when the clocks change.


def rare_doses(runs: Iterable[RunningRule]) -> list[Phrase]:
    """A sentence for each such medicine whose last dose was let pass, as the resident was away."""
    sentences = []
    for run in runs:
        last = run.ledger.latest if run.ledger and run.rule.medicine else None
        if not (last and (last.outcome == "away" or (last.was_away and last.outcome == "open"))):
            continue
        if spacing.prescribed_gap_s(last, run) > RARE_GAP_S:
            is_asked = falling_due.may_be_reopened(last, run)
            key = "dose.away_in_time" if is_asked else "dose.away_passed"
            due = run.context.local(last.due).isoformat()
            sentences.append(phrase(key, dose=wording.label(last), due=due))
    return sentences


def with_doses(text: Text, doses: list[Phrase]) -> Text:
    """A sentence about the end of a time away, and then those about its doses."""
    for dose in doses:
        text = phrase("dose.after_return", text=text, dose=dose)
    return text


def tell_that_time_ran_out(
    who: Text, runs: Iterable[RunningRule], context: Context, outbox: Outbox
) -> None:
    """Tell the carers that a time away has ended by its timer."""
    doses = rare_doses(runs)
    if to := context.home.carers_or_stand_ins if doses else context.home.carers:
        outbox.notice_to(to, "away", with_doses(phrase("away.ran_out", who=who), doses))


def tell_that_a_rule_ended_it(
    who: Text, runs: Iterable[RunningRule], context: Context, outbox: Outbox
) -> None:
    """Tell the carers of any such doses, when a rule has switched the time away off."""
    if doses := rare_doses(runs):
        text = with_doses(phrase("away.is_not", who=who), doses)
        outbox.notice_to(context.home.carers_or_stand_ins, "away", text)
