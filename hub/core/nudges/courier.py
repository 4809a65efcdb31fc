"""Numbers and addresses the messages of one open nudge, and knows whether they reached home."""

from collections.abc import Iterable

from hub.core.context import Context
from hub.core.nudges import standby, words
from hub.core.nudges.outbox import NEWS_KEEPS_S, Outbox
from hub.core.nudges.stored import Firing
from hub.messages.events import (
    Delivery,
    DeliveryKind,
    Reword,
)
from hub.messages.phrase import Phrase, Text
from hub.triggers.book import Rule
from hub.triggers.syntax import Moment

MAX_EARLIER_IDS = 20


class Courier:
    """Builds the deliveries of one firing."""

    __slots__ = ("_context", "_firing", "_outbox", "_rule")

    def __init__(self, firing: Firing, rule: Rule, context: Context, outbox: Outbox) -> None:
        self._firing = firing
        self._rule = rule
        self._context = context
        self._outbox = outbox

    @property
    def reached_home(self) -> bool:
        """Whether the resident has heard or seen the nudge, or may be hearing it just now."""
        firing, outbox = self._firing, self._outbox
        if firing.heard:
            return True
        at_home = set(self.outputs_at_home([*firing.silent, *self._rule.to]))
        unwatched_tablets = outbox.outputs_stalling(self._rule.name) & self._context.home.tablets
        return bool(firing.sayings and at_home - unwatched_tablets - outbox.health.failing.keys())

    @property
    def state_for_carers(self) -> Phrase:
        """Whether the nudge was ever said, and what answer it has had."""
        firing = self._firing
        heard = firing.heard if self._outbox.awaits_receipts else self.reached_home
        is_for_home = bool(self.outputs_at_home(self._rule.to))
        return words.state(
            firing, self._rule, self._context, was_heard=heard, is_for_home=is_for_home
        )

    @property
    def keeps_s(self) -> int | None:
        """How late the nudge is still worth saying. A state's is for as long as the state holds."""
        if self._firing.closes_at is not None:
            return round(self._firing.closes_at - self._firing.due_at)
        return self._rule.late_by if isinstance(self._rule.when, Moment) else None

    def by_duty(self, to: Iterable[str], *, is_alarm: bool = False) -> list[str]:
        """Those who get a message for these outputs now, since carers off duty may have to wait."""
        return standby.narrowed(to, self._firing, self._rule, self._context, is_alarm=is_alarm)

    def acts(self, name: str) -> bool:
        """Whether the output of this name switches a device, and tells no person."""
        output = self._context.home.outputs.get(name)
        return bool(output and output.ACTS)

    def outputs_at_home(self, names: Iterable[str]) -> list[str]:
        """Those of these outputs that the resident can notice."""
        outputs = self._context.home.outputs
        return [name for name in names if name in outputs and outputs[name].for_resident]

    def new_delivery(
        self, kind: DeliveryKind, text: Text, to: Iterable[str], *, late: bool = False
    ) -> Delivery:
        """Build the nudge's next numbered message for these outputs."""
        firing, rule = self._firing, self._rule
        firing.deliveries += 1
        to = tuple(to)
        if firing.id not in firing.notified_ids and set(to) & set(self._context.home.carers):
            firing.notified_ids = [*firing.notified_ids, firing.id][-MAX_EARLIER_IDS:]
        reword = None
        if kind == "nudge" and firing.reword:
            reword = Reword(keep=tuple(firing.reword["keep"]), avoid=tuple(firing.reword["avoid"]))
        return Delivery(
            at=self._context.at(),
            id=firing.id,
            rule=rule.name,
            text=text,
            delivery=firing.deliveries,
            kind=kind,
            priority=rule.priority,
            to=to,
            late=late,
            silent=tuple(firing.silent) if kind == "nudge" else (),
            sender=firing.sender if kind == "nudge" else None,
            reword=reword,
        )

    def tell(
        self, kind: DeliveryKind, text: Text, to: list[str], *, late: bool = False, series: str = ""
    ) -> None:
        """Send news of the nudge to these outputs, if there are any."""
        if to:
            delivery = self.new_delivery(kind, text, to, late=late)
            self._outbox.deliver(delivery, NEWS_KEEPS_S, series=series)

    def send_copy(self, to: list[str], series: str) -> None:
        """Send the nudge's own words to these outputs, apart from its saying at home."""
        delivery = self.new_delivery("nudge", self._firing.text, to)
        self._outbox.deliver(delivery, self.keeps_s, series=series)
