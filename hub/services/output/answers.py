"""Answers from the buttons of an ntfy notification.

A button posts its ticket to a reply topic on the ntfy server, which the hub follows.
A ticket is written down when it comes and when the evaluator has had it. So it waits through any
restart, and counts once however often the server repeats it.
"""

import contextlib
import threading
import time
from collections.abc import Callable
from pathlib import Path

from hub.home.outage import Outage
from hub.home.problems import Mistake
from hub.home.web import Stream, WebError
from hub.messages.codec import json_object
from hub.messages.commands import Command, Reply, token_in
from hub.outputs.buttons import Tickets
from hub.outputs.delivered_log import DeliveredLog
from hub.outputs.kinds.ntfy import Ntfy

SILENCE_S = 120  # ntfy sends a sign of life every 45 s.
# ntfy.sh allows a request each 5 s after a burst of 60, and alarms need their share of those.
PAUSES_S = (2, 10, 20, 40, 60)
REFUSED_PAUSE_S = 300
STEADY_S = 60  # A stream that lasted so long was no failure.
ASK_AGAIN_S = 1.0
# The prefixes of a ticket's two entries in the log.
CAME = "came "
USED = "used "


class CarerReplies:
    """Turns the button presses on phones into commands for the evaluator.

    `ask` gives the evaluator a command, and returns None if the evaluator is away.
    """

    def __init__(
        self,
        phones: list[Ntfy],
        tickets: Tickets,
        path: Path,
        ask: Callable[[Command], Reply | None],
    ) -> None:
        self._phones = {phone.name: phone for phone in phones}
        self._tickets = tickets
        self._ask = ask
        self._ticket_log = DeliveredLog(path)
        self._stop = threading.Event()
        self._ticket_came = threading.Event()
        self._streams: dict[str, Stream] = {}
        threading.Thread(target=self._pass_on_tickets, name="answers", daemon=True).start()
        phone_by_reply_url = {phone.reply_url: phone for phone in phones}
        for phone in phone_by_reply_url.values():
            threading.Thread(
                target=self._follow_reply_topic, args=(phone,), name="ntfy", daemon=True
            ).start()

    def close(self) -> None:
        self._stop.set()
        self._ticket_came.set()
        for stream in list(self._streams.values()):
            stream.close()

    def _follow_reply_topic(self, phone: Ntfy) -> None:
        """A thread's loop: read a phone's reply topic, reconnecting after growing pauses."""
        since = "all"  # All that the server still keeps.
        failures = 0
        outage = Outage()
        while True:
            stream = Stream(phone.replies_since(since), silence_s=SILENCE_S, token=phone.token)
            self._streams[phone.name] = stream
            if self._stop.is_set():
                return
            began = time.monotonic()
            refused = False
            try:
                for line in stream:
                    outage.recovered("%s: answers can be heard again", phone.name)
                    since = self._note_ticket(line) or since
            except WebError as error:
                refused = error.status == 429 or not error.may_pass
                if failures or refused:  # One broken stream is not worth a warning.
                    remedy = "Check the network, and that its token may read the reply topic."
                    outage.failed("%s: answers cannot be heard: %s. %s", phone.name, error, remedy)
            if time.monotonic() - began > STEADY_S:
                failures = 0
            pause_s = REFUSED_PAUSE_S if refused else PAUSES_S[min(failures, len(PAUSES_S) - 1)]
            failures += 1
            self._stop.wait(pause_s)

    def _note_ticket(self, line: bytes) -> str | None:
        """Write down the ticket in one line of ntfy's stream, if it is valid and new.

        Returns the message's id, from which a new stream can go on.
        """
        with contextlib.suppress(Mistake):
            event = json_object(line)
            if event.get("event") == "message" and not self._stop.is_set():
                ticket = str(event.get("message"))
                known = CAME + ticket in self._ticket_log or USED + ticket in self._ticket_log
                if not known and self._tickets.read(ticket):
                    self._ticket_log.add(CAME + ticket)
                    self._ticket_came.set()
                return token_in(event, "id")
        return None

    def _pass_on_tickets(self) -> None:
        """A thread's loop: give the evaluator each unused ticket, trying until it answers."""
        while not self._stop.is_set():
            self._ticket_came.clear()
            came = [key.removeprefix(CAME) for key in self._ticket_log if key.startswith(CAME)]
            unused = [ticket for ticket in came if USED + ticket not in self._ticket_log]
            if all(self._pass_on(ticket) for ticket in unused):
                self._ticket_came.wait(STEADY_S)  # Bounded, in case `close` came just before.
            else:
                self._stop.wait(ASK_AGAIN_S)

    def _pass_on(self, ticket: str) -> bool:
        """Give the evaluator a ticket's command, and mark the ticket used. False if it must wait.

        A ticket from a phone that home.toml no longer has is passed over.
        """
        press = self._tickets.read(ticket)
        if press and press.output in self._phones:
            command = press.command if self._phones[press.output].carer else press.residents_command
            if self._stop.is_set() or self._ask(command) is None:
                return False
        self._ticket_log.add(USED + ticket)
        return True
