"""Puts one dose right: it was taken, it was not, it is to be skipped, or it is to come later."""

from dataclasses import replace
from datetime import datetime
from itertools import islice
from math import inf

from hub.core.doses import (
    as_needed,
    falling_due,
    holds,
    review,
    spacing,
    taking,
    timetable,
    withholding,
    wording,
)
from hub.core.doses.taking import reply
from hub.core.ledger import Entry
from hub.core.nudges import carer, firing
from hub.core.nudges.running_rule import RunningRule
from hub.home.times import DAY_S
from hub.messages.commands import Command
from hub.messages.doses import Outcome
from hub.messages.phrase import Phrase, phrase
from hub.triggers.medicine import SAME_TIME_S, is_moved_too_near

NEAR_S = DAY_S / 2  # A command's `due` means the nearest dose within this time.
MOST_DOSES_AHEAD = 200
UNDO_S = 15 * 60  # Taking a report back this soon only undoes it, and says nothing of the dose.


class Refused(Exception):
    """A correction cannot be made. `text` says why, in the resident's terms."""

    def __init__(self, text: Phrase) -> None:
        super().__init__(text.key)
        self.text = text


def correct(command: Command, run: RunningRule) -> Phrase:
    """Carry out a "correct" command on a rule that has doses, and return the reply."""
    if command.outcome in ("held", "released"):
        return _hold_or_release(command, run)
    return _correct_one_dose(command, run)


def _hold_or_release(command: Command, run: RunningRule) -> Phrase:
    """Begin or end a hold. The other carers hear, unless they have of a dose that it skips."""
    assert run.ledger
    since, until = _wall(command.due, run), _wall(command.at, run)
    if not run.rule.medicine:
        raise Refused(phrase("dose.not_a_medicine", text=run.first_words))
    if command.outcome == "released":
        text = withholding.end(since, until, run)
    elif since is None or until is None or until <= max(since, run.context.clock.wall):
        raise Refused(phrase("dose.that_time_has_passed"))
    elif not withholding.has_room(run):
        raise Refused(phrase("dose.too_many_holds"))
    else:
        text = withholding.begin(since, until, command.by, run)
    just_now = run.context.clock.wall - SAME_TIME_S
    if not any(entry.corrected and entry.written > just_now for entry in run.ledger.entries):
        _tell_carers(text, command, run)
    return text


def _correct_one_dose(command: Command, run: RunningRule) -> Phrase:
    wall = run.context.clock.wall
    at, due = _wall(command.at, run), _wall(command.due, run)
    if command.outcome in ("taken", "extra") and at is not None:
        if at > wall + SAME_TIME_S:
            raise Refused(phrase("dose.not_yet_that_time"))
        at = min(at, wall)
    if command.outcome == "extra":
        return as_needed.record_extra(
            run, at or wall, command.by, command.text, to_carer=command.role == "carer"
        )
    if command.outcome == "taken" and at and not due:
        is_carers_word = command.role == "carer"
        if early := taking.mark_taken_too_early(run, at, command.by, is_carers_word=is_carers_word):
            return early
    entry = _nearest(due, run) if due else _obvious_dose(command, at, run)
    if command.outcome == "taken" and (recorded := _record_unscheduled(entry, command, at, run)):
        return recorded
    if entry is None and due and command.outcome == "skipped":
        entry = _left_out_dose(due, run)
    if entry is None:
        raise Refused(phrase("dose.no_such_dose", medicine=run.first_words))
    if entry.left_out:
        return reply("now_skipped", entry, run)
    if unchanged := _reply_if_so_already(entry, at, command, run):
        return unchanged
    with holds.dropping_stale_marks(run):
        text = _change(entry, at, command, run)
    _tell_carers(text, command, run)
    holds.hold_or_release(run)
    return text


def _record_unscheduled(
    entry: Entry | None, command: Command, at: float | None, run: RunningRule
) -> Phrase | None:
    """Record a dose that was taken as needed, or besides those prescribed. None for any other."""
    ledger, medicine, wall = run.ledger, run.rule.medicine, run.context.clock.wall
    assert ledger
    if entry is None and medicine and medicine.as_needed:
        return as_needed.record(run, at or _wall(command.due, run) or wall, command.by)
    is_besides = command.due is None and ledger.is_extra(entry or ledger.latest, at or wall)
    if is_besides or (entry and entry.left_out):
        return as_needed.record_extra(
            run, at or wall, command.by, None, to_carer=command.role == "carer"
        )
    return None


