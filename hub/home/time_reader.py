"""The time column of a timeline, however it was written."""

import re
from datetime import UTC, date, datetime, tzinfo
from functools import lru_cache

from hub.home.problems import Mistake, quoted
from hub.home.times import instant, read_clock, read_date

_YEARS = [datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (1971, 2201)]
_UNIX = re.compile(r"\s*(?:\d{10}(?:\.\d+)?|(?P<ms>\d{13}))\s*", re.ASCII)
_DATED = re.compile(r"(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})(?:[ T,]+(.+))?", re.ASCII)
_CLOCK_FRACTION = re.compile(r"(.*:\d\d:\d\d)[.,](\d+)(.*)")
_DAY_AND_MONTH = re.compile(r"(?<![\d:])(\d\d?)[-/.](\d\d?)[-/.]\d{4}")
# "13 Jan 2027 12:30", "Wed, January 13th, 2027 at 1:30 PM" or "2027年1月13日 12:30".
_NAMED = re.compile(
    r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*[.,]* )?"
    r"((?:\d\d?[ A-Z./-]+[A-Z][ ,./-]+|[A-Z]+[ ./-]+\d\d?[A-Z]*[ ,./-]+)\d{4}"
    r"|\d{4}年\d\d?月\d\d?日)"
    r"(?:[ ,]*(?:AT )?(\d.*))?"
)
_named_day = lru_cache(64)(read_date)


class TimeReader:
    """Reads the time column of one timeline, row by row.

    `text` is the whole file, whose dates together show whether the day or the month comes first.
    `day` is the date for rows that give only a time of day.
    """

    def __init__(self, zone: tzinfo, day: date | None, text: str = "") -> None:
        self._zone = zone
        self._day = day
        self._text = text
        self._day_first: bool | None = None
        self._latest = 0.0

    def read(self, text: str) -> float:
        """One cell as a Unix time. Raises Mistake."""
        unix = _UNIX.fullmatch(text)
        at = float(text) / (1000 if unix["ms"] else 1) if unix else self._read_written_time(text)
        if not _YEARS[0] <= at < _YEARS[1]:
            raise Mistake(f"{quoted(text)} is not between 1971 and 2200. Correct the year.")
        self._latest = at
        return at

    def _read_written_time(self, text: str) -> float:
        """The Unix time of a written date and time, in the home's zone unless it names another."""
        try:
            local = datetime.fromisoformat(text)
        except ValueError:
            local = self._parse_other_forms(text)
        if local.tzinfo:
            return local.timestamp()
        local = datetime.combine(local, local.time(), self._zone)
        at = local.timestamp()
        # In the hour that autumn repeats, a time that would step back is the second one.
        return max(at, local.replace(fold=1).timestamp()) if 60 < self._latest - at < 3600 else at

    def _parse_other_forms(self, text: str) -> datetime:
        """Parse a date and time that is not ISO 8601, such as "13 Jan 2027 1:30 PM"."""
        clean = " ".join(text.upper().split())
        dated = _DATED.fullmatch(clean)
        named = _NAMED.fullmatch(clean)
        try:
            day: date | None
            if dated:
                day, clock = self._date(dated), dated[5] or "00:00"
            elif named:
                day, clock = _named_day(named[1]), named[2] or "00:00"
            else:
                day, clock = self._day, clean
            if zoned := re.fullmatch(r"(\d\d:[\d:.]+) ?(Z|UTC|[-+]\d\d:?\d\d)", clock):
                return datetime.fromisoformat(f"{day}T{zoned[1]}{zoned[2].replace('UTC', 'Z')}")
            parts = _CLOCK_FRACTION.fullmatch(clock)
            second = read_clock(parts[1] + parts[3] if parts else clock)
            if day:
                at = instant(day, second, self._zone) + (float(f"0.{parts[2]}") if parts else 0)
                return datetime.fromtimestamp(at, self._zone).replace(tzinfo=None)
        except (ValueError, OverflowError):
            pass
        except Mistake:
            if dated and self._day_first is None and len(dated[4]) == 4:
                raise
        raise Mistake(f"{quoted(text)} is not a date and time. Write it like 2027-01-13 12:00:00.")

    def _date(self, dated: re.Match[str]) -> date:
        """A date written in digits. The first with its year last settles the order for the file."""
        first, second, third = int(dated[1]), int(dated[3]), int(dated[4])
        if len(dated[1]) == 4:
            return date(first, second, third)
        if len(dated[4]) != 4:
            raise ValueError("a year of two digits could stand at either end")
        if self._day_first is None:
            pairs = {found.groups() for found in _DAY_AND_MONTH.finditer(self._text)}
            days_lead = dated[2] == "." or any(int(a) > 12 for a, _ in pairs)
            months_lead = any(int(b) > 12 for _, b in pairs)
            if days_lead == months_lead and any(a != b for a, b in pairs):
                raise Mistake(
                    "the dates could be day/month or month/day. Write them like 2027-01-13."
                )
            self._day_first = days_lead
        return date(third, second, first) if self._day_first else date(third, first, second)
