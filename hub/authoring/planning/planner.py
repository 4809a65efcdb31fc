"""A request as the keys of a rule, or the one question that is still open."""

from dataclasses import replace
from datetime import datetime

from hub.authoring.intent import Act, Clock, Condition, Create, Link, Part, Period, Timing
from hub.authoring.planning import clocks, days, diary, schedule
from hub.authoring.planning.follow_up import (
    FOLLOW_UP_KEYS,
    split_follow_up,
    with_own_names,
    with_terms,
)
from hub.authoring.planning.plan import Plan
from hub.authoring.planning.question import Gap, Question, refusal
from hub.authoring.planning.sensing import Sensed, all_of, can_detect, sense
from hub.authoring.planning.watch import Watch, combine, guarded
from hub.authoring.planning.written import watch_of
from hub.authoring.reading.names import names_in
from hub.authoring.reading.vocabulary import has, japanese, word_set
from hub.home.model import MEALS, Home
from hub.home.times import DAY_S
from hub.language.wording import Wording
from hub.reports.describe import Describer
from hub.triggers import syntax as s

ONE_VISIT_S = 30 * 60  # A visit to a room is many pulses of its sensor.
MIDNIGHT = s.TimeOfDay(0)
_OF_PEOPLE = (Act.ARRIVES, Act.LEAVES, Act.WAKES, Act.SLEEPS, Act.STARTS, Act.ENDS)


def plan(create: Create, home: Home, now: datetime, wording: Wording) -> Plan:
    """Raises Question."""
    # Braces would turn part of the message into a sensor's value.
    create = replace(create, say=create.say.replace("{", "(").replace("}", ")"))
    if create.source:
        return Plan(create.say, None, create.once, priority=create.priority, source=create.source)
    create = with_own_names(create, home)
    timing = schedule.whole_timing(create, home)
    create, timing, follow_up = split_follow_up(create, timing, home, now)
    follow_up = with_terms(follow_up, create, home)
    named = {clock.named for clock in timing.clocks}
    if (
        named == {"bedtime"}
        and not (create.asked or create.conditions)
        and can_detect("sleeping", home)
    ):
        create = replace(
            create, conditions=(Condition(Act.SLEEPS, link=Link.WHEN),), habit=not timing.days
        )
    if named == {"bedtime"} and any(
        x.act is Act.SLEEPS and not x.lasting for x in create.conditions
    ):
        timing = replace(timing, clocks=())  # "At bedtime, when she goes to bed"
    conditions = _sensible(create, timing, home)
    if create.terms.calendar:
        return _finished(
            _by_the_calendar(create, timing, home, now, wording), follow_up, create, home
        )
    if (
        timing.for_days
        and any(x.negated or x.lasting for x in conditions)
        and not (timing.every or timing.clocks)
    ):
        timing = replace(timing, length=timing.for_days * DAY_S, for_days=0)
    if not (timing or conditions or create.written):
        remark = len(create.say.split()) > 4 and not create.asked
        when = Question(Gap.WHEN, "whether" if remark else "when")
        raise when if create.say else Question(Gap.WORDS, "what")
    if create.to and timing.by and not conditions:  # Something was to have happened by then.
        raise Question(Gap.WHEN, "cannot_sense", text=create.say)
    if create.written:
        parts, watch = watch_of(create.written, home)
        by_clock = not watch.moment and bool(timing.clocks or timing.wait or timing.every)
    else:
        parts = [sense(condition, home) for condition in conditions]
        by_clock = _goes_by_clock(parts, timing)
        length = (timing.wait or timing.length) if parts and not by_clock else None
        watch = combine(parts, length, by_clock, home)
        if length:
            timing = replace(timing, wait=None, length=None)
    worded = bool(create.say or create.terms.action) or _tells_its_own(create, parts)
    if not worded:
        raise Question(Gap.WORDS, "what")
    if watch.missing and not (watch.moment or by_clock):
        timing, by_clock = _last_chance(watch, timing, home), True
    if by_clock or (timing.interval and not watch.moment):
        made = _by_the_clock(create, timing, parts, watch, home, now)
    else:
        made = _by_the_house(create, timing, parts, watch, home, now)
    assert made.when
    describer = Describer(home, wording)
    news, say = describer.news(made.when), create.say
    if create.terms.action:
        say = wording("talk.acting", name=describer.name(create.terms.action))
    if not say or create.terms.action or _says_too_little(say, parts):
        say = wording("describe.space").join(filter(None, [news, say]))
    if not say:
        raise Question(Gap.WORDS, "what")
    priority = "high" if _cannot_wait(made.when, create, parts, home) else ""
    return _finished(replace(made, say=say, priority=priority), follow_up, create, home)


