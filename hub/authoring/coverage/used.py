"""What a reading uses."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date

from hub.authoring.coverage.facts import REPEATS, Choice, Fact, of_day, of_timing, one
from hub.authoring.intent import NAMED_TIMES, Act, Condition, Create, Link, Terms
from hub.authoring.model.meaning_times import clock_of, seconds_of
from hub.authoring.planning.days import date_of
from hub.authoring.planning.question import Question
from hub.authoring.reading.words import keys, split, tidy
from hub.home.model import HOUR
from hub.home.times import DAY_S
from hub.triggers.syntax import EVERY_DAY, WEEKDAYS, WEEKEND, WORKDAYS

# The hours that people may mean by each part of the day. They overlap on purpose.
_HOURS = {"morning": (0, 11.99), "afternoon": (12, 19), "evening": (16, 24), "night": (17, 30)}
# Words in a reading that put it in a part of the day.
_SIGNS_OF = {
    "morning": "morning|breakfast|sunrise|wake|WAKES|night|sleeping",
    "afternoon": "afternoon|lunch",
    "evening": "evening|night|dinner|sunset|dark|bed|DARK|SLEEPS",
    "night": "evening|night|dinner|sunset|dark|bed|sleeping|DARK|SLEEPS",
    "breakfast": "breakfast|eating|meal",
    "lunch": "lunch|eating|meal",
    "dinner": "dinner|eating|meal",
    "bedtime": "bed|sleeping|SLEEPS",
    "sunset": "dark|DARK",
}
_CLOCK = r"(?<!since )\b\d+:\d\d|(?<=since )(?!0:00)\d+:\d\d"
_LENGTH = r"[\d.]+ (?:s|min|h|days?|weeks?)\b(?: \d+ (?:s|min|h)\b)*"


def _of_written(written: str) -> Iterator[Choice]:
    """The facts in a model's sentence about the house."""
    yield from (one("clock", clock_of(x).seconds) for x in re.findall(_CLOCK, written))
    yield from (one("length", seconds_of(x)) for x in re.findall(_LENGTH, written))
    limits = re.findall(r"(?:above|below|by) (-?[\d.]+)\b", written)
    yield from (one("number", abs(float(x))) for x in limits)
    groups = {"weekdays": WORKDAYS, "weekends": WEEKEND} | {x: (n,) for n, x in enumerate(WEEKDAYS)}
    for word, weekdays in groups.items():
        yield from (one("weekday", day) for day in weekdays if word in written)


def _of_condition(condition: Condition) -> Iterator[Choice]:
    yield from (one("length", x) for x in (condition.seconds, condition.delay) if x)
    if condition.limit is not None:
        yield one("number", abs(condition.limit))


def _of_terms(terms: Terms) -> Iterator[Choice]:
    lengths = (terms.early_by, terms.recheck, terms.repeat, *(x.seconds for x in terms.steps))
    yield from (one("length", length) for length in lengths if length)
    yield from (one("number", count) for count in (terms.times, terms.max_repeats) if count)
    for day in terms.season:
        yield from of_day(day)


def _stated_in(made: Create) -> Iterator[Choice]:
    yield from of_timing(made.timing)
    yield from of_timing(made.occasion)
    yield from _of_written(made.written)
    yield from _of_terms(made.terms)
    for condition in made.conditions:
        yield from _of_condition(condition)


def _of_dates(made: Create, today: date) -> Iterator[Fact]:
    """The other names of each day: tomorrow is also Thursday, and the 14th."""
    timing = made.timing + made.occasion
    for day in filter(None, (*timing.days, timing.start, timing.end)):
        with suppress(Question):
            found = date_of(day, today, ask=False)
            yield from (Fact("weekday", found.weekday()), Fact("date", found.day))
            yield from (Fact("month", found.month), Fact("length", (found - today).days * DAY_S))
            if (found - today).days == 1:
                yield Fact("tomorrow")
    if not (timing.days or timing.every) or any(day.ahead == 0 for day in timing.days):
        yield Fact("today")


