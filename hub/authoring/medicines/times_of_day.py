"""The times of day at which a medicine is taken, so that one can be changed without the others."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date as Date

from hub.home.model import Home
from hub.home.times import instant
from hub.triggers import calendar
from hub.triggers import syntax as s
from hub.triggers.medicine import Dose

# One time of day in a dose's `when`: a clock time, or a moment such as "dinner ends".
Slot = s.TimeOfDay | s.Moment


def slots_in(when: s.Moment) -> list[Slot]:
    """The slots of one `when`: 08:00 and 20:00 for "every day at 08:00 and 20:00"."""
    match when:
        case s.Schedule(_, times):
            return list(times)
        case s.Either(moments):
            return [slot for moment in moments for slot in slots_in(moment)]
        case s.While(moment):
            return slots_in(moment)
    return [when]


def slots_of(doses: Iterable[Dose]) -> list[Slot]:
    """The slots of these doses, each once, in the order of the file."""
    return list(dict.fromkeys(slot for dose in doses for slot in slots_in(dose.when)))


def narrowed(when: s.Moment, slots: Collection[Slot]) -> s.Moment | None:
    """The part of a `when` that is at these slots, or None if there is none."""
    match when:
        case s.Schedule(_, times):
            kept = tuple(time for time in times if time in slots)
            return replace(when, times=kept) if kept else None
        case s.Either(moments):
            parts = tuple(part for moment in moments if (part := narrowed(moment, slots)))
            return s.Either(parts) if len(parts) > 1 else next(iter(parts), None)
        case s.While(moment):
            part = narrowed(moment, slots)
            return replace(when, moment=part) if part else None
    return when if when in slots else None


def moved(when: s.Moment, slot: Slot, time: s.TimeOfDay) -> s.Moment:
    """A `when` with one slot at another time, on the same days. A meal counts as daily."""
    match when:
        case s.Schedule(_, times):
            new_times = (time if each == slot else each for each in times)
            return replace(when, times=tuple(sorted(new_times, key=lambda each: each.seconds)))
        case s.Either(moments):
            return s.Either(tuple(moved(moment, slot, time) for moment in moments))
        case s.While(moment):
            return replace(when, moment=moved(moment, slot, time))
    return s.Schedule(s.Weekly(s.EVERY_DAY), (time,)) if when == slot else when


def second_of(slot: Slot, home: Home) -> int | None:
    """The time of day at which a slot usually comes. None if it has none, as "every 8 h"."""
    match slot:
        case s.TimeOfDay(seconds, None):
            return seconds
        case s.Otherwise(moment):
            return second_of(moment, home)
        case s.After(seconds, moment) if (second := second_of(moment, home)) is not None:
            return second + seconds
        case s.Change("breakfast" | "lunch" | "dinner" as meal):
            return int(getattr(home.times, f"{meal}_at"))
        case s.Change(s.ME, "wake up"):
            return home.times.morning_at
        case s.Change(s.ME, "go to bed"):
            return home.times.bedtime
    return None


def doses_a_day(when: s.Moment, home: Home) -> int | None:
    """How many doses a `when` gives each day. None unless that is the same on every day."""
    match when:
        case s.Schedule(s.Weekly(s.EVERY_DAY), times):
            return len(times)
        case s.Either(moments):
            counts = [doses_a_day(moment, home) for moment in moments]
            return None if None in counts else sum(filter(None, counts))
        case s.Interval(seconds, False) if 24 * 3600 % seconds == 0:
            return 24 * 3600 // seconds
    return None if second_of(when, home) is None else 1


def may_fall_on(when: s.Moment, day: Date, home: Home) -> bool:
    """Whether a `when` can come on this day, as far as the calendar can tell."""
    match when:
        case s.Schedule():
            midnight = instant(day, 0, home.timezone)
            return calendar.next_time(when, midnight - 1, home) < instant(
                day, 24 * 3600, home.timezone
            )
        case s.Either(moments):
            return any(may_fall_on(moment, day, home) for moment in moments)
        case s.While(moment, s.OnWeekdays(weekdays)):
            return day.weekday() in weekdays and may_fall_on(moment, day, home)
        case s.While(moment):
            return may_fall_on(moment, day, home)
    return True
