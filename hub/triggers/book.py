"""A rule, and the loading of one from its file, with every check that it fits the home."""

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
from hub.triggers import medicine as policy
from hub.triggers import vetting, visits
from hub.triggers.dangers import danger_in
from hub.triggers.medicine import Medicine
from hub.triggers.medicine_file import take_medicine
from hub.triggers.parser import parse
from hub.triggers.syntax import ME, Change, Either, Moment, Node, State, While

Sentences = dict[str, tuple[str, ...]]  # What a rule may say, by language; "" is for any.
PLACEHOLDER = re.compile(r"\{([\w.-]+)\}")
# The placeholders that `say` may hold besides the names of channels.
BLANKS = ("minutes", "time", "weekday", "date", "event", "event.time", "event.day", "event.place")
MAX_ESCALATIONS = 20
_texts = keys.several(keys.text)
_names = keys.several(keys.name)


def read_say(value: object) -> Sentences:
    """Read a `say` key: one sentence, a list of them, or a table of either by language."""
    if isinstance(value, dict):
        phrases = {keys.one_of(LANGUAGES)(code): _texts(texts) for code, texts in value.items()}
    else:
        phrases = {"": _texts(value)}
    if not phrases or not all(phrases.values()):
        raise Mistake("there is nothing to say. Give at least one sentence.")
    return phrases


def in_language(phrases: Sentences, language: str) -> tuple[str, ...]:
    """A rule's sentences in this language or, if it has none, in the first that it has."""
    return phrases.get(language) or next(iter(phrases.values()))


def read_sentence(value: object) -> Moment | State:
    """Read a key that holds a sentence of the `when` language, either a moment or a state."""
    if not isinstance(value, str):
        raise Mistake('this must be a sentence in quotes, like "front_door opens".')
    return parse(value)


def read_moment(value: object) -> Moment:
    """Read a key that must hold a moment, as `until` does."""
    if isinstance(tree := read_sentence(value), Moment):
        return tree
    raise Mistake(f'"{tree}" is a state. Give a moment, like "washer_door opens".')


def read_state(value: object) -> State:
    """Read a key that must hold a state, as `while` does."""
    if isinstance(tree := read_sentence(value), State):
        return tree
    raise Mistake(f'"{tree}" is a moment. Give a state, like "it is dark".')


def read_flags(value: object) -> tuple[tuple[str, bool], ...]:
    """Read a `set` key, such as { fed = true }, as pairs of a flag and its new value."""
    if not isinstance(value, dict):
        raise Mistake("this must be a table of flags, like { fed = true }.")
    return tuple((keys.name(flag), keys.yes_no(on)) for flag, on in value.items())


def read_script_name(value: object) -> str:
    """Read a `trigger` key as the name of a Python file in the rules folder."""
    name = keys.text(value)
    if not name.lower().endswith(".py"):
        name += ".py"
    if "/" in name or "\\" in name or "\0" in name or not is_rule_part(name):
        raise Mistake(f'{quoted(value)} must be a file beside this one, like "stove.py".')
    return name


def _read_timeline(value: object) -> tuple[str, ...]:
    """Read a test's `timeline` key: a list of rows, or one text with a row on each line."""
    if isinstance(value, str):
        value = [line for line in value.splitlines() if line.strip()]
    return _texts(value)


@dataclass(frozen=True, slots=True)
class Escalation:
    """One step of `escalate`: whom to tell once a nudge has gone unanswered for `after` seconds."""

    after: int = key(read_duration, 0)
    to: tuple[str, ...] = key(_names, ())
    say: Sentences | None = key(read_say)


@dataclass(frozen=True, slots=True)
class Instead:
    """An [[instead]] table: other words for a rule to say while a state holds."""

    state: State | None = None  # Its key is `while`.
    say: Sentences | None = key(read_say)
    keep: tuple[str, ...] = key(_texts, ())
    avoid: tuple[str, ...] = key(_texts, ())


