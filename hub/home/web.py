"""One web request with a hard deadline, a bounded reply, and no secret in its errors."""

import base64
import contextlib
import http.client
import json
import socket
import threading
from collections.abc import Mapping
from urllib.parse import quote, unquote, urlsplit

from hub.home.problems import Mistake

MAX_REPLY_BYTES = 256 * 1024


class WebError(Mistake):
    """Never holds the address or a header, since either may be a secret."""

    def __init__(self, cause: str, status: int | None = None, body: bytes = b"") -> None:
        super().__init__(cause)
        self.status, self.body = status, body

    @property
    def may_pass(self) -> bool:
        """Whether the same request could work later."""
        return self.status is None or self.status in (408, 425, 429) or self.status >= 500


def fetch(
    url: str,
    body: object = None,
    *,
    timeout_s: float,
    token: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> bytes:
    """GET, or POST `body` as JSON. Redirects are not followed: they would carry the token away.

    A socket's timeout covers neither the name look-up nor a server that trickles, so the request
    runs in a thread, and its line is cut at the deadline.
    """
    try:
        connection, path, sent = _prepare(url, token, timeout_s)
    except (ValueError, http.client.InvalidURL):
        raise WebError("its address is not valid", 400) from None
    data = None if body is None else json.dumps(body).encode()
    if data:
        sent["Content-Type"] = "application/json"
    outcome: list[tuple[int, bytes] | Exception] = []
    lines: list[socket.socket] = []
    late = threading.Event()

    def exchange() -> None:
        try:
            connection.connect()
            lines.append(connection.sock)
            if not late.is_set():
                connection.request(
                    "POST" if data else "GET", path, data, {**sent, **(headers or {})}
                )
                with connection.getresponse() as response:
                    outcome.append((response.status, response.read(MAX_REPLY_BYTES + 1)))
        except Exception as error:
            outcome.append(error)
        finally:
            connection.close()

    thread = threading.Thread(target=exchange, name="web", daemon=True)
    thread.start()
    thread.join(timeout_s)
    if not outcome or isinstance(outcome[0], TimeoutError):
        late.set()
        for line in lines:
            with contextlib.suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)
        raise WebError(f"it did not answer within {timeout_s:g} s")
    if isinstance(outcome[0], Exception):
        # Other exceptions quote the request.
        cause = getattr(outcome[0], "strerror", None) or type(outcome[0]).__name__
        raise WebError(f"it cannot be reached ({cause})")
    status, reply = outcome[0]
    if not 200 <= status < 300:
        name = http.client.responses.get(status, "")
        raise WebError(f"it answered {status} {name}".strip(), status, reply)
    return reply  # If too long it is cut short, and then fails to parse.


def _prepare(
    url: str, token: str | None, timeout_s: float
) -> tuple[http.client.HTTPConnection, str, dict[str, str]]:
    parts = urlsplit(url)
    if not parts.hostname:
        raise ValueError
    secure = parts.scheme == "https"
    kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
    connection = kind(parts.hostname, parts.port or (443 if secure else 80), timeout=timeout_s)
    headers = {"User-Agent": "nudgehub"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    elif parts.username is not None:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = "Basic " + base64.b64encode(login.encode()).decode()
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return connection, quote(path, safe="%/?&=+:@,;$!*'()[]~"), headers
