"""A carer's order that no dose be taken for a span of time.

The span is kept apart from the doses. So it also catches one that an edit, a move, a resume or an
early return brings into it later.
"""

from dataclasses import replace
from math import inf

from hub.core.doses import falling_due, timetable
from hub.core.ledger import Entry, Hold
from hub.core.nudges.running_rule import RunningRule
from hub.home.times import DAY_S
from hub.messages.phrase import Phrase, phrase

MOST_HOLDS = 100


def has_room(run: RunningRule) -> bool:
    """Whether a medicine can have one more hold. Those that are long over are dropped."""
    assert run.ledger
    run.ledger.holds = [x for x in run.ledger.holds if x.until > run.context.clock.wall - DAY_S]
    return len(run.ledger.holds) < MOST_HOLDS


def begin(since: float, until: float, by: str, run: RunningRule) -> Phrase:
    """Store a hold, and skip the doses in it that have an entry and could still be asked for."""
    ledger, wall = run.ledger, run.context.clock.wall
    assert ledger
    hold = Hold(since, until, by, wall)
    _store([*ledger.holds, hold], run)
    for entry in (each for each in ledger.scheduled if hold.has(each.due)):
        entry.is_released = False
        is_waiting = entry.outcome == "open" or wall < falling_due.closing_time(entry, run)
        if is_waiting and ledger.skip_if_in_hold(entry):
            run.write(entry)
            if entry is run.open_entry:
                run.close_nudge("skipped", by)
                falling_due.tell_to_leave_out(entry, run)
    return in_words("now_held", hold, run)


def end(since: float | None, until: float | None, run: RunningRule) -> Phrase:
    """Take back the last hold of just this span. With no `until`, end all holds at `since`.

    A dose that has been recorded as skipped stays so.
    """
    assert run.ledger
    holds = list(run.ledger.holds)
    if until is None:
        cut = (replace(x, until=min(x.until, since or -inf)) for x in holds)
        holds = [x for x in cut if x.since < x.until]
    elif same := [x for x in holds if (x.since, x.until) == (since, until)]:
        holds.remove(same[-1])
    _store(holds, run)
    return phrase("dose.hold_ended", medicine=run.first_words)


def release(entry: Entry, run: RunningRule) -> None:
    """Let one dose of a hold be asked for. The hold ends if it has no other to come."""
    ledger, wall = run.ledger, run.context.clock.wall
    assert ledger
    entry.is_released = ledger.hold_at(entry.due) is not None
    others = [x.due for x in ledger.ahead if x is not entry and x.outcome == "skipped"]
    for hold in [x for x in ledger.holds if x.has(entry.due)]:
        coming = (choice.slot for choice in timetable.doses_to_come(run, hold.until - wall))
        if not any(hold.has(at) and at != entry.slot for at in (*others, *coming)):
            _store([x for x in ledger.holds if x is not hold], run)


def in_words(key: str, hold: Hold, run: RunningRule) -> Phrase:
    since, until = (run.context.local(x).isoformat() for x in (hold.since, hold.until - 1))
    return phrase(f"dose.{key}", medicine=run.first_words, first=since, last=until)


def _store(holds: list[Hold], run: RunningRule) -> None:
    assert run.ledger
    run.ledger.holds = holds
    run.ledger.totals.revision += 1
    run.save()
