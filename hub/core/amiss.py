"""What has lately gone wrong with doses, warnings and sensors, for the View."""

from collections.abc import Iterator
from math import inf

from hub.core.ledger import Entry
from hub.core.nudges.running_rule import RunningRule
from hub.core.parts import Parts
from hub.home.sensors import Sensor
from hub.home.times import DAY_S
from hub.messages.phrase import Phrase, Text, phrase
from hub.messages.view import Lapse, LapseKind, SensorFault
from hub.triggers.empty_house import EMPTY_HOUSE
from hub.triggers.medicine import OPEN_S

MAX_LISTED = 100


def lapses(parts: Parts) -> tuple[Lapse, ...]:
    """The doses and warnings that ended badly in the last 24 hours, newest first."""
    found = [lapse for run in parts.ranked for lapse in _lapses_of(run)]
    return tuple(sorted(found, key=lambda lapse: -lapse.at.timestamp())[:MAX_LISTED])


def sensor_faults(parts: Parts) -> tuple[SensorFault, ...]:
    """The sensors that cannot be read, and those whose battery is low."""
    found = (_fault_of(sensor, parts) for sensor in parts.context.home.sensors.values())
    return tuple(filter(None, found))[:MAX_LISTED]


def _lapses_of(run: RunningRule) -> Iterator[Lapse]:
    context, clock = run.context, run.context.clock
    if run.rule.name == EMPTY_HOUSE and not run.nudge:
        came_at = run.record.last_fired_at or -inf
        if (run.record.done_at or -inf) < came_at and clock.now - came_at < DAY_S:
            yield Lapse(run.rule.name, run.first_words, context.at(came_at), "stranger")
    elif not run.ledger:
        fired_at, done_at = run.record.unanswered_at or -inf, run.record.done_at or -inf
        if done_at < fired_at and clock.now - fired_at < DAY_S + OPEN_S:
            yield Lapse(run.rule.name, run.first_words, context.at(fired_at), "unanswered")
    for entry in run.ledger.entries if run.ledger else ():
        # Counted from when the dose closed, so that it is in at least one daily report.
        # A double dose may come to light days later, and counts from then.
        # So may one that was taken during a hold.
        is_on_hold = run.ledger is not None and run.ledger.is_against_hold(entry)
        kind: LapseKind | None = "on_hold" if is_on_hold else _kind_of(entry)
        is_news = entry.too_soon or is_on_hold
        ended = entry.written if is_news else min(entry.written, entry.due + OPEN_S)
        if kind and clock.wall - ended < DAY_S:
            due_at = context.at(clock.steady(entry.due))
            yield Lapse(run.rule.name, _name_of(entry), due_at, kind)


def _kind_of(entry: Entry) -> LapseKind | None:
    """What is wrong with a dose. None if nothing is, or if a carer skipped it."""
    if entry.part and entry.outcome in ("taken", "missed"):
        return "part"
    if entry.held and entry.outcome in ("open", "missed"):
        return "held"
    if entry.outcome == "taken":
        return "too_soon" if entry.too_soon else "doubted" if entry.doubt else None
    if entry.as_needed:
        return None
    if entry.outcome == "skipped":
        return None if entry.how in ("carer", "command") else "skipped"
    return entry.outcome if entry.outcome in ("missed", "unknown") else None


def _name_of(entry: Entry) -> Text:
    if not entry.amount:
        return entry.medicine
    return phrase("report.dose.name", medicine=entry.medicine, amount=entry.amount)


def _fault_of(sensor: Sensor, parts: Parts) -> SensorFault | None:
    context = parts.context
    reason, since = parts.health.fault(sensor)
    if since and isinstance(reason, Phrase) and reason.key == "unknown.silent":
        since -= reason.values["seconds"]  # From when it last spoke, as in the day's report.
    # A button has nothing to tell until it is pressed.
    has_no_value = sensor.kind != "button" and context.facts[sensor.channels[0].name].is_unread
    is_battery_low = parts.health.is_battery_low(sensor)
    is_stuck = sensor.name in (parts.watch.sight if parts.watch else parts.signs).stuck
    is_unread = bool(reason) or has_no_value or is_stuck
    if not (is_unread or is_battery_low):
        return None
    return SensorFault(
        sensor=sensor.name,
        is_unread=is_unread,
        is_stuck=is_stuck,
        is_battery_low=is_battery_low,
        since=context.at(since) if reason and since else None,
        rules=tuple(parts.health.rules_that_need([sensor])),
    )
