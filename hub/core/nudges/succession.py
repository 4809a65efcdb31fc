"""When a rule fires while its nudge is open, the new nudge may carry on the old one's alarm."""

from math import inf

from hub.core.context import Context
from hub.core.nudges.stored import Firing
from hub.messages.events import TakenOn
from hub.triggers.book import Rule
from hub.triggers.syntax import Moment, Schedule

SAME_TROUBLE_S = 3600  # A firing this soon after the last escalation does not alarm anyone anew.


def hand_over(firing: Firing, successor: Firing, rule: Rule, context: Context) -> None:
    """Pass on who awaits the all-clear, and for the same trouble the whole escalation."""
    successor.awaiting_all_clear = firing.awaiting_all_clear
    if not _is_same_trouble(firing, rule, context.clock.now):
        return
    successor.first_at = firing.first_at
    successor.escalation_steps = firing.escalation_steps
    successor.rung_at = firing.rung_at
    successor.notified_ids = firing.notified_ids
    successor.taken_on_at = firing.taken_on_at
    successor.taken_on_by = firing.taken_on_by
    if by := firing.taken_on_by:
        context.emit(TakenOn(context.at(), successor.id, rule.name, by))
    successor.duty_told_at = firing.duty_told_at
    successor.standby = firing.standby
    successor.standby_for_alarm = firing.standby_for_alarm


def _is_same_trouble(firing: Firing, rule: Rule, now: float) -> bool:
    """Whether a firing now would continue this one's trouble.

    A later missed dose would not, and "I'll see to it" was never meant for the next dose.
    """
    steps = rule.escalate
    if not isinstance(rule.when, Moment):
        return True
    if firing.taken_on_at is not None:
        is_next_dose = rule.is_dose or any(isinstance(n, Schedule) for n in rule.when.walk())
        if is_next_dose or now - firing.taken_on_at >= SAME_TROUBLE_S:
            return False
    if not steps or firing.escalation_steps < len(steps):
        return True
    last_step_at = min(firing.first_at + steps[-1].after, firing.taken_on_at or inf)
    return now - last_step_at < SAME_TROUBLE_S and not firing.state_was_lost
