"""Notices saved files.

Comparing what `stat` says sees every way of saving on every file system. With so many rules that
this is costly, the kernel is asked to say when it is worth a look.
"""

import contextlib
import os
import threading
from collections.abc import Callable
from typing import Any

from hub.home.folder import Folder
from hub.home.rule_files import is_rule_part

POLL_S = 0.4
MANY_FILES = 100
RARE_POLL_S = 60  # For what the kernel does not report, such as the far end of a link.


class Watcher:
    """Calls `changed`, from its own thread, once a save has settled."""

    def __init__(self, folder: Folder, changed: Callable[[], object], *, rules: bool) -> None:
        self._folder, self._changed, self._rules = folder, changed, rules
        self._stop = threading.Event()
        self._kernel: Any = None
        self._count = 0
        self._seen = self._look()
        threading.Thread(target=self._watch, name="watcher", daemon=True).start()

    def close(self) -> None:
        self._stop.set()

    def _watch(self) -> None:
        before, restless = self._seen, 0
        while not self._stop.wait(POLL_S):
            watching = self._count > MANY_FILES and self._ask_kernel()
            now = self._look()
            restless = restless + 1 if now != self._seen else 0
            # Editors save in several steps, so wait for two looks that agree, but not for ever.
            if restless and (now == before or restless > 3):
                self._seen, restless = now, 0
                self._changed()
            before = now
            if watching and not restless:
                self._kernel.read(timeout=RARE_POLL_S * 1000)

    def _ask_kernel(self) -> bool:
        try:
            from inotify_simple import INotify, flags

            self._kernel = self._kernel or INotify()
            saves = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE
            for place in (self._folder.root, self._folder.rules):
                self._kernel.add_watch(place, saves | flags.MOVED_TO | flags.MOVED_FROM)
        except (ImportError, OSError):
            return False
        return True

    def _look(self) -> int:
        paths = [str(self._folder.settings)]
        if self._rules:
            rules = str(self._folder.rules)
            with contextlib.suppress(OSError):  # Loading reports it.
                paths += [f"{rules}/{name}" for name in os.listdir(rules) if is_rule_part(name)]
        digest, self._count = 0, len(paths)
        for path in paths:
            try:
                found = os.stat(path)
            except OSError:
                continue
            digest ^= hash((path, found.st_ino, found.st_size, found.st_ctime_ns))
        return digest
