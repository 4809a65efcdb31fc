"""A day as a carer asks about it: up, meals, outings, bed, reminders, and what was not seen."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from math import inf
from typing import NamedTuple

from hub.core.activities.limits import Sleep
from hub.core.activities.places import KITCHEN, TABLE, Layout
from hub.home.folder import Folder
from hub.home.model import HOUR, MEALS, Home
from hub.home.times import DAY_S, instant, local_time, second_of_day
from hub.messages.events import ActivityChange, Notice
from hub.reports.lived import Lived, Unseen, from_history, length, within
from hub.reports.outcomes import Story
from hub.triggers.book import Book
from hub.triggers.visits import NOTICE_KIND

USUAL_DAYS = 21  # How far back a person's usual pattern is taken from.
BACK_TO_BED_S = 45 * 60  # Up for less than this, they have not got up.
DOZE_S = 2 * HOUR
SHORTEST_DOING_S = 15 * 60  # A meal or an outing could hide in a gap this long.
NOTICED_S = 120  # What the hub concludes this soon after a gap may have happened at any time in it.


@dataclass(frozen=True, slots=True)
class MealSeen:
    meal: str  # One of MEALS, or "snack" outside their hours.
    at: float


@dataclass(frozen=True, slots=True)
class Outing:
    left_at: float
    back_at: float | None = None
    home_by: float | None = None  # The return was not seen, but they were at home by then.

    def covers(self, at: float) -> bool:
        return self.left_at <= at < (self.back_at or self.home_by or inf)

    def overlaps(self, since: float, until: float) -> bool:
        return self.left_at < until and (self.back_at or self.home_by or inf) > since


@dataclass(frozen=True, slots=True)
class DayReport:
    """Times are on the wall clock. None is "not seen", never "did not happen"."""

    day: date
    since: float
    until: float  # Midnight, or the present.
    last_bed_at: float | None  # The night before.
    night_ups: tuple[float, ...]  # When they got up in that night, and went back to bed.
    up_at: float | None
    bed_at: float | None  # It may be after midnight.
    meals: tuple[MealSeen, ...]
    outings: tuple[Outing, ...]
    nudges: tuple[Story, ...]
    blind: tuple[Unseen, ...]  # The hub was off, or could read no sensor that shows a person.
    unread: tuple[Unseen, ...]  # Single sensors.
    still: tuple[Unseen, ...]  # Whole, and not cut to the day: no sign of anyone, and no outing.
    unrecorded: tuple[Unseen, ...] = ()  # The hub could not write its history.
    openings: tuple[tuple[str, float], ...] = ()  # Of pillboxes and the like.
    unheard: frozenset[str] = frozenset()  # Doors and motion sensors that had never been read.
    is_still_asleep: bool = False  # The night before is not over, as far as the hub can tell.
    away: tuple[Unseen, ...] = ()  # When they were said to be away. No meal or outing is of then.
    visits: tuple[Notice, ...] = ()  # How each arranged visit went.

    @property
    def seen_s(self) -> float:
        return self.until - self.since - length(self.blind)


@dataclass(frozen=True, slots=True)
class Doses:
    """A row of the week's grid: one timed rule's firings on each day, under one wording."""

    rule: str
    text: str
    days: tuple[tuple[Story, ...], ...]


class Counts(NamedTuple):
    """None is "the hub could not see"."""

    meals: int | None
    outings: int | None


@dataclass(slots=True)
class _Sleep:
    """One sleep. `ups` are the times of its short breaks."""

    since: float
    until: float = inf
    ups: list[float] = field(default_factory=list)


def recent(
    folder: Folder, book: Book, first: date, last: date, now: float
) -> tuple[list[DayReport], list[DayReport]]:
    """From the history: the days from `first` to `last`, and those before, for what is usual.

    Of the days before, only the last has its nudges.
    """
    zone, earliest = book.home.timezone, first - timedelta(USUAL_DAYS)
    since, nudges_since = (instant(day - timedelta(2), 0, zone) for day in (earliest, first))
    until = min(now, instant(last + timedelta(3), 0, zone))
    found = days(from_history(folder, book, since, nudges_since, until, now), book, earliest, last)
    return found[USUAL_DAYS:], found[:USUAL_DAYS]


def days(lived: Lived, book: Book, first: date, last: date) -> list[DayReport]:
    """A report for each day from `first` to `last`."""
    home = book.home
    changes = [event for event in lived.events if isinstance(event, ActivityChange)]
    changes = [change for change in changes if not _is_someone_elses(change, lived)]
    sleeps, outings = _sleeps(changes), _outings(changes, lived, home)
    eaten = [c.at.timestamp() for c in changes if (c.activity, c.status) == ("eating", "start")]
    still = [g for g in lived.still if not any(o.covers((g.since + g.until) / 2) for o in outings)]
    outings = [o for o in outings if not any(o.overlaps(t.since, t.until) for t in lived.away)]
    still = [gap for gap in still if not within(lived.away, gap.since, gap.until)]
    visits = [e for e in lived.events if isinstance(e, Notice) and e.kind == NOTICE_KIND]

    def report(day: date) -> DayReport:
        since = instant(day, 0, home.timezone)
        midnight = instant(day + timedelta(1), 0, home.timezone)
        until = max(since, min(midnight, lived.now))
        night_before = _night(sleeps, day, lived, home)
        return DayReport(
            day=day,
            since=since,
            until=until,
            last_bed_at=night_before.bed_at,
            night_ups=night_before.ups,
            up_at=night_before.up_at,
            bed_at=_night(sleeps, day + timedelta(1), lived, home).bed_at,
            meals=_meals((at for at in eaten if since <= at < midnight), home),
            outings=tuple(outing for outing in outings if outing.overlaps(since, until)),
            nudges=tuple(story for story in lived.stories if since <= story.at < midnight),
            blind=tuple(within(lived.blind, since, until)),
            unread=tuple(within(lived.unread, since, until)),
            still=tuple(gap for gap in still if within([gap], since, until)),
            unrecorded=tuple(within(lived.unrecorded, since, until, shortest_s=0.001)),
            openings=tuple((box, at) for box, at in lived.openings if since <= at < midnight),
            unheard=frozenset(name for name, at in lived.unheard_until.items() if at > until),
            away=tuple(within(lived.away, since, until)),
            visits=tuple(visit for visit in visits if visit.due and visit.due.date() == day),
            is_still_asleep=night_before.goes_on and until < midnight,
        )

    return [report(first + timedelta(n)) for n in range((last - first).days + 1)]


def _is_someone_elses(change: ActivityChange, lived: Lived) -> bool:
    """Whether a change is of a meal or a sleep while the resident was away."""
    if change.activity not in ("eating", "sleeping"):
        return False
    return any(time.since <= change.at.timestamp() < time.until for time in lived.away)


def counted(day: DayReport, home: Home) -> Counts:
    """How many meals and outings were seen. Nought is only given where one would have been seen."""
    layout = Layout(home)
    for_meals = {name for name, place in layout.place.items() if place in (KITCHEN, TABLE)}

    def count(seen: int, sensors: set[str]) -> int | None:
        unread = [gap for gap in day.unread if not sensors.isdisjoint(gap.sensors)]
        unseen_s = length([*day.blind, *unread, *within(day.still, day.since, day.until)])
        could_be_missed = unseen_s >= SHORTEST_DOING_S or day.seen_s < 1 or sensors & day.unheard
        return None if could_be_missed and not seen else seen

    return Counts(
        meals=count(len(day.meals), for_meals),
        outings=count(len(day.outings), layout.doors | layout.motion),
    )


def doses(week: list[DayReport]) -> list[Doses]:
    """The rows of the week's grid: each rule that fired, goes by the day's rhythm, and matters.

    A rule that was reworded has a row for each wording, so that no past dose gets a new amount.
    """
    rows = dict.fromkeys(
        (story.rule, story.label)
        for day in week
        for story in day.nudges
        if story.is_routine and story.priority != "low"
    )
    return [
        Doses(
            rule=rule,
            text=label,
            days=tuple(
                tuple(s for s in day.nudges if (s.rule, s.label) == (rule, label)) for day in week
            ),
        )
        for rule, label in rows
    ]


def _sleeps(changes: list[ActivityChange]) -> list[_Sleep]:
    found: list[_Sleep] = []
    for change in changes:
        if change.activity != "sleeping":
            continue
        at, last = change.at.timestamp(), found[-1] if found else None
        if change.status == "end":
            if last is None:
                found.append(_Sleep(-inf, at))
            else:
                last.until = min(last.until, at)
        elif last and last.until == inf:  # Its end was never seen.
            if at - last.since > DAY_S / 2:
                last.until = last.since
                found.append(_Sleep(at))
        elif last and at - last.until < BACK_TO_BED_S:
            last.ups.append(last.until)
            last.until = inf
        else:
            found.append(_Sleep(at))
    return found


class _Night(NamedTuple):
    """When someone went to bed, got up in the night, and got up for the day. None is not seen."""

    bed_at: float | None = None
    ups: tuple[float, ...] = ()
    up_at: float | None = None
    goes_on: bool = False


def _sleeps_of_night(sleeps: list[_Sleep], morning: date, now: float, home: Home) -> list[_Sleep]:
    """The sleeps that make up the night before this day, without an evening's doze."""
    times, zone = home.times, home.timezone
    dawn, noon = (instant(morning, second, zone) for second in times.wake_up)
    dusk = dawn - (times.wake_up.start - times.bedtime + Sleep.early_night_s) % DAY_S
    midnight = instant(morning, 0, zone)
    # A sleep that has not ended has lasted only until now, and may be the night before's.
    near = [s for s in sleeps if noon - DAY_S <= s.since < noon and min(s.until, now) >= dusk]
    near += [s for s in sleeps[:1] if s.since == -inf and midnight <= s.until < midnight + DAY_S]
    near = [s for s in near if s.until >= midnight or s.until - max(s.since, dusk) >= DOZE_S]
    return [s for s in near if s.since < dawn] or near[:1]


