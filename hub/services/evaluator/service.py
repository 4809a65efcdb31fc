"""The evaluator service: the core, given a clock, a bus and a disk.

A nudge is published first, then committed, and its reading is acknowledged last. Without the
broker the hub can neither see nor speak, so that time is treated as downtime.
"""

import gc
import logging
import time
from collections import deque
from collections.abc import Callable
from math import inf

from hub.core.engine import Engine
from hub.core.ledger import Docs, Haste, with_longer_downtime
from hub.core.view import Plain, view
from hub.home.folder import Folder
from hub.services import topics
from hub.services.evaluator import clock
from hub.services.evaluator.intake import Intake
from hub.services.evaluator.scripts import Scripts
from hub.services.lifetime import Lifetime
from hub.services.watcher import Watcher
from hub.store import inbox
from hub.store.keeper import Keeper, Work
from hub.store.rulebook import open_book
from hub.triggers.book import Book
from hub.triggers.scene import LATE_S

log = logging.getLogger("nudgehub")
JUMP_S = 0.5
AGAIN_S = 10
VIEW_EVERY_S = (0.25, 30)  # At most, and at least.


def serve(folder: Folder) -> None:
    lifetime = Lifetime()
    gc.disable()  # Loading makes many objects and no garbage.
    evaluator = Evaluator(folder)
    gc.set_threshold(20_000)  # Steps make few cycles, and each collection stalls a nudge.
    gc.enable()
    lifetime.ready()
    try:
        while not lifetime.over:
            evaluator.turn()
            lifetime.progressed()
    finally:
        evaluator.close()


