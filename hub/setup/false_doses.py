"""Takes back a dose that the hub has noted only because somebody was setting it up.

A sensor's test never counts. This is for an opening between tests, as when the box is filled.
"""

import time

from hub.authoring.medicines.core_commands import command_to_take_back
from hub.messages.commands import Command
from hub.messages.doses import DoseEntry
from hub.setup import second_dose
from hub.setup.session import Session
from hub.store.history import MOVED_AT_MOST_S, Past
from hub.store.rulebook import open_book


def ask_about_new_ones(session: Session) -> None:
    """Ask about each dose that a sensor or a Done button has settled since setup last asked."""
    if not session.has_home or not any(r.is_dose for r in open_book(session.folder).rules.values()):
        return
    console = session.console
    while entries := _settled_by_sensors(session):
        entry = entries[0]
        who = session.home.resident or console.text_of("false_dose.resident")
        console.say(f"false_dose.by_{entry.how}", at=entry.at, medicine=entry.medicine)
        try:
            is_real = console.confirm("false_dose.really", True, who=who)
        except (KeyboardInterrupt, EOFError):
            for each in entries:
                session.doses_asked_about.add((each.id, each.at))
                console.say("false_dose.stands", medicine=each.medicine, rule=each.rule)
            raise
        session.doses_asked_about.add((entry.id, entry.at))
        if not is_real:
            _take_back(session, entry)


def _settled_by_sensors(session: Session) -> list[DoseEntry]:
    session.hub.flush()
    now = time.time()
    return [
        entry
        for entry in Past(session.folder).doses(now - MOVED_AT_MOST_S, now + MOVED_AT_MOST_S)
        if entry.outcome == "taken" and entry.how in ("pillbox", "button")
        if entry.at and entry.at.timestamp() >= int(session.began_at)
        if (entry.id, entry.at) not in session.doses_asked_about
    ]


def _take_back(session: Session, entry: DoseEntry) -> None:
    """The dose is then owed again, so the opening for it gets no warning of a second dose."""
    console, hub = session.console, session.hub
    if not hub.command(command_to_take_back(entry)).ok:
        console.say("false_dose.stands", medicine=entry.medicine, rule=entry.rule)
        return
    view = hub.view()
    if view and any(nudge.rule == second_dose.RULE for nudge in view.nudges):
        hub.command(Command("done", rule=second_dose.RULE))
    console.say("false_dose.taken_back", medicine=entry.medicine)
