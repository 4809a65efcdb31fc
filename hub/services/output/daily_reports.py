"""Sends each output its `daily_report`: once a day, and late if the hub or the phone was down."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path

from hub.home.child import ChildError, in_child
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.outputs import Output
from hub.home.times import instant, local_time
from hub.messages.events import REPORT_ID, Notice
from hub.messages.phrase import Text, phrase
from hub.messages.view import View
from hub.outputs.delivered_log import DeliveredLog

log = logging.getLogger("nudgehub")
POLL_S = 2.0
RESEND_S = 300.0
DAYS_OWED = 3  # After a longer silence, the older days are of no use any more.
PATIENCE_S = 300.0  # For the evaluator, which knows the last minutes and what was not seen.
WRITE_S = 300


class ReportsDue:
    """Which daily reports are still owed to which outputs.

    It keeps a log of its own, since the log of deliveries may not outlast a busy day.
    """

    def __init__(self, home: Home, outputs: list[Output], path: Path) -> None:
        self._zone = home.timezone
        self._outputs = outputs
        self._settled = DeliveredLog(path)

    def owed(self, now: float) -> Iterator[tuple[str, date]]:
        """Yield the output's name and the day of each report that is owed, oldest first."""
        today = datetime.fromtimestamp(now, self._zone).date()
        days = [today - timedelta(days=back) for back in range(DAYS_OWED, -1, -1)]
        for output in self._outputs:
            name = output.name
            due_second = output.daily_report or 0
            if not any(key.startswith(f"{name} ") for key in self._settled):
                for day in days[:-1]:  # The output is new, and is owed nothing from before.
                    self.settle(name, day)
            days_due = [day for day in days if instant(day, due_second, self._zone) <= now]
            for day in days_due[-DAYS_OWED:]:
                if f"{name} {day}" not in self._settled:
                    yield name, day

    def settle(self, output: str, day: date) -> None:
        """Record that an output is no longer owed the report of that day."""
        self._settled.add(f"{output} {day}")


class DailyReports:
    """Writes and sends the reports that are owed, from its own thread.

    `flush` has the evaluator write out its history, and returns its view, or None if it is away or
    its clock is unset. `delivered` tells whether a notice has reached an output.
    """

    def __init__(
        self,
        folder: Folder,
        home: Home,
        due: ReportsDue,
        flush: Callable[[], View | None],
        send: Callable[[Notice], object],
        delivered: Callable[[Notice, str], bool],
    ) -> None:
        self._folder = folder
        self._home = home
        self._due = due
        self._flush = flush
        self._send = send
        self._delivered = delivered
        self._resend_at: dict[tuple[str, date], float] = {}
        self._unflushed_since: float | None = None
        self._stop = threading.Event()
        threading.Thread(target=self._send_reports, name="reports", daemon=True).start()

    def close(self) -> None:
        self._stop.set()

    def _send_reports(self) -> None:
        """The thread's loop: send each owed report, and again until it has been delivered."""
        while not self._stop.is_set():
            owed = list(self._due.owed(time.time()))
            self._resend_at = {report: self._resend_at.get(report, 0.0) for report in owed}
            for output, day in owed:
                if self._delivered(self._notice(output, day, ""), output):
                    self._due.settle(output, day)
                elif time.monotonic() >= self._resend_at[output, day]:
                    self._write_and_send(output, day)
            self._stop.wait(POLL_S)

    def _write_and_send(self, output: str, day: date) -> None:
        """Send a report, once the evaluator has flushed its history.

        After PATIENCE_S it is sent without that, to say that the hub has stopped.
        """
        now, view = time.monotonic(), self._flush()
        self._unflushed_since = None if view else self._unflushed_since or now
        if self._unflushed_since and now - self._unflushed_since <= PATIENCE_S:
            return
        text, with_sound = self._report(output, day, view)
        notice = replace(self._notice(output, day, text), with_sound=with_sound)
        self._resend_at[output, day] = time.monotonic() + RESEND_S
        if not self._stop.is_set():
            self._send(notice)

    def _notice(self, output: str, day: date, text: Text) -> Notice:
        """The notice that carries a day's report to an output. Its id depends only on the day."""
        at = local_time(time.time(), self._home.timezone)
        return Notice(at, f"{REPORT_ID}{day}", "report", text, (output,))

    def _report(self, output: str, day: date, view: View | None) -> tuple[Text, bool]:
        """A day's report, written by a child process, and whether it should make a sound.

        If that fails, the text says so: a carer must not be left to guess why none came.
        """
        due_second = self._home.outputs[output].daily_report or 0
        try:
            return in_child(partial(_write_report, self._folder, day, due_second, view), WRITE_S)
        except ChildError as error:
            log.warning("No report for %s: %s. Try `nudgehub report --day %s`.", day, error, day)
            return phrase("phone.no_report", day=day.isoformat()), False


def _write_report(
    folder: Folder, day: date, due_second: int, view: View | None
) -> tuple[str, bool]:
    """In the child process: make a day's report from the history."""
    from hub.reports.daily_text import daily_report

    report = daily_report(folder, day, due_second, time.time(), view)
    return report.text, report.is_heard  # A plain pair: the service need not load the reports.
