"""The value of one English length of time, clock time, day or period, given its words' keys."""

import re
from dataclasses import replace

from hub.authoring.intent import Clock, Day, Part, Period
from hub.authoring.reading.vocabulary import english, has, table
from hub.home.model import HOUR
from hub.home.times import DAY_S
from hub.triggers.syntax import EVERY_DAY, MONTHS, WEEKDAYS, WEEKEND, WORKDAYS

NOON = 12 * HOUR
_SECONDS = {"second": 1, "minute": 60, "hour": HOUR, "day": DAY_S, "week": 7 * DAY_S}
_SECONDS |= {"fortnight": 14 * DAY_S, "month": 30 * DAY_S, "year": 365 * DAY_S, "night": DAY_S}
_FRACTIONS = {"half": 0.5, "1/2": 0.5, "quarter": 0.25, "1/4": 0.25, "3/4": 0.75}
BEYOND_REASON = 1e12  # Enough digits make a float infinite. The planner refuses this as too much.


def number_in(text: str) -> float:
    found = re.search(r"\d+(?:\.\d+)?", text)
    return min(float(found[0]), BEYOND_REASON) if found else 0


def seconds_in(text: str) -> int:
    """ "An hour and a half" is 5400. A number left over is in the next unit down."""
    total, amount, size = 0.0, None, 0
    for word in re.sub(r"(?<=\d)h(?=\d)", " hour ", re.sub("3 quarters?", "3/4", text)).split():
        if (unit := word.removesuffix("s")) in _SECONDS:
            size = _SECONDS[unit]
            total, amount = total + (1 if amount is None else amount) * size, None
        elif word in _FRACTIONS:
            amount = (amount or 0) + _FRACTIONS[word]
        elif word == "couple":
            amount = 2
        elif re.fullmatch(r"\d+(\.\d+)?", word):
            amount = float(word)
    if amount:
        total += amount * (size if amount < 1 else size / 60 if size else 60)
    return round(min(total, BEYOND_REASON))


