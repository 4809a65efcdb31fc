"""A stretch of the past as the reports need it, from the history or from a timeline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import inf
from operator import itemgetter

from hub.core.effects import Effects
from hub.core.evidence import Source, sources_in
from hub.core.signs import DOC as SIGNS_DOC
from hub.core.signs import LONGEST_HOLD_S
from hub.core.state import Docs
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.timeline import HUB, Row
from hub.home.times import DAY_S, STILL_S, local_time
from hub.messages.calendars import CalendarNews
from hub.messages.doses import DoseEntry
from hub.messages.events import ActivityChange, Dropout, Event, Notice
from hub.messages.phrase import Phrase
from hub.reports import doses
from hub.reports.outcomes import TYPES, Story, stories
from hub.store.editions import Editions
from hub.store.history import Past
from hub.store.recall import down_since
from hub.triggers.book import Book
from hub.triggers.scene import SOMEONE_HOME

SHORTEST_GAP_S = 240  # A restart is no gap.
# The kinds of notice that say that a sensor has stopped being of use, and that it is back.
_FAILED = ("sensor_dead", "sensor_stuck")
_MENDED = ("sensor_back", "sensor_unstuck")
_LIFE = (ActivityChange.type, Notice.type, Dropout.type)


@dataclass(frozen=True, slots=True)
class Unseen:
    """A time that the hub did not see. With `sensors`, only those could not be read."""

    since: float
    until: float
    sensors: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Lived:
    """Nothing is known of the time before `first`. `now` is where the record ends."""

    first: float
    now: float
    events: list[Event]
    stories: list[Story]
    blind: list[Unseen]
    unread: list[Unseen]
    still: list[Unseen]  # The sensors seemed well, and noticed nothing at all.
    unrecorded: Sequence[Unseen] = ()  # The history could not be written. These are blind too.
    openings: Sequence[tuple[str, float]] = ()  # Of pillboxes and the like.
    dose_versions: Sequence[DoseEntry] = ()  # Every version of each dose's entry, oldest first.
    # For each sensor that shows a person and had never been read: when it first was, or infinity.
    unheard_until: Mapping[str, float] = field(default_factory=dict)
    away: Sequence[Unseen] = ()  # The times for which the resident was said to be away.


def from_history(
    folder: Folder, book: Book, since: float, nudges_since: float, until: float, now: float
) -> Lived:
    """Read the history from `since` to `until`. Nudges, its bulk, are read from `nudges_since`."""
    past, home = Past(folder), book.home
    first = min(past.first_at() or now, now)
    made = past.checkpoint(since)
    since, docs = (made.at, made.docs) if made else (since, {})
    with_nudges = past.events(nudges_since, until, types=(*_LIFE, *TYPES))
    events = past.events(since, nudges_since - 0.001, types=_LIFE) + with_nudges
    at_home = docs.get(f"fact:{SOMEONE_HOME}", {})
    if at_home.get("on") is False and at_home.get("changed_at"):
        left_at = local_time(at_home["changed_at"] + docs["hub"]["offset"], home.timezone)
        events.insert(0, ActivityChange(left_at, "leaving_home", "start"))
    switched = past.rows_of([HUB, *home.away_flags], since, until)
    switches = [(at, value) for at, name, value in switched if name == HUB]
    if stopped_at := down_since(folder):
        switches.append((stopped_at, "stop"))
    dead = dict.fromkeys(docs.get("health", {}).get("dead", ()), since)
    dead |= dict.fromkeys(docs.get(SIGNS_DOC, {}).get("stuck", ()) if home.watch else (), since)
    unrecorded = [Unseen(gap.since, gap.until) for gap in past.gaps(since, until)]
    record = doses.entries_in(past, nudges_since, until + DAY_S)  # Some are taken early.
    told = stories(with_nudges, Editions(book, past), record)
    boxes = {story.box for story in told if story.box}
    rows = past.rows_of(boxes, nudges_since, until) if boxes else []
    unread = _unread_sensors(home, events, dead)
    blind = _blind(home, _downtimes(first, switches) + unrecorded, unread)
    began = max(first, since)
    signs = [began, *_signs_in_history(past, home, unread, began, until), until]
    flags = [(since, n, "on") for n in home.away_flags if docs.get(f"fact:{n}", {}).get("on")]
    flags += [row for row in switched if row[1] != HUB]
    return Lived(
        first=first,
        now=now,
        away=_times_away(flags),
        events=events,
        stories=told,
        blind=blind,
        unread=_grouped(unread),
        still=_still(home, signs, blind),
        unrecorded=unrecorded,
        openings=[(name, at) for at, name, value in rows if value == "open"],
        dose_versions=record.versions,
        unheard_until=_unheard_until(past, home, docs, since, until),
    )


def _unheard_until(
    past: Past, home: Home, docs: Docs, since: float, until: float
) -> dict[str, float]:
    """When each sensor that had no value in `docs`, the state at `since`, was first read."""
    unheard = {n for n in watching(home) if docs.get(f"fact:{n}", {}).get("value") is None}
    first_heard = past.first_readings(since, until, unheard) if unheard else {}
    return dict.fromkeys(unheard, inf) | first_heard


def from_timeline(
    book: Book, rows: Iterable[Row], first: float, now: float, calendars: Iterable[CalendarNews]
) -> Lived:
    """What the hub would have made of a timeline, had it watched from `first` until `now`."""
    from hub.core.replay import Player  # It brings in the whole core.

    home = book.home
    boxes = {rule.done_by.subject for rule in book.rules.values() if rule.done_by}
    switches: list[tuple[float, str]] = []
    readings: dict[str, list[float]] = {name: [] for name in _showing_a_person(home)}
    openings: list[tuple[str, float]] = []
    shut: set[str] = set()
    unheard_until = dict.fromkeys(watching(home), inf)

    def noted() -> Iterator[Row]:
        """The rows, as the player takes them. Stops, signs of life and openings are noted."""
        for row in rows:
            if row.name == HUB:
                switches.append((row.at, str(row.value)))
            elif row.name in unheard_until and row.value is not None:
                unheard_until[row.name] = min(row.at, unheard_until[row.name])
                if row.name in readings:
                    readings[row.name].append(row.at)
            if row.name in boxes and row.value is False:
                shut.add(row.name)
            elif row.name in shut and row.value is True:
                shut.remove(row.name)
                openings.append((row.name, row.at))
            yield row

    versions: list[DoseEntry] = []
    player = Player(book, calendars=calendars)
    flags: list[tuple[float, str, str]] = []

    def note(effects: Effects) -> None:
        versions.extend(effects.doses)
        flags.extend(row for row in effects.rows if row[1] in home.away_flags)

    player.watch = note
    events = list(player.play(noted(), first, now))
    unread = _unread_sensors(home, events, {})
    blind = _blind(home, _downtimes(first, switches), unread)
    signs = sorted(at for name, times in readings.items() for at in _believed(times, name, unread))
    return Lived(
        first=first,
        now=now,
        events=events,
        stories=stories(events, Editions(book), doses.from_versions(versions, first, inf)),
        blind=blind,
        unread=_grouped(unread),
        still=_still(home, [first, *signs, now], blind),
        openings=[
            (box, at) for box, at in openings if not any(g.since <= at < g.until for g in blind)
        ],
        dose_versions=versions,
        away=_times_away(flags),
        unheard_until=unheard_until,
    )


def watching(home: Home) -> set[str]:
    """The names of the sensors that keep watch for a person. Empty if another tool does that."""
    sources = sources_in(home) if home.activities == "sensors" else {}
    # A button or a microwave shows a person too, but it is no watch: it may go unused for weeks.
    return {name for name in sources if home.sensors[name].kind in ("motion", "contact")}


def _showing_a_person(home: Home) -> set[str]:
    """Those of the watching sensors that a pet does not set off."""
    sources = sources_in(home)
    return {name for name in watching(home) if sources[name] is not Source.MOTION_OR_PET}


def _signs_in_history(
    past: Past, home: Home, unread: list[Unseen], since: float, until: float
) -> list[float]:
    """When a person was seen, to within an hour, in order."""
    names = _showing_a_person(home)
    faulty = {gap.sensors[0] for gap in unread} & names
    signs = past.signs(since, until, names - faulty)
    for name in faulty:
        signs += _believed(past.signs(since, until, [name]), name, unread)
    return sorted(signs)


def _believed(times: Iterable[float], name: str, unread: list[Unseen]) -> list[float]:
    """The times of a sensor's readings, less those that it gave while it was stuck."""
    gaps = [gap for gap in unread if gap.sensors[0] == name]
    return [at for at in times if not any(gap.since < at <= gap.until for gap in gaps)]


