"""A rule's `when` and its days, from a timing and a watch. The clock or the house sets it off."""

from dataclasses import replace
from datetime import date, datetime

from hub.authoring.intent import Act, Clock, Create, Link, Part, Period, Timing
from hub.authoring.planning import clocks, days, schedule
from hub.authoring.planning.plan import Plan
from hub.authoring.planning.question import Gap, Question, refusal
from hub.authoring.planning.sensing import Sensed, all_of
from hub.authoring.planning.timetable import timetable
from hub.authoring.planning.watch import Watch, guarded
from hub.authoring.reading.vocabulary import word_set
from hub.home.model import MEALS, Home
from hub.triggers import syntax as s

ONE_VISIT_S = 30 * 60  # A visit to a room is many pulses of its sensor.
MIDNIGHT = s.TimeOfDay(0)


def by_the_clock(
    create: Create, timing: Timing, parts: list[Sensed], watch: Watch, home: Home, now: datetime
) -> Plan:
    states = watch.states + _missed(watch, timing, home, now)
    if parts:
        # A check that is put as an "if" is for every day, unless it names one.
        standing = create.standing or not create.say or any(x.absent for x in parts) or timing.by
        create = replace(create, standing=standing, hint=_hint_of(parts) or create.hint)
        if timing.clocks and not timing.interval:
            timing = replace(timing, after=None)
    table = timetable(create, timing, home, now, exact=bool(parts))
    first, last = table.first_day, table.last_day
    made = Plan("", guarded(table.moment, states), table.once, times=table.count)
    if first and first == last:
        return replace(made, date=first)
    return replace(made, start_date=first, end_date=last)


def _hint_of(parts: list[Sensed]) -> Part | None:
    """The half of the day that a check suggests for "at 8"."""
    about = {x.said.subject for x in parts} | {x.said.act.value for x in parts}
    if "dinner" in about:
        return "evening"
    in_bed = any(x.said.act is Act.SLEEPS and x.lasting and not x.said.negated for x in parts)
    return "morning" if in_bed or about & {"breakfast", "wakes"} else None


def _missed(watch: Watch, timing: Timing, home: Home, now: datetime) -> list[s.State]:
    since = MIDNIGHT
    if timing.parts and all(x.said.act is Act.MOVES for x in watch.missing):  # "All morning"
        since = s.TimeOfDay(clocks.hours_of(timing.parts[0], home, today=True).start)
    if timing.after:
        since = clocks.times_of(
            Timing((timing.after,), every=schedule.DAILY), "afternoon", home, now
        )[0]
    return [s.HasNot(x.moment, since) for x in watch.missing if x.moment]


def by_the_house(
    create: Create, timing: Timing, parts: list[Sensed], watch: Watch, home: Home, now: datetime
) -> Plan:
    _refuse_what_needs_a_clock(timing)
    moment = watch.moment
    if moment and timing.clocks:
        moment, timing = _with_a_clock_time(moment, create, timing, watch, home, now)
    hours = _hours_of(timing, parts, watch, home, now)
    weekly = _is_weekly(create, timing)
    within = schedule.confined(hours, days.weekdays_of(timing) if weekly else s.EVERY_DAY)
    if watch.needs_length and not within:
        raise Question(Gap.LENGTH, "how_long")
    first, last = schedule.limits(timing, now.date())
    day = None if weekly else _only_day(timing, parts, now.date())
    when = _joined(moment, watch.states + _missed(watch, timing, home, now), within)
    when = _with_any_waking(when, home)
    once = create.once or not (weekly or last or (_is_standing(create, parts) and not day))
    visits = not once and any(x.said.act is Act.MOVES and not x.said.negated for x in parts)
    return Plan("", when, once, day, first, last, cooldown=ONE_VISIT_S if visits else None)


def _refuse_what_needs_a_clock(timing: Timing) -> None:
    if timing.leads:
        raise refusal("no_foresight_plain")
    if timing.every not in (None, schedule.DAILY, Period(1, "week")):
        raise Question(Gap.WHEN, "weekly_at_most")
    if timing.every == Period(1, "week") and not timing.days:
        raise Question(Gap.DAY, "which_weekday")


