"""What is coming: the core's forecast of each rule, together with the calendars' events."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from math import inf
from typing import Literal

from hub.core import forecast
from hub.core.doses import review
from hub.core.effects import Effects
from hub.core.forecast import Saying
from hub.core.inputs import CarryOn
from hub.core.ledger import Hold
from hub.core.nudges.lookahead import comes_by_the_clock
from hub.core.state import Docs
from hub.home.model import Home
from hub.home.times import instant, local_time
from hub.language import Wording
from hub.messages.calendars import CalendarNews
from hub.messages.codec import to_json
from hub.messages.commands import Command
from hub.messages.events import Notice
from hub.messages.phrase import Phrase
from hub.messages.view import NudgeView
from hub.triggers import calendar
from hub.triggers import syntax as s
from hub.triggers.book import Book, Rule
from hub.triggers.compile import facts_read
from hub.triggers.events import Diary

MAX_LOOKS_FOR_FIRST = 800


@dataclass(frozen=True, slots=True)
class Entry:
    """A line of the agenda."""

    at: datetime
    kind: Literal["reminder", "event"]
    text: str
    rule: str | None = None
    calendar: str | None = None
    until: datetime | None = None
    place: str = ""
    all_day: bool = False
    conditional: bool = False


@dataclass(frozen=True, slots=True)
class Away:
    """The resident is away from home."""

    until: datetime | None  # None if no end was given.


class Agenda:
    """What lies ahead of the wall time `now`, for a hub whose saved state is `docs`."""

    def __init__(
        self, book: Book, docs: Docs, now: float, calendars: Iterable[CalendarNews] = ()
    ) -> None:
        from hub.core.engine import Engine  # Slow to load, and `next_firing` does without it.

        self._home = book.home
        self._calendars = list(calendars)
        docs = docs | {f"calendar:{news.name}": to_json(news) for news in self._calendars}
        self._engine = Engine(book, docs, live=False)
        self._now = self._engine.steady(now)
        self._news = self._engine.step(self._now, [CarryOn(look=False)]).events

    def away(self) -> Away | None:
        """The resident's time away, or None if they are not away."""
        view = self._engine.view()
        return Away(view.away_until) if view.away else None

    def suppose_back_home(self) -> None:
        """Look ahead as if the resident came home now. The hub's own state is not touched."""
        self._engine.step(self._now, [Command("flag", flag="away", on=False)])

    def suppose_no_break(self) -> None:
        """Look ahead as if the resident were at home, and no medicine were paused."""
        view = self._engine.view()
        for rule in (x for x in view.rules if x.medicine and x.status == "paused"):
            self.suppose(Command("resume", rule=rule.name))
        if view.away:
            self.suppose_back_home()

    def holds(self, rule: str) -> list[Hold]:
        """The spans of time in which a medicine's doses are skipped."""
        return self._engine.forecast(rule).holds

    def suppose(self, command: Command) -> Effects:
        """What a command would do. The hub's own state is not touched."""
        return self._engine.step(self._now, [command])

    def sayings(self, rules: Iterable[Rule], since: float, until: float) -> Iterator[Saying]:
        """When these rules will speak after `since` and up to `until`, in order of time."""
        each = (self._engine.forecast(rule.name).sayings(since, until) for rule in rules if rule.to)
        merged = heapq.merge(*each, key=lambda saying: saying.at)
        return (saying for saying in merged if saying.at > since)

    def open_nudge(self, rule: str) -> NudgeView | None:
        """The nudge that a rule has open now, in the words that this book gives it."""
        return next((nudge for nudge in self._engine.view().nudges if nudge.rule == rule), None)

    def cautions_of_edit(self, rule: str) -> Phrase | None:
        """What the core's check says, if this book has changed a medicine of the saved state."""
        texts = (x.text for x in self._news if isinstance(x, Notice) and x.rule == rule)
        found = (x for x in texts if isinstance(x, Phrase) and x.key == review.NEWS)
        return next((text.values["cautions"] for text in found), None)

    def left_out_at(self, rule: str) -> datetime | None:
        """A coming time of a medicine that is too soon after its last dose, and so gets none."""
        views = (each.medicine for each in self._engine.view().rules if each.name == rule)
        return next((view.left_out_at for view in views if view), None)

    def entries(self, rules: Iterable[Rule], since: float, until: float, most: int) -> list[Entry]:
        """The first `most` reminders and calendar events, including events that are under way."""
        say = Wording(self._home, "resident").say
        reminders = [
            Entry(
                at=local_time(saying.at, self._home.timezone),
                kind="reminder",
                text=say(saying.text),
                rule=saying.rule,
                conditional=saying.is_conditional,
            )
            for saying in islice(self.sayings(rules, since, until), most)
        ]
        entries = [*reminders, *self._events(since, until)]
        return sorted(entries, key=lambda entry: entry.at.timestamp())[:most]

    def _events(self, since: float, until: float) -> Iterator[Entry]:
        """The calendars' events that overlap this time."""
        zone = self._home.timezone
        for news in self._calendars:
            for event in news.occurrences:
                # A whole day's event belongs to all of its day, though reminders go by its morning.
                day = calendar.day_of(event.start, self._home)
                start = instant(day, 0, zone) if event.all_day else event.start
                if start <= until and (event.end > since or start > since):
                    yield Entry(
                        at=local_time(start, zone),
                        kind="event",
                        text=event.title,
                        calendar=news.name,
                        until=local_time(event.end, zone),
                        place=event.place,
                        all_day=event.all_day,
                    )


def first_saying(
    rule: Rule, home: Home, now: float, calendars: Iterable[CalendarNews]
) -> Saying | None:
    """When a rule that is switched on now would first speak, by the clock and these calendars."""
    diaries = {news.name: Diary(news.occurrences, known=True) for news in calendars}
    return next(forecast.of_new_rule(rule, home, now, diaries).sayings(), None)


def next_firing(rule: Rule, home: Home, now: float) -> float | None:
    """When a rule that is switched on now would first speak.

    None if that depends on the house or on a calendar, and infinity if its last time has passed.
    """
    if not all(_goes_by_clock_alone(part, home) for part in choices_in(rule.when)):
        return None
    ahead = forecast.of_new_rule(rule, home, now + 0.001, {})
    if first := next(ahead.sayings(max_looks=MAX_LOOKS_FOR_FIRST), None):
        return first.at
    return None if ahead.gave_up or reads_calendar(rule) else inf


def _goes_by_clock_alone(moment: s.Node | None, home: Home) -> bool:
    if moment is None or not comes_by_the_clock(moment) or facts_read(moment, home):
        return False
    return not any(isinstance(node, s.Events) for node in moment.walk())


def choices_in(when: s.Node | None) -> tuple[s.Node | None, ...]:
    """The moments that a `when` joins with `or`, without the state after its `while`."""
    when = when.moment if isinstance(when, s.While) else when
    return when.moments if isinstance(when, s.Either) else (when,)


def reads_calendar(rule: Rule) -> bool:
    return any(isinstance(node, s.Events) for _, tree in rule.sentences() for node in tree.walk())


def is_dated(part: s.Node | None) -> bool:
    """Whether a moment is a time on one given date, and so comes only once."""
    return isinstance(part, s.Schedule) and isinstance(part.days, s.OnDate)
