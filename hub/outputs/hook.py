"""The hub's end of `nudgehub hook`: the terminal's queue, and the socket that hands it over."""

import contextlib
import json
import socket
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from hub.home.sockets import listen_at, stop_listening
from hub.messages.events import Outcome
from hub.messages.view import View
from hub.outputs.delivered_log import DeliveredLog
from hub.outputs.delivery import one_line
from hub.outputs.lane import STALE_S, Lane, Report

SOCKET_NAME = "hook.sock"  # hub/cli/hook.py repeats this and the two requests, to import nothing.
WORK = b"1 work\n"  # The user is at work.
STOP = b"1 stop\n"  # The same, and the terminal is free to show something.
MAX_SHOWN_AT_ONCE = 3


class TerminalLane(Lane):
    """A terminal's queue. Its parcels wait until `nudgehub hook` asks for them."""

    def __init__(self, name: str, delivered: DeliveredLog, report: Report) -> None:
        super().__init__(name, delivered, report)
        self._shown_at: dict[str, float] = {}
        self._cooldowns_s: Mapping[str, float] = {}

    def follow(self, view: View) -> None:
        """Take the rules' cooldowns from a fresh view, and drop nudges that are no longer open.

        The view also tells of closings that were missed in a broker outage.
        """
        open_ids = {nudge.id for nudge in view.nudges}
        cooldowns_s = {rule.name: rule.cooldown for rule in view.rules if rule.cooldown}
        with self._changed:
            self._cooldowns_s = cooldowns_s
            self._shown_at = {
                rule: at for rule, at in self._shown_at.items() if rule in cooldowns_s
            }
            for job in self._waiting():
                if job.parcel.is_nudge and job.parcel.message.id not in open_ids:
                    self._drop(job, "it is no longer open")
            self._drop_stale()

    def hand_over(self, show: Callable[[str], bool]) -> bool:
        """Offer the most urgent parcels that are due to `show`, as one text.

        Returns whether they were shown. If not, they stay for next time.
        """
        with self._changed:
            self._drop_stale()
            now = time.monotonic()
            due = [
                job
                for job in sorted(self._jobs, key=lambda job: job.parcel.message.urgency)
                if job.not_before <= now and not self._in_cooldown(job.parcel.rule, now)
            ][:MAX_SHOWN_AT_ONCE]
            if not due or not show("\n".join(one_line(job.parcel.text) for job in due)):
                return False
            for job in due:
                if job.parcel.rule in self._cooldowns_s and job.parcel.is_nudge:
                    self._shown_at[str(job.parcel.rule)] = now
                self._delivered.add(job.parcel.key, sync=False)
                self._finish(job, Outcome.DELIVERED, "shown")
            return True

    def _in_cooldown(self, rule: str | None, now: float) -> bool:
        """Whether a rule was shown too recently. Cooldown counts from showing, not from firing."""
        return rule in self._shown_at and now - self._shown_at[rule] < self._cooldowns_s[rule]

    def _drop_stale(self) -> None:
        for job in self._waiting():
            if time.monotonic() - job.queued_at > STALE_S:
                self._drop(job, "no terminal asked in time")


class HookServer:
    """A local socket for the hook, which has no time to load an MQTT client.

    `worked` is called for every visit. On Stop, `offer` is given a function that shows a text.
    """

    def __init__(
        self,
        state: Path,
        worked: Callable[[], object],
        offer: Callable[[Callable[[str], bool]], bool],
    ) -> None:
        self._worked = worked
        self._offer = offer
        self._path = state / SOCKET_NAME
        self._socket = listen_at(self._path)
        self._closed = False
        threading.Thread(target=self._serve, name="hook", daemon=True).start()

    def close(self) -> None:
        self._closed = True
        stop_listening(self._socket, self._path)

    def _serve(self) -> None:
        """The server's thread: answer one connection at a time, until closed."""
        while not self._closed:
            try:
                connection, _ = self._socket.accept()
            except OSError:
                time.sleep(0.1)
                continue
            with connection, contextlib.suppress(OSError):
                connection.settimeout(0.2)
                self._answer(connection)

    def _answer(self, connection: socket.socket) -> None:
        """Read one request from the hook, count it as work, and on Stop send what is due."""

        def show(text: str) -> bool:
            try:
                connection.sendall(json.dumps({"systemMessage": text}).encode() + b"\n")
            except OSError:  # The hook gave up waiting.
                return False
            return True

        request = connection.recv(16)
        if request == STOP:
            self._offer(show)
        if request in (WORK, STOP):
            self._worked()
