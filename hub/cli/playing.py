"""For the commands that look back or ahead: the span of time, the rules and the calendars."""

import sys
import time
from argparse import ArgumentParser, Namespace

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import DAY_S, read_duration, read_instant
from hub.messages.calendars import CalendarNews
from hub.store.rulebook import open_book
from hub.triggers.book import Book

MAX_SPAN_S = 3660 * DAY_S


def add_span_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--last", metavar="DURATION", help="this much of the history, such as 30d")
    parser.add_argument("--from", dest="start", metavar="TIME")
    parser.add_argument("--until", metavar="TIME")


def read_span(args: Namespace, home: Home, first: float, last: float) -> tuple[float, float]:
    """The span that the flags ask for; `first` and `last` stand in for those not given."""
    now = time.time()
    until = read_instant(args.until, home.timezone, now) if args.until else last
    start = until - read_duration(args.last) if args.last else first
    if args.start:
        start = read_instant(args.start, home.timezone, now)
    if args.until and (args.start or args.last) and until < start:
        raise Mistake("--until is before --from. Swap them.")
    start, until = (min(start, until), until) if args.until else (start, max(start, until))
    if until - start > MAX_SPAN_S:
        raise Mistake(
            "That spans over 10 years. Look for a mistyped year, or narrow it with --from."
        )
    return start, until


def book_to_play(folder: Folder) -> Book:
    """One broken rule should not stop a look at the others, but a broken home spoils everything."""
    book = open_book(folder)
    mistakes = [problem for problem in book.problems if not problem.warning]
    if mistakes and (not book.rules or any(problem.file == "home.toml" for problem in mistakes)):
        raise Mistake.of(mistakes)
    if mistakes:
        print(Mistake.of(mistakes), file=sys.stderr)
        print("These are left out, or their last good versions are used.", file=sys.stderr)
    return book


def calendars_for(
    folder: Folder, home: Home, since: float, until: float, *, as_it_was: bool = False
) -> list[CalendarNews]:
    """With `as_it_was`, from the history, but for a calendar that it does not know."""
    if not home.calendars:
        return []
    from hub.sources.calendars import AHEAD_S, BACK_S, MOST_ASKED, read_calendar_news
    from hub.store.recall import calendars_then

    found = {news.name: news for news in calendars_then(folder, since, until)} if as_it_was else {}
    for name in home.calendars.keys() - found.keys():
        news = found[name] = read_calendar_news(folder, home, name, since - BACK_S, until + AHEAD_S)
        if news.trouble:
            instead = "Its last good copy is used." if news.fetched else "Its events are left out."
            print(f"calendars.{name}: {news.trouble}. {instead}", file=sys.stderr)
        elif len(news.occurrences) == MOST_ASKED:
            print(f"calendars.{name}: only its first {MOST_ASKED:,} events count.", file=sys.stderr)
    return [found[name] for name in home.calendars]
