"""Which doses a rule's file asks for, and when."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from heapq import merge
from itertools import groupby, islice, pairwise, takewhile
from math import inf
from typing import NamedTuple

from hub.core.ledger import Entry, PlanLine
from hub.core.nudges.lookahead import hits_to_come
from hub.core.nudges.running_rule import RunningRule
from hub.home.model import Home
from hub.home.times import DAY_S, instant
from hub.triggers import syntax
from hub.triggers.book import Rule, read_sentence
from hub.triggers.calendar import day_of
from hub.triggers.medicine import Dose, units_in, with_fallback
from hub.triggers.scene import Hit, Scene

LOOK_AHEAD_S = 400 * DAY_S
GAPS_OF_A_RHYTHM = 7  # Enough to show the shortest gap of a day's or a week's doses.


class Slot(NamedTuple):
    """A time at which a dose may fall due, and the lines of the plan that name that time."""

    wall: float
    lines: tuple[PlanLine, ...]


def lines_of(rule: Rule, home: Home) -> list[PlanLine]:
    """A rule's file as lines of a plan, with no ids or counts. Only a medicine has several."""
    if not rule.medicine:
        first, last = rule.date or rule.start_date, rule.date or rule.end_date
        return [PlanLine(0, str(rule.when or ""), "", str(first or ""), str(last or ""))]
    lines = []
    for dose in rule.medicine.doses:
        firsts = [day for day in (dose.date, dose.start_date, rule.date, rule.start_date) if day]
        lasts = [day for day in (dose.date, dose.end_date, rule.date, rule.end_date) if day]
        line = PlanLine(
            id=0,
            when=str(with_fallback(dose.when, home)),
            amount=dose.amount,
            first_day=str(max(firsts, default="")),
            last_day=str(min(lasts, default="")),
            is_for_one_day=dose.date is not None,
            times=dose.times,
            medicine=dose.medicine,
        )
        lines.append(line)
    return lines


@lru_cache(maxsize=256)
def moment_of(when: str) -> syntax.Node | None:
    """A plan line's `when` as a tree. A rule with a Python trigger has none."""
    return read_sentence(when) if when else None


def follows_a_meal(line: PlanLine) -> bool:
    """Whether a line's slots are only the latest times of doses that follow a meal, or bedtime."""
    tree = moment_of(line.when)
    return tree is not None and any(isinstance(node, syntax.Otherwise) for node in tree.walk())


def is_on(line: PlanLine, day: date) -> bool:
    """Whether a day is within a line's dates."""
    return line.first_day <= str(day) <= (line.last_day or "9")


def slot_of(hit: Hit, run: RunningRule) -> float:
    """The wall time that a trigger's hit stands for."""
    return hit.wall_time or run.context.clock.on_wall(hit.due)


def slots(
    lines: Sequence[PlanLine], scene: Scene, run: RunningRule, until: float
) -> Iterator[Slot]:
    """The slots that the clock brings after a scene's time and up to `until`, in order."""

    def of_line(number: int, line: PlanLine) -> Iterator[tuple[int, int]]:
        zone, last = scene.home.timezone, until
        if line.last_day:
            last = min(last, instant(date.fromisoformat(line.last_day), 0, zone) + 2 * DAY_S)
        hits = hits_to_come(moment_of(line.when), scene, run.context, scene.clock.steady(last))
        for wall in (slot_of(hit, run) for hit in hits):
            if is_on(line, day_of(wall, scene.home)):
                yield round(wall), number

    in_order = merge(*(of_line(number, line) for number, line in enumerate(lines)))
    for wall, found in groupby(in_order, key=lambda each: each[0]):
        yield Slot(wall, tuple(lines[number] for _, number in found))


def calendar_slots(
    lines: Sequence[PlanLine], run: RunningRule, since: float, until: float
) -> Iterator[Slot]:
    """The slots between two times, past or future, of those lines that name times of day."""
    by_calendar = [line for line in lines if names_times_of_day(line)]
    return slots(by_calendar, scene_at(run, since - 1, memory_too=False), run, until - 1)


def gaps_from(wall: float, lines: Sequence[PlanLine], run: RunningRule) -> Iterator[float]:
    """The gaps between the doses of a week, if the lines in force at this time were to last.

    They are what is prescribed. The gaps in the record are not: a change leaves an odd one there.
    """
    day = day_of(wall, run.context.home)
    whens = dict.fromkeys(line.when for line in lines if is_on(line, day))
    found = calendar_slots([PlanLine(0, when) for when in whens], run, wall, wall + LOOK_AHEAD_S)
    span_s = 0.0
    for earlier, later in pairwise(found):
        yield later.wall - earlier.wall
        span_s += later.wall - earlier.wall
        if span_s >= 7 * DAY_S:
            return


