"""The page's routes, as a WSGI application: its files, its stream of events and its actions."""

import html
import json
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl
from wsgiref.types import StartResponse, WSGIEnvironment

from hub.home.problems import Mistake
from hub.language.wording import Wording
from hub.messages.phrase import Phrase, Text
from hub.page import gate
from hub.page.callers import ROLES, Caller
from hub.page.feed import Feed

log = logging.getLogger("nudgehub")
STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 8 * 1024
MAX_STREAMS = 16
WAIT_S = 10  # For a whole request to arrive, or for any of an answer to be taken.
BEAT_S = 5.0
MEDIA = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
FILES = {f"/{path.name}": path for path in STATIC.iterdir() if path.suffix in MEDIA}
FILES["/"] = STATIC / "index.html"
COMMON_POLICY = "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
GUARDS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        f"font-src 'self'; connect-src 'self'; {COMMON_POLICY}; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

# The actions that a link can reach. Each only reads, and its query stands for a body.
LINKED = ("/record.csv", "/record.html", "/sheet.html")


class Download(NamedTuple):
    """A file that an action has made."""

    media: str
    content: bytes
    file_name: str = ""  # With one, the browser saves the file and does not show it.
    policy: str = ""  # Its own Content-Security-Policy, if the page's would not let it be shown.

    def headers(self) -> dict[str, str]:
        headers = {}
        if self.file_name:
            headers["Content-Disposition"] = f'attachment; filename="{self.file_name}"'
        if self.policy:
            headers["Content-Security-Policy"] = f"{self.policy}; {COMMON_POLICY}"
        return headers


# Takes the caller and the request's body; gives JSON, or a file.
Action = Callable[[Caller, dict[str, Any]], dict[str, Any] | Download]


class Refusal(Exception):
    """An action may raise it too. What a person may see is a Phrase; a program gets English."""

    def __init__(self, status: HTTPStatus, text: Text) -> None:
        self.status, self.text = status, text


class Response(NamedTuple):
    media: str
    body: Iterable[bytes]
    status: HTTPStatus = HTTPStatus.OK
    token: str = ""
    own_headers: Mapping[str, str] = {}  # They take the place of any guards of the same name.

    def head(self) -> tuple[str, list[tuple[str, str]]]:
        cookie = [("Set-Cookie", gate.cookie(self.token))] if self.token else []
        headers = [("Content-Type", self.media), *{**GUARDS, **self.own_headers}.items(), *cookie]
        return f"{self.status.value} {self.status.phrase}", headers


def refused(status: HTTPStatus, text: str) -> Response:
    return _json({"ok": False, "text": text})._replace(status=status)


