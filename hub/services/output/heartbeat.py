"""Tells an outside monitor that the hub is alive. Its silence is what raises the alarm."""

import logging
import threading
from collections.abc import Callable

from hub.home.web import WebError, fetch

log = logging.getLogger("nudgehub")
EVERY_S = 60.0
TIMEOUT_S = 10
LOOK_AGAIN_S = 1.0


class Heartbeat:
    def __init__(self, url: str, healthy: Callable[[], bool]) -> None:
        self._url, self._healthy = url, healthy
        self._stop = threading.Event()
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()

    def close(self) -> None:
        self._stop.set()

    def _beat(self) -> None:
        failing, wait_s = False, 0.0
        while not self._stop.wait(wait_s):
            if not self._healthy():
                wait_s = LOOK_AGAIN_S
                continue
            wait_s = EVERY_S
            try:
                fetch(self._url, timeout_s=TIMEOUT_S)
            except WebError as error:
                if not failing:
                    log.warning("heartbeat_url: %s. Check the network and the address.", error)
                failing = True
            else:
                if failing:
                    log.info("heartbeat_url works again")
                failing = False
