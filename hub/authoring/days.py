"""The days that a request names."""

from calendar import monthrange
from datetime import date, timedelta

from hub.authoring.grammar import Features
from hub.authoring.request import Unclear, seconds_in
from hub.home.times import DAY_S
from hub.triggers import syntax as s

MONTH_S = 30 * DAY_S
ONE_DAY = timedelta(days=1)


def weekdays_in(timing: Features) -> tuple[int, ...]:
    if "first_weekday" in timing:
        first, last = timing["first_weekday"], timing["last_weekday"]
        days = {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    else:
        days = set(s.WEEKEND if "weekend" in timing else timing.get("weekdays", ()))
    if "except" in timing:
        days = (days or set(s.EVERY_DAY)) - set(weekdays_in(timing["except"]))
        if not days:
            raise Unclear("when", "which_day")
    return tuple(sorted(days))


def dates_in(timing: Features, today: date, *, past_today: bool = False) -> list[date]:
    """The dates named, if any. `past_today` says that today's time for it has gone by."""
    found = _named(timing, today, today + past_today * ONE_DAY)
    if "wait" in timing and seconds_in(timing["wait"]) >= DAY_S:
        found = [later(day, timing["wait"]) for day in found or [today]]
    weekdays = (
        timing["weekdays"] if "weekdays" in timing and "period" not in timing else s.EVERY_DAY
    )
    if any(day.weekday() not in weekdays for day in found):
        raise Unclear("day", "not_that_weekday", day=found[0])
    if "day_before" in timing:
        found = [day - ONE_DAY for day in found]
    return found


def later(day: date, span: Features) -> date:
    seconds = seconds_in(span)
    if all(piece["unit"] >= MONTH_S for piece in span["pieces"]):
        return _in_month(day.year, day.month + round(seconds / (365 * DAY_S) * 12), day.day)
    return day + timedelta(days=seconds // DAY_S)


def _named(timing: Features, today: date, first: date) -> list[date]:
    if "written" in timing:
        timing = timing | _written(timing["written"])
    if "monthday" in timing:
        day = _by_calendar(timing, today, first)
        if "offset" in timing and day != (other := today + timing["offset"] * ONE_DAY):
            raise Unclear("day", "which_of_days", day=other, other=day)
        return [day]
    if "offset" in timing:
        return [today + timing["offset"] * ONE_DAY]
    if "weekdays" not in timing and "first_weekday" not in timing:
        if timing.keys() & {"week", "months", "month", "weekend"}:
            raise Unclear("day", "which_day")
        return []
    if timing.keys() & {"nth", "months", "month"}:
        raise Unclear("day", "which_date")
    monday = today - today.weekday() * ONE_DAY
    found = []
    for weekday in weekdays_in(timing):
        if "week" in timing:
            found.append(monday + (7 * timing["week"] + weekday) * ONE_DAY)
            continue
        origin = today + ONE_DAY if "next" in timing else first
        day = origin + (weekday - origin.weekday()) % 7 * ONE_DAY
        if (
            day == today
            and len(weekdays_in(timing)) == 1
            and not timing.keys() & {"this", "period"}
        ):
            raise Unclear("day", "which_of_days", day=day, other=day + 7 * ONE_DAY)
        if "next" in timing and day < monday + 7 * ONE_DAY:
            # Said on a Wednesday, "next Friday" is two days off to some people and nine to others.
            if day - today > ONE_DAY:
                raise Unclear("day", "which_of_days", day=day, other=day + 7 * ONE_DAY)
            day += 7 * ONE_DAY
        found.append(day + timing.get("weeks_on", 0) * 7 * ONE_DAY)
    return sorted(found)


def _written(text: str) -> Features:
    if "-" in text:
        return dict(zip(("year", "month", "monthday"), map(int, text.split("-")), strict=True))
    first, second, *year = map(int, text.split("/"))
    if first != second and max(first, second) <= 12:
        raise Unclear("day", "ambiguous_date", text=text)
    found = {"month": min(first, second), "monthday": max(first, second)}
    return found | ({"year": year[0] % 100 + 2000} if year else {})


def _by_calendar(timing: Features, today: date, first: date) -> date:
    day = timing["monthday"]
    if not 1 <= day <= 31:
        raise Unclear("day", "no_such_date")
    if "month" not in timing:
        month = today.month + timing.get("months", 0)
        found = _in_month(today.year, month, day)
        return found if found >= first else _in_month(today.year, month + 1, day)
    years = [timing["year"]] if "year" in timing else range(today.year, today.year + 9)
    for year in years:
        try:
            found = date(year, timing["month"], day)
        except ValueError:
            continue
        if found >= first or "year" in timing:
            return found
    raise Unclear("day", "no_such_date")


def _in_month(year: int, month: int, day: int) -> date:
    years, month = divmod(month - 1, 12)
    return date(year + years, month + 1, min(day, monthrange(year + years, month + 1)[1]))


def recurrence(timing: Features, today: date, start: date | None) -> list[s.Days]:
    """The days of a request that repeats. `start` is the first day that it may be."""
    period, count = timing["period"], timing.get("count", 1)
    weekdays = weekdays_in(timing)
    origin = start or today
    if period == "unknown":
        raise Unclear("period", "how_often")
    if period == "day" and count == 1:
        return [s.Weekly(weekdays or s.EVERY_DAY)]
    if period == "day":
        return [s.Periodic(count, "day", next(iter(dates_in(timing, today)), origin))]
    if period == "week":
        given = [] if weekdays else dates_in(timing, today) or ([start] if start else [])
        weekdays = weekdays or tuple(day.weekday() for day in given)
        if not weekdays and count == 1:
            raise Unclear("day", "which_weekday")
        if count == 1:
            return [s.Weekly(weekdays)]
        firsts = [origin + (day - origin.weekday()) % 7 * ONE_DAY for day in weekdays]
        return [s.Periodic(7 * count, "day", day) for day in given or firsts or [origin]]
    if period == "month" and timing.get("nth") in s.ORDINALS.values() and count == 1:
        return [s.MonthlyNth(timing["nth"], weekdays)]
    first = next(iter(dates_in(timing, today)), start) if not weekdays else None
    if first is None:
        raise Unclear("day", "which_monthday" if period == "month" else "which_date")
    if period == "year":
        return [s.Yearly(first.month, first.day)]
    if count > 1:
        return [s.Periodic(count, "month", first)]
    return [s.Monthly(timing.get("monthday", first.day))]
