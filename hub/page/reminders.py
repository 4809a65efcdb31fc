"""The routes of the Reminders tab: list the rules in plain words, edit, delete, put back and undo.

Imported when first wanted, since it brings in the rule loader.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus

from hub.authoring.rule_changes import Conflict, Revision, RuleChanges
from hub.core.permissions import Forbidden
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.rule_files import rule_file_names, rule_name
from hub.language import Wording
from hub.messages.codec import Json
from hub.messages.phrase import phrase
from hub.page import rule_form
from hub.page.actions import Backend, stored_rule, turn
from hub.page.board import MAX_RULES, Board
from hub.page.callers import Caller
from hub.page.commands import text_in
from hub.page.routes import Refusal
from hub.reports.describe import Describer
from hub.store import rule_writer
from hub.store.rulebook import open_book


class Reminders:
    """Each route takes the caller and the request's body. `board` gives what a caller is shown."""

    def __init__(
        self, folder: Folder, home: Home, backend: Backend, board: Callable[[Caller], Board]
    ) -> None:
        self._folder = folder
        self._home = home
        self._backend = backend
        self._board = board
        self._busy = threading.Lock()
        # Both by the caller's name.
        self._last_change: dict[str, Revision] = {}
        self._versions_shown: dict[str, dict[str, str]] = {}

    def rules(self, caller: Caller, _: Json) -> Json:
        """The caller's rules in plain words, each with its file's version, and the removed ones."""
        names = {rule.name for rule in self._board(caller).rules()[:MAX_RULES]}
        describer, now = self._describer(caller), time.time()
        with self._changes(caller) as changes:
            # The versions first: if a file changes in between, a save is refused and nothing lost.
            versions = {
                rule_name(file): rule_writer.version_of(self._folder.rules / file)
                for file in rule_file_names(self._folder)
                if rule_name(file) in names
            }
            in_force = open_book(self._folder).rules
            removed = changes.removed_rules()
            self._versions_shown[caller.name] = versions
        return {
            "rules": {
                name: rule_form.described(rule, describer, now)
                | {"version": versions.get(name, "")}
                for name, rule in in_force.items()
                if name in names
            },
            "removed": [
                {"name": rule.name, "say": describer.message(rule), "when": describer.when(rule)}
                for rule in removed
            ],
        }

    def edit(self, caller: Caller, body: Json) -> Json:
        """Save the editor's form. Answers with the rule as it is now stored, in plain words."""
        describer = self._describer(caller)
        with self._changes(caller) as changes:
            rule = stored_rule(self._folder, self._rule_named(caller, body))
            changes.require_right_to(rule)
            file = rule_writer.read(self._folder, rule.name, self._home.language)
            text = rule_form.edited_text(rule, file, body, describer, time.time())
            shown_version = self._version_shown(caller, body) or file.version
            self._remember(caller, changes.replace(file.path, text, shown_version))
            return {"ok": True, "text": describer.line(stored_rule(self._folder, rule.name))}

    def remove(self, caller: Caller, body: Json) -> Json:
        with self._changes(caller) as changes:
            name = self._rule_named(caller, body)
            self._remember(caller, changes.remove(name, self._version_shown(caller, body)))
        return {"ok": True}

    def restore(self, caller: Caller, body: Json) -> Json:
        with self._changes(caller) as changes:
            self._remember(caller, changes.put_back(text_in(body, "rule")))
        return {"ok": True}

    def undo(self, caller: Caller, body: Json) -> Json:
        """Take back the caller's own last change, and never one that someone else made."""
        with self._changes(caller) as changes:
            revision = self._last_change.get(caller.name)
            if revision is None or revision.rule != text_in(body, "rule"):
                raise Refusal(HTTPStatus.CONFLICT, phrase("page.refusals.changed_since"))
            changes.undo(revision)
            del self._last_change[caller.name]
            self._versions_shown.get(caller.name, {}).pop(revision.rule, None)
        return {"ok": True}

    @contextmanager
    def _changes(self, caller: Caller) -> Iterator[RuleChanges]:
        """Take the turn to read or change rules as this caller. A refusal is sent back."""
        try:
            with turn(self._busy):
                yield RuleChanges(self._folder, self._home, caller.actor(), self._backend.command)
        except Forbidden as refusal:
            raise Refusal(HTTPStatus.FORBIDDEN, refusal.text) from None
        except Conflict as conflict:
            raise Refusal(HTTPStatus.CONFLICT, conflict.text) from None

    def _rule_named(self, caller: Caller, body: Json) -> str:
        """The name of the rule that a request is about, which must be one on the caller's page."""
        name = text_in(body, "rule")
        if all(rule.name != name for rule in self._board(caller).rules()):
            raise Refusal(HTTPStatus.FORBIDDEN, phrase("page.refusals.no_rule"))
        return name

    def _version_shown(self, caller: Caller, body: Json) -> str | None:
        """The version of a rule that a request names, or else the last that was sent."""
        if body.get("version"):
            return text_in(body, "version")
        return self._versions_shown.get(caller.name, {}).get(text_in(body, "rule"))

    def _remember(self, caller: Caller, revision: Revision) -> None:
        """Keep a caller's change for Undo. They have now seen the version that they made."""
        self._last_change[caller.name] = revision
        shown = self._versions_shown.setdefault(caller.name, {})
        shown.pop(revision.rule, None)
        if revision.version_after:
            shown[revision.rule] = revision.version_after

    def _describer(self, caller: Caller) -> Describer:
        return Describer(self._home, Wording(self._home.language, caller.reader))
