"""What happened, in SQLite: timeline rows, events, and checkpoints from which `why` replays.

Rows and events share one table in order of time, so that a batch dirties a page or two.
"""

import contextlib
import json
import os
import sqlite3
import time
import zlib
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from hub.core.effects import HistoryRow
from hub.core.state import Docs
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.secret_keys import without_secrets
from hub.home.times import DAY_S
from hub.language import Wording
from hub.messages.codec import Say, from_json, to_json
from hub.messages.compact import compact
from hub.messages.doses import DoseEntry
from hub.messages.events import Event, event_from_json
from hub.messages.phrase import Phrase, phrase
from hub.store import gaps, salvage
from hub.store.disk import Disk
from hub.store.gaps import Gap, GapList
from hub.store.spool import Spool

FORMAT = 1
FILE = "history.sqlite3"
SUSPECT = "history.suspect"  # Left by a reader that met damage.
MAX_WAITING = 20_000  # While the disk is full.
ROW = "row"
MOVED_AT_MOST_S = 7 * DAY_S
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS log (
    at REAL, seq INTEGER, kind TEXT, name TEXT, value TEXT, PRIMARY KEY (at, seq)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS checkpoints (at REAL, seq INTEGER, data BLOB, PRIMARY KEY (at, seq));
PRAGMA user_version = {FORMAT};
"""
# Every version of every dose's entry, by when it was due and when that version was written. It is
# never forgotten with the rest: ten doses a day take about 4 MB a year.
DOSES_SCHEMA = """
CREATE TABLE IF NOT EXISTS doses (
    at REAL, written_at REAL, id TEXT, value TEXT, PRIMARY KEY (at, id, written_at)
) WITHOUT ROWID;
"""
_DOSES_TABLE = "SELECT name FROM sqlite_master WHERE name = 'doses'"
# Of a row of the log: it is a known value of one of the sensors in the JSON list ?3.
_READING_BY = f"name IN (SELECT value FROM json_each(?3)) AND kind = '{ROW}' AND value != 'unknown'"
Entry = HistoryRow | Event | DoseEntry | tuple[float, bytes]  # The last is a checkpoint.


class Checkpoint(NamedTuple):
    """The files and the core's state at one instant, from which the history can be replayed."""

    at: float
    seq: int
    texts: dict[str, Any]  # home.toml and the rules as they were.
    docs: Docs


def _packed_checkpoint(texts: dict[str, Any], docs: Docs) -> bytes:
    """A replay sends nothing, so home.toml is kept without its passwords and tokens."""
    if texts.get("home"):
        texts = texts | {"home": without_secrets(texts["home"])}
    return compact([texts, docs])


def remove_secrets(connection: sqlite3.Connection) -> None:
    """Take the secrets that release 0.1.0 stored out of a history's checkpoints.

    A table remembers how far this has got. It is no new format, since 0.1.0 must still be able to
    open the history after a rollback, and then adds checkpoints with secrets again.
    """
    connection.executescript(
        "PRAGMA secure_delete = ON; CREATE TABLE IF NOT EXISTS without_secrets (up_to_rowid);"
    )
    unchecked = connection.execute(
        "SELECT rowid FROM checkpoints WHERE rowid > (SELECT total(up_to_rowid) FROM "
        "without_secrets) ORDER BY rowid"
    ).fetchall()
    with connection:
        for (rowid,) in unchecked:
            _remove_secrets_from(rowid, connection)
        if unchecked:
            connection.execute("DELETE FROM without_secrets")
            connection.execute("INSERT INTO without_secrets VALUES (?)", unchecked[-1])


def _remove_secrets_from(rowid: int, connection: sqlite3.Connection) -> None:
    query = "SELECT data FROM checkpoints WHERE rowid = ?"
    (data,) = connection.execute(query, (rowid,)).fetchone()
    try:
        stored = zlib.decompress(data)
        cleaned = _packed_checkpoint(*json.loads(stored))
    except (zlib.error, TypeError):  # A damaged one is of no use, but part of it may be readable.
        stored, cleaned = b"damaged", b""
    if cleaned != stored:
        data = zlib.compress(cleaned, 3) if cleaned else b""
        connection.execute("UPDATE checkpoints SET data = ? WHERE rowid = ?", (data, rowid))


def _format_of(connection: sqlite3.Connection) -> int:
    """The format of an open history; 0 if it is still empty. Raises Mistake if it is too new."""
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        connection.close()
        raise Mistake(f"{FILE} was written by a newer nudgehub (format {found}). Upgrade again.")
    return int(found)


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
        self._waiting.append((at, _packed_checkpoint(texts, docs)))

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
            if _format_of(self._connection) == 0:
                self._connection.executescript(_SCHEMA)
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
            return connection.execute(_DOSES_TABLE).fetchone() is not None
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


class Past:
    """Reads the history. With no history yet, every answer is empty."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._path = folder.state / FILE

    def first_at(self) -> float | None:
        """The wall time at which the history begins."""
        return next((at for (at,) in self._ask("SELECT min(at) FROM checkpoints")), None)

    def gaps(self, since: float, until: float) -> list[Gap]:
        """The stretches that overlap this time and that the hub could not write down."""
        return [gap for gap in gaps.read(self._folder) if gap.since < until and gap.until > since]

    def doses(self, since: float, until: float, rule: str | None = None) -> list[DoseEntry]:
        """The record of the doses that were due between two wall times, each as it now stands."""
        latest: dict[str, DoseEntry] = {}
        # A dose that was moved has versions under two times, so its latest is looked up by its id.
        for entry in self.dose_versions(since - MOVED_AT_MOST_S, until + MOVED_AT_MOST_S):
            latest[entry.id] = entry
        found = [
            entry
            for entry in latest.values()
            if since <= entry.due_at.timestamp() <= until and entry.outcome != "planned"
            if rule in (None, entry.rule)
        ]
        return sorted(found, key=lambda entry: (entry.due_at, entry.rule))

    def dose_versions(self, since: float, until: float) -> list[DoseEntry]:
        """Every version of the entries of these doses, corrections included, the oldest first."""
        if not list(self._ask(_DOSES_TABLE)):
            return []
        query = "SELECT value FROM doses WHERE at BETWEEN ? AND ? ORDER BY written_at"
        versions = []
        for (value,) in self._ask(query, since, until):
            with contextlib.suppress(Mistake, ValueError, TypeError):  # A flipped bit.
                versions.append(from_json(DoseEntry, json.loads(value)))
        return versions

    def checkpoint_times(self) -> list[float]:
        return [at for (at,) in self._ask("SELECT DISTINCT at FROM checkpoints ORDER BY at")]

    def events(
        self, since: float, until: float, rule: str | None = None, types: Collection[str] = ()
    ) -> list[Event]:
        """The events between two wall times: of one rule or of all, and of some types or of all."""
        found = self._ask(
            "SELECT value FROM log WHERE at BETWEEN ?1 AND ?2 AND kind != ?3 "
            "AND (?4 IS NULL OR name = ?4) "
            "AND (?5 = '[]' OR kind IN (SELECT value FROM json_each(?5))) ORDER BY at, seq",
            since,
            until,
            ROW,
            rule,
            json.dumps(list(types)),
        )
        events = []
        for (value,) in found:
            with contextlib.suppress(Mistake, ValueError, LookupError, TypeError):  # A flipped bit.
                events.append(event_from_json(json.loads(value)))
        return events

    def rows(
        self,
        since: float,
        until: float,
        after_seq: int = -1,
        name: str | None = None,
        without: Collection[str] = (),
    ) -> Iterator[HistoryRow]:
        """Readings, activities that came by the bus, commands, and the hub's stops and starts.

        They are those of one `name`, or all but those that are named in `without`.
        """
        wanted = (
            "(at, seq) > (?1, ?2) AND at <= ?3 AND (?5 IS NULL OR name = ?5) "
            "AND name NOT IN (SELECT value FROM json_each(?6)) AND kind = ?4"
        )
        return self._rows_where(wanted, since, after_seq, until, ROW, name, json.dumps([*without]))

    def rows_of(self, names: Collection[str], since: float, until: float) -> list[HistoryRow]:
        """The rows of a few sensors or flags, found in one pass over the others."""
        wanted = "at BETWEEN ?1 AND ?2 AND name IN (SELECT value FROM json_each(?3)) AND kind = ?4"
        return list(self._rows_where(wanted, since, until, json.dumps(list(names)), ROW))

    def _rows_where(self, wanted: str, *values: object) -> Iterator[HistoryRow]:
        found = self._ask(
            f"SELECT * FROM log WHERE {wanted} UNION SELECT * FROM spool WHERE {wanted} "
            "ORDER BY at, seq",
            *values,
        )
        return map(itemgetter(0, 3, 4), found)

    def signs(self, since: float, until: float, names: Collection[str]) -> list[float]:
        """When these sensors gave a reading, in order: at least the first and last of each hour.

        Each hour is entered from both of its ends, so the readings in between are not read.
        """
        if not names:
            return []
        one_in_hour = f"SELECT at FROM log WHERE at >= began AND at < ended AND {_READING_BY}"
        found = self._ask(
            f"""
            WITH RECURSIVE hours (began, ended) AS (
                SELECT ?1, ?1
                UNION ALL
                SELECT ended, min(?2, (CAST(ended / 3600 AS INTEGER) + 1) * 3600)
                FROM hours WHERE ended < ?2
            )
            SELECT ({one_in_hour} ORDER BY at LIMIT 1) FROM hours
            UNION SELECT ({one_in_hour} ORDER BY at DESC LIMIT 1) FROM hours
            UNION SELECT at FROM spool WHERE at >= ?1 AND at < ?2 AND {_READING_BY}
            ORDER BY 1
            """,
            since,
            until,
            json.dumps(list(names)),
        )
        return [at for (at,) in found if at is not None]

    def first_readings(
        self, since: float, until: float, names: Collection[str]
    ) -> dict[str, float]:
        """When each of these sensors first gave a reading. One that gave none is left out."""
        wanted = f"at BETWEEN ?1 AND ?2 AND {_READING_BY}"
        query = (
            f"SELECT name, at FROM log WHERE {wanted} "
            f"UNION ALL SELECT name, at FROM spool WHERE {wanted} ORDER BY at LIMIT 1"
        )
        firsts: dict[str, float] = {}
        while unheard := [name for name in names if name not in firsts]:
            found = dict(self._ask(query, since, until, json.dumps(unheard)))
            if not found:
                break
            firsts |= found
            since = max(found.values())
        return firsts

    def checkpoint(self, at: float) -> Checkpoint | None:
        """The last checkpoint that was made by this wall time and can be read."""
        query = "SELECT at, seq, data FROM checkpoints WHERE at <= ? ORDER BY at DESC, seq DESC"
        for made_at, seq, data in self._ask(f"{query} LIMIT 4", at):
            with contextlib.suppress(zlib.error, TypeError):  # Then an earlier one serves.
                texts, docs = json.loads(zlib.decompress(data))
                return Checkpoint(made_at, seq, texts, docs)
        return None

    def _ask(self, query: str, *values: object) -> Iterator[Any]:
        """Run a query on the history, read-only.

        It may name the table `spool` for the latest rows.
        """
        if not self._path.exists():
            return
        try:
            address = f"{self._path.absolute().as_uri()}?mode=ro"
            with contextlib.closing(sqlite3.connect(address, uri=True, timeout=3)) as connection:
                if "spool" in query:  # Read first, so that a row on its way across is not missed.
                    connection.execute("PRAGMA temp_store = MEMORY")
                    with connection:
                        connection.execute("CREATE TEMP TABLE spool (at, seq, kind, name, value)")
                        rows = Spool(self._folder).rows
                        connection.executemany("INSERT INTO spool VALUES (?, ?, ?, ?, ?)", rows)
                if _format_of(connection):
                    yield from connection.execute(query, values)
        except sqlite3.Error as error:
            with contextlib.suppress(OSError):
                self._path.with_name(SUSPECT).touch()
            raise Mistake(
                f"{self._path} cannot be read: {error}. Check its permissions; if it is damaged, "
                "the running hub mends it within a minute."
            ) from None
