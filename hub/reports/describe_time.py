"""Days, times and lengths of the `when` language in plain words."""

from dataclasses import dataclass
from datetime import datetime

from hub.home.model import Home
from hub.home.times import DAY_S
from hub.language.wording import Wording
from hub.triggers import syntax as s

_UNITS = (("day", DAY_S), ("hour", 3600), ("minute", 60), ("second", 1))


@dataclass(frozen=True)
class TimeDescriber:
    """Puts days, times of day and durations into the language of `wording`."""

    home: Home
    wording: Wording

    def time(self, time: s.TimeOfDay) -> str:
        """A time of day in words: a clock time, or one such as "30 minutes before sunset"."""
        if not time.sun:
            hour, minute = divmod(time.seconds // 60, 60)
            return self.wording.clock(datetime.min.replace(hour=hour % 24, minute=minute))
        sun = self._(time.sun)
        if not time.seconds:
            return sun
        key = "before_sun" if time.seconds < 0 else "after_sun"
        return self._(key, length=self.length(abs(time.seconds)), sun=sun)

    def length(self, seconds: float) -> str:
        """A duration in words that can be read aloud, such as "1 hour 30 minutes"."""
        said = []
        left = round(seconds)
        for unit, size in _UNITS:
            count, left = divmod(left, size)
            if count:
                said.append(self._(f"unit.{unit}", count=count))
        return self._("space").join(said) or self._("unit.second", count=0)

    def _hours(self, node: s.Node) -> str:
        """A phrase for a condition on the clock or the date: "between 22:00 and 06:00"."""
        match node:
            case s.Between(start, end, weekdays):
                said = self._("between", start=self.time(start), end=self.time(end))
                if weekdays:
                    return self._("during", clause=said, hours=self._days(s.Weekly(weekdays)))
                return said
            case s.OnWeekdays(weekdays):
                return self._days(s.Weekly(weekdays))
            case s.OnDate() | s.OnAndOff():
                return self._days(node)
            case s.Season(first, last):
                return self._(
                    "season",
                    first=self._yearly(month=first[0], day=first[1]),
                    last=self._yearly(month=last[0], day=last[1]),
                )
        raise TypeError(f"{type(node).__name__} has no plain words")

    def _days(self, days: s.Node) -> str:
        """A phrase for the days of a schedule, such as "every Monday"."""
        match days:
            case s.Weekly(weekdays):
                return self._("days.every", days=self._weekdays(weekdays))
            case s.Periodic(count, unit, start):
                if unit == "day" and count % 7 == 0:
                    return self._("days.weeks", count=count // 7, day=start)
                return self._(f"days.{unit}s", count=count, day=start)
            case s.Monthly(day):
                if day >= 31:
                    return self._("days.month_end")
                return self._("days.monthly", day=self._ordinal(day))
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
        """A date with no year, such as "13 January"."""
        return self._("days.date", day=day, month=self.wording.entry("time.months")[month - 1])

    def _weekdays(self, weekdays: tuple[int, ...]) -> str:
        """Days of the week in words: "day" for all seven, "weekday", or their names."""
        name = {s.EVERY_DAY: "day", s.WORKDAYS: "weekday", s.WEEKEND: "weekend"}.get(weekdays)
        names = self.wording.entry("time.weekdays")
        if name:
            return self._(f"days.{name}")
        return self._("days.named", days=self.wording.all([names[day] for day in weekdays]))

    def _ordinal(self, day: int) -> str:
        """A day of the month as an ordinal, such as "1st" or "12th"."""
        endings = self.wording.entry("describe.ordinal_endings")
        return f"{day}{endings[day % 10 if day % 10 < 4 and day // 10 != 1 else 0]}"

    def _(self, key: str, /, **values: object) -> str:
        """The catalogue's text for "describe.KEY", with `values` filled in."""
        return self.wording(f"describe.{key}", **values)
