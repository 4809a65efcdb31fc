"""`add` and `chat`: reminders in everyday language."""

import io
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress

from hub.authoring.assistant import Assistant
from hub.cli.printing import plain, print_json
from hub.home.folder import Folder
from hub.home.times import read_instant
from hub.messages.commands import TERMINAL, Answer
from hub.services.link import HubLink
from hub.store.last_good import load_home

MAX_LINE = 64 * 1024


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", help='like "remind me to call Sam at 5pm"')
    parser.add_argument("--yes", action="store_true", help="save without asking for a yes")
    chat_arguments(parser)


def chat_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--now", metavar="T", help="read the request as if it were this time")


def add_command(args: Namespace, folder: Folder) -> int:
    talking = _at_terminal(args)
    assistant = Assistant(
        folder, HubLink(folder), confirm=not args.yes, allow_code=talking, lasting=False
    )
    answer = _turn(assistant, " ".join(args.text), args, folder)
    lines = _lines(talking)
    while talking and answer.status == "ask" and (text := next(lines, None)):
        answer = _turn(assistant, text, args, folder)
    if answer.status == "ask" and not args.json:
        print("Nothing was saved. Give it all in one sentence with --yes, or use `nudgehub chat`.")
    return 0


def chat_command(args: Namespace, folder: Folder) -> int:
    talking = _at_terminal(args)
    assistant = Assistant(folder, HubLink(folder), allow_code=talking, lasting=False)
    load_home(folder)
    if talking:
        print('What should I remind you of? Say "help" for examples, and "bye" to leave.')
    for text in _lines(talking):
        if text.lower() in ("bye", "exit", "quit"):
            break
        _turn(assistant, text, args, folder)
    return 0


def _at_terminal(args: Namespace) -> bool:
    return not args.json and sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def _lines(talking: bool) -> Iterator[str]:
    if talking:
        with suppress(ImportError):
            import readline  # noqa: F401  (gives input() line editing)
    elif isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)
    with suppress(EOFError):
        while line := input("> ") + "\n" if talking else sys.stdin.readline(MAX_LINE):
            if line.strip():
                yield line.strip()


def _turn(assistant: Assistant, text: str, args: Namespace, folder: Folder) -> Answer:
    now = time.time()
    if args.now:
        now = read_instant(args.now, load_home(folder).timezone, now)
    answer = assistant.answer("terminal", text, now, TERMINAL)
    if args.json:
        print_json(
            {"status": answer.status, "reply": answer.reply, "rule": answer.rule}
            | ({"confirm": True} if answer.confirm else {})
        )
    elif answer.reply:
        print("\n".join(map(plain, answer.reply.split("\n"))))
    sys.stdout.flush()
    return answer
