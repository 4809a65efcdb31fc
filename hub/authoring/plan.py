"""A whole request as the keys of a rule, or the one question that is still open."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime

from hub.authoring import clock, days, hours, schedule
from hub.authoring.clauses import combine
from hub.authoring.event import all_of, guarded
from hub.authoring.grammar import Features
from hub.authoring.hours import Keys
from hub.authoring.request import CLOCK, DAY, PERIOD, Request, Unclear, seconds_in
from hub.authoring.things import names_in
from hub.authoring.watch import Watch
from hub.home.model import HOUR, MEALS, Home
from hub.home.times import DAY_S, duration_text, second_of_day
from hub.triggers import syntax as s

NAG_S = 10 * 60
SHORTEST_INTERVAL_S = 10
_REFUSALS = {"place": "no_places", "thing": "no_such_thing"}
_POINTS_BACK = re.compile(r"(?:\S+ ){0,3}(?:it|them)\b", re.IGNORECASE)
_FIXED = {"clocks", "anchor", "wait"}


@dataclass
class Plan:
    """A candidate rule from either reader. None of it is trusted until it passes the gate."""

    say: str
    when: str | None
    keys: Keys = field(default_factory=dict)
    source: str | None = None  # A Python trigger, in place of `when`.


def plan(request: Request, home: Home, now: datetime) -> Plan:
    _must_be_all_read(request)
    if not request.says_when:
        raise Unclear("when", "when") if request.message else Unclear("what", "what")
    watch = combine(request, home)
    say = _words(request, watch)
    timing, options = request.timing, request.options
    every = schedule.interval_of(timing)
    if watch.moment and "wait" in timing and seconds_in(timing["wait"]) < DAY_S:
        # "When I get home, remind me in 10 minutes"
        watch.moment = s.After(seconds_in(timing["wait"]), watch.moment)
        request = request.retimed(frozenset({"wait"}))
    when: s.Node
    if every and not watch.moment:
        when, keys = _at_intervals(every, request.timing, watch, home, now)
    elif not watch.parts or _checked_at_a_time(watch, request.timing):
        when, keys = _by_the_clock(request, watch, home, now)
    else:
        when, keys = _by_the_house(request, watch, home, now)
    if "once" in options or watch.says("once"):
        keys["once"] = True
    priority = options.get("priority", "high" if _cannot_wait(when, request, watch, home) else "")
    if priority in ("low", "high"):
        keys["priority"] = priority
    return Plan(say, str(when), keys | _follow_up(options, watch, every))


def _must_be_all_read(request: Request) -> None:
    if not (unread := request.unread):
        return
    if unread.kind in _REFUSALS:
        raise Unclear("when", _REFUSALS[unread.kind], refused=True, text=unread.text)
    if unread.kind == "condition" and request.timing.keys() & CLOCK and request.message:
        offer = replace(request, unread=None)
        raise Unclear("when", "drop_condition", offer=offer, text=unread.text)
    reply = f"unread_{unread.kind}" if unread.text else "no_calendar"
    raise Unclear("when", reply, text=unread.text)


def _words(request: Request, watch: Watch) -> str:
    """A watch on the house words its own message."""
    message, options = request.message, request.options
    news = watch.news if request.language == "en" else ""
    if not message:
        wants_news = "watch" in options or watch.about_things or not request.framed
        if not (news and wants_news):
            raise Unclear("what", "what")
        return news
    if news and watch.about_things:
        if "watch" in options and message.startswith("Remember"):
            return news  # "Warn me about the fridge if …"
        if "no_task" in options or _POINTS_BACK.match(message):
            return f"{news} {message}"  # "Shut it." says too little on its own.
    return message


def _checked_at_a_time(watch: Watch, timing: Features) -> bool:
    """ "If the stove is on at ten" looks once; "if the stove is on after ten" keeps looking."""
    if watch.moment:
        bounds = timing.keys() & {"deadline", "ahead", "fallback"}
        if timing.keys() & {"clocks", "anchor"} and not bounds and not clock.meal_of(timing):
            raise Unclear("when", "time_or_event")
        return False
    if watch.missing:
        return True
    if timing.keys() & _FIXED:
        return timing.get("deadline") not in ("after", "before") and "ahead" not in timing
    # "Every morning, if it is raining"
    return "period" in timing and "part" in timing and not watch.timed and not watch.about_things


def _by_the_clock(request: Request, watch: Watch, home: Home, now: datetime) -> tuple[s.Node, Keys]:
    timing = {"hint": watch.hint} | request.timing
    if watch.missing:
        timing.pop("ahead", None)
        if not timing.keys() & _FIXED:
            timing["clocks"] = (clock.reading_of(_last_chance(watch, timing, home)),)
    standing = watch.is_standing(request.options, bool(request.message))
    if (standing or "standing" in request.options) and not timing.keys() & (
        DAY | PERIOD | {"wait"}
    ):
        timing["period"] = "day"
    moment, once = schedule.timed(timing, home, now, exact=bool(watch.parts))
    keys: Keys = {"once": True} if once else schedule.limit_keys(timing, now.date())
    if "lasting" in timing and "start" not in timing and not once and _over_for_today(moment, now):
        keys["end_date"] += days.ONE_DAY  # "For seven days" is seven times.
    return guarded(moment, watch.conditions(hours.since(request.timing, home))), keys


def _last_chance(watch: Watch, timing: Features, home: Home) -> int:
    """When "I skip lunch" or "not in the morning" is settled: as those hours end."""
    if "from" in timing:
        return clock.window_of(timing, home)[1].seconds
    subjects = [moment.subject for moment in watch.missing if isinstance(moment, s.Change)]
    part = timing.get("part") or next((name for name in subjects if name in MEALS), None)
    if part is None:
        raise Unclear("when", "by_when")
    return getattr(home.times, part).end or home.times.bedtime


def _over_for_today(moment: s.Moment, now: datetime) -> bool:
    times = moment.times if isinstance(moment, s.Schedule) else ()
    return all(at.seconds <= second_of_day(now) for at in times)


def _at_intervals(
    every: int, timing: Features, watch: Watch, home: Home, now: datetime
) -> tuple[s.Node, Keys]:
    if every < SHORTEST_INTERVAL_S:
        raise Unclear("when", "too_often")
    if "stops" in timing and not timing.keys() & (DAY | PERIOD):  # "Hourly until 6pm" is today.
        today = timing | {"deadline": "before", "offset": 0}
        timing = today if clock.seconds_of(today, home, now)[0] > second_of_day(now) else timing
    if timing.keys() & _FIXED and "deadline" not in timing:
        raise Unclear("when", "interval_between")
    moment: s.Moment = s.Interval(every)
    if "on_the_hour" in timing:
        moment = s.Schedule(s.Weekly(s.EVERY_DAY), tuple(map(s.TimeOfDay, range(0, DAY_S, HOUR))))
    within, keys = hours.confined(timing, watch, home, now)
    return guarded(moment, watch.conditions(hours.since(timing, home)) + within), keys


def _by_the_house(request: Request, watch: Watch, home: Home, now: datetime) -> tuple[s.Node, Keys]:
    timing, options = request.timing, request.options
    if timing.keys() & {"lead", "times"}:
        raise Unclear("when", "time_or_event")
    within, keys = hours.confined(timing, watch, home, now)
    if watch.needs_duration and not within:
        raise Unclear("duration", "how_long")
    repeats = timing.keys() & PERIOD or "standing" in options or watch.repeats or "end_date" in keys
    if not repeats and ("date" in keys or not watch.is_standing(options, bool(request.message))):
        keys["once"] = True
    if watch.says("first") and "once" not in keys:
        keys["cooldown"] = "12 h"
    elif watch.at_any_motion and "once" not in keys:
        keys["cooldown"] = "30 min"  # One visit to a room is many pulses.
    states = watch.conditions(hours.since(timing, home))
    if not (moment := watch.moment):
        return all_of(states + within), keys
    if isinstance(moment, s.After):  # The hours are those of the event, and not of the wait's end.
        moment, within = replace(moment, moment=guarded(moment.moment, within)), []
    if "fallback" in timing:
        moment = s.Otherwise(moment, s.TimeOfDay(clock.seconds_of(timing, home, now)[0] % DAY_S))
    return guarded(moment, states + within), keys


def _cannot_wait(when: s.Node, request: Request, watch: Watch, home: Home) -> bool:
    """Quiet hours would hold these until the morning, which is the opposite of what was asked."""
    stoves = names_in(home)["thing"][("stove",)]["sensors"]
    left_on = any(e.subject in stoves and (e.lasting or e.seconds) for _, e in watch.parts)
    if left_on and ("watch" in request.options or watch.is_standing(request.options, True)):
        return True
    if (quiet := home.quiet_hours) is None:
        return False
    starts = [node.start for node in when.walk() if isinstance(node, s.Between)]
    nightly = any(quiet.holds(start.seconds) for start in starts if not start.sun)
    return watch.at_bedtime or (nightly and watch.about_things)


def _follow_up(options: Features, watch: Watch, every: int | None) -> Keys:
    """Who hears it, and what happens if nobody answers."""
    keys: Keys = {"to": [options["to"]]} if "to" in options else {}
    if "repeat" in options:
        keys["repeat"] = duration_text(seconds_in(options["repeat"]))
    elif every and watch.moment:  # "When the washer finishes, remind me every 10 minutes"
        keys["repeat"] = duration_text(every)
    elif not every and ("nag" in options or watch.until):
        keys["repeat"] = duration_text(NAG_S)
    if watch.until:
        if every and not watch.moment:  # "Every 10 minutes until …" is one nudge, said again.
            keys |= {"once": True, "repeat": duration_text(every)}
        keys["until"] = str(watch.until)
    if "escalate_to" in options:
        after = seconds_in(options["escalate_after"]) if "escalate_after" in options else NAG_S
        keys["escalate"] = {"after": duration_text(after), "to": options["escalate_to"]}
    return keys
