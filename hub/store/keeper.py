"""Decides when the evaluator's state and history go to disk, and carries on if they cannot."""

import contextlib
import fcntl
import os
import time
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
RETRY_S = 10


class Keeper:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._lock = _lock(folder)
        self._blackboard = Blackboard(Disk(folder.state))
        self.history = History(folder)
        self.news = [self._blackboard.damage] if self._blackboard.damage else []  # Not yet told.
        self._damage = list(self.news)
        self._failures: dict[str, str] = {}
        self.commit_at = self._history_at = self._checkpoint_at = inf
        self._rest_until = 0.0

    @property
    def problems(self) -> list[str]:
        return self._damage + list(self._failures.values())[:1]

    def docs(self) -> Docs:
        return self._blackboard.docs()

    def plan(self, haste: Haste, now: float) -> None:
        self.commit_at = min(self.commit_at, max(now + WAIT_S[haste], self._rest_until))

    def commit(self, engine: Engine, replacing: Docs | None = None) -> None:
        began, changes = time.monotonic(), engine.take_changes()
        self.commit_at = inf
        try:
            self._blackboard.commit(replacing or changes)
            self._succeeded("state")
            # Under load, spend at most a fifth of the time writing.
            self._rest_until = began + max(0.05, 5 * (time.monotonic() - began))
        except OSError as error:
            self._failed("state", error)
            self.commit_at = self._rest_until = began + RETRY_S

    def want_checkpoint(self) -> None:
        """After a start, an edit or a clock jump, so that `why` never replays across one."""
        self._checkpoint_at = 0

    def want_history_soon(self) -> None:
        self._history_at = min(self._history_at, time.monotonic() + 2)

    def chores(self, engine: Engine, *, clock_trusted: bool) -> None:
        """Once a tick."""
        now, forget_before = time.monotonic(), None
        if now >= self._checkpoint_at:
            self._checkpoint_at, self._history_at = now + CHECKPOINT_EVERY_S, now
            self.commit(engine)
            self.history.checkpoint(engine.scene.wall, engine.book.texts, self.docs())
            self._keep_texts(engine.book.texts)
            if clock_trusted:
                forget_before = engine.scene.wall - engine.book.home.keep_history
        full = len(self.history) >= HISTORY_BATCH and "history" not in self._failures
        if now >= self._history_at or full:
            self.flush_history(forget_before)
            if "texts" in self._failures:
                self._keep_texts(engine.book.texts)
        self.plan(Haste.SOMETIME, now)  # So that a crash leaves a recent sign of life.

    def flush_history(self, forget_before: float | None = None) -> None:
        self._history_at = time.monotonic() + HISTORY_BATCH_S
        try:
            if damage := self.history.flush(forget_before):
                self.news.append(damage)
                self._damage = [*self._damage[-2:], damage]
                self.want_checkpoint()
            self._succeeded("history")
        except (OSError, Mistake) as error:
            self._failed("history", error)

    def close(self) -> None:
        self.flush_history()
        self.history.close()
        if self._lock is not None:
            os.close(self._lock)

    def _keep_texts(self, texts: last_good.Texts) -> None:
        try:
            if last_good.read(self._folder) != texts:
                last_good.write(self._folder, texts)
            self._succeeded("texts")
        except OSError as error:
            self._failed("texts", error)

    def _failed(self, what: str, error: Exception) -> None:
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
