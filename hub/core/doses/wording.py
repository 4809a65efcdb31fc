"""What is said for a medicine's dose."""

import zlib
from math import inf

from hub.core.doses import spacing, timetable
from hub.core.ledger import Entry
from hub.core.nudges import content, doubt
from hub.core.nudges.running_rule import RunningRule
from hub.core.nudges.stored import Firing
from hub.language import Wording
from hub.messages.phrase import Phrase, Text, phrase
from hub.triggers.dose_label import dose_label
from hub.triggers.medicine import (
    MEAL_MAY_BE_OVER_S,
    MEAL_OVERDUE_S,
    OPEN_S,
    SAME_ANSWER_S,
    is_for_before_food,
    may_be_a_pill,
)
from hub.triggers.scene import Scene

USUAL_PILLBOX = "pillbox"  # The name that setup gives its sensor.


def label(entry: Entry) -> Phrase:
    """A dose in a few words: "3 tablets of Warfarin 1 mg"."""
    return dose_label(entry.amount, entry.medicine)


def note_of(entry: Entry, run: RunningRule) -> str:
    """The note that is said after a dose, or nothing."""
    assert run.rule.medicine
    return run.rule.medicine.note_for(timetable.dose_of(entry, run))


def all_notes_of(entry: Entry, run: RunningRule, asked_at: float) -> str:
    """The note, and a caution if the amount is new, or if its meal may be over already."""
    context, words = run.context, Wording(run.context.home)
    notes = [note_of(entry, run)]
    if timetable.is_first_since_change(entry, run):
        notes.append(words("dose.has_changed"))
    is_late = context.clock.on_wall(asked_at) - entry.due > MEAL_MAY_BE_OVER_S
    if is_late and is_for_before_food(notes[0]):
        notes.append(words("dose.late_before_food", due=context.local(entry.due).isoformat()))
    return words("describe.space").join(filter(None, notes))


def digest_of_words(entry: Entry, run: RunningRule) -> int:
    """A checksum of all that a dose's words are made from."""
    assert run.rule.medicine
    own_words, language = run.rule.medicine.own_words, run.context.home.language
    parts = (entry.medicine, entry.amount, note_of(entry, run), own_words, language)
    return zlib.crc32(repr(parts).encode())


def put_into_words(firing: Firing, entry: Entry, run: RunningRule, scene: Scene) -> None:
    """Give a dose's nudge its first words, and the question that every later saying asks."""
    medicine, context = run.rule.medicine, run.context
    assert medicine
    words = Wording(context.home)
    dose, note = words.say(label(entry)), all_notes_of(entry, run, firing.fired_at)
    firing.dose = dose
    firing.words_digest = digest_of_words(entry, run)
    too_recent = spacing.reason_to_hold(entry, run)
    firing.told_to_wait = too_recent is not None
    entry.held = entry.held or too_recent is not None
    if entry.doubt:
        at = context.local(entry.answered or entry.due)
        key = "dose." + entry.doubt.replace(" ", "_")
        firing.text = firing.question = words(key, dose=dose, at=at.isoformat())
        return
    if entry.part:
        firing.text = firing.question = phrase("dose.the_rest", dose=dose, part=entry.part)
        return
    if too_recent:
        last = context.local(too_recent.taken).isoformat()
        firing.text = firing.question = phrase("dose.held", dose=dose, last=last)
        return
    first = words("dose.time_for", doses=dose)
    if medicine.own_words:
        own = medicine.own_words.replace("{medicine}", entry.medicine)
        own = own.replace("{amount}", entry.amount)
        first = content.sentence({"": (own,)}, 0, scene, context)

    def in_full(sentence: str) -> Text:
        text = words("dose.with_note", text=sentence, note=note) if note else sentence
        return _with_any_doubt(text, entry, run, scene)

    firing.question = in_full(words("dose.have_you_had", doses=dose))
    may_be_taken = (
        entry.said or _follows_doubted_opening(entry, run) or _may_be_from_box(entry, run)
    )
    firing.text = firing.question if may_be_taken else in_full(first)


