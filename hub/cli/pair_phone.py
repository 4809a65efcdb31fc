"""`nudgehub pair NAME` for a telegram output: a link with which one phone joins it."""

import json
import sys
import time

from hub.cli.printing import plain
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import duration_text, iso
from hub.outputs.kinds.telegram import Telegram
from hub.outputs.telegram.phones import LINK_LIFE_S, Phones
from hub.page.invitation import qr_code
from hub.services.broker import is_listening


def invite_phone(folder: Folder, home: Home, output: Telegram, as_json: bool) -> None:
    name, phones = output.name, Phones(folder.state)
    try:
        username = output.bot.username()
    except Mistake as failure:
        raise Mistake(f"{name}: {failure}") from None
    now = time.time()
    code = phones.invite(name, now)
    url = f"https://t.me/{username}?start={code}"
    if as_json:
        expires = iso(now + LINK_LIFE_S, home.timezone)
        role = "carer" if output.carer else None
        shown = {"name": name, "url": url, "code": code, "expires": expires, "role": role}
        print(json.dumps(shown | {"kind": "telegram"}))
        return
    print(qr_code(url))
    print(plain(f"Scan this with the phone, or open {url} there, and tap Start."))
    print(f"The link works once, within {duration_text(LINK_LIFE_S)}. Whoever uses it is {name}.")
    if phone := phones.read().phone_of(output.name, output.bot.id):
        print(plain(f"That phone then takes the place of {phone.person}'s."))
    if not output.carer:
        print("It will only get messages. To talk to the hub it needs carer = true in home.toml.")
    print(f"For the page and not Telegram, run `nudgehub pair {name} --role carer`.")
    if not is_listening(home.page.port):
        print("The hub is not running, so the bot will not answer yet. Start the hub in time.")
    if sys.stdout.isatty():
        _wait(phones, output, code, now)


def _wait(phones: Phones, output: Telegram, code: str, since: float) -> None:
    print("Waiting for the phone. Ctrl-C withdraws the link.")
    try:
        while invitation := phones.read().invitations.get(output.name):
            if invitation.made_at != since or not invitation.stands(time.time()):
                break
            time.sleep(0.5)
    finally:
        phones.withdraw(output.name, code)
    phone = phones.read().phone_of(output.name, output.bot.id)
    if phone is None or phone.paired_at < since:
        raise Mistake(
            f"The link ran out, or was replaced. Run `nudgehub pair {output.name}` again."
        )
    print(plain(f"{phone.person}'s phone has joined as {output.name}."))
