"""What happens when a dose's time comes, and when it ends unanswered."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import islice
from math import inf

from hub.core.doses import holds, stock, timetable, wording
from hub.core.doses.timetable import Slot
from hub.core.ledger import Entry, PlanLine
from hub.core.nudges import carer, firing
from hub.core.nudges.nudge import Nudge
from hub.core.nudges.phases import Phase
from hub.core.nudges.running_rule import RunningRule
from hub.core.nudges.stored import Firing
from hub.home.times import DAY_S
from hub.messages.events import Dropped
from hub.messages.phrase import phrase
from hub.triggers import moments
from hub.triggers.calendar import day_of
from hub.triggers.medicine import OPEN_S
from hub.triggers.scene import Hit, Memory, Scene

MOST_LOST_DOSES = 400  # Of one medicine in one downtime.
LAST_CHANCE_S = 15 * 60  # A dose that is reopened stays open for at least this long.


def evaluate_medicine(run: RunningRule, scene: Scene) -> None:
    """Give each of a medicine's doses that has fallen due its entry, and ask for the newest."""
    ledger = run.ledger
    assert ledger
    memory_before = dict(scene.memory)
    hits = [(hit, lines) for part, lines in _parts_of_trigger(run) if (hit := part.hit(scene))]
    due_by_slot: dict[float, tuple[float, list[PlanLine]]] = {}
    if any(hit.skipped for hit, _ in hits):
        for lost in _slots_passed(run, memory_before):
            due_by_slot[lost.wall] = (lost.wall, list(lost.lines))
    for hit, lines in hits:
        wall, due = _slot_and_due(hit, lines, run)
        on_that_day = [line for line in lines if timetable.is_on(line, day_of(wall, scene.home))]
        due_by_slot.setdefault(wall, (due, []))[1].extend(on_that_day)
    unknown = _act_on_entries_that_have_come(run, scene, before=min(due_by_slot, default=inf))
    for wall, (due, lines) in sorted(due_by_slot.items()):
        _plan(Slot(wall, tuple(line for line in ledger.lines if line in lines)), due, run)
        unknown += _act_on_entries_that_have_come(run, scene, before=due + 1)
    unknown += _act_on_entries_that_have_come(run, scene)
    if unknown:
        report_never_asked(unknown, run)
    if due_by_slot:
        ledger.totals.through = max(ledger.totals.through, *(d for d, _ in due_by_slot.values()))
        stock.warn_if_low(run)
    _ask_on_return(run, scene)
    _tell_if_course_ran_out_while_away(run)


def _ask_on_return(run: RunningRule, scene: Scene) -> None:
    """Once the resident is back, ask about a dose that was let pass and is still in time."""
    assert run.ledger
    last = run.ledger.latest
    if run.is_resting or run.nudge or not (last and last.outcome == "away"):
        return
    if scene.clock.trusted and may_be_reopened(last, run):
        timetable.prescribe_again(last, run)
        last.was_away = True
        ask_for(last, run, scene, is_reopened=True)


def may_be_reopened(entry: Entry, run: RunningRule) -> bool:
    """Whether a dose that was not asked for is still in time, and still prescribed."""
    assert run.ledger
    if run.ledger.hold_at(entry.due) and not entry.is_released:
        return False
    is_in_time = run.context.clock.wall < closing_time(entry, run)
    return is_in_time and not run.record.paused and bool(timetable.present_choice(entry, run))


def _tell_if_course_ran_out_while_away(run: RunningRule) -> None:
    """Once the resident is back, tell the carers of a dated course that ended without them."""
    ledger, context = run.ledger, run.context
    assert ledger
    last = ledger.latest
    if run.is_resting or not last or last.outcome != "away" or ledger.totals.away_told >= last.due:
        return
    line = timetable.line_of(last, run)
    if not (line and line.first_day and line.last_day) or timetable.next_dose(run):
        return
    ledger.totals.away_told = last.due
    run.save()
    who = carer.resident_name(context)
    text = phrase("dose.ran_out_while_away", medicine=run.first_words, who=who)
    run.outbox.notice_to(context.home.carers_or_stand_ins, "dose", text, rule=run.rule.name)


