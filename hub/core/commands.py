"""Carries out commands: answers to a nudge, switches, a carer's message and a call for help."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from math import inf
from typing import NamedTuple

from hub.core import permissions, presses
from hub.core.doses import corrections, homecoming, review, taking, timetable, together, wording
from hub.core.nudges import carer, firing
from hub.core.nudges.built_in import HELP, MESSAGES, is_built_in
from hub.core.nudges.running_rule import RunningRule
from hub.core.parts import Parts
from hub.core.permissions import Act, Forbidden
from hub.core.rules import answers, dangers, switching
from hub.home.orders import RULE_VERBS, Order
from hub.home.problems import nearest, quoted
from hub.home.timeline import HUB
from hub.messages.commands import SETUP_VISIT, Command, Reply
from hub.messages.events import Delivery, Event, Notice
from hub.messages.phrase import Phrase, Text, phrase
from hub.triggers import alarms
from hub.triggers.empty_house import BACK_HOME
from hub.triggers.watch import CHECK_INS

DEFAULT_SNOOZE_S = 10 * 60
LONGEST_OWN_SNOOZE_S = 60 * 60  # A longer snooze of a protected rule amounts to pausing it.
MAX_MESSAGE_LETTERS = 1000
SAME_CALL_S = 30  # Someone who is frightened presses the help button again and again.


class _Result(NamedTuple):
    text: Text
    affected: Sequence[RunningRule] = ()  # The rules to evaluate again.
    ok: bool = True
    forbidden: bool = False


def carry_out(command: Command, parts: Parts) -> tuple[Reply, Sequence[RunningRule]]:
    """Do what a command says, if its giver may. Returns the reply, and the rules it affected."""
    events = parts.context.effects.events
    events_before = len(events)
    if command.do in ("done", "skip", "snooze") and command.by.partition(" ")[0] == "page":
        parts.context.answered_by_hand_at = parts.context.clock.now
    try:
        result = _dispatch(command, parts)
    except Forbidden as refusal:
        result = _Result(refusal.text, ok=False, forbidden=True)
    if command.reply_to and command.do in ("seen", "done"):
        presses.answer(command, result.text, result.affected, events[events_before:], parts)
    reply = Reply(
        result.ok,
        result.text,
        command.request,
        forbidden=result.forbidden,
        carers_told=_were_other_carers_told(command, events[events_before:], parts),
    )
    return reply, result.affected


def _were_other_carers_told(command: Command, events: list[Event], parts: Parts) -> bool:
    """Whether one of the events of a carer's command is news for all the other carers."""
    others = set(carer.other_carers(command.by, parts.context.home.carers))
    news = (event for event in events if isinstance(event, Notice | Delivery))
    return command.role == "carer" and bool(others) and any(others <= set(x.to) for x in news)


def _dispatch(command: Command, parts: Parts) -> _Result:
    """Hand a command to the function for its verb."""
    match command.do:
        case "flag":
            return _set_flag(command, parts)
        case "quiet":
            return _switch_quiet(command, parts)
        case "tell":
            return _send_message(command, parts)
        case "help":
            return _call_for_help(command, parts)
        case "emergency":
            return _note_emergency(command, parts)
        case "changing":
            carer.note_editor(command.rule or "", command.by, parts.context)
            return _Result("")
        case "changed":
            return _tell_other_carers_of_change(command, parts)
        case "correct":
            return _correct(command, parts)
        case "back_in_touch" | "backup_failing":
            return _report_trouble(command, parts)
    return _apply_to_rule(command, parts)


def _report_trouble(command: Command, parts: Parts) -> _Result:
    """One of the hub's own programs tells of a trouble that began at the command's `at`."""
    permissions.require(command.role, Act.MANAGE_PROTECTED_RULE)
    outbox, since = parts.outbox, command.at or parts.context.at()
    if command.do == "backup_failing":
        text = phrase("silence.backup_failing", since=since.isoformat(), cause=command.text or "")
        outbox.notice("backup_failing", text, also=parts.context.home.carers)
        return _Result("")
    phone = str(command.reply_to)
    news = outbox.absence.cut_off(phone, parts.context.clock.steady(since.timestamp()))
    if news and phone in parts.context.home.outputs:
        outbox.notice_to([phone], "hub_back", news)
    return _Result("")


