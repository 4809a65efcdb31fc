"""Parses the lengths, days and clock times in a meaning."""

import re
from collections.abc import Callable
from dataclasses import replace

from hub.authoring.intent import NAMED_TIMES, Clock, Day, Lead, Period, Timing, Unit
from hub.authoring.reading.amounts import day_in
from hub.home.problems import Mistake, quoted
from hub.home.times import DAY_S
from hub.triggers.syntax import MONTHS, ORDINALS, WEEKDAYS, WEEKEND, WORKDAYS

_SECONDS = {"s": 1, "min": 60, "h": 3600, "day": DAY_S, "week": 7 * DAY_S, "month": 30 * DAY_S}
_ONE_LENGTH = r"(\d{1,6}(?:\.\d+)?) (s|min|h|day|week|month)s?\b"
_WEEKDAY = "|".join(WEEKDAYS)
_MONTH = "|".join(MONTHS)
_GROUPS = {"weekday": WORKDAYS, "weekend": WEEKEND} | {x: (n,) for n, x in enumerate(WEEKDAYS)}
_UNITS: dict[str, Unit] = {"day": "day", "week": "week", "month": "month", "year": "year"}


def _misfit(text: str, what: str) -> Mistake:
    return Mistake(f"{quoted(text)} is not {what}.")


def seconds_of(text: str) -> int:
    """The seconds in a length such as "1 h 30 min"."""
    if not re.fullmatch(f"{_ONE_LENGTH}( {_ONE_LENGTH})*", text):
        raise _misfit(text, "a length like 20 min")
    return round(sum(float(n) * _SECONDS[unit] for n, unit in re.findall(_ONE_LENGTH, text)))


def _without_offset(text: str) -> tuple[str, int]:
    """Split "14:00 minus 1 h" into "14:00" and -3600."""
    base, *steps = re.split(" (plus|minus) ", text)
    signs = (1 if word == "plus" else -1 for word in steps[::2])
    return base, sum(sign * seconds_of(x) for sign, x in zip(signs, steps[1::2], strict=True))


def clock_of(text: str) -> Clock:
    """The time in "7:05", "bedtime" or "14:00 minus 1 h"."""
    base, shift = _without_offset(text)
    if base in NAMED_TIMES:
        return Clock(shift, named=NAMED_TIMES[base])
    if not (found := re.fullmatch(r"(2[0-4]|[01]?\d):([0-5]\d)", base)):
        raise _misfit(base, "a time like 19:30")
    return Clock((int(found[1]) * 3600 + int(found[2]) * 60) % DAY_S, shift=shift)


def weekdays_of(text: str) -> tuple[int, ...]:
    """The days in "monday and thursday" or "weekdays"."""
    words = [word.removesuffix("s") for word in text.split(" and ")]
    if not all(word in _GROUPS for word in words):
        raise _misfit(text, "a list of weekdays")
    return tuple(day for word in words for day in _GROUPS[word])


def _plain_day(text: str) -> Day:
    if text in ("today", "tomorrow"):
        return Day(ahead=int(text == "tomorrow"))
    if found := re.fullmatch(f"(next )?({_WEEKDAY})( next week)?", text):
        weekday = WEEKDAYS.index(found[2])
        return Day(weekday=weekday, which="next" if found[1] else "", weeks=1 if found[3] else None)
    if found := re.fullmatch(r"day (\d\d?)", text):
        return Day(day=int(found[1]))
    if found := re.fullmatch(rf"(?:(\d\d?) )?({_MONTH})(?: (\d\d?))?(?: (\d{{4}}))?", text):
        day, year = found[1] or found[3], found[4]
        month = MONTHS.index(found[2]) + 1
        return Day(day=int(day) if day else None, month=month, year=int(year) if year else None)
    if re.fullmatch(r"\d{1,4}([/.-]\d{1,4}){1,2}", text):
        return day_in(text)
    raise _misfit(text, "a day like tomorrow, friday or 5 march")


def _day_and_offset(text: str) -> tuple[Day, int]:
    """A day, and how many days after it are meant. What counts from today is added at once."""
    if found := re.fullmatch(r"today plus (\d{1,3}) (month|year)s?", text):
        return Day(ahead=0, months_ahead=int(found[1]) * (12 if found[2] == "year" else 1)), 0
    base, seconds = _without_offset(text)
    day, (days, rest) = _plain_day(base), divmod(seconds, DAY_S)
    if rest or "month" in text:
        raise _misfit(text, "a day with whole days or weeks added")
    if day.ahead is not None:
        return replace(day, ahead=day.ahead + days), 0
    if day.weekday is not None and days > 0:
        return replace(day, ahead=days, which="this"), 0
    return day, days


def day_of(text: str) -> Day:
    """The day in "friday", "5 march" or "today plus 3 days"."""
    day, offset = _day_and_offset(text)
    if offset:
        raise _misfit(text, "one plain day")
    return day


def _leads(days_after: int) -> tuple[Lead, ...]:
    return (Lead(days=-days_after),) if days_after else ()