def _change(entry: Entry, at: float | None, command: Command, run: RunningRule) -> Phrase:
    """Give one dose the outcome that a command names."""
    match command.outcome:
        case "taken":
            return _mark_taken(entry, at, command, run)
        case "not_taken":
            return _take_back(entry, command, run)
        case "skipped":
            return _skip(entry, command, run)
        case "part":
            return _note_part(entry, command, run)
        case _:
            assert at is not None
            return _move(entry, at, command, run)


def _reply_if_so_already(
    entry: Entry, at: float | None, command: Command, run: RunningRule
) -> Phrase | None:
    """The reply, if the record already has what a command says. That is no correction."""
    match command.outcome, entry.outcome:
        case "taken", "taken" if not (entry.doubt or entry.part):
            if at is None or at // 60 == (entry.answered or entry.due) // 60:
                return reply("now_taken", entry, run)
        case "skipped", "skipped":
            return reply("now_skipped", entry, run)
        case "not_taken", "open" | "missed" | "planned":
            return reply("now_not_taken", entry, run)
        case "moved", "planned" if at == entry.due:
            return _reply_to_move(entry, review.course_of(run), run)
    return None


def _wall(given: datetime | None, run: RunningRule) -> float | None:
    """A command's time in seconds. One with no offset is on the home's clock."""
    if given is None:
        return None
    return given.replace(tzinfo=given.tzinfo or run.context.home.timezone).timestamp()


def _nearest(wall: float, run: RunningRule) -> Entry | None:
    """The dose, past or to come, that is due nearest to a time. One to come may be unwritten."""
    assert run.ledger
    ahead_s = wall + NEAR_S - run.context.clock.wall
    coming = islice(timetable.doses_to_come(run, ahead_s), MOST_DOSES_AHEAD)
    doses = [*run.ledger.entries, *(timetable.entry_for(choice, run) for choice in coming)]

    def distance(entry: Entry) -> float:
        away_s = min(abs(entry.due - wall), abs((entry.moved_from or inf) - wall))
        return inf if entry.as_needed and away_s > SAME_TIME_S else away_s

    return min((e for e in doses if distance(e) <= NEAR_S), key=distance, default=None)


def _left_out_dose(wall: float, run: RunningRule) -> Entry | None:
    """The dose that an edit has put too soon after the last. It comes if that one is not taken."""
    assert run.ledger
    at = timetable.next_left_out(run)
    if at is None or abs(at - wall) > NEAR_S:
        return None
    slot = next(timetable.calendar_slots(run.ledger.lines, run, at, at + 1))
    choice = timetable.choose(slot, run)
    return timetable.entry_for(choice, run) if choice else None


def _obvious_dose(command: Command, at: float | None, run: RunningRule) -> Entry | None:
    """The dose that a correction with no `due` is about."""
    ledger, wall = run.ledger, run.context.clock.wall
    assert ledger
    if command.outcome == "not_taken":
        answered = [e for e in ledger.entries if e.is_settled and e.answered is not None]
        last = max(answered, key=lambda entry: (entry.answered, entry.due), default=None)
        return run.open_entry or (last if last and last.due > wall - 2 * NEAR_S else ledger.latest)
    if command.outcome != "taken":
        return run.open_entry or timetable.next_dose(run)
    if at is None and (entry := run.open_entry or taking.coming_dose(run)):
        return entry
    return _dose_taken_at(wall if at is None else at, run)


def _likeliest_dose(taken: float, run: RunningRule) -> Entry | None:
    """The scheduled dose that is nearest to the time of a taking, or else one owed from away."""
    assert run.ledger
    doses = [entry for entry in run.ledger.scheduled if entry.has_come]
    if coming := taking.coming_dose(run):
        doses.append(coming)
    entry = min(doses, key=lambda entry: abs(entry.due - taken), default=None)
    last = max((x for x in doses if x.due <= taken), key=lambda x: x.due, default=None)
    if entry and last and last.outcome == "away" and entry.due - taken > NEAR_S:
        return last  # It was given late, wherever they were.
    return entry


