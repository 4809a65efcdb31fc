"""`nudgehub doses`, which prints the record, and `nudgehub dose`, which corrects it."""

import re
import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from hub.cli.answer import show_reply
from hub.cli.playing import add_span_arguments, book_to_play, calendars_for, read_span
from hub.cli.printing import plain, print_json, print_table
from hub.cli.report import whole_days_of
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake, quoted
from hub.home.rule_files import find_rule, rule_name
from hub.home.times import DAY_S, instant, iso, read_clock, read_coming, read_instant
from hub.language import Wording
from hub.messages.commands import TERMINAL, Actor, Reply, read_command
from hub.reports import doses
from hub.reports.doses import Record, Sheet
from hub.reports.lived import from_timeline
from hub.services.link import HubLink
from hub.store.history import MOVED_AT_MOST_S
from hub.store.last_good import load_home
from hub.triggers.calendar import day_of
from hub.triggers.medicine import EARLY_S, OPEN_S

USUAL_SPAN_S = 30 * DAY_S
OUTCOMES = {
    "taken": "taken",
    "not-taken": "not_taken",
    "skip": "skipped",
    "move": "moved",
    "extra": "extra",
}


def doses_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="default: every medicine")
    parser.add_argument("file", nargs="?", metavar="FILE", help="a timeline; else the history")
    add_span_arguments(parser)
    parser.add_argument("--csv", action="store_true", help="for a spreadsheet")
    parser.add_argument("--html", action="store_true", help="a page to print")


def doses_command(args: Namespace, folder: Folder) -> int:
    if [args.json, args.csv, args.html].count(True) > 1:
        raise Mistake("Give only one of --json, --csv and --html.")
    home = load_home(folder)
    given, file = _rule_and_file(args)
    rule = given and _name_of_rule(given, folder)
    if file:
        record = _of_timeline(args, folder, file, rule)
    else:
        record = _of_history(args, folder, home, rule)
    if rule and not record.doses:
        find_rule(folder, rule)  # It raises for a misspelt name.
    if not args.until:
        record = _ending_with_last_dose(record)
    _print_record(Sheet(record, home, Wording(home, "carer")), args)
    return 0


def _rule_and_file(args: Namespace) -> tuple[str | None, str | None]:
    """Tell a rule from a timeline file. Either may be given alone, or both in any order."""
    words = [word for word in (args.rule, args.file) if word]
    files = [word for word in words if _is_timeline(word)]
    rules = [word for word in words if word not in files]
    if files[1:] or rules[1:]:
        raise Mistake("Name at most one rule and one timeline file.")
    return next(iter(rules), None), next(iter(files), None)


def _is_timeline(word: str) -> bool:
    if word.lower().endswith((".toml", ".json")):
        return False
    has_ending = word.lower().endswith((".csv", ".tsv", ".txt", ".gz"))
    return word == "-" or "/" in word or has_ending or Path(word).is_file()


def _name_of_rule(given: str, folder: Folder) -> str:
    """A rule's name as the record has it. A medicine that was removed has doses, but no file."""
    with suppress(Mistake):
        return rule_name(find_rule(folder, given).name)
    return _rule_of_medicine(given, folder) or given.removesuffix(".toml")


def _rule_of_medicine(given: str, folder: Folder) -> str | None:
    """The rule whose medicine has these words in its name, whatever its file is called."""
    words = re.compile(rf"(?<![a-z]){re.escape(given.casefold())}(?![a-z])")
    rules = book_to_play(folder).rules.values()
    names = [x.name for x in rules if x.medicine and words.search(x.medicine.name.casefold())]
    if len(names) > 1:
        raise Mistake(f"Several rules are for {quoted(given)}. Name one of: {', '.join(names)}.")
    return next(iter(names), None)


def _of_history(args: Namespace, folder: Folder, home: Home, rule: str | None) -> Record:
    HubLink(folder).flush()
    now = time.time()
    end = read_instant(args.until, home.timezone, now) if args.until else now
    since, until = read_span(args, home, end - USUAL_SPAN_S, now)
    return doses.from_history(folder, since, _with_doses_ahead(until, args), rule)


def _of_timeline(args: Namespace, folder: Folder, file: str, rule: str | None) -> Record:
    book = book_to_play(folder)
    rows, first, last = whole_days_of(file, book.home, time.time())
    since, until = read_span(args, book.home, first, last - 0.001)
    first = min(first, since) if args.start else first
    calendars = calendars_for(folder, book.home, first, until)
    versions = from_timeline(book, rows, first, until, calendars).dose_versions
    return doses.from_versions(versions, since, _with_doses_ahead(until, args), rule)


def _with_doses_ahead(until: float, args: Namespace) -> float:
    """With no --until, doses that were taken or skipped ahead of their time are listed too."""
    return until if args.until else until + MOVED_AT_MOST_S


def _ending_with_last_dose(record: Record) -> Record:
    """Take back the time that `_with_doses_ahead` added, as far as no dose is due in it."""
    due = [entry.due_at.timestamp() for entry in record.doses]
    return replace(record, until=max([record.until - MOVED_AT_MOST_S, *due]))


