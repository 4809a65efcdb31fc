"""Orders about rules that exist: answer, pause, resume, delete. Replies name no file."""

import re
from collections.abc import Sequence
from math import ceil, inf

from hub.authoring.current import current_rules, has_ended, is_starter
from hub.authoring.intent import Ask, Change, Delete, Pause, Respond, Topic
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.names import medicines_named_in, short_name
from hub.authoring.medicines.request import NIGHT_ENDS
from hub.authoring.medicines.times_of_day import slots_of
from hub.authoring.medicines.tokens import is_such
from hub.authoring.medicines.when_words import names_a_time
from hub.authoring.planning.clocks import hours_of
from hub.authoring.planning.days import date_of
from hub.authoring.planning.question import refusal
from hub.authoring.rule_changes import Conflict, Revision
from hub.authoring.search import Matches, matching_rules
from hub.authoring.state import Order
from hub.authoring.switches import ending, lasts_for, snoozed
from hub.authoring.turn import Turn
from hub.core import permissions
from hub.home.folder import bundled
from hub.home.rule_files import rule_file_names, rule_name
from hub.home.times import LONGEST_S, instant, local_time
from hub.messages.commands import Answer, Command
from hub.messages.phrase import Phrase, phrase
from hub.messages.view import NudgeView
from hub.reports.agenda import choices_in, is_dated, next_firing
from hub.store import rule_writer
from hub.triggers.book import Rule, in_language, load_rule

HYDRATION = "hydration"


def needs_a_rule(order: Order) -> bool:
    if isinstance(order, Ask):
        return order.topic is Topic.WHY
    return bool(order.target) if isinstance(order, Respond) else True


def _matching(order: Order, rules: list[Rule], turn: Turn) -> Matches:
    """The rules that an order's words fit. For a pause, "the insulin" is also NovoMix."""
    found = matching_rules(order.target, rules, turn.home)
    if found.rules or not isinstance(order, Pause):
        return found
    named = medicines_named_in(order.target, [rule for rule in rules if rule.medicine])
    return Matches([turn.rules[name] for name in named], True) if named else found


def rules_for(order: Order, turn: Turn) -> Matches:
    if isinstance(order, Delete | Pause) and order.everything:
        return Matches(_everything(order, turn), True)
    rules = list(turn.rules.values()) if isinstance(order, Ask) else current_rules(turn)
    found = _matching(order, rules, turn)
    if not found.rules and (ended := _ended_medicines_named(order, turn)):
        return Matches(ended, True)
    if isinstance(order, Change) and len(found.rules) > 1:
        found = found._replace(rules=_still_to_come(found.rules, order, turn))
    if isinstance(order, Respond) and len(found.rules) > 1:
        return found._replace(rules=_waiting(found.rules, turn))
    if isinstance(order, Ask | Change) and not found.rules and not found.sure:
        return Matches(rules if isinstance(order, Ask) else [], True)
    if not isinstance(order, Respond):  # A bare "my reminder" is never the smoke alarm.
        rules = [rule for rule in rules if not rule.is_declared]
    return found if found.rules or not found.sure else Matches(rules, len(rules) > 1)


def _everything(order: Delete | Pause, turn: Turn) -> list[Rule]:
    """The rules that an order for all of them reaches."""
    own = [x for x in current_rules(turn) if not is_starter(x) and may_manage(x, turn)]
    if isinstance(order, Pause) and order.resume:
        return [rule for rule in own if not has_ended(rule, turn)]
    return own


def _ended_medicines_named(order: Order, turn: Turn) -> list[Rule]:
    """The stopped or finished medicines that a resume names, so that it can be told why not."""
    if not (isinstance(order, Pause) and order.resume):
        return []
    ended = [rule for rule in turn.rules.values() if has_ended(rule, turn)]
    return matching_rules(order.target, ended, turn.home).rules


