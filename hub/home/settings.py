"""Reads the text of home.toml into a Home, and lists its mistakes."""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, tzinfo
from typing import Any, TypeVar

from hub.home import keys
from hub.home.calendars import Calendar, read_calendar
from hub.home.document import Document
from hub.home.microphone import Microphone
from hub.home.model import ACTIVITIES, MEALS, Broker, DayParts, Home, Page, read_zone
from hub.home.outputs import BUILT_IN, Model, Output, output_kind, read_output
from hub.home.problems import Mistake, Problem, nearest
from hub.home.redaction import HIDDEN, redact
from hub.home.sensors import Sensor, check_sensors, read_sensor
from hub.home.watch import Watch

FORMAT = 1
T = TypeVar("T", Sensor, Output, Calendar)
# Words that can begin a part of a `when` sentence, or name something else in a timeline.
RESERVED = frozenset(
    {"every", "on", "no", "not", "nobody", "someone", "between", "i", "it", "and", "or", "while"}
    | {"hub", "activity", "weather", *ACTIVITIES, *MEALS}
)


def machine_zone() -> tzinfo:
    """This machine's time zone, from $TZ or /etc/localtime, or else UTC."""
    for name in (os.environ.get("TZ", "").lstrip(":"), os.path.realpath("/etc/localtime")):
        try:
            return read_zone(name.rpartition("zoneinfo/")[2])
        except Mistake:
            continue
    return UTC


def check_format(document: Document) -> None:
    """Take out a file's `version` key, and complain if it is not 1. No key means 1."""
    if str(document.data.pop("version", FORMAT)) != str(FORMAT):
        document.complain(
            ("version",),
            f"this nudgehub reads version {FORMAT}. Upgrade it, or correct the number.",
        )


def read_home(text: str) -> tuple[Home, list[Problem]]:
    """The home, as far as it could be read, and everything that is wrong with the text."""
    document = Document("home.toml", text)
    check_format(document)
    data = document.data
    tables: dict[str, Any] = {
        name: keys.read_table(table, data.get(name, {}), document, (name,))
        for name, table in (("mqtt", Broker), ("page", Page), ("times", DayParts), ("model", Model))
    }
    for name, table in (("microphone", Microphone), ("watch", Watch)):
        given = data.get(name)
        tables[name] = None if given is None else keys.read_table(table, given, document, (name,))
    sensors = _read_named_tables(read_sensor, "sensors", document)
    outputs = {name: output_kind(name)(name, name) for name in BUILT_IN}
    outputs |= _read_named_tables(read_output, "outputs", document)
    tables["calendars"] = _read_named_tables(read_calendar, "calendars", document)
    home = keys.read_table(Home, data, document, (), sensors=sensors, outputs=outputs, **tables)
    if "timezone" not in data:
        home = replace(home, timezone=machine_zone())
    if "notices_to" not in data:
        home = replace(home, notices_to=tuple(dict.fromkeys((*home.notices_to, *home.carers))))
    check_sensors(sensors, document)
    _check_name_clashes(home, document)
    _check_named_outputs(home, document)
    _check_broker(home.mqtt, document)
    _check_place(home, document)
    return home, sorted(document.problems, key=lambda problem: problem.line or 0)


def _read_named_tables(
    read: Callable[[str, object, Document], T], section: str, document: Document
) -> dict[str, T]:
    """Read each [SECTION.NAME] table with `read`, and return the results by name."""
    given = document.data.get(section, {})
    if not isinstance(given, dict):
        document.complain((section,), f"write one table for each, headed [{section}.NAME].")
        return {}
    found = {}
    for name, values in given.items():
        path = (section, name)
        try:
            keys.name(name)
        except Mistake as mistake:
            document.complain((section, redact(name)), str(mistake))
            continue
        found[name] = read(name, values, document)
        kindless = section == "calendars" or (section == "outputs" and name in BUILT_IN)
        if isinstance(values, dict) and values.get("kind") is None and not kindless:
            example = "contact" if section == "sensors" else "webhook"
            document.complain(path, f'it has no kind. Add one, like kind = "{example}".')
    return found


def _check_name_clashes(home: Home, document: Document) -> None:
    """Complain of a sensor, calendar or flag whose name already means something in a rule."""
    for name in RESERVED.intersection(home.sensors):
        document.complain(("sensors", name), "rules use this word. Give the sensor another name.")
    for name in home.calendars.keys() & {*RESERVED, *home.sensors, *home.flags}:
        document.complain(("calendars", name), f"the name {name} is taken. Pick another.")
    for flag in home.flags:
        if flag in RESERVED or flag in home.sensors:
            document.complain(("flags",), f"the name {flag} is taken. Pick another.")


def _check_named_outputs(home: Home, document: Document) -> None:
    """Complain if `notices_to` or the microphone names an output that does not exist."""
    for name in home.notices_to:
        if name not in home.outputs:
            text = f"there is no output {name}. {nearest(name, home.outputs)}"
            document.complain(("notices_to",), text)
    speakers = [name for name, output in home.outputs.items() if output.kind == "speaker"]
    if home.microphone and (name := home.microphone.speaker) not in speakers:
        text = f"there is no speaker {name}. {nearest(name, speakers)}"
        document.complain(("microphone", "speaker"), text)


def _check_broker(broker: Broker, document: Document) -> None:
    """Complain of a `host` that is a whole address, and of a `ca_file` that cannot be loaded."""
    if HIDDEN in broker.host:
        # Only a warning, so that the rest of the file still loads.
        text = 'this is a whole address. Give only the machine, like "nas.local".'
        document.complain(("mqtt", "host"), text, warning=True)
    if broker.ca_file:
        import ssl

        try:
            ssl.create_default_context(cafile=broker.ca_file)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            text = f"it cannot be used ({cause}). Give the full path of a PEM certificate."
            document.complain(("mqtt", "ca_file"), text)


def _check_place(home: Home, document: Document) -> None:
    """Complain of half a pair of coordinates, and of `weather` without any."""
    given = [name for name in ("latitude", "longitude") if name in document.data]
    if len(given) == 1:
        document.complain((given[0],), "a place needs both latitude and longitude. Add the other.")
    if home.weather and not given:
        document.complain(("weather",), "the weather needs a place. Add latitude and longitude.")
