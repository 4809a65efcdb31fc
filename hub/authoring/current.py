"""Which rules are current, which have ended, and which came with the hub."""

from datetime import date

from hub.authoring.turn import Turn
from hub.home.folder import bundled
from hub.triggers.book import Rule


def current_rules(turn: Turn) -> list[Rule]:
    """The person's own first, and none that is finished."""
    retired = {rule.name for rule in turn.status.view.rules if rule.status == "retired"}
    return sorted((x for x in turn.rules.values() if x.name not in retired), key=is_starter)


def is_starter(rule: Rule) -> bool:
    """One that came with the hub, and that nobody asked for."""
    return rule.is_declared or (bundled("rules") / rule.file).is_file()


def has_ended(rule: Rule, turn: Turn) -> bool:
    """Whether a rule is a medicine that was stopped, or whose course is over."""
    if not rule.medicine:
        return False
    today = turn.local.date()
    view = next((view for view in turn.status.view.rules if view.name == rule.name), None)
    if (rule.end_date or date.max) < today or (view and view.status == "retired"):
        return True
    last_days = (dose.date or dose.end_date or date.max for dose in rule.medicine.doses)
    is_used_up = view is not None and view.left == 0
    return not rule.medicine.as_needed and (is_used_up or all(day < today for day in last_days))
