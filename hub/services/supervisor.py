"""The services as children of one command, for where there is no systemd."""

import logging
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import Self

from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.sensors import MAIN_NODE
from hub.services.watcher import Watcher
from hub.store.last_good import load_home

log = logging.getLogger("nudgehub")
SERVICES = ("evaluator", "output", "sensors")
# glibc would give each of the page's 32 threads a heap of its own, and each heap would keep the
# room of its largest answer: 30 MiB in all. The systemd units set this too.
ENVIRONMENT = {"MALLOC_ARENA_MAX": "1"}
STOP_S = 8
SHORTEST_PAUSE_S = 1
LONGEST_PAUSE_S = 30


@dataclass
class _Child:
    """The process of one service."""

    process: "subprocess.Popen[bytes]"
    started_at: float
    pause_s: float  # If it dies, it is not started again until this long after `started_at`.


class Supervisor:
    """Runs one board's services for the length of a `with`. Call `tend` often meanwhile."""

    def __init__(self, folder: Folder, simulate: bool = False, node: str = MAIN_NODE) -> None:
        self._folder = folder
        self._on_main_board = node == MAIN_NODE
        self._command = [sys.executable, "-P", "-m", "hub", "--home", str(folder.root), "run"]
        self._flags = ["--node", node]
        if simulate:
            self._flags.append("--simulate")
        self._children: dict[str, _Child] = {}
        self._must_check_microphone = True

    def __enter__(self) -> Self:
        for service in SERVICES:
            if self._on_main_board or service != "evaluator":
                self._start(service)
        self._watcher = Watcher(self._folder, self._note_edit, rules=False)
        return self

    def __exit__(self, *_: object) -> None:
        """Ask every service to stop, and kill those that have not after STOP_S."""
        self._watcher.close()
        processes = [child.process for child in self._children.values()]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + STOP_S
        for process in processes:
            try:
                process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def tend(self) -> None:
        """Restart each service that has died, with longer pauses if it keeps dying."""
        if self._on_main_board and self._must_check_microphone:
            self._follow_microphone()
        for service, child in self._children.items():
            age_s = time.monotonic() - child.started_at
            exit_code = child.process.poll()
            if exit_code is None or age_s < child.pause_s:
                continue
            log.warning("%s ended with code %d; starting it again", service, exit_code)
            if age_s > 2 * LONGEST_PAUSE_S:
                self._start(service)
            else:
                self._start(service, pause_s=min(2 * child.pause_s, LONGEST_PAUSE_S))

    def _follow_microphone(self) -> None:
        """Start the listener if home.toml has [microphone]. If not, the listener ends by itself."""
        self._must_check_microphone = False
        try:
            wanted = load_home(self._folder).microphone
        except Mistake:
            return  # The evaluator reports it.
        listener = self._children.get("listener")
        if wanted and not listener:
            self._start("listener")
        elif listener and not wanted:
            if listener.process.poll() is None:
                self._must_check_microphone = True  # Look again, until it has ended.
            else:
                del self._children["listener"]

    def _note_edit(self) -> None:
        """Called from the watcher's thread when home.toml has been saved."""
        self._must_check_microphone = True

    def _start(self, service: str, pause_s: float = SHORTEST_PAUSE_S) -> None:
        """Start `nudgehub run SERVICE` as a child process."""
        process = subprocess.Popen(
            [*self._command, service, *self._flags],
            stdin=subprocess.DEVNULL,
            env=os.environ | ENVIRONMENT | {"NUDGEHUB_CHILD": str(os.getpid())},
        )
        self._children[service] = _Child(process, time.monotonic(), pause_s)
