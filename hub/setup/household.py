"""The first step: the language, who lives here, pets, the number to ring and the time zone."""

import unicodedata
from datetime import datetime

from hub.home import keys
from hub.home.model import LANGUAGES, read_phone_number, read_zone
from hub.home.settings import read_home
from hub.language import Wording
from hub.setup.console import Console
from hub.setup.places import emergency_number_in, read_place
from hub.setup.session import Session
from hub.setup.starter import starter_rules, starter_text, write_home


def run(session: Session) -> None:
    console = session.console
    home = session.home if session.has_home else read_home(starter_text())[0]
    languages = {code: Wording(code)("setup.household.own_language") for code in LANGUAGES}
    language = console.choose("household.language", languages, home.language)
    console.words = Wording(home, "carer", language=language)
    answers = {
        "language": language,
        "resident": console.ask("household.resident", keys.short_text, home.resident),
        "pets": console.confirm("household.pets", home.pets),
        "timezone": (zone := _ask_zone(console, str(home.timezone))),
    }
    number = home.emergency_number or emergency_number_in(zone)
    if number and not home.emergency_number:
        console.say("household.usual_number", number=number)
    else:
        number = console.ask("household.number", _read_number, number)
    answers["emergency_number"] = number
    changed = {
        name: answer if isinstance(answer, bool) else str(answer)
        for name, answer in answers.items()
        if str(answer) != str(getattr(home, name))
    }
    is_new = not session.has_home
    if is_new:
        write_home(session.folder)
    session.set((), changed)
    if is_new:
        starter_rules(session.folder, session.home)


def _ask_zone(console: Console, present: str) -> str:
    def read(typed: str) -> list[str]:
        return [present] if typed == present else read_place(typed)

    zone, *others = console.ask("household.place", read, present) or [present]
    if others:
        zone = console.choose("household.which_zone", {each: each for each in (zone, *others)})
    console.say("household.clock", zone=zone, now=datetime.now(read_zone(zone)))
    return zone


def _read_number(typed: str) -> str:
    """A phone number, which a Japanese keyboard may have typed in wide digits."""
    return read_phone_number(unicodedata.normalize("NFKC", typed).replace("ー", "-"))
