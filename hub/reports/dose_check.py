"""The cautions for a medicine's new file, before it is saved. Chat, page and `edit` all ask here.

The core judges the times of the doses (hub/core/doses/review.py). This adds a change of amount that
is so large that it may be a slip, as 220 units is for 22.
"""

from dataclasses import replace

from hub.core.state import Docs
from hub.home.model import Home
from hub.home.times import local_time
from hub.messages.phrase import Phrase, phrase
from hub.reports import dose_plan
from hub.reports.agenda import Agenda
from hub.triggers.book import Book, Rule
from hub.triggers.medicine import amounts_of, units_in, weight_in_mg
from hub.triggers.syntax import number_text

SUSPECT_RATIO = 5
SUSPECT_WEEKLY_RATIO = 3  # Doubling a dose is common. A weekly dose taken daily is 7 times.
_WEEKS = 4


def cautions(new: Rule, book: Book, docs: Docs, now: float) -> list[Phrase]:
    """What to tell someone who is about to put `new` in `book`, over the saved state `docs`."""
    if not new.medicine:
        return []
    agenda = Agenda(replace(book, rules=book.rules | {new.name: new}), docs, now)
    found = [agenda.cautions_of_edit(new.name)]
    if old := book.rules.get(new.name):
        found.append(_about_a_dose(old, new) or _about_a_week(old, new, book.home, now))
    return [each for each in found if each]


def _about_a_week(old: Rule, new: Rule, home: Home, now: float) -> Phrase | None:
    """The question for a weekly dose that becomes daily, or any other great rise in the total."""
    before, after = _coming(old, home, now), _coming(new, home, now)
    if not (before and after):
        return None
    if all(before) and all(after):
        was, will = sum(before) / _WEEKS, sum(after) / _WEEKS
        if will / was < SUSPECT_WEEKLY_RATIO:
            return None
        old_mg, new_mg = (f"{number_text(round(each, 3))} mg" for each in (was, will))
        times = number_text(round(will / was))
        return phrase("medicine_talk.much_more_a_week", old=old_mg, new=new_mg, times=times)
    if len(after) / len(before) < SUSPECT_WEEKLY_RATIO:
        return None
    return phrase("medicine_talk.much_more_often", old=len(before), new=len(after))


def _coming(rule: Rule, home: Home, now: float) -> list[float]:
    """The weight of each dose in four weeks of a lasting medicine. An unknown weight is 0."""
    medicine = rule.medicine
    if not (medicine and medicine.doses) or dose_plan.has_an_end(rule):
        return []
    today = local_time(now, home.timezone).date()
    wait = (max(today, *(dose.first_day for dose in medicine.doses)) - today).days + 1
    if wait > dose_plan.MAX_DAYS_TO_FIRST_DOSE:
        return []
    days = dose_plan.of_new_rule(rule, home, now, wait + 7 * _WEEKS).days
    doses = [dose for day in days[wait : wait + 7 * _WEEKS] for dose in day.doses]
    return [_in_mg(dose.amount, dose.medicine or medicine.name) for dose in doses]


def _about_a_dose(old: Rule, new: Rule) -> Phrase | None:
    """The question for a new amount that is far above or below every one that there was."""
    before, after = _sizes(old, new), _sizes(new, old)
    if not (before and after):
        return None
    most, least = max(after), min(after)
    if most / max(before) >= SUSPECT_RATIO:
        key, was, now = "much_more", max(before), most
    elif min(before) / least >= SUSPECT_RATIO:
        key, was, now = "much_less", min(before), least
    else:
        return None
    times = number_text(round(max(was / now, now / was)))
    return phrase(f"medicine_talk.{key}", old=before[was], new=after[now], times=times)


def _sizes(rule: Rule, other: Rule) -> dict[float, str]:
    """A medicine's amounts by their size: in mg if all of both can be weighed, else as counted."""
    own, both = _amounts(rule), [*_amounts(rule), *_amounts(other)]
    if all(_in_mg(amount, name) for amount, name in both):
        return {_in_mg(amount, name): f"{amount} ({name})" for amount, name in own}
    if any(weight_in_mg(amount) for amount, _ in both):
        return {}
    return {size: amount for amount, _ in own if (size := units_in(amount, ""))}


def _amounts(rule: Rule) -> list[tuple[str, str]]:
    """Each amount of a medicine, with the medicine's name."""
    medicine = rule.medicine
    if not medicine:
        return []
    names = [*(dose.medicine or medicine.name for dose in medicine.doses), medicine.name]
    return [pair for pair in zip(amounts_of(medicine), names, strict=False) if pair[0]]


def _in_mg(amount: str, name: str) -> float:
    """The weight of an amount, or 0 if neither it nor the medicine's name gives one."""
    return weight_in_mg(amount) or units_in(amount, "") * weight_in_mg(name)
