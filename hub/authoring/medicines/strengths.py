"""A new amount that is given as a weight, for a medicine whose name has a strength of its own.

"10 mg of ramipril 5 mg" can be misread, so the resident is told "2 tablets".
"""

import re

from hub.authoring.medicines.file_edits import CannotEdit
from hub.authoring.turn import Turn
from hub.triggers.medicine import Medicine, amounts_of, units_in
from hub.triggers.syntax import number_text

_WEIGHT = re.compile(r"(?i)\d[\d.,]{0,9} ?(mg|mcg|g)(?![a-z])")
_IN_MG = {"mg": 1, "mcg": 0.001, "g": 1000}
_PIECE = re.compile("(?i)tablet|capsule|pill|錠|カプセル")
_MIXTURE = re.compile(r"\d ?(m[cg]+|g)? ?[/+] ?\d")  # As in "Co-codamol 30/500 mg".


def weight_in_mg(text: str) -> float:
    """The first weight in a text, or 0 if it has none."""
    weight = _WEIGHT.search(text)
    if weight is None:
        return 0
    unit = weight[1].lower()
    return units_in(weight[0], f"1 {unit}") * _IN_MG[unit]


def as_a_count(amount: str, medicine: Medicine) -> str:
    """A weight as a number of tablets, if the medicine's doses are counted so. Else as it is.

    Raises CannotEdit if the tablets that there are cannot make up that weight.
    """
    weight, strength = weight_in_mg(amount), weight_in_mg(medicine.name)
    pieces = {found[0].lower() for x in amounts_of(medicine) if (found := _PIECE.search(x))}
    if not (weight and strength and pieces):
        return amount
    piece, count = pieces.pop(), round(weight / strength, 6)
    is_plain = _WEIGHT.fullmatch(amount) and not pieces and not _MIXTURE.search(medicine.name)
    step = 1 if piece in ("capsule", "カプセル") else 0.5
    if not is_plain or count % step:
        raise CannotEdit("other_strength")
    if not piece.isascii():
        return f"{number_text(count)}{piece}"
    if count == 0.5:
        return f"half a {piece}"
    return f"{number_text(count)} {piece}{'s' if count > 1 else ''}"


def caution(amount: str, medicine: Medicine, turn: Turn) -> str:
    """The question whether the strength has changed, if an amount is a weight that may be one."""
    weight, strength = weight_in_mg(amount), weight_in_mg(medicine.name)
    if not (weight and strength):
        return ""
    count = as_a_count(amount, medicine)
    if count == amount and weight == strength:
        return ""
    sum_ = turn.wording("medicine_talk.weight_is", weight=amount, count=count, name=medicine.name)
    question = turn.wording("medicine_talk.same_strength", name=medicine.name)
    return turn.joined(sum_ if count != amount else "", question)
