"""Making, changing, removing and putting back a rule, for the page, the conversation and `edit`.

Each change is checked against who asks for it, and against the version of the file that they were
shown, so that two carers cannot undo each other's work unawares.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hub.core import permissions
from hub.core.permissions import Act, Forbidden
from hub.home.file_lock import locked
from hub.home.folder import Folder, write_whole
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.rule_files import find_rule, removed_files, rule_file_names, rule_name
from hub.home.times import local_time
from hub.language import Wording
from hub.messages.commands import Actor, Command
from hub.messages.phrase import Phrase, phrase
from hub.store import rule_writer
from hub.store.rulebook import from_texts, read_rule_texts
from hub.triggers.book import Rule, load_rule
from hub.triggers.declared import declared_rule
from hub.triggers.syntax import number_text

MAX_REMOVED_LISTED = 20


class Conflict(Exception):
    """A rule is no longer as the person saw it. `text` tells them so, in the resident's terms."""

    def __init__(self, text: Phrase) -> None:
        super().__init__(text.key)
        self.text = text


@dataclass(frozen=True)
class Revision:
    """One change to one rule, with all that is needed to undo it."""

    rule: str
    text_before: str | None = None  # None if the rule was not in force before.
    version_after: str | None = None  # None if the rule was removed.


class RuleChanges:
    """Each method raises Forbidden or Conflict and then changes nothing.

    It may raise Mistake too.
    """

    def __init__(
        self, folder: Folder, home: Home, actor: Actor, send: Callable[[Command], object]
    ) -> None:
        """`send` gives a command to the hub. It is used to tell the other carers of a change."""
        self._folder = folder
        self._home = home
        self._actor = actor
        self._send = send

    def require_right_to(self, rule: Rule | None) -> None:
        """Raise Forbidden unless this person may change this rule.

        A broken one counts as protected.
        """
        permissions.require(self._actor.role, self._right_needed(rule))
        if rule and rule.is_declared:
            raise Forbidden(phrase("reply.declared", title=rule.title))

    def add(self, stem: str, text: str, source: str | None = None) -> Revision:
        """Save a new rule under the name `stem`, or one like it. `source` is its Python trigger."""
        new, _ = load_rule(stem, f"{stem}.toml", text, self._home, source)
        self.require_right_to(new)
        with self._only_writer():
            name = rule_writer.add(self._folder, stem, text, source)
            version = rule_writer.version_of(find_rule(self._folder, name))
        self._tell_other_carers(name, None, new)
        return Revision(name, version_after=version)

    def install(self, file: str, text: str) -> None:
        """Save one of the bundled rules under just this name, even if it was once removed."""
        with self._only_writer():
            rule_writer.create(self._folder, file, text)

    def replace(self, path: Path, content: str | bytes, shown_version: str) -> Revision:
        """Save new content in a rule's file, if that is still the version which the person saw.

        An empty `shown_version` means that they saw no file, as when `edit` starts a new rule.
        """
        name = rule_name(path.name)
        with self._only_writer():
            old, text_before, source = self._load(path)
            new = None
            if isinstance(content, str):
                new, _ = load_rule(name, path.name, content, self._home, source)
            self.require_right_to(old)
            self.require_right_to(new)
            _require_version(path, shown_version)
            self._announce(name)
            write_whole(path, content)
            version = rule_writer.version_of(path)
        if content != text_before:
            self._tell_other_carers(name, old, new)
        return Revision(name, text_before, version)

    def remove(self, name: str, shown_version: str | None = None) -> Revision:
        """Move a rule to rules/removed/, unless it has changed since `shown_version`."""
        if declared := declared_rule(name, self._home):
            self.require_right_to(declared)
        with self._only_writer():
            path = find_rule(self._folder, name)
            old, _, _ = self._load(path)
            self.require_right_to(old)
            if shown_version is not None:
                _require_version(path, shown_version)
            self._announce(rule_name(path.name))
            rule_writer.remove(self._folder, name)
        return Revision(rule_name(path.name))

    def put_back(self, name: str) -> Revision:
        """Bring a removed rule back.

        The core gives it the state that it had, and tells the carers.
        """
        with self._only_writer():
            removed = removed_files(self._folder).get(name)
            in_force = {rule_name(file).lower() for file in rule_file_names(self._folder)}
            if removed is None:
                raise Conflict(phrase("reply.gone"))
            old, _, _ = self._load(removed)
            self.require_right_to(old)
            if name.lower() in in_force:
                raise Conflict(phrase("reply.name_taken"))
            version = rule_writer.version_of(removed)
            self._announce(name)
            rule_writer.put_back(self._folder, removed)
        return Revision(name, version_after=version)

    def undo(self, revision: Revision) -> None:
        """Take a change back, unless someone has changed the rule again since."""
        if revision.version_after is None:
            self.put_back(revision.rule)
        elif revision.text_before is None:
            self.remove(revision.rule, revision.version_after)
        else:
            self.replace(self.path_of(revision.rule), revision.text_before, revision.version_after)

    def path_of(self, name: str) -> Path:
        """The file of a rule that the person was shown. Raises Conflict if it has since gone."""
        try:
            return find_rule(self._folder, name)
        except Mistake:
            raise Conflict(phrase("reply.gone")) from None

    def removed_rules(self) -> list[Rule]:
        """The rules that this person could put back, the most recently removed first."""
        rules = []
        for path in list(removed_files(self._folder).values())[:MAX_REMOVED_LISTED]:
            rule, _, _ = self._load(path)
            if rule and permissions.may(self._actor.role, self._right_needed(rule)):
                rules.append(rule)
        return rules

    def _right_needed(self, rule: Rule | None) -> Act:
        if rule is None:
            return Act.MANAGE_PROTECTED_RULE
        return permissions.act_of_managing(rule, self._home)

    def _load(self, path: Path) -> tuple[Rule | None, str | None, str | None]:
        """The rule in a file, the file's text, and its Python source.

        What is unreadable is None.
        """
        with suppress(Mistake):
            texts = read_rule_texts(
                path.parent, path.name, self._folder.rules, language=self._home.language
            )
            rule, _ = from_texts(rule_name(path.name), texts, self._home)
            _, text, source = texts
            return rule, text, source
        return None, None, None

    @contextmanager
    def _only_writer(self) -> Iterator[None]:
        """Keep every other page, conversation and command from changing a rule meanwhile."""
        self._folder.rules.mkdir(parents=True, exist_ok=True)
        with locked(self._folder.rules):
            yield

    def _announce(self, name: str) -> None:
        """Tell the hub who is about to change a file, so that its notices can name them."""
        if self._actor.role != "hub":  # It takes any other change to be made on the hub itself.
            self._send(self._actor.signed(Command("changing", rule=name)))

    def _tell_other_carers(self, name: str, old: Rule | None, new: Rule | None) -> None:
        """If a carer has made or changed a protected rule, have the hub tell the other carers."""
        if self._actor.role != "carer" or new is None:
            return
        if old and new.medicine and _is_only_a_recount(old, new):
            stock = number_text(new.medicine.stock or 0)
            counted = Command("changed", name, text=new.medicine.name, stock=stock)
            self._send(self._actor.signed(counted))
        elif any(x and permissions.needs_carer_to_stop(x, self._home) for x in (old, new)):
            from hub.reports.describe import Describer

            today = local_time(time.time(), self._home.timezone).date()
            line = Describer(self._home, Wording(self._home, "carer"), today).line(new)
            self._send(self._actor.signed(Command("changed", rule=name, text=line)))


def _is_only_a_recount(old: Rule, new: Rule) -> bool:
    """Whether a medicine has a new count of its stock, and is otherwise as it was."""
    before, after = old.medicine, new.medicine
    if not (before and after) or before == after or after.stock is None:
        return False
    recounted = replace(before, stock=after.stock, stock_counted=after.stock_counted)
    return replace(old, medicine=recounted) == new


def _require_version(path: Path, shown_version: str) -> None:
    """Raise Conflict if a rule's file is not the version that the person was shown."""
    if rule_writer.version_of(path) != shown_version:
        raise Conflict(phrase("reply.changed_meanwhile"))
