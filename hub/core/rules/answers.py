"""What an answer does to a rule: done, skip or snooze, from a person or from a sensor."""

from collections.abc import Iterable, Sequence
from math import inf

from hub.core.doses import taking, together
from hub.core.ledger import Entry
from hub.core.nudges import carer
from hub.core.nudges.lookahead import next_due
from hub.core.nudges.running_rule import RunningRule
from hub.core.rules import alarms, dangers
from hub.messages.events import Ending
from hub.messages.phrase import phrase
from hub.triggers.medicine import EARLY_S, SAME_ANSWER_S
from hub.triggers.syntax import Schedule


def mark_done(run: RunningRule, by: str) -> float | None:
    """Someone says that the task of a rule that is no medicine is done.

    That closes its open nudge. With none open it may count for the coming firing, and then the
    time of that firing is returned.
    """
    rule, now = run.rule, run.context.clock.now
    has_clock_time = rule.when and any(isinstance(node, Schedule) for node in rule.when.walk())
    window_s = rule.early_by or (EARLY_S if has_clock_time else 0)
    counts_for = None
    if run.nudge and run.nudge.firing.stopped_at is not None:
        alarms.give_all_clear(run, run.nudge)
    elif run.nudge:
        if not dangers.outlasts_answer(run, by):
            complete(run, "done", by)
    elif not _is_repeat_of_last_answer(run):
        counts_for = _count_for_coming_firing(run, by, window_s)
        if counts_for is None and run.ledger and (last := run.ledger.latest):
            _count_for_missed_dose(run, last, by)
    run.record.done_at = now
    run.save()
    return counts_for


def press_done_button(rules: Sequence[RunningRule]) -> list[RunningRule]:
    """Answer what was said last, or else the doses that were just missed. Returns their rules."""
    last = said_last(rules, heard_at_home_only=True)
    answered = together.group_of(last, rules) if last else taking.missed_for_done(rules)
    for run in answered:
        if run.rule.medicine:
            taking.mark_taken(run, "button", is_carers_word=False)
        else:
            mark_done(run, "button")
    return answered


def complete(run: RunningRule, why: Ending, by: str) -> None:
    """Close a rule's nudge as dealt with. With none open, `early_by` lets it count for the next."""
    record, now = run.record, run.context.clock.now
    if run.ledger and _is_nearer_to_next_dose(run):
        run.ledger.totals.doubts_next_dose = True
    if run.nudge:
        record.answered_at = record.done_at = now
        record.answered_by = by
        record.snoozed_at = None
        run.close_nudge(why, by)
    elif run.rule.early_by and not _is_repeat_of_last_answer(run):
        _count_for_coming_firing(run, by, run.rule.early_by)


def _is_repeat_of_last_answer(run: RunningRule) -> bool:
    return run.context.clock.now - (run.record.answered_at or -inf) <= SAME_ANSWER_S


def _is_nearer_to_next_dose(run: RunningRule) -> bool:
    """Whether an answer now may be for the coming dose, and not the forgotten one that is open."""
    entry, wall = run.open_entry, run.context.clock.wall
    coming = taking.coming_dose(run) if entry and run.rule.early_by else None
    return bool(entry and coming and coming.due - wall < wall - entry.due)


def _count_for_coming_firing(run: RunningRule, by: str, window_s: int) -> float | None:
    """Let an answer with no nudge open count for a firing within `window_s`, and return its time.

    With `early_by`, the answer is also kept for a firing that no clock foretells.
    """
    record, clock = run.record, run.context.clock
    if run.ledger and window_s and (entry := taking.coming_dose(run)):
        if entry.outcome != "taken":
            taking.settle(entry, run, by)
        return clock.steady(entry.due)
    next_at = next_due(run.rule.when, run.scene(), run.context)
    is_soon = next_at - clock.now <= window_s
    if run.rule.early_by or (is_soon and run.is_active):
        record.done_early_at = clock.now
        record.done_early_by = by
        run.save()
        return next_at if is_soon else None
    return None


def _count_for_missed_dose(run: RunningRule, last: Entry, by: str) -> None:
    """Record a "done" that comes after a dose has closed as that dose, taken late."""
    if last.outcome in ("missed", "unknown"):
        taking.settle(last, run, by)
        run.record.done_early_at = None


def skip(run: RunningRule, by: str, *, by_resident: bool) -> None:
    """Close a rule's nudge as not done. The carers hear of a dose, or a resident's warning."""
    nudge, context = run.nudge, run.context
    if nudge and (by_resident or run.rule.medicine) and run.record.needs_carer_to_stop:
        text = phrase(
            "notice.skipped",
            who=carer.resident_name(context),
            text=nudge.firing.text,
            at=context.at().isoformat(),
            how=carer.how_answered(by),
        )
        to = carer.other_carers(by, context.home.carers_or_stand_ins)
        run.outbox.notice_to(to, "skipped", text, rule=run.rule.name, nudge=nudge.firing.id)
    if (entry := run.open_entry) and entry.doubt:  # Asked once more, they say that they have not.
        entry.answer("skipped", context.clock.wall, by)
        run.write(entry)
    if not dangers.outlasts_answer(run, by):
        run.close_nudge("skipped", by)


def snooze(run: RunningRule, seconds: int, *, by_voice: bool) -> None:
    """Silence a rule for a while. Its open nudge is said again when the snooze ends."""
    if by_voice and run.nudge:
        run.nudge.firing.snoozed_by_voice = True
    if entry := run.open_entry:
        entry.snoozes += 1
        run.write(entry)
    run.snooze(seconds)


def said_last(rules: Iterable[RunningRule], *, heard_at_home_only: bool) -> RunningRule | None:
    """The rule whose open nudge was said last: the one meant by a "done" that names no rule."""
    said_at: dict[RunningRule, float] = {}
    for run in rules:
        nudge = run.nudge
        if nudge and nudge.firing.said_at and (nudge.reached_home or not heard_at_home_only):
            said_at[run] = nudge.firing.said_at

    def recency(run: RunningRule) -> tuple[bool, float, int]:
        """A snoozed nudge is out of sight, so it is meant only if no other is open."""
        return (run.snoozed_until is None, said_at[run], -run.rank)

    return max(said_at, key=recency, default=None)
