"""`nudgehub agenda`."""

import sys
import time
from argparse import ArgumentParser, Namespace

from hub.cli.playing import MAX_SPAN_S, book_to_play, calendars_for
from hub.cli.printing import plain, print_json
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.times import DAY_S, read_coming
from hub.language import Wording
from hub.messages.codec import to_json
from hub.reports.agenda import Agenda, Entry
from hub.store.recall import saved_state

AHEAD_S = 7 * DAY_S
MOST = 5000


def agenda_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--from", dest="start", metavar="TIME", help="default: now")
    parser.add_argument(
        "--until", metavar="TIME", help='such as "Sunday 18:00"; default: a week on'
    )


def agenda_command(args: Namespace, folder: Folder) -> int:
    book = book_to_play(folder)
    home, now = book.home, time.time()
    since = read_coming(args.start, home.timezone, now) if args.start else now
    until = read_coming(args.until, home.timezone, now) if args.until else since + AHEAD_S
    if not 0 <= until - since <= MAX_SPAN_S:
        raise Mistake("--until must come after --from, by at most 10 years. Give it a date.")
    calendars = calendars_for(folder, home, min(since, now), until)
    if since >= now - 60:
        ahead = Agenda(book, saved_state(folder), now, calendars)
    else:  # How the rules stand now says nothing of the past, so they start afresh.
        ahead = Agenda(book, {}, since - 0.002, calendars)
    found = ahead.entries(book.rules.values(), since - 0.001, until, MOST + 1)
    words = Wording(home, "carer")
    day = None
    for entry in found[:MOST]:
        if args.json:
            print_json(to_json(entry))
            continue
        if day != entry.at.date():
            day = entry.at.date()
            print(words.day(day))
        at = words("time.all_day") if entry.all_day else words.clock(entry.at)
        print(plain(f"  {at}  {_line(entry, words)}  ({entry.rule or entry.calendar})"))
    if found[MOST:]:
        print(f"Only the first {MOST:,} are shown. Narrow it with --until.", file=sys.stderr)
    elif not (found or args.json):
        print(words("report.nothing_coming"))
    return 0


def _line(entry: Entry, words: Wording) -> str:
    text = words("list.comma").join(
        filter(None, (entry.text or words("time.untitled"), entry.place))
    )
    return words("report.maybe", text=text) if entry.conditional else text
