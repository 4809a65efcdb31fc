"""Changes to the step of a medicine that is in force: its length, and its amount on some days."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta

from hub.authoring.medicines.file_edits import CannotEdit, checked, load, require_days, rewritten
from hub.authoring.medicines.file_text import with_doses
from hub.authoring.medicines.times_of_day import Slot, narrowed, slots_in
from hub.home.model import Home
from hub.triggers import syntax as s
from hub.triggers.medicine import Dose


def lengthen(text: str, home: Home, amount: str, days: int, *, today: date) -> str:
    """Make today's step, which must have this amount, longer. Each later step is put off."""
    require_days(days)
    doses, more = load(text, home)[1].doses, timedelta(days)
    present = [dose for dose in doses if dose.is_within_dates(today)]
    if any(dose.times or (dose.date and dose.date >= today) for dose in doses):
        raise CannotEdit("counted_steps")
    if {dose.amount.lower().replace(" ", "") for dose in present} != {amount.replace(" ", "")}:
        raise CannotEdit("not_the_present_amount")
    if not all(dose.end_date for dose in present):
        raise CannotEdit("no_end")

    def put_off(day: date | None, is_later: bool) -> date | None:
        return day + more if day and is_later else day

    new = [
        replace(
            dose,
            start_date=put_off(dose.start_date, (dose.start_date or today) > today),
            end_date=put_off(dose.end_date, dose.last_day >= today),
        )
        for dose in doses
    ]
    return checked(with_doses(text, doses, new), home)


def change_on_weekdays(
    text: str,
    home: Home,
    amount: str,
    weekdays: Collection[int],
    today: date,
    slots: Collection[Slot],
    start: date | None,
) -> str:
    """Change the amount on some days of each week, at these times of day."""
    first_day = max(start or today, today)
    doses = (x for x in load(text, home)[1].doses if not x.date and x.last_day >= first_day)
    chosen = [dose for dose in doses if narrowed(dose.when, slots)]
    if any(dose.times or not dose.is_within_dates(first_day) for dose in chosen):
        raise CannotEdit("counted_steps")

    def split(dose: Dose) -> list[Dose]:
        when = narrowed(dose.when, slots)
        if not (isinstance(when, s.Schedule) and isinstance(when.days, s.Weekly)):
            raise CannotEdit("unfit")
        named = tuple(day for day in when.days.weekdays if day in weekdays)
        rest = tuple(day for day in when.days.weekdays if day not in weekdays)
        others = narrowed(dose.when, [x for x in slots_in(dose.when) if x not in slots])
        parts = [replace(dose, when=others)] if others else []
        for days, its_amount in ((rest, dose.amount), (named, amount)):
            if days:
                on_days = replace(when, days=replace(when.days, weekdays=days))
                parts.append(replace(dose, when=on_days, amount=its_amount))
        return parts

    chosen = [dose for dose in chosen if any(x.amount != dose.amount for x in split(dose))]
    if not chosen:
        raise CannotEdit("nothing_to_come")
    return rewritten(text, home, chosen, split, first_day if first_day > today else None)
