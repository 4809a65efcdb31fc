"""How the clauses of a request fit together: delays, guards, sequences and things not done."""

from contextlib import suppress
from dataclasses import replace

from hub.authoring.event import all_of, either
from hub.authoring.meaning import understand
from hub.authoring.references import completed, left_undone
from hub.authoring.request import Request, Unclear, seconds_in
from hub.authoring.watch import Part, Watch
from hub.home.model import HOUR, Home
from hub.home.times import DAY_S
from hub.triggers import syntax as s

SAME_DAY_S = 12 * HOUR  # For "this and then that", when no limit is given.


def combine(request: Request, home: Home) -> Watch:
    watch = Watch()
    for clause in completed(request, home):
        part = Part(clause, understand(clause, home))
        if part.link == "until":
            if part.event.moment is None or part.event.absent:
                raise Unclear("when", "which_thing")
            watch.until = part.event.whole_moment
        else:
            watch.parts.append(part)
    for part in watch.parts:
        _must_be_foreseeable(part, watch, request)
        _must_be_here(part, request)
    happenings = _happenings(watch.parts, request)
    earlier = [part for part in happenings if _already_happened(part, happenings)]
    triggers = [part for part in happenings if part not in earlier]
    watch.moment = _trigger(triggers) if triggers else None
    for part in watch.parts:
        if part in earlier:
            watch.states.append(s.Not(s.HasNot(part.event.whole_moment, s.TimeOfDay(0))))
        elif part not in triggers and not _add_absence(watch, part, request):
            _add_state(watch, part, request)
    _add_what_is_left_on(watch, request, home)
    return watch


def _add_what_is_left_on(watch: Watch, request: Request, home: Home) -> None:
    """Or "turn off the stove if the kitchen is empty" would be said after every visit to it."""
    if watch.moment or not watch.states or not all(map(_is_emptiness, watch.states)):
        return
    if clause := left_undone(request.message, home):
        with suppress(Unclear):  # No sensor can tell, so the request stands as it was put.
            part = Part(clause, understand(clause, home))
            _add_state(watch, part, request)
            watch.parts.append(part)


def _is_emptiness(state: s.State) -> bool:
    if isinstance(state, s.For):
        return _is_emptiness(state.state)
    return state == s.AtHome(False) or (isinstance(state, s.Motion) and not state.moving)


def _must_be_foreseeable(part: Part, watch: Watch, request: Request) -> None:
    """The hub sees a thing as it happens. Only the door gives notice, of someone leaving."""
    clause = part.clause
    if part.link != "before" and not part.says("soon"):
        return
    to_bed = clause.get("activity") == "sleeping" and not part.says("rising")
    # "If I have not taken my pills before I eat" can be checked as the meal starts.
    if not part.says("notice") and (clause.get("verb") == "leave" or to_bed or watch.says("no")):
        return
    as_it_happens = tuple(
        {k: v for k, v in each.items() if k not in ("notice", "soon")} | {"link": "when"}
        if each["link"] == "before" or "soon" in each
        else each
        for each in request.clauses
    )
    offer = replace(request, clauses=as_it_happens)
    nearest = part.event.moment or part.event.state
    raise Unclear("when", "no_foresight", refused=True, offer=offer, moment=nearest)


def _must_be_here(part: Part, request: Request) -> None:
    """In "remind me to call Dad when he gets home", it is most likely not this home."""
    if part.says("other") and not part.says("thing", "room") and "watch" not in request.options:
        anyone = tuple({k: v for k, v in each.items() if k != "other"} for each in request.clauses)
        raise Unclear("when", "anyone_here", offer=replace(request, clauses=anyone))


def _happenings(parts: list[Part], request: Request) -> list[Part]:
    """The parts that are meant as moments. The rest are conditions."""
    timing = request.timing
    by_the_clock = bool(timing.keys() & {"interval", "hourly", "clocks", "anchor"})
    by_the_clock &= not timing.keys() & {"fallback", "deadline"}
    found = [part for part in parts if _is_moment(part)]
    if timing.get("deadline") == "after" and len(parts) == 1 and parts[0].says("using"):
        # "If I watch TV past midnight" holds however early it was switched on.
        return [part for part in found if part.event.state is None or part.link == "after"]
    if by_the_clock:  # "At six, when I am home"
        return [part for part in found if not (part.event.state and part.says("be"))]
    if parts and all(part.link in ("while", "unless") for part in parts):
        first = parts[0]  # "While I am cooking", with nothing else to go by, is as it starts.
        starts = first.link == "while" and first.says("activity") and not first.says("no")
        return [first] if starts and first.event.moment else []
    return found


