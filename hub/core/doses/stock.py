"""How much of a medicine is left, and the warning a week before it runs out."""

from hub.core.doses import timetable
from hub.core.nudges.running_rule import RunningRule
from hub.messages.phrase import phrase
from hub.triggers.medicine import STOCK_WARNING_S

RECOUNT_UNDONE_WITHIN_S = 15 * 60


def left(run: RunningRule) -> float | None:
    """The stock that is left, or None if the medicine's file gives none."""
    medicine = run.rule.medicine
    if not (medicine and run.ledger) or medicine.stock is None:
        return None
    return max(0, round(medicine.stock - run.ledger.totals.stock_used, 3))


def is_low(run: RunningRule) -> bool:
    """Whether the coming week needs more than is left.

    Doses that are taken as needed are assumed to go on as they did in the last week.
    """
    stock, ledger = left(run), run.ledger
    if stock is None or ledger is None or run.record.paused:
        return False
    week_ago = run.context.clock.wall - STOCK_WARNING_S
    coming = timetable.doses_to_come(run, STOCK_WARNING_S)
    needed = sum(timetable.stock_used_by(choice.gives, run) for choice in coming)
    for entry in ledger.entries:
        was_needed = entry.as_needed and entry.outcome == "taken" and entry.due > week_ago
        if was_needed or entry.outcome in ("open", "planned"):
            needed += entry.units
    return needed > stock


def warn_if_low(run: RunningRule) -> None:
    """Tell the carers, once for each count of the stock, that it will run out within a week."""
    ledger, home = run.ledger, run.context.home
    if ledger is None or ledger.totals.stock_warned or not is_low(run):
        return
    ledger.totals.stock_warned = True
    run.save()
    text = phrase("dose.stock_low", medicine=run.first_words, left=f"{left(run):g}")
    run.outbox.notice_to(home.carers_or_stand_ins, "stock", text, rule=run.rule.name)


def adopt_count(run: RunningRule) -> None:
    """Begin counting afresh if the file's `stock` or `stock_counted` is new."""
    medicine, ledger, wall = run.rule.medicine, run.ledger, run.context.clock.wall
    assert medicine and ledger
    totals = ledger.totals
    mark = "" if medicine.stock is None else f"{medicine.stock:g} {medicine.stock_counted}"
    if mark == totals.stock_mark:
        return
    is_undone = mark == totals.earlier_stock_mark and (
        wall - totals.stock_counted <= RECOUNT_UNDONE_WITHIN_S
    )
    used = totals.stock_used + totals.earlier_stock_used if is_undone else 0
    totals.earlier_stock_mark = totals.stock_mark
    totals.earlier_stock_used = totals.stock_used
    totals.stock_mark = mark
    totals.stock_used = used
    totals.stock_counted = wall
    totals.stock_warned = False
    totals.revision += 1
    for entry in ledger.entries:
        if entry.outcome == "taken" or entry.part:  # It was not among those that were counted.
            entry.units = entry.units_counted = 0
    run.save()
