"""Changes to a medicine, each a pure function from its file's text to the new text.

Comments are kept, and JSON files work too. Every result loads. A change that could not keep the
prescription right raises CannotEdit. Saving is left to hub/authoring/rule_changes.py.

The core keeps the count of a course (`times`) by the dose's `when` and amount, and the text does
not show how far it has got. So a counted dose is never split, by time of day or by date.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from datetime import date as Date
from datetime import datetime, timedelta

from hub.authoring.directions import notes
from hub.authoring.medicines import times_of_day
from hub.authoring.medicines.file_text import file_name_for, with_as_needed, with_doses
from hub.authoring.medicines.times_of_day import Slot, narrowed, slots_in, slots_of
from hub.home.model import Home
from hub.home.times import duration_text
from hub.messages.phrase import phrase
from hub.store import rule_writer
from hub.triggers import syntax as s
from hub.triggers.book import Rule, load_rule
from hub.triggers.medicine import AsNeeded, Dose, Medicine

MAX_DAYS = 366  # Of one step or one extension.
_DAY = timedelta(1)


class CannotEdit(Exception):
    """A change is refused. `text` says why, in words for a carer."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.text = phrase(f"cannot_edit.{reason}")


def change_amount(
    text: str,
    home: Home,
    amount: str,
    *,
    today: Date,
    slots: Collection[Slot] | None = None,
    start: Date | None = None,
) -> str:
    """Change the amount at some times of day, or at all, from now or from the day `start`.

    Only the step that is in force on that day changes. Later steps of a taper, and amounts for a
    single day, stay as they are.
    """
    medicine = load(text, home)[1]
    first_day = max(start or today, today)
    if not medicine.doses and not slots and first_day == today:
        return checked(with_as_needed(text, {"amount": amount}), home)
    wanted = slots or slots_of(medicine.doses)
    to_come = [x for x in _standing(medicine.doses, first_day) if narrowed(x.when, wanted)]
    if not to_come:
        raise CannotEdit("no_such_dose")
    step_day = max(first_day, min(dose.start_date or Date.min for dose in to_come))
    chosen = [dose for dose in to_come if dose.is_within_dates(step_day)]
    if any(dose.times for dose in chosen) and _share_a_slot(chosen):
        raise CannotEdit("counted_steps")

    def with_amount(dose: Dose) -> list[Dose]:
        others = narrowed(dose.when, [x for x in slots_in(dose.when) if x not in wanted])
        if others is None:
            return [replace(dose, amount=amount)]
        if dose.times:
            raise CannotEdit("counted")
        changed = replace(dose, amount=amount, when=narrowed(dose.when, wanted) or dose.when)
        return [replace(dose, when=others), changed]

    later = first_day if first_day > today else None
    return rewritten(text, home, chosen, with_amount, later)


def change_time(
    text: str, home: Home, slot: Slot, time: s.TimeOfDay, *, today: Date, start: Date | None = None
) -> str:
    """Move one time of day for good, from now or from the day `start`. Its days stay the same."""
    doses = load(text, home)[1].doses
    first_day = max(start or today, today)
    to_come = [dose for dose in doses if dose.last_day >= first_day]
    chosen = [dose for dose in to_come if slot in slots_in(dose.when)]
    if not chosen or times_of_day.second_of(slot, home) is None:
        raise CannotEdit("no_such_dose")
    if time in slots_of(to_come):
        raise CannotEdit("time_taken")

    def with_time(dose: Dose) -> list[Dose]:
        return [replace(dose, when=times_of_day.moved(dose.when, slot, time))]

    text = rewritten(text, home, chosen, with_time, first_day if first_day > today else None)
    return _with_notes_fitted(text, home, doses)


