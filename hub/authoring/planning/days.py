"""Days as they were said, to dates and to the days of a schedule."""

import calendar
from dataclasses import replace
from datetime import date, timedelta

from hub.authoring.intent import Day, Terms, Timing
from hub.authoring.planning.question import Gap, Question
from hub.authoring.reading.vocabulary import table
from hub.home.model import Home
from hub.triggers import syntax as s

FURTHEST_DAYS = 3660


def date_of(day: Day, today: date, *, ask: bool = True) -> date:
    """The next such date. Without `ask`, the nearer of two readings is taken."""
    if day.either_way:
        raise Question(Gap.DAY, "ambiguous_date", text=day.either_way)
    if abs(day.ahead or 0) > FURTHEST_DAYS or day.months_ahead > 120:
        raise Question(Gap.DAY, "out_of_range")
    if day.day is not None:
        found = _by_number(day, today)
        if day.weekday not in (None, found.weekday()):
            raise Question(Gap.DAY, "not_that_weekday", day=found)
        return found
    if day.month or (day.months_ahead and day.ahead is None):
        raise Question(Gap.DAY, "which_date")
    if day.weekday is None:
        if day.ahead is None:
            raise Question(Gap.DAY, "which_day")
        return _months_on(today, day.months_ahead, today.day) + timedelta(day.ahead)
    return _by_weekday(day, today, ask)


def _by_weekday(day: Day, today: date, ask: bool) -> date:
    assert day.weekday is not None
    if day.weeks is not None:
        return today + timedelta(7 * day.weeks + day.weekday - today.weekday())
    found = today + timedelta((day.weekday - today.weekday()) % 7 + (day.ahead or 0))
    if day.which == "next" and found == today:
        return found + timedelta(7)
    this_week = day.weekday > today.weekday()
    if ask and ((day.which == "next" and this_week) or (found == today and not day.which)):
        raise Question(Gap.DAY, "which_of_days", day=found, other=found + timedelta(7))
    return found


def last_date_of(day: Day, today: date) -> date:
    """Of "until …", where a week or a month means its end."""
    if day.weeks is not None and day.weekday is None:
        day = replace(day, weekday=6)
    elif day.day is None and day.weekday is None and day.ahead is None:
        day = replace(day, day=31 if day.month is None else 1)
    return date_of(day, today, ask=False)


def _months_on(start: date, months: int, day: int) -> date:
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return date(year, month + 1, min(day, calendar.monthrange(year, month + 1)[1]))


def _by_number(day: Day, today: date) -> date:
    assert day.day is not None
    try:
        if day.month is None:
            date(2000, 1, day.day)
            found = _months_on(today, day.months_ahead, day.day)
            return found if found >= today else _months_on(today, 1, day.day)
        number = min(day.day, calendar.monthrange(2001, day.month)[1]) if day.day == 31 else day.day
        found = date(day.year or today.year, day.month, number)
        if found < today and day.year:
            raise Question(Gap.DAY, "date_passed", day=found)
        return found if found >= today else found.replace(year=today.year + 1)
    except ValueError:
        raise Question(Gap.DAY, "no_such_date") from None


def weekdays_of(timing: Timing) -> tuple[int, ...]:
    named = {day.weekday for day in timing.days if day.weekday is not None}
    if not (left := (named - set(timing.but_not) or set(s.EVERY_DAY)) - set(timing.but_not)):
        raise Question(Gap.DAY, "which_weekday")
    return tuple(sorted(left))


def recurring(timing: Timing, today: date, over_for_today: bool) -> list[s.Days]:
    """The days of a timing that has a period."""
    assert timing.every
    count, unit = timing.every.count, timing.every.unit
    if count > 120:
        raise Question(Gap.WHEN, "out_of_range")
    given = timing.start or next(iter(timing.days), None)
    if timing.days_on:
        soonest = today + timedelta(days=1) if over_for_today else today
        first = date_of(given, today, ask=False) if given else soonest
        return [s.OnAndOff(timing.days_on, timing.days_off, first)]
    if unit in ("day", "week"):
        return _every_so_many_days(timing, given, today, over_for_today)
    if given is None:
        raise Question(Gap.DAY, "which_monthday" if unit == "month" else "which_date")
    if unit == "year" or count > 1:
        first = date_of(given, today, ask=False)
        if unit == "year" and count == 1:
            return [s.Yearly(first.month, first.day)]
        return [s.Periodic(count * (12 if unit == "year" else 1), "month", first)]
    return _every_month(timing, given, today)


