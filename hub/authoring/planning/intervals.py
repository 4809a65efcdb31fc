"""A reminder that comes round within a day: "every 20 minutes", "every 8 hours from 6"."""

from dataclasses import replace
from datetime import date, datetime, timedelta

from hub.authoring.intent import Clock, Create, Day, Timing
from hub.authoring.planning import clocks, days
from hub.authoring.planning.question import Gap, Question
from hub.authoring.planning.schedule import Timetable, checked, confined, limits
from hub.home.model import HOUR, Home
from hub.home.times import DAY_S, second_of_day
from hub.triggers import syntax as s

SHORTEST_INTERVAL_S = 10
# From this length on, an interval with a first time keeps to the clock, as doses must.
ANCHORED_FROM_S = 2 * HOUR
MOST_TIMES_LISTED = 24


def at_intervals(create: Create, timing: Timing, home: Home, now: datetime) -> Timetable:
    assert timing.interval
    every = checked(timing.interval)
    if every < SHORTEST_INTERVAL_S:
        raise Question(Gap.WHEN, "too_often")
    if timing.since_done:
        return Timetable(s.Interval(every, since_done=True))
    timing = _with_its_hours(timing, every, home, now)
    first, last = _first_and_last_day(timing, now.date())
    weekdays = days.weekdays_of(timing if timing.every else replace(timing, days=()))
    if timing.clocks:
        if DAY_S % every:
            raise Question(Gap.WHEN, "which_hours")
        start = clocks.times_of(timing, create.hint, home, now)[0].seconds
        count = timing.for_days * (DAY_S // every) or None
        moment = _round_the_clock(start, every, weekdays, first, now)
        return Timetable(moment, False, None, None if count else last, count)
    hours = clocks.window_of(timing, home, now)
    if hours and timing.after and timing.before and (times := _steps_through(hours, every)):
        return Timetable(s.Schedule(s.Weekly(weekdays), times), False, first, last)
    if within := confined(hours, weekdays):
        return Timetable(s.While(s.Interval(every), within[0]), create.once, first, last)
    if timing.for_days and not first and DAY_S % every == 0 and every >= ANCHORED_FROM_S:
        return Timetable(s.Interval(every), count=timing.for_days * DAY_S // every)
    return Timetable(s.Interval(every), create.once, first, last)


def _with_its_hours(timing: Timing, every: int, home: Home, now: datetime) -> Timing:
    """The timing with its start as `after` and its end as `before`, however they were said."""
    if timing.clocks and (timing.before or every < ANCHORED_FROM_S):
        timing = replace(timing, after=timing.clocks[0], clocks=())
    if timing.length and not timing.before:  # "Every 10 minutes for an hour"
        end = int(second_of_day(now) + checked(timing.length)) + 60
        timing = replace(timing, before=Clock(end % DAY_S), days=(Day(ahead=0),))
    if timing.before and not (timing.after or timing.days or timing.every):
        end_of = clocks.times_of(Timing((timing.before,)), None, home, now)[0]
        if end_of.seconds <= second_of_day(now):
            raise Question(Gap.WHEN, "which_hours")
        timing = replace(timing, before=Clock(end_of.seconds), days=(Day(ahead=0),))
    if timing.before and not timing.after and timing.every:
        raise Question(Gap.WHEN, "which_hours")
    return timing


def _first_and_last_day(timing: Timing, today: date) -> tuple[date | None, date | None]:
    first, last = limits(timing, today)
    if timing.days and not timing.every:
        first = days.date_of(timing.days[0], today, ask=False)
        last = last or first  # With an end, the day that was named is only the first.
    return first, last


def _round_the_clock(
    start: int, every: int, weekdays: tuple[int, ...], first: date | None, now: datetime
) -> s.Moment:
    """The same times each day. On the first day, those before `start` are left out."""
    today, second = now.date(), second_of_day(now)
    times = tuple(map(s.TimeOfDay, range(start % every, DAY_S, every)))
    too_late_today = start <= second - every
    begins = first or (today + timedelta(days=1) if too_late_today else today)
    if not any(t.seconds < start and (begins > today or t.seconds > second) for t in times):
        return s.Schedule(s.Weekly(weekdays), times)
    opening = s.Schedule(s.OnDate(begins), tuple(t for t in times if t.seconds >= start))
    return s.Either((opening, s.Schedule(s.Periodic(1, "day", begins + timedelta(1)), times)))


def _steps_through(hours: tuple[s.TimeOfDay, s.TimeOfDay], every: int) -> tuple[s.TimeOfDay, ...]:
    """Each time of "every hour from 8 to 20", both ends included. None if too many to list."""
    start, end = hours
    span = (end.seconds - start.seconds) % DAY_S
    if start.sun or end.sun or span // every >= MOST_TIMES_LISTED:
        return ()
    steps = range(start.seconds, start.seconds + span + 1, every)
    return tuple(s.TimeOfDay(step % DAY_S) for step in steps)
