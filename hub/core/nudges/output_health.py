"""Which outputs are out of order: they fail, they do not answer, or their board has gone."""

from collections.abc import Callable
from math import inf

from hub.core.context import Context
from hub.core.state import Doc
from hub.home.sensors import MAIN_NODE
from hub.messages.codec import text_from, unworded
from hub.messages.events import Outcome, Receipt
from hub.messages.phrase import Text, phrase

BOARD_GRACE_S = 90  # Services restart and boards reboot. That is no news unless it lasts.
NO_ANSWER = phrase("output.no_answer")


class OutputHealth:
    def __init__(
        self,
        context: Context,
        notes: Doc,
        on_failure: Callable[[str, Text], None],
        on_recovery: Callable[[str], None],
    ) -> None:
        """`on_failure` is called once for each outage, with the output's name and the cause.

        `on_recovery` is called with the name when the outage ends.
        """
        self._context = context
        self._notes = notes
        self._on_failure = on_failure
        self._on_recovery = on_recovery
        # Since when each board's output service has been away; None while it is running.
        self.boards: dict[str, float | None] = {}

    @property
    def failing(self) -> dict[str, Text]:
        """The outputs that are out of order, each with the cause."""
        outputs = self._context.home.outputs
        return {
            name: text_from(why) for name, why in self._notes["failing"].items() if name in outputs
        }

    def is_online(self, output: str) -> bool:
        """Whether an output's service is running. The main one answers for unknown outputs."""
        known = self._context.home.outputs.get(output)
        node = known.node if known else MAIN_NODE
        return node in self.boards and self.boards[node] is None

    def hear_of_board(self, node: str, online: bool) -> None:
        """Note that a board's output service has gone, or is back and can be tried again."""
        if not online:
            self.boards[node] = self.boards.get(node) or self._context.clock.present
            return
        self.boards[node] = None
        for name, why in self.failing.items():
            if why == NO_ANSWER and self.is_online(name):
                self._mark_working(name)

    def hear(self, receipt: Receipt) -> None:
        """Mark an output as failing or as working again, by a receipt that it has given."""
        why = self.failing.get(receipt.output)
        if receipt.outcome is Outcome.FAILED:
            self.fail(receipt.output, receipt.detail)
        elif why is not None and (receipt.outcome is Outcome.DELIVERED or why == NO_ANSWER):
            self._mark_working(receipt.output)

    def fail(self, output: str, why: Text) -> None:
        """Mark an output as out of order, and report that unless it is known already."""
        if output not in self._notes["failing"]:
            self._notes["failing"][output] = unworded(why)
            self._context.save("notices", lambda: self._notes)
            self._on_failure(output, why)

    def tick(self) -> float:
        """Report the outputs of a board that stays away, before any warning needs them.

        Returns when to check again.
        """
        wake_at = inf
        for output in self._context.home.outputs.values():
            away_since = self.boards.get(output.node)
            if away_since is None or output.node == MAIN_NODE:
                continue  # With the main service away, there is nobody to bring the news.
            if self._context.clock.present >= away_since + BOARD_GRACE_S:
                self.fail(output.name, NO_ANSWER)
            else:
                wake_at = min(wake_at, away_since + BOARD_GRACE_S)
        return wake_at

    def _mark_working(self, output: str) -> None:
        """Take an output off the list of those that are out of order."""
        del self._notes["failing"][output]
        self._context.save("notices", lambda: self._notes)
        self._on_recovery(output)
