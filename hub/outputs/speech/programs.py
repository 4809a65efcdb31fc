"""Speech engines and players run as programs of their own, since any of them can hang."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from hub.home.child_process import ChildProcess
from hub.outputs.delivery import Failure, one_line

UNHURRIED_NICENESS = 15
_running: set[ChildProcess] = set()


def run(
    name: str, command: Sequence[str], data: bytes, timeout_s: float, *, hurry: bool = True
) -> str | None:
    """Feed `data` to a program. Returns None if it succeeds, else its last line of error output.

    Without `hurry` it runs at a low priority. Raises Failure if it hangs.
    """
    try:
        child = ChildProcess(command, sends_messages=False)
    except OSError as error:
        return error.strerror or "it cannot be started"
    _running.add(child)
    try:
        if not hurry:
            child.lower_priority(UNHURRIED_NICENESS)
        status, error_output = child.run_to_end(data, timeout_s)
    except TimeoutError:
        raise Failure(f"{name} hung, and was stopped after {timeout_s:.0f} s.") from None
    finally:
        _running.discard(child)
        child.stop()
    if status == 0:
        return None
    last_line = error_output.strip().rpartition("\n")[2]
    return one_line(last_line)[:200] or f"it ended with status {status}"


def kill_all() -> None:
    """End every engine and player that is running, whichever thread started it."""
    for child in list(_running):
        child.kill()


@contextlib.contextmanager
def scratch_wav() -> Iterator[Path]:
    """A path for a temporary WAV file, in memory if possible: a full disk must not stop speech."""
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    try:
        with tempfile.TemporaryDirectory(prefix="nudgehub-", dir=memory) as folder:
            yield Path(folder, "speech.wav")
    except OSError as error:
        raise Failure(
            f"Speech needs a temporary file ({error.strerror}). Free some space."
        ) from None
