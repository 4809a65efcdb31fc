"""Which dose a "done", or an opening of the pillbox, is for."""

from collections.abc import Iterable, Sequence
from math import ceil, inf

from hub.core.doses import as_needed, holds, spacing, timetable, wording
from hub.core.ledger import Entry
from hub.core.nudges import carer, doubt
from hub.core.nudges.phases import Move
from hub.core.nudges.running_rule import RunningRule
from hub.home.model import HOUR
from hub.home.times import DAY_S
from hub.messages.doses import Doubt
from hub.messages.events import Closed
from hub.messages.phrase import Phrase, phrase
from hub.triggers.calendar import day_of
from hub.triggers.medicine import (
    ASK_AGAIN_S,
    LATE_ANSWER_S,
    MEAL_OVERDUE_S,
    OPEN_S,
    SAME_ANSWER_S,
    SAME_TIME_S,
)
from hub.triggers.scene import VISITOR_EXPECTED

LESS_THAN_DAILY_S = 1.5 * DAY_S  # Between a daily dose's gap and that of one every other day.


def mark_taken(run: RunningRule, by: str, *, is_carers_word: bool) -> Phrase:
    """Someone says that a medicine was taken. Returns the reply.

    That is for the open dose, or else the coming one, or else the last if that was missed.
    """
    ledger, medicine, wall = run.ledger, run.rule.medicine, run.context.clock.wall
    assert ledger and medicine
    if entry := held_dose(run):
        return _note_as_understood(entry, run, is_carers_word)
    if entry := run.open_entry:
        return _answer_open_dose(entry, run, by, is_carers_word)
    is_repeat = wall - ledger.last_taken <= SAME_ANSWER_S
    entry = coming_dose(run)
    early = None if entry or is_repeat or medicine.as_needed else _dose_taken_too_early(run, wall)
    if early:
        return _take_too_early(early, run, by, is_carers_word)
    entry = entry or ledger.latest
    if entry and entry.outcome != "taken" and not is_repeat and not _is_as_needed(entry, run):
        settle(entry, run, by, doubt=None if is_carers_word else _doubt_of_word(entry, run))
        return confirmation(_key_for_unasked(entry, run), entry, run)
    is_just_taken = entry and wall - (entry.answered or -inf) <= SAME_ANSWER_S
    if medicine.as_needed and not is_just_taken:
        return as_needed.record(run, wall, by)
    return _answer_with_no_dose_owed(entry, run, by, is_carers_word)


def held_dose(run: RunningRule) -> Entry | None:
    """The open dose, if its prompt says not to take it."""
    entry = run.open_entry
    is_held = entry and run.nudge and run.nudge.firing.told_to_wait
    return entry if is_held else None


def _note_as_understood(entry: Entry, run: RunningRule, is_carers_word: bool) -> Phrase:
    """A "done" to "please do not take it" records nothing, and ends the repeats at home.

    The dose stays open, so the carers are still asked about it.
    """
    assert run.nudge
    if not is_carers_word:
        run.snooze(ceil(run.nudge.expires_at - run.context.clock.now) + 1)
    return reply("held_not_recorded" if is_carers_word else "held_understood", entry, run)


def _key_for_unasked(entry: Entry, run: RunningRule) -> str:
    """The reply for a dose that was not being asked for. That of another day names the day."""
    home = run.context.home
    if day_of(entry.due, home) != day_of(entry.taken, home):
        return "now_taken"
    return "taken_late" if entry.has_come else "taken_early"


def _answer_with_no_dose_owed(
    last: Entry | None, run: RunningRule, by: str, is_carers_word: bool
) -> Phrase:
    """Take a "done" as the same news again, or, days after a weekly dose, as an extra one."""
    assert run.ledger
    wall = run.context.clock.wall
    if run.ledger.is_extra(last, wall):
        return as_needed.record_extra(run, wall, by, None, to_carer=is_carers_word)
    if last and last.outcome == "taken":
        return reply("taken_already", last, run)
    return phrase("dose.none_due", medicine=run.first_words)


