"""A rule's open nudge: said, held, repeated, escalated, and closed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf

from hub.core.context import Context
from hub.core.nudges import carer
from hub.core.nudges.outbox import NEWS_KEEPS_S, Outbox, Tell
from hub.core.nudges.phases import MOVES, OWED, Move, Phase
from hub.messages.events import (
    Claimed,
    Closed,
    Delivery,
    DeliveryKind,
    Dropped,
    Ending,
    Held,
    Hold,
    Reword,
)
from hub.messages.phrase import Text, phrase
from hub.triggers.book import Rule, in_language
from hub.triggers.clock import LATE_S
from hub.triggers.scene import SOMEONE_HOME
from hub.triggers.syntax import Moment

EXPIRES_S = 12 * 3600
SAME_TROUBLE_S = 3600
DOSES_APART_S = 3 * 3600  # Timed firings this far apart each matter. Closer ones are a habit's.
_HOLDS: dict[Phase, Hold] = {Phase.QUIET: "quiet", Phase.SNOOZED: "snooze"}


@dataclass(slots=True)
class Firing:
    """What is stored of an open nudge."""

    id: str
    text: Text
    to: list[str]
    phase: Phase
    fired_at: float
    first_at: float  # Of the first nudge in a line of replacements, for the escalation.
    due_at: float  # When it was last to be said.
    said_at: float | None = None
    deliveries: int = 0
    sayings: int = 0  # The deliveries that were not for a carer's ear alone.
    repeats: int = 0
    heard: bool = False  # An output at home has delivered it.
    claimed_at: float | None = None  # When a voice said that it was dealt with.
    doubted: bool = False  # Saved state was lost, so it may have been closed long since.
    pressing: bool = False  # A voice has snoozed it, which puts no escalation off.
    late: bool = False
    named: bool = False  # Its rule names this time, so quiet hours let it through.
    timed: bool = False  # It fell due by the clock, as a dose does.
    grave: bool = False  # It is of high priority, or may escalate.
    steps: int = 0  # How many steps of its escalation are taken, or called off.
    told: list[str] = field(default_factory=list)  # Who waits to hear that it is over.
    served: list[str] = field(default_factory=list)  # Outputs that its next saying leaves out.
    silent: list[str] = field(default_factory=list)
    reword: dict[str, list[str]] | None = None  # "keep" and "avoid".


class Nudge:
    """`changed` is set whenever its firing needs saving."""

    __slots__ = ("_context", "_outbox", "_rule", "changed", "firing")

    def __init__(self, firing: Firing, rule: Rule, context: Context, outbox: Outbox) -> None:
        self.firing, self._rule, self._context, self._outbox = firing, rule, context, outbox
        self.changed = False

    @property
    def held(self) -> Hold | None:
        return _HOLDS.get(self.firing.phase)

    @property
    def expires_at(self) -> float:
        rule = self._rule
        lasts_s = rule.expires or (EXPIRES_S if isinstance(rule.when, Moment) else inf)
        return self.firing.fired_at + lasts_s

    @property
    def still_escalating(self) -> bool:
        """Whether a firing that replaces it is the same trouble. The next missed dose is not."""
        firing, ladder = self.firing, self._rule.escalate
        if not ladder or firing.steps < len(ladder) or not isinstance(self._rule.when, Moment):
            return True
        told_s = self._context.clock.now - firing.first_at - ladder[-1].after
        return told_s < SAME_TROUBLE_S and not firing.doubted

    @property
    def reached_home(self) -> bool:
        """Whether the resident has heard or seen it, or may be hearing it just now."""
        firing, outbox = self.firing, self._outbox
        at_home = set(self._for_home(firing.silent + list(self._rule.to)))
        unshown = outbox.put_off_by(self._rule.name) & set(self._context.home.tablets)
        return firing.heard or bool(
            firing.sayings and at_home - unshown - outbox.health.failing.keys()
        )

    def move(self, move: Move, due_at: float = -inf) -> bool:
        """False if the move does nothing in this phase. One that makes it due gives `due_at`."""
        firing, (starts, end) = self.firing, MOVES[move]
        if firing.phase not in starts:
            return False
        firing.phase, firing.due_at, self.changed = end, max(due_at, firing.due_at), True
        if held := self.held:
            firing.named = False
            self._context.emit(Held(self._context.at(), firing.id, self._rule.name, held))
        return True

    def tend(self, snoozed_until: float | None) -> float:
        """Do what is due. Returns when something next will be."""
        firing, now, wake_at = self.firing, self._context.clock.now, inf
        if snoozed_until is not None:
            self.move(Move.SNOOZE)
        else:
            if self._rule.repeat and firing.said_at is not None and now >= self._repeat_at():
                beat_at = now - (now - firing.said_at) % self._rule.repeat
                firing.repeats += self.move(Move.REPEAT, beat_at)
            wake_at = self._say_or_hold() if firing.phase in OWED else inf
            if firing.phase not in OWED:
                wake_at = self._repeat_at()
        return min(wake_at, self.escalate(snoozed_until), self.expires_at)

    def escalate(self, snoozed_until: float | None) -> float:
        """Take the steps of its ladder that are due. Returns when the next will be."""
        firing, rule, context = self.firing, self._rule, self._context
        while firing.steps < len(rule.escalate):
            step = rule.escalate[firing.steps]
            due = firing.first_at + step.after
            if snoozed_until is not None and rule.priority != "high" and not firing.pressing:
                due = max(due, snoozed_until)
            if context.clock.now < due or due >= self.expires_at:
                return due if context.clock.now < due else inf
            people = [name for name in step.to if not context.home.outputs[name].ACTS]
            firing.told, self.changed = list(dict.fromkeys(firing.told + people)), True
            line, firing.steps = str(firing.steps or ""), firing.steps + 1
            text = in_language(step.say, context.home.language)[0] if step.say else self._alarm()
            late = context.clock.woke_at > due + LATE_S
            delivery = self._delivery("escalation", text, step.to, late)
            self._outbox.deliver(delivery, NEWS_KEEPS_S, line=line)
        return inf

    def take_on(self, by: str) -> None:
        """A carer will see to it. Nobody else is called, but what acts on the house still does."""
        firing, outputs, ladder = self.firing, self._context.home.outputs, self._rule.escalate
        acting = (n for n, step in enumerate(ladder) if any(outputs[name].ACTS for name in step.to))
        firing.steps = min((n for n in acting if n >= firing.steps), default=len(ladder))
        name = by.removeprefix("carer ")
        text = phrase("nudge.taken_on", name=name.replace("_", " "), text=firing.text)
        if others := [other for other in firing.told if other != name]:
            self._outbox.deliver(self._delivery("seen", text, others), NEWS_KEEPS_S)
        if name in outputs and name not in firing.told:
            firing.told = [*firing.told, name]
        self.changed = True

    def claim(self) -> None:
        """A voice says that it is done. It stays open, but a dose is not asked for again."""
        firing, context = self.firing, self._context
        firing.claimed_at, self.changed = context.clock.now, True
        context.emit(Claimed(context.at(), firing.id, self._rule.name))

    def close(self, why: Ending, by: str | None = None) -> None:
        firing, rule, context = self.firing, self._rule, self._context
        # Smoke that came and went while the phone was out of reach is still news.
        passed = (why, by, rule.priority) == ("resolved", None, "high")
        unsettled = why in ("expired", "removed") or (passed and self._outbox.is_stuck(rule.name))
        self._outbox.withdraw(rule.name, dealt_with=not unsettled)
        self._outbox.call_off_actions(rule.name)
        context.emit(Closed(context.at(), firing.id, rule.name, why, by))
        if why == "removed" and (firing.grave or (self._never_said and self.held == "quiet")):
            text = phrase("notice.cancelled", rule=rule.name, text=firing.text)
            self._outbox.notice("cancelled", text, rule=rule.name, nudge=firing.id)
        # An alarm that ran out is not over. Only of a message is that all there is to tell.
        if firing.told and (why != "expired" or not firing.steps):
            text = carer.all_clear(firing.text, why, by, rule, context)
            self._outbox.deliver(self._delivery("resolved", text, firing.told), NEWS_KEEPS_S)

    def give_way(self, next_at: float) -> bool:
        """It makes room for the firing at `next_at`, or expires. Returns whether it was missed."""
        firing, rule = self.firing, self._rule
        snoozed = firing.phase == Phase.SNOOZED
        # One that runs out while due was let go by its snooze while the hub was down.
        overtaken = firing.phase == Phase.DUE and next_at == inf and not firing.deliveries
        if not (self._never_said or overtaken) or (
            snoozed and (next_at < inf or not rule.is_safety_critical)
        ):
            return False
        tell: Tell = "all but carers" if next_at == inf else "nobody"  # The next speaks for it.
        is_dose = firing.timed and next_at - firing.due_at >= DOSES_APART_S
        if is_dose or (rule.is_safety_critical and next_at == inf):
            tell = "all"
        due = self._context.at(firing.due_at)
        self._outbox.missed(rule, firing.text, due, tell=tell, nudge=firing.id)
        return True

    def crowds(self, next_at: float) -> bool:
        """Whether saying a held dose now would bring it nearer to the next than to its own time."""
        firing, now = self.firing, self._context.clock.now
        is_dose = firing.timed and next_at - firing.due_at >= DOSES_APART_S
        released = firing.phase == Phase.QUIET and self._outbox.quiet.until() is None
        return is_dose and released and next_at - now < now - firing.due_at

    @property
    def _never_said(self) -> bool:
        return bool(self.held) and not (self.firing.sayings or self.firing.served)

    def _repeat_at(self) -> float:
        firing, rule = self.firing, self._rule
        spent = rule.max_repeats is not None and firing.repeats >= rule.max_repeats
        believed = firing.claimed_at is not None and rule.priority != "high"
        if spent or believed or not rule.repeat or firing.said_at is None:
            return inf
        return firing.said_at + rule.repeat

    def _say_or_hold(self) -> float:
        """Returns when quiet hours end, if it is held for them."""
        firing, rule, context, quiet = self.firing, self._rule, self._context, self._outbox.quiet
        now, due = context.clock.now, firing.due_at
        to = [name for name in firing.to if name not in firing.served]
        carers = [name for name in to if name in context.home.carers]
        hushable = not firing.named and rule.priority != "high" and carers != to
        quiet_until = quiet.until() if hushable else None
        # Only a moment's nudge can come too late. While a state holds, its own is as true as ever.
        keeps_s = rule.late_by if isinstance(rule.when, Moment) else None
        if quiet_until is not None and carers and not firing.sayings:  # They are not a carer's.
            firing.served += carers
            self._outbox.deliver(
                self._delivery("nudge", firing.text, carers), keeps_s, line="ahead"
            )
        if quiet_until is not None and rule.priority != "low":
            self.move(Move.HUSH)
            return quiet_until
        if firing.phase == Phase.QUIET:
            due = max(due, quiet.ended_at())
        # Repeats keep their beat, rather than slipping a little with every tick.
        firing.said_at, firing.named = due if now - due <= LATE_S else now, False
        if quiet_until is not None:
            self.move(Move.PASS)
            context.emit(Dropped(context.at(), rule.name, "quiet"))
        elif keeps_s is not None and now - due > max(keeps_s, LATE_S):
            self.move(Move.PASS)
            self._outbox.missed(rule, firing.text, context.at(due), nudge=firing.id)
        elif not to:
            self.move(Move.PASS)
        else:
            self.move(Move.SAY_TO_NOBODY if context.facts[SOMEONE_HOME].on is False else Move.SAY)
            firing.late, firing.sayings = now - due > LATE_S, firing.sayings + 1
            firing.served = [name for name in firing.to if self._acts(name)]  # Those are told once.
            delivery = self._delivery("nudge", firing.text, to, firing.late)
            self._outbox.deliver(delivery, keeps_s, hushable=hushable)
        return inf

    def _acts(self, name: str) -> bool:
        output = self._context.home.outputs.get(name)
        return bool(output and output.ACTS)

    def _for_home(self, names: Iterable[str]) -> list[str]:
        outputs = self._context.home.outputs
        return [name for name in names if name in outputs and outputs[name].for_resident]

    def _alarm(self) -> Text:
        firing, context = self.firing, self._context
        if not self._rule.file:  # A call for help speaks for itself.
            return firing.text
        heard = firing.heard if self._outbox.awaits_receipts else self.reached_home
        if firing.claimed_at is not None:
            state = phrase("carer.claimed", at=context.at(firing.claimed_at).isoformat())
        elif heard:
            state = phrase("carer.unanswered")
        else:
            state = phrase("carer.unsaid" if self._for_home(self._rule.to) else "carer.open")
        state = carer.with_last_opening(state, self._rule, context)
        return carer.alarm(firing.text, firing.first_at, state, context)

    def _delivery(
        self, kind: DeliveryKind, text: Text, to: Iterable[str], late: bool = False
    ) -> Delivery:
        firing, rule = self.firing, self._rule
        firing.deliveries += 1
        leave = firing.reword if kind == "nudge" else None
        return Delivery(
            *(self._context.at(), firing.id, rule.name, text, firing.deliveries, kind),
            *(rule.priority, tuple(to), late),
            silent=tuple(firing.silent) if kind == "nudge" else (),
            reword=Reword(tuple(leave["keep"]), tuple(leave["avoid"])) if leave else None,
        )
