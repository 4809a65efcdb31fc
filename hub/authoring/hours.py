"""The hours and days to which a request confines something that happens in the house."""

from dataclasses import replace
from datetime import date, datetime
from typing import Any

from hub.authoring import clock, days, schedule
from hub.authoring.event import between
from hub.authoring.grammar import Features
from hub.authoring.request import Unclear
from hub.authoring.watch import Watch
from hub.home.model import Home
from hub.home.times import DAY_S, Window
from hub.triggers import syntax as s

Keys = dict[str, Any]


def confined(
    timing: Features, watch: Watch, home: Home, now: datetime
) -> tuple[list[s.State], Keys]:
    """As states, and as the rule's own keys for dates."""
    weekdays, keys = _days(timing, watch, now.date())
    keys |= schedule.limit_keys(timing, now.date())
    states: list[s.State] = [s.Dark()] if "dark" in timing else []
    if window := _window(timing, watch, home, now):
        states.append(replace(window, weekdays=weekdays or None))
    elif weekdays:
        states.append(s.OnWeekdays(weekdays))
    return states, keys


def since(timing: Features, home: Home) -> s.TimeOfDay:
    """From when "has not happened" counts."""
    if "since" in timing:
        early = 5 <= timing["since"].get("hour", 0) < 12
        return clock.edge_of(timing["since"], home, "am" if early else "pm")
    if "from" in timing:
        return clock.window_of(timing, home)[0]
    part = timing.get("since_part") or ("clocks" not in timing and timing.get("part"))
    return s.TimeOfDay(getattr(home.times, part).start if part else 0)


def _window(timing: Features, watch: Watch, home: Home, now: datetime) -> s.Between | None:
    if "from" in timing:
        return s.Between(*clock.window_of(timing, home))
    if timing.keys() & {"deadline", "ahead"} and timing.keys() & {"clocks", "anchor"}:
        return _bounded(timing, home, now)
    if meal := clock.meal_of(timing):  # "When I get home at lunchtime"
        return between(getattr(home.times, meal))
    if "daytime" in timing:
        return between(Window(home.times.morning_at, home.times.bedtime))
    if "second_part" in timing:
        raise Unclear("when", "one_at_a_time")
    if timing.get("part") == "tonight" and any(c.get("verb") == "arrive" for c, _ in watch.parts):
        tonight = home.times.tonight  # People come home "at night" long before bedtime.
        return between(
            tonight if "offset" in timing else tonight._replace(end=home.times.morning.start)
        )
    if "part" in timing and not watch.has_its_own_hours:
        return between(clock.part_window(timing, home))
    return None


def _bounded(timing: Features, home: Home, now: datetime) -> s.Between:
    """ "After ten" lasts until the morning, and "before six" begins at midnight."""
    if sun := clock.sun_of(timing):
        return s.Between(s.TimeOfDay(0), s.TimeOfDay(0, sun))
    after = timing.get("deadline") == "after"
    hint = {"hint": "pm" if after else "morning"} if timing.get("hint") != "morning" else {}
    second = clock.seconds_of(timing | hint, home, now)[0] % DAY_S
    morning = home.times.morning.start
    if not after:
        return between(Window(0 if second else morning, second))
    at_night = second < morning or second >= home.times.evening.start
    return between(Window(second, morning if at_night else 0))


def _days(timing: Features, watch: Watch, today: date) -> tuple[tuple[int, ...], Keys]:
    if "period" in timing or "except" in timing:
        if timing.get("period") in ("month", "year", "unknown") or "count" in timing:
            raise Unclear("period", "weekly_at_most")
        weekdays = days.weekdays_in(timing)
        if timing.get("period") == "week" and not weekdays:
            raise Unclear("day", "which_weekday")
        return weekdays, {}
    if "weekend" in timing and "next" not in timing:
        return s.WEEKEND, {"once": True}
    # Said on a Friday, "on Friday when I get home" can only be usefully today.
    dates = days.dates_in(timing | {"this": True}, today)
    if not dates:
        return (), {}
    if dates[-1] < today:
        raise Unclear("day", "date_passed", day=dates[-1])
    if len(dates) > 1:
        weekdays = tuple(sorted(day.weekday() for day in dates))
        return weekdays, {"start_date": dates[0], "end_date": dates[-1]}
    if watch.at_bedtime:  # It may come after midnight.
        return (), {"once": True} | ({"start_date": dates[0]} if dates[0] > today else {})
    return (), {"date": dates[0]}
