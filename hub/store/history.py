"""What happened, in SQLite: timeline rows, events, and checkpoints from which `why` replays.

Rows and events share one table in order of time, so that a batch dirties a page or two. This
file has the tables and their reader. history_writer.py writes them.
"""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Collection, Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from hub.core.effects import HistoryRow
from hub.core.state import Docs
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.times import DAY_S
from hub.messages.codec import from_json
from hub.messages.doses import DoseEntry
from hub.messages.events import Event, event_from_json
from hub.store import gaps
from hub.store.gaps import Gap
from hub.store.spool import Spool

FORMAT = 1
FILE = "history.sqlite3"
SUSPECT = "history.suspect"  # Left by a reader that met damage.
ROW = "row"
MOVED_AT_MOST_S = 7 * DAY_S
SCHEMA = f"""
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
DOSES_TABLE = "SELECT name FROM sqlite_master WHERE name = 'doses'"
# Of a row of the log: it is a known value of one of the sensors in the JSON list ?3.
_READING_BY = f"name IN (SELECT value FROM json_each(?3)) AND kind = '{ROW}' AND value != 'unknown'"


class Checkpoint(NamedTuple):
    """The files and the core's state at one instant, from which the history can be replayed."""

    at: float
    seq: int
    texts: dict[str, Any]  # home.toml and the rules as they were.
    docs: Docs


def format_of(connection: sqlite3.Connection) -> int:
    """The format of an open history; 0 if it is still empty. Raises Mistake if it is too new."""
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        connection.close()
        raise Mistake(f"{FILE} was written by a newer nudgehub (format {found}). Upgrade again.")
    return int(found)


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
        if not list(self._ask(DOSES_TABLE)):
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
                if format_of(connection):
                    yield from connection.execute(query, values)
        except sqlite3.Error as error:
            with contextlib.suppress(OSError):
                self._path.with_name(SUSPECT).touch()
            raise Mistake(
                f"{self._path} cannot be read: {error}. Check its permissions; if it is damaged, "
                "the running hub mends it within a minute."
            ) from None
