"""A calendar's events, worked out into occurrences. For a child process: it sets a CPU timer."""

import contextlib
import hashlib
import re
import signal
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

import icalendar
import recurring_ical_events

from hub.home.document import decode
from hub.home.model import Home, read_zone
from hub.home.problems import Mistake
from hub.home.times import instant
from hub.messages.calendars import EARLIEST_ALARM_S, Occurrence
from hub.sources.calendar_file import ALARM, TASK, CalendarFile
from hub.sources.calendar_reading import Horizon

SERIES_CPU_S = 3.0  # A rule can repeat each second, or search for 30 February for ever.
MAX_TEXT = 200
MAX_ALARMS = 5
# Outlook publishes a cancelled event as confirmed, and only puts such a word before its title.
_CALLED_OFF = re.compile(
    r"(?i)\s*[\[(【（]?(?:cancell?ed(?: event)?|abgesagt|annulée?|cancelad[oa]|annullato"
    r"|geannuleerd|キャンセル(?:済み?)?|取り?消し?(?:済み?)?|中止)\s*[:：\])】）]"
)
DAY = timedelta(days=1)
# Spaces in a rule, and ways of writing "for ever" that the libraries choke on.
_NO_MEANING = re.compile(r" |; ?(?:COUNT=-\d+|UNTIL=9999\w+)")
VEvent = Any  # The library types each property as any one of thirty classes.


class _TooSlow(BaseException):
    """An event used up its CPU time. This is no Exception, which the libraries would catch."""


def occurrences_in(
    file: CalendarFile, home: Home, span: Horizon
) -> tuple[list[Occurrence], list[str]]:
    """The occurrences, nearest first, and the titles of the events that cannot be read."""
    for lines in file.zones:
        with contextlib.suppress(Exception, _TooSlow), _cpu_limit():
            # The library remembers each zone that it parses.
            icalendar.Component.from_ical(lines.decode(errors="replace"))
    own_zone = None
    with contextlib.suppress(Mistake):
        own_zone = read_zone(file.own_zone)
    # Wide enough for any zone. The exact cut is made on our own instants.
    first = datetime.fromtimestamp(span.since, UTC) - 2 * DAY
    last = datetime.fromtimestamp(span.until, UTC) + 2 * DAY
    found: list[Occurrence] = []
    unreadable = []
    for name, events in file.near(first.date() - 4 * DAY, last.date()):
        uid = hashlib.sha256(name).hexdigest()[:12]
        kept: dict[tuple[float, str], Occurrence] = {}
        series = _Series(home, own_zone)
        try:
            with _cpu_limit():
                series.read(events)
                for event in series.between(first, last):
                    each = _occurrence(event, uid, home)
                    if each.start < span.until and each.end >= span.since:
                        kept[each.start, each.title] = each
        except (Exception, _TooSlow):  # The libraries raise every kind on a bad event.
            series.whole = False
        if not series.whole:
            title = re.search(rb"(?im)^SUMMARY[^:\n]*:(.*)", b"\n".join(events))
            unreadable.append(_one_line(title[1].decode(errors="replace") if title else ""))
        found += _told_apart(list(kept.values()))
        if len(found) > 2 * span.most:
            found = sorted(found, key=span.distance)[: span.most]
    return sorted(found, key=span.distance)[: span.most], unreadable


def _told_apart(series: list[Occurrence]) -> Iterator[Occurrence]:
    """The occurrences of one UID, with an id of its own for each further one at the same time."""
    starts = set()
    for each in sorted(series, key=lambda each: each.title):
        uid = hashlib.sha256(f"{each.uid} {each.title}".encode()).hexdigest()[:12]
        yield replace(each, uid=uid) if each.start in starts else each
        starts.add(each.start)


