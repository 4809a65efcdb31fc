"""What goes to the process that runs Python triggers, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

from hub.home.model import Value
from hub.triggers.scene import Memory


class Frame(TypedDict):
    """The house at one instant. With `until`, the house stays so for each second up to then."""

    time: float
    until: NotRequired[float]
    sensors: dict[str, Value]
    activities: dict[str, bool]


class Standing(TypedDict, total=False):
    """One trigger's last verdict and its own blackboard, or what went wrong."""

    truth: bool
    board: Memory
    error: str


class Call(Frame):
    """A frame, with the blackboards of the triggers that are to be run on it."""

    rules: dict[str, Standing]
    shared: Memory


@dataclass(frozen=True, slots=True)
class Verdicts:
    """What the triggers made of a call, by rule, and the time that they got to."""

    time: float
    results: dict[str, Standing]
    shared: Memory  # The keys of the shared blackboard that they set.
    unshared: Sequence[str] = ()  # The keys of it that they deleted.
    slow: Sequence[str] = ()  # The rules whose triggers were slow.
