"""Several things that the house senses, as one moment and the states that must hold."""

from dataclasses import dataclass, field, replace

from hub.authoring.intent import Act, Link
from hub.authoring.planning.question import Gap, Question
from hub.authoring.planning.schedule import checked, either
from hub.authoring.planning.sensing import Sensed, all_of
from hub.home.model import HOUR, Home
from hub.triggers import syntax as s

LOOSE_SEQUENCE_S = 12 * HOUR  # "This, and then that"
MOST_STEPS = 10
_EVERYDAY_STATES = (Act.OPENS, Act.CLOSES, Act.ON, Act.OFF, Act.MOVES, Act.STAYS)


@dataclass
class Watch:
    moment: s.Moment | None = None
    states: list[s.State] = field(default_factory=list)
    missing: list[Sensed] = field(default_factory=list)  # What should have happened by then.
    needs_length: bool = False  # "If the fridge is left open" would speak at every opening.


def guarded(moment: s.Moment, states: list[s.State]) -> s.Moment:
    if isinstance(moment, s.While) and states:
        return s.While(moment.moment, all_of([moment.state, *states]))
    return s.While(moment, all_of(states)) if states else moment


def combine(parts: list[Sensed], length: int | None, by_clock: bool, home: Home) -> Watch:
    """`length` was said apart from any condition. With `by_clock`, a clock time is the moment."""
    if unattended := _left_in_machine(parts, length, by_clock, home):
        return unattended
    if length and parts and not any(x.said.seconds or x.said.delay for x in parts):
        parts = _with_length(parts, length)
    if parts and parts[0].said.link is Link.WHEN and not parts[0].lasting:
        parts = [parts[0], *map(_as_guard, parts[1:])]
    events = [x for x in parts if _is_event(x, parts) and not (by_clock and x.state is not None)]
    return _watch_of(events, [x for x in parts if x not in events])


def _with_length(parts: list[Sensed], length: int) -> list[Sensed]:
    """Give a length of time to the part that it suits best, as its duration or as a delay."""
    at = max(range(len(parts)), key=lambda i: (parts[i].absent, parts[i].lasting, -i))
    said, lasts = parts[at].said, parts[at].lasting or parts[at].absent
    lasts = lasts or (said.link is Link.IF and said.act in (Act.OPENS, Act.ON))
    lasts = lasts or len([x for x in parts if not x.lasting]) > 1
    said = replace(said, seconds=length) if lasts else replace(said, delay=checked(length))
    return [*parts[:at], replace(parts[at], said=said), *parts[at + 1 :]]


def _watch_of(events: list[Sensed], rest: list[Sensed]) -> Watch:
    watch = Watch(_moment_of(events))
    held: list[Sensed] = []
    for part in rest:
        seconds = part.said.seconds
        is_a_state = part.state and part.lasting and (seconds or len(rest) > 1)
        if watch.moment and (wait := _wait_that_is_called_off(watch.moment, part)):
            watch.moment = wait
        elif not (part.absent and part.moment) or is_a_state:
            held.append(part)
        elif seconds:
            watch.states.append(s.HasNot(part.moment, seconds))
        else:
            watch.missing.append(part)
    watch.states += _states_of(held)
    watch.needs_length = not (watch.moment or watch.missing) and _is_an_everyday_state(held)
    return watch


def _wait_that_is_called_off(moment: s.Moment, part: Sensed) -> s.After | None:
    """ "If the door opens and is not shut within a minute" is a wait that the shutting ends."""
    if not (part.moment and (part.absent or part.said.negated)) or part.said.act is Act.MOVES:
        return None
    if isinstance(moment, s.After):
        return replace(moment, unless=part.moment)
    return s.After(part.said.seconds, moment, part.moment) if part.said.seconds else None


def _is_an_everyday_state(held: list[Sensed]) -> bool:
    """Whether it is so often so, like an open fridge, that only its lasting is worth telling."""
    if not held or any(x.said.seconds or x.said.act not in _EVERYDAY_STATES for x in held):
        return False
    return len(held) == 1 or any(x.said.act is Act.MOVES for x in held)


