"""Has a closed window, a dropped SSH line or SIGTERM stop setup as Ctrl-C does."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hub.setup.console import Console


@contextmanager
def stopped_like_ctrl_c(console: Console) -> Iterator[None]:
    """Setup can then end its test, correct the sheet and tell the carers. It asks nothing more."""

    def stop(number: int, _: object) -> None:
        is_ending = console.is_deserted
        console.is_deserted = True
        if number == signal.SIGHUP:
            _write_to_nowhere()
            # A read from the dead terminal may have failed first, and that tidying up must finish.
            is_ending = is_ending or sys.exc_info()[1] is not None
        if not is_ending:
            raise KeyboardInterrupt

    before = {number: signal.signal(number, stop) for number in (signal.SIGHUP, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _write_to_nowhere() -> None:
    with open(os.devnull, "wb") as nowhere:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())
