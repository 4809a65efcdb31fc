"""How the clauses of a request fit together: delays, guards, sequences and things not done."""

import re
from dataclasses import dataclass, field, replace

from hub.authoring.events import Event, understand
from hub.authoring.grammar import Chart, Features
from hub.authoring.request import Request, Unclear, seconds_in
from hub.authoring.things import names_in, spoken
from hub.authoring.tokens import tokenize
from hub.home.model import HOUR, MEALS, Home
from hub.home.times import DAY_S
from hub.triggers import syntax as s

SAME_DAY_S = 12 * HOUR  # For "this and then that", when no limit is given.
_SUBJECT = ("thing", "sensors")
_PREDICATE = ("verb", "phase", "tense", "be", "kept", "still", "duration", "no", "using")


@dataclass
class Watch:
    moment: s.Moment | None = None
    states: list[s.State] = field(default_factory=list)
    missing: list[s.Moment] = field(default_factory=list)  # Have not happened by some time.
    until: s.Moment | None = None
    news: str = ""  # What to say if the request gives no words.
    conditional: bool = False
    standing: bool = False  # A watch on the house, and not a reminder.
    said_standing: bool = False
    said_once: bool = False
    first: bool = False
    timed: bool = False
    needs_duration: bool = False
    about_things: bool = False
    hazard: bool = False
    hint: str | None = None

    def not_since(self, since: s.TimeOfDay) -> list[s.State]:
        return [s.HasNot(moment, since) for moment in self.missing]

    @property
    def has_its_own_hours(self) -> bool:
        """ "Tonight, after dinner" needs no hours, and would miss a late dinner with them."""
        return any(
            c.subject in MEALS or c.verb in ("wake up", "go to bed") for c in self._changes()
        )

    @property
    def past_midnight(self) -> bool:
        return any(change.verb == "go to bed" for change in self._changes())

    def _changes(self) -> list[s.Change]:
        return [n for n in (self.moment.walk() if self.moment else ()) if isinstance(n, s.Change)]


def guarded(moment: s.Moment, states: list[s.State]) -> s.Moment:
    if isinstance(moment, s.While):
        inner = moment.state
        states = [*(inner.states if isinstance(inner, s.All) else [inner]), *states]
        moment = moment.moment
    states = list(dict.fromkeys(states))
    if not states:
        return moment
    return s.While(moment, states[0] if len(states) == 1 else s.All(tuple(states)))


def combine(request: Request, home: Home) -> Watch:
    clauses = _completed(request, home)
    watch = Watch()
    pairs: list[tuple[Features, Event]] = []
    for clause in clauses:
        event = understand(clause, home)
        if clause["link"] == "until":
            watch.until = event.moment
        else:
            _foreseeable(clause, event, request)
            pairs.append((clause, event))
    at_a_time = bool(request.timing.keys() & {"interval", "hourly", "clocks", "anchor"})
    at_a_time &= "fallback" not in request.timing
    at_a_time &= request.timing.get("deadline") not in ("after", "before")
    triggers = [pair for pair in pairs if _is_trigger(*pair)]
    if not triggers and not at_a_time and all(c["link"] in ("while", "unless") for c, _ in pairs):
        triggers = [
            (c, e) for c, e in pairs[:1] if c["link"] == "while" and "activity" in c and e.moment
        ]
    if at_a_time and "deadline" not in request.timing:
        triggers = [(c, e) for c, e in triggers if not (e.state and "be" in c)]
    background = [pair for pair in triggers if _already_happened(pair[0], triggers)]
    triggers = [pair for pair in triggers if pair not in background]
    watch.moment = _trigger(triggers)
    for clause, event in pairs:
        if (clause, event) in background and event.moment:
            watch.states.append(s.Not(s.HasNot(event.moment, s.TimeOfDay(0))))
        elif (clause, event) not in triggers:
            _add_condition(watch, clause, event, request, home)
    _describe(watch, pairs, request, home)
    return watch


