"""How commands talk to a running hub."""

import contextlib
import json
import os
import time
from typing import Any

from hub.home.commands import read_command
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.rule_files import find_rule
from hub.services import topics
from hub.services.bus import Bus, Message
from hub.store import inbox
from hub.store.last_good import load_home

Reply = dict[str, Any]
CONNECT_S, REPLY_S = 3, 8


class Client:
    def __init__(self, home: Home) -> None:
        self.services: dict[str, str] = {}  # "online" or "offline", by name.
        self._token = os.urandom(8).hex()
        self._reply: Reply | None = None
        self.bus = Bus(home.mqtt, [topics.STATUS + "+", topics.REPLY + self._token], self._heard)
        self.bus.wait_ready(CONNECT_S)

    @property
    def hub_is_running(self) -> bool:
        return self.services.get("evaluator") == "online"

    def ask(self, payload: dict[str, Any]) -> Reply | None:
        """None if the evaluator is not there, or does not answer."""
        self._reply, deadline = None, time.monotonic() + REPLY_S
        if self.hub_is_running:
            self.bus.publish(topics.COMMAND, payload | {"reply": self._token})
        while self._reply is None and self.hub_is_running and time.monotonic() < deadline:
            self.bus.pump(0.1)
        return self._reply

    def close(self) -> None:
        self.bus.close()

    def _heard(self, message: Message) -> None:
        if message.topic.startswith(topics.REPLY):
            self._reply = json.loads(message.payload)
        elif message.payload:
            self.services[message.topic.removeprefix(topics.STATUS)] = message.payload.decode()


def command(folder: Folder, payload: dict[str, Any]) -> Reply:
    """A switch that no hub hears is kept for its next start. An answer to a nudge is not."""
    home = load_home(folder)
    with contextlib.closing(Client(home)) as client:
        if reply := client.ask(payload):
            return reply
        if client.hub_is_running:
            return {"ok": False, "text": "The hub did not answer. See `nudgehub status`."}
        cause = client.bus.trouble or "its evaluator is offline"
    if payload.get("do") not in ("pause", "resume", "quiet", "flag"):
        return {"ok": False, "text": f"The hub is not running: {cause}. Start it: `nudgehub run`."}
    try:
        wanted = read_command(payload)
        if wanted.do in ("pause", "resume"):
            find_rule(folder, str(wanted.name))
        elif wanted.do == "flag" and str(wanted.name).lower() not in home.flags:
            raise Mistake(f"There is no flag {wanted.name}. Add it to flags in home.toml.")
        inbox.leave(folder, payload)
    except Mistake as mistake:
        return {"ok": False, "text": str(mistake)}
    return {"ok": True, "text": "The hub is not running; it will do that when it starts."}


def flush(folder: Folder) -> None:
    """Have a running hub write out its history, for a look at the last minute."""
    with contextlib.closing(Client(load_home(folder))) as client:
        client.ask({"do": "flush"})


def view(folder: Folder) -> dict[str, Any]:
    """The running hub's view, else the one that it saved last; and how its services are."""
    with contextlib.closing(Client(load_home(folder))) as client:
        live = (client.ask({"do": "view"}) or {}).get("view")
        services = dict.fromkeys(("sensors", "evaluator", "output"), "offline") | client.services
        about = {"running": bool(live), "services": services, "broker": client.bus.trouble or "ok"}
    return about | (live or _saved_view(folder))


def _saved_view(folder: Folder) -> dict[str, Any]:
    from hub.core.engine import Engine
    from hub.core.view import view as view_of
    from hub.store.blackboard import Blackboard
    from hub.store.journal import Disk
    from hub.store.rulebook import open_book

    blackboard = Blackboard(Disk(folder.state))
    engine = Engine(open_book(folder), blackboard.docs())
    engine.scene.move_to(engine.scene.steady(time.time()))
    for run in engine.rules.values():
        run.take_up()
    seen = view_of(engine)
    seen["problems"][:0] = filter(None, [blackboard.damage])
    return seen
