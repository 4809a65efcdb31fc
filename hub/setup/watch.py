"""The watch: whether this home is to have it."""

from hub.core.watch.advice import can_notice_stillness
from hub.home.settings_edits import without_table
from hub.setup.session import Session
from hub.store.unheard import connected_only


def run(session: Session) -> None:
    console, home = session.console, session.home
    console.say("watch.why")
    if not can_notice_stillness(connected_only(session.folder, home)):
        console.say("watch.blind")
    elif not home.reaches_a_carer_outside:
        console.say("watch.no_phone")
    if session.is_first_pass and home.watch is not None:
        console.say("watch.is_on")
    elif console.confirm("watch.wanted", home.watch is not None):
        if home.watch is None:
            session.set(("watch",), {})
    elif home.watch is not None:
        session.save(without_table(session.folder.settings_text(), ("watch",)))