def _answer_open_dose(entry: Entry, run: RunningRule, by: str, is_carers_word: bool) -> Phrase:
    """Take a "done" for the dose that is being asked for, and return the reply."""
    if not entry.doubt:
        settle(entry, run, by, doubt=None if is_carers_word else _doubt_of_word(entry, run))
        return reply("ask_again", entry, run) if entry.doubt else confirmation("taken", entry, run)
    # They were asked once more, and say yes. That the box stayed shut is still for the record.
    if is_carers_word or entry.doubt != "box not opened":
        settle(entry, run, by, at=entry.answered if entry.doubt == "too early" else None)
    run.close_nudge("done", by)
    return confirmation("taken", entry, run)


def mark_taken_too_early(
    run: RunningRule, at: float, by: str, *, is_carers_word: bool
) -> Phrase | None:
    """Record a dose that was taken at the time `at`, if that is long before the next one's time.

    Otherwise the report would only change the last dose's time, and the next would be asked for.
    """
    assert run.ledger
    medicine = run.rule.medicine
    if not medicine or medicine.as_needed or run.open_entry or coming_dose(run):
        return None
    if at - run.ledger.last_taken <= SAME_ANSWER_S:
        return None
    entry = _dose_taken_too_early(run, at)
    return _take_too_early(entry, run, by, is_carers_word, at) if entry else None


def _dose_taken_too_early(run: RunningRule, taken: float) -> Entry | None:
    """The next dose, if one that was taken at this time is more likely that than the last.

    That is when it is the nearer of the two, unless the last was today's and either it was missed
    or the next is not until another day.
    """
    assert run.ledger
    home, last = run.context.home, run.ledger.latest
    today = day_of(taken, home)
    entry = timetable.next_dose(run, taken - last.due if last else DAY_S) if run.is_active else None
    if entry is None or (last and taken - last.due < entry.due - taken):
        return None
    is_next_today = day_of(entry.due, home) == today
    if last is None:
        return entry if is_next_today else None
    if day_of(last.due, home) == today and not (is_next_today and last.outcome == "taken"):
        return None
    return entry


def _take_too_early(
    entry: Entry, run: RunningRule, by: str, is_carers_word: bool, at: float | None = None
) -> Phrase:
    """Record a dose as taken long before its time. It is asked about then, unless a carer said so.

    If that is on another day, the carers hear at once.
    """
    context, home = run.context, run.context.home
    if entry.outcome == "taken":
        if is_carers_word and entry.doubt:
            settle(entry, run, by, at=entry.answered)
        return reply("taken_already", entry, run)
    settle(entry, run, by, at=at, doubt=None if is_carers_word else "too early")
    if day_of(entry.due, home) != day_of(context.clock.wall, home):
        news = reply("taken_days_early", entry, run, who=carer.resident_name(context))
        run.outbox.notice_to(home.carers_or_stand_ins, "dose", news, rule=run.rule.name)
    return confirmation("taken_too_early" if entry.doubt else "confirmed_early", entry, run)


def just_missed(runs: Iterable[RunningRule]) -> list[RunningRule]:
    """The medicines whose doses closed unanswered most recently, if that is not long ago.

    With nothing open, a "done" that names nothing is for those, and so is an opened pillbox.
    """
    missed = {}
    for run in runs:
        last = run.ledger.latest if run.ledger and run.rule.medicine else None
        if last and last.outcome in ("missed", "unknown") and not run.record.paused:
            late_s = run.context.clock.wall - last.due
            if late_s <= LATE_ANSWER_S and not coming_dose(run):
                missed[run] = late_s
    least_s = min(missed.values(), default=0)
    return [run for run, late_s in missed.items() if late_s - least_s <= SAME_TIME_S]


def missed_for_done(runs: Iterable[RunningRule]) -> list[RunningRule]:
    """As `just_missed`, less the doses of which the hub last said not to take them."""
    late = just_missed(runs)
    return [run for run in late if run.ledger and run.ledger.latest and not run.ledger.latest.held]


