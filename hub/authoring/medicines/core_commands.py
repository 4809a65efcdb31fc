"""Gives the core commands about single doses, and puts its replies into words."""

from collections.abc import Iterable

from hub.authoring.medicines import extra_doses
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.memory import Memory, Outcome
from hub.authoring.opposites import SWITCHING_VERBS
from hub.messages.commands import Answer, Command, Reply
from hub.messages.doses import DoseEntry
from hub.messages.phrase import Phrase, phrase
from hub.triggers.medicine import OPEN_S

JUST_NOW_S = 10 * 60  # A done is taken back with no question for this long.
# The core's replies to a dose that fits none of the timetable. It is then recorded as an extra one.
_FITS_NO_DOSE = ("dose.none_due", "dose.no_such_dose", "dose.not_due_yet")


def give(commands: Iterable[Command], facts: Facts) -> Answer:
    """Give the hub these commands, and put its replies into words."""
    return give_and_listen(commands, facts)[0]


def give_and_listen(commands: Iterable[Command], facts: Facts) -> tuple[Answer, bool]:
    """The answer, and whether it asks once more if a dose was really taken."""
    turn = facts.turn
    told: list[str] = []
    keys, rules = [], set()
    is_any_done = False
    for command in commands:
        reply = turn.command(command)
        if told and reply.ok and command.outcome in ("held", "released"):
            continue  # Its doses have been named.
        if fits_no_dose(reply) and _reports_a_dose(command):
            reply = _record_as_extra(command, facts)
        key = _key_of(reply)
        if key.startswith("dose.") or reply.forbidden:
            told.append(turn.wording.say(reply.text))
        elif reply.ok and command.do in SWITCHING_VERBS:  # Only "undo" gives one of these.
            told.append(turn.words("restored"))
        else:  # Any other reply may name a file or an error.
            told.append(turn.words("done" if reply.ok else "not_listening"))
        keys.append(key)
        rules.add(command.rule)
        is_any_done = is_any_done or reply.ok
    answer = Answer(
        "done" if is_any_done else "refused",
        turn.joined(*dict.fromkeys(told)),
        rules.pop() if len(rules) == 1 else None,
    )
    return answer, "dose.ask_again" in keys


def fits_no_dose(reply: Reply) -> bool:
    return _key_of(reply) in _FITS_NO_DOSE


def _record_as_extra(report: Command, facts: Facts) -> Reply:
    """Record a dose that fits none of the timetable, unless this is the same news again."""
    taken = report.at.timestamp() if report.at else facts.turn.now
    for entry in facts.turn.dose_record(taken - OPEN_S, taken + OPEN_S):
        if entry.rule == report.rule and entry.outcome == "taken" and entry.at:
            at = entry.at.isoformat()
            return Reply(True, phrase("dose.taken_already", dose=entry.medicine, at=at))
    return facts.turn.command(extra_doses.command_for(report.rule or "", "", report.at))


def _key_of(reply: Reply) -> str:
    return reply.text.key if isinstance(reply.text, Phrase) else ""


def _reports_a_dose(command: Command) -> bool:
    """Whether a command says that a medicine was taken, and leaves it to the core which dose."""
    is_report = command.do == "done" or command.outcome == "taken"
    return is_report and command.rule is not None and command.due is None


def refused(facts: Facts, key: str) -> Outcome:
    return Answer("refused", facts.words(key)), Memory(undo=())


def command_to_take_back(entry: DoseEntry) -> Command:
    return Command("correct", rule=entry.rule, outcome="not_taken", due=entry.due_at)


def noted_ago_s(entry: DoseEntry, facts: Facts) -> float:
    return facts.turn.now - (entry.written_at or entry.at or entry.due_at).timestamp()
