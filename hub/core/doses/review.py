"""The one check of a change to a medicine: its doses before and after, joined to those taken.

Every edit of the file passes through it, be it by chat, page, editor, Undo or restore, and so does
the move of a single dose. A read-back gets the same cautions by running the change on a copy.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import reduce
from itertools import islice, pairwise, takewhile
from statistics import mean
from typing import NamedTuple

from hub.core.doses import timetable
from hub.core.ledger import Entry, PlanLine
from hub.core.nudges.running_rule import RunningRule
from hub.home.model import HOUR
from hub.home.times import DAY_S, instant
from hub.messages.phrase import Phrase, phrase
from hub.triggers.calendar import day_of
from hub.triggers.dose_label import dose_label
from hub.triggers.medicine import LEAST_SHARE_OF_GAP, MOST_SHARE_OF_GAP

COMPARED_S = 35 * DAY_S  # Past the start of the last step.
FEWEST_DOSES, MOST_DOSES = 4, 400  # Of those to come. The fewest is for a monthly medicine.
MOST_STEPS = 20
MOST_GAPS_NAMED = 3
NEWS = "dose.was_changed"  # The key of the notice that holds an edit's cautions.


class Point(NamedTuple):
    """One dose of a course."""

    at: float  # When it was taken, or else when it is due.
    slot: float | None  # None for an extra dose.
    is_given: bool = True  # It is taken, or is still to be.
    is_to_come: bool = True
    id: str = ""


@dataclass(frozen=True)
class Course:
    """A medicine's recent and coming doses, in order of time."""

    points: list[Point]
    lines: list[PlanLine]
    usual_gaps_s: list[float]  # Those of a week of each step that is not over.

    @property
    def coming(self) -> list[Point]:
        return [point for point in self.points if point.is_to_come and point.is_given]

    @property
    def skipped(self) -> list[Point]:
        return [point for point in self.points if point.is_to_come and not point.is_given]


def course_of(run: RunningRule) -> Course:
    """A medicine's course as it now stands. It is empty unless the clock can foretell it."""
    ledger = run.ledger
    assert ledger
    if not (run.rule.medicine and all(map(timetable.names_times_of_day, ledger.lines))):
        return Course([], [], [])
    starts = [_start_of(line, run) for line in ledger.lines if line.first_day]
    until = max([run.context.clock.wall, *starts]) + COMPARED_S
    numbered = enumerate(islice(timetable.doses_to_come(run), MOST_DOSES))
    coming = takewhile(lambda each: each[0] < FEWEST_DOSES or each[1].slot < until, numbered)
    points = [Point(x.slot, x.slot, is_given=not ledger.hold_at(x.slot)) for _, x in coming]
    points += [_point_of(entry) for entry in ledger.entries if _is_of_the_course(entry, run)]
    wall = run.context.clock.wall
    steps = sorted({max(wall, start) for start in (wall, *starts)})[:MOST_STEPS]
    gaps_s = [gap_s for step in steps for gap_s in timetable.gaps_from(step, ledger.lines, run)]
    return Course(sorted(points, key=lambda point: point.at), ledger.lines, gaps_s)


def _start_of(line: PlanLine, run: RunningRule) -> float:
    return instant(date.fromisoformat(line.first_day), 0, run.context.home.timezone)


def _is_of_the_course(entry: Entry, run: RunningRule) -> bool:
    """False for a dose taken as needed, and for a skip whose time is prescribed no more."""
    if entry.as_needed:
        return entry.is_extra and entry.outcome == "taken"
    if entry.outcome == "skipped" and not entry.has_come:
        return not timetable.is_left_behind(entry, run)
    return True


def _point_of(entry: Entry) -> Point:
    is_taken = entry.outcome == "taken"
    return Point(
        at=entry.taken if is_taken else entry.due,
        slot=None if entry.as_needed else entry.slot,
        is_given=is_taken or (entry.outcome in ("open", "planned") and not entry.held),
        is_to_come=not (entry.has_come or is_taken),
        id=entry.id,
    )


def risks(before: Course, after: Course, run: RunningRule) -> list[Phrase]:
    """What a change does that a carer may not have meant. Empty if no dose is to come."""
    if not (before.points and after.coming):
        return []
    found = (
        _too_soon(before, after, run),
        *islice(_long_gaps(before, after, run), MOST_GAPS_NAMED),
        _more_in_a_day(before, after, run),
        _lost_skip(before, after, run),
    )
    return [each for each in found if each]


def _new_pairs(before: list[Point], after: list[Point]) -> list[tuple[Point, Point]]:
    """The neighbours that a change has made, of which the later is still to come."""
    old = {(first.at, second.at) for first, second in pairwise(before)}
    pairs = (pair for pair in pairwise(after) if pair[1].is_to_come)
    return [(first, second) for first, second in pairs if (first.at, second.at) not in old]


