"""How a service starts, shows that it is alive, and stops."""

import contextlib
import os
import signal
import socket
import time


class Lifetime:
    """SIGTERM and Ctrl-C set `over`. Under systemd, also reports readiness and progress."""

    def __init__(self) -> None:
        self.over = False
        self._fed_at = 0.0
        self._parent = os.getppid() if os.environ.get("NUDGEHUB_CHILD") else None
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._end)

    def ready(self) -> None:
        _tell_systemd(b"READY=1")

    def progressed(self) -> None:
        """Call only when real work went round, so that the watchdog ends a stuck service."""
        now = time.monotonic()
        if now - self._fed_at >= 2:
            self._fed_at = now
            _tell_systemd(b"WATCHDOG=1")
            if self._parent and os.getppid() != self._parent:
                self.over = True  # The `nudgehub run` that started us was killed.

    def _end(self, *_: object) -> None:
        self.over = True


def _tell_systemd(news: bytes) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
            line.setblocking(False)
            line.sendto(news, "\0" + address[1:] if address[0] == "@" else address)
