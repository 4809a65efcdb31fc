"""Finds the English phrases about time in a sentence, and says what each means."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

from hub.authoring.intent import Clock, Day, Lead, Part, Period, Timing
from hub.authoring.reading.amounts import (
    clock_in,
    clocks_in,
    day_in,
    days_in,
    named_clock,
    number_in,
    part_in,
    period_in,
    seconds_in,
    weekdays_in,
)
from hub.authoring.reading.vocabulary import english, has, is_all
from hub.authoring.reading.words import Word, find
from hub.home.model import MEALS
from hub.home.times import DAY_S

DAILY, WEEKLY, MONTHLY = Period(1, "day"), Period(1, "week"), Period(1, "month")
JUST_BEFORE_S = 30 * 60  # "Before dinner"
TAKEN = Word("§", "")


@dataclass(frozen=True)
class TimePhrase:
    first: int
    last: int
    kind: str
    timing: Timing


def _parts(text: str) -> tuple[Part, ...]:
    return tuple(filter(None, map(part_in, english("<part_word>").findall(text))))


def _window(found: re.Match[str]) -> Timing:
    start, end = clock_in(found["a"]), clock_in(found["b"])
    return Timing(after=start, before=end)


def _bound(found: re.Match[str]) -> Timing:
    clock = clock_in(found["a"])
    opens = has("after|past|from|since|later than|gone|beyond", found["side"])
    if has("not?|never", found["side"]):
        opens = not opens
    return Timing(after=clock) if opens else Timing(before=clock)


def _named(found: re.Match[str]) -> Timing:
    text, clock = found[0], named_clock(found["name"])
    offset = seconds_in(found["length"]) if found["length"] else 0
    if has("before|ahead of|prior to", text):
        usual_offset = 0 if clock.named == "bedtime" else JUST_BEFORE_S
        offset = -(offset or usual_offset)
    names = MEALS if is_all("meals?", found["name"]) else (clock.named,)
    every = DAILY if has("every", text) or len(names) > 1 else None
    clocks = tuple(Clock(offset, named=name) for name in names)
    return Timing(clocks=clocks, by=has("by", text), every=every)


def _lead(found: re.Match[str]) -> Timing:
    leads = []
    for length in english("<length>").findall(found[0].replace(" and a ", " and~a ")) or ["a day"]:
        days, rest = divmod(
            seconds_in(found[0] if has("half|quarter", found[0]) else length), DAY_S
        )
        leads.append(Lead(days * DAY_S + rest) if has("hour", length) else Lead(rest, days))
    return Timing(leads=tuple(leads))


def _eve(found: re.Match[str]) -> Timing:
    days = 7 if has("week", found[0]) else 1
    weekday = weekdays_in(found[0])[0] if has("<weekday>", found[0]) else None
    return Timing(leads=(Lead(days=days, part=part_in(found[0]), weekday=weekday),))


def _wait(found: re.Match[str]) -> Timing:
    if has("months?|years?", found[0]):
        period = period_in(found[0])
        months = period.count * (12 if period.unit == "year" else 1)
        return Timing(days=(Day(ahead=0, months_ahead=months),))
    days, rest = divmod(seconds_in(found[0]), DAY_S)
    if days and not rest and not has("hour", found[0]):
        return Timing(days=(Day(ahead=days),))
    return Timing(wait=days * DAY_S + rest or -1)


def _every_day_named(found: re.Match[str]) -> Timing:
    text = found[0]
    count = 2 if has("other|2th|alternate|alternating", text) else 3 if has("3th", text) else 1
    days = tuple(Day(weekday=day) for day in weekdays_in(text))
    return Timing(days=days, every=Period(count, "week"), parts=_parts(text))


def _nth_weekday(found: re.Match[str]) -> Timing:
    nths = [-1 if x == "last" else int(x[:-2]) for x in english("<nth>").findall(found[0])]
    days = tuple(Day(weekday=day, nth=nth) for nth in nths for day in weekdays_in(found[0]))
    return Timing(days=days, every=MONTHLY)


def _month_days(found: re.Match[str]) -> Timing:
    text = re.sub("last|end", "31th", re.sub("start|beginning", "1th", found[0]))
    days = tuple(Day(day=int(day)) for day in re.findall(r"\d+", text))
    monthly = has("every|monthly|a month", text) or (
        has("of( the)? month", text) and "end" not in text
    )
    ahead = has("next month", text)
    days = tuple(replace(day, months_ahead=int(ahead)) for day in days)
    return Timing(days=days, every=MONTHLY if monthly and not has("end of the", found[0]) else None)


def _every(period: Period) -> Timing:
    return Timing(interval=period.count or -1) if period.unit == "second" else Timing(every=period)


def _per_period(found: re.Match[str]) -> Timing:
    count = number_in(re.sub("once", "1", re.sub("twice", "2", found[0].replace("thrice", "3"))))
    period = period_in(found["unit"] or "hour")
    return replace(_every(period), per_day=int(count) if count > 1 else 0)


def _date_range(found: re.Match[str]) -> Timing:
    start, end = day_in(found["a"]), day_in(found["b"])
    return Timing(start=replace(start, month=start.month or end.month), end=end)


def _course(found: re.Match[str]) -> Timing:
    return Timing(for_days=seconds_in(re.sub("the (next|coming) (?=\\D)", "a ", found[0])) // DAY_S)


def _cycle(found: re.Match[str]) -> Timing:
    on, off = (seconds_in(found[side]) // DAY_S for side in ("a", "b"))
    return Timing(days_on=on, days_off=off, every=DAILY)


def _clocks(found: re.Match[str]) -> Timing:
    every = DAILY if has("every|mornings|afternoons|evenings|nights|nightly", found[0]) else None
    days = (Day(ahead=0),) if has("tonight|this", found[0]) else ()
    clocks = clocks_in(found[0])
    if clocks and has("tonight", found[0]) and clocks[0].seconds < 4 * 3600:
        days = ()  # One o'clock tonight is tomorrow.
    return Timing(clocks=clocks, by=has("by|no later", found[0]), every=every, days=days)


def _day(found: re.Match[str]) -> Timing:
    every = WEEKLY if has("mornings|afternoons|evenings|nights", found[0]) else None
    return Timing(days=days_in(found[0]), parts=_parts(found[0]), every=every)


def _part(found: re.Match[str]) -> Timing:
    text = found[0]
    every = DAILY if has("every|mornings|afternoons|evenings|nights|nightly|of an?", text) else None
    days = (Day(ahead=0),) if has("this|tonight", text) else ()
    return Timing(parts=_parts(text), every=every, days=days)


def _last_day(found: re.Match[str]) -> Timing:
    day = f"end of {found['day']}" if has("end of <months>", found[0]) else found["day"]
    return Timing(end=day_in(day))


# In order: a phrase that has been found is hidden from those below it.
_PHRASES: tuple[tuple[str, Callable[[re.Match[str]], Timing]], ...] = (
    ("since_done", lambda _: Timing(since_done=True)),
    ("past", lambda m: Timing(days=days_in(m[0]), parts=_parts(m[0]))),
    (
        "daytime",
        lambda _: Timing(after=Clock(0, named="morning"), before=Clock(0, named="tonight")),
    ),
    ("any_time", lambda _: Timing()),
    ("in_a_day", lambda _: Timing()),
    ("cycle", _cycle),
    ("but_not", lambda m: Timing(but_not=weekdays_in(m[0]))),
    ("nth_weekday", _nth_weekday),
    ("month_days", _month_days),
    ("per_period", _per_period),
    ("start", lambda m: Timing(start=day_in(m["day"]), parts=_parts(m[0]))),
    ("date_range", _date_range),
    ("weekday_range", _every_day_named),
    ("end", _last_day),
    ("every_weekday", _every_day_named),
    ("window", _window),
    ("dashed_window", _window),
    ("named_time", _named),
    ("eve", _eve),
    ("every", lambda m: _every(period_in(m[0]))),
    ("course", _course),
    ("date", _day),
    ("days_own", _day),
    ("bound", _bound),
    ("clocks", _clocks),
    ("lead", _lead),
    ("wait", _wait),
    ("length_phrase", lambda m: Timing(length=seconds_in(m[0]) or -1)),
    ("in_minutes", lambda m: Timing(wait=int(number_in(m[0])) * 60 or -1)),
    ("loose_clocks", _clocks),
    ("part", _part),
    ("this_time", lambda _: Timing(clocks=(Clock(0, named="now"),))),
    ("same_day", lambda _: Timing()),
)


def time_phrases(words: Sequence[Word], bare_numbers: bool = False) -> list[TimePhrase]:
    """In order. With `bare_numbers`, as in the answer to "at what time?", "8" is a clock time."""
    left, phrases = list(words), []
    meanings = list(_PHRASES)
    if bare_numbers:
        meanings.append(("bare_clocks", _clocks))
    for kind, meaning in meanings:
        for first, last, found in list(find(f"<{kind}>", left)):
            phrases.append(TimePhrase(first, last, kind, meaning(found)))
            left[first:last] = [replace(TAKEN, key="§d" if kind in _OF_DAYS else "§")] * (
                last - first
            )
    return sorted(phrases, key=lambda phrase: phrase.first)


_OF_DAYS = ("date", "every", "every_weekday", "weekday_range", "per_period", "month_days")


def total(phrases: Sequence[TimePhrase]) -> Timing:
    whole = reduce(add, (phrase.timing for phrase in phrases), Timing())
    if whole.since_done and whole.every:  # Such a wait is a length, and not days of the calendar.
        seconds = seconds_in(f"{whole.every.count} {whole.every.unit}")
        return replace(whole, interval=seconds, every=None)
    return whole