def _is_as_needed(entry: Entry, run: RunningRule) -> bool:
    """Whether a dose that is taken now is one as needed, and not this long closed one."""
    assert run.rule.medicine
    return bool(run.rule.medicine.as_needed) and run.context.clock.wall > entry.due + LATE_ANSWER_S


def coming_dose(run: RunningRule) -> Entry | None:
    """The dose that is not due yet but may be taken already, if there is one."""
    ledger, wall = run.ledger, run.context.clock.wall
    assert ledger
    early_s = run.early_window_s
    entry = timetable.next_dose(run, early_s + MEAL_OVERDUE_S) if run.is_active else None
    if entry is None:
        return None
    line = timetable.line_of(entry, run)
    if run.rule.medicine and line and timetable.follows_a_meal(line) and not entry.moved_from:
        early_s += MEAL_OVERDUE_S
    last = ledger.latest
    is_nearer_to_last = last is not None and wall - last.due < entry.due - wall
    if entry.due - wall > early_s or (run.rule.medicine and is_nearer_to_last):
        return None
    return entry


def settle(
    entry: Entry, run: RunningRule, by: str, *, at: float | None = None, doubt: Doubt | None = None
) -> None:
    """Record a dose as taken, now or at the wall time `at`, and end whatever asks for it.

    With a `doubt`, its open nudge asks once more instead.
    """
    record, context = run.record, run.context
    was_reported = entry.outcome in ("missed", "unknown")
    is_open = entry is run.open_entry
    is_same_taking = entry.outcome == "taken" and at in (None, entry.answered)
    entry.too_soon = entry.too_soon and (is_same_taking or entry.as_needed)
    entry.answer("taken", context.clock.wall if at is None else at, by)
    entry.doubt = doubt
    run.write(entry)
    holds.judge_taking(entry, run)
    assert run.ledger
    record.done_at = record.answered_at = context.clock.steady(run.ledger.last_taken)
    record.answered_by = by
    if is_open and run.nudge and doubt:
        wording.put_into_words(run.nudge.firing, entry, run, run.scene())
        run.nudge.firing.asked_again = True
        record.snoozed_at = None
        run.nudge.move(Move.PASS)
        run.nudge.firing.ask_again_at = context.clock.now + ASK_AGAIN_S
        run.outbox.stop_saying(run.rule.name)
    elif is_open:
        record.snoozed_at = None
        run.close_nudge("resolved" if entry.how == "pillbox" else "done", by)
    elif was_reported and run.rule.is_safety_critical:
        context.taken_late.append((run.rule.name, entry.id, by))
    if was_reported and (following := timetable.next_dose(run)):
        run.ledger.totals.doubts_next_dose = following.due - entry.taken < entry.taken - entry.due
    if was_reported and entry.nudge:
        context.emit(Closed(context.at(), entry.nudge, run.rule.name, "done", by))
    holds.hold_or_release(run)


def pillbox_opened(runs: Sequence[RunningRule], all_runs: Iterable[RunningRule]) -> None:
    """The `until` of these medicines has come. For each box, that settles one due time's doses."""
    others = [run for run in all_runs if run not in runs]
    prompts = [due for run in others if (due := _due_of_prompt(run)) < inf]
    by_box: dict[str, list[RunningRule]] = {}
    for run in runs:
        by_box.setdefault(str(run.rule.until), []).append(run)
    for sharing in by_box.values():
        in_use = [run for run in sharing if not run.record.paused]
        if in_use:
            _settle_earliest(in_use, prompts)
        if not any(map(_explains_opening, in_use)):
            _count_for_withheld(sharing, prompts)
    for run in others if any(map(_explains_opening, runs)) else ():
        if run.ledger and run.rule.medicine and not run.rule.until:
            run.ledger.totals.explained_opening = run.context.clock.wall
            run.save()


