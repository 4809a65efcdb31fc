"""A strict reader of what people say about being away and about visits: all of it, or nothing.

The phrasings are in vocabulary/away_talk.toml, which explains how they are matched.
"""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from hub.authoring.reading.vocabulary import is_japanese, table
from hub.authoring.reading.words import opens_as_a_reminder, tidy
from hub.home.model import HOUR
from hub.home.times import DAY_S

MAX_CHARS = 160
NOON = 12 * HOUR
EARLIEST_BARE_HOUR = 7  # With no "am", a visit "from 2" is in the afternoon.
_QUESTIONS = ("is_away", "list", "came", "why_rang")
_PIECE = re.compile(r"(?<!\?P)<([a-z_]+)>")


@dataclass(frozen=True)
class Request:
    """One sentence, read. `kind` is a key of the vocabulary's `requests`."""

    kind: str
    visitor: str = ""
    weekdays: tuple[int, ...] = ()  # Monday is 0.
    day: date | None = None  # Of one visit, the last day away, or the day that is asked about.
    start: int = 0  # Seconds from midnight.
    seconds: int | None = None  # How long the visit, the time away or that part of the day lasts.


def read(text: str, today: date, resident: str = "") -> Request | None:
    """The request that the text makes, or None unless every word of it is accounted for."""
    if len(text) > MAX_CHARS or opens_as_a_reminder(text):
        return None
    code = "ja" if is_japanese(text) else "en"
    language = Language(table("away_talk")[code])
    is_question = tidy(text).endswith("?")
    text = language.respelled(text)
    for kind, pattern in _requests(code, resident):
        if (found := pattern.fullmatch(text)) and (kind in _QUESTIONS or not is_question):
            said = {name: words for name, words in found.groupdict().items() if words}
            try:
                return language.request(kind, said, today)
            except ValueError:  # Such as 30 February, or 25 o'clock.
                return None
    return None


def days_back(words: str, today: date) -> int | None:
    """How many days "since January" or "the last two weeks" covers. None if the words name none."""
    language = Language(table("away_talk")["ja" if is_japanese(words) else "en"])
    found = compiled("<period>", language.data["pieces"], "").search(language.respelled(words))
    try:
        return language.days_back(found.groupdict(), today) if found else None
    except ValueError:
        return None


def is_same_visitor(said: str, stored: str) -> bool:
    """Whether two names are of one visitor, as "the home help" and "Home help" are."""

    def bare(name: str) -> str:
        for language in table("away_talk").values():
            name = re.sub(language["pieces"]["article"], "", tidy(name).lower())
        return name

    return bare(said) == bare(stored)


@lru_cache(maxsize=4)
def _requests(code: str, resident: str) -> list[tuple[str, re.Pattern[str]]]:
    """Each phrasing of one language, compiled, with the kind of request that it makes."""
    data = table("away_talk")[code]
    return [
        (kind, compiled(line, data["pieces"], resident))
        for kind, lines in data["requests"].items()
        for line in lines.strip().splitlines()
    ]


def compiled(pattern: str, pieces: dict[str, str], resident: str) -> re.Pattern[str]:
    """A pattern in which each line is an alternative, and <name> stands for one of `pieces`."""
    pieces = pieces | {"resident": re.escape(tidy(resident)) or "(?!)"}

    def expanded(source: str) -> str:
        either = "|".join(source.strip("\n").splitlines())
        return f"(?:{_PIECE.sub(lambda piece: expanded(pieces[piece[1]]), either)})"

    return re.compile(expanded(pattern), re.IGNORECASE)


