"""`nudgehub discover`: listens on the broker and to Bluetooth, and prints stanzas for home.toml."""

import json
import re
import sys
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import ExitStack, closing, suppress

from hub.cli.printing import counted, plain, print_json
from hub.home.extras import add_command
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.settings import RESERVED
from hub.home.times import duration_text, read_duration
from hub.services.bus import Bus
from hub.setup.devices import owner_of, source_keys
from hub.setup.placeholders import placeholder_for, placeholders_in
from hub.sources.bthome.finder import BthomeFinder
from hub.sources.bthome.radio import is_installed, keys_of
from hub.sources.finder import Finder, Found
from hub.sources.naming import appliance_in, role_in, room_in
from hub.store.last_good import load_home

_STATES = {"contact": ("closed", "open"), "motion": ("still", "moving"), "alarm": ("off", "on")}


def discover_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--for", dest="span", metavar="TIME", default="30 s", help="how long to listen (30 s)"
    )


def discover_command(args: Namespace, folder: Folder) -> int:
    home = load_home(folder)
    heard = _listen(home, read_duration(f"{args.span} s" if args.span.isdecimal() else args.span))
    new = _named([found for found in heard if not owner_of(found, home)], home)
    placeholders = placeholders_in(folder, home)
    for name, found in new.items():
        if placeholder := placeholder_for(found.device, found.kind, placeholders):
            placeholders.remove(placeholder)
        if args.json:
            connects = {"connects": placeholder.name} if placeholder else {}
            print_json({"name": name, **_keys(found, home), "value": found.value, **connects})
        elif placeholder:
            print(_source_stanza(placeholder.name, found))
        else:
            print(_stanza(name, found, home))
    known = len(heard) - len(new)
    summary = f"Found {counted(len(new), 'new sensor')}"
    summary += f", and {known} already in home.toml." if known else "."
    if new:
        summary += f" Paste those that you want into {folder.settings}, or run "
        summary += "`nudgehub setup sensors`, which needs no editing."
    else:
        summary += ' Tasmota reports only every 5 min, so try --for "6 min".'
    print(summary, file=sys.stderr)
    return 0


def _listen(home: Home, seconds: int) -> list[Found]:
    """The sensors that are heard on the broker or over Bluetooth within `seconds`."""
    finder = Finder()
    with ExitStack() as parts:
        bus = Bus(home.mqtt, ["#"], lambda m: finder.heard(m.topic, bytes(m.payload)))
        parts.enter_context(closing(bus))
        if not bus.wait_ready(10) and not bus.connected:
            cause = bus.trouble or "no answer from the broker"
            raise Mistake(f"There is {cause}. Start it, or correct [mqtt] in home.toml.")
        radio = _start_radio(home, parts)
        is_radio_on = radio is not None
        print(
            f"Listening for {duration_text(seconds)}. Open a door or press a button to make a "
            "sensor speak; Ctrl-C ends early.",
            file=sys.stderr,
        )
        deadline = time.monotonic() + seconds
        with suppress(KeyboardInterrupt):
            while (left_s := deadline - time.monotonic()) > 0:
                bus.pump(0 if is_radio_on else left_s)
                if radio and is_radio_on:
                    is_radio_on = _hear_radio(radio)
    heard = sorted(finder.found.values(), key=lambda each: (each.topic, each.kind, each.path or ""))
    return heard + (_bluetooth_sensors(radio) if radio else [])


def _start_radio(home: Home, parts: ExitStack) -> BthomeFinder | None:
    """Listen to Bluetooth until `parts` closes, or else say why not."""
    if not is_installed():
        print(f"To hear Bluetooth sensors too, run `{add_command('bthome')}`.", file=sys.stderr)
        return None
    try:
        return parts.enter_context(BthomeFinder(keys_of(home.sensors.values())))
    except Mistake as fault:
        print(f"Bluetooth sensors cannot be heard: {fault}", file=sys.stderr)
        return None


def _hear_radio(radio: BthomeFinder) -> bool:
    """Listen to Bluetooth for a moment. Returns False if the radio has failed."""
    try:
        radio.listen(0.1)
    except Mistake as fault:
        print(f"Bluetooth sensors can no longer be heard: {fault}", file=sys.stderr)
        return False
    return True


def _bluetooth_sensors(radio: BthomeFinder) -> list[Found]:
    """The sensors that the radio has heard. Those that it could not read are named on the way."""
    for address, reason in sorted(radio.locked.items()):
        print(f"The Bluetooth device {address} cannot be read: {reason}", file=sys.stderr)
    sensors = []
    for (address, kind), each in sorted(radio.found.items()):
        found = Found(each.device, kind, topic="", preset=None, value=each.value, bthome=address)
        sensors.append(found._replace(detects=each.keys.get("detects")))
    return sensors


def _named(sensors: list[Found], home: Home) -> dict[str, Found]:
    taken = {*home.sensors, *home.flags, *RESERVED}
    kinds = Counter(found.device for found in sensors)
    named = {}
    for found in sensors:
        words = re.findall(r"[^\W_]+", found.device.lower())
        if not words or words[0][0].isdigit():
            words.insert(0, found.kind)
        elif kinds[found.device] > 1 and found.kind not in words:
            words.append(found.kind)
        name = stem = "_".join(words)[:56]
        number = 1
        while name in taken:
            number += 1
            name = f"{stem}_{number}"
        taken.add(name)
        named[name] = found
    return named


def _keys(found: Found, home: Home) -> dict[str, str]:
    rooms = {sensor.room for sensor in home.sensors.values() if sensor.room}
    given = {
        "kind": found.kind,
        "room": room_in(found.device, rooms),
        "role": role_in(found.device, found.kind),
        "appliance": appliance_in(found.device) if found.kind == "current" else None,
    }
    return {key: value for key, value in given.items() if value} | source_keys(found)


def _source_stanza(name: str, found: Found) -> str:
    """A stanza that connects a sensor which home.toml already names, and so its rules too."""
    lines = [f"[sensors.{name if name.isascii() else _text(name)}.source]  # for your {name}"]
    lines += [f"{key} = {_text(value)}" for key, value in source_keys(found).items()]
    return "\n".join(lines) + "\n"


def _stanza(name: str, found: Found, home: Home) -> str:
    if found.value is None or found.kind == "button":
        now = ""
    elif found.kind in _STATES:
        off_word, on_word = _STATES[found.kind]
        now = f"  # now {on_word if found.value else off_word}"
    else:
        unit = {"current": "A", "climate": "°C"}.get(found.kind, found.unit or "")
        now = f"  # now {found.value:g} {unit}".rstrip()
    lines = [f"[sensors.{name if name.isascii() else _text(name)}]{now}"]
    lines += [f"{key} = {_text(value)}" for key, value in _keys(found, home).items()]
    return "\n".join(lines) + "\n"


def _text(value: str) -> str:
    return json.dumps(plain(value), ensure_ascii=False)