def _set_flag(command: Command, parts: Parts) -> _Result:
    """Switch a flag such as `vacation` on or off, perhaps only for a while."""
    permissions.require(command.role, Act.SET_FLAG)
    name = str(command.flag).lower()
    if name == SETUP_VISIT:
        parts.away.expect_setup(command.seconds)
        return _Result(phrase("reply.on" if command.seconds else "reply.off", name=name))
    home = parts.context.home
    if name != "away" and name not in home.all_flags:
        return _Result(_no_such("flag", name, home.all_flags), ok=False)
    doses: list[Phrase] = []
    if name == "away" or name in home.away_flags:
        doses = _switch_away(name, command, parts)
    else:
        parts.flags.set(name, command.on, command.seconds)
    text = phrase("reply.on" if command.on else "reply.off", name=name)
    return _Result(homecoming.with_doses(_with_end_time(text, command, parts), doses))


def _switch_away(flag: str, command: Command, parts: Parts) -> list[Phrase]:
    """Switch a flag that says that the resident is away, and tell the other carers who did.

    If that ends a time away, it returns what is to be said of the doses in it.
    """
    context, away = parts.context, parts.away
    before = (away.is_away, away.ends_at)
    if flag == "away":
        away.switch(command.on, command.seconds)
    else:
        parts.flags.set(flag, command.on, command.seconds)
    if command.on and parts.empty_house:
        parts.empty_house.begin_again()
    others = carer.other_carers(command.by, context.home.carers)
    doses = [] if away.is_away else homecoming.rare_doses(parts.rules.values())
    if not others or (away.is_away, away.ends_at) == before:
        return doses
    name = carer.name_in(command.by)
    until = away.ends_at and context.at(away.ends_at).isoformat()
    text = phrase(
        "away.set_until" if until else "away.set" if away.is_away else "away.ended",
        by=phrase("away.by_name", name=name) if name else phrase("away.by_someone"),
        who=away.who,
        until=until,
    )
    parts.outbox.notice_to(others, "away", homecoming.with_doses(text, doses))
    return doses


def _switch_quiet(command: Command, parts: Parts) -> _Result:
    """Start or end quiet hours by hand. Every open nudge may now be held or released."""
    permissions.require(command.role, Act.START_QUIET if command.on else Act.END_QUIET)
    parts.outbox.quiet.switch(command.on, command.seconds)
    parts.context.record(HUB, str(Order("quiet", seconds=command.seconds, on=command.on)))
    text = phrase("reply.quiet_on" if command.on else "reply.quiet_off")
    return _Result(_with_end_time(text, command, parts), [run for run in parts.ranked if run.nudge])


def _send_message(command: Command, parts: Parts) -> _Result:
    """Say and show a carer's message at home. The carers hear when it is acknowledged."""
    permissions.require(command.role, Act.SEND_MESSAGE)
    words = _tidy_words(command)
    parts.context.record(HUB, str(Order("tell", words)))
    free = next((parts.rules[name] for name in MESSAGES if not parts.rules[name].nudge), None)
    if free is None:
        return _Result(phrase("reply.too_many_messages", count=len(MESSAGES)), ok=False)
    carers = list(parts.context.home.carers)
    firing.fire_built_in(free, words, awaiting_all_clear=carers, sender=carer.name_in(command.by))
    return _Result(phrase("reply.told"), [free])


def _call_for_help(command: Command, parts: Parts) -> _Result:
    """Alarm the carers for the resident, and reply honestly if none may be reachable."""
    permissions.require(command.role, Act.CALL_FOR_HELP)
    words = _tidy_words(command)
    parts.context.record(HUB, str(Order("help", words)))
    if command.role == "carer":
        return _ring_for_help(words, parts, carer.name_in(command.by))
    return _ring_for_help(words, parts)


