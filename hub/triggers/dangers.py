"""Finds in a warning's sentences the danger that the hub can see: something that is still on."""

from hub.home.model import Home
from hub.triggers import syntax as s

ASK_AGAIN_S = 5 * 60  # After Done. A stove counts as on for 3 min after it is switched off.


def danger_in(when: s.Node | None, until: s.Moment | None, home: Home) -> s.State | None:
    """The state that a high-priority rule warns of, such as "stove is on"; None if it has none.

    An open door or a hot room is none: someone may want the one, and cannot end the other.
    """
    if isinstance(when, s.State):
        return _switched_on_in(when, home)
    unless = when.unless if isinstance(when, s.After) else None
    for ending in (until, unless):
        if isinstance(ending, s.Change) and ending.verb == "turns off":
            return _switched_on_in(s.Is(ending.subject, "on"), home)
    # A guard may only pick a good time to speak, as "while tv is on" does.
    if isinstance(when, s.While):
        return _switched_on_in(when.state, home, only_hazards=True)
    return None


def sensors_in(danger: s.State | None) -> list[str]:
    """The sensors that show a danger which `danger_in` has found."""
    match danger:
        case s.Is(subject) | s.Threshold(subject):
            return [subject]
        case s.All(parts) | s.AnyOf(parts):
            return [name for part in parts for name in sensors_in(part)]
    return []


def _switched_on_in(state: s.State, home: Home, *, only_hazards: bool = False) -> s.State | None:
    """The part of a state that needs an appliance, a switch or an alarm to be on."""
    match state:
        case s.Is(subject, "on" | "active") if _can_be_left_on(subject, home, only_hazards):
            return s.Is(subject, "on")
        case s.Threshold(subject, True, limit) if _can_be_left_on(subject, home, only_hazards):
            return s.Threshold(subject, True, limit)
        case s.For(lasting):
            return _switched_on_in(lasting, home, only_hazards=only_hazards)
        case s.All(parts) | s.AnyOf(parts):
            found = [_switched_on_in(part, home, only_hazards=only_hazards) for part in parts]
            dangers = tuple(danger for danger in found if danger)
            if isinstance(state, s.AnyOf) and len(dangers) < len(parts):
                return None  # It may have fired for the part that is no danger.
            if len(dangers) > 1:
                return type(state)(dangers)
            return dangers[0] if dangers else None
    return None


def _can_be_left_on(name: str, home: Home, only_hazards: bool) -> bool:
    sensor = home.sensors.get(name)
    if sensor is None:
        return False
    is_hazard = sensor.kind == "alarm" or sensor.appliance == "stove"
    return is_hazard or (not only_hazards and sensor.kind in ("current", "switch"))
