"""What people tell the hub, and what it replies."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, cast, get_args

from hub.home import keys
from hub.home.orders import RULE_VERBS, RuleVerb
from hub.home.problems import Mistake, quoted
from hub.home.times import duration_text, read_duration
from hub.messages.codec import Json, optional, to_json
from hub.messages.doses import Correction
from hub.messages.phrase import Text
from hub.messages.view import View

Verb = Literal[
    RuleVerb,
    "quiet",
    "flag",
    "tell",
    "help",
    "chat",
    "correct",
    "view",
    "flush",
    "changing",
    "changed",
    "back_in_touch",
    "backup_failing",
    "emergency",
]
PUBLIC_VERBS = (*RULE_VERBS, "quiet", "flag", "tell", "help", "chat", "correct")
# Between our own programs: ask for the view, have the history written out, and report that
# someone is about to change a rule's file or has done so, that a phone is in reach again, that
# backups keep failing, or that a carer has told of an emergency.
OWN_VERBS = ("view", "flush", "changing", "changed", "back_in_touch", "backup_failing", "emergency")
# The `flag` by which setup says for how long it counts as a visitor. No home's flag has this name.
SETUP_VISIT = "setup: visit"

# Who gives a command. "hub" is anyone on the hub itself: at its terminal, on its MQTT bus or at its
# local page. hub/core/permissions.py says what each role may do.
Role = Literal["resident", "voice", "carer", "hub"]
ROLES: tuple[Role, ...] = get_args(Role)


@dataclass(frozen=True, slots=True)
class Command:
    do: Verb
    rule: str | None = optional()
    id: str | None = optional()  # Of one firing.
    flag: str | None = optional()
    on: bool = True
    seconds: int | None = optional()
    text: str | None = optional()
    session: str | None = optional()
    # For "correct": what became of a dose; which dose, by the time it is or was due; and when it
    # was taken, or is moved to.
    outcome: Correction | None = optional()
    due: datetime | None = optional()
    at: datetime | None = optional()
    stock: str | None = optional()  # For "changed": the new count, if that is the only change.
    by: str = "bus"  # Who gave it: bus, terminal, chat, voice, page, "page NAME" or "carer NAME".
    role: Role = optional("hub")
    reply: str | None = optional()  # The end of the topic on which a reply is wanted.
    request: str | None = optional()  # Comes back in the reply.
    reply_to: str | None = optional()  # An output that is to be told what came of it.


@dataclass(frozen=True, slots=True)
class Actor:
    """Whoever is asking for something: their role, and how the record names them."""

    role: Role
    by: str
    from_afar: bool = optional(False)  # Then the conversation asks for a yes before any change.

    def signed(self, command: Command) -> Command:
        return replace(command, role=self.role, by=self.by)


TERMINAL = Actor("hub", "terminal")


@dataclass(frozen=True, slots=True)
class Reply:
    ok: bool
    text: Text = ""
    request: str | None = optional()
    view: View | None = optional()
    forbidden: bool = optional(False)  # The command was refused because of who gave it.
    carers_told: bool = optional(False)  # It has sent the other carers word of what was done.


FileKind = Literal["doses", "backup"]
MOST_DAYS = 3660  # Of a record of doses.
# Said to the assistant, this ends a conversation. The reply names whatever was left undone.
END_TALK = "/end"


@dataclass(frozen=True, slots=True)
class Answer:
    """The assistant's side of one turn, in the language in which it was spoken to."""

    status: Literal["saved", "ask", "refused", "done"]
    reply: str
    rule: str | None = None
    confirm: bool = False  # The reply is a question that yes or no would answer.
    file: FileKind | None = optional()  # In place of a reply, for someone who can be sent a file.
    days: int | None = optional()  # How far back the record of doses is to go.


def command_json(command: Command) -> Json:
    data = to_json(command)
    return data | {"for": duration_text(data.pop("seconds"))} if command.seconds else data


def read_command(data: Json) -> Command:
    """From JSON as a person may write it. Raises Mistake."""

    def text(name: str) -> str | None:
        return None if data.get(name) is None else keys.text(data[name])

    do = data["do"] if data.get("do") in OWN_VERBS else keys.one_of(PUBLIC_VERBS)(data.get("do"))
    needed = {"pause": "rule", "resume": "rule", "flag": "flag", "correct": "rule"}.get(do)
    if needed and data.get(needed) is None and data.get("id") is None:
        raise Mistake(f'"{do}" needs a name. Add "{needed}": "…".')
    if do == "chat" and not isinstance(data.get("text"), str):
        raise Mistake('A chat command needs "text". Add it.')
    if do == "tell":
        keys.text(data.get("text"))
    by = str(data.get("by") or "bus")[:60]
    return Command(
        cast(Verb, do),
        rule=text("rule"),
        id=text("id"),
        flag=text("flag"),
        on=keys.yes_no(data.get("on", True)),
        seconds=None if data.get("for") is None else read_duration(data["for"]),
        text=data["text"] if isinstance(data.get("text"), str) else None,
        session=str(data["session"])[:100] if data.get("session") else None,
        outcome=_correction_in(data) if do == "correct" else None,
        due=_time_in(data, "due") if do == "correct" else None,
        at=_time_in(data, "at") if do == "correct" or do in OWN_VERBS else None,
        by=by,
        role=_role_in(data, by),
        reply=token_in(data, "reply"),
        request=token_in(data, "request"),
        reply_to=text("reply_to"),
        stock=text("stock") if do == "changed" else None,
    )


def _correction_in(data: Json) -> Correction:
    outcome = cast(Correction, keys.one_of(get_args(Correction))(data.get("outcome")))
    if outcome == "moved" and data.get("at") is None:
        raise Mistake('A dose that is moved needs its new time. Add "at": "…".')
    if outcome == "held" and None in (data.get("due"), data.get("at")):
        raise Mistake('A hold needs its start and its end. Add "due": "…" and "at": "…".')
    return outcome


def _time_in(data: Json, name: str) -> datetime | None:
    """A time in a command. One with no offset is on the home's clock."""
    if data.get(name) is None:
        return None
    with suppress(ValueError):
        given = datetime.fromisoformat(str(data[name]))
        if 2000 <= given.year < 2200:
            return given
    raise Mistake(f'"{name}" is {quoted(data[name])}, not a time like 2027-01-13T08:00:00+01:00.')


def _role_in(data: Json, by: str) -> Role:
    """The role that a command states. Without one, `by` can still name a voice or a carer."""
    if data.get("role") is not None:
        return cast(Role, keys.one_of(ROLES)(data["role"]))
    match by.partition(" ")[0]:
        case "voice":
            return "voice"
        case "carer":
            return "carer"
    return "hub"


def token_in(data: Json, name: str) -> str | None:
    """Only what is safe as part of a topic."""
    token = data.get(name)
    return token if isinstance(token, str) and re.fullmatch(r"[A-Za-z0-9_-]{1,64}", token) else None
