"""Where a day or a week differs from this person's own usual one. Facts, never a diagnosis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from statistics import median_low, quantiles

from hub.home.model import HOUR, Home
from hub.home.times import DAY_S, clock_text, local_time, second_of_day
from hub.messages.phrase import Phrase, phrase
from hub.reports.daily import DayReport
from hub.reports.lived import length, watching, within

ENOUGH_DAYS = 7  # Seen days, before anything is called usual.
ENOUGH_OF_A_WEEK = 4
UNSEEN_S = HOUR  # A day with more than this unseen is neither judged nor learnt from.


@dataclass(frozen=True, slots=True)
class _Measure:
    """One figure of a day that is compared with the usual, such as the time of getting up."""

    name: str
    margin: float  # A smaller difference is not worth a carer's thought.
    of: Callable[[DayReport, float, Home], float | None]  # Of a day's first so many seconds.
    kind: str = "count"


def _clock(at: float | None, day: DayReport, home: Home) -> float | None:
    """Seconds from the day's midnight as its clocks show them, so negative the evening before."""
    if at is None:
        return None
    second = second_of_day(local_time(at, home.timezone))
    return second - DAY_S if at < day.since else second


def _out_s(day: DayReport, first_s: float) -> float:
    """The seconds spent away from home in the first `first_s` seconds of a day."""
    until = min(day.until, day.since + first_s)
    spans = ((o.left_at, o.back_at or o.home_by or inf) for o in day.outings)
    return sum(max(0, min(back, until) - max(left, day.since)) for left, back in spans)


_MEASURES = (
    _Measure("bed", HOUR, lambda day, _, home: _clock(day.last_bed_at, day, home), "clock"),
    _Measure("night", 2, lambda day, *_: len(day.night_ups) if day.up_at else None),
    _Measure("up", HOUR, lambda day, _, home: _clock(day.up_at, day, home), "clock"),
    _Measure("meals", 1, lambda day, s, _: sum(m.at < day.since + s for m in day.meals)),
    _Measure("out", HOUR, lambda day, s, _: _out_s(day, s), "length"),
)


def changes(recent: Sequence[DayReport], before: Sequence[DayReport], home: Home) -> list[Phrase]:
    """A sentence for each way in which the `recent` day or week differs from the days `before`.

    If she has always been in bed by 23:00, a bedtime of 00:30 is reported. A day that is not over
    is compared with the same hours of the others.
    """
    is_week = len(recent) > 1
    first_s = inf if is_week or not recent else recent[0].until - recent[0].since
    judged = [
        d
        for d in recent
        if _is_comparable(d, home) and (not is_week or d.until - d.since > 22 * HOUR)
    ]
    usual_days = [day for day in before if _is_comparable(day, home)]
    found = []
    for measure in _MEASURES:
        now, usual = (
            [value for day in days if (value := measure.of(day, first_s, home)) is not None]
            for days in (judged, usual_days)
        )
        if len(usual) < ENOUGH_DAYS or len(now) < (ENOUGH_OF_A_WEEK if is_week else 1):
            continue
        value = median_low(now)
        if _is_unusual(value, usual, measure.margin, is_week=is_week):
            shown = {"value": _shown(value, measure), "usual": _shown(median_low(usual), measure)}
            span = "week" if is_week else "day"
            found.append(phrase(f"pattern.{span}.{measure.name}", **shown, days=len(usual)))
    return found


def _is_unusual(value: float, usual: list[float], margin: float, *, is_week: bool) -> bool:
    """Whether a value is `margin` from the usual median, and half that outside the usual range.

    For a day that range is of all the usual days. For a week it is their middle half.
    """
    low, *_, high = quantiles(usual, method="inclusive") if is_week else sorted(usual)
    beyond = max(low - value, value - high)
    return beyond >= margin / 2 and abs(value - median_low(usual)) >= margin


def _is_comparable(day: DayReport, home: Home) -> bool:
    """Whether a day can be compared: it was nearly all seen, began at home, and was not away."""
    unread = [gap for gap in day.unread if not watching(home).isdisjoint(gap.sensors)]
    unseen_s = length([*day.blind, *unread, *within(day.still, day.since, day.until)])
    away = bool(day.away) or any(outing.left_at < day.since for outing in day.outings)
    return day.until > day.since and unseen_s <= UNSEEN_S and not away


def _shown(value: float, measure: _Measure) -> int | str | Phrase:
    """A measure's value for a sentence: a clock time, a rounded duration or a count."""
    if measure.kind == "clock":
        return clock_text(value % DAY_S // 60 * 60)
    if measure.kind == "length":
        hours, minutes = divmod(round(value / 300) * 5, 60)
        return phrase("pattern.hours" if hours else "pattern.minutes", hours=hours, minutes=minutes)
    return int(value)