def rivals_for_a_skip(turn: Turn) -> list[Rule]:
    """The rules that a bare "skip" could mean, if it could mean more than one thing.

    Doses that are due together were one sentence, so they are one thing.
    """
    nudges = [nudge for nudge in turn.status.view.nudges if nudge.rule in turn.rules]
    if len({nudge.group or nudge.id for nudge in nudges}) < 2:
        return []
    return [turn.rules[nudge.rule] for nudge in nudges]


def what_stays_on(order: Order, rules: list[Rule], turn: Turn) -> str:
    """A sentence that says so, if an order to stop everything reaches only these rules."""
    if not (isinstance(order, Delete | Pause) and order.everything):
        return ""
    if isinstance(order, Pause) and order.resume:
        return ""
    paused = {view.name for view in turn.status.view.rules if view.status == "paused"}
    others = [rule for rule in current_rules(turn) if rule not in rules and rule.name not in paused]
    if not others:
        return ""
    told = turn.words("others_stay_on", count=len(others))
    if permissions.may(turn.actor.role, permissions.Act.START_QUIET):
        return turn.joined(told, turn.words("quiet_instead"))
    return told


def _still_to_come(rules: list[Rule], change: Change, turn: Turn) -> list[Rule]:
    """Those that will speak once a change begins, unlike an old prescription's. Else all."""
    since = turn.now
    if start := change.new.timing.start:
        since = instant(date_of(start, turn.local.date(), ask=False), 0, turn.home.timezone)
    return [rule for rule in rules if next_firing(rule, turn.home, since) != inf] or rules


def _waiting(rules: list[Rule], turn: Turn) -> list[Rule]:
    """Those that have an open nudge. Else all."""
    waiting = {nudge.rule for nudge in turn.status.view.nudges}
    return [rule for rule in rules if rule.name in waiting] or rules


def may_manage(rule: Rule, turn: Turn) -> bool:
    """Whether whoever is speaking may change, pause or delete this rule."""
    return permissions.may(turn.actor.role, permissions.act_of_managing(rule, turn.home))


def require_right_to(order: Order, rules: list[Rule], turn: Turn) -> None:
    """Raise Forbidden now if an order is bound to be refused, so that no yes is asked for in vain.

    It raises Question if the order would reach further than its words.
    Whether someone may answer a nudge, or end its snooze, only the core can tell.
    """
    for rule in rules:
        if isinstance(order, Delete | Change):
            turn.changes.require_right_to(rule)
        elif isinstance(order, Pause) and not order.resume:
            permissions.require(turn.actor.role, permissions.act_of_managing(rule, turn.home))
    if not isinstance(order, Ask):
        for rule in rules:
            _refuse_if_for_a_part(order, rule, turn)
    if isinstance(order, Pause) and order.resume and not order.everything:
        for rule in rules:
            _refuse_if_no_dose_would_return(rule, turn)


def _refuse_if_no_dose_would_return(rule: Rule, turn: Turn) -> None:
    """Raise Question for a medicine that is not merely paused: a resume brings back no dose."""
    if has_ended(rule, turn):
        raise refusal("cannot_restart", name=short_name(rule))
    view = next((view for view in turn.status.view.rules if view.name == rule.name), None)
    is_open = any(nudge.rule == rule.name for nudge in turn.status.view.nudges)
    if rule.medicine and view and view.status != "paused" and not is_open:
        raise refusal("not_paused", name=short_name(rule))


def _refuse_if_for_a_part(order: Change | Delete | Pause | Respond, rule: Rule, turn: Turn) -> None:
    """Raise Question if an order names one day or one dose, but would act on another or on all."""
    name = short_name(rule)
    if isinstance(order, Change):
        comes_again = not rule.once and not all(map(is_dated, choices_in(rule.when)))
        if comes_again and is_such("just_one_time", order.target):
            raise refusal("medicine_change" if rule.medicine else "cannot_move_one", name=name)
    elif rule.medicine and names_a_time(order.target):
        if isinstance(order, Respond):
            raise refusal("one_dose", name=name)
        if len(slots_of(rule.medicine.doses)) > 1:
            raise refusal("medicine_change", name=name)


