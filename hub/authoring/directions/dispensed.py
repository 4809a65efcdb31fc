"""Reads "9回分": the length of a course of regular doses, or the supply of one taken as needed."""

from hub.authoring.directions.amounts import MEASURES
from hub.authoring.directions.clauses import Clause
from hub.authoring.directions.steps import Step
from hub.authoring.directions.times import Span
from hub.authoring.directions.tokens import Token, Unclear

_WEEK = 7


def settle(tokens: list[Token], steps: list[Step], as_needed: Clause | None) -> dict[str, int]:
    """Give a regular dose its number of doses, or return the `stock` key of one taken as needed.

    Raises Unclear if the number could belong to several doses, or disagrees with the days.
    """
    said = [token for token in tokens if token.kind == "doses_dispensed"]
    if not said:
        return {}
    count = said[0].whole()
    clause, *others = [*(x for step in steps for x in step), *filter(None, [as_needed])]
    if others or len(said) > 1 or not count:
        raise Unclear("not_understood", said[-1].text)
    if clause is as_needed:
        return _stock(clause, count)
    if clause.length is None:
        clause.give("total_doses", count)
    elif _doses_in(clause.length, clause) != count:
        raise Unclear("contradiction", said[0].text)
    return {}


def _stock(clause: Clause, count: int) -> dict[str, int]:
    """The supply, if it comes to a whole number of things that can be counted."""
    amount = clause.amount
    if not (amount and amount.high) or amount.unit in MEASURES or amount.high * count % 1:
        return {}
    return {"stock": int(amount.high * count)}


def _doses_in(length: Span, clause: Clause) -> float | None:
    """How many doses a clause has in this time. None if that depends on the calendar."""
    if length.months or clause.on_off or clause.not_on or (clause.cycle and clause.cycle.months):
        return None
    days_due = len(clause.weekdays) or clause.per_week
    cycle_days = clause.cycle.days if clause.cycle else _WEEK if days_due else 1
    a_day = 24 / clause.hours[0] if clause.hours else clause.doses_a_day
    return length.days * (days_due or 1) * a_day / cycle_days
