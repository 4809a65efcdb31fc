"""Finds the rule that someone means by a few of its words, or by its time."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hub.authoring.intent import Timing
from hub.authoring.reading.amounts import NOON
from hub.authoring.reading.japanese_times import normalised, timings_in
from hub.authoring.reading.names import names_in, spoken
from hub.authoring.reading.times import time_phrases, total
from hub.authoring.reading.vocabulary import english, has, is_all, is_japanese, table, word_set
from hub.authoring.reading.words import keys, split
from hub.home.model import Home
from hub.triggers import syntax as s
from hub.triggers.book import Rule


class Matches(NamedTuple):
    rules: list[Rule]
    sure: bool  # They have every word that was said, and not just some.


def matching_rules(text: str, rules: Iterable[Rule], home: Home) -> Matches:
    rules = list(rules)
    name = re.sub("^the | reminder$", "", text.strip().lower())
    named = (text.strip().lower(), name.replace(" ", "_") if name.count(" ") > 1 else "")
    if exact := [rule for rule in rules if rule.name in named]:
        return Matches(exact, True)
    wanted, timing = _terms(text, home)
    if timing.clocks or timing.days or timing.parts:
        timed = [rule for rule in rules if _is_then(rule, timing)]
        if timed and not wanted:
            return Matches(timed, True)
        rules = timed if timed or timing.clocks else rules
    scores = [_terms_found(rule, wanted) for rule in rules]
    best = max(scores, default=0)
    found = [rule for rule, score in zip(rules, scores, strict=True) if best and score == best]
    return Matches(found, best == len(wanted))


def _terms_found(rule: Rule, wanted: list[set[str]]) -> int:
    """How many of the terms a rule has in its name, its words or its `when`."""
    whole = f"{spoken(rule.name)} {_words_of(rule)} {spoken(rule.sentence)}"
    own = _stems(whole)
    found = [t for t in wanted if any(x in own or (is_japanese(x) and x in whole) for x in t)]
    return len(found)


def terms_shared(text: str, message: str, home: Home) -> int:
    """How many of the words that count in a question a message has."""
    own = _stems(message)
    terms = _terms(text, home)[0]
    return len([t for t in terms if any(x in own or (is_japanese(x) and x in message) for x in t)])


def _words_of(rule: Rule) -> str:
    """Its title if it has one, so that "go outside" does not find the smoke alarm."""
    return rule.title or " ".join(line for lines in rule.say.values() for line in lines)


def is_about(text: str, title: str, home: Home) -> bool:
    """Whether a calendar's title has a word of what was asked about."""
    wanted = {x for term in _terms(text, home)[0] for x in term} - word_set("not_in_titles")
    return any(x in _stems(title) or (is_japanese(x) and x in title) for x in wanted)


def _terms(text: str, home: Home) -> tuple[list[set[str]], Timing]:
    """For each word that counts, those that would do for it: "cooker" finds a rule on the stove."""
    things = names_in(home).things
    if is_japanese(text):
        left, found = timings_in(normalised(text))
        nouns = re.findall(
            "[一-鿿]+|[ァ-ヿ]+", re.sub("リマインダー?|リマインド|お知らせ|通知|全部", " ", left)
        )
        terms = [{noun, *_stems(" ".join(map(spoken, things.get(noun, ()))))} for noun in nouns]
        return terms, sum((timing for _, timing in found), Timing())
    words = split(spoken(text) if "_" in text else text)
    phrases = time_phrases(words)
    left = keys(w for at, w in enumerate(words) if not any(p.first <= at < p.last for p in phrases))
    terms = [
        {stem, *_stems(" ".join(map(spoken, things.get(stem, ()))))}
        for stem in sorted(_stems(left))
    ]
    return terms, total(phrases)


def _stems(text: str) -> set[str]:
    same = table("lexicon")["same_thing"]
    idle = word_set("not_in_searches") | word_set("function_words")
    words = [word.key for word in split(text) if word.key.isalpha() and word.key not in idle]
    stems = (re.sub(r"(?<=...)(ing|ed|s)$", "", word) for word in words)
    return {same.get(stem, stem) for stem in stems}


def _is_then(rule: Rule, timing: Timing) -> bool:
    nodes = list(rule.when.walk()) if rule.when else []
    times = {time.seconds for x in nodes if isinstance(x, s.Schedule) for time in x.times}
    if timing.clocks:
        clock = timing.clocks[0]
        meant = {clock.seconds} if clock.sure else {clock.seconds, clock.seconds + NOON}
        return bool(times & meant)
    if timing.parts:
        return any((seconds < NOON) == (timing.parts[0] == "morning") for seconds in times)
    weekdays = {
        day
        for x in nodes
        if isinstance(x, s.Weekly) and x.weekdays != s.EVERY_DAY
        for day in x.weekdays
    }
    weekdays |= {x.day.weekday() for x in nodes if isinstance(x, s.OnDate)}
    return timing.days[0].weekday in weekdays


def picked_by_place(text: str, count: int) -> list[int]:
    """The places that "the second", "the last one" or "both" picks among so many choices."""
    said = keys(split(text))
    if is_all("<all_of_them>( <closing>)*", said):
        return list(range(count))
    place = re.fullmatch(
        r"(?:the |number )?(?:(\d) ?(?:th|つ目|番目)?|(last))(?: 1)?(?: please)?\W*", said
    )
    if place and (place[2] or 0 < int(place[1]) <= count):
        return [int(place[1] or count) - 1]
    return []


def picked(text: str, among: list[Rule], home: Home) -> list[Rule]:
    """The answer to "which one?": "the 8am one", "the second", "both", "Sam"."""
    if places := picked_by_place(text, len(among)):
        return [among[at] for at in places]
    said = keys(split(text))
    if dose := english("<dose>").search(said):
        return [x for x in among if has(re.escape(dose[0]), keys(split(_words_of(x))))]
    text = re.sub(r"(?i)\bone\b", "", text)
    return matching_rules(
        re.sub(r"(?i)^\W*the (?=morning|after|evening|night)", "in the ", text), among, home
    ).rules
