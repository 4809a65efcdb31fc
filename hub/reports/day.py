"""A day of the history, as lanes to draw. Its size is bounded however busy the day was."""

from collections.abc import Collection
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import Any

from hub.home.folder import Folder
from hub.home.model import STILL_HOME, Channel, Home
from hub.home.timeline import HUB
from hub.home.times import DAY_S, instant
from hub.language import Wording
from hub.messages.codec import Json, to_json
from hub.messages.events import ActivityChange, Event
from hub.reports.doses import entries_in
from hub.reports.outcomes import TYPES, stories
from hub.store.editions import Editions
from hub.store.history import Past
from hub.store.recall import timeline
from hub.triggers.book import Book

Span = list[float]
GRAIN_S = 240  # About three pixels: spans any closer are drawn as one.
MAX_LANES = 60
MAX_NUDGES = 300
ACTIVITIES = ("sleeping", "meal_preparation", "eating", "relaxing", "away")
KINDS = ("motion", "contact", "alarm", "switch", "button", "current", "number")


class _Spans:
    def __init__(self) -> None:
        self.spans: list[Span] = []
        self._on = False

    def set(self, at: float, on: bool) -> None:
        if self._on:
            self.spans[-1][1] = at
        elif on and not (self.spans and at - self.spans[-1][1] < GRAIN_S):
            self.spans.append([at, at])
        self._on = on


class _Track:
    def __init__(self, channel: Channel, since: float) -> None:
        self.channel = channel
        self.heard = False
        self._value: Any = None
        self._on, self._blind = _Spans(), _Spans()
        self._points: list[tuple[float, float | None]] = []
        self.show(since, seeing=True)

    def hear(self, at: float, value: Any) -> None:
        self.heard, self._value = self.heard or value is not None, value
        self.show(at, seeing=True)
        if self.channel.kind == "button" and value:
            self.hear(at, False)

    def show(self, at: float, *, seeing: bool) -> None:
        kind, sensor = self.channel.kind, self.channel.sensor
        value = self._value if seeing else None
        self._blind.set(at, value is None and not (seeing and kind == "button"))
        if kind == "number":
            last_at, last = self._points[-1] if self._points else (0.0, None)
            if at - last_at >= GRAIN_S or (last is None and value is not None):
                self._points.append((at, value))
        elif kind == "current" and sensor:
            self._on.set(at, (value or 0) > sensor.amps_when_on)
        else:
            self._on.set(at, bool(value))

    def drawn(self) -> Json:
        name, kind, sensor, unit = self.channel
        assert sensor
        blind = [span for span in self._blind.spans if span[1] - span[0] >= GRAIN_S]
        about = {"room": sensor.room, "appliance": sensor.appliance, "aliases": sensor.aliases}
        lines = {"spans": self._on.spans, "blind": blind, "points": self._points}
        return {"name": name, "kind": kind, "unit": unit} | about | lines


def day(
    folder: Folder,
    home: Home,
    back: int,
    now: float,
    under_way: Collection[str],
    words: Wording | None = None,
) -> Json:
    """The last 24 hours, or the calendar day that is `back` days ago.

    `blind` is when the hub saw nothing at all. No activity is drawn across it.
    """
    since, until = now - DAY_S, now
    if back:
        date = datetime.fromtimestamp(now, home.timezone).date() - timedelta(days=back)
        since, until = (instant(date, second, home.timezone) for second in (0, DAY_S))
    lanes, restarts, off = _lanes(folder, home, since, until)
    past = Past(folder)
    off += [[gap.since, min(gap.until, until)] for gap in past.gaps(since, until)]
    blind = _blind(lanes if home.activities == "sensors" else [], off, [since, until])
    events = past.events(since - DAY_S, until + DAY_S, types=("activity", *TYPES))
    activities = []
    for name in ACTIVITIES:
        spans = _activity(name, events, [] if name in under_way else restarts, now)
        seen = [[max(a, since), min(b, until)] for a, b in spans if a < until and b > since]
        if seen := _without(seen, blind):
            activities.append({"name": name, "spans": seen})
    say = (words or Wording(home, "resident")).say
    told = stories(events, Editions(Book(home), past), entries_in(past, since, until))
    nudges = [to_json(story, say) for story in told if since <= story.at <= until]
    drawn = {"lanes": lanes, "activities": activities, "nudges": nudges[-MAX_NUDGES:]}
    return {"since": since, "until": until, "blind": blind} | drawn


def _lanes(
    folder: Folder, home: Home, since: float, until: float
) -> tuple[list[Json], list[float], list[Span]]:
    """Each sensor's lane, when the hub stopped or started, and when it was off."""
    channels = [c for c in home.channels.values() if c.sensor and c.part != "battery"]
    channels.sort(key=lambda channel: KINDS.index(channel.kind))
    lanes = {channel.name: _Track(channel, since) for channel in channels}
    restarts, running, off = [], True, _Spans()
    first = min(Past(folder).first_at() or until, until)
    unborn = [[since, first]] if first > since else []
    for at, name, value in timeline(folder, home, since, until):
        if name in lanes:
            lanes[name].hear(at, value)
        elif name == HUB and value in ("stop", "start"):
            running = value == "start"
            restarts.append(at)
            off.set(at, not running)
            for lane in lanes.values():
                lane.show(at, seeing=running)
    for lane in lanes.values():
        lane.show(until, seeing=running)
    off.set(until, False)
    return (
        [lane.drawn() for lane in lanes.values() if lane.heard][:MAX_LANES],
        restarts,
        unborn + off.spans,
    )


def _blind(lanes: list[Json], off: list[Span], whole: Span) -> list[Span]:
    """While the hub was off, or none of these sensors could be read. A quick restart is no gap."""
    watching = [lane for lane in lanes if lane["kind"] not in ("button", "number")]
    unread = [whole] if watching else []
    for lane in watching:
        unread = _without(unread, _without([whole], lane["blind"]))
    blind = _without([whole], _without([whole], unread + off))
    return [span for span in blind if span[1] - span[0] >= GRAIN_S]


def _without(spans: list[Span], holes: list[Span]) -> list[Span]:
    for start, end in holes:
        pieces = (piece for a, b in spans for piece in ([a, min(b, start)], [max(a, end), b]))
        spans = [[a, b] for a, b in pieces if a < b]
    return spans


def _activity(name: str, events: list[Event], restarts: list[float], now: float) -> list[Span]:
    begin, end = (name, "start"), (name, "end")
    if name == "away":
        begin, end = ("leaving_home", "start"), ("entering_home", "start")
    edges = [
        (event.at.timestamp(), edge == begin)
        for event in events
        if isinstance(event, ActivityChange)
        and (edge := (event.activity, event.status)) in (begin, end)
    ]
    if name == "away":
        edges = _without_false_departures(edges, events)
    spans = []
    for (at, begins), (next_at, unended) in zip_longest(edges, edges[1:], fillvalue=(now, True)):
        if begins:
            # One that never ended was forgotten in a restart.
            cuts = [restart for restart in restarts if unended and at < restart < next_at]
            spans.append([at, min(cuts, default=next_at)])
    return spans


def _without_false_departures(
    edges: list[tuple[float, bool]], events: list[Event]
) -> list[tuple[float, bool]]:
    """The departures and arrivals, less each departure that the recogniser took back."""
    for event in events:
        if isinstance(event, ActivityChange) and event.activity == STILL_HOME:
            earlier = [edge for edge in edges if edge[0] <= event.at.timestamp()]
            if earlier and earlier[-1][1]:
                edges = [edge for edge in edges if edge != earlier[-1]]
    return edges
