"""Timelines: rows of time, sensor and value, as people and spreadsheets save them."""

import csv
import gzip
import io
import re
import sys
import zlib
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache, partial
from itertools import pairwise, starmap
from operator import ge, le
from pathlib import Path
from typing import NamedTuple

from hub.home.document import decode
from hub.home.history_download import Download
from hub.home.model import ACTIVITIES, Home, Value
from hub.home.orders import Order, read_order
from hub.home.problems import Mistake, Problem, nearest, quoted
from hub.home.time_reader import TimeReader as TimeReader
from hub.home.values import read_value

MAX_BYTES = 64 * 1024 * 1024
MAX_PROBLEMS = 20
HUB = "hub"
ACTIVITY = "activity."
_COLUMNS = (
    ("time", "timestamp", "at", "datetime", "date time", "last_changed"),
    ("sensor", "name", "channel", "entity_id"),
    ("value", "state", "reading"),
)
_LINE = re.compile(r".*\n|.+")
_DOWNLOAD = re.compile(r"^(?=.*entity_id).*last_changed", re.IGNORECASE | re.MULTILINE)
MAX_MEANINGS = 50_000
TOO_BIG = "it has more rows than this machine's memory can hold. Split it."


class Row(NamedTuple):
    """One row of a timeline."""

    at: float
    name: str  # A channel, "activity.NAME" or "hub".
    value: Value | str | Order  # "start" or "end" of an activity; the hub's "stop" or "start".


@dataclass(slots=True)
class Timeline:
    """Rows, kept as columns: millions of them must fit in a Pi Zero's memory."""

    times: "array[float]" = field(default_factory=lambda: array("d"))
    names: list[str] = field(default_factory=list)
    values: list[Value | str | Order] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # Home Assistant's entities that we lack.

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, index: int) -> Row:
        return Row(self.times[index], self.names[index], self.values[index])

    def __iter__(self) -> Iterator[Row]:
        return map(Row, self.times, self.names, self.values)

    def sort(self) -> None:
        """Put the rows in order of time, without a copy if they are in order or in reverse."""
        if all(starmap(le, pairwise(self.times))):
            return
        if all(starmap(ge, pairwise(self.times))):
            for column in (self.times, self.names, self.values):
                column.reverse()  # Newest first, so rows of one instant are upside down too.
            return
        order = sorted(range(len(self)), key=self.times.__getitem__)
        self.times = array("d", map(self.times.__getitem__, order))
        self.names = [self.names[index] for index in order]
        self.values = [self.values[index] for index in order]


def read_file(path: Path, language: str | None = None) -> str:
    """The text of a timeline file, which may be gzipped. The path "-" is standard input."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise Mistake(f"{path}: this gzip file is cut short or damaged. Pack it again.") from None
    if len(data) > MAX_BYTES:
        raise Mistake(f"{path}: it is over the limit of {MAX_BYTES >> 20} MiB. Split it.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Mistake(f"{path}: this is a spreadsheet or a zip file. Save it as CSV.")
    try:
        return decode(data, language)
    except Mistake as mistake:
        raise Mistake(f"{path}: {mistake}") from None
    except MemoryError:
        raise Mistake(f"{path}: {TOO_BIG}") from None


def read_timeline(text: str, file: str, home: Home, day: date | None = None) -> Timeline:
    """The rows in order of time. With `day`, a row may give only a time of day."""
    with suppress(MemoryError):  # Left first, so that the rows are let go before more is asked.
        return _read_rows(text, file, home, day)
    raise Mistake(f"{file}: {TOO_BIG}")


def _read_rows(text: str, file: str, home: Home, day: date | None) -> Timeline:
    """Parse a timeline or a Home Assistant download. Raises one Mistake that lists the bad rows."""
    rows = Timeline()
    problems: dict[str, Problem] = {}
    clock = TimeReader(home.timezone, day, text)
    download = Download(text, home) if _DOWNLOAD.search(text[:2000]) else None
    meaning_of = (
        download.read if download else lru_cache(MAX_MEANINGS)(partial(read_cells, home=home))
    )
    for line, cells in _cells(text, file):
        try:
            if isinstance(cells, Mistake):
                raise cells
            if meaning := meaning_of(cells[1], cells[2]):
                rows.times.append(clock.read(cells[0]))
                rows.names.append(meaning[0])
                rows.values.append(meaning[1])
        except Mistake as mistake:
            problems.setdefault(str(mistake), Problem(file, line, str(mistake)))
            if len(problems) >= MAX_PROBLEMS:
                break
    if problems:
        raise Mistake.of(problems.values())
    if download and download.unmatched:
        if not rows:
            raise download.refusal(file)
        rows.left_out = download.unmatched
    rows.sort()
    return rows


def read_cells(given: str, value: str, home: Home) -> tuple[str, Value | str | Order]:
    """The name and the value of a row, from its sensor cell `given` and its value cell."""
    name = "_".join(given.lower().split())
    word = value.strip().lower()
    if name in home.channels:
        return sys.intern(name), read_value(home.channels[name], value)
    if name == HUB:
        return name, word if word in ("stop", "start") else read_order(value)
    activities = [ACTIVITY + activity for activity in ACTIVITIES]
    if name not in activities:
        remedy = nearest(name, [*home.channels, *activities, HUB])
        raise Mistake(f"there is no sensor {quoted(given)} in home.toml. {remedy}")
    if word not in ("start", "end"):
        raise Mistake(f"{quoted(value)} is no value for {name}. Write start or end.")
    return name, word


def _cells(text: str, file: str) -> Iterator[tuple[int, tuple[str, str, str] | Mistake]]:
    """Each data row's line number, with its time, sensor and value cells or else its Mistake."""
    top, delimiter, columns, width = _layout(text, file)
    lines = map(re.Match.group, _LINE.finditer(text))  # StringIO takes 4 bytes a character.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    needed = max(columns) + 1
    try:
        for cells in reader:
            if reader.line_num <= top or not "".join(cells).strip() or cells[0].startswith("#"):
                continue
            if len(cells) < needed:
                yield (
                    reader.line_num,
                    Mistake("this row is too short. Give time, sensor and value."),
                )
            elif len(cells) > width and "".join(cells[width:]).strip():
                remedy = "If it holds a decimal comma, put the number in quotes or use a point."
                yield reader.line_num, Mistake(f"this row has too many cells. {remedy}")
            elif (time := cells[columns[0]].strip()).lower() not in _COLUMNS[0]:
                yield reader.line_num, (time, cells[columns[1]], cells[columns[2]])
    except csv.Error as error:
        yield reader.line_num, Mistake(f"this is not CSV ({error}). Look for an unclosed quote.")


def _layout(text: str, file: str) -> tuple[int, str, list[int], int]:
    """Detect how a CSV file is laid out, from its header or else its first row.

    Returns the number of the line above the rows, the delimiter, the columns of time, sensor and
    value, and how many columns there are.
    """
    lines = text[:65536].split("\n")[:50]
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            cells = [cell.strip("\"' \u00a0").lower() for cell in line.split(delimiter)]
            found = [next((i for i, c in enumerate(cells) if c in ok), -1) for ok in _COLUMNS]
            if min(found) >= 0:
                return number, delimiter, found, len(cells)
    for number, line in enumerate(lines):
        for delimiter in ";\t|,":
            if line.count(delimiter) >= 2 and re.match(r'\s*"?\d', line):
                return number, delimiter, [0, 1, 2], 3
    if text and not text.isspace():
        raise Mistake(f"{file}:1: this is not a timeline. Begin it with the line time,sensor,value")
    return 0, ",", [0, 1, 2], 3
