"""Reads a calendar from its file or address, and keeps its last good copy. For a child process."""

import contextlib
import gzip
import io
import json
import os
import re
import resource
import time
import zlib
from pathlib import Path
from typing import NamedTuple

from hub.home.calendars import Calendar
from hub.home.folder import Folder, write_whole
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.web import download
from hub.messages.calendars import CalendarNews
from hub.messages.codec import json_object
from hub.sources.calendar_events import occurrences_in
from hub.sources.calendar_file import CalendarFile, cut_up
from hub.sources.calendar_reading import CalendarRead, Horizon, copy_path

FORMAT = 1
MAX_BYTES = 20 * 1024 * 1024
MAX_MEMORY_BYTES = 250 * 1024 * 1024
FETCH_S = 30
# Microsoft 365 refuses a user agent that does not look like a browser's.
HEADERS = {"User-Agent": "Mozilla/5.0 (Linux) Chrome/139 nudgehub", "Accept-Encoding": "gzip"}
GZIP_MARK = b"\x1f\x8b"  # iCloud compresses some feeds even when it is not asked to.
REWRITE_S = 6 * 3600  # An unchanged copy is written no oftener, to spare the SD card.


class Copy(NamedTuple):
    """A calendar's bytes, and when they were fetched."""

    data: bytes
    fetched: float


def read(folder: Folder, home: Home, name: str, span: Horizon, live: bool) -> CalendarRead:
    """Read a calendar's occurrences, from its last good copy if the original cannot be had.

    Only if `live` is the network used, or a copy written. This lowers the process's priority and
    limits its memory.
    """
    with contextlib.suppress(OSError, ValueError):  # macOS has no such limit.
        os.nice(10)
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    calendar = home.calendars[name]
    path = copy_path(folder, name)
    file: CalendarFile | None = None
    fetched = trouble = None
    if live or calendar.file:
        try:
            data = _bytes_of(calendar, folder)
            file = cut_up(data)
            fetched = time.time()
        except Mistake as mistake:
            trouble = str(mistake)
    if file and fetched:
        found, unreadable = occurrences_in(file, home, span)
        if live:
            _store_copy(path, calendar, Copy(data, fetched))
    elif copy := _load_copy(path, calendar):
        found, unreadable = occurrences_in(cut_up(copy.data), home, span)
        fetched = copy.fetched
    else:
        found = []
        unreadable = []
        trouble = trouble or "it has not been fetched yet"
    return CalendarRead(CalendarNews(name, tuple(found), fetched, trouble), tuple(unreadable))


def _bytes_of(calendar: Calendar, folder: Folder) -> bytes:
    """Download a calendar, or read its file. Raises Mistake."""
    if calendar.url:
        data = download(calendar.url, timeout_s=FETCH_S, max_bytes=MAX_BYTES, headers=HEADERS)
    else:
        path = folder.root / str(calendar.file)
        try:
            if path.exists() and not path.is_file():
                raise Mistake("it is not an ordinary file")
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "its name is not valid"
            raise Mistake(f"it cannot be read ({cause.lower()})") from None
    if data.startswith(GZIP_MARK) and len(data) <= MAX_BYTES:
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise Mistake("it is cut short") from None
    if len(data) > MAX_BYTES:
        raise Mistake(f"it is over {MAX_BYTES // 2**20} MiB")
    return data


def _source_checksum(calendar: Calendar) -> int:
    """A checksum of a calendar's address or file name, to tell when home.toml has changed it."""
    return zlib.crc32(str(calendar.url or calendar.file).encode())


def _load_copy(path: Path, calendar: Calendar) -> Copy | None:
    """The stored copy of a calendar, or None if it is missing, damaged or of another source.

    The file is a line of JSON, and then the calendar, compressed.
    """
    with contextlib.suppress(OSError, Mistake, LookupError, TypeError, ValueError, zlib.error):
        line, _, packed = path.read_bytes().partition(b"\n")
        about = json_object(line)
        if (about["format"], about["source"]) == (FORMAT, _source_checksum(calendar)):
            return Copy(zlib.decompress(packed), float(about["fetched"]))
    return None


def _store_copy(path: Path, calendar: Calendar, copy: Copy) -> None:
    """Store a calendar's copy, unless the stored one has a newer format, or is recent and alike."""
    with contextlib.suppress(OSError, Mistake, LookupError, TypeError), path.open("rb") as file:
        if json_object(file.readline(1000))["format"] > FORMAT:
            return
    before = _load_copy(path, calendar)
    recent = before and 0 <= copy.fetched - before.fetched < REWRITE_S
    if before and recent and _content_hash(before.data) == _content_hash(copy.data):
        return
    about = {"format": FORMAT, "source": _source_checksum(calendar), "fetched": copy.fetched}
    with contextlib.suppress(OSError):  # A full disk must not cost what was just read.
        write_whole(path, json.dumps(about).encode() + b"\n" + zlib.compress(copy.data))


def _content_hash(data: bytes) -> int:
    """A hash of a calendar without its DTSTAMP lines, which servers change on every request."""
    return hash(re.sub(rb"\nDTSTAMP.*", b"", data))
