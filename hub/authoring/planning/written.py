"""Fits a sentence about the house, as a model wrote it, to this home's sensors.

The model knows no home. It writes `cooker is on and at night`, and here that becomes
`stove is on and between 22:00 and 05:00`, or a refusal if the home cannot sense it.
"""

import re
from dataclasses import replace
from typing import Any

from hub.authoring.intent import NAMED_TIMES, Act, Condition
from hub.authoring.planning.question import refusal
from hub.authoring.planning.sensing import RAIN_LIKELY, Sensed, sense
from hub.authoring.planning.watch import Watch
from hub.authoring.reading.names import names_in, spoken
from hub.home.model import DayParts, Home
from hub.home.problems import Mistake
from hub.home.times import Window, clock_text
from hub.triggers import syntax as s
from hub.triggers.parser import parse

NO_LIMIT = "usual"  # Stands for the limit of "is low", which the planner supplies.
_ACTS = {
    "opens": Act.OPENS,
    "open": Act.OPENS,
    "closes": Act.CLOSES,
    "closed": Act.CLOSES,
    "turns on": Act.ON,
    "on": Act.ON,
    "active": Act.ON,
    "turns off": Act.OFF,
    "off": Act.OFF,
    "finishes": Act.FINISHES,
    "is pressed": Act.PRESSED,
    "starts": Act.STARTS,
    "ends": Act.ENDS,
}
_MY_CHANGES = {
    "arrive home": Condition(Act.ARRIVES),
    "leave home": Condition(Act.LEAVES, "gone"),
    "wake up": Condition(Act.WAKES),
    "go to bed": Condition(Act.SLEEPS),
}
_PLACE_WORDS = {"home": "", "house": "", "inside": ""}


def _between(hours: Window) -> str:
    return f"between {clock_text(hours.start)} and {clock_text(hours.end)}"


def tree_of(written: str, times: DayParts) -> s.Moment | s.State:
    """Parse a sentence, with a home's own hours for words such as "at night". Raises Mistake."""
    dawn = times.morning.start
    loose = {
        "in the morning": _between(times.morning),
        "in the afternoon": _between(times.afternoon),
        "in the evening": _between(times.evening),
        "(?<!otherwise )at night": _between(Window(times.bedtime, dawn)),
        "it is raining": "weather.wet is on",
        "rain is likely": f"weather.rain_chance is above {RAIN_LIKELY}",
        "is low": f"is below {NO_LIMIT}",
        "is high": f"is above {NO_LIMIT}",
        r"(^|while |and |\()after ([\w:]+)": rf"\1between \2 and {clock_text(dawn)}",
        r"(^|while |and |\()before ([\w:]+)": r"\1between 00:00 and \2",
    }
    for pattern, plain in loose.items():
        written = re.sub(pattern, plain, written)

    def by_the_clock(found: re.Match[str]) -> str:
        name = NAMED_TIMES[found[2]]
        return found[1] + clock_text(getattr(times, name if name == "bedtime" else f"{name}_at"))

    named = "|".join(word for word in NAMED_TIMES if not word.startswith("sun"))
    for lead in ("between |since |otherwise at ", r"between \S+ and "):
        written = re.sub(rf"({lead})({named})\b", by_the_clock, written)
    tree = parse(written)
    if any(isinstance(node, s.Schedule | s.Interval | s.Events) for node in tree.walk()):
        raise Mistake("a time must come first in when, and only a state may follow it.")
    return tree


def condition_of(change: s.Change | s.Is) -> Condition:
    """The condition that a moment such as `front_door opens` stands for."""
    if isinstance(change, s.Is):
        return Condition(_ACTS[change.word], spoken(change.subject))
    if change.subject == s.ME:
        return _MY_CHANGES.get(change.verb, Condition(Act.UNKNOWN, words=change.verb))
    if change.verb == "detects motion":
        room = change.subject.removesuffix("_motion")
        return Condition(Act.MOVES, room=_PLACE_WORDS.get(room, room))
    act = _ACTS[change.verb]
    if change.subject == "sleeping":
        return Condition(Act.WAKES if act is Act.ENDS else Act.SLEEPS, "nap")
    if act in (Act.STARTS, Act.ENDS):
        return Condition(act, change.subject)
    return Condition(act, spoken(change.subject))


