"""The last step: what this home can and cannot notice, and the resident's sheet."""

from collections.abc import Iterator
from dataclasses import replace

from hub.core.activities.coverage import abilities
from hub.core.watch.advice import can_notice_stillness, unseen_rooms
from hub.home.folder import APPLIANCE_HOME, Folder, write_whole
from hub.home.model import Home
from hub.messages.phrase import phrase
from hub.messages.view import View
from hub.page.invitation import page_address
from hub.page.pairings import Pairings
from hub.reports.describe import Describer
from hub.reports.resident_sheet import ResidentSheet
from hub.reports.verdict import Reason, judge
from hub.setup import second_dose, uses
from hub.setup.console import Console
from hub.setup.session import Session
from hub.store.in_force import rules_in_force
from hub.store.postponed import would_die_unnoticed
from hub.store.proof import Proof, proof_of, untested_outputs
from hub.store.rulebook import open_book
from hub.triggers.book import Escalation, Rule
from hub.triggers.watch import STILLNESS, STOVE, stoves_in

SHEET = "resident-sheet.html"


def run(session: Session) -> None:
    console, folder = session.console, session.folder
    session.hub.ensure(console)
    book, view = open_book(folder), session.hub.view()
    if "speaker" not in session.steps_done:
        session.note_output_test("speaker", has_passed=False)
    proof = current_proof(session)
    real = proof.proved
    running = rules_in_force(book, real, view)
    paired = Pairings(folder).read()
    write_whole(folder.root / SHEET, _sheet_of(folder).html())
    console.say("summary.print", file=folder.root / SHEET)
    if any(device.role == "carer" for device in paired.tablets):
        console.say("summary.print_from_phone", page=page_address(book.home))
    print()
    console.say("summary.can")
    _show_list(console, _can(console, proof, running))
    if proof.connected.sensors:
        print()
        console.say("summary.sensors")
        _show_list(console, uses.what_each_does(session, proof, running))
    print()
    console.say("summary.rehearse" if proof.reaches_a_carer else "summary.again")
    print()
    console.say("summary.cannot")  # Last, so that it stays on the screen.
    _show_list(console, _cannot(session, proof, running, view))
    session.has_shown_summary = True


def current_proof(session: Session) -> Proof:
    """Sensors that have been set off since their test are noted as tested, for good."""
    session.hub.flush()
    is_missed = "tablet" in untested_outputs(session.folder)
    if is_missed and Pairings(session.folder).read().has_residents_tablet:
        session.note_output_test("tablet", has_passed=True)
    proof = proof_of(session.folder, session.home)
    for name in session.untested_since.keys() & proof.proved.sensors.keys():
        session.note_test(name, has_passed=True)
    return proof


def gaps_in_the_alarms(session: Session, proof: Proof) -> Iterator[str]:
    """Why an alarm might reach nobody. No run of setup ends without saying these."""
    console = session.console
    if not proof.connected.reaches_a_carer_outside:
        yield console.text_of("summary.no_carer")
    yield from map(console.words.say, proof.doubts)


def refresh_sheet(session: Session) -> None:
    """Once there is a sheet, keep it true, and say when it has to be printed again."""
    file = session.folder.root / SHEET
    if file.exists() and (html := _sheet_of(session.folder).html()).encode() != file.read_bytes():
        write_whole(file, html)
        session.console.say("summary.sheet_changed", file=file)


def _sheet_of(folder: Folder) -> ResidentSheet:
    return ResidentSheet(folder, has_tablet=Pairings(folder).read().has_residents_tablet)


def _show_list(console: Console, lines: Iterator[str]) -> None:
    for line in list(lines) or [console.text_of("summary.nothing_yet")]:
        console.show(f"  - {line}")


def _can(console: Console, proof: Proof, running: list[Rule]) -> Iterator[str]:
    real = proof.proved
    noticed, describer = abilities(real), Describer(proof.connected, console.words)
    if sentences := [console.words.say(each) for each in (noticed.can, noticed.roughly) if each]:
        yield console.text_of("summary.noticed", noticed=" ".join(sentences))
    for rule in running:
        if rule.name == STILLNESS and can_notice_stillness(real):
            yield _with_call(console, console.text_of("summary.watch"), proof, rule)
        elif rule.name == STOVE and stoves_in(real):
            yield _with_call(console, console.text_of("summary.watch_stove"), proof, rule)
        elif rule.alarm:
            yield _with_call(console, rule.title, proof, rule)
        elif not rule.is_declared:
            line = describer.line(rule)
            if rule.name == second_dose.RULE:  # Its condition, spelt out, cannot be followed.
                line = console.text_of("summary.second_dose", say=describer.message(rule))
            is_told = rule.is_safety_critical or _meant_call(proof, rule)
            yield _with_call(console, line, proof, rule) if is_told else line
    if any(sensor.means == "help" for sensor in real.sensors.values()):
        carers = Rule("", "", to=real.carers_or_stand_ins)
        line = console.text_of("summary.help_button")
        yield _with_call(console, line, proof, carers)


