"""Asks the small model of the extra `reader`. It runs in a child process, started when needed."""

import atexit
import logging
import threading
from pathlib import Path

from hub.authoring.model.files import EXTRA, MODEL_FOLDER, PIECES
from hub.home.child_process import ChildProcess, python_command
from hub.home.extras import add_command, extras_folder
from hub.home.sharing import (
    LARGE_MODEL,
    LOW_MEMORY_ENVIRONMENT,
    is_small_board,
    prepare_turns,
    turn_at,
)

log = logging.getLogger("nudgehub")
TIMEOUT_S = 60
WAIT_FOR_MEMORY_S = 20


class SmallReader:
    def __init__(self) -> None:
        self._child: ChildProcess | None = None
        self._lock = threading.Lock()
        atexit.register(self.stop)

    def meanings(self, prompts: list[str], state: Path) -> list[tuple[str, float]]:
        """The likeliest meanings of each prompt, with their odds. None, with no model to ask.

        On a small board, the model has the memory only for this call, in turn with the speech
        recogniser and Piper. `state` is the folder that has their lock.
        """
        folder = extras_folder() / EXTRA
        if not (folder / MODEL_FOLDER / PIECES).exists():
            return []
        shares = is_small_board()
        prepare_turns(state, shares)
        with self._lock, turn_at(state if shares else None, LARGE_MODEL, WAIT_FOR_MEMORY_S) as free:
            found = self._ask(prompts, folder) if free else []
            if shares:
                self.stop()
        return found

    def _ask(self, prompts: list[str], folder: Path) -> list[tuple[str, float]]:
        is_fresh = self._child is None
        try:
            if self._child is None:
                command = python_command("hub.authoring.model.worker", folder)
                self._child = ChildProcess(command, extra_environment=LOW_MEMORY_ENVIRONMENT)
            self._child.send({"prompts": prompts})
            return [(line, odds) for line, odds in self._child.receive(TIMEOUT_S)["meanings"]]
        except OSError as error:
            self.stop()
            if not is_fresh:  # It had ended for being idle.
                return self._ask(prompts, folder)
            log.warning("The reader's model failed (%s). Run: %s", error, add_command(EXTRA))
            return []

    def stop(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None


SMALL_READER = SmallReader()