def _with_a_clock_time(
    moment: s.Moment, create: Create, timing: Timing, watch: Watch, home: Home, now: datetime
) -> tuple[s.Moment, Timing]:
    """Beside an event, a clock time is a deadline, a mealtime, or the time if it does not come."""
    clock = timing.clocks[0]
    if timing.by and not watch.missing:
        return moment, replace(timing, before=clock, clocks=())
    if clock.named in MEALS and not clock.seconds:  # "At lunchtime"
        start, end = getattr(home.times, clock.named)
        return moment, replace(timing, after=Clock(start), before=Clock(end), clocks=())
    if create.fallback:
        return s.Otherwise(moment, clocks.times_of(timing, create.hint, home, now)[0]), timing
    raise Question(Gap.WHEN, "time_or_event")


def _hours_of(
    timing: Timing, parts: list[Sensed], watch: Watch, home: Home, now: datetime
) -> tuple[s.TimeOfDay, s.TimeOfDay] | None:
    if watch.missing:
        timing = replace(timing, after=None)
    said = [x.said for x in parts]
    wakes_at_night = timing.parts == ("night",) and any(x.act is Act.WAKES for x in said)
    is_daily = any(x.subject in MEALS or x.meal or x.act in (Act.WAKES, Act.SLEEPS) for x in said)
    if is_daily and not wakes_at_night:
        timing = replace(timing, parts=())  # The event implies its part of the day.
    return clocks.window_of(timing, home, now)


def _is_weekly(create: Create, timing: Timing) -> bool:
    several = len(timing.days) > 1 or (timing.days and (create.standing or create.habit))
    return bool(timing.every or timing.but_not or (several and timing.days[0].weekday is not None))


def _only_day(timing: Timing, parts: list[Sensed], today: date) -> date | None:
    if not timing.days:
        return None
    day = days.date_of(timing.days[0], today, ask=False)
    if day == today and any(x.said.in_total or x.said.act is Act.SLEEPS for x in parts):
        return None
    return day


def _joined(
    moment: s.Moment | None, states: list[s.State], within: list[s.State]
) -> s.Moment | s.State:
    if moment is None:
        return all_of(states + within)
    if isinstance(moment, s.After):  # The hours are those of the event, not of the wait's end.
        return guarded(replace(moment, moment=guarded(moment.moment, within)), states)
    return guarded(moment, states + within)


def _with_any_waking(when: s.Moment | s.State, home: Home) -> s.Moment | s.State:
    """`I wake up` is only for the morning, so "if I get up in the night" is any end of sleep."""
    if isinstance(when, s.After):
        moment = _with_any_waking(when.moment, home)
        assert isinstance(moment, s.Moment)
        return replace(when, moment=moment)
    if not (isinstance(when, s.While) and when.moment == s.Change(s.ME, "wake up")):
        return when
    hours = [x for x in when.state.walk() if isinstance(x, s.Between) and not x.start.sun]
    if any(not home.times.wake_up.holds(x.start.seconds) for x in hours):
        return replace(when, moment=s.Change("sleeping", "ends"))
    return when


def _is_standing(create: Create, parts: list[Sensed]) -> bool:
    """A reminder is for once, and a watch for always."""
    if create.standing or create.habit or not create.say or create.to or create.terms.action:
        return True
    said = [x.said for x in parts]
    if said[0].link is Link.IF:
        return True
    if any(
        x.negated or x.measure or x.act is Act.LEFT_INSIDE or x.subject == "pillbox" for x in said
    ):
        return True
    lasts = any(x.seconds and (x.lasting or x.act is Act.ON) for x in said)
    return lasts or _goes_with_the_daily_round(create.say, parts)


def _goes_with_the_daily_round(say: str, parts: list[Sensed]) -> bool:
    """A dose always does: one reminder too many is soon noticed, and one too few is not."""
    daily = all(x.said.act in (Act.STARTS, Act.ENDS, Act.WAKES, Act.SLEEPS) for x in parts)
    dose = word_set("medicine") & set(say.lower().rstrip(".").split()) or "薬" in say
    return daily and (len(parts) > 1 or bool(dose))
