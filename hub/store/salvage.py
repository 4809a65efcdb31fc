"""Finds damage in the history's SQLite file, and reads what is left of a damaged one."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LATEST = 1e10  # No row has a later time than this.
FIRST_SKIP_S = 0.001


def is_sound(connection: sqlite3.Connection) -> bool:
    """Whether SQLite finds the database undamaged. It reads every page, so it takes a while."""
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    return bool(verdict == "ok")


def readable_rows(path: Path, table: str) -> Iterator[Any]:
    """Yield the rows of a damaged table that can still be read, in order of time.

    At a damaged page the query is tried again from a later time, skipping twice as far with each
    failure, until it reaches sound rows.
    """
    after = -1.0
    skip_s = FIRST_SKIP_S
    query = f"SELECT * FROM {table} WHERE at > ? ORDER BY at"
    read_only = f"{path.absolute().as_uri()}?mode=ro"
    with contextlib.closing(sqlite3.connect(read_only, uri=True)) as damaged:
        while after < LATEST:
            try:
                for row in damaged.execute(query, (after,)):
                    at = row[0]
                    if isinstance(at, float) and after <= at < LATEST:
                        after = at
                        skip_s = FIRST_SKIP_S
                        yield row
                return
            except sqlite3.DatabaseError:
                after += skip_s
                skip_s *= 2
