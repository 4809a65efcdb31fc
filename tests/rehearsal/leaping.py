"""The real evaluator, able to leap over time in which nothing happens."""

import time
from datetime import datetime, timedelta
from math import ceil

from hub.core.inputs import Tick
from hub.home.times import instant
from hub.messages.commands import Command, Reply
from hub.messages.events import REPORT_ID, Delivery, Notice, Receipt
from hub.services.evaluator.service import Evaluator
from hub.store.keeper import CHECKPOINT_EVERY_S

POLL_S = 0.02
RECEIPT_WAIT_S = 20  # In real seconds.


class LeapingEvaluator(Evaluator):
    """Tells `on_delivery` of each nudge, and knows which messages still lack a receipt."""

    def __init__(self, folder, on_delivery):
        self._on_delivery = on_delivery
        self._awaited = set()  # Pairs of a message's id and an output.
        self._checkpointed_at = time.time()
        super().__init__(folder)

    @property
    def book(self):
        return self._engine.book

    @property
    def is_running(self):
        return self._running

    @property
    def is_up(self):
        """Whether the core runs, and the output service is there to deliver for it."""
        return self._running and self._roster.services.get("output") == "online"

    @property
    def is_sending(self):
        return bool(self._awaited)

    @property
    def next_at(self):
        """The next whole second, on the wall clock, at which a rule or a report is due."""
        now, engine = time.time(), self._engine
        reports = [at for at, _ in self._reports(now) if at > now]
        due = min(engine.on_wall(engine.next_wake), *reports, now + 3600)
        return ceil(max(due, now))

    def feed(self, inputs):
        for item in inputs:
            self._feed(item)

    def follow_leap(self, leap_s):
        """The wall clock has been put forward. Have the core take that as time that has passed."""
        now = time.time()
        self._steady_less_uptime += leap_s
        self._step(Tick())
        self._awaited |= {key for at, key in self._reports(now) if now - leap_s < at <= now}

    def settle(self):
        """Run in real time until the outputs have dealt with all that was sent, and save."""
        if time.time() > self._checkpointed_at + CHECKPOINT_EVERY_S:
            self._checkpointed_at = time.time()
            self._checkpoint()
        self._commit()
        self._publish_view()
        deadline = time.monotonic() + RECEIPT_WAIT_S
        self.turn()
        while (self._awaited or not self._running) and time.monotonic() < deadline:
            self.turn()
        self._awaited.clear()

    def _reports(self, now):
        """Today's and tomorrow's daily reports: each one's time, with its id and output."""
        zone = self._home.timezone
        today = datetime.fromtimestamp(now, zone).date()
        return [
            (instant(day, output.daily_report, zone), (f"{REPORT_ID}{day}", name))
            for name, output in self._home.outputs.items()
            if output.daily_report is not None
            for day in (today, today + timedelta(days=1))
        ]

    def _longest_wait_s(self):
        return min(super()._longest_wait_s(), POLL_S)

    def _carry_out(self, effects):
        super()._carry_out(effects)
        for event in (*effects.events, *effects.again):
            if isinstance(event, Delivery | Notice):
                # A terminal gives its receipt only when a shell shows the message.
                self._awaited |= {(event.id, name) for name in event.to if name != "terminal"}
            if isinstance(event, Delivery):
                self._on_delivery(event)

    def _feed(self, item):
        if isinstance(item, Receipt):
            self._awaited.discard((item.id, item.output))
        if isinstance(item, Command) and item.do == "back_in_touch":
            # Each leap outruns the renewal of ntfy's postponed message, which looks like an outage.
            self._reply(item.reply, Reply(True, request=item.request))
        else:
            super()._feed(item)
