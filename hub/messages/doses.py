"""The record of doses: one entry for each dose that fell due, or that was taken as needed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

# "unknown": the hub was not running, or could not see the pillbox.
# "planned": the dose is still to come, so the record leaves it out. Such an entry is written when a
# dose is moved, or when what was said of it ahead of its time is taken back.
Outcome = Literal["taken", "skipped", "missed", "away", "paused", "open", "unknown", "planned"]
How = Literal["pillbox", "button", "page", "voice", "chat", "carer", "command"]
# Why a dose that is marked as taken may not have been.
Doubt = Literal["box not opened", "visitor", "too early", "other prompt"]
# What a person can say of one dose. "extra" is one that was taken besides those prescribed.
# "part" gives how much was taken of a dose that is not whole.
# "held" and "released" are of a span of time, in which every dose is skipped.
Correction = Literal["taken", "not_taken", "skipped", "moved", "extra", "part", "held", "released"]


@dataclass(frozen=True, slots=True)
class DoseEntry:
    """One dose as it now stands. A later entry with the same `id` takes its place."""

    id: str
    medicine: str  # For a rule with `times` or `early_by`, its words.
    rule: str
    amount: str  # Empty if the file gives none.
    due_at: datetime  # For a dose taken as needed, when it was taken.
    outcome: Outcome
    at: datetime | None = None  # When it was taken or skipped.
    how: How | None = None
    by: str | None = None  # The name of whoever answered or corrected it, where that is known.
    said: bool = False
    snoozes: int = 0
    doubt: Doubt | None = None
    corrected: bool = False  # Someone has changed what the hub first recorded.
    moved_from: datetime | None = None  # When it was first due.
    as_needed: bool = False
    too_soon: bool = False  # Inside its gap, past its daily limit, or more than prescribed.
    left_out: bool = False  # The hub skipped it: an edit put it too soon after the last dose.
    nudge: str | None = None  # The id of the nudge that asked for it.
    written_at: datetime | None = None  # When this version of the entry was made.
    part: str = ""  # How much was taken, if that is known to be less than `amount`.
    held: bool = False  # The hub said to wait, since another dose was taken shortly before.
    fills_slot: bool = False  # It is a dose of the timetable, so even if `too_soon` no extra one.

    @property
    def is_extra(self) -> bool:
        """Whether it is of an amount that was reported besides those prescribed."""
        return self.too_soon and not (self.as_needed or self.fills_slot)

    @property
    def was_taken_back(self) -> bool:
        """Whether it is a withdrawn report of a dose that was never due: as needed, or extra."""
        return (self.as_needed or self.is_extra) and self.outcome != "taken"

    @property
    def was_left_on_hold(self) -> bool:
        """Whether it closed untaken after the hub had said to wait. Nobody forgot it."""
        return self.held and self.outcome == "missed"


@dataclass(frozen=True, slots=True)
class MedicineView:
    """How a medicine stands, in a rule's view."""

    name: str
    next_text: str = ""  # What will be said at the rule's `next`.
    next_amount: str = ""
    next_name: str = ""  # The strength that `next_amount` is of, which may be an earlier one.
    last_taken: datetime | None = None
    stock: float | None = None  # What is left.
    is_stock_low: bool = False  # It will run out within a week.
    # For a medicine with [as_needed]: from when its gap and daily limit allow the next dose.
    # It is rounded up to the minute, and None if they allow one now.
    allowed_from: datetime | None = None
    taken_in_24_h: int = 0
    left_out_at: datetime | None = None  # A coming time that an edit has put too soon for a dose.
