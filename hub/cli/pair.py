"""`nudgehub pair`: let a tablet use the page or a phone join Telegram, list them, or revoke one."""

import json
import sys
import time
from argparse import ArgumentParser, Namespace
from datetime import datetime

from hub.cli.printing import plain
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import duration_text, iso
from hub.outputs.kinds.telegram import Telegram, telegram_outputs
from hub.outputs.telegram.phones import Phones
from hub.page.callers import ROLES, Audience
from hub.page.invitation import has_paired, is_open, page_address, qr_code
from hub.page.pairings import CODE_LIFE_S, DEFAULT_ROLE, Pairings
from hub.services.broker import is_listening
from hub.store.last_good import load_home


def pair_arguments(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("name", nargs="?", help="a name for the tablet, or a telegram output")
    choice.add_argument("--list", action="store_true", help="list the paired tablets and phones")
    choice.add_argument("--revoke", metavar="NAME", help="shut a tablet or a phone out, at once")
    parser.add_argument(
        "--role", choices=ROLES, help="the resident's tablet (the default), or a carer's phone"
    )


def pair_command(args: Namespace, folder: Folder) -> int:
    home, pairings = load_home(folder), Pairings(folder)
    if args.role and (args.list or args.revoke is not None):
        raise Mistake("--role is for a new pairing. To change a role, pair that name again.")
    output = home.outputs.get(_as_output(args.name or ""))
    if args.list:
        _list(pairings, Phones(folder.state), home, args.json)
    elif args.revoke is not None:
        _revoke(pairings, Phones(folder.state), args.revoke, args.json)
    elif isinstance(output, Telegram) and not args.role:
        from hub.cli.pair_phone import invite_phone

        invite_phone(folder, home, output, args.json)
    else:
        _offer(pairings, home, args.name, args.role or DEFAULT_ROLE, args.json)
    return 0


def _as_output(name: str) -> str:
    return "_".join(name.lower().split())


def _revoke(pairings: Pairings, phones: Phones, name: str, as_json: bool) -> None:
    """Shut a name out of both Telegram and the page, since a lost phone may have had both."""
    lost = ["Telegram"] if phones.revoke(_as_output(name)) else []
    is_tablet = any(t.name.casefold() == name.strip().casefold() for t in pairings.read().tablets)
    if is_tablet or not lost:
        pairings.revoke(name)
        lost.append("the page")
    text = f"{name} can no longer use {' or '.join(lost)}."
    print(json.dumps({"revoked": name}) if as_json else text)


def _list(pairings: Pairings, phones: Phones, home: Home, as_json: bool) -> None:
    tablets, joined = pairings.read().tablets, phones.read()
    phone_by_name = {
        output.name: phone
        for output in telegram_outputs(home)
        if (phone := joined.phone_of(output.name, output.bot.id))
    }
    if as_json:
        listed = [
            {"name": t.name, "paired_at": iso(t.paired_at, home.timezone), "role": t.role}
            for t in tablets
        ]
        on_telegram = [
            {"name": name, "paired_at": iso(phone.paired_at, home.timezone), "person": phone.person}
            for name, phone in phone_by_name.items()
        ]
        print(json.dumps({"tablets": listed, "phones": on_telegram}))
        return
    for tablet in tablets:
        when = datetime.fromtimestamp(tablet.paired_at, home.timezone)
        print(f"{tablet.name:20} paired {when:%Y-%m-%d %H:%M}  {tablet.role or 'not chosen yet'}")
    for name, phone in phone_by_name.items():
        when = datetime.fromtimestamp(phone.paired_at, home.timezone)
        print(plain(f"{name:20} paired {when:%Y-%m-%d %H:%M}  Telegram, as {phone.person}"))
    if not tablets and not phone_by_name:
        print("No tablet is paired. `nudgehub pair` adds one.")


def _offer(pairings: Pairings, home: Home, name: str | None, role: Audience, as_json: bool) -> None:
    now = time.time()
    name, code = pairings.offer(name, now, role)
    page = page_address(home)
    url = f"{page}#pair={code}"
    if as_json:
        expires = iso(now + CODE_LIFE_S, home.timezone)
        print(
            json.dumps({"name": name, "url": url, "code": code, "expires": expires, "role": role})
        )
        return
    print(qr_code(url))
    print(f"Scan this with the tablet, or open {page} there and type {code[:4]} {code[4:]}.")
    print(f"The code works once, within {duration_text(CODE_LIFE_S)}, and ends any earlier one.")
    if role == "resident":
        print("It is the resident's, and cannot switch warnings off. A carer needs --role carer.")
    if isinstance(home.outputs.get(_as_output(name)), Telegram):
        print(f"This is for the page. For Telegram, run `nudgehub pair {name}` with no --role.")
    if not is_listening(home.page.port):
        print("The hub is not running, so the page will not open yet. `nudgehub status` says more.")
    if sys.stdout.isatty():
        _wait(pairings, name, code, now)


def _wait(pairings: Pairings, name: str, code: str, since: float) -> None:
    print("Waiting for the tablet. Ctrl-C withdraws the code.")
    try:
        while is_open(pairings, since):
            time.sleep(0.5)
    finally:
        pairings.withdraw(code)
    if not has_paired(pairings, name, since):
        raise Mistake(
            "The code ran out, was replaced, or was mistyped too often. Run `nudgehub pair` again."
        )
    print(f"Paired as {name}.")
