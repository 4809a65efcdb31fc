"""The [calendars.NAME] tables of home.toml."""

import re
from dataclasses import dataclass

from hub.home import keys
from hub.home.document import Document
from hub.home.keys import key


def read_address(value: object) -> str:
    """A calendar's web address, with webcal:// turned into https://."""
    return keys.url(re.sub(r"(?i)^webcals?://", "https://", keys.text(value)))


@dataclass(frozen=True, slots=True)
class Calendar:
    """One calendar, at either a `url` or a `file`."""

    name: str
    url: str | None = key(read_address, secret=True)
    file: str | None = key(keys.text)  # Relative to the home folder.


def read_calendar(name: str, given: object, document: Document) -> Calendar:
    """Read one [calendars.NAME] table. Its mistakes go to the document."""
    path = ("calendars", name)
    if isinstance(given, dict) and len(given.keys() & {"url", "file"}) != 1:
        document.complain(path, 'give either url = "https://…" or file = "diary.ics".')
    return keys.read_table(Calendar, given, document, path, {"name": name})
