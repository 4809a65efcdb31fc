"""Tells whoever ends a time away of the less-than-daily doses that fell in it."""

from collections.abc import Iterable

from hub.core.doses import falling_due, spacing, wording
from hub.core.nudges.running_rule import RunningRule
from hub.home.times import DAY_S
from hub.messages.phrase import Phrase, phrase

RARE_GAP_S = 1.5 * DAY_S  # More than any daily dose's gap, even when the clocks change.


def rare_doses(runs: Iterable[RunningRule]) -> list[Phrase]:
    """A sentence for each such medicine whose last dose was let pass, as the resident was away."""
    sentences = []
    for run in runs:
        last = run.ledger.latest if run.ledger and run.rule.medicine else None
        if not (last and last.outcome == "away" and run.is_resting):
            continue
        if spacing.prescribed_gap_s(last, run) > RARE_GAP_S:
            is_asked = falling_due.may_be_reopened(last, run)
            key = "dose.away_in_time" if is_asked else "dose.away_passed"
            due = run.context.local(last.due).isoformat()
            sentences.append(phrase(key, dose=wording.label(last), due=due))
    return sentences
