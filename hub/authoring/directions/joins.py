"""Where one step of a course gives way to the next, so that the doses keep their rhythm."""

from datetime import date, timedelta
from itertools import pairwise

from hub.authoring.directions.clauses import Clause
from hub.authoring.directions.steps import Step
from hub.authoring.directions.times import Span
from hub.authoring.directions.tokens import Unclear
from hub.home.times import DAY_S

_WEEK = 7
_EVERY_WEEKDAY = frozenset(range(_WEEK))
_DAYS_TO_SEE_A_GAP = 400


def cycle_start(clause: Clause, first: date) -> date:
    """The first dose's day, for "every 14 days" in a step that begins on `first`."""
    if clause.weekdays:
        return first + timedelta((min(clause.weekdays) - first.weekday()) % _WEEK)
    return first + timedelta(clause.cycle_offset)


def falls_on(clause: Clause, first: date, day: date) -> bool:
    """Whether a clause of a step that begins on `first` has a dose on `day`."""
    cycle = clause.cycle
    if clause.on_off:
        return (day - first).days % sum(clause.on_off) < clause.on_off[0]
    if clause.monthday:
        is_last_of_month = (day + timedelta(1)).day == 1
        return day.day == clause.monthday or (is_last_of_month and day.day < clause.monthday)
    if cycle and cycle.months:
        months = (day.year - first.year) * 12 + day.month - first.month
        return months % cycle.months == 0 and Span(months=months).after(first) == day
    if cycle and not (cycle.days == _WEEK and clause.weekdays):
        return (day - cycle_start(clause, first)).days % cycle.days == 0
    return day.weekday() in (clause.weekdays or _EVERY_WEEKDAY) - clause.not_on


def next_start(step: Step, first: date, length: Span, following: Step) -> date:
    """The first day of the step that follows `step`, which begins on `first`.

    "On Friday for 4 weeks" counts from the first Friday, and so the next step begins on a Friday.
    "Every 3 days for a week" has a dose on day 7, so a next step like it begins on day 10.
    """
    end = length.after(first)
    if (on_off := step[0].on_off) and following[0].on_off and (end - first).days % sum(on_off):
        raise Unclear("which_days", following[0].words)  # It would begin in mid-cycle.
    days = _days_due(step, first, end)
    due_next = _days_due(step, first, end + timedelta(_DAYS_TO_SEE_A_GAP))
    own_gap = _shortest_gap(due_next)
    if not days or own_gap == 1:
        return end
    horizon = end + timedelta(_DAYS_TO_SEE_A_GAP)
    next_gap = _shortest_gap(_days_due(following, end, horizon))
    if next_gap >= own_gap and len(due_next) > len(days):
        return due_next[len(days)]  # The day on which its own next dose would have come.
    start = max(length.after(days[0]), days[-1] + timedelta(next_gap))
    if own_gap % _WEEK == next_gap % _WEEK == 0:
        start += timedelta((days[-1] - start).days % _WEEK)
    return start


def shortest_gap_s(seconds: list[int]) -> int:
    """The least time between two doses that are due each day at these times."""
    times = sorted(set(seconds)) or [0]
    return min(later - earlier for earlier, later in pairwise([*times, times[0] + DAY_S]))


def _days_due(step: Step, first: date, end: date) -> list[date]:
    days = (first + timedelta(n) for n in range((end - first).days))
    return [day for day in days if any(falls_on(clause, first, day) for clause in step)]


def _shortest_gap(days: list[date]) -> int:
    gaps = ((later - earlier).days for earlier, later in pairwise(days))
    return min(gaps, default=_DAYS_TO_SEE_A_GAP)
