"""The parts that every timetable has: its lengths of time, its hours, its first and last day."""

from dataclasses import dataclass
from datetime import date, timedelta

from hub.authoring.intent import Period, Timing
from hub.authoring.planning import days
from hub.authoring.planning.question import Gap, Question
from hub.home.times import DAY_S, LONGEST_S
from hub.triggers import syntax as s

DAILY = Period(1, "day")
Slot = tuple[int, s.TimeOfDay]  # So many days before the occasion, at this time.


@dataclass(frozen=True)
class Timetable:
    moment: s.Moment
    once: bool = False
    first_day: date | None = None
    last_day: date | None = None
    count: int | None = None  # Of the doses in a course.


def checked(seconds: int) -> int:
    if not 1 <= seconds <= LONGEST_S:
        raise Question(Gap.WHEN, "out_of_range")
    return seconds


def either(moments: list[s.Moment]) -> s.Moment:
    return moments[0] if len(moments) == 1 else s.Either(tuple(moments))


def limits(timing: Timing, today: date, over: bool = False) -> tuple[date | None, date | None]:
    """The first and last day. "For seven days" is seven, so it begins tomorrow if today is over."""
    dated = [day for day in timing.days if day.weekday is None and day.ahead]
    start = timing.start or (dated[0] if dated and timing.every == DAILY else None)
    first = days.date_of(start, today, ask=False) if start else None
    last = days.last_date_of(timing.end, today) if timing.end else None
    if timing.for_days and not last:
        length = checked(timing.for_days * DAY_S) // DAY_S
        soonest = today + timedelta(days=1) if over else today
        last = (first or soonest) + timedelta(length - 1)
    return (first if first != today else None), last


def confined(
    hours: tuple[s.TimeOfDay, s.TimeOfDay] | None, weekdays: tuple[int, ...]
) -> list[s.State]:
    some = weekdays if weekdays != s.EVERY_DAY else None
    if hours:
        return [s.Between(start=hours[0], end=hours[1], weekdays=some)]
    return [s.OnWeekdays(some)] if some else []
