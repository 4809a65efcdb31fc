"""The deliveries already made, so that one which is sent again after a crash is not made twice."""

import json
import logging
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from hub.home.folder import write_whole
from hub.home.outage import Outage

log = logging.getLogger("nudgehub")
HEADER = '{"format": 1}'
REPORTS_SENT = "reports-sent.jsonl"  # The log of daily reports, in the state folder.
KEPT = 2000
MAX_CHARACTERS_READ = 4 * 1024 * 1024


class DeliveredLog:
    """The keys of the latest deliveries: in memory, and in a file if `path` is given.

    The file has a header, then one JSON string a line. Appending spares the SD card, and a line
    that a crash tore is skipped.
    """

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._keys: dict[str, None] = {}  # A set that keeps its order.
        self._lines_in_file: int | None = None  # None: the file must be written afresh.
        self._outage = Outage()
        if path:
            self._load(path)

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        """The keys, oldest first."""
        with self._lock:
            return iter(list(self._keys))

    def add(self, key: str, *, sync: bool = True) -> None:
        """Record a delivery. Without `sync` it outlasts a crash, but perhaps not a power cut."""
        with self._lock:
            self._remember(key)
        path = self._path
        if path is None:
            return
        try:
            with self._lock:
                self._write(path, key)
            if sync:  # Outside the lock: an SD card can take seconds, and others must not wait.
                with path.open("rb") as file:
                    os.fsync(file.fileno())
        except OSError as error:
            self._lines_in_file = None
            self._outage.failed(
                "%s cannot be written (%s). Nudges go on, but a crash could repeat one.",
                path,
                error.strerror,
            )
        else:
            self._outage.recovered("%s can be written again", path)

    def _remember(self, key: str) -> None:
        """Keep a key in memory, and forget the oldest once there are too many."""
        self._keys[key] = None
        if len(self._keys) > KEPT:
            del self._keys[next(iter(self._keys))]

    def _write(self, path: Path, key: str) -> None:
        """Append a key to the file, or write the file afresh if it is missing, bad or too long."""
        lines = self._lines_in_file
        if lines is None or lines >= 2 * KEPT or not path.exists():
            write_whole(path, "\n".join([HEADER, *map(json.dumps, self._keys)]))
            self._lines_in_file = len(self._keys)
        else:
            with path.open("a") as file:
                file.write("\n" + json.dumps(key))  # The break comes first, to end a torn line.
            self._lines_in_file = lines + 1

    def _load(self, path: Path) -> None:
        """Read the keys that the file holds. A file that cannot be used is started anew."""
        try:
            with path.open(errors="replace") as file:
                header, *lines = file.read(MAX_CHARACTERS_READ).split("\n")
        except FileNotFoundError:
            return
        except OSError:
            header = ""
        if header != HEADER:
            log.warning("%s is damaged or from a newer nudgehub. Starting it anew.", path)
            return
        for line in lines:
            try:
                self._remember(str(json.loads(line)))
            except (ValueError, RecursionError):
                continue
        self._lines_in_file = len(lines)
