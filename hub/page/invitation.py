"""Inviting a device to the page: its address, a QR code of it, and whether the device came."""

import fcntl
import io
import socket
import sys
import time
from pathlib import Path

from hub.home.model import Home
from hub.page.pairings import Pairings

ROUTES = Path("/proc/net/route")
SIOCGIFADDR = 0x8915
BLACK_AND_WHITE, PLAIN = "\x1b[97;40m", "\x1b[0m"  # A light theme would invert a QR code.


def page_address(home: Home) -> str:
    return f"http://{own_address()}:{home.page.port}/"


def is_open(pairings: Pairings, made_at: float) -> bool:
    """Whether the code that was offered at that time is still unused, and still works."""
    offer = pairings.read().offer
    return offer is not None and offer.made_at == made_at and offer.stands(time.time())


def has_paired(pairings: Pairings, name: str, since: float) -> bool:
    return any(t.name == name and t.paired_at >= since for t in pairings.read().tablets)


def own_address() -> str:
    """Ours on the home network, by number if Linux tells: many tablets cannot find a .local."""
    try:
        routes = [line.split() for line in ROUTES.read_text().splitlines()[1:]]
        # A default route before any other, and of those the cheapest.
        way_out = min(routes, key=lambda route: (route[1] != "00000000", int(route[6])))
        with socket.socket() as handle:
            answer = fcntl.ioctl(handle, SIOCGIFADDR, way_out[0].encode().ljust(40, b"\0"))
        return socket.inet_ntoa(answer[20:24])
    except (OSError, ValueError):
        return f"{socket.gethostname().partition('.')[0]}.local"


def qr_code(url: str) -> str:
    """An address as a QR code, drawn in characters."""
    import segno

    drawing = io.StringIO()
    segno.make_qr(url).terminal(out=drawing, compact=True)
    lines = drawing.getvalue().splitlines()
    try:
        "".join(lines).encode(sys.stdout.encoding)
    except UnicodeEncodeError:
        return "(This terminal cannot draw a QR code.)"
    if sys.stdout.isatty():
        lines = [f"{BLACK_AND_WHITE}{line}{PLAIN}" for line in lines]
    return "\n".join(lines)