def _finished(made: Plan, follow_up: Plan, create: Create, home: Home) -> Plan:
    when = made.when
    assert when
    if season := days.season_of(create.terms, home):
        when = guarded(when, [season]) if isinstance(when, s.Moment) else all_of([when, season])
    if follow_up.recheck and not isinstance(when, s.State):
        raise refusal("nothing_to_recheck")
    lasts = season or follow_up.times or follow_up.recheck
    return replace(
        made,
        when=when,
        priority=create.priority or made.priority,
        once=(made.once or follow_up.once) and not lasts,
        times=follow_up.times or made.times,
        **{name: getattr(follow_up, name) for name in FOLLOW_UP_KEYS},
    )


def _by_the_calendar(
    create: Create, timing: Timing, home: Home, now: datetime, wording: Wording
) -> Plan:
    states = [sense(replace(x, lasting=True), home).state for x in create.conditions]
    states += watch_of(create.written, home)[1].states if create.written else []
    moment = guarded(diary.moment_of(create, timing, home, now), [x for x in states if x])
    eve = any(lead.days for lead in timing.leads)
    say = create.say or wording("talk.event_ahead" if eve else "talk.event_soon")
    once = create.terms.next_only and not isinstance(moment, s.Either)
    return Plan(say, moment, once)


def _sensible(create: Create, timing: Timing, home: Home) -> list[Condition]:
    """The conditions, less those that only describe a time that was given by the clock."""
    kept = []
    for condition in create.conditions:
        if condition.link is Link.BEFORE and (condition.delay or condition.act is not Act.LEAVES):
            if timing.clocks:
                continue
            if condition.act in (Act.UNKNOWN, Act.PLACE):
                raise Question(Gap.WHEN, "cannot_sense", text=condition.words)
            as_it_starts = replace(condition, link=Link.WHEN, delay=None)
            sense(as_it_starts, home)
            offer = replace(create, conditions=(as_it_starts,))
            raise Question(Gap.IMPOSSIBLE, "no_foresight", offer)
        unknown = condition.act in (Act.UNKNOWN, Act.PLACE)
        meal = condition.act in (Act.STARTS, Act.ENDS) and not condition.negated
        if timing.clocks and not timing.by and condition.link is not Link.IF:
            or_else = any(x.link is Link.OR for x in create.conditions)
            if (unknown and condition.link in (Link.AFTER, Link.WHEN)) or (meal and not or_else):
                continue
        if unknown and (timing.clocks or timing.wait) and create.say:
            rest = tuple(x for x in create.conditions if x is not condition)
            raise Question(
                Gap.WHEN, "drop_condition", replace(create, conditions=rest), text=condition.words
            )
        kept.append(condition)
    return kept


def _goes_by_clock(parts: list[Sensed], timing: Timing) -> bool:
    """ "If the stove is on at ten" looks once; "if the stove is on after ten" keeps looking."""
    if not parts:
        return True
    events = [x for x in parts if not (x.lasting or x.absent)]
    if events:
        return bool(timing.clocks) and all(x.said.link is Link.IF and x.state for x in events)
    if timing.clocks:
        return True
    if any(x.absent and not x.said.seconds for x in parts):
        return bool(timing.before and not timing.after)
    sky = all(x.said.act in (Act.RAINS, Act.ARRIVES) for x in parts)
    return bool(timing.every and timing.parts and sky)  # "Every morning, if it is raining"


