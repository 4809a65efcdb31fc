"""The one way into the core. Live running, replay, rule tests, `why` and the agenda all use it.

`step` takes a time and inputs, and gives effects. Every other method only looks. Nothing in the
core reads a clock, a socket or a disk.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from math import inf
from operator import attrgetter
from typing import NamedTuple

from hub.core import migration, second_opening
from hub.core.commands import carry_out, press_help_button
from hub.core.context import Context
from hub.core.doses import all_clears, changes, homecoming, taking, together
from hub.core.effects import Changes, Effects, Haste, packed
from hub.core.explain import Explainer, Trace
from hub.core.forecast import Forecast
from hub.core.inputs import CarryOn, ClockSet, Edit, Input, News, Start, Stop, Tick, Trouble
from hub.core.nudges import renames
from hub.core.nudges.running_rule import RunningRule
from hub.core.parts import Parts
from hub.core.rules import answers
from hub.core.rules.evaluation import catch_up_on_downtime, evaluate
from hub.core.state import Doc, Docs, aged
from hub.core.view import Viewer
from hub.home.timeline import HUB
from hub.messages.calendars import CalendarNews
from hub.messages.commands import Command
from hub.messages.events import Receipt
from hub.messages.phrase import Phrase, phrase
from hub.messages.readings import ActivityReport, SensorReading, ServiceStatus
from hub.messages.view import ClockTrust, View
from hub.triggers.book import Book
from hub.triggers.calls import Call, Frame, Verdicts
from hub.triggers.clock import LATE_S, LONGEST_BLIND_S, SteadyClock
from hub.triggers.scene import Truth, calendar_fact

_BY_RANK = attrgetter("rank")
# An input with no time of its own comes back after a crash with another arrival time. Dating its
# nudge's id this coarsely nearly always gives the same id all the same.
_UNDATED_S = 600
MAX_CHAIN = 20  # Of rules that set each other off through flags.
IN_FLIGHT_S = 60  # For this long after the clock is set, a reading may still bear the old time.


class _DoubtedStart(NamedTuple):
    """A start at which the wall clock had not been set, so the downtime's length is unknown."""

    stopped_at: float
    woke_at: float
    clock_offset: float


