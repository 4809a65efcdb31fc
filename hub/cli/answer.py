"""The commands that tell a running hub something: done, seen, tell, snooze and the switches."""

import time
from argparse import ArgumentParser, Namespace
from math import ceil

from hub.cli.printing import plain, print_json
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import iso, read_coming
from hub.language import Wording
from hub.messages.commands import TERMINAL, Actor, Reply, read_command
from hub.services.link import HubLink
from hub.store.last_good import load_home


def done_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", help="default: the one that spoke last")


def seen_arguments(parser: ArgumentParser) -> None:
    done_arguments(parser)
    parser.add_argument("--by", metavar="NAME", help="who will see to it; the others are told")


def tell_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT")


def snooze_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule")
    _length_arguments(parser, "default: 10 min")


def resume_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule")


def pause_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule")
    _length_arguments(parser, "default: until it is resumed")


def quiet_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("on", choices=("on", "off"))
    _length_arguments(parser, "default: until switched again")


def flag_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("flag")
    quiet_arguments(parser)


def away_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(flag="away")
    quiet_arguments(parser)


def _length_arguments(parser: ArgumentParser, default: str) -> None:
    parser.add_argument("length", nargs="*", metavar="DURATION", help=default)
    parser.add_argument("--for", dest="for_", metavar="DURATION", help="the same")
    parser.add_argument("--until", metavar="TIME", help='its end, such as "Sunday 18:00"')


def _length(args: Namespace, home: Home) -> str | None:
    """From --for or --until, or from the same words without their dashes."""
    given = vars(args)
    words = " ".join(given.get("length", ()))
    if sum(map(bool, (words, given.get("for_"), given.get("until")))) > 1:
        raise Mistake("It has been given two ends. Give either --for or --until.")
    end = words.removeprefix("until ") if words.startswith("until ") else given.get("until")
    if not end:
        return given.get("for_") or words.removeprefix("for ") or None
    now = time.time()
    if (at := read_coming(end, home.timezone, now)) <= now:
        raise Mistake(f"{iso(at, home.timezone)} has passed. Give a time that is to come.")
    return f"{ceil(at - now)} s"


def _tell(args: Namespace, folder: Folder) -> int:
    given, home = vars(args), load_home(folder)
    payload = {name: given[name] for name in ("rule", "flag", "on") if given.get(name)}
    payload["text"] = " ".join(given.get("text", ())) or None
    actor = Actor("hub", f"carer {args.by or ''}".strip()) if args.command == "seen" else TERMINAL
    verb = "flag" if args.command == "away" else args.command
    try:
        command = read_command(payload | {"do": verb, "for": _length(args, home)})
        reply = HubLink(folder).command(actor.signed(command))
    except Mistake as mistake:
        reply = Reply(False, str(mistake))
    return show_reply(reply, home, as_json=args.json)


def show_reply(reply: Reply, home: Home, *, as_json: bool) -> int:
    """Print the hub's reply and return the exit code. A refusal is raised as a Mistake."""
    say = Wording(home).say
    if as_json:
        print_json({"ok": reply.ok, "text": say(reply.text)})
    elif reply.ok:
        print(plain(say(reply.text)))
    if not reply.ok:
        raise Mistake(plain(say(reply.text)))
    return 0


done_command = snooze_command = pause_command = resume_command = _tell
seen_command = tell_command = quiet_command = flag_command = away_command = _tell
