"""Notices a detector's self-test that reports only the test, and no smoke."""

import math
from collections import Counter
from typing import Any

ONE_TEST_S = 20  # Messages this close together are one press of the button.
MOST_IN_A_ROW = 3  # A bridge may repeat the mark in each check-in, until the detector clears it.


def is_self_test(data: Any) -> bool:
    """Whether a detector's message says that it is being tested, as {"test": true} does."""
    if not isinstance(data, dict):
        return str(data) == "test"
    return any(data.get(key) is True for key in ("test", "self_test", "selftest"))


class SelfTests:
    """Collects the names of the detectors that have been tested, once for each test."""

    def __init__(self) -> None:
        self._untold: set[str] = set()
        self._last_at: dict[str, float] = {}
        self._in_a_row: Counter[str] = Counter()

    def heard(self, name: str, data: Any, now: float) -> None:
        """Take a fresh message of a detector that is not sounding."""
        if not is_self_test(data):
            del self._in_a_row[name]
            return
        is_new = now - self._last_at.get(name, -math.inf) >= ONE_TEST_S
        if is_new and self._in_a_row[name] < MOST_IN_A_ROW:
            self._last_at[name] = now
            self._in_a_row[name] += 1
            self._untold.add(name)

    def take(self) -> list[str]:
        """The detectors that have been tested since the last call."""
        names, self._untold = sorted(self._untold), set()
        return names
