"""What the page may have the hub do. Each request blocks its own thread, never the bus's."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

from hub.home.folder import Folder
from hub.home.model import Home
from hub.language import Wording
from hub.messages.codec import Json, to_json
from hub.messages.commands import Actor, Answer, Command, Reply
from hub.messages.help import is_a_stage, not_sent
from hub.messages.phrase import Phrase, phrase
from hub.page.callers import Caller
from hub.page.commands import command_in, text_in
from hub.page.routes import Refusal

if TYPE_CHECKING:
    from hub.triggers.book import Rule

TURN_WAIT_S = 20
HUB_AWAY = ("reply.no_answer", "reply.not_running")  # Their words name a command.


@dataclass(frozen=True)
class Backend:
    """What the page needs of the service that it runs in. Any thread may call each."""

    command: Callable[[Command], Reply]
    chat: Callable[[str, str, Actor], Answer]  # The session, the text, and who says it.
    speech: Callable[[str], Path | None]
    simulate: Callable[[str, bool | float], object]
    chat_if_help: Callable[[str, str, Actor], Answer | None]  # It waits for no other chat.


class Actions:
    """The routes /command and /chat. Each takes the caller and the request's body."""

    def __init__(self, home: Home, backend: Backend) -> None:
        self._home = home
        self._backend = backend
        self._talking = threading.Lock()

    def command(self, caller: Caller, body: Json) -> Json:
        """Pass a button's command to the core, which decides whether this caller may give it."""
        command = caller.actor().signed(command_in(body, self._home.timezone))
        reply = self._backend.command(command)
        if reply.forbidden:
            raise Refusal(HTTPStatus.FORBIDDEN, reply.text)
        if not reply.ok and command.do == "help" and not is_a_stage(reply.text):
            return {"ok": False, "text": Wording(self._home).say(not_sent(self._home))}
        if not reply.ok:
            reply = replace(reply, text=_failure_in_plain_words(reply, caller))
        worded = to_json(reply, Wording(self._home, caller.reader).say)
        return worded | {"called": True} if command.do == "help" else worded

    def chat(self, caller: Caller, body: Json) -> Json:
        """One turn of a conversation. A call for help passes any turn that is under way.

        A page whose own turn is under way gives `only_help`, and keeps any other words for later.
        """
        session = f"page {caller.name} {text_in(body, 'session')[:40]}"
        text = text_in(body, "text")
        actor, only_help = caller.actor("chat"), body.get("only_help") is True
        if only_help or self._talking.locked():
            if answer := self._backend.chat_if_help(session, text, actor):
                return to_json(answer)
            if only_help:
                return {"ok": False}
        with turn(self._talking):
            return to_json(self._backend.chat(session, text, actor))


def _failure_in_plain_words(reply: Reply, caller: Caller) -> str | Phrase:
    """The text for a failed command, without the hub's own words where those are for a maker."""
    key = reply.text.key if isinstance(reply.text, Phrase) else ""
    if key.startswith(("dose.", "help.")):  # These are written for the resident.
        return reply.text
    if caller.role == "resident" and key == "reply.not_open":
        return phrase("page.refusals.card_gone")
    if caller.role == "resident" or key in HUB_AWAY:
        return phrase("page.refusals.failed")
    return reply.text


def stored_rule(folder: Folder, name: str) -> "Rule":
    """The rule in force under this name. Raises Refusal if there is none."""
    from hub.store.rulebook import open_book

    if rule := open_book(folder).rules.get(name):
        return rule
    raise Refusal(HTTPStatus.BAD_REQUEST, phrase("page.refusals.no_rule"))


@contextmanager
def turn(lock: threading.Lock) -> Iterator[None]:
    """Wait for the lock that lets one heavy job of a kind run at a time, however many pages ask."""
    if not lock.acquire(timeout=TURN_WAIT_S):
        raise Refusal(HTTPStatus.BAD_REQUEST, phrase("page.refusals.busy"))
    try:
        yield
    finally:
        lock.release()