@dataclass(frozen=True, slots=True)
class RuleTest:
    """A [[test]] table: a timeline, and the times at which the rule should then speak."""

    line: int  # Where it is in the rule's file.
    start: str | None = None  # Its key is `from`.
    name: str | None = key(keys.text)
    until: str | None = key(str)
    quiet_hours: Window | None = key(read_window)
    timeline: tuple[str, ...] = key(_read_timeline, ())
    expect: tuple[str, ...] | None = key(keys.several(str))


@dataclass(frozen=True, slots=True)
class Rule:
    """One rule file. From `say` on, the fields are its keys, which docs/rules.md explains.

    Durations are in seconds.
    """

    name: str
    file: str  # Empty if it has none.
    # Only a rule that home.toml declares has one. People are shown it in place of the name.
    title: str = ""
    source: str | None = None  # The text of its Python trigger.
    says_account: bool = False  # Its nudge has the words of its `Finding`'s account, and not `say`.
    is_check_in: bool = False  # It asks the resident a question, so carers know it by its title.
    ends_on_sign: bool = False  # A sign of a person ends it, so its all-clear says which one.
    learns_from_done: bool = False  # A carer's Done teaches the watch that it was nothing.
    remind_after: int | None = None  # It rings again this long after "I'll see to it",
    remind_every: int | None = None  # and then this often.
    # For a medicine, `say` is its name, and `when` joins the moments of all its doses.
    medicine: Medicine | None = None
    alarm: str | None = None  # The alarm sensor whose own rule this is.
    danger: State | None = None  # While this is seen to hold, no answer closes the rule's nudge.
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
    ring_again: int | None = key(read_duration)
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
    visitor: str | None = key(keys.text)  # With it the file is a visit, and `say` is this name.
    lasts: int | None = key(read_duration)
    not_on: tuple[Date, ...] = key(keys.several(read_date), ())
    escalate: tuple[Escalation, ...] = ()  # In order of time.
    instead: tuple[Instead, ...] = ()
    test: tuple[RuleTest, ...] = ()

    @property
    def is_declared(self) -> bool:
        """Whether the rule comes from home.toml, and has no file to edit or remove."""
        return bool(self.title)

    @property
    def known_as(self) -> str:
        """What a reply or a notice calls the rule."""
        return self.title or self.name

    @property
    def sentence(self) -> str:
        """When the rule fires, in words: its `when`, or "stove.py says so"."""
        if self.medicine and not self.when:
            return "as needed"
        return str(self.when) if self.when else f"{self.trigger} says so"

    @property
    def is_safety_critical(self) -> bool:
        """Whether the rule guards someone's safety: it has high priority, or escalates."""
        return self.priority == "high" or bool(self.escalate)

    @property
    def is_dose(self) -> bool:
        """Whether the rule's firings are doses: it is a medicine, or has `times` or `early_by`."""
        return bool(self.medicine or self.times or self.early_by)

    @property
    def done_by(self) -> Change | None:
        """The sensor's change that completes the rule's nudge, such as a pillbox opening."""
        until = self.until.moment if isinstance(self.until, While) else self.until
        return until if isinstance(until, Change) and until.subject != ME else None

    @property
    def max_firings(self) -> int | None:
        """After how many firings the rule retires, or None if it never does."""
        return 1 if self.once else self.times

    def is_within_dates(self, day: Date) -> bool:
        """Whether the rule's `date`, `start_date` and `end_date` let it fire on this day."""
        if day in self.not_on or (self.date is not None and day != self.date):
            return False
        return (self.start_date or Date.min) <= day <= (self.end_date or Date.max)

    def sentences(self) -> list[tuple[KeyPath, Node]]:
        """Each sentence of the `when` language in the rule, with the path of its key."""
        found: list[tuple[KeyPath, Node]] = []
        if self.medicine:
            found += [
                (("dose", n, "when"), dose.when) for n, dose in enumerate(self.medicine.doses)
            ]
        elif self.when:
            found.append((("when",), self.when))
        if self.until:
            found.append((("until",), self.until))
        for index, instead in enumerate(self.instead):
            if instead.state:
                found.append((("instead", index, "while"), instead.state))
        return found


