"""Writes the history in batches, forgets its oldest days, and rebuilds it if it is damaged."""

import contextlib
import os
import sqlite3
import time
import zlib
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hub.core.effects import HistoryRow
from hub.core.state import Docs
from hub.home.folder import Folder
from hub.home.times import DAY_S
from hub.language import Wording
from hub.messages.codec import Say, to_json
from hub.messages.compact import compact
from hub.messages.doses import DoseEntry
from hub.messages.events import Event
from hub.messages.phrase import Phrase, phrase
from hub.store import salvage
from hub.store.disk import Disk
from hub.store.gaps import Gap, GapList
from hub.store.history import DOSES_SCHEMA, DOSES_TABLE, FILE, ROW, SCHEMA, SUSPECT, format_of
from hub.store.history_secrets import packed_checkpoint, remove_secrets
from hub.store.spool import Spool

MAX_WAITING = 20_000  # While the disk is full.
Entry = HistoryRow | Event | DoseEntry | tuple[float, bytes]  # The last is a checkpoint.


class History:
    """Writes the history, for the evaluator. One thread may add entries while another flushes."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.say: Say = Wording("en").say  # Words the phrases of events, for other tools.
        self._connection: sqlite3.Connection | None = None
        self._waiting: deque[Entry] = deque(maxlen=MAX_WAITING)
        self._batch: list[Entry] = []
        self._spool: Spool | None = None
        self._gaps = GapList(folder, time.time())
        self._lost_since: float | None = None  # Entries from then on no longer fitted in memory.
        self._seq = int.from_bytes(os.urandom(3)) << 16  # Keeps runs apart if the clock goes back.

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, entries: Iterable[HistoryRow | Event | DoseEntry]) -> None:
        self._waiting.extend(entries)

    def checkpoint(self, at: float, texts: dict[str, Any], docs: Docs) -> None:
        self._waiting.append((at, packed_checkpoint(texts, docs)))

    def flush(self, forget_before: float | None = None, *, check: bool = False) -> Phrase | None:
        """Write out the waiting entries. Returns news of damage, or raises OSError.

        Entries that could not be written are kept for the next try, and are a gap until then.
        A write meets few of the file's pages. With `check`, or if a reader has met damage, all of
        them are read. `check` also removes the secrets that an earlier release stored.
        """
        self._batch += [self._waiting.popleft() for _ in range(len(self._waiting))]
        if len(self._batch) > MAX_WAITING:
            self._lost_since = self._lost_since or _time_of(self._batch[0])
            del self._batch[:-MAX_WAITING]
        oldest_kept_at = _time_of(self._batch[0]) if self._batch else time.time()
        try:
            if self._write_and_check(forget_before, check):
                return None
            self._rebuild()
            self._write(forget_before)
            return phrase("notice.history_damaged", file=FILE)
        except sqlite3.Error as error:
            self.close()
            raise OSError(str(error)) from None
        finally:
            self._save_gaps(oldest_kept_at)

    def _write_and_check(self, forget_before: float | None, check: bool) -> bool:
        """Write the batch, and check the file if that is wanted. False if the file is damaged."""
        suspect = self._folder.state / SUSPECT
        try:
            self._write(forget_before)
            if (check or suspect.exists()) and not salvage.is_sound(self._open()):
                return False
            if check:
                remove_secrets(self._open())
        except sqlite3.OperationalError:
            raise  # A full disk or a lock, which is no damage.
        except sqlite3.DatabaseError:
            return False
        suspect.unlink(missing_ok=True)
        return True

    def _save_gaps(self, oldest_kept_at: float) -> None:
        """After a try at writing, store which entries are still unwritten, and which are lost."""
        if self._batch:
            self._gaps.save(unwritten_since=self._lost_since or oldest_kept_at)
            return
        if self._lost_since:
            self._gaps.add(Gap(self._lost_since, oldest_kept_at))
            self._lost_since = None
        self._gaps.save(unwritten_since=None)

    def _rebuild(self) -> None:
        """Set a damaged history aside, and copy what can still be read of it into a new one."""
        self.close()
        disk = Disk(self._folder.state)
        damaged = None
        for name in (f"{FILE}-shm", f"{FILE}-wal", FILE):
            with contextlib.suppress(FileNotFoundError):
                damaged = disk.set_aside(name)
        if damaged is None:
            return
        with self._open() as connection:
            log = salvage.readable_rows(damaged, "log", on_loss=self._gaps.add)
            connection.executemany("INSERT OR IGNORE INTO log VALUES (?, ?, ?, ?, ?)", log)
            checkpoints = salvage.readable_rows(damaged, "checkpoints", on_loss=lambda _: None)
            connection.executemany(
                "INSERT OR IGNORE INTO checkpoints VALUES (?, ?, ?)", checkpoints
            )
            if _has_doses(damaged):
                doses = salvage.readable_rows(damaged, "doses", on_loss=self._gaps.add)
                connection.executemany("INSERT OR IGNORE INTO doses VALUES (?, ?, ?, ?)", doses)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _write(self, forget_before: float | None) -> None:
        """Write the batch: to the spool if it is only readings, and else to SQLite."""
        log: list[tuple[Any, ...]] = []
        checkpoints = []
        doses = []
        for seq, entry in enumerate(self._batch, self._seq):
            if isinstance(entry, Event):
                data = to_json(entry, self.say)
                text = compact(data).decode()
                log.append((entry.at.timestamp(), seq, entry.type, data.get("rule"), text))
            elif isinstance(entry, DoseEntry):
                text = compact(to_json(entry)).decode()
                doses.append((entry.due_at.timestamp(), _time_of(entry), entry.id, text))
            elif len(entry) == 3:
                log.append((entry[0], seq, ROW, entry[1], entry[2]))
            else:
                checkpoints.append((entry[0], seq, zlib.compress(entry[1], 3)))
        spool = self._spool = self._spool or Spool(self._folder)
        can_wait = not (checkpoints or doses) and all(row[2] == ROW for row in log)
        if can_wait and spool.takes(len(log)):
            spool.add(log)
        else:
            with self._open() as connection:
                insert = connection.executemany
                insert("INSERT OR REPLACE INTO log VALUES (?, ?, ?, ?, ?)", spool.rows + log)
                insert("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?)", checkpoints)
                insert("INSERT OR REPLACE INTO doses VALUES (?, ?, ?, ?)", doses)
                if forget_before is not None:
                    _forget(connection, forget_before)
            spool.clear()
        self._seq += len(self._batch)
        self._batch.clear()

    def _open(self) -> sqlite3.Connection:
        """The connection to the history, which is made, with its file and tables, if need be."""
        path = self._folder.state / FILE
        if self._connection and not path.exists():  # It was deleted under us.
            self.close()
        if self._connection is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            # SQLite would deny the group, and its side files copy this one's mode.
            os.close(os.open(path, os.O_CREAT, 0o660))
            self._connection = sqlite3.connect(path, timeout=2)
            if format_of(self._connection) == 0:
                self._connection.executescript(SCHEMA)
            self._connection.executescript(DOSES_SCHEMA)
            self._connection.executescript(
                "PRAGMA synchronous = FULL; PRAGMA cache_size = -256;"
                "PRAGMA journal_size_limit = 4194304;"
            )
        return self._connection


def _has_doses(path: Path) -> bool:
    """Whether a damaged history still shows a table of doses. An early release's has none."""
    with contextlib.suppress(sqlite3.Error):
        address = f"{path.absolute().as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(address, uri=True)) as connection:
            return connection.execute(DOSES_TABLE).fetchone() is not None
    return False


def _time_of(entry: Entry) -> float:
    if isinstance(entry, DoseEntry):
        return (entry.written_at or entry.due_at).timestamp()
    return entry.at.timestamp() if isinstance(entry, Event) else entry[0]


def _forget(connection: sqlite3.Connection, before: float) -> None:
    """Delete the oldest day of the history, if it lies before this wall time.

    A day at a time is quick, and a wrong clock cannot wipe everything at once.
    """
    (kept_from,) = connection.execute(
        "SELECT min(at) FROM checkpoints WHERE at <= ? "
        "AND at > (SELECT min(at) FROM checkpoints) + ?",
        (before, DAY_S / 2),
    ).fetchone()
    if kept_from is not None:
        connection.execute("DELETE FROM log WHERE at < ?", (kept_from,))
        connection.execute("DELETE FROM checkpoints WHERE at < ?", (kept_from,))