def _completed(request: Request, home: Home) -> list[Features]:
    """Fills in what a clause leaves to its neighbours: "it", and a shared subject or verb."""
    clauses = [dict(clause) for clause in request.clauses]
    for clause, following in zip(clauses, clauses[1:], strict=False):
        alone = not clause.keys() & {"verb", "phase", "activity", "side", "left_in", "who"}
        if alone and following["link"] in ("or", "and"):
            clause |= {key: following[key] for key in _PREDICATE if key in following}
    for clause in clauses:
        if (
            clause.keys() <= {"link", "who", "no", "perfect", "already", "it"}
            and "perfect" in clause
        ):
            clause |= _deed(request.message, home)  # "Take the pills, if I have not yet"
        if "left_in" in clause and any("delay" in other for other in clauses):
            clause["still"] = True
    last: Features = {}
    named = [clause for clause in clauses if "thing" in clause]
    for i, clause in enumerate(clauses):
        previous = clauses[i - 1] if i else {}
        if not clause.keys() & {"verb", "phase", "side", "kept", "left_in", "unattended", "no"}:
            if clause["link"] in ("or", "then", "and") and "thing" in clause:
                shared = _PREDICATE if clause["link"] != "then" else ("verb", "tense")
                clause |= {key: previous[key] for key in shared if key in previous}
        if "meal" in clause and "meal" in previous and clause["link"] in ("and", "or"):
            if clause.keys() <= {"link", "meal", "activity"}:  # "After breakfast and dinner"
                clause |= previous | {"meal": clause["meal"], "also": clause["link"]}
        needs_thing = clause.get("verb") in ("open", "close", "on", "off", "empty") or (
            clause.keys() & {"phase", "unattended", "kept"}
            and not clause.keys() & {"activity", "verb", "side"}
        )
        if needs_thing and not clause.keys() & {"thing", "room", "medicine", "flag", "activity"}:
            source = last if "thing" in last else next(iter(named), {})
            if not source and ("it" in clause or not clause.keys() & {"who", "using"}):
                source = _mentioned(request.message, home)
            clause |= {key: source[key] for key in _SUBJECT if key in source}
        elif clause.get("thing") == "door" and _has_door(last or next(iter(named), {}), home):
            if "door" not in last.get("thing", "") and clause["link"] in ("and", "unless", "until"):
                clause |= {key: last[key] for key in _SUBJECT if key in last}  # The washer's door.
        elif "side" in clause and not clause.keys() & {"room", "thing", "outside"}:
            source = last or _mentioned(request.message, home)
            clause |= {"room": source["room"]} if "room" in source else {}
        elif clause.keys() >= {"no", "anyone"} and not clause.keys() & {
            "verb",
            "room",
            "activity",
            "thing",
        }:
            room = last.get("sensors") and home.sensors[last["sensors"][0]].room
            clause |= {"room": room} if room else {}  # "… and nobody is there"
        if clause.keys() & {"thing", "room"}:
            last = clause
    return clauses


def _has_door(clause: Features, home: Home) -> bool:
    return {home.sensors[name].kind for name in clause.get("sensors", ())} >= {"contact", "current"}


def _mentioned(message: str, home: Home) -> Features:
    """The last thing or room in the message: "close the fridge if it is open"."""
    chart = Chart(tokenize(message), "en", names_in(home))
    found: Features = {}
    at = 0
    while at < len(chart.tokens):
        match = chart.longest("thing", at) or chart.longest("room", at)
        found |= match.features if match else {}
        at = match.end if match else at + 1
    return found


def _deed(message: str, home: Home) -> Features:
    """What the message asks for, if the house can see it done."""
    first = Chart(tokenize(message), "en", names_in(home)).longest("atom", 0)
    found = first.features if first else {}
    if found.keys() & {"medicine", "activity"}:
        return found
    return found | _mentioned(message, home) if found.get("verb") == "empty" else {}


def _foreseeable(clause: Features, event: Event, request: Request) -> None:
    """The hub sees a thing as it happens. Only the door gives notice, of someone leaving."""
    if clause["link"] != "before" and "soon" not in clause:
        return
    if clause.get("verb") == "leave" and "notice" not in clause:
        return
    if clause.get("activity") == "sleeping" and "rising" not in clause and "notice" not in clause:
        return
    if clause is not request.clauses[0] and any(c.keys() & {"no"} for c in request.clauses):
        return  # "If I have not taken my pills before I eat" can be checked as it starts.
    now = {k: v for k, v in clause.items() if k not in ("notice", "soon")} | {"link": "when"}
    offer = replace(request, clauses=(now,))
    raise Unclear(
        "when", "no_foresight", refused=True, offer=offer, moment=event.moment or event.state
    )


