"""Locks by which the programs of one board take turns at speaking, and at loading a big model.

Each is a lock on a file in the state folder, so the kernel frees it however its holder ends. The
listener and the reader's model make the files. Where there is none, nobody waits for anybody.
"""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator
from pathlib import Path

SPEAKING = "speaking.lock"  # Shared by all that play speech.
LARGE_MODEL = "large-model.lock"  # On a small board: one of Piper, recogniser and reader.
SMALL_BOARD_BYTES = 700 * 1024 * 1024  # Between what Linux reports for 512 MB and for 1 GB.
# For a child process that loads a large model.
LOW_MEMORY_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": "131072",  # Or glibc keeps the room that the longest input needed.
}


def board_bytes() -> int:
    """The memory that programs can use, which is less than the board's nominal size."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def is_small_board() -> bool:
    """Whether this machine has less than 1 GB of memory."""
    return board_bytes() < SMALL_BOARD_BYTES


def prepare_turns(state: Path, is_small: bool) -> None:
    """Have the large models take turns on a small board, and on no other."""
    with contextlib.suppress(OSError):
        if is_small:
            (state / LARGE_MODEL).touch()
        else:  # The SD card may have moved to a larger board.
            (state / LARGE_MODEL).unlink(missing_ok=True)


@contextlib.contextmanager
def turn_at(state: Path | None, name: str, wait_s: float, *, alone: bool = True) -> Iterator[bool]:
    """Hold the lock `name` for a `with` block. Yields whether it was got within `wait_s`.

    Unless `alone`, the lock is shared. It counts as got if its file does not exist.
    """
    with contextlib.ExitStack() as stack:
        handle = None
        with contextlib.suppress(OSError):
            handle = stack.enter_context((state / name).open("rb")) if state else None
        yield handle is None or _lock(handle.fileno(), wait_s, alone)


def _lock(handle: int, wait_s: float, alone: bool) -> bool:
    """Try to lock an open file for up to `wait_s`, and return whether that worked."""
    deadline = time.monotonic() + wait_s
    while True:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(handle, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.02)
