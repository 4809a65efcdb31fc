"""The rules that have asked to be evaluated at a later time, so that a tick looks at no others."""

import heapq
from math import inf

from hub.core.nudges.running_rule import RunningRule


class WakeQueue:
    def __init__(self, ranked: list[RunningRule]) -> None:
        self._ranked = ranked
        self._heap: list[tuple[float, int]] = []  # When to evaluate, and the rule's rank.
        self.wake = inf  # No rule is due before this.

    def add(self, run: RunningRule) -> None:
        """Queue a rule for the time at which it wants to be evaluated next."""
        run.queued_at = run.wake_at
        heapq.heappush(self._heap, (run.wake_at, run.rank))
        if len(self._heap) > 4 * len(self._ranked) + 64:  # Most entries are outdated.
            waiting = (run for run in self._ranked if run.queued_at < inf)
            self._heap = sorted((run.queued_at, run.rank) for run in waiting)
        self.wake = self._heap[0][0]

    def take_due(self, now: float) -> list[RunningRule]:
        """Take the rules that asked to be woken by `now` out of the queue."""
        due = []
        while self.wake <= now:
            at, rank = heapq.heappop(self._heap)
            self.wake = self._heap[0][0] if self._heap else inf
            run = self._ranked[rank]
            if at == run.queued_at:  # Otherwise the rule has been queued again since.
                run.queued_at = inf
                due.append(run)
        return due
