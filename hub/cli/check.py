"""`nudgehub check` and `nudgehub test`."""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from math import inf

from hub.cli.printing import counted, first_few, plain, print_json
from hub.cli.replay import calendars_for
from hub.core.activities import abilities, undetectable
from hub.core.rule_tests import read_test, run_test
from hub.core.watch.advice import what_the_watch_lacks
from hub.home.document import Document
from hub.home.folder import MAX_HOME_BYTES, Folder
from hub.home.model import Home
from hub.home.problems import Mistake, Problem
from hub.home.rule_files import find_rule, is_rule_part, rule_name
from hub.home.secret_keys import left_out
from hub.home.settings import read_home
from hub.home.times import instant
from hub.language.wording import Wording
from hub.reports.agenda import reads_calendar
from hub.sources.calendars import calendar_problems
from hub.store.postponed import would_die_unnoticed
from hub.store.rulebook import book_of_files
from hub.triggers.book import Book, Rule
from hub.triggers.calendar import day_of, next_time
from hub.triggers.compile import activities_needed
from hub.triggers.duty import duty_problems
from hub.triggers.loops import looping
from hub.triggers.syntax import Schedule
from hub.upkeep.phone_checks import phone_problems


def check_command(args: Namespace, folder: Folder) -> int:
    book = _as_saved(folder)
    blind = undetectable(book.home)
    problems = [*book.problems, *_test_mistakes(book), *_warnings(book, blind), *_outdated(book)]
    problems += calendar_problems(folder, book.home, time.time())
    problems += [*_not_utf8(folder), *_nobody_outside(book.home, folder), *_loops(book)]
    problems += [*phone_problems(folder, book.home), *_secrets_left_out(folder.settings_text())]
    problems.sort(key=lambda p: (p.warning, p.file != "home.toml", p.file, p.line or 0))
    mistakes = sum(not problem.warning for problem in problems)
    files = len(book.rules_with_files)
    if args.json:
        found = [asdict(problem) for problem in problems]
        print_json({"ok": not mistakes, "rules": files, "problems": found, "undetectable": blind})
        return 1 if mistakes else 0
    for problem in problems:
        print(plain(problem), file=sys.stderr)
    if mistakes:
        print(f"{counted(mistakes, 'mistake')} in {folder.root}.", file=sys.stderr)
        return 1
    for activity, remedy in blind.items():
        print(f"note: {activity} cannot be detected here; {remedy.rstrip('.')} would help.")
    for sentence in filter(None, (*abilities(book.home), what_the_watch_lacks(book.home))):
        print(f"note: {Wording(book.home).say(sentence)}")
    sensors, rules = counted(len(book.home.sensors), "sensor"), counted(files, "rule")
    print(f"No mistakes: {sensors} and {rules} in {folder.root}.")
    return 0


def _as_saved(folder: Folder) -> Book:
    """The files as they are now, with no last good version standing in."""
    text = folder.settings_text()
    home, problems = read_home(text)
    if not Document("home.toml", text).readable:  # Every rule would be blamed for its sensors.
        return Book(home, problems=problems)
    return book_of_files(folder, home, problems + duty_problems(home, text))


def _not_utf8(folder: Folder) -> Iterator[Problem]:
    text = "it is not UTF-8, so its letters may be misread. Check them, and save it as UTF-8."
    for path in (folder.settings, *(p for p in folder.rules.glob("*") if is_rule_part(p.name))):
        try:
            with suppress(OSError):  # Reading it has said what is wrong.
                if path.is_file() and path.stat().st_size <= MAX_HOME_BYTES:
                    path.read_bytes().decode()
        except UnicodeDecodeError:
            yield Problem(str(path.relative_to(folder.root)), None, text, warning=True)


def _secrets_left_out(settings: str) -> list[Problem]:
    document = Document("home.toml", settings)
    for path in left_out(settings):
        text = "a backup without secrets left this out, so it does not work. Fill it in again."
        document.complain(path, text, warning=True)
    return [problem for problem in document.problems if problem.warning]


def _test_mistakes(book: Book) -> Iterator[Problem]:
    """Only warnings, since a rule runs whatever its tests say."""
    for rule in book.rules.values():
        for test in rule.test:
            try:
                read_test(test, book.home)
            except Mistake as mistake:
                yield Problem(f"rules/{rule.file}", test.line, f"test: {mistake}", warning=True)


