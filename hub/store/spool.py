"""The history's latest readings, in a file of lines until they are moved into SQLite.

A line here costs the SD card one sector, where a write to SQLite costs several pages.
"""

import contextlib
import json
import os
import time
from pathlib import Path
from typing import Any

from hub.home.folder import Folder
from hub.messages.compact import compact
from hub.store.disk import Disk, padded

FORMAT = 1
FILE = "history.recent"
KEEPS_S = 30 * 60  # Rows wait here no longer than this.
MAX_ROWS = 1000
COLUMNS = 5  # Of the history's log table.


class Spool:
    """Holds `rows` of the history's log table. It starts with any that a crash left in its file."""

    def __init__(self, folder: Folder) -> None:
        self._path = folder.state / FILE
        self._disk = Disk(folder.state)
        self.rows = _rows_in(self._path)
        self._accepts_until = 0.0  # The file may end in half a line, so it must be cleared first.

    def takes(self, count: int) -> bool:
        """Whether `count` more rows may be added. If not, it is time to move them all to SQLite."""
        return time.monotonic() < self._accepts_until and len(self.rows) + count <= MAX_ROWS

    def add(self, rows: list[Any]) -> None:
        """Append rows to the file as one line, and wait until they are on the disk."""
        if not rows:
            return
        line = padded(compact([FORMAT, rows]), beside=len("\n")) + b"\n"
        try:
            if not self._path.exists():
                self._disk.replace(FILE, b"")
            self._disk.append(FILE, line)
        except OSError:
            self._accepts_until = 0.0  # Half a line may be left, which would spoil the next.
            raise
        self.rows = self.rows + rows

    def clear(self) -> None:
        """Empty the spool, once its rows are safe in SQLite."""
        if self.rows or not self._accepts_until:
            with contextlib.suppress(FileNotFoundError):
                os.truncate(self._path, 0)  # A new file each time would rewrite the folder too.
        self.rows = []
        self._accepts_until = time.monotonic() + KEEPS_S


def _rows_in(path: Path) -> list[Any]:
    """The rows in a spool file, less those on a line that a power cut has torn."""
    try:
        lines = path.read_bytes().splitlines()
    except OSError:
        return []
    found = []
    for line in lines:
        with contextlib.suppress(ValueError, TypeError):
            version, rows = json.loads(line)
            if version == FORMAT:
                found += [row for row in rows if len(row) == COLUMNS]
    return found
