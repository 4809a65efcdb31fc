"""The bytes of the blackboard's three kinds of file: snapshot, journal and mark."""

import json
import re
import zlib
from typing import Any, NamedTuple

from hub.home.problems import Mistake
from hub.messages.compact import compact
from hub.store.disk import padded

FORMAT = 2  # The snapshots of format 1 have no checksum.
Tables = dict[str, Any]  # As TinyDB stores them: {table name: {document id: document}}.
_SNAPSHOT_CHECKSUM = re.compile(rb'"crc":"([0-9a-f]{8})"')
_CHECKSUM_WITHIN_BYTES = 64  # Further on, a match could be part of a rule's own data.
_LINE_OVERHEAD_BYTES = len("0123abcd \n")


class Snapshot(NamedTuple):
    """All the tables as they stood after one commit."""

    commit_number: int
    tables: Tables
    format: int
    size_bytes: int


def encode_snapshot(commit_number: int, tables: Tables) -> bytes:
    """Make an ordinary TinyDB file, whose first table, "about", holds its format and checksum."""
    about = {"crc": "0" * 8, "format": FORMAT, "commit": commit_number}
    return _with_right_checksum(compact({"about": {"1": about}} | tables))


def decode_snapshot(name: str, data: bytes) -> Snapshot | None:
    """Parse the snapshot file `name`. None if it is damaged; raises Mistake if it is too new."""
    if _with_right_checksum(data) != data:
        return None
    try:
        tables = json.loads(data)
        about = tables.pop("about")["1"]
        if about["format"] > FORMAT:
            raise Mistake(
                f"{name} was written by a newer nudgehub (format {about['format']}). "
                "Upgrade again, or restore a backup made with this version."
            )
        if about["format"] != 1 and not _find_checksum(data):
            return None
        if not all(isinstance(table["1"], dict) for table in tables.values()):
            return None
        return Snapshot(int(about["commit"]), tables, about["format"], size_bytes=len(data))
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def encode_journal_line(commit_number: int, changes: Tables) -> bytes:
    """Make one commit's line, "CHECKSUM JSON", in whole sectors. A dropped table is None."""
    body = padded(compact([commit_number, changes]), beside=_LINE_OVERHEAD_BYTES)
    return b"%s %s\n" % (_checksum(body), body)


def decode_journal_line(line: bytes) -> tuple[int, Tables] | None:
    """The commit number and changed tables in a journal line, or None if its checksum is wrong."""
    checksum, body = line[:8], line[9:]
    if checksum != _checksum(body):
        return None
    commit_number, changes = json.loads(body)
    return commit_number, changes


def encode_mark(commit_number: int) -> bytes:
    """Make the mark file. The number is there twice, so damage to it is not taken for a loss."""
    return padded(b"%020d %020d" % (commit_number, commit_number))


def decode_mark(data: bytes) -> int:
    """The commit number in the mark file, or 0 if that file is empty or damaged."""
    number, _, repeated = data.strip().partition(b" ")
    return int(number) if number == repeated and number.isdigit() else 0


def _checksum(data: bytes) -> bytes:
    return b"%08x" % zlib.crc32(data)


def _find_checksum(snapshot: bytes) -> re.Match[bytes] | None:
    return _SNAPSHOT_CHECKSUM.search(snapshot, 0, _CHECKSUM_WITHIN_BYTES)


def _with_right_checksum(snapshot: bytes) -> bytes:
    """Set a snapshot's "crc" field, if it has one, to the checksum of all the bytes after it."""
    field = _find_checksum(snapshot)
    if not field:
        return snapshot
    checksum = _checksum(snapshot[field.end() :])
    return snapshot[: field.start(1)] + checksum + snapshot[field.end(1) :]
