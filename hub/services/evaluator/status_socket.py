"""Answers `nudgehub status` on this machine, which then need not load the hub's own code."""

import contextlib
import queue
import threading
from collections.abc import Callable
from pathlib import Path

from hub.home.sockets import STATUS, listen_at, stop_listening

WAIT_S = 1


class StatusSocket:
    """A Unix socket that sends the evaluator's status to whoever connects.

    `status` is called through `post`, in the evaluator's thread. If its answer is slow or empty,
    the command asks over the bus.
    """

    def __init__(
        self,
        state: Path,
        post: Callable[[Callable[[], object]], object],
        status: Callable[[], bytes],
    ) -> None:
        self._path, self._post, self._status = state / STATUS, post, status
        self._socket = listen_at(self._path)
        threading.Thread(target=self._serve, name="status", daemon=True).start()

    def close(self) -> None:
        stop_listening(self._socket, self._path)

    def _serve(self) -> None:
        """The thread's loop: send the status to each caller, until the socket is closed."""
        with contextlib.suppress(OSError):  # The socket has been closed.
            while True:
                caller, _ = self._socket.accept()
                with caller, contextlib.suppress(OSError, queue.Empty):
                    caller.settimeout(WAIT_S)
                    caller.sendall(self._answer())

    def _answer(self) -> bytes:
        """Get the status from the evaluator's thread. Raises queue.Empty if that takes too long."""
        answers = queue.SimpleQueue[bytes]()
        self._post(lambda: answers.put(self._status()))
        return answers.get(timeout=WAIT_S)
