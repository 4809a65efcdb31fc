"""A reminder that goes by the clock."""

from dataclasses import replace
from datetime import date, datetime, timedelta

from hub.authoring.intent import Create, Lead, Timing
from hub.authoring.planning import clocks, days
from hub.authoring.planning.intervals import at_intervals
from hub.authoring.planning.occasions import slots_ahead
from hub.authoring.planning.question import Gap, Question
from hub.authoring.planning.schedule import DAILY, Slot, Timetable, checked, either, limits
from hub.home.model import MEALS, Home
from hub.home.times import DAY_S, second_of_day
from hub.triggers import syntax as s

BEFORE_DEADLINE_S = 15 * 60


def timetable(create: Create, timing: Timing, home: Home, now: datetime, exact: bool) -> Timetable:
    """With `exact`, "by five" is five and not a little before."""
    if timing.interval:
        return at_intervals(create, timing, home, now)
    if timing.length and timing.clocks:
        timing = _with_its_length_as_a_lead(create, timing)
    elif (wait := timing.wait or timing.length) and not timing.clocks:
        return _after_a_wait(wait, timing, home, now)
    elif timing.wait:
        raise Question(Gap.WHEN, "two_times")
    if timing.clocks and (timing.after or timing.before) and not create.occasion:
        raise Question(Gap.WHEN, "two_times")
    if not exact and _is_too_vague(create, timing):
        raise Question(Gap.CLOCK, "what_time")
    if not timing.clocks and (edge := timing.after or timing.before):
        timing = replace(timing, clocks=(edge,), by=timing.after is None)
    timing = _with_its_period(create, timing)
    return _on_days(timing, _slots_of(create, timing, home, now, exact), now)


def _with_its_length_as_a_lead(create: Create, timing: Timing) -> Timing:
    assert timing.length
    if not create.occasion.clocks and not timing.leads and not create.say:
        raise Question(Gap.WHEN, "two_times")
    lead = Lead(days=timing.length // DAY_S, seconds=timing.length % DAY_S)
    return replace(timing, leads=timing.leads or (lead,))


def _after_a_wait(wait: int, timing: Timing, home: Home, now: datetime) -> Timetable:
    if timing.every or any(day.ahead != 0 for day in timing.days):
        raise Question(Gap.CLOCK, "what_time")
    wait -= sum(lead.seconds + lead.days * DAY_S for lead in timing.leads[:1])
    due = datetime.fromtimestamp(now.timestamp() + checked(wait), home.timezone)
    at = s.TimeOfDay(int(second_of_day(due)))
    return Timetable(s.Schedule(s.OnDate(due.date()), (at,)), once=True)


def _is_too_vague(create: Create, timing: Timing) -> bool:
    """A bare note with only a meal, a part of the day or an "after" leaves too much to guess."""
    is_a_bare_note = not (timing.leads or create.asked)
    if timing.clocks:
        only_meals = all(x.named in MEALS for x in timing.clocks)
        return is_a_bare_note and only_meals and not timing.every
    if timing.parts and is_a_bare_note:
        return True
    return bool(timing.after and (create.to or not create.asked))


def _with_its_period(create: Create, timing: Timing) -> Timing:
    if not timing.every and _repeats(create, timing):
        timing = replace(timing, every=DAILY)
    if create.once and timing.every:
        timing = replace(timing, every=None)
    if timing.every == DAILY and any(day.weeks is not None for day in timing.days):
        timing = replace(timing, days=(), end=timing.days[0])  # "Every night this week"
    return timing


def _repeats(create: Create, timing: Timing) -> bool:
    if timing.for_days or timing.end or timing.but_not:
        return True
    if timing.start:
        return bool(timing.clocks)
    if timing.days:
        several = len(timing.days) > 1 and all(day.weekday is not None for day in timing.days)
        if several and (create.habit or not create.asked or len(timing.days) > 2):
            return True
        return create.standing and timing.days[0].weekday is not None
    terms = create.terms
    lasts = any((terms.times, terms.season, terms.season_named, terms.early_by))
    return (create.standing or create.habit or lasts) and not create.once


def _slots_of(create: Create, timing: Timing, home: Home, now: datetime, exact: bool) -> list[Slot]:
    if timing.leads and (slots := slots_ahead(create, timing, home, now)):
        return slots
    early_s = BEFORE_DEADLINE_S if timing.by and not exact else 0
    times = clocks.times_of(timing, create.hint, home, now)
    return [(0, replace(time, seconds=time.seconds - early_s)) for time in times]


def _has_passed(time: s.TimeOfDay, now: datetime) -> bool:
    return not time.sun and time.seconds <= second_of_day(now)


def _on_days(timing: Timing, slots: list[Slot], now: datetime) -> Timetable:
    today, passed = now.date(), [_has_passed(time, now) for _, time in slots]
    over = all(passed)
    if timing.every:
        chosen = days.recurring(timing, today, over)
    else:
        chosen = _single_days(timing, today, over and bool(slots))
    _require_times(timing, slots, chosen)
    schedules = _schedules(chosen, slots, now)
    if not timing.every:
        return Timetable(either(sorted(schedules, key=str)), once=len(slots) * len(schedules) == 1)
    first, last = limits(timing, today, over)
    if isinstance(chosen[0], s.Periodic):
        first = None
    is_every_day = timing.every == DAILY and not (timing.days or timing.but_not)
    is_a_course = is_every_day and timing.for_days and not timing.end
    if is_a_course and not first and any(passed) and not over:
        # Today's first dose is past, so the course runs into one more day.
        return Timetable(either(schedules), count=timing.for_days * len(slots))
    return Timetable(either(schedules), False, first, last)


def _single_days(timing: Timing, today: date, over_for_today: bool) -> list[s.Days]:
    given = timing.days or ((timing.start,) if timing.start else ())
    ask = not over_for_today and len(given) == 1
    dates = [days.date_of(day, today, ask=ask) for day in given]
    if over_for_today and given and given[0].weekday is not None:
        dates = [day + timedelta(weeks=1) if day == today else day for day in dates]
    return [s.OnDate(day) for day in dates]


def _require_times(timing: Timing, slots: list[Slot], chosen: list[s.Days]) -> None:
    if timing.every == DAILY and len(slots) < timing.per_day:
        raise Question(Gap.CLOCK, "which_times")
    if not slots:
        if len(chosen) == 1 and isinstance(chosen[0], s.OnDate):
            raise Question(Gap.CLOCK, "what_time_on", day=chosen[0].day)
        raise Question(Gap.CLOCK, "what_time") if chosen else Question(Gap.WHEN, "when")


def _schedules(chosen: list[s.Days], slots: list[Slot], now: datetime) -> list[s.Moment]:
    """One for each set of days. If no days were chosen, each time is for when it next comes."""
    today, tomorrow = now.date(), now.date() + timedelta(days=1)
    grouped: dict[s.Days, list[s.TimeOfDay]] = {}
    for before, time in slots:
        soonest = tomorrow if _has_passed(time, now) else today
        if not time.sun and not 0 <= time.seconds < DAY_S:
            before, time = before - time.seconds // DAY_S, s.TimeOfDay(time.seconds % DAY_S)
        for each in chosen or [s.OnDate(soonest)]:
            if time == s.TimeOfDay(0) and each == s.OnDate(today):
                each = s.OnDate(tomorrow)  # Midnight tonight.
            grouped.setdefault(days.earlier(each, before), []).append(time)
    return [s.Schedule(on, tuple(times)) for on, times in grouped.items()]
