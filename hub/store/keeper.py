"""Decides when the evaluator's state and history go to disk, and carries on if they cannot."""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import inf

from hub.core.engine import Engine
from hub.core.ledger import Docs, Haste
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.store import last_good
from hub.store.blackboard import Blackboard
from hub.store.history import History
from hub.store.journal import Disk

# NOW waits an instant, so that the nudge is through the broker before we take the processor.
WAIT_S = {Haste.NONE: inf, Haste.SOMETIME: 60.0, Haste.SOON: 5.0, Haste.NOW: 0.005}
HISTORY_BATCH_S, HISTORY_BATCH = 60, 2000
CHECKPOINT_EVERY_S = 6 * 3600
REST_S, RETRY_S, STALLED_S = 0.05, 10, 60
Work = Callable[[], object]


class Keeper:
    """An SD card can stall for seconds, so a thread does the writing and no warning waits for it.

    `post` runs a function back in the evaluator's own thread.
    """

    def __init__(self, folder: Folder, post: Callable[[Work], object]) -> None:
        self._folder, self._post = folder, post
        self._lock = _lock(folder)
        self.blackboard = Blackboard(Disk(folder.state))
        self.history = History(folder)
        self.news = [self.blackboard.damage] if self.blackboard.damage else []  # Not yet told.
        self._damage = list(self.news)
        self._failures: dict[str, str] = {}
        self._writer = ThreadPoolExecutor(1, "writer")
        self._writing: dict[str, float] = {}  # What is being written, and since when.
        self._after: dict[str, list[Work]] = {"state": [], "history": []}  # For the next write.
        self._commit_at = self._history_at = self._checkpoint_at = inf
        self._rest_until = 0.0
        self._texts: last_good.Texts | None = None  # If they are still to be kept.
        self._forget_before: float | None = None

    @property
    def problems(self) -> list[str]:
        return self._damage + list(self._failures.values())[:1]

    @property
    def failing(self) -> bool:
        return "state" in self._failures

    @property
    def commit_at(self) -> float:
        return inf if "state" in self._writing else self._commit_at

    def plan(self, haste: Haste, now: float) -> None:
        self._commit_at = min(self._commit_at, max(now + WAIT_S[haste], self._rest_until))

    def docs(self, engine: Engine) -> Docs:
        """The whole state as it is now, whether or not the disk has it yet."""
        self.plan(engine.ledger.haste, time.monotonic())
        self.blackboard.update(engine.take_changes())
        return self.blackboard.docs()

    def commit(self, engine: Engine, then: Work) -> None:
        """`then` runs once the state is on the disk, or has failed to get there."""
        self._after["state"].append(then)
        if "state" in self._writing:
            self._commit_at = 0
            return
        began = time.monotonic()
        self.blackboard.update(engine.take_changes())
        self._write("state", self.blackboard.prepare())
        self._commit_at, self._rest_until = inf, began + REST_S

    def checkpoint(self, engine: Engine) -> None:
        """After a start, an edit or a clock jump, so that `why` never replays across one."""
        self.history.checkpoint(engine.scene.wall, engine.book.texts, self.docs(engine))
        self._texts, self._history_at = engine.book.texts, 0
        self._checkpoint_at = time.monotonic() + CHECKPOINT_EVERY_S

    def chores(self, engine: Engine, *, clock_trusted: bool) -> None:
        """Once a tick."""
        now = time.monotonic()
        if now >= self._checkpoint_at:
            self.checkpoint(engine)
        self._forget_before = (
            engine.scene.wall - engine.book.home.keep_history if clock_trusted else None
        )
        full = len(self.history) >= HISTORY_BATCH and "history" not in self._failures
        if now >= self._history_at or full:
            self.flush_history()
        for what, since in self._writing.items():
            if now - since > STALLED_S:
                self._failed(what, OSError("it does not answer"))
        self.plan(Haste.SOMETIME, now)  # So that a crash leaves a recent sign of life.

    def flush_history(self, then: Work = lambda: None) -> None:
        self._after["history"].append(then)
        if "history" not in self._writing:
            self._history_at = time.monotonic() + HISTORY_BATCH_S
            self._write("history", partial(self._write_history, self._texts))

    def close(self, engine: Engine | None) -> None:
        """Waits for the last writes. `engine` is None if it never started."""
        self._writer.submit(lambda: None).result()
        if engine:
            self.blackboard.update(engine.take_changes())
            self._writer.submit(self.blackboard.prepare())
        self._writer.submit(self._write_history, self._texts)
        self._writer.submit(self.history.close)
        self._writer.shutdown()
        if self._lock is not None:
            os.close(self._lock)

    def _write_history(self, texts: last_good.Texts | None) -> None:
        if texts and last_good.read(self._folder) != texts:
            last_good.write(self._folder, texts)
        if texts is self._texts:
            self._texts = None
        if damage := self.history.flush(self._forget_before):
            self.news.append(damage)
            self._damage, self._checkpoint_at = [*self._damage[-2:], damage], 0

    def _write(self, what: str, work: Work) -> None:
        waiting, self._after[what] = self._after[what], []
        self._writing[what] = time.monotonic()

        def finish(error: BaseException | None) -> None:
            del self._writing[what]
            if error:
                self._failed(what, error)
            else:
                self._succeeded(what)
            if error and what == "state":
                self._commit_at = self._rest_until = time.monotonic() + RETRY_S
            for then in waiting:
                then()
            if what == "history" and self._after[what]:
                self.flush_history()

        job = self._writer.submit(work)
        job.add_done_callback(lambda _: self._post(partial(finish, job.exception())))

    def _failed(self, what: str, error: BaseException) -> None:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        text = (
            f"Cannot write to {self._folder.state}: {cause}. Nudges go on from memory, but a "
            "restart would forget what has happened since. Free some space, or check the card."
        )
        if not self._failures:
            self.news.append(text)
        self._failures.setdefault(what, text)

    def _succeeded(self, what: str) -> None:
        if self._failures.pop(what, None) and not self._failures:
            self.news.append("The disk can be written to again, and everything is saved.")


def _lock(folder: Folder) -> int | None:
    """Two evaluators would each say everything, and spoil each other's files."""
    handle = None
    with contextlib.suppress(OSError):  # On a read-only disk we run from memory.
        folder.state.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder.state / "evaluator.lock", os.O_CREAT | os.O_RDONLY, 0o666)
    try:
        if handle is not None:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Mistake(
            f"An evaluator is already running for {folder.root}. See `nudgehub status`."
        ) from None
    return handle
