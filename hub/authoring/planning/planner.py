"""A request as the keys of a rule, or the one question that is still open."""

from dataclasses import replace
from datetime import datetime

from hub.authoring.intent import Act, Clock, Condition, Create, Link, Timing
from hub.authoring.planning import clocks, days, diary, occasions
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
from hub.authoring.planning.when import by_the_clock, by_the_house
from hub.authoring.planning.written import watch_of
from hub.authoring.reading.names import names_in
from hub.authoring.reading.vocabulary import has, japanese
from hub.home.model import MEALS, Home
from hub.home.times import DAY_S
from hub.language.wording import Wording
from hub.reports.describe import Describer
from hub.triggers import syntax as s

_UNREAD = (Act.UNKNOWN, Act.PLACE)
_OF_PEOPLE = (Act.ARRIVES, Act.LEAVES, Act.WAKES, Act.SLEEPS, Act.STARTS, Act.ENDS)


def plan(create: Create, home: Home, now: datetime, wording: Wording) -> Plan:
    """Raises Question."""
    # Braces would turn part of the message into a sensor's value.
    create = replace(create, say=create.say.replace("{", "(").replace("}", ")"))
    if create.source:
        return Plan(create.say, None, create.once, priority=create.priority, source=create.source)
    create = with_own_names(create, home)
    timing = occasions.whole_timing(create, home)
    create, timing, follow_up = split_follow_up(create, timing, home, now)
    follow_up = with_terms(follow_up, create, home)
    if {clock.named for clock in timing.clocks} == {"bedtime"}:
        create, timing = _at_bedtime(create, timing, home)
    conditions = _sensible(create, timing, home)
    if create.terms.calendar:
        made = _by_the_calendar(create, timing, home, now, wording)
        return _finished(made, follow_up, create, home)
    timing = _with_days_as_a_length(timing, conditions)
    _require_a_time(create, timing, conditions)
    timing, parts, watch, by_clock = _watched(create, timing, conditions, home)
    if not (create.say or create.terms.action or _tells_its_own(create, parts)):
        raise Question(Gap.WORDS, "what")
    if watch.missing and not (watch.moment or by_clock):
        timing, by_clock = _last_chance(watch, timing, home), True
    if by_clock or (timing.interval and not watch.moment):
        made = by_the_clock(create, timing, parts, watch, home, now)
    else:
        made = by_the_house(create, timing, parts, watch, home, now)
    assert made.when
    say = _words_to_say(made.when, create, parts, home, wording)
    priority = "high" if _cannot_wait(made.when, create, parts, home) else ""
    return _finished(replace(made, say=say, priority=priority), follow_up, create, home)


def _at_bedtime(create: Create, timing: Timing, home: Home) -> tuple[Create, Timing]:
    """A bare note for bedtime goes by when they really go to bed, if the home can tell."""
    if not (create.asked or create.conditions) and can_detect("sleeping", home):
        going_to_bed = Condition(Act.SLEEPS, link=Link.WHEN)
        create = replace(create, conditions=(going_to_bed,), habit=not timing.days)
    if any(x.act is Act.SLEEPS and not x.lasting for x in create.conditions):
        timing = replace(timing, clocks=())  # "At bedtime, when she goes to bed"
    return create, timing


def _with_days_as_a_length(timing: Timing, conditions: list[Condition]) -> Timing:
    """In "if the door has not opened for two days", the days are no course."""
    is_of_a_state = any(x.negated or x.lasting for x in conditions)
    if timing.for_days and is_of_a_state and not (timing.every or timing.clocks):
        return replace(timing, length=timing.for_days * DAY_S, for_days=0)
    return timing


def _require_a_time(create: Create, timing: Timing, conditions: list[Condition]) -> None:
    if not (timing or conditions or create.written):
        remark = len(create.say.split()) > 4 and not create.asked
        when = Question(Gap.WHEN, "whether" if remark else "when")
        raise when if create.say else Question(Gap.WORDS, "what")
    if create.to and timing.by and not conditions:  # Something was to have happened by then.
        raise Question(Gap.WHEN, "cannot_sense", text=create.say)


def _watched(
    create: Create, timing: Timing, conditions: list[Condition], home: Home
) -> tuple[Timing, list[Sensed], Watch, bool]:
    """The timing that is left, what is sensed, its watch, and whether the clock sets it off."""
    if create.written:
        parts, watch = watch_of(create.written, home)
        by_clock = not watch.moment and bool(timing.clocks or timing.wait or timing.every)
        return timing, parts, watch, by_clock
    parts = [sense(condition, home) for condition in conditions]
    by_clock = _goes_by_clock(parts, timing)
    length = (timing.wait or timing.length) if parts and not by_clock else None
    if length:
        timing = replace(timing, wait=None, length=None)
    return timing, parts, combine(parts, length, by_clock, home), by_clock


def _words_to_say(
    when: s.Moment | s.State, create: Create, parts: list[Sensed], home: Home, wording: Wording
) -> str:
    describer = Describer(home, wording)
    news, say = describer.news(when), create.say
    if create.terms.action:
        say = wording("talk.acting", name=describer.name(create.terms.action))
    if not say or create.terms.action or _says_too_little(say, parts):
        say = wording("describe.space").join(filter(None, [news, say]))
    if not say:
        raise Question(Gap.WORDS, "what")
    return say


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
            raise _no_foresight(condition, create, home)
        if timing.clocks and not timing.by and _describes_the_time(condition, create):
            continue
        if condition.act in _UNREAD and (timing.clocks or timing.wait) and create.say:
            rest = tuple(x for x in create.conditions if x is not condition)
            raise Question(
                Gap.WHEN, "drop_condition", replace(create, conditions=rest), text=condition.words
            )
        kept.append(condition)
    return kept


def _no_foresight(condition: Condition, create: Create, home: Home) -> Question:
    """The reply to "before the washer finishes": an offer to speak as it does."""
    if condition.act in _UNREAD:
        return Question(Gap.WHEN, "cannot_sense", text=condition.words)
    as_it_starts = replace(condition, link=Link.WHEN, delay=None)
    sense(as_it_starts, home)  # It raises a question of its own if even that cannot be sensed.
    return Question(Gap.IMPOSSIBLE, "no_foresight", replace(create, conditions=(as_it_starts,)))


def _describes_the_time(condition: Condition, create: Create) -> bool:
    """As the last words of "at one, after lunch" do."""
    if condition.act in _UNREAD:
        return condition.link in (Link.AFTER, Link.WHEN)
    meal = condition.act in (Act.STARTS, Act.ENDS) and not condition.negated
    or_else = any(x.link is Link.OR for x in create.conditions)
    return meal and condition.link is not Link.IF and not or_else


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
