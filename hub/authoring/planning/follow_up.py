"""Who hears a reminder, and what happens if nobody answers it."""

from dataclasses import replace
from datetime import datetime

from hub.authoring.intent import ANY_CALENDAR, Act, Condition, Create, Link, Timing
from hub.authoring.planning import clocks, schedule
from hub.authoring.planning.plan import Plan
from hub.authoring.planning.question import refusal
from hub.authoring.planning.sensing import sense
from hub.authoring.reading.names import names_in, spoken
from hub.authoring.reading.vocabulary import has, japanese, table
from hub.home.model import HOUR, Home
from hub.home.outputs import BUILT_IN
from hub.home.times import DAY_S
from hub.reports.describe import USUAL_OUTPUTS
from hub.triggers import syntax as s

NAG_S = 10 * 60
OWN_PHONE = "phone"  # What a request has as its `to` after "remind me on my phone".
FOLLOW_UP_KEYS = ("to", "repeat", "max_repeats", "until", "early_by", "recheck", "escalate")


def _own_phone(home: Home) -> tuple[str, ...]:
    """The output that "my phone" means: one that is named so, or else one that is no carer's."""
    kin = table("lexicon")["kin"]
    pushes = [x for x, output in home.outputs.items() if output.REACHES_AWAY]
    own = [x for x in pushes if x not in home.carers and "care" not in x]
    own = [x for x in own if {*kin, *kin.values()}.isdisjoint(spoken(x).split())]
    named = [x for x in own if {"phone", "mobile"} & set(spoken(x).split())]
    found = named or [x for x in own if home.outputs[x].kind != "webhook"]
    if OWN_PHONE in pushes:
        return (OWN_PHONE,)
    if not found:
        raise refusal("no_own_phone")
    return (found[0],)


def _other_people(home: Home) -> list[str]:
    """The outputs that reach someone other than the resident."""
    return [
        x
        for x, output in home.outputs.items()
        if (output.carer or not output.AT_HOME or "care" in x)
        and not (output.ACTS or x in BUILT_IN)
    ]


def _outputs_for(name: str, home: Home) -> tuple[str, ...]:
    """The outputs by which someone is reached. "Me" with no carer set up is the resident."""
    if name == OWN_PHONE:
        return _own_phone(home)
    others = _other_people(home)
    word = name.split()[-1].removeprefix("to:")
    word = table("lexicon")["kin"].get(word, word)
    named = [x for x in others if word == x or word in spoken(x).split()]
    carers = [*home.carers, *(x for x in others if "care" in x)]
    is_carer = (
        word in ("me", "family") or has("<helper>", name) or japanese("<helper>").search(name)
    )
    if (found := named or (carers if is_carer else [])) or name == "me":
        return tuple(dict.fromkeys(found))
    person = name.partition(" ")[2] or name
    if others:
        raise refusal("cannot_reach_but", name=person, others=[spoken(x) for x in others])
    raise refusal("cannot_reach", name=person)


def _with_steps(made: Plan, create: Create, home: Home) -> Plan:
    ladder = list(made.escalate)
    for step in create.terms.steps:
        to, last = _outputs_for(step.to, home), ladder[-1][0] if ladder else 0
        if step.seconds == 0 and ladder:
            ladder[-1] = last, tuple(dict.fromkeys(ladder[-1][1] + to))
        elif step.seconds == 0:
            made = replace(made, to=tuple(dict.fromkeys(made.to + to)))
        else:
            wait = step.seconds or last or NAG_S
            if step.further or wait <= last:
                wait += last
            ladder.append((schedule.checked(wait), to))
    return replace(made, escalate=tuple(ladder))


def with_terms(made: Plan, create: Create, home: Home) -> Plan:
    """The keys that a request's own clauses set."""
    terms = create.terms
    made = replace(_with_steps(made, create, home), times=terms.times or made.times)
    if terms.max_repeats or terms.repeat:
        repeat = schedule.checked(terms.repeat or made.repeat or NAG_S)
        made = replace(made, repeat=repeat, max_repeats=terms.max_repeats)
    if terms.recheck:
        made = replace(made, recheck=schedule.checked(terms.recheck))
    if terms.early_by:
        made = replace(made, early_by=schedule.checked(terms.early_by))
    if terms.early_by or terms.boxed:
        boxes = [x for x in names_in(home).things["pillbox"] if home.sensors[x].kind == "contact"]
        if len(boxes) == 1 and not made.until and is_in_the_pillbox(create.say):
            made = replace(made, until=s.Change(boxes[0], "opens"))
    if terms.action:
        made = replace(made, to=(*(made.to or USUAL_OUTPUTS), terms.action))
    return made