def hit_of_course(run: RunningRule, hit: Hit | None, scene: Scene) -> Hit | None:
    """What a rule with `times` or `early_by` should fire for, given its trigger's `hit`.

    A dose that already has an entry comes when that entry says, and only if it is not settled.
    """
    ledger = run.ledger
    assert ledger
    if hit and hit.skipped:
        hit = _record_lost_firings(hit, run)
    if hit and hit.timed and ledger.at_slot(timetable.slot_of(hit, run)):
        if hit.skipped:
            firing.report_firings_lost_to_downtime(run, hit, run.first_words)
        hit = None
    for entry in ledger.ahead if scene.clock.trusted else ():
        due_at = scene.clock.steady(entry.due)
        if due_at > scene.now:
            scene.wake(due_at)
        elif entry.is_settled:
            _pass_in_silence(entry, run)
        elif not hit:
            entry.has_come = True
            hit = Hit(due_at, timed=True, wall_time=entry.slot, is_named_time=True)
        else:
            scene.wake(scene.now + 1)
    return hit


def ask_for(entry: Entry, run: RunningRule, scene: Scene, *, is_reopened: bool = False) -> None:
    """Open the nudge of a medicine's dose, in place of any that the medicine still has."""
    rule, record, context = run.rule, run.record, run.context
    close_unanswered(run)
    record.snoozed_at = None  # A snooze was for the dose before.
    closes_at = context.clock.steady(closing_time(entry, run))
    opened = Firing(
        id=f"{rule.name}-{round(entry.slot)}-{record.count + 1}",
        text="",
        to=list(rule.to),
        phase=Phase.DUE,
        fired_at=scene.now,
        first_at=scene.now,
        due_at=scene.now if is_reopened else context.clock.steady(entry.due),
        closes_at=max(closes_at, scene.now + LAST_CHANCE_S) if is_reopened else closes_at,
        group=entry.group,
        due_by_clock=True,
        is_safety_critical=rule.is_safety_critical,
    )
    was_held = entry.held
    wording.put_into_words(opened, entry, run, scene)
    firing.count_firing(run)
    if is_reopened and opened.question:
        opened.text = opened.question
    if entry.doubt:
        opened.asked_again = True
    else:
        entry.outcome = "open"
    entry.has_come = True
    entry.nudge = opened.id
    run.nudge = Nudge(opened, rule, context, run.outbox)
    run.write(entry)
    if not (is_reopened and was_held):
        holds.ask_carers_if_held(entry, run)
    is_late = context.clock.steady(entry.due) < context.clock.woke_at
    if is_late and not (entry.doubt or is_reopened):
        run.outbox.absence.note_late_dose(wording.label(entry), entry.due)


def close_unanswered(run: RunningRule) -> None:
    """End a medicine's open dose unanswered. The carers hear now, if they have not yet."""
    if nudge := run.nudge:
        nudge.firing.closes_at = min(nudge.expires_at, run.context.clock.now)
        nudge.escalate(snoozed_until=None)
        run.record.snoozed_at = None
        run.close_nudge("expired")


def closing_time(entry: Entry, run: RunningRule) -> float:
    """Until when a dose may be asked for: for 3 h or `expires`, but only half-way to the next."""
    assert run.ledger
    open_s = run.rule.expires or OPEN_S
    later = [other.due for other in run.ledger.scheduled if other.due > entry.due]
    scene = timetable.scene_at(run, max(entry.due, entry.slot), memory_too=True)
    for slot in timetable.slots(run.ledger.lines, scene, run, entry.due + 2 * open_s):
        if not run.ledger.at_slot(slot.wall):
            later.append(slot.wall)
            break
    return min(entry.due + open_s, (entry.due + min(later, default=inf)) / 2)


