"""The one way into the core. Live running, replay, rule tests, `why` and the agenda all use it.

`step` takes a time and inputs, and gives effects. Every other method only looks. Nothing in the
core reads a clock, a socket or a disk.
"""

from collections.abc import Iterable, Mapping
from math import inf

from hub.core import downtime, migration, own_state
from hub.core.context import Context
from hub.core.doses import all_clears, changes
from hub.core.effects import Changes, Effects, packed
from hub.core.explain import Explainer, Trace
from hub.core.forecast import Forecast
from hub.core.inputs import CarryOn, ClockSet, Edit, Input, Start, Stop, Tick
from hub.core.nudges import renames
from hub.core.parts import Parts
from hub.core.reactions import Reactions
from hub.core.state import Doc, Docs, aged
from hub.core.view import Viewer
from hub.core.wall_clock import DoubtedStart, WallClock
from hub.home.timeline import HUB
from hub.messages.phrase import Phrase, phrase
from hub.messages.readings import SensorReading
from hub.messages.view import View
from hub.triggers.book import Book
from hub.triggers.calls import Call, Frame
from hub.triggers.clock import LATE_S


class Engine:
    """The core's state and its step. Times are steady seconds; see `steady` and `on_wall`."""

    def __init__(self, book: Book, docs: Docs, *, live: bool = True) -> None:
        """Take over the saved state in `docs`, for the home and the rules in `book`.

        A timeline is not `live`: it has no heartbeats, and no outputs to give receipts.
        """
        self._live = live
        self._wall = WallClock()
        self._load(book, docs, Effects())

    def step(self, now: float, inputs: Iterable[Input]) -> Effects:
        """Process these inputs in order, all at the instant `now`, and return their effects."""
        self._clock.move_to(now)
        for item in inputs:
            match item:
                case SensorReading():  # First, since it is by far the most common.
                    if now < self._wall.in_flight_until:
                        item = self._wall.corrected(item, self._clock.wall)
                    self._reactions.react((item,))
                case Tick():
                    self._reactions.tick(item)
                case Start():
                    self._start(item)
                case CarryOn():
                    self._carry_on(item)
                case ClockSet():
                    self._set_clock(item)
                case Edit():
                    self._reload(item.book, self.state())
                case Stop():
                    self._own.alive_at = now
                case _:
                    self._reactions.react((item,))
        if self._context.effects.doses:
            all_clears.send_together(self._parts.rules, self._context)
        effects = self._context.effects
        self._context.effects = Effects()
        if self._own.alive_at is not None:
            effects.changes[own_state.DOC] = self._own.packed
        self._changes.update(effects.changes)
        return effects

    @property
    def book(self) -> Book:
        """The home and the rules that are in force."""
        return self._book

    @property
    def alive_at(self) -> float | None:
        """The last instant at which the hub is known to have been watching."""
        return self._own.alive_at

    @property
    def next_wake(self) -> float:
        """The first instant at which a Tick could change anything."""
        return self._reactions.next_wake

    def steady(self, wall: float) -> float:
        """Turn a time on the wall clock into steady seconds, which never jump."""
        return self._clock.steady(wall)

    def on_wall(self, steady: float) -> float:
        """Turn steady seconds into a time on the wall clock."""
        return self._clock.on_wall(steady)

    def start_time(self, wall: float) -> float:
        """The `now` to give with a Start: later than the last stop, even if the clock is behind."""
        return max(self.steady(wall), (self._own.alive_at or -inf) + 0.001)

    def state(self) -> Docs:
        """All that the core remembers, as it would be stored."""
        changed = self._changes | self._context.effects.changes | {own_state.DOC: self._own.packed}
        return {key: doc for key, doc in (self._docs | packed(changed)).items() if doc is not None}

    def view(self) -> View:
        """The sensors, nudges, rules and problems at the last step, for `status` and the page."""
        return self._viewer.view(self._wall.trust)

    def explain(self, rule: str, asked_at: float) -> Trace:
        """Why a rule was speaking or silent at the last step."""
        return Explainer(self._parts, self._parts.rules[rule], asked_at).trace()

    def account(self, finding: str) -> Phrase:
        """What the watch knew about one of its findings at the last step, in words for people."""
        return self._context.accounts[finding]()

    def forecast(self, rule: str) -> Forecast:
        """When a rule will speak from the last step on, if nothing happens in the house."""
        run = self._parts.rules[rule]
        return Forecast(run.rule, run.packed(), self._parts.circumstances())

    def frame(self, now: float) -> Frame | None:
        """The house as the Python triggers would see it, if any of them is running."""
        scripts = self._parts.scripts
        return scripts.frame(now) if any(run.is_active for run in scripts.rules) else None

    def call(self, frame: Frame) -> Call | None:
        """What the worker needs to run the Python triggers on a frame, if any is running."""
        return self._parts.scripts.call(frame)

    # Loading, starting and the clock.

    def _load(self, book: Book, docs: Docs, effects: Effects) -> None:
        """Build the core's parts from saved state, after migrating it and following any renames."""
        docs = _with_changes(docs, migration.changes_for(docs, book), effects)
        docs = _with_changes(docs, renames.changes_for(docs, book), effects)
        self._own = own_state.OwnState(docs, is_clock_trusted=self._wall.trust != "waiting")
        self._clock = self._own.clock
        self._book = book
        self._docs = docs
        self._changes: Changes = {}  # All since `docs`.
        self._context = Context(book.home, self._clock, effects)
        self._parts = Parts(book, docs, self._context, live=self._live)
        self._viewer = Viewer(self._parts, book)
        self._reactions = Reactions(self._parts, self._own, live=self._live)

    def _reload(self, book: Book, docs: Docs) -> None:
        """Rebuild the running core for edited files, keeping track of which boards are up."""
        now, before = self._clock.now, self._parts
        self._load(book, docs, self._context.effects)
        self._context.editors = before.context.editors or {}
        self._parts.house.absent_nodes = before.house.absent_nodes
        self._parts.outbox.health.boards = before.outbox.health.boards
        self._clock.move_to(now)

    def _start(self, start: Start) -> None:
        """Start the hub: account for the downtime, catch up on what it missed, and evaluate all."""
        clock, now, stopped_at = self._clock, self._clock.now, self._own.alive_at
        if start.trust != "trusted" and stopped_at and not self._wall.doubted_start:
            self._wall.doubted_start = DoubtedStart(stopped_at, now, clock.offset)
        self._wall.follow(self._clock, start.wall, start.trust)
        if start.lost_state:
            self._own.ids_from = start.wall + 1
            downtime.distrust_saved_state(self._parts)
        if stopped_at is None:
            clock.woke_at = stopped_at = now
        else:
            self._context.effects.rows.append((clock.on_wall(stopped_at), HUB, "stop"))
            downtime.account_for(self._parts, stopped_at, now)
        self._check_doses_against_clock()
        self._parts.adopt_files(stopped_at)
        for run in self._parts.ranked:
            if run.ledger:  # The history is written later than the state, and may have lost some.
                run.ledger.publish_all()
        downtime.play_backlog(start.backlog, self._reactions, clock, stopped_at)
        clock.move_to(now)
        self._context.record(HUB, "start")
        clock.seen_until = stopped_at
        self._parts.house.cycles.resume()
        self._reactions.look_at_everything()
        clock.move_to(now)

    def _carry_on(self, carry_on: CarryOn) -> None:
        """Go on from the saved state as if there had been no downtime, as after an edit."""
        self._parts.adopt_files(self._clock.now)
        if carry_on.look:
            self._reactions.look_at_everything(carry_on.news)

    def _set_clock(self, setting: ClockSet) -> None:
        """Follow the wall clock after it has jumped, or has come to be trusted."""
        trust_before, now = self._wall.trust, self._clock.now
        if self._wall.doubted_start and setting.wall - self._clock.wall > LATE_S:
            doubted = self._wall.doubted_start
            self._wall.doubted_start = None
            self._lengthen_downtime(doubted, max(0, setting.wall - now - doubted.clock_offset))
        if setting.trust == "trusted":
            self._wall.doubted_start = None
        jump_s = setting.wall - self._clock.wall
        if abs(jump_s) > LATE_S:
            self._wall.note_jump(now, jump_s)
            self._parts.house.clock_jumped(jump_s)
        self._wall.follow(self._clock, setting.wall, setting.trust)
        self._check_doses_against_clock()
        self._reactions.look_at_everything()
        if setting.trust == "own" and trust_before != "own":
            self._parts.outbox.notice("clock", phrase("notice.clock_own"))

    def _check_doses_against_clock(self) -> None:
        """Once the clock is trusted, mend the entries that were made while it was far ahead."""
        if self._wall.trust == "trusted":
            for run in self._parts.ranked:
                if run.ledger:
                    changes.forget_times_of_wrong_clock(run)

    def _lengthen_downtime(self, start: DoubtedStart, by_s: float) -> None:
        """A clock that was behind at boot has been set, so the hub was down `by_s` longer.

        Every saved instant from before that downtime is moved back by as much.
        """
        stopped_at, woke_at, _ = start
        docs = aged(self.state(), before=(stopped_at + woke_at) / 2, by_s=by_s)
        self._context.effects.changes = {key: doc.copy for key, doc in docs.items()}
        self._reload(self._book, docs)
        downtime.lengthen(self._parts, stopped_at, woke_at, by_s)


def _with_changes(docs: Docs, changed: Mapping[str, Doc | None], effects: Effects) -> Docs:
    """Apply changes to the stored documents, and note them in `effects` so that they are saved."""
    for key, doc in changed.items():
        effects.changes[key] = doc.copy if doc else lambda: None
    return {key: doc for key, doc in {**docs, **changed}.items() if doc is not None}
