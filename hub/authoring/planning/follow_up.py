"""Who hears a reminder, and what happens if nobody answers it."""

from dataclasses import replace
from datetime import datetime

from hub.authoring.intent import ANY_CALENDAR, Act, Create, Link, Timing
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


def _outputs_for(name: str, home: Home) -> tuple[str, ...]:
    """The outputs by which someone is reached. "Me" with no carer set up is the resident."""
    if name == OWN_PHONE:
        return _own_phone(home)
    others = [
        x
        for x, output in home.outputs.items()
        if (output.carer or not output.AT_HOME or "care" in x)
        and not (output.ACTS or x in BUILT_IN)
    ]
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
    until = [x for x in create.conditions if x.link is Link.UNTIL]
    unanswered = [x for x in create.conditions if x.act is Act.ANSWERS and x not in until]
    rest = [x for x in create.conditions if x not in until + unanswered]
    to = _outputs_for(create.to, home) if create.to else ()
    undone = [x for x in rest if x.negated and x.act is not Act.MOVES]
    timed_apart = len(timing.clocks) == 2 and timing.by
    both_told = to and create.also_resident and create.say and undone and not unanswered
    if both_told and (timing.clocks or len(rest) > 1) and (undone[-1].seconds or timed_apart):
        unanswered, until = undone[-1:], [replace(undone[-1], negated=False, lasting=False)]
        rest.remove(undone[-1])
    made = Plan("", None)
    if until and until[0].act not in (Act.ANSWERS, Act.UNKNOWN):
        done = replace(until[0], act=Act.OPENS) if until[0].act is Act.LEFT_INSIDE else until[0]
        made = replace(made, until=sense(replace(done, negated=False), home).moment)
    triggered = bool(rest or timing.clocks or timing.wait or timing.parts)
    if unanswered:
        wait = unanswered[0].seconds or timing.length
        if timed_apart:
            first, second = clocks.times_of(timing, create.hint, home, now)
            wait = wait or (second.seconds - first.seconds) % DAY_S
            timing = replace(timing, clocks=timing.clocks[:1], by=False)
        if timing.wait and (timing.clocks or rest):
            wait, timing = wait or timing.wait, replace(timing, wait=None)
        timing = replace(timing, length=None)
        if to:
            made = replace(made, escalate=((schedule.checked(wait or NAG_S), to),))
        else:
            made = replace(made, repeat=schedule.checked(timing.interval or wait or NAG_S))
            timing = replace(timing, interval=None)
    elif to:
        made = replace(made, to=USUAL_OUTPUTS + to if create.also_resident else to)
    nagging = (
        create.nag
        or create.terms.repeat
        or create.terms.max_repeats
        or (until and not made.escalate)
        or made.escalate
    )
    moments = any(not x.lasting or x.seconds for x in rest)
    if timing.interval and timing.interval < 2 * HOUR and (nagging or moments):
        if triggered or until:
            made = replace(made, repeat=schedule.checked(timing.interval), once=not triggered)
        timing = replace(timing, interval=None) if triggered else timing
    elif (create.nag or until) and not (made.escalate or made.repeat or timing.interval):
        made = replace(made, repeat=NAG_S)
    # A reminder on one's own phone is planned as any other, and not as a watch for someone else.
    other_person = "" if create.to == OWN_PHONE else "".join(to[:1])
    return replace(create, conditions=tuple(rest), to=other_person), timing, made
