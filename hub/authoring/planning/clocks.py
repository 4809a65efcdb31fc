"""Clock times as they were said, to times of day."""

from datetime import datetime

from hub.authoring.intent import Clock, Day, Part, Timing
from hub.authoring.planning.question import Gap, Question, refusal
from hub.authoring.reading.amounts import NOON, in_part
from hub.home.model import HOUR, Home
from hub.home.times import DAY_S, Window, second_of_day
from hub.triggers import syntax as s

EARLIEST_RISER, LATEST_AFTERNOON, SURELY_MORNING = 4 * HOUR, 7 * HOUR, 9 * HOUR


def usual(part: Part, home: Home) -> int:
    return int(getattr(home.times, "tonight_at" if part == "night" else f"{part}_at"))


def hours_of(part: Part, home: Home, today: bool = False) -> Window:
    if part != "night":
        hours: Window = getattr(home.times, part)
        return hours
    return home.times.tonight if today else Window(home.times.bedtime, home.times.morning.start)


def fixed(clock: Clock, home: Home, now: datetime) -> s.TimeOfDay:
    """Of a clock time whose half of the day is settled."""
    if clock.named in ("sunrise", "sunset"):
        if home.latitude is None:
            raise refusal("no_sun")
        return s.TimeOfDay(clock.seconds, clock.named)
    if clock.named == "now":
        return s.TimeOfDay(int(second_of_day(now)) // 60 * 60)
    if clock.named:
        base = getattr(home.times, "bedtime" if clock.named == "bedtime" else f"{clock.named}_at")
        return s.TimeOfDay((base + clock.seconds) % DAY_S)
    if clock.seconds < 0:
        raise Question(Gap.CLOCK, "no_such_time")
    return s.TimeOfDay(clock.seconds + clock.shift)


def times_of(timing: Timing, hint: Part | None, home: Home, now: datetime) -> list[s.TimeOfDay]:
    """The clock times, or else the usual times of the parts of the day."""
    if not timing.clocks:
        return [s.TimeOfDay(usual(part, home)) for part in timing.parts]
    parts: list[Part | None] = [timing.parts[0] if len(timing.parts) == 1 else None]
    parts *= len(timing.clocks)
    if len(timing.parts) == len(timing.clocks):
        parts = list(timing.parts)
    elif len(timing.clocks) == 1 and not timing.clocks[0].sure and len(timing.parts) == 2:
        return [fixed(in_part(timing.clocks[0], part), home, now) for part in timing.parts]
    found: list[s.TimeOfDay] = []
    for clock, part in zip(timing.clocks, parts, strict=True):
        # "Two in the morning" is one phrase. Said apart, the two is not that morning's.
        clock = in_part(
            clock, None if part == "morning" and 0 < clock.seconds < EARLIEST_RISER else part
        )
        if not clock.sure and found and not found[-1].sun:  # A list runs through the day.
            late = clock.seconds <= found[-1].seconds or clock.seconds < LATEST_AFTERNOON
            clock = Clock(clock.seconds + NOON if late else clock.seconds)
        elif not clock.sure:
            clock = _likelier(clock.seconds, timing, hint, now)
        found.append(fixed(clock, home, now))
    return sorted(set(found), key=lambda time: (time.sun or "", time.seconds))


def _likelier(seconds: int, timing: Timing, hint: Part | None, now: datetime) -> Clock:
    morning, evening = Clock(seconds), Clock(seconds + NOON)
    today = timing.days == (Day(ahead=0),) and not timing.every
    if today and seconds <= second_of_day(now):
        return evening
    if len(timing.clocks) > 1:
        return morning if seconds >= 6 * HOUR else evening
    if hint == "morning" and seconds >= EARLIEST_RISER:
        return morning
    if hint == "evening" or seconds < LATEST_AFTERNOON:
        return evening
    if not (timing.days or timing.every):
        return evening if seconds <= second_of_day(now) < seconds + NOON else morning
    working = {day.weekday for day in timing.days} == set(s.WORKDAYS)
    if hint == "afternoon" or seconds >= SURELY_MORNING or today or working:
        return morning
    hour, minute = divmod(seconds // 60, 60)
    raise Question(Gap.HALF, "which_half", hour=f"{hour}:{minute:02}" if minute else hour)


def window_of(timing: Timing, home: Home, now: datetime) -> tuple[s.TimeOfDay, s.TimeOfDay] | None:
    """The hours to which a watch or an interval is confined."""
    start, end = timing.after, timing.before
    part = timing.parts[0] if timing.parts else None
    if start is None and end is None:
        if part is None:
            return None
        today = any(day.ahead == 0 for day in timing.days)
        first, last = hours_of(part, home, today), hours_of(timing.parts[-1], home, today)
        return s.TimeOfDay(first.start), s.TimeOfDay(last.end)
    if start and not start.sure:
        start = _settled_start(start, end, part)
    if end and not end.sure:
        end = _settled_end(start, end, part)
    opens = fixed(start, home, now) if start else s.TimeOfDay(0)
    closes = fixed(end, home, now) if end else s.TimeOfDay(home.times.morning.start)
    if opens == closes:
        raise Question(Gap.WHEN, "which_hours")
    return opens, closes


def _settled_start(start: Clock, end: Clock | None, part: Part | None) -> Clock:
    """The start of a window, in the half of the day that suits its end."""
    if end and end.sure and not end.named:  # The nearer of the two before the end.
        late = (end.seconds - start.seconds) % DAY_S > NOON
    elif end and part is None:
        late = start.seconds < LATEST_AFTERNOON - HOUR
    else:
        late = in_part(start, part or "evening").seconds >= NOON
    return Clock(start.seconds + NOON if late else start.seconds)


def _settled_end(start: Clock | None, end: Clock, part: Part | None) -> Clock:
    """The end of a window, in the half of the day that comes first after its start."""
    if start and not start.named:
        late = not 0 < (end.seconds - start.seconds) % DAY_S <= NOON
    else:
        late = part not in ("morning", "night") and end.seconds < 6 * HOUR
    return Clock(end.seconds + NOON if late else end.seconds)
