"""Checks that a `when` sentence fits this home, and that a Python trigger can be called."""

import ast
from collections import deque
from collections.abc import Iterator

from hub.home.model import LASTING_ACTIVITIES, MEALS, Home
from hub.home.problems import nearest
from hub.home.times import DAY_S
from hub.triggers import syntax as s

_POWER = ("turns on", "turns off", "is on", "is off")
_AMOUNT = ("is above", "is below", "rises by", "falls by")
_ACTIVITY_NAMES = (*LASTING_ACTIVITIES, *MEALS)
_TRIGGER_ARGUMENTS = 4
_WRITE_A_TRIGGER = "Write def trigger(time, sensors, activities, blackboard)."
# What can be said of each kind of subject.
FORMS = {
    "contact": ("opens", "closes", "is open", "is closed"),
    "motion": ("detects motion", "is active", *_POWER),
    "button": ("is pressed", "is active"),
    "current": (*_POWER, "finishes", "is active", *_AMOUNT),
    "hob": (*_POWER, "finishes"),
    "number": _AMOUNT,
    "flag": _POWER,
    "switch": _POWER,
    "alarm": (*_POWER, "is active"),
    "activity": ("starts", "ends"),
}


def mistakes(tree: s.Node, home: Home) -> Iterator[str]:
    """A message for each part of a sentence that this home's sensors or settings cannot serve."""
    for node in tree.walk():
        match node:
            case s.Change(subject, form) if subject != s.ME:
                yield from _subject_mistakes(subject, form, home)
            case s.Is(subject, word):
                yield from _subject_mistakes(subject, f"is {word}", home)
            case s.Threshold(subject):
                yield from _subject_mistakes(
                    subject, "is above" if node.above else "is below", home
                )
            case s.Comparison(subject, _, other):
                yield from _subject_mistakes(subject, "is above", home)
                yield from _subject_mistakes(other, "is above", home)
                if _units_differ(subject, other, home):
                    yield f"{subject} and {other} have different units. Compare like with like."
            case s.Events(name) if name not in home.calendars:
                remedy = nearest(name, home.calendars)
                yield f"there is no [calendars.{name}] in home.toml. {remedy}"
            case s.Trend(subject):
                yield from _subject_mistakes(
                    subject, "rises by" if node.rises else "falls by", home
                )
            case s.Motion(room) | s.InRoom(room) if room not in home.motion_by_room:
                remedy = nearest(room, home.motion_by_room)
                yield f'no motion sensor has room = "{room}" in home.toml. {remedy}'
            case s.TimeOfDay(_, str(sun)) if home.latitude is None:
                yield f"{sun} depends on the place. Add latitude and longitude to home.toml."


def doubts(tree: s.Node, home: Home) -> Iterator[str]:
    """A warning for each part of a sentence that is allowed, but seldom what was meant."""
    for node in tree.walk():
        match node:
            case s.All(parts):
                yield from _night_cut_at_midnight(parts)
            case s.For(seconds=seconds, in_total=True) if seconds > DAY_S:
                yield "a day has only 24 h, so this is never true. Give a shorter total."
            case s.For(s.Is(subject), gaps_under=None) if _kind(subject, home) == "button":
                yield f'{subject} is active only for an instant. Add "allowing gaps under 5 min".'


def _night_cut_at_midnight(parts: tuple[s.State, ...]) -> Iterator[str]:
    """Warn of "between 22:00 and 06:00 and on fridays", which leaves out Saturday's small hours."""
    days = next((part for part in parts if isinstance(part, s.OnWeekdays)), None)
    if days is None:
        return
    for part in parts:
        if isinstance(part, s.Between) and _is_overnight_on_any_day(part):
            remedy = f'For the night that begins then, write "{part} {days}".'
            yield f'"{days}" ends at midnight. {remedy}'


def _is_overnight_on_any_day(between: s.Between) -> bool:
    """Whether a window of clock times runs past midnight, and names no weekdays of its own."""
    if between.weekdays or between.start.sun or between.end.sun:
        return False
    return 0 < between.end.seconds < between.start.seconds


