"""Medicines, each read from its label and read back, in the same conversation as `chat`."""

import time

from hub.authoring.assistant import Assistant
from hub.messages.commands import TERMINAL
from hub.reports.describe import Describer
from hub.services.link import HubLink
from hub.setup import second_dose
from hub.setup.session import Session
from hub.store.rulebook import open_book


def run(session: Session) -> None:
    has_any = _list_medicines(session)
    try:
        if not has_any or session.console.confirm("medicines.change", False):
            _take_labels(session)
    finally:  # Also after Ctrl-C, since each medicine is saved as it is confirmed.
        second_dose.fit_to_medicines(session)


def _take_labels(session: Session) -> None:
    console = session.console
    session.hub.ensure(console)
    assistant = Assistant(session.folder, HubLink(session.folder), lasting=False)
    console.say("medicines.how")
    is_asking = False
    while True:
        if text := console.line():
            answer = assistant.answer("terminal", text, time.time(), TERMINAL)
            console.show(answer.reply)
            is_asking = answer.status == "ask"
            if not is_asking:
                console.say("medicines.next")
        elif not is_asking or console.confirm("medicines.leave_unsaved", False):
            break
    _list_medicines(session)


def _list_medicines(session: Session) -> bool:
    """Show each medicine that is switched on, as it is stored. Returns whether there is any."""
    console, book, view = session.console, open_book(session.folder), session.hub.view()
    describer = Describer(book.home, console.words)
    is_paused = {rule.name: rule.status == "paused" for rule in view.rules} if view else {}
    medicines = [
        rule
        for rule in book.rules.values()
        if rule.medicine and not is_paused.get(rule.name, rule.paused)
    ]
    if medicines:
        console.say("medicines.stored")
    for rule in medicines:
        console.show(f"  {describer.rule(rule)}")
    return bool(medicines)
