"""What happens when a rule's moment comes: it opens a nudge, or records why it stays silent."""

from math import inf

from hub.core.nudges import appointments, content, doubt
from hub.core.nudges.nudge import Nudge
from hub.core.nudges.phases import Phase
from hub.core.nudges.running_rule import RunningRule
from hub.core.nudges.stored import Firing
from hub.messages.doses import Outcome
from hub.messages.events import Dropped, DropReason
from hub.messages.phrase import Text, phrase
from hub.triggers import durations, moments, states, syntax
from hub.triggers.book import Instead, Rule
from hub.triggers.calendar import day_of
from hub.triggers.scene import Hit, Scene


def fire(
    run: RunningRule, hit: Hit, alternative: Instead | None, cause_at: float, scene: Scene
) -> None:
    """Open a nudge for a rule whose `when` has come true, unless there is reason to stay silent.

    `alternative` is the [[instead]] table whose words apply, if any.
    """
    rule, context = run.rule, run.context
    if rule.visitor:
        return  # A visit says nothing as it begins. hub/core/visits.py follows it.
    if run.record.retired or not is_within_dates(run, hit):
        return
    if run.rested_at(hit.due if hit.timed else scene.now):
        _record_dose(run, hit, run.first_words, "away")
        _record_drop(run, "away")
        return
    if reason := _reason_to_ignore(run, hit, scene):
        if reason == "already dealt with" and run.until:
            _record_dose(run, hit, run.first_words, "taken", run.until.last_at(scene))
        _record_drop(run, reason)
        return
    say = (alternative and alternative.say) or rule.say
    appointments.report_missed(run, hit, say, scene)
    if hit.events:
        text = appointments.sentence(run, hit.events, say, scene)
    else:
        text = content.sentence(say, run.record.count, scene, context)
    if _settle_if_done_early(run, hit, text):
        return
    if hit.skipped:
        report_firings_lost_to_downtime(run, hit, text)
    if not (rule.to or rule.escalate):
        count_firing(run)
        _record_dose(run, hit, text, "unknown", said=True)
        _record_drop(run, "silent")
    elif context.clock.present - hit.due > rule.late_by:
        _record_dose(run, hit, text, "unknown")
        run.outbox.report_missed(rule, text, context.at(hit.due))
    elif _is_dropped_for_quiet(run, hit):
        _record_dose(run, hit, text, "missed")
        _record_drop(run, "quiet")
        if rule.recheck:  # One that quiet hours have dropped is still due when they end.
            scene.wake(run.outbox.quiet.until() or inf)
    else:
        _open_nudge(run, hit, text, alternative, cause_at, scene)


def fire_built_in(
    run: RunningRule, text: Text, awaiting_all_clear: list[str], sender: str = ""
) -> None:
    """Open a nudge of one of the hub's own rules: a carer's message, or a call for help."""
    clock = run.context.clock
    count_firing(run)
    firing = Firing(
        id=f"{run.rule.name}-{round(clock.wall)}-{run.record.count}",
        text=text,
        to=list(run.rule.to),
        phase=Phase.DUE,
        fired_at=clock.now,
        first_at=clock.now,
        due_at=clock.now,
        ignores_quiet=True,
        awaiting_all_clear=awaiting_all_clear,
        sender=sender or None,
        notified_ids=run.nudge.firing.notified_ids if run.nudge else [],
    )
    run.nudge = Nudge(firing, run.rule, run.context, run.outbox)


def record_if_not_needed(run: RunningRule, refused: Hit, scene: Scene) -> None:
    """Record that a timed reminder stayed silent because the thing was already done.

    "At 09:00 while pillbox has not opened since 06:00" says nothing on a good day. The carer's
    report must still show that dose as taken, with the sensor that saw it and when.
    """
    if not isinstance(run.moment, moments.While) or not is_within_dates(run, refused):
        return
    guard = run.moment.state
    for condition in guard.states if isinstance(guard, states.Joined) else [guard]:
        if not isinstance(condition, durations.HasNot):
            continue
        change = condition.tree.moment
        sensor = change.subject if isinstance(change, syntax.Change) else ""
        if sensor in scene.home.sensors and condition.truth(scene) is False:
            context = run.context
            done = context.at(condition.moment.last_at(scene))
            by = f"sensor {sensor}"
            context.emit(Dropped(context.at(), run.rule.name, "not needed", by=by, done=done))
            return


