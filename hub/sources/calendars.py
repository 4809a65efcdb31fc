"""A calendar of home.toml as news for the core. The reading is done in a child process."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate

from hub.home.child import ChildError, in_child
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Problem, quoted
from hub.home.redaction import holds_address
from hub.messages.calendars import CalendarNews
from hub.messages.codec import to_json
from hub.sources.calendar_reading import CalendarRead, Horizon, copy_path

BACK_S, AHEAD_S = 2 * 86400, 60 * 86400
MOST_LIVE, MOST_ASKED = 2000, 50_000
MAX_NEWS_BYTES = 199 * 1024  # For the occurrences. With the rest it is under 200 KiB.
READ_S = 300


def read_calendar_news(
    folder: Folder, home: Home, name: str, since: float, until: float
) -> CalendarNews:
    """What touches that time, from the file or the last fetched copy. It uses no network.

    It never raises: what went wrong is in `trouble`, and `fetched` is None if nothing was read.
    """
    return _in_order(_read(folder, home, name, Horizon(since, until, since, MOST_ASKED)).news)


def refresh(folder: Folder, home: Home, name: str, now: float) -> CalendarRead:
    """Fetch it anew, or fall back on its last good copy. The news fits one message of the bus."""
    news, unreadable = _read(folder, home, name, _around(now), live=True)
    sizes = (len(json.dumps(to_json(o), ensure_ascii=False).encode()) for o in news.occurrences)
    fitting = sum(total < MAX_NEWS_BYTES for total in accumulate(sizes))
    news = replace(news, occurrences=news.occurrences[:fitting])
    return CalendarRead(_in_order(news), unreadable)


def calendar_problems(folder: Folder, home: Home, now: float) -> Iterator[Problem]:
    """For `check`. An address is judged by its last fetched copy."""
    for name, calendar in home.calendars.items():
        if not calendar.file and not copy_path(folder, name).exists():
            continue
        news, unreadable = _read(folder, home, name, _around(now))
        if calendar.file and news.trouble:
            remedy = "Check its name, or export it again."
            if holds_address(calendar.file):
                remedy = "A web address goes under `url`, not `file`."
            text = f"{quoted(calendar.file)}: {news.trouble}. {remedy}"
            yield Problem("home.toml", None, f"calendars.{name}.file: {text}")
        for title in unreadable[:10]:
            yield Problem("home.toml", None, left_out(name, title), warning=True)


def left_out(name: str, title: str) -> str:
    event = f"the event {quoted(title)}" if title else "an event with no title"
    return (
        f"calendars.{name}: {event} has times that cannot be read, and is left out. Enter it anew."
    )


def _around(now: float) -> Horizon:
    return Horizon(now - BACK_S, now + AHEAD_S, now, MOST_LIVE)


def _read(
    folder: Folder, home: Home, name: str, span: Horizon, *, live: bool = False
) -> CalendarRead:
    """The occurrences come nearest first."""
    try:
        return in_child(partial(_read_here, folder, home, name, span, live), READ_S)
    except ChildError as error:
        before = _read(folder, home, name, span).news if live else CalendarNews(name)
        return CalendarRead(replace(before, trouble=str(error)))


def _read_here(folder: Folder, home: Home, name: str, span: Horizon, live: bool) -> CalendarRead:
    from hub.sources.calendar_source import read

    return read(folder, home, name, span, live)


def _in_order(news: CalendarNews) -> CalendarNews:
    ordered = sorted(news.occurrences, key=lambda each: (each.start, each.title, each.uid))
    return replace(news, occurrences=tuple(ordered))
