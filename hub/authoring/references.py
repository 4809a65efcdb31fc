"""Fills in what a clause leaves to its neighbours: "it", and a shared subject or verb."""

from itertools import pairwise

from hub.authoring.grammar import Chart, Features
from hub.authoring.request import Request
from hub.authoring.things import names_in
from hub.authoring.tokens import tokenize
from hub.home.model import Home

_SUBJECT = ("thing", "sensors")
_PREDICATE = ("verb", "phase", "tense", "be", "kept", "still", "duration", "no", "using")
_SAYS_SOMETHING = {"verb", "phase", "activity", "side", "kept", "left_in", "unattended", "no"}
_HAS_SUBJECT = {"thing", "room", "medicine", "flag", "activity", "outside"}
_ONLY_HAVE = {"link", "who", "no", "perfect", "already", "again", "it"}


def completed(request: Request, home: Home) -> list[Features]:
    clauses = [dict(clause) for clause in request.clauses]
    for first, second in pairwise(clauses):
        _share_predicate(first, second)
    for i, clause in enumerate(clauses):
        if "perfect" in clause and clause.keys() <= _ONLY_HAVE:
            clause |= _deed(request.message, home)  # "Take the pills, if I have not yet"
        if not clause.keys() & _HAS_SUBJECT or clause.get("thing") == "door":
            others = [*reversed(clauses[:i]), *clauses[i + 1 :]]
            clause |= _subject_for(clause, others, request.message, home)
    return clauses


def left_undone(message: str, home: Home) -> Features | None:
    """The clause that "turn off the stove" takes for granted: and the stove is on."""
    chore = _chart_of(message, home).longest("chore", 0)
    if not chore or chore.features["thing"] == "door":  # It may be any door.
        return None
    return chore.features | {"link": "and", "be": True}


def _chart_of(message: str, home: Home) -> Chart:
    return Chart(tokenize(message), "en", names_in(home))


def _part(clause: Features, keys: tuple[str, ...]) -> Features:
    return {key: clause[key] for key in keys if key in clause}


def _share_predicate(first: Features, second: Features) -> None:
    link = second["link"]
    if link not in ("and", "or", "then"):
        return
    if "meal" in first and "meal" in second and second.keys() <= {"link", "meal", "activity"}:
        second |= first | {"meal": second["meal"], "also": link}  # "After breakfast and dinner"
    elif not first.keys() & _SAYS_SOMETHING:
        first |= _part(second, _PREDICATE)  # "The fridge or the door is open"
    elif not second.keys() & _SAYS_SOMETHING:
        second |= _part(first, ("verb", "tense") if link == "then" else _PREDICATE)


def _subject_for(clause: Features, others: list[Features], message: str, home: Home) -> Features:
    """`others` are the nearest first."""
    named = [other for other in others if "thing" in other]
    if "phase" in clause:  # Doors do not finish.
        named = [other for other in named if other["thing"] != "door"]
    thing = named[0] if named else {}
    if clause.get("thing") == "door":
        # In "the washer finishes and I do not open the door", it is the washer's door.
        kinds = {home.sensors[name].kind for name in thing.get("sensors", ())}
        its_own = kinds >= {"contact", "current"} and ("phase" in thing or "no" in clause)
        return _part(thing, _SUBJECT) if its_own else {}
    if "side" in clause:
        room = next((other for other in others if "room" in other), None)
        return _part(room or _mentioned(message, home), ("room",))
    verb = clause.get("verb")
    if verb in ("open", "close", "on", "off", "empty") or (
        verb is None and clause.keys() & {"phase", "unattended", "kept", "left_in"}
    ):
        # "Do the laundry when I am done" is not about the washer.
        points = clause.keys() & {"it", "duration"} or not clause.keys() & {"who", "using"}
        return _part(thing or (_mentioned(message, home) if points else {}), _SUBJECT)
    if verb is None and clause.keys() >= {"no", "anyone"} and thing.get("sensors"):
        where = home.sensors[thing["sensors"][0]].room  # "… and nobody is there"
        return {"room": where} if where else {}
    return {}


def _mentioned(message: str, home: Home) -> Features:
    """The last thing and room in the message: "close the fridge if it is open"."""
    chart = _chart_of(message, home)
    found: Features = {}
    at = 0
    while at < len(chart.tokens):
        match = chart.longest("mention", at)
        found |= match.features if match else {}
        at = match.end if match else at + 1
    return found


def _deed(message: str, home: Home) -> Features:
    """What the message asks for, if the house can see it done."""
    first = _chart_of(message, home).longest("atom", 0)
    found = first.features if first else {}
    if found.keys() & {"medicine", "activity"}:
        return found
    return found | _mentioned(message, home) if found.get("verb") == "empty" else {}
