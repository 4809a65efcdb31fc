"""Starts a helper program, talks to it through pipes, and stops it.

The assistant, the speech recogniser, the speech engines and the Python triggers each run in a
process of their own, because they are large or may hang. `ChildProcess` is the parent's end of the
pipes, and `ParentPipe` is the child's. Each message is one JSON object on one line. Nothing is
unpickled, since one of the children runs the user's code.
"""

import contextlib
import json
import os
import select
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

Message = dict[str, Any]

MAX_MESSAGE_BYTES = 32 * 1024 * 1024
MAX_ERROR_BYTES = 4096
READ_BYTES = 64 * 1024  # All that a pipe holds.
STOP_WAIT_S = 5  # A killed process ends at once, unless it is waiting for a dead disk or device.


def python_command(module: str, *arguments: object) -> list[str]:
    """The command that runs one of our modules. -P keeps the working folder off its import path."""
    return [sys.executable, "-P", "-m", module, *map(str, arguments)]


class Exit(NamedTuple):
    """How a program ended."""

    status: int
    error_output: str  # The end of what it wrote to standard error.


class ChildProcess:
    """A running child. No method waits without a limit, whatever the child does.

        child = ChildProcess(python_command("hub.some.module"))
        child.send({"text": "Hello"})
        reply = child.receive(timeout_s=10)
        child.stop()

    Every failure is an OSError: TimeoutError if the child hangs, and ChildProcessError if it ends
    or sends something that is not a message. Call `stop` after a failure too. Only `kill` may be
    called while another thread is using the child.

    A program that sends no messages, such as aplay, is started with `sends_messages=False` and
    given its input by `run_to_end`.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        extra_environment: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
        sends_messages: bool = True,
    ) -> None:
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if sends_messages else subprocess.DEVNULL,
            stderr=None if sends_messages else subprocess.PIPE,
            env={**os.environ, **extra_environment} if extra_environment else None,
            pass_fds=pass_fds,
        )
        from_child = self._process.stdout or self._process.stderr
        assert self._process.stdin and from_child
        self._to_child = self._process.stdin
        self._from_child = from_child
        os.set_blocking(self._to_child.fileno(), False)
        self._unsent = bytearray()
        self._received = bytearray()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def lower_priority(self, niceness: int) -> None:
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, niceness)

    def send(self, message: Mapping[str, object]) -> None:
        """Never waits. What does not fit in the pipe is written during `poll` or `receive`."""
        self._unsent += _encode(message)
        self._write_what_fits()

    def poll(self, wait_s: float = 0) -> Message | None:
        """The child's next message, or None if no whole one has come within `wait_s`."""
        deadline = time.monotonic() + wait_s
        while b"\n" not in self._received:
            if len(self._received) > MAX_MESSAGE_BYTES:
                raise ChildProcessError("the child process sent a message that is too long")
            try:
                data = self._write_and_read(deadline)
            except TimeoutError:
                return None
            if not data:
                raise ChildProcessError("the child process ended")
            self._received += data
        line, _, self._received = self._received.partition(b"\n")
        return _decode(line)

    def receive(self, timeout_s: float) -> Message:
        """The child's next message. Raises TimeoutError if none comes in time."""
        message = self.poll(timeout_s)
        if message is None:
            raise TimeoutError(f"the child process gave no answer within {timeout_s:.0f} s")
        return message

    def run_to_end(self, data: bytes, timeout_s: float) -> Exit:
        """Give a program all of its input, and wait for it to end. Raises TimeoutError if not."""
        deadline = time.monotonic() + timeout_s
        self._unsent += data
        errors = b""
        while more := self._write_and_read(deadline, then_close=True):
            errors = (errors + more)[-MAX_ERROR_BYTES:]
            if time.monotonic() > deadline:
                raise TimeoutError("the child process did not end in time")
        try:
            status = self._process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            raise TimeoutError("the child process did not end in time") from None
        return Exit(status, errors.decode(errors="replace"))

    def kill(self) -> None:
        """End the child from any thread. The thread that uses it sees it end, and calls `stop`."""
        self._process.kill()

    def stop(self) -> None:
        """End the child and close its pipes. It is safe to call this twice."""
        self.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_WAIT_S)
        self._to_child.close()
        self._from_child.close()

    def _write_and_read(self, deadline: float, *, then_close: bool = False) -> bytes:
        """Write unsent input until the child has output, and return that; b"" at its end.

        With `then_close`, the child's input is closed once all of it is written. Raises
        TimeoutError at `deadline`, a monotonic time.
        """
        while True:
            if then_close and not self._unsent:
                self._to_child.close()
            to_write = [self._to_child] if self._unsent else []
            wait_s = max(0, deadline - time.monotonic())
            readable, writable, _ = select.select([self._from_child], to_write, [], wait_s)
            if writable:
                self._write_what_fits()
            if readable:
                return os.read(self._from_child.fileno(), READ_BYTES)
            if not writable:
                raise TimeoutError("the child process did not answer in time")

    def _write_what_fits(self) -> None:
        try:
            written = os.write(self._to_child.fileno(), self._unsent)
        except BlockingIOError:
            return
        except BrokenPipeError:
            # The child has ended. It may have said why first, so let reading find that out.
            written = len(self._unsent)
        del self._unsent[:written]


class ParentPipe:
    """A child's end of the pipes. Iterate over it for the parent's messages, until the parent ends.

    It takes over standard output, so that what a library prints goes to standard error and cannot
    spoil a message.
    """

    def __init__(self) -> None:
        self._to_parent = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)

    def __iter__(self) -> Iterator[Message]:
        while line := sys.stdin.buffer.readline():
            yield _decode(line)

    def send(self, message: Mapping[str, object]) -> None:
        self._to_parent.write(_encode(message))
        self._to_parent.flush()

    def ask(self, question: Mapping[str, object]) -> Message:
        """Send a message and return the parent's reply. Exits if the parent has ended."""
        self.send(question)
        for reply in self:
            return reply
        raise SystemExit


def _encode(message: Mapping[str, object]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _decode(line: bytes | bytearray) -> Message:
    with contextlib.suppress(ValueError, RecursionError):
        message = json.loads(line)
        if isinstance(message, dict):
            return message
    raise ChildProcessError("the other process sent something that is not a message")