def _times_away(flags: Iterable[tuple[float, str, str]]) -> list[Unseen]:
    """The times at which any flag for being away was on, from the rows of those flags."""
    found: list[Unseen] = []
    on: set[str] = set()
    for at, name, value in sorted(flags, key=itemgetter(0)):
        was_away = bool(on)
        on = on | {name} if value == "on" else on - {name}
        if on and not was_away:
            found.append(Unseen(at, inf))
        elif was_away and not on:
            found[-1] = replace(found[-1], until=at)
    return found


def _downtimes(first: float, switches: list[tuple[float, str]]) -> list[Unseen]:
    """The times at which the hub was off, from its rows of "stop" and "start"."""
    off = [Unseen(-inf, first)]
    for at, word in switches:
        running = off[-1].until < inf
        if word == "stop" and running:
            off.append(Unseen(at, inf))
        elif word == "start" and not running:
            off[-1] = replace(off[-1], until=at)
    return off


def _unread_sensors(home: Home, events: list[Event], dead: dict[str, float]) -> list[Unseen]:
    return [gap for gap in _unread(events, dead) if gap.sensors[0] in home.sensors]


def _blind(home: Home, off: list[Unseen], unread: list[Unseen]) -> list[Unseen]:
    """The times at which the hub was off, or could read none of the sensors that show a person."""
    return _joined(off + _all_unread(unread, watching(home)))


