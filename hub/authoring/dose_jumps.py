"""Notices a change of amount that is so large that it may be a slip, as 220 units is for 22."""

from hub.authoring.strengths import weight_in_mg
from hub.authoring.turn import Turn
from hub.triggers.book import Rule
from hub.triggers.medicine import amounts_of, units_in
from hub.triggers.syntax import number_text

SUSPECT_RATIO = 5


def caution(old: Rule, new: Rule, turn: Turn) -> str:
    """A pointed question, if a new amount is far above or below every one that there was."""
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