def _is_moment(part: Part) -> bool:
    event = part.event
    if event.moment is None or event.absent or part.link in ("unless", "while", "with", "into"):
        return False
    if part.says("delay", "times") or (event.seconds and part.clause.get("phase") == "end"):
        return True
    if event.seconds and event.state and part.link != "then" and not part.sets_a_limit:
        return False
    return not event.lasting


def _already_happened(part: Part, happenings: list[Part]) -> bool:
    """In "when I get home, if the washer has finished", only coming home sets it off."""
    if part.link not in ("if", "and") or part.says("duration", "also"):
        return False
    leading = ("when", "before", "if") if part.link == "and" else ("when", "before")
    led = any(other.link in leading for other in happenings if other is not part)
    return led and part.says("perfect", "be")


def _trigger(triggers: list[Part]) -> s.Moment:
    choices: list[list[Part]] = []
    for part in triggers:
        if not choices or part.link == "or" or part.says("also"):
            choices.append([part])
        elif part.link == "after":
            choices[-1].insert(0, part)  # "B after A"
        else:
            choices[-1].append(part)
    return either([_run_of(steps) for steps in choices])


def _run_of(steps: list[Part]) -> s.Moment:
    moments: list[s.Moment] = []
    for step in steps:
        moments += [step.event.whole_moment] * (step.clause.get("times", 1) + step.says("more"))
    limits = [step.event.seconds for step in steps if step.event.seconds]
    delays = [seconds_in(step.clause["delay"]) for step in steps if step.says("delay")]
    if len(moments) == 1 and limits and steps[0].says("again"):
        moments *= 2  # "If I open the pillbox again within 4 hours"
    if len(moments) == 1:
        wait = sum(delays + limits)  # "When the washer finishes, 10 minutes later"
        return s.After(wait, moments[0]) if wait else moments[0]
    if any(step.says("total") for step in steps):
        limits.append(DAY_S)
    if len(steps) == 1 and not limits:
        raise Unclear("duration", "within_how_long")
    if any(step.says("within") for step in steps):
        limits, delays = delays, []
    sequence = s.Sequence(tuple(moments), max(limits, default=SAME_DAY_S))
    return s.After(sum(delays), sequence) if delays else sequence


def _add_absence(watch: Watch, part: Part, request: Request) -> bool:
    """Takes the part as something that must not have happened, if that is what it is."""
    event, moment = part.event, watch.moment
    undone = event.absent != (part.link == "unless") and (event.absent or not event.lasting)
    if not undone or event.moment is None:
        return False
    if moment and event.seconds and not isinstance(moment, s.After):
        watch.moment, watch.timed = s.After(event.seconds, moment, event.moment), True
    elif isinstance(moment, s.After) and not moment.unless and not event.lasting:
        watch.moment, watch.timed = replace(moment, unless=event.moment), True
    elif part.says("left_in") or (
        isinstance(moment, s.Change) and event.subject.startswith(moment.subject)
    ):
        raise Unclear("duration", "how_long")
    elif event.lasting and not (
        part.says("room") and request.timing.keys() & {"deadline", "since"}
    ):
        return False  # "Not closed" is simply "open".
    elif event.seconds:
        watch.states.append(s.HasNot(event.moment, event.seconds))
        watch.timed = True
    else:
        watch.missing.append(event.whole_moment)
    return True


def _add_state(watch: Watch, part: Part, request: Request) -> None:
    state = part.event.state
    seconds = seconds_in(part.clause["delay"]) if part.says("delay") else part.event.seconds
    if state is None or part.says("times"):
        raise Unclear("when", "which_thing")
    if part.says("total") and not seconds:
        raise Unclear("duration", "how_long")
    if seconds and watch.moment and part.says("limit_in_time"):
        watch.moment = s.After(seconds, watch.moment)  # "… and it is still on 10 minutes later"
    elif seconds:
        # "Three hours of TV today" adds up; "the fridge is open for a minute today" does not.
        today = request.timing.get("offset") == 0 and "part" not in request.timing
        in_total = part.says("total") or (today and part.says("using"))
        state, watch.timed = s.For(state, seconds, in_total=in_total), True
    if part.link == "unless":
        state = s.Not(state)
    last = watch.states[-1] if watch.states else None
    alongside = part.link in ("while", "with") or part.says("without")
    if part.link == "or":
        if last is None:
            raise Unclear("when", "one_at_a_time")
        watch.states[-1] = s.AnyOf((last, state))
    elif isinstance(last, s.For) and alongside and not seconds:
        watch.states[-1] = replace(last, state=all_of([last.state, state]))
    else:
        watch.states.append(state)
