"""`nudgehub status`. It prints from the JSON, so that it can start without the hub's own code."""

import json
import socket
from argparse import Namespace
from collections import Counter
from contextlib import suppress
from typing import Any

from hub.cli.printing import plain, print_json, print_table
from hub.home.folder import Folder
from hub.home.sockets import STATUS

Json = dict[str, Any]
_WORDS = {"contact": ("closed", "open"), "motion": ("still", "moving"), "button": ("ready",) * 2}


def status_command(args: Namespace, folder: Folder) -> int:
    """Like `systemctl status`, it reports; a hub that is down is no mistake of the caller's."""
    hub = _from_the_socket(folder) or _from_the_bus(folder)
    if args.json:
        print_json(hub)
        return 0
    if not hub["running"]:
        cause = hub["broker"] if hub["broker"] != "ok" else "its evaluator is offline"
        print(f"The hub is NOT running: {cause}. This is what it last saved.\n")
    statuses = Counter(rule["status"] for rule in hub["rules"])
    doing = [name for name, under_way in hub["activities"].items() if under_way]
    who = {True: "someone is home", False: "nobody is home", None: "not known who is home"}
    summary = {
        "Home": folder.root,
        "Services": ", ".join(f"{name} {state}" for name, state in hub["services"].items()),
        "Clock": _short(hub["at"]) + f", {hub['clock']}" * hub["running"],
        "House": ", ".join([who[hub["someone_home"]], *doing, *["quiet hours"] * hub["quiet"]]),
        "Rules": ", ".join(f"{count} {status}" for status, count in statuses.items()) or "none",
        "Ignored": hub["refused"] and f"{hub['refused']:,} bad messages; the log says why",
    }
    for label, text in summary.items():
        if text:
            print(f"{label + ':':10}{plain(text)}")
    if hub["problems"]:
        print("\nProblems:", *(f"  {plain(problem)}" for problem in hub["problems"]), sep="\n")
    if hub["nudges"]:
        print()
        print_table(["open nudge", "since", "says"], map(_nudge_row, hub["nudges"]))
    if hub["sensors"]:
        print()
        rows = [[each["name"], _short(each["heard"]), _value(each)] for each in hub["sensors"]]
        print_table(["sensor", "last heard", "value"], rows)
    return 0


def _from_the_socket(folder: Folder) -> Json | None:
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as line:
        line.settimeout(2)
        line.connect(str(folder.state / STATUS))
        return dict(json.load(line.makefile("rb")))
    return None


def _from_the_bus(folder: Folder) -> Json:
    from hub.language import Wording
    from hub.messages.codec import to_json
    from hub.services.link import HubLink

    hub = HubLink(folder).status()
    about = {"running": hub.running, "services": hub.services, "broker": hub.broker}
    return about | to_json(hub.view, Wording(hub.view.language).say)


def _short(time: str | None) -> str:
    return (time or "")[:19].replace("T", " ")


def _nudge_row(nudge: Json) -> list[str]:
    held = {"quiet": " (held for quiet hours)", "snooze": " (snoozed)", None: ""}[nudge["held"]]
    return [nudge["rule"], _short(nudge["at"]), nudge["text"] + held]


def _value(sensor: Json) -> str:
    if sensor["value"] is None:
        return f"unknown: {sensor['reason'] or ''}"
    off_word, on_word = _WORDS.get(sensor["kind"], ("off", "on"))
    word = on_word if sensor["on"] else off_word
    if isinstance(sensor["value"], bool):
        return word
    amount = f"{sensor['value']:g} {sensor['unit']}"
    return amount if sensor["on"] is None else f"{amount}, {word}"
