"""A new amount that is given as a weight, for a medicine whose name has a strength of its own.

"10 mg of ramipril 5 mg" can be misread, so the resident is told "2 tablets".
"""

import re

from hub.authoring.medicines.file_edits import CannotEdit
from hub.authoring.turn import Turn
from hub.triggers.medicine import WEIGHT, Medicine, amounts_of, weight_in_mg
from hub.triggers.syntax import number_text

_PIECE = re.compile("(?i)tablet|capsule|pill|錠|カプセル")
_MIXTURE = re.compile(r"\d ?(m[cg]+|g)? ?[/+] ?\d")  # As in "Co-codamol 30/500 mg".


def as_a_count(amount: str, medicine: Medicine) -> str:
    """A weight as a number of tablets, if the medicine's doses are counted so. Else as it is.

    Raises CannotEdit if the tablets that there are cannot make up that weight.
    """
    weight, strength = weight_in_mg(amount), weight_in_mg(medicine.name)
    pieces = {found[0].lower() for x in amounts_of(medicine) if (found := _PIECE.search(x))}
    if not (weight and strength and pieces):
        return amount
    piece, count = pieces.pop(), round(weight / strength, 6)
    is_plain = WEIGHT.fullmatch(amount) and not pieces and not _MIXTURE.search(medicine.name)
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
