"""The command that takes a pause, a resume, a time away or a quiet time back, for "undo"."""

from datetime import datetime
from math import ceil

from hub.messages.commands import Command
from hub.messages.view import View

# After one of these, "undo" is about it, and never about a dose that was noted before.
SWITCHING_VERBS = ("pause", "resume", "flag", "quiet", "snooze", "tell")


def opposite_of(command: Command, before: View, now: float) -> Command | None:
    """What puts things as they were `before` a command. None if that is not known."""

    def left_s(until: datetime | None) -> int | None:
        return max(1, ceil(until.timestamp() - now)) if until else None

    if command.do == "flag" and command.flag == "away":
        return Command("flag", flag="away", on=before.away, seconds=left_s(before.away_until))
    if command.do == "quiet":
        until = before.quiet_until if before.quiet_by_hand else None
        return Command("quiet", on=before.quiet_by_hand, seconds=left_s(until))
    rule = next((rule for rule in before.rules if rule.name == command.rule), None)
    if rule is None or command.do not in ("pause", "resume"):
        return None
    if rule.status == "paused":
        return Command("pause", rule=rule.name, seconds=left_s(rule.paused_until))
    return Command("resume", rule=rule.name) if command.do == "pause" else None
