"""Placeholders: sensors that home.toml names, with no pin or device, and that never reported.

The starter home is made of them. Each is either connected to a real device or put away, and its
starter rules go with it, into rules/unused/, from where they come back with the sensor.
"""

import re

from hub.home.folder import Folder
from hub.home.model import LANGUAGES, Home
from hub.home.rule_files import UNUSED, removed_files
from hub.home.sensors import Sensor
from hub.home.settings import read_home
from hub.language.names import usual_name
from hub.setup.starter import copy_starter, rule_if_it_fits, starter_text, starters_that_fit
from hub.sources.naming import appliance_in, role_in, room_in
from hub.store import rule_writer
from hub.store.rulebook import open_book, read_rule_texts
from hub.store.unheard import connected_only
from hub.triggers.book import Book

STOPPED = "stopped"  # The folder in rules/ for those that ran. The carers hear of a move there.


def placeholders_in(folder: Folder, home: Home) -> list[Sensor]:
    real = connected_only(folder, home).sensors
    return [sensor for name, sensor in home.sensors.items() if name not in real]


def placeholder_for(device: str, kind: str, placeholders: list[Sensor]) -> Sensor | None:
    """The placeholder that a device's name shows it to be: `fridge` for "Fridge door"."""
    fitting = [s for s in placeholders if s.kind == kind and is_named_in(device, s)]
    return max(fitting, key=lambda sensor: len(sensor.name), default=None)


def is_named_in(device: str, sensor: Sensor) -> bool:
    """Whether a device's name shows it to be this sensor."""
    if sensor.kind in ("motion", "climate") and sensor.room:
        is_same_room = room_in(device, [sensor.room]) == sensor.room
        return is_same_room and role_in(device, sensor.kind) == sensor.role
    if sensor.appliance:
        return appliance_in(device) == sensor.appliance
    names = {sensor.name, *(usual_name(sensor.name, language) for language in LANGUAGES)}
    if sensor.name == "front_door":
        names.add("玄関")
    return any(_letters(name) in _letters(device) for name in names)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def rules_that_need(book: Book, without: Home) -> list[str]:
    """The rules of a book that would no longer load in a home that lacks some of its sensors."""
    texts = book.texts["rules"]
    fitting = (name for name in texts if rule_if_it_fits(name, texts[name], book.home))
    return [name for name in fitting if not rule_if_it_fits(name, texts[name], without)]


def starter_names() -> tuple[set[str], set[str]]:
    """The names of the starter home's sensors, and of its rules."""
    home, _ = read_home(starter_text())
    return set(home.sensors), {rule.name for rule in starters_that_fit(home)}


def put_rules_away(folder: Folder, names: list[str], into: str = UNUSED) -> None:
    for name in names:
        rule_writer.remove(folder, name, into=into)


def bring_rules_back(folder: Folder, before: Home) -> None:
    """Switch on the rules that a new sensor makes possible: those put away, and starters.

    A starter that somebody removed stays removed, and the example of a medicine is left out.
    """
    book = open_book(folder)
    home, present = book.home, {*book.rules, *book.set_aside, *removed_files(folder)}
    for path in [p for place in (STOPPED, UNUSED) for p in sorted(folder.rules.glob(f"{place}/*"))]:
        if path.suffix not in (".toml", ".json") or path.stem in present:
            continue
        present.add(path.stem)
        texts = read_rule_texts(path.parent, path.name, folder.rules, language=home.language)
        rule = rule_if_it_fits(path.stem, texts, home)
        if rule and not rule.medicine and not rule_if_it_fits(path.stem, texts, before):
            rule_writer.put_back(folder, path)
    present.update(rule.name for rule in starters_that_fit(before))
    for rule in starters_that_fit(home):
        if rule.name not in present and not rule.medicine:
            copy_starter(folder, rule, home)