def _last_chance(watch: Watch, timing: Timing, home: Home) -> Timing:
    """ "If I skip lunch" is settled as lunchtime ends."""
    meal = next((x.said.subject for x in watch.missing if x.said.subject in MEALS), None)
    if timing.before:
        return replace(timing, clocks=(timing.before,), before=None)
    if timing.parts:
        end = clocks.hours_of(timing.parts[0], home, today=True).end
    elif meal:
        end = getattr(home.times, meal).end
    else:
        raise Question(Gap.CLOCK, "by_when")
    return replace(timing, clocks=(Clock(end or home.times.bedtime),))


def _tells_its_own(create: Create, parts: list[Sensed]) -> bool:
    """A watch on the house needs no words; "remind me when I get home" does."""
    plain = [
        x
        for x in parts
        if x.said.act is Act.DARK
        or (x.said.act in _OF_PEOPLE and not (x.absent or x.lasting or x.said.link is Link.IF))
    ]
    return bool(parts) and (bool(create.to or create.timing.after) or len(plain) < len(parts))


def _says_too_little(say: str, parts: list[Sensed]) -> bool:
    """ "Shut it." needs the news before it."""
    if not any(x.sensor for x in parts):
        return False
    words = say.lower().rstrip(".").split()
    return len(words) <= 5 and (
        has("it|them|check$|look$", " ".join(words))
        or (len(words) == 1 and len(say) < 8 and not japanese("を|が").search(say))
    )


def _missed(watch: Watch, timing: Timing, home: Home, now: datetime) -> list[s.State]:
    since = MIDNIGHT
    if timing.parts and all(x.said.act is Act.MOVES for x in watch.missing):  # "All morning"
        since = s.TimeOfDay(clocks.hours_of(timing.parts[0], home, today=True).start)
    if timing.after:
        since = clocks.times_of(
            Timing((timing.after,), every=schedule.DAILY), "afternoon", home, now
        )[0]
    return [s.HasNot(x.moment, since) for x in watch.missing if x.moment]


def _by_the_clock(
    create: Create, timing: Timing, parts: list[Sensed], watch: Watch, home: Home, now: datetime
) -> Plan:
    states = watch.states + _missed(watch, timing, home, now)
    if parts:
        # A check that is put as an "if" is for every day, unless it names one.
        standing = not create.say or any(x.absent for x in parts) or timing.by
        meals = {x.said.subject for x in parts} | {x.said.act.value for x in parts}
        hint: Part | None = "morning" if meals & {"breakfast", "wakes"} else None
        in_bed = any(x.said.act is Act.SLEEPS and x.lasting and not x.said.negated for x in parts)
        hint = "evening" if "dinner" in meals else "morning" if in_bed else hint
        create = replace(create, standing=create.standing or standing, hint=hint or create.hint)
        if timing.clocks and not timing.interval:
            timing = replace(timing, after=None)
    table = schedule.timetable(create, timing, home, now, exact=bool(parts))
    first, last = table.first_day, table.last_day
    made = Plan("", guarded(table.moment, states), table.once, times=table.count)
    return (
        replace(made, date=first)
        if first and first == last
        else replace(made, start_date=first, end_date=last)
    )


