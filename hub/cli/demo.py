"""`nudgehub demo`: the whole hub with a simulated house, in a folder that is thrown away."""

import os
import signal
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from io import TextIOWrapper
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import tomlkit

from hub.cli.printing import plain, print_json
from hub.cli.report import report_command
from hub.home.folder import Folder, write_whole
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.language import Wording
from hub.messages.codec import to_json
from hub.messages.events import Delivery
from hub.outputs.kinds.speaker import SpeakerOutput
from hub.outputs.speech.speaker import Speaker
from hub.services.broker import free_ports, is_listening, own_broker
from hub.services.demo.day import past_rows
from hub.services.demo.phone import CarersPhone
from hub.services.demo.story import ESCALATE_S, WARNING, Story
from hub.services.lifetime import LOG_VARIABLE, Lifetime
from hub.services.supervisor import Supervisor
from hub.setup.starter import starter_rules, write_home
from hub.store import rule_writer
from hub.store.last_good import load_home
from hub.store.recall import record
from hub.store.rulebook import open_book

FREE_PINS = (17, 27, 22, 23, 24, 25, 4, 5, 6, 12, 13, 16, 19, 20, 21, 26)
SWITCHED_ON = ("medication", "already_taken", "bins")  # A real home sets them up first.
CARER = "anna"
START_S = 90
INVITATION = "The house is yours: tap its doors, appliances and rooms on the page. Ctrl-C ends it."


def demo_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--embedded-broker", action="store_true", help="do not use Mosquitto, even if installed"
    )


def demo_command(args: Namespace, _: Folder) -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # Into a pipe too, each line as it happens.
        sys.stdout.reconfigure(line_buffering=True, errors="replace")
    lifetime = Lifetime()
    signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))  # The terminal was closed.
    os.environ.pop("STATE_DIRECTORY", None)  # The services would take it for ours.
    os.environ.setdefault(LOG_VARIABLE, "quiet")  # The demo prints its nudges itself.
    os.environ["no_proxy"] = "127.0.0.1"  # The carer's phone is on this machine.
    with tempfile.TemporaryDirectory(prefix="nudgehub-demo-") as scratch:
        folder = Folder.at(Path(scratch))
        home, silence = furnish(folder, time.time())
        report = _Report(folder, home, args.json)
        with (
            CarersPhone(urlsplit(home.heartbeat_url or "").port or 0, report.on_phone) as phone,
            own_broker(home.mqtt.port, folder.root, embedded=args.embedded_broker) as broker,
            Supervisor(folder, simulate=True) as supervisor,
        ):
            story = Story(folder, home, report.narrate, report.nudge, has_sound=not silence)
            try:
                _wait_for_hub(story, home, supervisor, lifetime)
                if not lifetime.over:
                    report.opening(broker, silence)
                while not lifetime.over:
                    supervisor.tend()
                    phone.handle_request()
                    _play(story, report)
            finally:
                story.bus.close()
    return 0


def furnish(folder: Folder, now: float) -> tuple[Home, str | None]:
    """The starter home, wired, with a carer and a day behind it; and why it has no sound."""
    write_home(folder, quiet_hours="none")  # So that it speaks at any hour.
    settings: Any = tomlkit.parse(folder.settings_text())
    settings["mqtt"]["port"], page_port, phone_port = free_ports(3)
    phone_url = f"http://127.0.0.1:{phone_port}/"
    settings.update(resident="Mum", heartbeat_url=phone_url, page={"port": page_port})
    carer = {"kind": "webhook", "url": phone_url, "carer": True, "display_name": "Anna"}
    settings["outputs"] = {CARER: carer}
    pins, channels = iter(FREE_PINS), iter(range(8))
    for sensor in settings["sensors"].values():
        if sensor["kind"] == "current":
            sensor.update(adc="mcp3008", channel=next(channels))
        elif sensor["kind"] != "button":  # The desk is for `nudgehub hook`.
            sensor["pin"] = next(pins)
    write_whole(folder.settings, tomlkit.dumps(settings))
    home = load_home(folder)
    silence = _why_silent(folder, home)
    for rule in starter_rules(folder, home):
        if rule.name in SWITCHED_ON:
            rule_writer.change(folder, rule.name, {"paused": False}, home.language)
        if silence and "speaker" in rule.to:  # It is said once that there is no sound.
            rule_writer.change(folder, rule.name, {"to": ["tablet"]}, home.language)
    rows = past_rows(home.timezone, now)
    record(folder, open_book(folder), rows, rows[0].at, now)
    _shorten_waits(folder, settings, home.language)
    return load_home(folder), silence