def change_one_day(
    text: str,
    home: Home,
    day: Date,
    amount: str,
    *,
    slots: Collection[Slot] | None = None,
    is_within_course: bool = False,
) -> str:
    """Give another amount on one day, at some times of day or at all. It never adds a dose.

    A counted course may be over by then, so its caller must have seen in the forecast that it is
    not, and say so with `is_within_course`.
    """
    doses = load(text, home)[1].doses
    wanted = slots or slots_of(doses)
    new: list[Dose | None] = list(doses)
    added: dict[Slot, Dose] = {}
    for index, dose in enumerate(doses):
        part = narrowed(dose.when, wanted)
        if not (part and dose.is_within_dates(day) and times_of_day.may_fall_on(part, day, home)):
            continue
        if dose.times and not is_within_course:
            raise CannotEdit("counted")
        for slot in slots_in(part):
            when = narrowed(part, [slot])
            if when and times_of_day.may_fall_on(when, day, home):
                added[slot] = Dose(when, amount, dose.note, date=day, medicine=dose.medicine)
        if dose.date:  # An earlier change to that day gives way.
            others = narrowed(dose.when, [x for x in slots_in(dose.when) if x not in wanted])
            new[index] = replace(dose, when=others) if others else None
    if not added:
        raise CannotEdit("no_dose_that_day")
    return checked(with_doses(text, doses, [*new, *added.values()]), home)


def add_step(
    text: str,
    home: Home,
    amount: str,
    *,
    today: Date,
    days: int | None = None,
    start: Date | None = None,
) -> str:
    """Add a step to a taper, at the times of its last step, for `days` days or with no end.

    It follows the last step. With `start` it begins on that day, and the last step ends before it.
    """
    if days is not None:
        require_days(days)
    doses = load(text, home)[1].doses
    last_step = _last_step(doses, home)
    new = list(doses)
    if any(dose.times for dose in last_step):
        if start or any(dose.end_date for dose in last_step):
            raise CannotEdit("counted")
        for dose in last_step:
            times = _doses_in(days, dose, home) if days else None
            new.append(replace(dose, amount=amount, times=times))
        return checked(with_doses(text, doses, new), home)
    for dose in last_step:
        if not (start or dose.end_date):
            raise CannotEdit("no_end")
        # Each time of day goes on from its own last day, which may be a day before another's.
        first = start or max(dose.last_day + _DAY, today)
        if first < today or first <= (dose.start_date or Date.min):
            raise CannotEdit("too_early")
        end = first + timedelta(days - 1) if days else None
        new[doses.index(dose)] = replace(dose, end_date=min(dose.last_day, first - _DAY))
        new.append(replace(dose, amount=amount, start_date=first, end_date=end))
    return checked(with_doses(text, doses, new), home)


def extend(text: str, home: Home, days: int, *, today: Date) -> str:
    """Make a course, or the last step of a taper, longer by some days."""
    require_days(days)
    doses = load(text, home)[1].doses
    new = list(doses)
    for dose in _last_step(doses, home):
        if not (dose.end_date or dose.times):
            raise CannotEdit("no_end")
        if dose.last_day < today - _DAY:
            raise CannotEdit("ended")
        new[doses.index(dose)] = replace(
            dose,
            end_date=dose.end_date + timedelta(days) if dose.end_date else None,
            times=dose.times + _doses_in(days, dose, home) if dose.times else None,
        )
    return checked(with_doses(text, doses, new), home)


def stop(
    text: str,
    home: Home,
    *,
    today: Date,
    last_day: Date | None = None,
    slots: Collection[Slot] | None = None,
) -> str:
    """Leave no dose from now on, or after `last_day`. The file, and so its record, stays.

    With `slots`, only the doses at those times of day stop.
    """
    rule, medicine = load(text, home, allow_own_dates=True)
    last = max(last_day or Date.min, today - _DAY)
    if slots:
        return _without_slots(text, home, slots, last, today)
    new: list[Dose | None] = []
    for dose in medicine.doses:
        if (dose.date or dose.start_date or Date.min) > last:
            new.append(None)
        else:
            new.append(dose if dose.last_day <= last else replace(dose, end_date=last))
    if medicine.doses and not any(new):  # It has not begun, and a medicine must have a dose.
        new[0] = replace(medicine.doses[0], date=None, start_date=None, end_date=today - _DAY)
    text = with_doses(text, medicine.doses, new)
    if medicine.as_needed:  # That table has no dates, so the whole rule ends.
        keys: dict[str, object] = {"end_date": min(rule.end_date or last, last)}
        if (rule.start_date or Date.min) > last:
            keys["start_date"] = None
        text = rule_writer.edited(text, keys, file_name_for(text))
    return checked(text, home)


