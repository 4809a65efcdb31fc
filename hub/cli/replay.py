"""`nudgehub replay`."""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from hub.cli.playing import add_span_arguments, book_to_play, calendars_for, read_span
from hub.cli.printing import counted, first_few, print_json, print_table, short_time
from hub.core.replay import Shown, replay
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.rule_files import find_rule, rule_name
from hub.home.timeline import Row, read_file, read_timeline
from hub.language import Wording
from hub.messages.codec import Say, to_json
from hub.messages.events import ActivityChange, Delivery
from hub.store.rulebook import from_texts, read_rule_texts
from hub.triggers.book import Book

Rows = Callable[[], Iterable[Row]]


def replay_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="a timeline; else the history")
    add_span_arguments(parser)
    parser.add_argument("--rule", metavar="RULE", help="only this rule")
    parser.add_argument("--nudges", action="store_true", help="leave out activities and notices")
    parser.add_argument("--compare", metavar="EDITED_RULE", help="what this rule file would change")


def replay_command(args: Namespace, folder: Folder) -> int:
    book = book_to_play(folder)
    rows, start, until = _source(args, folder, book.home)
    calendars = calendars_for(folder, book.home, start, until, as_it_was=not args.file)

    def play(version: Book) -> Iterator[Shown]:
        return replay(version, _shown(rows(), start, until), start, until, calendars)

    if args.compare:
        _compare(args, folder, book, play)
    else:
        if args.rule:
            is_known = args.rule in book.rules
            name = args.rule if is_known else rule_name(find_rule(folder, args.rule).name)
            book = _only(book, name)
        events = play(book)
        if args.nudges:
            events = (event for event in events if isinstance(event, Delivery))
        _report(events, Wording(book.home).say, args.json)
    return 0


def _source(args: Namespace, folder: Folder, home: Home) -> tuple[Rows, float, float]:
    if args.file:
        rows = read_timeline(read_file(Path(args.file), home.language), args.file, home)
        if not rows and not ((args.start or args.last) and args.until):
            raise Mistake(f"{args.file}: it has no rows. Add some, or give --from and --until.")
        if rows.left_out:
            some = first_few(rows.left_out)
            print(f"Left out, since no sensor is named like them: {some}", file=sys.stderr)
        first, last = (rows[0].at, rows[-1].at) if rows else (0, 0)
        return lambda: rows, *read_span(args, home, first, last)
    if not (args.last or args.start):
        raise Mistake("Name a timeline file, or a part of the history, such as --last 30d.")
    from hub.services.link import HubLink
    from hub.store import recall

    HubLink(folder).flush()
    start, until = read_span(args, home, 0, time.time())
    start = recall.covered_from(folder, start)
    return lambda: recall.timeline(folder, home, start, until), start, until


def _shown(rows: Iterable[Row], start: float, until: float) -> Iterator[Row]:
    """The same rows, moving a progress bar if someone is watching."""
    if not sys.stderr.isatty():
        yield from rows
        return
    from tqdm import tqdm

    shape = "{percentage:3.0f}% |{bar}| {remaining} left"
    with tqdm(total=until - start + 1, bar_format=shape, leave=False, delay=0.3) as bar:
        for row in rows:
            bar.update(min(until, max(start, row.at)) - start - bar.n)
            yield row


def _only(book: Book, name: str) -> Book:
    return replace(book, rules={name: book.rules[name]} if name in book.rules else {})


def _report(events: Iterable[Shown], say: Say, as_json: bool) -> None:
    if as_json:
        for event in events:
            print_json(to_json(event, say))
        return
    table, nudges = [], Counter[str]()
    for event in events:
        if isinstance(event, ActivityChange):
            what = ["activity", "", f"{event.activity} {event.status}s"]
        elif isinstance(event, Delivery):
            text = f"{say(event.text)} (late)" if event.late else say(event.text)
            what = [event.rule, ", ".join(event.to), text]
            nudges[event.rule] += 1
        else:
            what = ["notice", ", ".join(event.to), say(event.text)]
        table.append([short_time(event.at), *what])
    if table:
        print_table(["when", "what", "to", "said"], table)
    each = ", ".join(f"{rule} {count}" for rule, count in nudges.most_common(20))
    print(f"\n{counted(nudges.total(), 'nudge')}: {each}" if nudges else "No nudges.")


def _compare(
    args: Namespace, folder: Folder, book: Book, play: Callable[[Book], Iterable[Shown]]
) -> None:
    path = Path(args.compare)
    name = (
        rule_name(find_rule(folder, args.rule).name) if args.rule else path.name.partition(".")[0]
    )
    try:
        texts = read_rule_texts(path.parent, path.name, folder.rules, language=book.home.language)
    except Mistake as mistake:
        raise Mistake(f"{path}: {mistake}") from None
    edited, problems = from_texts(name, texts, book.home)
    if edited is None:
        raise Mistake.of(replace(problem, file=str(path)) for problem in problems)
    if name not in book.rules:
        print(f"No rule is called {name}, so it counts as new. See --rule.", file=sys.stderr)
    before, after = (
        {(e.at, e.to): e for e in play(version) if isinstance(e, Delivery)}
        for version in (_only(book, name), replace(book, rules={name: edited}))
    )
    changes = [("removed", before[key]) for key in before.keys() - after.keys()]
    changes += [("added", after[key]) for key in after.keys() - before.keys()]
    changes.sort(key=lambda change: (change[1].at, change[0]))
    say = Wording(book.home).say
    if args.json:
        for change, nudge in changes:
            print_json(to_json(nudge, say) | {"change": change})
        return
    if changes:
        rows = [[change, short_time(e.at), ", ".join(e.to), say(e.text)] for change, e in changes]
        print_table(["change", "when", "to", "said"], rows)
        print()
    added = len(after.keys() - before.keys())
    print(
        f"{name}: {counted(len(after), 'nudge')} instead of {len(before)}; "
        f"{added} added, {len(changes) - added} removed."
    )