def _may_be_from_box(entry: Entry, run: RunningRule) -> bool:
    """Whether the pillbox was opened in this dose's time, and for no other medicine's dose.

    That matters only while nobody has said whether this medicine is kept in it.
    """
    assert run.rule.medicine and run.ledger
    context = run.context
    box = context.facts.get(USUAL_PILLBOX)
    if run.rule.until or box is None or not may_be_a_pill(entry.medicine, entry.amount):
        return False
    opened = context.clock.on_wall(box.last_at.get("on", -inf))
    is_explained = opened <= run.ledger.totals.explained_opening + 1
    is_in_time = opened >= entry.due - run.early_window_s
    return run.rule.medicine.in_pillbox and is_in_time and not is_explained


def _follows_doubted_opening(entry: Entry, run: RunningRule) -> bool:
    """Whether the pillbox was opened early for this dose, and that was not let settle it."""
    assert run.ledger
    opened = run.ledger.totals.doubted_opening
    is_near = entry.due - opened <= run.early_window_s + MEAL_OVERDUE_S
    return is_near and opened > run.ledger.last_taken


def _with_any_doubt(text: str, entry: Entry, run: RunningRule, scene: Scene) -> Text:
    """Add "please check first" to a dose's words, if it may have been taken already."""
    context, ledger = run.context, run.ledger
    assert ledger
    if entry.was_away:
        return phrase("dose.after_away", text=text)
    if _follows_doubted_opening(entry, run):
        key = (
            "opened_before_change"
            if timetable.is_first_since_change(entry, run)
            else "perhaps_taken"
        )
        opened = context.local(ledger.totals.doubted_opening).isoformat()
        return phrase(f"dose.{key}", text=text, at=opened)
    if before := ledger.covering(entry.slot):
        return phrase("dose.soon_after", text=text, last=context.local(before.due).isoformat())
    due_at = context.clock.steady(entry.due)
    early_at = due_at - run.early_window_s
    box = doubt.pillbox_of(run.rule, context)
    unseen = [*scene.unseen, *([doubt.WHOLE_HOUSE] if due_at < context.state_lost_until else [])]
    if box and _went_unseen(box, early_at, run):
        unseen.append(box)
    if unseen:
        return doubt.with_could_not_see(text, unseen)
    if box and run.until:
        opened_at = run.until.last_at(scene)
        was_for_no_dose = (run.record.done_early_at or -inf) > due_at - OPEN_S
        explained = max(ledger.last_taken + SAME_ANSWER_S, ledger.totals.explained_opening + 1)
        was_for_a_dose = context.clock.on_wall(opened_at) <= explained
        if was_for_no_dose or (opened_at >= early_at and not was_for_a_dose):
            return doubt.with_opening(text, box, opened_at, context)
    return (
        text if _is_a_whole_gap_later(entry, run) else doubt.with_last_dose(text, ledger, context)
    )


def _is_a_whole_gap_later(entry: Entry, run: RunningRule) -> bool:
    """Whether a doubt about a dose's coming too soon is void, as after a change that was undone."""
    assert run.ledger
    if not run.ledger.totals.doubts_next_dose:
        return False
    gap_s = timetable.shortest_gap_s(entry.slot, run.ledger.lines, run)
    return 0 < gap_s - run.early_window_s <= entry.due - run.ledger.last_taken


def _went_unseen(box: str, since: float, run: RunningRule) -> bool:
    """Whether an opening could have been missed, once the medicine and the sensor both existed."""
    assert run.ledger
    fact = run.context.facts[box]
    since = max(since, fact.first_sighted_at or -inf)
    if sum(entry.has_come for entry in run.ledger.entries) <= 1:  # An edit moves `on_since_at`.
        since = max(since, run.record.on_since_at or -inf)
    return fact.is_unread or doubt.was_unseen_since(box, since, run.context)
