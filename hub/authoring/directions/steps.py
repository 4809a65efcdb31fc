"""Puts clauses together into the steps of a course, and refuses those that do not fit together."""

from copy import deepcopy
from dataclasses import replace
from datetime import date
from fractions import Fraction
from itertools import combinations, pairwise

from hub.authoring.directions.amounts import Amount, amount_of
from hub.authoring.directions.clauses import Clause, clauses_of
from hub.authoring.directions.times import Span, span_of
from hub.authoring.directions.tokens import Token, Unclear
from hub.home.model import Home

Step = list[Clause]  # The clauses that are in force over the same days.
MAX_STEPS = 30
_WAKING_HOURS = (12, 16)  # The shortest and the longest day that "while awake" may mean.
_SINGLE_VALUES = (
    "per_day",
    "hours",
    "cycle",
    "monthday",
    "per_week",
    "on_off",
    "length",
    "first_day",
    "total_doses",
    "divided",
)
_FREQUENCY = (
    *("per_day", "hours", "is_daily", "slots"),
    *("weekdays", "not_on", "cycle", "monthday", "per_week", "on_off"),
)


def steps_of(tokens: list[Token], medicine: str, home: Home) -> tuple[list[Step], Clause | None]:
    """A direction's steps in order, and what may be taken as needed. Raises Unclear."""
    steps: list[Step] = []
    for run in _runs(tokens):
        if run[0].kind == "reduce":
            steps += _reductions(steps, run)
            continue
        following = _sequence(clauses_of(run, medicine, home))
        if steps and _is_later_the_same_day(steps[-1], following[0][0]):
            steps[-1] += following.pop(0)
        steps += following
    steps = _without_retelling(steps)
    as_needed = _take_as_needed(steps)
    steps = [_resolved(step) for step in steps if step]
    for before, step in pairwise(steps):
        _carry_over(before, step)
    for step in steps:
        for clause in step:
            _check(clause, is_alone=len(steps) == 1)
    return steps, as_needed


def _runs(tokens: list[Token]) -> list[list[Token]]:
    """The tokens between one "then" and the next."""
    runs: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind == "then_after":  # "After 2 weeks increase to" ends the step before.
            runs[-1].append(replace(token, kind="length"))
            runs.append([])
            continue
        if token.kind in ("then", "reduce"):
            runs.append([])
        is_break = token.kind in ("then", "comma", "and", "full_stop")
        if runs[-1] or not is_break:
            runs[-1].append(token)
    if len(runs) > 1 and not runs[-1]:
        raise Unclear("not_understood", tokens[-1].text)
    return [run for run in runs if run]


def _is_later_the_same_day(step: Step, clause: Clause) -> bool:
    """Whether a "then" only orders one day, as in "2 in the morning, then 1 at night"."""
    if any(x.length or x.total_doses or x.is_once or x.first_day for x in step) or clause.first_day:
        return False
    if not (clause.amount and clause.slots and all(each.slots for each in step)):
        return False
    latest = max(slot.second for each in step for slot in each.slots)
    return latest < min(slot.second for slot in clause.slots)


def _without_retelling(steps: list[Step]) -> list[Step]:
    """Drop a second telling of a whole course. It must begin again at "day 1" to be taken so."""
    half = len(steps) // 2
    if len(steps) % 2 or half < 2 or steps[half][0].first_day != 1:
        return steps
    for (one, *more), (other, *others) in zip(steps[:half], steps[half:], strict=True):
        is_same = one.amount and other.amount and one.amount.is_same_as(other.amount)
        if more or others or not (is_same and one.length == other.length and _fit(one, other)):
            return steps
    return steps[:half]


def _reductions(steps: list[Step], run: list[Token]) -> list[Step]:
    """The steps of "reduce by 5 mg every 3 days", down to nothing."""
    token, *rest = run
    is_all_read = all(each.kind in ("comma", "full_stop", "stop") for each in rest)
    if not (is_all_read and steps and len(steps[-1]) == 1):
        raise Unclear("not_understood", token.text)
    last = steps[-1][0]
    less = amount_of(replace(token, groups={k: v for k, v in token.groups.items() if k != "m"}))
    amount = last.amount
    # In "8 daily, then reduce by 1 tablet", the bare 8 counts tablets too.
    is_counted = amount and not amount.unit and less.unit.startswith(("tablet", "capsule"))
    if (
        not amount
        or amount.low != amount.high
        or not (is_counted or less.unit in ("", amount.unit))
    ):
        raise Unclear("not_understood", token.text)
    count = amount.low / less.low
    if count.denominator != 1 or count > MAX_STEPS or (last.per_day or (1, 1)) != (1, 1):
        raise Unclear("not_understood", token.text)
    length = span_of(token, "m")
    last.length = last.length or length
    sizes = [less.low * n for n in range(int(count) - 1, 0, -1)]
    return [[Clause(token.text, Amount(n, n, amount.unit), length=length)] for n in sizes]