def _parts_of_trigger(run: RunningRule) -> Iterator[tuple[moments.Moment, list[PlanLine]]]:
    """Each distinct moment of a medicine, compiled, with the lines of the plan that share it."""
    assert run.ledger
    lines_by_when: dict[str, list[PlanLine]] = {}
    for line in run.ledger.lines:
        lines_by_when.setdefault(line.when, []).append(line)
    if len(lines_by_when) > 1:
        assert isinstance(run.moment, moments.Either)
        yield from zip(run.moment.moments, lines_by_when.values(), strict=True)
    elif run.moment:
        yield run.moment, run.ledger.lines


def _slot_and_due(hit: Hit, lines: list[PlanLine], run: RunningRule) -> tuple[float, float]:
    """The slot of a hit, and when its dose is due.

    A meal that is seen fills the nearest slot by the clock, so a second helping is no second dose.
    """
    due = timetable.slot_of(hit, run) if hit.timed else run.context.clock.wall
    if hit.wall_time is None and timetable.follows_a_meal(lines[0]):
        undated = [PlanLine(0, lines[0].when)]
        near = timetable.calendar_slots(undated, run, due - DAY_S / 2, due + DAY_S / 2)
        walls = [slot.wall for slot in near]
        return min(walls, key=lambda wall: abs(wall - due), default=round(due)), due
    return round(due), due


def _slots_passed(run: RunningRule, memory: dict[str, Memory]) -> list[Slot]:
    """The slots that have come since the last dose, by the trigger's `memory` from that time."""
    ledger, clock = run.ledger, run.context.clock
    assert ledger
    since = max(ledger.totals.through, clock.on_wall(run.record.on_since_at or 0))
    scene = timetable.scene_at(run, since, memory_too=True)
    scene.memory = deepcopy(memory)
    return list(islice(timetable.slots(ledger.lines, scene, run, clock.wall), MOST_LOST_DOSES))


def _plan(slot: Slot, due: float, run: RunningRule) -> None:
    """Make the entry for a slot that has come, unless it has one or the course has no dose left."""
    ledger = run.ledger
    assert ledger
    if entry := ledger.at_slot(slot.wall):
        if entry is ledger.covering(slot.wall):
            if due >= ledger.totals.through:
                _record_as_left_out(slot, run)
        elif not entry.has_come and entry.moved_from is None:
            entry.due = min(entry.due, due)  # The meal has come before its time by the clock.
    elif due >= ledger.totals.through and (choice := timetable.choose(slot, run)):
        entry = timetable.entry_for(choice, run)
        entry.due = due
        ledger.entries = sorted([*ledger.entries, entry], key=lambda each: each.due)


def _record_as_left_out(slot: Slot, run: RunningRule) -> None:
    """Put on record that a slot gets no dose, since an edit put it too soon after the last."""
    assert run.ledger
    is_recorded = any(entry.left_out and entry.slot == slot.wall for entry in run.ledger.entries)
    if not is_recorded and (choice := timetable.choose(slot, run)):
        entry = run.ledger.new_unscheduled_entry(slot.wall, run.first_words, choice.gives.amount)
        entry.outcome = "skipped"
        entry.left_out = entry.is_extra = True
        run.write(entry)


def _act_on_entries_that_have_come(
    run: RunningRule, scene: Scene, before: float = inf
) -> list[Entry]:
    """Ask for, or record, each dose whose time has come. Returns those that came too long ago."""
    assert run.ledger
    unknown = []
    for entry in run.ledger.ahead if scene.clock.trusted else ():
        due_at = scene.clock.steady(entry.due)
        if due_at > scene.now or entry.due >= before:
            scene.wake(max(due_at, scene.now + 1) if before == inf else inf)
            continue
        run.ledger.skip_if_in_hold(entry)
        _count_earlier_answer(entry, run)
        is_over = scene.clock.wall >= closing_time(entry, run)
        is_stopped = run.record.paused or run.rested_at(due_at)
        if entry.is_settled and (not entry.doubt or is_over or is_stopped):
            _pass_in_silence(entry, run)
        elif is_stopped or is_over:
            entry.outcome = "paused" if run.record.paused else "away" if is_stopped else "unknown"
            entry.has_come = True
            run.write(entry)
            unknown += [] if is_stopped else [entry]
        else:
            ask_for(entry, run, scene)
    return unknown


