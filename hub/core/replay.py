"""A timeline through the engine, with the clock leaping over quiet time."""

import json
from collections.abc import Callable, Iterable, Iterator
from math import ceil, floor, inf
from typing import Any

from hub.core.engine import Engine
from hub.core.inputs import Activity, Answer, Input, Reading
from hub.core.ledger import Docs, Event
from hub.home.commands import Command
from hub.home.model import LASTING_ACTIVITIES
from hub.home.timeline import ACTIVITY, HUB, Row
from hub.triggers.book import Book

SHOWN = ("nudge", "activity", "notice")


def replay(book: Book, rows: Iterable[Row], start: float, until: float) -> Iterator[Event]:
    """What the house would have said, from empty state. Earlier rows only set the scene."""
    return (event for event in Player(book).play(rows, start, until) if event["type"] in SHOWN)


class Player:
    """Times are on the wall clock. `everything` looks at every rule on every tick."""

    def __init__(self, book: Book, docs: Docs | None = None, *, everything: bool = False) -> None:
        self._book, self._everything = book, everything
        self._docs = docs or {}
        self.engine = Engine(book, self._stored(), live=False)
        self.running = False
        self.record: Callable[[list[Any]], None] | None = None  # Is given the history's rows.
        self._tick = 0  # The first whole second whose tick has not run.
        self._latest: dict[str, Input] = {}  # What has changed while the hub was stopped.
        self._worker: Any = None

    def play(self, rows: Iterable[Row], start: float, until: float) -> Iterator[Event]:
        begun = False
        try:
            for row in rows:
                if row.at > until:
                    break
                if row.at < start:
                    self._note(row)
                    continue
                if not begun:
                    begun = True
                    yield from self._begin(start, row.at)
                if self._tick < row.at:
                    yield from self._ticks_before(row.at)
                if events := self._hear(row):
                    yield from events
            if not begun:
                yield from self._begin(start, inf)
            yield from self._ticks_before(floor(until) + 1)
        finally:
            if self._worker:
                self._worker.close()

    def _begin(self, start: float, first_row_at: float) -> Iterator[Event]:
        if self._docs:
            self.running, self._tick = True, ceil(start)
            self.engine.take_over(self.engine.scene.steady(start), trusted=True)
            yield from self._collect()
            return
        # Rows of the very first instant come before its tick, as those of any other instant do.
        self.engine.start(start - 1e-4 * (first_row_at == start), list(self._latest.values()))
        self._latest.clear()
        self.running, self._tick = True, ceil(start)
        yield from self._collect()

    def _hear(self, row: Row) -> list[Event]:
        engine = self.engine
        engine.ledger.recording = self.record is not None
        if row.name == HUB and row.value == "stop":
            if self.running:
                self.running, engine.alive_at = False, engine.scene.steady(row.at)
                for key, doc in engine.take_changes().items():
                    if doc is None:
                        self._docs.pop(key, None)
                    else:
                        self._docs[key] = doc
        elif row.name == HUB and row.value == "start":
            if not self.running:
                self.engine = Engine(self._book, self._stored(), live=False)
                self.engine.start(row.at, list(self._latest.values()))
                self._latest.clear()
                self.running, self._tick = True, max(self._tick, ceil(row.at))
        elif self.running:
            engine.hear(engine.scene.steady(row.at), _input(row, retained=False))
        else:
            self._note(row)
        return self._collect()

    def _note(self, row: Row) -> None:
        """Nobody hears a command while the hub is stopped; other rows leave a latest value."""
        if row.name == HUB:
            return
        key = row.name
        if key.startswith(ACTIVITY) and key.removeprefix(ACTIVITY) not in LASTING_ACTIVITIES:
            if row.value == "end":
                return
            key = "who is home"
        self._latest[key] = _input(row, retained=True)

    def _ticks_before(self, end: float) -> Iterator[Event]:
        while self.running and self._tick < end:
            engine = self.engine
            wake = engine.scene.on_wall(engine.next_wake)
            due = self._tick if self._everything or wake <= self._tick else ceil(min(wake, end))
            if (
                engine.scripted
                and due > self._tick
                and any(run.listening for run in engine.scripted)
            ):
                frame = engine.frame(engine.scene.steady(self._tick)) | {"until": due - 1}
                self._tick = round(self._ask(frame)) + 1
            elif due < end:
                engine.tick(engine.scene.steady(due), everything=self._everything)
                self._tick = due + 1
            else:
                self._tick = due
                return
            yield from self._collect()

    def _collect(self) -> list[Event]:
        engine = self.engine
        while engine.frames:
            self._ask(engine.frames.pop(0))
        events, engine.ledger.events = engine.ledger.events, []
        if self.record:
            self.record(engine.ledger.rows)
        engine.ledger.rows.clear()
        return events

    def _ask(self, frame: dict[str, Any]) -> float:
        """Run the Python triggers; returns the time that they got to."""
        call = self.engine.call(frame)
        if not call["rules"]:
            return float(frame.get("until", frame["time"]))
        if self._worker is None:
            from hub.triggers.worker import Worker

            self._worker = Worker(self._book)
        answer = self._worker.run(call)
        now = max(self.engine.scene.now, self.engine.scene.steady(answer["time"]))
        self.engine.hear(now, Answer(answer["results"], answer["shared"]))
        return float(answer["time"])

    def _stored(self) -> Docs:
        """Through JSON, as a real restart goes."""
        return dict(json.loads(json.dumps(self._docs, allow_nan=False)))


def _input(row: Row, *, retained: bool) -> Input:
    if isinstance(row.value, Command):
        return row.value
    if isinstance(row.value, str):
        return Activity(row.name.removeprefix(ACTIVITY), row.value, retained)
    return Reading(row.name, row.value, row.at, retained)
