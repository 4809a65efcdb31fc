"""Durations, clock times and dates, as people write them and as we print them."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple

from hub.home.problems import Mistake, quoted

DAY_S = 86400
STILL_S = 14 * 3600  # Longer than anyone sleeps.
LONGEST_S = 3660 * DAY_S
UNITS = {
    word: seconds
    for seconds, words in {
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        DAY_S: "d day days",
        7 * DAY_S: "week weeks",
    }.items()
    for word in words.split()
}
_MONTHS = re.findall(
    r"\w+", "january february march april may june july august september october november december"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_PART = re.compile(r"\s*(\d{1,9}(?:\.\d{1,6}|,\d{1,2})?)\s*([a-z]+)\.?", re.ASCII)
_CLOCK = re.compile(r"(\d{1,2})(?:[:.](\d\d)(?::(\d\d))?)?\s*(?:([ap])\.?m\.?)?", re.ASCII)


class Window(NamedTuple):
    """A part of every day, in seconds from midnight. It may run across midnight."""

    start: int
    end: int

    def holds(self, second: float) -> bool:
        """Whether a second of the day lies in the window. The end is not included."""
        if self.start < self.end:
            return self.start <= second < self.end
        return second >= self.start or second < self.end

    def __str__(self) -> str:
        return f"{clock_text(self.start)}-{clock_text(self.end)}"


def read_duration(value: object) -> int:
    """Seconds, from "10 min", "10min", "1 h 30 min" or "1.5 hours"."""
    text = " ".join(str(value).lower().split())
    total = 0.0
    at = 0
    while (part := _PART.match(text, at)) and part[2] in UNITS:
        total += float(part[1].replace(",", ".")) * UNITS[part[2]]
        at = part.end()
    if not at or at < len(text):
        vague = ":" in text or text.replace(".", "", 1).isdigit()
        cause = "is ambiguous without units" if vague else "is not a duration"
        raise Mistake(f'{quoted(value)} {cause}. Write it like "20 s", "10 min" or "3 h".')
    if not 1 <= total <= LONGEST_S:
        raise Mistake(f"{quoted(value)} is out of range. Give between 1 s and 10 years.")
    return round(total)


def largest_unit(seconds: float) -> tuple[int, str]:
    """A duration as a whole number of days, h, min or s."""
    whole = round(seconds)
    for size, unit in ((DAY_S, "day"), (3600, "h"), (60, "min")):
        if whole and whole % size == 0:
            return whole // size, unit
    return whole, "s"


def duration_text(seconds: float) -> str:
    """The exact duration, as `when` and the other files write it."""
    count, unit = largest_unit(seconds)
    if unit == "day" and count > 1:
        unit = "days"
    return f"{count} {unit}"


def rough_duration(seconds: float) -> str:
    """A measured duration, rounded down as a person would say it."""
    whole = int(seconds)
    if whole < 120:
        return duration_text(whole)
    if whole >= 2 * DAY_S:
        return f"{whole // DAY_S} days"
    hours, minutes = divmod(whole // 60, 60)
    return f"{hours} h {minutes} min" if hours > 1 and minutes else duration_text(whole // 60 * 60)


def read_clock(value: object) -> int:
    """Seconds from midnight, from "19:30", "7:30pm", "7 pm" or "noon"."""
    text = str(value).strip().lower()
    text = {"noon": "12:00", "midnight": "00:00", "24:00": "00:00"}.get(text, text)
    found = _CLOCK.fullmatch(text)
    if found and (found[2] or found[4]):
        hour, minute, second = (int(part or 0) for part in found.groups()[:3])
        fits = 1 <= hour <= 12 if found[4] else hour < 24
        if fits and minute < 60 and second < 60:
            if found[4] == "a":
                hour %= 12
            elif found[4] == "p":
                hour = hour % 12 + 12
            return hour * 3600 + minute * 60 + second
    raise Mistake(f'{quoted(value)} is not a time of day. Write it like "19:30" or "7:30pm".')


def clock_text(second: float) -> str:
    """Seconds from midnight as "19:30", or as "19:30:05" if there are odd seconds."""
    minutes, rest = divmod(int(second), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{rest:02}" if rest else "")


def read_window(value: object) -> Window:
    """A part of the day, from "22:00-07:00", "10 pm to 7 am" or "22-07"."""
    ends = re.split(r"[-–—]|\bto\b", str(value).lower())
    if len(ends) != 2:
        raise Mistake(f'{quoted(value)} is not a part of the day. Write it like "22:00-07:00".')
    if re.fullmatch(r"\s*\d\d\s*", ends[0]) and re.fullmatch(r"\s*\d\d\s*", ends[1]):
        ends = [f"{end.strip()}:00" for end in ends]
    window = Window(start=read_clock(ends[0]), end=read_clock(ends[1]))
    if window.start == window.end:
        raise Mistake(f"{quoted(value)} ends when it starts. Give two different times.")
    return window


def read_date(value: object) -> date:
    """From "2027-01-13", "13 Jan 2027", "January 13, 2027", "13.01.2027" or "1/13/2027"."""
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b( of)?", "", str(value).strip().lower()[:40])
    words = re.findall(r"[^\s,./年月日-]+", text)
    days = set()
    if len(words) == 3:
        a, b, c = words
        orders = [(a, b, c)] if len(a) == 4 and a.isdigit() else [(c, b, a), (c, a, b)]
        for year, month, day in orders:
            named = [n for n, name in enumerate(_MONTHS, 1) if name.startswith(month)]
            with suppress(ValueError):
                found = date(int(year), named[0] if named and month[2:] else int(month), int(day))
                if 1971 <= found.year <= 2200:
                    days.add(found)
            if days and re.fullmatch(r"[\d. ]+", text) and "." in text:
                break  # Those who write dots put the day first.
    if len(days) > 1:
        either = f"{min(days)} or {max(days)}"
        raise Mistake(f"{quoted(value)} could be {either}. Write the one you mean, year-month-day.")
    if not days:
        raise Mistake(f"{quoted(value)} is not a date. Write year-month-day, like 2027-01-14.")
    return days.pop()


def instant(day: date, second: float, zone: tzinfo) -> float:
    """The Unix time at which the clocks of `zone` show `second` from midnight on `day`.

    When the clocks go back it is the first of the two, and when they skip it the end of the gap.
    """
    wall = datetime.combine(day, time()) + timedelta(seconds=second)
    while True:
        stamp = wall.replace(tzinfo=zone).timestamp()
        if datetime.fromtimestamp(stamp, zone).replace(tzinfo=None) == wall:
            return stamp
        wall = wall.replace(second=0, microsecond=0) + timedelta(minutes=1)


def second_of_day(local: datetime) -> float:
    """The seconds from midnight that a local time shows on the clock."""
    return local.hour * 3600 + local.minute * 60 + local.second + local.microsecond / 1e6


def local_time(stamp: float, zone: tzinfo) -> datetime:
    """A Unix time as a local time, to the millisecond.

    Its offset is fixed, so that two results compare rightly across a change of the clocks.
    """
    stamp = round(stamp * 1000) / 1000
    return datetime.fromtimestamp(stamp, _fixed_zone(stamp // 900, zone))


@lru_cache(16)
def _fixed_zone(quarter: float, zone: tzinfo) -> tzinfo:
    """The offset of `zone` in one quarter of an hour since 1970. Clocks change only on those."""
    return timezone(datetime.fromtimestamp(quarter * 900, zone).utcoffset() or timedelta())


def iso(stamp: float, zone: tzinfo) -> str:
    """An instant as it is written on the bus and in JSON."""
    local = datetime.fromtimestamp(round(stamp * 1000) / 1000, zone)
    return local.isoformat(timespec="milliseconds" if local.microsecond else "seconds")


def read_instant(text: str, zone: tzinfo, now: float) -> float:
    """An instant from the command line: a full time, "14:10", "yesterday 14:10" or "2 h ago"."""
    words = text.strip().lower()
    if words == "now":
        return now
    if words.endswith(" ago"):
        return now - read_duration(words[:-4])
    try:
        given = datetime.fromisoformat(text.strip().upper())
        if 1971 <= given.year <= 2200:
            return given.replace(tzinfo=given.tzinfo or zone).timestamp()
    except ValueError:
        pass
    today = datetime.fromtimestamp(now, zone).date()
    first, _, rest = words.partition(" ")
    try:
        if first in ("today", "yesterday"):
            day = today - timedelta(days=1) if first == "yesterday" else today
            return instant(day, read_clock(rest or "00:00"), zone)
        if "-" in first:
            return instant(read_date(first), read_clock(rest), zone)
        return instant(today, read_clock(words), zone)
    except Mistake:
        raise Mistake(
            f'{quoted(text)} is not a time. Write it like "2027-01-13 14:10", "14:10", '
            '"yesterday 14:10" or "2 h ago".'
        ) from None


def read_coming_day(text: str, today: date) -> date | None:
    """The day in "today", "tomorrow", "Sunday" or a date. None if the text is no bare day.

    "Sunday", on a Sunday, is in a week.
    """
    word = text.strip().lower()
    if word == "today":
        return today
    if days := _days_named(word, today):
        return days[-1]
    with suppress(Mistake):
        return read_date(text)
    return None


def _days_named(word: str, today: date) -> list[date]:
    """The days, from today to a week on, that "tomorrow", "sunday" or "sun" can mean."""
    week = [today + timedelta(days=ahead) for ahead in range(8)]
    if word == "tomorrow":
        return [week[1]]
    return [day for day in week if word[2:] and _WEEKDAYS[day.weekday()].startswith(word)]


def read_coming(text: str, zone: tzinfo, now: float) -> float:
    """Like `read_instant`, but it looks ahead: "18:00", "tomorrow 9:00", "Sunday" or "in 2 h".

    A day with no time is its beginning. The end of a switch is read by `hub.home.until`.
    """
    first, _, rest = " ".join(text.lower().split()).partition(" ")
    today = datetime.fromtimestamp(now, zone).date()
    if first == "in":
        return now + read_duration(rest)
    if day := read_coming_day(text, today):
        return instant(day, 0, zone)
    if days := _days_named(first, today):
        second = read_clock(rest.removeprefix("at "))
        return next(at for day in days if (at := instant(day, second, zone)) > now)
    with suppress(Mistake):
        second = read_clock(text)
        days = [today, today + timedelta(days=1)]
        return next(at for day in days if (at := instant(day, second, zone)) > now)
    with suppress(Mistake):
        return read_instant(text, zone, now)
    forms = '"18:00", "Sunday 18:00", "tomorrow", "in 2 h" or "2027-01-17 18:00"'
    raise Mistake(f"{quoted(text)} is not a time. Write it like {forms}.")