def _night(sleeps: list[_Sleep], morning: date, lived: Lived, home: Home) -> _Night:
    """The night before this day, without any time that the hub could not have seen."""
    night = _sleeps_of_night(sleeps, morning, lived.now, home)
    if not night:
        return _Night()
    midnight = instant(morning, 0, home.timezone)
    bed_at, up_at = night[0].since, night[-1].until
    ups = [at for sleep in night for at in (*sleep.ups, sleep.until)][:-1]

    def seen(at: float) -> bool:
        return not any(gap.since <= at <= gap.until + NOTICED_S for gap in lived.blind)

    return _Night(
        bed_at if bed_at > -inf and seen(bed_at) else None,
        tuple(filter(seen, ups)),
        up_at if midnight <= up_at < midnight + DAY_S and seen(up_at) else None,
        goes_on=up_at == inf,
    )


def _meals(starts: Iterable[float], home: Home) -> tuple[MealSeen, ...]:
    found: list[MealSeen] = []
    for at in starts:
        second = second_of_day(local_time(at, home.timezone))
        meal = next((name for name in MEALS if getattr(home.times, name).holds(second)), "snack")
        again = meal != "snack" and any(each.meal == meal for each in found)
        if not (again or (found and meal == "snack" and at - found[-1].at < HOUR)):
            found.append(MealSeen(meal, at))
    return tuple(found)


def _outings(changes: list[ActivityChange], lived: Lived, home: Home) -> list[Outing]:
    found: list[Outing] = []
    out: Outing | None = None
    for change in (change for change in changes if change.status == "start"):
        at = change.at.timestamp()
        if out and change.activity == "entering_home":
            unseen = any(gap.since <= at <= gap.until + NOTICED_S for gap in lived.blind)
            found.append(replace(out, home_by=at) if unseen else replace(out, back_at=at))
        elif out and (home.activities == "bus" or within(lived.blind, out.left_at, at)):
            # Otherwise our recogniser took the departure back: they had not gone after all.
            found.append(replace(out, home_by=at))
        out = Outing(at) if change.activity == "leaving_home" else None
    return [*found, out] if out else found
