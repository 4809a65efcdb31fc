"""Answers to questions. One about the past says what was seen and how, or that it is not known."""

import json
import re
from dataclasses import replace
from datetime import datetime, timedelta

from hub.authoring import outlook
from hub.authoring.intent import Ask, Topic
from hub.authoring.manage import HYDRATION
from hub.authoring.medicines import answering
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.names import class_named_in
from hub.authoring.medicines.request import When
from hub.authoring.medicines.tokens import is_such
from hub.authoring.planning import clocks
from hub.authoring.planning.question import Question
from hub.authoring.planning.sensing import Sensed, sense
from hub.authoring.planning.watch import guarded
from hub.authoring.reading.amounts import NOON
from hub.authoring.reading.names import kind_of_room, names_in
from hub.authoring.reading.vocabulary import english, is_all
from hub.authoring.reminder_history import ReminderHistory, is_a_dose
from hub.authoring.search import matching_rules
from hub.authoring.spans_of_time import Span, past_day, span_of, when_said
from hub.authoring.turn import Turn
from hub.core.activities.coverage import abilities
from hub.home.timeline import HUB
from hub.home.times import DAY_S, instant, local_time
from hub.language import Wording
from hub.messages.commands import Answer, Command
from hub.messages.events import Delivery
from hub.reports import daily
from hub.reports.daily_text import Reporter
from hub.reports.plain_why import plain_why
from hub.store import recall
from hub.store.history import Past
from hub.triggers import syntax as s
from hub.triggers.book import Book, Rule, load_rule
from hub.triggers.compile import facts_read

MOST_TIMES = 5
_MEASURES = {"humidity": "humid|damp|湿", "co2": "co2|stuffy", "battery": "battery"}
_ANY_PILLS = ".*(my|his|her|the) (pills?|tablets?|meds|medicines?|medications?)|お?薬.*"
LOOK_BACK_S = 7 * DAY_S
JUST_AFTER_S = 60  # So that "at 8" includes what happened at 8.


def answer_to(ask: Ask, rules: list[Rule], turn: Turn) -> Answer:
    """`rules` holds the one that a "why" is about."""
    ask = replace(ask, target=_without_subject(ask.target))
    try:
        reply = _why(ask, rules[0], turn) if ask.topic is Topic.WHY else _reply(ask, turn)
    except Question as question:
        reply = turn.words(question.key, senses=turn.senses(), **question.values)
    status = "refused" if ask.topic is Topic.OTHER else "done"
    return Answer(status, reply, rules[0].name if rules else None)  # type: ignore[arg-type]


def _without_subject(target: str) -> str:
    """Turn "Mum lock the door" into "lock the door": a reminder does not name whom it is for."""
    subject = english("<resident>").match(target.lower())
    return target[subject.end() :].strip() or target if subject else target


def _reply(ask: Ask, turn: Turn) -> str:
    match ask.topic:
        case Topic.TIME:
            return turn.words("time_is", at=turn.local)
        case Topic.SENSES:
            known = (turn.wording.say(x) for x in abilities(turn.home) if x)
            lost = [turn.describer.thing(x.name) for x in turn.status.view.sensors if x.reason]
            blind = [turn.words("state_unknown", thing=thing) for thing in lost[:MOST_TIMES]]
            return turn.joined(*blind, turn.words("senses", senses=turn.senses()), *known)
        case Topic.WELLBEING if not turn.is_resident:
            verdict = turn.verdict()
            return "\n".join(verdict.lines(Wording(turn.home, "carer", language=turn.language)))
        case Topic.DAY | Topic.WELLBEING:
            return _how_it_went(ask, turn)
        case Topic.READING:
            return _readings(ask.target, turn)
        case Topic.NEXT:
            return outlook.what_is_next(ask, turn)
        case Topic.EXAMPLES if turn.actor.from_afar:
            return turn.wording("telegram.help")
        case Topic.EXAMPLES:
            return turn.words("examples")
        case Topic.LIST:
            return outlook.listed(turn)
        case Topic.AGENDA:
            return outlook.what_is_on(ask, turn)
        case Topic.WHO_IS_HOME:
            someone = turn.status.view.someone_home if turn.status.running else None
            return turn.words(
                {True: "someone_home", False: "nobody_home", None: "home_unknown"}[someone]
            )
        case Topic.DID | Topic.LAST | Topic.STATE | Topic.HOW_LONG:
            return _from_the_house(ask, turn)
    return turn.words("cannot_answer")