def _note_emergency(command: Command, parts: Parts) -> _Result:
    """A carer has told of an emergency. The command's text, if any, goes to the other carers."""
    permissions.require(command.role, Act.MANAGE_PROTECTED_RULE)
    context = parts.context
    if parts.watch:
        parts.watch.note_call_for_help()
        context.effects.wants_checkpoint = True  # The history does not hold this command.
    if words := _tidy_words(command):
        name = carer.name_in(command.by) or phrase("carer.a_carer")
        text = phrase("news.emergency", who=carer.resident_name(context), name=name, text=words)
        others = carer.other_carers(command.by, context.home.carers)
        parts.outbox.notice_to(others, "help", text, urgent=True)
    return _Result("")


def press_help_button(name: str, parts: Parts) -> Sequence[RunningRule]:
    """Call for help as the page does. Returns the rules it affected."""
    context, call = parts.context, parts.rules[HELP].nudge
    if call and context.clock.now - call.firing.fired_at < SAME_CALL_S:
        return ()
    return _ring_for_help(phrase("alarm.help_button", name=name), parts).affected


def _ring_for_help(words: Text, parts: Parts, writer: str | None = None) -> _Result:
    """`writer` names the carer whose words these are, and may be empty. None is the resident."""
    run, context = parts.rules[HELP], parts.context
    text = phrase(
        "nudge.help" if writer is None else "nudge.help_by_carer",
        name="" if writer is None else writer or phrase("carer.a_carer"),
        who=context.home.resident or phrase("nudge.someone_at_home"),
        text=words or "…",
        at=context.at().isoformat(),
        seen=carer.last_seen(context),
    )
    if run.rule.escalate[0].to:
        firing.fire_built_in(run, text, awaiting_all_clear=[])
    else:
        parts.outbox.notice("help", text)
    if parts.watch:
        parts.watch.note_call_for_help()
    may_get_through, stage = parts.help_call.begin(writer)
    return _Result(stage, [run], ok=may_get_through)


def _tell_other_carers_of_change(command: Command, parts: Parts) -> _Result:
    """A carer has made or edited a protected rule. The command's text describes it as it is now.

    With no rule, the text describes whatever a carer has changed from afar.
    """
    permissions.require(command.role, Act.MANAGE_PROTECTED_RULE)
    if command.stock is not None:
        counted = phrase("notice.stock", name=command.text, count=command.stock)
        _tell_other_carers("notice.stock_counted", command, command.rule, counted, parts)
        return _Result("")
    key = "notice.changed" if command.rule else "from_afar.notice"
    _tell_other_carers(key, command, command.rule, command.text or "", parts)
    return _Result("")


def _tell_other_carers(
    key: str, command: Command, rule: str | None, text: Text, parts: Parts
) -> None:
    """Send a notice of what one carer did to all the others."""
    name = carer.name_in(command.by)
    others = carer.other_carers(command.by, parts.context.home.carers)
    news = phrase(key, who=name or phrase("carer.a_carer"), text=text)
    parts.outbox.notice_to(others, "changed", news, rule=rule)


def _correct(command: Command, parts: Parts) -> _Result:
    """Put one dose right, or take back the answer to an ordinary reminder."""
    run = _rule_meant(command, parts.rules)
    if not isinstance(run, RunningRule):
        return _Result(run, ok=False)
    rule, home, record = run.rule, parts.context.home, run.record
    if command.outcome in ("moved", "held", "released"):
        permissions.require(command.role, Act.MANAGE_PROTECTED_RULE)
    elif home.reaches_resident(rule.to):
        permissions.require(command.role, permissions.act_of_answering_own(rule))
    else:
        permissions.require(command.role, Act.ANSWER_ANY_NUDGE)
    parts.context.effects.wants_checkpoint = True
    if run.ledger:
        try:
            return _Result(corrections.correct(command, run), [run])
        except corrections.Refused as refusal:
            return _Result(refusal.text, ok=False)
    if command.outcome != "not_taken" or is_built_in(rule.name):
        return _Result(phrase("dose.not_a_medicine", text=run.first_words), ok=False)
    record.done_early_at = None
    dangers.take_answer_back(run)
    run.save()
    was_answered = (record.answered_at or -inf) >= (record.last_fired_at or inf)
    if was_answered and not (run.nudge or record.paused):
        firing.reopen(run)
    return _Result(phrase("dose.answer_taken_back", text=run.first_words), [run])


