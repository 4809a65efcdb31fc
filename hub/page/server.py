"""Waitress, held to the page's bounds on connections and on slow clients.

Waitress is pure Python, and was the smallest and the quickest to load of the servers that were
tried (also bottle, falcon, cheroot, uvicorn and aiohttp), which matters on a 512 MB board.
"""

import logging
import socket
import time
from http import HTTPStatus
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import TcpWSGIServer
from waitress.task import ErrorTask, WSGITask

from hub.page import routes

MAX_CONNECTIONS = 64
MAX_FROM_ONE_ADDRESS = 32  # So that no one device can shut the others out.
SETTINGS: dict[str, Any] = {
    "threads": 2 * routes.MAX_STREAMS,  # Each stream keeps one.
    "backlog": MAX_CONNECTIONS,
    "max_request_header_size": 24 * 1024,
    "max_request_body_size": routes.MAX_BODY_BYTES + 1,
    "outbuf_high_watermark": 64
    * 1024,  # Beyond this a slow tablet's stream waits, and skips ahead.
    "outbuf_overflow": 16 * 1024 * 1024,  # Speech need not pass through the SD card.
    "channel_request_lookahead": 1,  # Notices at once that a page was closed.
    "clear_untrusted_proxy_headers": False,  # The gate must see that a visitor came by proxy.
    "log_socket_errors": False,  # Tablets hang up whenever they like.
    "ident": "nudgehub",
}
logging.getLogger("waitress").setLevel(logging.ERROR)


class _OneAnswer(WSGITask):
    request: Any  # The stubs give a task's request the wrong class.

    def start(self) -> None:
        """No keep-alive, so a connection's age is its request's age."""
        super().start()
        self.request.headers["CONNECTION"] = "close"


class _Malformed(ErrorTask):
    request: Any

    def execute(self) -> None:
        """What waitress refuses by itself gets the routes' JSON and headers too."""
        error = self.request.error
        status = HTTPStatus(411 if "Content-Length" in error.body else error.code)
        answer = routes.refused(status, f"{status.phrase}.")
        self.status, self.response_headers = answer.head()
        self.set_close_on_finish()
        self.write(b"".join(answer.body))


class _Connection(HTTPChannel):
    task_class, error_task_class = _OneAnswer, _Malformed

    def __init__(self, server: "Server", sock: socket.socket, addr: Any, adj: Any, map: Any):
        others = [other.addr[0] for other in server.active_channels.values()]
        super().__init__(server, sock, addr, adj, map)
        if len(others) >= MAX_CONNECTIONS or others.count(addr[0]) >= MAX_FROM_ONE_ADDRESS:
            self.handle_close()
        elif hasattr(socket, "TCP_USER_TIMEOUT"):  # Frees the place of a tablet that vanished.
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 30_000)

    def close_if_slow(self) -> None:
        """Waitress's own timeout spares a request that trickles and a stream that is not read."""
        with self.outbuf_lock:
            since = self.last_activity if self.total_outbufs_len else self.creation_time
            waiting = self.total_outbufs_len or not self.requests
            if waiting and abs(time.time() - since) > routes.WAIT_S:
                self.handle_close()


class Server(TcpWSGIServer):
    channel_class = _Connection
    active_channels: dict[int, _Connection]  # type: ignore[assignment]

    def __init__(self, app: WSGIApplication, listening: socket.socket) -> None:
        self._watched: dict[int, Any] = {}
        super().__init__(app, self._watched, _sock=listening, bind_socket=False, **SETTINGS)

    def turn(self, listening: socket.socket | None, wait_s: float) -> None:
        """One round of network work. Open connections outlive a change of socket."""
        if listening is not self.socket:
            self.del_channel()
            if listening:
                self.set_socket(listening)
        wasyncore.loop(wait_s, map=self._watched, count=1)
        for connection in list(self.active_channels.values()):
            connection.close_if_slow()

    def stop(self) -> None:
        for connection in list(self.active_channels.values()):
            connection.handle_close()
        self.task_dispatcher.set_thread_count(0)
        self.close()
