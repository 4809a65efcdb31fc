"""One rule's recent doses, and its counts of the course and the stock.

Only `Ledger.write` changes a count, and it always publishes the entry that the change comes from.
"""

from dataclasses import dataclass
from datetime import datetime
from math import inf
from typing import cast, get_args

from hub.core.context import Context
from hub.core.state import Doc, pack, unpack
from hub.home.times import DAY_S, local_time
from hub.messages.doses import DoseEntry, Doubt, How, Outcome
from hub.messages.events import Ending
from hub.triggers.medicine import ANOTHER_DAY_S, SAME_TIME_S, units_in

KEPT_S = 8 * DAY_S  # Long enough for a weekly dose. The history has the older entries.
MOST_ENTRIES = 60
SAME_SLOT_S = 1


@dataclass(slots=True)
class Entry:
    """What is stored of one dose. `DoseEntry` explains the fields that it shares."""

    id: str
    slot: float
    due: float  # Its slot, unless it was moved, or follows a meal that was seen.
    medicine: str
    amount: str = ""
    outcome: Outcome = "planned"
    line: int = 0  # The id of the plan line that it belongs to.
    course: int = 0
    has_come: bool = False  # Its time has come, and the hub has acted on that.
    answered: float | None = None
    how: How | None = None
    by: str | None = None
    said: bool = False
    snoozes: int = 0
    doubt: Doubt | None = None
    corrected: bool = False
    moved_from: float | None = None
    as_needed: bool = False  # It has no slot.
    is_extra: bool = False  # Nor was it prescribed.
    too_soon: bool = False
    # A slot that an edit of the times put too soon after this dose. See `Ledger.at_slot`.
    covers: float | None = None
    left_out: bool = False  # It only records that a covered slot had no dose.
    nudge: str | None = None
    units: float = 1  # How much of the stock it uses.
    is_counted: bool = False  # It is part of the course's count.
    units_counted: float = 0  # What has been taken off the stock for it.
    written: float = 0
    part: str = ""
    held: bool = False
    was_away: bool = False  # It is asked about on the resident's return, so it may have been given.
    old_gap_s: float = (
        0  # The shortest gap that was prescribed then, if the file has changed since.
    )
    unseen_as: Outcome | None = None  # Why the hub could not know, before someone settled it.
    is_released: bool = False  # A carer has lifted a hold for this dose alone.

    @property
    def is_settled(self) -> bool:
        """Whether someone has said what became of it."""
        return self.outcome in ("taken", "skipped")

    @property
    def is_withheld(self) -> bool:
        """Whether it was skipped by a carer or at the hub, and so not by the resident."""
        return self.outcome == "skipped" and self.how in ("carer", "command")

    @property
    def taken(self) -> float:
        """When it was taken, if it was."""
        return self.answered or self.due

    @property
    def group(self) -> str:
        """A name that it shares with the doses that are due together with it."""
        return f"doses-{round(self.due) // SAME_TIME_S * SAME_TIME_S}"

    def answer(self, outcome: Outcome, wall: float, by: str | None) -> None:
        """Note who settled it and when. `by` is as in a command, such as "carer anna"."""
        way, _, name = (by or "sensor").partition(" ")
        if not self.is_settled:
            self.unseen_as = self.outcome if self.outcome in ("unknown", "away", "paused") else None
        self.outcome = outcome
        self.answered = wall
        self.doubt = None
        if outcome == "taken" and way != "sensor":
            self.part = ""
        if way == "sensor":
            self.how, self.by = "pillbox", None
        elif way in get_args(How):
            self.how, self.by = cast(How, way), name or None
        else:
            self.how, self.by = "command", None


@dataclass(slots=True)
class PlanLine:
    """One [[dose]] table as it was last read, and how many of its doses have counted."""

    id: int
    when: str
    amount: str = ""
    first_day: str = ""
    last_day: str = ""
    is_for_one_day: bool = False  # It has a `date`.
    times: int | None = None
    count: int = 0
    last_counted: float = 0  # When the latest dose that counts was due.
    medicine: str = ""  # Its own name, if it has one.


