"""Compiles the tree of a `when` sentence into the parts that evaluate it."""

from hub.home.model import ACTIVITIES, MEALS, Home
from hub.triggers import durations, events, moments, states
from hub.triggers import syntax as s
from hub.triggers.scene import (
    AWAY,
    GOING_TO_BED,
    SOMEONE_HOME,
    STAYING_IN,
    WAKING,
    Fact,
    calendar_fact,
    in_room,
    person_moves_in,
)

# The fact behind each verb that follows "I".
_MY_FACTS = {
    "arrive home": "entering_home",
    "leave home": "leaving_home",
    "stay in": STAYING_IN,
    "wake up": WAKING,
    "go to bed": GOING_TO_BED,
}
# The edge that each verb means. For the others it is "on".
_EDGES = {"closes": "off", "turns off": "off", "ends": "off", "finishes": "finish"}
_DERIVED_FROM = {
    WAKING: "sleeping",
    GOING_TO_BED: "sleeping",
    SOMEONE_HOME: "leaving_home",
    STAYING_IN: "leaving_home",
}


def facts_read(tree: s.Node, home: Home) -> list[str]:
    """The names of the facts whose changes can change this sentence."""
    names: list[str] = []
    for node in tree.walk():
        match node:
            case s.Change(s.ME, verb):
                names.append(_MY_FACTS[verb])
            case s.Change(name) | s.Is(name) | s.Threshold(name) | s.Trend(name) | s.Doing(name):
                names.append(name)
            case s.Motion(room):
                names += home.motion_by_room.get(room, ())
            case s.Comparison(name, _, other):
                names += [name, other]
            case s.InRoom(room):
                names.append(in_room(room))
            case s.Finding(name):
                names.append(name)
            case s.AtHome():
                names.append(SOMEONE_HOME)
    return list(dict.fromkeys(names))


def activity_behind(fact: str) -> str | None:
    """The activity from which a fact is worked out, such as `eating` for `lunch`, if any."""
    if fact in MEALS:
        return "eating"
    if fact in ACTIVITIES:
        return fact
    return _DERIVED_FROM.get(fact)


def activities_needed(tree: s.Node, home: Home) -> set[str]:
    """The activities that must be recognised for a sentence to work."""
    return {activity for fact in facts_read(tree, home) if (activity := activity_behind(fact))}


def _reads_only_present_facts(node: s.Node) -> bool:
    """Whether a node, apart from its inner parts, needs neither a memory nor the time."""
    if isinstance(node, s.Threshold | s.Comparison):
        return not node.margin
    return isinstance(node, s.Is | s.Doing | s.AtHome | s.InRoom | s.Motion | s.Not)


