"""A request's times as a moment of the `when` language."""

from datetime import date, datetime, timedelta
from typing import Any

from hub.authoring import clock, days
from hub.authoring.days import ONE_DAY
from hub.authoring.event import either
from hub.authoring.grammar import Features
from hub.authoring.request import DAY, Unclear, seconds_in
from hub.home.model import HOUR, Home
from hub.home.times import DAY_S, second_of_day
from hub.triggers import calendar
from hub.triggers import syntax as s

SOON_S = 30 * 60
# A shorter countdown is kept to the second.
WHOLE_MINUTES_FROM_S = 20 * 60
Times = list[tuple[int, s.TimeOfDay]]  # Each with how many days after the day named it falls.


def interval_of(timing: Features) -> int | None:
    if "hourly" in timing:
        return HOUR
    return seconds_in(timing["interval"]) if "interval" in timing else None


def limit_keys(timing: Features, today: date) -> dict[str, Any]:
    start, end = _limits(timing, today)
    keys = {"start_date": start if start and start > today else None, "end_date": end}
    return {key: day for key, day in keys.items() if day}


def _limits(timing: Features, today: date) -> tuple[date | None, date | None]:
    """The first and last day of something that repeats."""
    start, end = (
        next(iter(days.dates_in(timing.get(key, {}) | {"this": True}, today)), None)
        for key in ("start", "end")
    )
    if "lasting" in timing:
        if seconds_in(timing["lasting"]) < DAY_S:
            raise Unclear("when", "until_when")
        end = days.later(start or today, timing["lasting"]) - ONE_DAY
    if "period" in timing and "week" in timing:
        monday = today + timedelta(days=7 * timing["week"] - today.weekday())
        start, end = max(today, monday), monday + timedelta(days=6)
    if end and end < (start or today):
        raise Unclear("day", "date_passed", day=end)
    return start, end


def timed(timing: Features, home: Home, now: datetime, *, exact: bool) -> tuple[s.Moment, bool]:
    """The moment, and whether it comes only once. `exact` keeps a deadline as it is, for a check
    that is to be made at that time."""
    if "period" not in timing:
        if "recurring" in timing and "weekdays" in timing:
            timing = timing | {"period": "week"}
        elif timing.keys() & {"lasting", "except", "end"}:
            timing = timing | {"period": "day"}
        elif timing.keys() & {"recurring", "start"}:
            raise Unclear("period", "how_often")
    if "wait" in timing and seconds_in(timing["wait"]) < DAY_S:
        return _countdown(timing, now), True
    if "period" in timing:
        return _repeating(timing, home, now, exact), False
    due = _single(timing, home, now, exact)
    by_day = {day: tuple(at for other, at in due if other == day) for day, _ in due}
    return either([s.Schedule(s.OnDate(day), at) for day, at in by_day.items()]), len(due) == 1


def _countdown(timing: Features, now: datetime) -> s.Moment:
    if timing.keys() & ({"clocks", "period"} | DAY - {"offset"}) or timing.get("offset"):
        raise Unclear("when", "what_time")
    wait = seconds_in(timing["wait"]) + clock.shift_of(timing)
    if wait <= 0:
        raise Unclear("when", "time_passed")
    stamp = now.timestamp() + wait
    stamp = round(stamp / 60) * 60 if wait >= WHOLE_MINUTES_FROM_S else stamp
    due = datetime.fromtimestamp(stamp, now.tzinfo)
    return s.Schedule(s.OnDate(due.date()), (s.TimeOfDay(int(second_of_day(due))),))


