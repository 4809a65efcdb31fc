"""The commands that a page may give, read from a request's body."""

import time
from datetime import tzinfo
from http import HTTPStatus
from math import ceil

from hub.home.problems import Mistake
from hub.home.times import read_instant
from hub.messages.codec import Json
from hub.messages.commands import Command, read_command
from hub.messages.phrase import phrase
from hub.page.routes import Refusal

MAX_TEXT = 500
QUIET_FOR = "2 h"  # Quiet that a stray tap could switch on for ever would be a silent failure.
NEEDS = {
    "done": "id",
    "skip": "id",
    "seen": "id",
    "snooze": "rule",
    "pause": "rule",
    "resume": "rule",
    "correct": "rule",
    "flag": "flag",
    "tell": "text",
}
# Doses that are due together are snoozed by their group's id, and an as-needed dose has no id.
MAY_GIVE_INSTEAD = {"snooze": "id", "done": "rule"}


def command_in(body: Json, zone: tzinfo) -> Command:
    """Only the fields that the page has buttons for are passed on. Raises Mistake."""
    verb, on = text_in(body, "do"), body.get("on") is True
    subject = NEEDS.get(verb)
    if subject not in body and MAY_GIVE_INSTEAD.get(verb) in body:
        subject = MAY_GIVE_INSTEAD[verb]
    details: Json = {subject: text_in(body, subject)} if subject else {}
    if verb == "quiet":
        details = {"on": on, "for": (_length(body, zone) or QUIET_FOR) if on else None}
    elif verb in ("pause", "flag"):
        details |= {"on": on or verb == "pause", "for": _length(body, zone)}
    elif verb == "correct":
        details |= {name: body.get(name) for name in ("outcome", "due", "at")}
    elif verb == "help":
        details = {"text": body.get("text")}
    elif verb not in NEEDS:
        raise Mistake("The page cannot give that command.")
    return read_command({"do": verb, **details})


def _length(body: Json, zone: tzinfo) -> object:
    """`for`, or how long it is to `until`, a time on the home's clock."""
    if body.get("until") is None:
        return body.get("for")
    now = time.time()
    seconds = ceil(read_instant(text_in(body, "until"), zone, now) - now)
    if seconds < 1:
        raise Refusal(HTTPStatus.BAD_REQUEST, phrase("page.refusals.past"))
    return f"{seconds} s"


def text_in(body: Json, name: str) -> str:
    value = body.get(name)
    if not isinstance(value, str) or not 0 < len(value) <= MAX_TEXT:
        raise Mistake(f'"{name}" must be text of 1 to {MAX_TEXT} characters.')
    return value.encode(errors="replace").decode()
