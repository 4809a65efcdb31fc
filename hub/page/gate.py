"""Who a request is from, and whether another site's page is behind it."""

import ipaddress
import logging
import os
import re
import threading
import time
from wsgiref.types import WSGIEnvironment

from hub.home.problems import Mistake
from hub.page import peers
from hub.page.callers import Audience, Caller
from hub.page.pairings import Paired, Pairings

log = logging.getLogger("nudgehub")
COOKIE = "nudgehub"
COOKIE_LIFE_S = 400 * 86400  # The most that browsers allow; each connection renews it.
TELL_WITHIN_S = 7 * 86400
# Nobody can register a name under these, so no outside site can be rebound to us through one.
HOME_SUFFIXES = (".local", ".lan", ".home", ".home.arpa", ".internal", ".localdomain", ".fritz.box")
# `tailscale serve` keeps the browser's name for us. Only Tailscale says where such a name leads.
TAILSCALE_SUFFIX = ".ts.net"
PROXY_HEADERS = (
    *("FORWARDED", "X_FORWARDED_FOR", "X_FORWARDED_HOST", "X_FORWARDED_PROTO"),
    *("X_REAL_IP", "VIA", "TAILSCALE_USER_LOGIN"),
)
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+?)\.?)(?::\d{1,5})?", re.ASCII)
_TOKEN = re.compile(rf"(?:^|;\s*){COOKIE}=([\w-]{{1,100}})", re.ASCII)


def host_name(request: WSGIEnvironment) -> str:
    """The name that the browser used for us; empty if it is missing or malformed."""
    found = _HOST.fullmatch(request.get("HTTP_HOST", "").lower())
    return found[1] or found[2] if found else ""


def is_home_name(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return bool(name) and ("." not in name or name.endswith((*HOME_SUFFIXES, TAILSCALE_SUFFIX)))
    return True


def is_from_the_internet(request: WSGIEnvironment) -> bool:
    """Whether a request came by a forwarded port, or by `tailscale funnel`."""
    is_funnelled = "HTTP_TAILSCALE_FUNNEL_REQUEST" in request
    return is_funnelled or peers.is_from_the_internet(request["REMOTE_ADDR"])


def _may_be_forwarded(request: WSGIEnvironment) -> bool:
    """The answer is kept in the request, since an event stream asks again at each change."""
    if "nudgehub.forwarded" not in request:
        request["nudgehub.forwarded"] = any(
            f"HTTP_{header}" in request for header in PROXY_HEADERS
        ) or peers.may_be_a_forwarder(int(request["REMOTE_PORT"]), int(request["SERVER_PORT"]))
    return bool(request["nudgehub.forwarded"])


def from_our_page(request: WSGIEnvironment) -> bool:
    """Programs send neither header. Another port on this machine counts as another site."""
    host = request.get("HTTP_HOST", "").lower()
    origin = request.get("HTTP_ORIGIN", f"http://{host}").lower()
    site = request.get("HTTP_SEC_FETCH_SITE", "none")
    return origin in (f"http://{host}", f"https://{host}") and site in ("same-origin", "none")


def token_in(request: WSGIEnvironment) -> str:
    found = _TOKEN.search(request.get("HTTP_COOKIE", ""))
    return found[1] if found else ""


def cookie(token: str) -> str:
    return f"{COOKIE}={token}; Max-Age={COOKIE_LIFE_S}; Path=/; HttpOnly; SameSite=Strict"


class Gate:
    """Follows the pairings file, so that `nudgehub pair` takes effect at once."""

    def __init__(self, pairings: Pairings) -> None:
        self._pairings = pairings
        self._lock = threading.Lock()
        self._seen: object = None
        self._paired = Paired()
        self._showing: dict[str, float] = {}  # When each token's page was last sent the house.

    def wants_network(self) -> bool:
        """Also while a device that was revoked out of reach has yet to call and be told."""
        with self._lock:
            since = time.monotonic() - TELL_WITHIN_S
            self._showing = {token: at for token, at in self._showing.items() if at > since}
        return bool(self._showing) or self._current().wants_network(time.time())

    def caller(self, request: WSGIEnvironment) -> Caller | None:
        """None for a stranger. A pairing counts first, so the hub's own screen can have a role."""
        if tablet := self._current().holder(token_in(request)):
            return Caller(tablet.name, tablet.role or "resident", must_choose_role=not tablet.role)
        own_machine = (
            request["REMOTE_ADDR"] == "127.0.0.1"
            and host_name(request) in ("localhost", "127.0.0.1", "::1")
            and not _may_be_forwarded(request)
        )
        return Caller() if own_machine else None

    def choose_role(self, token: str, role: Audience) -> None:
        """Store whose a device is that was paired with no role. Raises Mistake if it has one."""
        self._pairings.choose_role(token, role)

    def note_showing(self, token: str) -> None:
        with self._lock:
            self._showing[token] = time.monotonic()

    def note_turned_away(self, token: str) -> None:
        with self._lock:
            self._showing.pop(token, None)

    def redeem(self, code: str) -> str | None:
        offer = self._current().offer
        if not offer or not offer.stands(time.time()):
            return None
        return self._pairings.redeem(re.sub(r"[\s-]", "", code), time.time())

    def _current(self) -> Paired:
        try:
            found = os.stat(self._pairings.path)
            mark: object = (found.st_ino, found.st_size, found.st_ctime_ns)
        except OSError:
            mark = None
        with self._lock:
            if mark != self._seen:
                self._seen = mark
                try:
                    self._paired = self._pairings.read()
                except (Mistake, OSError) as error:
                    self._paired = Paired()
                    log.warning("No tablet is let in: %s", error)
            return self._paired
