"""While a detector has sent the resident outside, nothing may call them back in."""

from math import inf

from hub.core.context import Context
from hub.core.nudges import carer
from hub.home.sensors.alarm import AlarmSensor
from hub.messages.phrase import Phrase, phrase
from hub.triggers.book import Rule
from hub.triggers.compile import facts_read
from hub.triggers.scene import OUT_AT_ODD_HOUR
from hub.triggers.watch import LEAVING, STILLNESS

AFTERWARDS_S = 30 * 60  # The house may not be safe as soon as the detector stops.
LOOK_AGAIN_S = 60


def detectors(context: Context) -> list[str]:
    """The detectors whose alarm says to go outside. That of a leak does not."""
    sensors = context.home.sensors.values()
    return [s.name for s in sensors if isinstance(s, AlarmSensor) and s.danger != "water"]


def _known_detectors(context: Context) -> list[str]:
    return [name for name in detectors(context) if name in context.is_sounding]


def _has_sounded_since(name: str, at: float, context: Context) -> bool:
    changes = context.facts[name].last_at
    return context.is_sounding[name]() or ("on" in changes and changes.get("off", -inf) > at)


def _alarm_near(at: float, context: Context) -> str | None:
    """A detector that has sounded since shortly before this time."""
    names = _known_detectors(context)
    return next((n for n in names if _has_sounded_since(n, at - AFTERWARDS_S, context)), None)


def holds_back(rule: Rule, context: Context) -> bool:
    """Whether a rule must not speak at home now: the watch's questions, the stove, the door."""
    if not (context.is_sounding and rule.when):
        return False
    at = context.clock.now
    if rule.name == STILLNESS:  # It is asked only of someone who was not seen to go out.
        return any(context.is_sounding[name]() for name in _known_detectors(context))
    if rule.name == LEAVING:  # "Shall we stay in?" makes no sense later, so it is never said.
        at = context.facts[OUT_AT_ODD_HOUR].last_at.get("on", at)
    if not _alarm_near(at, context):
        return False
    home = context.home
    read = [home.sensors[n] for n in facts_read(rule.when, home) if n in home.sensors]
    if any(sensor.kind == "alarm" for sensor in read):
        return False
    calls_in = any(s.appliance == "stove" or s.name in home.outside_doors for s in read)
    return calls_in or rule.is_check_in


def with_going_out(seen: Phrase, detector: str, since_at: float, context: Context) -> Phrase:
    """Add to an alarm's last sign that an outside door has been opened since the alarm began."""
    doors = context.home.outside_doors if detector in detectors(context) else ()
    openings = ((context.facts[door].last_at.get("on", -inf), door) for door in doors)
    opened_at, door = max(openings, default=(-inf, ""))
    if opened_at < since_at:
        return seen
    return phrase("alarm.went_out", seen=seen, door=door, when=carer.when(opened_at, context))


def as_reason(left_at: float, context: Context) -> list[Phrase]:
    """A sentence on the alarm that may have sent them out at this time, if there was one."""
    name = _alarm_near(left_at, context)
    if name is None:
        return []
    began_at = context.facts[name].last_at.get("on", left_at)
    return [phrase("watch.account.fled", name=name, when=carer.when(began_at, context))]