def shortest_gap_s(wall: float, lines: Sequence[PlanLine], run: RunningRule) -> float:
    """The shortest gap that is prescribed at this time. It is 0 if the clock cannot tell."""
    return min(islice(gaps_from(wall, lines, run), GAPS_OF_A_RHYTHM), default=0)


def scene_at(run: RunningRule, wall: float, *, memory_too: bool) -> Scene:
    """What a rule's trigger would see at another time, with its memory or as if just begun."""
    scene = run.scene(on_a_copy=True)
    scene.clock = replace(scene.clock)
    scene.now = scene.clock.steady(wall)
    if not memory_too:
        scene.memory = {}
        scene.on_since = scene.now
    return scene


def names_times_of_day(line: PlanLine) -> bool:
    """Whether a line's slots come by the calendar, and not from a timer or a sensor."""
    tree = moment_of(line.when)
    kinds = (syntax.Schedule, syntax.Otherwise)
    return tree is not None and any(isinstance(node, kinds) for node in tree.walk())


class Choice(NamedTuple):
    """The dose that a slot gets."""

    slot: float
    gives: PlanLine  # The line whose amount is taken.
    counts_for: PlanLine  # The line of whose `times` it is one.


def choose(slot: Slot, run: RunningRule, extra: Counter[int] | None = None) -> Choice | None:
    """The dose for a slot, or None if the course has none left for it.

    That is the first line that is not used up. A line with a `date` gives its amount in that
    line's place. `extra` is added to the counts of the lines, by their ids.
    """
    extra = extra or Counter()
    assert run.ledger
    if run.ledger.totals.count + extra.total() >= (run.course_length or inf):
        return None
    left = [line for line in slot.lines if line.count + extra[line.id] < (line.times or inf)]
    usual = next((line for line in left if not line.is_for_one_day), None)
    gives = next((line for line in left if line.is_for_one_day), usual)
    return Choice(slot.wall, gives, usual or gives) if gives else None


def doses_to_come(run: RunningRule, within_s: float = LOOK_AHEAD_S) -> Iterator[Choice]:
    """The doses that the clock will bring and that have no entry yet, if each is then counted."""
    ledger = run.ledger
    assert ledger
    extra: Counter[int] = Counter()

    def has_doses_left(_: Slot) -> bool:
        return choose(Slot(0, tuple(ledger.lines)), run, extra) is not None

    found = slots(ledger.lines, run.scene(), run, run.context.clock.wall + within_s)
    for slot in takewhile(has_doses_left, found):
        if not ledger.at_slot(slot.wall) and (choice := choose(slot, run, extra)):
            extra[choice.counts_for.id] += 1
            yield choice


def next_dose(run: RunningRule, within_s: float = LOOK_AHEAD_S) -> Entry | None:
    """The first dose that is still to come: its entry, or a new one that is not yet written."""
    assert run.ledger
    found = run.ledger.ahead[:1]
    if choice := next(doses_to_come(run, within_s), None):
        found.append(entry_for(choice, run))
    return min(found, key=lambda entry: entry.due, default=None)


def next_left_out(run: RunningRule) -> float | None:
    """A slot to come that will get no dose, since an edit put it too soon after the last."""
    ledger = run.ledger
    assert ledger
    for entry in ledger.entries:
        slot = entry.covers or 0
        is_covered = slot > run.context.clock.wall and ledger.at_slot(slot) is entry
        if is_covered and next(calendar_slots(ledger.lines, run, slot, slot + 1), None):
            return slot
    return None


def has_ended(run: RunningRule) -> bool:
    """Whether a medicine's course is used up, or all of it is past its last day."""
    assert run.ledger and run.rule.medicine
    today = day_of(run.context.clock.wall, run.context.home)
    if run.ledger.ahead:
        return False
    if run.record.retired or today > (run.rule.end_date or date.max):
        return True
    are_all_past = all("" < line.last_day < str(today) for line in run.ledger.lines)
    return are_all_past and not run.rule.medicine.as_needed


def is_used_up(run: RunningRule) -> bool:
    """Whether each line of a medicine is past its last day, or has had all of its `times`."""
    assert run.ledger
    today = str(day_of(run.context.clock.wall, run.context.home))
    lines = run.ledger.lines
    return all("" < x.last_day < today or x.count >= (x.times or inf) for x in lines)


