"""Takes back a dose that is marked as taken: "I have not taken it", and "undo"."""

from dataclasses import replace
from math import inf

from hub.authoring.medicines.core_commands import (
    JUST_NOW_S,
    command_to_take_back,
    give,
    noted_ago_s,
)
from hub.authoring.medicines.facts import Facts, KnownDose
from hub.authoring.medicines.memory import Choose, Memory, Option, Outcome
from hub.authoring.medicines.request import Request, When
from hub.authoring.spans_of_time import when_said
from hub.home.times import DAY_S
from hub.messages.commands import Answer, Command
from hub.messages.doses import DoseEntry
from hub.messages.events import Closed
from hub.store.history import Past
from hub.triggers.book import Rule
from hub.triggers.medicine import (
    LATE_ANSWER_S,
    OPEN_S,
    SAME_TIME_S,
)


def not_taken(request: Request, rules: list[Rule], chosen: list[Option], facts: Facts) -> Outcome:
    """Take back a dose that is marked as taken. One of long ago needs a yes.

    While a dose is being asked about, the words answer that question, and change nothing.
    """
    doses = _recorded_doses(request.which, rules, chosen, facts)
    if still_open := [facts.option_for(dose) for dose in doses if dose.outcome == "open"]:
        answer = Answer("done", facts.words("still_open", doses=[x.label for x in still_open]))
        return answer, Memory(about=tuple(dose.rule for dose in still_open), undo=())
    if not request.which and not chosen:
        doses = list({dose.rule: dose for dose in doses}.values())  # The last of each medicine.
    taken = [dose for dose in doses if dose.outcome == "taken"]
    if not taken:
        return _settle_unknown(doses, is_named=bool(request.which or chosen), facts=facts)
    return _take_back_the_latest(
        taken, was_chosen=bool(chosen), is_it=not request.noun, facts=facts
    )


def _settle_unknown(doses: list[KnownDose], *, is_named: bool, facts: Facts) -> Outcome:
    """Record as missed what the hub could not see. Words that name no time are of a recent dose."""
    since = -inf if is_named else facts.turn.now - LATE_ANSWER_S
    unknown = [x for x in doses if x.outcome == "unknown" and x.due.timestamp() >= since]
    if not unknown:
        return Answer("done", facts.words("not_marked")), Memory(undo=())
    return _take_back([x.entry for x in unknown if x.entry], facts, ask_first=False)


def with_those_not_taken(taken: Outcome, request: Request, facts: Facts) -> Outcome:
    """The outcome of "I took my pills", with that of its "but not the aspirin"."""
    answer, memory = taken
    rules = [facts.turn.rules[name] for name in request.without]
    doses = _recorded_doses(request.which, rules, [], facts)
    last = {dose.rule: dose for dose in doses if facts.turn.now - dose.due.timestamp() <= OPEN_S}
    marked = [dose.entry for dose in last.values() if dose.entry and dose.outcome == "taken"]
    if not marked:
        told = facts.words("not_noted", names=[facts.name(rule.name) for rule in rules])
        return replace(answer, reply=facts.turn.joined(told, answer.reply)), memory
    is_fresh = all(noted_ago_s(entry, facts) <= JUST_NOW_S for entry in marked)
    second, asking = _take_back(marked, facts, ask_first=not is_fresh)
    if is_fresh:
        return replace(answer, reply=facts.turn.joined(second.reply, answer.reply)), memory
    return replace(second, reply=facts.turn.joined(answer.reply, second.reply)), asking


def _recorded_doses(
    which: When, rules: list[Rule], chosen: list[Option], facts: Facts
) -> list[KnownDose]:
    """The record's doses that fit these words: those of the last 24 hours, if they name no day."""
    doses = [dose for dose in facts.doses(rules) if dose.entry and which.has(dose.due)]
    if picked := {(option.rule, option.due) for option in chosen if option.due}:
        return [dose for dose in doses if (dose.rule, dose.due) in picked]
    return [x for x in doses if which.day or abs(facts.turn.now - x.due.timestamp()) < DAY_S]


def _take_back_the_latest(
    taken: list[KnownDose], *, was_chosen: bool, is_it: bool, facts: Facts
) -> Outcome:
    """Take back those that were marked just now, or else offer to. "It" is one dose only."""
    fresh = [dose for dose in taken if dose.entry and noted_ago_s(dose.entry, facts) <= JUST_NOW_S]
    meant = fresh or taken
    if not was_chosen and len(meant if is_it else {dose.due for dose in meant}) > 1:
        raise Choose([facts.option_for(dose) for dose in meant], may_be_all=True)
    return _take_back([dose.entry for dose in meant if dose.entry], facts, ask_first=not fresh)


def _take_back(entries: list[DoseEntry], facts: Facts, ask_first: bool) -> Outcome:
    """Mark doses as not taken. That can lead to a second dose, so a doubt is asked about."""
    commands = tuple(map(command_to_take_back, entries))
    memory = Memory(about=tuple(entry.rule for entry in entries), undo=())
    if not ask_first:
        return give(commands, facts), memory
    marked = [
        facts.words("marked", name=x.medicine, when=when_said(x.at or x.due_at, facts.turn))
        for x in entries
    ]
    question = facts.turn.joined(*marked, facts.words("take_back"))
    return Answer("ask", question, confirm=True), replace(memory, if_yes=commands)


def undo_last_done(facts: Facts) -> Outcome | None:
    """Take back a done of a moment ago, of a dose or of any reminder. None if there was none."""
    turn = facts.turn
    entries = [
        entry
        for entry in facts.recent_record()
        if entry.outcome in ("taken", "skipped") and noted_ago_s(entry, facts) <= JUST_NOW_S
    ]
    age_s = min((noted_ago_s(entry, facts) for entry in entries), default=JUST_NOW_S)
    events = Past(turn.folder).events(turn.now - age_s, turn.now + SAME_TIME_S, types=["closed"])
    for event in reversed(events):
        rule = turn.rules.get(event.rule) if isinstance(event, Closed) else None
        is_ordinary = rule and not rule.is_dose and not facts.open_nudge(rule.name)
        if isinstance(event, Closed) and event.why == "done" and is_ordinary:
            command = Command("correct", rule=event.rule, outcome="not_taken")
            return give([command], facts), Memory(undo=())
    last = [entry for entry in entries if noted_ago_s(entry, facts) - age_s < 1]
    if not last:
        return None
    is_own_word = all(entry.how in ("chat", "voice") for entry in last)
    return _take_back(last, facts, ask_first=not is_own_word)
