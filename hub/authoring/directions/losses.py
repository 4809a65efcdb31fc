"""Finds what a direction that is given anew has left out of the one that it replaces."""

from hub.authoring.directions.clauses import AMOUNTS
from hub.authoring.directions.naming import named, without_heading
from hub.authoring.directions.tokens import Token, tidied, tokens_of

_SOME_DAYS = (
    *("cycle", "alternate_days", "alternate_parts", "per_week"),
    *("weekdays", "monthday", "on_off"),
)
_A_DAY = ("per_day", "per_day_word", "hours", "divided", "meals")
_ENDS = ("length", "length_at_most", "end", "total_doses", "numbered_days", "on_off")
_LIMITS = ("most", "gap", "most_in_all", "most_in_a_span")
_AS_NEEDED = ("as_needed", "onset")
_HOW_OFTEN = (*_SOME_DAYS, *_A_DAY, "daily")
# Each kind of thing that may be lost, with the kinds that may be said in its place.
_KEPT_BY = (
    (_SOME_DAYS, _HOW_OFTEN),
    (_A_DAY, (*_HOW_OFTEN, "several_times")),
    (_ENDS, (*_ENDS, *_AS_NEEDED)),
    (_AS_NEEDED, (*_AS_NEEDED, *_LIMITS, *_HOW_OFTEN)),
    (_LIMITS, (*_LIMITS, *_A_DAY)),
    (tuple(AMOUNTS), tuple(AMOUNTS)),
)


def left_out(old: str, new: str) -> str:
    """The old label's words for how often, how long or how much, if the new one is silent on it."""
    before = [x for x in _direction(old) if x.kind not in AMOUNTS or "unit" in x.groups]
    kinds = [token.kind for token in _direction(new)]
    if kinds.count("clock") > 1 or kinds.count("slot") > 1:
        kinds.append("several_times")
    for lost, kept_by in _KEPT_BY:
        said = [token.text for token in before if token.kind in lost]
        if said and not set(kinds).intersection(kept_by):
            return said[0]
    return ""


def _direction(label: str) -> list[Token]:
    body, _ = without_heading(tidied(label))
    parts = named(body)
    in_name = [token for token in tokens_of(parts.name) if token.kind in _HOW_OFTEN]
    return in_name + tokens_of(parts.direction)
