"""A conclusion that the recogniser will draw when its time comes."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(slots=True)  # Quicker to make than a named tuple, and several are made for each reading.
class Plan:
    """What will be concluded, and when, unless a sensor says otherwise first."""

    due: float
    act: Callable[[float], None]  # It is called with the time at which it takes effect.
