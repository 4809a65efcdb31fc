"""Notices that a change of a medicine's days or times leaves a skipped dose behind."""

from hub.authoring.medicines.facts import LOOK_AHEAD_S
from hub.authoring.turn import Turn
from hub.home.times import DAY_S
from hub.reports import dose_plan
from hub.store.recall import saved_state
from hub.triggers.book import Rule

_DAYS = int(2 * LOOK_AHEAD_S // DAY_S)


def caution(old: Rule, new: Rule, turn: Turn) -> str:
    """A sentence on the skipped doses to come whose place a new dose takes. Empty if none."""
    record = turn.dose_record(turn.now, turn.now + LOOK_AHEAD_S)
    held = [
        entry.due_at.astimezone(turn.home.timezone)
        for entry in record
        if entry.rule == old.name and entry.outcome == "skipped" and not entry.left_out
        if entry.due_at.timestamp() > turn.now
    ]
    if not (held and new.when):
        return ""
    before, after = (
        [dose.at for dose in dose_plan.of_new_rule(rule, turn.home, turn.now, _DAYS).doses]
        for rule in (old, new)
    )
    plan = dose_plan.of_stored_rule(new, turn.book, saved_state(turn.folder), turn.now, _DAYS)
    added = {dose.at for dose in plan.doses}.difference(before)
    for due in sorted(set(held).intersection(before).difference(after)):
        if added and (nearest := min(after, key=lambda at: abs(at - due), default=due)) in added:
            return turn.wording("medicine_talk.hold_is_lost", held=due, at=nearest)
    return ""
