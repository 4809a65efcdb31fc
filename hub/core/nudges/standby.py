"""Whoever is on duty hears of a nudge first, and the other carers only if she lets it wait."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf

from hub.core.context import Context
from hub.core.nudges.built_in import HELP
from hub.triggers.book import Rule
from hub.triggers.compile import facts_read

# How long whoever is on duty has to take a nudge on, by its priority.
TURN_S = {"high": 5 * 60, "medium": 15 * 60, "low": inf}


@dataclass(slots=True, kw_only=True)
class Standby:
    """The part of an open nudge's state that concerns the rota. Times are steady seconds."""

    duty_told_at: float | None = None  # When someone on duty first heard of the nudge.
    # The carers who were left out of a message, for being off duty.
    standby: list[str] = field(default_factory=list)
    standby_for_alarm: bool = False  # That message was an escalation, and not the nudge itself.


def narrowed(
    to: Iterable[str], state: Standby, rule: Rule, context: Context, *, is_alarm: bool
) -> list[str]:
    """Those to whom a message for the outputs `to` goes now. The rest are put on standby."""
    named = list(to)
    if context.rota is None or _is_emergency(rule, context):
        return named
    on, off = context.rota.now()
    resting = [name for name in named if name in off]
    names_duty = any(name in on for name in named)
    if not (resting or names_duty):
        return named
    if state.duty_told_at is None:
        state.duty_told_at = context.clock.now
    else:
        # A later step that names only carers off duty says by itself how long they wait.
        is_their_own_step = not names_duty and set(resting).isdisjoint(state.standby)
        if is_their_own_step or context.clock.now >= _turn_ends_at(state, rule, is_alarm):
            note_told(named, state, is_alarm=is_alarm)
            return named
    if resting:
        state.standby = list(dict.fromkeys([*state.standby, *resting]))
        state.standby_for_alarm = state.standby_for_alarm or is_alarm
    return [name for name in named if name not in off] + ([] if names_duty else on)


def note_told(carers: list[str], state: Standby, *, is_alarm: bool) -> None:
    """Take carers off standby, since they have had the message that they were waiting for."""
    if is_alarm or not state.standby_for_alarm:
        state.standby = [name for name in state.standby if name not in carers]


def due_at(state: Standby, rule: Rule) -> float:
    """When those on standby are to be told, or infinity if there are none."""
    return _turn_ends_at(state, rule, state.standby_for_alarm) if state.standby else inf


def _turn_ends_at(state: Standby, rule: Rule, is_alarm: bool) -> float:
    """Until when only those on duty are told. An escalation is never of low priority."""
    assert state.duty_told_at is not None
    priority = "medium" if is_alarm and rule.priority == "low" else rule.priority
    return state.duty_told_at + TURN_S[priority]


def _is_emergency(rule: Rule, context: Context) -> bool:
    """Whether a rule is the call for help, or listens to an alarm for smoke, gas or the like."""
    sensors = context.home.sensors
    read = facts_read(rule.when, context.home) if rule.when else []
    return rule.name == HELP or any(n in sensors and sensors[n].kind == "alarm" for n in read)
