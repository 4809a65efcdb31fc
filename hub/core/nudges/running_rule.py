"""One rule at work: its compiled trigger, its saved state and its open nudge.

This file only holds them. `firing` and the packages `doses` and `rules` change them.
"""

from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.ledger import Entry, Ledger
from hub.core.nudges import content, doubt
from hub.core.nudges.nudge import Nudge
from hub.core.nudges.outbox import Outbox
from hub.core.nudges.record import Record
from hub.core.nudges.stored import Firing
from hub.core.state import Doc, pack, unpack
from hub.messages.events import Ending
from hub.messages.phrase import phrase
from hub.messages.view import RuleStatus
from hub.triggers.book import Rule, in_language
from hub.triggers.compile import Compiler
from hub.triggers.medicine import EARLY_S
from hub.triggers.resting import rests_while_away
from hub.triggers.scene import AWAY, Scene
from hub.triggers.syntax import Moment, State

ARRIVAL = "entering_home"  # The fact that a rule with `on_arrival` watches.


class RunningRule:
    __slots__ = (
        "alternatives",
        "board_changed_at",
        "context",
        "danger",
        "ledger",
        "moment",
        "nudge",
        "outbox",
        "queued_at",
        "rank",
        "reads",
        "record",
        "rests_while_away",
        "rule",
        "same_alarm",
        "same_stove",
        "saves",
        "slots",
        "state",
        "until",
        "wake_at",
        "woken_by",
    )

    def __init__(
        self,
        rule: Rule,
        saved: Doc,
        context: Context,
        outbox: Outbox,
        rank: int = 0,
        compiler: Compiler | None = None,
    ) -> None:
        """Compile a rule and load its `saved` state. A step evaluates rules in order of `rank`."""
        self.rule = rule
        self.context = context
        self.outbox = outbox
        self.rank = rank
        self.load(saved)

        ignores_pets = context.home.pets and rule.danger is not None  # A cat minds no stove.
        compiler = compiler or Compiler(
            context.home, context.facts, context.diaries, ignores_pets=ignores_pets
        )
        self.moment = compiler.moment(rule.when) if isinstance(rule.when, Moment) else None
        self.state = compiler.state(rule.when) if isinstance(rule.when, State) else None
        self.until = compiler.recalled(rule.until) if rule.until else None
        self.danger = compiler.state(rule.danger) if rule.danger else None
        self.same_alarm: tuple[RunningRule, ...] = ()  # The other rules that warn of its alarm.
        self.same_stove: tuple[RunningRule, ...] = ()  # The same for a stove.
        # Each [[instead]] table, with its compiled `while`.
        self.alternatives = tuple(
            (other, compiler.guard(other.state)) for other in rule.instead if other.state
        )
        self.reads = tuple(compiler.reads)  # The names of the facts that it depends on.
        self.woken_by = tuple(compiler.woken_by)
        if rule.on_arrival:
            self.reads += (ARRIVAL,)
            self.woken_by += ((ARRIVAL, "on"),)
        self.rests_while_away = rests_while_away(rule, context.home)
        if self.rests_while_away:
            self.reads += (AWAY,)
            self.woken_by += ((AWAY, None),)
        self.slots = tuple(compiler.slots)  # The keys that its trigger uses in `record.memory`.

        self.wake_at = inf  # When it must next be evaluated, even if nothing happens.
        self.queued_at = inf  # The time for which the engine has queued that evaluation.
        self.board_changed_at = -inf
        self.saves = 0  # Rises whenever its state changes, so that a forecast can be reused.

    def load(self, saved: Doc) -> None:
        """Replace the rule's record and its open nudge with saved ones."""
        self.record = unpack(Record, saved)
        self.ledger: Ledger | None = None
        if self.rule.is_dose:
            self.ledger = Ledger(self.rule.name, saved.get("ledger", {}), self.context)
        self.nudge: Nudge | None = None
        if "nudge" in saved:
            firing = unpack(Firing, saved["nudge"])
            firing.text = content.translated(firing.text, self.rule, self.context.home.language)
            self.nudge = Nudge(firing, self.rule, self.context, self.outbox)

    def packed(self) -> Doc:
        """The rule's record and its open nudge, as the document that is stored."""
        doc = pack(self.record)
        if self.ledger:
            doc["ledger"] = self.ledger.packed()
        if self.nudge:
            doc["nudge"] = pack(self.nudge.firing)
        return doc

    def save(self, haste: Haste = Haste.NOW) -> None:
        """Mark the rule's state as changed, so that it is written to disk after this step."""
        self.saves += 1
        self.context.save(f"rule:{self.rule.name}", self.packed, haste)

    @property
    def snoozed_until(self) -> float | None:
        """When the rule's snooze ends, or None if it is not snoozed."""
        record = self.record
        return None if record.snoozed_at is None else record.snoozed_at + record.snooze_s

    @property
    def paused_until(self) -> float | None:
        """When the rule's pause ends, or None if it is running or paused with no end."""
        record = self.record
        return (record.on_since_at or 0) + record.pause_s if record.pause_s else None

    @property
    def is_resting(self) -> bool:
        """Whether the rule is silent just now because the resident is away."""
        return self.rests_while_away and bool(self.context.facts[AWAY].on)

    def rested_at(self, at: float) -> bool:
        """Whether what fell due at this instant is let pass, since the resident was or is away."""
        if self.is_resting or not self.rests_while_away:
            return self.is_resting
        edges = self.context.facts[AWAY].last_at
        return edges.get("on", -inf) <= at < edges.get("off", -inf)

    @property
    def early_window_s(self) -> int:
        """How long before a firing the resident may do the thing, and have it count."""
        return self.rule.early_by or EARLY_S

    @property
    def course_length(self) -> int | None:
        """How many doses the whole rule has, if it says."""
        return self.rule.max_firings if self.rule.medicine else self.rule.times

    @property
    def open_entry(self) -> Entry | None:
        """The dose that the rule's open nudge asks for, if it is one."""
        return self.ledger.of_nudge(self.nudge.firing.id) if self.ledger and self.nudge else None

    def write(self, entry: Entry) -> None:
        """Put a new or changed entry in the rule's ledger."""
        assert self.ledger
        self.ledger.write(entry)
        self.follow_ledger()
        self.save()

    def follow_ledger(self) -> None:
        """Retire a course whose doses have all come, or revive one that has some left."""
        ledger, record, medicine = self.ledger, self.record, self.rule.medicine
        if ledger is None or not (medicine or self.rule.times):
            return
        is_spent = ledger.totals.count >= (self.course_length or inf)
        if medicine and medicine.as_needed:
            is_spent = False
        elif medicine and all(line.count >= (line.times or inf) for line in ledger.lines):
            is_spent = True
        is_finished = is_spent and not ledger.ahead
        if record.retired and not is_finished and not self.nudge:
            record.memory = {}  # Nothing that fell due while it was retired has been missed.
            record.on_since_at = self.context.clock.now
        if (record.retired, record.doses) != (is_finished, ledger.totals.count):
            record.retired = is_finished
            record.doses = ledger.totals.count
            self.save()

    @property
    def is_active(self) -> bool:
        """Whether the rule's trigger is evaluated. A retired rule's is, until its nudge closes."""
        record = self.record
        return not (record.paused or record.broken or (record.retired and not self.nudge))

    @property
    def status(self) -> RuleStatus:
        """The one word that `list` shows for the rule.

        If several apply, the most serious is given.
        """
        record = self.record
        if record.broken:
            return "broken"
        if record.paused:
            return "paused"
        if record.retired:
            return "retired"
        return "on" if record.snoozed_at is None else "snoozed"

    @property
    def first_words(self) -> str:
        """How a notice names the rule: by its title, else its first sentence, else its name."""
        rule = self.rule
        return rule.title or in_language(rule.say, self.context.home.language)[0] or rule.name

    def scene(self, *, on_a_copy: bool = False) -> Scene:
        """What the rule's trigger sees just now. Evaluating `on_a_copy` leaves its memory alone."""
        context, record = self.context, self.record
        return Scene(
            home=context.home,
            clock=context.clock,
            now=context.clock.now,
            memory=dict(record.memory) if on_a_copy else record.memory,
            on_since=record.on_since_at or 0,
            done_at=record.done_at or 0,
            late_by=self.rule.late_by,
        )

    def snooze(self, seconds: int) -> None:
        """Silence the rule for a while. Its open nudge is said again when the snooze ends."""
        self.record.snoozed_at = self.context.clock.now
        self.record.snooze_s = seconds
        self.outbox.stop_saying(self.rule.name)
        self.save()

    @property
    def was_box_unseen(self) -> bool:
        """Whether the open dose could have been taken from a pillbox that could not be read."""
        box = doubt.pillbox_of(self.rule, self.context)
        if not (box and self.nudge):
            return False
        since = self.nudge.firing.due_at - self.early_window_s
        return doubt.was_unread_since(box, since, self.context)

    def close_nudge(self, why: Ending, by: str | None = None) -> None:
        """Close the rule's open nudge, if it has one."""
        if nudge := self.nudge:
            if self.ledger:
                self.ledger.note_close(nudge.firing.id, why, by, was_box_unseen=self.was_box_unseen)
                self.follow_ledger()
            elif self.rule.is_safety_critical:
                is_lapse = why == "expired" and nudge.firing.taken_on_at is None
                self.record.unanswered_at = nudge.firing.fired_at if is_lapse else None
            if self.danger and nudge.firing.sayings:  # The snooze was for this time alone.
                self.record.snoozed_at = None
            self.nudge = None
            is_danger_left = self.danger and self.danger.truth(self.scene(on_a_copy=True))
            nudge.close(why, by, is_danger_left=bool(is_danger_left))
            self.save()

    def set_aside(self, error: str) -> None:
        """Stop running a faulty rule until it is mended or resumed, and raise a notice."""
        self.record.broken = error
        text = phrase("notice.rule_broken", rule=self.rule.name, error=error)
        self.outbox.notice("rule_broken", text, rule=self.rule.name)
        self.save()
