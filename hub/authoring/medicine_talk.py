"""Talk about medicines that exist: answers, corrections, questions and changes."""

from typing import Any

from hub.authoring.turn import Turn
from hub.messages.commands import Answer


def hear(text: str, turn: Turn, state: dict[str, Any]) -> tuple[Answer, dict[str, Any]] | None:
    """The answer and the state for the next turn, or None if the words are for another reader."""
    return None
