"""Settles whether a Japanese amount is that of each dose, or of the whole day.

On a prescription, "3錠 1日3回" is by custom 3 tablets in a day.
In everyday words it is 3 each time.
"""

import re
from dataclasses import dataclass, replace

from hub.authoring.directions.amounts import MEASURES, Amount, amount_of
from hub.authoring.directions.clauses import Clause
from hub.authoring.directions.steps import Step
from hub.authoring.directions.tokens import Unclear, tidied, tokens_of, word_list

EACH, DAY = "each", "day"
_JAPANESE = re.compile("[ぁ-ヿ一-鿿]")


@dataclass(frozen=True)
class Doubt:
    """An amount that can be read both ways."""

    amount: Amount
    doses: int  # In a day.


def settle(steps: list[Step], direction: str, answer: str) -> Doubt | None:
    """The first amount that needs an `answer`. With DAY, each such amount is shared out."""
    unmarked = _unmarked(steps) if _JAPANESE.search(direction) else []
    doubts = [Doubt(x.amount, x.doses_a_day) for x in unmarked if x.amount]
    doubt = next(filter(_may_be_a_total, doubts), None)
    if doubt and answer == DAY:
        for clause in unmarked:
            clause.amount = clause.amount and clause.amount.shared_among(clause.doses_a_day)
    return doubt


def _unmarked(steps: list[Step]) -> list[Clause]:
    """The clauses of several doses that say neither. "1回2錠" holds for the later steps too."""
    found, is_each = [], False
    for clause in (clause for step in steps for clause in step):
        is_total = bool(clause.divided) or "day_total" in clause.kinds
        is_each = clause.is_each or (is_each and not is_total)
        if clause.doses_a_day > 1 and not (is_each or is_total):
            found.append(clause)
    return found


def _may_be_a_total(doubt: Doubt) -> bool:
    """One tablet cannot be the total of three doses, nor one capsule that of two."""
    amount = doubt.amount
    if amount.unit in MEASURES or amount.high >= doubt.doses:
        return True
    can_be_halved = amount.unit in ("錠 錠", "包 包", "tablet tablets", "")
    return can_be_halved and 2 * amount.high == doubt.doses


def answer_in(reply: str, doubt: Doubt) -> str:
    """EACH or DAY for a reply such as "1日分です" or "1回1錠". Empty for any other reply."""
    words = word_list("japanese")["each_or_day"]
    reply = tidied(reply).lower()
    amounts = list(re.finditer(words["amount"], reply))
    rest = re.sub(words["padding"], "", re.sub(words["amount"], "", reply))
    said = next((x for x in (EACH, DAY) if re.fullmatch(f"(?:{words[x]})+", rest)), "")
    if not (said and amounts):
        return said
    return _answer_by_amount(said, amounts[0][0], doubt) if len(amounts) == 1 else ""


def _answer_by_amount(said: str, words: str, doubt: Doubt) -> str:
    """The reading that gives this much in each dose, or in a day."""
    token = tokens_of(words)[0]
    try:
        told = amount_of(token) if token.kind == "amount" else None
    except Unclear:
        return ""
    if told is None:
        return ""
    if told.is_same_as(doubt.amount):
        return said
    small, large = (told, doubt.amount) if said == EACH else (doubt.amount, told)
    total = replace(small, low=small.low * doubt.doses, high=small.high * doubt.doses)
    if not total.is_same_as(large):
        return ""
    return DAY if said == EACH else EACH
