"""The tablet page's end of the bus. It runs inside the main node's output service."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from hub.home.folder import Folder
from hub.home.model import Home
from hub.services.bus import Bus


class PageService:
    """Every method is called on the bus thread, and none blocks."""

    def __init__(
        self, folder: Folder, home: Home, bus: Bus, render: Callable[[str], Path | None]
    ) -> None:
        self.trouble: str | None = None

    def show(self, view: dict[str, Any]) -> None: ...

    def deliver(self, delivery: dict[str, Any]) -> None: ...

    def broker_changed(self, connected: bool) -> None: ...

    def evaluator_changed(self, online: bool) -> None: ...

    def simulation_changed(self, on: bool) -> None: ...

    def close(self) -> None: ...