class Evaluator:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._posted: deque[Work] = deque()
        self._ring: Callable[[], object] = lambda: None
        self._watcher = Watcher(folder, lambda: self._post(self._reload), rules=True)
        book = open_book(folder)
        self.keeper = Keeper(folder, self._post)
        self.engine = Engine(book, self.keeper.blackboard.docs())
        self._scripts = Scripts(self.engine)
        self._trust = clock.Trust()
        self._listen()
        self._base = 0.0  # Steady time less uptime.
        self._tick_at = self._viewed_at = self._view_rest_s = 0.0
        self._view_stale = True
        self._doubted_start: tuple[float, float, float] | None = None

    def now(self) -> float:
        return clock.uptime() + self._base

    def _listen(self) -> None:
        self.intake, self.running = Intake(self), False
        self._ring = self.intake.bus.ring

    def _post(self, work: Work) -> None:
        """From another thread. It outlasts the bus, which an edit of home.toml may replace."""
        self._posted.append(work)
        self._ring()

    def turn(self) -> None:
        now, intake = time.monotonic(), self.intake
        if self.running:
            wait_s = min(self._tick_at, self.keeper.commit_at) - now
            intake.bus.pump(min(wait_s, 0.002) if self._scripts.busy else wait_s)
        else:
            intake.bus.pump(0.05 if intake.bus.connected else 0.5)
        while self._posted:
            self._posted.popleft()()
        intake = self.intake
        if not self.running:
            if self.keeper.commit_at <= now:
                self.commit()
            if intake.caught_up():
                self._start()
            return
        if not intake.bus.ready:
            self.running = False
            self.commit()
            self.keeper.flush_history()
            return
        now = time.monotonic()
        if now >= self._tick_at:
            self._tick()
        if self.engine.scripted:
            self._scripts.advance(self.now())
            self.publish()
        if now >= self.keeper.commit_at or intake.must_acknowledge:
            self.commit()
        if (
            self._view_stale
            and intake.outputs_online
            and now >= self._viewed_at + self._view_rest_s
        ):
            intake.bus.publish(topics.VIEW, self.view(), retain=True, qos=0)
            self._view_stale, self._viewed_at = False, now
            self._view_rest_s = max(VIEW_EVERY_S[0], 20 * (time.monotonic() - now))

    def publish(self) -> None:
        """Send out what the last steps made, and plan its saving."""
        ledger, bus = self.engine.ledger, self.intake.bus
        if ledger.rows:
            self.keeper.history.add(ledger.rows)
            ledger.rows.clear()
            self._view_stale = True
        for event in ledger.events:
            kind, self._view_stale = event["type"], True
            if kind == "reply":
                self.intake.answer(event)
                continue
            if kind == "refused":
                bus.refuse(topics.READING + event["sensor"], event["text"])
                continue
            if not event.pop("again", False):
                self.keeper.history.add((event,))
            if kind == "nudge":
                bus.publish(topics.NUDGE + event["rule"], event)
            elif kind == "closed":
                bus.publish(topics.CLOSED, event)
                if event["why"] == "done":  # "Did I take my pills?" must not depend on a batch.
                    self.keeper.flush_history()
            elif kind == "notice":
                bus.publish(topics.NOTICE, event)
                log.warning("%s", event["text"])
            elif kind == "activity" and self.engine.book.home.activities == "sensors":
                bus.publish(topics.ACTIVITY + event["activity"], event)
        ledger.events.clear()
        self.keeper.plan(ledger.haste, time.monotonic())

    def commit(self) -> None:
        self.keeper.commit(self.engine, self.intake.receipts())

    def view(self) -> Plain:
        self.engine.scene.move_to(self.now())
        seen, state = view(self.engine), self._trust.state
        seen["problems"][:0] = filter(None, [*self.keeper.problems, clock.SAYINGS.get(state)])
        return seen | {"clock": state, "refused": self.intake.bus.refused.total()}

    def want_view(self) -> None:
        self._view_stale = True

    def close(self) -> None:
        self._watcher.close()
        self._scripts.close()
        if self.running:
            self.engine.alive_at = self.now()
        self.keeper.close(self.engine if self.engine.alive_at else None)
        self.intake.receipts()()
        self.intake.bus.close()

    def _start(self) -> None:
        engine, began = self.engine, clock.uptime()
        stopped_at, offset = engine.alive_at, engine.scene.offset
        self._trust.update()
        trusted = self._trust.state != "waiting"
        now = engine.start(time.time(), self.intake.take_backlog(), trusted=trusted)
        self._base, self.running = now - began, True
        if self._trust.state != "trusted" and stopped_at and not self._doubted_start:
            self._doubted_start = (stopped_at, now, offset)
        self.intake.resend_all()
        self._took_up(engine.book)
        self._tick_at = time.monotonic() + 1 - time.time() % 1
        for command, remove in inbox.collect(self._folder):
            self.intake.hear_left_command(command)
            self.keeper.commit(engine, remove)
        log.info("evaluator: running %d rules", len(engine.rules))

    def _tick(self) -> None:
        if self.now() - (self.engine.alive_at or inf) > 6 * LATE_S:
            self.running = False  # The machine slept, or we were frozen: that is downtime too.
            return
        self._check_clock()
        engine, keeper = self.engine, self.keeper
        self.intake.tick()
        engine.tick(self.now())
        while keeper.news:
            engine.outbox.notice("storage", keeper.news.pop(0))
        self.publish()
        if self.intake.outputs_online and int(engine.scene.now) % AGAIN_S == 0:
            for warning in engine.outbox.unanswered_warnings(AGAIN_S):
                self.intake.bus.publish(topics.AGAIN, warning)
        keeper.chores(engine, clock_trusted=self._trust.state == "trusted")
        self._tick_at = time.monotonic() + 1 - time.time() % 1
        self._view_stale |= time.monotonic() > self._viewed_at + VIEW_EVERY_S[1]

    def _check_clock(self) -> None:
        was, now, wall = self._trust.state, self.now(), time.time()
        self._trust.update()
        state, jump_s = self._trust.state, wall - self.engine.scene.on_wall(now)
        if state == was and abs(jump_s) < JUMP_S:
            return
        if self._doubted_start and jump_s > LATE_S:
            stopped_at, woke_at, offset = self._doubted_start
            self._doubted_start = None
            longer_s = max(0, wall - now - offset)
            docs = with_longer_downtime(
                self.keeper.docs(self.engine), stopped_at, woke_at, longer_s
            )
            self.keeper.blackboard.update(docs)
            self._replace_engine(self.engine.book, docs)
        if state == "trusted":
            self._doubted_start = None
        self.engine.set_clock(now, wall, trusted=state != "waiting")
        if state == "own" and was != "own":
            self.engine.outbox.notice("clock", clock.SAYINGS[state])
        self._checkpoint()

    def _reload(self) -> None:
        old = self.engine.book
        book = open_book(self._folder, old)
        if (book.texts, book.problems) == (old.texts, old.problems):
            return
        log.info("evaluator: took up the saved files")
        self._replace_engine(book, self.keeper.docs(self.engine))
        if book.home.mqtt != old.home.mqtt:
            self.intake.bus.close()
            self._listen()
        if self.running:
            self.engine.take_over(self.now(), trusted=self._trust.state != "waiting")
            self._took_up(book)

    def _replace_engine(self, book: Book, docs: Docs) -> None:
        self._scripts.close()
        absent_nodes = self.engine.house.absent_nodes
        self.engine = Engine(book, docs)
        self.engine.house.absent_nodes = absent_nodes
        self._scripts = Scripts(self.engine)

    def _took_up(self, book: Book) -> None:
        self.engine.outbox.tell_of_mistakes([str(p) for p in book.problems if not p.warning])
        self.engine.mark_alive(Haste.NOW)
        self._checkpoint()

    def _checkpoint(self) -> None:
        self.publish()
        self.keeper.checkpoint(self.engine)
        self._view_stale = True
