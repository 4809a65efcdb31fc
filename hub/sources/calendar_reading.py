"""What the hub asks of the child process that reads a calendar, and what it gets back."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hub.home.folder import Folder
from hub.messages.calendars import CalendarNews, Occurrence


@dataclass(frozen=True, slots=True)
class Horizon:
    """Which occurrences are wanted: of those from `since` to `until`, the `most` nearest `near`."""

    since: float
    until: float
    near: float
    most: int

    def distance(self, occurrence: Occurrence) -> float:
        """The seconds between an occurrence and the instant `near`, or 0 if it is on then."""
        return max(occurrence.start - self.near, self.near - occurrence.end, 0)


class CalendarRead(NamedTuple):
    """The result of reading one calendar."""

    news: CalendarNews
    unreadable: tuple[str, ...] = ()  # The titles of the events that were left out.


def copy_path(folder: Folder, name: str) -> Path:
    """The file that holds the last good copy of the calendar `name`."""
    return folder.state / "calendars" / f"{name}.copy"