def _warnings(book: Book, blind: dict[str, str]) -> Iterator[Problem]:
    for rule in book.rules_with_files:
        for path, tree in rule.sentences():
            for activity in sorted(activities_needed(tree, book.home) & blind.keys()):
                file, text, _ = book.texts["rules"][rule.name]
                document = Document(f"rules/{file}", text)
                help_text = f"{blind[activity].rstrip('.')} would help."
                cause = f"it depends on {activity}, which this home's sensors cannot detect"
                if rule.medicine and path[0] == "dose":
                    cause += ", so it will come by the clock, and later than it might"
                document.complain(path, f"{cause}; {help_text}", warning=True)
                yield from document.problems


def _nobody_outside(home: Home, folder: Folder) -> Iterator[Problem]:
    if would_die_unnoticed(home, folder.state):
        yield Problem("home.toml", None, Wording("en")("silence.unwatched"), warning=True)
    if home.alarms_stay_in_the_house:
        yield Problem("home.toml", None, Wording("en")("notice.nobody_outside"), warning=True)


def _loops(book: Book) -> Iterator[Problem]:
    rules = looping(book.rules.values())
    names = first_few([rule.name for rule in rules])
    text = (
        f"these rules may keep setting each other off, and the hub would then stop them: {names}. "
        "Take a flag out of one, or give it a cooldown."
    )
    for rule in rules:
        document = Document(f"rules/{rule.file}", book.texts["rules"][rule.name][1])
        document.complain(("set",), text, warning=True)
        yield from document.problems


def _outdated(book: Book) -> Iterator[Problem]:
    home, now = book.home, time.time()
    for rule in book.rules.values():
        first = max(filter(None, (rule.date, rule.start_date, day_of(now, home))))
        if isinstance(rule.when, Schedule):
            upcoming = next_time(rule.when, max(now, instant(first, 0, home.timezone) - 1), home)
            first = day_of(upcoming, home) if upcoming < inf else date.max
        if first == date.max or not rule.is_within_dates(first) or _is_over(rule, first):
            text = "it has no day left on which to fire. Correct its dates, or remove it."
            yield Problem(f"rules/{rule.file}", None, text, warning=True)


def _is_over(rule: Rule, day: date) -> bool:
    """Whether a rule is a medicine whose every dose has its last date before this day."""
    medicine = rule.medicine
    if medicine is None or medicine.as_needed:
        return False
    return all((dose.date or dose.end_date or date.max) < day for dose in medicine.doses)


def test_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rules", nargs="*", metavar="RULE", help="default: all")


def test_command(args: Namespace, folder: Folder) -> int:
    """Run the [[test]] tables of the named rules, or of all. A file that does not load fails."""
    book = _as_saved(folder)
    files = {f"rules/{find_rule(folder, name).name}" for name in args.rules}
    results = [
        {"rule": rule_name(p.file.removeprefix("rules/")), "test": "loads", "fault": str(p)}
        for p in book.problems
        if not p.warning and (not files or p.file in {"home.toml", *files})
    ]
    for rule in book.rules.values():
        if not files or f"rules/{rule.file}" in files:
            results += _test_results(rule, folder, book.home)
    failed = sum(bool(result["fault"]) for result in results)
    if args.json:
        print_json(
            {"ok": not failed, "passed": len(results) - failed, "failed": failed, "tests": results}
        )
    else:
        _print_results(results, failed)
    return 1 if failed else 0


def _test_results(rule: Rule, folder: Folder, home: Home) -> Iterator[dict[str, str]]:
    """Run each of a rule's tests. The `fault` of one that passes is empty."""
    for number, test in enumerate(rule.test, 1):
        try:
            trial = read_test(test, home)
            calendars = []
            if reads_calendar(rule):
                calendars = calendars_for(folder, home, trial.start, trial.until)
            fault = run_test(rule, test, home, calendars)
        except Mistake as mistake:
            fault = str(mistake)
        yield {
            "rule": rule.name,
            "test": test.name or f"test {number}",
            "fault": f"rules/{rule.file}:{test.line}: {fault}" if fault else "",
        }


def _print_results(results: list[dict[str, str]], failed: int) -> None:
    """Print a line for each test, and then the totals."""
    for result in results:
        print(plain(f"{'FAIL' if result['fault'] else 'ok  '}  {result['rule']}: {result['test']}"))
        if result["fault"]:
            print(f"      {plain(result['fault'])}")
    if results:
        print(f"{len(results) - failed} passed, {failed} failed")
    else:
        print("There are no [[test]] tables.")
