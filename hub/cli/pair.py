"""`nudgehub pair`: let a tablet use the page, list those that may, or take it back."""

import fcntl
import io
import json
import socket
import sys
import time
from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import duration_text, iso
from hub.page.callers import ROLES, Audience
from hub.page.pairings import CODE_LIFE_S, DEFAULT_ROLE, Pairings
from hub.services.broker import is_listening
from hub.store.last_good import load_home

ROUTES = Path("/proc/net/route")
SIOCGIFADDR = 0x8915
BLACK_AND_WHITE, PLAIN = "\x1b[97;40m", "\x1b[0m"  # A light theme would invert the code.


def pair_arguments(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("name", nargs="?", help="a name for the tablet, such as kitchen")
    choice.add_argument("--list", action="store_true", help="list the paired tablets")
    choice.add_argument("--revoke", metavar="NAME", help="shut a tablet out, at once")
    parser.add_argument(
        "--role", choices=ROLES, help="the resident's tablet (the default), or a carer's phone"
    )


def pair_command(args: Namespace, folder: Folder) -> int:
    home, pairings = load_home(folder), Pairings(folder)
    if args.role and (args.list or args.revoke is not None):
        raise Mistake("--role is for a new pairing. To change a role, pair that name again.")
    if args.list:
        _list(pairings, home, args.json)
    elif args.revoke is not None:
        pairings.revoke(args.revoke)
        text = f"{args.revoke} can no longer use the page."
        print(json.dumps({"revoked": args.revoke}) if args.json else text)
    else:
        _offer(pairings, home, args.name, args.role or DEFAULT_ROLE, args.json)
    return 0


def _list(pairings: Pairings, home: Home, as_json: bool) -> None:
    tablets = pairings.read().tablets
    if as_json:
        listed = [
            {"name": t.name, "paired_at": iso(t.paired_at, home.timezone), "role": t.role}
            for t in tablets
        ]
        print(json.dumps({"tablets": listed}))
        return
    for tablet in tablets:
        when = datetime.fromtimestamp(tablet.paired_at, home.timezone)
        print(f"{tablet.name:20} paired {when:%Y-%m-%d %H:%M}  {tablet.role or 'not chosen yet'}")
    if not tablets:
        print("No tablet is paired. `nudgehub pair` adds one.")


def _offer(pairings: Pairings, home: Home, name: str | None, role: Audience, as_json: bool) -> None:
    now = time.time()
    name, code = pairings.offer(name, now, role)
    page = f"http://{own_address()}:{home.page.port}/"
    url = f"{page}#pair={code}"
    if as_json:
        expires = iso(now + CODE_LIFE_S, home.timezone)
        print(
            json.dumps({"name": name, "url": url, "code": code, "expires": expires, "role": role})
        )
        return
    print(_qr_code(url))
    print(f"Scan this with the tablet, or open {page} there and type {code[:4]} {code[4:]}.")
    print(f"The code works once, within {duration_text(CODE_LIFE_S)}, and ends any earlier one.")
    if role == "resident":
        print("It is the resident's, and cannot switch warnings off. A carer needs --role carer.")
    if not is_listening(home.page.port):
        print("The hub is not running, so the page will not open yet. `nudgehub status` says more.")
    if sys.stdout.isatty():
        _wait(pairings, name, code, now)


def _wait(pairings: Pairings, name: str, code: str, since: float) -> None:
    print("Waiting for the tablet. Ctrl-C withdraws the code.")
    try:
        while (offer := pairings.read().offer) and offer.made_at == since:
            if not offer.stands(time.time()):
                break
            time.sleep(0.5)
    finally:
        pairings.withdraw(code)
    if not any(t.name == name and t.paired_at >= since for t in pairings.read().tablets):
        raise Mistake(
            "The code ran out, was replaced, or was mistyped too often. Run `nudgehub pair` again."
        )
    print(f"Paired as {name}.")


def _qr_code(url: str) -> str:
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
