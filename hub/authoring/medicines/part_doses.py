"""A dose of which only a part was taken, such as 2 of 4 tablets. The record notes that part."""

import re
from dataclasses import replace
from datetime import datetime

from hub.authoring.medicines.extra_doses import weight_in, with_unit
from hub.authoring.medicines.facts import Facts, KnownDose
from hub.authoring.medicines.memory import Memory, Option, Outcome, Part
from hub.authoring.medicines.request import Request
from hub.messages.commands import Answer, Command
from hub.triggers.medicine import EARLY_S, units_in
from hub.triggers.syntax import number_text

_RANGE = re.compile(r"(?: or | to |[-~〜～]|から?|または)\d[\d.]{0,8}")


def dose_meant(option: Option, at: datetime | None, facts: Facts) -> KnownDose | None:
    """The prescribed dose that an option is about. Even one marked as taken may not be whole."""
    medicine = facts.turn.rules[option.rule].medicine
    if not medicine:
        return None
    doses = [dose for dose in facts.doses([facts.turn.rules[option.rule]]) if dose.is_timed]
    waiting = [dose for dose in doses if dose.outcome == "open"]
    if not option.due and (medicine.as_needed or (waiting and not at)):
        doses = waiting
    near = (option.due or at or facts.turn.local).timestamp()
    doses = [dose for dose in doses if _has_come(dose, near)] or doses
    return min(doses, key=lambda dose: abs(dose.due.timestamp() - near), default=None)


def _has_come(dose: KnownDose, wall: float) -> bool:
    return dose.due.timestamp() <= wall + EARLY_S


def if_too_little(amount: str, doses: list[KnownDose], facts: Facts) -> Outcome | None:
    """The reply, if an amount is less than these doses together. That of one dose is noted."""
    if not doses or not all(_can_compare(amount, dose) for dose in doses):
        return None
    least = sum(_measure(_RANGE.sub("", dose.amount), dose) for dose in doses)
    if round(least - _measure(amount, doses[0]), 3) <= 0:
        return None
    told = [facts.words("dose_is", name=x.medicine, amount=x.amount) for x in doses]
    answer = Answer("refused", facts.turn.joined(*told, facts.words("only_a_part")))
    if len(doses) == 1 and _has_come(dose := doses[0], facts.turn.now):
        text = with_unit(amount, dose.entry)
        command = Command("correct", rule=dose.rule, outcome="part", due=dose.due, text=text)
        if (reply := facts.turn.command(command)).ok:
            noted = facts.turn.wording.say(reply.text)
            answer = Answer("done", facts.turn.joined(noted, facts.words("say_the_rest")))
    part = Part(doses[0].rule, doses[0].due, amount) if len(doses) == 1 else None
    return answer, Memory(about=tuple(dose.rule for dose in doses), undo=(), part=part)


def continued(request: Request, part: Part | None, facts: Facts) -> tuple[Request, Option] | None:
    """For "2 more" or "the rest" after a part: a request for all that was taken, and its dose."""
    if not part or part.rule not in facts.turn.rules or request.which:
        return None
    if request.kind != "took" or not (request.is_the_rest or request.repeat == "again"):
        return None
    if request.noun == "CLASS" or any(part.rule not in rules for rules in request.named):
        return None
    option = Option(part.rule, facts.name(part.rule), due=part.due)
    dose = dose_meant(option, None, facts)
    if not dose:
        return None
    total = ""
    if not request.is_the_rest:
        more = request.amount or ("" if weight_in(part.amount) else "1")
        if not (more and _can_compare(more, dose)):
            return None
        number = _measure(part.amount, dose) + _measure(more, dose)
        total = f"{number_text(round(number, 3))} {_weight_used(dose)}".strip()
    return replace(request, noun="MED", repeat="", amount=total), option


def _weight_used(dose: KnownDose) -> str:
    """The unit, such as "mg", of a dose that cannot be counted in tablets. Otherwise nothing."""
    weight = weight_in(dose.amount)
    return "" if weight == weight_in(dose.medicine) else weight


def _can_compare(amount: str, dose: KnownDose) -> bool:
    if weight := _weight_used(dose):
        return weight_in(amount) == weight
    return bool(dose.amount) and weight_in(amount) in ("", weight_in(dose.medicine))


def _measure(amount: str, dose: KnownDose) -> float:
    weight = _weight_used(dose)
    return units_in(amount, f"1 {weight}" if weight else dose.medicine)
