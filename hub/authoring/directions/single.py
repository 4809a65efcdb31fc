"""Tells a single dose, such as "in 4 hours" or "tomorrow at 9am", from one that recurs."""

import re
from datetime import date, datetime

from hub.authoring.directions.tokens import Token, Unclear, minutes_in

_TIMES = ("clock", "slot")
_DAYS = ("start", "weekdays", "one_day")
_NEUTRAL = (
    *("amount", "filler", "verb", "lead_in", "note", "short_note", "unknown", "usual"),
    *("comma", "full_stop"),
)
_RECURS = re.compile(r"(?i)^(every|each|from|start|begin|commenc|as of|first)|(s|ly)$")


def as_one_dose(tokens: list[Token], today: date) -> list[Token] | None:
    """The tokens as those of a course of one day. None unless they name just one moment."""
    own = [token for token in tokens if token.kind not in _NEUTRAL]
    rest = [token for token in tokens if token.kind not in (*_DAYS, "delay")]
    kinds = [token.kind for token in own]
    if "delay" in kinds:
        if len(own) > 1 or not isinstance(today, datetime):
            raise Unclear("not_understood", own[kinds.index("delay")].text)
        return [*rest, *_after_a_delay(own[0], today)]
    if not _names_one_moment(own) or sum(token.kind == "amount" for token in tokens) > 1:
        return None
    return _on_its_day(tokens, own, rest)


def _on_its_day(tokens: list[Token], own: list[Token], rest: list[Token]) -> list[Token] | None:
    """The tokens `rest` and the one day that `own` names, unless a label means it to recur."""
    is_a_wish = any(x.kind == "lead_in" and "remind" in x.text.lower() for x in tokens)
    day = next((token for token in own if token.kind in _DAYS), None)
    if day and day.kind == "start":
        return [*rest, *_one_day(day.groups["date"])]
    if not is_a_wish or (day is None and any(x.kind == "slot" for x in own)):
        return None  # On a label, "at 8am" is every day and "on Friday" is every Friday.
    if day and day.text.lower() == "tonight":
        rest.append(Token("slot", "night", day.start, "night"))
    return [*rest, *_one_day(day.groups.get("first", "today") if day else "today")]


def _names_one_moment(own: list[Token]) -> bool:
    kinds = [token.kind for token in own]
    if not own or any(kind not in (*_TIMES, *_DAYS) for kind in kinds):
        return False
    if any(not x.text.isascii() or _RECURS.search(x.text) for x in own):
        return False
    if any({"last", "set"} & token.groups.keys() for token in own):
        return False
    return max(kinds.count("clock"), kinds.count("slot"), sum(x in _DAYS for x in kinds)) == 1


def _after_a_delay(delay: Token, now: datetime) -> list[Token]:
    minutes = minutes_in(delay.groups["length"])
    if not minutes:
        raise Unclear("not_understood", delay.text)
    at = datetime.fromtimestamp(now.timestamp() + 60 * minutes, now.tzinfo)
    groups = {"hour": f"{at:%I}", "minute": f"{at:%M}", "half": "am" if at.hour < 12 else "pm"}
    clock = Token("clock", delay.text, delay.start, groups=groups)
    return [clock, *_one_day(f"{at:%Y-%m-%d}")]


def _one_day(day: str) -> list[Token]:
    start = Token("start", day, 0, groups={"date": day})
    return [start, Token("length", "", 0, groups={"span": "day"})]
