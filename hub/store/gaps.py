"""The stretches of time for which the history is incomplete, so that reports can say so.

They are kept in a file of one sector that is made early and then overwritten in place. That needs
no free space, so it still works when a full disk is the reason for the gap.
"""

import json
from contextlib import suppress
from math import ceil, floor, inf
from typing import NamedTuple

from hub.home.folder import Folder
from hub.store.disk import Disk, padded

FORMAT = 1
FILE = "history.gaps"
MAX_GAPS = 16  # As many as fit one sector.


class Gap(NamedTuple):
    """In wall time. `until` is infinity while the history still cannot be written."""

    since: float
    until: float = inf


def read(folder: Folder) -> list[Gap]:
    """The known gaps in the history, oldest first."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads((folder.state / FILE).read_bytes())
        if stored["format"] == FORMAT:
            return [Gap(float(since), float(until or inf)) for since, until in stored["gaps"]]
    return []


class GapList:
    """The writing end, which the history keeps up to date."""

    def __init__(self, folder: Folder, now: float) -> None:
        self._folder = folder
        # What an earlier run could not write was lost when it ended.
        self._closed = [Gap(gap.since, min(gap.until, now)) for gap in read(folder)]
        self._written: bytes | None = None

    def add(self, gap: Gap) -> None:
        """Note that what happened in this stretch is lost for good."""
        gaps = sorted([*self._closed, gap])
        if len(gaps) > MAX_GAPS - 1:  # Joining two claims too much, where dropping one hides it.
            gaps[:2] = [Gap(gaps[0].since, max(gaps[0].until, gaps[1].until))]
        self._closed = gaps

    def save(self, unwritten_since: float | None) -> None:
        """Store the gaps. `unwritten_since` is the oldest entry that only memory holds, if any."""
        spans: list[tuple[int, int | None]] = [
            (floor(gap.since), ceil(gap.until)) for gap in self._closed[1 - MAX_GAPS :]
        ]
        if unwritten_since is not None:
            spans.append((floor(unwritten_since), None))
        data = padded(json.dumps({"format": FORMAT, "gaps": spans}).encode())
        if data != self._written or not (self._folder.state / FILE).exists():
            with suppress(
                OSError
            ):  # Then the state cannot be saved either, which shows as downtime.
                Disk(self._folder.state).jot(FILE, data)
                self._written = data
