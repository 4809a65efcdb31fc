"""When each rule will next speak. The agenda, the view and the conversation all ask here.

A forecast runs a copy of the rule forward through the core's own code, so quiet hours, snoozes,
pauses, cooldowns, courses and doses done early all count exactly as they will. It assumes that
nobody answers and no sensor changes. A condition that only the house can tell, such as "while
pillbox has not opened", is assumed to hold, and the saying is marked as conditional.
"""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from math import ceil, inf

from hub.core.context import Context
from hub.core.doses import changes, timetable
from hub.core.effects import Effects
from hub.core.ledger import Hold
from hub.core.nudges.lookahead import ClockOnlyCompiler, comes_by_the_clock, has_running_wait
from hub.core.nudges.outbox import Outbox
from hub.core.nudges.running_rule import RunningRule
from hub.core.rules.evaluation import evaluate
from hub.core.state import Doc
from hub.home.model import Home
from hub.home.times import DAY_S, instant
from hub.messages.phrase import Text
from hub.triggers import syntax
from hub.triggers.book import PLACEHOLDER, Rule, Sentences
from hub.triggers.clock import SteadyClock
from hub.triggers.events import Diary
from hub.triggers.scene import AWAY, Fact

MAX_LOOKS = 20_000  # At one rule. "every 10 s" must not be followed for a year.
LEAD_IN_S = 2 * DAY_S  # A leap over a long time lands this far before the time of interest.


@dataclass(frozen=True, slots=True)
class Saying:
    """One time at which a rule will speak. Repeats and escalations are not listed."""

    at: float  # On the wall clock.
    rule: str
    text: Text
    amount: str = ""  # For a medicine's dose.
    is_conditional: bool = False  # It speaks then only if something else holds too.
    is_open_already: bool = False  # It is a nudge that a snooze or quiet hours are holding now.
    medicine: str = ""  # For a medicine's dose: the name and strength that `amount` is of.


@dataclass(frozen=True)
class Circumstances:
    """All that a forecast knows besides the rule itself."""

    home: Home
    clock: SteadyClock
    diaries: dict[str, Diary] = field(default_factory=dict)
    quiet_override: Doc = field(default_factory=dict)  # Quiet that was switched by hand.
    flags: Mapping[str, Fact] = field(default_factory=dict)  # Those that only people set.
    flag_ends: Mapping[str, float] = field(default_factory=dict)  # When each turns back by itself.


