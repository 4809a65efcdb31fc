"""Runs the Python triggers beside the evaluator's loop, which never waits for them."""

from collections import deque
from typing import TYPE_CHECKING

from hub.core.engine import Engine, Frame
from hub.core.inputs import Answer

if TYPE_CHECKING:
    from hub.triggers.worker import Worker

MAX_FRAMES = 200


class Scripts:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._frames: deque[Frame] = deque(maxlen=MAX_FRAMES)
        self._worker: Worker | None = None

    @property
    def busy(self) -> bool:
        return bool(self._frames or (self._worker and self._worker.busy))

    def advance(self, now: float) -> None:
        """Hear the last call's answer if it has come, and make the next call."""
        engine = self._engine
        self._frames.extend(engine.frames)
        engine.frames.clear()
        if self._worker and self._worker.busy:
            answer = self._worker.poll()
            if answer is None:
                return
            engine.hear(now, Answer(answer["results"], answer["shared"]))
        while self._frames:
            call = engine.call(self._frames.popleft())
            if call["rules"]:
                if self._worker is None:
                    from hub.triggers.worker import Worker

                    self._worker = Worker(engine.book)
                self._worker.send(call)
                return

    def close(self) -> None:
        if self._worker:
            self._worker.close()
