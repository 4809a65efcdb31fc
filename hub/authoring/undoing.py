"""Takes back changes to rules, and says what each medicine among them is back to."""

from collections.abc import Sequence
from dataclasses import replace

from hub.authoring.rule_changes import Revision
from hub.authoring.turn import Turn
from hub.messages.commands import Answer


def undo_changes(revisions: Sequence[Revision], turn: Turn) -> Answer:
    before = turn.rules
    for revision in reversed(revisions):
        turn.changes.undo(revision)
    after = replace(turn).rules  # A copy of the turn reads the files afresh.
    told = []
    for name in dict.fromkeys(revision.rule for revision in revisions):
        if (rule := after.get(name)) and rule.medicine:
            text = turn.joined(*turn.describer.steps(rule))
            today = rule.medicine.as_on(turn.local.date())
            told.append(turn.words("medicine_restored", name=today.name, text=text))
        elif not rule and (gone := before.get(name)) and gone.medicine:
            told.append(turn.words("medicine_taken_off", name=gone.medicine.name))
        else:
            told.append(turn.words("restored"))
    return Answer("done", turn.joined(*dict.fromkeys(told)))
