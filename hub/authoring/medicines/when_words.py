"""Reads the days and times in a sentence about medicines: "tonight", "at 7", "next Monday"."""

import re
from dataclasses import replace
from datetime import date, datetime, timedelta

from hub.authoring.medicines.request import NIGHT_ENDS, NOON, When
from hub.authoring.medicines.tokens import (
    Language,
    Token,
    Unclear,
    only,
)
from hub.authoring.reading.vocabulary import is_japanese
from hub.home.model import HOUR


def names_a_time(text: str) -> bool:
    """Whether words such as "the evening metformin" pick out a time or a day."""
    language = Language("ja" if is_japanese(text) else "en")
    _, tokens = language.tokenise(language.normalise(text), (), "")
    return any(token.name in ("DAY", "DAYPART", "PART", "WEEK", "CLOCK") for token in tokens)


def names_another_day(text: str) -> bool:
    """Whether a text names any day but today."""
    language = Language("ja" if is_japanese(text) else "en")
    _, tokens = language.tokenise(language.normalise(text), (), "")
    days = (token.words for token in tokens if token.name in ("DAY", "DAYPART", "WEEK"))
    return any(not language.fits("today", day) for day in days)


def read_when(tokens: list[Token], language: Language, now: datetime, is_past: bool) -> When:
    part = language.look_up("parts", only(tokens, "PART", "DAYPART")) or ""
    seconds = _clock(only(tokens, "CLOCK"), language)
    in_part = tuple(second for second in seconds if When(part=part).has_time_of_day(second))
    if seconds and not in_part:
        raise Unclear
    when = When(part=part, seconds=in_part)
    today = now.date()
    if not (words := only(tokens, "DAY", "DAYPART", "WEEK")):
        return when
    if only(tokens, "WEEK"):
        monday = today - timedelta(today.weekday())
        is_next = language.fits("next", words)
        return replace(when, day=monday + timedelta(7) if is_next else monday, days=7)
    day = _day(words, language, today, is_past)
    if part == "night" and day == today and now.hour * HOUR < NIGHT_ENDS:
        return replace(when, day=day - timedelta(1), may_be_next_night=True)
    return replace(when, day=day)


def read_ago(words: str, language: Language) -> int | None:
    if not words:
        return None
    if language.fits("half_an_hour", words):
        return HOUR // 2
    count = next(iter(language.numbers_in(words)), 1)
    return count * (HOUR if language.fits("hours", words) else 60)


def further_days(
    tokens: list[Token], first: date | None, language: Language, today: date
) -> tuple[date, ...]:
    """The days after the first. On a Wednesday, that of "Tuesday and Wednesday" is next week's."""
    days = (_day(token.words, language, today, is_past=False) for token in tokens)
    return tuple(day + timedelta(7) if first and day < first else day for day in days)


def as_clock(token: Token) -> Token:
    return replace(token, name="CLOCK") if token.name == "NUMBER" else token


def _clock(words: str, language: Language) -> tuple[int, ...]:
    if not words:
        return ()
    if language.fits("noon", words):
        return (NOON,)
    hour, minute = [*language.numbers_in(words), 0][:2]
    if language.fits("half_past", words):
        minute = 30
    is_afternoon, is_forenoon = language.fits("afternoon", words), language.fits("forenoon", words)
    if hour > 23 or minute > 59 or (hour > 12 and is_forenoon):
        raise Unclear
    early = hour % 12 * HOUR + minute * 60
    if is_afternoon or hour > 12:
        return (early + NOON,)
    return (early,) if is_forenoon else (early, early + NOON)


def _day(words: str, language: Language, today: date, is_past: bool) -> date:
    """The date of "tomorrow", "Monday" or "15 January". It is the nearest on the side meant."""
    weekdays, months = language.words["weekdays"], language.words["months"]
    weekday = next((n for n, name in enumerate(weekdays) if name in words), None)
    if weekday is not None:
        ahead = (weekday - today.weekday()) % 7
        if language.fits("next", words):
            is_of_next_week = language.code == "ja"  # 来週 names the week, and "next" the day.
            ahead = weekday - today.weekday() + 7 if is_of_next_week else ahead or 7
        elif language.fits("last", words) or (is_past and ahead):
            ahead -= 7
        return today + timedelta(ahead)
    if numbers := [int(x) for x in re.findall(r"\d+", words)]:
        month = next((n for n, name in enumerate(months, 1) if name in words), numbers[0])
        dates = (date(today.year + n, month, numbers[-1]) for n in (-1, 0, 1))
        return min(dates, key=lambda day: abs(day - today))
    return today + timedelta(language.look_up("days_ahead", words))
