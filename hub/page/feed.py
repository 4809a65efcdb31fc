"""What open pages are told. The bus thread writes here; each page's own thread reads."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import asdict, dataclass, replace

from hub.messages.codec import Json
from hub.page.callers import Audience, Caller

Event = tuple[str, Json]
KEPT_DELIVERIES = 100


@dataclass(frozen=True, slots=True)
class Shown:
    """A delivery or a notice, as a page gets it."""

    key: str
    id: str
    kind: str
    text: str
    priority: str
    aloud: bool
    audience: Audience
    # The one sentence for all the doses that are due with this one, and its key.
    together_text: str = ""
    together_key: str = ""


class Feed:
    """Only the latest board is kept, so a slow tablet skips ahead and holds up nobody.

    `watchers` are those whose pages follow just now.
    """

    def __init__(self, draw: Callable[[Caller], Json]) -> None:
        self._draw = draw
        self.watchers: list[Caller] = []
        self._news = threading.Condition()
        self._edition = 0
        self._count = 0
        self._deliveries: deque[tuple[int, Shown]] = deque(maxlen=KEPT_DELIVERIES)
        self._closed = False

    def changed(self) -> None:
        with self._news:
            self._edition += 1
            self._news.notify_all()

    def deliver(self, delivery: Shown) -> None:
        with self._news:
            if all(each.key != delivery.key for _, each in self._deliveries):
                if self._is_said_already(delivery):
                    delivery = replace(delivery, aloud=False)
                self._count += 1
                self._deliveries.append((self._count, delivery))
                self.changed()

    def deliveries(self, caller: Caller, after: int = 0) -> list[Shown]:
        with self._news:
            return [d for n, d in self._deliveries if n > after and caller.is_among(d.audience)]

    def is_watched_by(self, audience: Audience) -> bool:
        with self._news:
            return any(caller.is_among(audience) for caller in self.watchers)

    def close(self) -> None:
        with self._news:
            self._closed = True
            self._news.notify_all()

    def follow(self, caller: Caller) -> Generator[Event | None, None, None]:
        """The board, then all that happens; None for each second in which nothing did."""
        with self._news:
            self.watchers.append(caller)
            count = self._count
        try:
            yield from self._since(caller, count)
        finally:
            with self._news:
                self.watchers.remove(caller)

    def _is_said_already(self, delivery: Shown) -> bool:
        """Whether the sentence that a dose shares with others was said for one of those."""
        return bool(delivery.together_key) and any(
            each.aloud
            and each.together_key == delivery.together_key
            and each.audience == delivery.audience
            for _, each in self._deliveries
        )

    def _since(self, caller: Caller, count: int) -> Iterator[Event | None]:
        edition = -1
        while True:
            with self._news:
                if edition == self._edition and not self._closed:
                    self._news.wait(1)
                if self._closed:
                    return
                fresh = self.deliveries(caller, after=count)
                unchanged = edition == self._edition
                edition, count = self._edition, self._count
            if unchanged:
                yield None
                continue
            yield "board", self._draw(caller)
            for delivery in fresh:
                yield "delivery", asdict(delivery)
