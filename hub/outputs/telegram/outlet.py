"""Sends one telegram output's parcels to the phone that has joined it."""

import hashlib
from functools import cached_property
from pathlib import Path

from hub.home.problems import Mistake
from hub.outputs.delivered_log import DeliveredLog
from hub.outputs.delivery import Failure, Parcel
from hub.outputs.telegram import FILE_PREFIX
from hub.outputs.telegram.bot import Bot, Button
from hub.outputs.telegram.phones import Phones, not_joined

ALARM_MARK = "🚨 "  # Telegram has no priorities, so an alarm must stand out by its text.
TICKET_BUTTON = "ticket"  # The first word of the data of an alarm's button.


class TicketStubs:
    """An output's latest tickets. A button holds only 64 bytes, so it carries a ticket's digest."""

    def __init__(self, state: Path, output: str) -> None:
        self._log = DeliveredLog(state / f"{FILE_PREFIX}tickets-{output}.jsonl")

    def keep(self, ticket: str) -> str:
        """Write a ticket down, and return the data for its button."""
        if ticket not in self._log:
            self._log.add(ticket, sync=False)  # An alarm must not wait for a slow card.
        return _button_data(ticket)

    def find(self, data: str) -> str | None:
        """The ticket of the button that has this data."""
        return next((ticket for ticket in self._log if _button_data(ticket) == data), None)


class TelegramOutlet:
    def __init__(self, output: str, bot: Bot, state: Path, waits_s: tuple[float, ...]) -> None:
        self._output = output
        self._bot = bot
        self._waits_s = waits_s
        self._state = state

    def send(self, parcel: Parcel) -> str:
        """Send a parcel, with its buttons. The phone is looked up anew, as it may be revoked."""
        try:
            phone = Phones(self._state).read().phone_of(self._output, self._bot.id)
        except (Mistake, OSError) as error:
            raise Failure(f"The list of phones cannot be read: {error}") from None
        if phone is None:
            raise Failure(not_joined(self._output))
        buttons = [Button(each.label, self._stubs.keep(each.ticket)) for each in parcel.buttons]
        text = ALARM_MARK + parcel.text if parcel.loudness == "alarm" else parcel.text
        is_silent = parcel.loudness == "silent"
        self._bot.send_text(phone.chat, text, buttons, silent=is_silent)
        return "sent"

    def waits_s(self, parcel: Parcel) -> tuple[float, ...]:
        return self._waits_s

    @cached_property
    def _stubs(self) -> TicketStubs:
        return TicketStubs(self._state, self._output)


def _button_data(ticket: str) -> str:
    return f"{TICKET_BUTTON} {hashlib.sha256(ticket.encode()).hexdigest()[:32]}"
