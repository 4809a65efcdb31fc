"""Carries a medicine's doses over to another time zone, and tells the carers.

A dose keeps its day and its time by the clock: Monday's of 19:00 in London, once taken, is Monday's
of 19:00 in New York too.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, tzinfo

from hub.core.doses import changes, review, timetable
from hub.core.nudges.running_rule import RunningRule
from hub.home.model import read_zone
from hub.messages.phrase import phrase
from hub.triggers.medicine import OPEN_S


def adopt(run: RunningRule, watched_until: float) -> None:
    """`watched_until` is the last instant at which the hub ran by the zone that it had."""
    ledger, context = run.ledger, run.context
    assert ledger
    old_name, zone = ledger.totals.zone, context.home.timezone
    if old_name == str(zone):
        return
    ledger.totals.zone = str(zone)
    run.save()
    if not (old_name and any(map(timetable.names_times_of_day, ledger.lines))):
        return
    old = read_zone(old_name)
    with _in_zone(old, run):
        before = review.course_of(run)
    _move_slots(old, run)
    _pass_over_leap(old, min(context.clock.on_wall(watched_until), context.clock.wall), run)
    if following := timetable.next_dose(run):
        gap_s = timetable.shortest_gap_s(following.slot, ledger.lines, run)
        if following.due - ledger.last_taken < changes.CHECK_FIRST_SHARE * gap_s:
            ledger.totals.doubts_next_dose = True
        at = context.local(following.due).isoformat()
        news = phrase("dose.new_zone", medicine=run.first_words, old=old_name, new=str(zone), at=at)
        text = review.joined(news, *review.risks(before, review.course_of(run), run))
        run.outbox.notice_to(context.home.carers_or_stand_ins, "dose", text, rule=run.rule.name)


@contextmanager
def _in_zone(zone: tzinfo, run: RunningRule) -> Iterator[None]:
    home = run.context.home
    run.context.home = replace(home, timezone=zone)
    try:
        yield
    finally:
        run.context.home = home


def _same_by_the_clock(wall: float, old: tzinfo, run: RunningRule) -> float:
    return datetime.fromtimestamp(wall, old).replace(tzinfo=run.context.home.timezone).timestamp()


def _move_slots(old: tzinfo, run: RunningRule) -> None:
    """Have each entry fill the slot of its own day and time, so that none is asked for twice."""
    assert run.ledger
    for entry in run.ledger.scheduled:
        line = timetable.line_of(entry, run)
        if line is None or timetable.names_times_of_day(line):
            entry.covers = entry.covers and _same_by_the_clock(entry.covers, old, run)
            changes.let_stand_for(entry, _same_by_the_clock(entry.slot, old, run), run)


def _pass_over_leap(old: tzinfo, changed: float, run: RunningRule) -> None:
    """The hours that the clock leaps over never were, so no dose is recorded in them.

    One that would still be open is due at the time of the change.
    """
    ledger = run.ledger
    assert ledger
    since = max(_same_by_the_clock(changed, old, run), changed - OPEN_S)
    for slot in list(timetable.calendar_slots(ledger.lines, run, since, changed))[-1:]:
        if not ledger.at_slot(slot.wall) and (choice := timetable.choose(slot, run)):
            entry = timetable.entry_for(choice, run)
            entry.due = entry.moved_from = changed
            run.write(entry)
    ledger.totals.through = max(ledger.totals.through, changed)
