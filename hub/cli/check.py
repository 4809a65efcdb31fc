"""`nudgehub check` and `nudgehub test`."""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import date
from math import inf
from pathlib import Path

from hub.cli.playing import calendars_for
from hub.cli.printing import counted, first_few, plain, print_json
from hub.core.activities.coverage import abilities, undetectable
from hub.core.rule_tests import read_test, run_test
from hub.core.watch.advice import what_the_watch_lacks
from hub.home import keys
from hub.home.document import Document, read_text
from hub.home.folder import MAX_HOME_BYTES, Folder
from hub.home.model import Home
from hub.home.problems import Mistake, Problem
from hub.home.rule_files import find_rule, is_rule_part, rule_name
from hub.home.secret_keys import left_out
from hub.home.settings import read_home
from hub.home.times import instant
from hub.language.wording import Wording
from hub.sources.calendars import calendar_problems
from hub.store.last_good import load_home
from hub.store.postponed import would_die_unnoticed
from hub.store.proof import still_untested
from hub.store.rulebook import book_of_files, from_texts, read_rule_texts
from hub.store.unheard import never_heard, rules_on, sensors_of
from hub.triggers.book import Book, Rule
from hub.triggers.calendar import day_of, next_time
from hub.triggers.compile import activities_needed
from hub.triggers.duty import duty_problems
from hub.triggers.loops import looping
from hub.triggers.syntax import Schedule
from hub.upkeep.phone_checks import phone_problems
from hub.upkeep.sandbox import paths_out_of_reach


def check_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="only these rules or settings, wherever they are"
    )


def check_command(args: Namespace, folder: Folder) -> int:
    if args.files:
        return _check_files([Path(file).expanduser() for file in args.files], folder, args.json)
    book = _as_saved(folder)
    blind = undetectable(book.home)
    problems = [*book.problems, *_rule_warnings(book, folder), *_loops(book)]
    problems += calendar_problems(folder, book.home, time.time())
    problems += [*_not_utf8(folder), *_nobody_outside(book, folder)]
    problems += [*phone_problems(folder, book.home), *_secrets_left_out(folder.settings_text())]
    problems += [*paths_out_of_reach(folder, book.home), *_untested(book.home, folder)]
    problems.sort(key=lambda p: (p.warning, p.file != "home.toml", p.file, p.line or 0))
    files = len(book.rules_with_files)
    sensors, rules = counted(len(book.home.sensors), "sensor"), counted(files, "rule")
    notes = [f"{a} cannot be detected here; {b.rstrip('.')} would help." for a, b in blind.items()]
    sentences = filter(None, (*abilities(book.home), what_the_watch_lacks(book.home)))
    notes += map(Wording(book.home).say, sentences)
    if args.json:
        return _report_as_json(problems, rules=files, undetectable=blind)
    return _report(problems, notes, str(folder.root), f"{sensors} and {rules} in {folder.root}")


def _report(problems: list[Problem], notes: list[str], place: str, checked: str) -> int:
    """Print the problems and the verdict. Returns the exit code, which warnings leave at 0."""
    for problem in problems:
        print(plain(problem), file=sys.stderr)
    if mistakes := sum(not problem.warning for problem in problems):
        print(plain(f"{counted(mistakes, 'mistake')} in {place}."), file=sys.stderr)
        return 1
    for note in notes:
        print(plain(f"note: {note}"))
    verdict = f"{counted(len(problems), 'warning')} to look at" if problems else "No mistakes"
    print(plain(f"{verdict}: {checked}."))
    return 0


def _report_as_json(problems: list[Problem], **more: object) -> int:
    is_sound = all(problem.warning for problem in problems)
    print_json({"ok": is_sound, "problems": [asdict(problem) for problem in problems], **more})
    return 0 if is_sound else 1


def _check_files(paths: list[Path], folder: Folder, as_json: bool) -> int:
    problems = [problem for path in paths for problem in _problems_of_file(path, folder)]
    if as_json:
        return _report_as_json(problems, files=list(map(str, paths)))
    names = first_few(list(map(str, paths)))
    return _report(problems, [], names, names)


def _problems_of_file(given: Path, folder: Folder) -> list[Problem]:
    """The problems of a file of settings, or of a rule as it would run in this home."""
    path = given if given.exists() or given.parent.parts else find_rule(folder, given.name)
    if path.suffix.lower() == ".py":  # A Python trigger is checked with its rule.
        path = path.with_suffix(".toml")
    try:
        text = read_text(path, MAX_HOME_BYTES)
        if _is_settings(path, text):
            home, problems = read_home(text)
            problems += duty_problems(home, text)
        else:
            problems = _problems_of_rule(path, folder)
    except Mistake as mistake:
        return [Problem(str(path), None, str(mistake))]
    return [replace(problem, file=str(path)) for problem in problems]


def _is_settings(path: Path, text: str) -> bool:
    """Whether a file is a home.toml, by its name or else by the keys that it has."""
    given = Document(path.name, text).data.keys()
    own_keys = {*keys.readers(Home), "sensors", "outputs", "mqtt"}
    is_rule = not given.isdisjoint(("when", "say", "medicine", "trigger"))
    return path.name == "home.toml" or (not is_rule and not given.isdisjoint(own_keys))


def _problems_of_rule(path: Path, folder: Folder) -> list[Problem]:
    home, name = load_home(folder), rule_name(path.name)
    texts = read_rule_texts(path.parent, path.name, folder.rules, language=home.language)
    rule, problems = from_texts(name, texts, home)
    if rule is None:
        return problems
    book = Book(home, {name: rule}, texts={"rules": {name: texts}})
    return [*problems, *_rule_warnings(book, folder)]


def _rule_warnings(book: Book, folder: Folder) -> Iterator[Problem]:
    yield from _test_mistakes(book)
    yield from _warnings(book, undetectable(book.home))
    yield from _outdated(book)
    yield from _unheard(book, folder)


def _unheard(book: Book, folder: Folder) -> Iterator[Problem]:
    """Warn of the rules that need a sensor which has never reported: one warning for each cause."""
    home = book.home
    needed = {name for rule in book.rules.values() for name in sensors_of(rule, home)}
    silent = [name for name in never_heard(folder, home) if name in needed]
    remedies = {
        False: "No pin or device is named for that. `nudgehub setup sensors` connects what you "
        "have, and puts the rest away.",
        True: "`nudgehub setup sensors` tests each one, and keeps the test out of the dose record.",
    }
    for is_served, remedy in remedies.items():
        if names := [name for name in silent if home.sensors[name].served == is_served]:
            rules = [rule.name for rule in rules_on(names, book.rules.values(), home)]
            cause = f"{first_few(names)} {'has' if len(names) == 1 else 'have'} never reported"
            text = f"{cause}, so these rules cannot work as written: {first_few(rules)}. {remedy}"
            yield Problem("home.toml", None, text, warning=True)


def _untested(home: Home, folder: Folder) -> Iterator[Problem]:
    for name in still_untested(folder, home):
        text = (
            f"{name} is untested, and may not work: it did not pass a test in setup, and nothing "
            "has set it off since. `nudgehub setup sensors` tests it."
        )
        yield Problem("home.toml", None, text, warning=True)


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


def _nobody_outside(book: Book, folder: Folder) -> Iterator[Problem]:
    home = book.home
    if would_die_unnoticed(home, folder.state):
        yield Problem("home.toml", None, Wording("en")("silence.unwatched"), warning=True)
    if book.alarms_stay_in_the_house:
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
    from hub.reports.agenda import reads_calendar  # It brings in much of the core.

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
