"""Notices that a warning was lost or that an output is failing, which events may overtake.

Once such a notice is no longer true it is not sent any more, and whoever has had it already gets an
all-clear.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from hub.core.context import Context
from hub.core.nudges.pending import PendingMessage, PendingMessages
from hub.core.state import Doc, pack, unpack
from hub.messages.events import Delivery, Notice, Outcome, Receipt
from hub.messages.phrase import Text, phrase

MAX_FAULTS = 60  # How many are remembered. The oldest that is over goes first.
SAME_SWITCHING_S = 60  # Several rules that switch one device late make one piece of news.


class SendNotice(Protocol):
    def __call__(self, to: Iterable[str], kind: str, text: Text, **about: Any) -> Notice: ...


@dataclass(slots=True)
class Fault:
    """What one notice has reported, and to whom."""

    notice: str  # The notice's id.
    kind: str  # "output" for a failing output; else the kind of the delivery that was lost.
    outputs: list[str]  # The failing output, or those that have yet to deliver the warning.
    told: list[str] = field(default_factory=list)
    all_clear: Text | None = None  # Set once the fault is over.
    # Only a lost warning has the rest.
    nudge: str | None = None
    rule: str | None = None
    sent_at: float = 0.0


class FaultNotices:
    def __init__(
        self, context: Context, notes: Doc, pending: PendingMessages, send: SendNotice
    ) -> None:
        self._context = context
        self._notes = notes
        self._pending = pending
        self._send = send
        self._faults = [unpack(Fault, doc) for doc in notes.get("faults", [])]
        self._switched_late_at: dict[str, float] = {}  # When that was last news, by device.

    # Outputs.

    def report_failed_output(self, output: str, why: Text) -> None:
        """Raise a notice that an output has stopped working. It goes to other outputs only."""
        to = [name for name in self._context.home.notices_to if name != output]
        if not to and output != "tablet" and self._context.home.notices_to:
            to = ["tablet"]
        # Whoever still waits for the all-clear of its last failure must wait for this one's.
        told = self._withdraw_notices_about(output, "output_back")
        text = phrase("notice.output_failed", output=output, detail=why)
        notice = self._send(to, "output_failed", text, output=output)
        self._remember(Fault(notice.id, "output", [output], told=told))

    def note_working_output(self, output: str) -> None:
        """An output that was reported as failing works again."""
        self._withdraw_notices_about(output, "output_failed")
        if fault := self._open_fault_of(output):
            fault.all_clear = phrase("notice.output_back", output=output)
            self._send_all_clear(fault, fault.told)
            self._save()

    # Warnings.

    def lost_warning_text(self, warning: Delivery, outputs: list[str]) -> Text:
        """The words for a warning that these outputs have not delivered."""
        key = "action" if self._are_devices(outputs) else warning.kind
        return phrase(
            f"notice.undelivered_{key}",
            text=warning.text,
            due=warning.at.isoformat(),
            outputs=list(outputs),
        )

    def note_lost_warning(self, notice: Notice, warning: PendingMessage) -> None:
        """Remember a notice that nobody got a warning, in case the warning gets through later."""
        fault = Fault(
            notice=notice.id,
            kind=warning.event.kind,
            outputs=warning.meant_for,
            nudge=warning.event.id,
            rule=warning.event.rule,
            sent_at=warning.sent_at,
        )
        self._remember(fault)

    def note_delivered(self, delivery: Delivery, output: str) -> list[str]:
        """An output has delivered a message. Returns the ids of the notices that this overtakes."""
        faults = [fault for fault in self._faults if self._bears_on(fault, delivery, output)]
        if not faults:
            return []
        is_device = self._are_devices([output])
        ended = []
        for fault in faults:
            # A device stands in neither for a person nor for another device.
            if is_device and fault.outputs != [output]:
                fault.outputs = [name for name in fault.outputs if name != output]
                self._reword_notice(fault, delivery)
            else:
                ended.append(fault)
        if ended:
            self._end_losses(ended, delivery, output)
        self._save()
        return [fault.notice for fault in ended]

    # The notices on their way.

    def hear(self, receipt: Receipt) -> None:
        """Note who has had a notice. If it was overtaken on its way, send them the all-clear."""
        output = receipt.output
        # A card stays on the page, to be read whenever someone opens it.
        is_card = receipt.outcome is Outcome.WAITING and output in self._context.home.tablets
        if receipt.outcome is not Outcome.DELIVERED and not is_card:
            return
        fault = next((each for each in self._faults if each.notice == receipt.id), None)
        if fault and fault.kind == "output":
            fault = self._open_fault_of(fault.outputs[0]) or fault  # It may have failed anew.
        if fault and output not in fault.told:
            fault.told = [*fault.told, output]
            self._send_all_clear(fault, [output])
            self._save()

    def messages_that_could_overtake(self, notice: PendingMessage) -> list[PendingMessage]:
        """The pending messages whose delivery would make this notice untrue."""
        fault = next((each for each in self._faults if each.notice == notice.event.id), None)
        if fault is None:
            return []
        return [
            message
            for message in self._pending.by_key.values()
            if isinstance(message.event, Delivery)
            and (fault.kind == "output" or message.event.id == fault.nudge)
            and not set(fault.outputs).isdisjoint(message.waiting)
        ]

    def _bears_on(self, fault: Fault, delivery: Delivery, output: str) -> bool:
        """Whether this delivery makes good some or all of a loss that is not over yet."""
        if fault.kind == "output" or fault.all_clear is not None:
            return False
        if self._are_devices([output]):  # Any firing of the rule switches it just the same.
            is_same_rule = delivery.id == fault.nudge or delivery.rule == fault.rule
            return is_same_rule and output in fault.outputs
        if (delivery.id, delivery.kind) != (fault.nudge, fault.kind):
            return False
        if self._are_devices(fault.outputs):
            return False  # A card on the tablet switches nothing.
        return delivery.kind == "nudge" or output in fault.outputs

    def _end_losses(self, faults: list[Fault], delivery: Delivery, output: str) -> None:
        """Withdraw the notices of a warning that has now got through, and send one all-clear."""
        now = self._context.clock.present
        is_device = self._are_devices([output])
        late_s = max(1, round(now - min(fault.sent_at for fault in faults)))
        if late_s > 120:
            late_s = round(late_s / 60) * 60
        text = phrase(
            "notice.switched_late" if is_device else "notice.delivered_late",
            output=output,
            seconds=late_s,
            text=delivery.text,
        )
        to: list[str] = []
        untold: list[str] = []
        for fault in faults:
            fault.all_clear = text
            to += fault.told
            if key := self._key_of_notice(fault):
                untold += self.withdraw(key)
        last_news_at = self._switched_late_at.get(output)
        if is_device and (last_news_at is None or now - last_news_at > SAME_SWITCHING_S):
            # Nobody sees a device being switched, so its delay is news even to those not alarmed.
            self._switched_late_at[output] = now
            outputs = self._context.home.outputs
            to += [name for name in untold if name in outputs and not outputs[name].AT_HOME]
        for fault in faults:
            fault.told = list(dict.fromkeys([*to, output]))  # None of them needs another.
        # Whoever has just had the warning itself can see that it came.
        self._send_all_clear(faults[0], [name for name in to if name != output])

    def _send_all_clear(self, fault: Fault, to: list[str]) -> None:
        """Tell these outputs that a fault is over, if it is."""
        if fault.all_clear is None or not to:
            return
        if fault.kind == "output":
            self._send(to, "output_back", fault.all_clear, output=fault.outputs[0])
        else:
            self._send(to, "delivered_late", fault.all_clear, rule=fault.rule, nudge=fault.nudge)

    def _reword_notice(self, fault: Fault, warning: Delivery) -> None:
        """Have a pending notice name only the outputs that have still not delivered its warning."""
        if key := self._key_of_notice(fault):
            message = self._pending.by_key[key]
            assert isinstance(message.event, Notice)
            warning = replace(warning, at=message.event.due or warning.at)
            text = self.lost_warning_text(warning, fault.outputs)
            message.event = replace(message.event, text=text)
            self._pending.save(key)

    def _withdraw_notices_about(self, output: str, kind: str) -> list[str]:
        """Stop sending one kind of notice about an output. Returns who has not had it."""
        untold = []
        for key, message in self._pending.oldest_first():
            event = message.event
            if isinstance(event, Notice) and (event.kind, event.output) == (kind, output):
                untold += self.withdraw(key)
        return untold

    def withdraw(self, key: str) -> list[str]:
        """Stop sending a notice, even from the outputs' queues. Returns who has not had it."""
        message = self._pending.remove(key)
        assert isinstance(message.event, Notice)
        self._context.effects.retries.append(replace(message.event, kind="withdrawn", to=()))
        return message.waiting

    def _key_of_notice(self, fault: Fault) -> str | None:
        """The key of a fault's notice, while that is pending."""
        pending = self._pending.by_key.items()
        return next((key for key, message in pending if message.event.id == fault.notice), None)

    def _open_fault_of(self, output: str) -> Fault | None:
        """The reported failure of this output that is not over yet, if there is one."""
        for fault in self._faults:
            if fault.kind == "output" and fault.outputs == [output] and fault.all_clear is None:
                return fault
        return None

    def _are_devices(self, names: list[str]) -> bool:
        outputs = self._context.home.outputs
        return all(name in outputs and outputs[name].ACTS for name in names)

    def _remember(self, fault: Fault) -> None:
        self._faults.append(fault)
        if len(self._faults) > MAX_FAULTS:
            over = (each for each in self._faults if each.all_clear is not None)
            self._faults.remove(next(over, self._faults[0]))
        self._save()

    def _save(self) -> None:
        self._notes["faults"] = [pack(fault) for fault in self._faults]
        self._context.save("notices", lambda: self._notes)
