"""Starts the nightly backup where no systemd timer does, as on a laptop."""

import logging
import subprocess
import sys
import threading
import time
from datetime import timedelta

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.times import instant, local_time
from hub.store.backup_record import BackupRecord

log = logging.getLogger("nudgehub")
AT_S = 3 * 3600 + 30 * 60  # As in nudgehub-backup.timer.
LOOK_S = 600  # So a start has the machine to itself for this long.
LONGEST_S = 3600


def is_due(tried: float, now: float, home: Home) -> bool:
    """Whether a night's time for the backup has come since one was last tried."""
    today = local_time(now, home.timezone).date()
    nights = (instant(day, AT_S, home.timezone) for day in (today, today - timedelta(days=1)))
    return not next(night for night in nights if night <= now) <= tried <= now


class BackupTimer:
    """The backup runs as a process of its own, so it holds up no nudge."""

    def __init__(self, folder: Folder, home: Home) -> None:
        self._folder = folder
        self._home = home
        self._stop = threading.Event()
        threading.Thread(target=self._run, name="backup", daemon=True).start()

    def close(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        tried = 0.0  # In case the record cannot be written.
        while not self._stop.wait(LOOK_S):
            tries = (tried, BackupRecord.read(self._folder.state).tried)
            if all(is_due(each, time.time(), self._home) for each in tries):
                tried = time.time()
                self._back_up()

    def _back_up(self) -> None:
        command = [sys.executable, "-P", "-m", "hub", "--home", str(self._folder.root)]
        try:
            done = subprocess.run(
                [*command, "backup", "--nightly"], capture_output=True, text=True, timeout=LONGEST_S
            )
            cause = done.stderr.strip() if done.returncode else None
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = type(error).__name__
        if cause is not None:
            log.warning("The nightly backup failed: %s", cause)