def _apply_to_rule(command: Command, parts: Parts) -> _Result:
    """Carry out a command that is about one rule: done, skip, snooze, seen, pause or resume."""
    if command.do in ("pause", "resume") and is_built_in(command.rule or command.id or ""):
        return _Result(phrase("reply.not_open"), ok=False)  # The hub's own rules are always on.
    run = _rule_meant(command, parts.rules)
    if not isinstance(run, RunningRule):
        if command.do == "done" and command.id and command.role == "carer":
            return _correct_missed_doses(command, parts) or _Result(run, ok=False)
        is_bare_done = command.do == "done" and not (command.rule or command.id)
        late = taking.missed_for_done(parts.ranked) if is_bare_done else []
        return _apply_to_each(command, late, parts) if late else _Result(run, ok=False)
    # A voice answers the one sentence that it heard, whichever dose's id it gives.
    names_one_dose = run.nudge and command.id == run.nudge.firing.id and command.role != "voice"
    if command.rule or names_one_dose or command.do in ("pause", "resume"):
        return _apply_to_one(command, run, parts)
    return _apply_to_each(command, together.group_of(run, parts.ranked), parts)


def _correct_missed_doses(command: Command, parts: Parts) -> _Result | None:
    """A carer says "It's done" to the alarm of doses that have closed since. None if it is not."""
    missed = presses.missed_doses(str(command.id), parts)
    if not missed:
        return None
    correction = replace(command, do="correct", id=None, outcome="taken")
    results = [
        _correct(replace(correction, rule=run.rule.name, due=run.context.local(entry.due)), parts)
        for run, entry in missed
    ]
    text = phrase("phone.corrected", news=[result.text for result in results])
    return _Result(text, [run for run, _ in missed])


def _apply_to_each(command: Command, runs: list[RunningRule], parts: Parts) -> _Result:
    """Carry out one answer for doses that are due together, with one reply that names them all."""
    entries = [run.open_entry or (run.ledger and run.ledger.latest) for run in runs]
    doses = [wording.label(entry) for entry in entries if entry]
    results = [_apply_to_one(command, run, parts) for run in runs]
    if len(runs) > 1 and not any(run.nudge for run in runs):
        key = "dose.taken_together" if command.do == "done" else "dose.skipped_together"
        return _Result(phrase(key, doses=doses), runs)
    if command.do == "done" and any(map(taking.held_dose, runs)):  # Each has its own news.
        texts = (result.text for result in results)
        return _Result(reduce(lambda x, y: phrase("reply.and", text=x, more=y), texts), runs)
    return results[0]._replace(affected=runs)


def _apply_to_one(command: Command, run: RunningRule, parts: Parts) -> _Result:
    """Carry out done, skip, snooze, seen, pause or resume for one rule, if its giver may."""
    assert command.do in RULE_VERBS
    if run.rule.name == BACK_HOME and run.nudge and command.do in ("done", "skip"):
        return _answer_whether_back(command, run, parts)
    act = _right_needed(command, run)
    is_doubted = act is Act.ANSWER_OWN_WARNING and not permissions.may(command.role, act)
    if is_doubted and command.do == "done" and run.nudge:
        run.nudge.note_unconfirmed_done()
        return _Result(phrase("reply.voice_unsure"), [run], ok=False, forbidden=True)
    permissions.require(command.role, act)
    if refusal := _refusal_if_nothing_open(command, run):
        return _Result(refusal, ok=False)
    seconds = _snooze_length(command, run) if command.do == "snooze" else command.seconds
    parts.context.record(HUB, str(Order(command.do, run.rule.name, seconds)))
    if command.do in ("pause", "resume"):
        text = _pause_or_resume(command, run, parts)
        if command.do == "resume" and run.rule.medicine and timetable.has_ended(run):
            return _Result(phrase("dose.has_ended", medicine=run.first_words), [run], ok=False)
        return _Result(_with_standing_skips(text, command, run), [run])
    if command.do == "skip" and run.rule.name == HELP and run.nudge:
        parts.help_call.note_skip(command.by)
    return _Result(_answer(command, run, seconds), [run])


