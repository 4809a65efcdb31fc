"""A conclusion that the recogniser will draw when its time comes."""

from collections.abc import Callable
from typing import NamedTuple


class Plan(NamedTuple):
    """What will be concluded, and when, unless a sensor says otherwise first."""

    due: float
    act: Callable[[float], None]  # It is called with the time at which it takes effect.
