"""Sets a rehearsal up in a new folder, and runs it: a broker, the emulator and the house."""

import argparse
import json
import logging
import os
import queue
import runpy
import shlex
import sys
from concurrent.futures import Future
from pathlib import Path

import tomlkit

from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.services.broker import free_ports, own_broker
from hub.services.lifetime import Lifetime
from hub.setup.starter import write_home
from tests.rehearsal.house import House
from tests.telegram.__main__ import HandEmulator

STARTUP = Path(__file__).with_name("startup")
CHECKOUT = Path(__file__).parents[2]


class Desk(HandEmulator):
    """The Telegram emulator, which also takes the `house` command's requests for the main loop."""

    def __init__(self, downloads):
        super().__init__(0, downloads)
        self.requests = queue.Queue(16)

    def serve(self, path, headers, body):
        if path != "/house":
            return super().serve(path, headers, body)
        reply = Future()
        self.requests.put((argparse.Namespace(**json.loads(body)), reply))
        return reply.result()


def run(root):
    if root.exists() and any(root.iterdir()):
        raise Mistake(f"{root} is not empty. Name a new folder.")
    (root / "bin").mkdir(parents=True)
    (root / "clock").write_bytes(bytes(8))
    settings = {
        "PYTHONPATH": f"{STARTUP}{os.pathsep}{CHECKOUT}",
        "REHEARSAL_CLOCK": str(root / "clock"),
        "NUDGEHUB_HOME": str(root / "home"),
    }
    os.environ.update(settings)
    os.environ.pop("STATE_DIRECTORY", None)  # The services would take it for this home's.
    ahead_s = runpy.run_path(str(STARTUP / "sitecustomize.py"))["ahead_s"]
    lifetime, desk, folder = Lifetime(), Desk(root / "downloads"), Folder.at(root / "home")
    broker_port, page_port = free_ports(2)
    _furnish(folder, broker_port, page_port, desk.url)
    _write_commands(root / "bin", settings, desk.http.server_port)
    with (root / "log").open("a") as log, own_broker(broker_port, root):
        logging.basicConfig(stream=log, level=logging.INFO, format="%(message)s")
        house = House(folder, ahead_s, log, lifetime)
        try:
            house.power_on()
            print(f"The page is at http://127.0.0.1:{page_port}/. For the commands, run:")
            print(f'export PATH={shlex.quote(str(root / "bin"))}:"$PATH"', flush=True)
            while not lifetime.over:
                house.turn()
                _answer(desk, house)
        finally:
            house.power_off()


def _answer(desk, house):
    if desk.requests.empty():
        return
    asked, reply = desk.requests.get()
    try:
        reply.set_result({"lines": house.act(asked.action, asked.words, through=asked.through)})
    except Mistake as mistake:
        reply.set_result({"mistake": str(mistake)})


def _furnish(folder, broker_port, page_port, telegram_url):
    """The home that `init` writes, with a carer on the emulator and a speaker that is mute."""
    write_home(folder)
    home = tomlkit.parse(folder.settings_text())
    home["resident"] = "Mum"
    home["mqtt"]["port"] = broker_port
    home["page"] = {"port": page_port}
    anna = {"kind": "telegram", "url": telegram_url, "token": "123:ABC", "carer": True}
    anna |= {"display_name": "Anna", "daily_report": "20:30"}
    home["outputs"] = {"speaker": {"device": "null"}, "anna": anna}
    folder.settings.write_text(tomlkit.dumps(home))


def _write_commands(folder, settings, port):
    """Shell scripts that run each command on the rehearsal's clock, home and emulator."""
    python = ["env", *(f"{name}={value}" for name, value in settings.items()), sys.executable]
    modules = {
        "nudgehub": ["hub"],
        "phone": ["tests.telegram", "--port", str(port)],
        "house": ["tests.rehearsal.command", "--port", str(port)],
    }
    for name, words in modules.items():
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join([*python, "-Pm", *words])} "$@"\n')
        (folder / name).chmod(0o755)
