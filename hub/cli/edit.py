"""`nudgehub edit`."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hub.authoring.rule_changes import Conflict, RuleChanges
from hub.cli.printing import print_json
from hub.home.folder import Folder
from hub.home.problems import Mistake, Problem
from hub.home.rule_files import DECLARED_PREFIXES, RULE_NAME, find_rule, rule_name
from hub.messages.commands import TERMINAL
from hub.services.link import HubLink
from hub.store import rule_writer
from hub.store.last_good import load_home
from hub.store.rulebook import from_texts, open_book, read_rule_texts
from hub.triggers.book import Rule

NEW_RULE = b"""\
say = "The door is open."
when = "front_door is open for 10 min"
# priority = "medium"   # low, medium or high
# repeat = "5 min"
# until = "front_door closes"
"""


def edit_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule", help="a rule's name; a new name starts a new rule")


def edit_command(args: Namespace, folder: Folder) -> int:
    path = _path(folder, args.rule)
    shown_version = rule_writer.version_of(path)
    original = path.read_bytes() if path.exists() else None
    draft = Path(tempfile.mkdtemp(prefix="nudgehub-")) / path.name
    draft.write_bytes(NEW_RULE if original is None else original)
    while True:
        finished = _run_editor(draft)
        edited = draft.read_bytes() if draft.exists() else b""
        if edited == (NEW_RULE if original is None else original):
            shutil.rmtree(draft.parent)
            return _report(args, path, changed=False)
        rule, problems = _read(draft, folder)
        print("".join(f"{problem}\n" for problem in problems), end="", file=sys.stderr)
        if finished and all(problem.warning for problem in problems):
            break
        if not (finished and sys.stdin.isatty() and _again()):
            raise Mistake(f"The rule was not changed. Your edit is kept in {draft}.")
    if rule and rule.medicine:
        _print_cautions(rule, folder)
    changes = RuleChanges(folder, load_home(folder), TERMINAL, HubLink(folder).command)
    try:
        changes.replace(path, edited, shown_version)
    except Conflict:
        raise Mistake(
            f"{path} was changed meanwhile, so it is left alone. Yours is in {draft}."
        ) from None
    shutil.rmtree(draft.parent)
    return _report(args, path, changed=True)


def _report(args: Namespace, path: Path, *, changed: bool) -> int:
    if args.json:
        print_json({"rule": rule_name(path.name), "changed": changed})
    else:
        print(f"Saved {path}." if changed else "Nothing was changed.")
    return 0


def _path(folder: Folder, name: str) -> Path:
    load_home(folder)
    try:
        return find_rule(folder, name)
    except Mistake as mistake:
        if name.startswith(DECLARED_PREFIXES) or not RULE_NAME.fullmatch(name):
            raise
        print(f"{mistake} Starting a new rule; leave it as it is to make none.", file=sys.stderr)
        return folder.rules / f"{name.removesuffix('.toml')}.toml"


def _run_editor(draft: Path) -> bool:
    installed = next(filter(shutil.which, ("editor", "nano", "vi")), "vi")
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or installed
    try:
        return subprocess.call([*shlex.split(editor), str(draft)]) == 0
    except (OSError, ValueError):
        raise Mistake(f"The editor {editor} cannot be started. Set EDITOR to another.") from None


def _print_cautions(rule: Rule, folder: Folder) -> None:
    from hub.language import Wording  # These take time to load, and only a medicine needs them.
    from hub.reports import dose_check
    from hub.store.recall import saved_state

    book = open_book(folder)
    for caution in dose_check.cautions(rule, book, saved_state(folder), time.time()):
        print(Wording(book.home).say(caution), file=sys.stderr)


def _read(draft: Path, folder: Folder) -> tuple[Rule | None, list[Problem]]:
    home = load_home(folder)
    try:
        texts = read_rule_texts(draft.parent, draft.name, folder.rules, language=home.language)
    except Mistake as mistake:
        return None, [Problem(draft.name, None, str(mistake))]
    return from_texts(rule_name(draft.name), texts, home)


def _again() -> bool:
    try:
        return not input("Edit it again? [Y/n] ").strip().lower().startswith("n")
    except (EOFError, KeyboardInterrupt):
        return False
