"""Pausing and resuming a rule, and who hears of it."""

from typing import TYPE_CHECKING

from hub.messages.events import Delivery
from hub.messages.phrase import phrase
from hub.triggers.book import in_language

if TYPE_CHECKING:
    from hub.core.nudges.running_rule import RunningRule

SWITCH_KEEPS_S = 60


def switch(
    run: "RunningRule",
    on: bool,
    seconds: int | None = None,
    *,
    announce: bool = True,
    is_new: bool = False,
) -> str | None:
    """Resume it, or pause it for `seconds`. Returns its own words for that, if it has any."""
    rule, record, context = run.rule, run.record, run.context
    changes = on == record.paused or (on and (record.retired or bool(record.broken)))
    if changes:
        run.close("paused")
        record.memory, record.true, record.on_since_at = {}, False, context.clock.now
        record.doses *= not (on and record.retired)
        record.paused, record.retired, record.broken = not on, record.retired and not on, None
    record.pause_s = 0
    if seconds and not on:
        record.on_since_at, record.pause_s = context.clock.now, seconds
    if rule.needs_carer_to_stop and (changes or seconds) and not on and not is_new:
        _tell_of_pause(run)
    if on and record.snoozed_at is not None:
        record.snoozed_at, record.snooze_s = context.clock.now, 0
    run.save()
    sentences = rule.say_on if on else rule.say_off
    if not sentences:
        return None
    choices = in_language(sentences, context.home.language)
    text = choices[record.switches // 2 % len(choices)]
    record.switches += changes
    if changes and announce and run.outbox.quiet.until() is None:
        name = f"{rule.name}-{round(context.clock.wall)}-switch{record.switches}"
        word = Delivery(context.at(), name, rule.name, text, 1, "switched", rule.priority, rule.to)
        run.outbox.deliver(word, SWITCH_KEEPS_S)
    return text


def _tell_of_pause(run: "RunningRule") -> None:
    context, ends_at = run.context, run.paused_until
    if context.home.carers:
        say = in_language(run.rule.say, context.home.language)[0]
        until = context.at(ends_at).isoformat() if ends_at else None
        text = phrase("notice.paused_until" if until else "notice.paused", text=say, until=until)
        run.outbox.notice("paused", text, also=context.home.carers, rule=run.rule.name)
