"""Chooses the words in which carers hear of one nudge: its alarm, its state and its all-clear."""

from hub.core.context import Context
from hub.core.nudges import carer
from hub.core.nudges.built_in import HELP, MESSAGES, is_built_in
from hub.core.nudges.stored import Firing
from hub.messages.events import Ending
from hub.messages.phrase import Phrase, Text, phrase
from hub.triggers.book import Rule
from hub.triggers.dangers import sensors_in
from hub.triggers.syntax import Finding
from hub.triggers.watch import STOVE, stoves_in

CALENDAR = "calendar"  # Who closed a nudge whose appointment was moved or cancelled.


def subject(firing: Firing, rule: Rule, context: Context) -> Text:
    """What later news calls a nudge. A call's own words give a last sign that is stale."""
    if rule.is_check_in and rule.title:
        return rule.title
    if rule.name != HELP:
        return firing.text
    return phrase("nudge.the_call", at=context.at(firing.fired_at).isoformat())


def account(rule: Rule, context: Context) -> Phrase | None:
    """For a rule of the watch, what the watch has found."""
    when, accounts = rule.when, context.accounts
    return accounts[when.fact]() if isinstance(when, Finding) and when.fact in accounts else None


def state(
    firing: Firing, rule: Rule, context: Context, *, was_heard: bool, is_for_home: bool
) -> Phrase:
    """Whether a nudge was ever said, and what answer it has had."""
    if firing.answered_at is not None:
        at = context.at(firing.answered_at).isoformat()
        if unread := [name for name in sensors_in(rule.danger) if context.facts[name].is_unread]:
            return phrase("carer.may_be_on", at=at, names=unread)
        return phrase("carer.still_on", at=at)
    if firing.claimed_at is not None:
        return phrase("carer.claimed", at=context.at(firing.claimed_at).isoformat())
    if was_heard:
        return phrase("carer.held" if firing.told_to_wait else "carer.unanswered")
    return phrase("carer.unsaid" if is_for_home else "carer.open")


def alarm(firing: Firing, rule: Rule, state: Phrase, context: Context) -> Text:
    """What is unanswered, since when, whether it was ever said, and any call for help."""
    if not is_built_in(rule.name):
        return carer.with_unanswered_call(_own_alarm(firing, rule, state, context), context)
    # A call speaks for itself, until its time of day alone would read as today's.
    is_old = context.at(firing.fired_at).date() != context.at().date()
    return carer.with_unanswered_call(firing.text, context) if is_old else firing.text


def _own_alarm(firing: Firing, rule: Rule, state: Phrase, context: Context) -> Phrase:
    if found := account(rule, context):
        if firing.taken_on_at is not None:
            return carer.reminder_of_watch(found, firing.taken_on_at, context)
        return carer.alarm_of_watch(found, state, context, can_learn=rule.learns_from_done)
    state = carer.with_last_opening(state, rule, context)
    seen = carer.last_seen_in_full(context) if rule.danger else carer.last_seen(context)
    return carer.alarm(firing.text, firing.first_at, state, seen, context)


def all_clear(
    firing: Firing, rule: Rule, why: Ending, by: str | None, is_danger_left: bool, context: Context
) -> Text:
    """What those who were alarmed are told of a nudge's end."""
    name = subject(firing, rule, context)
    if rule.name in MESSAGES and why == "skipped" and not carer.is_from_home(by):
        return carer.taken_back(firing.text, by, context)
    if why == "skipped" and carer.is_carers_call(firing.text):
        who, how = carer.resident_name(context), carer.how_answered(by)
        return phrase("nudge.call_taken_back", who=who, call=name, how=how)
    if by == CALENDAR:
        return phrase("event.no_longer_so", text=firing.text)
    if rule.ends_on_sign:
        return carer.all_clear_of_watch(name, why, by, context)
    if why == "resolved" and is_danger_left:
        return carer.over_but_still_on(name, context)
    return _with_what_is_off(carer.all_clear(name, why, by, context), rule, context)


def _with_what_is_off(text: Phrase, rule: Rule, context: Context) -> Phrase:
    """Add that the stove or other appliance that was warned of is seen to be off, if it is."""
    home = context.home
    names = [s.name for s in stoves_in(home)] if rule.name == STOVE else sensors_in(rule.danger)
    if rule.alarm or not names or any(context.facts[name].on is not False for name in names):
        return text
    return phrase("nudge.and_off", text=text, names=list(dict.fromkeys(names)))