class Engine:
    """The core's state and its step. Times are steady seconds; see `steady` and `on_wall`."""

    def __init__(self, book: Book, docs: Docs, *, live: bool = True) -> None:
        """Take over the saved state in `docs`, for the home and the rules in `book`.

        A timeline is not `live`: it has no heartbeats, and no outputs to give receipts.
        """
        self._live = live
        self._is_setting_flags = False
        self._jumped_at = -inf  # When the wall clock last jumped.
        self._jump_s = 0.0
        self._alive_at: float | None
        self._trust: ClockTrust = "trusted"
        self._doubted_start: _DoubtedStart | None = None
        self._load(book, docs, Effects())

    def step(self, now: float, inputs: Iterable[Input]) -> Effects:
        """Process these inputs in order, all at the instant `now`, and return their effects."""
        self._clock.move_to(now)
        for item in inputs:
            match item:
                case SensorReading():  # First, since it is by far the most common.
                    if now < self._jumped_at + IN_FLIGHT_S:
                        item = self._corrected_for_clock_jump(item)
                    self._evaluate((item,))
                case Tick():
                    self._tick(item)
                case Start():
                    self._start(item)
                case CarryOn():
                    self._carry_on(item)
                case ClockSet():
                    self._set_clock(item)
                case Edit():
                    self._reload(item.book, self.state())
                case Stop():
                    self._alive_at = now
                case _:
                    self._evaluate((item,))
        if self._context.effects.doses:
            all_clears.send_together(self._parts.rules, self._context)
        effects = self._context.effects
        self._context.effects = Effects()
        if self._alive_at is not None:
            effects.changes["hub"] = self._own_doc
        self._changes.update(effects.changes)
        return effects

    @property
    def book(self) -> Book:
        """The home and the rules that are in force."""
        return self._book

    @property
    def alive_at(self) -> float | None:
        """The last instant at which the hub is known to have been watching."""
        return self._alive_at

    @property
    def next_wake(self) -> float:
        """The first instant at which a Tick could change anything."""
        parts = self._parts
        return min(
            self._queue[0][0] if self._queue else inf,
            parts.house.wake,
            parts.signs.wake,
            parts.pet_motion.wake if parts.pet_motion else inf,
            parts.watch.wake if parts.watch else inf,
            parts.empty_house.wake if parts.empty_house else inf,
            parts.not_left.wake if parts.not_left else inf,
            parts.activities.wake,
            parts.health.wake,
            parts.outbox.wake,
            parts.help_call.wake,
            parts.flags.wake,
            parts.visits.wake,
            parts.calendars.wake,
        )

    def steady(self, wall: float) -> float:
        """Turn a time on the wall clock into steady seconds, which never jump."""
        return self._clock.steady(wall)

    def on_wall(self, steady: float) -> float:
        """Turn steady seconds into a time on the wall clock."""
        return self._clock.on_wall(steady)

    def start_time(self, wall: float) -> float:
        """The `now` to give with a Start: later than the last stop, even if the clock is behind."""
        return max(self.steady(wall), (self._alive_at or -inf) + 0.001)

    def state(self) -> Docs:
        """All that the core remembers, as it would be stored."""
        changed = self._changes | self._context.effects.changes | {"hub": self._own_doc}
        return {key: doc for key, doc in (self._docs | packed(changed)).items() if doc is not None}

    def view(self) -> View:
        """The sensors, nudges, rules and problems at the last step, for `status` and the page."""
        return self._viewer.view(self._trust)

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
        own = docs.get("hub", {})
        self._ids_from: float = own.get("ids_from", 0)  # After a loss of state, ids start here.
        self._alive_at = own.get("alive_at")
        self._clock = _saved_clock(own, trusted=self._trust != "waiting")
        self._book = book
        self._docs = docs
        self._changes: Changes = {}  # All since `docs`.
        self._context = Context(book.home, self._clock, effects)
        self._parts = Parts(book, docs, self._context, live=self._live)
        self._viewer = Viewer(self._parts, book)
        self._box_warnings = second_opening.warnings_among(self._parts.ranked)
        self._queue: list[tuple[float, int]] = []  # A heap of (when to evaluate, the rule's rank).

    def _own_doc(self) -> Doc:
        """The document that stores the engine's own state: its clock and its downtimes."""
        clock = self._clock
        gaps = (clock.woke_at, clock.rebooted_at, *clock.long_gap_at)
        return {
            "format": migration.FORMAT,
            "ids_from": self._ids_from,
            "alive_at": self._alive_at,
            "offset": clock.offset,
            "gaps_at": [None if at == -inf else at for at in gaps],
        }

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
        clock, now, stopped_at = self._clock, self._clock.now, self._alive_at
        if start.trust != "trusted" and stopped_at and not self._doubted_start:
            self._doubted_start = _DoubtedStart(stopped_at, now, clock.offset)
        self._follow_wall_clock(start.wall, start.trust)
        if start.lost_state:
            self._distrust_saved_state(start.wall)
        if stopped_at is None:
            clock.woke_at = stopped_at = now
        else:
            self._context.effects.rows.append((clock.on_wall(stopped_at), HUB, "stop"))
            self._account_for_downtime(stopped_at, now)
        self._check_doses_against_clock()
        self._parts.adopt_files(stopped_at)
        for run in self._parts.ranked:
            if run.ledger:  # The history is written later than the state, and may have lost some.
                run.ledger.publish_all()
        self._play_backlog(start.backlog, stopped_at, now)
        clock.move_to(now)
        self._context.record(HUB, "start")
        clock.seen_until = stopped_at
        self._parts.house.resume_cycles()
        self._evaluate_everything()
        clock.move_to(now)

    def _distrust_saved_state(self, wall: float) -> None:
        """Part of the saved state was lost, so treat what is left as possibly out of date."""
        self._ids_from = wall + 1
        self._context.state_lost_until = self._clock.now
        for fact in self._context.facts.values():
            fact.stamp = None  # So that what the broker retains is believed.
        for run in self._parts.ranked:
            if run.nudge:
                run.nudge.firing.state_was_lost = True
                run.save()

    def _account_for_downtime(self, stopped_at: float, now: float) -> None:
        """Tell the rules, sensors and activities that the hub saw nothing between these times."""
        clock, parts = self._clock, self._parts
        down_s = now - stopped_at
        if down_s > LATE_S:
            for run in parts.ranked:
                catch_up_on_downtime(run, stopped_at)
            clock.woke_at = clock.rebooted_at = now
            parts.house.note_downtime(stopped_at)
            parts.signs.note_downtime(down_s)
            parts.activities.note_downtime(down_s)
            if parts.watch:
                parts.watch.note_downtime(down_s)
            parts.outbox.absence.begin(stopped_at, now)
        if down_s > LONGEST_BLIND_S:
            clock.long_gap_at = (stopped_at, now)

    def _play_backlog(self, backlog: Sequence[News], stopped_at: float, now: float) -> None:
        """Process the messages that the broker kept during downtime, each at its own time.

        Nothing is said meanwhile, since a later message may show that it is no longer needed.
        """
        clock, at = self._clock, stopped_at
        for batch in _batches(backlog):
            first = batch[0]
            if isinstance(first, SensorReading) and first.at and not first.retained:
                at = min(now, max(at, clock.steady(first.at)))
            elif isinstance(first, SensorReading | ActivityReport):
                at = now
            clock.move_to(at)
            clock.present = now
            clock.seen_until = stopped_at
            self._evaluate(batch, speak=False)

    def _carry_on(self, carry_on: CarryOn) -> None:
        """Go on from the saved state as if there had been no downtime, as after an edit."""
        self._parts.adopt_files(self._clock.now)
        if carry_on.look:
            self._evaluate_everything(carry_on.news)

    def _set_clock(self, setting: ClockSet) -> None:
        """Follow the wall clock after it has jumped, or has come to be trusted."""
        trust_before, now = self._trust, self._clock.now
        if self._doubted_start and setting.wall - self._clock.wall > LATE_S:
            doubted = self._doubted_start
            self._doubted_start = None
            self._lengthen_downtime(doubted, max(0, setting.wall - now - doubted.clock_offset))
        if setting.trust == "trusted":
            self._doubted_start = None
        jump_s = setting.wall - self._clock.wall
        if abs(jump_s) > LATE_S:
            self._jumped_at = now
            self._jump_s = jump_s
            self._parts.house.clock_jumped(jump_s)
        self._follow_wall_clock(setting.wall, setting.trust)
        self._check_doses_against_clock()
        self._evaluate_everything()
        if setting.trust == "own" and trust_before != "own":
            self._parts.outbox.notice("clock", phrase("notice.clock_own"))

    def _check_doses_against_clock(self) -> None:
        """Once the clock is trusted, mend the entries that were made while it was far ahead."""
        if self._trust == "trusted":
            for run in self._parts.ranked:
                if run.ledger:
                    changes.forget_times_of_wrong_clock(run)

    def _corrected_for_clock_jump(self, reading: SensorReading) -> SensorReading:
        """Shift the time of a reading that was stamped just before the wall clock jumped."""
        if not reading.at:
            return reading
        shifted = reading.at + self._jump_s
        is_about_now = abs(shifted - self._clock.wall) < IN_FLIGHT_S
        return reading._replace(at=shifted) if is_about_now else reading

    def _lengthen_downtime(self, start: _DoubtedStart, by_s: float) -> None:
        """A clock that was behind at boot has been set, so the hub was down `by_s` longer.

        Every saved instant from before that downtime is moved back by as much.
        """
        stopped_at, woke_at, _ = start
        docs = aged(self.state(), before=(stopped_at + woke_at) / 2, by_s=by_s)
        self._context.effects.changes = {key: doc.copy for key, doc in docs.items()}
        self._reload(self._book, docs)
        self._clock.woke_at = self._clock.rebooted_at = woke_at
        self._parts.outbox.absence.begin(stopped_at - by_s, woke_at)
        self._parts.signs.note_downtime(by_s)
        if self._parts.watch:
            self._parts.watch.note_downtime(by_s)
        if woke_at - stopped_at + by_s > LONGEST_BLIND_S:
            self._clock.long_gap_at = (stopped_at - by_s, woke_at)

    def _follow_wall_clock(self, wall: float, trust: ClockTrust) -> None:
        """Take `wall` as the present time of day, and leave steady time as it is."""
        clock = self._clock
        self._trust = trust
        clock.offset = wall - clock.now
        clock.trusted = trust != "waiting"
        clock.move_to(clock.now)

    # Evaluating.

    def _evaluate_everything(self, news: Iterable[News] = ()) -> None:
        """Evaluate every rule, as after a start, an edit or a jump of the clock."""
        self._parts.visits.look_again()
        self._evaluate(news, self._parts.ranked, is_tick=True)
        self._parts.outbox.report_absence()
        if self._live:
            self._parts.outbox.report_broken_files(self._parts.mistakes)
        self._context.save("hub", self._own_doc, Haste.NOW)

    def _tick(self, tick: Tick) -> None:
        """Time has passed: evaluate the rules that asked to be woken by now."""
        queue, ranked = self._queue, self._parts.ranked
        due = []
        while queue and queue[0][0] <= self._clock.now:
            at, rank = heapq.heappop(queue)
            if at == ranked[rank].queued_at:  # Otherwise the rule has been queued again since.
                ranked[rank].queued_at = inf
                due.append(ranked[rank])
        self._evaluate((), ranked if tick.everything else due, is_tick=True)

    def _evaluate(
        self,
        news: Iterable[News],
        also: Iterable[RunningRule] = (),
        *,
        is_tick: bool = False,
        speak: bool = True,
    ) -> None:
        """Update the facts with `news`, then evaluate the rules that it affects, and `also`."""
        clock, parts, house = self._clock, self._parts, self._parts.house
        verdicts: dict[RunningRule, Truth] = dict.fromkeys(also)
        stamped_at: float | None = None
        for item in news:
            if not isinstance(item, SensorReading):
                verdicts |= self._take_in(item)
                continue
            house.hear(item)
            if item.at is not None:
                stamped_at = item.at
        if is_tick:
            self._tick_facts()
        self._follow_the_resident(is_tick)
        if parts.buttons:
            verdicts |= dict.fromkeys(self._press_buttons())
        if parts.empty_house:
            parts.empty_house.step(may_hold_answer=bool(verdicts))
        if parts.not_left:
            parts.not_left.step(may_hold_answer=bool(verdicts))
        if parts.watch:
            parts.watch.step(may_hold_answer=bool(verdicts))
        if runs := self._rules_affected_by_facts().union(verdicts):
            cause_at = self._time_for_undated_input() if stamped_at is None else stamped_at
            self._evaluate_rules(sorted(runs, key=_BY_RANK), cause_at, verdicts, speak)
        if parts.away.has_just_run_out:  # By now each dose of that time has its entry.
            homecoming.tell_that_time_ran_out(
                parts.away.who, parts.rules.values(), self._context, parts.outbox
            )
        if parts.scripts.rules and speak and (is_tick or house.changed):
            self._context.effects.frames.append(parts.scripts.frame(clock.now))
        if house.health_changed:
            parts.health.recheck(house.health_changed)
            house.health_changed.clear()
        if is_tick:
            self._tick_notices()
        parts.help_call.follow()
        house.end_step()
        self._alive_at = clock.present
        if self._context.flags_to_set and not self._is_setting_flags:
            self._set_flags(speak)

    def _follow_the_resident(self, is_tick: bool) -> None:
        """Work out from the changed sensors who is about, and what they are doing."""
        clock, parts, house = self._clock, self._parts, self._parts.house
        parts.signs.step(house.changed)
        if parts.pet_motion:
            parts.pet_motion.step(house.changed)
        parts.away.step(is_tick=is_tick)
        if parts.visits.step(house.changed):
            parts.away.expect_visit(parts.visits.one_is_in_its_time)
        parts.activities.step(due=is_tick and parts.activities.wake <= clock.now)

    def _evaluate_rules(
        self,
        runs: list[RunningRule],
        cause_at: float,
        verdicts: Mapping[RunningRule, Truth],
        speak: bool,
    ) -> None:
        """Evaluate these rules, and then do what concerns several medicines at once."""
        context = self._context
        first_new_event = len(context.effects.events)
        box_warnings = []  # They wait until it is known what the box was opened for.
        for run in runs:
            if run in self._box_warnings:
                box_warnings.append(run)
            else:
                evaluate(run, cause_at, verdicts.get(run), speak=speak)
        if context.pillboxes_opened:
            opened = [self._parts.rules[name] for name in context.pillboxes_opened]
            taking.pillbox_opened(opened, self._parts.rules.values())
            for run in opened:
                evaluate(run, cause_at, speak=speak)
            context.pillboxes_opened.clear()
        for run in box_warnings:
            context.box_was_for_a_dose = second_opening.has_just_settled_a_dose(
                self._box_warnings[run]
            )
            evaluate(run, cause_at, speak=speak)
            context.box_was_for_a_dose = False
        if context.effects.doses:
            together.part_old_sayings(runs, context.effects)
        if len(context.effects.events) > first_new_event + 1:
            together.join_sayings(runs, context.effects.events, first_new_event)
        for run in runs:
            if run.wake_at < run.queued_at:
                self._enqueue(run)

    def _tick_facts(self) -> None:
        """Let flags that were set for a while turn back, and silent sensors become unknown."""
        parts, now = self._parts, self._clock.now
        if parts.flags.wake <= now:
            parts.flags.tick()
        if parts.house.wake <= now:
            parts.house.tick()

    def _tick_notices(self) -> None:
        """Report dead sensors and stale calendars, and resend what has had no receipt."""
        parts, now = self._parts, self._clock.now
        if parts.health.wake <= now:
            parts.health.tick()
        if parts.calendars.wake <= now:
            parts.calendars.tick()
        if parts.outbox.wake <= now:
            parts.outbox.tick()

    def _rules_affected_by_facts(self) -> set[RunningRule]:
        """The rules to evaluate because of the facts that this step has changed."""
        parts = self._parts
        runs: set[RunningRule] = set()
        for name, fact in parts.house.changed.items():
            if name in parts.readers:
                runs.update(parts.readers[name])
            for edge in fact.hits or ():
                runs.update(parts.edge_readers.get((name, edge), ()))
        return runs

    def _press_buttons(self) -> list[RunningRule]:
        """Apply this step's presses of Done and help buttons. Returns the rules affected."""
        parts = self._parts
        runs: list[RunningRule] = []
        for name, fact in parts.house.changed.items():
            if fact.hits and name in parts.buttons:
                if parts.buttons[name] == "done":
                    runs += answers.press_done_button(parts.ranked)
                else:
                    runs += press_help_button(name, parts)
        return runs

    def _time_for_undated_input(self) -> float:
        """The time to put in a nudge's id when the input that caused it has no time of its own."""
        wall = self._clock.wall
        rounded = int(wall) // _UNDATED_S * _UNDATED_S
        # After a loss of state, an id from before the loss must not come up again.
        return self._ids_from if rounded < self._ids_from <= wall + 1 else rounded

    def _set_flags(self, speak: bool) -> None:
        """Set the flags that rules asked for as they fired, and evaluate the rules that read them.

        Rules that keep setting each other off are set aside.
        """
        context, parts = self._context, self._parts
        self._is_setting_flags = True
        for _ in range(MAX_CHAIN):
            wanted = context.flags_to_set
            context.flags_to_set = []
            was_away = parts.away.is_away
            for _, flag, on in wanted:
                parts.flags.set(flag, on)
            self._evaluate((), speak=speak)
            if was_away and not parts.away.is_away:
                homecoming.tell_that_a_rule_ended_it(
                    parts.away.who, parts.rules.values(), context, parts.outbox
                )
            if not context.flags_to_set:
                break
        else:
            for name in sorted({rule for rule, _, _ in (*wanted, *context.flags_to_set)}):
                self._parts.rules[name].set_aside("it and other rules keep setting each other off")
            context.flags_to_set = []
        self._is_setting_flags = False

    def _take_in(self, item: News) -> dict[RunningRule, Truth]:
        """Pass an input other than a reading to the part of the core that deals with it.

        Returns the rules to evaluate, each with its Python trigger's verdict if it gave one.
        """
        parts = self._parts
        match item:
            case ActivityReport():
                parts.activities.hear(item)
            case ServiceStatus("sensors", node, online):
                parts.house.hear_of_node(node, online)
            case ServiceStatus("output", node, online):
                parts.outbox.hear_of_board(node, online)
            case Command():
                reply, runs = carry_out(item, parts)
                parts.visits.look_again()
                self._context.effects.replies.append((item, reply))
                self._context.save("hub", self._own_doc, Haste.NOW)
                return dict.fromkeys(runs)
            case Receipt():
                parts.outbox.receive(item)
            case CalendarNews() if parts.calendars.hear(item):
                self._context.effects.wants_checkpoint = True
                parts.visits.look_again()
                return dict.fromkeys(parts.readers.get(calendar_fact(item.name), ()))
            case Verdicts():
                return parts.scripts.hear(item)
            case Trouble():
                parts.outbox.notice(item.kind, item.text)
        return {}

    def _enqueue(self, run: RunningRule) -> None:
        """Queue a rule for the time at which it wants to be evaluated next."""
        run.queued_at = run.wake_at
        heapq.heappush(self._queue, (run.wake_at, run.rank))
        if len(self._queue) > 4 * len(self._parts.ranked) + 64:  # Most entries are outdated.
            waiting = (run for run in self._parts.ranked if run.queued_at < inf)
            self._queue[:] = sorted((run.queued_at, run.rank) for run in waiting)


