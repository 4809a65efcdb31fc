"""A whole request as the keys of a rule, or the one question that is still open."""

import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Any

from hub.authoring import clock, days, schedule
from hub.authoring.clauses import Watch, combine, guarded
from hub.authoring.events import between
from hub.authoring.grammar import Features
from hub.authoring.request import CLOCK, DAY, PERIOD, Request, Unclear, seconds_in
from hub.home.model import MEALS, Home
from hub.home.times import DAY_S, Window, duration_text
from hub.triggers import syntax as s

NAG_S = 10 * 60
_POINTS_BACK = re.compile(r"(?:\S+ ){0,3}(?:it|them)\b", re.IGNORECASE)
_REFUSALS = {"place": "no_places", "thing": "no_such_thing"}


@dataclass
class Plan:
    """A candidate rule, from either reader. Nothing about it is trusted until it passes the gate."""

    say: str
    when: str | None
    keys: dict[str, Any] = field(default_factory=dict)
    source: str | None = None  # A Python trigger, in place of `when`.


def plan(request: Request, home: Home, now: datetime) -> Plan:
    _all_read(request)
    timing, options = request.timing, request.options
    if not request.says_when:
        raise Unclear("when", "when") if request.message else Unclear("what", "what")
    keys: dict[str, Any] = {}
    watch = combine(request, home) if request.clauses else Watch()
    every = schedule.interval_of(timing)
    if every and watch.moment:  # "When the washer finishes, remind me every 10 minutes"
        options, every = options | {"repeat": {"pieces": [{"n": every, "unit": 1}]}}, None
    if watch.moment and "wait" in timing and not _far_wait(timing):  # "… remind me in 10 minutes"
        watch.moment = s.After(seconds_in(timing["wait"]), watch.moment)
        request = request.retimed(frozenset({"wait"}))
        timing = request.timing
    if not request.message and not watch.news:
        raise Unclear("what", "what")
    if every:
        when = _at_intervals(every, watch, timing, home, now, keys)
    elif not watch.conditional or _checked_at_a_time(watch, timing):
        when = _by_the_clock(request, watch, home, now, keys)
    else:
        when = _by_the_house(request, watch, home, now, keys)
    if "once" in options:
        keys["once"] = True
    say = request.message or _own_words(request, watch)
    vague = _POINTS_BACK.match(request.message) or (request.message and "no_task" in options)
    if "watch" in options and request.message.startswith("Remember") and watch.about_things:
        say = watch.news or say  # "Warn me about the fridge if …"
    elif watch.about_things and request.language == "en" and vague:
        say = f"{watch.news} {say}".strip()  # "Shut it." says too little on its own.
    # Quiet hours would hold these until morning, which is the opposite of what was asked.
    urgent = watch.hazard or _in_quiet_hours(when, watch, home)
    priority = options.get("priority", "high" if urgent else "medium")
    if priority != "medium":
        keys["priority"] = priority
    return Plan(say, str(when), keys | _extras(options, watch, timing))


def _in_quiet_hours(when: s.Node, watch: Watch, home: Home) -> bool:
    """Whether it is meant for the night."""
    if home.quiet_hours is None:
        return False
    starts = [node.start for node in when.walk() if isinstance(node, s.Between)]
    nightly = any(home.quiet_hours.holds(start.seconds) for start in starts if not start.sun)
    return watch.past_midnight or (nightly and watch.about_things)


def _all_read(request: Request) -> None:
    if not (unread := request.unread):
        return
    if unread.kind in _REFUSALS:
        raise Unclear("when", _REFUSALS[unread.kind], refused=True, text=unread.text)
    if unread.kind == "condition" and request.timing.keys() & CLOCK:
        offer = replace(request, unread=None)
        raise Unclear("when", "drop_condition", offer=offer, text=unread.text)
    raise Unclear(
        "when", f"unread_{unread.kind}" if unread.text else "no_calendar", text=unread.text
    )


def _own_words(request: Request, watch: Watch) -> str:
    reminds = not request.options.keys() & {"watch", "to"} and request.framed
    if request.language != "en" or (reminds and not watch.about_things):
        raise Unclear("what", "what")
    return watch.news


