"""One thing that can be noticed, and the joining of moments and states."""

from collections.abc import Sequence
from dataclasses import dataclass

from hub.authoring.grammar import Features
from hub.home.times import Window
from hub.triggers import syntax as s


@dataclass(frozen=True)
class Event:
    """A clause can often be read both ways: the fridge opens, the fridge is open."""

    moment: s.Moment | None
    state: s.State | None
    news: str  # What the hub would say of it, without a full stop.
    lasting: bool = False  # It was put as a state.
    absent: bool = False  # The moment has not happened.
    seconds: int | None = None
    guard: s.State | None = None  # Narrows the moment.
    subject: str = ""

    @property
    def whole_moment(self) -> s.Moment:
        assert self.moment
        return guarded(self.moment, [self.guard] if self.guard else [])


def put_as_state(clause: Features) -> bool:
    """ "Is open" and "stays open" are states; "opens" and "is opened" are not."""
    if clause.keys() >= {"no", "perfect"} and clause.get("tense") == "change":
        return False  # "I still have not opened it"
    if clause["link"] in ("while", "with") or "kept" in clause or "still" in clause:
        return True
    return bool(clause.get("tense", "state" if "be" in clause else "change") == "state")


def put_as_over(clause: Features) -> bool:
    """ "After cooking" and "once I have eaten" mean the end; "after an hour of TV" does not."""
    ended = clause["link"] == "after" or ("past" in clause and "no" not in clause)
    return ended and ("duration" not in clause or "limit_in_time" in clause)


def between(window: Window) -> s.Between:
    return s.Between(s.TimeOfDay(window.start), s.TimeOfDay(window.end))


def either(moments: Sequence[s.Moment]) -> s.Moment:
    return moments[0] if len(moments) == 1 else s.Either(tuple(moments))


def all_of(states: Sequence[s.State]) -> s.State:
    flat = [
        part for state in states for part in (state.states if isinstance(state, s.All) else [state])
    ]
    distinct = tuple(dict.fromkeys(flat))
    return distinct[0] if len(distinct) == 1 else s.All(distinct)


def guarded(moment: s.Moment, states: Sequence[s.State]) -> s.Moment:
    if isinstance(moment, s.While):
        return guarded(moment.moment, [moment.state, *states])
    return s.While(moment, all_of(states)) if states else moment
