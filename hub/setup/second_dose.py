"""The starter's warning that the pillbox is opened again: on wherever the medicines allow it."""

import time
from itertools import pairwise

from hub.core import forecast
from hub.home.model import HOUR, Home
from hub.home.rule_files import UNUSED, removed_files
from hub.home.times import DAY_S
from hub.setup import placeholders
from hub.setup.session import Session
from hub.store import rule_writer
from hub.store.in_force import rules_in_force
from hub.store.rulebook import open_book
from hub.triggers.book import Rule

RULE = "already_taken"
BOX = "pillbox"
LEAST_GAP_S = 4 * HOUR  # The warning's 3 h, and the hour by which a dose may be early.
LOOK_AHEAD_S = 15 * DAY_S


def fit_to_medicines(session: Session) -> None:
    """Switch the warning on if no dose would set it off. Else put it away, so it is not listed."""
    folder, home = session.folder, session.home
    book = open_book(folder)
    running = rules_in_force(book, home, session.hub.view())
    from_box = [r for r in running if r.medicine and r.done_by and r.done_by.subject == BOX]
    is_running = any(rule.name == RULE for rule in running)
    if from_box and _are_far_apart(from_box, home):
        if RULE not in book.rules:
            waiting = removed_files(folder, UNUSED) | removed_files(folder, placeholders.STOPPED)
            if RULE not in waiting:
                return
            rule_writer.put_back(folder, waiting[RULE])
        elif is_running or not book.rules[RULE].paused:  # A carer may have paused it on purpose.
            return
        rule_writer.change(folder, RULE, {"paused": None}, home.language)
        session.console.say("medicines.second_dose_on")
    elif is_running and from_box:
        placeholders.put_rules_away(folder, [RULE], into=placeholders.STOPPED)
        session.console.say("summary.no_second_dose_warning")
    elif RULE in book.rules and book.rules[RULE].paused and not is_running:
        placeholders.put_rules_away(folder, [RULE])


def _are_far_apart(medicines: list[Rule], home: Home) -> bool:
    """Whether the clock tells all their doses, and those are together or well apart."""
    now, times = time.time(), set()
    for rule in medicines:
        assert rule.medicine
        doses = forecast.of_new_rule(rule, home, now, {}).sayings(until=now + LOOK_AHEAD_S)
        due = {round(dose.at) for dose in doses}
        if rule.medicine.as_needed or not due:
            return False
        times |= due
    return all(later - earlier >= LEAST_GAP_S for earlier, later in pairwise(sorted(times)))
