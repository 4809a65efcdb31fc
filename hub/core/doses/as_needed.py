"""Doses that are taken as needed: recorded, and guarded by a gap and a daily limit."""

from math import inf

from hub.core.doses import holds, stock, timetable, wording
from hub.core.ledger import Entry
from hub.core.nudges import carer
from hub.core.nudges.running_rule import RunningRule
from hub.home.times import DAY_S
from hub.messages.doses import Doubt
from hub.messages.phrase import Phrase, phrase
from hub.triggers.calendar import day_of
from hub.triggers.medicine import SAME_TIME_S

MAX_AMOUNT_LETTERS = 60


def times_taken(run: RunningRule, up_to: float) -> list[float]:
    """When the medicine was taken, by the timetable or as needed, in order."""
    assert run.ledger
    taken = (entry for entry in run.ledger.entries if entry.outcome == "taken")
    return sorted(wall for entry in taken if (wall := entry.answered or entry.due) <= up_to)


def allowed_from(run: RunningRule, wall: float) -> float:
    """From when the gap and the daily limit allow a dose, given those taken up to `wall`."""
    limits = run.rule.medicine and run.rule.medicine.as_needed
    taken = times_taken(run, wall)
    if not (limits and taken):
        return -inf
    allowed = taken[-1] + (limits.gap or 0)
    if limits.most_a_day and len(taken) >= limits.most_a_day:
        allowed = max(allowed, taken[-limits.most_a_day] + DAY_S)
    return allowed


def record(run: RunningRule, wall: float, by: str) -> Phrase:
    """Record a dose that was taken at this time, and return the reply."""
    ledger, medicine, context = run.ledger, run.rule.medicine, run.context
    assert ledger and medicine and medicine.as_needed
    before = times_taken(run, wall)
    last = context.local(before[-1] if before else wall).isoformat()
    if before and wall - before[-1] <= SAME_TIME_S:  # The same news twice is one dose.
        return phrase("dose.taken_already", dose=medicine.name, at=last)
    entry = ledger.new_unscheduled_entry(wall, medicine.name, medicine.as_needed.amount)
    later = [other for other in times_taken(run, inf) if other > wall]
    crowds_later = bool(later) and later[0] - wall < (medicine.as_needed.gap or 0)
    is_stopped = run.record.paused or not run.rule.is_within_dates(day_of(wall, context.home))
    entry.too_soon = wall < allowed_from(run, wall) or crowds_later
    entry.answer("taken", wall, by)
    run.write(entry)
    stock.warn_if_low(run)
    at = context.local(wall).isoformat()
    if is_stopped:
        who = carer.resident_name(context)
        news = phrase("dose.taken_though_stopped", who=who, medicine=medicine.name, at=at)
        to = context.home.carers_or_stand_ins
        run.outbox.notice_to(to, "dose", news, rule=run.rule.name)
        return phrase("dose.is_stopped", medicine=medicine.name, at=at)
    if not entry.too_soon:
        return phrase("dose.as_needed", medicine=medicine.name, at=at)
    if crowds_later:
        last = context.local(later[0]).isoformat()
    _tell_carers(entry, run, at, last)
    return phrase("dose.too_soon", medicine=medicine.name, at=at, last=last)


def write_extra(
    run: RunningRule, wall: float, by: str, name: str, amount: str, doubt: Doubt | None = None
) -> Entry:
    """Put a dose on record that was taken besides those prescribed."""
    assert run.ledger
    entry = run.ledger.new_unscheduled_entry(wall, name, amount)
    entry.is_extra = entry.too_soon = True
    entry.answer("taken", wall, by)
    entry.doubt = doubt
    run.write(entry)
    stock.warn_if_low(run)
    return entry


def _name_and_amount(run: RunningRule, wall: float, told: str | None) -> tuple[str, str]:
    """What an extra dose was. If no amount is told, both are those of one usual dose."""
    assert run.ledger
    medicine = run.rule.medicine
    name = medicine.as_on(day_of(wall, run.context.home)).name if medicine else run.first_words
    if told:
        return name, " ".join(told.split())[:MAX_AMOUNT_LETTERS]
    doses = (each for each in reversed(run.ledger.entries) if not each.is_extra)
    had = (each for each in doses if each.due <= wall or each.outcome == "taken")
    usual = next(had, None) or timetable.next_dose(run)
    return (usual.medicine, usual.amount) if usual and medicine else (name, "")


def record_extra(
    run: RunningRule, wall: float, by: str, amount: str | None, *, to_carer: bool = False
) -> Phrase:
    """Record that more was taken than is prescribed, tell the carers, and return the reply."""
    context, home = run.context, run.context.home
    entry = write_extra(run, wall, by, *_name_and_amount(run, wall, amount))
    dose, at = wording.label(entry), context.local(wall).isoformat()
    reader = "_to_carer" if to_carer else ""
    ending = "" if day_of(wall, home) == day_of(context.clock.wall, home) else "_on_day"
    news = phrase(f"dose.taken_extra{ending}", who=carer.resident_name(context), dose=dose, at=at)
    run.outbox.notice_to(home.carers_or_stand_ins, "dose", news, rule=run.rule.name, urgent=True)
    holds.hold_or_release(run)
    return phrase(f"dose.extra{reader}{ending}", dose=dose, at=at)


def _tell_carers(entry: Entry, run: RunningRule, at: str, last: str) -> None:
    """Send the news that a dose was taken inside its gap, or past its daily limit."""
    context, home = run.context, run.context.home
    text = phrase(
        "dose.taken_too_soon",
        who=carer.resident_name(context),
        medicine=entry.medicine,
        at=at,
        last=last,
        count=sum(wall > entry.due - DAY_S for wall in times_taken(run, entry.due)),
    )
    run.outbox.notice_to(home.carers_or_stand_ins, "dose", text, rule=run.rule.name)
