"""`nudgehub completion`, and the answers to a shell's Tab, both by argcomplete."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import argcomplete
from argcomplete.completers import DirectoriesCompleter, FilesCompleter

from hub.cli.commands import COMMANDS, command_in, declare_arguments
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.rule_files import rule_file_names, rule_name
from hub.store.last_good import load_home

SHELLS = ("bash", "zsh", "fish")
# By an argument's name or by what its help calls it: the things of the home that it names.
_NAMES_IN_HOME: dict[str, Callable[[Home], Iterable[str]]] = {
    "flag": lambda home: home.all_flags,
    "sensor": lambda home: home.sensors,
    "output": lambda home: home.outputs,
}


def completion_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", nargs="?", choices=SHELLS, help="default: the one in $SHELL")


def completion_command(args: Namespace, _: Folder) -> int:
    shell = args.shell or os.path.basename(os.environ.get("SHELL", ""))
    if shell not in SHELLS:
        raise Mistake(f"Name your shell: {', '.join(SHELLS)}.")
    print(argcomplete.shellcode(["nudgehub"], shell=shell))
    return 0


def complete() -> None:
    """Give the shell the words that fit its unfinished line, and end the process."""
    line = os.environ.get("COMP_LINE", "")
    words: list[str] = argcomplete.split_line(line, int(os.environ.get("COMP_POINT", len(line))))[3]
    chosen = command_in(words[1:])
    parser = ArgumentParser("nudgehub", allow_abbrev=False)
    parser.add_argument("--home", dest="first_home", metavar="DIR", help="the home folder")
    commands = parser.add_subparsers()
    for name, (_, summary) in COMMANDS.items():
        own = commands.add_parser(name, help=summary, allow_abbrev=False)
        if name == chosen:  # Importing every command would take seconds on a Pi.
            declare_arguments(name, own)
    completer: Any = _values  # The library takes any function, and is typed for its own class.
    argcomplete.autocomplete(parser, always_complete_options=False, default_completer=completer)


def _values(prefix: str, action: Any, parsed_args: Namespace, **_: object) -> Iterable[str]:
    """What an argument with no fixed choices may be: a folder, a rule, a name, or else a file."""
    what = str(action.metavar or action.dest).lower()
    if what == "dir":
        return list(DirectoriesCompleter()(prefix))
    folder = Folder.find(getattr(parsed_args, "home", None) or parsed_args.first_home)
    with suppress(Mistake, OSError):
        if what == "rule":
            return [rule_name(name) for name in rule_file_names(folder)]
        if what in _NAMES_IN_HOME:
            return list(_NAMES_IN_HOME[what](load_home(folder)))
    is_path = action.type is Path or what.startswith(("file", "edited_rule"))
    return list(FilesCompleter()(prefix)) if is_path else []
