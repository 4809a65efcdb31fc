"""Times of day, weekdays and dates, as a direction gives them."""

import re
from calendar import monthrange
from dataclasses import dataclass, field
from datetime import date, timedelta

from hub.authoring.directions.tokens import MONTHS, Token, Unclear, minutes_in
from hub.home.model import HOUR, MEALS, Home
from hub.home.times import DAY_S

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAYS_JA = "月火水木金土日"
_DAYS_AHEAD = {"today": 0, "tonight": 0, "tomorrow": 1, "今日": 0, "本日": 0, "今夜": 0}
_DAYS_AHEAD |= {"明日": 1, "あした": 1, "明後日": 2}
MEAL_MARGIN_S = 30 * 60  # How far "before dinner" and "after dinner" are from the home's dinner_at.
_ON_WAKING = re.compile("(?i)waking|rising|s up|first thing|起床")
MAX_COURSE_DAYS = 3660
# The hours within which a more exact time is the same dose: "in the morning, at 8am".
_HOURS_OF = {
    "morning": (3, 12),
    "breakfast": (5, 11),
    "noon": (11, 14),
    "lunch": (11, 15),
    "afternoon": (12, 18),
    "evening": (16, 24),
    "dinner": (16, 22),
    "night": (17, 27),
    "bedtime": (19, 27),
}


@dataclass(frozen=True)
class Slot:
    """One time of day at which a dose is due."""

    second: int
    name: str = ""  # Such as "morning" or "after_dinner". A clock time has none.
    is_sure: bool = True  # False for "at 8", which may be morning or evening.
    has_lead: bool = field(default=False, compare=False)  # As "an hour after breakfast" has.

    @property
    def exactness(self) -> int:
        """2 for a clock time, 0 for a mere part of the day, and 1 for a meal or the like."""
        if not self.name:
            return 2
        return 1 if self.has_lead or self.name.endswith((*MEALS, "bedtime")) else 0

    def spans(self, second: int) -> bool:
        """Whether a time of day lies within this named part of the day."""
        first, last = _HOURS_OF[self.name.rpartition("_")[2]]
        return any(first * HOUR <= each < last * HOUR for each in (second, second + DAY_S))


def named_slot(name: str, home: Home, words: str = "") -> Slot:
    """The home's own time for a name such as "night". `words` may hold "1 hour" before a meal."""
    times = home.times
    relation, _, part = name.rpartition("_")
    usual = {"noon": 12 * HOUR, "night": times.tonight_at, "bedtime": times.bedtime}
    second = usual[part] if part in usual else int(getattr(times, f"{part}_at"))
    if part == "morning" and _ON_WAKING.search(words):  # Such a dose comes before any food.
        second = min(second, times.breakfast_at - MEAL_MARGIN_S)
    lead_s = 60 * minutes_in(words)
    margin = lead_s or MEAL_MARGIN_S
    if relation == "before":
        second -= margin
    elif relation == "after":
        second += margin
    return Slot(second % DAY_S, name, has_lead=bool(lead_s))


def clock_slot(token: Token, is_24_hour: bool) -> Slot:
    """The time in a clock token. `is_24_hour` says that another time beside it is past 12."""
    half, written = token.groups.get("half", ""), token.groups.get("hour", "12")
    hour = int(written) if written.isdigit() else token.whole("hour")
    minute = 30 if "thirty" in token.groups else int(token.groups.get("minute", 0))
    if hour > (12 if half else 24) or minute > 59:
        raise Unclear("not_understood", token.text)
    if half:
        hour %= 12
    if half in ("pm", "午後", "noon", "midday"):
        hour += 12
    is_sure = bool(half) or is_24_hour or hour >= 12 or written.startswith("0")
    return Slot((hour * HOUR + minute * 60) % DAY_S, is_sure=is_sure)


def distinct_slots(slots: list[Slot], apart: set[frozenset[Slot]]) -> list[Slot]:
    """Drop each slot that another puts more exactly, unless `apart` has the two as joined by "and".

    "At 8 in the evening" is then one slot, and "evening and bedtime" two.
    """
    named = [slot for slot in slots if slot.name]
    settled = [_settled(slot, slots, named) for slot in slots]
    kept = []
    for slot in dict.fromkeys(settled):
        is_restated = bool(slot.name) and any(
            other.exactness > slot.exactness
            and slot.spans(other.second)
            and frozenset((slot, other)) not in apart
            for other in settled
        )
        if not is_restated:
            kept.append(slot)
    return kept


