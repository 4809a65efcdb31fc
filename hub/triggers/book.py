"""Rule files to rules that are known to fit the home."""

import re
from dataclasses import dataclass, field, replace
from datetime import date as Date
from typing import Any

from hub.home import keys
from hub.home.document import Document, KeyPath
from hub.home.keys import key
from hub.home.model import LANGUAGES, Home
from hub.home.problems import Mistake, Problem, nearest, quoted
from hub.home.rule_files import RULE_NAME, is_rule_part
from hub.home.settings import check_format
from hub.home.times import Window, read_date, read_duration, read_window
from hub.messages.events import PRIORITIES, Priority
from hub.triggers import vetting
from hub.triggers.parser import parse
from hub.triggers.syntax import ME, Change, Moment, Node, State, While

Sentences = dict[str, tuple[str, ...]]  # By language; "" is for any.
PLACEHOLDER = re.compile(r"\{([\w.-]+)\}")
BLANKS = ("minutes", "time", "weekday", "date", "event", "event.time", "event.place")
_texts = keys.several(keys.text)
_names = keys.several(keys.name)


def read_say(value: object) -> Sentences:
    if isinstance(value, dict):
        phrases = {keys.one_of(LANGUAGES)(code): _texts(texts) for code, texts in value.items()}
    else:
        phrases = {"": _texts(value)}
    if not phrases or not all(phrases.values()):
        raise Mistake("there is nothing to say. Give at least one sentence.")
    return phrases


def in_language(phrases: Sentences, language: str) -> tuple[str, ...]:
    return phrases.get(language) or next(iter(phrases.values()))


def read_sentence(value: object) -> Moment | State:
    if not isinstance(value, str):
        raise Mistake('this must be a sentence in quotes, like "front_door opens".')
    return parse(value)


def read_moment(value: object) -> Moment:
    if isinstance(tree := read_sentence(value), Moment):
        return tree
    raise Mistake(f'"{tree}" is a state. Give a moment, like "washer_door opens".')


def read_state(value: object) -> State:
    if isinstance(tree := read_sentence(value), State):
        return tree
    raise Mistake(f'"{tree}" is a moment. Give a state, like "it is dark".')


def read_flags(value: object) -> tuple[tuple[str, bool], ...]:
    if not isinstance(value, dict):
        raise Mistake("this must be a table of flags, like { fed = true }.")
    return tuple((keys.name(flag), keys.yes_no(on)) for flag, on in value.items())


def read_script_name(value: object) -> str:
    name = keys.text(value)
    name = name if name.lower().endswith(".py") else f"{name}.py"
    if "/" in name or "\\" in name or "\0" in name or not is_rule_part(name):
        raise Mistake(f'{quoted(value)} must be a file beside this one, like "stove.py".')
    return name


@dataclass(frozen=True, slots=True)
class Escalation:
    after: int = key(read_duration, 0)
    to: tuple[str, ...] = key(_names, ())
    say: Sentences | None = key(read_say)


@dataclass(frozen=True, slots=True)
class Instead:
    """Other words, for when a state holds."""

    state: State | None = None
    say: Sentences | None = key(read_say)
    keep: tuple[str, ...] = key(_texts, ())
    avoid: tuple[str, ...] = key(_texts, ())