def _explains_opening(run: RunningRule) -> bool:
    """Whether an opening has settled a dose of this medicine, or one was reported just before."""
    assert run.ledger
    return 0 <= run.context.clock.wall - run.ledger.last_taken <= SAME_ANSWER_S


def _due_of_prompt(run: RunningRule) -> float:
    """When the dose was due that a medicine is asking for, or was just answered. Else infinity."""
    last = run.ledger.latest if run.ledger and run.rule.medicine else None
    if not (last and last.said):
        return inf
    is_just_answered = 0 <= run.context.clock.wall - (last.answered or -inf) <= SAME_ANSWER_S
    return last.due if last.outcome == "open" or is_just_answered else inf


def _must_still_be_said(entry: Entry, run: RunningRule, prompted: float) -> bool:
    """Whether an early opening of the pillbox is too doubtful to settle a dose.

    It is if the dose has changed, or if the opening may answer the prompt of a medicine that is
    kept elsewhere and was due earlier, at `prompted`.
    """
    assert run.ledger
    if entry.has_come or entry.doubt:
        return False
    is_same_opening = run.context.clock.wall - run.ledger.totals.doubted_opening <= SAME_ANSWER_S
    is_for_another = entry.due - prompted > SAME_TIME_S
    return is_same_opening or is_for_another or timetable.is_first_since_change(entry, run)


def _settle_earliest(runs: list[RunningRule], prompts: list[float]) -> None:
    """Settle the doses that are due first among medicines that share a pillbox.

    `prompts` are the due times of the doses that are being asked for, and are kept elsewhere.
    """
    context = runs[0].context
    by = carer.sensor_that_answers(runs[0].rule)
    if any(map(_was_just_taken_from_box, runs)):
        return
    has_visitor = context.facts[VISITOR_EXPECTED].on  # Then anyone may have opened the box.
    waiting = [(entry, run) for run in runs if (entry := _dose_waiting_in_box(run))]
    earliest = min((entry.due for entry, _ in waiting), default=inf)
    for entry, run in waiting:
        if entry.due - earliest <= SAME_TIME_S and not (has_visitor and entry.doubt):
            _count_opening_for(entry, run, prompts)
        elif run.nudge:  # The box may have been opened for this later dose too.
            wording.put_into_words(run.nudge.firing, entry, run, run.scene())
            if not entry.doubt:  # Its repeats may be over, so it is asked about at once.
                run.nudge.move(Move.REOPEN, context.clock.now)
            run.save()
    if any(map(_was_just_taken_from_box, runs)) and not has_visitor:
        _note_as_explained(runs, earliest)
    if not (waiting or has_visitor):
        _count_stray_opening(runs, by, prompts)
    for run in [] if has_visitor else runs:
        _count_for_stopped_dose(run, by, prompts)


def _note_as_explained(runs: list[RunningRule], settled_due: float) -> None:
    """An opening has settled a dose. It casts no doubt on a later one whose time is further off."""
    for run in runs:
        assert run.ledger
        wall, entry = run.context.clock.wall, _dose_waiting_in_box(run)
        if entry is None or abs(wall - settled_due) < entry.due - wall:
            run.ledger.totals.explained_opening = wall
            run.save()


def _doubt_of_opening(prompts: list[float]) -> Doubt | None:
    """The doubt about a dose that was not being asked for, if the box was opened while one was."""
    return "other prompt" if prompts else None


def _count_opening_for(entry: Entry, run: RunningRule, prompts: list[float]) -> None:
    """Take an opening of the pillbox as that for this dose."""
    assert run.ledger
    context, by = run.context, carer.sensor_that_answers(run.rule)
    if entry.doubt == "too early":
        _record_second_taking(entry, run, by, None)
    elif context.facts[VISITOR_EXPECTED].on:
        settle(entry, run, by, doubt="visitor")
    elif _must_still_be_said(entry, run, min(prompts, default=inf)):
        run.ledger.totals.doubted_opening = context.clock.wall
        run.ledger.totals.revision += 1
        run.save()
    else:
        settle(entry, run, by)