def is_within_dates(run: RunningRule, hit: Hit) -> bool:
    """Whether a firing falls on a day that the rule's `date`, `start_date` and `end_date` allow."""
    rule, clock = run.rule, run.context.clock
    if not (rule.date or rule.start_date or rule.end_date or rule.not_on):
        return True
    at = hit.due if hit.timed else clock.now
    return rule.is_within_dates(day_of(clock.on_wall(at), run.context.home))


def cooldown_ends_at(run: RunningRule) -> float:
    """The first instant at which a rule's `cooldown` lets it fire again."""
    last_fired_at = run.record.last_fired_at
    return -inf if last_fired_at is None else last_fired_at + (run.rule.cooldown or 0)


def recheck_is_due(run: RunningRule, scene: Scene) -> bool:
    """Whether a rule's `recheck` time has passed since someone said that its last nudge was done.

    If it has not yet, the scene is asked to wake the rule when it will have.
    """
    record = run.record
    if not run.rule.recheck or run.nudge or record.done_at is None:
        return False
    if record.last_fired_at is None or record.done_at < record.last_fired_at:
        return False
    due_at = record.done_at + run.rule.recheck
    if scene.now < due_at:
        scene.wake(due_at)
        return False
    return not scene.in_gap


def _reason_to_ignore(run: RunningRule, hit: Hit, scene: Scene) -> DropReason | None:
    """Why a moment should not count as a firing: its `until` came first, for example."""
    rule = run.rule
    if run.until and rule.until != rule.when and run.until.came_since(hit, scene):
        return "already dealt with"
    if rule.cooldown and scene.now < cooldown_ends_at(run) and not recheck_is_due(run, scene):
        return "cooldown"
    return "opened for a dose" if run.context.box_was_for_a_dose else None


def _record_drop(run: RunningRule, why: DropReason) -> None:
    """Put in the history that a rule's moment came and nothing was said, and why."""
    run.context.emit(Dropped(run.context.at(), run.rule.name, why))


def _settle_if_done_early(run: RunningRule, hit: Hit, text: str) -> bool:
    """Count a firing without saying it, if the resident did it shortly before. True if so."""
    record, context = run.record, run.context
    done_at = record.done_early_at
    if done_at is None or done_at < hit.due - run.early_window_s:
        return False
    # A nudge that is still open is the dose before. It must not go on repeating as this one.
    run.close_nudge("expired")
    dropped = Dropped(
        at=context.at(),
        rule=run.rule.name,
        why="done early",
        by=record.done_early_by,
        done=context.at(done_at),
        text=text,
    )
    context.emit(dropped)
    count_firing(run)
    _record_dose(run, hit, text, "taken", done_at, record.done_early_by)
    return True


def report_firings_lost_to_downtime(run: RunningRule, hit: Hit, text: str) -> None:
    """Raise one notice for all the earlier firings that fell due while the hub was off."""
    if not run.ledger and hit.skipped_at and run.rested_at(hit.skipped_at):
        return
    last_due = None if hit.skipped_at is None else run.context.at(hit.skipped_at)
    run.outbox.notice(
        "missed",
        phrase("notice.missed_earlier", count=hit.skipped, text=text),
        tell="nobody" if run.rule.priority == "low" else "all",
        rule=run.rule.name,
        due=last_due,
    )


def _ignores_quiet(run: RunningRule, hit: Hit) -> bool:
    """Whether quiet hours let a firing through, whatever the rule's priority.

    A rule that names this clock time is wanted then. One that only switches a device makes no
    sound, and an iron must not stay on all night.
    """
    outputs = run.context.home.outputs
    only_acts = bool(run.rule.to) and all(outputs[name].ACTS for name in run.rule.to)
    return hit.is_named_time or only_acts


def _is_dropped_for_quiet(run: RunningRule, hit: Hit) -> bool:
    """Whether a firing is a low-priority one in quiet hours, that no carer has to hear of."""
    rule = run.rule
    if rule.priority != "low" or _ignores_quiet(run, hit) or run.outbox.quiet.until() is None:
        return False
    return not rule.escalate and set(run.context.home.carers).isdisjoint(rule.to)


def _ends_snooze(snoozed: Nudge, hit: Hit, rule: Rule) -> bool:
    """Whether a firing is a new danger, such as a door that opens again, and so is said at once.

    A snooze that was given before the warning was ever said is meant for the rule, and holds.
    """
    is_new_event = isinstance(rule.when, syntax.Moment) and not (hit.timed or rule.is_dose)
    return rule.priority == "high" and is_new_event and snoozed.firing.sayings > 0


