"""Schedules and times of day as instants on the wall clock.

astral and dateutil are imported where they are used, so that a command starts without them.
"""

import itertools
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache
from heapq import merge
from math import inf

from hub.home.model import Home
from hub.home.times import instant
from hub.triggers import syntax as s

ONE_DAY = timedelta(days=1)
NOON_S = 12 * 3600
# The times of day that stand in where the sun does not rise or set, or the home's place is unknown.
PLAIN_SUN = {"sunrise": 6 * 3600, "sunset": 20 * 3600}


def day_of(wall: float, home: Home) -> date:
    """The date in the home's time zone at a wall time."""
    return datetime.fromtimestamp(wall, home.timezone).date()


def on_day(when: s.TimeOfDay, day: date, home: Home) -> float:
    """The wall time of a time of day, such as 08:00 or 30 min before sunset, on a given date."""
    if not when.sun:
        return instant(day, when.seconds, home.timezone)
    sun = None
    if home.latitude is not None and home.longitude is not None:
        noon = instant(day, NOON_S, home.timezone)
        sun = _sun_time(when.sun, noon, home.latitude, home.longitude)
    return (sun or instant(day, PLAIN_SUN[when.sun], home.timezone)) + when.seconds


@lru_cache(maxsize=64)
def _sun_time(event: str, noon: float, latitude: float, longitude: float) -> float | None:
    """The wall time of "sunrise" or "sunset", to the minute, on the day that has this noon.

    None if the sun does not rise or set there on that day.
    """
    from astral import Observer, sun

    # By the place's own solar time a sunset belongs to its day, whatever the clocks there say.
    solar_zone = timezone(timedelta(minutes=round(longitude * 4)))
    find = sun.sunrise if event == "sunrise" else sun.sunset
    try:
        day = datetime.fromtimestamp(noon, solar_zone).date()
        found = find(Observer(latitude, longitude), day, solar_zone)
    except ValueError:
        return None
    return round(found.timestamp() / 60) * 60.0


def around(when: s.TimeOfDay, wall: float, home: Home) -> tuple[float, float]:
    """The last wall time up to `wall` at which it was this time of day, and the next after that."""
    day = day_of(wall, home) + ONE_DAY
    later = on_day(when, day + ONE_DAY, home)
    while (earlier := on_day(when, day, home)) > wall:
        later = earlier
        day -= ONE_DAY
    return earlier, later


def next_time(schedule: s.Schedule, after: float, home: Home) -> float:
    """The wall time of a schedule's first occurrence later than `after`, or infinity."""
    earliest = inf
    last_day = date.max
    # A time taken from the sun may spill into the day before or after, so those are searched too.
    for day in _days(schedule.days, day_of(after, home) - ONE_DAY):
        if day > last_day:
            break
        later = [at for when in schedule.times if (at := on_day(when, day, home)) > after]
        if later:
            earliest = min(earliest, *later)
            last_day = min(last_day, day + ONE_DAY)
    return earliest


def _days(days: s.Days, first: date) -> Iterator[date]:
    """A schedule's dates in order, from `first` on. A single date is given even if it is past."""
    match days:
        case s.Weekly(weekdays):
            every_day = map(date.fromordinal, range(first.toordinal(), date.max.toordinal() + 1))
            return (day for day in every_day if day.weekday() in weekdays)
        case s.OnDate(day):
            return iter([day])
        case s.DayBefore(inner):
            return (day - ONE_DAY for day in _days(inner, first + ONE_DAY))
        case s.MonthlyDays(numbers):
            return merge(*(_days(s.Monthly(number), first) for number in numbers))
        case s.OnAndOff(days_on, days_off, origin):
            offsets = itertools.count(max(0, (first - origin).days))
            return (origin + n * ONE_DAY for n in offsets if n % (days_on + days_off) < days_on)
        case _:
            return _recurring_days(days, first)


def _recurring_days(
    days: s.Periodic | s.Monthly | s.MonthlyNth | s.Yearly, first: date
) -> Iterator[date]:
    """The dates from `first` on, for the kinds of schedule that one recurrence rule can give."""
    from dateutil.rrule import DAILY, MONTHLY, YEARLY, rrule

    start = _midnight(first)
    match days:
        case s.Periodic(count, "day", origin):
            periods_past = max(0, (first - origin).days // count)
            rule = rrule(DAILY, _midnight(origin + periods_past * count * ONE_DAY), interval=count)
        case s.Periodic(count, _, origin):
            rule = rrule(
                MONTHLY,
                _midnight(origin),
                interval=count,
                bymonthday=_day_or_month_end(origin.day),
                bysetpos=-1,
            )
        case s.Monthly(day):
            rule = rrule(MONTHLY, start, bymonthday=_day_or_month_end(day), bysetpos=-1)
        case s.MonthlyNth(nth, weekdays):
            rule = rrule(MONTHLY, start, byweekday=weekdays, bysetpos=nth)
        case s.Yearly(month, day):
            month_days = _day_or_month_end(day)
            rule = rrule(YEARLY, start, bymonth=month, bymonthday=month_days, bysetpos=-1)
    return (found.date() for found in rule.xafter(start, inc=True))


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time())


def _day_or_month_end(day: int) -> range:
    """Days of the month, of which the last that a month has is `day`, or else that month's end."""
    return range(min(day, 28), day + 1)
