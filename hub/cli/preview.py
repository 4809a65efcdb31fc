"""`nudgehub preview RULE`: each wording of a rule, with the model's prompt and what came of it."""

import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from hub.cli.playing import calendars_for
from hub.cli.printing import print_json
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.rule_files import find_rule, rule_name
from hub.home.times import DAY_S
from hub.language import Wording
from hub.messages.calendars import CalendarNews
from hub.outputs import rewording
from hub.outputs.delivery import one_line
from hub.reports.agenda import first_saying, reads_calendar
from hub.store.rulebook import open_book
from hub.triggers import syntax
from hub.triggers.book import Instead, Rule, in_language
from hub.triggers.medicine import Dose, Medicine

EVENTS_AHEAD_S = 366 * DAY_S
ANY_DAILY_TIME = syntax.Schedule(syntax.Weekly(syntax.EVERY_DAY), (syntax.TimeOfDay(DAY_S // 2),))


def preview_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule")


def preview_command(args: Namespace, folder: Folder) -> int:
    book, path = open_book(folder), find_rule(folder, args.rule)
    mistakes = [p for p in book.problems if p.file == f"rules/{path.name}" and not p.warning]
    rule = book.rules.get(rule_name(path.name))
    if mistakes or rule is None:
        raise Mistake.of(mistakes or book.problems)
    home = book.home
    shown = []
    now = time.time()
    calendars = (
        calendars_for(folder, home, now, now + EVENTS_AHEAD_S) if reads_calendar(rule) else []
    )
    if rule.medicine:
        _preview_medicine(rule, rule.medicine, home, calendars, as_json=args.json)
        return 0
    unworded = _why_unworded(rule, home)
    for other in (*rule.instead, Instead(None, rule.say, rule.keep, rule.avoid)):
        for phrase in in_language(other.say or rule.say, home.language):
            choice = rewording.Limits(
                _filled(phrase, rule, home, calendars), other.keep, other.avoid
            )
            entry: dict[str, Any] = {"while": other.state and str(other.state)}
            entry |= {"phrase": choice.phrase, "text": choice.phrase}
            if rule.reword and rule.priority != "high":
                entry["prompt"] = rewording.prompt(choice)
            if not unworded:
                began = time.monotonic()
                entry |= rewording.reword(home.model, choice)._asdict()
                entry["seconds"] = round(time.monotonic() - began, 1)
            shown.append(entry)
            if not args.json:
                print(_described(entry, rule), flush=True)
    if args.json:
        print_json({"rule": rule.name, "note": unworded, "wordings": shown})
    elif unworded and rule.reword:
        print(unworded)
    return 0


def _preview_medicine(
    rule: Rule, medicine: Medicine, home: Home, calendars: list[CalendarNews], *, as_json: bool
) -> None:
    """Print the sentence of each dose. No model ever words one."""
    texts = dict.fromkeys(
        _sentence_of(dose, rule, medicine, home, calendars) for dose in medicine.doses
    )
    note = "A dose that is taken as needed is never prompted." if medicine.as_needed else None
    if as_json:
        wordings = [{"while": None, "phrase": text, "text": text} for text in texts]
        print_json({"rule": rule.name, "note": note, "wordings": wordings})
    else:
        print("\n".join(map(one_line, filter(None, [*texts, note]))))


def _sentence_of(
    dose: Dose, rule: Rule, medicine: Medicine, home: Home, calendars: list[CalendarNews]
) -> str:
    """What is said for one dose, whatever its dates. A daily time stands in for its own."""
    daily = Dose(ANY_DAILY_TIME, dose.amount, dose.note, medicine=dose.medicine)
    alone = replace(
        rule,
        medicine=replace(medicine, doses=(daily,)),
        when=ANY_DAILY_TIME,
        paused=False,
        date=None,
        start_date=None,
        end_date=None,
    )
    saying = first_saying(alone, home, time.time(), calendars)
    return Wording(home, "resident").say(saying.text) if saying else medicine.name


def _why_unworded(rule: Rule, home: Home) -> str | None:
    if not rule.reword:
        return "The rule has no `reword = true`, so it is said as written."
    if rule.priority == "high":
        return "A high-priority nudge never waits for a model, so it is said as written."
    if not home.model.url:
        return 'No model is set, so it is said as written. To use one, add [model] url = "…".'
    return None


def _at_next_event(phrase: str, rule: Rule, home: Home, calendars: list[CalendarNews]) -> str:
    """One of a rule's sentences as it would be said for the next event in its calendar."""
    speaking = replace(rule, say={"": (phrase,)}, instead=(), paused=False)
    saying = first_saying(speaking, home, time.time(), calendars)
    return Wording(home).say(saying.text) if saying else phrase


def _filled(phrase: str, rule: Rule, home: Home, calendars: list[CalendarNews]) -> str:
    """A sentence with its blanks as at the next firing. A sensor's value is not known so early."""
    trees = rule.when.walk() if rule.when else ()
    if streak := next((tree for tree in trees if isinstance(tree, syntax.For)), None):
        phrase = phrase.replace("{minutes}", str(streak.seconds // 60))
    return _at_next_event(phrase, rule, home, calendars) if calendars else phrase


def _described(entry: dict[str, Any], rule: Rule) -> str:
    if not rule.instead and "prompt" not in entry:
        return one_line(entry["text"])
    rows = [(part["role"], part["content"]) for part in entry.get("prompt", [])]
    if entry.get("reply") is not None:
        rows.append(("reply", f"{entry['reply']} ({entry['seconds']} s)"))
    if entry.get("fault"):
        rows.append(("fault", entry["fault"]))
    rows.append(("says", entry["text"]))
    heading = f"While {entry['while']}" if entry["while"] else "Otherwise"
    lines = [f"  {label + ':':11}{one_line(text)}" for label, text in rows]
    return "\n".join([heading if rule.instead else rule.name, *lines, ""])