@dataclass(frozen=True)
class Site:
    gate: gate.Gate
    feed: Feed
    actions: Mapping[str, Action]
    clock: Callable[[], dict[str, Any]]
    language: str
    streams: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(MAX_STREAMS))

    def serve(self, request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        try:
            response = self._route(request)
        except Refusal as refusal:
            response = refused(refusal.status, Wording(self.language).say(refusal.text))
        except Mistake as mistake:
            response = refused(HTTPStatus.BAD_REQUEST, str(mistake))
        except Exception:
            log.exception("The page's %r failed", request["PATH_INFO"])
            text = Wording(self.language)("page.refusals.failed")
            response = refused(HTTPStatus.INTERNAL_SERVER_ERROR, text)
        start(*response.head())
        return response.body

    def _route(self, request: WSGIEnvironment) -> Response:
        if gate.is_from_the_internet(request):
            raise Refusal(HTTPStatus.FORBIDDEN, Phrase("page.refusals.internet"))
        if not gate.is_home_name(gate.host_name(request)):
            raise Refusal(HTTPStatus.FORBIDDEN, Phrase("page.refusals.host"))
        match request["REQUEST_METHOD"], request["PATH_INFO"]:
            case "GET", "/events":
                return self._stream(request)
            case "GET", "/catalogue.js":
                words = json.dumps(_page_words(self.language))
                return Response(MEDIA[".js"], [f"export default {words};".encode()])
            case "GET", path if path in FILES:
                return self._file(FILES[path])
            case "GET", path if path in LINKED:
                query = dict(parse_qsl(request.get("QUERY_STRING", "")))
                return _act(self.actions[path[1:]], path[1:], self._caller(request), query)
            case "POST", "/pair":
                return self._pair(request, _body(request))
            case "POST", "/role":
                return self._choose_role(request, _body(request))
            case "POST", path:
                body, caller = _body(request), self._caller(request)
                if action := self.actions.get(path[1:]):
                    return _act(action, path[1:], caller, body)
            case method, _ if method != "GET":
                raise Refusal(HTTPStatus.NOT_IMPLEMENTED, "Use GET or POST.")
        raise Refusal(HTTPStatus.NOT_FOUND, Phrase("page.refusals.no_page"))

    def _file(self, file: Path) -> Response:
        body = file.read_bytes()
        if file.suffix == ".html":
            no_script = html.escape(Wording(self.language)("page.no_script"))
            body = body.decode().format(language=self.language, no_script=no_script).encode()
        return Response(MEDIA[file.suffix], [body])

    def _pair(self, request: WSGIEnvironment, body: dict[str, Any]) -> Response:
        _check_origin(request)
        try:
            token = self.gate.redeem(str(body.get("code")))
        except (Mistake, OSError) as error:
            log.warning("A tablet could not be paired: %s", error)
            text = Phrase("page.refusals.failed")
            raise Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, text) from None
        if token is None:
            raise Refusal(HTTPStatus.UNAUTHORIZED, Phrase("page.refusals.wrong_code"))
        return _json({"ok": True})._replace(token=token)

    def _choose_role(self, request: WSGIEnvironment, body: dict[str, Any]) -> Response:
        """Take the one answer of a device that was paired with no role: whose is it?"""
        if not self._caller(request).must_choose_role or body.get("role") not in ROLES:
            raise Refusal(HTTPStatus.FORBIDDEN, Phrase("page.refusals.ask_family"))
        self.gate.choose_role(gate.token_in(request), body["role"])
        return _json({"ok": True})

    def _caller(self, request: WSGIEnvironment) -> Caller:
        _check_origin(request)
        caller = self.gate.caller(request)
        if caller is None:
            self.gate.note_turned_away(gate.token_in(request))
            raise Refusal(HTTPStatus.UNAUTHORIZED, Phrase("page.refusals.unpaired"))
        return caller

    def _stream(self, request: WSGIEnvironment) -> Response:
        caller = self._caller(request)
        token = gate.token_in(request) if caller.name else ""
        if not self.streams.acquire(blocking=False):
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, Phrase("page.refusals.too_many"))
        return Response("text/event-stream", self._events(request, caller), token=token)

    def _events(self, request: WSGIEnvironment, caller: Caller) -> Iterator[bytes]:
        """Until the page is closed or revoked."""
        beat_at = 0.0
        try:
            with closing(self.feed.follow(caller)) as events:
                for event in events:
                    if request["waitress.client_disconnected"]():
                        return
                    if self.gate.caller(request) != caller:
                        return
                    if time.monotonic() >= beat_at:
                        beat_at = time.monotonic() + BEAT_S
                        if caller.name:
                            self.gate.note_showing(gate.token_in(request))
                        yield _event("clock", self.clock())
                    if event:
                        yield _event(*event)
        finally:
            self.streams.release()


def _page_words(language: str) -> dict[str, Any]:
    """The page's own words, with the patterns by which the hub writes times and dates."""
    entry = Wording(language).entry
    calendar = {name: entry(f"time.{name}") for name in ("day", "weekdays", "months")}
    calendar["date"] = entry("describe.days.date")
    clock = {name: entry(f"time.{name}") for name in ("clock", "clock_12", "halves", "hour_zero")}
    return {**entry("page"), "clock": clock, "calendar": calendar}


def _act(action: Action, route: str, caller: Caller, body: dict[str, Any]) -> Response:
    if not caller.may_use(route):
        raise Refusal(HTTPStatus.FORBIDDEN, Phrase("page.refusals.ask_family"))
    try:
        done = action(caller, body)
    except Mistake as mistake:
        if caller.role != "resident":
            raise
        log.info("The resident's page was refused %s: %s", route, mistake)
        raise Refusal(HTTPStatus.BAD_REQUEST, Phrase("page.refusals.failed")) from None
    if isinstance(done, Download):
        return Response(done.media, [done.content], own_headers=done.headers())
    return _json(done)


def _check_origin(request: WSGIEnvironment) -> None:
    if not gate.from_our_page(request):
        raise Refusal(HTTPStatus.FORBIDDEN, "Only the hub's own page may do this.")


def _body(request: WSGIEnvironment) -> dict[str, Any]:
    if "CONTENT_LENGTH" not in request:
        raise Refusal(HTTPStatus.LENGTH_REQUIRED, "Give a Content-Length.")
    # Another site's form cannot send this type, and its scripts would have to ask first.
    if request.get("CONTENT_TYPE", "").partition(";")[0].strip().lower() != "application/json":
        raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send application/json.")
    try:
        body = json.load(request["wsgi.input"])
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refusal(HTTPStatus.BAD_REQUEST, "Send a JSON object.")
    return body


def _json(data: dict[str, Any]) -> Response:
    return Response("application/json", [json.dumps(data).encode()])


def _event(name: str, data: dict[str, Any]) -> bytes:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n".encode()