class _Series:
    """An event with its changed occurrences, put into the form that the library reads rightly."""

    def __init__(self, home: Home, own_zone: tzinfo | None) -> None:
        self._home = home
        self._own_zone = own_zone
        self._zone = own_zone or home.timezone
        self._main_events: list[VEvent] = []
        self._changes: list[VEvent] = []
        self.whole = True  # False once any of its occurrences could not be read.

    def read(self, events: list[bytes]) -> None:
        """Parse the events of one UID: the main ones, and changes to single occurrences."""
        for lines in events:
            text = decode(lines, self._home.language)
            text = re.sub(r"(?im)^RRULE.*", lambda rule: _NO_MEANING.sub("", rule[0]), text)
            event: VEvent = icalendar.Component.from_ical(f"BEGIN:VEVENT\n{text}\nEND:VEVENT")
            changed = "RECURRENCE-ID" in event
            if not isinstance(event.get("SEQUENCE"), int):
                event["SEQUENCE"] = 0
            try:
                if TASK in event:
                    _give_task_a_start(event)
                self._normalise_times(event)
            except (ValueError, LookupError, AttributeError):
                if not changed:
                    raise
                # It is no longer at its old time, wherever it has gone.
                self.whole = self.whole and _cancelled(event)
                event["STATUS"] = "CANCELLED"
                event.pop("DURATION")
                event["DTSTART"] = event["DTEND"] = event["RECURRENCE-ID"]
            if changed:
                self._changes.append(event)
            else:
                self._main_events.append(event)

    def between(self, first: datetime, last: datetime) -> Iterator[VEvent]:
        """The occurrences between two times that are not cancelled.

        Some feeds give one UID to many events, so each event with the highest SEQUENCE counts.
        """
        newest = max((event["SEQUENCE"] for event in self._main_events), default=0)
        groups = [[event] for event in self._main_events if event["SEQUENCE"] == newest]
        for group in groups or [[]]:
            if group and _cancelled(group[0]):
                continue
            if group:
                self._align_with_start(group[0])
            calendar = icalendar.Calendar()
            calendar.subcomponents = [*group, *self._changes]
            for event in recurring_ical_events.of(calendar).between(first, last):
                if not _cancelled(event):
                    yield event

    def _normalise_times(self, event: VEvent) -> None:
        """Give an event's start and end a time zone, or make them dates if it lasts all day.

        Outlook writes a whole day as midnight to midnight.
        """
        whole_day = str(event.get("X-MICROSOFT-CDO-ALLDAYEVENT")).upper() == "TRUE"
        zone = getattr(event["DTSTART"].dt, "tzinfo", None) or self._zone
        for name in ("DTEND", "DURATION"):
            if isinstance(event.get(name), icalendar.prop.vBroken):
                del event[name]  # Its start is what a reminder needs.
        for name in ("DTSTART", "DTEND"):
            if name not in event or not isinstance(at := event[name].dt, datetime):
                continue
            if whole_day:
                at = self._day_meant(at)
            elif at.tzinfo is None:
                at = at.replace(tzinfo=zone)
            elif self._own_zone and at.tzname() == "UTC":
                at = at.astimezone(self._own_zone)  # So that it repeats by that zone's clock.
            event[name] = icalendar.vDDDTypes(at)

    def _align_with_start(self, first: VEvent) -> None:
        """Rewrite a series' UNTIL, EXDATE, RDATE and RECURRENCE-ID in the form and zone of its
        start.

        Changed occurrences also inherit the title, the place and the alarms.
        """
        start = first["DTSTART"].dt

        def like_start(at: date, clock: time) -> date:
            if not isinstance(start, datetime):
                return self._day_meant(at)
            at = at if isinstance(at, datetime) else datetime.combine(at, clock)
            return at.replace(tzinfo=at.tzinfo or start.tzinfo).astimezone(start.tzinfo)

        for rule in _property_values(first, "RRULE"):
            for until in rule.get("UNTIL", ()):
                end = like_start(until, time(23, 59, 59))
                rule["UNTIL"] = [end.astimezone(UTC) if isinstance(end, datetime) else end]
        clock = start.time() if isinstance(start, datetime) else time()
        for name in ("EXDATE", "RDATE"):
            for each in (each for listed in _property_values(first, name) for each in listed.dts):
                if isinstance(each.dt, date):  # Not a period, which has its own times.
                    each.dt = like_start(each.dt, clock)
        for change in self._changes:
            was = change["RECURRENCE-ID"]
            was.dt = like_start(was.dt, clock)
            for name in {"SUMMARY", "LOCATION", ALARM} & first.keys():
                change.setdefault(name, first[name])

    def _day_meant(self, at: date) -> date:
        """The date that an all-day event's time stands for.

        A day that is written in UTC is the edge of either UTC's day or the calendar's.
        """
        if not isinstance(at, datetime):
            return at
        if at.tzname() == "UTC" and at.time() not in (time(), time(23, 59, 59)):
            at = at.astimezone(self._zone)
        return at.date()


