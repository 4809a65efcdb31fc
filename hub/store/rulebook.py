"""Loads the rules in force: each file as it is, or its last good version while it is broken."""

import os
from itertools import combinations
from pathlib import Path

from hub.home.document import read_text
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake, Problem
from hub.home.rule_files import (
    MAX_RULE_BYTES,
    MAX_RULES,
    UNUSED,
    removed_files,
    rule_file_names,
    rule_name,
)
from hub.store import last_good
from hub.triggers.book import Book, Rule, load_rule, script_named
from hub.triggers.declared import declared_rules
from hub.triggers.duty import duty_problems
from hub.triggers.medicine_file import asks_for_same_dose

RuleTexts = list[str | None]  # A rule's file name, its text, and its Python source or None.


def open_book(folder: Folder, before: Book | None = None) -> Book:
    """Load the home's settings and rules, with last good versions in place of broken files.

    Given the book from `before` an edit, only the files that have changed are parsed again.
    """
    kept = before.texts if before else last_good.read(folder)
    home, home_text, problems = last_good.home_in_force(folder, kept["home"])
    reusable: dict[str, Rule] = {}
    if before and home_text == kept["home"]:
        home = before.home
        reusable = _rules_without_problems(before)
    problems = [*problems, *duty_problems(home, home_text)]
    book = Book(home, problems=problems, texts={"home": home_text, "rules": {}})
    removed_before = removed_files(folder).keys()
    _RuleLoader(folder, book, last_good_rules=kept["rules"], reusable=reusable).load_all()
    # A rule that is put back while we read must count as in one place or the other, or the core
    # would drop the state that it keeps for it.
    book.removed = frozenset(removed_files(folder).keys() | (removed_before - book.rules.keys()))
    book.unused = frozenset(removed_files(folder, UNUSED).keys() - book.removed)
    return book


def book_of_files(folder: Folder, home: Home, problems: list[Problem]) -> Book:
    """Load the rule files as they are, with no last good version standing in."""
    book = Book(home, problems=problems, texts={"rules": {}})
    _RuleLoader(folder, book, last_good_rules={}, reusable={}).load_all()
    return book


def read_rule_texts(
    place: Path, file: str, *elsewhere: Path, language: str | None = None
) -> RuleTexts:
    """Read a rule file in the folder `place`, and the Python trigger that it names, if any.

    The trigger is looked for beside the rule, and then in the folders `elsewhere`.
    """
    text = read_text(f"{place}/{file}", MAX_RULE_BYTES, language)
    if script := script_named(file, text):
        for script_folder in (place, *elsewhere):
            if os.path.exists(script_folder / script):
                try:
                    source = read_text(script_folder / script, MAX_RULE_BYTES, language)
                except Mistake as mistake:
                    raise Mistake(f"trigger: {script}: {mistake}") from None
                return [file, text, source]
    return [file, text, None]


def from_texts(name: str, texts: RuleTexts, home: Home) -> tuple[Rule | None, list[Problem]]:
    """Parse what `read_rule_texts` read. Returns the rule, or None, and its problems."""
    file, text, source = texts
    return load_rule(name, str(file), str(text), home, source)


def rerouted_rule(name: str, texts: RuleTexts, home: Home) -> Rule | None:
    """Parse a rule that was in force, with `notices_to` in place of any output that has gone."""
    file, text, source = texts
    rule, _ = load_rule(name, str(file), str(text), home, source, reroute=True)
    return rule


def _rules_without_problems(book: Book) -> dict[str, Rule]:
    """The rules of a book whose files drew no complaint, not even a warning, by name."""
    troubled = {problem.file for problem in book.problems}
    return {
        name: book.rules[name]
        for name, (file, _, _) in book.texts["rules"].items()
        if name in book.rules and f"rules/{file}" not in troubled
    }


