"""A danger that the hub can see is not ended by an answer, which only quietens it for a while.

The nudge stays open, so its escalation keeps its deadline and no carer hears a false all-clear.
"""

from math import inf

from hub.core.nudges import carer
from hub.core.nudges.running_rule import RunningRule
from hub.core.nudges.stored import Firing
from hub.home.model import Home
from hub.messages.phrase import phrase
from hub.triggers.dangers import ASK_AGAIN_S
from hub.triggers.scene import Truth
from hub.triggers.watch import STOVE, stoves_in


def is_still_there(run: RunningRule) -> Truth:
    """Whether the rule's danger holds just now. False if it has none, and None if unknown."""
    return run.danger.truth(run.scene(on_a_copy=True)) if run.danger else False


def outlasts_answer(run: RunningRule, by: str) -> bool:
    """Take a Done or a skip for a rule's open nudge. True if the nudge has to stay open."""
    nudge, record, now = run.nudge, run.record, run.context.clock.now
    if not (nudge and run.danger):
        return False
    firing, is_there = nudge.firing, is_still_there(run)
    is_carer = _is_carer(by)
    if is_there is None:
        # An alarm that fell silent unseen may have burnt, so its carers are rung until one knows.
        is_ringing = run.rule.alarm and firing.awaiting_all_clear and firing.taken_on_at is None
        is_there = bool(is_ringing and firing.stopped_at is None and not is_carer)
    if not is_there:
        if run.state and run.state.truth(run.scene(on_a_copy=True)) is None:
            record.state_is_true = False  # So that it fires anew if it is seen to be on after all.
        return False
    if is_carer and firing.taken_on_at is None:
        take_on(run, carer.name_in(by) or by)
    firing.answered_at = now
    firing.answered_by = by
    run.snooze(run.rule.recheck or ASK_AGAIN_S)
    return True


def close_if_answered_and_gone(run: RunningRule) -> None:
    """Let an earlier Done close the nudge, now that what it warned of is off."""
    firing = run.nudge and run.nudge.firing
    if firing and firing.answered_at is not None and is_still_there(run) is False:
        run.close_nudge("done", firing.answered_by)


def tell_carers_if_not_over(run: RunningRule) -> None:
    """As the quiet after a carer's "It's done" ends: tell the carers if the danger is still there.

    She may have had it only from the resident, on the telephone.
    """
    nudge, context = run.nudge, run.context
    if not nudge or nudge.firing.answered_at != run.record.snoozed_at:
        return
    firing = nudge.firing
    if _is_carer(firing.answered_by or "") and is_still_there(run):
        text = phrase(
            "carer.not_over",
            who=carer.resident_name(context),
            text=run.rule.title or firing.text,
            state=phrase("carer.still_on", at=context.at(firing.answered_at).isoformat()),
        )
        nudge.tell("escalation", text, firing.awaiting_all_clear)


def is_gone(run: RunningRule) -> bool:
    """Whether the rule has a danger, and that is seen to be off."""
    return run.danger is not None and is_still_there(run) is False


def _is_carer(by: str) -> bool:
    return by.partition(" ")[0] == "carer"


def take_answer_back(run: RunningRule) -> None:
    """Undo a Done that has left a rule's nudge open: it is said again now."""
    if run.nudge and run.nudge.firing.answered_at is not None:
        run.nudge.firing.answered_at = run.nudge.firing.answered_by = None
        run.snooze(0)


def take_on(run: RunningRule, name: str) -> None:
    """A carer says "I'll see to it". That holds too for other warnings of that alarm or stove."""
    assert run.nudge
    ringing = [other for other in run.same_stove if _rings(other, run.nudge.firing)]
    run.nudge.ladder.take_on(name)
    for other in (*run.same_alarm, *ringing):
        if other.nudge:
            other.nudge.ladder.take_on(name, tell_others=False)
            other.save()


def link_rules_on_same_stove(runs: list[RunningRule], home: Home) -> None:
    """Tell each rule that keeps ringing about a stove which others do so for the same one."""
    stoves = {stove.name for stove in stoves_in(home)}
    warnings = {
        run: stoves if run.rule.name == STOVE else stoves.intersection(run.reads)
        for run in runs
        if run.rule.ring_again and (run.danger or run.rule.name == STOVE)
    }
    for run, own in warnings.items():
        if own:
            run.same_stove = tuple(o for o in warnings if o is not run and warnings[o] == own)


def rung_by_another_at(run: RunningRule) -> float:
    """When another rule last rang this one's carers about its stove. One ring does for both."""
    firing = run.nudge and run.nudge.firing
    others = (o.nudge for o in run.same_stove if firing and _rings(o, firing))
    return max((other.firing.rung_at or -inf for other in others if other), default=-inf)


def _rings(run: RunningRule, like: Firing) -> bool:
    """Whether a rule is still ringing the very people whom that firing has alarmed."""
    firing = run.nudge and run.nudge.firing
    if not (firing and firing.awaiting_all_clear and firing.taken_on_at is None):
        return False
    return set(firing.awaiting_all_clear) == set(like.awaiting_all_clear)
