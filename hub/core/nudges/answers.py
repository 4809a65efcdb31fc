"""What an answer does to a rule: done, skip or snooze, from a person or from a sensor."""

from collections.abc import Iterable
from math import inf

from hub.core.nudges import carer
from hub.core.nudges.dose_timing import EARLY_S, SAME_ANSWER_S
from hub.core.nudges.lookahead import next_due
from hub.core.nudges.running_rule import RunningRule
from hub.messages.events import Ending
from hub.messages.phrase import phrase
from hub.triggers.syntax import Schedule


def mark_done(run: RunningRule, by: str) -> float | None:
    """Someone says that a rule's task is done.

    That closes its open nudge. With none open it may count for the coming firing, and then the
    time of that firing is returned.
    """
    rule = run.rule
    now = run.record.done_at = run.context.clock.now
    run.save()
    if run.nudge:
        complete(run, "done", by)
        return None
    has_clock_time = rule.when and any(isinstance(node, Schedule) for node in rule.when.walk())
    window_s = rule.early_by or (EARLY_S if has_clock_time else 0)
    next_at = next_due(rule.when, run.scene(), run.context)
    is_soon = next_at - now <= window_s
    may_count = rule.early_by or (is_soon and run.is_active)
    if may_count and _remember_early_answer(run, by) and is_soon:
        return next_at
    return None


def complete(run: RunningRule, why: Ending, by: str) -> None:
    """Close a rule's nudge as dealt with. With none open, `early_by` lets it count for the next."""
    record = run.record
    if run.nudge:
        record.answered_at = run.context.clock.now
        record.answered_by = by
        record.snoozed_at = None
        run.close_nudge(why, by)
    elif run.rule.early_by:
        _remember_early_answer(run, by)


def _remember_early_answer(run: RunningRule, by: str) -> bool:
    """Note that a task was done with no nudge open. False if it only repeats the last answer."""
    record, now = run.record, run.context.clock.now
    if now - (record.answered_at or -inf) <= SAME_ANSWER_S:
        return False
    record.done_early_at = now
    record.done_early_by = by
    run.save()
    return True


def skip(run: RunningRule, by: str, *, by_resident: bool) -> None:
    """Close a rule's nudge as not done. If the resident skips a dose or a warning, carers hear."""
    nudge, context = run.nudge, run.context
    if nudge and by_resident and run.record.needs_carer_to_stop:
        text = phrase(
            "notice.skipped",
            who=carer.resident_name(context),
            text=nudge.firing.text,
            at=context.at().isoformat(),
            how=carer.how_answered(by),
        )
        to = context.home.carers or context.home.notices_to
        run.outbox.notice_to(to, "skipped", text, rule=run.rule.name, nudge=nudge.firing.id)
    run.close_nudge("skipped", by)


def snooze(run: RunningRule, seconds: int, *, by_voice: bool) -> None:
    """Silence a rule for a while. Its open nudge is said again when the snooze ends."""
    if by_voice and run.nudge:
        run.nudge.firing.snoozed_by_voice = True
    run.record.snoozed_at = run.context.clock.now
    run.record.snooze_s = seconds
    run.outbox.stop_saying(run.rule.name)
    run.save()


def said_last(rules: Iterable[RunningRule], *, heard_at_home_only: bool) -> RunningRule | None:
    """The rule whose open nudge was said last: the one meant by a "done" that names no rule."""
    said_at: dict[RunningRule, float] = {}
    for run in rules:
        nudge = run.nudge
        if nudge and nudge.firing.said_at and (nudge.reached_home or not heard_at_home_only):
            said_at[run] = nudge.firing.said_at
    return max(said_at, key=lambda run: (said_at[run], -run.rank), default=None)