def with_own_names(create: Create, home: Home) -> Create:
    """A request with this home's names for "the calendar" and for an action such as "hob off"."""
    terms, names = create.terms, names_in(home)
    if terms.action and terms.action not in home.outputs:
        if terms.action not in names.actions:
            raise refusal("cannot_switch", thing=terms.action.rpartition(" ")[0] or terms.action)
        terms = replace(terms, action=names.actions[terms.action])
    if terms.calendar == ANY_CALENDAR:
        terms = replace(terms, calendar="".join(names.calendars[:1]))
        if not terms.calendar:
            terms = replace(terms, event="", as_it_starts=False)
    return replace(create, terms=terms)


def is_in_the_pillbox(say: str) -> bool:
    swallowed = "pills?|tablets?|capsules?|meds|medication|<drugs>"
    return has(swallowed, " ".join(say.lower().rstrip(".").split())) or "薬を飲" in say


def split_follow_up(
    create: Create, timing: Timing, home: Home, now: datetime
) -> tuple[Create, Timing, Plan]:
    """Takes out of a request who hears it, and what happens if nobody answers."""
    to = _outputs_for(create.to, home) if create.to else ()
    until, unanswered, rest = _sorted_conditions(create.conditions)
    if to and not unanswered and (undone := _undone_deed(create, timing, rest)):
        unanswered, until = [undone], [replace(undone, negated=False, lasting=False)]
        rest.remove(undone)
    made = Plan("", None, until=_moment_that_ends_it(until[0], home) if until else None)
    create = replace(create, conditions=tuple(rest))
    triggered = bool(rest or timing.clocks or timing.wait or timing.parts)
    if unanswered:
        wait, timing = _wait_for_an_answer(unanswered[0], create, timing, home, now)
        if to:
            made = replace(made, escalate=((schedule.checked(wait), to),))
        else:
            made = replace(made, repeat=schedule.checked(timing.interval or wait))
            timing = replace(timing, interval=None)
    elif to:
        made = replace(made, to=USUAL_OUTPUTS + to if create.also_resident else to)
    made, timing = _with_nagging(made, create, timing, has_an_end=bool(until), triggered=triggered)
    # A reminder on one's own phone is planned as any other, and not as a watch for someone else.
    other_person = "" if create.to == OWN_PHONE else "".join(to[:1])
    return replace(create, to=other_person), timing, made


def _sorted_conditions(
    conditions: tuple[Condition, ...],
) -> tuple[list[Condition], list[Condition], list[Condition]]:
    """Those that end the reminder, those about its not being answered, and the rest."""
    until = [x for x in conditions if x.link is Link.UNTIL]
    unanswered = [x for x in conditions if x.act is Act.ANSWERS and x not in until]
    return until, unanswered, [x for x in conditions if x not in until + unanswered]


def _is_timed_apart(timing: Timing) -> bool:
    """As in "remind her at 8, and tell me if it is not done by 9"."""
    return len(timing.clocks) == 2 and timing.by


def _undone_deed(create: Create, timing: Timing, conditions: list[Condition]) -> Condition | None:
    """In "remind her at 8, and tell me if the pillbox is not opened in an hour", the opening."""
    undone = [x for x in conditions if x.negated and x.act is not Act.MOVES]
    if not (create.also_resident and create.say and undone):
        return None
    has_a_start = timing.clocks or len(conditions) > 1
    return undone[-1] if has_a_start and (undone[-1].seconds or _is_timed_apart(timing)) else None


def _moment_that_ends_it(until: Condition, home: Home) -> s.Moment | None:
    if until.act in (Act.ANSWERS, Act.UNKNOWN):
        return None
    act = Act.OPENS if until.act is Act.LEFT_INSIDE else until.act
    return sense(replace(until, act=act, negated=False), home).moment


def _wait_for_an_answer(
    unanswered: Condition, create: Create, timing: Timing, home: Home, now: datetime
) -> tuple[int, Timing]:
    """How many seconds to wait, and the timing without what said so."""
    wait = unanswered.seconds or timing.length
    if _is_timed_apart(timing):
        first, second = clocks.times_of(timing, create.hint, home, now)
        wait = wait or (second.seconds - first.seconds) % DAY_S
        timing = replace(timing, clocks=timing.clocks[:1], by=False)
    if timing.wait and (timing.clocks or create.conditions):
        wait, timing = wait or timing.wait, replace(timing, wait=None)
    return wait or NAG_S, replace(timing, length=None)


def _with_nagging(
    made: Plan, create: Create, timing: Timing, *, has_an_end: bool, triggered: bool
) -> tuple[Plan, Timing]:
    """A short interval is how often to repeat, if something else has `triggered` the reminder."""
    terms = create.terms
    nagging = any((create.nag, terms.repeat, terms.max_repeats, has_an_end, made.escalate))
    moments = any(not x.lasting or x.seconds for x in create.conditions)
    if timing.interval and timing.interval < 2 * HOUR and (nagging or moments):
        if triggered or has_an_end:
            made = replace(made, repeat=schedule.checked(timing.interval), once=not triggered)
        timing = replace(timing, interval=None) if triggered else timing
    elif (create.nag or has_an_end) and not (made.escalate or made.repeat or timing.interval):
        made = replace(made, repeat=NAG_S)
    return made, timing
