"""Which rules rest while the resident is away. docs/built-in-rules.md explains it.

A rule rests if it reminds the resident or checks on them. One that reports on the house goes on.
"""

from collections.abc import Iterator

from hub.home.model import Home
from hub.home.sensors import Sensor
from hub.triggers import syntax as s
from hub.triggers.book import Rule

_SET_OFF_BY_PEOPLE = ("contact", "motion", "button")


def rests_while_away(rule: Rule, home: Home) -> bool:
    """Whether a rule stays silent for as long as the resident is away."""
    if rule.medicine:
        return True
    if (
        rule.is_declared
        or rule.visitor
        or rule.set
        or any(home.outputs[name].ACTS for name in rule.to)
    ):
        return False
    nodes = list(rule.when.walk()) if rule.when else []
    if any(isinstance(x, s.Is | s.Change) and x.subject in home.away_flags for x in nodes):
        return False  # It says for itself what to do.
    if rule.is_dose:
        return True
    absences = {id(node) for each in nodes for node in _absences_in(each, home)}
    if not nodes or any(_reads_a_sensor(x, home) and id(x) not in absences for x in nodes):
        return False
    return bool(absences or rule.escalate) or home.reaches_resident(rule.to)


def _absences_in(node: s.Node, home: Home) -> Iterator[s.Node]:
    """The parts of a sentence that `node` asks not to happen, and that only a person brings on."""
    match node:
        case s.HasNot(missing) | s.After(unless=s.Moment() as missing):
            yield from (x for x in missing.walk() if _takes_a_person(x, home))
        case s.Not(s.Motion() as motion):
            yield motion
        case s.Motion(moving=False) | s.AtHome(someone=False):
            yield node
        case s.Is(word="closed" | "off") if _takes_a_person(node, home):
            yield node


def _takes_a_person(node: s.Node, home: Home) -> bool:
    """Whether a part names what a person does: a door, a kettle or a meal, but not a pump."""
    if sensor := _sensor_in(node, home):
        return sensor.kind in _SET_OFF_BY_PEOPLE or bool(sensor.appliance or sensor.role)
    return isinstance(node, s.Change | s.Motion)


def _reads_a_sensor(node: s.Node, home: Home) -> bool:
    return isinstance(node, s.Motion) or _sensor_in(node, home) is not None


def _sensor_in(node: s.Node, home: Home) -> Sensor | None:
    if isinstance(node, s.Change | s.Is | s.Threshold | s.Trend | s.Comparison):
        return home.sensors.get(node.subject.partition(".")[0])
    return None
