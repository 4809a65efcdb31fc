"""Web requests with a deadline, a bounded reply, and no secret in their errors."""

import base64
import contextlib
import http.client
import json
import socket
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from hub.home.problems import Mistake

MAX_REPLY_BYTES = 256 * 1024
MAX_LINE_BYTES = 64 * 1024
MAX_REDIRECTS = 5


class WebError(Mistake):
    """A failed request. It never holds the address or a header, since either may be a secret."""

    def __init__(self, cause: str, status: int | None = None, body: bytes = b"") -> None:
        super().__init__(cause)
        self.status = status
        self.body = body
        self.moved_to: str | None = None
        self.retry_after_s: float | None = None  # From the reply's Retry-After header.

    @property
    def may_pass(self) -> bool:
        """Whether the same request could work later."""
        return self.status is None or self.status in (408, 425, 429) or self.status >= 500


class Upload(NamedTuple):
    """The body of a request that is not JSON, and is sent piece by piece."""

    content_type: str
    length: int
    pieces: Iterable[bytes]


def fetch(
    url: str,
    body: object = None,
    *,
    timeout_s: float,
    token: str | None = None,
    headers: Mapping[str, str] | None = None,
    max_bytes: int = MAX_REPLY_BYTES,
    method: str | None = None,
) -> bytes:
    """GET, or POST `body`: an Upload, or else as JSON. No redirect may carry the token away.

    A socket's timeout covers neither the name look-up nor a server that trickles, so the request
    runs in a thread, and its socket is shut at the deadline.
    """
    connection, path, sent = _prepare(url, token, timeout_s)
    data: bytes | Iterable[bytes] | None = None
    if isinstance(body, Upload):
        data = body.pieces
        sent |= {"Content-Type": body.content_type, "Content-Length": str(body.length)}
    elif body is not None:
        data = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        sent["Content-Type"] = "application/json"
    outcome: list[tuple[http.client.HTTPResponse, bytes] | Exception] = []
    sockets: list[socket.socket] = []
    late = threading.Event()

    def exchange() -> None:
        try:
            connection.connect()
            sockets.append(connection.sock)
            if not late.is_set():
                connection.request(
                    method or ("POST" if data else "GET"), path, data, {**sent, **(headers or {})}
                )
                with connection.getresponse() as response:
                    outcome.append((response, response.read(max_bytes + 1)))
        except Exception as error:
            outcome.append(error)
        finally:
            connection.close()

    thread = threading.Thread(target=exchange, name="web", daemon=True)
    thread.start()
    thread.join(timeout_s)
    if not outcome or isinstance(outcome[0], TimeoutError):
        late.set()
        for opened in sockets:
            with contextlib.suppress(OSError):
                opened.shutdown(socket.SHUT_RDWR)
        raise WebError(f"it did not answer within {timeout_s:g} s")
    if isinstance(outcome[0], Exception):
        raise _unreachable(outcome[0])
    response, reply = outcome[0]
    if not 200 <= response.status < 300:
        raise _refusal(response, reply)
    return reply  # If too long it is cut short, one byte over, and then fails to parse.


def download(
    url: str, *, timeout_s: float, max_bytes: int, headers: Mapping[str, str] | None = None
) -> bytes:
    """GET, following redirects. A login in the address goes to its own server and no other."""
    for _ in range(MAX_REDIRECTS + 1):
        try:
            return fetch(url, timeout_s=timeout_s, max_bytes=max_bytes, headers=headers)
        except WebError as error:
            if not error.moved_to:
                raise
            url = redirected(url, error.moved_to)
    raise WebError(f"it redirects more than {MAX_REDIRECTS} times", 400)


def redirected(url: str, location: str) -> str:
    """The address to which a redirect from `url` leads. Raises WebError if it drops https."""
    try:
        old, new = urlsplit(url), urlsplit(urljoin(url, location))
        same_server = (old.hostname, old.port) == (new.hostname, new.port)
    except ValueError:
        raise WebError("it redirects to an address that is not valid", 400) from None
    if new.scheme not in ("https", old.scheme):
        raise WebError("it redirects to an address that is not https", 400)
    return (new._replace(netloc=old.netloc) if same_server else new).geturl()


class Stream:
    """A GET whose reply goes on, a line at a time. It is given up after `silence_s` of nothing."""

    def __init__(self, url: str, *, silence_s: float, token: str | None = None) -> None:
        self._url = url
        self._token = token
        self._silence_s = silence_s
        self._socket: socket.socket | None = None
        self._closed = False

    def __iter__(self) -> Iterator[bytes]:
        """The lines of the reply, until the server ends it or `close`. Raises WebError."""
        connection, path, headers = _prepare(self._url, self._token, self._silence_s)
        try:
            connection.connect()
            self._socket = connection.sock
            if self._closed:
                return
            connection.request("GET", path, None, headers)
            with connection.getresponse() as response:
                if response.status != 200:
                    raise _refusal(response)
                while line := response.readline(MAX_LINE_BYTES):
                    yield line
        except (OSError, ValueError, http.client.HTTPException) as error:
            if not self._closed:
                raise _unreachable(error) from None
        finally:
            connection.close()

    def close(self) -> None:
        """End the stream. Any thread may call this."""
        self._closed = True
        if self._socket:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)


def _unreachable(error: Exception) -> WebError:
    """The WebError for a request that got no reply."""
    cause = getattr(error, "strerror", None) or type(error).__name__  # Its text quotes the request.
    return WebError(f"it cannot be reached ({cause})")


def _refusal(response: http.client.HTTPResponse, body: bytes = b"") -> WebError:
    """The WebError for a reply with an unwanted status, with a redirect's target if it has one."""
    status = response.status
    name = http.client.responses.get(status, "")
    error = WebError(f"it answered {status} {name}".strip(), status, body)
    if status in (301, 302, 303, 307, 308):
        error.moved_to = response.getheader("Location")
    error.retry_after_s = _seconds_until(response.getheader("Retry-After", ""))
    return error


def _seconds_until(retry_after: str) -> float | None:
    """The wait that a Retry-After header asks for, in seconds or as a date. None if neither."""
    try:
        if retry_after.strip().isdecimal():
            return float(retry_after)
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def _prepare(
    url: str, token: str | None, timeout_s: float
) -> tuple[http.client.HTTPConnection, str, dict[str, str]]:
    """An unopened connection for `url`, with the path and the headers to send.

    The `token` authorises the request, or else a login in the address does.
    """
    try:
        parts = urlsplit(url)
        if not parts.hostname:
            raise ValueError
        secure = parts.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        connection = kind(parts.hostname, parts.port or (443 if secure else 80), timeout=timeout_s)
    except (ValueError, http.client.InvalidURL):
        raise WebError("its address is not valid", 400) from None
    headers = {"User-Agent": "nudgehub"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    elif parts.username is not None:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = "Basic " + base64.b64encode(login.encode()).decode()
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return connection, quote(path, safe="%/?&=+:@,;$!*'()[]~"), headers
