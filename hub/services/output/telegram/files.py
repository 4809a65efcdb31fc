"""The files that a carer can ask for. `nudgehub` makes them, in a process of its own."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hub.home.child_process import python_command
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.messages.commands import MOST_DAYS, FileKind
from hub.outputs.telegram import FILE_PREFIX
from hub.outputs.telegram.bot import MAX_FILE_BYTES

USUAL_DAYS = 30
MAKE_S = 600
SCRATCH_PREFIX = f".{FILE_PREFIX}files-"  # In the state folder, since /tmp is small and in memory.


class TooLarge(Exception):
    """The file is more than Telegram takes from a bot."""


def days_in(text: str) -> int | None:
    """The number of days that follows /doses, if any does."""
    number = re.search(r"[0-9]{1,6}", text)
    return min(int(number[0]), MOST_DAYS) if number else None


@contextmanager
def made(kind: FileKind, days: int, folder: Folder) -> Iterator[list[Path]]:
    """Make the files, and delete them when the `with` block ends. Raises Mistake or TooLarge."""
    today = time.strftime("%Y-%m-%d")
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=folder.state) as scratch:
        if kind == "backup":
            paths = [Path(scratch, f"nudgehub-{today}.zip")]
            _run(folder, Path(os.devnull), "backup", paths[0], "--no-secrets")
        else:
            paths = [Path(scratch, f"doses-{today}.{ending}") for ending in ("html", "csv")]
            for path in paths:
                _run(folder, path, "doses", "--last", f"{days}d", f"--{path.suffix[1:]}")
        if any(path.stat().st_size > MAX_FILE_BYTES for path in paths):
            raise TooLarge
        yield paths


def remove_leftovers(folder: Folder) -> None:
    """Delete the files that were being made when the hub last stopped."""
    for scratch in folder.state.glob(f"{SCRATCH_PREFIX}*"):
        shutil.rmtree(scratch, ignore_errors=True)


def _run(folder: Folder, printed_to: Path, *words: object) -> None:
    command = python_command("hub", "--home", folder.root, *words)
    environment = os.environ | {"STATE_DIRECTORY": str(folder.state)}
    try:
        with printed_to.open("wb") as file:
            done = subprocess.run(
                command, stdout=file, stderr=subprocess.PIPE, env=environment, timeout=MAKE_S
            )
    except subprocess.TimeoutExpired:
        raise Mistake(f"`nudgehub {words[0]}` took over {MAKE_S} s.") from None
    if done.returncode:
        raise Mistake(done.stderr.decode(errors="replace")[-300:].strip())