def _count_for_stopped_dose(run: RunningRule, by: str, prompts: list[float]) -> None:
    """Record a dose that was said and then stopped, if its box is opened while it was in time."""
    assert run.ledger
    last, context = run.ledger.latest, run.context
    if not (last and last.said and last.outcome == "paused"):
        return
    if context.clock.wall - last.due < OPEN_S:
        settle(last, run, by, doubt=_doubt_of_opening(prompts))
        news = reply("box_opened_after_stop", last, run, who=carer.resident_name(context))
        run.outbox.notice_to(context.home.carers_or_stand_ins, "dose", news, rule=run.rule.name)


def _count_stray_opening(runs: list[RunningRule], by: str, prompts: list[float]) -> None:
    """The box was opened with no dose open or near: that is for a missed one, or else a doubt."""
    late = just_missed(runs)
    for run in [] if late else runs:
        if entry := _dose_due_but_taken_long_ago(run):
            _record_second_taking(entry, run, by, _doubt_of_opening(prompts))
    _count_for_withheld([] if late else runs, prompts)
    for run in late:
        assert run.ledger and run.ledger.latest
        settle(run.ledger.latest, run, by, doubt=_doubt_of_opening(prompts))
    for run in [] if late else runs:  # A dose that follows a sensor may yet come in `early_by`.
        run.record.done_early_at = run.context.clock.now
        run.record.done_early_by = by
        run.save()


def _dose_of_about_now(run: RunningRule) -> Entry | None:
    """The dose that may be taken already, or is within its open hours, whatever its outcome."""
    assert run.ledger
    entry = coming_dose(run) or run.ledger.latest
    is_near = entry and run.rule.medicine and run.context.clock.wall - entry.due < OPEN_S
    return entry if is_near else None


def _dose_due_but_taken_long_ago(run: RunningRule) -> Entry | None:
    """The dose that would be asked for about now, had it not been taken long before its time."""
    assert run.ledger
    entry = _dose_of_about_now(run)
    if not (entry and entry.outcome == "taken"):
        return None
    is_long_before = entry.due - run.ledger.last_taken > run.early_window_s + MEAL_OVERDUE_S
    return entry if is_long_before else None


def _count_for_withheld(runs: list[RunningRule], prompts: list[float]) -> None:
    """No dose in the box explains its opening. If one was withheld, record it as extra, and alarm.

    A prompt for another medicine explains the opening, if its time is the nearer.
    """
    for run in runs:
        context, entry = run.context, _dose_due_but_withheld(run)
        if entry is None or context.facts[VISITOR_EXPECTED].on:
            continue
        wall, by = context.clock.wall, carer.sensor_that_answers(run.rule)
        if any(abs(wall - due) + SAME_TIME_S < abs(wall - entry.due) for due in prompts):
            continue
        doubted = _doubt_of_opening(prompts)
        extra = as_needed.write_extra(run, wall, by, entry.medicine, entry.amount, doubted)
        key = "box_perhaps_for_withheld" if extra.doubt else "box_opened_for_withheld"
        who, opened = carer.resident_name(context), context.local(extra.due).isoformat()
        news = reply(key, entry, run, who=who, opened=opened)
        to = context.home.carers_or_stand_ins
        run.outbox.notice_to(to, "dose", news, rule=run.rule.name, urgent=True)


def _dose_due_but_withheld(run: RunningRule) -> Entry | None:
    """The dose that would be asked for about now, had a carer not skipped it or paused it.

    None once an extra dose is on record for it.
    """
    assert run.ledger
    entry = _dose_of_about_now(run)
    if entry is None:
        return None
    since = entry.due - run.early_window_s - MEAL_OVERDUE_S
    if any(x.is_extra and x.outcome == "taken" and x.due >= since for x in run.ledger.entries):
        return None
    return entry if entry.is_withheld or (entry.outcome == "paused" and run.record.paused) else None


