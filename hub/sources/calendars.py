"""Reads a calendar of home.toml into the occurrences that the core needs, in a child process."""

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

BACK_S = 2 * 86400
AHEAD_S = 60 * 86400
MOST_LIVE = 2000  # Occurrences that a running hub keeps of one calendar.
MOST_ASKED = 50_000  # Occurrences that a command may ask for.
MAX_NEWS_BYTES = 199 * 1024  # For the occurrences. With the rest it is under 200 KiB.
READ_S = 300


def read_calendar_news(
    folder: Folder, home: Home, name: str, since: float, until: float
) -> CalendarNews:
    """A calendar's occurrences between two instants, from its file or its last fetched copy.

    It uses no network and never raises: what went wrong is in `trouble`, and `fetched` is None if
    nothing was read.
    """
    return _in_order(
        _read_in_child(folder, home, name, Horizon(since, until, since, MOST_ASKED)).news
    )


def refresh(folder: Folder, home: Home, name: str, now: float) -> CalendarRead:
    """Fetch a calendar anew, or fall back on its last good copy.

    The furthest occurrences are dropped until the news fits one message of the bus.
    """
    news, unreadable = _read_in_child(folder, home, name, _around(now), live=True)
    sizes = (len(json.dumps(to_json(o), ensure_ascii=False).encode()) for o in news.occurrences)
    fitting = sum(total < MAX_NEWS_BYTES for total in accumulate(sizes))
    news = replace(news, occurrences=news.occurrences[:fitting])
    return CalendarRead(_in_order(news), unreadable)


def calendar_problems(folder: Folder, home: Home, now: float) -> Iterator[Problem]:
    """What `check` says about the calendars. One at an address is judged by its last copy."""
    for name, calendar in home.calendars.items():
        if not calendar.file and not copy_path(folder, name).exists():
            continue
        news, unreadable = _read_in_child(folder, home, name, _around(now))
        if calendar.file and news.trouble:
            remedy = "Check its name, or export it again."
            if holds_address(calendar.file):
                remedy = "A web address goes under `url`, not `file`."
            text = f"{quoted(calendar.file)}: {news.trouble}. {remedy}"
            yield Problem("home.toml", None, f"calendars.{name}.file: {text}")
        for title in unreadable[:10]:
            yield Problem("home.toml", None, left_out(name, title), warning=True)


def left_out(name: str, title: str) -> str:
    """The warning about an event of the calendar `name` whose times cannot be read."""
    event = f"the event {quoted(title)}" if title else "an event with no title"
    return (
        f"calendars.{name}: {event} has times that cannot be read, and is left out. Enter it anew."
    )


def _around(now: float) -> Horizon:
    """The occurrences that a running hub keeps: from two days back to sixty ahead."""
    return Horizon(now - BACK_S, now + AHEAD_S, now, MOST_LIVE)


def _read_in_child(
    folder: Folder, home: Home, name: str, span: Horizon, *, live: bool = False
) -> CalendarRead:
    """Read a calendar in a child process, with its occurrences nearest first.

    Only if `live` is the network used. If the child fails then, the last good copy is read instead.
    """
    try:
        return in_child(partial(_child_main, folder, home, name, span, live), READ_S)
    except ChildError as error:
        before = _read_in_child(folder, home, name, span).news if live else CalendarNews(name)
        return CalendarRead(replace(before, trouble=str(error)))


def _child_main(folder: Folder, home: Home, name: str, span: Horizon, live: bool) -> CalendarRead:
    """The child's work. The import is here so that only the child loads the calendar libraries."""
    from hub.sources.calendar_source import read

    return read(folder, home, name, span, live)


def _in_order(news: CalendarNews) -> CalendarNews:
    """The same news, with its occurrences in order of time."""
    ordered = sorted(news.occurrences, key=lambda each: (each.start, each.title, each.uid))
    return replace(news, occurrences=tuple(ordered))
