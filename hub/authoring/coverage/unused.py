"""Finds what was said and is not used."""

import re
from collections.abc import Iterator

from hub.authoring.coverage.facts import REPEATS, Choice, of_timing
from hub.authoring.coverage.said import Said
from hub.authoring.coverage.used import Used
from hub.authoring.reading.times import TimePhrase
from hub.authoring.reading.vocabulary import has
from hub.authoring.reading.words import find, keys, shown, tidy

# A reading that has one of a group has something in the place of another of that group.
_RIVALS = (
    {"clock", "named", "part"},
    {"weekday", "date", "month", "tomorrow", "today", "length"},
)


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
    words = [word.key for word in said.words[phrase.first : phrase.last]]
    if all(used.says(word) or has("<function_words>|<about>|<mark>", word) for word in words):
        return True
    if phrase.kind == "past" or said.is_in_the_past(phrase.first):
        return True
    if said.is_taken_back(phrase.first, phrase.last) and phrase.kind != "but_not":
        return True
    is_a_remark = said.is_in_a_remark(phrase.first) and phrase.kind != "course"
    is_half_a_list = 0 < len(missing) < len(phrase.timing.clocks)
    return is_a_remark and not is_half_a_list and all(_has_a_rival(x, said, used) for x in missing)


def _has_a_rival(choice: Choice, said: Said, used: Used) -> bool:
    """In "the bus is at nine, so tell me at eight", eight stands in the place of nine."""
    kind = next(iter(choice)).kind
    if used.goes_by_the_house:
        return True
    stated = {fact for each in used.stated for fact in each}
    if kind in _RIVALS[1] and has("<same_day>|that <part_word>", said.keys):
        return False  # "Tell me that day" makes the occasion's day the reminder's.
    return any(kind in group and any(x.kind in group for x in stated) for group in _RIVALS)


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