def _meant_call(proof: Proof, rule: Rule) -> Escalation | None:
    """Whom the hub rings first, even on a phone that has not passed its test."""
    return replace(proof, untested_phones=[]).first_call_outside(rule)


def _with_call(console: Console, line: str, proof: Proof, rule: Rule) -> str:
    """A line of the summary, and under it who outside the house hears of that, and when."""
    call = proof.first_call_outside(rule)
    if call is None and (meant := _meant_call(proof, rule)):
        return console.text_of("summary.may_not_arrive", line=line, names=meant.to)
    if call is None:
        return console.text_of("summary.tells_nobody", line=line)
    key = "summary.then_tells" if call.after else "summary.tells"
    return console.text_of(key, line=line, seconds=call.after, names=call.to)


def _cannot(
    session: Session, proof: Proof, running: list[Rule], view: View | None
) -> Iterator[str]:
    """What endangers the resident most comes first."""
    real = proof.proved
    console, noticed = session.console, abilities(real)
    yield from gaps_in_the_alarms(session, proof)
    yield from (reason.line(console.words) for reason in _switched_off(session.home, view))
    yield from _left_undone(session, real, running)
    names = {rule.name for rule in running}
    if STILLNESS in names and can_notice_stillness(real):
        yield from _blind_spots(console, real)
        if not _sheet_of(session.folder).ways_to_answer_the_watch():
            yield console.text_of("summary.cannot_answer_watch")
    else:
        yield console.text_of("summary.no_watch")
    if second_dose.BOX in real.sensors and second_dose.RULE not in names:
        yield console.text_of("summary.no_second_dose_warning")
    yield from _missing_sensors(console, session.home, proof.connected, view)
    yield from uses.what_each_lacks(session, real, running)
    yield console.text_of("summary.never")
    yield from map(console.words.say, filter(None, (noticed.cannot, noticed.doubt)))
    if noticed.best_sensor:
        yield console.words.say(noticed.best_sensor)


def _left_undone(session: Session, real: Home, running: list[Rule]) -> Iterator[str]:
    console = session.console
    if would_die_unnoticed(real, session.folder.state):
        yield console.text_of("summary.dies_unnoticed")
    if session.folder.root != APPLIANCE_HOME:
        yield console.text_of("summary.on_a_laptop")
    if not real.emergency_number:
        yield console.text_of("summary.no_number")
    if str(real.timezone) in ("UTC", "Etc/UTC"):
        yield console.text_of("summary.clock_is_utc")
    if not uses.has_way_to_answer(session, real):
        yield console.text_of("summary.no_way_to_answer")
    if not any(rule.medicine for rule in running):
        yield console.text_of("summary.no_medicine")


def _switched_off(home: Home, view: View | None) -> list[Reason]:
    """In a home in use: away, quiet, paused warnings, and the hub's own troubles."""
    told_already = (phrase("notice.nobody_outside"), phrase("silence.unwatched"))
    return [
        reason
        for reason in (judge(home, view).reasons if view else ())
        if reason.topic in ("away", "quiet", "paused", "hub") and reason.text not in told_already
    ]


def _missing_sensors(console: Console, home: Home, real: Home, view: View | None) -> Iterator[str]:
    if not any(s.kind == "alarm" for s in real.sensors.values()):
        yield console.text_of("summary.no_detector")
    if not any(s.appliance == "stove" for s in real.sensors.values()):
        yield console.text_of("summary.no_stove")
    if placeholders := [name for name in home.sensors if name not in real.sensors]:
        yield console.text_of("summary.unconnected", names=placeholders)
    # A door that was shut before a restart has no value until it reports, and that is no fault.
    heard = (s for s in (view.sensors if view else ()) if s.value is not None or s.is_unconfirmed)
    has_value = {sensor.name.partition(".")[0] for sensor in heard}
    if silent := [n for n, s in real.sensors.items() if s.kind != "button" and n not in has_value]:
        yield console.text_of("summary.silent", names=silent)


def _blind_spots(console: Console, real: Home) -> Iterator[str]:
    if not real.outside_doors:
        yield console.text_of("summary.no_door")
    if real.pets:
        yield console.text_of("summary.pets")
    elif rooms := unseen_rooms(real):
        yield console.text_of("summary.unseen_rooms", rooms=rooms)
