"""Checks what a reading has about the house against what was said of it."""

import re
from collections.abc import Iterator

from hub.authoring.coverage.said import Said
from hub.authoring.coverage.used import Used
from hub.authoring.intent import Act, Create
from hub.authoring.reading.conditions import marked
from hub.authoring.reading.names import Names, spoken
from hub.authoring.reading.vocabulary import has, table
from hub.authoring.reading.words import Word, find, keys, shown, split

_COMING_AND_GOING = (Act.ARRIVES, Act.LEAVES)


def unused_of_the_house(said: Said, all_said: Said, used: Used, names: Names) -> str | None:
    """A sensor in the last turn, or a "not", "below" or "in total" in any, that goes unused."""
    for words in _unused_things(said, used, names):
        return shown(words)
    written = " ".join(made.written for made in used.made)
    wanted = {
        "<denied_event>": used.waits_in_vain,
        "<totalling>": used.adds_up,
        "<when_lower>": "below" in written or "above" not in written,
        "<when_higher>": "above" in written or "below" not in written,
    }
    for pattern in (pattern for pattern, is_met in wanted.items() if not is_met):
        for first, last, found in find(pattern, all_said.words):
            is_excused = used.says(found[0]) or all_said.is_in_the_past(first)
            if used.goes_by_the_house and not is_excused:
                return shown(all_said.words[first:last])
    return None


def invented_of_the_house(said: Said, used: Used, names: Names) -> str | None:
    """A direction, a deed or a room in a model's sentence of which the request has no sign."""
    written = " ".join(made.written for made in used.made)
    for part, sign in table("house_signs").items():
        if (found := re.search(rf"\b(?:{part})\b", written)) and not has(sign, said.keys):
            return found[0]
    rooms = {word.key[1:] for word in marked(said.words, names) if word.key[0] == "#"}
    watched = re.findall(r"(\w+)\.(?:temperature|humidity)", written)
    others = [
        x
        for x in watched
        if names.rooms.get(spoken(x), x) not in rooms and x in names.rooms.values()
    ]
    return others[0] if rooms and others else None


def _sensors_named(name: str, names: Names) -> set[str]:
    """The sensors of that name. For a usual thing that this home lacks, all its names."""
    groups = (group for group in table("lexicon")["things"].values() if spoken(name) in group)
    return set(names.things.get(spoken(name)) or next(groups, ()))


def _sensors_in(words: list[Word], names: Names) -> Iterator[tuple[Word, set[str]]]:
    for word in marked(words, names):
        if word.key[0] == "@" and (sensors := _sensors_named(word.key[1:], names)):
            yield word, sensors


def _watched_by(made: Create, names: Names) -> set[str]:
    subjects = [x.subject or x.measure for x in made.conditions] + re.findall(r"\w+", made.written)
    if re.search("(arrive|leave|left) home", made.written) or any(
        x.act in _COMING_AND_GOING for x in made.conditions
    ):
        subjects.append("entrance")
    return {sensor for name in subjects for sensor in _sensors_named(name, names)}


def _spoken_of_by(made: Create, names: Names) -> set[str]:
    words = split(f"{made.say} {made.terms.action}")
    return set[str]().union(*(sensors for _, sensors in _sensors_in(words, names)))


def _is_said_to_be_on(thing: Word, said: Said) -> bool:
    """As in "if the heater is on", and not as in "put the heater on"."""
    before = keys(word for word in said.words if word.at < thing.at)
    after = keys(word for word in said.words if word.at >= thing.at + len(thing.shown))
    is_on = has("^(<is> |still |left )*(on|open|running)(?! (the|my|a|at)\\b)", after)
    return is_on and not has("<verbs>(?<!leave) <whose>$", before)


def _unused_things(said: Said, used: Used, names: Names) -> Iterator[list[Word]]:
    """Each thing that a condition names, and that the reading has not."""
    watched = set[str]().union(*(_watched_by(made, names) for made in used.made))
    spoken_of = set[str]().union(*(_spoken_of_by(made, names) for made in used.made))
    watches_nothing_named = True
    unused = []
    for word, sensors in _sensors_in(said.words, names):
        at = next(place for place, each in enumerate(said.words) if each.at == word.at)
        is_on, is_here = _is_said_to_be_on(word, said), names.things.get(spoken(word.key[1:]))
        # To speak of the hob is not enough for "if the hob is on".
        known = watched if is_on and said.is_in_a_condition(at) else watched | spoken_of
        if sensors & known or (word.key in ("@door", "@button") and used.goes_by_the_house):
            watches_nothing_named = False
        elif (is_here or is_on) and not (said.is_in_the_past(at) or said.is_taken_back(at, at + 1)):
            unused.append((word, has("<link>|^(<mark> )?on", keys(said.clause_at(at)[:3]))))
    for word, is_in_a_condition in unused:
        if is_in_a_condition or (used.goes_by_the_house and watches_nothing_named):
            yield [word]