def _how_it_went(ask: Ask, turn: Turn) -> str:
    turn.command(Command("flush"))
    day = min(past_day(ask.timing, turn), turn.local.date())
    if ask.timing.parts == ("night",) and day < turn.local.date():  # Its morning's report has it.
        day += timedelta(1)
    (lived,), before = daily.recent(turn.folder, turn.book, day, day, turn.now)
    lived = replace(lived, nudges=tuple(x for x in lived.nudges if turn.may_see(x.to)))
    wording = Wording(turn.home, "carer", language=turn.language)
    return "\n".join(Reporter(turn.book, wording).day(lived, before))


def _readings(target: str, turn: Turn) -> str:
    rooms = [kind for name, kind in names_in(turn.home).rooms.items() if name in target]
    measure = next((x for x, words in _MEASURES.items() if re.search(words, target)), "temperature")
    told = []
    for sensor in turn.status.view.sensors:
        if measure in sensor.name and (not rooms or kind_of_room(sensor.room) in rooms):
            thing = turn.describer.thing(sensor.name)
            if sensor.value is None or not turn.status.running:
                told.append(turn.words("state_unknown", thing=thing))
            else:
                amount = turn.describer.amount(sensor.name, round(sensor.value, 1))
                told.append(_capital(turn.words("reading_is", thing=thing, amount=amount)))
    return turn.joined(*told[:MOST_TIMES]) or turn.words("cannot_know")


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _from_the_house(ask: Ask, turn: Turn) -> str:
    sensed = None
    if ask.about:
        try:
            sensed = sense(ask.about, turn.home)
        except Question:
            sensed = None
    now_so = ask.topic in (Topic.STATE, Topic.HOW_LONG) or (
        sensed and sensed.lasting and not ask.timing
    )
    if sensed and sensed.sensor and now_so:
        return _state(sensed, ask.topic is Topic.HOW_LONG, turn)
    if ask.topic is Topic.HOW_LONG:
        found = matching_rules(ask.target, turn.rules.values(), turn.home)
        return _on_for(found.rules[0].name if found.rules else HYDRATION, turn)
    if ask.topic is Topic.STATE:
        return turn.words("cannot_know")
    if sensed and _is_pillbox(sensed, turn) and is_such("not_swallowed", ask.target):
        sensed = None  # Drops and inhalers are not kept in it.
    return _from_the_past(ask, sensed, turn)


def _is_pillbox(sensed: Sensed, turn: Turn) -> bool:
    return sensed.sensor in names_in(turn.home).things["pillbox"]


def _from_the_past(ask: Ask, sensed: Sensed | None, turn: Turn) -> str:
    turn.command(Command("flush"))
    history = ReminderHistory(_span_asked_about(ask, turn), turn)
    rules = _rules_asked_about(ask, sensed, history)
    word = "" if is_such("not_swallowed", ask.target) else class_named_in(ask.target)
    if word and not rules:  # It may be any dose, under its own name or in the other language.
        doses = {x.name: x for x in history.rules if is_a_dose(x, turn) and history.stories_of(x)}
        if doses:
            told = _what_is_known(ask, sensed, list(doses.values()), history)
            return turn.joined(Facts(turn).words("cannot_tell_which", word=word), told)
    return _what_is_known(ask, sensed, rules, history)


def _what_is_known(
    ask: Ask, sensed: Sensed | None, rules: list[Rule], history: ReminderHistory
) -> str:
    turn, span = history.turn, history.span
    medicines = [rule for rule in rules if rule.medicine and rule.name in turn.rules]
    reminders = [rule for rule in rules if rule not in medicines]
    is_done = _was_any_done(reminders, history)
    told = [text for rule in reminders if (text := _answered(rule, ask, history))]
    if medicines:  # The record knows more than the pillbox.
        told.append(_from_the_record(ask, medicines, turn, is_all_there_is=not is_done))
    elif sensed and sensed.moment:
        seen = _seen(sensed, span, ask.topic is Topic.LAST, is_done, turn)
        # Of a named medicine, the box's openings would sound like a yes if they came first.
        is_box_first = _is_of_any_pills(ask) and seen != turn.words("box_not_seen")
        told = [seen, *told] if is_box_first else [*told, seen]
    elif reminders and not any(_what_became_of(rule, history) for rule in reminders):
        say = turn.describer.message(reminders[0])
        told.insert(0, turn.words("never_said", say=say, period=span.words))
    if told and Past(turn.folder).gaps(span.since, span.until):
        told.append(turn.words("unrecorded"))
    return turn.joined(*told) or turn.words("cannot_know")


