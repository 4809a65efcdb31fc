"""Keeps one driver going in its own thread, and passes on changes and heartbeats."""

import contextlib
import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from drivers.driver import Driver, Fault, Misread, Reading

MIN_TRIES = 3
FIRST_RETRY_S, LAST_RETRY_S = 1.0, 30.0


class Runner:
    """`report(reading, changed)` is called from the runner's thread, and must only enqueue."""

    def __init__(
        self, driver: Driver, report: Callable[[Reading, bool], object], heartbeat_s: float
    ) -> None:
        self.driver, self._report, self._heartbeat_s = driver, report, heartbeat_s
        self.dropped = 0
        self.tap: Callable[[Reading], object] | None = None  # Is given every reading.
        self._stepped_at = time.monotonic()
        self._sent: dict[str, Reading] = {}
        self._open = self._stopping = False
        self._misreads, self._misread_since = 0, 0.0
        self._retry_s = FIRST_RETRY_S
        self._thread = threading.Thread(target=self._run, name="sensor", daemon=True)

    @property
    def silent_s(self) -> float:
        """Since its last round. Over LAST_RETRY_S or so, a call into the hardware has hung."""
        return time.monotonic() - self._stepped_at

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self.driver.poll_now.set()

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def report_anew(self) -> None:
        """Have the next reading reported, whether or not it has changed."""
        self._sent = {}

    def step(self) -> float:
        """One round. Gives the time to rest before the next."""
        try:
            if not self._open:
                self.driver.open()
                self._open = True
            readings = self.driver.read()
            if not all(r.value is None or math.isfinite(r.value) for r in readings):
                raise Misread("it gives values that are not numbers. Check its wiring.")
        except Misread as misread:
            return self._misread(misread)
        except Fault as fault:
            return self._fail(str(fault))
        except Exception as error:  # The libraries raise what they like; the rest must run on.
            return self._fail(f"its driver failed ({type(error).__name__}: {error}).")
        if readings:
            self._misreads, self._retry_s = 0, FIRST_RETRY_S
        for reading in readings:
            self._offer(reading, self.driver.rest_s)
        return self.driver.rest_s

    def _run(self) -> None:
        while not self._stopping:
            rest_s = self.step()
            self._stepped_at = time.monotonic()
            self.driver.poll_now.wait(rest_s)
            self.driver.poll_now.clear()
        self._close()

    def _misread(self, misread: Misread) -> float:
        now = time.monotonic()
        self.dropped += 1
        self._misreads += 1
        if self._misreads == 1:
            self._misread_since = now
        if self._misreads < MIN_TRIES or now - self._misread_since < self.driver.patience_s:
            return self.driver.rest_s
        self._misreads = 0
        return self._fail(str(misread))

    def _fail(self, reason: str) -> float:
        self._close()
        rest_s, self._retry_s = self._retry_s, min(2 * self._retry_s, LAST_RETRY_S)
        for part in self.driver.parts:
            self._offer(Reading(None, time.monotonic(), part, {"reason": reason}), rest_s)
        return rest_s

    def _close(self) -> None:
        self._open = False
        with contextlib.suppress(Exception):  # What is broken may not close either.
            self.driver.close()

    def _offer(self, reading: Reading, rest_s: float) -> None:
        if tap := self.tap:
            tap(reading)
        before = self._sent.get(reading.part)
        if before is None:
            changed = True
        elif before.value is None or reading.value is None:
            changed = before.value is not reading.value
        else:
            changed = self.driver.differs(before, reading)
        if before and not changed and reading.at + rest_s - before.at <= self._heartbeat_s:
            return
        self._sent[reading.part] = reading
        if self.dropped:
            reading = replace(reading, notes={**reading.notes, "dropped": self.dropped})
        self._report(reading, changed)
