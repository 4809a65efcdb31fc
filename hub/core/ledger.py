"""What a step leaves behind: events to publish, rows for the history, and state to save."""

from collections.abc import Callable
from dataclasses import MISSING, fields
from enum import IntEnum
from functools import cache
from typing import Any, TypeVar, cast

from hub.home.times import iso
from hub.triggers.scene import LONGEST_BLIND_S, Scene

T = TypeVar("T")
Doc = dict[str, Any]
Docs = dict[str, Doc]  # The whole state: JSON documents by key, such as "rule:stove".
Event = dict[str, Any]


class Haste(IntEnum):
    """How soon a change must reach the disk. An SD card cannot take a write for each."""

    NONE = 0
    SOMETIME = 1  # Heartbeats and drifting numbers.
    SOON = 2  # A sensor changed, but no rule depends on remembering it.
    NOW = 3


class Ledger:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.events: list[Event] = []
        self.rows: list[tuple[float, str, str]] = []  # As in a timeline.
        self.recording = True  # Most replays have no use for the readings' rows.
        self.haste = Haste.NONE
        self._unsaved: dict[str, Callable[[], Doc | None]] = {}

    def emit(self, kind: str, /, **details: Any) -> Event:
        at = iso(self._scene.on_wall(self._scene.present), self._scene.home.timezone)
        event = {"type": kind, "at": at, **details}
        self.events.append(event)
        return event

    def record(self, name: str, value: str) -> None:
        self.rows.append((self._scene.wall, name, value))

    def save(self, key: str, pack: Callable[[], Doc | None], haste: Haste = Haste.NOW) -> None:
        """`pack` is called only when the write comes. None removes the document."""
        self._unsaved[key] = pack
        if haste > self.haste:
            self.haste = haste

    def take_changes(self) -> dict[str, Doc | None]:
        changes = {key: pack() for key, pack in self._unsaved.items()}
        self._unsaved.clear()
        self.haste = Haste.NONE
        return changes


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {
        f.name: f.default if f.default_factory is MISSING else f.default_factory()
        for f in fields(kind)
    }


def pack(record: Any) -> Doc:
    """A dataclass's fields, less those that have their defaults."""
    return {
        name: value
        for name, default in _defaults(record.__class__).items()
        if (value := getattr(record, name)) != default
    }


def unpack(kind: type[T], doc: Doc) -> T:
    known = _defaults(cast(type, kind))
    return kind(**{name: value for name, value in doc.items() if name in known})


def with_longer_downtime(docs: Docs, stopped_at: float, woke_at: float, by: float) -> Docs:
    """For when a clock that was stale at boot is put right: the hub was down `by` longer."""
    docs = dict(_aged(docs, (stopped_at + woke_at) / 2, by))
    gaps_at = docs["hub"]["gaps_at"]
    gaps_at[:2] = woke_at, woke_at
    if woke_at - stopped_at + by > LONGEST_BLIND_S:
        gaps_at[2:] = stopped_at - by, woke_at
    return docs


def _aged(value: Any, before: float, by: float, instant: bool = False) -> Any:
    """A copy of stored state in which the instants earlier than `before` lie `by` further back."""
    if isinstance(value, dict):
        return {k: _aged(v, before, by, instant or k.endswith("_at")) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [_aged(item, before, by, instant) for item in value]
    is_instant = instant and isinstance(value, int | float) and not isinstance(value, bool)
    return value - by if is_instant and value < before else value