def _checked_at_a_time(watch: Watch, timing: Features) -> bool:
    """ "If the stove is on at ten" looks once; "if the stove is on after ten" keeps looking."""
    fixed = bool(timing.keys() & {"clocks", "anchor", "wait"})
    bounds = timing.get("deadline") in ("after", "before") or "ahead" in timing
    if watch.moment:
        if (
            fixed
            and not timing.keys() & {"deadline", "ahead", "fallback"}
            and not _far_wait(timing)
        ):
            raise Unclear("when", "time_or_event")
        return False
    if watch.missing:
        return True
    if fixed:
        return not bounds
    # "Every morning, if it is raining"
    return "period" in timing and "part" in timing and not watch.timed and not watch.about_things


def _far_wait(timing: Features) -> bool:
    return "wait" in timing and seconds_in(timing["wait"]) >= DAY_S


def _by_the_clock(
    request: Request, watch: Watch, home: Home, now: datetime, keys: dict[str, Any]
) -> s.Moment:
    timing = request.timing
    since = _since(timing, home)
    if watch.missing and not timing.keys() & {"clocks", "anchor", "wait", "from"}:
        timing = timing | {"clocks": (_last_chance(watch, timing, home),)}
    elif watch.missing and "from" in timing:
        timing = timing | {"clocks": (_as_clock(clock.window_of(timing, home)[1].seconds),)}
    dated = timing.keys() & (DAY | PERIOD | {"wait"})
    if not dated and (watch.standing or "standing" in request.options):
        timing = timing | {"period": "day", "hint": timing.get("hint") or watch.hint}
    if watch.missing:
        timing = {key: value for key, value in timing.items() if key != "ahead"}
    found = schedule.timed(timing, home, now, exact=watch.conditional)
    if found.once:
        keys["once"] = True
    elif timing.keys() & {"period", "lasting"}:
        _limit(timing, now.date(), keys)
        if "lasting" in timing and "start" not in timing and _first_is_tomorrow(found.moment, now):
            keys["end_date"] += days.ONE_DAY  # "For seven days" is seven times.
    return guarded(found.moment, [*watch.states, *watch.not_since(since)])


def _last_chance(watch: Watch, timing: Features, home: Home) -> Features:
    """When "I skip lunch" or "not in the morning" is settled: as those hours end."""
    subjects = [moment.subject for moment in watch.missing if isinstance(moment, s.Change)]
    hours = timing.get("part") or next((name for name in subjects if name in MEALS), None)
    if hours is None:
        raise Unclear("when", "by_when")
    return _as_clock(getattr(home.times, hours).end or home.times.bedtime)


