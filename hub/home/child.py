"""One call in a short-lived process, for work that is large, or may never end.

The memory of its libraries is given back, and a service of a 512 MB board stays small.
For a child that stays, or one that runs the user's code, see child_process.py.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar, cast

from hub.home.problems import Mistake

T = TypeVar("T")


class ChildError(Mistake):
    """The child gave no result. Only the error's type is named: its text might quote a secret."""


def in_child(work: Callable[[], T], timeout_s: int) -> T:
    """Call `work` in a new process, and return its result. Raises ChildError.

    `work` is a function of a module, or a `partial` of one. Its arguments go by a pipe, so no
    list of processes shows them.
    """
    command = [sys.executable, "-P", "-c", f"import {__name__} as c; c.serve({timeout_s + 5})"]
    try:
        done = subprocess.run(
            command, input=pickle.dumps(work), capture_output=True, timeout=timeout_s
        )
    except subprocess.TimeoutExpired:
        raise ChildError(f"it took over {timeout_s} s") from None
    except OSError as error:
        raise ChildError(f"its process cannot be started ({error.strerror})") from None
    if done.returncode:
        raise ChildError(f"its process ended with status {done.returncode}")
    result, error_name = pickle.loads(done.stdout)
    if error_name:
        raise ChildError(f"it met an unexpected {error_name}")
    return cast(T, result)


def serve(lifetime_s: int) -> None:
    """The child's side of `in_child`: run the work, and write back its result or its error."""
    signal.alarm(lifetime_s)  # It ends even if its parent has gone.
    with os.fdopen(os.dup(1), "wb") as reply:
        os.dup2(2, 1)  # What a library prints must not get into the reply.
        try:
            outcome = pickle.load(sys.stdin.buffer)(), ""
        except Exception as error:
            outcome = None, type(error).__name__
        pickle.dump(outcome, reply)
