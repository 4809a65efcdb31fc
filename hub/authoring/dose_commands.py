"""Gives the core commands about single doses, and puts its replies into words."""

from collections.abc import Iterable

from hub.authoring.medicine_facts import Facts
from hub.authoring.medicine_state import Memory, Outcome
from hub.messages.commands import Answer, Command
from hub.messages.doses import DoseEntry
from hub.messages.phrase import Phrase

JUST_NOW_S = 10 * 60  # A done is taken back with no question for this long.


def give(commands: Iterable[Command], facts: Facts) -> Answer:
    """Give the hub these commands, and put its replies into words."""
    return give_and_listen(commands, facts)[0]


def give_and_listen(commands: Iterable[Command], facts: Facts) -> tuple[Answer, bool]:
    """The answer, and whether it asks once more if a dose was really taken."""
    turn = facts.turn
    told, keys, rules = [], [], set()
    is_any_done = False
    for command in commands:
        reply = turn.command(command)
        key = reply.text.key if isinstance(reply.text, Phrase) else ""
        if key.startswith("dose.") or reply.forbidden:
            told.append(turn.wording.say(reply.text))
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


def refused(facts: Facts, key: str) -> Outcome:
    return Answer("refused", facts.words(key)), Memory(undo=())


def command_to_take_back(entry: DoseEntry) -> Command:
    return Command("correct", rule=entry.rule, outcome="not_taken", due=entry.due_at)


def noted_ago_s(entry: DoseEntry, facts: Facts) -> float:
    return facts.turn.now - (entry.written_at or entry.at or entry.due_at).timestamp()
