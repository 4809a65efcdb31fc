"""Has the hub take whoever runs setup for a visitor, who may open the pillbox only to fill it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hub.home.problems import Mistake
from hub.messages.commands import SETUP_VISIT, Command
from hub.setup.session import Session

LASTS_S = 600
RENEW_S = LASTS_S / 2
RETRY_S = 2  # While no hub is running.
FORGOTTEN_S = 3600  # With nothing answered for this long, the person has gone.


@contextmanager
def as_a_visitor(session: Session) -> Iterator[None]:
    """If setup is broken off the box may still be open, so the visit is left to run out."""
    is_over = threading.Event()

    def keep_telling(was_told: bool) -> None:
        while not is_over.wait(RENEW_S if was_told else RETRY_S):
            is_there = time.monotonic() - session.console.answered_at < FORGOTTEN_S
            was_told = is_there and _tell(session, LASTS_S)

    thread = threading.Thread(target=keep_telling, args=(_tell(session, LASTS_S),), daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join(RETRY_S)  # Ctrl-C must not wait on a hub that is slow to answer.
    _tell(session, None)


def _tell(session: Session, seconds: int | None) -> bool:
    """Tell the hub how long the visit has left. Returns whether it heard."""
    with suppress(Mistake):  # The step itself tells of a mistake in home.toml.
        if session.has_home and session.hub.has_ever_run and session.hub.view():
            command = Command("flag", flag=SETUP_VISIT, on=bool(seconds), seconds=seconds)
            return session.hub.command(command).ok
    return False
