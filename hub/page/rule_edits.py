"""What the Reminders and Medicines tabs share: one change at a time, delete, put back and undo.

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
from hub.home.times import local_time
from hub.language import Wording
from hub.messages.codec import Json
from hub.messages.phrase import phrase
from hub.page.actions import Backend, turn
from hub.page.board import Board
from hub.page.callers import Caller
from hub.page.commands import text_in
from hub.page.routes import Refusal
from hub.reports.describe import Describer


class RuleEdits:
    """Each route takes the caller and the request's body. `board` gives what a caller is shown."""

    def __init__(
        self, folder: Folder, home: Home, backend: Backend, board: Callable[[Caller], Board]
    ) -> None:
        self.folder = folder
        self.home = home
        self.backend = backend
        self.board = board
        self._busy = threading.Lock()
        # Both by the caller's name.
        self._last_change: dict[str, Revision] = {}
        self._versions_shown: dict[str, dict[str, str]] = {}

    def remove(self, caller: Caller, body: Json) -> Json:
        with self.changes(caller) as changes:
            name = self.rule_named(caller, body)
            self.remember(caller, changes.remove(name, self.version_shown(caller, body)))
        return {"ok": True}

    def restore(self, caller: Caller, body: Json) -> Json:
        with self.changes(caller) as changes:
            self.remember(caller, changes.put_back(text_in(body, "rule")))
        return {"ok": True}

    def undo(self, caller: Caller, body: Json) -> Json:
        """Take back the caller's own last change, and never one that someone else made."""
        with self.changes(caller) as changes:
            revision = self._last_change.get(caller.name)
            if revision is None or revision.rule != text_in(body, "rule"):
                raise Refusal(HTTPStatus.CONFLICT, phrase("page.refusals.changed_since"))
            changes.undo(revision)
            del self._last_change[caller.name]
            self._versions_shown.get(caller.name, {}).pop(revision.rule, None)
        return {"ok": True}

    @contextmanager
    def changes(self, caller: Caller) -> Iterator[RuleChanges]:
        """Take the turn to read or change rules as this caller. A refusal is sent back."""
        try:
            with turn(self._busy):
                yield RuleChanges(self.folder, self.home, caller.actor(), self.backend.command)
        except Forbidden as refusal:
            raise Refusal(HTTPStatus.FORBIDDEN, refusal.text) from None
        except Conflict as conflict:
            raise Refusal(HTTPStatus.CONFLICT, conflict.text) from None

    def rule_named(self, caller: Caller, body: Json) -> str:
        """The name of the rule that a request is about, which must be one on the caller's page."""
        name = text_in(body, "rule")
        if all(rule.name != name for rule in self.board(caller).rules()):
            raise Refusal(HTTPStatus.FORBIDDEN, phrase("page.refusals.no_rule"))
        return name

    def note_versions_shown(self, caller: Caller, versions: dict[str, str]) -> None:
        """Keep the versions that a caller was sent, for a request that names none."""
        self._versions_shown[caller.name] = versions

    def version_shown(self, caller: Caller, body: Json) -> str | None:
        """The version of a rule that a request names, or else the last that was sent."""
        if body.get("version"):
            return text_in(body, "version")
        return self._versions_shown.get(caller.name, {}).get(text_in(body, "rule"))

    def remember(self, caller: Caller, revision: Revision) -> None:
        """Keep a caller's change for Undo. They have now seen the version that they made."""
        self._last_change[caller.name] = revision
        shown = self._versions_shown.setdefault(caller.name, {})
        shown.pop(revision.rule, None)
        if revision.version_after:
            shown[revision.rule] = revision.version_after

    def describer(self, caller: Caller) -> Describer:
        """One that leaves out a medicine's steps that have ended."""
        today = local_time(time.time(), self.home.timezone).date()
        return Describer(self.home, Wording(self.home, caller.reader), today=today)