def _with_standing_skips(text: Text, command: Command, run: RunningRule) -> Text:
    """A resume ends a pause, and lifts no skip. So its reply names a medicine's skipped doses."""
    if command.do != "resume" or not run.rule.medicine:
        return text
    skips = review.still_skipped(review.course_of(run), run)
    return phrase("reply.and", text=text, more=skips) if skips else text


def _refusal_if_nothing_open(command: Command, run: RunningRule) -> Text | None:
    """The reply to a snooze or a skip that needs an open nudge, if the rule has none."""
    if run.nudge:
        return None
    if run.rule.medicine and command.do in ("snooze", "skip"):
        return phrase("dose.none_open", medicine=run.first_words)
    # Nothing but a pause, of which the carers hear, may delay an alarm.
    return phrase("reply.not_open") if command.do == "snooze" and run.rule.alarm else None


def _snooze_length(command: Command, run: RunningRule) -> int:
    seconds = command.seconds or DEFAULT_SNOOZE_S
    return min(seconds, alarms.LONGEST_SNOOZE_S) if run.rule.alarm else seconds


def _answer_whether_back(command: Command, run: RunningRule, parts: Parts) -> _Result:
    """Done says that the resident is at home again. Skip keeps their doses held."""
    permissions.require(command.role, Act.SET_FLAG)
    if not (command.rule or command.id):  # A bare "done" may be meant for anything.
        return _Result(phrase("reply.none_open"), ok=False)
    parts.context.record(HUB, str(Order("skip" if command.do == "skip" else "done", BACK_HOME)))
    _answer(command, run, None)
    if command.do == "skip":
        is_due = parts.empty_house and parts.empty_house.may_be_homecoming
        return _Result(phrase("away.still_to_come" if is_due else "away.still_held"), [run])
    doses = _switch_away("away", replace(command, on=False, seconds=None), parts)
    return _Result(homecoming.with_doses(phrase("away.is_not", who=parts.away.who), doses), [run])


def _right_needed(command: Command, run: RunningRule) -> Act:
    """Which row of the table of permissions a command about this rule falls under."""
    rule, record, home = run.rule, run.record, run.context.home
    if command.do == "seen":
        return Act.TAKE_ON_ALARM
    managing = permissions.act_of_managing(rule, home)
    if command.do == "pause":
        return managing
    is_own = run.nudge.is_for_resident if run.nudge else home.reaches_resident(rule.to)
    is_own = is_own or any(command.by == f"phone {output}" for output in rule.to)
    if command.do == "resume":
        is_stopped = record.paused or record.retired or record.broken
        only_ends_snooze = run.snoozed_until is not None and not is_stopped
        return Act.ANSWER_OWN_NUDGE if only_ends_snooze and is_own else managing
    if not is_own:
        return Act.ANSWER_ANY_NUDGE
    if command.do == "snooze":
        if not run.nudge or (command.seconds or 0) > LONGEST_OWN_SNOOZE_S:
            return managing
        if rule.priority != "high":
            return Act.ANSWER_OWN_NUDGE  # A voice's snooze puts no escalation off.
    return permissions.act_of_answering_own(rule)


