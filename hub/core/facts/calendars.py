"""The home's calendars, as the core last heard them, and a notice when one has gone stale."""

from dataclasses import replace
from math import inf

from hub.core.context import Context
from hub.core.nudges.outbox import Outbox
from hub.core.state import Docs
from hub.home.times import DAY_S
from hub.messages.calendars import CalendarNews, Occurrence
from hub.messages.codec import from_json, to_json
from hub.messages.phrase import Text, phrase
from hub.triggers.events import LOOK_BACK_S, Diary

STALE_S = DAY_S  # A calendar that has not been fetched for this long is stale.
FIRST_READ_S = 600  # The time allowed for fetching the calendars after the hub starts.
MAX_SHOWN = 30


def _stale_warning(news: CalendarNews) -> Text:
    """The sentence that says that a calendar is out of date, and why it could not be fetched."""
    cause = (news.trouble or "").rstrip(".") or phrase("unknown.not_yet")
    return phrase("notice.calendar_stale", name=news.name, cause=cause)


def _with_events_of_downtime(news: CalendarNews, before: CalendarNews) -> CalendarNews:
    """Keep, until the next fetch, the events that came and went since the fetch before.

    A fetch looks back only two days. After a longer power cut, the rules must still see what they
    have missed.
    """
    if news.fetched is None or before.fetched is None:
        return news
    forgotten_until = news.fetched - LOOK_BACK_S
    passed = [
        x for x in before.occurrences if before.fetched <= x.start and x.end < forgotten_until
    ]
    if not passed:
        return news
    events = sorted(dict.fromkeys((*passed, *news.occurrences)), key=lambda event: event.start)
    return replace(news, occurrences=tuple(events))


class Calendars:
    """Keeps each calendar's events where the rules read them, in `Context.diaries`."""

    def __init__(self, context: Context, outbox: Outbox, docs: Docs, *, live: bool) -> None:
        """Restore each calendar's stored events. Only on a `live` hub can a calendar go stale."""
        self._context = context
        self._outbox = outbox
        self._live = live
        self._latest: dict[str, CalendarNews] = {}
        self._reported_stale: set[str] = set(docs.get("calendars", {}).get("stale", ()))
        self._first_tick_at = inf
        # The keys under which all this is stored.
        self.keys = ["calendars", *(f"calendar:{name}" for name in context.home.calendars)]
        for name in context.home.calendars:
            context.diaries[name] = Diary()
            stored = docs.get(f"calendar:{name}")
            self._show_to_rules(from_json(CalendarNews, stored) if stored else CalendarNews(name))
        self.wake = -inf if live and self._latest else inf  # When `tick` is next due.

    @property
    def problems(self) -> list[Text]:
        """A warning line for each calendar that is stale at present."""
        return [
            _stale_warning(news)
            for name, news in self._latest.items()
            if name in self._reported_stale
        ]

    def coming(self) -> tuple[Occurrence, ...]:
        """The next events of all the calendars, earliest first, including those under way."""
        wall = self._context.clock.wall
        events = [
            event
            for news in self._latest.values()
            for event in news.occurrences
            if event.end > wall
        ]
        events.sort(key=lambda event: event.start)
        return tuple(events[:MAX_SHOWN])

    def hear(self, news: CalendarNews) -> bool:
        """Take in the result of fetching a calendar. Returns whether its events have changed."""
        before = self._latest.get(news.name)
        if before is None or before == news:
            return False
        if news.fetched is None and before.fetched is not None:
            # The fetcher has lost its copy, so the events that the core has are the best there are.
            news = replace(before, trouble=news.trouble)
        self._show_to_rules(news := _with_events_of_downtime(news, before))
        self.wake = -inf if self._live else inf
        first_fetch = bool(news.fetched) != bool(before.fetched)
        changed = first_fetch or news.occurrences != before.occurrences
        first_fetch_of_day = (news.fetched or 0) // DAY_S != (before.fetched or 0) // DAY_S
        if changed or first_fetch_of_day:
            self._context.save(f"calendar:{news.name}", lambda: to_json(news))
        return changed

    def tick(self) -> None:
        """Send a notice for each calendar that has gone stale, once until it is fetched again."""
        clock = self._context.clock
        self.wake = inf
        self._first_tick_at = min(self._first_tick_at, clock.now)
        first_read_by = max(self._first_tick_at, clock.woke_at) + FIRST_READ_S
        for name, news in self._latest.items():
            fresh_until = -inf if news.fetched is None else clock.steady(news.fetched) + STALE_S
            report_at = max(fresh_until, first_read_by)
            if clock.now < report_at:
                self.wake = min(self.wake, report_at)
            if name in self._reported_stale:
                if clock.now < fresh_until:
                    self._reported_stale.remove(name)
                    self._save_reported()
            elif clock.now >= report_at:
                self._reported_stale.add(name)
                self._save_reported()
                self._outbox.notice("calendar_stale", _stale_warning(news))

    def _show_to_rules(self, news: CalendarNews) -> None:
        """Keep a calendar's latest events, and put them in the diary that the rules read."""
        self._latest[news.name] = news
        diary = self._context.diaries[news.name]
        diary.occurrences = news.occurrences
        diary.known = news.fetched is not None

    def _save_reported(self) -> None:
        """Store which calendars were reported stale, so that a restart does not repeat a notice."""
        self._context.save("calendars", lambda: {"stale": sorted(self._reported_stale)})