def _left_in_machine(
    parts: list[Sensed], length: int | None, by_clock: bool, home: Home
) -> Watch | None:
    """Nothing senses the food or the washing, but the door has stayed shut since the end."""
    for part in parts:
        machine = part.sensor.removesuffix("_door")
        if not (part.absent and machine != part.sensor and machine in home.sensors) or by_clock:
            continue
        own = [x for x in parts if x.sensor in (machine, part.sensor)]
        lengths = [x.said.delay or x.said.seconds for x in own] + [length]
        if not (wait := next(filter(None, lengths), None)):
            if len(own) < len(parts):
                return None
            raise Question(Gap.LENGTH, "how_long")
        moment = s.After(checked(wait), s.Change(machine, "finishes"), part.moment)
        return Watch(moment, _states_of([x for x in parts if x not in own and x.state]))
    return None


def _as_guard(part: Sensed) -> Sensed:
    """In "when I get home, if the washer has finished", it finished earlier that day."""
    if (
        part.said.act is Act.FINISHES
        and part.moment
        and part.said.words.lower().lstrip(", ").startswith("if")
    ):
        return replace(part, state=s.Not(s.HasNot(part.moment, s.TimeOfDay(0))), lasting=True)
    return part


def _is_event(part: Sensed, parts: list[Sensed]) -> bool:
    if part.absent or part.lasting or part.moment is None:
        return False
    sequenced = len([x for x in parts if not (x.lasting or x.absent)]) > 1
    # "If the TV runs for an hour" lasts, unless the hour is the limit of a sequence.
    lasts = part.said.seconds and part.state and part.said.times == 1 and not sequenced
    return not lasts or part.said.act is Act.FINISHES


def _moment_of(events: list[Sensed]) -> s.Moment | None:
    moments: list[s.Moment] = []
    for event in events:
        assert event.moment
        moment = guarded(event.moment, [event.guard] if event.guard else [])
        wait = event.said.delay or (event.said.act is Act.FINISHES and event.said.seconds)
        moments += [s.After(wait, moment) if wait else moment] * min(event.said.times, MOST_STEPS)
    if len(set(moments)) < len(events):  # One thing, said twice.
        moments = list(dict.fromkeys(moments))
    if len(moments) < 2:
        return moments[0] if moments else None
    if _are_alternatives(events):
        return either(moments)
    if events[-1].said.link is Link.AFTER and len(events) == 2:
        moments.reverse()
    if len(events) > 1 and events[-1].said.words.lower().lstrip(", ").startswith("if"):
        raise Question(Gap.WHEN, "cannot_sense", text=events[-1].said.words)
    within = next(filter(None, (x.said.seconds for x in events)), LOOSE_SEQUENCE_S)
    return s.Sequence(tuple(moments), within)


def _are_alternatives(events: list[Sensed]) -> bool:
    """ "After breakfast and dinner" is each of them, and no sequence."""
    acts, link = {x.said.act for x in events}, events[-1].said.link
    meals = len(events) > 1 and acts in ({Act.STARTS}, {Act.ENDS})
    return link is Link.OR or (meals and link is not Link.THEN)


def _states_of(held: list[Sensed]) -> list[s.State]:
    def timed(part: Sensed) -> s.State:
        assert part.state
        seconds = part.said.seconds
        return s.For(part.state, seconds, in_total=part.said.in_total) if seconds else part.state

    held = list({x.state: x for x in sorted(held, key=lambda x: bool(x.said.seconds))}.values())
    if len(held) > 1 and any(x.said.link is Link.OR for x in held):
        seconds = next(filter(None, (x.said.seconds for x in held)), None)
        shared = [replace(x, said=replace(x.said, seconds=x.said.seconds or seconds)) for x in held]
        return [s.AnyOf(tuple(map(timed, shared)))]
    if together := _held_together(held):
        return [together]
    return [timed(part) for part in held]


def _held_together(held: list[Sensed]) -> s.For | None:
    """Ten minutes of nobody near a stove count from when both are so."""
    lengths = [x.said.seconds for x in held if x.said.seconds]
    still = [x for x in held if x.said.act is Act.MOVES and x.said.negated]
    together = any(x.said.seconds or x.said.link is Link.WHILE for x in still)
    if not (len(lengths) == 1 and together and len(held) > 1):
        return None
    ordered = sorted(held, key=lambda x: x in still)
    return s.For(all_of([x.state for x in ordered if x.state]), lengths[0])
