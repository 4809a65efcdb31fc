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
MAX_UNSETTLED_POLLS = 3


class Watcher:
    """Calls `changed`, from its own thread, once a save of home.toml has settled.

    With `rules`, it watches the rule files too.
    """

    def __init__(self, folder: Folder, changed: Callable[[], object], *, rules: bool) -> None:
        self._folder = folder
        self._changed = changed
        self._watches_rules = rules
        self._stop = threading.Event()
        self._inotify: Any = None
        self._file_count = 0
        self._reported = self._fingerprint()
        threading.Thread(target=self._watch, name="watcher", daemon=True).start()

    def close(self) -> None:
        self._stop.set()

    def _watch(self) -> None:
        """The thread's loop: poll the files, and report each change once it has settled."""
        previous = self._reported
        unsettled_polls = 0
        while not self._stop.wait(POLL_S):
            kernel_watches = self._file_count > MANY_FILES and self._add_inotify_watches()
            current = self._fingerprint()
            if current == self._reported:
                unsettled_polls = 0
            elif current != previous and unsettled_polls < MAX_UNSETTLED_POLLS:
                # Editors save in several steps, so wait for two polls that agree.
                unsettled_polls += 1
            else:
                unsettled_polls = 0
                self._reported = current
                self._changed()
            previous = current
            if kernel_watches and unsettled_polls == 0:
                self._inotify.read(timeout=RARE_POLL_S * 1000)

    def _add_inotify_watches(self) -> bool:
        """Have the kernel report saves in the home and rules folders. False if it cannot."""
        try:
            from inotify_simple import INotify, flags

            self._inotify = self._inotify or INotify()
            saves = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE
            for place in (self._folder.root, self._folder.rules):
                self._inotify.add_watch(place, saves | flags.MOVED_TO | flags.MOVED_FROM)
        except (ImportError, OSError):
            return False
        return True

    def _fingerprint(self) -> int:
        """A number that changes whenever a watched file is saved, added or removed."""
        paths = [str(self._folder.settings)]
        if self._watches_rules:
            rules = str(self._folder.rules)
            with contextlib.suppress(OSError):  # Loading reports it.
                paths += [f"{rules}/{name}" for name in os.listdir(rules) if is_rule_part(name)]
        self._file_count = len(paths)
        digest = 0
        for path in paths:
            try:
                found = os.stat(path)
            except OSError:
                continue
            digest ^= hash((path, found.st_ino, found.st_size, found.st_ctime_ns))
        return digest
