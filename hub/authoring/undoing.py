"""Takes back changes to rules, and says what each medicine among them is back to."""

from collections.abc import Sequence
from dataclasses import replace

from hub.authoring.rule_changes import Revision
from hub.authoring.turn import Turn
from hub.messages.commands import Answer
from hub.triggers.book import load_rule


def undo_changes(revisions: Sequence[Revision], turn: Turn) -> Answer:
    before = turn.rules
    cautions = {x.rule: _cautions(x, turn) for x in reversed(revisions)}
    for revision in reversed(revisions):
        turn.changes.undo(revision)
    after = replace(turn).rules  # A copy of the turn reads the files afresh.
    told = []
    for name in dict.fromkeys(revision.rule for revision in revisions):
        if (rule := after.get(name)) and rule.medicine:
            text = turn.joined(*turn.describer.steps(rule))
            today = rule.medicine.as_on(turn.local.date())
            told.append(turn.words("medicine_restored", name=today.name, text=text))
            told += cautions[name]
        elif not rule and (gone := before.get(name)) and gone.medicine:
            told.append(turn.words("medicine_taken_off", name=gone.medicine.name))
        else:
            told.append(turn.words("restored"))
    return Answer("done", turn.joined(*dict.fromkeys(told)))


def _cautions(revision: Revision, turn: Turn) -> list[str]:
    """Going back is a change like any other, since a dose may have been taken meanwhile."""
    now = turn.rules.get(revision.rule)
    if not (now and now.medicine and revision.text_before):
        return []
    old, _ = load_rule(now.name, now.file, revision.text_before, turn.home)
    return turn.cautions(old) if old else []
