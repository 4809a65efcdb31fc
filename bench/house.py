"""A house of 15 sensors and 23 `when` rules, and made-up days in it."""

import random
from collections.abc import Iterator
from pathlib import Path

from hub.home.folder import Folder
from hub.home.settings import read_home
from hub.setup.starter import starter_rules, write_home

EXTRA_RULES = (
    "front_door opens then hall_motion detects motion within 1 min",
    "motion in living_room for 4 h in total today",
    "30 min after dinner ends",
    "I wake up otherwise at 09:30",
    "every day at 22:00 while back_door is open",
)
MOTION = ("kitchen_motion", "hall_motion", "bedroom_motion", "living_room_motion")
CONTACTS = ("front_door", "back_door", "fridge", "microwave_door", "pillbox", "washer_door")


def write_house(root: Path, port: int, page_port: int, *, wired: bool = False) -> Folder:
    """The starter home and rules, filled up. The clamps stay unwired: they are measured apart."""
    folder = Folder.at(root)
    write_home(folder, timezone="UTC")
    text = folder.settings.read_text().replace("port = 1883", f"port = {port}")
    text += '[sensors.back_door]\nkind = "contact"\nroom = "kitchen"\n'
    text += f'[outputs.speaker]\ndevice = "null"\n[page]\nport = {page_port}\n'
    pins = (4, 5, 6, 12, 13, 16, 17, 22, 23, 24, 25)
    for name, pin in zip(("bedroom", *MOTION, *CONTACTS) if wired else (), pins, strict=False):
        start = text.index("\n", text.index(f"[sensors.{name}]"))
        text = f"{text[:start]}\npin = {pin}{text[start:]}"
    folder.settings.write_text(text)
    for rule in starter_rules(folder, read_home(text)[0]):
        path = folder.rules / rule.file
        if rule.trigger:
            path.unlink()
        elif rule.paused:
            path.write_text(path.read_text().replace("paused = true\n", ""))
    for number, when in enumerate(EXTRA_RULES):
        (folder.rules / f"extra_{number}.toml").write_text(f'say = "Hello."\nwhen = "{when}"\n')
    return folder


def readings(start: float, days: int, a_day: int = 2000) -> Iterator[tuple[float, str, str]]:
    """Mostly motion, as in a real home, with doors, cooking and the climate between."""
    rng, now, room = random.Random(0), start, MOTION[0]
    for _ in range(days * a_day // 2):
        now += rng.uniform(0.5, 1.5) * 2 * 86400 / a_day
        luck = rng.random()
        room = rng.choice(MOTION) if luck < 0.05 else room
        if luck < 0.8:
            name, on, off = room, "on", "off"
        elif luck < 0.9:
            name, on, off = rng.choice(CONTACTS), "open", "closed"
        elif luck < 0.92:
            name, on, off = rng.choice(("stove", "microwave", "washer")), "6.2", "0"
        else:
            name, on, off = "bedroom.temperature", *(f"{rng.uniform(19, 23):.1f}" for _ in "12")
        yield now, name, on
        yield now + rng.uniform(1, 40), name, off
