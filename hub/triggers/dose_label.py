"""A dose in a few words that someone can act on."""

import re

from hub.messages.phrase import Phrase, phrase
from hub.triggers.medicine import units_in

_BARE_COUNT = re.compile(r"(?i)(?:[\d ./¼½¾–-]|one|two|three|four|five|six|half|and a|to|or)+")
_OWNED = re.compile(r"(?i)(?:your|my|her|his|the) ")  # "2 of your pills" is good English.
_WEIGHT = r"\d[\d.,]{0,9} ?(?:mg|mcg|g)(?![a-z])"
_A_WEIGHT = re.compile(f"(?i){_WEIGHT}")
# Such as "500 mg", "30/500 mg" or "250 mg/5 ml".
_STRENGTH = re.compile(rf"(?i)(?:[\d.]{{1,9}}[/+])?{_WEIGHT}(?: ?/ ?[\d.]{{0,9}} ?[a-z]{{1,9}})?")
_PIECES = re.compile(r"(?i) ?(?:tablets?|capsules?|錠|カプセル)?")


def dose_label(amount: str, name: str) -> Phrase:
    """ "3 tablets of Warfarin 1 mg", or with no unit, "1 Gabapentin"."""
    if _A_WEIGHT.fullmatch(amount) and (strength := _STRENGTH.search(name)):
        return _of_a_weight(amount, name, strength)
    key = "dose.amount_of" if amount else "dose.name_only"
    if _BARE_COUNT.fullmatch(amount) and not _OWNED.match(name):
        key = "dose.half_of" if amount.lower() == "half" else "dose.count_of"
    return phrase(key, medicine=name, amount=amount)


def _of_a_weight(amount: str, name: str, strength: re.Match[str]) -> Phrase:
    """Tell the weight to take from the strength on the pack: "1000 mg" of "Metformin 500 mg".

    A count is given only if whole pieces make up the weight. A liquid or a mixture has none.
    """
    after = name[strength.end() :]
    drug = " ".join((name[: strength.start()] + after).split()) or name
    is_in_pieces = _A_WEIGHT.fullmatch(strength[0]) and _PIECES.fullmatch(after)
    count = round(units_in(amount, name), 6) if is_in_pieces else 0
    if count == 1:
        return phrase("dose.amount_of", medicine=drug, amount=amount)
    if count > 1 and count % 1 == 0:
        return phrase("dose.weight_as_count", medicine=name, amount=amount, pieces=int(count))
    return phrase("dose.weight_from_pack", medicine=drug, amount=amount, strength=strength[0])
