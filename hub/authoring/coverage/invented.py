"""Finds what a reading uses that was not said.

This looks for any sign of each value, however it is spelt, since a model reads "thrusday" and
"at ate" where the grammar does not.
"""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import pairwise

from hub.authoring.coverage.facts import Fact, of_timing
from hub.authoring.coverage.said import Said
from hub.authoring.coverage.used import Used
from hub.authoring.intent import Create
from hub.authoring.reading.amounts import NOON, clock_in, seconds_in
from hub.authoring.reading.times import time_phrases
from hub.authoring.reading.vocabulary import english, has, table, word_set
from hub.authoring.reading.words import keys, split
from hub.home.model import HOUR
from hub.home.times import DAY_S, clock_text, duration_text
from hub.triggers.syntax import MONTHS, WEEKDAYS, WEEKEND, WORKDAYS

LIKENESS = 0.75  # Of a slip to the word that was meant, as difflib measures it.
_NEEDS_NO_SIGN = ("repeats", "today", "part")
_UNITS = (1, 60, HOUR, DAY_S, 7 * DAY_S, 30 * DAY_S, 365 * DAY_S)


def invented_in(said: Said, used: Used) -> str | None:
    """The first value of a reading of which the request has no sign."""
    plain = {fact for x in said.phrases for choice in of_timing(x.timing) for fact in choice}
    doubtful = [x for x in used.stated if x.isdisjoint(plain)]
    doubtful = [x for x in doubtful if next(iter(x)).kind not in _NEEDS_NO_SIGN]
    signs = set(_signs_in(said)) if doubtful else set()
    for choice in doubtful:
        if choice.isdisjoint(signs):
            return _in_words(min(choice))
    clocks = [min(choice) for choice in used.stated if len(choice) == 1]
    small_hours = [x for x in clocks if x.kind == "clock" and HOUR <= float(x.value) < 6 * HOUR]
    is_by_day = not (used.goes_by_the_house or has("<early_sign>", said.keys))
    return _in_words(small_hours[0]) if small_hours and is_by_day else None  # "At five" is 17:00.


def _in_words(fact: Fact) -> str:
    match fact:
        case Fact("clock", int(seconds)):
            return clock_text(seconds)
        case Fact("length", int(seconds)):
            return duration_text(seconds)
        case Fact("weekday" | "except", int(day)):
            return WEEKDAYS[day]
        case Fact("month", int(month)):
            return MONTHS[month - 1]
    return str(fact.value or fact.kind)


def _respelt(said: Said) -> str:
    """The request with each word that is nearly a word of time put right."""
    lexicon = table("lexicon")
    known = [*word_set("time_words"), *lexicon["number"], *lexicon["ordinal"], *WEEKDAYS, *MONTHS]

    def meant(word: str) -> str:
        near = get_close_matches(word, known, 1, LIKENESS) if len(word) > 3 else []
        return str(lexicon["sounds_like"].get(word) or (near or [word])[0])

    return keys(split(" ".join(meant(word.key) for word in said.words)))


def _signs_in(said: Said) -> Iterator[Fact]:
    for text in dict.fromkeys((said.keys, _respelt(said))):
        for phrase in time_phrases(split(text), bare_numbers=True):
            yield from (fact for choice in of_timing(phrase.timing) for fact in choice)
        yield from _signs_in_numbers(text)
        yield from _signs_in_words(text)


def _signs_in_numbers(text: str) -> Iterator[Fact]:
    """All that each number, or each two in a row, might stand for."""
    numbers = [float(x[:12]) for x in re.findall(r"\d+(?:\.\d+)?|(?<=\.)\d+", text)]
    numbers += [float(x[:12]) for x in re.findall(r"\d+", text.replace(",", ""))]
    for number in numbers:
        yield from (Fact("number", number), Fact("date", number), Fact("month", number))
        yield from (Fact("length", round(number * unit)) for unit in _UNITS)
    for hundreds, rest in pairwise([1, *numbers]):
        yield from (Fact("number", hundreds * size + rest) for size in (100, 1000))
    for start in (found.start() for found in re.finditer(r"(?<!\S)\S", text)):
        if clock := english("<clock>|<hour>|\\d{3,4}").match(text, start):
            seconds = clock_in(clock[0]).seconds % NOON
            yield from (Fact("clock", seconds), Fact("clock", seconds + NOON))
        if length := english("<length>|<unit>|half hour").match(text, start):
            yield Fact("length", seconds_in(length[0]))


def _signs_in_words(text: str) -> Iterator[Fact]:
    for kind, signs in table("signs").items():
        for value, pattern in signs.items():
            if has(pattern, text):
                yield Fact(kind, int(value) if value.isdigit() else value)  # type: ignore[arg-type]
    groups = {"<workdays_meant>": WORKDAYS, "weekends?": WEEKEND}
    groups |= {f"{name[:3]}\\w*": (day,) for day, name in enumerate(WEEKDAYS)}
    for pattern, days in groups.items():
        if has(pattern, text):
            yield from (Fact(kind, day) for day in days for kind in ("weekday", "except"))
    yield from (Fact("month", n) for n, name in enumerate(MONTHS, 1) if has(name, text))


def _says_the_opposite(made: Create, said: Said) -> bool:
    """ "Eat something" is no message for "nothing to eat", nor "too cold" for above 30 degrees."""
    say = keys(split(made.say))
    forbidden = english("(nothing to|not to|must not) (?P<deed>(?!forget)<verbs>)").findall(
        said.keys
    )
    if say.partition(" ")[0] in forbidden:
        return True
    opposites = {
        "is (above|high)": "too (cold|dry|low)",
        "is (below|low)": "too (hot|warm|damp|humid|high)",
    }
    return any(
        re.search(sense, made.written) and has(words, say) for sense, words in opposites.items()
    )


def _is_heard(word: str, made: Create, said: Said) -> bool:
    """Whether a word of a message is in the request, perhaps in another form, or names a sensor."""
    if word[0].isdigit():
        return word in said.keys
    sensed = f"{made.written} {' '.join(x.subject for x in made.conditions)}"
    is_part = word[:4] in said.keys or word in sensed
    return is_part or bool(get_close_matches(word, said.keys.split(), 1, LIKENESS))


def foreign_words(made: Create, said: Said) -> str | None:
    """The words of a message, if it has a number or mostly words that the request has not."""
    if _says_the_opposite(made, said):
        return made.say
    words = [word.key for word in split(made.say) if word.key.isalnum()]
    telling = [word for word in words if word not in word_set("function_words")]
    own = [x for x in telling if x not in word_set("verbs") | word_set("in_any_message")]
    foreign = [word for word in own if not _is_heard(word, made, said)]
    if any(word[0].isdigit() for word in foreign) or len(foreign) > max(1, len(own) / 2):
        return " ".join(foreign)
    # A watch may speak of its sensor alone. Any other message needs a word of the request.
    if not words or made.written or made.conditions or has("alarm|timer|wake", said.keys):
        return None
    return None if any(_is_heard(x, made, said) for x in telling or words[-1:]) else made.say
