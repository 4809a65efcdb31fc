"""An iCalendar file cut into its events, before any is parsed.

Parsed whole, a file is lost to one bad line, and ten years of it take long and fill the memory.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from hub.home.problems import Mistake

_FOLD = re.compile(rb"\n[ \t]")
_ZONE = re.compile(rb"(?ims)^BEGIN:VTIMEZONE\s(?:(?!^BEGIN:V).)*?^END:VTIMEZONE")
_OWN_ZONE = re.compile(rb"(?im)^X-WR-TIMEZONE[^:\n]{0,99}:([\w/+-]+)")
_ENTRY_START = re.compile(rb"(?im)^BEGIN:V(EVENT|TODO)")
_EDGE = re.compile(rb"(?im)^(BEGIN|END):V")
_TEXTS = rb"(?:SUMMARY|LOCATION|UID)[;:].*"
_TIMES = rb"DTSTART|DTEND|DUE|DURATION|RRULE|RDATE|EXDATE|RECURRENCE-ID"
_MARKS = rb"SEQUENCE|STATUS|COMPLETED|X-MICROSOFT-CDO-ALLDAYEVENT"
# Not one that is empty, nor "Duration: an hour" from a description that was never folded.
_WANTED = re.compile(rb"(?im)^(?:%s|(?:%s|%s)(?:;.*[^:\s]|:\S.*)$)" % (_TEXTS, _TIMES, _MARKS))
_TRIGGER = re.compile(rb"(?im)^TRIGGER([;:].+)")
_SILENT_ALARM = re.compile(rb"(?im)^ACTION:(?:NONE|EMAIL)")
_DUE = re.compile(rb"(?im)^DUE(?=[;:])")
_TASK_TIME = re.compile(rb"(?im)^(?:DUE|DURATION|RECURRENCE-ID)[;:]")
# Properties of our own, which stand for an event's alarms and mark a task.
ALARM = "X-NUDGEHUB-ALARM"
TASK = "X-NUDGEHUB-TASK"
_UID = re.compile(rb"(?im)^UID[;:].+")
_DAY = re.compile(rb"(?im)^(?:DTSTART|DTEND|RECURRENCE-ID).*:(\d{8})")
_MAY_GO_ON = re.compile(rb"(?im)^(?:RRULE|RDATE|DURATION(?!:PT(?:\d\d?H|\d{1,3}M|\d{1,5}S)+$))")


@dataclass(frozen=True, slots=True)
class CalendarFile:
    """The raw lines of an iCalendar file that are needed: its time zones and its events."""

    own_zone: str | None  # Google's X-WR-TIMEZONE.
    zones: list[bytes]
    # The lines that we use of each event. An event and its changed occurrences share a key.
    series: dict[bytes, list[bytes]]

    def near(self, first: date, last: date) -> Iterator[tuple[bytes, list[bytes]]]:
        """Each series with its key, except those that plainly lie outside these days."""
        low, high = (f"{day:%Y%m%d}".encode() for day in (first, last))
        for name, events in self.series.items():
            lines = b"\n".join(events)
            days = _DAY.findall(lines)
            if not days or _MAY_GO_ON.search(lines) or (min(days) <= high and max(days) >= low):
                yield name, events


def cut_up(data: bytes) -> CalendarFile:
    """Split an iCalendar file into its zones and events. Raises Mistake if it is not whole.

    A task becomes an event that ends when it is due.
    """
    # As bytes, since a fold may fall in the middle of a letter.
    data = _FOLD.sub(b"", data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    data = b"\n".join(line.rstrip(b" \t") for line in data.split(b"\n"))
    if not re.match(rb"(?i)(\xef\xbb\xbf)?\s*BEGIN:VCALENDAR", data):
        raise Mistake("it is not an iCalendar (.ics) file")
    if b"END:VCALENDAR" not in data[-1000:].upper():
        raise Mistake("it is cut short")
    series: dict[bytes, list[bytes]] = defaultdict(list)
    for start in _ENTRY_START.finditer(data):
        lines = b"\n".join(_own_lines(data, start.end()))
        if start[1].upper() == b"TODO":
            if not _TASK_TIME.search(lines):
                continue  # It is never due.
            lines = _DUE.sub(b"DTEND", lines) + f"\n{TASK}:1".encode()
        uid = _UID.search(lines)
        series[uid[0] if uid else lines].append(lines)
    own_zone = _OWN_ZONE.search(data)
    return CalendarFile(own_zone[1].decode() if own_zone else None, _ZONE.findall(data), series)


def _own_lines(data: bytes, at: int) -> Iterator[bytes]:
    """The wanted lines of the event that starts at offset `at`.

    Of each alarm only the time is kept, since an alarm has a SUMMARY and a DURATION of its own.
    """
    in_alarm = False
    for edge in _EDGE.finditer(data, at):
        if not in_alarm:
            yield from _WANTED.findall(data, at, edge.start())
        elif not _SILENT_ALARM.search(data, at, edge.start()):
            yield from (ALARM.encode() + x for x in _TRIGGER.findall(data, at, edge.start()))
        if data[edge.end() : edge.end() + 4].upper() in (b"EVEN", b"TODO", b"CALE"):
            return
        in_alarm = edge[1].upper() == b"BEGIN"
        at = edge.end()