def _count_earlier_answer(entry: Entry, run: RunningRule) -> None:
    """Settle a dose that no clock foretold, if it was taken within `early_by` before it came."""
    record, clock = run.record, run.context.clock
    done_at = record.done_early_at
    line = timetable.line_of(entry, run)
    if done_at is None or entry.is_settled or entry.corrected or not line:
        return
    if timetable.names_times_of_day(line) and not timetable.follows_a_meal(line):
        return
    was_box = (record.done_early_by or "sensor").startswith("sensor")
    if was_box and timetable.is_first_since_change(entry, run):
        return
    if 0 <= entry.due - clock.on_wall(done_at) <= run.early_window_s:
        entry.answer("taken", clock.on_wall(done_at), record.done_early_by)


def _pass_in_silence(entry: Entry, run: RunningRule) -> None:
    """The time has come of a dose that was already taken or skipped."""
    context = run.context
    if run.rule.medicine:
        close_unanswered(run)
    else:
        run.close_nudge("expired")  # That was the dose before, and must not repeat as this one.
    firing.count_firing(run)
    entry.has_come = True
    run.write(entry)
    tell_to_leave_out(entry, run)
    if entry.outcome == "taken":
        done = context.local(entry.answered or entry.due)
        text = wording.label(entry) if entry.amount else entry.medicine
        way = carer.sensor_that_answers(run.rule) if entry.how == "pillbox" else entry.how
        by = f"{way} {entry.by}" if entry.by else way
        context.emit(Dropped(context.at(), run.rule.name, "done early", by, done, text))


def tell_to_leave_out(entry: Entry, run: RunningRule) -> None:
    """At the time of a dose that someone else has skipped, tell the resident not to take it.

    Silence is not enough: the pill is still in the box, and taking it is a habit.
    """
    context = run.context
    if not (run.rule.medicine and entry.is_withheld) or run.is_resting:
        return
    if context.clock.wall < closing_time(entry, run) and not timetable.is_left_behind(entry, run):
        key = "dose.leave_in_box" if run.rule.done_by else "dose.leave_out"
        text = phrase(key, dose=wording.label(entry), due=context.local(entry.due).isoformat())
        to = [name for name in run.rule.to if context.home.reaches_resident((name,))]
        run.outbox.notice_to(to, "dose", text, rule=run.rule.name)


def close_as_away(run: RunningRule) -> None:
    """The resident has gone away while a nudge was open: stop asking for it."""
    entry = run.open_entry
    if entry and not entry.is_settled:
        entry.outcome = "away"
        run.write(entry)
    run.close_nudge("paused")


def report_never_asked(entries: list[Entry], run: RunningRule) -> None:
    """Tell the carers of doses whose whole time passed while the hub was not running."""
    context, last = run.context, entries[-1]
    due = context.local(last.due)
    text = phrase(
        "dose.never_asked" if len(entries) == 1 else "dose.never_asked_several",
        dose=wording.label(last),
        due=due.isoformat(),
        count=len(entries),
    )
    run.outbox.notice("missed", text, also=context.home.carers, rule=run.rule.name, due=due)


def _record_lost_firings(hit: Hit, run: RunningRule) -> Hit:
    """Make entries for the firings that came before `hit` while the hub was off.

    Returns the hit, with its count of them less those that had been settled beforehand,
    or that came while the resident was away.
    """
    ledger = run.ledger
    assert ledger
    latest = timetable.slot_of(hit, run)
    since = max(ledger.totals.through, run.context.clock.on_wall(run.record.on_since_at or 0))
    lost = timetable.calendar_slots(ledger.lines, run, since + 1, latest)
    settled = 0
    for slot in islice(lost, MOST_LOST_DOSES):
        if ledger.at_slot(slot.wall):
            settled += 1
        elif choice := timetable.choose(slot, run):
            entry = timetable.entry_for(choice, run)
            entry.outcome = "unknown"
            if run.rested_at(run.context.clock.steady(slot.wall)):
                entry.outcome = "away"
                settled += 1
            entry.has_come = True
            run.write(entry)
    return hit._replace(skipped=max(0, hit.skipped - settled))
