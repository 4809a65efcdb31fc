"""An alarm sensor's open nudge: who is rung, how often, and when it is over.

One nudge lasts through all the stops and starts of a flapping detector, so that the carers get one
alarm and one all-clear. Every length of time is in hub/triggers/alarms.py.
"""

from collections.abc import Iterable
from functools import partial
from math import inf

from hub.core.context import Context
from hub.core.nudges import carer, content, evacuation
from hub.core.nudges.nudge import Nudge
from hub.core.nudges.running_rule import RunningRule
from hub.core.nudges.stored import Firing
from hub.core.rules import dangers
from hub.messages.events import Delivery, DeliveryKind
from hub.messages.phrase import Phrase, phrase
from hub.triggers import alarms as policy
from hub.triggers.clock import LATE_S
from hub.triggers.scene import LEFT_EMPTY, Scene, Truth


def follow_sensor(run: RunningRule, nudge: Nudge, is_on: Truth, scene: Scene) -> None:
    """Note that the detector has stopped or started again. Unknown is neither."""
    firing = nudge.firing
    if is_on is False and firing.stopped_at is None:
        firing.stopped_at = scene.now
        firing.text = phrase("alarm.stopped", title=run.rule.title)
        run.outbox.stop_saying(run.rule.name)
        run.save()
    elif is_on and firing.stopped_at is not None:
        firing.stopped_at = None
        firing.text = content.sentence(run.rule.say, 0, scene, run.context)
        # Not as a repeat that is late, and no sooner than a repeat, or a flap would chatter.
        if firing.said_at is not None:
            firing.said_at = max(firing.said_at, scene.now - (run.rule.repeat or 0))
        run.save()


def advance(run: RunningRule, nudge: Nudge, scene: Scene) -> None:
    """Ring the carers if that is due, or give the all-clear once the detector has stayed off."""
    firing = nudge.firing
    if firing.stopped_at is None:
        if scene.now >= _next_ring_at(firing):
            _ring(run, nudge)
        scene.wake(_next_ring_at(firing))
        return
    is_restless = firing.fired_at - (run.record.all_clear_at or -inf) < policy.RESTLESS_WITHIN_S
    over_at = firing.stopped_at + (policy.RESTLESS_SETTLE_S if is_restless else policy.SETTLE_S)
    if scene.now >= over_at or firing.rung_at is None:
        give_all_clear(run, nudge)
        return
    if told := _just_told_by_own_rule(run, "resolved"):
        firing.awaiting_all_clear = [name for name in firing.awaiting_all_clear if name not in told]
        run.save()
    scene.wake(over_at)


def give_all_clear(run: RunningRule, nudge: Nudge) -> None:
    """Close the nudge of a detector that has stopped, and tell the carers how long it sounded."""
    firing, context = nudge.firing, run.context
    assert firing.stopped_at is not None
    if firing.rung_at is None:  # It came and went while the hub was off, and is still news.
        firing.awaiting_all_clear = list(_carers_of(run))
    was_brief = firing.stopped_at - firing.first_at < policy.SELF_TEST_S
    text = phrase(
        "alarm.over_brief" if was_brief else "alarm.over",
        who=carer.resident_name(context),
        title=run.rule.title,
        since=context.at(firing.first_at).isoformat(),
        at=context.at(firing.stopped_at).isoformat(),
        seen=_seen(run, firing),
    )
    nudge.tell("resolved", text, firing.awaiting_all_clear)
    firing.awaiting_all_clear = []
    run.record.all_clear_at = context.clock.now
    run.record.state_is_true = False
    run.close_nudge("resolved")


def _next_ring_at(firing: Firing) -> float:
    """The first ring is at once, and the pauses grow until a carer takes the alarm on."""
    if firing.rung_at is None:
        return -inf
    if firing.taken_on_at is not None or not firing.escalation_steps:
        return inf
    pause_s = max(policy.FIRST_RING_AGAIN_S, firing.rung_at - firing.first_at)
    return firing.rung_at + min(pause_s, policy.LONGEST_RING_PAUSE_S)


def _ring(run: RunningRule, nudge: Nudge) -> None:
    firing, context, carers = nudge.firing, run.context, _carers_of(run)
    is_first = firing.rung_at is None
    firing.rung_at = context.clock.now
    firing.escalation_steps = len(run.rule.escalate)
    firing.awaiting_all_clear = list(dict.fromkeys([*firing.awaiting_all_clear, *carers]))
    run.save()
    text = phrase(
        "alarm.ring",
        who=carer.resident_name(context),
        title=run.rule.title,
        since=context.at(firing.first_at).isoformat(),
        state=_standing(run, firing, is_first=is_first),
        seen=_seen(run, firing),
    )
    told = _just_told_by_own_rule(run, "nudge", "escalation")
    is_late = is_first and firing.rung_at - firing.first_at > LATE_S
    nudge.tell("escalation", text, [name for name in carers if name not in told], late=is_late)


def _seen(run: RunningRule, firing: Firing) -> Phrase:
    seen = carer.with_unanswered_call(carer.last_seen_in_full(run.context), run.context)
    return evacuation.with_going_out(seen, run.rule.alarm or "", firing.first_at, run.context)


def _is_sounding(run: RunningRule, sensor: str) -> bool:
    """Whether a detector's alarm is open, or about to be. Not if a carer has paused it."""
    return bool(run.nudge or (run.context.facts[sensor].on and not run.record.paused))


def note_detectors(runs: list[RunningRule], context: Context) -> None:
    """Let the rest of the core ask which detectors are sounding."""
    context.is_sounding = {
        run.rule.alarm: partial(_is_sounding, run, run.rule.alarm) for run in runs if run.rule.alarm
    }


def _standing(run: RunningRule, firing: Firing, *, is_first: bool) -> Phrase:
    """The sentence of a ring that says how things stand."""
    if dangers.is_still_there(run) is None:
        return phrase("alarm.unreadable")
    if firing.answered_at is not None:
        return phrase("carer.still_on", at=run.context.at(firing.answered_at).isoformat())
    if is_first and run.context.facts[LEFT_EMPTY].on:
        return phrase("alarm.send_someone")
    return phrase("alarm.please_call" if is_first else "alarm.still_sounding")


def _carers_of(run: RunningRule) -> Iterable[str]:
    return run.rule.escalate[0].to if run.rule.escalate else ()


def _just_told_by_own_rule(run: RunningRule, *kinds: DeliveryKind) -> set[str]:
    """The outputs to which the home's own urgent rules on this alarm have sent in this step."""
    own_rules = {other.rule.name for other in run.same_alarm}
    return {
        name
        for event in run.context.effects.events
        if isinstance(event, Delivery) and event.rule in own_rules
        if event.kind in kinds and event.urgency == 0
        for name in event.to
    }


def link_rules_on_same_alarm(runs: list[RunningRule]) -> None:
    """Pair each alarm's rule with the home's own rules that read it, and no sensor but alarms."""
    by_sensor = {run.rule.alarm: run for run in runs if run.rule.alarm}
    for run in runs if by_sensor else ():
        sensors = [name for name in run.reads if name in run.context.home.sensors]
        if not run.rule.alarm and all(name in by_sensor for name in sensors):
            for name in sensors:
                run.same_alarm += (by_sensor[name],)
                by_sensor[name].same_alarm += (run,)
