"""Has the hub ignore a connected sensor while setup is waiting for it to be set off."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from hub.services import topics
from hub.services.evaluator.sensor_tests import LONGEST_S
from hub.services.link import OwnConnection
from hub.setup.console import LONGEST_WAIT_S
from hub.setup.session import Session

RENEW_S = 3
LAST_REPORTS_S = 2  # For readings that are still on their way as the test ends.


@dataclass
class Wait:
    """One wait for a sensor. If it was heard, its last reports are still part of the test."""

    was_heard: bool = True


@contextmanager
def ignored_by_hub(session: Session, sensor: str, *, is_pillbox: bool) -> Iterator[Wait]:
    """If the person walks away from the terminal, the sensor counts again after ten minutes."""
    is_over = threading.Event()
    with closing(OwnConnection(session.home.mqtt)) as connection:

        def ask_for(seconds: int, *, is_last: bool = False) -> None:
            request = {"sensor": sensor, "seconds": seconds, "is_pillbox": is_pillbox}
            request["is_last"] = is_last
            # With QoS 0 the broker keeps none for a hub that starts later.
            connection.bus.publish(topics.TESTING, request, qos=0)
            connection.bus.pump(0.05)

        def keep_asking() -> None:
            while not is_over.wait(RENEW_S):
                is_there = time.monotonic() - session.console.answered_at < LONGEST_WAIT_S
                ask_for(LONGEST_S if is_there else 0)

        ask_for(LONGEST_S)
        thread = threading.Thread(target=keep_asking, name="under test", daemon=True)
        thread.start()
        wait, is_finished = Wait(), False
        try:
            yield wait
            is_finished = wait.was_heard
        finally:
            is_over.set()
            thread.join()
            # After a test that failed or was broken off, a call for help in these seconds is real.
            ask_for(LAST_REPORTS_S, is_last=is_finished)
