"""What lives in the main output service to save a process: page, weather and Home Assistant.

None of them may ever stop a nudge from being said, so each call to them is guarded.
"""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.outputs.delivery import Failure
from hub.services.bus import Bus

log = logging.getLogger("nudgehub")


class Guests:
    def __init__(
        self, folder: Folder, home: Home, bus: Bus, render: Callable[[str], Path | None]
    ) -> None:
        self._folder, self._home, self._bus, self._render = folder, home, bus, render
        self._running: dict[str, Any] = {}
        self._troubles: dict[str, str] = {}

    def start(self) -> bool:
        """Start those that are wanted and not running. True if any was."""
        wanted = {
            "page": self._page,
            "weather": self._home.weather and self._weather,
            "discovery": self._home.home_assistant and self._discovery,
        }
        before = len(self._running)
        for name, make in wanted.items():
            if make and name not in self._running:
                try:
                    self._running[name] = make()
                except Exception as error:
                    self._complain(name, error)
        return len(self._running) > before

    @property
    def subscriptions(self) -> list[str]:
        discovery = self._running.get("discovery")
        return list(discovery.subscriptions) if discovery else []

    def tell(self, name: str, method: str, *details: object) -> bool:
        """False if that guest is not running, or failed."""
        if name not in self._running:
            return False
        try:
            getattr(self._running[name], method)(*details)
        except Exception as error:
            self._complain(name, error)
            return False
        return True

    def show_on_page(self, message: dict[str, Any]) -> None:
        if not self.tell("page", "deliver", message):
            raise Failure(self._troubles.get("page", "The page is not running."))

    def close(self) -> None:
        for name in self._running:
            self.tell(name, "close")
        self._running.clear()

    def _complain(self, name: str, error: Exception) -> None:
        if name not in self._troubles:
            expected = isinstance(error, Mistake | OSError)
            log.warning("%s: %s", name, error, exc_info=None if expected else error)
        self._troubles[name] = str(error)

    def _page(self) -> object:
        from hub.services.page import PageService

        return PageService(self._folder, self._home, self._bus, self._render)

    def _weather(self) -> object:
        from hub.services.weather import Weather

        return Weather(self._folder, self._home, self._bus)

    def _discovery(self) -> object:
        from hub.services.home_assistant import Discovery

        return Discovery(self._home, self._bus)
