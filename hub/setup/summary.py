"""The last step: what this home can and cannot notice, and the resident's sheet."""

from collections.abc import Iterator

from hub.core.activities import abilities
from hub.core.watch.advice import what_the_watch_lacks
from hub.home.folder import write_whole
from hub.home.model import Home
from hub.messages.view import View
from hub.page.invitation import page_address
from hub.page.pairings import Pairings
from hub.reports.describe import Describer
from hub.reports.resident_sheet import ResidentSheet
from hub.setup.console import Console
from hub.setup.session import Session
from hub.store.postponed import would_die_unnoticed
from hub.store.rulebook import open_book
from hub.store.unheard import connected_only, sensors_of
from hub.triggers.book import Book, Rule

SHEET = "resident-sheet.html"


def run(session: Session) -> None:
    console, folder = session.console, session.folder
    session.hub.ensure(console)
    book, view = open_book(folder), session.hub.view()
    real = connected_only(folder, book.home)
    running = _running_rules(book, real, view)
    console.say("summary.can")
    _show_list(console, _can(console, real, running))
    console.say("summary.cannot")
    _show_list(console, _cannot(session, book.home, real, view))
    sheet = ResidentSheet(folder, has_tablet=Pairings(folder).read().has_residents_tablet)
    write_whole(folder.root / SHEET, sheet.html())
    print()
    console.show(sheet.text())
    print()
    console.say("summary.print", file=folder.root / SHEET, page=page_address(book.home))
    console.say("summary.rehearse" if real.reaches_a_carer_outside else "summary.again")


def _running_rules(book: Book, real: Home, view: View | None) -> list[Rule]:
    """The rules that are switched on, and have every sensor that they need. A dose needs none."""
    is_on = {rule.name: rule.status in ("on", "snoozed") for rule in view.rules} if view else {}
    return [
        rule
        for rule in book.rules.values()
        if is_on.get(rule.name, not rule.paused)
        if rule.medicine or sensors_of(rule, book.home) <= real.sensors.keys()
    ]


def _show_list(console: Console, lines: Iterator[str]) -> None:
    for line in list(lines) or [console.text_of("summary.nothing_yet")]:
        console.show(f"  - {line}")


def _can(console: Console, real: Home, running: list[Rule]) -> Iterator[str]:
    noticed, describer = abilities(real), Describer(real, console.words)
    yield from map(console.words.say, filter(None, (noticed.can, noticed.roughly)))
    if real.watch and not _is_blind(real):
        yield console.text_of("summary.watch")
    for rule in running:
        if rule.alarm:
            yield rule.title
        elif not rule.is_declared:
            yield describer.line(rule)
    if any(sensor.means == "help" for sensor in real.sensors.values()):
        yield console.text_of("summary.help_button")
    if real.reaches_a_carer_outside:
        yield console.text_of("summary.carers", names=real.carers_or_stand_ins)


def _cannot(session: Session, home: Home, real: Home, view: View | None) -> Iterator[str]:
    console, noticed = session.console, abilities(real)
    if not home.reaches_a_carer_outside:
        yield console.text_of("summary.no_carer")
    if "speaker" not in session.steps_done:
        yield console.text_of("summary.speaker_untried")
    has_button = any(sensor.means == "done" for sensor in real.sensors.values())
    if not (has_button or real.microphone or Pairings(session.folder).read().has_residents_tablet):
        yield console.text_of("summary.no_way_to_answer")
    if would_die_unnoticed(home, session.folder.state):
        yield console.text_of("summary.dies_unnoticed")
    yield from map(console.words.say, filter(None, (noticed.cannot, noticed.doubt)))
    if not real.watch or _is_blind(real):
        yield console.text_of("summary.no_watch")
    if not any(s.kind == "alarm" for s in real.sensors.values()):
        yield console.text_of("summary.no_detector")
    if not any(s.appliance == "stove" for s in real.sensors.values()):
        yield console.text_of("summary.no_stove")
    if placeholders := [name for name in home.sensors if name not in real.sensors]:
        yield console.text_of("summary.unconnected", names=placeholders)
    has_value = (
        {s.name.partition(".")[0] for s in view.sensors if s.value is not None} if view else ()
    )
    if silent := [n for n, s in real.sensors.items() if s.kind != "button" and n not in has_value]:
        yield console.text_of("summary.silent", names=silent)
    yield console.text_of("summary.never")
    if noticed.best_sensor:
        yield console.words.say(noticed.best_sensor)


def _is_blind(home: Home) -> bool:
    lack = what_the_watch_lacks(home)
    return lack is not None and lack.key == "watch.lacks.any"
