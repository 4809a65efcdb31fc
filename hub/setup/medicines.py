"""Medicines, each read from its label and read back, in the same conversation as `chat`."""

import time

from hub.authoring import gate
from hub.authoring.assistant import Assistant
from hub.authoring.directions.recognition import Request
from hub.authoring.medicines import pillbox
from hub.authoring.medicines.new_medicine import request_of
from hub.authoring.state import Offer
from hub.messages.commands import TERMINAL
from hub.reports.describe import Describer
from hub.services.link import HubLink
from hub.setup import second_dose, uses
from hub.setup.session import Session
from hub.store.rulebook import open_book
from hub.store.unheard import connected_only


def run(session: Session) -> None:
    has_any = _list_medicines(session)
    try:
        if not has_any or session.console.confirm("medicines.change", False):
            _take_labels(session, has_any=has_any)
    finally:  # Also after Ctrl-C, since each medicine is saved as it is confirmed.
        second_dose.fit_to_medicines(session)


def _take_labels(session: Session, *, has_any: bool) -> None:
    console = session.console
    session.hub.ensure(console)
    assistant = Assistant(session.folder, HubLink(session.folder), lasting=False)
    if not has_any and second_dose.BOX in connected_only(session.folder, session.home).sensors:
        console.say("medicines.fill_first")
    console.say("medicines.how")
    is_asking = False
    typed_too_soon: list[str] = []  # Labels that wait for the pillbox question to be answered.
    while True:
        was_about_box = assistant.asks_about_pillbox("terminal", time.time())
        is_free = not (was_about_box or is_asking)
        text = typed_too_soon.pop(0) if typed_too_soon and is_free else console.line()
        if text and was_about_box and request_of(text) is Request.LABEL:
            typed_too_soon.append(text)
            console.say("medicines.is_it_boxed")
        elif text:
            now = time.time()
            answer = assistant.answer("terminal", text, now, TERMINAL)
            console.show(_with_warning(session, answer.reply, assistant.offers("terminal", now)))
            if was_about_box and answer.status == "done":  # It is not kept in the pillbox.
                _warn_if_nothing_answers(session)
            is_asking = answer.status == "ask"
            if not (is_asking or assistant.asks_about_pillbox("terminal", now)):
                console.say("medicines.next")
        elif assistant.asks_about_pillbox("terminal", time.time()):
            console.say("medicines.is_it_boxed")
        elif not is_asking or console.confirm("medicines.leave_unsaved", False):
            break
    _list_medicines(session)


def _warn_if_nothing_answers(session: Session) -> None:
    if not uses.has_way_to_answer(session, connected_only(session.folder, session.home)):
        session.console.say("medicines.cannot_confirm")


def _with_warning(session: Session, reply: str, offers: tuple[Offer, ...]) -> str:
    """A read-back. If nothing could confirm its doses, a warning comes before its question."""
    home = session.home
    real = connected_only(session.folder, home)
    rules = (gate.admit(offer, home) for offer in offers)
    unseen = any(
        rule.medicine and rule.medicine.doses
        for rule in rules
        if not (rule.done_by and rule.done_by.subject in real.sensors)
        if not pillbox.is_to_be_asked_about(rule, real)
    )
    if not unseen or uses.has_way_to_answer(session, real):
        return reply
    told, _, question = reply.rpartition("\n")
    key = "cannot_confirm" if home.reaches_a_carer_outside else "cannot_confirm_no_phone"
    return "\n".join((told, session.console.text_of(f"medicines.{key}"), question))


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