def _was_any_done(rules: list[Rule], history: ReminderHistory) -> bool:
    return any(history.was_done(x) or _done_early(x, history.span, history.turn) for x in rules)


def _is_of_any_pills(ask: Ask) -> bool:
    return is_all(_ANY_PILLS, ask.target.lower())


def _span_asked_about(ask: Ask, turn: Turn) -> Span:
    span = span_of(past_day(ask.timing, turn), ask.timing, turn)
    if ask.topic is Topic.LAST and not ask.timing:
        span = Span(turn.now - LOOK_BACK_S, turn.now, turn.words("last_days"))
    return span._replace(since=min(span.since, turn.now), until=min(span.until, turn.now))


def _from_the_record(ask: Ask, medicines: list[Rule], turn: Turn, is_all_there_is: bool) -> str:
    if ask.topic is Topic.LAST:
        return answering.last_taken(medicines, Facts(turn))
    day = When(day=past_day(ask.timing, turn)) if ask.timing.days else When()
    return answering.what_was_taken(medicines, day, Facts(turn), may_deny=is_all_there_is)


def _rules_asked_about(ask: Ask, sensed: Sensed | None, history: ReminderHistory) -> list[Rule]:
    turn = history.turn
    rules = _rules_named(ask, sensed, history)
    if _is_of_any_pills(ask):
        rules = [rule for rule in rules if not rule.medicine]
        rules += [rule for rule in _without_idle_medicines(history) if is_a_dose(rule, turn)]
    elif rules:
        rules = rules[:MOST_TIMES]
    elif sensed and sensed.sensor:
        # One box holds them all, and its opening in the morning says nothing of the evening's.
        in_use = _without_idle_medicines(history)
        rules = [x for x in in_use if x.done_by and x.done_by.subject == sensed.sensor]
    if "box" in ask.target or "箱" in ask.target:  # "Was the pillbox opened?" is about the box.
        rules = [rule for rule in rules if not rule.medicine]
    return list({rule.name: turn.rules.get(rule.name, rule) for rule in rules}.values())


def _rules_named(ask: Ask, sensed: Sensed | None, history: ReminderHistory) -> list[Rule]:
    found = matching_rules(ask.target, history.rules, history.turn.home)
    rules = found.rules if found.sure else []  # "Call the doctor" is not "Call your son".
    if ask.topic is Topic.LAST and sensed and sensed.sensor:  # It is not about the door's warnings.
        rules = [rule for rule in rules if not _is_set_off_by(rule, sensed.sensor)]
    return rules


def _is_set_off_by(rule: Rule, sensor: str) -> bool:
    parts = rule.when.walk() if rule.when else ()
    return any(isinstance(part, s.Change | s.Is) and part.subject == sensor for part in parts)


def _without_idle_medicines(history: ReminderHistory) -> list[Rule]:
    """The rules of a span, less the medicines that are not in use and had no dose in it."""
    facts = Facts(history.turn)
    active = {entry.rule for entry in history.entries}
    active |= {rule.name for rule in history.turn.rules.values() if facts.is_in_use(rule)}
    return [rule for rule in history.rules if not rule.medicine or rule.name in active]


def _seen(sensed: Sensed, span: Span, last: bool, is_marked_done: bool, turn: Turn) -> str:
    """What a sensor saw. If its reminder `is_marked_done`, "I have no record" would be untrue."""
    assert sensed.moment
    moment = guarded(sensed.moment, [sensed.guard] if sensed.guard else [])
    text = json.dumps({"say": "seen", "when": str(moment), "priority": "high"})
    rule, first = load_rule("asked", "asked.json", text, turn.home)[0], Past(turn.folder).first_at()
    pills = _is_pillbox(sensed, turn)
    caution = turn.words("check_first") if pills else ""
    unseen_but_done = turn.words("box_not_seen" if pills else "sensors_did_not_see")
    if rule is None or first is None or first >= span.until:
        if is_marked_done:
            return unseen_but_done
        return turn.joined(turn.words("no_record_at_all"), caution)
    lines = recall.replay_history(
        turn.folder, Book(turn.home, {"asked": rule}), span.since, span.until
    )
    # The history also replays messages and calls for help, which are deliveries too.
    ours = (line for line in lines if isinstance(line, Delivery) and line.rule == rule.name)
    times = [line.at for line in ours if line.delivery == 1]
    if times:
        shown = [when_said(at, turn) for at in (times[-1:] if last else times[-MOST_TIMES:])]
        seen = turn.words("seen", what=turn.describer.happened(sensed.moment), times=shown)
        return turn.joined(_capital(seen), turn.words("not_proof") if pills else "")
    if is_marked_done:
        return unseen_but_done
    blind = _was_blind(moment, span, first, turn)
    return turn.joined(
        turn.words("not_seen", period=span.words), turn.words("blind") if blind else "", caution
    )