def _sequence(clauses: list[Clause]) -> list[Step]:
    """Group clauses into steps. In "3 for 2 days, 2 for 2 days", each follows with no "then"."""
    steps: list[Step] = []
    for clause in clauses:
        if steps and any(_absorbs(earlier, clause) for earlier in steps[-1]):
            continue
        if steps and not _begins_a_step(steps[-1], clause):
            steps[-1].append(clause)
        else:
            steps.append([clause])
    return steps


def _begins_a_step(step: Step, clause: Clause) -> bool:
    last = step[-1]
    if clause.first_day:
        return all(clause.first_day != each.first_day for each in step)
    if not (last.length or last.total_doses):
        return False
    are_other_times = clause.slots and last.slots and not set(clause.slots) & set(last.slots)
    if last.first_day and are_other_times:
        return False
    is_beside = are_other_times and clause.is_added
    if not (is_beside or clause.length or clause.is_as_needed or "ongoing" in clause.kinds):
        raise Unclear("contradiction", f"{last.words}, {clause.words}")
    return not is_beside


def _absorbs(first: Clause, second: Clause) -> bool:
    """Merge a clause into an earlier one that it only restates. Returns whether it did."""
    if not (first.amount and second.amount and first.amount.is_same_as(second.amount)):
        return False
    if second.is_added or (first.is_as_needed != second.is_as_needed and first.has_frequency):
        return False
    names = (*_SINGLE_VALUES, "slots", "weekdays", "not_on")
    pairs = [(getattr(first, name), getattr(second, name)) for name in names]
    if any(one and other and one != other for one, other in pairs) or not _fit(first, second):
        return False
    for name in (*names, "is_daily", "is_as_needed", "is_once"):
        setattr(first, name, getattr(first, name) or getattr(second, name))
    first.kinds |= second.kinds
    return True


def _fit(first: Clause, second: Clause) -> bool:
    """Whether two clauses could be about the same doses, by their days and their number."""
    if first.has_frequency and second.has_frequency and first.has_days != second.has_days:
        return False
    counts = {_count(clause) for clause in (first, second)} - {None}
    return len(counts) <= 1 and first.is_other_days == second.is_other_days


def _count(clause: Clause) -> tuple[int, int] | None:
    """How many doses a day a clause names."""
    if clause.per_day:
        return clause.per_day
    if clause.hours:
        return 24 // clause.hours[1], 24 // clause.hours[0]
    if clause.slots:
        return len(clause.slots), len(clause.slots)
    return (1, 1) if clause.is_daily else None


def _take_as_needed(steps: list[Step]) -> Clause | None:
    """Take the as-needed clause out of the steps."""
    found = [clause for step in steps for clause in step if clause.is_as_needed]
    if not found:
        return None
    step = steps[-1]
    words = _words_of(step)
    # In "1 in the morning and 2 at night if needed", the "if needed" may be for both.
    is_for_both = len(step) > 1 and found[0].slots and all(clause.slots for clause in step)
    if len(found) > 1 or is_for_both or not any(each is found[0] for each in step):
        raise Unclear("regular_or_as_needed", words)
    step[:] = [clause for clause in step if clause is not found[0]]
    if not step and len(steps) > 1:
        if not steps[-2][-1].length:
            raise Unclear("regular_or_as_needed", words)
        found[0].amount = found[0].amount or steps[-2][-1].amount
    return found[0]


def _resolved(step: Step) -> Step:
    """A step whose clauses each have all that was said once for them all."""
    if len(step) == 1:
        if "alternating" in step[0].kinds or step[0].is_other_days:
            raise Unclear("not_understood", step[0].words)
        return step
    words = _words_of(step)
    _share_length(step)
    step = _without_summary(step)
    if _alternate(step):
        _share_times(step)
    elif any(clause.weekdays for clause in step):
        _share_weekdays(step, words)
    elif any(each.has_days for each in step) and not all(
        each.has_days or each.is_daily for each in step
    ):
        raise Unclear("which_days", words)
    if any(clause.total_doses for clause in step) or any(
        _overlap(one, other) for one, other in combinations(step, 2)
    ):
        raise Unclear("contradiction", words)
    return step


def _words_of(step: Step) -> str:
    return ", ".join(clause.words for clause in step)


