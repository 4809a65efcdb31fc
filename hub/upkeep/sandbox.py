"""Paths in home.toml that work for a person on a Pi, but that its confined services cannot use."""

import os
from collections.abc import Iterator
from pathlib import Path

from hub.home.document import Document, KeyPath
from hub.home.folder import APPLIANCE_HOME, APPLIANCE_STATE, Folder
from hub.home.model import Home
from hub.home.problems import Problem
from hub.outputs.speech.settings import SpeakerSettings

# As the units in systemd/ have them.
HIDDEN = ("/home", "/root", "/run/user", "/tmp")
FOR_BACKUPS = ("/mnt", "/media", "/srv", APPLIANCE_STATE)
UNIT_FOLDER = Path("/etc/systemd/system")


def paths_out_of_reach(folder: Folder, home: Home) -> list[Problem]:
    """For `check`. There are none on a laptop, or once someone has changed a unit's limits."""
    if folder.root != APPLIANCE_HOME or any(UNIT_FOLDER.glob("nudgehub-*.service.d")):
        return []
    document, root = Document("home.toml", folder.settings_text()), folder.root
    known = len(document.problems)  # Those of its syntax, which `check` has already.

    def is_under(name: str, places: tuple[str | Path, ...]) -> bool:
        return any(map((root / os.path.expanduser(name)).resolve().is_relative_to, places))

    for key, name in _files_read(home):
        if name and is_under(name, HIDDEN):
            document.complain(key, f"the services cannot see this file. Move it into {root}.")
    if home.backup_to and not is_under(home.backup_to, FOR_BACKUPS):
        text = "the backup may not write there. Name a folder under /mnt, /media or /srv."
        document.complain(("backup_to",), text)
    return document.problems[known:]


def _files_read(home: Home) -> Iterator[tuple[KeyPath, str | None]]:
    yield ("mqtt", "ca_file"), home.mqtt.ca_file
    for name, calendar in home.calendars.items():
        yield ("calendars", name, "file"), calendar.file
    for name, output in home.outputs.items():
        if isinstance(output, SpeakerSettings):
            yield ("outputs", name, "voice"), output.voice