def _every_so_many_days(
    timing: Timing, given: Day | None, today: date, over_for_today: bool
) -> list[s.Days]:
    """For a period in days or weeks. `given` is its first day, if one was said."""
    assert timing.every
    count, in_weeks = timing.every.count, timing.every.unit == "week"
    named = any(day.weekday is not None for day in timing.days)
    if count == 1 and (not in_weeks or named or timing.but_not):
        return [s.Weekly(weekdays_of(timing))]
    if in_weeks and (timing.per_day or given is None):
        raise Question(Gap.DAY, "which_weekdays" if timing.per_day else "which_weekday")
    first = date_of(given, today, ask=False) if given else today
    if count == 1:
        return [s.Weekly((first.weekday(),))]
    if first == today and over_for_today and not timing.start:
        first += timedelta(7 if named else 1)
    return _periodic(count * 7 if in_weeks else count, first, weekdays_of(timing), named)


def _periodic(step: int, first: date, weekdays: tuple[int, ...], named: bool) -> list[s.Days]:
    """Every `step` days from `first`, or from each weekday's next date if those were `named`."""
    starts = [first + timedelta((x - first.weekday()) % 7) for x in weekdays] if named else [first]
    return [s.Periodic(step, "day", start) for start in starts]


def _every_month(timing: Timing, given: Day, today: date) -> list[s.Days]:
    if nths := sorted({day.nth for day in timing.days if day.nth and day.weekday is not None}):
        weekdays = weekdays_of(timing)
        groups = [weekdays] if weekdays == s.WORKDAYS else [(day,) for day in weekdays]
        return [s.MonthlyNth(nth, group) for nth in nths for group in groups]
    numbers = [day.day or date_of(day, today, ask=False).day for day in timing.days or (given,)]
    if max(numbers) > 31:
        raise Question(Gap.DAY, "no_such_date")
    numbers = sorted(set(numbers))
    return [s.MonthlyDays(tuple(numbers)) if numbers[1:] else s.Monthly(numbers[0])]


def earlier(days: s.Days, count: int) -> s.Days:
    """The days that come `count` days before these."""
    match days:
        case _ if not count:
            return days
        case s.OnDate(day):
            return s.OnDate(day - timedelta(count))
        case s.Weekly(weekdays):
            return s.Weekly(tuple(sorted((day - count) % 7 for day in weekdays)))
        case s.Periodic(_, "day", start):
            return replace(days, start=start - timedelta(count))
        case s.Monthly(day) if day < 29 and 0 <= day - count < 29:
            return s.Monthly(day - count or 31)
        case s.Yearly(month, day):
            before = date(2004, month, day) - timedelta(count)
            return s.Yearly(before.month, before.day)
        case _ if count == 1:
            return s.DayBefore(days)
        case s.Periodic(_, _, start):
            return replace(days, start=start - timedelta(count))
    raise Question(Gap.DAY, "which_monthday")


def season_of(terms: Terms, home: Home) -> s.Season | None:
    ends = terms.season
    if terms.season_named:
        southern = (home.latitude or 0) < 0
        shift = 6 if southern else 0
        months = table("lexicon")["seasons"][terms.season_named]
        ends = tuple(Day(month=(month + shift - 1) % 12 + 1) for month in months)
    if not ends:
        return None
    first, last = ends
    try:
        start = date(2004, first.month or 0, first.day or 1)
        month = last.month or 0
        end = date(2004, month, last.day or calendar.monthrange(2004, month)[1])
    except ValueError:
        raise Question(Gap.IMPOSSIBLE, "no_such_date") from None
    return s.Season((start.month, start.day), (end.month, end.day))