def _as_clock(second: int) -> Features:
    hour, minute = divmod(second // 60, 60)
    return {"hour": hour, "minute": minute, "half": "am" if hour < 12 else "pm"}


def _first_is_tomorrow(moment: s.Moment, now: datetime) -> bool:
    passed = now.hour * 3600 + now.minute * 60
    return isinstance(moment, s.Schedule) and all(at.seconds <= passed for at in moment.times)


def _since(timing: Features, home: Home) -> s.TimeOfDay:
    if "since" in timing:
        early = 5 <= timing["since"].get("hour", 0) < 12
        return clock.edge_of(timing["since"], home, "am" if early else "pm")
    if "from" in timing:
        return clock.window_of(timing, home)[0]
    part = timing.get("since_part") or ("clocks" not in timing and timing.get("part"))
    return s.TimeOfDay(getattr(home.times, part).start if part else 0)


def _at_intervals(
    every: int, watch: Watch, timing: Features, home: Home, now: datetime, keys: dict[str, Any]
) -> s.Moment:
    if every < 10:
        raise Unclear("when", "too_often")
    if timing.keys() & {"wait", "anchor"} or ("clocks" in timing and "deadline" not in timing):
        raise Unclear("when", "interval_between")
    moment: s.Moment = s.Interval(every)
    if "on_the_hour" in timing:
        moment = s.Schedule(s.Weekly(s.EVERY_DAY), tuple(s.TimeOfDay(h * 3600) for h in range(24)))
    within = _within(timing, watch, home, now, keys)
    return guarded(moment, [*watch.states, *watch.not_since(_since(timing, home)), *within])


def _by_the_house(
    request: Request, watch: Watch, home: Home, now: datetime, keys: dict[str, Any]
) -> s.Moment | s.State:
    timing, options = request.timing, request.options
    if timing.keys() & {"lead", "times"}:
        raise Unclear("when", "time_or_event")
    if watch.needs_duration and not timing.keys() & {"part", "from", "deadline", "dark"}:
        raise Unclear("duration", "how_long")
    within = _within(timing, watch, home, now, keys)
    repeats = "period" in timing or "standing" in options or watch.said_standing
    news_only = not request.message and "watch" in options
    several_days = "end_date" in keys
    if not repeats and not several_days and ("date" in keys or not (watch.standing or news_only)):
        keys["once"] = True
    if watch.said_once:
        keys["once"] = True
    states = [*watch.states, *watch.not_since(_since(timing, home))]
    if not (moment := watch.moment):
        states += within
        return states[0] if len(states) == 1 else s.All(tuple(states))
    if isinstance(moment, s.After):  # The hours are those of the event, and not of the wait's end.
        moment = replace(moment, moment=guarded(moment.moment, within))
    else:
        states += within
    if "fallback" in timing:
        moment = s.Otherwise(moment, s.TimeOfDay(clock.seconds_of(timing, home, now)[0] % DAY_S))
    moment = guarded(moment, states)
    if watch.first and not keys.get("once"):
        keys["cooldown"] = "12 h"
    return moment


def _within(
    timing: Features, watch: Watch, home: Home, now: datetime, keys: dict[str, Any]
) -> list[s.State]:
    """The hours and days that the request's times allow. Dates go into `keys`."""
    today = now.date()
    window: s.Between | None = None
    if "from" in timing:
        window = s.Between(*clock.window_of(timing, home))
    elif timing.keys() & {"deadline", "ahead"} and timing.keys() & {"clocks", "anchor"}:
        window = _bounded(timing, home, now)
    elif "daytime" in timing:
        window = between(Window(home.times.morning_at, home.times.bedtime))
    elif "part" in timing and not watch.has_its_own_hours:
        window = between(clock.part_window(timing, home))
    states: list[s.State] = [s.Dark()] * ("dark" in timing)
    weekdays: tuple[int, ...] = ()
    if "period" in timing or "except" in timing:
        if timing.get("period") in ("month", "year", "unknown") or "count" in timing:
            raise Unclear("when", "weekly_at_most")
        weekdays = days.weekdays_in(timing)
        if timing.get("period") == "week" and not weekdays:
            raise Unclear("day", "which_weekday")
    elif "weekend" in timing and "next" not in timing:
        weekdays, keys["once"] = s.WEEKEND, True
    elif dates := days.dates_in(timing, today):
        if dates[-1] < today:
            raise Unclear("day", "date_passed", day=dates[-1])
        if len(dates) > 1:
            weekdays = tuple(sorted(day.weekday() for day in dates))
            keys |= {"start_date": dates[0], "end_date": dates[-1]}
        elif watch.past_midnight:
            keys |= {"start_date": dates[0], "once": True} if dates[0] > today else {"once": True}
        else:
            keys["date"] = dates[0]
    _limit(timing, today, keys)
    if window:
        return [*states, replace(window, weekdays=weekdays or None)]
    return [*states, s.OnWeekdays(weekdays)] if weekdays else states


def _bounded(timing: Features, home: Home, now: datetime) -> s.Between:
    """ "After ten" lasts until the morning, and "before six" begins at midnight."""
    if sun := clock.sun_of(timing):
        return s.Between(s.TimeOfDay(0), s.TimeOfDay(0, sun))
    hint = "pm" if timing.get("deadline") == "after" else "am"
    second = clock.seconds_of({"hint": hint} | timing, home, now)[0] % DAY_S
    morning = home.times.morning.start
    if timing.get("deadline") != "after":
        return between(Window(0 if second else morning, second))
    return between(Window(second, morning if second < morning or second >= 17 * 3600 else 0))


def _limit(timing: Features, today: date, keys: dict[str, Any]) -> None:
    start, end = schedule.limits(
        {"period": "day"} | timing if "lasting" in timing else timing, today
    )
    keys |= {"start_date": start} if start and start > today else {}
    keys |= {"end_date": end} if end else {}


def _extras(options: Features, watch: Watch, timing: Features) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    if "to" in options:
        keys["to"] = [options["to"]]
    if "repeat" in options:
        keys["repeat"] = duration_text(seconds_in(options["repeat"]))
    elif ("nag" in options or watch.until) and not schedule.interval_of(timing):
        keys["repeat"] = duration_text(NAG_S)
    if watch.until:
        keys["until"] = str(watch.until)
    if "escalate_to" in options:
        after = seconds_in(options["escalate_after"]) if "escalate_after" in options else NAG_S
        keys["escalate"] = {"after": duration_text(after), "to": options["escalate_to"]}
    return keys
