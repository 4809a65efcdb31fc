"""The hub's end of the process that runs Python triggers. The other end is sandbox.py."""

import mmap
import os
import sys
import tempfile
import time

from hub.home.child_process import ChildProcess
from hub.triggers import sandbox
from hub.triggers.book import Book
from hub.triggers.calls import Call, Standing, Verdicts

# The sandbox's own timers cannot stop a trigger that swallows them, or one deep inside C.
STUCK_S = 2 * sandbox.WALL_S
STARTING_S = 30
NO_TRIGGER_HAS_RUN = bytes(sandbox.PROGRESS.size)


class Worker:
    """Runs a rule book's Python triggers in a child process, one call at a time.

    `send` a call and `poll` for the verdicts, or `run` it and wait. Before each trigger the child
    notes its progress in shared memory, so that a crash or a hang is blamed on the right rule.
    The next call then starts a new child.
    """

    def __init__(self, book: Book) -> None:
        self._scripts = {
            rule.name: (rule.trigger, rule.source) for rule in book.rules.values() if rule.trigger
        }
        self._zone = str(book.home.timezone)
        self._child: ChildProcess | None = None
        self._call: Call | None = None  # The one that awaits its verdicts.
        self._progress_file = _new_progress_file()
        self._progress = mmap.mmap(self._progress_file, sandbox.PROGRESS.size)
        self._progress_at_send = NO_TRIGGER_HAS_RUN
        self._last_progress = NO_TRIGGER_HAS_RUN
        self._last_progress_at = 0.0

    @property
    def busy(self) -> bool:
        return self._call is not None

    def send(self, call: Call) -> None:
        """Ask for the triggers' verdicts, without waiting. Starts the child if there is none."""
        if self._child is None:
            self._child = self._start_child()
        self._call = call
        self._progress_at_send = self._last_progress = self._progress[:]
        self._last_progress_at = time.monotonic()
        self._child.send(call)

    def poll(self, wait_s: float = 0) -> Verdicts | None:
        """The verdicts for the call that was sent, or None while the child is still at work."""
        assert self._child
        try:
            answer = self._child.poll(wait_s)
        except ChildProcessError:
            return self._abandon_call("it crashed its interpreter")
        if answer is not None:
            self._call = None
            return Verdicts(**answer)
        if self._is_stuck():
            return self._abandon_call("it ran for too long")
        return None

    def run(self, call: Call) -> Verdicts:
        """Send a call and wait for its verdicts."""
        self.send(call)
        while (verdicts := self.poll(0.5)) is None:
            pass
        return verdicts

    def close(self) -> None:
        self._stop_child()
        self._progress.close()
        os.close(self._progress_file)

    def _start_child(self) -> ChildProcess:
        self._progress[:] = NO_TRIGGER_HAS_RUN
        command = [sys.executable, "-I", sandbox.__file__, str(self._progress_file)]
        child = ChildProcess(command, pass_fds=[self._progress_file])
        child.send({"scripts": self._scripts, "zone": self._zone})
        return child

    def _is_stuck(self) -> bool:
        """Whether the child has gone too long without beginning another trigger."""
        progress = self._progress[:]
        now = time.monotonic()
        if progress != self._last_progress:
            self._last_progress = progress
            self._last_progress_at = now
        limit_s = STARTING_S if progress == self._progress_at_send else STUCK_S
        return now - self._last_progress_at > limit_s

    def _abandon_call(self, cause: str) -> Verdicts:
        """Stop a crashed or hung child, and give an error to the rule that was running.

        The other rules get no verdict this once; they are asked again at the next tick. If the
        child died between two calls, no rule is at fault and none gets an error.
        """
        call = self._call
        assert call
        progress = self._progress[:]
        self._stop_child()
        results: dict[str, Standing] = {}
        if progress != self._progress_at_send:
            script_number, _ = sandbox.PROGRESS.unpack(progress)
            rule = list(self._scripts)[script_number]
            file, _ = self._scripts[rule]
            results[rule] = {"error": f"{file}: {cause}"}
        elif progress == NO_TRIGGER_HAS_RUN:
            results = {rule: {"error": "Python could not be started"} for rule in call["rules"]}
        return Verdicts(time=call["time"], results=results, shared={})

    def _stop_child(self) -> None:
        if self._child:
            self._child.stop()
        self._child = None
        self._call = None


def _new_progress_file() -> int:
    """The descriptor of a nameless file, which the hub and the child both map into memory."""
    if hasattr(os, "memfd_create"):  # Needs no disk, which may be full.
        descriptor = os.memfd_create("nudgehub-worker")
    else:
        descriptor, path = tempfile.mkstemp()
        os.unlink(path)
    os.ftruncate(descriptor, sandbox.PROGRESS.size)
    return descriptor