class Forecast:
    """The sayings to come of one rule, from its saved state."""

    def __init__(self, rule: Rule, saved: Doc, given: Circumstances) -> None:
        self._clock = replace(given.clock, trusted=True)
        self._flags = {name: replace(fact, hits=None) for name, fact in given.flags.items()}
        self._flag_ends = dict(given.flag_ends)
        self._compiler = ClockOnlyCompiler(given.home, self._flags, given.diaries)
        self._context = Context(
            given.home, self._clock, Effects(), self._compiler.facts, given.diaries
        )
        outbox = Outbox(
            self._context, {"quiet": given.quiet_override}, lambda *_: None, awaits_receipts=False
        )
        self._run = RunningRule(
            _without_the_unknowable(rule, given.home),
            deepcopy(saved),
            self._context,
            outbox,
            compiler=self._compiler,
        )
        if self._run.ledger and not self._run.ledger.totals.revision:
            changes.adopt_plan(self._run)
        self._open_at_start = self._run.nudge
        self._is_conditional = False  # Of the rule's latest firing.
        self._firings = 0
        self.gave_up = False  # It ran out of looks, so more sayings may follow those that it gave.

    @property
    def holds(self) -> list[Hold]:
        """The spans of time in which a medicine's doses are skipped."""
        return self._run.ledger.holds if self._run.ledger else []

    def sayings(
        self, since: float = -inf, until: float = inf, max_looks: int = MAX_LOOKS
    ) -> Iterator[Saying]:
        """The rule's sayings from the wall time `since` to `until`, in order. Call it only once."""
        wall = self._clock.wall
        looks = 0
        while wall <= until and wall < inf and self._may_speak_again():
            if looks == max_looks:
                if wall >= since - LEAD_IN_S:
                    self.gave_up = True
                    return
                wall = since - LEAD_IN_S
                looks = 0
            saying = self._look(wall)
            if saying and wall >= since:
                yield saying
            looks += 1
            wall = self._next_look_at()

    def _look(self, wall: float) -> Saying | None:
        """Move the clock to a wall time and evaluate the rule.

        Returns what it said, if anything.
        """
        run, clock = self._run, self._clock
        clock.move_to(clock.steady(wall))
        self._turn_flags_back()
        nudge_before = run.nudge
        sayings_before = 0
        if nudge_before:
            sayings_before = nudge_before.firing.sayings
            nudge_before.may_repeat = not sayings_before
        self._context.effects = Effects()
        evaluate(run, cause_at=wall)
        nudge = run.nudge
        if nudge and nudge is not nudge_before:
            self._note_new_firing()
            sayings_before = 0
        if not nudge or nudge.firing.sayings == sayings_before:
            return None
        entry = run.open_entry
        return Saying(
            at=wall,
            rule=run.rule.name,
            text=nudge.firing.new_words or nudge.firing.text,
            amount=entry.amount if entry else "",
            medicine=entry.medicine if entry and run.rule.medicine else "",
            is_conditional=self._is_conditional and not run.rule.medicine,
            is_open_already=nudge is self._open_at_start,
        )

    def _note_new_firing(self) -> None:
        """Decide whether the nudge that has just opened rests on an assumption."""
        when = self._run.rule.when
        # Each "done" starts such an interval anew, so only its first firing is certain.
        counts_from_done = when is not None and any(
            isinstance(node, syntax.Interval) and node.since_done for node in when.walk()
        )
        self._is_conditional = self._compiler.assumed_something or (
            counts_from_done and self._firings > 0
        )
        self._compiler.assumed_something = False
        self._firings += 1

    def _turn_flags_back(self) -> None:
        """Switch back each flag that was set for a while, once that while is over."""
        for name, ends_at in list(self._flag_ends.items()):
            if ends_at <= self._clock.now:
                fact = self._flags[name]
                fact.value = fact.on = not fact.on
                del self._flag_ends[name]

    @property
    def _owes_a_saying(self) -> bool:
        """Whether the rule has an open nudge that is held, or has not been said yet."""
        nudge = self._run.nudge
        return nudge is not None and (bool(nudge.held) or not nudge.firing.sayings)

    @property
    def _rests_for_good(self) -> bool:
        """Whether the rule is silent while the resident is away, and no return is set."""
        return self._run.is_resting and AWAY not in self._flag_ends

    def _may_speak_again(self) -> bool:
        """Whether the rule could still speak with nothing happening in the house."""
        rule, record = self._run.rule, self._run.record
        if self._owes_a_saying:
            return True
        if self._run.ledger and self._run.ledger.ahead:
            return True
        if self._rests_for_good:
            return False
        is_paused_for_good = record.paused and self._run.paused_until is None
        if rule.medicine and (is_paused_for_good or timetable.has_ended(self._run)):
            return False
        if rule.medicine and not self._run.nudge and timetable.is_used_up(self._run):
            return False
        last_day = rule.date or rule.end_date
        if record.retired or (last_day and self._context.at().date() > last_day):
            return False
        if isinstance(rule.when, syntax.State):
            return not self._compiler.depends_on_house(rule.when)
        return comes_by_the_clock(rule.when) or has_running_wait(record.memory)

    def _next_look_at(self) -> float:
        """The wall time of the next tick at which anything could happen to the rule."""
        run, clock = self._run, self._clock
        flag_ends_at = min(self._flag_ends.values(), default=inf)
        wake_at = min(run.wake_at, flag_ends_at)
        if not (self._owes_a_saying or run.record.paused or run.rule.medicine):
            wake_at = max(wake_at, min(self._barred_until(), flag_ends_at) - 1)
        if wake_at == inf:
            return inf
        return max(ceil(clock.on_wall(wake_at) - 1e-6), int(clock.wall) + 1)

    def _barred_until(self) -> float:
        """Until when the rule cannot fire, because of its first date or the state after `while`."""
        rule, home = self._run.rule, self._context.home
        until = -inf
        if first_day := rule.date or rule.start_date:
            until = self._clock.steady(instant(first_day, 0, home.timezone))
        if isinstance(rule.when, syntax.While):
            until = max(until, self._compiler.guards[rule.when].false_until)
        return until


def of_new_rule(
    rule: Rule, home: Home, now: float, diaries: dict[str, Diary], *, paused_for_s: int = 0
) -> Forecast:
    """The forecast for a rule that is switched on at the wall time `now`, with no flag known.

    With `paused_for_s` it is paused at once, for that long.
    """
    clock = SteadyClock()
    clock.move_to(now)
    diaries = {name: diaries.get(name, Diary()) for name in home.calendars}
    saved: Doc = {"on_since_at": now}
    if paused_for_s:
        saved |= {"paused": True, "pause_s": paused_for_s}
    return Forecast(rule, saved, Circumstances(home, clock, diaries))


def flags_set_by_people(home: Home, rules: Iterable[Rule]) -> list[str]:
    """The flags that no rule sets, and that therefore stay as they are in a forecast."""
    set_by_rules = {flag for rule in rules for flag, _ in rule.set}
    return [flag for flag in home.all_flags if flag not in set_by_rules]


def _without_the_unknowable(rule: Rule, home: Home) -> Rule:
    """A rule as a forecast runs it, with "…" in its words for each sensor's value."""

    def blanked(say: Sentences) -> Sentences:
        return {code: tuple(_blank_readings(text, home) for text in say[code]) for code in say}

    if rule.done_by and rule.done_by.subject in home.sensors:
        rule = replace(rule, until=None)  # Else its words would doubt the sensor that is not seen.
    if rule.visitor:
        rule = replace(rule, visitor=None, to=())
    if not rule.to:  # It never speaks at home, so its times are those at which it fires.
        rule = replace(rule, to=("tablet",), priority="high")
    instead = tuple(replace(other, say=other.say and blanked(other.say)) for other in rule.instead)
    return replace(rule, say=blanked(rule.say), instead=instead)


def _blank_readings(text: str, home: Home) -> str:
    """Put "…" for the blanks of a sentence that only the house can fill."""
    return PLACEHOLDER.sub(
        lambda blank: "…" if blank[1] == "minutes" or blank[1] in home.channels else blank[0], text
    )