def version_of(rule: Rule, turn: Turn) -> str:
    """The present version of a rule's file, to notice a change before the person has said yes."""
    return rule_writer.version_of(turn.folder.rules / rule.file)


def needs_a_yes(order: Order, found: Matches) -> bool:
    """Whatever removes a rule, silences a warning, or rests on a guess at which was meant."""
    if isinstance(order, Pause) and not order.resume:
        warns = any(rule.is_safety_critical for rule in found.rules)
        return warns or order.everything or not found.sure or bool(order.timing)
    return isinstance(order, Delete) or (isinstance(order, Pause | Respond) and not found.sure)


def question_for(order: Order, rules: list[Rule], turn: Turn) -> Answer:
    key = "respond" if isinstance(order, Respond) else "remove"
    if isinstance(order, Pause):
        key = "resume" if order.resume else "pause"
    if isinstance(order, Pause) and order.timing.parts and order.timing.days:
        # A pause begins now, so "tonight" must not take the afternoon's dose with it.
        hours = hours_of(order.timing.parts[0], turn.home, today=True)
        begins = instant(turn.local.date(), hours.start, turn.home.timezone)
        if any((next_firing(rule, turn.home, turn.now) or inf) < begins for rule in rules):
            raise refusal("until_when")
    asked = turn.words(f"confirm_{key}", rules=[turn.describer.line(rule) for rule in rules])
    lasts = ending(_paused_for(order, rules, turn), turn, rules)
    return Answer("ask", turn.joined(what_stays_on(order, rules, turn), asked, lasts), confirm=True)


def _paused_for(order: Order, rules: list[Rule], turn: Turn) -> int | None:
    """The seconds of a pause. A medicine paused "until Friday" has Friday's first dose."""
    if not isinstance(order, Pause) or order.resume:
        return None
    timing, zone = order.timing, turn.home.timezone
    seconds = lasts_for(timing, turn)
    is_only_a_day = timing.end and not (timing.clocks or timing.parts or timing.before)
    if not (seconds and is_only_a_day and all(rule.medicine for rule in rules)):
        return seconds
    day = local_time(turn.now + seconds, zone).date()
    midnight = instant(day, 0, zone)
    # Not at midnight, when the last dose of the evening before would still be asked for.
    firsts = (next_firing(rule, turn.home, midnight - 1) or inf for rule in rules)
    end = min(instant(day, NIGHT_ENDS, zone), *firsts)
    return min(seconds, ceil(end - turn.now)) if end > turn.now else seconds


def delete(rules: list[Rule], versions: dict[str, str], turn: Turn) -> tuple[Revision, ...]:
    """Delete these rules, unless one has changed since its version was shown to the person."""
    for rule in rules:  # All or none.
        if versions.get(rule.name, version_of(rule, turn)) != version_of(rule, turn):
            raise Conflict(phrase("reply.changed_meanwhile"))
    return tuple(turn.changes.remove(rule.name, versions.get(rule.name)) for rule in rules)


def reply_to_delete(rules: list[Rule], turn: Turn) -> Answer:
    return Answer("done", turn.words("removed", rules=_quoted(rules, turn)), _only_name(rules))


def carry_out(order: Pause | Respond, rules: list[Rule], turn: Turn) -> Answer:
    """Give the hub an order to answer, pause or resume, and put its reply into words."""
    name = _only_name(rules)
    if isinstance(order, Respond):
        if order.seconds is not None and not 1 <= order.seconds <= LONGEST_S:
            return turn.answer("refused", "out_of_range")
        return _told(Command(order.how, rule=name, seconds=order.seconds), order.how, turn)
    seconds = _paused_for(order, rules, turn)
    skips = [_still_skipped(rule, turn) for rule in rules if order.resume and rule.medicine]
    for rule in rules:
        command = Command("resume" if order.resume else "pause", rule=rule.name, seconds=seconds)
        answer = _told(command, "ok", turn)
        if answer.status == "refused":
            return answer
    own = rules[0].say_on if order.resume else rules[0].say_off
    reply = turn.words("resumed" if order.resume else "paused", rules=_quoted(rules, turn))
    if own and name:
        reply = in_language(own, turn.language)[0]
    reply = turn.joined(reply, ending(seconds, turn, rules))
    reply = "\n".join(filter(None, (reply, *skips)))
    return Answer("saved" if order.resume and name == HYDRATION else "done", reply, name)


