"""A reminder that goes by the clock."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from hub.authoring.intent import Clock, Create, Day, Lead, Period, Timing
from hub.authoring.planning import clocks, days
from hub.authoring.planning.question import Gap, Question
from hub.authoring.reading.amounts import in_part
from hub.home.model import HOUR, MEALS, Home
from hub.home.times import DAY_S, LONGEST_S, second_of_day
from hub.triggers import syntax as s

DAILY = Period(1, "day")
BEFORE_DEADLINE_S = 15 * 60
SHORTEST_INTERVAL_S = 10
# From this length on, an interval with a first time keeps to the clock, as doses must.
ANCHORED_FROM_S = 2 * HOUR
MOST_TIMES_LISTED = 24


@dataclass(frozen=True)
class Timetable:
    moment: s.Moment
    once: bool = False
    first_day: date | None = None
    last_day: date | None = None
    count: int | None = None  # Of the doses in a course.


def checked(seconds: int) -> int:
    if not 1 <= seconds <= LONGEST_S:
        raise Question(Gap.WHEN, "out_of_range")
    return seconds


def either(moments: list[s.Moment]) -> s.Moment:
    return moments[0] if len(moments) == 1 else s.Either(tuple(moments))


def whole_timing(create: Create, home: Home) -> Timing:
    """The reminder's own time, filled in from that of its occasion."""
    own, occasion = create.timing, create.occasion
    if occasion.end and not (occasion.every or own.every or occasion.days):
        occasion = replace(occasion, days=(occasion.end,), end=None)  # "Not ready till Thursday"
    if own.wait and occasion.clocks and occasion.every:  # "… and half an hour later"
        raise Question(Gap.WHEN, "two_times")
    if own.wait and not own.leads:
        return own
    if own.length and not occasion.clocks and not occasion.days:
        return own
    if own.parts and occasion.clocks and not own.clocks and not own.leads:
        # "It is at noon; tell me that morning" is not for noon.
        clock, hours = (
            in_part(occasion.clocks[0], own.parts[0]),
            clocks.hours_of(own.parts[0], home),
        )
        nightly = own.every and clock.named == "bedtime"
        if not nightly and (own.parts != occasion.parts or not hours.holds(clock.seconds)):
            occasion = replace(occasion, clocks=())
    if own.clocks and own.days:
        occasion = replace(occasion, leads=())
    if own.clocks:
        occasion = replace(occasion, length=None)  # "The florist needs two days, so on Monday …"
    if own.clocks and own.clocks[0].sure:
        occasion = replace(occasion, parts=(), by=False)
    if own.days and not own.every and occasion.every and not own.days[0].weekday:
        own = replace(own, start=own.days[0], days=())
    return occasion.under(own)