def period_in(text: str) -> Period:
    text = re.sub(r"\b(?:other|alternate)\b", "2", re.sub(r"(?<=\d)th\b", "", text))
    text = re.sub("every quarter$", "quarterly", text)
    for word, meaning in table("lexicon")["periods"].items():
        text = re.sub(rf"\b{word}\b", meaning, text)
    count = max(1, int(number_in(text)))
    if has("years?", text):
        return Period(count, "year")
    if has("months?", text):
        return Period(count, "month")
    seconds = seconds_in(text)
    if seconds % DAY_S or has("hour", text) or not seconds:
        return Period(seconds, "second")
    days = seconds // DAY_S
    return Period(days, "day") if days % 7 else Period(days // 7, "week")


def part_in(text: str) -> Part | None:
    parts: tuple[Part, ...] = ("morning", "afternoon", "evening", "night")
    return next((part for part in parts if has(f"<{part}>", text)), None)


def in_part(clock: Clock, part: Part | None) -> Clock:
    """Eight, in the evening, is 20:00; one, at night, is 01:00."""
    if clock.sure or part is None:
        return clock
    seconds = clock.seconds % NOON
    early = part == "morning" or (part == "night" and seconds < 5 * HOUR)
    return Clock(seconds if early else seconds + NOON)


def named_clock(text: str) -> Clock:
    names = ("breakfast", "lunch", "dinner", "sunrise", "sunset")
    return Clock(0, named=next((name for name in names if has(f"<{name}>", text)), "bedtime"))


def clock_in(text: str) -> Clock:
    """A time that no clock shows, such as 25:70, has negative seconds."""
    if not re.search(r"\d|noon|midnight", text.replace("afternoon", "")):
        return named_clock(text)
    sure = has("noon|midnight", text)
    digits = re.sub(
        r"\bnoon", "12", re.sub("midnight", "24", re.sub(r"12 (?=noon|midn)", "", text))
    )
    digits = re.sub(r"(\d+) and (?:a )?half", r"\1:30", digits.replace("5 and 20 ", "25 "))
    digits = re.sub("quarter", "15", re.sub(r"half (?:past )?", "30 past ", digits))
    offset = 0
    if found := re.search(r"(\d+) (?:minute )?(past|after|to|until|before|of) (?=\d)", digits):
        offset = int(found[1]) * (60 if found[2] in ("past", "after") else -60)
        digits = digits[found.end() :]
    written, *others = re.findall(r"\d+", digits)
    if len(written) > 2:
        written, others = written[:-2], [written[-2:]]
    hour, minute = int(written), int(others[-1]) if others else 0
    if hour > 24 or minute > 59:
        return Clock(-1)
    if has("am|pm", text) and hour <= 12:
        hour = hour % 12 + (12 if has("pm", text) else 0)
        sure = True
    sure = sure or hour > 12 or written.startswith("0")
    seconds = (hour * HOUR + minute * 60 + offset) % (DAY_S if sure else NOON)
    return in_part(Clock(seconds, sure), part_in(text))


def clocks_in(text: str) -> tuple[Clock, ...]:
    """Each of a list, with its own part of the day. In "2 and 4 pm" both are afternoon."""
    pieces = re.split(
        r" (?:and|,|then|/|or) (?!(?:a )?half (?:of|in)|20 (?:past|to))(?=.*(?:\d|noon|midnight))",
        text,
    )
    pieces = [piece for piece in pieces if has(r"\S*\d\S*|noon|midnight", piece)]
    clocks = [clock_in(piece) for piece in pieces]
    if len(clocks) == 1:
        return (in_part(clocks[0], part_in(text)),)
    if clocks and clocks[0] == clocks[-1] and not clocks[0].sure:  # "7 and 7", "8, 2 and 8"
        return Clock(clocks[0].seconds), *clocks[1:-1], Clock(clocks[0].seconds + NOON)
    return tuple(clocks)


def weekdays_in(text: str) -> tuple[int, ...]:
    named = [WEEKDAYS.index(x.removesuffix("s")) for x in english("<weekday>s?").findall(text)]
    if len(named) == 2 and has("<weekday>s? (to|through|until|-) <weekday>s?", text):
        return tuple((named[0] + step) % 7 for step in range((named[1] - named[0]) % 7 + 1))
    if has("<workday>s?|during the week", text):
        named += WORKDAYS
    if has("weekends?", text):
        named += WEEKEND
    return tuple(dict.fromkeys(named)) or EVERY_DAY


def days_in(text: str) -> tuple[Day, ...]:
    """Each of "Monday and Thursday", or the one of "Tuesday, the 19th"."""
    pieces = re.split(r" (?:and|or) | [,/] (?=(?:on )?\w+day)", text)
    return tuple(day_in(piece) for piece in pieces if has("<day>|<past>", piece))


def day_in(text: str) -> Day:
    for source, (month, day) in table("lexicon")["feasts"].items():
        if has(source, text):
            return Day(month=month, day=day)
    if found := re.search(r"(\d{4})-(\d\d)-(\d\d)", text):
        return Day(year=int(found[1]), month=int(found[2]), day=int(found[3]))
    if found := re.search(r"(\d+)[/.](\d+)(?:[/.](\d+))?", text):
        return _date_in_figures(found)
    weekday = weekdays_in(text)[0] if has("<weekday>", text) else None
    length = english("<length>").search(text)
    month = next((i for i, name in enumerate(MONTHS, 1) if has(name, text)), None)
    numbers = [] if length else [int(x) for x in re.findall(r"\d+", text)]
    if month or numbers or has("month", text):
        return replace(_day_of_a_month(text, numbers), weekday=weekday, month=month)
    days_on = (seconds_in(length[0]) // DAY_S if length else 0) or _days_in_named_weeks(text)
    if weekday is not None:
        return _weekday_in(text, weekday, days_on)
    return _day_from_today(text, days_on)


def _date_in_figures(found: re.Match[str]) -> Day:
    """Of 20/1 or 1/20/27."""
    first, second = int(found[1]), int(found[2])
    year = int(found[3]) % 2000 + 2000 if found[3] else None
    if first != second and max(first, second) <= 12:
        return Day(either_way=found[0])
    return Day(month=min(first, second), day=max(first, second), year=year)


def _day_of_a_month(text: str, numbers: list[int]) -> Day:
    year = next((x for x in numbers if x > 1900), None)
    day = next((x for x in numbers if x < 100), 31 if has("end|last|rest", text) else None)
    return Day(day=day, year=year, months_ahead=int(has("next month", text)))


def _days_in_named_weeks(text: str) -> int:
    """ "Friday week" is 7 days on from Friday."""
    if has("fortnight", text):
        return 14
    return 7 if has("(<weekday>|today|tomorrow) week|week (on|from)", text) else 0


def _weekday_in(text: str, weekday: int, days_on: int) -> Day:
    if has("last", text):
        return Day(weekday=weekday, weeks=-1)
    if days_on:
        return Day(weekday=weekday, ahead=days_on, which="this")
    if has("next week", text):
        return Day(weekday=weekday, weeks=1)
    if has("this|coming|today", text):
        return Day(weekday=weekday, which="this")
    return Day(weekday=weekday, which="next" if has("next", text) else "")


def _day_from_today(text: str, days_on: int) -> Day:
    if has("(this|the|next|last) (week|weekend)", text):
        steps = {"next": 1, "last": -1}
        return Day(weeks=sum(step for words, step in steps.items() if has(words, text)))
    # The steps add up: "the day after tomorrow" holds both of the first two.
    steps = {"tomorrow": 1, "after tomorrow": 1, "yesterday|last": -1, "before yesterday": -1}
    ahead = sum(step for words, step in steps.items() if has(words, text))
    return Day(ahead=ahead + days_on * (-1 if has("ago", text) else 1))