def _settled(slot: Slot, slots: list[Slot], named: list[Slot]) -> Slot:
    """A time with no am or pm, settled by the part of the day that is named with it."""
    if slot.is_sure:
        return slot
    unsure = [each for each in slots if not each.is_sure]
    if len(unsure) == len(named):
        place = next(at for at, each in enumerate(unsure) if each is slot)
        for second in (slot.second, slot.second + 12 * HOUR):
            if named[place].spans(second):
                return Slot(second)
    return slot


def weekdays_of(token: Token) -> set[int]:
    """The days in a token such as "Mon-Fri", with Monday as 0."""
    groups = token.groups
    if "list" in groups:
        return {_WEEKDAYS_JA.index(each) for each in groups["list"] if each in _WEEKDAYS_JA}
    if "set" in groups:
        if groups["set"].startswith("m"):
            return {0, 2, 4}
        return {5, 6} if groups["set"].endswith("end") else {0, 1, 2, 3, 4}
    first = _weekday(groups["first"])
    last = _weekday(groups.get("last", groups["first"]))
    return {(first + step) % 7 for step in range((last - first) % 7 + 1)}


def _weekday(word: str) -> int:
    if word[0] in _WEEKDAYS_JA:
        return _WEEKDAYS_JA.index(word[0])
    return [name[:3] for name in WEEKDAYS].index(word[:3])


def date_of(token: Token, today: date) -> date:
    """The day in a start or an end token. With no year, it is the nearest such day."""
    words = token.groups.get("date", "明日")
    if words in _DAYS_AHEAD:
        return today + timedelta(_DAYS_AHEAD[words])
    numbers = [int(each) for each in re.findall(r"\d+", words)]
    if not numbers:
        weekday = _weekday(words.removeprefix("this").strip(" -"))
        return today + timedelta((weekday - today.weekday()) % 7)
    try:
        day = _calendar_date(words, numbers, today)
    except ValueError:
        raise Unclear("not_understood", token.text) from None
    named = [at for at, name in enumerate(WEEKDAYS) if words.startswith(name[:3])]
    if named and named != [day.weekday()]:
        raise Unclear("contradiction", token.text)
    if abs((day - today).days) > MAX_COURSE_DAYS:
        raise Unclear("not_understood", token.text)
    return day


def only_date(tokens: list[Token], kind: str, today: date) -> date | None:
    """The day in the tokens of one kind, "start" or "end". Raises Unclear if they give two."""
    found = [token for token in tokens if token.kind == kind]
    days = {date_of(token, today) for token in found}
    if len(days) > 1:
        raise Unclear("contradiction", ", ".join(token.text for token in found))
    return next(iter(days), None)


def _calendar_date(words: str, numbers: list[int], today: date) -> date:
    if len(numbers) == 3:
        return date.fromisoformat(words)
    if re.fullmatch(r"the[ -]?\d+\w\w", words):
        next_month = Span(months=1).after(today)
        return (today if numbers[0] >= today.day else next_month).replace(day=numbers[0])
    if "月" in words:
        month, day = numbers
    else:
        month = next(at for at, name in enumerate(MONTHS, 1) if name in words)
        day = numbers[0]
        if len(numbers) == 2:
            return date(numbers[1], month, day)
    this_year = date(today.year, month, day)
    if (today - this_year).days > 60:
        return date(today.year + 1, month, day)
    return this_year if (this_year - today).days <= 305 else date(today.year - 1, month, day)


@dataclass(frozen=True)
class Span:
    """A number of days or of months. A week is 7 days."""

    days: int = 0
    months: int = 0

    def after(self, day: date) -> date:
        """The day that is this long after `day`."""
        year, month = divmod(day.year * 12 + day.month - 1 + self.months, 12)
        same_day = min(day.day, monthrange(year, month + 1)[1])
        return date(year, month + 1, same_day) + timedelta(self.days)


def span_of(token: Token, number: str = "n", unit: str = "span") -> Span:
    """The span in a token such as "for 2 weeks" or "x 5/7". The arguments name its groups."""
    count, word = token.whole(number), token.groups[unit]
    if word.startswith("mo") or word.endswith(("月", "12")):
        span = Span(months=count)
    elif word.startswith(("w", "週", "52")):
        span = Span(days=7 * count)
    else:
        span = Span(days=14 * count if word.startswith("fort") else count)
    if span.days + 30 * span.months > MAX_COURSE_DAYS:
        raise Unclear("not_understood", token.text)
    return span
