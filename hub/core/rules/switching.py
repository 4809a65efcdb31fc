"""Pausing and resuming a rule, and who hears of it."""

from hub.core.doses import changes
from hub.core.nudges.running_rule import RunningRule
from hub.messages.events import Delivery
from hub.messages.phrase import phrase
from hub.triggers.book import Sentences, in_language

ANNOUNCEMENT_KEEPS_S = 60  # "Water reminders are on" is not worth saying any later.


def pause(
    run: RunningRule,
    seconds: int | None = None,
    *,
    aloud: bool = True,
    tell_carers: bool = True,
    carer: str = "",
) -> str | None:
    """Switch a rule off, for good or for `seconds`. Returns its `say_off` sentence, if any.

    `carer` is the name of the carer who did it, if one did.
    """
    record = run.record
    was_running = not record.paused
    if was_running:
        _reset_trigger(run)
        record.paused = True
    record.pause_s = seconds or 0
    if seconds:
        record.on_since_at = run.context.clock.now
    if tell_carers and record.needs_carer_to_stop and (was_running or seconds):
        _tell_carers_of_pause(run, carer)
    run.save()
    return _announce(run, run.rule.say_off, is_change=was_running, aloud=aloud)


def resume(run: RunningRule, *, aloud: bool = True) -> str | None:
    """Switch a rule on, and end its snooze. Returns its `say_on` sentence, if any.

    A rule that was set aside gets another try. One that had retired begins its count again, unless
    it was paused as well, or is a medicine: nothing but a new prescription restarts that.
    """
    record = run.record
    begins_again = record.retired and not (record.paused or run.rule.medicine)
    was_stopped = record.paused or begins_again or bool(record.broken)
    if was_stopped:
        _reset_trigger(run)
        if begins_again:
            if run.ledger:
                run.ledger.begin_new_course()
            record.doses = 0
            record.retired = False
        record.paused = False
    record.pause_s = 0
    if record.snoozed_at is not None:
        record.snoozed_at = run.context.clock.now
        record.snooze_s = 0
    if was_stopped and run.rule.medicine:
        changes.match_nudge_to_ledger(run)
    run.save()
    return _announce(run, run.rule.say_on, is_change=was_stopped, aloud=aloud)


def _reset_trigger(run: RunningRule) -> None:
    """Close a rule's nudge and clear its trigger's memory, as the rule is switched off or on."""
    record = run.record
    run.close_nudge("paused")
    record.memory = {}
    record.state_is_true = False
    record.on_since_at = run.context.clock.now
    record.broken = None


def _announce(
    run: RunningRule, sentences: Sentences | None, *, is_change: bool, aloud: bool
) -> str | None:
    """Pick a rule's own words for being switched, and say them if it really was switched."""
    if not sentences:
        return None
    rule, record, context = run.rule, run.record, run.context
    choices = in_language(sentences, context.home.language)
    text = choices[record.switches // 2 % len(choices)]  # The next one after each off and on.
    if not is_change:
        return text
    record.switches += 1
    if aloud and run.outbox.quiet.until() is None:
        delivery = Delivery(
            at=context.at(),
            id=f"{rule.name}-{round(context.clock.wall)}-switch{record.switches}",
            rule=rule.name,
            text=text,
            kind="switched",
            priority=rule.priority,
            to=rule.to,
        )
        run.outbox.deliver(delivery, ANNOUNCEMENT_KEEPS_S)
    return text


def _tell_carers_of_pause(run: RunningRule, carer: str) -> None:
    """Send the carers a notice that a protected rule is switched off, and until when."""
    context, ends_at = run.context, run.paused_until
    if not context.home.carers:
        return
    if ends_at:
        until = context.at(ends_at).isoformat()
        text = phrase("notice.paused_until", text=run.first_words, until=until)
    else:
        text = phrase("notice.paused", text=run.first_words)
    if carer:
        text = phrase("from_afar.by", text=text, who=carer)
    run.outbox.notice("paused", text, also=context.home.carers, rule=run.rule.name)
