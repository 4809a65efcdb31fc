"""Tells an outside monitor that the hub is alive. Its silence is what raises the alarm."""

import threading
from collections.abc import Callable

from hub.home.outage import Outage
from hub.home.web import WebError, fetch

EVERY_S = 60.0
TIMEOUT_S = 10
LOOK_AGAIN_S = 1.0


class Heartbeat:
    """Fetches `url` each minute, from its own thread, for as long as `healthy` returns True."""

    def __init__(self, url: str, healthy: Callable[[], bool]) -> None:
        self._url = url
        self._healthy = healthy
        self._outage = Outage()
        self._stop = threading.Event()
        threading.Thread(target=self._run, name="heartbeat", daemon=True).start()

    def close(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        """The thread's loop: send a heartbeat each minute, and none while the hub is unhealthy."""
        while not self._stop.is_set():
            if self._healthy():
                self._send_heartbeat()
                self._stop.wait(EVERY_S)
            else:
                self._stop.wait(LOOK_AGAIN_S)

    def _send_heartbeat(self) -> None:
        try:
            fetch(self._url, timeout_s=TIMEOUT_S)
        except WebError as error:
            self._outage.failed("heartbeat_url: %s. Check the network and the address.", error)
        else:
            self._outage.recovered("heartbeat_url works again")