def _units_differ(first: str, second: str, home: Home) -> bool:
    """Whether two channels both have a unit, and not the same one."""
    units = {home.channels[name].unit for name in (first, second) if name in home.channels}
    return len(units - {""}) > 1


def _kind(subject: str, home: Home) -> str | None:
    """The key in FORMS for a sentence's subject, or None if the home has no such subject."""
    if channel := home.channels.get(subject):
        return channel.kind
    if subject in home.sensors:
        return "hob" if home.sensors[subject].appliance else None
    return "activity" if subject in _ACTIVITY_NAMES else None


def _subject_mistakes(subject: str, form: str, home: Home) -> Iterator[str]:
    """A message if `form`, such as "opens", cannot be said of `subject`, or there is no such."""
    kind = _kind(subject, home)
    if kind and form in FORMS[kind]:
        return
    if subject in home.sensors and subject not in home.channels:
        names = " or ".join(channel.name for channel in home.sensors[subject].channels)
        yield f"{subject} gives more than one value. Write {names}."
    elif kind:
        choices = ", ".join(f'"{choice}"' for choice in FORMS[kind])
        yield f'"{form}" cannot be said of {subject}. Use one of {choices}.'
    else:
        yield _no_such_subject(subject, form, home)


def _no_such_subject(subject: str, form: str, home: Home) -> str:
    """The message for a subject that the home lacks, with the nearest name that fits `form`."""
    sensor_name, _, part = subject.partition(".")
    if sensor := home.sensors.get(sensor_name):
        if part in sensor.extra_units:
            return f"{sensor.name} is wired, so it gives no {subject}. Name one that has a topic."
        candidates = [channel.name for channel in (*sensor.channels, *sensor.extras)]
    elif form in FORMS["activity"]:
        return f"there is no activity {subject}. {nearest(subject, _ACTIVITY_NAMES)}"
    else:
        candidates = [
            name
            for name, channel in home.channels.items()
            if form in FORMS[channel.kind] and (not channel.extra or channel.part in subject)
        ]
    return f"there is no sensor {subject} in home.toml. {nearest(subject, candidates)}"


def script_fault(file: str, source: str) -> tuple[int | None, str] | None:
    """The line and the message of the first fault in a Python trigger's source, if it has one.

    The source is not run, so that `check` is safe on any file.
    """
    try:
        tree = ast.parse(source, file)
        global_names = compile(tree, file, "exec").co_names
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = getattr(error, "msg", "it cannot be compiled")
        return getattr(error, "lineno", None), f"{cause}. Mend the Python."
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == "trigger":
            if node.decorator_list:
                continue  # A decorator may turn it into anything.
            if isinstance(node, ast.AsyncFunctionDef) or not _takes_trigger_arguments(node.args):
                return node.lineno, f"the hub cannot call this. {_WRITE_A_TRIGGER}"
            if line := _line_of_yield(node):
                return line, "a trigger cannot yield. Return True or False."
    if "trigger" not in global_names:
        return 1, f"it has no trigger. {_WRITE_A_TRIGGER}"
    return None


def _takes_trigger_arguments(arguments: ast.arguments) -> bool:
    """Whether a function can be called with the four positional arguments of a trigger."""
    positional = len(arguments.posonlyargs) + len(arguments.args)
    required = positional - len(arguments.defaults)
    takes_enough = positional >= _TRIGGER_ARGUMENTS or arguments.vararg is not None
    return required <= _TRIGGER_ARGUMENTS and takes_enough


def _line_of_yield(function: ast.FunctionDef) -> int | None:
    """The line of a `yield` in a function's own body, leaving out the functions inside it."""
    waiting: deque[ast.AST] = deque(function.body)
    while waiting:
        node = waiting.popleft()
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return node.lineno
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            waiting.extend(ast.iter_child_nodes(node))
    return None
