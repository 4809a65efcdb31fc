"""`nudgehub watch`."""

import sys
from argparse import Namespace
from datetime import datetime
from typing import Any

from hub.cli.printing import plain, print_json
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.values import value_text
from hub.messages.codec import json_object
from hub.messages.readings import read_readings
from hub.services import topics
from hub.services.bus import Bus, Message
from hub.services.lifetime import Lifetime
from hub.store.last_good import load_home

WATCHED = (
    topics.READING + "#",
    topics.ACTIVITY + "+",
    topics.NUDGE + "+",
    topics.STATUS + "+",
    topics.CLOSED,
    topics.NOTICE,
    topics.COMMAND,
)


def watch_command(args: Namespace, folder: Folder) -> int:
    home, lifetime = load_home(folder), Lifetime()
    shown: dict[str, str] = {}

    def heard(message: Message) -> None:
        now = datetime.now(home.timezone)
        _, kind, name = f"{message.topic}/".split("/", 2)
        name = name.rstrip("/")
        if args.json:
            about = {"type": kind, "topic": message.topic, "heard": now.isoformat()}
            print_json(about | {"payload": _decoded(message.payload)})
        elif text := _described(kind, name, message, home):
            is_heartbeat = shown.get(name) == text and not text.endswith("pressed")
            if kind == "reading" and name in home.channels:
                shown[name] = text
            if not is_heartbeat:
                print(f"{now:%H:%M:%S}  {kind:8}  {plain(text)}")
        sys.stdout.flush()

    bus, trouble = Bus(home.mqtt, WATCHED, heard), None
    while not lifetime.over:
        bus.pump(0.3)
        if bus.trouble != trouble and (trouble := bus.trouble):
            print(f"Waiting: {trouble}.", file=sys.stderr)
        sys.stdout.flush()  # Raises once the reader of a pipe has gone.
    bus.close()
    return 0


def _decoded(payload: bytes) -> Any:
    try:
        return json_object(payload)
    except Mistake:
        return payload[:200].decode(errors="replace")


def _described(kind: str, name: str, message: Message, home: Home) -> str:
    data = _decoded(message.payload)
    try:
        if kind == "reading":
            return ", ".join(
                f"{r.channel} {value_text(home.channels[r.channel], r.value)}"
                + (f" ({r.reason})" if r.reason else "")
                for r in read_readings(name, message.payload, False, home)
            )
        if kind == "nudge":
            return f'{name}: "{data["text"]}" to {", ".join(data["to"])}'
        if kind == "command":
            asked = [str(data[key]) for key in ("do", "rule", "id", "flag", "for") if data.get(key)]
            return "" if data["do"] in ("view", "flush") else " ".join(asked)
        if kind == "closed":
            return f"{data['rule']} {data['why']}"
        if kind == "notice":
            return str(data["text"])
        return f"{name} {data if isinstance(data, str) else data['status']}"
    except Mistake as mistake:
        return f"{name}: ignored, since {mistake}"
    except (LookupError, TypeError):
        return f"{name} {data}"
