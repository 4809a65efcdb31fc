"""What a new or edited file does to a rule that is at work."""

from hub.core.nudges.nudge import DOSES_APART_S
from hub.core.nudges.renames import digest_of, sentence_of
from hub.core.nudges.running_rule import RunningRule
from hub.core.nudges.switching import switch
from hub.messages.phrase import phrase
from hub.triggers.book import in_language
from hub.triggers.foresight import next_time
from hub.triggers.syntax import After, Schedule


def take_up(run: RunningRule, watched_until: float) -> None:
    """Bring the record in line with the rule's file, which may be new or edited."""
    rule, record = run.rule, run.record
    when, is_new = sentence_of(rule), not record.when
    if record.when != when:
        # Mending a Python trigger should not repeat what it has said already.
        if not (rule.trigger and record.when.startswith("python ")):
            run.close("removed")
            record.doses *= not record.retired  # A course goes on at its new times.
            record.true = record.retired = False
            record.snoozed_at = None
            if not (rule.is_dose or rule.done_by):
                record.early_at = None
            elif when.count(":") == record.when.count(":"):  # As many times of day as before.
                _count_last_dose(run)
            record.on_since_at = run.context.clock.now
        record.when, record.broken = when, None
        run.save()
    _reword_open_nudge(run)
    if (record.says, record.grave) != (digest_of(rule), rule.needs_carer_to_stop):
        record.says, record.grave = digest_of(rule), rule.needs_carer_to_stop
        run.save()
    if run.nudge:  # Its rule may have been edited, or be older than these fields.
        firing = run.nudge.firing
        firing.grave = rule.is_safety_critical
        if firing.steps and rule.escalate and not firing.told:
            outputs = run.context.home.outputs
            firing.told = [name for name in rule.escalate[0].to if not outputs[name].ACTS]
    if record.file_paused != rule.paused:
        record.file_paused = rule.paused
        switch(run, not rule.paused, announce=False, is_new=is_new)
    if record.memory.keys() - run.slots:
        _carry_waits(run)
        _carry_schedules(run, watched_until)
        record.memory = {k: v for k, v in record.memory.items() if k in run.slots}
        run.save()
    retired = bool(rule.limit and max(record.doses, record.retired) >= rule.limit)
    if record.retired != retired and (record.retired or rule.times):
        record.retired = retired
        run.save()


def _reword_open_nudge(run: RunningRule) -> None:
    """After an edit, or a change of language, a card shows the rule's words as they now are."""
    firing, rule = run.nudge.firing if run.nudge else None, run.rule
    if firing and isinstance(firing.text, str) and not rule.instead:
        choices = in_language(rule.say, run.context.home.language)
        text = choices[(run.record.count - 1) % len(choices)]
        firing.text = firing.text if "{" in text else text


def _carry_waits(run: RunningRule) -> None:
    """A wait whose length was edited goes on. One that the new `when` has no place for is news."""
    rule, memory = run.rule, run.record.memory
    waits = [str(node) for node in rule.when.walk() if isinstance(node, After)] if rule.when else []
    free = {slot.partition(" after ")[2]: slot for slot in waits if slot not in memory}
    for slot in sorted(memory.keys() - run.slots):
        if not isinstance(memory[slot].get("began_at"), int | float):
            continue
        if heir := free.pop(slot.partition(" after ")[2], None):
            memory[heir] = memory[slot]
        elif rule.priority != "low":
            say = in_language(rule.say, run.context.home.language)[0]
            text = phrase("notice.cancelled", rule=rule.name, text=say)
            run.outbox.notice("cancelled", text, rule=rule.name)


def _count_last_dose(run: RunningRule) -> None:
    """A dose that is moved a little later, after it was taken, must not be asked for again."""
    record, next_at = run.record, next_time(run.moment, run.scene(on_a_copy=True))
    taken_at = record.early_at or record.answered_at
    if taken_at and next_at - taken_at < DOSES_APART_S:
        if record.early_at is None:
            record.early_at, record.early_by = taken_at, record.answered_by
            record.doses = max(0, record.doses - 1)  # It is about to be counted again.
        record.moved = True


def _carry_schedules(run: RunningRule, watched_until: float) -> None:
    """What fell due while the hub was off is still owed, and what was said is not said again."""
    when, memory = run.rule.when, run.record.memory
    old = [memory[slot] for slot in sorted(memory.keys() - run.slots) if "handled" in memory[slot]]
    for node in when.walk() if when and old else ():
        if isinstance(node, Schedule) and str(node) not in memory:
            handled = max(old[0]["handled"], run.context.clock.on_wall(watched_until))
            memory[str(node)] = old[0] | {"handled": handled}
