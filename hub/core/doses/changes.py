"""Brings a ledger in line with its rule's file, after an edit, an Undo, a restore or a restart."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

from hub.core.doses import falling_due, review, spacing, stock, timetable, wording
from hub.core.doses.timetable import Slot
from hub.core.ledger import Entry, Ledger, PlanLine
from hub.core.nudges.phases import Move
from hub.core.nudges.running_rule import RunningRule
from hub.home.times import DAY_S, instant
from hub.messages.phrase import phrase
from hub.triggers.calendar import day_of
from hub.triggers.medicine import OPEN_S

MOST_OLD_LINES = 30
# After its time is edited, a dose that would come sooner than this share of its usual gap after the
# last is that same dose, or else is asked about with "please check first".
SAME_DOSE_SHARE = 0.5
CHECK_FIRST_SHARE = 0.75

# What makes a line of an edited file the same line as before, from the surest sign to the weakest.
_LIKENESSES: tuple[Callable[[PlanLine], object], ...] = (
    lambda line: (line.when, line.amount, line.first_day, line.last_day, line.times),
    lambda line: (line.when, line.amount, line.is_for_one_day),
    lambda line: (line.when, line.is_for_one_day),
    lambda line: (line.amount, line.is_for_one_day),
    lambda line: line.is_for_one_day,
)


def adopt_plan(run: RunningRule) -> None:
    """Update a ledger for its rule as the file now has it."""
    ledger = run.ledger
    assert ledger
    if not ledger.totals.revision:
        _begin_ledger(run, ledger)
    if ledger.totals.rule != run.rule.name:  # Its file was renamed, or entered again.
        ledger.totals.rule = run.rule.name
        for entry in list(ledger.entries):
            ledger.write(entry)
        run.save()
    before = ledger.lines
    lines = _with_counts(timetable.lines_of(run.rule, run.context.home), ledger, run)
    is_changed = lines != before or ledger.totals.medicine != run.first_words
    if is_changed:
        course = review.course_of(run) if before and run.rule.medicine else None
        _note_old_gaps(run)
        kept = {line.id for line in lines}
        gone = [line for line in (*ledger.old_lines, *before) if line.id not in kept and line.count]
        ledger.old_lines = gone[-MOST_OLD_LINES:]
        ledger.lines = lines
        ledger.totals.medicine = run.first_words
        ledger.totals.revision += 1
        has_new_times = _whens(before) != _whens(lines)
        if before and has_new_times:
            _follow_edited_times(before, run)
        _note_if_stopped_while_away(before, run)
        _drop_skips_of_old_days(run)
        _prescribe_again(run)
        if has_new_times:
            _drop_held_dose_of_old_times(run)
        run.save()
        if course:
            review.report_edit(course, run)
    if ledger.totals.restored:
        _follow_restore(before, run, is_changed=is_changed)
    run.follow_ledger()
    match_nudge_to_ledger(run)
    if run.rule.medicine:
        stock.adopt_count(run)
        stock.warn_if_low(run)


def _whens(lines: list[PlanLine]) -> list[str]:
    return [line.when for line in lines]


def _note_old_gaps(run: RunningRule) -> None:
    """Before the lines change, have the last doses keep the gap that they were prescribed with."""
    assert run.ledger
    past = [x for x in run.ledger.scheduled if x.has_come and run.rule.medicine]
    for entry in past[-2:]:
        gap_s = timetable.shortest_gap_s(entry.slot, run.ledger.lines, run)
        entry.old_gap_s = entry.old_gap_s or gap_s


def _note_if_stopped_while_away(before: list[PlanLine], run: RunningRule) -> None:
    """A medicine that someone ends early in a time away is no course that ran out unfinished."""
    ledger, context = run.ledger, run.context
    assert ledger
    old_end, new_end = (
        max((line.last_day or "9" for line in lines), default="")
        for lines in (before, ledger.lines)
    )
    if run.is_resting and "" < new_end < old_end:
        ends = instant(date.fromisoformat(new_end), DAY_S, context.home.timezone)
        ledger.totals.away_told = max(ends, context.clock.wall)


def _follow_restore(before: list[PlanLine], run: RunningRule, *, is_changed: bool) -> None:
    """Tell the carers of a medicine that a restore has changed or brought back.

    The backup's doses were not prescribed in the time since, so they get no entries. A medicine
    that had been stopped begins with its next dose, which gives the carers time to stop it again.
    """
    ledger, context = run.ledger, run.context
    assert ledger
    today = str(day_of(context.clock.wall, context.home))
    had_ended = bool(before) and all("" < line.last_day < today for line in before)
    was_stopped = had_ended or ledger.totals.restored == "removed"
    ledger.totals.restored = ""
    run.save()
    if not (run.rule.medicine and (is_changed or was_stopped)):
        return
    owed_since = context.clock.wall - (0 if was_stopped else OPEN_S)
    ledger.totals.through = max(ledger.totals.through, owed_since)
    if was_stopped and timetable.has_ended(run):
        return
    key = "dose.restored_after_stop" if was_stopped else "dose.restored"
    text = phrase(key, medicine=run.first_words)
    run.outbox.notice_to(context.home.carers_or_stand_ins, "dose", text, rule=run.rule.name)


def _begin_ledger(run: RunningRule, ledger: Ledger) -> None:
    """Start a ledger from what the rule has counted so far, and from its open nudge."""
    record, clock = run.record, run.context.clock
    ledger.totals.count = max(record.doses, 1) if record.retired else record.doses
    ledger.totals.through = clock.on_wall(record.last_fired_at) if record.last_fired_at else 0
    if record.last_fired_at is None:
        return
    due = clock.on_wall(record.last_fired_at)
    was_taken = (record.answered_at or 0) >= record.last_fired_at
    if run.nudge or was_taken:
        entry = ledger.new_entry(round(due), due, run.first_words)
        entry.has_come = entry.is_counted = entry.said = True
        if run.nudge:
            entry.outcome = "open"
            entry.nudge = run.nudge.firing.id
        else:
            entry.answer("taken", clock.on_wall(record.answered_at or 0), record.answered_by)
        ledger.write(entry)


def _with_counts(lines: list[PlanLine], ledger: Ledger, run: RunningRule) -> list[PlanLine]:
    """Give each of a file's lines the id and the count of the line that it was before.

    A line begins a new count only if its first day comes after its last counted dose.
    """
    matched: dict[int, PlanLine] = {}
    for likeness in _LIKENESSES:
        is_surest = likeness is _LIKENESSES[0]
        known = [*ledger.lines, *(reversed(ledger.old_lines) if is_surest else ())]
        for number, line in enumerate(lines):
            taken = {old.id for old in matched.values()}
            alike = (o for o in known if o.id not in taken and likeness(o) == likeness(line))
            if number not in matched and (old := next(alike, None)):
                matched[number] = old
    next_id = max((line.id for line in (*ledger.lines, *ledger.old_lines)), default=-1) + 1
    result = []
    for number, line in enumerate(lines):
        old = matched.get(number)
        if old and not (old.count and line.first_day > _last_counted_day(old, run)):
            result.append(replace(line, id=old.id, count=old.count, last_counted=old.last_counted))
        else:
            result.append(replace(line, id=next_id + number))
    return result


def _last_counted_day(line: PlanLine, run: RunningRule) -> str:
    return max(line.first_day, str(day_of(line.last_counted, run.context.home)))


def _follow_edited_times(before: list[PlanLine], run: RunningRule) -> None:
    """Keep an edit of the times from asking for a dose twice, or from losing one."""
    ledger, home, wall = run.ledger, run.context.home, run.context.clock.wall
    assert ledger
    live = [e for e in ledger.scheduled if e.outcome == "open" or not e.has_come]
    # After a restore the trigger goes back over earlier days, as far as that of the last dose.
    times = [wall, ledger.totals.through or wall, *(entry.slot for entry in live)]
    for day in sorted({day_of(time, home) for time in times}):
        old, new = _slots_on(day, before, run), _slots_on(day, ledger.lines, run)
        pairs = _paired(sorted(old.keys() - new), sorted(new.keys() - old))
        for entry, old_slot, new_slot in [(ledger.at_slot(o), o, n) for o, n in pairs]:
            if entry and entry is ledger.covering(old_slot):
                entry.covers = new_slot
                run.write(entry)
            elif entry:
                let_stand_for(entry, new_slot, run)
            elif new_slot <= wall < old_slot and (choice := timetable.choose(new[new_slot], run)):
                entry = timetable.entry_for(choice, run)
                entry.due = entry.moved_from = old_slot
                run.write(entry)
    _guard_next_dose(before, run)


def _slots_on(day: date, lines: list[PlanLine], run: RunningRule) -> dict[float, Slot]:
    """The slots that these lines have on one day, by their times."""
    zone = run.context.home.timezone
    since, until = instant(day, 0, zone), instant(day + timedelta(1), 0, zone)
    return {slot.wall: slot for slot in timetable.calendar_slots(lines, run, since, until)}


def _paired(old: list[float], new: list[float]) -> list[tuple[float, float]]:
    """Which new time each old one has become: in order if they are as many, else the nearest."""
    if len(old) == len(new):
        return list(zip(old, new, strict=True))
    pairs: dict[float, float] = {}
    for _, was, now in sorted((abs(was - now), was, now) for was in old for now in new):
        if was not in pairs and now not in pairs.values():
            pairs[was] = now
    return list(pairs.items())


def let_stand_for(entry: Entry, slot: float, run: RunningRule) -> None:
    """Have an entry fill another slot, so that the dose is not asked for there."""
    entry.slot = slot
    has_own_time = entry.corrected and (entry.moved_from is not None or entry.outcome == "taken")
    if not (entry.has_come or has_own_time) and slot > run.context.clock.wall:
        entry.due = slot
        entry.moved_from = None
    run.write(entry)


def _guard_next_dose(before: list[PlanLine], run: RunningRule) -> None:
    """Look at the first new time after an edit, which may be on another day than the last dose.

    So a weekly dose that was taken on Monday and is changed to Tuesdays is not taken again next
    day. If Monday's was not taken, Tuesday's comes with "please check first".
    """
    ledger, wall = run.ledger, run.context.clock.wall
    assert ledger
    given = [e for e in ledger.scheduled if e.outcome in ("taken", "open", "planned") or e.said]
    reach = wall + timetable.LOOK_AHEAD_S
    coming = timetable.calendar_slots(ledger.lines, run, wall + 1, reach)
    slot = next((slot for slot in coming if not ledger.at_slot(slot.wall)), None)
    if not given or not slot or _has_slot(before, slot.wall, slot.wall + 1, run):
        return
    last = given[-1]
    gap_s = slot.wall - last.due
    if gap_s <= 0 or _has_slot(ledger.lines, last.due, last.due + 1, run):
        return
    undated = [replace(line, first_day="") for line in ledger.lines]
    if not _has_slot(undated, slot.wall - gap_s / SAME_DOSE_SHARE, slot.wall, run):
        if last.has_come and run.rule.medicine:
            last.covers = slot.wall
            run.write(last)
        else:
            let_stand_for(last, slot.wall, run)
    elif not _has_slot(undated, slot.wall - gap_s / CHECK_FIRST_SHARE, slot.wall, run):
        ledger.totals.doubts_next_dose = True


def _has_slot(lines: list[PlanLine], since: float, until: float, run: RunningRule) -> bool:
    return next(timetable.calendar_slots(lines, run, since, until), None) is not None


def _drop_skips_of_old_days(run: RunningRule) -> None:
    """Forget each skip that a hold made of a dose that the file no longer has.

    If the edit is undone, the hold skips that dose again.
    """
    ledger = run.ledger
    assert ledger
    for entry in ledger.ahead:
        is_of_a_hold = entry.outcome == "skipped" and ledger.hold_at(entry.due)
        if is_of_a_hold and timetable.is_left_behind(entry, run):
            entry.outcome = "planned"  # The record leaves a planned entry out.
            entry.answered = None
            run.write(entry)
            ledger.forget(entry)


def _prescribe_again(run: RunningRule) -> None:
    """Give each dose that is open or still ahead its edited amount, or end it if it was stopped."""
    ledger = run.ledger
    assert ledger
    waiting = [e for e in ledger.scheduled if e.outcome in ("open", "planned")]
    skipped = [e for e in ledger.scheduled if e.outcome == "skipped" and not e.has_come]
    for entry in [*waiting, *skipped]:
        is_dropped = entry.outcome == "planned" and timetable.is_left_behind(entry, run)
        if not is_dropped and timetable.prescribe_again(entry, run):
            continue
        if entry is run.open_entry:
            run.close_nudge("paused")
        elif entry.outcome == "planned":
            ledger.forget(entry)


def _drop_held_dose_of_old_times(run: RunningRule) -> None:
    """Skip a dose that is held as too soon, if new times bring the next too soon after it."""
    entry = run.open_entry
    if entry and entry.held and entry.outcome == "open" and spacing.crowded_by_move(entry, run):
        run.close_nudge("skipped", "command")
        falling_due.tell_to_leave_out(entry, run)


def match_nudge_to_ledger(run: RunningRule) -> None:
    """Make a rule's open nudge agree with its ledger, which is the one to be believed."""
    assert run.ledger
    _check_open_nudge(run)
    unasked = [e for e in run.ledger.scheduled if e.outcome == "open" and e is not run.open_entry]
    for entry in unasked:
        entry.outcome = "paused" if run.record.paused else "unknown"
        run.write(entry)
    if run.rule.medicine and run.nudge:
        _reword_open_dose(run)
    elif run.rule.medicine:
        _ask_for_last_dose_if_in_time(run)
    if lost := [entry for entry in unasked if entry.outcome == "unknown"]:
        falling_due.report_never_asked(lost, run)


