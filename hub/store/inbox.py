"""Commands that were given while no hub was running, kept for its next start.

Each is one file in the state folder's inbox, named after the nanosecond at which it was given.
"""

import contextlib
import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.times import read_duration
from hub.home.versioned_file import DamagedFile, NewerFile, VersionedFile
from hub.messages.codec import Json
from hub.messages.commands import Command, command_json

FORMAT = 1
MAX_WAITING = 200


def leave(folder: Folder, command: Command) -> None:
    """Save a command for the hub to carry out when it next starts."""
    if len(_waiting_files(folder)) >= MAX_WAITING:
        raise Mistake(f"{MAX_WAITING} commands are waiting already. Start the hub first.")
    path = folder.state / "inbox" / f"{time.time_ns()}.json"
    VersionedFile(path, version=FORMAT).write(command_json(command))


def collect(folder: Folder) -> Iterator[tuple[bytes, Callable[[], None]]]:
    """Yield each waiting command's JSON, oldest first, with a function that deletes its file.

    Call that function once the command's effect is saved. A newer release's command is left alone.
    """
    for path in _waiting_files(folder):
        with contextlib.suppress(OSError, NewerFile):
            yield _payload_of(path), partial(_delete, path)


def _waiting_files(folder: Folder) -> list[Path]:
    return sorted((folder.state / "inbox").glob("*.json"))


def _payload_of(path: Path) -> bytes:
    """The command in an inbox file, as if it had just come over the bus."""
    try:
        command = VersionedFile(path, version=FORMAT).read(dict) or {}
    except DamagedFile:
        return path.read_bytes()  # The evaluator refuses it like any bad message, and says why.
    with contextlib.suppress(Mistake, LookupError, ValueError):
        command["for"] = _time_left(command, given_at=int(path.stem) / 1e9)
    return json.dumps(command).encode()


def _time_left(command: Json, given_at: float) -> str:
    """What is left of a command's "for", such as "600 s".

    A pause for an hour ends an hour after it was given, not an hour after the hub's next start.
    """
    waited_s = max(0, time.time() - given_at)
    left_s = max(1, round(read_duration(command["for"]) - waited_s))
    return f"{left_s} s"


def _delete(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
