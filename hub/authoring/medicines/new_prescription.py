"""Puts a new prescription in a medicine's file. The old doses go on until the new ones start."""

from dataclasses import replace
from datetime import date as Date
from datetime import datetime, timedelta

from hub.authoring.medicines.file_edits import CannotEdit, load, replace_doses
from hub.authoring.medicines.file_text import file_name_for
from hub.authoring.medicines.times_of_day import Slot, narrowed, second_of, slots_in, slots_of
from hub.home.model import Home
from hub.home.times import second_of_day
from hub.store import rule_writer
from hub.triggers.book import Rule
from hub.triggers.medicine import Dose, Medicine

_DAY = timedelta(1)


def with_prescription(text: str, home: Home, new: Medicine, now: datetime, is_over: bool) -> str:
    """The text with the name, note and doses of `new`. Raises CannotEdit.

    `is_over` tells that the `times` of the whole file are used up, which the text does not show.
    """
    rule, old = load(text, home, allow_own_dates=True)
    kept = [] if rule.times and is_over else _doses_until(new, rule, home, now)
    if kept and rule.times:  # That count would take in the new doses too.
        raise CannotEdit("own_dates")
    if (old.name, old.note) != (new.name, new.note):
        kept = [replace(x, medicine=x.medicine or old.name, note=old.note_for(x)) for x in kept]
    keys: dict[str, object] = {"medicine": new.name, "note": new.note or None}
    if old.name != new.name:  # The count was of another strength.
        keys |= {"stock": None, "stock_counted": None}
    text = replace_doses(text, home, [*kept, *new.doses], new.as_needed)
    return rule_writer.edited(text, keys, file_name_for(text))


def _doses_until(new: Medicine, rule: Rule, home: Home, now: datetime) -> list[Dose]:
    """The rule's doses that are still to come before the new ones, each with its last day."""
    assert rule.medicine
    today = now.date()
    start = min((dose.first_day for dose in new.doses), default=Date.min)
    if start < today:
        return []
    later = _still_to_come(_slots_begun_next_day(new, start, home), start, home, now)
    kept = []
    for dose in rule.medicine.doses:
        first = max(dose.first_day, rule.date or rule.start_date or Date.min)
        last = min(dose.last_day, rule.date or rule.end_date or Date.max)
        # A count cannot be split by time of day, so a counted dose ends as a whole.
        goes_on = [] if dose.times else [slot for slot in slots_in(dose.when) if slot in later]
        ends = [slot for slot in slots_in(dose.when) if slot not in goes_on]
        for slots, limit in ((goes_on, start), (ends, start - _DAY)):
            when, end = narrowed(dose.when, slots), min(last, limit)
            if when and end >= max(first, today):
                start_date = None if first == Date.min else first
                dated = replace(dose, start_date=start_date, end_date=end)
                kept.append(replace(dose if dose.date else dated, when=when))
    return kept


def _still_to_come(slots: list[Slot], day: Date, home: Home, now: datetime) -> list[Slot]:
    """Those of a day's slots whose time has not passed."""
    if day != now.date():
        return slots
    return [slot for slot in slots if (second_of(slot, home) or 0) > second_of_day(now)]


def _slots_begun_next_day(new: Medicine, start: Date, home: Home) -> list[Slot]:
    """The earlier times of day of a prescription that starts part-way through the day `start`."""
    first = [dose for dose in new.doses if dose.first_day == start]
    if any(dose.last_day == start for dose in first):  # Its first day is a step of its own.
        return []
    begins = min(second_of(slot, home) or 0 for slot in slots_of(first))
    next_day = slots_of(dose for dose in new.doses if dose.first_day == start + _DAY)
    return [slot for slot in next_day if (second_of(slot, home) or begins) < begins]
