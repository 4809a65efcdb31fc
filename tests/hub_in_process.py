"""The real core over a home folder, with no broker: what the page and the assistant talk to."""

import threading
import time
from contextlib import suppress

from hub.core.engine import Engine
from hub.core.inputs import CarryOn, Edit, Start
from hub.messages.commands import command_json, read_command
from hub.messages.events import Notice
from hub.messages.view import HubStatus
from hub.store.rulebook import open_book


class HubInProcess:
    """It takes up saved files before each step, as the evaluator does within two seconds."""

    def __init__(self, folder, now=None):
        self.folder, self.now, self.events, self.given = folder, now or time.time(), [], []
        self._lock = threading.RLock()
        self._files = self._read_files()
        self.engine = Engine(open_book(folder), {}, live=False)
        self.hear(Start(self.now))

    def hear(self, *inputs):
        with self._lock:
            if (files := self._read_files()) != self._files:
                self._files = files
                book = open_book(self.folder, self.engine.book)
                if book.texts != self.engine.book.texts:
                    inputs = (Edit(book), CarryOn(), *inputs)
            effects = self.engine.step(self.now, inputs)
            self.events += effects.events
            return effects

    def _read_files(self):
        files = {}
        for path in (self.folder.settings, *self.folder.rules.glob("*")):
            with suppress(OSError):  # A folder, or a file that another thread has just moved.
                files[path] = path.read_bytes()
        return files

    def command(self, command):
        """Through JSON, as over the bus."""
        if command.do == "flush":
            return None
        self.given.append(command)
        [(_, reply)] = self.hear(read_command(command_json(command))).replies
        return reply

    def status(self):
        with self._lock:
            self.hear()
            return HubStatus(True, {}, "ok", self.engine.view())

    def rule(self, name):
        return next((rule for rule in self.status().view.rules if rule.name == name), None)

    def nudge(self, name):
        return next((nudge for nudge in self.status().view.nudges if nudge.rule == name), None)

    def notices(self, kind):
        self.hear()
        return [event for event in self.events if isinstance(event, Notice) and event.kind == kind]
