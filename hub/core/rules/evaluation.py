"""Evaluates one rule: whether it fires now, and what its open nudge has to do."""

from math import inf

from hub.core.doses import falling_due
from hub.core.effects import Haste
from hub.core.nudges import appointments, carer, doubt, firing
from hub.core.nudges.lookahead import next_due
from hub.core.nudges.nudge import Nudge
from hub.core.nudges.phases import Move
from hub.core.nudges.running_rule import ARRIVAL, RunningRule
from hub.core.rules import alarms, answers, dangers, switching
from hub.triggers.book import Instead
from hub.triggers.calendar import around
from hub.triggers.scene import Hit, Scene, Truth
from hub.triggers.states import MIDNIGHT

MAX_LOOKS_BACK = 20
INSTANT_S = 0.01  # So that a dose that is due just as a pause ends is outside it.


def evaluate(
    run: RunningRule, cause_at: float, verdict: Truth = None, *, speak: bool = True
) -> None:
    """Evaluate a rule at the present instant, and set `run.wake_at` to when it is next needed.

    `cause_at` is the time of the input that led here, which goes into a new nudge's id.
    `verdict` is what the rule's Python trigger returned, if it has just run.
    Without `speak` a nudge may open but is not yet said, as while catching up after downtime.
    """
    pause_ends_at = run.paused_until
    if pause_ends_at is not None and run.context.clock.now >= pause_ends_at:
        _end_pause(run, pause_ends_at)
    scene = run.scene()
    scene.wake(run.paused_until or inf)
    if run.record.appointments:
        appointments.follow_calendars(run, scene)
    if run.rule.medicine:
        _evaluate_medicine(run, scene)
    elif run.is_active:
        _evaluate_trigger(run, scene, cause_at, verdict)
    if run.nudge and run.is_resting:
        falling_due.close_as_away(run)
    if speak and (run.nudge or run.record.snoozed_at is not None):
        _advance_nudge(run, scene)
    if speak and run.nudge and run.rule.alarm:
        alarms.advance(run, run.nudge, scene)
    if run.record.appointments:
        appointments.note_saying(run, scene)
    if scene.memory_changed:
        run.save(Haste.NOW if scene.must_save_now else Haste.SOMETIME)
    run.wake_at = scene.wake_at


def catch_up_on_downtime(run: RunningRule, stopped_at: float) -> None:
    """Prepare a rule for the hub's start, after the hub has been off since `stopped_at`.

    A state such as "between 22:00 and 06:00" may have ended and begun again meanwhile. This walks
    through the downtime to find that out, so that the rule can fire anew.
    """
    record, clock = run.record, run.context.clock
    if record.broken:  # Perhaps it only tripped over something that has passed.
        record.broken = None
        run.save()
    now = clock.now
    memory = dict(record.memory)
    at = stopped_at
    for _ in range(MAX_LOOKS_BACK):
        if run.rule.alarm or not (run.state and record.state_is_true and at < now):
            break
        clock.move_to(at)
        scene = run.scene()
        scene.memory = memory
        truth = run.state.truth(scene)
        at = max(scene.wake_at, at + 1)
        clock.move_to(now)
        if truth is False:
            _state_ended(run)


def _end_pause(run: RunningRule, ended_at: float) -> None:
    """Resume a rule whose pause has run out.

    A medicine is resumed as of that instant, which may lie in a power cut. So the doses before it
    are recorded as paused, and those after it are owed.
    """
    if not run.rule.medicine:
        switching.resume(run)
        return
    clock = run.context.clock
    now, present, seen_until = clock.now, clock.present, clock.seen_until
    clock.move_to(ended_at - INSTANT_S)
    clock.present = present
    _evaluate_medicine(run, run.scene())
    switching.resume(run)
    clock.move_to(now)
    clock.present = present
    clock.seen_until = seen_until


def _evaluate_medicine(run: RunningRule, scene: Scene) -> None:
    """Let a medicine's doses fall due, even while it is paused, and note if its box is opened."""
    record = run.record
    was_never_switched_on = record.paused and record.file_paused and not record.count
    if record.broken or was_never_switched_on:
        return
    box_was_opened = run.until is not None and run.until.hit(scene) is not None
    _clear_findings(scene)
    if run.nudge or not record.retired:
        falling_due.evaluate_medicine(run, scene)
    if box_was_opened:
        run.context.pillboxes_opened.append(run.rule.name)


def _evaluate_trigger(run: RunningRule, scene: Scene, cause_at: float, verdict: Truth) -> None:
    """Check a rule's `until` and then its `when`, and fire the rule if it is due."""
    alternative = None
    if run.alternatives or run.until:
        alternative = _alternative_wording(run, scene)
        if run.until and run.until.hit(scene):
            answers.complete(run, "resolved", carer.sensor_that_answers(run.rule))
        _clear_findings(scene)
    if run.nudge and run.rule.alarm and run.state:
        alarms.follow_sensor(run, run.nudge, run.state.truth(scene), scene)
        return
    if run.moment:
        hit = run.moment.hit(scene)
    else:
        hit = _hit_of_state(run, run.state.truth(scene) if run.state else verdict, scene)
    if run.ledger:
        hit = falling_due.hit_of_course(run, hit, scene)
    if hit:
        firing.fire(run, hit, alternative, cause_at, scene)
    elif scene.refused and scene.refused.timed:
        firing.record_if_not_needed(run, scene.refused, scene)
    if run.danger:
        dangers.close_if_answered_and_gone(run)


