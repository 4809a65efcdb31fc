"""The command line. Only the module of the chosen command is imported."""

import io
import os
import sys
from importlib import import_module

# Each command is hub/cli/MODULE.py's `COMMAND_command(args, folder) -> int`, with its flags in
# `COMMAND_arguments(parser)` if it has any. Every command takes --home and --json.
COMMANDS = {
    "demo": ("demo", "run everything with a simulated house"),
    "init": ("init", "make a home folder with starter rules"),
    "run": ("run", "run the hub, or one of its services"),
    "status": ("status", "how the hub, its sensors and its nudges are"),
    "watch": ("watch", "follow readings and nudges as they happen"),
    "add": ("add", "make a reminder from everyday language"),
    "chat": ("add", "make and manage reminders in conversation"),
    "list": ("rules", "list the rules"),
    "show": ("rules", "show one rule"),
    "edit": ("edit", "edit a rule, and check it before it is installed"),
    "remove": ("rules", "remove a rule"),
    "export": ("export", "a rule's intent and trigger function, as JSON"),
    "check": ("check", "list every mistake in home.toml and the rules"),
    "test": ("check", "run the rules' own tests"),
    "replay": ("replay", "show what would have been said over a timeline or the history"),
    "why": ("why", "explain why a rule spoke or kept silent"),
    "report": ("report", "how a day or a week went, and when the hub could not see"),
    "doses": ("doses", "the record of doses: a table, a CSV file or a page to print"),
    "agenda": ("agenda", "the reminders and calendar events that are coming"),
    "history": ("history", "write the history as a timeline"),
    "done": ("answer", "mark a rule's nudge as done"),
    "dose": ("doses", "correct one dose: taken, not taken, skipped or moved"),
    "seen": ("answer", "take an alarm on, so that nobody else is called"),
    "tell": ("answer", "say and show a message at home, until it is acknowledged"),
    "snooze": ("answer", "silence a rule for a while"),
    "pause": ("answer", "switch a rule off"),
    "resume": ("answer", "switch a rule on"),
    "quiet": ("answer", "switch quiet hours on or off by hand"),
    "away": ("answer", "say that the resident is away, or at home again"),
    "flag": ("answer", "set a flag such as vacation"),
    "say": ("say", "try the speaker"),
    "listen": ("listen", "hear recordings as answers to a nudge"),
    "preview": ("preview", "show a rule's wording, and the prompt if a model words it"),
    "pair": ("pair", "pair a tablet, or list and revoke pairings"),
    "hook": ("hook", "report work from a coding agent's hooks, and pass on a break"),
    "calibrate": ("calibrate", "measure a current sensor off and on"),
    "discover": ("discover", "find other sensors on the broker"),
    "doctor": ("doctor", "check the machine, and say how to mend it"),
    "wiring": ("wiring", "draw the pin header with this home's sensors"),
    "access": ("access", "give another tool or Pi its own broker password"),
    "backup": ("backup", "save rules, settings and state in one file"),
    "restore": ("backup", "bring a backup back"),
    "extra": ("extra", "add or remove optional parts, such as a natural voice"),
    "image": ("image", "put nudgehub into a Raspberry Pi OS image"),
}


def main() -> int:
    words = sys.argv[1:]
    command = _command_in(words)
    if command == "hook" and not {"-h", "--help"}.intersection(words):
        # It runs on every prompt, so it skips argparse and all else that takes time to import.
        from hub.cli.hook import serve

        return serve(words)

    from hub.home.problems import Mistake
    from hub.home.redaction import redact

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An SSH session may not speak UTF-8.
    try:
        code = _run(command, words)
        sys.stdout.flush()
        return code
    except Mistake as mistake:
        print(mistake, file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # `nudgehub … | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f"{redact(str(error.filename))}: " if error.filename else ""
        cause = error.strerror or error
        print(f"{place}{cause}. Check the path, its permissions and free space.", file=sys.stderr)
    return 1


def _command_in(words: list[str]) -> str | None:
    for before, word in zip(["", *words], words, strict=False):
        if not word.startswith("-") and before != "--home":
            return word
    return None


def _run(command: str | None, words: list[str]) -> int:
    import argparse

    from hub.home.folder import Folder
    from hub.home.problems import Mistake, nearest, quoted

    if command is None and "--version" in words:
        from importlib.metadata import version

        print(f"nudgehub {version('nudgehub')}")
        return 0
    if command in (None, "help"):
        print("usage: nudgehub [--home DIR] COMMAND [--help]\n")
        print("\n".join(f"  {name:10} {summary}" for name, (_, summary) in COMMANDS.items()))
        return 0
    if command not in COMMANDS:
        raise Mistake(f"There is no command {quoted(command)}. {nearest(str(command), COMMANDS)}")
    module_name, summary = COMMANDS[command]
    module = import_module(f"hub.cli.{module_name}")
    parser = argparse.ArgumentParser(f"nudgehub {command}", description=summary, allow_abbrev=False)
    parser.add_argument("--home", metavar="DIR", help="the home folder")
    parser.add_argument("--json", action="store_true", help="report as JSON")
    if declare := getattr(module, f"{command}_arguments", None):
        declare(parser)
    at = next(i for i, w in enumerate(words) if w == command and words[i - 1 : i] != ["--home"])
    args = parser.parse_args(words[:at] + words[at + 1 :])
    args.command = command
    run = getattr(module, f"{command}_command")
    return int(run(args, Folder.find(args.home)))
