"""Finds the services on other boards that run another release of nudgehub than the evaluator.

Each such service retains its version on a release topic, except that 0.1 publishes none. After a
downgrade to 0.1 the retained version would be stale, so the evaluator clears the topic whenever
the service comes online. Any later release sees that, and publishes its version again.
"""

from collections.abc import Mapping

from hub import __version__
from hub.messages.phrase import Phrase, phrase
from hub.services import topics
from hub.services.evaluator.roster import MAX_SERVICES

GRACE_S = 10  # A status and a version come in either order, and a cleared version must come back.


class ReleaseCheck:
    """Compares each version with ours. A service is named as on the bus: `sensors@garage`."""

    def __init__(self) -> None:
        self.problems: list[Phrase] = []  # One for each online service on another release.
        self._same_release: set[str] = set()
        self._differs_since: dict[str, float] = {}
        self._notified: set[str] = set()

    def note_version(self, name: str, version: bytes) -> None:
        """Record what a service's release topic holds, which is empty once it is cleared."""
        if version != __version__.encode():
            self._same_release.discard(name)
        elif len(self._same_release) < MAX_SERVICES:
            self._same_release.add(name)

    def check(self, statuses: Mapping[str, str], now: float) -> list[Phrase]:
        """Bring `problems` up to date, and return those that need a notice.

        A service gets one notice however often it restarts, until it has run our release again.
        """
        online = [
            name
            for name, status in statuses.items()
            if status == "online" and topics.is_on_another_board(name)
        ]
        self._differs_since = {
            name: self._differs_since.get(name, now)
            for name in online
            if name not in self._same_release
        }
        differing = [name for name, since in self._differs_since.items() if now - since >= GRACE_S]
        self.problems = [_problem(name) for name in differing]
        self._notified -= self._same_release.intersection(online)
        newly_found = [name for name in differing if name not in self._notified]
        self._notified.update(newly_found)
        return [_problem(name) for name in newly_found]


def _problem(name: str) -> Phrase:
    """The sentence that says that the service of this name runs another release."""
    service, node = topics.split_service_name(name)
    return phrase("notice.other_release", service=service, node=node, release=__version__)