def _open_nudge(
    run: RunningRule,
    hit: Hit,
    text: str,
    alternative: Instead | None,
    cause_at: float,
    scene: Scene,
) -> None:
    """Give a rule a new open nudge, in place of any that it still has."""
    rule, record, context = run.rule, run.record, run.context
    joins_card = appointments.joins_open_card(run, hit)
    if run.nudge and not joins_card:
        run.nudge.report_if_missed(next_firing_at=hit.due)
        if _ends_snooze(run.nudge, hit, rule):
            record.snoozed_at = None
    if hit.due < context.state_lost_until:
        scene.unseen.append(doubt.WHOLE_HOUSE)
    words = doubt.with_any_doubt(text, scene.unseen, hit.due, rule, record, context)
    if words is text and run.ledger:
        words = doubt.with_last_dose(text, run.ledger, context)
    if rule.says_account and isinstance(rule.when, syntax.Finding):
        words = context.accounts[rule.when.fact]()
    count_firing(run)
    silent_card = ["tablet"] if content.needs_silent_card(rule, context) else []
    firing = Firing(
        id=_nudge_id(run, hit, cause_at, scene),
        text=words,
        to=[*rule.to, *silent_card],
        phase=Phase.DUE,
        fired_at=scene.now,
        first_at=scene.now,
        due_at=hit.due,
        ignores_quiet=_ignores_quiet(run, hit),
        due_by_clock=hit.timed and isinstance(rule.when, syntax.Moment),
        is_safety_critical=rule.is_safety_critical,
        silent=silent_card,
    )
    appointments.put_on_card(run, firing, hit, alternative, scene)
    if run.nudge:
        run.nudge.hand_escalation_to(firing)
        firing.follows_held = run.nudge.held == "quiet"
        if run.ledger:
            run.ledger.note_close(
                run.nudge.firing.id, "expired", None, was_box_unseen=run.was_box_unseen
            )
    # A language model is not trusted to keep an added doubt, or news of an appointment.
    if rule.reword and firing.text == text:
        limits = alternative or rule
        firing.reword = {"keep": list(limits.keep), "avoid": list(limits.avoid)}
    run.nudge = Nudge(firing, rule, context, run.outbox)
    _record_dose(run, hit, text, "open")
    run.save()


def reopen(run: RunningRule) -> None:
    """Open a rule's last nudge again, because its answer was taken back. It is no new firing."""
    record, scene = run.record, run.scene()
    latest = run.ledger and run.ledger.latest
    fired_before = (record.doses, record.retired)
    text = content.sentence(run.rule.say, max(0, record.count - 1), scene, run.context)
    hit = Hit(scene.now, timed=True, wall_time=latest.slot if latest else None, is_named_time=True)
    _open_nudge(run, hit, text, None, scene.now, scene)
    record.doses, record.retired = fired_before
    record.answered_at = None
    run.follow_ledger()


def _record_dose(
    run: RunningRule,
    hit: Hit,
    text: str,
    outcome: Outcome,
    done_at: float | None = None,
    by: str | None = None,
    *,
    said: bool = False,
) -> None:
    """Make the entry for a firing, if the rule's firings are doses."""
    ledger, clock = run.ledger, run.context.clock
    if ledger is None:
        return
    slot = hit.wall_time or clock.on_wall(hit.due)
    entry = (hit.timed and ledger.at_slot(slot)) or ledger.new_entry(slot, slot, text)
    entry.outcome = outcome
    entry.has_come = True
    entry.said = entry.said or said
    if done_at is not None:
        entry.answer(outcome, clock.on_wall(done_at), by)
    if outcome == "open" and run.nudge:
        entry.nudge = run.nudge.firing.id
    ledger.totals.through = clock.wall
    run.write(entry)


def _nudge_id(run: RunningRule, hit: Hit, cause_at: float, scene: Scene) -> str:
    """The id of a new nudge, such as "stove-1799838600-4".

    The same inputs give the same id, so a firing that is redone after a crash is not said twice.
    """
    dated = hit.wall_time or (hit.due if hit.timed else max(cause_at, scene.on_since))
    return f"{run.rule.name}-{round(dated)}-{run.record.count}"


def count_firing(run: RunningRule) -> None:
    """Note that a rule has fired, retire it if that was its last time, and set its flags."""
    rule, record, context = run.rule, run.record, run.context
    record.count += 1
    record.last_fired_at = context.clock.now
    record.done_early_at = None
    if not (rule.medicine or rule.times):  # Otherwise its ledger counts.
        record.doses += 1
        record.retired = rule.once
    if run.ledger:
        run.ledger.totals.doubts_next_dose = False
    context.flags_to_set += [(rule.name, flag, on) for flag, on in rule.set]
    run.save()