def _is_trigger(clause: Features, event: Event) -> bool:
    if (
        event.moment is None
        or event.absent
        or clause["link"] in ("unless", "while", "with", "into")
    ):
        return False
    if clause.keys() & {"delay", "times"} or (event.seconds and clause.get("phase") == "end"):
        return True
    if event.seconds and event.state and clause["link"] != "then" and not _spans_steps(clause):
        return False
    return not event.lasting


def _already_happened(clause: Features, triggers: list[tuple[Features, Event]]) -> bool:
    """In "when I get home, if the washer has finished", only coming home sets it off."""
    if clause["link"] not in ("if", "and") or "duration" in clause or "also" in clause:
        return False
    others = [other for other, _ in triggers if other is not clause]
    done = bool(clause.keys() & {"perfect", "be"})
    leading = ("when", "before", "if") if clause["link"] == "and" else ("when", "before")
    return done and any(other["link"] in leading for other in others)


def _spans_steps(clause: Features) -> bool:
    """Whether its duration is a limit or a wait ("within 5 minutes"), and not a length."""
    return "limit_in_time" in clause and not clause.keys() & {"kept", "still", "be"}


def _trigger(triggers: list[tuple[Features, Event]]) -> s.Moment | None:
    choices: list[list[tuple[Features, Event]]] = []
    for clause, event in triggers:
        if not choices or clause["link"] == "or" or "also" in clause:
            choices.append([(clause, event)])
        elif clause["link"] == "after":
            choices[-1].insert(0, (clause, event))  # "B after A"
        else:
            choices[-1].append((clause, event))
    moments = [_run_of(steps) for steps in choices]
    if len(moments) > 1:
        return s.Either(tuple(moments))
    return moments[0] if moments else None


def _run_of(steps: list[tuple[Features, Event]]) -> s.Moment:
    moments: list[s.Moment] = []
    for clause, event in steps:
        assert event.moment
        times = clause.get("times", 1) + ("more" in clause)
        moments += [guarded(event.moment, [event.guard] if event.guard else [])] * times
    clause, event = steps[0]
    limits = [e.seconds for _, e in steps if e.seconds]
    delay = seconds_in(clause["delay"]) if "delay" in clause else 0
    if len(moments) == 1:
        delay = delay or sum(limits)  # "When the washer finishes, 10 minutes later"
        return s.After(delay, moments[0]) if delay else moments[0]
    whole_day = any("total" in clause for clause, _ in steps)
    if len(steps) == 1 and not limits and not whole_day:
        raise Unclear("duration", "within_how_long")
    within = max(limits, default=delay or (DAY_S if whole_day else SAME_DAY_S))
    return s.Sequence(tuple(moments), within)


def _add_condition(
    watch: Watch, clause: Features, event: Event, request: Request, home: Home
) -> None:
    link, seconds = clause["link"], event.seconds
    if link == "into":
        seconds = seconds_in(clause["delay"])
    if "total" in clause and not seconds and not event.absent:
        raise Unclear("duration", "how_long")
    cancels = event.absent != (link == "unless") and (event.absent or not event.lasting)
    if cancels and event.moment and watch.moment and _cancel(watch, event, seconds):
        return
    by_a_time = "deadline" in request.timing or "since" in request.timing
    if cancels and event.moment and (not event.lasting or (by_a_time and "room" in clause)):
        if seconds:
            watch.states.append(s.HasNot(event.moment, seconds))
            watch.timed = True
        else:
            watch.missing.append(guarded(event.moment, [event.guard] if event.guard else []))
        return
    state = event.state
    if state is None:
        raise Unclear("when", "which_thing")
    if "unattended" in clause and "thing" in clause:
        room = home.sensors[event.subject].room if event.subject in home.sensors else None
        if room not in home.motion_by_room:
            raise Unclear("when", "no_motion_sensor", refused=True, room=spoken(room or "home"))
        state = s.All((state, s.Motion(str(room), False)))
    if link == "unless" and not event.absent:
        state = s.Not(state)
    if seconds and watch.moment and "limit_in_time" in clause:
        watch.moment = s.After(seconds, watch.moment)  # "… and it is still on 10 minutes later"
    elif seconds:
        state = s.For(state, seconds, in_total="total" in clause or _today(clause, request))
        watch.timed = True
    elif event.absent or clause.keys() & {"kept", "unattended"}:
        watch.needs_duration = True
    if link == "or" and watch.states:
        watch.states[-1] = s.AnyOf((watch.states[-1], state))
    elif link == "or":
        raise Unclear("when", "one_at_a_time")
    elif (
        (link in ("while", "with") or "without" in clause)
        and not seconds
        and isinstance(held := next(iter(watch.states[-1:]), None), s.For)
    ):
        watch.states[-1] = replace(held, state=s.All((held.state, state)))
    elif state not in watch.states:
        watch.states.append(state)