def _on_days(text: str) -> Timing:
    days = [_day_and_offset(each) for each in text.split(" and ")]
    offsets = dict.fromkeys(offset for _, offset in days)
    if len(offsets) > 1:
        raise _misfit(text, "a list of days with one offset")
    return Timing(days=tuple(day for day, _ in days), leads=_leads(days[0][1]))


def _weekly(found: re.Match[str]) -> Timing:
    but_not = weekdays_of(found["except"]) if found["except"] else ()
    if found["days"] == "day":
        return Timing(every=Period(1, "day"), but_not=but_not)
    days = tuple(Day(weekday=day) for day in weekdays_of(found["days"]))
    return Timing(days=days, every=Period(1, "week"), but_not=but_not)


def _periodic(found: re.Match[str]) -> Timing:
    every = Period(int(found["count"] or 1), _UNITS[found["unit"]])
    return Timing(every=every, start=day_of(found["day"]) if found["day"] else None)


def _monthly(found: re.Match[str]) -> Timing:
    numbers = re.findall(r"\d+", found["days"].replace("last day", "31"))
    days = tuple(Day(day=int(number)) for number in numbers)
    return Timing(days=days, every=Period(int(found["count"] or 1), "month"))


def _monthly_nth(found: re.Match[str]) -> Timing:
    nths = [ORDINALS[word] for word in found["nths"].split(" and ")]
    days = tuple(Day(weekday=day, nth=nth) for nth in nths for day in weekdays_of(found["days"]))
    return Timing(days=days, every=Period(1, "month"))


def _on_and_off(found: re.Match[str]) -> Timing:
    return Timing(
        every=Period(1, "day"),
        days_on=seconds_of(found["on"]) // DAY_S,
        days_off=seconds_of(found["off"]) // DAY_S,
        start=day_of(found["day"]) if found["day"] else None,
    )


def _interval(found: re.Match[str]) -> Timing:
    days = tuple(Day(weekday=day) for day in weekdays_of(found["days"])) if found["days"] else ()
    return Timing(
        interval=seconds_of(found["every"]),
        after=clock_of(found["after"]) if found["after"] else None,
        before=clock_of(found["before"]) if found["before"] else None,
        days=days,
        every=Period(1, "week") if days else Period(1, "day") if found["after"] else None,
        length=seconds_of(found["length"]) if found["length"] else None,
    )


def _in(found: re.Match[str]) -> Timing:
    if re.fullmatch(r"\d+ (day|week|month|year)s?", found["length"]):
        return Timing(days=(day_of(f"today plus {found['length']}"),))
    return Timing(wait=_without_offset(f"now plus {found['length']}")[1])


_NTH = "|".join(ORDINALS)
# What may come before "at TIME". The first pattern that fits is taken.
_DAYS: tuple[tuple[str, Callable[[re.Match[str]], Timing]], ...] = (
    ("", lambda _: Timing()),
    (r"in (?P<length>\d.+)", _in),
    ("on (?P<days>.+)", lambda found: _on_days(found["days"])),
    (
        r"every (?P<every>\d.+) since done",
        lambda found: Timing(interval=seconds_of(found["every"]), since_done=True),
    ),
    (
        r"every (?P<every>[\d.]+ (?:s|min|h)(?: \d+ min)?)"
        r"(?: between (?P<after>.+?) and (?P<before>.+?))?"
        r"(?: on (?P<days>.+?))?(?: for (?P<length>.+))?",
        _interval,
    ),
    (
        r"every (?:(?P<count>[1-9]\d{0,2}) )?(?P<unit>day(?=s)|week|month|year)s?"
        r"(?: from (?P<day>.+))?",
        _periodic,
    ),
    (r"every (?:(?P<count>\d\d?) )?months? on (?P<days>(?:day \d|the last day)[\w ]*)", _monthly),
    (f"every month on the (?P<nths>(?:{_NTH})(?: and (?:{_NTH}))*) (?P<days>.+)", _monthly_nth),
    (
        "every year on (?P<day>.+)",
        lambda found: Timing(days=(day_of(found["day"]),), every=Period(1, "year")),
    ),
    ("every (?P<days>[a-z ]+?)(?: except (?P<except>.+))?", _weekly),
    (r"(?P<on>\d+ \w+) on (?:and )?(?P<off>\d+ \w+) off(?: from (?P<day>.+))?", _on_and_off),
)


def goes_by_clock(when: str) -> bool:
    """Whether a `when` begins with a time, and not with something in the house."""
    start = r"in \d|at (?!night\b.)|every |\d+ \w+ on (and )?\d|on (?!.*\b(is|between)\b(?!.* at ))"
    return re.match(start, when.partition(" while ")[0]) is not None


def timing_of(text: str) -> Timing:
    """The times in a sentence such as "every monday at 19:00". Raises Mistake."""
    days, _, times = f" {text}".partition(" at ")
    days, offset_s = _without_offset(days) if days.startswith(" every") else (days, 0)
    clocks = tuple(map(clock_of, times.split(" and "))) if times else ()
    for pattern, read in _DAYS:
        if found := re.fullmatch(pattern, days.strip()):
            timing = read(found)
            return replace(timing, clocks=clocks, leads=timing.leads or _leads(offset_s // DAY_S))
    raise _misfit(text, "a time like every monday at 19:00")