def _shorten_waits(folder: Folder, settings: Any, language: str) -> None:
    """Make the story fit two minutes. The day before it was recorded with the real waits."""
    escalate = {"after": f"{ESCALATE_S} s", "to": CARER}
    rule_writer.change(folder, WARNING, {"escalate": escalate}, language)
    del settings["sensors"]["stove"]["appliance"]  # A stove counts as off only after 3 min.
    write_whole(folder.settings, tomlkit.dumps(settings))


def _why_silent(folder: Folder, home: Home) -> str | None:
    output = home.outputs["speaker"]
    assert isinstance(output, SpeakerOutput)
    try:
        Speaker(output, folder.root).check(home.language)
    except Mistake as failure:
        return str(failure)
    return None


def _wait_for_hub(story: Story, home: Home, supervisor: Supervisor, lifetime: Lifetime) -> None:
    deadline = time.monotonic() + START_S
    while not lifetime.over and not (story.hub_is_up and is_listening(home.page.port)):
        if time.monotonic() > deadline:
            raise Mistake(f"The demo did not start within {START_S} s. The lines above say why.")
        supervisor.tend()
        story.bus.pump(0.1)


def _play(story: Story, report: "_Report") -> None:
    if not story.over:
        story.play(time.monotonic())
        if story.over:
            report.ending()
    story.bus.pump(0.5 if story.over else 0.05)


class _Report:
    def __init__(self, folder: Folder, home: Home, as_json: bool) -> None:
        self._folder, self._home, self._as_json = folder, home, as_json
        self._page = f"http://127.0.0.1:{home.page.port}/"

    def opening(self, broker: str, silence: str | None) -> None:
        folder, home, page = self._folder, self._home, self._page
        if self._as_json:
            where = {"page": page, "home": str(folder.root), "mqtt_port": home.mqtt.port}
            print_json({"type": "demo", "broker": broker, "no_sound": silence} | where)
        self.narrate(f"nudgehub is running a simulated house. Open its page:\n\n    {page}\n")
        self.narrate(f"MQTT is on 127.0.0.1:{home.mqtt.port}, by {broker}.")
        self.narrate(f"Other commands work on it too: nudgehub --home {folder.root} status\n")
        if silence:
            self.narrate(f"There is no sound here, so nudges go to the page only.\n{silence}\n")

    def ending(self) -> None:
        if self._as_json:
            return
        print("\n3. The carer's view. This is Anna's report of the day so far:\n")
        report_command(Namespace(file=None, day=None, last=None, json=False), self._folder)
        print(f"\nHer page has the same, and the week's doses:\n\n    {self._page}#week\n")
        print(INVITATION)

    def narrate(self, text: str) -> None:
        if not self._as_json:
            print(text)

    def nudge(self, delivery: Delivery) -> None:
        say = Wording("en").say
        if self._as_json:
            print_json(to_json(delivery, say))
        if delivery.to != (CARER,):
            self._quote("At home", say(delivery.text))

    def on_phone(self, text: str) -> None:
        self._quote("On Anna's phone", text)

    def _quote(self, where: str, text: str) -> None:
        self.narrate(f"\n    {time.strftime('%H:%M:%S')}  {where}: {plain(text)}")
