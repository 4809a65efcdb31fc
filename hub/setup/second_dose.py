"""The starter's warning that the pillbox is opened again: on wherever the medicines allow it."""

from hub.home.rule_files import UNUSED, removed_files
from hub.setup import placeholders
from hub.setup.session import Session
from hub.store import rule_writer
from hub.store.in_force import rules_in_force
from hub.store.rulebook import open_book

RULE = "already_taken"
BOX = "pillbox"


def fit_to_medicines(session: Session) -> None:
    """Switch the warning on, unless a dose as needed would set it off. Else put it away."""
    folder, home = session.folder, session.home
    book = open_book(folder)
    running = rules_in_force(book, home, session.hub.view())
    from_box = [r for r in running if r.medicine and r.done_by and r.done_by.subject == BOX]
    is_running = any(rule.name == RULE for rule in running)
    if from_box and not any(rule.medicine and rule.medicine.as_needed for rule in from_box):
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