def _dose_taken_at(taken: float, run: RunningRule) -> Entry | None:
    """The scheduled dose that one taken at this time was. None if it was one as needed."""
    entry = _likeliest_dose(taken, run)
    if entry and run.rule.medicine and run.rule.medicine.as_needed and entry.outcome == "taken":
        return entry if abs((entry.answered or 0) - taken) <= run.early_window_s else None
    is_owed_still = entry and entry.outcome != "taken" and entry.due <= taken
    is_late_dose = is_owed_still and not (run.rule.medicine and run.rule.medicine.as_needed)
    return entry if entry and (abs(entry.due - taken) <= 2 * NEAR_S or is_late_dose) else None


def _mark_taken(entry: Entry, at: float | None, command: Command, run: RunningRule) -> Phrase:
    """Record a dose as taken. With no time given, one that is long past counts as on time."""
    wall = run.context.clock.wall
    if entry.due - (wall if at is None else at) > NEAR_S:
        raise Refused(reply("not_due_yet", entry, run))
    if at is None and entry.outcome == "taken":
        at = entry.answered
    elif at is None and entry.has_come and entry is not run.open_entry:
        at = entry.due
    entry.corrected = True
    taking.settle(entry, run, command.by, at=at)
    return taking.confirmation("now_taken", entry, run)


def _take_back(entry: Entry, command: Command, run: RunningRule) -> Phrase:
    """Record that a dose was not taken after all, and ask for it again if there is still time."""
    if not entry.is_settled:
        if entry.outcome == "unknown":  # The hub could not see, but this person knows.
            entry.answer("missed", run.context.clock.wall, command.by)
            entry.answered = None
            entry.corrected = True
            run.write(entry)
        return reply("now_not_taken", entry, run)
    assert run.ledger
    clock, record = run.context.clock, run.record
    if hold := run.ledger.hold_at(entry.due):
        if entry.outcome == "taken" and not entry.is_released and not entry.as_needed:
            return _skip(entry, replace(command, by=hold.by, due=run.context.local(entry.due)), run)
        if entry.outcome == "skipped" and command.role not in ("carer", "hub"):
            raise Refused(withholding.in_words("is_in_hold", hold, run))
        if entry.outcome == "skipped":
            withholding.release(entry, run)
    if entry is run.open_entry:
        run.close_nudge("paused")
    is_in_time = entry is run.ledger.latest and clock.wall < falling_due.closing_time(entry, run)
    was_skipped = entry.outcome == "skipped"
    outcome = _outcome_without_report(entry, is_in_time, clock.wall)
    entry.answer(outcome, clock.wall, command.by)
    if entry.as_needed:
        # The record leaves a planned entry out, but keeps one about which carers were alarmed.
        entry.outcome = "skipped" if entry.too_soon else "planned"
    entry.answered = None
    entry.corrected = True
    run.write(entry)
    record.done_early_at = None
    last_taken = run.ledger.last_taken
    record.done_at = record.answered_at = None if last_taken == -inf else clock.steady(last_taken)
    if entry.as_needed:
        run.ledger.forget(entry)
        return reply("not_taken_after_all", entry, run)
    return reply(_ask_again_if_prescribed(entry, is_in_time, was_skipped, run), entry, run)


def _ask_again_if_prescribed(
    entry: Entry, is_in_time: bool, was_skipped: bool, run: RunningRule
) -> str:
    """Have a dose that was taken back asked for, now or at its time. Returns the reply's key."""
    assert run.ledger
    is_ahead = not (entry.has_come or timetable.is_left_behind(entry, run))
    is_prescribed = (is_in_time or is_ahead) and timetable.prescribe_again(entry, run)
    will_come = is_prescribed and not run.record.paused
    if not (is_prescribed or entry.has_come):
        run.ledger.forget(entry)
    elif will_come and is_in_time and not run.nudge:
        if run.rule.medicine:
            falling_due.ask_for(entry, run, run.scene(), is_reopened=True)
        else:
            firing.reopen(run)
        return "hold_lifted" if was_skipped else "open_again"
    if was_skipped and not entry.has_come:
        return "hold_lifted" if will_come else "hold_lifted_but_stopped"
    return "unknown_again" if entry.outcome == entry.unseen_as else "now_not_taken"


def _outcome_without_report(entry: Entry, is_in_time: bool, wall: float) -> Outcome:
    """What a dose becomes when the report of it is taken back."""
    if entry.unseen_as and not is_in_time and wall - entry.written <= UNDO_S:
        return entry.unseen_as
    return "missed" if entry.has_come else "planned"


