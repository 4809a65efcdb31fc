"""The escalation of one open nudge: who is alarmed when, and rung again until one takes it on."""

from math import inf

from hub.core.context import Context
from hub.core.nudges import standby, words
from hub.core.nudges.courier import Courier
from hub.core.nudges.stored import Firing
from hub.messages.events import (
    TakenOn,
)
from hub.messages.phrase import Text, phrase
from hub.triggers.book import Escalation, Rule, in_language
from hub.triggers.clock import LATE_S


class Ladder:
    """Climbs a rule's steps of escalation for one firing."""

    __slots__ = ("_context", "_courier", "_firing", "_rule", "changed")

    def __init__(self, firing: Firing, rule: Rule, context: Context, courier: Courier) -> None:
        self._firing = firing
        self._rule = rule
        self._context = context
        self._courier = courier
        self.changed = False  # Set whenever the firing needs saving.

    @property
    def own_alarm_words(self) -> Text | None:
        """What the watch has found, or what a rule says to the first people whom it alarms."""
        if account := words.account(self._rule, self._context):
            return account
        taken = self._rule.escalate[: self._firing.escalation_steps]
        step = next((step for step in taken if not all(map(self._courier.acts, step.to))), None)
        return in_language(step.say, self._context.home.language)[0] if step and step.say else None

    def escalate(self, snoozed_until: float | None, expires_at: float) -> float:
        """Alarm those whose step of the escalation is due. Returns when the next step will be."""
        firing, rule = self._firing, self._rule
        if rule.alarm:  # hub/core/rules/alarms.py rings for those.
            return inf
        while firing.escalation_steps < len(rule.escalate):
            step = rule.escalate[firing.escalation_steps]
            due_at = firing.first_at + step.after
            if due_at >= expires_at and not (rule.medicine and firing.escalation_steps == 0):
                break
            if snoozed_until is not None and self._snooze_postpones_alarms:
                due_at = max(due_at, snoozed_until)
            due_at = min(due_at, expires_at)
            if self._context.clock.now < due_at:
                return due_at
            if self._is_overtaken(firing.escalation_steps):
                firing.escalation_steps += 1
            else:
                self._take_escalation_step(step, due_at)
        return inf

    def _is_overtaken(self, step: int) -> bool:
        """Whether the watch's next ring is due as well, as after a power cut. One is enough."""
        later = self._rule.escalate[step + 1 :] if self._rule.is_check_in else ()
        return bool(later) and self._context.clock.now >= self._firing.first_at + later[0].after

    def _take_escalation_step(self, step: Escalation, due_at: float) -> None:
        """Send one step of the escalation. Once a carer has taken it on, only devices get it."""
        firing = self._firing
        series = str(firing.escalation_steps or "")  # So that no step replaces an earlier one.
        firing.escalation_steps += 1
        self.changed = True
        if firing.taken_on_at is None:
            to = self._courier.by_duty(step.to, is_alarm=True)
        else:
            to = list(filter(self._courier.acts, step.to))
        if to:
            self._alarm(to, step, series, late=self._context.clock.woke_at > due_at + LATE_S)

    def ring_again(self, covered_at: float = -inf) -> float:
        """Repeat the alarm to the people who have had it. Returns when the next ring is due.

        `covered_at` is when they were last rung about the same danger by another rule.
        """
        firing, rule, now = self._firing, self._rule, self._context.clock.now
        if now >= self._next_ring_at(covered_at):
            taken = rule.escalate[: firing.escalation_steps]
            to_people = (
                step for step in reversed(taken) if not all(map(self._courier.acts, step.to))
            )
            self._alarm(firing.awaiting_all_clear, next(to_people, Escalation()), "again")
            firing.rung_at = now
            self.changed = True
        return self._next_ring_at(covered_at)

    def _next_ring_at(self, covered_at: float) -> float:
        """When the alarm is next repeated. "I'll see to it" leaves only a rule's reminders."""
        firing, rule = self._firing, self._rule
        if not (rule.ring_again and firing.awaiting_all_clear):
            return inf
        if firing.taken_on_at is None:
            return max(firing.rung_at, covered_at) + rule.ring_again if firing.rung_at else inf
        if rule.remind_after is None:
            return inf
        first_at = firing.taken_on_at + rule.remind_after
        if firing.rung_at is None or firing.rung_at < first_at:
            return first_at
        return firing.rung_at + (rule.remind_every or inf)

    def tell_those_on_standby(self, snoozed_until: float | None) -> float:
        """Turn to the carers off duty, if their time has come. Otherwise returns when it will."""
        firing, rule = self._firing, self._rule
        due_at = standby.due_at(firing, rule) if firing.taken_on_at is None else inf
        if snoozed_until is not None and self._snooze_postpones_alarms:
            due_at = max(due_at, snoozed_until)
        if self._context.clock.now < due_at:
            return due_at
        to = [name for name in firing.standby if name in self._context.home.outputs]
        firing.standby = []
        self.changed = True
        if to and firing.standby_for_alarm:
            taken = rule.escalate[: firing.escalation_steps]
            to_carers = (s for s in taken if not set(s.to).isdisjoint(self._context.home.carers))
            self._alarm(to, next(to_carers, Escalation()), "standby")
        elif to:
            self._courier.send_copy(to, series="standby")
        return inf

    def note_stand_ins(self, carers: list[str], *, alarmed: bool) -> None:
        """These carers were sent one of the nudge's messages, in place of a carer out of reach."""
        firing = self._firing
        if alarmed:
            firing.awaiting_all_clear = list(dict.fromkeys(firing.awaiting_all_clear + carers))
        standby.note_told(carers, firing, is_alarm=alarmed)

    def take_on(self, name: str, *, tell_others: bool = True) -> None:
        """A carer says "I'll see to it". Nobody else is called, but devices are still switched."""
        firing, steps = self._firing, self._rule.escalate
        firing.taken_on_at = self._context.clock.now
        firing.standby = []
        firing.taken_on_by = name
        self._context.emit(TakenOn(self._context.at(), firing.id, self._rule.name, name))
        while firing.escalation_steps < len(steps):
            if any(map(self._courier.acts, steps[firing.escalation_steps].to)):
                break
            firing.escalation_steps += 1
        if tell_others:
            subject = self._rule.title or words.subject(firing, self._rule, self._context)
            others = [other for other in firing.awaiting_all_clear if other != name]
            self._courier.tell("seen", phrase("nudge.taken_on", name=name, text=subject), others)
        if name in self._context.home.outputs and name not in firing.awaiting_all_clear:
            firing.awaiting_all_clear = [*firing.awaiting_all_clear, name]
        self.changed = True

    def _alarm(self, to: list[str], step: Escalation, series: str, *, late: bool = False) -> None:
        """Send an alarm in the words of this step, and note who will need the all-clear."""
        firing, language = self._firing, self._context.home.language
        people = [name for name in to if not self._courier.acts(name)]
        firing.awaiting_all_clear = list(dict.fromkeys(firing.awaiting_all_clear + people))
        if people:
            firing.rung_at = self._context.clock.now
        if step.say:
            text: Text = in_language(step.say, language)[0]
        else:
            text = words.alarm(firing, self._rule, self._courier.state_for_carers, self._context)
        self._courier.tell("escalation", text, to, late=late, series=series)

    @property
    def _snooze_postpones_alarms(self) -> bool:
        rule = self._rule
        return not (rule.priority == "high" or rule.medicine or self._firing.snoozed_by_voice)
