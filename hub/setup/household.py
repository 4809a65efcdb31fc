"""The first step: the language, who lives here, pets, the number to ring and the time zone."""

import unicodedata

from hub.home import keys
from hub.home.model import LANGUAGES, read_phone_number, read_zone
from hub.home.settings import read_home
from hub.language import Wording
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
        "emergency_number": console.ask("household.number", _read_number, home.emergency_number),
        "timezone": console.ask("household.zone", read_zone, str(home.timezone)),
    }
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


def _read_number(typed: str) -> str:
    """A phone number, which a Japanese keyboard may have typed in wide digits."""
    return read_phone_number(unicodedata.normalize("NFKC", typed).replace("ー", "-"))
