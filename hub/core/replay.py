"""A timeline through the engine, with the clock leaping over quiet time."""

import json
from collections.abc import Callable, Iterable, Iterator
from math import ceil, floor, inf
from typing import TYPE_CHECKING

from hub.core.effects import Effects
from hub.core.engine import Engine
from hub.core.inputs import CarryOn, Input, News, Start, Stop, Tick
from hub.core.state import Docs
from hub.home.model import LASTING_ACTIVITIES
from hub.home.orders import Order
from hub.home.timeline import ACTIVITY, HUB, Row
from hub.messages.calendars import CalendarNews
from hub.messages.commands import Command
from hub.messages.events import ActivityChange, Delivery, Event, Notice
from hub.messages.readings import ActivityReport, SensorReading
from hub.triggers.book import Book
from hub.triggers.calls import Frame

if TYPE_CHECKING:
    from hub.triggers.worker import Worker

Shown = Delivery | Notice | ActivityChange


def replay(
    book: Book,
    rows: Iterable[Row],
    start: float,
    until: float,
    calendars: Iterable[CalendarNews] = (),
) -> Iterator[Shown]:
    """What the house would have said, from empty state. Earlier rows only set the scene."""
    events = Player(book, calendars=calendars).play(rows, start, until)
    return (event for event in events if isinstance(event, Shown))


class Player:
    """Plays a timeline through the core, faster than real time. Times are on the wall clock."""

    def __init__(
        self,
        book: Book,
        docs: Docs | None = None,
        *,
        everything: bool = False,
        calendars: Iterable[CalendarNews] = (),
    ) -> None:
        """Begin from the saved state in `docs`, or from none.

        With `everything`, every rule is evaluated on every tick, and no time is leapt over.
        """
        self._book = book
        self._resumes = bool(docs)
        self._ticking = Tick(everything)
        self.engine = _engine(book, docs or {})
        self.running = False
        self.watch: Callable[[Effects], None] | None = None  # Is shown each step's effects.
        self._scripted = any(rule.trigger for rule in book.rules.values())
        self._events: list[Event] = []
        self._now = -inf
        self._next_tick = 0  # The first whole second whose tick has not run.
        # What has changed while the hub was stopped.
        self._latest: dict[str, News] = {f"calendar {news.name}": news for news in calendars}
        # The last value of each sensor in `_levels`, for which a repeated value means nothing.
        self._values: dict[str, object] = {}
        self._levels = {
            name
            for name, channel in book.home.channels.items()
            if channel.sensor and channel.kind != "button" and not channel.sensor.stale_after
        }
        self._worker: Worker | None = None

    def play(self, rows: Iterable[Row], start: float, until: float) -> Iterator[Event]:
        """Run the hub from `start` to `until` over these rows, and yield every event."""
        begun = False
        try:
            for row in rows:
                if row.at > until:
                    break
                if row.at < start:
                    self._retain(row)
                    continue
                if not begun:
                    begun = True
                    self._begin(start, row.at)
                if self._next_tick < row.at:
                    yield from self._ticks_before(row.at)
                self._play_row(row)
                if self._events:
                    yield from self._take_events()
            if not begun:
                self._begin(start, inf)
            yield from self._ticks_before(floor(until) + 1)
            yield from self._take_events()
        finally:
            if self._worker:
                self._worker.close()

    def _begin(self, start: float, first_row_at: float) -> None:
        """Set the replayed hub going at `start`: from its saved state, or as a first start."""
        if self._resumes:
            self.running = True
            self._step(self.engine.steady(start), CarryOn())
        elif first_row_at == start:
            # Rows of the very first instant must come before its tick, as those of any other do.
            self._start(start - 1e-4)
        else:
            self._start(start)
        self._next_tick = ceil(start)

    def _start(self, wall: float) -> None:
        """Start the replayed hub, with the latest value of all that changed while it was off."""
        self._step(self.engine.start_time(wall), Start(wall, list(self._latest.values())))
        self._latest.clear()
        self._values.clear()
        self.running = True
        self._next_tick = max(self._next_tick, ceil(wall))

    def _play_row(self, row: Row) -> None:
        """Apply one row of the timeline: stop or start the hub, or give it a reading or command."""
        if row.name == HUB and row.value == "stop":
            if self.running:
                self.running = False
                self._step(self.engine.steady(row.at), Stop())
        elif row.name == HUB and row.value == "start":
            if not self.running:
                self.engine = _engine(self._book, self.engine.state())
                self._start(row.at)
        elif self.running:
            if row.name in self._levels:
                if self._values.get(row.name, row) == row.value:
                    return
                self._values[row.name] = row.value
            self._step(self.engine.steady(row.at), _input_for(row, retained=False))
        else:
            self._retain(row)

    def _retain(self, row: Row) -> None:
        """Keep a row that comes while the hub is stopped, as a broker retains a last value.

        A command given then is lost.
        """
        if row.name == HUB:
            return
        key = row.name
        if key.startswith(ACTIVITY) and key.removeprefix(ACTIVITY) not in LASTING_ACTIVITIES:
            if row.value == "end":
                return
            key = "who is home"
        self._latest[key] = _input_for(row, retained=True)

    def _ticks_before(self, end: float) -> Iterator[Event]:
        """Let time pass up to `end`, leaping to each second at which the core has work to do."""
        while self.running and self._next_tick < end:
            engine = self.engine
            wake = engine.on_wall(engine.next_wake)
            at_once = self._ticking.everything or wake <= self._next_tick
            due = self._next_tick if at_once else ceil(min(wake, end))
            leaps = self._scripted and due > self._next_tick
            if leaps and (frame := engine.frame(engine.steady(self._next_tick))):
                self._next_tick = round(self._run_python_triggers({**frame, "until": due - 1})) + 1
            elif due < end:
                self._step(engine.steady(due), self._ticking)
                self._next_tick = due + 1
            else:
                self._next_tick = due
                return
            yield from self._take_events()

    def _step(self, now: float, item: Input) -> None:
        """Give the core one input, collect its events, and run any Python triggers."""
        self._now = now
        effects = self.engine.step(now, (item,))
        self._events += effects.events
        if self.watch:
            self.watch(effects)
        for frame in effects.frames:
            self._run_python_triggers(frame)

    def _take_events(self) -> list[Event]:
        """Hand over the events collected so far, and begin a new list."""
        events, self._events = self._events, []
        return events

    def _run_python_triggers(self, frame: Frame) -> float:
        """Run the Python triggers on a frame and feed back their verdicts.

        Returns the time reached.
        """
        call = self.engine.call(frame)
        if call is None:
            return frame["time"]
        if self._worker is None:
            from hub.triggers.worker import Worker

            self._worker = Worker(self._book)
        verdicts = self._worker.run(call)
        self._step(max(self._now, self.engine.steady(verdicts.time)), verdicts)
        return verdicts.time


def _engine(book: Book, docs: Docs) -> Engine:
    """A core for a replay. Its state is passed through JSON first, as in a real restart."""
    return Engine(book, json.loads(json.dumps(docs, allow_nan=False)), live=False)


def _input_for(row: Row, *, retained: bool) -> News:
    """Turn a row of a timeline into the input that the core would get from the bus."""
    at, name, value = row
    if isinstance(value, Order) and value.do in ("tell", "help"):
        return Command(value.do, text=value.rule, by="timeline")
    if isinstance(value, Order):
        return Command(value.do, value.rule, on=value.on, seconds=value.seconds, by="timeline")
    if isinstance(value, str):
        return ActivityReport(name.removeprefix(ACTIVITY), value == "start", retained)
    return SensorReading(name, value, at, retained)
