"""What keeps the listener from hearing. It is news once, however often the listener restarts."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hub.home.versioned_file import VersionedFile
from hub.messages.phrase import Text, phrase

log = logging.getLogger("nudgehub")
FORMAT = 1
FILE = "listener.json"
GRACE_S = 5  # A USB microphone comes a moment after the boot, and a plug may be moved.
AGAIN_S = 3600  # A loose plug is one piece of news.


class StoredHealth(NamedTuple):
    troubles: dict[str, str]  # What is wrong, by part: "microphone", "recogniser", "installation".
    untold: list[str]  # The parts whose trouble has had no notice yet.
    thought_deaf: bool  # Whether the last notice said that the hub cannot hear.


def last_known(state: Path) -> StoredHealth:
    """The listener's health as it last stored it. With no usable file, all is well."""
    return _file(state).read(_parse) or StoredHealth(troubles={}, untold=[], thought_deaf=False)


def deafness(state: Path) -> list[Text]:
    """A sentence for each reason why the hub cannot hear, for its list of problems."""
    return [phrase("notice.deaf", cause=cause) for cause in last_known(state).troubles.values()]


def _file(state: Path) -> VersionedFile:
    return VersionedFile(state / FILE, version=FORMAT, is_cache=True)


def _parse(stored: dict[str, Any]) -> StoredHealth:
    troubles = dict(stored["troubles"])
    untold = [part for part in stored["untold"] if part in troubles]
    thought_deaf = stored.get("thought_deaf", len(untold) < len(troubles))  # Older files lack it.
    return StoredHealth(troubles, untold, bool(thought_deaf))


class MicrophoneHealth:
    """Tracks what is wrong with each part of the listener, and has notices raised about it.

    `tell` raises a notice of a cause, or with None of the recovery, and returns whether it could.
    """

    def __init__(self, state: Path, tell: Callable[[str | None], bool]) -> None:
        stored = last_known(state)
        after_grace = time.monotonic() + GRACE_S
        self._file = _file(state)
        self._tell = tell
        self._troubles = stored.troubles
        self._thought_deaf = stored.thought_deaf
        self._notice_due_at = dict.fromkeys(stored.untold, after_grace)  # By part.
        self._recovery_due_at = after_grace
        self._told_at: dict[str, float] = {}

    def note(self, part: str, trouble: str | None) -> None:
        """Record what is now wrong with a part, or with None that it works. `tick` tells of it."""
        if trouble == self._troubles.get(part):
            return
        after_grace = time.monotonic() + GRACE_S
        if trouble is None:
            log.info("listener: the %s works again", part)
            del self._troubles[part]
            self._notice_due_at.pop(part, None)
            self._recovery_due_at = after_grace
        else:
            if part not in self._troubles:
                log.warning("listener: %s", trouble)
                may_repeat_at = self._told_at[part] + AGAIN_S if part in self._told_at else 0
                self._notice_due_at[part] = max(after_grace, may_repeat_at)
            self._troubles[part] = trouble
        self._save()

    def tick(self) -> None:
        """Raise the notices that are due: of each new trouble, or that the hub hears again."""
        for part, due_at in list(self._notice_due_at.items()):
            if time.monotonic() >= due_at and self._tell(self._troubles[part]):
                self._told_at[part] = time.monotonic()
                del self._notice_due_at[part]
                self._thought_deaf = True
                self._save()
        has_recovered = not self._troubles and time.monotonic() >= self._recovery_due_at
        if has_recovered and self._thought_deaf and self._tell(None):
            self._thought_deaf = False
            self._save()

    def _save(self) -> None:
        stored = StoredHealth(self._troubles, list(self._notice_due_at), self._thought_deaf)
        with suppress(OSError):  # A full disk must not make us deaf.
            self._file.write(stored._asdict())
