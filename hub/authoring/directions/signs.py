"""Tells that a text looks like a dose, by broad signs that need no list of drug names.

The everyday reader drops and mends words, which is harmless for the bins and not for insulin. So
the signs err towards a dose: the cost of a false one is a question. They are in english.toml.
"""

import re
from functools import cache

from hub.authoring.directions.tokens import word_list


@cache
def _pattern(name: str) -> re.Pattern[str]:
    lines = word_list("english")["signs"][name].strip().splitlines()
    return re.compile(f"(?<![a-z])(?:{'|'.join(lines)})(?![a-z])", re.IGNORECASE)


def has_sign(name: str, text: str) -> bool:
    """Whether a tidied text holds something of one entry of the [signs] table."""
    return _pattern(name).search(text) is not None


def without_sign(name: str, text: str, blank: str = "_") -> str:
    """A tidied text with whatever is of one entry of the [signs] table blanked out."""
    return _pattern(name).sub(blank, text)


def looks_like_a_dose(text: str) -> bool:
    """Whether a tidied text has a sign of a dose, and is no errand such as "buy eye drops"."""
    text = without_sign("harmless", text)
    names = ["measure", "shorthand", "form"]
    if not has_sign("food_or_chore", text):
        names += ["loose_measure", "counted_name", "giving"]
    places = [found.start() for name in names if (found := _pattern(name).search(text))]
    if not places or has_sign("japanese_errand", text):
        return False
    return not has_sign("errand", text[: min(places)])  # "Warfarin 3 mg, check INR" is none.
