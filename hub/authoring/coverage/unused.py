"""Finds what was said and is not used."""

import re
from collections.abc import Iterator

from hub.authoring.coverage.facts import REPEATS, Choice, Fact, of_timing
from hub.authoring.coverage.said import Said
from hub.authoring.coverage.used import Used
from hub.authoring.reading.amounts import NOON
from hub.authoring.reading.times import TimePhrase
from hub.authoring.reading.vocabulary import has
from hub.authoring.reading.words import find, keys, shown, tidy
from hub.home.times import DAY_S

# A reading that has one of a group has something in the place of another of that group.
_DAYS = {"weekday", "date", "month", "tomorrow", "today"}
_RIVALS = ({"clock", "named", "part"}, _DAYS | {"length"})


def unused_in(said: Said, used: Used) -> str | None:
    """The first words of an English request that the reading does not reflect."""
    for finder in (_unused_times, _unused_numbers, _unused_conditions):
        for first, last in finder(said, used):
            return shown(said.words[first:last])
    return None


def _unused_times(said: Said, used: Used) -> Iterator[tuple[int, int]]:
    for phrase in said.phrases:
        missing = [x for x in of_timing(phrase.timing) if x.isdisjoint(used.facts)]
        if missing and not _is_excused(phrase, missing, said, used):
            yield phrase.first, phrase.last


def _is_excused(phrase: TimePhrase, missing: list[Choice], said: Said, used: Used) -> bool:
    """A time needs no use if it is spoken, taken back, past, or only the occasion's own."""
    if phrase.kind == "past" or _is_spoken(phrase, said, used):
        return True
    is_replaced = all(_has_a_rival(choice, said, used) for choice in missing)
    if said.is_taken_back(phrase.first, phrase.last) and phrase.kind != "but_not":
        return is_replaced or not phrase.timing.clocks
    if said.is_in_a_condition(phrase.first):
        last = said.words[phrase.last - 1].key  # In "if it rises by 20", 20 is no time of day.
        return last.isdigit() and Fact("number", float(last)) in used.facts
    if said.is_in_the_past(phrase.first):
        return True
    is_half_a_list = 0 < len(missing) < len(phrase.timing.clocks)
    is_told = said.is_in_a_remark(phrase.first) or said.has_a_later_time(phrase)
    if not is_told or phrase.kind in ("course", "eve") or is_half_a_list:
        return False
    is_a_limit = phrase.timing.length or phrase.timing.wait or phrase.timing.after
    is_a_story = said.is_aside(phrase.first) or not is_a_limit
    return is_replaced or (used.goes_by_the_house and is_a_story)


def _is_spoken(phrase: TimePhrase, said: Said, used: Used) -> bool:
    """Whether a time is part of the message, as in "Say that the bus goes at nine"."""
    words = [word.key for word in said.words[phrase.first : phrase.last]]
    telling = [word for word in words if not has("<function_words>|<about>|<mark>", word)]
    if not telling:
        return not phrase.timing.every or used.says(" ".join(words))
    return all(map(used.says, telling))


def _has_a_rival(choice: Choice, said: Said, used: Used) -> bool:
    """In "the bus is at nine, so tell me at eight", eight stands in the place of nine."""
    missing = min(choice)
    is_a_day = missing.kind in _DAYS or (missing.kind == "length" and float(missing.value) >= DAY_S)
    if is_a_day and has("<same_day>|that <part_word>", said.keys):
        return False  # "Tell me that day" makes the occasion's day the reminder's.
    is_a_wait = any(made.timing.wait for made in used.made)

    def is_a_rival(fact: Fact) -> bool:
        if missing.kind == fact.kind == "clock":  # 21:00 is no rival of 9:00, but a slip for it.
            return abs(float(fact.value) - float(missing.value)) != NOON
        if missing.kind in _DAYS and fact.kind == "length":  # Nor is "an hour before" another day.
            return is_a_wait or float(fact.value) >= DAY_S
        return any(missing.kind in group and fact.kind in group for group in _RIVALS)

    return any(is_a_rival(fact) for each in used.stated for fact in each)


def _unused_numbers(said: Said, used: Used) -> Iterator[tuple[int, int]]:
    timed = {at for phrase in said.phrases for at in range(phrase.first, phrase.last)}
    for at, word in enumerate(said.words):
        if at in timed or not word.key[0].isdigit() or used.says(word.key):
            continue
        # "The red one" and "five kids" are no times or limits.
        is_a_word = word.shown.lower() in ("one", "first", "second") or not has(
            f"<before_an_amount> {re.escape(word.key)}|{re.escape(word.key)} <after_an_amount>",
            said.keys,
        )
        if is_a_word or used.has_number(float(re.findall(r"\d+(?:\.\d+)?", word.key)[0])):
            continue
        if not (
            said.is_in_a_remark(at) or said.is_in_the_past(at) or said.is_taken_back(at, at + 1)
        ):
            yield max(0, at - 1), at + 2


def _unused_conditions(said: Said, used: Used) -> Iterator[tuple[int, int]]:
    """Exceptions, conditions and "every" that the reading has nothing for."""
    is_met = {
        "<exception>": used.denies,
        "<proviso>": used.goes_by_the_house or used.denies,
        "<beyond_the_clock>": False,
        "every (?!<body_part>)\\S+": REPEATS in used.facts,
    }
    timed = {at for phrase in said.phrases for at in range(phrase.first, phrase.last)}
    for pattern in (pattern for pattern, met in is_met.items() if not met):
        for first, last, _ in find(pattern, said.words):
            is_spoken = used.says(keys(said.words[first:last]))
            is_harmless = is_spoken and pattern != "<beyond_the_clock>"
            if not (is_harmless or first in timed or said.is_in_the_past(first)):
                yield first, last


def unused_in_japanese(text: str, used: Used) -> str | None:
    from hub.authoring.reading.japanese_times import normalised, timings_in
    from hub.authoring.reading.vocabulary import japanese

    said = normalised(re.sub("(?i)「.*」|co2|pm2.5", "", tidy(text)))
    if found := japanese("<beyond_the_clock>").search(said):
        return found[0]
    hidden, phrases = timings_in(said)
    for at, timing in phrases:
        if any(choice.isdisjoint(used.facts) for choice in of_timing(timing)):
            return said[at : at + len(hidden[at:]) - len(hidden[at:].lstrip("§"))]
    spoken = normalised(" ".join(create.say for create in used.made))
    numbers = re.findall(r"(?<!もう)\d+", hidden)
    return next((x for x in numbers if x not in spoken and not used.has_number(float(x))), None)
