"""How the core reacts to news or to a tick: the order in which its parts and its rules are run.

First the facts change, then what follows from them about the resident, then the rules that read
any of these, and last the notices.
"""

from collections.abc import Iterable, Mapping
from math import inf
from operator import attrgetter

from hub.core import own_state, second_opening
from hub.core.commands import carry_out, press_help_button
from hub.core.doses import homecoming, taking, together
from hub.core.effects import Haste
from hub.core.inputs import News, Tick, Trouble
from hub.core.nudges.running_rule import RunningRule
from hub.core.parts import Parts
from hub.core.rules import answers
from hub.core.rules.evaluation import evaluate
from hub.core.rules.wake_queue import WakeQueue
from hub.messages.calendars import CalendarNews
from hub.messages.commands import Command
from hub.messages.events import Receipt
from hub.messages.readings import ActivityReport, SensorReading, ServiceStatus
from hub.triggers.calls import Verdicts
from hub.triggers.scene import Truth, calendar_fact

_BY_RANK = attrgetter("rank")
MAX_CHAIN = 20  # Of rules that set each other off through flags.


class Reactions:
    """Runs the parts that were built for one edition of the home and its rules."""

    def __init__(self, parts: Parts, own: own_state.OwnState, *, live: bool) -> None:
        self._parts = parts
        self._context = parts.context
        self._own = own
        self._clock = own.clock
        self._live = live
        self._queue = WakeQueue(parts.ranked)
        self._box_warnings = second_opening.warnings_among(parts.ranked)
        self._is_setting_flags = False

    @property
    def next_wake(self) -> float:
        """The first instant at which a Tick could change anything."""
        parts = self._parts
        return min(
            self._queue.wake,
            parts.house.wake,
            parts.house.cycles.wake,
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

    def look_at_everything(self, news: Iterable[News] = ()) -> None:
        """Evaluate every rule, as after a start, an edit or a jump of the clock."""
        self._parts.visits.look_again()
        self.react(news, self._parts.ranked, is_tick=True)
        self._parts.outbox.report_absence()
        if self._live:
            self._parts.outbox.report_broken_files(self._parts.mistakes)
        self._save_own_state()

    def tick(self, tick: Tick) -> None:
        """Time has passed: evaluate the rules that asked to be woken by now."""
        due = self._queue.take_due(self._clock.now)
        self.react((), self._parts.ranked if tick.everything else due, is_tick=True)

    def react(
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
        self._keep_watch(may_hold_answer=bool(verdicts))
        runs = self._rules_affected_by_facts()
        if runs or verdicts:
            runs.update(verdicts)
            cause_at = self._own.time_for_undated_input() if stamped_at is None else stamped_at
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
        self._own.alive_at = clock.present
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

    def _keep_watch(self, *, may_hold_answer: bool) -> None:
        """Bring the findings of the watch up to date, for an empty house or one lived in."""
        parts = self._parts
        if parts.empty_house:
            parts.empty_house.step(may_hold_answer=may_hold_answer)
        if parts.not_left:
            parts.not_left.step(may_hold_answer=may_hold_answer)
        if parts.watch:
            parts.watch.step(may_hold_answer=may_hold_answer)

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
                self._queue.add(run)

    def _tick_facts(self) -> None:
        """Let timed flags turn back, silent sensors expire, and appliances finish."""
        parts, now = self._parts, self._clock.now
        if parts.flags.wake <= now:
            parts.flags.tick()
        if parts.house.wake <= now:
            parts.house.tick()
        if parts.house.cycles.wake <= now:
            parts.house.cycles.tick()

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
            if name not in parts.facts_read:
                continue
            runs.update(parts.readers.get(name, ()))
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
            self.react((), speak=speak)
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
                self._save_own_state()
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

    def _save_own_state(self) -> None:
        self._context.save(own_state.DOC, self._own.packed, Haste.NOW)