@dataclass(frozen=True, slots=True)
class RuleTest:
    line: int
    start: str | None = None
    name: str | None = key(keys.text)
    until: str | None = key(str)
    quiet_hours: Window | None = key(read_window)
    timeline: tuple[str, ...] = key(lambda v: _texts(_lines(v)), ())
    expect: tuple[str, ...] | None = key(keys.several(str))


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    file: str
    source: str | None = None  # Of its Python trigger.
    say: Sentences = field(default_factory=lambda: {"": ("",)}, metadata={"reader": read_say})
    when: Moment | State | None = key(read_sentence)
    trigger: str | None = key(read_script_name)
    priority: Priority = key(keys.one_of(PRIORITIES), "medium")
    to: tuple[str, ...] = key(_names, ("speaker", "tablet"))
    once: bool = key(keys.yes_no, False)
    date: Date | None = key(read_date)
    start_date: Date | None = key(read_date)
    end_date: Date | None = key(read_date)
    until: Moment | None = key(read_moment)
    expires: int | None = key(read_duration)
    repeat: int | None = key(read_duration)
    max_repeats: int | None = key(keys.whole(0, 1000))
    times: int | None = key(keys.whole(1, 100_000))
    early_by: int | None = key(read_duration)
    recheck: int | None = key(read_duration)
    set: tuple[tuple[str, bool], ...] = key(read_flags, ())
    cooldown: int | None = key(read_duration)
    late_by: int = key(read_duration, 30 * 60)
    on_arrival: bool = key(keys.yes_no, False)
    card_if_away: int | None = key(read_duration)
    paused: bool = key(keys.yes_no, False)
    say_on: Sentences | None = key(read_say)
    say_off: Sentences | None = key(read_say)
    reword: bool = key(keys.yes_no, False)
    keep: tuple[str, ...] = key(_texts, ())
    avoid: tuple[str, ...] = key(_texts, ())
    escalate: tuple[Escalation, ...] = ()  # In order of time.
    instead: tuple[Instead, ...] = ()
    test: tuple[RuleTest, ...] = ()

    @property
    def sentence(self) -> str:
        return str(self.when) if self.when else f"{self.trigger} says so"

    @property
    def is_safety_critical(self) -> bool:
        """Whether it guards someone's safety."""
        return self.priority == "high" or bool(self.escalate)

    @property
    def is_dose(self) -> bool:
        return bool(self.times or self.early_by)

    @property
    def needs_carer_to_stop(self) -> bool:
        """Whether a carer must know if it stops, so that the resident alone cannot stop it."""
        return self.is_safety_critical or self.is_dose

    @property
    def done_by(self) -> Change | None:
        """The sensor's change that completes it, such as a pillbox opening."""
        until = self.until.moment if isinstance(self.until, While) else self.until
        return until if isinstance(until, Change) and until.subject != ME else None

    @property
    def limit(self) -> int | None:
        """After how many firings it retires."""
        return 1 if self.once else self.times

    def in_season(self, day: Date) -> bool:
        return self.date in (None, day) and (self.start_date or day) <= day <= (
            self.end_date or day
        )

    def sentences(self) -> list[tuple[KeyPath, Node]]:
        found: list[tuple[KeyPath, Node | None]] = [
            (("when",), self.when),
            (("until",), self.until),
        ]
        found += [(("instead", i, "while"), other.state) for i, other in enumerate(self.instead)]
        return [(path, tree) for path, tree in found if tree]


@dataclass
class Book:
    """A home and the rules in force in it."""

    home: Home
    rules: dict[str, Rule] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)  # Rules with no version that loads.
    texts: dict[str, Any] = field(default_factory=dict)  # What they were read from.


def script_named(file: str, text: str) -> str | None:
    """The Python file that a rule needs, so that it can be fetched before the rule is loaded."""
    try:
        wanted = "trigger" in text.lower() and Document(file, text).data.get("trigger")
        return read_script_name(wanted) if wanted else None
    except Mistake:
        return None


def load_rule(
    name: str,
    file_name: str,
    text: str,
    home: Home,
    source: str | None = None,
    *,
    reroute: bool = False,
) -> tuple[Rule | None, list[Problem]]:
    """The rule if it is sound, and every mistake and warning. `source` is its Python trigger.

    With `reroute`, an output that is gone is no mistake, and those who hear notices stand in.
    """
    document = Document(f"rules/{file_name}", text)
    check_format(document)
    data = document.data
    inner = {
        "escalate": _ladder(document),
        "instead": tuple(_instead(t, document, p) for p, t in _tables("instead", document)),
        "test": tuple(_test(t, document, p) for p, t in _tables("test", document)),
    }
    own = {"name": name, "file": file_name, "source": source}
    rule = keys.read_table(Rule, data, document, (), own, **inner)
    if not RULE_NAME.fullmatch(name):
        document.complain((), "rename the file: use up to 80 letters, digits, _ and -.")
    if document.readable:
        _check_keys(rule, document)
    rule = _rerouted(rule, home) if reroute else rule
    _check_against(home, rule, document)
    return rule if document.sound else None, sorted(document.problems, key=lambda p: p.line or 0)


def _rerouted(rule: Rule, home: Home) -> Rule:
    def found(names: tuple[str, ...]) -> tuple[str, ...]:
        stand_ins = home.notices_to if set(names) - home.outputs.keys() else ()
        return tuple(name for name in dict.fromkeys(names + stand_ins) if name in home.outputs)

    steps = tuple(replace(step, to=found(step.to)) for step in rule.escalate)
    return replace(rule, to=found(rule.to), escalate=steps)


def _lines(value: object) -> object:
    return (
        [line for line in value.splitlines() if line.strip()] if isinstance(value, str) else value
    )


def _tables(name: str, document: Document) -> list[tuple[KeyPath, Any]]:
    given = document.data.get(name) or []
    if not isinstance(given, list):
        return [((name,), given)]
    return [((name, i), table) for i, table in enumerate(given)]


