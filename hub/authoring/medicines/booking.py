"""Foresees which dose a report will be recorded as, so that a carer can check that first."""

from dataclasses import replace

from hub.authoring.medicines.core_commands import fits_no_dose
from hub.authoring.turn import Turn
from hub.messages.commands import Command
from hub.reports.agenda import Agenda
from hub.store.recall import saved_state


def spelt_out(command: Command, turn: Turn) -> Command:
    """A report of a dose that is not being asked for, with the dose that the core will choose."""
    rule = turn.rules.get(command.rule or "")
    is_report = command.do == "done" or command.outcome == "taken"
    if not (rule and rule.medicine and is_report) or command.due:
        return command
    turn.command(Command("flush"))
    agenda = Agenda(turn.book, saved_state(turn.folder), turn.now)
    asked = agenda.open_nudge(rule.name)
    effects = agenda.suppose(command)
    if any(fits_no_dose(reply) for _, reply in effects.replies):
        return replace(command, do="correct", outcome="extra")
    doses = (x for x in effects.doses if x.rule == rule.name and x.outcome == "taken")
    dose = next(doses, None)
    if dose is None or dose.as_needed or (asked and dose.nudge == asked.id):
        return command
    if dose.is_extra:
        return replace(command, do="correct", outcome="extra")
    return replace(command, do="correct", outcome="taken", due=dose.due_at)