@dataclass(slots=True)
class Hold:
    """A span of time in which every dose is skipped, whatever the file says by then."""

    since: float
    until: float  # The first instant after it.
    by: str  # As in a command.
    ordered: float  # When it was given.

    def has(self, wall: float) -> bool:
        return self.since <= wall < self.until


@dataclass(slots=True)
class Totals:
    """The ledger's own numbers."""

    revision: int = 0  # Rises with every change, so that a restore can keep the later ledger.
    course: int = 0  # Rises when a finished course is begun again.
    count: int = 0  # The doses that count towards the rule's own `times`.
    through: float = 0  # Every dose that fell due before this has had its entry.
    rule: str = ""  # The name under which its entries were last published.
    medicine: str = ""
    zone: str = ""  # The time zone that the slots are in.
    # The next dose may come too soon after the last, since its time or the clock was changed.
    doubts_next_dose: bool = False
    # Set by a restore until the hub next starts: "kept", or "removed" if its file had gone.
    restored: str = ""
    away_told: float = 0  # The last dose of the course that ran out in a time away, once told.
    doubted_opening: float = 0  # When the pillbox was last opened early, and left a dose unsettled.
    explained_opening: float = 0  # When it was last opened for an earlier dose of another medicine.
    stock_mark: str = ""  # The file's `stock` and `stock_counted`, when the count began.
    stock_counted: float = 0  # When that was.
    stock_used: float = 0
    stock_warned: bool = False
    # The mark and the use before that, in case the new count is undone.
    earlier_stock_mark: str = ""
    earlier_stock_used: float = 0


