"""The commands, in the groups of `nudgehub --help`. It imports next to nothing, as `hook` needs."""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` for this would slow `hook` down.
if TYPE_CHECKING:
    from argparse import ArgumentParser

# Each command is hub/cli/MODULE.py's `COMMAND_command(args, folder) -> int`, with its flags in
# `COMMAND_arguments(parser)` if it has any. Every command takes --home and --json.
GROUPS = {
    "Every day": {
        "status": ("status", "how the hub, its sensors and its nudges are"),
        "add": ("add", "make a reminder from everyday language"),
        "chat": ("add", "make and manage reminders in conversation"),
        "agenda": ("agenda", "the reminders and calendar events that are coming"),
        "done": ("answer", "mark a rule's nudge as done"),
        "snooze": ("answer", "silence a rule for a while"),
        "tell": ("answer", "say and show a message at home, until it is acknowledged"),
        "seen": ("answer", "take an alarm on, so that nobody else is called"),
        "away": ("answer", "say that the resident is away, or at home again"),
        "quiet": ("answer", "switch quiet hours on or off by hand"),
        "report": ("report", "how a day or a week went, and when the hub could not see"),
        "doses": ("doses", "the record of doses: a table, a CSV file or a page to print"),
        "dose": ("doses", "correct one dose: taken, not taken, skipped or moved"),
    },
    "Setting up": {
        "setup": ("setup", "set the hub up step by step, or change a part of that"),
        "demo": ("demo", "run everything with a simulated house"),
        "init": ("init", "make a home folder with starter rules"),
        "run": ("run", "run the hub, or one of its services"),
        "autostart": ("autostart", "on a laptop, start the hub at each login"),
        "pair": ("pair", "pair a tablet, or list and revoke pairings"),
        "say": ("say", "try the speaker"),
        "discover": ("discover", "find other sensors on the broker"),
        "calibrate": ("calibrate", "measure a current sensor off and on"),
        "wiring": ("wiring", "draw the pin header with this home's sensors"),
        "extra": ("extra", "add or remove optional parts, such as a natural voice"),
        "image": ("image", "put nudgehub into a Raspberry Pi OS image"),
    },
    "Rules": {
        "list": ("rules", "list the rules"),
        "show": ("rules", "show one rule"),
        "edit": ("edit", "edit a rule, and check it before it is installed"),
        "pause": ("answer", "switch a rule off"),
        "resume": ("answer", "switch a rule on"),
        "remove": ("rules", "remove a rule"),
        "flag": ("answer", "set a flag such as vacation"),
        "check": ("check", "list every mistake in home.toml and the rules"),
        "why": ("why", "explain why a rule spoke or kept silent"),
    },
    "Looking after the hub": {
        "doctor": ("doctor", "check the machine, and say how to mend it"),
        "watch": ("watch", "follow readings and nudges as they happen"),
        "backup": ("backup", "save rules, settings and state in one file"),
        "restore": ("backup", "bring a backup back"),
        "access": ("access", "give another tool or Pi its own broker password"),
    },
    "For makers": {
        "test": ("check", "run the rules' own tests"),
        "replay": ("replay", "show what would have been said over a timeline or the history"),
        "preview": ("preview", "show a rule's wording, and the prompt if a model words it"),
        "history": ("history", "write the history as a timeline"),
        "export": ("export", "a rule's intent and trigger function, as JSON"),
        "listen": ("listen", "hear recordings as answers to a nudge"),
        "hook": ("hook", "report work from a coding agent's hooks, and pass on a break"),
        "schema": ("schema", "let an editor complete the keys of home.toml and rules"),
        "completion": ("completion", "print the script that makes Tab complete in your shell"),
    },
}
COMMANDS = {name: about for group in GROUPS.values() for name, about in group.items()}


def overview() -> str:
    """What `nudgehub --help` prints."""
    lines = ["usage: nudgehub [--home DIR] COMMAND [--help]"]
    for heading, group in GROUPS.items():
        lines += [
            "",
            f"{heading}:",
            *(f"  {name:11} {about}" for name, (_, about) in group.items()),
        ]
    return "\n".join(lines)


def command_in(words: list[str]) -> str | None:
    """The first word that is neither a flag nor the value of --home."""
    for before, word in zip(["", *words], words, strict=False):
        if not word.startswith("-") and before != "--home":
            return word
    return None


def find(command: str, part: str) -> object:
    """Import a command's module, and return its `COMMAND_PART`, or None if it has none."""
    return getattr(import_module(f"hub.cli.{COMMANDS[command][0]}"), f"{command}_{part}", None)


def declare_arguments(command: str, parser: "ArgumentParser") -> None:
    """Give a parser the arguments of one command."""
    parser.add_argument("--home", metavar="DIR", help="the home folder")
    parser.add_argument("--json", action="store_true", help="report as JSON")
    if callable(declare := find(command, "arguments")):
        declare(parser)
