"""A warning ends in one of two ways: someone got it, or someone was told that nobody did.

Each delivery and notice is sent again and again until each of its outputs has given a receipt. If
nobody has got a warning in good time, a notice says so. If nobody gets that notice either, it goes
to the other outputs. If the warning gets through after all, fault_notices.py withdraws the notice.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from math import inf
from typing import Any, Literal

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.nudges.absence import RESTORED, Absence
from hub.core.nudges.fault_notices import FaultNotices
from hub.core.nudges.gathering import Gathering
from hub.core.nudges.output_health import NO_ANSWER, OutputHealth
from hub.core.nudges.pending import LOST_WARNINGS, PREFIX, PendingMessage, PendingMessages
from hub.core.nudges.quiet import QuietHours
from hub.core.state import Docs
from hub.messages.codec import text_from, unworded
from hub.messages.events import REPORT_ID, Delivery, Notice, Outcome, Outgoing, Receipt
from hub.messages.phrase import Text, phrase
from hub.triggers.book import Rule
from hub.triggers.clock import LATE_S

MAX_NOTICES = 50
NEWS_KEEPS_S = 24 * 3600  # How long a notice or an escalation is worth sending late.
ANSWER_S = 45  # An output's service gives some receipt for each sending, even if it is busy.
HEAD_START_S = 20  # For a message to be said or sent, before the notice of its loss goes again.
QUIET_RECHECK_S = 60  # Quiet hours may be ended by hand at any time.
LOST_SHOWN_S = 12 * 3600
MAX_LOST = 10
Tell = Literal["all", "all but carers", "nobody"]  # Which of the outputs in `notices_to`.


class Outbox:
    def __init__(
        self,
        context: Context,
        docs: Docs,
        on_result: Callable[[Delivery, str, bool], None],
        *,
        awaits_receipts: bool,
    ) -> None:
        """`on_result` is called with a delivery, an output, and whether that output delivered it.

        A replay has no outputs to give receipts, so it does not await them and keeps no message.
        """
        self._context = context
        self._clock = context.clock
        self._on_result = on_result
        # Called with a delivery, and the carers to whom it went since another's output failed.
        self.on_stand_ins: Callable[[Delivery, list[str]], None] = lambda *_: None
        self.awaits_receipts = awaits_receipts
        self._notes = docs.get("notices", {"count": 0, "failing": {}})
        self._gathering = Gathering(context, self._notes)
        self.absence = Absence(context, self._notes)
        self.quiet = QuietHours(context, docs)
        self.pending = PendingMessages(context, docs if awaits_receipts else {})
        self._faults = FaultNotices(context, self._notes, self.pending, self.notice_to)
        self.health = OutputHealth(
            context,
            self._notes,
            on_failure=self._faults.report_failed_output,
            on_recovery=self._note_working_output,
        )
        # When `tick` next has work to do.
        self.wake = -inf if awaits_receipts else self._gathering.due_at
        self._listening_since: float | None = None

    # Sending.

    def deliver(
        self,
        delivery: Delivery,
        keeps_s: float | None,
        *,
        obeys_quiet: bool = False,
        series: str = "",
    ) -> None:
        """Publish a delivery, and keep sending it for up to `keeps_s` until its outputs confirm.

        It replaces any unconfirmed delivery of the same rule, kind and `series`.
        """
        self._context.emit(delivery)
        if not self.awaits_receipts:
            return
        key = f"{PREFIX}{delivery.kind}{series}:{delivery.rule}"
        if key == _nudge_key(delivery.rule):
            self._keep_actions_apart(delivery.rule, unless_among=delivery.to)
        self._await_receipts(key, delivery, keeps_s, obeys_quiet=obeys_quiet)

    def notice(
        self, kind: str, text: Text, *, tell: Tell = "all", also: Iterable[str] = (), **about: Any
    ) -> Notice:
        """Send the hub's own news to the outputs in `notices_to`, and to those in `also`."""
        home = self._context.home
        to = [] if tell == "nobody" else [*home.notices_to, *also]
        if kind == "missed" and self.absence.ran_at(about.get("due")):
            to = list(also)  # A restored backup only thinks that this reminder was missed.
        elif tell == "all but carers":  # They read of it in the day's report.
            to = [name for name in to if name not in home.carers] or ["tablet"]
        return self.notice_to(to, kind, text, **about)

    def notice_to(self, to: Iterable[str], kind: str, text: Text, **about: Any) -> Notice:
        """Send a notice to just these outputs. With none, it is still published and recorded."""
        to = self._gathering.sift(self.absence.sift(list(to), kind, text), kind, text, about)
        self.wake = min(self.wake, self._gathering.due_at)
        self._notes["count"] += 1
        self._save_notes()
        number = self._notes["count"]
        notice = Notice(
            at=self._context.at(),
            id=f"notice-{int(self._clock.wall)}-{number}",
            kind=kind,
            text=text,
            to=tuple(dict.fromkeys(to)),
            **about,
        )
        self._context.emit(notice)
        if kind in LOST_WARNINGS and notice.to:
            # These have keys of their own, so that a flood of other news cannot push them out.
            # And they are news however late they come.
            number = self._notes["warnings_lost"] = self._notes.get("warnings_lost", 0) + 1
            key = f"{PREFIX}lost:{number % MAX_NOTICES}"
            self._await_receipts(key, notice, None)
            if self.absence.will_list(kind) and key in self.pending.by_key:
                # The carers get it in that message, so an unread tablet is no reason to ring them.
                self.pending.by_key[key].owed_at = None
        else:
            self._await_receipts(f"{PREFIX}notice:{number % MAX_NOTICES}", notice, NEWS_KEEPS_S)
        return notice

    def report_missed(
        self, rule: Rule, text: Text, due: datetime, *, tell: Tell = "all", nudge: str | None = None
    ) -> None:
        """Raise a notice that a firing was never said. A low-priority one is only recorded."""
        is_today = due.date() == self._context.at().date()
        key = "notice.missed" if is_today else "notice.missed_on"
        self.notice(
            "missed",
            phrase(key, due=due.isoformat(), text=text),
            tell="nobody" if rule.priority == "low" else tell,
            rule=rule.name,
            due=due,
            nudge=nudge,
        )

    def report_absence(self) -> None:
        """Tell the carers that the hub was off, if it was and they have not been told."""
        had_news = not self._notes.keys().isdisjoint(("absence", RESTORED))
        if text := self.absence.take():
            self.notice_to(self._context.home.carers, "hub_back", text)
        elif had_news:
            self._save_notes()

    def report_broken_files(self, mistakes: list[str]) -> None:
        """Raise a notice for mistakes in the home's files: once each, and not at every start."""
        mistakes = mistakes[:MAX_NOTICES]
        reported = self._notes.get("mistakes", [])
        if mistakes != reported:
            self._notes["mistakes"] = mistakes
            self._save_notes()
        if new := [mistake for mistake in mistakes if mistake not in reported]:
            key = "notice.files_broken" if len(new) > 1 else "notice.file_broken"
            self.notice("file_broken", phrase(key, problem=new[0], count=len(new) - 1))

    # Taking back.

    def stop_saying(self, rule: str) -> None:
        """Stop sending the words of a snoozed nudge.

        A device that it switches is still switched.
        """
        self._keep_actions_apart(rule)
        self._end_sayings(rule, dealt_with=True)

    def withdraw(self, rule: str, *, dealt_with: bool) -> None:
        """Stop sending a closed nudge. Unless it was `dealt_with`, reaching nobody is reported."""
        self._end_sayings(rule, dealt_with=dealt_with)
        self._call_off_actions(rule)

    def withdraw_notice(self, notice_id: str) -> None:
        """Stop sending a notice that is no longer true, even from the outputs' queues."""
        for key, message in self.pending.oldest_first():
            if message.event.id == notice_id:
                self._faults.withdraw(key)

    # Questions.

    @property
    def lost_warnings(self) -> list[Text]:
        """The notices of recent warnings that nobody has got, for the list of problems."""
        since = self._clock.present - LOST_SHOWN_S
        lost = self._notes.get("lost", {}).values()
        return [text_from(each["text"]) for each in lost if each["told_at"] > since]

    def outputs_stalling(self, rule: str) -> set[str]:
        """The outputs that have replied that they cannot deliver this rule's nudge yet."""
        message = self.pending.by_key.get(_nudge_key(rule))
        return message.answered.intersection(message.waiting) if message else set()

    def is_blocked_by_fault(self, rule: str) -> bool:
        """Whether a fault keeps this rule's nudge from its outputs, and not a mere delay."""
        message = self.pending.by_key.get(_nudge_key(rule))
        if message is None:
            return False
        working = set(filter(self.health.is_online, message.waiting)) - message.retrying
        if message.failed or not working:
            return True
        # One output is failing, and all the others have replied that they cannot deliver it yet.
        return bool(message.retrying) and working <= message.answered

    # What the outputs and the clock bring.

    def receive(self, receipt: Receipt) -> None:
        """Take note of what an output made of a delivery or a notice."""
        if receipt.id.startswith(REPORT_ID):  # The output service sends daily reports by itself.
            self.health.hear(receipt)
        self._faults.hear(receipt)
        key, output = self.pending.key_for(receipt), receipt.output
        if key is None or output not in self.pending.by_key[key].waiting:
            return
        message = self.pending.by_key[key]
        is_final = receipt.outcome in (Outcome.DELIVERED, Outcome.DROPPED)
        heard_before = message.failed if receipt.outcome is Outcome.FAILED else message.answered
        if is_final or output not in heard_before:
            self._context.emit(replace(receipt, at=self._context.at()))
        message.answered.add(output)
        self.health.hear(receipt)
        if self.pending.by_key.get(key) is not message:
            return  # The news of this output's health has withdrawn it, or taken its place.
        if receipt.outcome is Outcome.FAILED:
            self._note_failure(key, message, output)
        elif receipt.outcome is Outcome.RETRYING:
            message.retrying.add(output)
        elif is_final:
            self._note_finished(key, message, output, receipt.outcome is Outcome.DELIVERED)

    def hear_of_board(self, node: str, online: bool) -> None:
        """A board's output service has gone or is back. If back, resend all that it owes.

        The service keeps its queues in memory, so it has lost whatever was waiting in them.
        """
        self.health.hear_of_board(node, online)
        if self.awaits_receipts:
            self.wake = -inf
        if not online:
            return
        outputs = self._context.home.outputs.values()
        its_outputs = {output.name for output in outputs if output.node == node}
        sent_in_this_step = set(map(id, self._context.effects.events))
        for key, message in self.pending.oldest_first():
            if id(message.event) in sent_in_this_step or its_outputs.isdisjoint(message.waiting):
                continue
            if not self._may_resend(key, message):
                continue
            gives_way = self._give_way(message)
            if not gives_way:
                self._context.effects.again.append(self._copy_to_resend(message))
            if message.asked_anew_at == -inf:  # Once only, or a crash loop would hide the silence.
                message.asked_anew_at = message.resend_at if gives_way else self._clock.present

    def tick(self) -> None:
        """Resend the messages that are due, and report those that have reached nobody."""
        self.wake = inf
        if self._listening_since is None or self._listening_since < self._clock.woke_at:
            self._listening_since = self._clock.present  # No receipt could reach us before.
        for key, message in self.pending.oldest_first():
            if self.pending.by_key.get(key) is not message:
                continue  # Dealing with an earlier message has ended or replaced it.
            self._resend_if_due(key, message)
            if key in self.pending.by_key:
                asked_at = max(message.sent_at, message.asked_anew_at, self._listening_since)
                self._check_for_silence(key, message, asked_at + ANSWER_S)
        if self._clock.present >= self._gathering.due_at:
            for phone, text in self._gathering.take():
                if phone in self._context.home.outputs:
                    self.notice_to([phone], "gathered", text)
            self._save_notes()
        self.wake = min(self.health.tick(), self.wake, self._gathering.due_at)

    def _note_working_output(self, output: str) -> None:
        self._gathering.note_working_output(output)
        self._faults.note_working_output(output)

    def _resend_if_due(self, key: str, message: PendingMessage) -> None:
        """Send a pending message again, to those of its outputs whose service is running."""
        now = self._clock.present
        if now < min(message.resend_at, message.stale_at) or not self._may_resend(key, message):
            return
        to = tuple(filter(self.health.is_online, message.waiting))
        if not to:
            message.plan_resend(now)
        elif self._give_way(message):
            for other in self._faults.messages_that_could_overtake(message):
                other.resend_at = min(other.resend_at, now)
            self.wake = now
        else:
            self._context.effects.retries.append(replace(self._copy_to_resend(message), to=to))

    def _give_way(self, message: PendingMessage) -> bool:
        """Put a notice off while the messages that could make it untrue are tried. False if not.

        What ends an outage for the notice has usually ended it for them too. A notice gives way
        only once for each sending, so one that stays true still arrives.
        """
        if message.gave_way or not isinstance(message.event, Notice):
            return False
        others = self._faults.messages_that_could_overtake(message)
        if not any(self.health.is_online(name) for other in others for name in other.waiting):
            return False
        message.gave_way = True
        message.resend_at = self._clock.present + HEAD_START_S
        return True

    def _check_for_silence(self, key: str, message: PendingMessage, receipts_due_at: float) -> None:
        """Count an output that gives no receipt as failed, and report a warning that is overdue."""
        now = self._clock.present
        if silent := set(message.waiting) - message.answered - message.failed:
            self.wake = min(self.wake, max(receipts_due_at, now))
            if now >= receipts_due_at:
                for output in sorted(silent):
                    self.health.fail(output, NO_ANSWER)
                    self._note_failure(key, message, output)
        overdue_at = message.overdue_at
        if not message.answered:  # After a start, the outputs get their chance first.
            overdue_at = max(overdue_at, receipts_due_at)
        if now >= overdue_at:
            self._report_that_nobody_got(key, message)
            overdue_at = inf
        self.wake = min(self.wake, message.resend_at, message.stale_at, overdue_at)

    def _may_resend(self, key: str, message: PendingMessage) -> bool:
        """Whether a message may be sent again now. A stale one is ended; quiet hours put it off."""
        quiet_until = self.quiet.until() if message.obeys_quiet else None
        now = self._clock.present
        if quiet_until and now < message.stale_at and isinstance(message.event, Delivery):
            self._keep_actions_apart(message.event.rule)
            if key not in self.pending.by_key:
                return False
        is_low_in_quiet = quiet_until and message.event.urgency == 2
        if now >= message.stale_at or is_low_in_quiet:
            self._end(key)
            return False
        if not quiet_until:
            return True
        message.resend_at = min(quiet_until, now + QUIET_RECHECK_S)
        if message.keeps_s:  # It must still be there when quiet hours end.
            message.keeps_s = None
            self.pending.save(key)
        return False

    def _copy_to_resend(self, message: PendingMessage) -> Outgoing:
        """The event to publish again, marked late if it is. The next resend is planned too."""
        event, now = message.event, self._clock.present
        message.plan_resend(now)
        if message.gave_way:  # The head start is part of the pause, and does not lengthen it.
            message.resend_at = max(now + 1, message.resend_at - HEAD_START_S)
            message.gave_way = False
        if isinstance(event, Delivery) and now - message.sent_at > LATE_S:
            return replace(event, late=True)
        return event

    def _note_finished(
        self, key: str, message: PendingMessage, output: str, delivered: bool
    ) -> None:
        """One output is finished with a message: it has delivered it, or rightly dropped it."""
        event = message.event
        message.waiting.remove(output)
        # If a power cut lost a warning's first receipt, someone would be told that nobody got it.
        haste = Haste.NOW if delivered and message.owed_at is not None else Haste.SOON
        if delivered:
            self._note_delivered(key, message, output)
            if isinstance(event, Delivery) and event.kind == "resolved":
                self._drop_alarms_before_all_clear(message, output)
        self.pending.save(key, haste)
        if not message.waiting:
            self._end(key, haste=Haste.SOON)
        self.wake = min(self.wake, message.overdue_at)

    def _note_delivered(self, key: str, message: PendingMessage, output: str) -> None:
        """Settle a message as having reached someone.

        A device counts only if it is for no person.
        """
        event, outputs = message.event, self._context.home.outputs
        if isinstance(event, Delivery):
            self._on_result(event, output, True)
            if ended := self._faults.note_delivered(event, output):
                lost = self._notes.get("lost", {}).items()
                self._notes["lost"] = {k: each for k, each in lost if each.get("id") not in ended}
        people = [name for name in message.meant_for if name in outputs and not outputs[name].ACTS]
        is_person = output in outputs and not outputs[output].ACTS
        if is_person or not people:
            message.owed_at = None
            if self._notes.get("lost", {}).pop(key, None):
                self._save_notes()

    def _drop_alarms_before_all_clear(self, all_clear: PendingMessage, output: str) -> None:
        """Stop sending an output the alarms whose all-clear it has just delivered.

        The all-clear tells what the trouble was, and no alarm may come after it.
        """
        for key, other in self.pending.oldest_first():
            is_its_alarm = (
                other.event.kind == "escalation"
                and other.event.rule == all_clear.event.rule
                and other.sent_at <= all_clear.sent_at
            )
            if is_its_alarm and output in other.waiting:
                self._note_finished(key, other, output, delivered=True)

    def _note_failure(self, key: str, message: PendingMessage, output: str) -> None:
        """One output could not deliver a message. A nudge is then shown on the tablet as well."""
        message.failed.add(output)
        event = message.event
        if isinstance(event, Delivery) and "tablet" not in event.to:
            self._on_result(event, output, False)
            if event.kind == "nudge" and key != _action_key(event.rule):
                message.tablet_stands_in = True
                self._add_outputs(key, message, ["tablet"])
        is_for_carer = output in self._context.home.carers
        if isinstance(event, Delivery) and is_for_carer and message.is_warning:
            self.absence.note_unsent(event, output)
            self._save_notes()
            self._turn_to_other_carers(key, message, event)
        self.wake = min(self.wake, message.overdue_at)

    def _turn_to_other_carers(self, key: str, message: PendingMessage, warning: Delivery) -> None:
        """Send a warning to the other carers' phones, once all its own carers' outputs have failed.

        A warning whose all-clear is on its way alarms nobody new.
        """
        home = self._context.home
        if not message.failed.issuperset(set(warning.to).intersection(home.carers)):
            return
        all_clear = self.pending.by_key.get(f"{PREFIX}resolved:{warning.rule}")
        if all_clear and all_clear.sent_at >= message.sent_at:
            return
        others = [n for n in home.carers if n not in warning.to and home.outputs[n].REACHES_AWAY]
        if others:
            self._add_outputs(key, message, others)
            self.on_stand_ins(warning, others)

    def _add_outputs(self, key: str, message: PendingMessage, outputs: list[str]) -> None:
        """Send a pending message to further outputs, at the next tick."""
        message.event = replace(message.event, to=(*message.event.to, *outputs))
        message.waiting += outputs
        message.answered.update(outputs)  # Else their silence would count from the first sending.
        message.resend_at = -inf
        self.wake = -inf
        self.pending.put(key, message)

    def _report_that_nobody_got(self, key: str, message: PendingMessage) -> None:
        """Raise a notice that a warning has reached nobody.

        If the message is itself such a notice, it goes to every other output that reaches a phone.
        """
        event = message.event
        message.owed_at = None
        self.pending.save(key)
        if isinstance(event, Notice):
            outputs = self._context.home.outputs.values()
            others = [o.name for o in outputs if o.REACHES_AWAY and o.name not in event.to]
            self._add_outputs(key, message, others)
            if any(map(self.health.is_online, others)):
                message.gave_way = True  # For them it is a first sending, which waits for nothing.
            return
        text = self._faults.lost_warning_text(event, message.meant_for)
        notice = self.notice(
            "undelivered",
            text,
            rule=event.rule,
            due=event.at,
            nudge=event.id,
            urgent=event.urgency == 0,
        )
        self._faults.note_lost_warning(notice, message)
        lost = self._notes.setdefault("lost", {})
        lost[key] = {"id": notice.id, "text": unworded(text), "told_at": self._clock.present}
        self._notes["lost"] = dict(list(lost.items())[-MAX_LOST:])

    def _await_receipts(
        self, key: str, event: Outgoing, keeps_s: float | None, *, obeys_quiet: bool = False
    ) -> None:
        """Keep a message that was just published, until each of its outputs has confirmed it."""
        if not self.awaits_receipts or not event.to:
            return
        now = self._clock.present
        message = PendingMessage(event, list(event.to), now, keeps_s, obeys_quiet)
        replaced = self.pending.by_key.get(key)
        if replaced and (replaced.event.id == event.id or replaced.owed_at is not None):
            message.owed_at = replaced.owed_at  # Saying it again does not put the bad news off.
        elif message.is_warning:
            message.owed_at = now
        message.plan_resend(now)
        self.pending.put(key, message)
        self.wake = min(self.wake, message.resend_at, message.stale_at, message.overdue_at)

    def _keep_actions_apart(self, rule: str, unless_among: Iterable[str] = ()) -> None:
        """Move what a rule's nudge still owes to devices into a pending message of its own.

        A repeat, a snooze or quiet hours replace or stop a nudge's words. The plug that it switches
        off must be switched all the same. Outputs in `unless_among` are about to be sent it anyway.
        """
        key = _nudge_key(rule)
        message = self.pending.by_key.get(key)
        if message is None:
            return
        devices = [name for name in self._devices(message.waiting) if name not in unless_among]
        if not devices:
            return
        action = PendingMessage(
            event=replace(message.event, to=tuple(devices)),
            waiting=devices,
            sent_at=message.sent_at,
            keeps_s=message.keeps_s,
        )
        if action.is_warning:
            action.owed_at = message.sent_at
        message.waiting = [name for name in message.waiting if name not in devices]
        self.pending.remove(key)
        if message.waiting:
            others = tuple(name for name in message.event.to if name not in devices)
            message.event = replace(message.event, to=others)
            if message.tablet_stands_in and others == ("tablet",):
                message.owed_at = None  # Only the switching was owed, and that is watched apart.
            self.pending.put(key, message)
        self.pending.put(_action_key(rule), action)
        self.wake = -inf

    def _end_sayings(self, rule: str, *, dealt_with: bool) -> None:
        """Stop sending a rule's nudge, and its copies for carers alone."""
        for series in ("", "ahead", "standby"):
            key = f"{PREFIX}nudge{series}:{rule}"
            if key in self.pending.by_key:
                self._end(key, dealt_with=dealt_with)

    def _call_off_actions(self, rule: str) -> None:
        """Stop trying to switch devices for a rule, so that none is switched needlessly late."""
        if not self._devices(self._context.home.outputs):
            return
        for key, message in list(self.pending.by_key.items()):
            if message.event.rule == rule and (devices := self._devices(message.waiting)):
                message.waiting = [name for name in message.waiting if name not in devices]
                self.pending.save(key)
                if not message.waiting:
                    self._end(key, dealt_with=True)

    def _devices(self, names: Iterable[str]) -> list[str]:
        """Those of these outputs that switch a device."""
        outputs = self._context.home.outputs
        return [name for name in names if name in outputs and outputs[name].ACTS]

    def _end(self, key: str, *, dealt_with: bool = False, haste: Haste = Haste.NOW) -> None:
        """Stop sending a message.

        A warning that reached nobody is reported, unless `dealt_with`.
        """
        message = self.pending.remove(key, haste)
        if message.owed_at is not None and not dealt_with and isinstance(message.event, Delivery):
            self._report_that_nobody_got(key, message)

    def _save_notes(self) -> None:
        """Mark the outbox's counters and its list of failing outputs for writing to disk."""
        self._context.save("notices", lambda: self._notes)


def _nudge_key(rule: str) -> str:
    """The key under which a rule's nudge waits for its receipts."""
    return f"{PREFIX}nudge:{rule}"


def _action_key(rule: str) -> str:
    """The key under which a rule's switching of a device waits for its receipt, on its own."""
    return f"{PREFIX}action:{rule}"
