"""The carer's phone in the demo: a local web server that takes what a webhook output sends."""

import json
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer

MAX_MESSAGE_BYTES = 64 * 1024


class CarersPhone(HTTPServer):
    """Passes each message's text to `show`. Call `handle_request` often; it does not wait."""

    timeout = 0

    def __init__(self, port: int, show: Callable[[str], None]) -> None:
        super().__init__(("127.0.0.1", port), _Inbox)
        self.show = show


class _Inbox(BaseHTTPRequestHandler):
    server: CarersPhone
    timeout = 2

    def do_POST(self) -> None:
        length = min(int(self.headers["Content-Length"]), MAX_MESSAGE_BYTES)
        self.server.show(json.loads(self.rfile.read(length))["text"])
        self.do_GET()

    def do_GET(self) -> None:
        """Answer the hub's heartbeat."""
        self.send_response(HTTPStatus.NO_CONTENT)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        """Keep the requests out of the demo's terminal."""
