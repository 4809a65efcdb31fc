"""Keeps passwords and tokens out of the history's checkpoints."""

import json
import sqlite3
import zlib
from typing import Any

from hub.core.state import Docs
from hub.home.secret_keys import without_secrets
from hub.messages.compact import compact


def packed_checkpoint(texts: dict[str, Any], docs: Docs) -> bytes:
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
        cleaned = packed_checkpoint(*json.loads(stored))
    except (zlib.error, TypeError):  # A damaged one is of no use, but part of it may be readable.
        stored, cleaned = b"damaged", b""
    if cleaned != stored:
        data = zlib.compress(cleaned, 3) if cleaned else b""
        connection.execute("UPDATE checkpoints SET data = ? WHERE rowid = ?", (data, rowid))