def _was_blind(moment: s.Node, span: Span, first: float, turn: Turn) -> bool:
    """Whether a moment could have been missed in a span. The history begins at `first`."""
    watched = facts_read(moment, turn.home)
    others = turn.home.channels.keys() - watched
    rows = list(recall.timeline(turn.folder, turn.home, max(span.since, first), span.until, others))
    unheard = set(watched) & set(turn.home.channels) - {row.name for row in rows}
    gaps = (
        (row.name in watched and row.value is None) or (row.name, row.value) == (HUB, "stop")
        for row in rows
    )
    return bool(first > span.since or unheard or any(gaps))


def _answered(rule: Rule, ask: Ask, history: ReminderHistory) -> str:
    """Each dose of the span is told apart, lest the morning's be taken for the evening's."""
    turn, span = history.turn, history.span
    say, zone = turn.describer.message(rule), turn.home.timezone
    told = _what_became_of(rule, history)[-answering.MOST_SENTENCES :]
    if not _is_of_any_pills(ask) and history.was_of_something_else(rule, ask.target):
        told.insert(0, turn.words("reworded", say=say, period=span.words))
    if rule.name in turn.rules and span.until >= turn.now and span.since > turn.now - DAY_S:
        midnight = instant(turn.local.date() + timedelta(1), 0, zone)
        if due := next(outlook.agenda_of(turn).sayings([rule], turn.now, midnight), None):
            when = when_said(local_time(due.at, zone), turn)
            told.append(turn.words("still_to_come", say=say, when=when))
    return turn.joined(*told)


def _what_became_of(rule: Rule, history: ReminderHistory) -> list[str]:
    turn = history.turn
    told = [history.how_it_ended(story, rule) for story in history.stories_of(rule)]
    if due := _done_early(rule, history.span, turn):
        say = turn.describer.message(rule)
        told.append(turn.words("marked_early", say=say, when=when_said(due, turn)))
    return told


def _done_early(rule: Rule, span: Span, turn: Turn) -> datetime | None:
    """The coming time of a rule, if that has been done already and the span reaches the present."""
    view = Facts(turn).view(rule.name)
    return view.done_for if view and span.until >= turn.now else None


def _state(sensed: Sensed, with_length: bool, turn: Turn) -> str:
    sensor = next((x for x in turn.status.view.sensors if x.name == sensed.sensor), None)
    if not sensor or sensor.on is None or not turn.status.running:
        return turn.words("state_unknown", thing=turn.describer.thing(sensed.sensor))
    off_word, on_word = ("closed", "open") if sensor.kind == "contact" else ("off", "on")
    word = on_word if sensor.on else off_word
    state: s.State = s.Is(sensor.name, word)
    if with_length and sensor.since:
        state = s.For(state, _rounded(turn.now - sensor.since.timestamp()))
    return _capital(turn.words("listed", line=turn.describer.state(state)))


def _rounded(seconds: float) -> int:
    return max(1, int(seconds if seconds < 120 else seconds // 60 * 60))


def _on_for(name: str, turn: Turn) -> str:
    rule = next((x for x in turn.status.view.rules if x.name == name), None)
    if not turn.status.running:
        return turn.words("not_listening")
    if not rule or rule.status not in ("on", "snoozed") or not rule.since:
        return turn.words("not_on")
    return turn.words(
        "on_for", length=turn.describer.length(_rounded(turn.now - rule.since.timestamp()))
    )


def _why(ask: Ask, rule: Rule, turn: Turn) -> str:
    turn.command(Command("flush"))
    day, at = past_day(ask.timing, turn), turn.now
    if ask.timing.clocks:
        clock = ask.timing.clocks[0]
        seconds = clocks.fixed(clock, turn.home, turn.local).seconds
        readings = [seconds] if clock.sure else [seconds, seconds + NOON]
        named = [instant(day, x, turn.home.timezone) for x in readings]
        at = max((x for x in named if x <= at), default=max(named) - DAY_S) + JUST_AFTER_S
    elif day < turn.local.date():
        at = instant(day + timedelta(1), 0, turn.home.timezone) - 1
    return plain_why(turn.folder, rule, min(at, turn.now), turn.now, turn.describer)