class _RuleLoader:
    """Fills a book with the rules of a home's rules folder, their texts and their problems.

    `last_good_rules` holds the texts from which each rule last loaded. `reusable` holds rules that
    are already parsed from those texts.
    """

    def __init__(
        self,
        folder: Folder,
        book: Book,
        last_good_rules: dict[str, RuleTexts],
        reusable: dict[str, Rule],
    ) -> None:
        self._folder = folder
        self._rules_folder = folder.rules
        self._book = book
        self._last_good_rules = last_good_rules
        self._reusable = reusable

    def load_all(self) -> None:
        """Load every rule file, or every last good rule if the files have all vanished."""
        if self._files_have_vanished():
            self._complain(
                "rules",
                "it is missing or empty, so its last good rules go on. Put it back, or add a rule.",
            )
            for name in self._last_good_rules:
                self._load_last_good(name)
        else:
            for name, file in self._file_of_each_rule().items():
                if not self._load_file(name, file):
                    self._load_last_good(name)
        self._set_aside_copies_of_medicines()
        self._add_declared_rules()

    def _add_declared_rules(self) -> None:
        """Add the rules that home.toml declares. No file can take the place of one."""
        book = self._book
        for rule in declared_rules(book.home):
            if texts := book.texts["rules"].pop(rule.name, None):
                self._complain(
                    f"rules/{texts[0]}",
                    f"home.toml makes a rule called {rule.name}, so this file is not used. "
                    "Rename it.",
                )
            book.rules[rule.name] = rule

    def _set_aside_copies_of_medicines(self) -> None:
        """Of two files that ask for one dose, run only the one that ran before, or else the first.

        Both together would double the dose. One that is paused, or has an end date, is no copy.
        """
        book = self._book
        running = [r for r in book.rules.values() if r.medicine and not (r.paused or r.end_date)]
        running.sort(key=lambda rule: (rule.name not in self._last_good_rules, rule.name))
        for kept, copy in combinations(running, 2):
            assert kept.medicine and copy.medicine
            are_both_in = kept.name in book.rules and copy.name in book.rules
            if are_both_in and asks_for_same_dose(kept.medicine, copy.medicine):
                del book.rules[copy.name], book.texts["rules"][copy.name]
                book.set_aside.append(copy.name)
                self._complain(
                    f"rules/{copy.file}",
                    f"{kept.name} already has {kept.medicine.name} at the same time, so this file "
                    "is not used. Remove one of the two, or move it out of the rules folder.",
                )

    def _load_file(self, name: str, file: str) -> bool:
        """Add a rule to the book from its file. Returns False if the file is broken."""
        book = self._book
        try:
            texts = read_rule_texts(self._rules_folder, file, language=book.home.language)
        except Mistake as mistake:
            self._complain(f"rules/{file}", str(mistake))
            return False
        is_unchanged = texts == self._last_good_rules.get(name)
        rule = self._reusable.get(name) if is_unchanged else None
        if rule is None:
            rule, problems = from_texts(name, texts, book.home)
            book.problems += problems
        if rule is None:
            return False
        book.rules[name] = rule
        book.texts["rules"][name] = texts
        return True

    def _load_last_good(self, name: str) -> None:
        """Add a rule to the book from its last good version, or else list it as set aside."""
        book = self._book
        rule = None
        if texts := self._last_good_rules.get(name):
            book.texts["rules"][name] = texts
            # Rerouted, because a warning must not stop when one of its outputs is renamed.
            rule = rerouted_rule(name, texts, book.home)
        if rule:
            book.rules[name] = rule
        else:
            book.set_aside.append(name)

    def _files_have_vanished(self) -> bool:
        """Whether the rules folder is missing, or was emptied of several rules at once.

        A disk that is not mounted yet, or a copy under way, is no wish to forget every rule. A
        rule that was moved into a subfolder, such as finished/, has not vanished.
        """
        try:
            if not self._last_good_rules or rule_file_names(self._folder):
                return False
            moved = {rule_name(path.name) for path in self._rules_folder.glob("*/*")}
            vanished = self._last_good_rules.keys() - moved
            return not self._rules_folder.is_dir() or len(vanished) > 1
        except OSError:
            return False

    def _file_of_each_rule(self) -> dict[str, str]:
        """Map each rule's name to its file. Of two files with one name, the one in use stays."""
        files: dict[str, str] = {}
        for file in self._list_files():
            name = rule_name(file)
            if name not in files:
                files[name] = file
                continue
            self._complain(
                f"rules/{file}",
                f"{files[name]} has the same name, and only one can run. Rename or remove one.",
            )
            if name in self._last_good_rules and file == self._last_good_rules[name][0]:
                files[name] = file
        return files

    def _list_files(self) -> list[str]:
        """The names of the rule files, up to the limit; the last good ones if listing fails."""
        try:
            files = rule_file_names(self._folder)
        except OSError as error:
            self._complain(
                "rules", f"it cannot be read: {error.strerror}. Check the folder's permissions."
            )
            files = [str(file) for file, _, _ in self._last_good_rules.values()]
        if len(files) > MAX_RULES:
            self._complain(
                "rules", f"it has over {MAX_RULES:,} rules, and the rest are left out. Remove some."
            )
        return files[:MAX_RULES]

    def _complain(self, file: str, text: str) -> None:
        self._book.problems.append(Problem(file, None, text))
