"""What a sentence about stored medicines asks for, once it has been read."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from hub.home.model import HOUR
from hub.home.times import DAY_S

NOON = 12 * HOUR
NIGHT_ENDS = 4 * HOUR  # Until then it is still "tonight".
# The hours in which a dose may be called by each name. They overlap, so a doubt is asked about.
PARTS = {
    "morning": range(NIGHT_ENDS, NOON),
    "midday": range(11 * HOUR, 15 * HOUR),
    "afternoon": range(NOON, 17 * HOUR),
    "evening": range(16 * HOUR, DAY_S),
    "night": range(17 * HOUR, DAY_S + NIGHT_ENDS),
    "bedtime": range(20 * HOUR, DAY_S + NIGHT_ENDS),
}


@dataclass(frozen=True)
class When:
    """A day, a part of the day and a clock time, as far as they were said."""

    day: date | None = None
    days: int = 1  # 7 for "this week".
    part: str = ""  # A key of PARTS.
    seconds: tuple[int, ...] = ()  # What the clock time can mean: two times for "at 7".
    may_be_next_night: bool = False  # It was "tonight", said after midnight.

    def __bool__(self) -> bool:
        return bool(self.day or self.part or self.seconds)

    def has_time_of_day(self, second: int) -> bool:
        if self.seconds and second // 60 not in (each // 60 for each in self.seconds):
            return False
        return not self.part or second in PARTS[self.part] or second + DAY_S in PARTS[self.part]

    def has(self, at: datetime) -> bool:
        """Whether a local time fits. A night belongs to the day on which it began."""
        second = at.hour * HOUR + at.minute * 60
        day = at.date()
        if self.part and second not in PARTS[self.part]:
            day -= timedelta(1)
        is_that_day = self.day is None or 0 <= (day - self.day).days < self.days
        return is_that_day and self.has_time_of_day(second)


@dataclass(frozen=True)
class Request:
    """One sentence, read. `kind` is a key of the vocabulary's `requests`."""

    kind: str
    noun: str = ""  # The token for what it is about: one of _NOUNS, or empty for "it".
    word: str = ""  # That noun as it was said.
    named: tuple[tuple[str, ...], ...] = ()  # For each name that was said, the rules that it fits.
    which: When = field(default_factory=When)
    at: When = field(default_factory=When)
    ago_s: int | None = None
    to: When = field(default_factory=When)
    start: date | None = None
    starts_on_a_weekday: bool = False  # It was "from Monday", with no "this" or "next".
    last: date | None = None
    until: When = field(default_factory=When)  # When a medicine that is held is taken again.
    amount: str = ""  # As it was said. It may be a bare number.
    was: str = ""
    days: int = 0
    weekdays: tuple[int, ...] = ()  # Of "on Saturdays and Sundays". Monday is 0.
    also: tuple[date, ...] = ()  # The later days of "on Monday and Tuesday".
    repeat: str = ""  # Of a dose that was taken: "again", some "times", or "several".
    times: int = 1  # How many doses were taken, if `repeat` is "times".
    without: tuple[str, ...] = ()  # The rules in "but not the aspirin".
    is_after_all: bool = False  # It takes back a skip, or a "not taken".
    is_for_good: bool = False
    is_the_rest: bool = False  # "I took the rest", of a dose that was begun.
    more: tuple["Request", ...] = ()  # The amounts for other times: "and the evening to 10 units".
    without_reason: str = ""  # The words that were read, if a reason beside them was left aside.

    @property
    def has_a_time(self) -> bool:
        """Whether it says which dose is meant, or when it was taken."""
        return bool(self.which or self.at or self.ago_s)
