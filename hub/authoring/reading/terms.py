"""The English clauses that each set one key of a rule. They are lifted out first."""

import re
from dataclasses import replace

from hub.authoring.intent import Day, Step, Terms
from hub.authoring.reading.amounts import day_in, number_in, seconds_in
from hub.authoring.reading.names import Names, spoken
from hub.authoring.reading.vocabulary import english, has, word_set
from hub.authoring.reading.words import Word, find, keys, split

_JOINED = "((<mark>|and|but|then|only) )*"
MOST_STEPS = 4


def lifted(words: list[Word], names: Names) -> tuple[list[Word], Terms]:
    """The words that are left, and what the others ask for."""
    words, terms = _with_people(words, names), Terms()
    for lift in (_doses, _season, _ladder, _unanswered, _calendar, _action):
        words, terms = lift(words, terms, names)
    return words, terms


def _cut(source: str, words: list[Word], instead: str = "") -> tuple[list[Word], str]:
    for first, last, found in find(f"{_JOINED}{source}", words):
        return words[:first] + split(instead) + words[last:], found[0]
    return words, ""


def _count(text: str) -> int:
    text = english("<length>").sub("", text)
    return 2 if has("twice", text) else 1 if has("once", text) else int(number_in(text))


def _length(text: str) -> int | None:
    found = english("<length>|(?<=the )hour").search(text)
    return seconds_in(found[0]) if found else None


def _with_people(words: list[Word], names: Names) -> list[Word]:
    """In "tell Sarah", Sarah is an output of this home."""
    words = list(words)
    for name in names.people:
        source = f"(<tell_verb>|let|then|and) (?P<who>{re.escape(spoken(name))})"
        for first, last, _ in reversed(list(find(source, words))):
            words[first + 1 : last] = [replace(words[first + 1], key=f"to:{name}")]
    return words


def _doses(words: list[Word], terms: Terms, _: Names) -> tuple[list[Word], Terms]:
    words, said = _cut("<early_by>", words)
    terms = replace(terms, early_by=_length(said))
    words, said = _cut("<recheck>", words)
    terms = replace(terms, recheck=_length(said))
    words, said = _cut("<in_all>", words)
    terms = replace(terms, times=_count(said) or None)
    repeats = has("<nag>|again|until|every <length>", keys(words))
    words, said = _cut("<repeats_at_most>", words)
    if repeats and not said:
        words, said = _cut("<at_most>", words)
    if said:
        terms = replace(terms, max_repeats=_count(said), repeat=_length(said))
    return words, terms


def _season(words: list[Word], terms: Terms, _: Names) -> tuple[list[Word], Terms]:
    if has("<past_verbs>", keys(words)) and not has("<frame>", keys(words)):
        return words, terms
    left, said = _cut("<month_range>", words)
    if said:
        ends = english("(\\d\\d?(th)? (of )?)?<months>( (the )?\\d\\d?(th)?)?").findall(said)
        first, last = day_in(ends[0]), day_in(ends[1])
        season = (Day(month=first.month, day=first.day), Day(month=last.month, day=last.day))
        return left, replace(terms, season=season)
    for start, end, found in find("(only )?<in_season>", words):
        story = has("<past_verbs>|\\w{3,}ed", keys(words[:start]))
        story = story or has("<aux>|gets?|always|\\w+ly", keys(words[max(0, start - 4) : start]))
        if has("only", found[0]) or not story:
            name = english("<season>").findall(found[0])[0]
            return words[:start] + words[end:], replace(terms, season_named=name)
    return words, terms


def _ladder(words: list[Word], terms: Terms, _: Names) -> tuple[list[Word], Terms]:
    told = next(find("<tells_other>", words), None)
    if told is None or has("(me|<resident>|him|her) to", keys(words[: told[0]][-2:])):
        return words, terms
    head, rest = words[: told[1]], words[told[1] :]
    steps: list[Step] = []
    while len(steps) < MOST_STEPS:
        rest, said = _cut("<next_step>", rest)
        if not said:
            break
        seconds, in_turn = _length(said), has("then|if|failing|otherwise", said)
        further = has("another|further|more|later|if|that", said)
        who = english("<other>").findall(said)[-1]
        steps.append(Step(who, seconds or (None if in_turn else 0), further))
    return head + rest, replace(terms, steps=tuple(steps))


def _unanswered(words: list[Word], terms: Terms, _: Names) -> tuple[list[Word], Terms]:
    """A closing clause with the carer, a length and no answer is a step, in whatever order."""
    joints = "[.;?]|, and|, but|, then|and (?=if|then|<tells_other>)\\w+"
    for cut in reversed([first for first, _, _ in find(joints, words)]):
        tail, head = keys(words[cut:]), keys(words[:cut])
        who, seconds = english("<other>").findall(tail), _length(tail)
        is_dose = has("<medicine>|<drugs>", head) and has("at <clock>", head)
        untaken = is_dose and has("<untaken>", tail)
        if len(who) == 1 and seconds and (untaken or has("<unanswered>", tail)):
            if has("<tells_other>|(if|when) \\S+ (\\w+ ){0,2}<answers>", head) or has(
                "<clock> (am|pm)|again|every", tail
            ):
                break
            steps = (Step(who[0], seconds), *terms.steps)
            return words[:cut], replace(terms, steps=steps, boxed=untaken)
    return words, terms


def _calendar(words: list[Word], terms: Terms, names: Names) -> tuple[list[Word], Terms]:
    if not names.calendars:
        return words, terms
    for first, last, found in find("<calendar_events>", words):
        named = [x for x in names.calendars if has(re.escape(spoken(x)), found[0])]
        idle = word_set("function_words") | word_set("not_in_titles")
        title = [x for x in (found["title"] or "").split() if x not in idle]
        terms = replace(
            terms,
            calendar=(named or names.calendars)[0],
            event=" ".join(title),
            as_it_starts=has("starts?|begins?|due", found[0]),
            next_only=has("next", found[0]),
        )
        return words[:first] + words[last:], terms
    return words, terms


def _action(words: list[Word], terms: Terms, names: Names) -> tuple[list[Word], Terms]:
    """An order to the hub itself is read as the reminder that it would otherwise be."""
    whole = keys(words)
    for phrase, output in names.actions.items():
        thing, _, state = map(re.escape, phrase.rpartition(" "))
        verb, _, target = map(re.escape, phrase.partition(" "))
        source = f"{verb} (the )?{target}".strip()
        if state in ("on", "off"):
            it = f"(the |my |her |his )?{thing}"
            if has(thing, whole):
                it += "|it"
            source = f"(switch|turn|shut|cut|put) ({state} ({it})|({it}) {state})"
        for first, _, _ in find(source, words):
            if has("((?<!you )to|(?!you)<person>|not|say|must|should)$", keys(words[:first])):
                continue  # It is for a person to do.
            if not has("<frame>", whole):
                words = words[:first] + split("remind me to") + words[first:]
            return words, replace(terms, action=output)
    return words, terms
