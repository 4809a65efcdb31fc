"""Commands given while no hub was running, kept for its next start."""

import contextlib
import json
import time
from collections.abc import Iterator
from typing import Any

from hub.home.folder import Folder, write_whole
from hub.home.problems import Mistake

FORMAT = 1
MAX_WAITING = 200


def leave(folder: Folder, command: dict[str, Any]) -> None:
    place = folder.state / "inbox"
    if len(list(place.glob("*.json"))) >= MAX_WAITING:
        raise Mistake(f"{MAX_WAITING} commands are waiting already. Start the hub first.")
    write_whole(place / f"{time.time_ns()}.json", json.dumps({"format": FORMAT} | command))


def collect(folder: Folder) -> Iterator[bytes]:
    """Each is removed only once the caller asks for the next, having saved its effect."""
    for path in sorted((folder.state / "inbox").glob("*.json")):
        with contextlib.suppress(OSError):
            yield path.read_bytes()
            path.unlink()
