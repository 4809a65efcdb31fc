"""A change to a medicine that a page asks for: the file that it makes, and its table of days."""

from datetime import date as Date
from datetime import datetime

from hub.authoring.medicines import file_edits
from hub.authoring.medicines.times_of_day import Slot, slots_of
from hub.home.model import HOUR, Home
from hub.home.problems import Mistake
from hub.home.times import instant, iso
from hub.language import Wording
from hub.messages.codec import Json
from hub.page.medicine_form import (
    day_in,
    filled_text,
    prescribed_text,
    refusal,
    stock_in,
    whole_in,
    words_in,
)
from hub.reports import dose_plan
from hub.triggers.book import Rule
from hub.triggers.medicine import Medicine

MAX_DAYS_SHOWN = 120
DAYS_AFTER_LAST_CHANGE = 3


def changed_text(
    body: Json, rule: Rule, text: str, home: Home, now: datetime, is_over: bool
) -> str:
    """A stored medicine's text, with the change that a request names. Raises CannotEdit too."""
    assert rule.medicine
    today = now.date()
    day = day_in(body, "day")
    days = whole_in(body, "days", 1, file_edits.MAX_DAYS)
    if day and day < today:
        raise refusal("past")
    match body.get("change"):
        case "form":
            return filled_text(body.get("form"), rule, text, home, now)
        case "prescription":
            return prescribed_text(body.get("form"), day, text, home, now, is_over)
        case "step":
            amount = _amount_in(body)
            return file_edits.add_step(text, home, amount, today=today, days=days, start=day)
        case "one_day" if day:
            slots = slots_to_come(rule.medicine, today)
            place = whole_in(body, "slot", 0, len(slots) - 1)
            chosen = None if place is None else [slots[place]]
            return file_edits.change_one_day(text, home, day, _amount_in(body), slots=chosen)
        case "extend" if days:
            return file_edits.extend(text, home, days, today=today)
        case "stock":
            return file_edits.set_stock(text, home, stock_in(body), now)
        case "stop":
            return file_edits.stop(text, home, today=today, last_day=day)
    raise Mistake(
        '"change" is form, prescription, step, one_day ("day"), extend ("days"), stock or stop.'
    )


def _amount_in(body: Json) -> str:
    if amount := words_in(body, "amount"):
        return amount
    raise refusal("no_amount")


def slots_to_come(medicine: Medicine, today: Date) -> list[Slot]:
    """The times of day of the doses that have not ended."""
    return slots_of(x for x in medicine.doses if (x.date or x.end_date or Date.max) >= today)


def days_to_show(medicine: Medicine, today: Date) -> int:
    """Enough days that every step, every single day and the end of a course can be seen."""
    if all(dose.times for dose in medicine.doses):
        return MAX_DAYS_SHOWN
    dates = [day for x in medicine.doses for day in (x.date, x.start_date, x.end_date) if day]
    to_last_change = (max(dates, default=today) - today).days + DAYS_AFTER_LAST_CHANGE
    counted = sum(dose.times or 0 for dose in medicine.doses) + DAYS_AFTER_LAST_CHANGE
    least = dose_plan.days_past_change(medicine, today)
    return min(max(least, to_last_change, counted), MAX_DAYS_SHOWN)


def table_of(plan: dose_plan.DosePlan, home: Home, wording: Wording) -> Json:
    """The days of a plan, each known by its noon, and a sentence on how the medicine goes on."""
    days = [
        {
            "noon": iso(instant(day.day, 12 * HOUR, home.timezone), home.timezone),
            "doses": [
                {"at": dose.at.isoformat(), "amount": dose_plan.amount_text(dose, wording)}
                for dose in day.doses
            ],
        }
        for day in plan.days
    ]
    return {"days": days, "ending": " ".join(dose_plan.closing_sentences(plan, wording))}


def warnings_for(rule: Rule, others: list[Rule], wording: Wording) -> list[str]:
    """What a carer should notice before saving. `others` may hold the same medicine already."""
    medicine = rule.medicine
    assert medicine
    warnings = [
        wording("page.plan.same_medicine", medicine=other.medicine.name)
        for other in others
        if other.medicine and first_word(other.medicine.name) == first_word(medicine.name)
    ]
    if any(not dose.amount for dose in medicine.doses):
        warnings.append(wording("page.plan.no_amount"))
    if medicine.as_needed and not (medicine.as_needed.gap or medicine.as_needed.most_a_day):
        warnings.append(wording("page.plan.no_limit"))
    return warnings


def first_word(name: str) -> str:
    """The letters with which a medicine's name begins: "warfarin" for "Warfarin 1 mg"."""
    letters = "".join(char if char.isalpha() else " " for char in name.lower())
    return next(iter(letters.split()), "")
