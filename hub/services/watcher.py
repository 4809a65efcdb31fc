"""Notices saved files. It polls, since that sees every way of saving on every file system."""

import contextlib
import os
import threading
from collections.abc import Callable

from hub.home.folder import Folder
from hub.home.rule_files import is_rule_part

POLL_S = 0.4


class Watcher:
    """Calls `changed`, from its own thread, once a save has settled."""

    def __init__(self, folder: Folder, changed: Callable[[], object], *, rules: bool) -> None:
        self._folder, self._changed, self._rules = folder, changed, rules
        self._stop = threading.Event()
        self._seen = self._look()
        threading.Thread(target=self._watch, name="watcher", daemon=True).start()

    def close(self) -> None:
        self._stop.set()

    def _watch(self) -> None:
        before, restless = self._seen, 0
        while not self._stop.wait(POLL_S):
            now = self._look()
            restless = restless + 1 if now != self._seen else 0
            # Editors save in several steps, so wait for two looks that agree, but not for ever.
            if restless and (now == before or restless > 3):
                self._seen, restless = now, 0
                self._changed()
            before = now

    def _look(self) -> int:
        paths = [str(self._folder.settings)]
        if self._rules:
            rules = str(self._folder.rules)
            with contextlib.suppress(OSError):  # Loading reports it.
                paths += [f"{rules}/{name}" for name in os.listdir(rules) if is_rule_part(name)]
        digest = 0
        for path in paths:
            try:
                found = os.stat(path)
            except OSError:
                continue
            digest ^= hash((path, found.st_ino, found.st_size, found.st_ctime_ns))
        return digest