def _too_soon(before: Course, after: Course, run: RunningRule) -> Phrase | None:
    """Shorter gaps are taken as meant only if the doses are to come more often on the whole."""
    old, new = before.usual_gaps_s, after.usual_gaps_s
    is_more_often = not old or (new and mean(new) < 0.9 * mean(old))
    least_s = LEAST_SHARE_OF_GAP * min(old + new if is_more_often else old, default=0)
    given = ([point for point in course.points if point.is_given] for course in (before, after))
    for first, second in _new_pairs(*given):
        if second.at - first.at < least_s:
            return phrase("dose.sooner", last=_iso(first, run), at=_iso(second, run))
    return None


def _long_gaps(before: Course, after: Course, run: RunningRule) -> Iterator[Phrase]:
    """A skipped or a missed dose ends a gap too, since the carers know of that one."""
    usual_s = max(before.usual_gaps_s + after.usual_gaps_s, default=0)
    if not (usual_s and before.coming):
        return
    for first, second in _new_pairs(before.points, after.points):
        if (gap_s := second.at - first.at) > MOST_SHARE_OF_GAP * usual_s:
            times = {"last": _iso(first, run), "at": _iso(second, run)}
            hours, usual = round(gap_s / HOUR), round(usual_s / HOUR)
            yield phrase("dose.longer_gap", hours=hours, usual=usual, **times)


def _more_in_a_day(before: Course, after: Course, run: RunningRule) -> Phrase | None:
    home = run.context.home
    old = Counter(day_of(point.slot, home) for point in before.points if point.slot)
    new = Counter(day_of(point.at, home) for point in after.points if point.is_given)
    had = Counter(day_of(point.at, home) for point in before.points if point.is_given)
    usual = max(old.values(), default=0)
    for point in after.coming if usual else ():
        day = day_of(point.at, home)
        if new[day] > max(usual, had[day]):
            return phrase("dose.more_in_a_day", at=_iso(point, run), count=new[day], usual=usual)
    return None


def _lost_skip(before: Course, after: Course, run: RunningRule) -> Phrase | None:
    """A skip stays with its day, so a dose on a new day may take the skipped one's place."""
    assert run.ledger
    is_held = run.ledger.hold_at
    if any(is_held(point.at) and not point.id for point in after.skipped):
        return None  # A hold has caught the new dose.
    kept, old = {point.id for point in after.points}, {point.at for point in before.points}
    for skipped in (point for point in before.skipped if point.id and point.id not in kept):
        added = [point for point in after.coming if point.at not in old]
        if nearest := min(added, key=lambda point: abs(point.at - skipped.at), default=None):
            return phrase("dose.skip_is_lost", held=_iso(skipped, run), at=_iso(nearest, run))
    return None


def still_skipped(course: Course, run: RunningRule) -> Phrase | None:
    """A sentence on the doses to come that are skipped, if there are any."""
    if not (skipped := course.skipped):
        return None
    first, last = _iso(skipped[0], run), _iso(skipped[-1], run)
    return phrase("dose.still_skipped", count=len(skipped), first=first, last=last)


def _still_standing(before: Course, after: Course, run: RunningRule) -> list[Phrase]:
    """The earlier orders that bear on the doses to come: a pause, skips, and later changes."""
    found = [phrase("dose.still_paused") if run.record.paused else None]
    if after.coming:
        old, new = _later_changes(before, run), _later_changes(after, run)
        found.append(still_skipped(after, run))
        if line := next((line for key, line in old.items() if key in new), None):
            key = "later_day_stands" if line.is_for_one_day else "later_change_stands"
            found.append(_about_line(key, line, run))
        amounts = {line.amount for line in new.values()}  # An extended taper only puts steps off.
        if line := next((line for line in old.values() if line.amount not in amounts), None):
            found.append(_about_line("later_change_dropped", line, run))
    return [each for each in found if each]


def _later_changes(course: Course, run: RunningRule) -> dict[tuple[str, str], PlanLine]:
    """The lines that begin on a later day than today and than the course, by day and amount."""
    today = str(day_of(run.context.clock.wall, run.context.home))
    after = max(today, min((line.first_day for line in course.lines), default=""))
    later = sorted((x for x in course.lines if x.first_day > after), key=lambda x: x.first_day)
    return {(line.first_day, line.amount): line for line in later}


def _about_line(key: str, line: PlanLine, run: RunningRule) -> Phrase:
    dose = dose_label(line.amount, line.medicine or run.first_words)
    return phrase(f"dose.{key}", dose=dose, day=run.context.local(_start_of(line, run)).isoformat())


def report_edit(before: Course, run: RunningRule) -> None:
    """Raise a notice of an edit's cautions. It goes to the carers only if one of them is a risk."""
    after = course_of(run)
    found = risks(before, after, run)
    if cautions := [*found, *_still_standing(before, after, run)]:
        text = phrase(NEWS, medicine=run.first_words, cautions=joined(*cautions))
        to = run.context.home.carers if found else ()
        run.outbox.notice_to(to, "dose", text, rule=run.rule.name)


def joined(*sentences: Phrase) -> Phrase:
    """Some sentences, one after another."""
    return reduce(
        lambda text, more: phrase("dose.with_caution", text=text, caution=more), sentences
    )


def _iso(point: Point, run: RunningRule) -> str:
    return run.context.local(point.at).isoformat()
