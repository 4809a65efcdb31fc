"""A visit: a rule file with a `visitor`. docs/built-in-rules.md explains it."""

from collections.abc import Iterator, Mapping
from math import inf
from typing import NamedTuple

from hub.home.document import Document
from hub.home.model import HOUR, Home
from hub.home.times import DAY_S, instant
from hub.triggers import calendar
from hub.triggers import syntax as s
from hub.triggers.events import Diary

SLACK_S = HOUR // 2  # A visitor may come this much early, or stay this much longer.
NOTICE_KIND = "visit"  # Of the notice that says how a visit went.
USUAL_LENGTH_S = HOUR
LONGEST_S = DAY_S
KEYS = ("visitor", "when", "lasts", "not_on", "date", "start_date", "end_date", "to", "paused")
ONLY_FOR_VISITS = frozenset({"lasts", "not_on"})


class Span(NamedTuple):
    """The time of one visit as it was arranged, on the wall clock."""

    start: float
    end: float


def starts_in(when: s.Node | None) -> tuple[s.Node | None, ...]:
    """The moments that a visit's `when` joins with "or"."""
    return when.moments if isinstance(when, s.Either) else (when,)


def is_single(when: s.Node | None) -> bool:
    """Whether a visit's `when` names only dates, so that it comes to an end."""
    return all(isinstance(x, s.Schedule) and isinstance(x.days, s.OnDate) for x in starts_in(when))


def check(when: s.Node | None, lasts: int | None, given: set[str], document: Document) -> None:
    """Complain of whatever does not belong in a visit's file. `given` are its keys."""
    for name in sorted(given.difference(KEYS)):
        document.complain((name,), "a visit does not take this key. Remove it.")
    if "when" not in given:
        document.complain((), 'it has no time. Add one, like when = "every monday at 09:00".')
    elif when and not all(map(_is_a_start, starts_in(when))):
        examples = '"every monday at 09:00" or "diary event starts"'
        document.complain(("when",), f"a visit needs the time at which it begins, like {examples}.")
    if (lasts or 0) > LONGEST_S:
        document.complain(("lasts",), "a visit lasts a day at most. Use a flag named guests.")


def _is_a_start(moment: s.Node | None) -> bool:
    if isinstance(moment, s.EventTime):
        return not (moment.before_s or moment.day_before_at or moment.by_own_alarm)
    return isinstance(moment, s.Schedule)


def spans(
    start: s.Node | None, lasts: int | None, after: float, home: Home, diaries: Mapping[str, Diary]
) -> Iterator[Span]:
    """Each visit that one of a file's moments begins later than the wall time `after`, in order."""
    if isinstance(start, s.Schedule):
        while (after := calendar.next_time(start, after, home)) < inf:
            yield Span(after, after + (lasts or USUAL_LENGTH_S))
    elif isinstance(start, s.EventTime):
        for event in diaries[start.events.calendar].named(start.events.named, after + 1):
            if event.is_task:
                continue
            end = event.end
            if event.all_day:  # So that nobody's phone rings after midnight.
                day = calendar.day_of(event.start, home)
                end = instant(day, home.times.evening_at, home.timezone)
            length_s = lasts or (end - event.start if end > event.start else USUAL_LENGTH_S)
            yield Span(event.start, event.start + min(length_s, LONGEST_S))