def _of_parts(made: Create, facts: set[Fact]) -> Iterator[Fact]:
    """The parts of the day, and the named times, that a reading falls in."""
    hours = [float(x.value) / HOUR for x in facts if x.kind == "clock"]
    for part, (first, last) in _HOURS.items():
        if any(first <= hour <= last or first <= hour + 24 <= last for hour in hours):
            yield Fact("part", part)
    acts = (f"{x.act.name} {x.subject} {x.meal}" for x in made.conditions)
    signs = " ".join([made.written, *acts, *(str(x.value) for x in facts if x.kind == "named")])
    for name, pattern in _SIGNS_OF.items():
        if re.search(pattern, signs):
            yield from (Fact("part", name), Fact("named", name))
    yield from (Fact("named", name) for name in NAMED_TIMES if name in made.written)


def _of_repeats(made: Create, facts: set[Fact]) -> Iterator[Fact]:
    is_a_watch = bool(made.written or made.conditions) and not made.once
    if is_a_watch or made.timing.interval or made.terms.calendar or made.habit:
        yield REPEATS
    if weekdays := {x.value for x in facts if x.kind == "weekday"}:
        yield from (Fact("except", day) for day in EVERY_DAY if day not in weekdays)
    if made.timing.per_day or len(made.timing.clocks) > 1:
        yield Fact("number", made.timing.per_day or len(made.timing.clocks))


class Used:
    """`stated` is what the reminders hold. `facts` adds all that follows from it."""

    def __init__(self, made: Sequence[Create], today: date) -> None:
        self.made = made
        self.stated: list[Choice] = []
        self.facts: set[Fact] = set()
        for create in made:
            stated = list(_stated_in(create))
            own = {fact for choice in stated for fact in choice}
            self.stated += stated
            self.facts |= own | {*_of_parts(create, own), *_of_repeats(create, own)}
            self.facts |= set(_of_dates(create, today))
        self._message = " § ".join(keys(split(create.say)) for create in made)
        self._as_typed = tidy(" ".join(create.say + create.source for create in made)).lower()

    @property
    def goes_by_the_house(self) -> bool:
        return any(x.written or x.conditions or x.source or x.terms.calendar for x in self.made)

    @property
    def denies(self) -> bool:
        """Whether it waits for something not to happen, or holds back in some case."""
        conditions = [x for create in self.made for x in create.conditions]
        return (
            any(x.negated or x.link in (Link.WHILE, Link.UNTIL) or x.lasting for x in conditions)
            or any(x.act is Act.LEFT_INSIDE for x in conditions)
            or any(
                re.search(r"\b(not?|nobody|unless|while|is|sleeping)\b", x.written)
                for x in self.made
            )
            or any(x.timing.but_not or x.terms or x.nag or x.source for x in self.made)
        )

    @property
    def waits_in_vain(self) -> bool:
        """Whether it is about something that has not happened, or about no answer."""
        return any(
            re.search(r"\b(not?|nobody|unless|otherwise|sleeping|is (off|closed))\b", x.written)
            or any(each.negated or each.act is Act.LEFT_INSIDE for each in x.conditions)
            or any(each.link is Link.UNTIL for each in x.conditions)
            or x.terms.steps
            or x.terms.repeat
            or x.nag
            for x in self.made
        )

    @property
    def adds_up(self) -> bool:
        return any(
            "in total" in x.written or any(y.in_total for y in x.conditions) for x in self.made
        )

    def says(self, words: str) -> bool:
        """Whether these words, in their standard forms, are part of what will be spoken."""
        return f" {words} " in f" {self._message} " or words in self._as_typed.split()

    def has_number(self, number: float) -> bool:
        values = {x.value for x in self.facts if x.kind in ("number", "length", "date", "month")}
        hours = {float(x.value) / HOUR % 12 for x in self.facts if x.kind == "clock"}
        counts = {x.times for create in self.made for x in create.conditions if x.times > 1}
        as_lengths = {number * unit for unit in (1, 60, HOUR, DAY_S, 7 * DAY_S, 30 * DAY_S)}
        return bool(as_lengths & values or {number, number + 1} & counts or number % 12 in hours)
