"""`nudgehub setup`."""

import sys
from argparse import ArgumentParser, Namespace

from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.setup.guide import STEPS, guide


def setup_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("step", nargs="?", choices=STEPS, help="only this step")
    parser.add_argument(
        "--simulate", action="store_true", help="if it has to start the hub, do so with mock pins"
    )


def setup_command(args: Namespace, folder: Folder) -> int:
    if args.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Mistake(
            "Setup is a conversation, and needs a terminal. Over SSH, log in first. "
            "For a script, use `nudgehub init` and write home.toml."
        )
    return guide(folder, args.step, simulate=args.simulate)