def _saved_clock(own: Doc, *, trusted: bool) -> SteadyClock:
    """Rebuild the core's clock, with its offset and last downtimes, from the stored document."""
    gaps = [-inf if at is None else at for at in own.get("gaps_at", [None] * 4)]
    woke_at, rebooted_at, long_gap_began_at, long_gap_ended_at = gaps
    return SteadyClock(
        offset=own.get("offset", 0.0),
        trusted=trusted,
        woke_at=woke_at,
        rebooted_at=rebooted_at,
        long_gap_at=(long_gap_began_at, long_gap_ended_at),
    )


def _batches(backlog: Sequence[News]) -> Iterator[list[News]]:
    """Split the messages from a downtime into the groups that are processed together.

    Queued messages go one by one. Retained ones are only each sensor's latest value, in no order,
    so a run of them is seen at once.
    """
    for retained, group in groupby(backlog, lambda item: getattr(item, "retained", False)):
        if retained:
            yield list(group)
        else:
            yield from ([item] for item in group)


def _with_changes(docs: Docs, changed: Mapping[str, Doc | None], effects: Effects) -> Docs:
    """Apply changes to the stored documents, and note them in `effects` so that they are saved."""
    for key, doc in changed.items():
        effects.changes[key] = doc.copy if doc else lambda: None
    return {key: doc for key, doc in {**docs, **changed}.items() if doc is not None}