def _today(clause: Features, request: Request) -> bool:
    """ "Three hours of TV today" adds up; "the fridge is open for a minute today" does not."""
    return "using" in clause and request.timing.get("offset") == 0 and "part" not in request.timing


def _cancel(watch: Watch, event: Event, seconds: int | None) -> bool:
    """Makes the event call off a wait: "30 min after the washer finishes unless its door opens"."""
    moment = watch.moment
    assert moment
    if seconds and not isinstance(moment, s.After):
        watch.moment = s.After(seconds, moment, event.moment)
    elif isinstance(moment, s.After) and not moment.unless and not event.lasting:
        watch.moment = replace(moment, unless=event.moment)
    elif isinstance(moment, s.Change) and event.subject.startswith(moment.subject):
        raise Unclear("duration", "how_long")
    else:
        return False
    watch.timed = True
    return True


def _describe(
    watch: Watch, pairs: list[tuple[Features, Event]], request: Request, home: Home
) -> None:
    clauses = [clause for clause, _ in pairs]
    others = [c for c in clauses if not c.keys() & {"kept", "unattended", "no"}]
    if watch.moment or watch.timed or others or request.timing.keys() & {"clocks", "anchor"}:
        watch.needs_duration = False
    watch.about_things = any(
        c.keys() & {"thing", "side", "medicine", "room", "no"} for c in clauses
    )
    watch.said_standing = any("standing" in c or c.get("also") in (True, "and") for c in clauses)
    watch.said_once = any("once" in clause for clause in clauses)
    watch.first = any("first" in clause for clause in clauses)
    iffy = any(
        clause["link"] in ("if", "unless") for clause in clauses[:1]
    ) and not _time_came_first(request)
    lasts = watch.timed or any(clause.keys() & {"side", "left_in"} for clause in clauses)
    watch.standing = (
        (watch.about_things and (iffy or lasts)) or (iffy and lasts) or watch.said_standing
    )
    watch.standing |= iffy and "watch" in request.options and not request.message
    stoves = names_in(home)["thing"][("stove",)]["sensors"]
    worried = watch.standing or "watch" in request.options
    watch.hazard = worried and any(
        (e.subject in stoves and e.lasting) or (e.subject in stoves and e.seconds) for _, e in pairs
    )
    if any(clause.get("meal") == "breakfast" or "rising" in clause for clause in clauses):
        watch.hint = "morning"
    elif any(
        clause.get("meal") == "dinner" or clause.get("activity") == "sleeping" for clause in clauses
    ):
        watch.hint = "evening"
    told = [_news(*pair) for pair in pairs if pair[0]["link"] != "unless"]
    fresh = [news for news in told if not any(news[:-1] in other[:-2] for other in told)]
    watch.news = " ".join(dict.fromkeys(fresh))
    if any(clause["link"] == "or" for clause in clauses):
        watch.news = re.sub(r"\. (\w)", lambda end: f", or {end[1].lower()}", watch.news)
    watch.conditional = bool(pairs)


def _time_came_first(request: Request) -> bool:
    """ "Remind me at six to buy milk if I am home" is a reminder with a condition, and so once."""
    return "firm" in request.options and "watch" not in request.options


def _news(clause: Features, event: Event) -> str:
    news = event.news
    if "times" in clause:
        return f"{news} {clause['times'] + ('more' in clause)} times."
    if event.seconds and (event.absent or not _spans_steps(clause)):
        news = (
            news.replace(" is still ", " is ")
            .replace(" is ", " has been ")
            .replace("You are ", "You have been ")
        )
        news += f" for {aloud(event.seconds)}{' today' * ('total' in clause)}"
    return f"{news}{' with nobody there' * ('unattended' in clause and 'thing' in clause)}."


def aloud(seconds: int) -> str:
    for size, unit in ((DAY_S, "day"), (HOUR, "hour"), (60, "minute"), (1, "second")):
        if seconds % size == 0:
            return f"{seconds // size} {unit}{'s' * (seconds != size)}"
    raise AssertionError(seconds)
