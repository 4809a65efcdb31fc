"""The phases of an open nudge, and all that moves it from one to another."""

from enum import Enum, StrEnum, auto


class Phase(StrEnum):
    """Where an open nudge stands."""

    DUE = "due"  # To be said in this step.
    QUIET = "quiet"  # Held until quiet hours end.
    SNOOZED = "snooze"
    SAID = "said"
    UNHEARD = "unheard"  # Said to an empty house.
    PASSED = "passed"  # Its turn went by unsaid: too late, or low in quiet hours.


class Move(Enum):
    """What can happen to an open nudge."""

    SAY = auto()
    SAY_TO_NOBODY = auto()
    PASS = auto()
    HOLD_FOR_QUIET = auto()
    SNOOZE = auto()
    END_SNOOZE = auto()
    REPEAT = auto()
    ARRIVE = auto()  # Someone comes home, and the rule has `on_arrival`.
    REOPEN = auto()  # The removal or edit that closed it is undone.


TO_BE_SAID = (Phase.DUE, Phase.QUIET, Phase.SNOOZED)
TURN_OVER = (Phase.SAID, Phase.UNHEARD, Phase.PASSED)

# For each move: the phases from which it is made, and the one to which it leads. From any other it
# does nothing. A nudge can be closed in every phase, and is then gone.
MOVES: dict[Move, tuple[tuple[Phase, ...], Phase]] = {
    Move.SAY: (TO_BE_SAID, Phase.SAID),
    Move.SAY_TO_NOBODY: (TO_BE_SAID, Phase.UNHEARD),
    Move.PASS: (TO_BE_SAID, Phase.PASSED),
    Move.HOLD_FOR_QUIET: ((Phase.DUE, Phase.SNOOZED), Phase.QUIET),
    Move.SNOOZE: ((Phase.DUE, Phase.QUIET, *TURN_OVER), Phase.SNOOZED),
    Move.END_SNOOZE: ((*TO_BE_SAID, *TURN_OVER), Phase.DUE),
    Move.REPEAT: (TURN_OVER, Phase.DUE),
    Move.ARRIVE: ((Phase.UNHEARD,), Phase.DUE),
    Move.REOPEN: ((*TO_BE_SAID, *TURN_OVER), Phase.DUE),
}
