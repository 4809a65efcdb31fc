"""Finds damage in the history's SQLite file, and reads what is left of a damaged one."""

import contextlib
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hub.store.gaps import Gap

LATEST = 1e10  # No row has a later time than this.
FIRST_SKIP_S = 0.001


def is_sound(connection: sqlite3.Connection) -> bool:
    """Whether SQLite finds the database undamaged. It reads every page, so it takes a while."""
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    return bool(verdict == "ok")


def readable_rows(path: Path, table: str, on_loss: Callable[[Gap], None]) -> Iterator[Any]:
    """Yield the rows of a damaged table that can still be read, in order of time.

    At a damaged page the query is tried again from a later time, skipping twice as far with each
    failure, until it reaches sound rows. `on_loss` is told of each stretch that was skipped.
    """
    after = -1.0
    last_read_at = 0.0
    is_skipping = False
    skip_s = FIRST_SKIP_S
    query = f"SELECT * FROM {table} WHERE at > ? ORDER BY at"
    read_only = f"{path.absolute().as_uri()}?mode=ro"
    with contextlib.closing(sqlite3.connect(read_only, uri=True)) as damaged:
        while after < LATEST:
            try:
                for row in damaged.execute(query, (after,)):
                    at = row[0]
                    if isinstance(at, float) and after <= at < LATEST:
                        if is_skipping:
                            on_loss(Gap(last_read_at, at))
                        is_skipping = False
                        after = last_read_at = at
                        skip_s = FIRST_SKIP_S
                        yield row
                break
            except sqlite3.DatabaseError:
                after += skip_s
                skip_s *= 2
                is_skipping = True
    if is_skipping:
        on_loss(Gap(last_read_at, time.time()))
