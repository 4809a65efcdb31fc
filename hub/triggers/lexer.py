"""Cuts a `when` sentence into the grammar's tokens.

It is told which terminals may come next, so a sensor may be called `day` or `open`.
"""

import re
from collections.abc import Callable, Container
from functools import cache
from typing import Any, NamedTuple

from hub.home import times
from hub.home.model import LASTING_ACTIVITIES, MEALS
from hub.home.problems import Mistake, quoted
from hub.triggers import syntax as s

END = "$END"  # lark's name for the end of the input.


class Word(NamedTuple):
    """One token of a sentence. It may be several words long, as "turns on" and "10 min" are."""

    terminal: str  # Its name in the grammar.
    value: Any
    end: int  # The position in the sentence at which it ends.


def _as_written(*phrases: str) -> dict[str, str]:
    """A table in which each phrase's value is the phrase itself."""
    return {phrase: phrase for phrase in phrases}


def _by_name_or_short_name(names: tuple[str, ...], first: int) -> dict[str, int]:
    """Number months or weekdays from `first`, under both their names and their first 3 letters."""
    return {word: number for number, name in enumerate(names, first) for word in (name[:3], name)}


# The terminals that are a choice of fixed phrases: for each, its phrases and their values.
PHRASES: dict[str, dict[str, Any]] = {
    "VERB": _as_written(*s.VERBS),
    "MY_VERB": _as_written(*s.MY_VERBS),
    "PAST_VERB": {past: verb for verb, past in s.VERBS.items()},
    "MY_PAST_VERB": {past: verb for verb, past in s.MY_VERBS.items()},
    "CONDITION": _as_written("open", "closed", "on", "off", "active"),
    "SIDE": {"above": True, "below": False},
    "WAY": {"rises": True, "falls": False},
    "WHO": {"someone": True, "nobody": False},
    "DAY_BEFORE": _as_written("the day before"),
    "MOTION_IN": _as_written("motion in"),
    "ACTIVITY": _as_written(*LASTING_ACTIVITIES, *MEALS),
    "ORDINAL": s.ORDINALS,
    "MONTH_NAME": _by_name_or_short_name(s.MONTHS, first=1),
    "SUN": _as_written("sunrise", "sunset"),
    "DURATION": {"hour": 3600, "minute": 60},  # "every hour"
    "TIME": {"noon": 12 * 3600, "midnight": 0},
}
DAY_WORDS = {"day": s.EVERY_DAY, "weekday": s.WORKDAYS, "weekend": s.WEEKEND} | {
    word: (number,) for word, number in _by_name_or_short_name(s.WEEKDAYS, first=0).items()
}
_DAY = rf"(?:{'|'.join(DAY_WORDS)})s?(?![\w.-])"
_UNIT = "|".join(sorted(times.UNITS, key=len, reverse=True))
_LENGTH = rf"\d+(?:[.,]\d+)? ?(?:{_UNIT})(?![a-z])"


def _read_quoted(text: str) -> str | None:
    """The words between a pair of quotes, or None if there are none."""
    return text[1:-1].strip() or None


def _read_days(text: str) -> tuple[int, ...]:
    """The weekdays in a list such as "mon, wed and fridays", sorted, with Monday as 0."""
    words = [word.removesuffix("s") for word in re.findall(_DAY, text)]
    return tuple(sorted({day for word in words for day in DAY_WORDS[word]}))


def _read_number(text: str) -> float:
    """The number in a text such as "26,5 °c". One like "1,200" could mean two things, and fails."""
    digits = re.sub(r"[^\d.,-]", "", text)
    if re.search(r",\d{3}", digits) or len(digits) > 12:
        raise Mistake(f"{quoted(text)} is ambiguous or too long. Write a number like 1200 or 26.5.")
    return float(digits.replace(",", "."))


# The terminals that match a pattern, in the order in which they are tried, each with its reader.
_PATTERNS: tuple[tuple[str, re.Pattern[str], Callable[[str], Any]], ...] = (
    ("QUOTED", re.compile(r"""["“][^"“”]+["”]|['‘][^"“”'‘’]+['’]"""), _read_quoted),
    ("DATE", re.compile(r"\d+[-/.]\d+[-/.]\d+"), times.read_date),
    ("TIME", re.compile(r"\d+(?:[:.]\d+)* ?[ap]\.?m\b\.?|\d+(?::\d+)+"), times.read_clock),
    ("DURATION", re.compile(rf"{_LENGTH}(?: ?{_LENGTH})*|\d+(?::\d+)+"), times.read_duration),
    (
        "NUMBER",
        re.compile(r"-?[0-9]+(?:[.,][0-9]+)?(?: ?(?:%|°c?|(?:degrees|amps?|[ac])\b)|st|nd|rd|th)?"),
        _read_number,
    ),
    ("DAYS", re.compile(rf"{_DAY}(?:(?: ?, and | ?, ?| and ){_DAY})*"), _read_days),
)
_UP_TO_THREE_WORDS = re.compile(r"([\w.-]+|\S)(?: ([\w.-]+)(?: ([\w.-]+))?)?")


@cache
def vocabulary() -> dict[str, list[tuple[str, Any]]]:
    """For each fixed phrase, the grammar's terminals that it can be, with its value as each."""
    from hub.triggers.grammar import grammar  # Here, since loading lark slows a command's start.

    keywords = {each.name: _as_written(each.pattern.value) for each in grammar().terminals}
    meanings: dict[str, list[tuple[str, Any]]] = {}
    for terminal, phrases in (keywords | PHRASES).items():
        for phrase, value in phrases.items():
            meanings.setdefault(phrase, []).append((terminal, value))
    return meanings


def skip_space(text: str, position: int) -> int:
    """The position at which the next word starts, in a text whose words are one space apart."""
    return position + 1 if text.startswith(" ", position) else position


def next_word(text: str, start: int, expected: Container[str]) -> Word:
    """The token that begins at `start`, read as one of the `expected` terminals if it can be.

    The longest fixed phrase wins, then the first pattern. Any other word is taken for a name.
    """
    words = _UP_TO_THREE_WORDS.match(text, start)
    if not words:
        return Word(END, "", start)
    meanings = vocabulary()
    for count in range(words.lastindex or 1, 0, -1):
        end = words.end(count)
        for terminal, value in meanings.get(text[start:end], ()):
            if terminal in expected:
                return Word(terminal, value, end)
    for terminal, pattern, read in _PATTERNS:
        if terminal in expected and (found := pattern.match(text, start)):
            return Word(terminal, read(found[0]), found.end())
    word = words[1]
    is_name = word[0].isalpha() or word[0] == "_"
    return Word("NAME" if is_name else "?", word, words.end(1))
