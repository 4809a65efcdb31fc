"""Talk about medicines that exist: answers, corrections, questions and changes.

It comes ahead of the everyday reader, and takes only a sentence that it can account for whole.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from hub.authoring import gate
from hub.authoring.current import has_ended
from hub.authoring.directions.drug_names import drugs_of_kind, ingredients_in
from hub.authoring.medicines import (
    answering,
    changing,
    core_commands,
    left_out,
    part_doses,
    reminder_gate,
    skipping,
    taking,
    taking_back,
)
from hub.authoring.medicines.doses_meant import has_slots
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.file_edits import CannotEdit
from hub.authoring.medicines.memory import Choose, Memory, Option, Outcome
from hub.authoring.medicines.names import medicine_named_in, short_name
from hub.authoring.medicines.reader import read
from hub.authoring.medicines.request import Request
from hub.authoring.medicines.tokens import is_such
from hub.authoring.rule_changes import Conflict
from hub.authoring.search import matching_rules
from hub.authoring.turn import Turn
from hub.authoring.undoing import undo_changes
from hub.core.permissions import Act, Forbidden
from hub.home.problems import Mistake
from hub.messages.codec import from_json, to_json
from hub.messages.commands import Answer, Command
from hub.triggers.book import Rule
from hub.triggers.medicine import weight_in_mg

MOST_OPTIONS = 8
_QUESTIONS = ("did", "due", "last", "next", "finish", "left", "may_i", "mishap")
_ABOUT_DOSES = ("took", "not_taken", "skip", "withhold", "decline")
# The requests that could mean two things, with the catalogue's key for what is asked instead.
_UNCLEAR = {
    "from_or_only": "cannot_edit.from_or_only",
    "amount_or_time": "cannot_edit.amount_or_time",
    "unclear_change": "talk.medicine_change",
    "unclear_dose": "talk.one_dose",
}
_PLACES = {"first": 0, "second": 1, "third": 2}
_REPLIES = ("yes", "no", "undo", "all", "all_but", "choice", *_PLACES)


def hear(text: str, turn: Turn, state: dict[str, Any]) -> tuple[Answer, dict[str, Any]] | None:
    """The answer and the state for the next turn, or None if the words are for another reader."""
    memory = _memory_in(state)
    sentence = left_out.made_whole(text, memory, turn)
    request = _read(sentence or text, turn)
    if request is None:
        return None
    try:
        if sentence:
            outcome = _carry_out_reply(sentence, request, memory, turn)
        elif request.kind in _REPLIES:
            outcome = _reply(request, memory, turn)
        else:
            outcome = _carry_out(text, [], memory, turn)
    except (CannotEdit, Conflict, Forbidden) as refusal:
        outcome = Answer("refused", turn.wording.say(refusal.text)), Memory(undo=())
    if outcome is None:
        return None
    answer, memory = outcome
    return answer, {} if memory == Memory() else to_json(memory)


def with_undo(state: dict[str, Any], opposites: list[Command | None]) -> dict[str, Any]:
    """The state after a turn that switched something, so that "undo" gives these commands."""
    memory = _memory_in(state)
    if memory.undo is not None or memory.revision:
        return state
    return to_json(replace(memory, undo=tuple(filter(None, opposites))))


def _memory_in(state: dict[str, Any]) -> Memory:
    with suppress(Mistake, TypeError, ValueError):  # It is from another release.
        return from_json(Memory, state)
    return Memory()


def _carry_out_reply(sentence: str, request: Request, memory: Memory, turn: Turn) -> Outcome | None:
    """Act on a sentence that a reply has made whole. Its medicine is settled already."""
    rules = [turn.rules[name] for name in memory.about]
    chosen = Facts(turn).options_for(rules) if request.kind == "amount" else []
    return _carry_out(sentence, chosen, Memory(), turn)


def answers_the_question(text: str, turn: Turn, state: dict[str, Any]) -> bool:
    """Whether words are a yes or a no to what this talk has asked, or one of its options."""
    if left_out.made_whole(text, _memory_in(state), turn):
        return True
    request = _read(text, turn) if state else None
    kinds = _REPLIES if state.get("options") else ("yes", "no", "undo")
    return request is not None and request.kind in kinds


def word_on_the_pillbox(state: dict[str, Any], turn: Turn) -> str:
    """What a carer must know before a yes to the skip that has just been offered, if anything."""
    if turn.is_resident:
        return ""
    return skipping.word_on_the_pillbox(_memory_in(state).if_yes, Facts(turn))


def is_skipped_already(order: str, turn: Turn) -> bool:
    """Whether each dose that an order such as "skip the warfarin tonight" names is skipped."""
    request = _read(order, turn)
    if request is None or not request.which.day or request.also or request.days:
        return False
    rules = [turn.rules[name] for names in request.named for name in names]
    doses = [dose for dose in Facts(turn).doses(rules) if request.which.has(dose.due)]
    return {dose.outcome for dose in doses} == {"skipped"}


def reports_too_much(text: str, turn: Turn) -> bool:
    """Whether words that call for help also say how much was taken, which is for the record."""
    request = _read(text, turn)
    return request is not None and request.kind == "took" and bool(request.repeat or request.amount)


def change_beside_a_reason(text: str, turn: Turn) -> str:
    """The order in words such as "stop the amlodipine, it makes her dizzy". Empty if none."""
    request = _read(text, turn)
    return request.without_reason if request else ""


def instead_of_a_reminder(text: str, turn: Turn) -> Answer | None:
    """What can be said, if words that were not understood are about a medicine or a dose."""
    medicines = _medicines(turn)
    if reports_taking(text, turn):
        return Answer("refused", Facts(turn).words("not_recorded"))
    if name := medicine_named_in(text, medicines):
        told = Facts(turn).not_understood(short_name(turn.rules[name]))
        return Answer("refused", told)
    if medicines and is_such("asks_to_skip", text):
        names = [Facts(turn).name(rule.name) for rule in medicines[:MOST_OPTIONS]]
        return Answer("refused", Facts(turn).words("nothing_skipped", names=names))
    return None


def about_some_medicine(text: str, turn: Turn) -> Answer | None:
    """What can be said to an unread remark such as "my pills look odd", which names none."""
    medicines = _medicines(turn)
    if not (medicines and reminder_gate.is_a_remark_on_medicine(text)):
        return None
    return Answer("refused", Facts(turn).not_understood(short_name(medicines[0])))


def asks_about_a_device(text: str) -> bool:
    """Whether a question is such as "what battery does the pillbox need?", and of no medicine."""
    return is_such("device", text) and not reminder_gate.names_a_medicine(text)


def reports_taking(text: str, turn: Turn) -> bool:
    """Whether words seem to say that something was taken, in a home that has medicines."""
    return bool(_medicines(turn)) and is_such("reports_taking", text)


def _medicines(turn: Turn) -> list[Rule]:
    return [rule for rule in turn.rules.values() if rule.medicine]


def _read(text: str, turn: Turn) -> Request | None:
    return read(text, _medicines(turn), turn.local, turn.home.resident or "")


def _reply(request: Request, memory: Memory, turn: Turn) -> Outcome | None:
    """A yes, a no, an undo or a choice. None unless the last turn gives it a meaning."""
    facts = Facts(turn)
    is_waiting = memory.offer or memory.if_yes or memory.said
    match request.kind:
        case "yes" if memory.offer:
            revision = gate.save(memory.offer, turn)
            answer = Answer("saved", facts.words("saved"), revision.rule)
            return answer, Memory(about=memory.about, revision=revision)
        case "yes" if memory.if_yes:
            answer = core_commands.give(memory.if_yes, facts)
            undo = memory.undo if answer.status == "done" else ()
            return answer, Memory(about=memory.about, undo=undo)
        case "no" | "undo" if is_waiting and not memory.no_undoes:
            return turn.answer("done", "kept"), Memory(undo=())
        case "no" if memory.no_undoes:
            return _undo(memory, facts)
        case "undo":
            return _undo(memory, facts)
        case _ if memory.options:
            chosen = _picked(request, memory)
            if not chosen:
                return _ask_which(list(memory.options), memory.may_be_all, memory, facts)
            if len(chosen) > 1 and not memory.may_be_all and not _are_due_together(chosen):
                return _ask_which(chosen, False, memory, facts)
            return _carry_out(memory.said, chosen, memory, turn)
        case _ if memory.said:  # The question was for a time or an amount.
            return left_out.ask(memory.said, memory.about, facts)
    return None


def _are_due_together(options: list[Option]) -> bool:
    return options[0].due is not None and len({option.due for option in options}) == 1


def _undo(memory: Memory, facts: Facts) -> Outcome | None:
    turn = facts.turn
    if memory.revision:
        return undo_changes([memory.revision], turn), Memory(undo=())
    if memory.undo is None:
        return taking_back.undo_last_done(facts)
    if not memory.undo:
        return Answer("done", facts.words("nothing_to_undo")), Memory(undo=())
    return core_commands.give(memory.undo, facts), Memory(about=memory.about, undo=())


def _picked(request: Request, memory: Memory) -> list[Option]:
    """The options that an answer to "which do you mean?" picks."""
    options = list(memory.options)
    if request.kind in _PLACES:
        return options[_PLACES[request.kind] :][:1]
    if request.kind == "all" or (request.kind == "yes" and len(options) == 1):
        return options
    if request.amount.isdigit():
        return options[int(request.amount) - 1 :][:1] if int(request.amount) else []
    if weight := weight_in_mg(request.amount):  # "The 40mg one".
        options = [option for option in options if weight_in_mg(option.label) == weight]
        return [option for option in options if _is_described(option, request)]
    if request.kind != "choice" or not (request.named or request.which):
        return []
    return [option for option in options if _is_described(option, request)]


def _is_described(option: Option, request: Request) -> bool:
    """Whether an option has the name and the time that were said."""
    if request.named and not any(option.rule in rules for rules in request.named):
        return False
    if request.which.day:
        return option.due is not None and request.which.has(option.due)
    if request.which:
        return option.second is not None and request.which.has_time_of_day(option.second)
    return True


def _ask_which(options: list[Option], may_be_all: bool, memory: Memory, facts: Facts) -> Outcome:
    if len(options) > MOST_OPTIONS:  # "All" must never reach a dose that was not read out.
        return Answer("refused", facts.words("be_more_exact")), Memory(undo=())
    key = "which_or_all" if may_be_all and len(options) > 1 else "which"
    question = facts.words(key, count=len(options), options=[option.label for option in options])
    kept = Memory(memory.about, memory.said, options=tuple(options), may_be_all=may_be_all)
    return Answer("ask", question, confirm=len(options) == 1), kept


def _carry_out(text: str, chosen: list[Option], memory: Memory, turn: Turn) -> Outcome | None:
    """Act on a request, or ask which medicine or dose it is for. `chosen` answers that."""
    facts, request = Facts(turn), _read(text, turn)
    if request is None or not _medicines(turn):
        return None
    if request.kind == "snooze":
        return skipping.snooze(request, facts)
    if not chosen and (whole := part_doses.continued(request, memory.part, facts)):
        request, dose = whole
        return taking.took(request, [turn.rules[dose.rule]], [dose], facts)
    if any(option.rule not in turn.rules for option in chosen):
        return Answer("refused", turn.wording("reply.gone")), Memory(undo=())
    rules = _rules_to_act_on(request, chosen, memory, facts)
    if not rules:
        return None
    if request.kind == "pause":  # A carer's pause of whole days is a hold.
        if turn.is_resident or not has_slots(rules):
            return None
        request = replace(request, kind="withhold")
    try:
        if request.kind in _QUESTIONS:
            return _answer(request, rules, facts)
        if request.kind == "unclear_report":
            raise taking.TimeUnknown
        if request.kind == "amount_unsaid":
            return _ask_for_the_amount(
                request.without_reason or text, request, rules, chosen, facts
            )
        return _act(request, rules, chosen, memory, facts)
    except taking.TimeUnknown:
        return left_out.ask(text, tuple(rule.name for rule in rules), facts)
    except Choose as choice:
        asking = Memory(about=memory.about, said=text)
        return _ask_which(choice.options, choice.may_be_all, asking, facts)


def _rules_to_act_on(
    request: Request, chosen: list[Option], memory: Memory, facts: Facts
) -> list[Rule]:
    """The medicines that were chosen or are meant, less those that the request leaves out."""
    turn = facts.turn
    if chosen:
        rules = [turn.rules[name] for name in dict.fromkeys(option.rule for option in chosen)]
    else:
        rules = _rules_meant(request, memory, facts)
    rules = [rule for rule in rules if rule.name not in request.without]
    if request.kind == "restart":  # One that is merely paused is resumed like any rule.
        named = rules if request.noun == "MED" else []
        held = [x for x in rules if facts.is_in_use(x) and skipping.is_withheld(request, x, facts)]
        return [rule for rule in named if has_ended(rule, turn)] or held
    return rules


def _ask_for_the_amount(
    text: str, request: Request, rules: list[Rule], chosen: list[Option], facts: Facts
) -> Outcome:
    facts.turn.require(Act.MANAGE_PROTECTED_RULE)
    if len(rules) > 1 or not (chosen or request.noun == "MED"):
        raise Choose(facts.options_for(rules), may_be_all=False)
    return left_out.ask(text, (rules[0].name,), facts)


def _rules_meant(request: Request, memory: Memory, facts: Facts) -> list[Rule]:
    """The medicines that a request may be about. None, if it may mean an ordinary reminder."""
    medicines = _medicines(facts.turn)
    in_use = [rule for rule in medicines if facts.is_in_use(rule) or facts.open_nudge(rule.name)]
    if request.kind == "due" and request.noun != "MED":
        return medicines
    if request.noun == "MED":
        return [rule for names in request.named for rule in _fitting(names, request, in_use, facts)]
    if request.noun:
        return _meant_by_a_general_word(request, in_use, facts)
    if request.kind == "skip" and not request.which and (waiting := _open_rivals(facts)):
        return waiting
    about = [rule for rule in medicines if rule.name in memory.about]
    # "Tonight's" is not "it": it may be any medicine's.
    if (
        about
        and not request.without
        and not (request.which and request.kind in ("skip", "decline", "move", "took"))
    ):
        return about
    return in_use if _stands_alone(request, facts) else []


def _open_rivals(facts: Facts) -> list[Rule]:
    """The medicines that "this one" could mean, if there are several and nothing else is open."""
    waiting = [rule for rule in facts.turn.rules.values() if facts.open_nudge(rule.name)]
    return waiting if len(waiting) > 1 and all(rule.medicine for rule in waiting) else []


def _meant_by_a_general_word(request: Request, in_use: list[Rule], facts: Facts) -> list[Rule]:
    """The rules for "my pills" or "her antibiotics"."""
    turn = facts.turn
    ordinary = [rule for rule in turn.rules.values() if not rule.medicine and facts.is_in_use(rule)]
    found = matching_rules(request.word, ordinary, turn.home)
    in_use = _fitting_the_word(request, in_use)
    if not (found.sure and found.rules):
        return _medicines(turn) if in_use and request.kind in ("did", "last") else in_use
    is_dose_open = any(facts.open_nudge(rule.name) for rule in in_use)
    if request.repeat:
        return in_use
    if is_dose_open and request.kind == "took" and not request.has_a_time:
        return [*in_use, *found.rules]
    return []


def _fitting_the_word(request: Request, in_use: list[Rule]) -> list[Rule]:
    """The medicines that "my pills" or "her water tablet" can mean."""
    if request.kind in (*_ABOUT_DOSES, "move") and request.noun == "PILLS":
        return [rule for rule in in_use if _is_swallowed(rule)]
    labelled = [x for x in in_use if x.medicine and request.word in x.medicine.name.lower()]
    if request.word == "patch" and labelled:  # Unlike "antibiotic", that is written on the box.
        return labelled
    if request.noun == "CLASS" and request.kind not in _QUESTIONS:
        return [rule for rule in in_use if _may_be_of_kind(rule, request.word)] or in_use
    return in_use


def _may_be_of_kind(rule: Rule, word: str) -> bool:
    """Whether "water tablet" can mean this medicine. It can, unless both are listed."""
    assert rule.medicine
    kind, drugs = drugs_of_kind(word), ingredients_in(rule.medicine.name)
    return not (kind and drugs) or bool(kind & drugs)


def _fitting(
    names: tuple[str, ...], request: Request, in_use: list[Rule], facts: Facts
) -> list[Rule]:
    """The rules that one name fits. An order is for the one in use, not an old prescription."""
    rules = [facts.turn.rules[name] for name in names]
    if request.kind in ("did", "last"):
        return rules
    rules = [rule for rule in rules if rule in in_use] or rules
    if request.kind == "restart" or len(rules) == 1:
        return rules
    return [rule for rule in rules if not _was_over(rule, request, facts)] or rules


def _was_over(rule: Rule, request: Request, facts: Facts) -> bool:
    """Whether a medicine had ended before the day that is spoken of. With no day, yesterday."""
    if not has_ended(rule, facts.turn) or facts.open_nudge(rule.name):
        return False
    day = request.which.day or facts.turn.local.date() - timedelta(1)
    return all(dose.due.date() < day for dose in facts.doses([rule]))


def _stands_alone(request: Request, facts: Facts) -> bool:
    """Whether a request that names nothing is about a medicine all the same."""
    if request.kind in ("took", "not_taken"):
        is_dose_open = any(nudge.dose for nudge in facts.turn.status.view.nudges)
        is_correction = request.kind == "not_taken" or request.has_a_time or request.is_after_all
        return (
            is_dose_open
            or is_correction
            or bool(request.amount or request.repeat or request.without)
        )
    if request.kind in ("skip", "move"):
        return request.which.day is not None
    return request.kind in (*_QUESTIONS, "stock", "one_day", "unskip")


def _is_swallowed(rule: Rule) -> bool:
    """Whether "my pills" can mean this medicine. It cannot mean drops or an inhaler."""
    assert rule.medicine
    words = (rule.medicine.name, *(dose.amount for dose in rule.medicine.doses))
    return not any(is_such("not_swallowed", each) for each in words)


def _answer(request: Request, rules: list[Rule], facts: Facts) -> Outcome:
    is_vague = request.noun != "MED"
    if request.kind == "may_i" and is_vague:
        rules = [rule for rule in rules if rule.medicine and rule.medicine.as_needed] or rules
    match request.kind:
        case "did":
            told = answering.what_was_taken(rules, request.which, facts, of_all=is_vague)
        case "due":
            told = answering.what_is_due(rules, request.which, facts)
        case "last":
            told = answering.last_taken(rules, facts)
        case "next":
            told = answering.next_dose(rules, facts)
        case "mishap":
            told = facts.words("mishap", next=answering.next_dose(rules, facts))
        case "finish":
            told = answering.when_it_ends(rules, facts)
        case "left":
            told = answering.what_is_left(rules, facts)
        case _:
            told = answering.may_be_taken(rules, facts)
    if request.noun == "CLASS" and request.kind != "mishap":
        told = facts.turn.joined(facts.words("cannot_tell_which", word=request.word), told)
    names = tuple(rule.name for rule in rules)
    return Answer("done", told, names[0] if len(names) == 1 else None), Memory(about=names)


def _act(
    request: Request, rules: list[Rule], chosen: list[Option], memory: Memory, facts: Facts
) -> Outcome | None:
    if request.kind == "ahead":
        return taking.took_another_days(request, rules, chosen, facts)
    if request.kind == "run_out":
        return _run_out(request, rules, chosen, facts)
    if request.kind == "unskip" or (
        request.kind == "restart" and not has_ended(rules[0], facts.turn)
    ):
        facts.turn.require(Act.MANAGE_PROTECTED_RULE)
        return skipping.unskip(request, rules, facts)
    if request.kind in ("skip", "withhold", "decline", "move", "one_day"):
        request = skipping.for_the_coming_night(request, rules, facts)
    return _change_or_correct(request, rules, chosen, memory, facts)


def _change_or_correct(
    request: Request, rules: list[Rule], chosen: list[Option], memory: Memory, facts: Facts
) -> Outcome | None:
    is_one_move = request.kind == "move" and bool(request.which.day or request.to.day)
    is_change = request.kind not in (*_ABOUT_DOSES, "unclear_dose")
    if is_change:
        facts.turn.require(Act.MANAGE_PROTECTED_RULE)
    if request.kind in _UNCLEAR or (is_one_move and request.start):
        key = _UNCLEAR.get(request.kind, "cannot_edit.from_or_only")
        told = facts.turn.wording(key, name=short_name(rules[0]))
        return Answer("refused", told), Memory(undo=())
    is_doubtful = request.noun == "CLASS" or len(rules) > len(request.named) > 0
    if not chosen and (is_doubtful or (is_change and not is_one_move and len(rules) > 1)):
        raise Choose(facts.options_for(rules), may_be_all=False)
    if is_change and not is_one_move:
        return changing.offer(request, rules[0], chosen, facts)
    return _correct(request, rules, chosen, memory, facts)


def _run_out(request: Request, rules: list[Rule], chosen: list[Option], facts: Facts) -> Outcome:
    """There is none left. From a carer that is a count of the stock."""
    if len(rules) > 1:
        raise Choose(facts.options_for(rules), may_be_all=False)
    if facts.turn.is_resident:
        return skipping.run_out(request, rules, facts)
    return changing.offer(Request("stock", amount="0"), rules[0], chosen, facts)


def _correct(
    request: Request, rules: list[Rule], chosen: list[Option], memory: Memory, facts: Facts
) -> Outcome | None:
    if request.kind == "move":
        return skipping.move(request, rules, chosen, facts)
    is_for_a_span = request.kind == "skip" and request.which.days > 1 and request.noun == "MED"
    if request.kind == "withhold" or (is_for_a_span and not facts.turn.is_resident):
        return skipping.withhold(request, rules, facts)
    if request.kind in ("skip", "decline"):
        return skipping.skip(request, rules, chosen, facts)
    if request.kind == "not_taken":
        return taking_back.not_taken(request, rules, chosen, facts)
    if not (request.noun or request.which or request.without) and memory.about == (rules[0].name,):
        request = replace(request, noun="MED")
    answer, after = taking.took(request, rules, chosen, facts)
    was_recorded = memory.undo and all(x.outcome == "not_taken" for x in memory.undo)
    if after.undo is None and was_recorded and not memory.if_yes:  # The same news a second time.
        after = replace(after, undo=memory.undo)
    if request.without:
        return taking_back.with_those_not_taken((answer, after), request, facts)
    return answer, after
