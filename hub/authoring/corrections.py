"""A later turn laid over the request in hand: an answer to a question, or a correction."""

from dataclasses import replace
from typing import Any

from hub.authoring.grammar import Features
from hub.authoring.request import CLOCK, DAY, PERIOD, Request
from hub.authoring.things import spoken
from hub.home.model import Home

_SPANS = ("wait", "lasting", "interval")


def amended(old: Request, new: Request, asked: str | None, home: Home) -> Request:
    """`asked` is what the open question was about; None while the rule waits for a yes."""
    if old.clauses and not new.clauses and (clauses := _clause_answer(old, new, asked, home)):
        return replace(old, clauses=clauses)
    timing = _retimed(old.timing, new.timing, asked)
    clauses = old.clauses
    if new.clauses:
        narrows = all(
            clause["link"] in ("unless", "while", "until", "if") for clause in new.clauses
        )
        narrows &= asked is None or (old.unread is not None and old.unread.kind == "condition")
        narrows &= not (old.clauses and old.clauses[0]["link"] == new.clauses[0]["link"])
        clauses = (*old.clauses, *new.clauses) if narrows else new.clauses
        if not narrows and asked != "what":
            stale = CLOCK | {"lead"}
            timing = {k: v for k, v in timing.items() if k not in stale or k in new.timing}
    elif new.timing.keys() & {"clocks", "wait", "anchor"} and "deadline" not in new.timing:
        checks = any(c.keys() & {"no", "be"} for c in old.clauses) and asked != "refusal"
        clauses = clauses if checks else ()
    options = old.options | new.options
    if "period" in new.timing or "standing" in new.options:
        options.pop("once", None)
    if "once" in new.options:
        options.pop("standing", None)
        if timing.get("period") in ("day", "week"):
            timing = {key: value for key, value in timing.items() if key not in PERIOD}
    rewords = asked == "what" or not old.message or "verbatim" in new.options or new.framed
    message = new.message if new.message and rewords else old.message
    unread = new.unread or (None if new.says_when else old.unread)
    return replace(
        old, message=message, timing=timing, clauses=clauses, options=options, unread=unread
    )


def _retimed(old: Features, new: Features, asked: str | None) -> Features:
    new = {key: value for key, value in new.items() if key != "hint"}
    stale: set[str] = set()
    if new.keys() & CLOCK:
        stale |= CLOCK
        if new.keys() & {"from", "deadline"} and old.keys() & {"interval", "hourly"}:
            stale -= {"interval", "hourly"}
        if any("half" in clock or clock["hour"] > 12 for clock in new.get("clocks", ())):
            stale.add("part")
        if asked is None:
            stale.add("lead")
        if "wait" in new:
            stale |= DAY | PERIOD | {"part"}
        elif "wait" in old and old["wait"]["pieces"][0]["unit"] >= 86400:
            stale.discard("wait")  # "In two weeks" is a day, and this is its time.
    elif "part" in new and "clocks" in old:
        if asked == "half" or all("half" not in clock for clock in old["clocks"]):
            new["part"] = "evening" if new["part"] == "afternoon" else new["part"]
        else:
            stale |= CLOCK
    elif "part" in new:
        stale |= CLOCK - {"interval", "hourly"}
    if new.keys() & DAY:
        stale |= DAY | {"wait"}
        if "weekdays" in new and asked == "day":
            stale -= {"week"}
        if "week" in new and "weekdays" not in new:
            stale -= {"weekdays"}
        if "monthday" in new and "month" not in new and asked == "day":
            stale -= {"month", "months"}
        if asked is None and "weekdays" not in new and old.get("period") in ("day", "week"):
            stale |= PERIOD
    if new.keys() & PERIOD:
        stale |= PERIOD | {"interval", "hourly"}
        if new.get("period") == "day":
            stale |= DAY
    return {key: value for key, value in old.items() if key not in stale} | new


def _clause_answer(
    old: Request, new: Request, asked: str | None, home: Home
) -> tuple[Features, ...]:
    """A length of time for the clause that has or lacks one, or the sensor that was meant."""
    clauses: list[dict[str, Any]] = [dict(clause) for clause in old.clauses]
    if asked == "sensor":
        words = set(new.message.lower().strip(".").split())
        named = sorted(
            home.sensors.values(), key=lambda x: -len(words & set(spoken(x.name).split()))
        )
        for clause in clauses:
            climate = "side" in clause and "thing" not in clause
            fits = [
                x
                for x in named
                if x.name in clause.get("sensors", ()) or (climate and x.kind == "climate")
            ]
            if fits[1:] and words & {
                *spoken(fits[0].name).split(),
                *spoken(fits[0].room or "").split(),
            }:
                clause |= {"sensors": [fits[0].name], "thing": spoken(fits[0].name)}
                return tuple(clauses)
        return ()
    span = next((new.timing[key] for key in _SPANS if key in new.timing), None)
    if span is None or "interval" in new.timing or asked not in ("duration", None):
        return ()
    for clause in reversed(clauses):
        for key in ("duration", "delay"):
            if key in clause:
                clause[key] = span
                return tuple(clauses)
    if asked is None and "lasting" in new.timing and span["pieces"][0]["unit"] >= 86400:
        return ()
    clauses[-1]["duration"] = span
    return tuple(clauses)
