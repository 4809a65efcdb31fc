"""Days, times and lengths of the `when` language in plain words."""

from dataclasses import dataclass
from datetime import date, datetime

from hub.home.model import Home
from hub.home.times import DAY_S
from hub.language.wording import Wording
from hub.triggers import syntax as s

_UNITS = (("day", DAY_S), ("hour", 3600), ("minute", 60), ("second", 1))


@dataclass(frozen=True)
class TimeDescriber:
    home: Home
    wording: Wording

    def time(self, time: s.TimeOfDay) -> str:
        if not time.sun:
            hour, minute = divmod(time.seconds // 60, 60)
            return self.wording.clock(
                datetime.combine(date.min, datetime.min.time()).replace(
                    hour=hour % 24, minute=minute
                )
            )
        sun = self._(time.sun)
        if not time.seconds:
            return sun
        key = "before_sun" if time.seconds < 0 else "after_sun"
        return self._(key, length=self.length(abs(time.seconds)), sun=sun)

    def length(self, seconds: float) -> str:
        """ "1 hour 30 minutes", in words that can be read aloud."""
        said, left = [], round(seconds)
        for unit, size in _UNITS:
            count, left = divmod(left, size)
            said += [self._(f"unit.{unit}", count=count)] if count else []
        return self._("space").join(said) or self._("unit.second", count=0)

    def _hours(self, node: s.Node) -> str:
        match node:
            case s.Between(start, end, weekdays):
                said = self._("between", start=self.time(start), end=self.time(end))
                return (
                    self._("during", clause=said, hours=self._hours(s.OnWeekdays(weekdays)))
                    if weekdays
                    else said
                )
            case s.OnWeekdays(weekdays):
                return self._days(s.Weekly(weekdays))
            case s.OnDate():
                return self._days(node)
            case s.Season(first, last):
                return self._(
                    "season",
                    first=self._yearly(month=first[0], day=first[1]),
                    last=self._yearly(month=last[0], day=last[1]),
                )
        raise TypeError(f"{type(node).__name__} has no plain words")

    def _days(self, days: s.Node) -> str:
        match days:
            case s.Weekly(weekdays):
                return self._("days.every", days=self._weekdays(weekdays))
            case s.Periodic(count, unit, start):
                weeks = unit == "day" and count % 7 == 0
                key, count = ("weeks", count // 7) if weeks else (f"{unit}s", count)
                return self._(f"days.{key}", count=count, day=start)
            case s.Monthly(day):
                return (
                    self._("days.monthly", day=self._ordinal(day))
                    if day < 31
                    else self._("days.month_end")
                )
            case s.MonthlyNth(nth, weekdays):
                which = self.wording.entry("describe.nth")[nth if nth < 0 else nth - 1]
                return self._("days.nth", nth=which, days=self._weekdays(weekdays))
            case s.Yearly(month, day):
                return self._("days.yearly", date=self._yearly(month, day))
            case s.MonthlyDays(numbers):
                each = [self._ordinal(x) if x < 31 else self._("days.last") for x in numbers]
                return self._("days.monthly", day=self.wording.all(each))
            case s.OnAndOff(days_on, days_off, start):
                on, off = (self._("unit.day", count=x) for x in (days_on, days_off))
                return self._("days.on_and_off", on=on, off=off, day=start)
            case s.DayBefore(later):
                return self._("days.before", days=self._days(later))
            case s.OnDate(day):
                return self._("days.on", day=day)
        raise TypeError(f"{type(days).__name__} has no plain words")

    def _yearly(self, month: int, day: int) -> str:
        return self._("days.date", day=day, month=self.wording.entry("time.months")[month - 1])

    def _weekdays(self, weekdays: tuple[int, ...]) -> str:
        name = {s.EVERY_DAY: "day", s.WORKDAYS: "weekday", s.WEEKEND: "weekend"}.get(weekdays)
        names = self.wording.entry("time.weekdays")
        if name:
            return self._(f"days.{name}")
        return self._("days.named", days=self.wording.all([names[day] for day in weekdays]))

    def _ordinal(self, day: int) -> str:
        endings = self.wording.entry("describe.ordinal_endings")
        return f"{day}{endings[day % 10 if day % 10 < 4 and day // 10 != 1 else 0]}"

    def _(self, key: str, /, **values: object) -> str:
        return self.wording(f"describe.{key}", **values)
