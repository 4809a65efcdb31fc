"""Every number, time word and negation in a request is used or is asked about.

This goes by the values in the Intents, not by what a reader says that it read, so it holds for a
language model as it does for the offline reader.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from datetime import date, datetime

from hub.authoring.intent import Act, Clock, Create, Day, Link, Period, Timing
from hub.authoring.reading.amounts import NOON, in_part
from hub.authoring.reading.japanese_times import normalised, timings_in
from hub.authoring.reading.repairs import put_plainly
from hub.authoring.reading.spans import Sentence
from hub.authoring.reading.vocabulary import has, is_japanese
from hub.authoring.reading.words import Word, find, keys, shown, split, tidy
from hub.home.times import DAY_S, second_of_day
from hub.triggers import syntax as s
from hub.triggers.parser import parse

_DENIAL = (
    "(?<!can )(?<!would )(?<!does )(not|never|no) ([^\\s.,;?!]+ ){0,2}?"
    "(remind|tell|say|<weekday>s?|weekends?|when|if|while)"
    "|unless|except"
)


def unused(text: str, made: Sequence[Create], aside: Sequence[str], now: datetime) -> str | None:
    """The first words of the request that these reminders would not reflect."""
    used = _Used(made, now)
    if is_japanese(text):
        said = normalised(re.sub("(?i)「.*」|co2|pm2.5", "", tidy(text)))
        hidden, phrases = timings_in(said)
        for at, timing in phrases:
            phrased = said[at : at + len(hidden[at:]) - len(hidden[at:].lstrip("§"))]
            if not used.holds(timing):
                return phrased
        numbers = (x for x in re.findall(r"\d+", hidden) if not used.has_number(x))
        return next(numbers, None)
    sentence = Sentence.of(put_plainly(tidy(text)))
    words, excused = sentence.words, [keys(split(x)) for x in aside]
    timed: set[int] = set()
    held = {at for p in sentence.phrases if used.holds(p.timing) for at in range(p.first, p.last)}
    for phrase in sentence.phrases:
        timed |= set(range(phrase.first, phrase.last))
        own = words[phrase.first : phrase.last]
        if phrase.kind == "same_day" and has("again", keys(words)) and len(made) == 1:
            return shown(own)
        if phrase.kind == "past" or used.holds(phrase.timing) or used.says(keys(own)):
            continue
        if not any(keys(own) in x and _is_harmless(x, phrase.timing, used) for x in excused):
            return shown(own)
    for at, word in enumerate(words):
        if at not in timed and word.key[0].isdigit() and not used.has_number(word.key):
            beside = keys(words[max(0, at - 1) : at + 2])
            if _runs_on(at, words, held):
                return shown(words[max(0, at - 2) : at + 3])
            if word.shown.lower() not in ("one", "first", "second") and not any(
                beside in x or has(re.escape(word.key), x) for x in excused
            ):
                return shown(words[max(0, at - 1) : at + 2])
    for first, last, _ in find("<number> (mg|mcg|ml|units?)", words):  # Apart, they mean nothing.
        dose = keys(words[first:last])
        if any(x.say for x in made) and not (used.says(dose) or any(dose in x for x in excused)):
            return shown(words[first:last])
    for clause, written in zip(excused, aside, strict=True):
        if has("<second_thoughts>", clause):
            return written.strip(", ")
    for first, last, _ in find("(between|after|before|until) (then|that time)( and \\S+)?", words):
        if used.conditional and not used.says(keys(words[first:last])):
            return shown(words[first:last])
    cut_short = "at (5|10|20|25|quarter|half) (to|past)(?= <mark>|$)"
    for first, last, _ in find(f"{cut_short}|the <weekday> after(?= <mark>| at|$)", words):
        return shown(words[first:last])
    for first, last, _ in find("(to|not|no) (respond|response|answer|reply|acknowledge)", words):
        follows_up = any(x.act is Act.ANSWERS for create in made for x in create.conditions)
        if any(x.to for x in made) and not (follows_up or used.says(words[last - 1].key)):
            return shown(words[first:last])
    for first, last, _ in find("every \\S+", words):
        if not (
            used.repeats
            or first in timed
            or has("eye|ear|side|leg|arm|foot|nostril", keys(words[first:last]))
            or any("every" in x for x in excused)
        ):
            return shown(words[first:last])
    for first, last, found in find(_DENIAL, words):
        idiom = has("forget|mind|know|sure", keys(words[first : last + 1]))
        told = _is_remark(found[0], excused) or any(
            found[0] in x and has("<telling>", x) for x in excused
        )
        told = told and not any(has("^(<mark> )?(unless|except)", x) for x in excused)
        if not (idiom or told or first in timed or used.denies or used.says(found[0])):
            return shown(words[first : last + 1])
    for first, last, _ in find("(if|unless|provided|as long as) \\S+ \\S+", words):
        clause = keys(words[first:last])
        if (
            not (
                used.conditional
                or first in timed
                or has("(will|would) \\w+( \\w+)?$", keys(words[:first]))  # "It will burn if …"
                or used.says(words[first].key)
                or has("^<politely>", keys(words[first:]))
            )
            and not _is_remark(clause, excused)
        ):
            return shown(words[first : last + 2])
    return None if '"' in text else next(filter(None, map(_condition_in, made)), None)


def _condition_in(made: Create) -> str | None:
    """In "go if it is dry" the hub would say the condition, and not wait for it."""
    words = split(made.say)
    for first, last, _ in find("(if|unless|when|whenever|while|provided) the [^.,]+", words):
        if not has("<inquiring>", keys(words[:first])):
            return shown(words[first:last])
    return None


def _runs_on(at: int, words: list[Word], held: set[int]) -> bool:
    """A number that is joined to a time is part of it, and that time has been misread."""
    after = at + 2 in held and words[at + 1].key in ("and", "to", "until")
    return after or (at - 2 in held and words[at - 1].key == "and")


def _is_harmless(clause: str, timing: Timing, used: "_Used") -> bool:
    """Chatter may tell of the past or of a habit, but not of a day or period that is wanted."""
    if has("<telling>", clause) and not has("would (be|do|suit)", clause):
        return True
    limits = timing.but_not or timing.for_days or timing.end or timing.start
    adds = limits if used.repeats else timing.every
    remark = has(
        "^(<mark> )?(i|we|he|she|they|it|<resident>) (?!need|want|have to|must)\\w+", clause
    )
    if (timing.wait or timing.length) and used.conditional and not used.waits:
        return remark or has("<aux>", clause)
    # "I'll go at three, so remind me at half past two"
    occasion = used.conditional or (used.comes_before(timing) and not has("also|again|too", clause))
    return not (adds or timing.leads or (timing.clocks and not (remark and occasion)))


def _is_remark(words: str, excused: list[str]) -> bool:
    """A sentence with a subject of its own, as against an afterthought such as "not if I'm out"."""
    return any(words in x and has("^(<mark> )?(<person>|my|it|there|the)", x) for x in excused)


def _leaves(value: object) -> Iterator[object]:
    yield value
    if is_dataclass(value):
        for field in fields(value):
            yield from _leaves(getattr(value, field.name))
    elif isinstance(value, tuple):
        for item in value:
            yield from _leaves(item)


class _Used:
    """All that some reminders hold, whether as Timings or as a written `when`."""

    def __init__(self, made: Sequence[Create], now: datetime) -> None:
        trees = [parse(x.written) for x in made if x.written]
        leaves = [*_leaves(tuple(made)), *_leaves(tuple(trees))]
        self._now, self._in_code = now, " ".join(x.source for x in made)
        self._words = " § ".join(keys(split(x.say)) for x in made)
        self._raw = tidy(
            " ".join(
                x.say + "".join(c.words for c in x.conditions if c.act is Act.UNKNOWN) for x in made
            )
        )
        self._numbers = {
            abs(x) for x in leaves if isinstance(x, int | float) and not isinstance(x, bool)
        }
        self._timings = [x for x in leaves if isinstance(x, Timing)]
        self._nodes = [x for x in leaves if isinstance(x, s.Node)]
        self._clocks = {x.seconds for x in leaves if isinstance(x, Clock | s.TimeOfDay)}
        conditions = [x for create in made for x in create.conditions]
        self._terms = [x.terms for x in made if x.terms]
        self.conditional = bool(conditions or self._in_code or self._terms) or any(
            isinstance(x, s.State | s.Change) and not isinstance(x, s.OnDate) for x in self._nodes
        )
        self.waits = any(x.seconds or x.delay for x in conditions)
        self.repeats = (
            any(x.every or x.interval for x in self._timings)
            or self.conditional
            or any(x.habit for x in made)
        )
        self.denies = (
            any(
                x.negated or x.link in (Link.WHILE, Link.UNTIL) or x.act is Act.LEFT_INSIDE
                for x in conditions
            )
            or any(x.but_not for x in self._timings)
            or any(x.early_by or x.max_repeats for x in self._terms)
            or any(isinstance(x, s.Not | s.HasNot | s.While | s.After) for x in self._nodes)
        )

    def says(self, words: str) -> bool:
        bare = re.sub("^((at|on|for|in|by|the|about) )+", "", words)
        return f" {bare} " in f" {self._words} " or bare in self._raw.lower()

    def comes_before(self, timing: Timing) -> bool:
        ahead = ((x.seconds - own) % NOON for x in timing.clocks for own in self._clocks)
        return any(0 < seconds <= NOON // 4 for seconds in ahead)

    def has_number(self, written: str) -> bool:
        if self.says(written) or written in self._in_code:
            return True
        number = float(re.sub(r"[^\d.].*|(?<=\.\d)\..*", "", written).rstrip(".") or 0)
        celsius = round((number - 32) / 1.8, 1)
        return any(x in self._numbers for x in (number, number + 1, celsius, number * 60))

    def holds(self, said: Timing) -> bool:
        if any(_within(said, timing) for timing in self._timings):
            return True
        if said.interval and said.interval in self._numbers:
            return True
        if any(x.season for x in self._terms) and not (said.clocks or said.length or said.wait):
            ends = {day.month for x in self._terms for day in x.season}
            dated = [x for x in (*said.days, said.start, said.end) if x]
            if all(x.month in ends for x in dated) and (dated or said.every == Period(1, "year")):
                return True
        if length := said.length or said.wait:
            due = (second_of_day(self._now) + length) % DAY_S
            return (
                length in self._numbers
                or any(abs(x - due) < 60 for x in self._clocks)
                or bool(self._in_code)
            )
        if not self._nodes:
            per_day = said.every and said.every.unit == "day" and not said.per_day
            return bool(per_day and self.conditional) or (
                all(x.seconds in self._numbers for x in said.leads) and bool(said.leads)
            )
        return self._in_sentence(said)

    def _in_sentence(self, said: Timing) -> bool:
        """Whether a written `when` agrees with a phrase."""
        clocks = [x for x in (*said.clocks, said.after, said.before) if x and not x.named]
        for clock in (in_part(x, said.parts[0] if said.parts else None) for x in clocks):
            meant = {clock.seconds} if clock.sure else {clock.seconds, clock.seconds + NOON}
            if not self._clocks & meant:
                return False
        weekdays = {day for x in self._nodes for day in getattr(x, "weekdays", None) or ()}
        dates: list[date] = [x.day for x in self._nodes if isinstance(x, s.OnDate)]
        dates += [x.start for x in self._nodes if isinstance(x, s.Periodic)]
        dates += [
            date(d.year, d.month, d.day)
            for t in self._timings
            for d in t.days
            if d.year and d.month and d.day
        ]
        if weekdays & set(said.but_not) or (said.but_not and not weekdays):
            return False
        if not all(self._has_day(day, weekdays, dates) for day in said.days):
            return False
        once = any(isinstance(x, s.Schedule) and isinstance(x.days, s.OnDate) for x in self._nodes)
        counted = said.interval or (said.every and said.every.count > 1 and said.every.count)
        if (said.every or said.interval) and once:
            return False
        if counted and not self._numbers & {counted, counted * 7}:
            return False
        return not (said.leads or said.for_days or said.end or said.days_on)

    def _has_day(self, day: Day, weekdays: set[int], dates: list[date]) -> bool:
        if day.weekday is not None:
            return day.weekday in weekdays | {x.weekday() for x in dates}
        if day.day is not None:
            return day.day in self._numbers | {x.day for x in dates}
        return day.ahead in {(x - self._now.date()).days for x in dates} or not day.ahead


def _within(said: Timing, whole: Timing) -> bool:
    for field in (x for x in fields(said) if x.name != "by"):
        part, all_of_it = getattr(said, field.name), getattr(whole, field.name)
        if isinstance(part, tuple) and not set(part) <= set(all_of_it):
            return False
        narrowed = field.name == "every" and part and all_of_it and part.count == 1
        if part and not isinstance(part, tuple) and part != all_of_it and not narrowed:
            return False
    return True
