"""Keeps one runaway publisher from holding up every other sensor."""

from typing import Generic, TypeVar

T = TypeVar("T")
MANY = 500  # Messages a second on one topic. No sensor comes near it.
PATIENCE_S = 3
SUSPICIOUS = 50  # A slow board may never manage to read MANY.


class FloodGate(Generic[T]):
    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._busy_s: dict[str, int] = {}
        self._latest: dict[str, T] = {}

    @property
    def flooded(self) -> bool:
        """Whether the broker may have had more for us in this second than it could queue."""
        return max(self._counts.values(), default=0) > SUSPICIOUS

    def admits(self, topic: str, message: T) -> bool:
        self._counts[topic] = self._counts.get(topic, 0) + 1
        if self._busy_s.get(topic, 0) < PATIENCE_S:
            return True
        self._latest[topic] = message
        return False

    def second_is_over(self) -> list[T]:
        """The latest message of each flooded topic, so that its value still ends up right."""
        busy = [topic for topic, count in self._counts.items() if count > MANY]
        self._busy_s = {topic: self._busy_s.get(topic, 0) + 1 for topic in busy}
        latest = list(self._latest.values())
        self._counts.clear()
        self._latest.clear()
        return latest