def restart(
    text: str, home: Home, *, start: Date, days: int | None = None, is_for_good: bool = False
) -> str:
    """Begin a stopped or finished medicine again on `start`, with the doses that it had last.

    A stop overwrites the last day. So what may have been a course needs `days` or `is_for_good`.
    """
    rule, medicine = load(text, home, allow_own_dates=True)
    doses, standing = medicine.doses, _standing(medicine.doses, Date.min)
    last_step = _last_step(doses, home) if doses else []
    # The earlier steps of a taper, unlike earlier amounts of a lasting medicine, had a first day.
    is_taper = len(last_step) < len(standing) and all(dose.start_date for dose in standing)
    if is_taper or rule.date or rule.times or any(dose.times for dose in doses):
        raise CannotEdit("restart_afresh")
    if days:
        require_days(days)
    elif not is_for_good and (rule.start_date or any(dose.start_date for dose in last_step)):
        raise CannotEdit("restart_for_how_long")
    end = start + timedelta(days - 1) if days else None
    new = [replace(x, start_date=start, end_date=end) if x in last_step else x for x in doses]
    keys: dict[str, object] = {"end_date": None}
    if medicine.as_needed:  # That table has no dates, so the whole rule has them.
        keys = {"start_date": start, "end_date": end}
    text = rule_writer.edited(with_doses(text, doses, new), keys, file_name_for(text))
    return checked(text, home)


def _without_slots(text: str, home: Home, slots: Collection[Slot], last: Date, today: Date) -> str:
    doses = load(text, home)[1].doses
    chosen = [dose for dose in doses if dose.last_day > last and narrowed(dose.when, slots)]

    def without(dose: Dose) -> list[Dose]:
        others = narrowed(dose.when, [x for x in slots_in(dose.when) if x not in slots])
        if others and dose.times:
            raise CannotEdit("counted")
        return [replace(dose, when=others)] if others else []

    if last < today and len(chosen) == len(doses) and not any(map(without, chosen)):
        return stop(text, home, today=today)
    text = rewritten(text, home, chosen, without, last + _DAY if last >= today else None)
    return _with_notes_fitted(text, home, doses)


def _with_notes_fitted(text: str, home: Home, before: Sequence[Dose]) -> str:
    """Drop "with dinner" from the notes, where the dose at dinner has been moved or stopped."""
    medicine = load(text, home)[1]

    def fitted(note: str, doses: Sequence[Dose]) -> str:
        seconds = [times_of_day.second_of(slot, home) for slot in slots_of(doses)]
        known = [second for second in seconds if second is not None]
        return notes.fitted(note, known) if known and known == seconds else note

    doses = medicine.doses
    new = [x if x in before else replace(x, note=fitted(x.note, [x])) for x in doses]
    text = with_doses(text, doses, new)
    last_day = max((dose.last_day for dose in doses), default=Date.max)
    lasting = [x for x in doses if (last_day - x.last_day).days <= 1]
    if (note := fitted(medicine.note, lasting)) != medicine.note:
        text = rule_writer.edited(text, {"note": note or None}, file_name_for(text))
    return checked(text, home)


def set_stock(text: str, home: Home, count: float, counted_at: datetime) -> str:
    """Say how many there are now. The count starts again, even if the number is the same."""
    load(text, home, allow_own_dates=True)
    keys = {
        "stock": int(count) if float(count).is_integer() else count,
        "stock_counted": counted_at.isoformat(timespec="seconds"),
    }
    return checked(rule_writer.edited(text, keys, file_name_for(text)), home)


def replace_doses(
    text: str, home: Home, doses: Sequence[Dose], as_needed: AsNeeded | None = None
) -> str:
    """Put a new prescription in place of all doses, [as_needed], and the rule's own dates."""
    old = load(text, home, allow_own_dates=True)[1].doses
    keys = None
    if as_needed:
        keys = asdict(as_needed) | {"gap": duration_text(as_needed.gap) if as_needed.gap else None}
    text = with_as_needed(with_doses(text, old, doses), keys)
    limits = dict.fromkeys(("date", "start_date", "end_date", "times"))
    return checked(rule_writer.edited(text, limits, file_name_for(text)), home)


