"""The stretch of time that a question is about."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from hub.authoring.intent import Day, Timing
from hub.authoring.planning import clocks, days
from hub.authoring.turn import Turn
from hub.home.times import DAY_S, instant


class Span(NamedTuple):
    since: float
    until: float
    words: str


def when_said(at: datetime, turn: Turn) -> str:
    local = at.astimezone(turn.home.timezone)
    return turn.words("at_time" if local.date() == turn.local.date() else "on_day_at", at=local)


def span_of(day: date, timing: Timing, turn: Turn) -> Span:
    start, end = 0, DAY_S
    words = turn.words("today") if day == turn.local.date() else turn.words("on_day", day=day)
    if timing.parts:
        start, end = clocks.hours_of(timing.parts[0], turn.home, today=True)
        if end <= start:
            end += DAY_S
        words = turn.words(f"in_the_{timing.parts[0]}", day=words)
    since, until = (instant(day, second, turn.home.timezone) for second in (start, end))
    return Span(since, until, words)


def past_day(timing: Timing, turn: Turn) -> date:
    """ "On Thursday" is the last one."""
    today, day = turn.local.date(), next(iter(timing.days), Day(ahead=0))
    if day.day is not None:
        found = days.date_of(
            Day(day=day.day, month=day.month), today - timedelta(364 if day.month else 27)
        )
        return min(found, today)
    if day.weekday is not None:
        days_ago = (today.weekday() - day.weekday) % 7
        if days_ago == 0 and day.weeks == -1:
            days_ago = 7
        return today - timedelta(days=days_ago)
    return today + timedelta(day.ahead or 0)