def _record_second_taking(first: Entry, run: RunningRule, by: str, doubt: Doubt | None) -> None:
    """The box was opened for a dose that was reported long before. Keep both, and raise alarm."""
    context = run.context
    second = as_needed.write_extra(run, context.clock.wall, by, first.medicine, first.amount, doubt)
    if first is run.open_entry:
        run.close_nudge("resolved", by)
    first.doubt = None  # Asking about it again could bring a third.
    run.write(first)
    who, opened = carer.resident_name(context), context.local(second.due).isoformat()
    news = reply("may_be_doubled", first, run, who=who, opened=opened)
    to = context.home.carers_or_stand_ins
    run.outbox.notice_to(to, "dose", news, rule=run.rule.name, urgent=True)


def _was_just_taken_from_box(run: RunningRule) -> bool:
    """Whether an opening now is only the lid being lifted again."""
    assert run.ledger
    wall = run.context.clock.wall
    settled = (entry for entry in run.ledger.entries if entry.how == "pillbox")
    return any(0 <= wall - (entry.answered or -inf) <= SAME_ANSWER_S for entry in settled)


def _dose_waiting_in_box(run: RunningRule) -> Entry | None:
    """The dose of a medicine that an opening of its pillbox could be for."""
    assert run.ledger
    if entry := run.open_entry:
        return entry
    last = run.ledger.latest
    if last and last.doubt == "box not opened" and run.context.clock.wall - last.due < OPEN_S:
        return last
    entry = coming_dose(run)
    return entry if entry and (entry.doubt or not entry.is_settled) else None


def _doubt_of_word(entry: Entry, run: RunningRule) -> Doubt | None:
    """The doubt about a "done" for a dose whose pillbox was watched, and has stayed shut."""
    context = run.context
    box = doubt.pillbox_of(run.rule, context)
    if not (box and run.until):
        return None
    since_at = min(context.clock.steady(entry.due), context.clock.now) - run.early_window_s
    if context.facts[box].is_unread:
        return None
    was_opened = run.until.last_at(run.scene()) >= since_at
    return (
        None if was_opened or doubt.was_unseen_since(box, since_at, context) else "box not opened"
    )


def confirmation(key: str, entry: Entry, run: RunningRule) -> Phrase:
    """The reply to a report of a dose, with a warning if it was taken too soon or on hold."""
    text = reply(key, entry, run)
    if entry.too_soon:
        text = phrase("dose.with_too_close", text=text)
    if run.ledger and run.ledger.is_against_hold(entry):
        return phrase("dose.with_on_hold", text=text, medicine=run.first_words)
    return _with_next_dose(text, entry, run)


def _with_next_dose(text: Phrase, entry: Entry, run: RunningRule) -> Phrase:
    """Add what follows, if a medicine that is taken less than daily was taken early or late."""
    if not (run.rule.medicine and run.is_active) or abs(entry.taken - entry.due) <= OPEN_S:
        return text
    following = spacing.next_to_ask_for(entry, run)
    if not following or (usual_s := spacing.prescribed_gap_s(following, run)) < LESS_THAN_DAILY_S:
        return text
    gap_s = following.due - entry.taken
    key = "with_next_after_long_gap" if gap_s > usual_s + OPEN_S else "with_next"
    return phrase(
        "dose.with_next_held" if spacing.reason_to_hold(following, run) else f"dose.{key}",
        text=text,
        due=run.context.local(following.due).isoformat(),
        hours=round(gap_s / HOUR),
        usual=round(usual_s / HOUR),
    )


def reply(key: str, entry: Entry, run: RunningRule, **more: object) -> Phrase:
    """A sentence about one dose. Its blanks may be {dose}, {due} and {at}, when it was answered."""
    context = run.context
    return phrase(
        f"dose.{key}",
        dose=wording.label(entry),
        due=context.local(entry.due).isoformat(),
        at=context.local(entry.answered or entry.due).isoformat(),
        **more,
    )
