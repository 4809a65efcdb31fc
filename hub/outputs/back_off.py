"""Leaves alone a server that has refused a request. One that is asked again and again bans us."""

import time

from hub.outputs.delivery import Failure

# The least pause after the first refusal in a row, the second, and so on.
LEAST_PAUSES_S = (0, 5, 15, 45, 120, 300, 600)
LONGEST_PAUSE_S = 3600  # A server that asks for more is tried then all the same.


class BackOff:
    """The pause that one server has asked for. It grows while the server goes on refusing."""

    def __init__(self) -> None:
        self.cause = ""  # The text of the latest refusal.
        self._until = 0.0
        self._refusals = 0

    @property
    def left_s(self) -> float:
        """How long it is until the server may be asked again."""
        return max(0.0, self._until - time.monotonic())

    def note(self, failure: Failure) -> None:
        """Begin a pause, if this failure asks for one."""
        if failure.retry_after_s is None:
            return
        least_s = LEAST_PAUSES_S[min(self._refusals, len(LEAST_PAUSES_S) - 1)]
        self._until = time.monotonic() + min(max(least_s, failure.retry_after_s), LONGEST_PAUSE_S)
        self._refusals += 1
        self.cause = str(failure)

    def clear(self) -> None:
        """Forget the refusals: the server has taken a request, or is now another one."""
        self._until = 0.0
        self._refusals = 0