def _print_record(sheet: Sheet, args: Namespace) -> None:
    if args.csv or args.html:  # These are files, in UTF-8 whatever the terminal speaks.
        sys.stdout.buffer.write(sheet.csv() if args.csv else sheet.html().encode(errors="replace"))
        return
    for line in sheet.gap_lines():
        print(line, file=sys.stderr if args.json else sys.stdout)
    if args.json:
        for entry in sheet.record.doses:
            print_json(doses.dose_json(entry, sheet.home))
    elif sheet.record.doses:
        print(plain(f"{sheet.title()}. {sheet.span()}"))
        for heading, *rows in (sheet.table(), sheet.totals_table()):
            print()
            print_table(heading, rows)
    else:
        print(sheet.wording("record.none"))


def dose_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule")
    parser.add_argument("outcome", choices=OUTCOMES)
    parser.add_argument("--due", metavar="TIME", help='which dose, such as "yesterday 20:00"')
    parser.add_argument("--at", metavar="TIME", help="when it was taken; default: now")
    parser.add_argument("--to", metavar="TIME", help="the new time of a dose that is moved")
    parser.add_argument("--amount", help="how much was extra; default: one usual dose")
    parser.add_argument("--by", metavar="NAME", help="who says so; it is kept in the record")


def dose_command(args: Namespace, folder: Folder) -> int:
    link = HubLink(folder)
    home = load_home(folder)
    actor = Actor("hub", f"carer {args.by}") if args.by else TERMINAL
    try:
        command = read_command(_correction(args, folder, link, home))
        reply = link.command(actor.signed(command))
    except Mistake as mistake:
        reply = Reply(False, str(mistake))
    return show_reply(reply, home, as_json=args.json)


def _correction(args: Namespace, folder: Folder, link: HubLink, home: Home) -> dict[str, object]:
    """The `correct` command that the arguments ask for, as JSON."""
    if args.amount is not None and args.outcome != "extra":
        raise Mistake('--amount is for `extra`: `nudgehub dose RULE extra --amount "2 tablets"`.')
    if args.due and args.outcome == "extra":
        raise Mistake("An extra dose was never due. Say when it was taken with --at.")
    if args.at and args.outcome not in ("taken", "extra"):
        raise Mistake(
            "--at is when a dose was taken. To pick a dose use --due, and to move it --to."
        )
    if (args.outcome == "move") != bool(args.to):
        raise Mistake('`move` and --to go together: `nudgehub dose RULE move --to "22:00"`.')
    now = time.time()
    rule = _name_of_rule(args.rule, folder)
    due = _read_due(args.due, args.outcome, home, now) if args.due else None
    at = None
    if args.at:
        at = _nearest(args.at, due, home) or read_instant(args.at, home.timezone, now)
    elif args.to:
        near = due or _due_next(rule, link)
        at = _nearest(args.to, near, home) or read_coming(args.to, home.timezone, now)
    return {
        "do": "correct",
        "rule": rule,
        "outcome": OUTCOMES[args.outcome],
        "text": args.amount,
        "due": due and iso(due, home.timezone),
        "at": at and iso(at, home.timezone),
    }


def _read_due(text: str, outcome: str, home: Home, now: float) -> float:
    """Read --due. A bare time of day is today's, and is refused if another day's is as likely."""
    second = _second_of_day(text)
    if second is None:
        return _read_due_with_day(text, outcome, home, now)
    due = instant(day_of(now, home), second, home.timezone)
    other_day = None
    if outcome in ("taken", "not-taken") and due > now + EARLY_S:
        other_day = "yesterday"
    elif outcome in ("skip", "move") and due < now - OPEN_S:
        other_day = "tomorrow"
    if other_day:
        choices = f'"today {text}" or "{other_day} {text}"'
        raise Mistake(f"--due {quoted(text)} could mean two doses. Write {choices}.")
    return due


def _read_due_with_day(text: str, outcome: str, home: Home, now: float) -> float:
    """Read a --due that names its day. Only a dose to skip or move may be "tomorrow 8:00"."""
    read = read_coming if outcome in ("skip", "move") else read_instant
    if ":" not in text and not text.lower().endswith(("am", "pm", "noon", "ago")):
        raise Mistake(f'--due needs the dose\'s time too, like "{text} 20:00".')
    return read(text, home.timezone, now)


def _due_next(rule: str, link: HubLink) -> float | None:
    """When a rule's open dose, or else its next one, is due."""
    view = link.status().view
    times = [nudge.at for nudge in view.nudges if nudge.rule == rule]
    times += [each.next for each in view.rules if each.name == rule and each.next]
    return times[0].timestamp() if times else None


def _nearest(text: str, near: float | None, home: Home) -> float | None:
    """A bare time of day, on whichever day puts it nearest to `near`. None for any other text."""
    second = _second_of_day(text)
    if second is None or near is None:
        return None
    days = (day_of(near, home) + timedelta(days=ahead) for ahead in (-1, 0, 1))
    return min((instant(day, second, home.timezone) for day in days), key=lambda at: abs(at - near))


def _second_of_day(text: str) -> int | None:
    with suppress(Mistake):
        return read_clock(text)
    return None