class Compiler:
    """Compiles the sentences of one rule, and notes which facts and memory slots they use."""

    def __init__(
        self,
        home: Home,
        facts: dict[str, Fact],
        diaries: dict[str, events.Diary],
        *,
        ignores_pets: bool = False,
    ) -> None:
        """With `ignores_pets`, "motion in kitchen" takes motion that is likely to be a person's."""
        self._ignores_pets = ignores_pets
        self._home = home
        self._facts = facts
        self._diaries = diaries
        self.reads: set[str] = set()  # The names of all the facts and calendars that it uses.
        # Which changes can make a difference: a fact, and its edge or None for any.
        self.woken_by: set[tuple[str, str | None]] = set()
        self.slots: set[str] = set()  # The names of its parts' places in the rule's memory.

    def moment(self, tree: s.Moment) -> moments.Moment:
        """Compile something that occurs at an instant, such as "front_door opens"."""
        match tree:
            case s.Change(subject, verb):
                name = _MY_FACTS[verb] if subject == s.ME else subject
                edge = _EDGES.get(verb, "on")
                return moments.Change(tree, self._fact(name, edge), edge)
            case s.While(moment, state):
                return moments.While(tree, self.moment(moment), self.guard(state))
            case s.Schedule():
                return moments.Schedule(tree, self._slot(tree))
            case s.EventTime():
                return events.BeforeEvent(tree, self._slot(tree), self._diary(tree.events))
            case s.Interval():
                return moments.Interval(tree, self._slot(tree))
            case s.Otherwise(moment, time):
                daily = s.Schedule(s.Weekly(s.EVERY_DAY), (time,))
                fallback = moments.Schedule(daily, self._slot(daily))
                return moments.Otherwise(tree, self._slot(tree), self.moment(moment), fallback)
            case s.After(_, moment, unless):
                # The wait's own moment restarts it anyway, and must not cancel it at its start.
                cancel = self.recalled(unless) if unless and unless != moment else None
                return moments.After(tree, self._slot(tree), self.moment(moment), cancel)
            case s.Sequence(steps):
                slot = self._slot(tree)
                return moments.Sequence(tree, slot, [self.moment(step) for step in steps])
            case s.Either(choices):
                return moments.Either(tree, [self.moment(choice) for choice in choices])
        raise TypeError(tree)

    def recalled(self, tree: s.Moment) -> moments.Recalled:
        """Compile a moment so that it can also tell when it last occurred."""
        return moments.Recalled(self.moment(tree), self._slot(f"last time {tree}"))

    def guard(self, tree: s.State) -> moments.State:
        """Compile a state that only guards something else, as the one after "while" does.

        A part of it that remembers nothing is right whenever it is is_guard, so changes of its
        facts need not wake the rule.
        """
        if isinstance(tree, s.All | s.AnyOf):
            parts = [self.guard(part) for part in tree.states]
            return states.Joined(tree, parts, deciding=isinstance(tree, s.AnyOf))
        woken_by_before = set(self.woken_by)
        state = self.state(tree, is_guard=True)
        if all(_reads_only_present_facts(node) for node in tree.walk()):
            self.woken_by = woken_by_before
        return state

    def state(self, tree: s.State, *, is_guard: bool = False) -> moments.State:
        """Compile something that is true, false or unknown, such as "stove is on for 1 h".

        With `is_guard`, it only guards something else, and does not fire by itself.
        """
        match tree:
            case s.Not(inner):
                return states.Not(tree, self.state(inner, is_guard=is_guard))
            case s.All(parts) | s.AnyOf(parts):
                compiled = [self.state(part, is_guard=is_guard) for part in parts]
                return states.Joined(tree, compiled, deciding=isinstance(tree, s.AnyOf))
            case s.For(inner):
                kind = durations.Total if tree.in_total else durations.Lasting
                return kind(tree, self._slot(tree), self.state(inner, is_guard=is_guard))
            case s.HasNot(moment):
                watched = self._sensors_watching(moment)
                return durations.HasNot(tree, self.recalled(moment), watched, is_guard)
        return self._simple_state(tree)

    def _simple_state(self, tree: s.State) -> moments.State:
        """Compile a state that has no other state or moment inside it."""
        match tree:
            case s.Is(subject, word):
                channel = self._home.channels.get(subject)
                if channel and channel.kind == "button":
                    return states.Pressed(tree, self._fact(subject))
                return states.Is(tree, self._fact(subject), wanted=word not in ("closed", "off"))
            case s.Doing(activity):
                return states.Is(tree, self._fact(activity), wanted=True)
            case s.AtHome(someone):
                return states.Is(tree, self._fact(SOMEONE_HOME), wanted=someone)
            case s.Finding(name):
                return states.Is(tree, self._fact(name), wanted=True)
            case s.InRoom(room, someone):
                return states.Is(tree, self._fact(in_room(room)), wanted=someone)
            case s.EventIsOn():
                return events.During(tree, self._diary(tree.events))
            case s.Threshold(subject, _, limit):
                constant = Fact(value=limit)
                return states.Threshold(tree, self._slot(tree), self._fact(subject), constant)
            case s.Comparison(subject, _, other):
                return states.Threshold(
                    tree, self._slot(tree), self._fact(subject), self._fact(other)
                )
            case s.Motion(room):
                sensors = self._home.motion_by_room[room]
                is_a_persons = self._fact(person_moves_in(room)) if self._ignores_pets else None
                return states.Motion(tree, [self._fact(name) for name in sensors], is_a_persons)
            case s.Between() | s.OnWeekdays() | s.OnDate() | s.OnAndOff() | s.Dark() | s.Season():
                return states.ByTheClock(tree)
            case s.Trend(subject):
                return durations.Trend(tree, self._slot(tree), self._fact(subject))
        raise TypeError(tree)

    def _sensors_watching(self, moment: s.Moment) -> dict[str, Fact]:
        """The facts of the sensors that must be working for a moment to be seen, by name."""
        watching = {}
        for name in facts_read(moment, self._home):
            sensor = self._home.sensors.get(name)
            # A button that only reports when pressed is not blind in between.
            if sensor and (sensor.kind != "button" or sensor.wired):
                watching[name] = self._facts[name]
        return watching

    def _fact(self, name: str, edge: str | None = None) -> Fact:
        """Look up a fact, and note that this `edge` of it, or any change, wakes the rule."""
        if name == self._home.built_in_away_flag:
            name = AWAY  # So that "away is on" holds while `vacation` is on, too.
        self.reads.add(name)
        self.woken_by.add((name, edge))
        return self._facts[name]

    def _diary(self, wanted: s.Events) -> events.Diary:
        """Look up a calendar's events, and note that a change in them wakes the rule."""
        self.reads.add(calendar_fact(wanted.calendar))
        self.woken_by.add((calendar_fact(wanted.calendar), None))
        return self._diaries[wanted.calendar]

    def _slot(self, tree: s.Node | str) -> str:
        """Reserve a name in the rule's memory for one part of its sentence.

        The name is the part's own words, so that editing one part leaves the rest running.
        """
        slot = str(tree)
        while slot in self.slots:
            slot += "'"
        self.slots.add(slot)
        return slot
