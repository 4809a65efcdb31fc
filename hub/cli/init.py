"""`nudgehub init`."""

import sys
from argparse import Namespace
from collections.abc import Callable

from hub.cli.printing import counted, print_json
from hub.home import keys
from hub.home.folder import Folder
from hub.home.model import LANGUAGES, read_quiet_hours, read_zone
from hub.home.problems import Mistake
from hub.home.rule_files import rule_file_names
from hub.home.settings import read_home
from hub.setup.starter import proposed_settings, starter_rules, write_home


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
    print("Next: `nudgehub setup`, or describe your sensors in home.toml and `nudgehub run`.")
    return 0


def _ask() -> dict[str, str]:
    questions: dict[str, tuple[str, Callable[[str], object]]] = {
        "timezone": ("Time zone", read_zone),
        "language": ("Language, en or ja", keys.one_of(LANGUAGES)),
        "quiet_hours": ("Quiet hours, or none", read_quiet_hours),
    }
    answers = proposed_settings()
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
