"""A change in a few words: for the carer who is to confirm it, and then for the other carers."""

from collections.abc import Collection, Iterable

from hub.authoring.medicines.facts import Facts
from hub.authoring.spans_of_time import when_said
from hub.authoring.switches import ending
from hub.authoring.turn import Turn
from hub.messages.commands import Command
from hub.triggers.book import Book


def listed(changes: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(changes))


def as_said(text: str, turn: Turn) -> str:
    """For a change that has no words of its own: those in which it was asked for."""
    return turn.wording("from_afar.as_said", text=text)


def of_command(command: Command, text: str, turn: Turn) -> str:
    """What a command does. `text` is the request that led to it."""
    words, state = turn.wording, "on" if command.on else "off"
    match command.do:
        case "correct":
            return _of_correction(command, turn)
        case "tell":
            return words("from_afar.tell", text=command.text)
        case "snooze" if command.seconds:
            length = turn.describer.length(command.seconds)
            return words("from_afar.snooze_for", what=_subject(command, turn), length=length)
        case "done" if _is_of_doses(command, turn):
            return words("from_afar.taken", what=_subject(command, turn))
        case "done" | "skip" | "snooze" | "seen" | "pause" | "resume":
            said = words(f"from_afar.{command.do}", what=_subject(command, turn))
        case "flag":
            said = words(f"from_afar.flag_{state}", name=command.flag)
        case "quiet":
            said = words(f"from_afar.quiet_{state}")
        case _:
            return as_said(text, turn)
    return turn.joined(said, ending(command.seconds, turn))


def of_rules(after: Book, left_out: Collection[str], turn: Turn) -> list[str]:
    """How the rules' files differ from those of `turn.book`, but for the rules `left_out`."""
    before = turn.book
    told = []
    for name, rule in (before.rules | after.rules).items():
        old, new = (book.texts["rules"].get(name) for book in (before, after))
        if old != new and name not in left_out:
            key = "added" if old is None else "removed" if new is None else "replaced"
            told.append(turn.wording(f"from_afar.{key}", line=turn.describer.line(rule)))
    return told


def _of_correction(command: Command, turn: Turn) -> str:
    words, what = turn.wording, _subject(command, turn)
    if command.outcome in ("held", "released"):
        return words(f"from_afar.{command.outcome}", what=what)
    if command.due:
        what = words("from_afar.due", what=what, when=when_said(command.due, turn))
    if command.outcome == "extra" and command.text:
        what = words("medicine_talk.with_amount", name=what, amount=command.text)
    if command.outcome == "not_taken" and command.due and _is_skipped(command, turn):
        is_ahead = command.due.timestamp() > turn.now
        return words("from_afar.unskipped" if is_ahead else "from_afar.unskipped_past", what=what)
    if command.outcome == "part":
        return words("from_afar.part", what=what, part=command.text)
    if command.at and command.outcome in ("taken", "extra", "moved"):
        when = when_said(command.at, turn)
        return words(f"from_afar.{command.outcome}_at", what=what, when=when)
    return words(f"from_afar.{command.outcome}", what=what)


def _is_skipped(command: Command, turn: Turn) -> bool:
    """Whether the dose that a correction names is skipped at present."""
    rules = [turn.rules[name] for name in _rules_meant(command, turn) if name in turn.rules]
    doses = Facts(turn).doses(rules)
    return any(dose.due == command.due and dose.outcome == "skipped" for dose in doses)


def _is_of_doses(command: Command, turn: Turn) -> bool:
    rules = [turn.rules.get(name) for name in _rules_meant(command, turn)]
    return bool(rules) and all(rule and rule.medicine for rule in rules)


def _subject(command: Command, turn: Turn) -> str:
    """The medicines or the reminder that a command is about."""
    rules = [turn.rules[name] for name in _rules_meant(command, turn) if name in turn.rules]
    day = (command.due or command.at or turn.local).date()
    names = [
        rule.medicine.as_on(day).name
        if rule.medicine
        else turn.words("quoted", say=turn.describer.message(rule))
        for rule in rules
    ]
    return turn.wording.all(names) or turn.wording("from_afar.said_last")


def _rules_meant(command: Command, turn: Turn) -> list[str]:
    """The names of the rules that a command is about. None if only the core can tell."""
    if command.rule:
        return [command.rule]
    nudges = [each for each in turn.status.view.nudges if command.id in (None, each.id, each.group)]
    is_one_thing = len({nudge.group or nudge.id for nudge in nudges}) == 1
    return [nudge.rule for nudge in nudges] if is_one_thing else []
