"""How commands, the page and the assistant reach the evaluator."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from hub.home.folder import Folder
from hub.home.model import Broker
from hub.home.problems import Mistake, nearest, quoted
from hub.home.rule_files import find_rule
from hub.messages.codec import from_json
from hub.messages.commands import Command, Reply, command_json
from hub.messages.phrase import phrase
from hub.messages.view import HubStatus
from hub.services import topics
from hub.services.message import Message
from hub.services.pieces import Joiner
from hub.store import inbox
from hub.store.last_good import load_home

if TYPE_CHECKING:
    from hub.services.bus import Bus

CONNECT_S = 3
REPLY_S = 8
KEPT_FOR_START = ("pause", "resume", "quiet", "flag", "changed")


class Requests:
    """Commands that wait for their replies, on a bus that passes `subscriptions` to `heard`."""

    def __init__(self) -> None:
        self.bus: Bus
        self.services: dict[str, str] = {}  # "online" or "offline", by name.
        self._token = os.urandom(8).hex()
        self._replies: dict[str, Reply | None] = {}  # By request.
        self._pieces = Joiner()
        self._replied = threading.Condition()
        self.subscriptions = (topics.STATUS + "+", topics.REPLY + self._token)

    @property
    def hub_is_running(self) -> bool:
        return self.bus.connected and self.services.get("evaluator") == "online"

    def ask(self, command: Command) -> Reply | None:
        """Send a command from any thread. None if the evaluator is away, or does not reply."""
        request = os.urandom(4).hex()
        deadline = time.monotonic() + REPLY_S
        payload = command_json(replace(command, reply=self._token, request=request))
        self._replies[request] = None
        if self.hub_is_running:
            self.bus.post(lambda: self.bus.publish(topics.COMMAND, payload))
        while not self._replies[request] and self.hub_is_running and time.monotonic() < deadline:
            self._wait(request)
        with self._replied:
            reply = self._replies.pop(request)
        return reply and replace(reply, request=None)

    def heard(self, message: Message) -> None:
        """Take in a reply to one of our commands, or a service's status."""
        if message.topic.startswith(topics.REPLY):
            if not (whole := self._pieces.add(message.payload)):
                return
            reply = from_json(Reply, whole)
            with self._replied:
                if reply.request and reply.request in self._replies:
                    self._replies[reply.request] = reply
                    self._replied.notify_all()
        elif message.payload:
            self.services[message.topic.removeprefix(topics.STATUS)] = message.payload.decode()

    def _wait(self, request: str) -> None:
        with self._replied:
            self._replied.wait_for(lambda: self._replies[request], 0.1)


class OwnConnection(Requests):
    """For a command, which has no bus of its own, and no other thread to work one."""

    def __init__(self, broker: Broker) -> None:
        from hub.services.bus import Bus  # paho is slow to load, and many turns ask nothing.

        super().__init__()
        self.bus = Bus(broker, self.subscriptions, self.heard)
        self.bus.wait_ready(CONNECT_S)

    def close(self) -> None:
        self.bus.close()

    def _wait(self, request: str) -> None:
        self.bus.pump(0.1)


class HubLink:
    """Over the `shared` connection of a service, or else over a new one for each call."""

    def __init__(self, folder: Folder, shared: Requests | None = None) -> None:
        self._folder = folder
        self._shared = shared

    def command(self, command: Command) -> Reply:
        """Give the evaluator a command, and wait for its reply.

        If no hub is running, a switch is kept for its next start. An answer to a nudge is not.
        """
        with self._connected() as requests:
            if reply := requests.ask(command):
                return reply
            if requests.hub_is_running:
                return Reply(False, phrase("reply.no_answer"))
            cause = requests.bus.trouble or phrase("reply.evaluator_offline")
        # The resident must not be told "done" of something that the core may later refuse.
        if command.do not in KEPT_FOR_START or command.role in ("resident", "voice"):
            return Reply(False, phrase("reply.not_running", cause=cause))
        try:
            self._leave(command)
        except Mistake as mistake:
            return Reply(False, str(mistake))
        return Reply(True, phrase("reply.kept_for_start"))

    def flush(self) -> None:
        """Have a running hub write out its history, for a look at the last minute."""
        self.command(Command("flush"))

    def status(self) -> HubStatus:
        """The running hub's view, else the one that it saved last; and how its services are."""
        with self._connected() as requests:
            reply = requests.ask(Command("view"))
            services = dict.fromkeys(topics.SERVICES, "offline") | requests.services
            broker = requests.bus.trouble or "ok"
        if reply and reply.view:
            return HubStatus(True, services, broker, reply.view)
        from hub.store.recall import saved_view  # It brings in the whole core.

        return HubStatus(False, services, broker, saved_view(self._folder))

    @contextmanager
    def _connected(self) -> Iterator[Requests]:
        if self._shared:
            yield self._shared
        else:
            with closing(OwnConnection(load_home(self._folder).mqtt)) as connection:
                yield connection

    def _leave(self, command: Command) -> None:
        """Keep a command for the hub's next start.

        Raises Mistake if it names nothing that exists.
        """
        from hub.triggers.declared import declared_rule

        home = load_home(self._folder)
        flags = dict.fromkeys((*home.all_flags, "away"))
        if command.do in ("pause", "resume") and not declared_rule(str(command.rule), home):
            find_rule(self._folder, str(command.rule))
        elif command.do == "flag" and (flag := str(command.flag).lower()) not in flags:
            raise Mistake(f"There is no flag {quoted(flag)} in home.toml. {nearest(flag, flags)}")
        inbox.leave(self._folder, command)
