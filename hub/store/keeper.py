"""Decides when the evaluator's state and history go to disk, and carries on if they cannot."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import inf

from hub.core.effects import Changes, Effects, Haste, packed
from hub.core.state import Docs
from hub.home.folder import Folder
from hub.messages.codec import Say
from hub.messages.events import Claimed, Closed, Delivery, Dropped, Event, Notice, TakenOn
from hub.messages.phrase import Phrase, phrase
from hub.store import last_good
from hub.store.blackboard import Blackboard
from hub.store.disk import Disk
from hub.store.history_writer import History
from hub.triggers.book import Book

# How long a change may wait for its write. NOW waits an instant, so that the nudge is through the
# broker before the write takes the processor.
WAIT_S = {Haste.NONE: inf, Haste.SOMETIME: 60.0, Haste.SOON: 5.0, Haste.NOW: 0.005}
HISTORY_BATCH_S = 60
HISTORY_BATCH = 2000
NUDGES_BATCH_S = 10  # Only in a stream of them does a nudge wait this long for the history.
CHECKPOINT_EVERY_S = 6 * 3600
CHECK_EVERY_S = 24 * 3600
REST_S = 0.05  # Between two commits.
RETRY_S = 10
STALLED_S = 60
Work = Callable[[], object]


class Keeper:
    """An SD card can stall for seconds, so a thread does the writing and no warning waits for it.

    `post` runs a function back in the evaluator's own thread.
    """

    def __init__(self, folder: Folder, post: Callable[[Work], object]) -> None:
        self._folder = folder
        self._post = post
        self.blackboard = Blackboard(Disk(folder.state))
        self._history = History(folder)
        self._news = [self.blackboard.damage] if self.blackboard.damage else []  # Not yet told.
        self._damage = list(self._news)
        self._failures: dict[str, Phrase] = {}
        self._unsaved: Changes = {}
        self.haste = Haste.NONE  # Of what is unsaved.
        # A thread each, so that a check of the whole history holds up no commit.
        self._writers = {what: ThreadPoolExecutor(1, what) for what in ("state", "history")}
        self._writing: dict[str, float] = {}  # What is being written, and since when.
        self._after: dict[str, list[Work]] = {"state": [], "history": []}  # For the next write.
        self._commit_at = self._history_at = self._checkpoint_at = inf
        self._rest_until = 0.0
        self._checked_at = self._flushed_at = -inf
        self._texts: last_good.Texts | None = None  # If they are still to be kept.
        self._forget_before: float | None = None

    @property
    def problems(self) -> list[Phrase]:
        """What is wrong with the stored files or the disk, for the view."""
        return self._damage + list(self._failures.values())[:1]

    @property
    def failing(self) -> bool:
        """Whether the last write of the state failed."""
        return "state" in self._failures

    @property
    def commit_at(self) -> float:
        """When the evaluator should next call `commit`, by time.monotonic."""
        return inf if "state" in self._writing else self._commit_at

    @property
    def wants_checkpoint(self) -> bool:
        return time.monotonic() >= self._checkpoint_at

    def take_news(self) -> list[Phrase]:
        """What has gone wrong or right with the disk since the last call."""
        return [self._news.pop(0) for _ in range(len(self._news))]

    def take(self, effects: Effects, say: Say) -> None:
        """Plan the saving of one step's state and history."""
        self._unsaved.update(effects.changes)
        self._history.add(effects.rows)
        if effects.haste > self.haste:
            self._plan(effects.haste)
        if effects.doses:
            self._history.add(effects.doses)
            self._history_at = 0
        if effects.events:
            self._history.say = say
            self._history.add(effects.events)
            if any(map(_settles_a_dose, effects.events)):
                self.flush_history()
            elif any(isinstance(event, Delivery) for event in effects.events):
                self._history_at = min(self._history_at, self._flushed_at + NUDGES_BATCH_S)

    def commit(self, then: Work) -> None:
        """Start writing the unsaved state. `then` runs once it is on the disk, or has failed."""
        self._after["state"].append(then)
        if "state" in self._writing:
            self._commit_at = 0
            return
        began = time.monotonic()
        self._write("state", self._prepared())
        self._commit_at = inf
        self._rest_until = began + REST_S

    def checkpoint(self, wall: float, book: Book, state: Docs) -> None:
        """Put the files and the state in the history, and keep the files as the last good ones."""
        self._history.checkpoint(wall, book.texts, state)
        self._texts = book.texts
        self._history_at = 0
        self._checkpoint_at = time.monotonic() + CHECKPOINT_EVERY_S

    def chores(self, forget_before: float | None) -> None:
        """Call once a tick: flush the history if due, and notice a disk that hangs.

        History from before the wall time `forget_before` may be deleted.
        """
        now = time.monotonic()
        self._forget_before = forget_before
        full = len(self._history) >= HISTORY_BATCH and "history" not in self._failures
        if now >= self._history_at or full:
            self.flush_history()
        for what, since in self._writing.items():
            if now - since > STALLED_S:
                self._failed(what, OSError("it does not answer"))
        self._plan(Haste.SOMETIME)  # So that a crash leaves a recent sign of life.

    def flush_history(self, then: Work = lambda: None) -> None:
        """Start writing the waiting history. `then` runs once it is on the disk, or has failed."""
        self._after["history"].append(then)
        if "history" not in self._writing:
            self._flushed_at = time.monotonic()
            self._history_at = self._flushed_at + HISTORY_BATCH_S
            self._write("history", partial(self._write_history, self._texts))

    def close(self) -> None:
        """Write all that is unsaved, and wait for that."""
        state, history = self._writers.values()
        state.submit(lambda: None).result()
        if self._unsaved:  # Folded, so that a hub at rest has two copies of everything.
            state.submit(self._prepared(fold=True))
        history.submit(self._write_history, self._texts)
        history.submit(self._history.close)
        state.shutdown()
        history.shutdown()

    def _plan(self, haste: Haste) -> None:
        """Bring the next commit forward to as soon as a change of this haste needs."""
        self.haste = max(self.haste, haste)
        due = max(time.monotonic() + WAIT_S[haste], self._rest_until)
        self._commit_at = min(self._commit_at, due)

    def _prepared(self, *, fold: bool = False) -> Work:
        """Move the unsaved changes into the blackboard, and return the write for a thread to do."""
        self.blackboard.update(packed(self._unsaved))
        precious = self.haste == Haste.NOW
        self._unsaved = {}
        self.haste = Haste.NONE
        return self.blackboard.prepare(precious=precious, fold=fold)

    def _write_history(self, texts: last_good.Texts | None) -> None:
        """In the history's thread: keep the last good files, flush, and check it once a day."""
        self._folder.close_to_others()  # An editor may have made home.toml anew.
        if texts and last_good.read(self._folder) != texts:
            last_good.write(self._folder, texts)
        if texts is self._texts:
            self._texts = None
        if check := time.monotonic() > self._checked_at + CHECK_EVERY_S:
            self._checked_at = time.monotonic()
        if damage := self._history.flush(self._forget_before, check=check):
            self._news.append(damage)
            self._damage = [*self._damage[-2:], damage]
            self._checkpoint_at = 0

    def _write(self, what: str, work: Work) -> None:
        """Run a write of the "state" or the "history" in its thread, and report back when done."""
        waiting = self._after[what]
        self._after[what] = []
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

        job = self._writers[what].submit(work)
        job.add_done_callback(lambda _: self._post(partial(finish, job.exception())))

    def _failed(self, what: str, error: BaseException) -> None:
        """Note that the state or the history cannot be written. Only the first failure is news."""
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        text = phrase("notice.disk_failing", folder=str(self._folder.state), cause=cause)
        if not self._failures:
            self._news.append(text)
        self._failures.setdefault(what, text)

    def _succeeded(self, what: str) -> None:
        """Note a good write. It is news if the disk had failed, and now nothing fails."""
        if self._failures.pop(what, None) and not self._failures:
            self._news.append(phrase("notice.disk_back"))


def _settles_a_dose(event: Event) -> bool:
    """Whether an event tells how a dose ended, and so must reach the history at once.

    The state forgets these, so a report and "did I take my pills?" have only the history.
    """
    match event:
        case Closed():
            return event.by is not None or event.why == "done"
        case Dropped():
            return event.done is not None or event.why == "already dealt with"
        case Notice():
            return event.kind == "missed"
    return isinstance(event, Claimed | TakenOn)
