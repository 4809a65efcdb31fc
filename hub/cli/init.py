"""`nudgehub init`."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from importlib.resources import files

from hub.cli.printing import counted, print_json
from hub.home import keys
from hub.home.folder import Folder, bundled, write_whole
from hub.home.model import LANGUAGES, Home, read_quiet_hours, read_zone
from hub.home.problems import Mistake
from hub.home.rule_files import rule_file_names, rule_name
from hub.home.settings import machine_zone, read_home
from hub.language import Wording
from hub.store import rule_writer
from hub.store.rulebook import from_texts, read_rule_texts
from hub.triggers.book import Rule


def init_command(args: Namespace, folder: Folder) -> int:
    """A home.toml that exists is kept, and so is every rule."""
    fresh = not folder.settings.exists()
    if fresh:
        write_home(folder, **(_ask() if sys.stdin.isatty() and not args.json else {}))
    home, problems = read_home(folder.settings_text())
    if mistakes := [problem for problem in problems if not problem.warning]:
        raise Mistake.of(mistakes)
    written = starter_rules(folder, home) if fresh or not rule_file_names(folder) else []
    if args.json:
        print_json({"home": str(folder.root), "created": fresh, "rules": [r.name for r in written]})
        return 0
    print(f"{'Wrote' if fresh else 'Kept'} {folder.settings}.")
    print(f"Added {counted(len(written), 'starter rule')} to {folder.rules}.")
    if waiting := [rule.name for rule in written if rule.paused]:
        print(f"These start paused, until `nudgehub resume NAME`: {', '.join(waiting)}.")
    print("Next: describe your sensors in home.toml, then `nudgehub check` and `nudgehub run`.")
    return 0


def write_home(folder: Folder, **answers: str) -> None:
    """The commented starter home.toml. `answers` may give timezone, language and quiet_hours."""
    text = files("hub.cli").joinpath("starter_home.toml").read_text(encoding="utf-8")
    for name, value in (_proposed() | answers).items():
        text = text.replace(f'"<{name}>"', json.dumps(value))
    write_whole(folder.settings, text)
    folder.rules.mkdir(exist_ok=True)


def starter_rules(folder: Folder, home: Home) -> list[Rule]:
    """Copy those that this home has the sensors for."""
    source, written = bundled("rules"), []
    present = set(map(rule_name, rule_file_names(folder)))
    for path in sorted(source.glob("*.toml")):
        rule = from_texts(path.stem, read_rule_texts(source, path.name), home)[0]
        if rule and rule.name not in present:
            for name in filter(None, (rule.trigger, rule.file)):
                rule_writer.create(folder, name, (source / name).read_text(encoding="utf-8"))
            if rule.medicine:  # Its name is spoken, and a file has room for only one.
                in_own_language = {"medicine": Wording(home)("starter.medicine")}
                rule_writer.change(folder, rule.name, in_own_language, home.language)
            written.append(rule)
    return written


def _proposed() -> dict[str, str]:
    return {"timezone": str(machine_zone()), "language": "en", "quiet_hours": "22:00-07:00"}


def _ask() -> dict[str, str]:
    questions: dict[str, tuple[str, Callable[[str], object]]] = {
        "timezone": ("Time zone", read_zone),
        "language": ("Language, en or ja", keys.one_of(LANGUAGES)),
        "quiet_hours": ("Quiet hours, or none", read_quiet_hours),
    }
    answers = _proposed()
    for name, (question, read) in questions.items():
        while True:
            try:
                answers[name] = str(read(input(f"{question} [{answers[name]}]: ") or answers[name]))
                break
            except Mistake as mistake:
                print(mistake)
            except EOFError:
                return answers
    return answers
