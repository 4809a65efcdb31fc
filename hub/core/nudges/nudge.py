"""A rule's open nudge: said, held, repeated, and closed. ladder.py escalates it."""

from math import inf

from hub.core.context import Context
from hub.core.nudges import carer, evacuation, succession, words
from hub.core.nudges.built_in import HELP
from hub.core.nudges.courier import Courier
from hub.core.nudges.ladder import Ladder
from hub.core.nudges.outbox import NEWS_KEEPS_S, Outbox, Tell
from hub.core.nudges.phases import MOVES, TO_BE_SAID, Move, Phase
from hub.core.nudges.stored import Firing
from hub.messages.events import (
    Claimed,
    Closed,
    DeliveryKind,
    Dropped,
    Ending,
    Held,
    Hold,
)
from hub.messages.phrase import Phrase, Text, phrase
from hub.triggers.book import Rule
from hub.triggers.clock import LATE_S
from hub.triggers.scene import SOMEONE_HOME
from hub.triggers.syntax import Moment

DEFAULT_EXPIRES_S = 12 * 3600  # For a moment's nudge. A state's lasts as long as the state.
_HOLDS: dict[Phase, Hold] = {Phase.QUIET: "quiet", Phase.SNOOZED: "snooze"}


class Nudge:
    """The behaviour of one open nudge. It sets `changed` whenever its firing needs saving."""

    __slots__ = (
        "_changed",
        "_context",
        "_courier",
        "_outbox",
        "_rule",
        "firing",
        "ladder",
        "may_repeat",
    )

    def __init__(self, firing: Firing, rule: Rule, context: Context, outbox: Outbox) -> None:
        self.firing = firing
        self._rule = rule
        self._context = context
        self._outbox = outbox
        self._courier = Courier(firing, rule, context, outbox)
        self.ladder = Ladder(firing, rule, context, self._courier)
        self._changed = False
        self.may_repeat = True  # A forecast switches repeats off, since it lists first sayings.

    @property
    def changed(self) -> bool:
        return self._changed or self.ladder.changed

    @changed.setter
    def changed(self, needs_saving: bool) -> None:
        self._changed = self.ladder.changed = needs_saving

    @property
    def held(self) -> Hold | None:
        """What is keeping the nudge from being said, if anything: quiet hours or a snooze."""
        return _HOLDS.get(self.firing.phase)

    @property
    def expires_at(self) -> float:
        """When the nudge closes by itself if nobody answers it."""
        if self.firing.closes_at is not None:
            return self.firing.closes_at
        rule = self._rule
        lasts_s = rule.expires or (DEFAULT_EXPIRES_S if isinstance(rule.when, Moment) else inf)
        if rule.name == HELP:  # Time alone never ends a call that nobody has answered.
            return (self.firing.taken_on_at or inf) + lasts_s
        if not rule.expires and rule.escalate and rule.escalate[-1].after >= lasts_s:
            lasts_s += rule.escalate[-1].after  # The default must not cut the ladder short.
        return self.firing.fired_at + lasts_s

    @property
    def is_for_resident(self) -> bool:
        """Whether the nudge is one of the resident's own cards, and not for a carer alone."""
        firing = self.firing
        escalated_to = firing.awaiting_all_clear if firing.escalation_steps else []
        return self._context.home.reaches_resident([*firing.to, *escalated_to])

    @property
    def reached_home(self) -> bool:
        return self._courier.reached_home

    @property
    def state_for_carers(self) -> Phrase:
        return self._courier.state_for_carers

    @property
    def subject(self) -> Text:
        """What later news calls this nudge."""
        return words.subject(self.firing, self._rule, self._context)

    @property
    def is_released_from_quiet(self) -> bool:
        """Whether the nudge was held for quiet hours, and they have now ended."""
        return self.firing.phase == Phase.QUIET and self._outbox.quiet.until() is None

    def move(self, move: Move, due_at: float = -inf) -> bool:
        """Change the nudge's phase by the table in phases.py. False if the move does not apply.

        A move that makes the nudge due again gives the time for that in `due_at`.
        """
        firing = self.firing
        from_phases, to_phase = MOVES[move]
        if firing.phase not in from_phases:
            return False
        firing.phase = to_phase
        firing.due_at = max(due_at, firing.due_at)
        self.changed = True
        if held := self.held:
            firing.ignores_quiet = False
            self._context.emit(Held(self._context.at(), firing.id, self._rule.name, held))
        return True

    def advance(self, snoozed_until: float | None) -> float:
        """Say, repeat or escalate the nudge if that is due. Returns when something next will be."""
        wake_at = inf
        if snoozed_until is not None:
            self.move(Move.SNOOZE)
        else:
            self._become_due_if_time_to_repeat()
            if self.firing.phase in TO_BE_SAID:
                wake_at = self._say_or_hold()
            if self.firing.phase not in TO_BE_SAID:
                wake_at = self._next_repeat_at()
        wake_at = min(wake_at, self.escalate(snoozed_until))
        return min(wake_at, self.ladder.tell_those_on_standby(snoozed_until), self.expires_at)

    def escalate(self, snoozed_until: float | None) -> float:
        return self.ladder.escalate(snoozed_until, self.expires_at)

    def hand_escalation_to(self, successor: Firing) -> None:
        """Let the firing that replaces this nudge carry on its escalation and its deadline."""
        if self._context.clock.now < self.expires_at:
            succession.hand_over(self.firing, successor, self._rule, self._context)

    def answers_to(self, nudge_id: str) -> bool:
        """Whether an id is this nudge's, its group's, or that of an earlier notification."""
        firing = self.firing
        return nudge_id in (firing.id, firing.group, *firing.notified_ids)

    def tell(self, kind: DeliveryKind, text: Text, to: list[str], *, late: bool = False) -> None:
        """Send news of this nudge to these carers, if there are any."""
        self._courier.tell(kind, text, to, late=late)

    def note_unconfirmed_done(self) -> None:
        """Record that a voice said "done" to a warning.

        The nudge stays open and still escalates.
        """
        context = self._context
        self.firing.claimed_at = context.clock.now
        self.changed = True
        context.emit(Claimed(context.at(), self.firing.id, self._rule.name))

    def close(self, why: Ending, by: str | None = None, *, is_danger_left: bool = False) -> None:
        """End the nudge: stop sending it, publish that it is closed, and tell who has to know."""
        firing, rule, context, outbox = self.firing, self._rule, self._context, self._outbox
        # Smoke that came and went while the phone was out of reach is still news.
        danger_passed_by_itself = why == "resolved" and by is None and rule.priority == "high"
        nobody_dealt_with_it = why in ("expired", "removed") or (
            danger_passed_by_itself and outbox.is_blocked_by_fault(rule.name)
        )
        outbox.withdraw(rule.name, dealt_with=not nobody_dealt_with_it)
        context.emit(Closed(context.at(), firing.id, rule.name, why, by))
        lost_to_quiet = self._was_held_and_never_said and self.held == "quiet"
        was_edited_away = why == "removed" and by != words.CALENDAR
        if was_edited_away and not firing.dose and (firing.is_safety_critical or lost_to_quiet):
            text = phrase("notice.cancelled", rule=rule.known_as, text=firing.text)
            text = carer.with_editor(text, rule.name, context)
            outbox.notice("cancelled", text, rule=rule.name, nudge=firing.id)
        # An alarm that expires is not over, so on expiry notify only if it never escalated.
        if firing.awaiting_all_clear and not (why == "expired" and firing.escalation_steps):
            all_clear = words.all_clear(firing, rule, why, by, is_danger_left, context)
            delivery = self._courier.new_delivery("resolved", all_clear, firing.awaiting_all_clear)
            outbox.deliver(delivery, NEWS_KEEPS_S)

    def report_if_missed(self, next_firing_at: float) -> None:
        """Raise a "missed" notice if the nudge is ending without ever having been said.

        It ends because the rule fires again at `next_firing_at`, or, if that is infinity, because
        it has expired.
        """
        firing, rule = self.firing, self._rule
        has_expired = next_firing_at == inf
        # A nudge that expires while due was let go by its snooze while the hub was down.
        expired_while_due = has_expired and firing.phase == Phase.DUE and not firing.deliveries
        if not (self._was_held_and_never_said or expired_while_due):
            return
        warning_expired = has_expired and rule.is_safety_critical
        if firing.phase == Phase.SNOOZED and not warning_expired:
            return  # Someone asked for that silence.
        tell: Tell
        gave_way = self.is_released_from_quiet and self.too_close_to_next_dose(next_firing_at)
        if warning_expired or gave_way or (firing.due_by_clock and self._is_watched):
            tell = "all"
        elif has_expired:
            tell = "all but carers"
        else:
            tell = "nobody"  # The next firing says the same thing.
        due = self._context.at(firing.due_at)
        self._outbox.report_missed(rule, firing.text, due, tell=tell, nudge=firing.id)

    def too_close_to_next_dose(self, next_firing_at: float) -> bool:
        """Whether saying a held dose now would bring it nearer to the next than to its own time."""
        now = self._context.clock.now
        is_nearer_to_next = next_firing_at - now < now - self.firing.due_at
        is_one_of_many = self.firing.follows_held and not self._is_watched
        return self.firing.due_by_clock and is_nearer_to_next and not is_one_of_many

    @property
    def _is_watched(self) -> bool:
        """Whether each firing of the rule matters in itself, unlike a habit's many reminders."""
        rule = self._rule
        return rule.is_dose or rule.is_safety_critical or rule.done_by is not None

    @property
    def _was_held_and_never_said(self) -> bool:
        return bool(self.held) and not (self.firing.sayings or self.firing.already_sent_to)

    def _next_repeat_at(self) -> float:
        """When the nudge is to be said again, or infinity if it is not."""
        firing, rule = self.firing, self._rule
        if firing.asked_again:
            return firing.ask_again_at or inf
        if not (rule.repeat and self.may_repeat) or firing.said_at is None:
            return inf
        if rule.max_repeats is not None and firing.repeats >= rule.max_repeats:
            return inf
        if firing.claimed_at is not None and rule.priority != "high":
            return inf  # If the voice was right, asking again could lead to a second dose.
        return firing.said_at + rule.repeat

    def _become_due_if_time_to_repeat(self) -> None:
        """Make the nudge due again once its `repeat` interval has passed."""
        firing, every_s, now = self.firing, self._rule.repeat, self._context.clock.now
        if firing.ask_again_at and now >= firing.ask_again_at:
            self.move(Move.REPEAT, firing.ask_again_at)
            firing.ask_again_at = None
        if not every_s or firing.said_at is None or now < self._next_repeat_at():
            return
        latest_beat_at = now - (now - firing.said_at) % every_s
        if self.move(Move.REPEAT, latest_beat_at):
            firing.repeats += 1

    def _say_or_hold(self) -> float:
        """Say a nudge that is due, or hold it for quiet hours. If held, returns when they end."""
        firing, rule = self.firing, self._rule
        to = [name for name in firing.to if name not in firing.already_sent_to]
        if evacuation.holds_back(rule, self._context) and self._courier.outputs_at_home(to):
            return self._hold_for_evacuation(to)
        carers = [name for name in to if name in self._context.home.carers]
        is_exempt = firing.ignores_quiet or rule.priority == "high" or rule.medicine is not None
        obeys_quiet = not is_exempt and carers != to
        quiet_until = self._outbox.quiet.until() if obeys_quiet else None
        if quiet_until is None:
            self._say_unless_too_late(to, obeys_quiet=obeys_quiet)
            return inf
        if carers and not firing.sayings:  # Quiet hours are the resident's, and do not bind carers.
            self._send_ahead(carers)
        if rule.priority != "low":
            self.move(Move.HOLD_FOR_QUIET)
            return quiet_until
        self._take_turn()
        self.move(Move.PASS)
        self._context.emit(Dropped(self._context.at(), rule.name, "quiet"))
        return inf

    def _hold_for_evacuation(self, to: list[str]) -> float:
        """Send the nudge only to carers and devices. Returns when to try the house again."""
        at_home = self._courier.outputs_at_home(to)
        if others := [name for name in to if name not in at_home]:
            self._send_ahead(others)
        return self._context.clock.now + evacuation.LOOK_AGAIN_S

    def _send_ahead(self, to: list[str]) -> None:
        """Send a nudge that is held at home to these outputs, which its saying then leaves out."""
        self.firing.already_sent_to += to
        self.changed = True
        self._courier.send_copy(self._courier.by_duty(to), series="ahead")

    def _take_turn(self) -> float:
        """Note that the nudge's turn to be said has come. Returns when that turn was due."""
        firing, now = self.firing, self._context.clock.now
        due_at = firing.due_at
        if firing.phase == Phase.QUIET:
            due_at = max(due_at, self._outbox.quiet.ended_at())
        # Repeats count from the due time, so that they do not slip a little with every tick.
        firing.said_at = due_at if now - due_at <= LATE_S else now
        firing.ignores_quiet = False
        return due_at

    def _say_unless_too_late(self, to: list[str], *, obeys_quiet: bool) -> None:
        """Send the nudge to these outputs, or report it as missed if its time is long past."""
        firing, context, keeps_s = self.firing, self._context, self._courier.keeps_s
        due_at = self._take_turn()
        overdue_s = context.clock.now - due_at
        if keeps_s is not None and overdue_s > max(keeps_s, LATE_S):
            self.move(Move.PASS)
            self._outbox.report_missed(self._rule, firing.text, context.at(due_at), nudge=firing.id)
            return
        if not to:
            self.move(Move.PASS)
            return
        self.move(Move.SAY_TO_NOBODY if context.facts[SOMEONE_HOME].on is False else Move.SAY)
        firing.late = overdue_s > LATE_S
        if firing.question and (firing.sayings or firing.late):
            firing.text = firing.question
        firing.sayings += 1
        # A device is switched once for each firing. The outbox keeps at it until there is a
        # receipt.
        firing.already_sent_to = [name for name in firing.to if self._courier.acts(name)]
        text = firing.new_words if firing.new_words and firing.sayings == 1 else firing.text
        delivery = self._courier.new_delivery(
            "nudge", text, self._courier.by_duty(to), late=firing.late
        )
        self._outbox.deliver(delivery, keeps_s, obeys_quiet=obeys_quiet)
