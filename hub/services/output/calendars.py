"""Keeps the calendars fresh on the bus: an address each half hour, and a file when it is saved."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from hub.home.calendars import Calendar
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.outage import Outage
from hub.messages.calendars import CalendarNews
from hub.messages.codec import to_json
from hub.sources.calendars import left_out, refresh

log = logging.getLogger("nudgehub")
EVERY_S = 30 * 60.0
RETRY_S = (30.0, 120.0, 300.0, 600.0)  # Soon at first: after a power cut the router is slower.
POLL_S = 1.0


@dataclass(slots=True)
class Followed:
    """One calendar, with what came of the last attempt to read it."""

    calendar: Calendar
    news: CalendarNews | None = None
    unreadable: tuple[str, ...] = ()  # The titles of the events that were left out.
    tried_at: float = 0.0  # By the wall clock, so that a jump of it brings a fresh look.
    failures: int = 0  # In a row.
    file_fingerprint: object = None
    outage: Outage = field(default_factory=Outage)

    @property
    def is_due(self) -> bool:
        """Whether it is time to read the calendar again, which is sooner after a failure."""
        wait_s = RETRY_S[min(self.failures, len(RETRY_S)) - 1] if self.failures else EVERY_S
        return not 0 <= time.time() - self.tried_at < wait_s


class CalendarFetcher:
    """Calls `publish(name, payload)`, from any thread, with news that is to be retained.

    One thread reads them in turn, so that there is never more than one child process.
    """

    def __init__(
        self, folder: Folder, home: Home, publish: Callable[[str, object], object]
    ) -> None:
        self._folder = folder
        self._home = home
        self._publish = publish
        files_first = sorted(home.calendars.values(), key=lambda calendar: not calendar.file)
        self._followed = [Followed(calendar) for calendar in files_first]
        self._stop = threading.Event()
        self._publishing = threading.Lock()  # Older news must not be published after newer.
        threading.Thread(target=self._follow, name="calendars", daemon=True).start()

    def connected(self) -> None:
        """Publish every calendar again, since a broker that restarted may have lost them."""
        for followed in self._followed:
            self._publish_news(followed)

    def close(self) -> None:
        self._stop.set()

    def _publish_news(self, followed: Followed) -> None:
        """Publish what was last read of a calendar, if anything has been."""
        with self._publishing:
            if followed.news and not self._stop.is_set():
                self._publish(followed.calendar.name, to_json(followed.news))

    def _follow(self) -> None:
        """The thread's loop: read each calendar that is due, or whose file has been saved."""
        while not self._stop.is_set():
            for followed in self._followed:
                fingerprint = self._file_fingerprint(followed.calendar)
                file_changed = fingerprint != followed.file_fingerprint
                if (file_changed or followed.is_due) and not self._stop.is_set():
                    followed.file_fingerprint = fingerprint
                    followed.tried_at = time.time()
                    self._refresh(followed)
            self._stop.wait(POLL_S)

    def _file_fingerprint(self, calendar: Calendar) -> object:
        """A value that changes when the calendar's file is saved. None if it has no file."""
        if not calendar.file:
            return None
        try:
            found = (self._folder.root / calendar.file).stat()
        except (OSError, ValueError):
            return None
        return (found.st_ino, found.st_size, found.st_ctime_ns)

    def _refresh(self, followed: Followed) -> None:
        """Read one calendar, log what is wrong with it, and publish the result."""
        name = followed.calendar.name
        before = followed.news
        news, unreadable = refresh(self._folder, self._home, name, followed.tried_at)
        if news.trouble and before and (before.fetched or 0) > (news.fetched or 0):
            # The copy on the disk is older: it was unchanged, or could not be written.
            news = replace(before, trouble=news.trouble)
        if news.trouble:
            followed.failures += 1
            followed.outage.failed(
                "calendars.%s: %s. Its last good copy stands.", name, news.trouble
            )
        else:
            followed.failures = 0
            followed.outage.recovered("calendars.%s can be read again", name)
        for title in sorted(set(unreadable[:10]) - set(followed.unreadable)):
            log.warning("%s", left_out(name, title))
        followed.news = news
        followed.unreadable = unreadable
        self._publish_news(followed)