def _answer(command: Command, run: RunningRule, snooze_s: int | None) -> Text:
    """Apply done, seen, skip or snooze to a rule's nudge, and return the reply's text."""
    name, was_open = run.rule.known_as, run.nudge is not None
    if command.do == "done" and run.rule.medicine:
        return taking.mark_taken(run, command.by, is_carers_word=command.role == "carer")
    if command.do == "done":
        counts_for = answers.mark_done(run, command.by)
        if run.nudge:
            return phrase("reply.asks_again", seconds=run.record.snooze_s)
        if run.rule.name in CHECK_INS:
            return phrase("watch.noted")
        if counts_for is not None:
            return phrase("reply.done_early", rule=name, at=run.context.at(counts_for).isoformat())
        return phrase("reply.done" if was_open else "reply.done_nothing", rule=name)
    if command.do == "seen":
        if not run.nudge:
            return phrase("reply.not_open")
        dangers.take_on(run, carer.name_in(command.by) or command.by)
        return phrase("reply.seen")
    if command.do == "skip":
        entry = run.open_entry
        answers.skip(run, command.by, by_resident=command.role in ("resident", "voice"))
        if run.nudge and run.danger:
            return phrase("reply.asks_again", seconds=run.record.snooze_s)
        if entry and run.rule.medicine:
            return taking.reply("now_skipped", entry, run)
        return phrase("reply.skipped" if was_open else "reply.skipped_nothing", rule=name)
    assert snooze_s
    answers.snooze(run, snooze_s, by_voice=command.role == "voice")
    return phrase("reply.snoozed", rule=name, seconds=snooze_s)


def _pause_or_resume(command: Command, run: RunningRule, parts: Parts) -> Text:
    """Switch a rule off or on, and return the reply's text."""
    name = run.rule.known_as
    if command.do == "pause":
        own_words = switching.pause(run, command.seconds, carer=carer.name_in(command.by))
        text = own_words or phrase("reply.paused", name=name)
        return _with_end_time(text, command, parts)
    was_stopped = run.record.paused or run.record.retired
    if command.role == "carer" and was_stopped and run.record.needs_carer_to_stop:
        _tell_other_carers("notice.resumed", command, run.rule.name, run.first_words, parts)
    return switching.resume(run) or phrase("reply.on", name=name)


def _rule_meant(command: Command, rules: dict[str, RunningRule]) -> RunningRule | Text:
    """The rule that a command is about, or a reply that says why there is none."""
    if command.id is not None:
        for run in rules.values():
            if run.nudge and run.nudge.answers_to(command.id):
                return run
            if command.do == "done" and _is_last_check_in(command.id, run):
                return run
        return phrase("reply.not_open")
    if command.rule is None:
        from_home = command.by.partition(" ")[0] not in ("carer", "terminal", "timeline")
        latest = answers.said_last(rules.values(), heard_at_home_only=from_home)
        return latest or phrase("reply.none_open")
    if command.rule in rules:
        return rules[command.rule]
    for name, run in rules.items():
        if name.lower() == command.rule.lower():
            return run
    return _no_such("rule", command.rule, (name for name in rules if not is_built_in(name)))


def _is_last_check_in(nudge_id: str, run: RunningRule) -> bool:
    """Whether this is the watch's latest nudge, of which a carer can still say "It was nothing"."""
    name = run.rule.name
    is_latest = nudge_id.startswith(f"{name}-") and nudge_id.endswith(f"-{run.record.count}")
    return is_latest and name in CHECK_INS


def _no_such(what: str, name: str, known: Iterable[str]) -> Text:
    """The reply to a mistyped rule or flag, with the nearest name that exists."""
    return phrase(f"reply.no_such_{what}", name=quoted(name), remedy=nearest(name, known))


def _with_end_time(text: Text, command: Command, parts: Parts) -> Text:
    """Add "That lasts until …" to a reply, if the command was only for a while."""
    if not command.seconds:
        return text
    until = parts.context.at(parts.context.clock.now + command.seconds)
    return phrase("reply.until", text=text, until=until.isoformat())


def _tidy_words(command: Command) -> str:
    """A command's free text on one line, cut to a length that can be spoken."""
    return " ".join((command.text or "").split())[:MAX_MESSAGE_LETTERS]