def load(text: str, home: Home, allow_own_dates: bool = False) -> tuple[Rule, Medicine]:
    """The rule and its medicine. An end on the whole rule would silently cut an edit short."""
    rule, _ = load_rule("medicine", file_name_for(text), text, home)
    if rule is None or rule.medicine is None:
        raise CannotEdit("unfit")
    if not allow_own_dates and (rule.date or rule.end_date or rule.times):
        raise CannotEdit("own_dates")
    return rule, rule.medicine


def checked(text: str, home: Home) -> str:
    load(text, home, allow_own_dates=True)
    return text


def rewritten(
    text: str,
    home: Home,
    chosen: Collection[Dose],
    change: Callable[[Dose], list[Dose]],
    start: Date | None,
) -> str:
    """The text with `change` made to the chosen doses, at once or from the day `start`."""
    doses = load(text, home)[1].doses
    new: list[Dose | None] = list(doses)
    for index, dose in enumerate(doses):
        if dose not in chosen:
            continue
        if start is None or (dose.date or dose.start_date or Date.min) >= start:
            changed = change(dose)
            new[index] = next(iter(changed), None)
            more = changed[1:]
        elif dose.times:
            raise CannotEdit("counted")
        else:
            new[index] = replace(dose, end_date=start - _DAY)
            more = change(replace(dose, start_date=start))
        new += more
    return checked(with_doses(text, doses, new), home)


def _standing(doses: Sequence[Dose], since: Date) -> list[Dose]:
    """The doses that are for more than a single day, and have not ended before `since`."""
    return [dose for dose in doses if not dose.date and dose.last_day >= since]


def _share_a_slot(doses: Sequence[Dose]) -> bool:
    return len(slots_of(doses)) < sum(len(slots_in(dose.when)) for dose in doses)


def _last_step(doses: Sequence[Dose], home: Home) -> list[Dose]:
    """The doses with which a course ends. Raises CannotEdit unless that is plain."""
    standing = _standing(doses, Date.min)
    if not standing:
        raise CannotEdit("no_end")
    last_day = max(dose.last_day for dose in standing)
    last = [dose for dose in standing if dose.last_day == last_day]
    # A course that began in the evening may end its times of day one day apart.
    day_before = [dose for dose in standing if dose.last_day == last_day - _DAY]
    if others := [x for x in day_before if not set(slots_in(x.when)) <= set(slots_of(last))]:
        if not _began_a_day_sooner(others, last, home):
            raise CannotEdit("unclear_end")
        return [*last, *others]
    return _last_counted_step(last, home) if any(dose.times for dose in last) else last


def _last_counted_step(last: list[Dose], home: Home) -> list[Dose]:
    """As `_last_step`, for counted doses. Those with the same `when` follow one another."""
    final = list({dose.when: dose for dose in last}.values())
    if len(final) > 1 and (len(final) < len(last) or _share_a_slot(final)):
        raise CannotEdit("unclear_end")
    lengths = {(dose.start_date, (dose.times or 0) / _doses_in(1, dose, home)) for dose in final}
    if len(lengths) > 1:
        raise CannotEdit("unclear_end")
    if not final[0].times:
        raise CannotEdit("no_end")
    return final


def _began_a_day_sooner(late: Sequence[Dose], early: Sequence[Dose], home: Home) -> bool:
    """Whether `late` and `early` are one step that was begun in the middle of a day.

    Then the later times of day begin, as they end, a day before the earlier ones.
    """
    if any(dose.times or not dose.start_date for dose in (*late, *early)):
        return False
    first_days = {dose.start_date + _DAY for dose in late if dose.start_date}
    if len(first_days) > 1 or first_days != {dose.start_date for dose in early}:
        return False
    latest_early = max(times_of_day.second_of(slot, home) or 0 for slot in slots_of(early))
    return all((times_of_day.second_of(slot, home) or 0) > latest_early for slot in slots_of(late))


def _doses_in(days: int, dose: Dose, home: Home) -> int:
    """How many times a counted dose comes in so many days."""
    a_day = times_of_day.doses_a_day(dose.when, home)
    if a_day is None:
        raise CannotEdit("counted")
    return days * a_day


def require_days(days: int) -> None:
    if not 1 <= days <= MAX_DAYS:
        raise CannotEdit("unfit")