def entry_for(choice: Choice, run: RunningRule) -> Entry:
    """A new entry for a dose. It is not in the ledger until it is written."""
    assert run.ledger
    entry = run.ledger.new_entry(choice.slot, choice.slot, run.first_words)
    prescribe(entry, choice, run)
    run.ledger.skip_if_in_hold(entry)
    return entry


def prescribe(entry: Entry, choice: Choice, run: RunningRule) -> None:
    """Give an entry the name and the amount that the file has for it now."""
    if run.rule.medicine or entry.nudge is None:  # Otherwise it has the words that were said.
        entry.medicine = choice.gives.medicine or run.first_words
    entry.amount = choice.gives.amount
    entry.units = stock_used_by(choice.gives, run)
    entry.line = choice.counts_for.id


def stock_used_by(line: PlanLine, run: RunningRule) -> float:
    """How much of the stock one dose uses. The stock is of the file's own strength only."""
    is_in_stock = line.medicine in ("", run.first_words)
    return units_in(line.amount, run.first_words) if is_in_stock else 0


def present_choice(entry: Entry, run: RunningRule) -> Choice | None:
    """The dose that the file now has in an entry's place, if it has any."""
    assert run.ledger
    slot = next(calendar_slots(run.ledger.lines, run, entry.slot, entry.slot + 1), None)
    if slot is None:
        line = line_of(entry, run)
        is_due = line and is_on(line, day_of(entry.slot, run.context.home))
        slot = Slot(entry.slot, (line,) if line and is_due else ())
    without_this_dose = Counter({entry.line: -1 if entry.is_counted else 0})
    return choose(slot, run, without_this_dose)


def is_left_behind(entry: Entry, run: RunningRule) -> bool:
    """Whether a change has taken away the slot of a dose that was skipped or moved beforehand.

    A dose that was put off past its slot is still owed.
    """
    assert run.ledger
    line = line_of(entry, run)
    is_put_off = entry.moved_from is not None and entry.slot < run.context.clock.wall
    if not run.rule.medicine or is_put_off or (line and not names_times_of_day(line)):
        return False
    return not any(calendar_slots(run.ledger.lines, run, entry.slot, entry.slot + 1))


def prescribe_again(entry: Entry, run: RunningRule) -> bool:
    """Give an entry the dose that the file now has in its place. False if it has none."""
    assert run.ledger
    choice = present_choice(entry, run)
    if choice:
        run.ledger.uncount(entry)
        prescribe(entry, choice, run)
        run.write(entry)
    return choice is not None


def line_of(entry: Entry, run: RunningRule) -> PlanLine | None:
    """The line that an entry counts for, if the file still has it."""
    assert run.ledger
    return next((line for line in run.ledger.lines if line.id == entry.line), None)


def is_superseded(earlier: Entry, later: Entry, run: RunningRule) -> bool:
    """Whether the line of an earlier dose has ended, or has gone, by the time of a later one."""
    line = line_of(earlier, run)
    if line is None or earlier.medicine != later.medicine:
        return True
    is_over = not is_on(line, day_of(later.slot, run.context.home))
    return line.id != later.line and (is_over or line.count >= (line.times or inf))


def is_first_since_change(entry: Entry, run: RunningRule) -> bool:
    """Whether a dose's amount or strength is new to the resident.

    It is compared with the last dose of its own line or of one that has ended, at the same time of
    day if there is one. So amounts that alternate by the day are no change. After a dose that was
    held, the one before counts too, since the resident was only told to wait.
    """
    assert run.ledger
    known = (x for x in run.ledger.scheduled if x.said or x.outcome == "taken")
    earlier = [x for x in known if x.slot < entry.slot]
    if all((x.medicine, x.amount) == (entry.medicine, entry.amount) for x in earlier):
        return False
    earlier = [x for x in earlier if x.line == entry.line or is_superseded(x, entry, run)]
    local = run.context.local
    at_its_time = [x for x in earlier if local(x.slot).time() == local(entry.slot).time()]
    for last in reversed(at_its_time or earlier):
        if (last.medicine, last.amount) != (entry.medicine, entry.amount):
            return True
        if not last.held:
            break
    return False


def dose_of(entry: Entry, run: RunningRule) -> Dose | None:
    """The [[dose]] table that gives an entry its note."""
    medicine, day = run.rule.medicine, day_of(entry.slot, run.context.home)
    assert medicine and run.ledger
    pairs: Iterable[tuple[PlanLine, Dose]] = zip(run.ledger.lines, medicine.doses, strict=False)
    own = None
    for line, dose in pairs:
        if dose.date == day and dose.amount == entry.amount and dose.note:
            return dose
        if line.id == entry.line:
            own = dose
    return own