def _still(home: Home, signs: list[float], blind: list[Unseen]) -> list[Unseen]:
    """The long stretches between two signs of life, in which the hub was watching."""
    if not (home.motion_by_room and _showing_a_person(home)):
        return []  # With doors alone, a quiet day is no proof of stillness.
    still_s = DAY_S if home.pets else STILL_S  # With pets, far fewer sensors show a person.
    # What a sensor reports as sight returns is only how it was left.
    unseen = [(gap.since, gap.until + LONGEST_HOLD_S) for gap in blind if gap.since > -inf]
    seen = [at for at in signs[1:-1] if not any(since < at <= until for since, until in unseen)]
    return [
        Unseen(since, until)
        for since, until in pairwise([signs[0], *seen, signs[-1]])
        if until - since >= still_s
        if until - since - length(within(blind, since, until)) >= still_s
    ]


def _unread(events: list[Event], dead: dict[str, float]) -> Iterator[Unseen]:
    """A gap for each sensor. One that fell silent was not read from when it last spoke."""
    for event in events:
        if isinstance(event, Dropout):
            is_dead, reason = event.reason is not None, event.reason
        elif isinstance(event, Notice) and event.kind in (*_FAILED, *_MENDED):
            is_dead = event.kind in _FAILED
            reason = event.text.values.get("reason") if isinstance(event.text, Phrase) else None
        else:
            continue
        at = event.at.timestamp()
        silent_s = reason.values.get("seconds", 0) if isinstance(reason, Phrase) else 0
        for name in event.sensors or ():
            if is_dead:
                dead.setdefault(name, at - silent_s)
            elif name in dead:
                yield Unseen(dead.pop(name), at, (name,))
    yield from (Unseen(since, inf, (name,)) for name, since in dead.items())


def _all_unread(unread: list[Unseen], names: set[str]) -> list[Unseen]:
    found = []
    gaps = [gap for gap in unread if gap.sensors[0] in names]
    for at in {gap.since for gap in gaps}:
        then = [gap for gap in gaps if gap.since <= at < gap.until]
        if then and {gap.sensors[0] for gap in then} == names:
            found.append(Unseen(at, min(gap.until for gap in then)))
    return found


def _joined(gaps: list[Unseen]) -> list[Unseen]:
    joined: list[Unseen] = []
    for gap in sorted(gaps, key=lambda gap: gap.since):
        if joined and gap.since <= joined[-1].until + SHORTEST_GAP_S / 4:
            joined[-1] = replace(joined[-1], until=max(gap.until, joined[-1].until))
        else:
            joined.append(gap)
    return [gap for gap in joined if gap.until - gap.since >= SHORTEST_GAP_S]


def _grouped(unread: list[Unseen]) -> list[Unseen]:
    """Sensors that went and came back together, as those of one board do, share a gap."""
    names: dict[tuple[float, float], list[str]] = {}
    for gap in unread:
        if gap.until - gap.since >= SHORTEST_GAP_S:
            names.setdefault((gap.since, gap.until), []).append(gap.sensors[0])
    return [Unseen(*span, tuple(sorted(names[span]))) for span in sorted(names)]


def within(
    gaps: Iterable[Unseen], since: float, until: float, shortest_s: float = 60
) -> list[Unseen]:
    """The parts of these gaps that lie between two times, less those that are too short to tell."""
    cut = (replace(g, since=max(g.since, since), until=min(g.until, until)) for g in gaps)
    return [gap for gap in cut if gap.until - gap.since >= shortest_s]


def length(gaps: Iterable[Unseen]) -> float:
    return sum(gap.until - gap.since for gap in gaps)
