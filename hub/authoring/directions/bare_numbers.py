"""Refuses a number with no unit that could be a time or a strength as well as an amount."""

import re
from itertools import pairwise

from hub.authoring.directions.amounts import MEASURES, amount_of
from hub.authoring.directions.naming import Named
from hub.authoring.directions.tokens import Token, Unclear

_LIKELY_HOURS = range(5, 13)
_LEAST_LIKE_A_STRENGTH = 5
_PARTS_OF_DAY = ("morning", "afternoon", "evening", "night")


def refuse_the_doubtful(tokens: list[Token], parts: Named) -> None:
    """Raise Unclear for "ten in the morning", "at noon and six", "Concor 5" and "8am-10pm"."""
    amounts = [token for token in tokens if token.kind == "amount"]
    bare = [token for token in amounts if "unit" not in token.groups]
    units = {amount_of(token).unit for token in amounts} - {""}
    is_counted = parts.form or any(x not in MEASURES or x.startswith("unit") for x in units)
    doubtful = _hours_in_a_list(tokens, bare) or _span_of_hours(tokens)
    doubtful = doubtful or _hour_among_jottings(tokens, bare, parts)
    if not (doubtful or is_counted):
        doubtful = _hour_by_a_part_of_day(tokens, bare) or _strength(tokens, amounts, parts)
        doubtful = doubtful or [token for token in bare if _is_an_odd_count(token, parts)]
    if doubtful:
        raise Unclear("not_understood", " ".join(token.text for token in doubtful))


def _is_an_odd_count(token: Token, parts: Named) -> bool:
    """Whether a number is such as 9.30, or is more than a sentence would count with no unit."""
    number = amount_of(token).high
    is_large = number >= _LEAST_LIKE_A_STRENGTH
    return (4 * number) % 1 != 0 or (is_large and (parts.is_sentence or number % 1 != 0))


def _hours_in_a_list(tokens: list[Token], bare: list[Token]) -> list[Token]:
    """ "At noon and six", unless the six has a time of its own."""
    for at, token in enumerate(tokens):
        follows_a_time = [x.kind for x in tokens[max(at - 2, 0) : at]] == ["clock", "and"]
        has_its_own = any(x.kind in ("clock", "slot") for x in tokens[at + 1 :])
        if token in bare and follows_a_time and not has_its_own:
            return tokens[at - 2 : at + 1]
    return []


def _span_of_hours(tokens: list[Token]) -> list[Token]:
    for first, joint, last in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if first.kind == last.kind == "clock" and joint.text.lower() in ("-", "–", "to"):
            return [first, joint, last]
    return []


def _hour_by_a_part_of_day(tokens: list[Token], bare: list[Token]) -> list[Token]:
    hours = [token for token in bare if amount_of(token).high in _LIKELY_HOURS]
    for pair in pairwise(tokens):
        if any(x in hours for x in pair) and any(x.value in _PARTS_OF_DAY for x in pair):
            return list(pair)
    return []


def _hour_among_jottings(tokens: list[Token], bare: list[Token], parts: Named) -> list[Token]:
    """In "tablets, morning, 9" the number may be the hour, since no clock time is given."""
    if any(token.kind == "clock" for token in tokens):
        return []
    words = [token for token in tokens if token.kind not in ("comma", "full_stop", "filler")]
    hours = [token for token in bare if _LIKELY_HOURS.start <= amount_of(token).high < 24]
    has_strength = bool(re.search(r"\d", parts.name))
    for first, second in pairwise(words):
        if first in hours and second.kind == "slot" and not has_strength:
            return [first, second]
        if first.kind == "slot" and second in hours and second is words[-1]:
            return [first, second]
    return []


def _strength(tokens: list[Token], amounts: list[Token], parts: Named) -> list[Token]:
    """The only number, if it comes straight after a name that has no strength."""
    if amounts != tokens[:1] or not amounts or re.search(r"\d", parts.name):
        return []
    is_large = (
        "unit" not in amounts[0].groups and amount_of(amounts[0]).high >= _LEAST_LIKE_A_STRENGTH
    )
    return amounts if is_large else []
