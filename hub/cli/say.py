"""`nudgehub say`: try an output, with or without a running hub."""

import os
from argparse import ArgumentParser, Namespace

from hub.cli.printing import print_json
from hub.home.folder import Folder
from hub.home.problems import Mistake, nearest, quoted
from hub.home.settings import read_home
from hub.outputs.delivery import MAX_TEXT, Failure
from hub.outputs.kinds import Kind
from hub.setup.trying import send_now
from hub.store.last_good import home_in_force


def say_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", help="what to say; put -- first if it starts with -")
    parser.add_argument("--to", default="speaker", metavar="OUTPUT", help="another speaker or push")


def say_command(args: Namespace, folder: Folder) -> int:
    if args.home or os.path.lexists(folder.settings):
        home, _, problems = home_in_force(folder)
        if mistakes := [problem for problem in problems if not problem.warning]:
            raise Mistake.of(mistakes)  # Trying the old settings would mislead.
    else:
        home, _ = read_home("")
    output = home.outputs.get(args.to.lower())
    if not isinstance(output, Kind):
        raise Mistake(f"There is no output {quoted(args.to)}. {nearest(args.to, home.outputs)}")
    text = " ".join(args.text).strip()
    if not 0 < len(text) <= MAX_TEXT:
        raise Mistake(f'Give 1 to {MAX_TEXT:,} characters, like `nudgehub say "Hello"`.')
    try:
        ok, detail = True, send_now(folder, home, output, text)
    except Failure as failure:
        if not args.json:
            raise Mistake(f"{output.name}: {failure}") from None
        ok, detail = False, str(failure)
    if args.json:
        print_json({"output": output.name, "ok": ok, "detail": detail})
    else:
        print(f"{output.name}: {detail}")
    return 0 if ok else 1
