"""Brings a rule's saved state in line with its file, which may be new or edited."""

from hub.core.doses import changes, time_zone
from hub.core.nudges import appointments, carer, content
from hub.core.nudges.renames import trigger_mark, words_digest
from hub.core.nudges.running_rule import RunningRule
from hub.core.permissions import needs_carer_to_stop
from hub.core.rules import switching
from hub.core.rules.undo import EarlierStates
from hub.messages.phrase import Phrase, phrase
from hub.triggers.syntax import After, Schedule


def adopt_file(run: RunningRule, watched_until: float, earlier: EarlierStates) -> None:
    """Update a rule's saved state to fit the rule as its file now has it.

    `watched_until` is the last instant at which the hub was running.
    """
    rule, when = run.rule, trigger_mark(run.rule)
    if run.record.when != when:
        earlier.bring_back_if_undone(run, when)
    is_new = not run.record.when
    if run.record.when != when:
        with earlier.kept_for_undo(run):
            _adopt_new_trigger(run, when)
    _reword_open_nudge(run)
    _remember_what_rule_is_like(run)
    if run.record.memory.keys() - run.slots:
        _carry_over_waits(run)
        _carry_over_schedules(run, watched_until)
        memory = run.record.memory
        run.record.memory = {slot: memory[slot] for slot in memory if slot in run.slots}
        run.save()
    if run.ledger and rule.medicine:
        time_zone.adopt(run, watched_until)
    if run.ledger:
        changes.adopt_plan(run)
    if run.record.file_paused != rule.paused:
        run.record.file_paused = rule.paused
        if rule.paused:
            switching.pause(run, aloud=False, tell_carers=not is_new)
        else:
            switching.resume(run, aloud=False)
    if not (rule.medicine or rule.times):
        _adopt_new_limit(run)


def _adopt_new_trigger(run: RunningRule, when: str) -> None:
    """Start a rule afresh because its `when` was edited, but keep the count of its course."""
    rule, record = run.rule, run.record
    only_python_changed = rule.trigger and record.when.startswith("python ")
    if not only_python_changed:  # Mending a Python trigger must not repeat what it has said.
        if not rule.is_dose:  # An open dose is still owed, whatever becomes of the later ones.
            run.close_nudge("removed")
            record.snoozed_at = None
        if record.retired and not (rule.medicine or rule.times):
            record.doses = 0
            record.retired = False
        record.state_is_true = False
        if not (rule.is_dose or rule.done_by):
            record.done_early_at = None
        record.on_since_at = run.context.clock.now
    record.when = when
    record.broken = None
    run.save()


def _reword_open_nudge(run: RunningRule) -> None:
    """Give an open nudge its rule's present words after an edit, with any doubt that it had."""
    record = run.record
    if not run.nudge or run.rule.medicine or record.words_digest == words_digest(run.rule):
        return
    if appointments.reword_card(run):
        return
    firing = run.nudge.firing
    text = content.sentence(run.rule.say, max(0, record.count - 1), run.scene(), run.context)
    if isinstance(firing.text, Phrase):
        firing.text = phrase(firing.text.key, **{**firing.text.values, "text": text})
    else:
        firing.text = text
    if entry := run.open_entry:
        entry.medicine = text
        run.write(entry)


def _remember_what_rule_is_like(run: RunningRule) -> None:
    """Save the facts about a rule that are needed after its file is renamed or removed."""
    rule, record = run.rule, run.record
    digest = words_digest(rule)
    is_protected = needs_carer_to_stop(rule, run.context.home)
    if record.words_digest != digest or record.needs_carer_to_stop != is_protected:
        record.words_digest = digest
        record.needs_carer_to_stop = is_protected
        run.save()
    if record.title != rule.title:
        record.title = rule.title
        run.save()
    if run.nudge:
        run.nudge.firing.is_safety_critical = rule.is_safety_critical


def _carry_over_waits(run: RunningRule) -> None:
    """Let a running wait go on if only its length was edited. Otherwise report it as cancelled."""
    rule, memory = run.rule, run.record.memory
    nodes = rule.when.walk() if rule.when else ()
    new_slots = [str(node) for node in nodes if isinstance(node, After) and str(node) not in memory]
    new_by_start = {slot.partition(" after ")[2]: slot for slot in new_slots}
    for old_slot in sorted(memory.keys() - run.slots):
        if not isinstance(memory[old_slot].get("began_at"), int | float):
            continue
        if new_slot := new_by_start.pop(old_slot.partition(" after ")[2], None):
            memory[new_slot] = memory[old_slot]
        elif rule.priority != "low":
            text = phrase("notice.cancelled", rule=rule.known_as, text=run.first_words)
            text = carer.with_editor(text, rule.name, run.context)
            run.outbox.notice("cancelled", text, rule=rule.name)


def _carry_over_schedules(run: RunningRule, watched_until: float) -> None:
    """Give an edited schedule the old one's mark of how far it had got.

    So what fell due while the hub was off is still reported, and what was said is not said again.
    """
    when, memory = run.rule.when, run.record.memory
    old_slots = sorted(memory.keys() - run.slots)
    old = next((memory[slot] for slot in old_slots if "handled" in memory[slot]), None)
    if when is None or old is None:
        return
    for node in when.walk():
        if isinstance(node, Schedule) and str(node) not in memory:
            handled = max(old["handled"], run.context.clock.on_wall(watched_until))
            memory[str(node)] = old | {"handled": handled}


def _adopt_new_limit(run: RunningRule) -> None:
    """Revive a retired rule whose `once` or `times` was taken out of its file."""
    if run.record.retired and not run.rule.once:
        run.record.retired = False
        run.save()
