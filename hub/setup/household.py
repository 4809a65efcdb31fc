"""The first step: language, who lives here, what the home has, its clock and the number to ring."""

import unicodedata
from datetime import datetime

from hub.home import keys
from hub.home.model import HOUR, LANGUAGES, Home, read_phone_number, read_zone
from hub.home.problems import Mistake
from hub.home.settings import read_home
from hub.home.times import clock_text, read_clock
from hub.language import Wording
from hub.setup import listening
from hub.setup.console import Console
from hub.setup.places import country_of, emergency_number_in, read_place
from hub.setup.session import Session
from hub.setup.starter import starter_rules, starter_text, write_home
from hub.store.rulebook import open_book


def run(session: Session) -> None:
    console = session.console
    home = session.home if session.has_home else read_home(starter_text())[0]
    languages = {code: Wording(code)("setup.household.own_language") for code in LANGUAGES}
    language = console.choose("household.language", languages, home.language)
    console.words = Wording(home, "carer", language=language)
    resident = console.ask("household.resident", keys.short_text, home.resident)
    ticked = _checklist(console, home) if session.is_first_pass else None
    answers = {
        "language": language,
        "resident": resident,
        "pets": console.confirm("household.pets", home.pets) if ticked is None else "pet" in ticked,
        "timezone": (zone := _ask_zone(console, str(home.timezone))),
    }
    bedtime = _ask_bedtime(session, home.times.bedtime)
    answers["emergency_number"] = _ask_number(console, home, zone)
    changed = {
        name: answer if isinstance(answer, bool) else str(answer)
        for name, answer in answers.items()
        if str(answer) != str(getattr(home, name))
    }
    is_new = not session.has_home
    if is_new:
        write_home(session.folder)
    session.set((), changed)
    if "timezone" in changed and not is_new:
        _say_that_doses_move(session)
    if ticked is not None:
        session.note_checklist(ticked)
    if bedtime is not None and bedtime != home.times.bedtime:
        _move_bedtime(session, bedtime)
    if is_new:
        starter_rules(session.folder, session.home)


def _say_that_doses_move(session: Session) -> None:
    rules = open_book(session.folder).rules.values()
    if any(rule.medicine and not rule.paused for rule in rules):
        session.console.say("household.doses_move")


def _checklist(console: Console, home: Home) -> list[str]:
    """On the first pass one checklist settles which later questions are worth asking."""
    things = ("pet", "tablet", *(["wires"] if listening.pin_board() else []))
    labels = {thing: console.text_of(f"household.has.{thing}") for thing in things}
    ticked = ["wires", "pet"] if home.pets else ["wires"]
    return console.tick("household.has.question", labels, ticked)


def _ask_bedtime(session: Session, usual: int) -> int | None:
    """The first pass only says it. A bedtime dose is read back with its time before it is saved."""
    if session.is_first_pass:
        session.console.say("household.usual_bedtime", at=clock_text(usual))
        return None
    return session.console.ask("household.bedtime", _read_bedtime, clock_text(usual))


def _read_bedtime(typed: str) -> int:
    """A time by day is refused, since "10:30" most likely means the evening."""
    second = read_clock(unicodedata.normalize("NFKC", typed))
    if 4 * HOUR < second < 17 * HOUR:
        raise Mistake("that is no bedtime.")
    return second


def _move_bedtime(session: Session, bedtime: int) -> None:
    """Quiet hours that began at the old bedtime begin at the new one."""
    home = session.home
    session.set(("times",), {"bedtime": clock_text(bedtime)})
    if (quiet := home.quiet_hours) and quiet.start == home.times.bedtime:
        session.set((), {"quiet_hours": f"{clock_text(bedtime)}-{clock_text(quiet.end)}"})


def _ask_zone(console: Console, present: str) -> str:
    def read(typed: str) -> list[str]:
        return [present] if typed == present else read_place(typed)

    zone, *others = console.ask("household.place", read, present) or [present]
    if others:
        zone = console.choose("household.which_zone", {each: each for each in (zone, *others)})
    console.say("household.clock", zone=zone, now=datetime.now(read_zone(zone)))
    return zone


def _ask_number(console: Console, home: Home, zone: str) -> str | None:
    """After a move to another country, Enter gives that country's number if we know it."""
    old, usual = home.emergency_number, emergency_number_in(zone)
    if usual and not old:
        console.say("household.usual_number", number=usual)
        return usual
    if not old or country_of(zone) == country_of(str(home.timezone)) or old == usual:
        return console.ask("household.number", _read_number, old)
    console.say("household.other_country", number=old)
    return console.ask("household.number", _read_number, usual or old)


def _read_number(typed: str) -> str:
    """A phone number, which a Japanese keyboard may have typed in wide digits."""
    return read_phone_number(unicodedata.normalize("NFKC", typed).replace("ー", "-"))
