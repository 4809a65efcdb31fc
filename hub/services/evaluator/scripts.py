"""Runs the Python triggers beside the evaluator's loop, which never waits for them.

A frame is the house at one instant, as a trigger sees it. A trigger that is repeatedly slow is
moved to a second worker process, so that it holds up only other slow triggers.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from hub.core.engine import Engine
from hub.core.inputs import Trouble
from hub.messages.phrase import Phrase, phrase
from hub.triggers.calls import Frame, Verdicts

if TYPE_CHECKING:
    from hub.triggers.worker import Worker

MAX_FRAMES = 200
SLOW_CALLS = 2  # In a row, to count as a slow trigger.
BEHIND_S = 30


class _Queue:
    """The frames that one worker has yet to look at."""

    def __init__(self) -> None:
        self.frames: deque[Frame] = deque(maxlen=MAX_FRAMES)
        self.worker: Worker | None = None
        self.reported_behind = False

    @property
    def worker_is_busy(self) -> bool:
        return self.worker is not None and self.worker.busy

    @property
    def is_behind(self) -> bool:
        """Whether the queue is full, or spans more than BEHIND_S."""
        frames = self.frames
        if not frames:
            return False
        return len(frames) == MAX_FRAMES or frames[-1]["time"] - frames[0]["time"] > BEHIND_S

    def add(self, frame: Frame) -> None:
        """Queue a frame. Of a run in which only the time moves on, the first and last are kept."""
        frames = self.frames
        if len(frames) > 1 and _same_house(frames[-2], frames[-1], frame):
            frames.pop()
        frames.append(frame)


class ScriptRunner:
    """Sends frames to the workers that run Python triggers, and collects their verdicts."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._reset()

    @property
    def busy(self) -> bool:
        """Whether a frame is waiting or being worked on, so that `advance` has work to do."""
        return any(queue.frames or queue.worker_is_busy for queue in (self._quick, self._slow))

    def add(self, frames: Iterable[Frame]) -> None:
        """Queue frames for the quick worker, and for the slow one if any trigger is slow."""
        for frame in frames:
            self._quick.add(frame)
            if any(self._is_slow(rule) for rule in self._slow_calls):
                self._slow.add(frame)

    def advance(self, feed_core: Callable[[Verdicts | Trouble], None]) -> None:
        """Pass on the verdicts that have come, report a worker that lags, and send more frames."""
        for queue in (self._quick, self._slow):
            if queue.worker and queue.worker.busy and (verdicts := queue.worker.poll()):
                if queue is self._quick:
                    self._count_slow_calls(verdicts)
                feed_core(verdicts)
            if queue.is_behind and not queue.reported_behind:
                queue.reported_behind = True
                problem = phrase("notice.rule_slow", rules=self._rules_of(queue))
                self.problems.append(problem)
                feed_core(Trouble("rule_slow", problem))
            while queue.frames and not queue.worker_is_busy:
                self._send(queue, queue.frames.popleft())

    def close(self) -> None:
        """Stop the workers. The next frame starts a new one, with the rules as they then are."""
        for queue in (self._quick, self._slow):
            if queue.worker:
                queue.worker.close()
        self._reset()

    def _reset(self) -> None:
        """Start with empty queues, and with no trigger counted as slow."""
        self._quick = _Queue()
        self._slow = _Queue()
        self._slow_calls: Counter[str] = Counter()  # In a row, by rule.
        self.problems: list[Phrase] = []

    def _is_slow(self, rule: str) -> bool:
        return self._slow_calls[rule] >= SLOW_CALLS

    def _queue_for(self, rule: str) -> _Queue:
        return self._slow if self._is_slow(rule) else self._quick

    def _rules_of(self, queue: _Queue) -> list[str]:
        """The names of the rules whose Python triggers this queue's worker runs."""
        rules = self._engine.book.rules
        return [name for name in rules if rules[name].trigger and self._queue_for(name) is queue]

    def _count_slow_calls(self, verdicts: Verdicts) -> None:
        """Count each trigger's slow calls in a row. One that turns slow takes its frames along."""
        for rule in verdicts.results:
            if rule in verdicts.slow:
                self._slow_calls[rule] += 1
                if self._is_slow(rule) and not self._slow.frames:
                    self._slow.frames.extend(self._quick.frames)
            else:
                self._slow_calls.pop(rule, None)

    def _send(self, queue: _Queue, frame: Frame) -> None:
        """Have the queue's worker run its triggers on a frame, starting the worker if need be."""
        call = self._engine.call(frame)
        if call is None:
            return
        call["rules"] = {
            name: rule for name, rule in call["rules"].items() if self._queue_for(name) is queue
        }
        if call["rules"]:
            from hub.triggers.worker import Worker  # Most homes have no Python trigger.

            queue.worker = queue.worker or Worker(self._engine.book)
            queue.worker.send(call)


def _same_house(first: Frame, *others: Frame) -> bool:
    """Whether the frames differ in nothing but their time."""
    return all(
        other["sensors"] == first["sensors"] and other["activities"] == first["activities"]
        for other in others
    )