@dataclass
class Book:
    """A home and the rules in force in it."""

    home: Home
    rules: dict[str, Rule] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)  # Rules with no version that loads.
    removed: frozenset[str] = frozenset()  # Rules whose files wait in rules/removed/.
    unused: frozenset[str] = frozenset()  # The same for rules/unused/. Those guarded nobody.
    texts: dict[str, Any] = field(default_factory=dict)  # The files' texts, as they were read.

    @property
    def rules_with_files(self) -> list[Rule]:
        """The rules but for those that home.toml declares."""
        return [rule for rule in self.rules.values() if not rule.is_declared]

    @property
    def alarms_stay_in_the_house(self) -> bool:
        """Whether an alarm, a missed dose or an escalation to the carers would reach no phone."""
        home = self.home
        if home.reaches_a_carer_outside:
            has_doses = any(rule.medicine for rule in self.rules.values())
            return has_doses and not home.reaches_outside(home.carers_or_stand_ins)
        for_carers = set(home.outputs_meant_by("carer"))
        ladders = ({n for step in rule.escalate for n in step.to} for rule in self.rules.values())
        return home.alarms_stay_in_the_house or any(to and to <= for_carers for to in ladders)


def script_named(file: str, text: str) -> str | None:
    """The Python file that a rule needs, so that it can be fetched before the rule is loaded."""
    if "trigger" not in text.lower():
        return None  # Most rules have none, and need not be parsed twice.
    try:
        wanted = Document(file, text).data.get("trigger")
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
    """Read a rule's file. Returns the rule, or None if it has a mistake, and every problem found.

    `source` is the text of its Python trigger. With `reroute`, an output that is gone is no
    mistake, and those who hear notices stand in for it.
    """
    document = Document(f"rules/{file_name}", text)
    check_format(document)
    medicine = take_medicine(document)
    rule = keys.read_table(
        Rule,
        document.data,
        document,
        (),
        {"name": name, "file": file_name, "source": source},
        escalate=_read_escalations(document),
        instead=tuple(
            _read_instead(table, document, path) for path, table in _tables("instead", document)
        ),
        test=tuple(_read_test(table, document, path) for path, table in _tables("test", document)),
    )
    if medicine:
        rule = _as_medicine(rule, medicine, home, _given_keys(document))
    if rule.priority == "high" and not rule.is_dose:
        rule = replace(rule, danger=danger_in(rule.when, rule.until, home))
    elif rule.visitor:
        rule = _as_visit(rule, home, _given_keys(document))
    if not RULE_NAME.fullmatch(name):
        document.complain((), "rename the file: use up to 80 letters, digits, _ and -.")
    if document.readable:
        if rule.visitor:
            visits.check(rule.when, rule.lasts, _given_keys(document), document)
        elif not medicine:
            _check_required_keys(rule, document)
            _warn_of_keys_with_no_effect(rule, document)
        elif not rule.to:
            document.complain(("to",), 'nobody would hear it. Name an output, like "speaker".')
        for each in _given_keys(document) & visits.ONLY_FOR_VISITS if not rule.visitor else ():
            document.complain((each,), 'only a visit takes this key. Add visitor = "…".')
        _check_dates(rule, document)
        _check_script(rule, document)
    rule = _with_carers_named(rule, home)
    if reroute:
        rule = _rerouted(rule, home)
    _check_sentences(rule, home, document)
    _check_outputs_and_flags(rule, home, document)
    _warn_of_unknown_placeholders(rule, home, document)
    problems = sorted(document.problems, key=lambda problem: problem.line or 0)
    return (rule if document.sound else None), problems


def _as_medicine(rule: Rule, medicine: Medicine, home: Home, given: set[str]) -> Rule:
    """Make a rule of a medicine, with the policy's default for each key that is not `given`."""
    of_doses = (policy.with_fallback(dose.when, home) for dose in medicine.doses)
    moments = tuple({str(moment): moment for moment in of_doses}.values())
    carers = home.carers_or_stand_ins
    defaults: dict[str, Any] = {
        "early_by": policy.EARLY_S,
        "repeat": policy.REPEAT_S,
        "max_repeats": policy.MAX_REPEATS,
        "late_by": rule.expires or policy.OPEN_S,
        "escalate": (Escalation(policy.ESCALATE_S, carers),) if carers else (),
    }
    own_words = in_language(rule.say, home.language)[0]
    return replace(
        rule,
        medicine=replace(medicine, own_words=own_words),
        say={"": (medicine.name,)},
        when=Either(moments) if len(moments) > 1 else next(iter(moments), None),
        **{name: value for name, value in defaults.items() if name not in given},
    )