def _still_skipped(rule: Rule, turn: Turn) -> str:
    """A resume ends a pause, and lifts no skip. This says so, if the medicine has any."""
    doses = (x for x in Facts(turn).doses([rule]) if x.due.timestamp() > turn.now)
    skipped = [dose.due for dose in doses if dose.outcome == "skipped"]
    if not skipped:
        return ""
    return turn.wording(
        "dose.still_skipped", count=len(skipped), first=skipped[0], last=skipped[-1]
    )


def _quoted(rules: list[Rule], turn: Turn) -> list[str]:
    return [turn.words("quoted", say=turn.describer.message(rule)) for rule in rules]


def _only_name(rules: list[Rule]) -> str | None:
    return rules[0].name if len(rules) == 1 else None


def _told(command: Command, key: str, turn: Turn) -> Answer:
    open_before = turn.status.view.nudges if key == "skip" else ()
    reply = turn.command(command)
    outcome = reply.text.key.removeprefix("reply.") if isinstance(reply.text, Phrase) else ""
    if outcome in ("none_open", "not_open", "skipped_nothing"):
        return Answer("done" if reply.ok else "refused", turn.words("none_open"), command.rule)
    if reply.forbidden or outcome.startswith(("dose.", "asks_again")):
        return Answer("done" if reply.ok else "refused", turn.wording.say(reply.text), command.rule)
    if isinstance(reply.text, Phrase) and outcome == "done_early":
        return Answer("done", turn.words(outcome, at=reply.text.values["at"]), command.rule)
    if outcome == "done_nothing":
        return Answer("done", turn.words(outcome), command.rule)
    if not reply.ok:
        return turn.answer("refused", "not_listening")
    if isinstance(reply.text, Phrase) and outcome == "skipped":
        name = str(reply.text.values["rule"])
        return Answer("done", _what_was_skipped(name, command, open_before, turn), command.rule)
    seconds = reply.text.values.get("seconds") if isinstance(reply.text, Phrase) else None
    if key == "snooze" and (seconds := seconds or command.seconds):
        return Answer("done", snoozed(seconds, command.rule, turn), command.rule)
    return Answer("done", turn.words(key), command.rule)


def _what_was_skipped(
    name: str, command: Command, open_before: Sequence[NudgeView], turn: Turn
) -> str:
    """The reply to a skip of the rule `name`. A bare skip takes the doses due with it too."""
    group = next((nudge.group for nudge in open_before if nudge.rule == name), None)
    names = [name]
    if group and not command.rule:
        names = [nudge.rule for nudge in open_before if nudge.group == group]
    rules = [turn.rules[each] for each in names if each in turn.rules]
    return turn.words("skipped", rules=_quoted(rules, turn)) if rules else turn.words("ok")


def hydration(order: Pause, turn: Turn) -> Answer | None:
    """In a home that lacks the habit's rule, switching it on installs it."""
    if order.target != HYDRATION or HYDRATION in map(rule_name, rule_file_names(turn.folder)):
        return None
    if not order.resume:
        return turn.answer("done", "water_off")
    file = f"{HYDRATION}.toml"
    text = (bundled("rules") / file).read_text(encoding="utf-8")
    # This copy starts switched on, which its own tests do not expect.
    text = re.sub(r"(?m)^paused = true.*\n", "", text.partition("\n[[test]]")[0])
    rule, _ = load_rule(HYDRATION, file, text, turn.home)
    if rule is None or rule.say_on is None:
        return turn.answer("refused", "unfit")
    turn.changes.require_right_to(rule)
    turn.changes.install(file, text)
    return Answer("saved", in_language(rule.say_on, turn.language)[0], HYDRATION)