@dataclass(frozen=True)
class Language:
    """Reads the days, times and numbers of one language. Raises ValueError for impossible ones."""

    data: dict[str, Any]

    def respelled(self, text: str) -> str:
        """The text with no punctuation, and with such words as "she's" written out."""
        text = tidy(text)
        for pattern, spelling in self.data["spellings"].items():
            text = re.sub(pattern, spelling, text, flags=re.IGNORECASE)
        return " ".join(text.split())

    def time_of_day(self, words: str) -> int:
        """Seconds from midnight. With no "am" or "pm", it is a time in the daytime."""
        times = self._clock(words)
        return min(times, key=lambda second: (second - EARLIEST_BARE_HOUR * HOUR) % DAY_S)

    def days_back(self, said: dict[str, str], today: date) -> int:
        """The length of a `period` that reaches today."""
        if unit := said["unit"]:
            return self._numbers(said["count"] or "1")[0] * int(self.data["days_in"][unit])
        if month := said["month"]:
            first = self._date(f"{month} 1", today, step=-1)
        else:
            first = self._past_day(said["past"], today)
        return (today - first).days + 1

    def request(self, kind: str, groups: dict[str, str], today: date) -> Request:
        said = {name: words.lower() for name, words in groups.items()}
        start, seconds, day = 0, None, None
        if "start" in said:
            start, seconds = self._start_and_length(said["start"], said["end"])
        if "at" in said:
            start = self.time_of_day(said["at"])
        if "unit" in said:
            seconds = self._numbers(said["count"])[0] * self.data["hours_in"][said["unit"]] * HOUR
            if not seconds:
                raise ValueError("no time at all")
        if words := said.get("day") or said.get("until"):
            day = self._day(words, today, may_be_today="day" in said)
        weekdays = self._weekdays(said["days"]) if "days" in said else ()
        if "past" in said:
            day = self._past_day(said["past"], today)
            first_hour, last_hour = self.data["parts_of_day"].get(said.get("part"), (0, 24))
            start, seconds = first_hour * HOUR, (last_hour - first_hour) * HOUR
        visitor = groups.get("visitor", "")
        if kind == "came" and self._has("anyone", visitor.lower()):
            visitor = ""
        return Request(kind, visitor[:1].upper() + visitor[1:], weekdays, day, start, seconds)

    def _has(self, piece: str, words: str) -> bool:
        return re.search(self.data["pieces"][piece], words) is not None

    def _numbers(self, words: str) -> list[int]:
        names = self.data["numbers"]
        either = "|".join(sorted(names, key=len, reverse=True))
        found = re.findall(rf"\d+|(?<![a-z])(?:{either})(?![a-z])", words)
        return [int(each) if each.isdigit() else names[each] for each in found]

    def _weekdays_named(self, words: str) -> list[int]:
        """The weekdays in these words, in the order in which they were said."""
        days = enumerate(self.data["weekdays"])
        places = ((found.start(), n) for n, name in days if (found := re.search(name, words)))
        return [number for _, number in sorted(places)]

    def _weekdays(self, words: str) -> tuple[int, ...]:
        for pattern, days in self.data["sets_of_days"].items():
            if re.search(pattern, words):
                return tuple(days)
        named = self._weekdays_named(words)
        if self._has("through", words):
            first, last = named[0], named[-1]
            named = [(first + n) % 7 for n in range((last - first) % 7 + 1)]
        return tuple(sorted(named))

    def _day(self, words: str, today: date, *, may_be_today: bool) -> date:
        """The next day that these words can mean. "Until Sunday", on a Sunday, is in a week."""
        if words in self.data["days_ahead"]:
            return today + timedelta(self.data["days_ahead"][words])
        if weekdays := self._weekdays_named(words):
            if self._has("next_week", words):
                return today + timedelta(7 - today.weekday() + weekdays[0])
            return today + timedelta(
                (weekdays[0] - today.weekday()) % 7 or (0 if may_be_today else 7)
            )
        return self._date(words, today, step=1)

    def _past_day(self, words: str, today: date) -> date:
        """The last day that these words can mean, which may be today."""
        if words in self.data["days_ago"]:
            return today - timedelta(self.data["days_ago"][words])
        if weekdays := self._weekdays_named(words):
            return today - timedelta((today.weekday() - weekdays[0]) % 7)
        return self._date(words, today, step=-1)

    def _date(self, words: str, today: date, *, step: int) -> date:
        """The nearest day with this number and month, going from today by `step` days."""
        *month, number = self._numbers(words)
        month += [n for n, name in enumerate(self.data["months"], 1) if name in words]
        for day in (today + timedelta(n * step) for n in range(366)):
            if day.day == number and month in ([], [day.month]):
                return day
        raise ValueError("no such day")

    def _start_and_length(self, start: str, end: str) -> tuple[int, int]:
        """Read "from 9 to 11". A bare end is the first such time after the start."""
        starts, ends = self._clock(start), self._clock(end)
        if len(ends) == 1:  # "From 7 to 9 pm".
            begins = min(starts, key=lambda second: (ends[0] - second - 1) % DAY_S)
        else:
            begins = self.time_of_day(start)
        length = min((second - begins) % DAY_S for second in ends)
        if not length:
            raise ValueError("no time at all")
        return begins, length

    def _clock(self, words: str) -> list[int]:
        """What a time of day can mean, in seconds from midnight: two times for "9"."""
        hour, minute, *_ = [*self._numbers(words), 30 if self._has("half", words) else 0]
        if hour > 24 or minute > 59:
            raise ValueError("no such time")
        second = hour % 12 * HOUR + minute * 60
        if hour > 12 or words.startswith("0"):
            return [(hour * HOUR + minute * 60) % DAY_S]
        if self._has("afternoon", words):
            return [second + NOON]
        return [second] if self._has("morning", words) else [second, second + NOON]