def _as_visit(rule: Rule, home: Home, given: set[str]) -> Rule:
    """Make a rule of a visit. Unless `to` is among its `given` keys, it is for the carers."""
    to = rule.to if "to" in given else home.carers_or_stand_ins
    return replace(rule, say={"": (str(rule.visitor),)}, to=to, once=visits.is_single(rule.when))


def _with_carers_named(rule: Rule, home: Home) -> Rule:
    """The rule with "carer" replaced by the outputs that it stands for in this home."""

    def named(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for name in names for each in home.outputs_meant_by(name)))

    if not any("carer" in names for names in (rule.to, *(step.to for step in rule.escalate))):
        return rule
    steps = tuple(replace(step, to=named(step.to)) for step in rule.escalate)
    return replace(rule, to=named(rule.to), escalate=steps)


def _rerouted(rule: Rule, home: Home) -> Rule:
    """The rule with each output that the home no longer has replaced by those in `notices_to`."""

    def existing(names: tuple[str, ...]) -> tuple[str, ...]:
        if any(name not in home.outputs for name in names):
            names += home.notices_to
        return tuple(name for name in dict.fromkeys(names) if name in home.outputs)

    steps = tuple(replace(step, to=existing(step.to)) for step in rule.escalate)
    return replace(rule, to=existing(rule.to), escalate=steps)


def _tables(name: str, document: Document) -> list[tuple[KeyPath, Any]]:
    """The path and the contents of each table under a key, which may hold one or a list."""
    given = document.data.get(name) or []
    if not isinstance(given, list):
        return [((name,), given)]
    return [((name, index), table) for index, table in enumerate(given)]


def _read_escalations(document: Document) -> tuple[Escalation, ...]:
    """Read a rule's `escalate` steps, and put them in order of time."""
    if document.data.get("escalate") == {}:
        document.data["escalate"] = [{}]  # So that an empty table is refused, and not passed over.
    steps = []
    for path, given in _tables("escalate", document)[:MAX_ESCALATIONS]:
        steps.append(keys.read_table(Escalation, given, document, path))
        if isinstance(given, dict) and not (given.get("after") and given.get("to")):
            document.complain(path, 'give both keys: { after = "10 min", to = "carer" }.')
    return tuple(sorted(steps, key=lambda step: step.after))


def _pop_reserved_key(table: Any, name: str) -> Any:
    """Take from a table a key that cannot be a field's name, as `while` and `from` cannot."""
    return table.pop(name, None) if isinstance(table, dict) else None


def _read_instead(table: Any, document: Document, path: KeyPath) -> Instead:
    """Read one [[instead]] table of a rule. Its mistakes go to the document."""
    state = None
    try:
        state = read_state(_pop_reserved_key(table, "while"))
    except Mistake as mistake:
        document.complain((*path, "while"), str(mistake))
    if isinstance(table, dict) and table.get("say") is None:
        document.complain(path, 'there is nothing to say. Add say = "…".')
    return keys.read_table(Instead, table, document, path, {"state": state})


def _read_test(table: Any, document: Document, path: KeyPath) -> RuleTest:
    """Read one [[test]] table of a rule. Its mistakes go to the document."""
    start = _pop_reserved_key(table, "from")
    own = {"line": document.line_of(path), "start": None if start is None else str(start)}
    if isinstance(table, dict) and table.get("expect") is None:
        document.complain(path, 'it expects nothing. Add expect = ["12:10"], or [] for silence.')
    return keys.read_table(RuleTest, table, document, path, own)


def _given_keys(document: Document) -> set[str]:
    """The keys that a rule's file sets, whether or not their values could be read."""
    return {name for name, value in document.data.items() if value is not None}


