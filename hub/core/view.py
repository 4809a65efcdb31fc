"""The core's parts to a View."""

from dataclasses import replace
from datetime import datetime
from math import inf

from hub.core.context import Context
from hub.core.nudges.nudge import Nudge
from hub.core.nudges.running_rule import RunningRule
from hub.core.parts import Parts
from hub.home.model import LASTING_ACTIVITIES, Channel
from hub.home.times import instant
from hub.messages.phrase import Text, phrase
from hub.messages.view import ClockTrust, NudgeView, RuleStatus, RuleView, SensorView, View
from hub.triggers import syntax
from hub.triggers.book import Book, Rule, in_language
from hub.triggers.calendar import day_of
from hub.triggers.foresight import next_time
from hub.triggers.scene import SOMEONE_HOME

MAX_PROBLEMS = 100


def view_of(parts: Parts, book: Book, trust: ClockTrust) -> View:
    context, home, quiet = parts.context, book.home, parts.outbox.quiet
    shown = [c for c in home.channels.values() if home.weather or not c.name.startswith("weather.")]
    shown = [c for c in shown if not c.extra or context.facts[c.name].heard_at is not None]
    return View(
        at=context.at(),
        language=home.language,
        quiet=quiet.until() is not None,
        quiet_by_hand=quiet.by_hand,
        quiet_until=_time(quiet.until(), context),
        events=parts.calendars.coming(),
        clock=trust,
        someone_home=context.facts[SOMEONE_HOME].on,
        activities={name: bool(context.facts[name].on) for name in LASTING_ACTIVITIES},
        sensors=tuple(_sensor(channel, parts) for channel in shown),
        nudges=tuple(_nudge(run.rule, run.nudge, context) for run in parts.ranked if run.nudge),
        rules=tuple(_rule(parts.rules[name], context) for name in sorted(book.rules)),
        problems=tuple(_problems(parts, book, trust)[:MAX_PROBLEMS]),
    )


def _time(at: float | None, context: Context) -> datetime | None:
    return None if at is None or at == inf else context.at(at)


def _sensor(channel: Channel, parts: Parts) -> SensorView:
    context = parts.context
    fact, sensor = context.facts[channel.name], channel.sensor
    hob = sensor and sensor.appliance and channel.unit == "°C"
    return SensorView(
        name=channel.name,
        kind=channel.kind,
        room=sensor.room if sensor else None,
        unit=channel.unit,
        value=fact.value,
        on=context.facts[sensor.name].on if sensor and hob else fact.on,
        since=_time(fact.changed_at, context),
        heard=_time(fact.heard_at, context),
        reason=fact.reason or (phrase("unknown.not_yet") if fact.value is None else None),
        until=_time(parts.flags.until(channel.name), context),
    )


def _nudge(rule: Rule, nudge: Nudge, context: Context) -> NudgeView:
    firing = nudge.firing
    about = firing.id, rule.name, firing.text, rule.priority, tuple(firing.to)
    return NudgeView(
        *about,
        context.at(firing.fired_at),
        firing.late,
        nudge.held,
        nudge.reached_home,
        firing.steps > 0,
    )


def _rule(run: RunningRule, context: Context) -> RuleView:
    rule, record = run.rule, run.record
    conditions: dict[RuleStatus, object] = {
        "broken": record.broken,
        "paused": record.paused,
        "retired": record.retired,
        "snoozed": run.snoozed_until,
    }
    status: RuleStatus = next((name for name, holds in conditions.items() if holds), "on")
    next_at = _time(_next_firing(run), context) if status in ("on", "snoozed") else None
    return RuleView(
        name=rule.name,
        when=rule.sentence,
        say=in_language(rule.say, context.home.language),
        priority=rule.priority,
        to=rule.to,
        cooldown=rule.cooldown,
        status=status,
        since=_time(record.on_since_at, context),
        snoozed_until=_time(run.snoozed_until, context),
        next=next_at,
        paused_until=_time(run.paused_until, context),
        grave=rule.needs_carer_to_stop,
        finished=_time(record.last_fired_at, context) if record.retired and not run.nudge else None,
        left=max(0, rule.limit - record.doses) if rule.limit else None,
        done_for=_time(_done_for(run), context),
        conditional=next_at is not None and _conditional(rule.when, context),
    )


def _done_for(run: RunningRule) -> float | None:
    early_at = run.record.early_at
    at = next_time(run.moment, run.scene()) if early_at else inf
    return at if early_at and at - early_at <= run.early_s else None


def _next_firing(run: RunningRule) -> float:
    rule, scene = run.rule, run.scene()
    at, home = next_time(run.moment, scene), scene.home
    if _done_for(run):
        scene.clock = replace(scene.clock, wall=scene.clock.on_wall(at))
        at = later if (later := next_time(run.moment, scene)) > at else inf
    first = rule.date or rule.start_date
    if at < inf and first and day_of(scene.clock.on_wall(at), home) < first:
        scene.clock = replace(scene.clock, wall=instant(first, 0, home.timezone) - 0.001)
        at = next_time(run.moment, scene)
    return at if at < inf and rule.in_season(day_of(scene.clock.on_wall(at), home)) else inf


def _conditional(when: syntax.Node | None, context: Context) -> bool:
    """Then "You have not taken your pills" must not read as a fact ahead of its time."""
    for node in when.walk() if when else ():
        match node:
            case syntax.While(_, syntax.Is(name, word)) if name in context.home.flags:
                if context.facts[name].on is not (word == "on"):  # Once met, it will hardly change.
                    return True
            case syntax.While() | syntax.Otherwise() | syntax.After(unless=syntax.Moment()):
                return True
    return False


def _problems(parts: Parts, book: Book, trust: ClockTrust) -> list[Text]:
    found: list[Text] = [] if trust == "trusted" else [phrase(f"notice.clock_{trust}")]
    found += [phrase("notice.file_broken", problem=mistake) for mistake in parts.mistakes]
    for run in parts.ranked:
        if run.record.broken:
            found.append(phrase("notice.rule_broken", rule=run.rule.name, error=run.record.broken))
    for sensor in book.home.sensors.values():
        if reason := parts.health.fault(sensor)[0]:
            found.append(phrase("notice.sensor_dead", names=[sensor.name], reason=reason))
    found += parts.health.low_batteries()
    for output, detail in parts.outbox.health.failing.items():
        found.append(phrase("notice.output_failed", output=output, detail=detail))
    return found + parts.calendars.problems + parts.outbox.lost
