"""Keeps a warning that the pillbox is opened again silent when the opening is for a dose.

Such a rule, like the starter `already_taken`, knows only the lid. The box may have been opened
before to fill it, or for another medicine, and then "check before you take any more" could put
the resident off a dose that the record shows as taken.
"""

from collections.abc import Iterable

from hub.core.nudges.running_rule import RunningRule
from hub.triggers import syntax


def warnings_among(runs: list[RunningRule]) -> dict[RunningRule, list[RunningRule]]:
    """Each rule that warns of a medicine's box being opened again, with that box's medicines."""
    medicines = [run for run in runs if run.rule.medicine]
    found = {}
    for run in runs:
        opening = _opening_after_recent_use(run.rule.when)
        if opening and (in_box := [each for each in medicines if each.rule.done_by == opening]):
            found[run] = in_box
    return found


def has_just_settled_a_dose(medicines: Iterable[RunningRule]) -> bool:
    """Whether the box's opening at this instant was for a dose that was owed, and not too soon."""
    return any(
        entry.how == "pillbox"
        and entry.answered == run.context.clock.wall
        and not (entry.is_extra or entry.too_soon)
        for run in medicines
        for entry in (run.ledger.entries if run.ledger else ())
    )


def _opening_after_recent_use(when: syntax.Node | None) -> syntax.Change | None:
    """The opening in "BOX opens while not (BOX has not closed for 3 h)" and its like."""
    if not (isinstance(when, syntax.While) and isinstance(when.moment, syntax.Change)):
        return None
    box = when.moment.subject
    negated = (node.state for node in when.state.walk() if isinstance(node, syntax.Not))
    changes = (state.moment for state in negated if isinstance(state, syntax.HasNot))
    is_about_box = any(isinstance(x, syntax.Change) and x.subject == box for x in changes)
    return when.moment if is_about_box else None