def _give_task_a_start(task: VEvent) -> None:
    """Let a task start when it is due, unless it has a start of the same form as its due time."""
    if "DTEND" not in task:
        return
    if "DTSTART" not in task or type(task["DTSTART"].dt) is not type(task["DTEND"].dt):
        task["DTSTART"] = icalendar.vDDDTypes(task["DTEND"].dt)


def _occurrence(event: VEvent, uid: str, home: Home) -> Occurrence:
    """One parsed event as an Occurrence. An all-day event starts at the home's `morning_at`."""
    is_task = TASK in event
    start = event["DTEND" if is_task else "DTSTART"].dt
    end = event["DTEND"].dt
    zone = home.timezone
    all_day = not isinstance(start, datetime)
    if all_day:
        end = instant(max(end, start + DAY), 0, zone)
        start = instant(start, home.times.morning_at, zone)
    else:
        start, end = (at.replace(tzinfo=at.tzinfo or zone).timestamp() for at in (start, end))
        end = max(start, end)
    rings = {at for at in _alarm_times(event, zone) if start - EARLIEST_ALARM_S <= at <= end}
    return Occurrence(
        start,
        end,
        title=_text_of(event, "SUMMARY"),
        place=_text_of(event, "LOCATION"),
        uid=uid,
        all_day=all_day,
        is_task=is_task,
        alarms=tuple(sorted(rings)[-MAX_ALARMS:]),
    )


def _alarm_times(event: VEvent, zone: tzinfo) -> Iterator[float]:
    """When an event's own alarms ring. Those of an all-day event count from midnight."""
    for alarm in _property_values(event, ALARM):
        with contextlib.suppress(ValueError, OverflowError, AttributeError):  # One bad alarm.
            text = alarm.to_ical().decode()
            kind: Any = icalendar.vDatetime if text[:1].isdigit() else icalendar.vDuration
            given = kind.from_ical(text)
            if isinstance(given, datetime):
                yield given.replace(tzinfo=given.tzinfo or zone).timestamp()
            else:
                from_end = str(alarm.params.get("RELATED")).upper() == "END"
                at = event["DTEND" if from_end else "DTSTART"].dt
                at = at if isinstance(at, datetime) else datetime.combine(at, time())
                at = at.replace(tzinfo=at.tzinfo or zone)
                # Whole days go by the clock, so "1 day before" holds as summer time begins.
                days = timedelta(days=int(given / DAY))
                yield (at + days).timestamp() + (given - days).total_seconds()


def _text_of(event: VEvent, name: str) -> str:
    return _one_line("".join(_property_values(event, name)[:1]))


def _property_values(event: VEvent, name: str) -> list[Any]:
    """The values of a property that an event may have any number of times."""
    given = event.get(name, [])
    return given if isinstance(given, list) else [given]


def _cancelled(event: VEvent) -> bool:
    """Whether an event is called off, or a task is done."""
    status = str(event.get("STATUS")).strip().upper()
    is_done = TASK in event and (status == "COMPLETED" or "COMPLETED" in event)
    return status == "CANCELLED" or is_done or bool(_CALLED_OFF.match(_text_of(event, "SUMMARY")))


def _one_line(text: str) -> str:
    """Text as one short line, without control characters that a terminal or a voice would obey."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text)
    return " ".join(text.split())[:MAX_TEXT]


@contextlib.contextmanager
def _cpu_limit() -> Iterator[None]:
    """Raise _TooSlow inside the block once it has used SERIES_CPU_S of CPU time."""

    def stop(*_: object) -> None:
        raise _TooSlow

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, SERIES_CPU_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