def _share_length(step: Step) -> None:
    """Give a length that was said once to each amount of a step."""
    for name in ("length", "first_day"):
        values = {getattr(clause, name) for clause in step} - {None}
        if len(values) > 1:
            raise Unclear("contradiction", _words_of(step))
        for clause in step:
            setattr(clause, name, next(iter(values), None))


def _without_summary(step: Step) -> Step:
    """Drop the head of "3 daily: 2 in the morning, 1 at night", if the rest bears it out."""
    head, *rest = step
    if head.slots or head.has_days or not head.amount or rest[0].is_added:
        return step
    amounts = [clause.amount for clause in rest for _ in clause.slots if clause.amount]
    if len(amounts) < 2 or not all(clause.slots for clause in rest):
        return step
    total = sum((amount.low for amount in amounts), Fraction(0))
    is_each = head.per_day == (len(amounts), len(amounts)) and all(
        head.amount.is_same_as(amount) for amount in amounts
    )
    is_total = head.amount.is_same_as(Amount(total, total, amounts[0].unit))
    if head.divided:
        return rest if is_total and head.divided == len(amounts) else step
    return rest if is_each or (is_total and not head.per_day) else step


def _alternate(step: Step) -> bool:
    """If two amounts take turns from day to day, give each its days. Returns whether they do."""
    is_said = any("alternating" in clause.kinds for clause in step)
    every_other = Span(days=2)
    first, second = step[0], step[-1]
    is_shown = (
        second.cycle == every_other
        and (first.cycle == every_other or not first.has_frequency)
        and (first.slots == second.slots or not first.slots)
    )
    if not (is_said or is_shown):
        return False
    are_other_times = first.slots and second.slots and first.slots != second.slots
    if len(step) != 2 or are_other_times or first.weekdays or second.weekdays:
        raise Unclear("which_days", f"{first.words}, {second.words}")
    for clause in step:
        clause.give("cycle", every_other)
    second.cycle_offset = 1
    return True


def _share_times(step: Step) -> None:
    """Give a time of day that was said once to each amount of a step."""
    timed = [clause for clause in step if clause.slots or clause.per_day or clause.hours]
    if len(timed) == 1:
        for clause in step:
            clause.slots = timed[0].slots
            clause.per_day = timed[0].per_day
            clause.hours = timed[0].hours


def _share_weekdays(step: Step, words: str) -> None:
    """Work out "the other days", and the days that are left by "daily, except 2 on Sunday"."""
    named = set().union(*(clause.weekdays for clause in step))
    is_exception = any("except" in clause.kinds for clause in step)
    _share_times(step)
    for clause in step:
        if clause.weekdays:
            continue
        is_rest = clause.is_other_days or is_exception or clause.not_on >= named
        if is_rest:
            clause.weekdays = set(range(7)) - named - clause.not_on
            clause.not_on = set()
            if not clause.weekdays:
                raise Unclear("contradiction", words)
        elif not (clause.is_daily and clause.slots):
            raise Unclear("which_days", words)


def _overlap(one: Clause, other: Clause) -> bool:
    """Whether two clauses of a step could be due together."""
    if one.cycle_offset != other.cycle_offset:
        return False
    if one.weekdays and other.weekdays and not one.weekdays & other.weekdays:
        return False
    if not (one.slots and other.slots):
        return True
    return bool({slot.second for slot in one.slots} & {slot.second for slot in other.slots})


def _carry_over(before: Step, step: Step) -> None:
    """Let a step leave out what stays the same: "2 at night for a week, then 1"."""
    last, clause = before[-1], step[0]
    is_one_day = last.length == Span(days=1) or last.is_once
    _end_before(before, clause)
    _carry_days_over(before, step)
    if len(step) > 1:
        return
    is_given = (bool(clause.amount), clause.has_frequency)
    if not any(is_given) or (len(before) > 1 and not all(is_given)):
        raise Unclear("not_understood", clause.words)
    clause.amount = clause.amount or last.amount
    is_once_a_day = _count(clause) in (None, (1, 1))
    if not clause.has_frequency:
        if clause.is_once and not clause.length:  # "Then 1 once" may be one dose, or one each day.
            raise Unclear("which_days", clause.words)
        for name in _FREQUENCY:
            setattr(clause, name, deepcopy(getattr(last, name)))
    elif is_one_day and not last.has_frequency:
        # "2 now, then 1 every 6 hours" does not wait for tomorrow, and no time is given for it.
        if not (is_once_a_day or last.first_day):
            raise Unclear("first_dose_apart", last.words)
        last.per_day = (1, 1)
        last.slots = clause.slots if len(clause.slots) == 1 else []
    elif not clause.slots and len(before) == len(last.slots) == 1 and is_once_a_day:
        clause.slots = last.slots


