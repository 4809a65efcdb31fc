"""The page: on the resident's tablet, and on a carer's phone."""

import time

from hub.home import keys
from hub.page.callers import Audience
from hub.page.invitation import has_paired, is_open, page_address, qr_code
from hub.page.pairings import Pairings
from hub.setup.session import Session
from hub.store.proof import untested_outputs


def note_if_ticked(session: Session) -> None:
    """A tablet that was ticked is untested until it is paired."""
    if "tablet" in (session.home_has or ()):
        is_paired = Pairings(session.folder).read().has_residents_tablet
        session.note_output_test("tablet", has_passed=is_paired)


def run(session: Session) -> None:
    console, pairings = session.console, Pairings(session.folder)
    note_if_ticked(session)
    if session.home_has is not None:
        if "tablet" not in session.home_has:
            console.say("tablet.none")
            return
        _pair(session, pairings, "resident")
        if pairings.read().has_residents_tablet:
            console.say("tablet.more")
            return
    console.say("tablet.why")
    while True:
        if paired := [tablet.name for tablet in pairings.read().tablets]:
            console.say("tablet.paired_so_far", names=paired)
        has_wall = pairings.read().has_residents_tablet
        options = ("done", "resident", "carer") if has_wall else ("resident", "carer", "done")
        is_missed = not has_wall and "tablet" in untested_outputs(session.folder)
        choice = console.menu("tablet.menu", *options, *(["none"] if is_missed else []))
        if choice == "none":
            session.note_output_test("tablet", has_passed=True)
        if choice in ("done", "none"):
            return
        _pair(session, pairings, "carer" if choice == "carer" else "resident")
        if session.is_first_pass and pairings.read().has_residents_tablet:
            console.say("tablet.more")
            return


def _pair(session: Session, pairings: Pairings, role: Audience) -> None:
    console, home = session.console, session.home
    name = None
    if role == "carer":  # What she does on the page is recorded under this name.
        usual = console.words.person(home.carers[0]) if home.carers else None
        name = console.ask("phone.name", keys.short_text, usual)
    session.hub.ensure(console)
    now, page = time.time(), page_address(home)
    name, code = pairings.offer(name, now, role)
    try:
        print(qr_code(f"{page}#pair={code}"))
        spaced = f"{code[:4]} {code[4:]}"
        console.wait("tablet.scan", lambda: not is_open(pairings, now), page=page, code=spaced)
    finally:
        pairings.withdraw(code)
    console.say("tablet.paired" if has_paired(pairings, name, now) else "tablet.not_paired")
    if pairings.read().has_residents_tablet:
        session.note_output_test("tablet", has_passed=True)