def _check_required_keys(rule: Rule, document: Document) -> None:
    """Complain unless a rule has words to say, exactly one thing that fires it, and an effect."""
    given = _given_keys(document)
    if "say" not in given and (rule.to or rule.escalate):
        document.complain((), 'there is nothing to say. Add say = "…".')
    if "when" not in given and "trigger" not in given:
        document.complain((), 'it never fires. Add a sentence, like when = "front_door opens".')
    if "when" in given and "trigger" in given:
        document.complain(("trigger",), "a rule has either when or trigger. Remove one.")
    if not (rule.to or rule.set or rule.escalate):
        document.complain(("to",), 'nobody would hear it. Name an output, like "speaker".')


def _check_dates(rule: Rule, document: Document) -> None:
    """Complain if a rule's `date`, `start_date` and `end_date` have no day in common."""
    first = max(rule.date or Date.min, rule.start_date or Date.min)
    last = min(rule.date or Date.max, rule.end_date or Date.max)
    if first > last:
        document.complain(("end_date",), "its dates leave no day on which it may fire. Widen them.")


def _warn_of_keys_with_no_effect(rule: Rule, document: Document) -> None:
    """Warn of each key that a rule's other keys make useless, as `max_repeats` with no `repeat`."""
    if rule.escalate and rule.expires and rule.escalate[-1].after >= rule.expires:
        text = "the nudge expires first, so nobody is told. Make expires longer."
        document.complain(("escalate",), text, warning=True)
    reasons = {}
    if not rule.repeat:
        reasons["max_repeats"] = 'it needs repeat. Add repeat = "10 min".'
    if not rule.escalate:
        reasons["ring_again"] = 'it needs escalate. Add { after = "10 min", to = "carer" }.'
    if not isinstance(rule.when, Moment):
        reasons["early_by"] = 'it needs a moment, like "every day at 8".'
    elif not rule.danger:
        reasons["recheck"] = 'it needs a state, like "stove is on".'
    given = _given_keys(document)
    for name, reason in reasons.items():
        if name in given:
            document.complain((name,), f"it does nothing here, since {reason}", warning=True)


def _check_script(rule: Rule, document: Document) -> None:
    """Complain if a rule's Python trigger is missing, or is not one that the hub could call."""
    script = rule.trigger
    if not script:
        return
    if rule.source is None:
        document.complain(("trigger",), f"{script} cannot be read. Put it beside this file.")
    elif fault := vetting.script_fault(script, rule.source):
        line, text = fault
        document.problems.append(Problem(f"rules/{script}", line, text))


def _check_sentences(rule: Rule, home: Home, document: Document) -> None:
    """Complain of whatever in a rule's `when`, `until` and `while` does not fit the home."""
    for path, tree in rule.sentences():
        for mistake in dict.fromkeys(vetting.mistakes(tree, home)):
            document.complain(path, mistake)
        for doubt in vetting.doubts(tree, home):
            document.complain(path, doubt, warning=True)


def _check_outputs_and_flags(rule: Rule, home: Home, document: Document) -> None:
    """Complain of each output and each flag that a rule names and the home does not have."""
    outputs = [("to", name) for name in rule.to]
    outputs += [("escalate", name) for step in rule.escalate for name in step.to]
    for key_name, name in outputs:
        if name not in home.outputs:
            remedy = f"Add [outputs.{name}] to home.toml. {nearest(name, home.outputs)}"
            document.complain((key_name,), f"there is no output {name}. {remedy}")
    for flag, _ in rule.set:
        if flag not in home.all_flags:
            remedy = f"Add it to flags in home.toml. {nearest(flag, home.flags)}"
            document.complain(("set",), f"there is no flag {flag}. {remedy}")


def _warn_of_unknown_placeholders(rule: Rule, home: Home, document: Document) -> None:
    """Warn of each {placeholder} in a rule's words that nothing will fill in."""
    for say in (rule.say, *(instead.say for instead in rule.instead)):
        words = " ".join(sentence for sentences in (say or {}).values() for sentence in sentences)
        for name in PLACEHOLDER.findall(words):
            if name not in BLANKS and name not in home.channels:
                remedy = nearest(name, [*BLANKS, *home.channels])
                text = f"{{{name}}} is no sensor, so it is said as written. {remedy}"
                document.complain(("say",), text, warning=True)
