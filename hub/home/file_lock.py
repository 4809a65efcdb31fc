"""A lock between processes, for files that both a service and a command may change."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hub.home.problems import Mistake

WAIT_S = 5


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock on an existing folder, or on a lock file that is made if it is missing.

    Raises Mistake if another program keeps it for too long.
    """
    # Read-only is enough to lock it, whichever user made it.
    handle = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDONLY | os.O_CREAT, 0o664)
    try:
        deadline = time.monotonic() + WAIT_S
        while not _try_to_lock(handle):
            if time.monotonic() > deadline:
                raise Mistake(f"{path}: another program is changing it. Try again.")
            time.sleep(0.02)
        yield
    finally:
        os.close(handle)


def _try_to_lock(handle: int) -> bool:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