def _alternative_wording(run: RunningRule, scene: Scene) -> Instead | None:
    """The rule's first [[instead]] table whose state holds, if any does."""
    # Every state is evaluated, so that none with a memory misses this step.
    holding = [other for other, state in run.alternatives if state.truth(scene)]
    return holding[0] if holding else None


def _clear_findings(scene: Scene) -> None:
    """Forget what `until` and [[instead]] noted in a scene, before `when` notes its own there."""
    scene.due = None
    scene.in_gap = False
    scene.events = ()
    scene.refused = None
    scene.unseen.clear()


def _hit_of_state(run: RunningRule, truth: Truth, scene: Scene) -> Hit | None:
    """Decide whether a rule on a state, such as "fridge is open", fires now.

    It fires as the state comes true, and again after a `cooldown` or a `recheck` while it holds.
    """
    if run.is_resting:
        if run.record.state_is_true:  # If it still holds when the resident is back, it is news.
            run.record.state_is_true = False
            run.save()
        return None
    if truth is False and run.record.state_is_true:
        _state_ended(run)
    if not truth or not _true_state_may_fire(run, scene):
        return None
    if not firing.is_within_dates(run, Hit(scene.now)):
        _, next_midnight = around(MIDNIGHT, scene.clock.wall, scene.home)
        scene.wake(scene.clock.steady(next_midnight))
        return None
    run.record.state_is_true = True
    run.save()
    if run.rule.cooldown:
        scene.wake(scene.now + run.rule.cooldown)
    return Hit(scene.now) if scene.due is None else Hit(scene.due, timed=True)


def _true_state_may_fire(run: RunningRule, scene: Scene) -> bool:
    """Whether a state that holds should fire now, or has fired already or must cool down first."""
    has_fired = run.record.state_is_true
    if run.rule.cooldown and (run.nudge or not has_fired) and not scene.in_gap:
        cooled_at = firing.cooldown_ends_at(run)
        if scene.now < cooled_at:
            scene.wake(cooled_at)
            return False
        return True
    return not has_fired or scene.true_again_after_gap or firing.recheck_is_due(run, scene)


def _state_ended(run: RunningRule) -> None:
    """A rule's state has turned false: close its nudge, and let it fire the next time."""
    run.record.state_is_true = False
    run.close_nudge("resolved")
    run.save()


def _advance_nudge(run: RunningRule, scene: Scene) -> None:
    """End a snooze that has run out, then let the open nudge expire, speak, repeat or escalate."""
    _end_snooze_if_over(run, scene)
    nudge = run.nudge
    if not nudge or nudge.firing.stopped_at is not None:
        return
    if scene.now >= nudge.expires_at:
        nudge.escalate(run.snoozed_until)  # In case a step fell due in downtime.
        _give_up(run, nudge, next_firing_at=inf)
        return
    if nudge.is_released_from_quiet:
        next_firing_at = next_due(run.rule.when, scene, run.context)
        if nudge.too_close_to_next_dose(next_firing_at):
            _give_up(run, nudge, next_firing_at)
            return
    if run.rule.on_arrival and "on" in (run.context.facts[ARRIVAL].hits or ()):
        nudge.move(Move.ARRIVE, scene.now)
    if doubt.add_if_box_went_unseen(nudge.firing, run.rule, run.context):
        nudge.changed = True
    scene.wake(nudge.advance(run.snoozed_until))
    if run.rule.ring_again and not dangers.is_gone(run):
        scene.wake(nudge.ladder.ring_again(dangers.rung_by_another_at(run)))
    if nudge.firing.sayings and (entry := run.open_entry) and not entry.said:
        entry.said = True
        run.write(entry)
    if nudge.changed:
        nudge.changed = False
        run.save()


def _end_snooze_if_over(run: RunningRule, scene: Scene) -> None:
    """Once a rule's snooze has run out, clear it and make its open nudge due again."""
    ends_at = run.snoozed_until
    if ends_at is None:
        return
    if scene.now < ends_at:
        scene.wake(ends_at)
        return
    if run.nudge:
        run.nudge.move(Move.END_SNOOZE, ends_at)
        dangers.tell_carers_if_not_over(run)
    run.record.snoozed_at = None
    run.save()


def _give_up(run: RunningRule, nudge: Nudge, next_firing_at: float) -> None:
    """Close a nudge as expired, and report it if it was never said."""
    nudge.report_if_missed(next_firing_at)
    if run.rule.medicine:
        run.record.snoozed_at = None
    run.close_nudge("expired")