class Ledger:
    def __init__(self, rule: str, saved: Doc, context: Context) -> None:
        self._rule = rule
        self._context = context
        self.totals = unpack(Totals, saved)
        self.entries = [unpack(Entry, doc) for doc in saved.get("entries", ())]  # By `due`.
        self.lines = [unpack(PlanLine, doc) for doc in saved.get("lines", ())]  # In file order.
        # Lines that an edit took out. They keep their counts, in case it is undone.
        self.old_lines = [unpack(PlanLine, doc) for doc in saved.get("old_lines", ())]
        self.holds = [unpack(Hold, doc) for doc in saved.get("holds", ())]

    def packed(self) -> Doc:
        """The ledger as it is stored."""
        holds = {"holds": [pack(hold) for hold in self.holds]} if self.holds else {}
        return pack(self.totals) | {
            **holds,
            "entries": [pack(entry) for entry in self.entries],
            "lines": [pack(line) for line in self.lines],
            "old_lines": [pack(line) for line in self.old_lines],
        }

    @property
    def scheduled(self) -> list[Entry]:
        """The entries, less the doses that were taken as needed."""
        return [entry for entry in self.entries if not entry.as_needed]

    @property
    def ahead(self) -> list[Entry]:
        """The entries that were made before their time: taken early, skipped or moved."""
        return [entry for entry in self.entries if not entry.has_come]

    @property
    def latest(self) -> Entry | None:
        """The scheduled dose whose time came last."""
        return next((entry for entry in reversed(self.scheduled) if entry.has_come), None)

    @property
    def last_taken(self) -> float:
        """When a dose was last taken, or minus infinity."""
        taken = (entry for entry in self.entries if entry.outcome == "taken")
        return max((entry.taken for entry in taken), default=-inf)

    def is_extra(self, nearest: Entry | None, taken: float) -> bool:
        """Whether a dose taken at this time is an extra one, and not the same news again.

        It is if the `nearest` dose is taken already, and the last was a day or more before.
        """
        is_filled = nearest is not None and nearest.outcome == "taken"
        return is_filled and taken - self.last_taken >= ANOTHER_DAY_S

    def at_slot(self, slot: float) -> Entry | None:
        """The entry that stands for the dose in this slot, if there is one.

        An earlier dose that covers the slot stands for it, unless that dose ended untaken.
        """
        own = next((e for e in self.scheduled if abs(e.slot - slot) < SAME_SLOT_S), None)
        earlier = None if own else self.covering(slot)
        return earlier if earlier and earlier.outcome in ("taken", "open", "planned") else own

    def hold_at(self, wall: float) -> Hold | None:
        """The hold that a dose at this time falls in, if any."""
        return next((hold for hold in self.holds if hold.has(wall)), None)

    def is_against_hold(self, entry: Entry) -> bool:
        """Whether a dose was taken inside a hold that had been ordered by then."""
        holds = (x for x in self.holds if x.ordered <= entry.taken and x.has(entry.taken))
        return entry.outcome == "taken" and not entry.is_released and any(holds)

    def skip_if_in_hold(self, entry: Entry) -> bool:
        """Skip an unanswered dose that falls in a hold, and return whether it did."""
        hold = None if entry.is_settled or entry.is_released else self.hold_at(entry.due)
        if hold:
            entry.answer("skipped", hold.ordered, hold.by)
            entry.corrected = True
        return hold is not None

    def covering(self, slot: float) -> Entry | None:
        """The dose that this slot follows too soon, since the times were edited."""
        return next((e for e in self.entries if abs((e.covers or inf) - slot) < SAME_SLOT_S), None)

    def new_unscheduled_entry(self, wall: float, medicine: str, amount: str) -> Entry:
        """An entry that fills no slot and counts towards no course. It is not written yet."""
        entry = self.new_entry(wall, wall, medicine)
        entry.amount = amount
        entry.units = units_in(amount, medicine)
        entry.as_needed = entry.has_come = True
        return entry

    def of_nudge(self, nudge_id: str) -> Entry | None:
        """The entry that a nudge asks about."""
        return next((entry for entry in self.entries if entry.nudge == nudge_id), None)

    def new_entry(self, slot: float, due: float, medicine: str) -> Entry:
        """An entry with an id of its own. It is not in the ledger until it is written."""
        entry_id = f"{self._rule}-{round(slot)}"
        while any(entry.id == entry_id for entry in self.entries):
            entry_id += "+"
        line = self.lines[0].id if self.lines else 0
        return Entry(entry_id, slot, due, medicine, line=line, course=self.totals.course)

    def write(self, entry: Entry) -> None:
        """Store a new or changed entry, bring the counts in line with it, and publish it."""
        wall = self._context.clock.on_wall(self._context.clock.present)
        # Each version needs a time of its own, and a later one even if the clock was set back.
        entry.written = round(max(wall, entry.written + 0.002), 3)
        counts = entry.said or entry.outcome in ("taken", "open", "planned")
        self._count_towards_course(entry, counts and not entry.as_needed)
        self._count_towards_stock(entry)
        others = [each for each in self.entries if each is not entry]
        self.entries = _recent(sorted([*others, entry], key=lambda each: each.due), wall)
        self.totals.revision += 1
        self._publish(entry)

    def forget(self, entry: Entry) -> None:
        """Take out a planned dose that is no longer prescribed."""
        self.uncount(entry)
        self.entries.remove(entry)
        self.totals.revision += 1

    def uncount(self, entry: Entry) -> None:
        """Take an entry off the counts, before it is given to another line and written again."""
        self._count_towards_course(entry, counts=False)

    def note_close(
        self, nudge_id: str, why: Ending, by: str | None, *, was_box_unseen: bool = False
    ) -> None:
        """Record what the end of a nudge means for its dose, unless that is known already."""
        entry = self.of_nudge(nudge_id)
        if entry is None or entry.outcome != "open":
            return
        is_known_not_taken = entry.corrected and entry.moved_from is None
        if why in ("done", "resolved", "skipped"):
            entry.answer("skipped" if why == "skipped" else "taken", self._context.clock.wall, by)
        elif why == "expired":
            hub_was_off = self._context.clock.on_wall(self._context.clock.woke_at) > entry.due
            may_be_taken = was_box_unseen and not is_known_not_taken
            is_unknown = may_be_taken or (hub_was_off and not entry.said)
            entry.outcome = "unknown" if is_unknown else "missed"
        else:
            entry.outcome = "missed" if is_known_not_taken else "paused"
        self.write(entry)

    def begin_new_course(self) -> None:
        """Count the rule's `times` from nought again."""
        self.totals.course += 1
        self.totals.count = 0
        self.totals.revision += 1

    def forget_counts(self) -> None:
        """Keep the entries, but count the course, every line and the stock from nought."""
        self.begin_new_course()
        self.totals.stock_mark = ""
        self.old_lines = []
        for line in self.lines:
            line.count = 0
        for entry in self.entries:
            entry.is_counted = False
            entry.course = self.totals.course if entry.outcome == "paused" else entry.course
            entry.line = entry.line if entry.outcome in ("paused", "planned") else -1

    def publish_all(self) -> None:
        for entry in self.entries:
            self._publish(entry)

    def _publish(self, entry: Entry) -> None:
        """Hand an entry to the history. Doing so twice for one version does no harm."""
        zone = self._context.home.timezone

        def local(wall: float | None) -> datetime | None:
            return None if wall is None else local_time(wall, zone)

        published = DoseEntry(
            id=entry.id,
            medicine=entry.medicine,
            rule=self._rule,
            amount=entry.amount,
            due_at=local_time(entry.due, zone),
            outcome=entry.outcome,
            at=local(entry.answered),
            how=entry.how,
            by=entry.by,
            said=entry.said,
            snoozes=entry.snoozes,
            doubt=entry.doubt,
            corrected=entry.corrected,
            moved_from=local(entry.moved_from),
            as_needed=entry.as_needed and not entry.is_extra,
            too_soon=entry.too_soon,
            fills_slot=not entry.as_needed,
            left_out=entry.left_out,
            nudge=entry.nudge,
            part=entry.part,
            held=entry.held,
            written_at=datetime.fromtimestamp(entry.written, zone),
        )
        self._context.effects.doses.append(published)

    def _count_towards_course(self, entry: Entry, counts: bool) -> None:
        """Add an entry to the count of its course and of its line, or take it off them."""
        if counts == entry.is_counted:
            return
        change = 1 if counts else -1
        entry.is_counted = counts
        if entry.course == self.totals.course:
            self.totals.count += change
        for line in (*self.lines, *self.old_lines):
            if line.id == entry.line:
                line.count += change
                if counts:
                    line.last_counted = max(line.last_counted, entry.due)

    def _count_towards_stock(self, entry: Entry) -> None:
        """Take a dose off the stock, unless it was taken before the stock was last counted."""
        was_before_count = entry.corrected and (entry.answered or 0) < self.totals.stock_counted
        units = entry.units if entry.outcome == "taken" and not was_before_count else 0
        if entry.part and not was_before_count:  # That much has gone, whatever the outcome.
            units = min(entry.units, units_in(entry.part, entry.medicine))
        self.totals.stock_used += units - entry.units_counted
        entry.units_counted = units


def _recent(entries: list[Entry], wall: float) -> list[Entry]:
    """Those entries that are worth keeping. The last two always are, for a monthly dose.

    So are the last that was taken and the last that was said, however many were skipped since.
    """
    taken = [entry for entry in entries if entry.outcome == "taken"][-1:]
    said = [entry for entry in entries if entry.said and not entry.held][-1:]
    lasting = {entry.id for entry in (*taken, *said)}
    return [
        entry
        for from_end, entry in zip(range(len(entries), 0, -1), entries, strict=True)
        if from_end <= 2
        or entry.id in lasting
        or entry.outcome == "open"
        or (from_end <= MOST_ENTRIES and max(entry.due, entry.taken) > wall - KEPT_S)
    ]
