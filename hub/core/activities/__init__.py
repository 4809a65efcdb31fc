"""What is going on in the home, recognised as readings arrive."""

from collections.abc import Sequence
from typing import Any

from hub.home.model import Home


class Recogniser:
    def __init__(self, home: Home, memory: dict[str, Any]) -> None:
        self.reads: frozenset[str] = frozenset()
        self.wake: float | None = None

    def step(
        self, now: float, second_of_day: float, changes: Sequence[tuple[str, bool | None]]
    ) -> list[tuple[str, str]]:
        return []

    def blind(self, now: float, gap_s: float) -> None:
        pass

    @property
    def someone_home(self) -> bool | None:
        return None

    def evidence(self, activity: str, now: float) -> str:
        return ""


def undetectable(home: Home) -> dict[str, str]:
    return {}
