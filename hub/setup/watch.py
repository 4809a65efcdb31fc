"""The watch: whether this home is to have it."""

from dataclasses import replace

from hub.core.evidence import Source
from hub.core.evidence import sources_in as sensors_that_notice_people
from hub.home.settings_edits import without_table
from hub.home.watch import Watch
from hub.setup.session import Session
from hub.store.unheard import connected_only


def run(session: Session) -> None:
    console, home = session.console, session.home
    console.say("watch.why")
    real = replace(connected_only(session.folder, home), watch=Watch())
    can_see = set(sensors_that_notice_people(real).values()) - {Source.OUTSIDE_DOOR}
    if not can_see:
        console.say("watch.blind")
    elif not home.reaches_a_carer_outside:
        console.say("watch.no_phone")
    if console.confirm("watch.wanted", home.watch is not None):
        if home.watch is None:
            session.set(("watch",), {})
    elif home.watch is not None:
        session.save(without_table(session.folder.settings_text(), ("watch",)))
