"""Judges the time between two takings of a medicine against its prescribed gap.

Only the times at which they were taken count, whichever doses they are recorded as.
"""

from itertools import islice
from math import inf

from hub.core.doses import timetable
from hub.core.ledger import Entry
from hub.core.nudges.running_rule import RunningRule
from hub.home.times import DAY_S
from hub.triggers.medicine import (
    LATE_DOSE_S,
    LEAST_SHARE_OF_GAP,
    MEAL_OVERDUE_S,
    OPEN_S,
    SAME_TIME_S,
)

NEAREST_TAKINGS = 4  # A dose that is too close to any taking is too close to one of these.


def too_near(entry: Entry, wall: float, run: RunningRule) -> Entry | None:
    """The nearest other taking that is too close, if a scheduled dose is taken at this time."""
    assert run.ledger
    others = [
        other
        for other in (run.ledger.entries if run.rule.medicine else ())
        if other.id != entry.id and other.outcome == "taken"
        if other.is_extra or not other.as_needed  # A dose as needed has limits of its own.
    ]
    nearest = sorted(others, key=lambda other: abs(wall - other.taken))[:NEAREST_TAKINGS]
    return next((x for x in nearest if abs(wall - x.taken) < _least_gap_s(entry, x, run)), None)


def reason_to_hold(entry: Entry, run: RunningRule) -> Entry | None:
    """The taking that a dose would follow too soon at its time, unless some of it is taken."""
    return None if entry.doubt or entry.part else too_near(entry, entry.due, run)


def crowded_by_move(entry: Entry, run: RunningRule) -> Entry | None:
    """The dose after a moved one, if it would be held once that is taken at its new time."""
    assert run.ledger
    coming = (choice for choice in timetable.doses_to_come(run) if choice.slot > entry.slot)
    later = [other for other in run.ledger.ahead if other.slot > entry.slot]
    later += [timetable.entry_for(choice, run) for choice in islice(coming, 1)]
    following = min(later, key=lambda other: other.slot, default=None)
    if not (following and run.rule.medicine) or following.is_settled:
        return None
    return following if following.due - entry.due < _least_gap_s(following, entry, run) else None


def next_to_ask_for(entry: Entry, run: RunningRule) -> Entry | None:
    """The first dose to be asked for after this one. None if a later one has come or is taken."""
    assert run.ledger
    later = [other for other in run.ledger.scheduled if other.slot > entry.slot]
    if any(other.has_come or other.outcome == "taken" for other in later):
        return None
    coming = (choice for choice in timetable.doses_to_come(run) if choice.slot > entry.slot)
    later += [timetable.entry_for(choice, run) for choice in islice(coming, 1)]
    return min((x for x in later if not x.is_settled), key=lambda x: x.due, default=None)


def _least_gap_s(entry: Entry, other: Entry, run: RunningRule) -> float:
    """How far apart a scheduled dose and another taking must be.

    Two prescribed doses may be as close as the hub itself allows: one at the end of its open hours,
    and the next as early as it may be taken. A forgotten one may be made up for a while, too.
    """
    later = entry if other.is_extra else max(entry, other, key=lambda each: each.due)
    gap_s = prescribed_gap_s(later, run)
    least_s = LEAST_SHARE_OF_GAP * gap_s
    if other.is_extra:
        return least_s
    line = timetable.line_of(later, run)
    early_s = run.early_window_s + (
        MEAL_OVERDUE_S if line and timetable.follows_a_meal(line) else 0
    )
    open_s = min(run.rule.expires or OPEN_S, gap_s / 2)
    return min(least_s, gap_s - open_s - early_s, gap_s - min(LATE_DOSE_S, gap_s / 2))


def prescribed_gap_s(entry: Entry, run: RunningRule) -> float:
    """The time from the dose before, whatever was moved. For the first, that to the next.

    A change cannot shorten it by starting early. Then it is the shortest gap that the old or the
    new prescription has.
    """
    ledger = run.ledger
    assert ledger
    least_s = timetable.shortest_gap_s(entry.slot, ledger.lines, run)
    earlier = (each for each in ledger.scheduled if each.slot < entry.slot)
    last = max(earlier, key=lambda each: each.slot, default=None)
    if last is None:
        return max(least_s, _gap_after(entry, run))
    if entry.slot - last.slot < least_s:
        old_s = last.old_gap_s or timetable.shortest_gap_s(last.slot, ledger.lines, run)
        if entry.slot - last.slot < (usual_s := min(least_s, old_s or inf)):
            return usual_s
    between_meals_s = (entry.moved_from or entry.due) - (last.moved_from or last.due)
    return min(entry.slot - last.slot, between_meals_s if between_meals_s > 0 else inf)


def _gap_after(entry: Entry, run: RunningRule) -> float:
    """The time from a dose to the next, or a day if none follows."""
    assert run.ledger
    scene = timetable.scene_at(run, entry.slot, memory_too=True)
    slots = timetable.slots(run.ledger.lines, scene, run, entry.slot + timetable.LOOK_AHEAD_S)
    gaps_s = (slot.wall - entry.slot for slot in slots)
    return next((gap_s for gap_s in gaps_s if gap_s > SAME_TIME_S), DAY_S)
