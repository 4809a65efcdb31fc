"""Runs of answers that several tests give."""

import json
import re
from urllib.request import Request, urlopen

from tests.outputs.ntfy_rig import press


def on_the_phone(person, ntfy):
    """What a phone has been sent that subscribed to the last topic on the screen."""
    topic = re.findall(r"hub(?:-\w{5}){4}", person.seen)[-1]
    with urlopen(f"{ntfy.url}/{topic}/json?poll=1") as reply:
        return [each for each in map(json.loads, reply) if each["event"] == "message"]


def subscribe(person, ntfy):
    person.picks("phone.way", "own_android")
    person.answers("phone.address", ntfy.url)
    person.answers("phone.when_subscribed")


def add_phone(person, ntfy, name):
    person.answers("phone.name", name)
    subscribe(person, ntfy)
    person.reads("phone.press")
    (alarm,) = on_the_phone(person, ntfy)
    assert alarm["priority"] == 5
    press(alarm["actions"][0])
    person.reads("phone.answered")
    person.reads("phone.dead_hub.set")


def pairs(page, code):
    """Enter a code as a tablet does. False while the page moves from loopback to the network."""
    headers = {"Content-Type": "application/json", "Origin": page}
    try:
        urlopen(Request(f"{page}/pair", json.dumps({"code": code}).encode(), headers)).close()
    except OSError:
        return False
    return True


def spots(person, *names):
    return [person.words(f"setup.spots.{name}") for name in names]


def begin_walk(person, *names):
    person.ticks("sensors.which_are_there", *spots(person, *names))
    if not names:
        person.picks("sensors.menu", "done")