def _check_open_nudge(run: RunningRule) -> None:
    """Drop a nudge whose dose has ended since, as one from a backup has."""
    entry = run.open_entry
    if entry and entry.outcome == "paused" and not run.rule.medicine:
        entry.outcome = "open"  # Its removal was undone.
        run.write(entry)
    elif run.nudge and not (entry and (entry.outcome == "open" or entry.doubt)):
        run.nudge.firing.awaiting_all_clear = []
        run.nudge.close("resolved")
        run.nudge = None
        run.save()


def _ask_for_last_dose_if_in_time(run: RunningRule) -> None:
    """Open a dose that a pause, a removal or a restore cut short, if it has not closed yet."""
    assert run.ledger
    last = run.ledger.latest
    if not last or last.outcome not in ("paused", "unknown"):
        return
    if last.outcome == "paused" and not last.nudge:
        return  # It fell due inside the pause.
    if not run.is_resting and falling_due.may_be_reopened(last, run):
        timetable.prescribe_again(last, run)
        falling_due.ask_for(last, run, run.scene(), is_reopened=True)


def _reword_open_dose(run: RunningRule) -> None:
    """Ask about an open dose again at once, if its words, such as its amount, have changed."""
    entry, nudge = run.open_entry, run.nudge
    assert entry and nudge
    if nudge.firing.words_digest != wording.digest_of_words(entry, run):
        wording.put_into_words(nudge.firing, entry, run, run.scene())
        nudge.move(Move.REOPEN, run.context.clock.now)
        run.save()


def forget_times_of_wrong_clock(run: RunningRule) -> None:
    """The clock was set far back: free the slots that were filled while it was ahead."""
    ledger, wall = run.ledger, run.context.clock.wall
    assert ledger
    ledger.totals.through = min(ledger.totals.through, wall)
    for entry in ledger.entries:
        if entry.has_come and entry.due > wall + OPEN_S:
            if entry.said or entry.is_settled:  # It did happen, at about this time.
                entry.slot = entry.due = wall
                entry.answered = entry.answered and wall
                ledger.totals.doubts_next_dose = True
                run.write(entry)
            else:
                entry.outcome = "planned"
                run.write(entry)
                ledger.forget(entry)
