"""Asks about a dose that the hub may have noted only because somebody was setting it up.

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
            is_real = console.yes_or_no("false_dose.really", who=who)
        except (KeyboardInterrupt, EOFError):
            for each in entries:
                session.doses_asked_about.add((each.id, each.at))
                _say_how_it_stands(session, each)
            raise
        session.doses_asked_about.add((entry.id, entry.at))
        if not is_real:
            _take_back(session, entry)
        elif entry.doubt:
            _confirm(session, entry)


def _say_how_it_stands(session: Session, entry: DoseEntry) -> None:
    key = "false_dose.unsure" if entry.doubt else "false_dose.stands"
    session.console.say(key, medicine=entry.medicine, rule=entry.rule)


def _confirm(session: Session, entry: DoseEntry) -> None:
    """The carer's word ends the doubt, so the resident is not asked about the dose."""
    command = Command("correct", rule=entry.rule, outcome="taken", due=entry.due_at)
    if not session.hub.command(command).ok:
        _say_how_it_stands(session, entry)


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
        _say_how_it_stands(session, entry)
        return
    view = hub.view()
    if view and any(nudge.rule == second_dose.RULE for nudge in view.nudges):
        hub.command(Command("done", rule=second_dose.RULE))
    console.say("false_dose.taken_back", medicine=entry.medicine)