def _times(timing: Features, home: Home, now: datetime, exact: bool) -> Times:
    shift = clock.shift_of(timing)
    if sun := clock.sun_of(timing):
        return [(0, s.TimeOfDay(shift, sun))]
    seconds = clock.seconds_of(timing, home, now)
    if "eve" in timing:  # "The night before my flight at 6"
        seconds = [home.times.evening_at]
    if timing.get("deadline") in ("by", "before") and not exact and not shift:
        shift = -clock.BEFORE_DEADLINE_S
    if len(seconds) < timing.get("times", 0):
        raise Unclear("when", "which_times")
    return [((at + shift) // DAY_S, s.TimeOfDay((at + shift) % DAY_S)) for at in seconds]


def _repeating(timing: Features, home: Home, now: datetime, exact: bool) -> s.Moment:
    start = _limits(timing, now.date())[0]
    every_week = {key: value for key, value in timing.items() if key != "week"}
    choices = days.recurrence(every_week, now.date(), start)
    if not (times := _times(timing, home, now, exact)):
        raise Unclear("when", "what_time")
    over_for_today = all(at.seconds <= second_of_day(now) and not at.sun for _, at in times)
    if timing["period"] == "day" and over_for_today and not start:  # "Every other day at 6 am"
        choices = days.recurrence(every_week, now.date(), now.date() + ONE_DAY)
    moments = []
    for over in sorted({over for over, _ in times}):
        at = sorted({when for other, when in times if other == over}, key=lambda t: t.seconds)
        moved = over - ("day_before" in timing)
        moments += [s.Schedule(_moved(choice, moved), tuple(at)) for choice in choices]
    return either(moments)


def _moved(choice: s.Days, by: int) -> s.Days:
    match choice:
        case _ if not by:
            return choice
        case s.Weekly(weekdays):
            return s.Weekly(tuple(sorted((day + by) % 7 for day in weekdays)))
        case s.Periodic(count, unit, start):
            return s.Periodic(count, unit, start + by * ONE_DAY)
        case s.Monthly(day) if 0 <= day + by <= 28:
            return s.Monthly(day + by or 31)
        case s.Yearly(month, day):
            moved = date(2000, month, day) + by * ONE_DAY
            return s.Yearly(moved.month, moved.day)
    raise Unclear("day", "which_monthday")


def _single(
    timing: Features, home: Home, now: datetime, exact: bool
) -> list[tuple[date, s.TimeOfDay]]:
    today = now.date()
    dates = days.dates_in(timing, today)
    if dates and dates[-1] < today:
        raise Unclear("day", "date_passed", day=dates[-1])
    if not (times := _times(timing, home, now, exact)):
        if len(dates) == 1:
            raise Unclear("when", "what_time_on", day=dates[0])
        raise Unclear("when", "what_time" if dates else "when")
    if not dates and "lead" in timing and seconds_in(timing["lead"]) >= DAY_S:
        raise Unclear("day", "no_calendar")

    def due(dates: list[date]) -> list[tuple[date, s.TimeOfDay]]:
        pairs = [(day + over * ONE_DAY, at) for day in dates for over, at in times]
        return [(day, at) for day, at in pairs if calendar.on_day(at, day, home) > now.timestamp()]

    soonest = today if due([today]) else today + ONE_DAY
    if "doubted" in timing and dates and dates[0] != soonest:
        raise Unclear("day", "which_of_days", day=soonest, other=dates[0])
    # With no day named, each time is the next of its kind.
    found = due(dates) if dates else due([today, today + ONE_DAY])[: len(times)]
    still = dates in ([], [today]) and soonest > today and _still_in_time(timing, home, now)
    if still:
        return [(today, still)]
    if not found and "offset" not in timing:
        found = due(days.dates_in(timing, today, past_today=True) or [soonest])
    if not found:
        raise Unclear("when", "time_passed")
    return found


def _still_in_time(timing: Features, home: Home, now: datetime) -> s.TimeOfDay | None:
    """ "This evening", said at eight, is later this evening; "by 5", said at 16:50, is at five."""
    if clock.sun_of(timing) or "lead" in timing:
        return None
    second = second_of_day(now)
    if "clocks" in timing or "anchor" in timing:
        named = clock.seconds_of(timing, home, now)[0]
        return s.TimeOfDay(named) if second < named < DAY_S else None
    soon = int(second + SOON_S) // 300 * 300
    if "offset" in timing and "part" in timing and getattr(home.times, timing["part"]).holds(soon):
        return s.TimeOfDay(soon) if soon < DAY_S else None
    return None