def _ladder(document: Document) -> tuple[Escalation, ...]:
    if document.data.get("escalate") == {}:
        document.data["escalate"] = [{}]
    steps = []
    for path, given in _tables("escalate", document)[:20]:
        steps.append(keys.read_table(Escalation, given, document, path))
        if isinstance(given, dict) and not (given.get("after") and given.get("to")):
            document.complain(path, 'give both keys: { after = "10 min", to = "carer" }.')
    return tuple(sorted(steps, key=lambda step: step.after))


def _take(table: Any, name: str) -> Any:
    """For the keys that are words of Python's own, and so cannot be fields."""
    return table.pop(name, None) if isinstance(table, dict) else None


def _instead(table: Any, document: Document, path: KeyPath) -> Instead:
    state = None
    try:
        state = read_state(_take(table, "while"))
    except Mistake as mistake:
        document.complain((*path, "while"), str(mistake))
    if isinstance(table, dict) and table.get("say") is None:
        document.complain(path, 'there is nothing to say. Add say = "…".')
    return keys.read_table(Instead, table, document, path, {"state": state})


def _test(table: Any, document: Document, path: KeyPath) -> RuleTest:
    start = _take(table, "from")
    own = {"line": document.line_of(path), "start": None if start is None else str(start)}
    if isinstance(table, dict) and table.get("expect") is None:
        document.complain(path, 'it expects nothing. Add expect = ["12:10"], or [] for silence.')
    return keys.read_table(RuleTest, table, document, path, own)


def _check_keys(rule: Rule, document: Document) -> None:
    given = {name for name, value in document.data.items() if value is not None}
    if "say" not in given and (rule.to or rule.escalate):
        document.complain((), 'there is nothing to say. Add say = "…".')
    if not given & {"when", "trigger"}:
        document.complain((), 'it never fires. Add a sentence, like when = "front_door opens".')
    if given >= {"when", "trigger"}:
        document.complain(("trigger",), "a rule has either when or trigger. Remove one.")
    if not (rule.to or rule.set or rule.escalate):
        document.complain(("to",), 'nobody would hear it. Name an output, like "speaker".')
    first, last = rule.date or rule.start_date, rule.end_date or rule.date
    if first and last and max(first, rule.start_date or first) > min(last, rule.date or last):
        document.complain(("end_date",), "its dates leave no day on which it may fire. Widen them.")
    if rule.escalate and rule.expires and rule.escalate[-1].after >= rule.expires:
        text = "the nudge expires first, so nobody is told. Make expires longer."
        document.complain(("escalate",), text, warning=True)
    needless = {
        "max_repeats": not rule.repeat and 'it needs repeat. Add repeat = "10 min".',
        "recheck": isinstance(rule.when, Moment) and 'it needs a state, like "stove is on".',
        "early_by": not isinstance(rule.when, Moment)
        and 'it needs a moment, like "every day at 8".',
    }
    for name, reason in needless.items():
        if name in given and reason:
            document.complain((name,), f"it does nothing here, since {reason}", warning=True)
    if rule.trigger:
        _check_script(rule.trigger, rule.source, document)


def _check_script(script: str, source: str | None, document: Document) -> None:
    if source is None:
        document.complain(("trigger",), f"{script} cannot be read. Put it beside this file.")
    elif fault := vetting.script_fault(script, source):
        document.problems.append(Problem(f"rules/{script}", *fault))


def _check_against(home: Home, rule: Rule, document: Document) -> None:
    for path, tree in rule.sentences():
        for mistake in dict.fromkeys(vetting.mistakes(tree, home)):
            document.complain(path, mistake)
        for doubt in vetting.doubts(tree, home):
            document.complain(path, doubt, warning=True)
    for where, names in (("to", rule.to), *(("escalate", step.to) for step in rule.escalate)):
        for name in names:
            if name not in home.outputs:
                remedy = f"Add [outputs.{name}] to home.toml. {nearest(name, home.outputs)}"
                document.complain((where,), f"there is no output {name}. {remedy}")
    for flag, _ in rule.set:
        if flag not in home.flags:
            remedy = f"Add it to flags in home.toml. {nearest(flag, home.flags)}"
            document.complain(("set",), f"there is no flag {flag}. {remedy}")
    for phrases in (rule.say, *(other.say for other in rule.instead)):
        for name in PLACEHOLDER.findall(" ".join(map(" ".join, (phrases or {}).values()))):
            if name not in BLANKS and name not in home.channels:
                remedy = nearest(name, [*BLANKS, *home.channels])
                text = f"{{{name}}} is no sensor, so it is said as written. {remedy}"
                document.complain(("say",), text, warning=True)
