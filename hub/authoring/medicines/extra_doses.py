"""How much more was taken than is prescribed, from words such as "again" or "6 paracetamol"."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.request import Request
from hub.messages.commands import Command
from hub.messages.doses import DoseEntry
from hub.triggers.book import Rule
from hub.triggers.medicine import EARLY_S, units_in
from hub.triggers.syntax import number_text

_WEIGHT = re.compile(r"\d ?(mg|mcg|g)\b")
_THING = re.compile(r"tablet|pill|capsule|puff|drop|sachet|spray|unit|ml|錠|包|滴|カプセル|単位")


def has_had_it(rule: Rule, at: datetime | None, facts: Facts) -> bool:
    """Whether one more dose of a medicine, now or at this time, is besides those prescribed."""
    if not rule.medicine:
        return False
    view = facts.view(rule.name)
    until = (at.timestamp() if at else facts.turn.now) + EARLY_S
    timed = [x for x in facts.doses([rule]) if x.is_timed]
    outcomes = [dose.outcome for dose in timed if dose.due.timestamp() <= until]
    if not rule.medicine.as_needed:
        return outcomes[-1:] == ["taken"]
    if at or outcomes[-1:] in (["open"], ["planned"]):
        return False
    return bool(view and view.medicine and view.medicine.allowed_from)


def command_for(rule: str, amount: str, at: datetime | None) -> Command:
    """The command that records an extra amount, or with none, one more usual dose."""
    # A dose is taken back by its time, so an extra one must not share that with a prescribed one.
    later = at + timedelta(seconds=1) if at else None
    return Command("correct", rule=rule, outcome="extra", text=amount or None, at=later)


def with_unit(amount: str, dose: DoseEntry | None) -> str:
    """A bare number with the unit of a dose: "2 tablets" for "2". Any other amount is kept."""
    if not re.fullmatch(r"[\d.]+", amount):
        return amount
    found = _THING.search(dose.amount.lower()) if dose else None
    if not found:
        return amount
    if not found[0].isascii():
        return amount + found[0]
    is_plural = float(amount) > 1 and found[0] != "ml"
    return f"{amount} {found[0]}s" if is_plural else f"{amount} {found[0]}"


def surplus(request: Request, dose: DoseEntry, extras: Sequence[DoseEntry]) -> str | None:
    """How much of what was said is beyond a dose and the `extras` that are on record with it.

    It is empty for one usual dose, and None if there is no surplus or none can be worked out.
    """
    if not request.amount:
        return _more_doses(request.times - 1, dose, extras)
    if not (dose.amount and can_compare(request.amount, dose)):
        return None
    weight = weight_in(request.amount)
    is_by_weight = bool(weight) and weight == weight_in(dose.amount)
    strength = f"1 {weight}" if is_by_weight else dose.medicine
    said = units_in(request.amount, strength)
    said *= request.times
    more = round(said - sum(units_in(x.amount, strength) for x in (dose, *extras)), 3)
    if more <= 0:
        return None
    return f"{number_text(more)} {weight}" if is_by_weight else with_unit(number_text(more), dose)


def _more_doses(count: int, dose: DoseEntry, extras: Sequence[DoseEntry]) -> str | None:
    """So many further doses as an amount, less the `extras`. It is empty for one usual dose."""
    weight = weight_in(dose.amount)
    strength = f"1 {weight}" if weight else ""
    usual = units_in(dose.amount, strength)
    more = round(count * usual - sum(units_in(x.amount, strength) for x in extras), 3)
    if more <= 0:
        return None
    if more == usual:
        return ""
    return f"{number_text(more)} {weight}" if weight else with_unit(number_text(more), dose)


def can_compare(amount: str, dose: DoseEntry) -> bool:
    """Whether an amount and a dose's have one measure. Tablets and mg need a strength for that."""
    said, usual = weight_in(amount), weight_in(dose.amount)
    return said == usual or {said, usual} == {"", weight_in(dose.medicine)}


def weight_in(text: str) -> str:
    found = _WEIGHT.search(text.lower())
    return found[1] if found else ""
