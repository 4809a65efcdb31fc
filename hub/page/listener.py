"""Where the page listens: on loopback only, until a tablet is to be paired."""

import contextlib
import logging
import select
import socket
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING
from wsgiref.types import WSGIApplication

if TYPE_CHECKING:
    from hub.page.server import Server

log = logging.getLogger("nudgehub")
LOOK_S = 1.0
CLOSE_WAIT_S = 2.0
RETRY_S = 10.0
LINGER_S = 10.0  # The last tablet must still reach the hub to learn that it was revoked.
# IPv4 only: a home's IPv6 addresses can often be reached from the internet.
LOOPBACK, NETWORK = "127.0.0.1", "0.0.0.0"


class Listener:
    """Serves `app` from a thread of its own. `trouble` says why it cannot, while that lasts."""

    def __init__(self, port: int, wants_network: Callable[[], bool], app: WSGIApplication) -> None:
        self.port, self._wants_network, self._app = port, wants_network, app
        self.trouble: str | None = None
        self.address: str | None = None
        self._socket: socket.socket | None = None
        self._server: Server | None = None
        self._wanted_at = 0.0
        self._closing = threading.Event()
        self._bind()
        self._thread = threading.Thread(target=self._serve, name="page", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Frees the port before it returns, for the page that may follow this one."""
        self._closing.set()
        if listening := self._socket:
            with contextlib.suppress(OSError):
                listening.shutdown(socket.SHUT_RDWR)  # Wakes the thread.
        self._thread.join(CLOSE_WAIT_S)

    def _serve(self) -> None:
        while not self._closing.is_set():
            try:
                self._turn()
            except Exception:  # Out of memory or file handles, say.
                log.exception("The page's server failed, and starts again")
                self.trouble = "The page's server failed, and is starting again."
                self._stop()
                self._closing.wait(RETRY_S)
        self._stop()

    def _turn(self) -> None:
        self._bind()
        if self._server:
            self._server.turn(self._socket, LOOK_S)
        elif not self._socket:
            self._closing.wait(LOOK_S)
        elif select.select([self._socket], [], [], LOOK_S)[0] and not self._closing.is_set():
            from hub.page.server import Server  # At the first visit, so speech starts first.

            self._server = Server(self._app, self._socket)

    def _stop(self) -> None:
        if self._server:
            self._server.stop()
        self._server = None
        self._unbind()

    def _due_address(self) -> str:
        if self._wants_network():
            self._wanted_at = time.monotonic()
            return NETWORK
        lingers = self.address == NETWORK and time.monotonic() < self._wanted_at + LINGER_S
        return NETWORK if lingers else LOOPBACK

    def _bind(self) -> None:
        address = self._due_address()
        if address == self.address:
            return
        self._unbind()
        try:
            self._socket = socket.create_server((address, self.port))
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0].lower()
            trouble = (
                f"The page cannot listen on port {self.port} ({cause}). Stop what uses it, or "
                "set another port under [page] in home.toml."
            )
            if trouble != self.trouble:
                log.warning("%s", trouble)
            self.trouble = trouble
            return
        self._socket.setblocking(False)
        self.address, self.trouble = address, None
        reach = "to paired tablets too" if address == NETWORK else "on this machine only"
        log.info("The page is at http://%s:%d/, %s", LOOPBACK, self.port, reach)

    def _unbind(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = self.address = None