def _by_the_house(
    create: Create, timing: Timing, parts: list[Sensed], watch: Watch, home: Home, now: datetime
) -> Plan:
    moment = watch.moment
    if timing.leads:
        raise refusal("no_foresight_plain")
    if timing.every not in (None, schedule.DAILY, Period(1, "week")):
        raise Question(Gap.WHEN, "weekly_at_most")
    if timing.every == Period(1, "week") and not timing.days:
        raise Question(Gap.DAY, "which_weekday")
    if moment and timing.clocks:
        if timing.by and not watch.missing:
            timing = replace(timing, before=timing.clocks[0], clocks=())
        elif timing.clocks[0].named in MEALS and not timing.clocks[0].seconds:  # "At lunchtime"
            start, end = getattr(home.times, timing.clocks[0].named)
            timing = replace(timing, after=Clock(start), before=Clock(end), clocks=())
        elif create.fallback:
            at = clocks.times_of(timing, create.hint, home, now)[0]
            moment = s.Otherwise(moment, at)
        else:
            raise Question(Gap.WHEN, "time_or_event")
    implied = any(
        x.said.subject in MEALS or x.said.meal or x.said.act in (Act.WAKES, Act.SLEEPS)
        for x in parts
    )
    bounded = timing if not watch.missing else replace(timing, after=None)
    hours = clocks.window_of(replace(bounded, parts=()) if implied else bounded, home, now)
    several = len(timing.days) > 1 or (timing.days and (create.standing or create.habit))
    weekly = bool(
        timing.every or timing.but_not or (several and timing.days[0].weekday is not None)
    )
    within = schedule.confined(hours, days.weekdays_of(timing) if weekly else s.EVERY_DAY)
    if watch.needs_length and not within:
        raise Question(Gap.LENGTH, "how_long")
    first, last = schedule.limits(timing, now.date())
    day = None
    if timing.days and not weekly:
        day = days.date_of(timing.days[0], now.date(), ask=False)
        if day == now.date() and any(x.said.in_total or x.said.act is Act.SLEEPS for x in parts):
            day = None
    states = watch.states + _missed(watch, timing, home, now)
    when: s.Moment | s.State
    if moment is None:
        when = all_of(states + within)
    elif isinstance(moment, s.After):  # The hours are those of the event, not of the wait's end.
        when = guarded(replace(moment, moment=guarded(moment.moment, within)), states)
    else:
        when = guarded(moment, states + within)
    once = create.once or not (weekly or last or (_is_standing(create, parts) and not day))
    visits = not once and any(x.said.act is Act.MOVES and not x.said.negated for x in parts)
    return Plan("", when, once, day, first, last, cooldown=ONE_VISIT_S if visits else None)


def _is_standing(create: Create, parts: list[Sensed]) -> bool:
    """A reminder is for once, and a watch for always. So is a dose that goes with the daily round:
    one reminder too many is soon noticed, and one too few is not."""
    if create.standing or create.habit or not create.say or create.to or create.terms.action:
        return True
    said = [x.said for x in parts]
    if said[0].link is Link.IF:
        return True
    if any(
        x.negated or x.measure or x.act is Act.LEFT_INSIDE or x.subject == "pillbox" for x in said
    ):
        return True
    daily = all(x.act in (Act.STARTS, Act.ENDS, Act.WAKES, Act.SLEEPS) for x in said)
    dose = word_set("medicine") & set(create.say.lower().rstrip(".").split()) or "薬" in create.say
    return (
        (len(parts) > 1 and daily)
        or (daily and bool(dose))
        or any(x.seconds and (x.lasting or x.act is Act.ON) for x in said)
    )


def _cannot_wait(when: s.Node, create: Create, parts: list[Sensed], home: Home) -> bool:
    """Quiet hours would hold these until the morning, which is the opposite of what was asked."""
    if any(x.is_alarm for x in parts) or (parts and create.terms.action):
        return True
    stoves = names_in(home).things["stove"]
    if any(x.sensor in stoves and (x.lasting or x.said.seconds) for x in parts):
        return True
    if (quiet := home.quiet_hours) is None:
        return False
    starts = [node.start for node in when.walk() if isinstance(node, s.Between)]
    nightly = any(quiet.holds(start.seconds) for start in starts if not start.sun)
    return nightly or bool(create.to) or any(x.said.act is Act.SLEEPS for x in parts)