def timetable(create: Create, timing: Timing, home: Home, now: datetime, exact: bool) -> Timetable:
    """With `exact`, "by five" is five and not a little before."""
    hint = create.hint
    if timing.interval:
        return _at_intervals(create, timing, home, now)
    if timing.length and timing.clocks:
        if not create.occasion.clocks and not timing.leads and not create.say:
            raise Question(Gap.WHEN, "two_times")
        lead = Lead(days=timing.length // DAY_S, seconds=timing.length % DAY_S)
        timing = replace(timing, leads=timing.leads or (lead,))
    elif (wait := timing.wait or timing.length) and not timing.clocks:
        if timing.every or any(day.ahead != 0 for day in timing.days):
            raise Question(Gap.CLOCK, "what_time")
        wait -= sum(lead.seconds + lead.days * DAY_S for lead in timing.leads[:1])
        due = datetime.fromtimestamp(now.timestamp() + checked(wait), home.timezone)
        at = s.TimeOfDay(int(second_of_day(due)))
        return Timetable(s.Schedule(s.OnDate(due.date()), (at,)), once=True)
    elif timing.wait:
        raise Question(Gap.WHEN, "two_times")
    if timing.clocks and (timing.after or timing.before) and not create.occasion:
        raise Question(Gap.WHEN, "two_times")
    vague = all(x.named in MEALS for x in timing.clocks) and not timing.every
    if ((timing.parts and not timing.clocks) or (timing.clocks and vague)) and not (
        timing.leads or create.asked or exact
    ):
        raise Question(Gap.CLOCK, "what_time")  # A bare note leaves too much to guess.
    if timing.after and (create.to or not create.asked) and not (exact or timing.clocks):
        raise Question(Gap.CLOCK, "what_time")
    if not timing.clocks and (edge := timing.after or timing.before):
        timing = replace(timing, clocks=(edge,), by=timing.after is None)
    if not timing.every and _repeats(create, timing):
        timing = replace(timing, every=DAILY)
    if create.once and timing.every:
        timing = replace(timing, every=None)
    if timing.every == DAILY and any(day.weeks is not None for day in timing.days):
        timing = replace(timing, days=(), end=timing.days[0])  # "Every night this week"
    pairs = _with_leads(create, timing, home, now) if timing.leads else []
    if not pairs:
        times = clocks.times_of(timing, hint, home, now)
        if timing.by and not exact:
            pairs = [(0, replace(time, seconds=time.seconds - BEFORE_DEADLINE_S)) for time in times]
        else:
            pairs = [(0, time) for time in times]
    return _on_days(timing, pairs, now)


def _repeats(create: Create, timing: Timing) -> bool:
    if timing.for_days or timing.end or timing.but_not or timing.start:
        return bool(timing.for_days or timing.end or timing.but_not or timing.clocks)
    several = len(timing.days) > 1 and all(day.weekday is not None for day in timing.days)
    if timing.days:
        return (several and (create.habit or not create.asked or len(timing.days) > 2)) or (
            create.standing and timing.days[0].weekday is not None
        )
    lasting = create.terms.times or create.terms.season or create.terms.season_named
    return (
        bool(create.standing or create.habit or lasting or create.terms.early_by)
        and not create.once
    )


def _with_leads(
    create: Create, timing: Timing, home: Home, now: datetime
) -> list[tuple[int, s.TimeOfDay]]:
    """Each reminder as days before the occasion, and a time."""
    own = create.timing.clocks if create.occasion else ()
    theirs = create.occasion.clocks or (() if own and timing.leads[0].days else timing.clocks)
    of_occasion = replace(timing, clocks=theirs, parts=create.occasion.parts or timing.parts)
    if not (timing.days or timing.every or timing.clocks):
        raise Question(Gap.WHEN, "no_calendar")
    pairs = []
    for lead in timing.leads:
        if lead.weekday is not None:
            if len(timing.days) != 1 or timing.every:
                raise Question(Gap.DAY, "which_date")
            weekday = days.date_of(timing.days[0], now.date()).weekday()
            lead = replace(lead, days=(weekday - lead.weekday) % 7 or 7)
        if lead.days:
            part = lead.part or next(iter(create.timing.parts), None)
            given = own or (() if create.occasion else theirs)
            if part and given and not own:
                given = given[-1:] if len(given) > 1 else ()
            wanted = Timing(given, (part,) if part else (), (Day(ahead=1),))
            times = clocks.times_of(wanted, create.hint, home, now)
            if not times:
                raise Question(Gap.CLOCK, "what_time")
            pairs += [(lead.days, time) for time in times]
        elif own and create.occasion.clocks and len(timing.leads) == 1:
            pairs += [(0, time) for time in clocks.times_of(timing, create.hint, home, now)]
        elif not theirs:
            raise Question(Gap.CLOCK, "what_time_is_it")
        else:
            for time in clocks.times_of(of_occasion, create.hint or "afternoon", home, now):
                pairs.append((0, replace(time, seconds=time.seconds - checked(lead.seconds))))
    return pairs


def _on_days(timing: Timing, pairs: list[tuple[int, s.TimeOfDay]], now: datetime) -> Timetable:
    today, second = now.date(), second_of_day(now)
    over = all(not time.sun and time.seconds <= second for _, time in pairs)
    chosen: list[s.Days] = []
    if timing.every:
        chosen = days.recurring(timing, today, over)
    elif given := timing.days or ((timing.start,) if timing.start else ()):
        ask = not (over and pairs) and len(given) == 1
        dates = [days.date_of(day, today, ask=ask) for day in given]
        if over and pairs and given[0].weekday is not None:
            dates = [day + timedelta(weeks=1) if day == today else day for day in dates]
        chosen = [s.OnDate(day) for day in dates]
    if timing.every == DAILY and len(pairs) < timing.per_day:
        raise Question(Gap.CLOCK, "which_times")
    if not pairs:
        if len(chosen) == 1 and isinstance(chosen[0], s.OnDate):
            raise Question(Gap.CLOCK, "what_time_on", day=chosen[0].day)
        raise Question(Gap.CLOCK, "what_time") if chosen else Question(Gap.WHEN, "when")
    grouped: dict[s.Days, list[s.TimeOfDay]] = {}
    for before, time in pairs:
        passed = not time.sun and time.seconds <= second
        if not time.sun and not 0 <= time.seconds < DAY_S:
            before, time = before - time.seconds // DAY_S, s.TimeOfDay(time.seconds % DAY_S)
        soonest = today + timedelta(days=1) if passed else today
        for each in chosen or [s.OnDate(soonest)]:
            if time == s.TimeOfDay(0) and each == s.OnDate(today):
                each = s.OnDate(today + timedelta(1))  # Midnight tonight.
            grouped.setdefault(days.earlier(each, before), []).append(time)
    schedules: list[s.Moment] = [s.Schedule(on, tuple(times)) for on, times in grouped.items()]
    if not timing.every:
        return Timetable(either(sorted(schedules, key=str)), once=len(pairs) * len(grouped) == 1)
    first, last = limits(timing, today, over)
    if isinstance(chosen[0], s.Periodic):
        first = None
    course = (
        timing.every == DAILY
        and timing.for_days
        and not (timing.days or timing.but_not or timing.end)
    )
    begun = not first and not over and any(not t.sun and t.seconds <= second for _, t in pairs)
    if course and begun:  # Today's first dose is past, so the course runs into one more day.
        return Timetable(either(schedules), count=timing.for_days * len(pairs))
    return Timetable(either(schedules), False, first, last)


def limits(timing: Timing, today: date, over: bool = False) -> tuple[date | None, date | None]:
    """The first and last day. "For seven days" is seven, so it begins tomorrow if today is over."""
    dated = [day for day in timing.days if day.weekday is None and day.ahead]
    start = timing.start or (dated[0] if dated and timing.every == DAILY else None)
    first = days.date_of(start, today, ask=False) if start else None
    last = days.last_date_of(timing.end, today) if timing.end else None
    if timing.for_days and not last:
        length = checked(timing.for_days * DAY_S) // DAY_S
        soonest = today + timedelta(days=1) if over else today
        last = (first or soonest) + timedelta(length - 1)
    return (first if first != today else None), last


def _at_intervals(create: Create, timing: Timing, home: Home, now: datetime) -> Timetable:
    assert timing.interval
    every, today = checked(timing.interval), now.date()
    if every < SHORTEST_INTERVAL_S:
        raise Question(Gap.WHEN, "too_often")
    if timing.since_done:
        return Timetable(s.Interval(every, since_done=True))
    if timing.clocks and (timing.before or every < ANCHORED_FROM_S):
        timing = replace(timing, after=timing.clocks[0], clocks=())
    if timing.length and not timing.before:  # "Every 10 minutes for an hour"
        end = int(second_of_day(now) + checked(timing.length)) + 60
        timing = replace(timing, before=Clock(end % DAY_S), days=(Day(ahead=0),))
    if timing.before and not (timing.after or timing.days or timing.every):
        end_of = clocks.times_of(Timing((timing.before,)), None, home, now)[0]
        if end_of.seconds <= second_of_day(now):
            raise Question(Gap.WHEN, "which_hours")
        timing = replace(timing, before=Clock(end_of.seconds), days=(Day(ahead=0),))
    if timing.before and not timing.after and timing.every:
        raise Question(Gap.WHEN, "which_hours")
    first, last = limits(timing, today)
    if timing.days and not timing.every:
        first = days.date_of(timing.days[0], today, ask=False)
        last = last or first  # With an end, the day that was named is only the first.
    weekdays = days.weekdays_of(timing if timing.every else replace(timing, days=()))
    if timing.clocks:
        if DAY_S % every:
            raise Question(Gap.WHEN, "which_hours")
        start = clocks.times_of(timing, create.hint, home, now)[0].seconds
        times = tuple(map(s.TimeOfDay, range(start % every, DAY_S, every)))
        too_late_today = start <= second_of_day(now) - every
        begins = first or (today + timedelta(days=1) if too_late_today else today)
        moment: s.Moment = s.Schedule(s.Weekly(weekdays), times)
        if any(
            t.seconds < start and (begins > today or t.seconds > second_of_day(now)) for t in times
        ):
            opening = s.Schedule(s.OnDate(begins), tuple(t for t in times if t.seconds >= start))
            moment = s.Either(
                (opening, s.Schedule(s.Periodic(1, "day", begins + timedelta(1)), times))
            )
        count = timing.for_days * len(times) or None
        return Timetable(moment, False, None, None if count else last, count)
    hours = clocks.window_of(timing, home, now)
    if hours and timing.after and timing.before and (times := _steps_through(hours, every)):
        return Timetable(s.Schedule(s.Weekly(weekdays), times), False, first, last)
    within = confined(hours, weekdays)
    if (
        timing.for_days
        and not (within or first)
        and DAY_S % every == 0
        and every >= ANCHORED_FROM_S
    ):
        return Timetable(s.Interval(every), count=timing.for_days * DAY_S // every)
    moment = s.While(s.Interval(every), within[0]) if within else s.Interval(every)
    return Timetable(moment, create.once, first, last)


def _steps_through(hours: tuple[s.TimeOfDay, s.TimeOfDay], every: int) -> tuple[s.TimeOfDay, ...]:
    """Each time of "every hour from 8 to 20", both ends included. None if too many to list."""
    start, end = hours
    span = (end.seconds - start.seconds) % DAY_S
    if start.sun or end.sun or span // every >= MOST_TIMES_LISTED:
        return ()
    steps = range(start.seconds, start.seconds + span + 1, every)
    return tuple(s.TimeOfDay(step % DAY_S) for step in steps)


def confined(
    hours: tuple[s.TimeOfDay, s.TimeOfDay] | None, weekdays: tuple[int, ...]
) -> list[s.State]:
    some = weekdays if weekdays != s.EVERY_DAY else None
    if hours:
        return [s.Between(start=hours[0], end=hours[1], weekdays=some)]
    return [s.OnWeekdays(some)] if some else []
