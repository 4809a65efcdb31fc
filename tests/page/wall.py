"""A real page server with no hub behind it: the test gives it its views."""

import http.client
import json
import os
import shutil
import time
from datetime import UTC, datetime

from hub.home.folder import Folder, write_whole
from hub.home.times import iso
from hub.messages.codec import from_json
from hub.messages.events import Delivery, Notice
from hub.messages.view import View
from hub.outputs.delivery import Parcel
from hub.page.actions import Backend
from hub.page.listener import NETWORK
from hub.page.page import PageService
from hub.page.pairings import Pairings
from hub.services.link import HubLink
from hub.services.output.chats import Chats
from hub.store.last_good import load_home
from tests.live import eventually, free_port

# Browsers relax their rules for 127.0.0.1, so a tablet is played through a mapped name.
TABLET_HOST = "hub.local"
CHROMIUM_FLAGS = [
    f"--host-resolver-rules=MAP {TABLET_HOST} 127.0.0.1, MAP other.example 127.0.0.1,"
    " MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--autoplay-policy=document-user-activation-required",
    "--disable-gpu",
    "--disable-quic",
]
TABLET, SMALL, UPRIGHT, PHONE = (1280, 800), (1024, 600), (768, 1024), (360, 740)
SENSORS = """
[sensors.front_door]
kind = "contact"
room = "hall"
pin = 17
[sensors.stove]
kind = "current"
room = "kitchen"
appliance = "stove"
adc = "mcp3008"
"""


def launch(playwright):
    names = ("chromium", "chromium-browser", "google-chrome")
    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    assert found, "Install Chromium, or name it in $CHROMIUM."
    return playwright.chromium.launch(executable_path=found, args=CHROMIUM_FLAGS)


def zone_at(hour):
    """A time zone whose clocks show this hour now."""
    ahead = (hour - datetime.now(UTC).hour + 12) % 24 - 12
    return f"Etc/GMT{-ahead:+d}"


def soon(seconds=0):
    return iso(time.time() + seconds, UTC)


def nudge(rule, text, priority="medium", **more):
    told = {"id": f"{rule}-1", "rule": rule, "text": text, "priority": priority, "at": soon()}
    return told | {"to": ["speaker", "tablet"], "late": False, "held": None} | more


def rule(name, say, when="every day at 08:00", **more):
    told = {"name": name, "when": when, "say": [say], "priority": "medium", "to": ["tablet"]}
    return told | {"status": "on", "since": soon(), "snoozed_until": None, "next": None} | more


def sensor(name, kind, room, value, **more):
    on = None if value is None or kind == "number" else bool(value)
    told = {"name": name, "kind": kind, "room": room, "unit": "", "value": value, "on": on}
    return told | {"since": soon(), "heard": soon(), "reason": None} | more


def view(**more):
    calm = {"at": soon(), "quiet": False, "quiet_by_hand": False, "someone_home": None}
    empty = {"activities": {}, "sensors": [], "nudges": [], "rules": [], "problems": []}
    return from_json(View, calm | empty | more)


class Wall:
    def __init__(
        self, root, settings="", render=lambda text: None, port=None, command=None, chat=None
    ):
        self.port, self.folder, self._render = port or free_port(), Folder.at(root), render
        self._command = command  # Stands in for the evaluator.
        self._chat = chat
        root.mkdir(exist_ok=True)
        self.folder.settings.write_text(
            f"{settings}\n[mqtt]\nport = {free_port()}\n[page]\nport = {self.port}\n{SENSORS}"
        )
        self.pairings = Pairings(self.folder)
        self.own_url = f"http://127.0.0.1:{self.port}/"
        self.tablet_url = f"http://{TABLET_HOST}:{self.port}/"
        self.start()

    def start(self):
        home = load_home(self.folder)
        link, self.simulated = HubLink(self.folder), []
        chats = Chats(self.folder, link, None)
        backend = Backend(
            lambda command: (self._command or link.command)(command),
            self._chat or chats.answer,
            self._render,
            lambda *tap: self.simulated.append(tap),
            chats.answer_if_help,
        )
        self.page = PageService(self.folder, home, backend)
        self.connect()
        self.show()

    def use(self, command):
        """From now on this stands in for the evaluator."""
        self._command = command

    def close(self):
        self.page.close()

    def connect(self, broker=True, evaluator=True, simulation=False):
        self.page.connections_changed(broker, evaluator, simulation)

    def deliver(self, message):
        kind = Delivery if "priority" in message else Notice
        sent = from_json(kind, {"at": soon()} | message)
        self.page.deliver(Parcel(sent, "tablet", sent.text))

    def show(self, **more):
        self.page.show(view(**more))

    def code(self, name="kitchen", role=None):
        _, code = self.pairings.offer(name, time.time(), role)
        if role is None:  # Only an earlier release made a pairing with no role.
            stored = json.loads(self.pairings.path.read_text())
            stored["offer"]["role"] = None
            write_whole(self.pairings.path, json.dumps(stored))
        self.listens_on(NETWORK)
        return code

    def listens_on(self, address):
        eventually(lambda: self.page._listener.address == address, address)

    def ask(self, path, body=None, **headers):
        """The response to a GET, or with a body to a POST. `X_Y` is the header X-Y."""
        line = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        given = {name.replace("_", "-"): value for name, value in headers.items()}
        if body is None:
            line.request("GET", path, headers=given)
        else:
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            line.request("POST", path, data, {"Content-Type": "application/json"} | given)
        return line.getresponse()


def paired(wall, name="kitchen", role=None):
    """The headers of a device that has just been paired."""
    answer = wall.ask("/pair", {"code": wall.code(name, role)}, Host=TABLET_HOST)
    assert answer.status == 200
    return {"Host": TABLET_HOST, "Cookie": answer.getheader("Set-Cookie").partition(";")[0]}


def next_event(stream, wanted):
    """The data of the next server-sent event of that name; None once the stream has ended."""
    while line := stream.readline():
        if line == f"event: {wanted}\n".encode():
            return json.loads(stream.readline().removeprefix(b"data: "))
    return None
