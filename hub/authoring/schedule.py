"""A request's times as a moment of the `when` language."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from hub.authoring import clock, days
from hub.authoring.grammar import Features
from hub.authoring.request import DAY, Unclear, seconds_in
from hub.home.model import HOUR, Home
from hub.home.times import DAY_S, Window, instant, second_of_day
from hub.triggers import calendar
from hub.triggers import syntax as s

SOON_S = 30 * 60


@dataclass
class Timed:
    moment: s.Moment
    once: bool


def either(moments: list[s.Moment]) -> s.Moment:
    return moments[0] if len(moments) == 1 else s.Either(tuple(moments))


def interval_of(timing: Features) -> int | None:
    return (
        HOUR
        if "hourly" in timing
        else ("interval" in timing and seconds_in(timing["interval"])) or None
    )


def limits(timing: Features, today: date) -> tuple[date | None, date | None]:
    """The first and last day of something that repeats."""
    start, end = (
        next(iter(days.dates_in(timing[key], today)), None) if key in timing else None
        for key in ("start", "end")
    )
    if "lasting" in timing:
        if seconds_in(timing["lasting"]) < DAY_S:
            raise Unclear("when", "until_when")
        end = days.later(start or today, timing["lasting"]) - days.ONE_DAY
    if "period" in timing and "week" in timing:
        monday = today + timedelta(days=7 * timing["week"] - today.weekday())
        start, end = max(today, monday), monday + timedelta(days=6)
    if end and end < (start or today):
        raise Unclear("day", "date_passed", day=end)
    return start, end


def timed(timing: Features, home: Home, now: datetime, *, exact: bool = False) -> Timed:
    """`exact` keeps a deadline as it is, for a check that is to be made at that time."""
    if "recurring" in timing and "period" not in timing:
        if "weekdays" not in timing:
            raise Unclear("period", "how_often")
        timing = timing | {"period": "week"}
    if "lasting" in timing and "period" not in timing:
        timing = timing | {"period": "day"}
    if "start" in timing and "period" not in timing:
        raise Unclear("period", "how_often")
    if "wait" in timing and seconds_in(timing["wait"]) < DAY_S:
        return _countdown(timing, now)
    if "period" in timing:
        return _repeating(timing, home, now, exact)
    return _single(timing, home, now, exact)


def _countdown(timing: Features, now: datetime) -> Timed:
    if (
        timing.keys() & {"clocks", "period"}
        or timing.keys() & DAY - {"offset"}
        or timing.get("offset")
    ):
        raise Unclear("when", "what_time")
    wait = seconds_in(timing["wait"]) + clock.shift_of(timing)
    if wait <= 0:
        raise Unclear("when", "time_passed")
    stamp = now.timestamp() + wait
    due = datetime.fromtimestamp(round(stamp / 60) * 60 if wait >= 20 * 60 else stamp, now.tzinfo)
    return Timed(s.Schedule(s.OnDate(due.date()), (s.TimeOfDay(int(second_of_day(due))),)), True)


def _times(
    timing: Features, home: Home, now: datetime, exact: bool
) -> list[tuple[int, s.TimeOfDay]]:
    """Each time of day, with how many days after the day named it falls."""
    shift = clock.shift_of(timing)
    if sun := clock.sun_of(timing):
        return [(0, s.TimeOfDay(shift, sun))]
    seconds = clock.seconds_of(timing, home, now)
    if "eve" in timing and "clocks" in timing:
        seconds = [home.times.evening_at]
    if timing.get("deadline") in ("by", "before") and not exact and not shift:
        shift = -clock.BEFORE_DEADLINE_S
    if len(seconds) < timing.get("times", 0):
        raise Unclear("when", "which_times")
    return [(over, s.TimeOfDay(at)) for over, at in (divmod(at + shift, DAY_S) for at in seconds)]


def _repeating(timing: Features, home: Home, now: datetime, exact: bool) -> Timed:
    today = now.date()
    start = limits(timing, today)[0]
    plain = {key: value for key, value in timing.items() if key != "week"}
    choices = days.recurrence(plain, today, start)
    times = _times(timing, home, now, exact)
    if not times:
        raise Unclear("when", "what_time")
    moments: list[s.Moment] = []
    for over in sorted({over for over, _ in times}):
        at = tuple(sorted({when for o, when in times if o == over}, key=lambda t: t.seconds))
        moments += [s.Schedule(_moved(d, over - ("day_before" in timing)), at) for d in choices]
    return Timed(either(moments), False)


def _moved(choice: s.Days, by: int) -> s.Days:
    match choice:
        case _ if not by:
            return choice
        case s.Weekly(weekdays):
            return s.Weekly(tuple(sorted((day + by) % 7 for day in weekdays)))
        case s.Periodic(count, unit, start):
            return s.Periodic(count, unit, start + by * days.ONE_DAY)
        case s.Monthly(day) if 1 <= day + by <= 28 or day + by == 0:
            return s.Monthly(day + by or 31)
        case s.Yearly(month, day):
            moved = date(2028, month, day) + by * days.ONE_DAY
            return s.Yearly(moved.month, moved.day)
    raise Unclear("day", "which_monthday")


def _single(timing: Features, home: Home, now: datetime, exact: bool) -> Timed:
    today, stamp = now.date(), now.timestamp()
    dates = days.dates_in(timing, today)
    times = _times(timing, home, now, exact)
    if not times:
        if dates and dates[-1] < today:
            raise Unclear("day", "date_passed", day=dates[-1])
        raise Unclear(
            "when",
            "what_time_on" if len(dates) == 1 else "what_time" if dates else "when",
            day=dates[0] if dates else None,
        )

    def due(dates: list[date]) -> list[tuple[date, s.TimeOfDay]]:
        pairs = [(day + over * days.ONE_DAY, at) for day in dates for over, at in times]
        return [(day, at) for day, at in pairs if calendar.on_day(at, day, home) > stamp]

    if (
        "doubted" in timing
        and dates
        and dates[0] != (usual := today + days.ONE_DAY * (not due([today])))
    ):
        raise Unclear("day", "which_of_days", day=usual, other=dates[0])
    if not dates and "lead" in timing and seconds_in(timing["lead"]) >= DAY_S:
        raise Unclear("day", "no_calendar")
    found = due(dates or [today])
    if not found and (still := _still_in_time(timing, dates, home, now)):
        found = [(today, still)]
    if not found and "offset" not in timing:
        found = due(days.dates_in(timing, today, past_today=True) or [today + days.ONE_DAY])
    if not found:
        raise Unclear("when", "time_passed")
    by_day = {day: tuple(at for other, at in found if other == day) for day, _ in found}
    moments: list[s.Moment] = [s.Schedule(s.OnDate(day), at) for day, at in by_day.items()]
    return Timed(either(moments), len(found) == 1)


def _still_in_time(
    timing: Features, dates: list[date], home: Home, now: datetime
) -> s.TimeOfDay | None:
    """ "This evening", said at eight, is later this evening; "by 5", said at 16:50, is at five."""
    second = second_of_day(now)
    if dates not in ([], [now.date()]) or clock.sun_of(timing) or "lead" in timing:
        return None
    if "clocks" in timing or "anchor" in timing:
        named = clock.seconds_of(timing, home, now)[0]
        ahead = instant(now.date(), named, home.timezone) > now.timestamp()
        return s.TimeOfDay(named) if ahead and named < DAY_S else None
    soon = int(second + SOON_S) // 300 * 300
    if dates and "part" in timing:
        window: Window = getattr(home.times, timing["part"])
        return s.TimeOfDay(soon) if window.holds(soon) and soon < DAY_S else None
    return None
