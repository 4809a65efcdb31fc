"""Times as small values that can be compared: a clock time, a weekday, a length and so on."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from hub.authoring.intent import Clock, Day, Period, Timing
from hub.authoring.reading.amounts import NOON
from hub.home.times import DAY_S

Kind = Literal[
    "clock",
    "named",
    "part",
    "length",
    "number",
    "weekday",
    "date",
    "month",
    "tomorrow",
    "today",
    "repeats",
    "except",
]
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}


class Fact(NamedTuple):
    kind: Kind
    value: float | str = 0


# Facts of which any one will do: "at 8" is 08:00 or 20:00, and "Tuesday the 19th" is one day.
Choice = frozenset[Fact]
REPEATS = Fact("repeats")


def one(kind: Kind, value: float | str = 0) -> Choice:
    return frozenset({Fact(kind, value)})


def _of_clock(clock: Clock) -> Iterator[Choice]:
    shift = clock.seconds if clock.named else clock.shift
    if shift:
        yield one("length", abs(shift))
    if clock.named:
        yield one("named", clock.named)
    elif clock.sure:
        yield one("clock", clock.seconds)
    else:
        yield one("clock", clock.seconds) | one("clock", clock.seconds + NOON)


def of_day(day: Day) -> Iterator[Choice]:
    names: Choice = frozenset()
    if day.weekday is not None:
        names |= one("weekday", day.weekday)
    if day.day is not None:
        names |= one("date", day.day)
    if names:
        yield names
    if day.month:
        yield one("month", day.month)
    if day.months_ahead and day.ahead is not None:
        yield one("length", day.months_ahead * 30 * DAY_S)
    elif day.ahead in (0, 1) and not names:
        yield one("tomorrow" if day.ahead else "today")
    elif day.ahead:
        yield one("length", abs(day.ahead) * DAY_S)


def _of_period(period: Period) -> Iterator[Choice]:
    yield frozenset({REPEATS})
    if period.count > 1:
        yield one("length", period.count * _DAYS_IN[period.unit] * DAY_S)


def of_timing(timing: Timing) -> Iterator[Choice]:
    """All that a timing holds."""
    for clock in filter(None, (*timing.clocks, timing.after, timing.before)):
        yield from _of_clock(clock)
    for day in filter(None, (*timing.days, timing.start, timing.end)):
        yield from of_day(day)
    yield from (one("part", part) for part in timing.parts)
    yield from (one("except", weekday) for weekday in timing.but_not)
    if timing.every:
        yield from _of_period(timing.every)
    days = (timing.for_days, timing.days_on, timing.days_off)
    leads = (abs(lead.days * DAY_S + lead.seconds) for lead in timing.leads if lead.weekday is None)
    lengths = (timing.interval, timing.wait, timing.length, *leads, *(x * DAY_S for x in days))
    yield from (one("length", length) for length in lengths if length)
