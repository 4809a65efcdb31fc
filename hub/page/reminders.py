"""The routes of the Reminders tab: list the rules that are no medicines, and edit one.

Imported when first wanted, since it brings in the rule loader.
"""

import time
from http import HTTPStatus

from hub.home.rule_files import rule_file_names, rule_name
from hub.messages.codec import Json
from hub.messages.phrase import phrase
from hub.page import rule_form
from hub.page.actions import stored_rule
from hub.page.board import MAX_RULES
from hub.page.callers import Caller
from hub.page.routes import Refusal
from hub.page.rule_edits import RuleEdits
from hub.store import rule_writer
from hub.store.rulebook import open_book


class Reminders:
    """Each route takes the caller and the request's body."""

    def __init__(self, edits: RuleEdits) -> None:
        self._edits = edits
        self._folder = edits.folder
        self._home = edits.home

    def rules(self, caller: Caller, _: Json) -> Json:
        """The caller's reminders in plain words, each with its version, and the removed ones."""
        names = {rule.name for rule in self._edits.board(caller).rules()[:MAX_RULES]}
        describer, now = self._edits.describer(caller), time.time()
        with self._edits.changes(caller) as changes:
            # The versions first: if a file changes in between, a save is refused and nothing lost.
            versions = {
                rule_name(file): rule_writer.version_of(self._folder.rules / file)
                for file in rule_file_names(self._folder)
                if rule_name(file) in names
            }
            in_force = open_book(self._folder).rules
            removed = changes.removed_rules()
            self._edits.note_versions_shown(caller, versions)
        return {
            "rules": {
                name: rule_form.described(rule, describer, now)
                | {"version": versions.get(name, "")}
                for name, rule in in_force.items()
                if name in names and not rule.medicine
            },
            "removed": [
                {"name": rule.name, "say": describer.message(rule), "when": describer.when(rule)}
                for rule in removed
                if not rule.medicine
            ],
        }

    def edit(self, caller: Caller, body: Json) -> Json:
        """Save the editor's form. Answers with the rule as it is now stored, in plain words."""
        describer = self._edits.describer(caller)
        with self._edits.changes(caller) as changes:
            rule = stored_rule(self._folder, self._edits.rule_named(caller, body))
            changes.require_right_to(rule)
            if rule.medicine:
                raise Refusal(HTTPStatus.BAD_REQUEST, phrase("page.refusals.is_medicine"))
            file = rule_writer.read(self._folder, rule.name, self._home.language)
            text = rule_form.edited_text(rule, file, body, describer, time.time())
            shown_version = self._edits.version_shown(caller, body) or file.version
            self._edits.remember(caller, changes.replace(file.path, text, shown_version))
            return {"ok": True, "text": describer.line(stored_rule(self._folder, rule.name))}
