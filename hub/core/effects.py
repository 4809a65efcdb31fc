"""All that comes out of a step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

from hub.core.state import Doc
from hub.messages.commands import Command, Reply
from hub.messages.doses import DoseEntry
from hub.messages.events import Event, Outgoing
from hub.triggers.calls import Frame

HistoryRow = tuple[float, str, str]  # Wall time, name and value, as in a timeline.
Changes = dict[str, Callable[[], Doc | None]]  # By key, what gives its document; None removes it.


class Haste(IntEnum):
    """How soon a change must reach the disk. An SD card cannot take a write for each."""

    NONE = 0
    SOMETIME = 1  # Heartbeats and drifting numbers.
    SOON = 2  # A sensor changed, but no rule depends on remembering it.
    NOW = 3


@dataclass(slots=True)
class Effects:
    """What the core's caller has to publish, reply and save after a step."""

    events: list[Event] = field(default_factory=list)  # To publish, and to keep in the history.
    again: list[Outgoing] = field(default_factory=list)  # For an output service that is back.
    retries: list[Outgoing] = field(default_factory=list)  # For outputs that still owe a receipt.
    replies: list[tuple[Command, Reply]] = field(default_factory=list)  # To send once saved.
    rows: list[HistoryRow] = field(default_factory=list)
    doses: list[DoseEntry] = field(default_factory=list)  # For the record of doses.
    frames: list[Frame] = field(default_factory=list)  # For the Python triggers to look at.
    stragglers: list[str] = field(default_factory=list)  # Channels whose reading came too late.
    # By what it says, the outputs that get each piece of news about a changed appointment. Two
    # rules for one calendar must not both tell it.
    appointment_news: dict[str, set[str]] = field(default_factory=dict)
    # Packed only when the write comes, so that a busy sensor costs one packing, not hundreds.
    changes: Changes = field(default_factory=dict)
    haste: Haste = Haste.NONE
    wants_checkpoint: bool = False  # Something changed that the history's rows do not hold.


def packed(changes: Changes) -> dict[str, Doc | None]:
    """The present content of each changed document, ready to be written. None deletes one."""
    return {key: pack() for key, pack in changes.items()}