def _reading(channel: str, above: bool, home: Home) -> Condition:
    """The condition for a channel such as `bedroom.temperature`, with no limit yet."""
    place, _, measure = channel.partition(".")
    place, rooms = spoken(_PLACE_WORDS.get(place, place)), names_in(home).rooms
    made = Condition(Act.ABOVE if above else Act.BELOW, measure=measure or "amount")
    return replace(made, room=rooms[place]) if place in rooms else replace(made, subject=place)


def _condition_of_state(state: s.State, home: Home) -> Condition | None:
    """The condition that a simple state stands for. None for a state that needs no sensor."""
    rooms = names_in(home).rooms | _PLACE_WORDS
    match state:
        case s.Is("weather.wet", _):
            return Condition(Act.RAINS, lasting=True)
        case s.Threshold("weather.rain_chance"):
            return Condition(Act.RAINS)
        case s.Is():
            return replace(condition_of(state), lasting=True)
        case s.Threshold(subject, above, limit):
            return replace(_reading(subject, above, home), limit=limit)
        case s.Comparison(subject, above, other):
            than = "" if other == NO_LIMIT else other.partition(".")[0]
            return replace(
                _reading(subject, above, home), than=than and (rooms.get(than, than) or "inside")
            )
        case s.Trend(subject):
            return replace(_reading(subject, True, home), limit=0)
        case s.Doing("sleeping"):
            return Condition(Act.SLEEPS, lasting=True)
        case s.Doing(activity):
            return Condition(Act.STARTS, activity, lasting=True)
        case s.Motion(room, moving):
            room = rooms.get(spoken(room), room)
            return Condition(Act.MOVES, room=room, lasting=True, negated=not moving)
        case s.InRoom(room, True):
            return Condition(Act.STAYS, room=rooms.get(spoken(room), room), lasting=True)
        case s.InRoom(room, False):
            room = rooms.get(spoken(room), room)
            return Condition(Act.MOVES, room=room, lasting=True, negated=True)
        case s.AtHome(someone):
            return Condition(Act.ARRIVES if someone else Act.LEAVES, lasting=True)
    return None


def _fitted(node: Any, home: Home, parts: list[Sensed]) -> Any:
    """A copy of a tree in this home's names. What each simple part means is added to `parts`."""
    if isinstance(node, tuple):
        return tuple(_fitted(each, home, parts) for each in node)
    if not isinstance(node, s.Node):
        return node
    said = condition_of(node) if isinstance(node, s.Change) else None
    if isinstance(node, s.State):
        said = _condition_of_state(node, home)
    if said is None:
        return type(node)(*(_fitted(value, home, parts) for value in vars(node).values()))
    part = sense(said, home)
    parts.append(part)
    fitted = part.moment if isinstance(node, s.Moment) else part.state
    if fitted is None:
        raise refusal("cannot_tell", thing=said.subject or spoken(said.room))
    if isinstance(node, s.Trend) and isinstance(fitted, s.Threshold):
        return replace(node, subject=fitted.subject)
    return fitted


def watch_of(written: str, home: Home) -> tuple[list[Sensed], Watch]:
    """What a sentence senses in this home, and the watch that it makes. Raises Question."""
    parts: list[Sensed] = []
    tree = _fitted(tree_of(written, home.times), home, parts)
    if isinstance(tree, s.Moment):
        return parts, Watch(tree)
    is_brief = [x.said.act in (Act.OPENS, Act.ON) and not x.is_alarm for x in parts]
    return parts, Watch(None, [tree], needs_length=isinstance(tree, s.Is) and all(is_brief))