def _carry_days_over(before: Step, step: Step) -> None:
    """Let "then 1 twice a week" keep the weekdays of the step before.

    Raises Unclear for "on Mondays for 2 weeks, then 6 at 9am", which may or may not be daily.
    """
    is_some_days = len(before) == 1 and before[0].has_days
    has_only_times = all(x.slots and not (x.is_daily or x.per_day or x.has_days) for x in step)
    if is_some_days and has_only_times and not any(x.hours for x in step):
        raise Unclear("which_days", _words_of(step))
    clause, weekdays = step[0], before[0].weekdays
    if is_some_days and clause.per_week == len(weekdays) and not (clause.weekdays or clause.not_on):
        clause.weekdays = set(weekdays)


def _end_before(step: Step, following: Clause) -> None:
    """See that a step has an end: its own, or the eve of a "from day 5" that follows."""
    last = step[-1]
    if last.length or last.total_doses or last.is_once:
        return
    days = (following.first_day or 0) - (last.first_day or 1)
    if days < 1:
        raise Unclear("step_has_no_end", last.words)
    for clause in step:
        clause.length = Span(days=days)


def _check(clause: Clause, is_alone: bool) -> None:
    """Settle a clause's number of doses a day. Raises Unclear if its parts disagree."""
    _count_by_hours(clause)
    count = len(clause.slots)
    is_first_time = clause.hours and count == 1
    least, most = clause.per_day or (count, count)
    if count and not is_first_time and not least <= count <= most:
        raise Unclear("contradiction", clause.words)
    if clause.is_once and not (clause.has_days or clause.is_daily or clause.length):
        if clause.slots and is_alone:  # "As a single dose in the morning" may be every morning.
            raise Unclear("which_days", clause.words)
        clause.give("per_day", (1, 1))
        clause.length = Span(days=1)
    if "total_length" in clause.kinds and not is_alone:
        raise Unclear("not_understood", clause.words)
    _check_days(clause)
    _share_day_total(clause)


def _count_by_hours(clause: Clause) -> None:
    """Work out the doses a day of "every 6 hours"."""
    if not clause.hours:
        return
    least, most = clause.hours
    is_by_day = "awake" in clause.kinds
    if not least <= most <= 24 or (least == most and 24 % least and not is_by_day):
        raise Unclear("uneven_hours", clause.words)
    by_hours = (24 // most, 24 // least)
    if is_by_day:  # The person will say which times those are.
        shortest, longest = _WAKING_HOURS
        by_hours = (max(1, shortest // most), min(24 // least, longest // least + 1))
        clause.hours = None
    if clause.per_day and not by_hours[0] <= clause.per_day[0] <= by_hours[1]:
        raise Unclear("contradiction", clause.words)
    clause.per_day = clause.per_day or by_hours


def _check_days(clause: Clause) -> None:
    is_in_weeks = clause.cycle and clause.cycle.days and clause.cycle.days % 7 == 0
    is_daily_too = "daily" in clause.kinds and clause.cycle not in (None, Span(days=2))
    disagreements = (
        clause.weekdays and clause.per_week and len(clause.weekdays) != clause.per_week,
        clause.weekdays and clause.cycle and not is_in_weeks,
        clause.cycle and len(clause.weekdays) > 1 and "毎週" not in clause.words,
        clause.cycle and any((clause.per_week, clause.on_off, clause.not_on)),
        clause.on_off and (clause.weekdays or clause.not_on or clause.per_week),
        is_daily_too,
        _is_shorter_than_its_cycle(clause),
        clause.total_doses and clause.length,
        (clause.per_week or 0) > 7 or len(clause.not_on) == 7 or clause.weekdays & clause.not_on,
    )
    if any(disagreements):
        raise Unclear("contradiction", clause.words)


def _is_shorter_than_its_cycle(clause: Clause) -> bool:
    """Whether it is "for a week every month", which is no single course."""
    if not (clause.length and clause.cycle):
        return False
    return clause.length.after(date.min) < clause.cycle.after(date.min)


def _share_day_total(clause: Clause) -> None:
    """Share out "3 tablets a day in 3 doses". "2 daily, morning and night" could be 2 or 4."""
    count = len(clause.slots) or (clause.per_day or (1, 1))[1]
    if not clause.amount or count == 1:
        return
    if (clause.divided and not clause.is_each) or "day_total" in clause.kinds:
        clause.amount = clause.amount.shared_among(count)
    elif clause.is_day_total and clause.amount.high > 1 and clause.words.isascii():
        raise Unclear("each_or_in_all", clause.words)