def _note_part(entry: Entry, command: Command, run: RunningRule) -> Phrase:
    """Record how much was taken of a dose that is not whole. Its outcome stays as it is."""
    if not (command.text and run.rule.medicine):
        raise Refused(phrase("dose.no_such_dose", medicine=run.first_words))
    entry.part = " ".join(command.text.split())[: as_needed.MAX_AMOUNT_LETTERS]
    run.write(entry)
    if run.nudge and entry is run.open_entry:
        wording.put_into_words(run.nudge.firing, entry, run, run.scene())
        run.save()
    return reply("now_part", entry, run, part=entry.part)


def _skip(entry: Entry, command: Command, run: RunningRule) -> Phrase:
    """Record that a dose is not to be taken, or was left out on purpose."""
    if entry.outcome == "taken" and command.due is None:
        raise Refused(reply("taken_already", entry, run))
    entry.answer("skipped", run.context.clock.wall, command.by)
    entry.corrected = True
    run.write(entry)
    if entry is run.open_entry:
        run.close_nudge("skipped", command.by)
        falling_due.tell_to_leave_out(entry, run)
    return reply("now_skipped", entry, run)


def _move(entry: Entry, to: float, command: Command, run: RunningRule) -> Phrase:
    """Have one dose come at another time, which must stay nearer to its own than to another's."""
    ledger, context = run.ledger, run.context
    assert ledger
    if entry.outcome == "taken":
        raise Refused(reply("taken_already", entry, run))
    if to <= context.clock.wall:
        raise Refused(phrase("dose.that_time_has_passed"))
    if not entry.is_released and (hold := ledger.hold_at(to)):
        raise Refused(withholding.in_words("is_in_hold", hold, run))
    reach_s = 2 * abs(to - entry.slot)
    coming = timetable.doses_to_come(run, entry.slot + reach_s - context.clock.wall)
    others = [choice.slot for choice in islice(coming, MOST_DOSES_AHEAD)]
    others += [other.due for other in ledger.scheduled if other is not entry]
    for other in others:
        if is_moved_too_near(entry.slot, to, other):
            other_due = context.local(other).isoformat()
            raise Refused(reply("too_near_another", entry, run, other=other_due))
    if not timetable.present_choice(entry, run):
        raise Refused(phrase("dose.no_such_dose", medicine=run.first_words))
    was_open, before = entry is run.open_entry, review.course_of(run)
    entry.moved_from = entry.moved_from or entry.due
    entry.due = to
    entry.answer("planned", to, command.by)
    entry.answered = None
    entry.has_come = False
    entry.corrected = True
    timetable.prescribe_again(entry, run)
    if was_open:
        run.close_nudge("paused", command.by)
    return _reply_to_move(entry, before, run)


def _reply_to_move(entry: Entry, before: review.Course, run: RunningRule) -> Phrase:
    """The new time, and the cautions. A dose that is so close that it will be held is named so."""
    local, held = run.context.local, []
    if last := spacing.reason_to_hold(entry, run):
        held.append(phrase("dose.held_near_last", last=local(last.taken).isoformat()))
    if following := spacing.crowded_by_move(entry, run):
        held.append(phrase("dose.held_near_next", due=local(following.due).isoformat()))
    risks = review.risks(before, review.course_of(run), run)
    cautions = held + [risk for risk in risks if not (held and risk.key == "dose.sooner")]
    text = reply("now_moved", entry, run)
    return review.joined(text, review.joined(*cautions)) if cautions else text


def _tell_carers(what: Phrase, command: Command, run: RunningRule) -> None:
    """Tell the carers of a correction, except the one who made it.

    A dose that the resident says was taken, or takes back while it can still be asked for, is no
    news.
    """
    context = run.context
    is_plainly_taken = command.outcome == "taken" and what.key != "dose.with_on_hold"
    is_routine = is_plainly_taken or what.key == "dose.open_again"
    if command.outcome == "part" and run.open_entry:
        return  # The rest may yet be taken. If it is not, the alarm tells of the part.
    if command.role != "carer" and is_routine:
        return
    others = carer.other_carers(command.by, context.home.carers)
    text = phrase(
        "dose.corrected",
        who=carer.resident_name(context),
        how=carer.how_answered(command.by),
        text=what,
    )
    if others:
        run.outbox.notice_to(others, "dose", text, rule=run.rule.name)
