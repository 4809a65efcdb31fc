"""Notices a change of amount that is so large that it may be a slip, as 220 units is for 22."""

from hub.authoring.medicines.strengths import weight_in_mg
from hub.authoring.turn import Turn
from hub.reports import dose_plan
from hub.triggers.book import Rule
from hub.triggers.medicine import amounts_of, units_in
from hub.triggers.syntax import number_text

SUSPECT_RATIO = 5
SUSPECT_WEEKLY_RATIO = 3  # Doubling a dose is common. A weekly dose taken daily is 7 times.
_WEEKS = 4


def caution(old: Rule, new: Rule, turn: Turn) -> str:
    """A pointed question, if a dose or a week's total is far from what it was. Else empty."""
    return _about_a_dose(old, new, turn) or _about_a_week(old, new, turn)


def _about_a_week(old: Rule, new: Rule, turn: Turn) -> str:
    """The question for a weekly dose that becomes daily, or any other great rise in the total."""
    before, after = _coming(old, turn), _coming(new, turn)
    if not (before and after):
        return ""
    if all(before) and all(after):
        was, now = sum(before) / _WEEKS, sum(after) / _WEEKS
        if now / was < SUSPECT_WEEKLY_RATIO:
            return ""
        old_mg, new_mg = (f"{number_text(round(each, 3))} mg" for each in (was, now))
        times = number_text(round(now / was))
        return turn.wording("medicine_talk.much_more_a_week", old=old_mg, new=new_mg, times=times)
    if len(after) / len(before) < SUSPECT_WEEKLY_RATIO:
        return ""
    return turn.wording("medicine_talk.much_more_often", old=len(before), new=len(after))


def _coming(rule: Rule, turn: Turn) -> list[float]:
    """The weight of each dose in four weeks of a lasting medicine. An unknown weight is 0."""
    medicine = rule.medicine
    if not (medicine and medicine.doses) or dose_plan.has_an_end(rule):
        return []
    today = turn.local.date()
    wait = (max(today, *(dose.first_day for dose in medicine.doses)) - today).days + 1
    if wait > dose_plan.MAX_DAYS_TO_FIRST_DOSE:
        return []
    days = dose_plan.of_new_rule(rule, turn.home, turn.now, wait + 7 * _WEEKS).days
    doses = [dose for day in days[wait : wait + 7 * _WEEKS] for dose in day.doses]
    return [_in_mg(dose.amount, dose.medicine or medicine.name) for dose in doses]


def _about_a_dose(old: Rule, new: Rule, turn: Turn) -> str:
    """The question for a new amount that is far above or below every one that there was."""
    before, after = _sizes(old, new), _sizes(new, old)
    if not (before and after):
        return ""
    most, least = max(after), min(after)
    if most / max(before) >= SUSPECT_RATIO:
        key, was, now = "much_more", max(before), most
    elif min(before) / least >= SUSPECT_RATIO:
        key, was, now = "much_less", min(before), least
    else:
        return ""
    times = number_text(round(max(was / now, now / was)))
    return turn.wording(f"medicine_talk.{key}", old=before[was], new=after[now], times=times)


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
