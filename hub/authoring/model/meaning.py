"""Parses the line that a model writes into the reminders that it stands for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

from hub.authoring.intent import ANY_CALENDAR, Create, Day, Lead, Link, Step, Timing
from hub.authoring.model.meaning_times import (
    clock_of,
    day_of,
    goes_by_clock,
    seconds_of,
    timing_of,
)
from hub.authoring.planning.written import condition_of, tree_of
from hub.authoring.reading.message import closed
from hub.authoring.reading.vocabulary import table
from hub.home.model import DayParts
from hub.home.problems import Mistake, quoted
from hub.home.times import DAY_S
from hub.triggers import syntax as s

MAX_SAY = 300
MOST_REMINDERS = 4


class Verdict(Enum):
    """A meaning that is one word."""

    NONE = "none"  # Nothing is asked of the hub.
    CANNOT = "cannot"  # No sensor could know it.
    HELP = "help"
    NEW = "new"  # The last turn is a request of its own.


@dataclass(frozen=True)
class Reworded:
    """An order or a question, in words that the plain reader knows."""

    words: str


Meaning = tuple[Create, ...] | Verdict | Reworded


def parse_meaning(line: str) -> Meaning:
    """Raises Mistake, in words from which a model can mend its line."""
    line = " ".join(line.split())
    if verdict := next((each for each in Verdict if each.value == line), None):
        return verdict
    if line.startswith("means "):
        return Reworded(line.removeprefix("means "))
    reminders = line.split(" ++ ")
    if len(reminders) > MOST_REMINDERS:
        raise Mistake(f"it has over {MOST_REMINDERS} reminders.")
    return tuple(map(_reminder, reminders))


def _reminder(text: str) -> Create:
    made, seen = Create(asked=True), set[str]()
    for field in text.split(" | "):
        name, _, value = field.partition(" ")
        if name not in _FIELDS or name in seen:
            raise Mistake(f"{quoted(name)} is no field, or is there twice.")
        seen.add(name)
        made = _FIELDS[name](made, value if name == "say" else value.lower())
    is_a_watch = bool(made.written) and not made.timing.clocks
    return replace(made, standing=is_a_watch and not made.once)


def _say(made: Create, text: str) -> Create:
    if not 0 < len(text) <= MAX_SAY:
        raise Mistake("say must be one short sentence.")
    return replace(made, say=closed(text))


def _when(made: Create, text: str) -> Create:
    if re.match("event( |$)", text):
        time, _, written = text.partition(" while ")
        made = _before_events(made, time)
    elif goes_by_clock(text):
        time, _, written = text.partition(" while ")
        made = replace(made, timing=made.timing + timing_of(time))
    else:
        time, written = "", text
    tree = tree_of(written, DayParts()) if written else None
    if time and isinstance(tree, s.Moment):
        raise Mistake('what follows "while" must be a state.')
    return replace(made, written=written)


def _before_events(made: Create, text: str) -> Create:
    found = re.fullmatch(r"event(?P<title>.*?)(?: minus (?P<lead>.+?))?(?: at (?P<time>.+))?", text)
    assert found
    days, seconds = divmod(seconds_of(found["lead"]), DAY_S) if found["lead"] else (0, 0)
    timing = Timing(
        clocks=(clock_of(found["time"]),) if found["time"] else (),
        leads=(Lead(seconds, days),) if found["lead"] else (),
    )
    title = found["title"].strip().replace("_", " ")
    terms = replace(made.terms, calendar=ANY_CALENDAR, event=title, as_it_starts=not timing.leads)
    return replace(made, timing=made.timing + timing, terms=terms)


def _to(made: Create, text: str) -> Create:
    names = [name for name in text.split(" and ") if name != "resident"]
    if not all(re.fullmatch(r"[\w' -]{1,40}", name) for name in names):
        raise Mistake("to must name a person.")
    steps = tuple(Step(name, 0) for name in names[1:])
    return replace(
        made,
        to="".join(names[:1]),
        also_resident="resident" in text.split(),
        terms=replace(made.terms, steps=steps + made.terms.steps),
    )


def _escalate(made: Create, text: str) -> Create:
    steps = []
    for step in text.split(" then "):
        wait, _, people = f" {step}".partition(" to ")
        first, *others = (people or "carer").split(" and ")
        steps.append(Step(first, seconds_of(wait.strip()) if wait.strip() else None))
        steps += [Step(name, 0) for name in others]
    return _with_terms(made, steps=made.terms.steps + tuple(steps))


def _until(made: Create, text: str) -> Create:
    if text == "done":
        return replace(made, nag=True)
    moment = tree_of(text, DayParts())
    if not isinstance(moment, s.Change | s.Is):
        raise Mistake("until must be one thing that happens, such as fridge closes.")
    return replace(made, conditions=(replace(condition_of(moment), link=Link.UNTIL),))


def _season(made: Create, text: str) -> Create:
    if text in table("lexicon")["seasons"]:
        return _with_terms(made, season_named=text)
    ends: list[Day] = [day_of(end) for end in text.split(" to ")]
    if len(ends) != 2 or not all(end.month for end in ends):
        raise Mistake("season must be like winter, or october to march.")
    return _with_terms(made, season=tuple(ends))


def _count(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,3}", text):
        raise Mistake(f"{quoted(text)} is not a count.")
    return int(text)


def _whole_days(text: str) -> int:
    days, rest = divmod(seconds_of(text), DAY_S)
    if rest:
        raise Mistake("for must be days, weeks or months.")
    return days


def _with_terms(made: Create, **terms: object) -> Create:
    return replace(made, terms=replace(made.terms, **terms))  # type: ignore[arg-type]


def _with_timing(made: Create, **timing: object) -> Create:
    return replace(made, timing=replace(made.timing, **timing))  # type: ignore[arg-type]


_FIELDS: dict[str, Callable[[Create, str], Create]] = {
    "say": _say,
    "when": _when,
    "once": lambda made, _: replace(made, once=True),
    "to": _to,
    "from": lambda made, text: _with_timing(made, start=day_of(text)),
    "for": lambda made, text: _with_timing(made, for_days=_whole_days(text)),
    "through": lambda made, text: _with_timing(made, end=day_of(text)),
    "season": _season,
    "times": lambda made, text: _with_terms(made, times=_count(text)),
    "until": _until,
    "repeat": lambda made, text: _with_terms(made, repeat=seconds_of(text)),
    "max": lambda made, text: _with_terms(made, max_repeats=_count(text)),
    "recheck": lambda made, text: _with_terms(made, recheck=seconds_of(text)),
    "escalate": _escalate,
    "switch": lambda made, text: _with_terms(made, action=text.replace("_", " ")),
    "urgent": lambda made, _: replace(made, priority="high"),
    "gentle": lambda made, _: replace(made, priority="low"),
    "ask": lambda made, _: made,  # The planner finds what is missing.
}
