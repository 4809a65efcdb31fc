"""The commands that tell a running hub something: done, seen, tell, snooze and the switches."""

import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from math import ceil

from hub.cli.printing import plain, print_json
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import iso
from hub.home.until import read_end
from hub.language import Wording
from hub.messages.commands import TERMINAL, Actor, Command, Reply, read_command
from hub.messages.phrase import Phrase, Text, phrase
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
    parser.add_argument(
        "--until", metavar="TIME", help='its end: "Sunday 18:00"; "Sunday" is that evening'
    )


def _length(args: Namespace, home: Home, now: float) -> str | None:
    """From --for or --until, or from the same words without their dashes."""
    given = vars(args)
    words = " ".join(given.get("length", ()))
    if sum(map(bool, (words, given.get("for_"), given.get("until")))) > 1:
        raise Mistake("It has been given two ends. Give either --for or --until.")
    end = words.removeprefix("until ") if words.startswith("until ") else given.get("until")
    if not end:
        return given.get("for_") or words.removeprefix("for ") or None
    at = read_end(end, home, now, is_quiet=args.command == "quiet")
    return f"{ceil(at - now)} s"


def _tell(args: Namespace, folder: Folder) -> int:
    given, home, now = vars(args), load_home(folder), time.time()
    payload = {name: given[name] for name in ("rule", "flag", "on") if given.get(name)}
    payload["text"] = " ".join(given.get("text", ())) or None
    actor = Actor("hub", f"carer {args.by or ''}".strip()) if args.command == "seen" else TERMINAL
    verb = "flag" if args.command == "away" else args.command
    try:
        command = read_command(payload | {"do": verb, "for": _length(args, home, now)})
        reply = HubLink(folder).command(actor.signed(command))
        if reply.ok:
            reply = replace(reply, text=_read_back(command, reply.text, folder, home, now))
    except Mistake as mistake:
        reply = Reply(False, str(mistake))
    return show_reply(reply, home, as_json=args.json)


def _read_back(command: Command, text: Text, folder: Folder, home: Home, now: float) -> Text:
    """Add to a reply its end, if a stopped hub could not name it, and a pause's next dose."""
    if not command.seconds:
        return text
    if isinstance(text, Phrase) and text.key == "reply.kept_for_start":
        text = phrase("reply.until", text=text, until=iso(now + command.seconds, home.timezone))
    if command.do == "pause":
        from hub.reports.pauses import first_dose_after  # It loads the core, which takes time.
        from hub.store.rulebook import open_book

        rule = open_book(folder).rules.get(command.rule or "")
        if rule and (dose := first_dose_after(command.seconds, rule, home, now)):
            return phrase("reply.and", text=text, more=dose)
    return text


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
