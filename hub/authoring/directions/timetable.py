"""Turns the steps of a course into [[dose]] tables, and finds what is still missing for that."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import pairwise
from typing import Any, Literal

from hub.authoring.directions import joins
from hub.authoring.directions.clauses import Clause
from hub.authoring.directions.steps import Step
from hub.authoring.directions.times import WEEKDAYS, Slot, Span
from hub.authoring.directions.tokens import Unclear
from hub.home.model import HOUR
from hub.home.times import DAY_S

Missing = Literal["", "name", "each_or_day", "times", "first_time", "weekdays", "first_day"]
_Group = tuple[bool, str, str]  # Whether it begins a day later, the meal it waits for, its words.
ONE_DAY = timedelta(1)
MOST_A_DAY = 24
ANY_TIMES = (1, MOST_A_DAY)  # What is wanted where a direction does not say how often.
NIGHT_ENDS_S = 4 * HOUR  # A dose before this is the last of the day before.
WAKING_DAY_S = (5 * HOUR, 23 * HOUR)
EVENING_S = 16 * HOUR
MOST_UNEVEN = 1.5  # The longest gap between chosen times, over the shortest.
LEAST_OF_GAP = 0.75  # Within a day, a step follows another after this share of the usual gap.


@dataclass(frozen=True)
class Answers:
    """What a person has added to a label, when they were asked."""

    name: str = ""
    times: tuple[int, ...] = ()  # In seconds after midnight.
    weekdays: tuple[int, ...] = ()  # Monday is 0.
    first_day: str = ""  # As 2027-01-14.
    each_or_day: str = ""  # What an amount is of that says neither: "each" dose, or the "day".
    keep_unknown: bool = False  # The unknown words are to be kept as a note.


@dataclass
class Timetable:
    """Builds the doses of one direction. Afterwards `missing` says what it had to leave out."""

    answers: Answers
    today: date
    second_now: int  # The time of day. A dose before it is too late for today.
    start: date | None
    end: date | None
    senses_meals: bool
    is_request: bool  # "Remind me..., 21 days on and 7 off" begins now. A label may be mid-cycle.
    names_today: bool = False  # The first step is "today" or "tonight".
    starts_in_evening: bool = False  # As in "from tomorrow evening".
    words_by_slot: list[tuple[Slot, str]] = field(default_factory=list)  # "With breakfast".
    missing: Missing = ""
    wanted: tuple[int, int] = (0, 0)  # The least and the most times, or weekdays, to ask for.
    times_a_day: int = 0  # Of the fullest day.
    _first_dose_s: int = 0  # The time from which "every 2 hours" is counted, if one was given.
    _step_begins_s: int = 0  # On its first day, the step in hand has no dose before this time.
    _own_words: dict[int, str] = field(default_factory=dict)  # By the time of day.
    _slots: dict[int, list[Slot | None]] = field(default_factory=dict)  # By a clause's id.

    def doses(self, steps: list[Step]) -> list[dict[str, Any]]:
        """The [[dose]] tables. One whose time or days are missing has no `when`."""
        clauses = [clause for step in steps for clause in step]
        self._choose_times(clauses)
        for clause in clauses:
            self._choose_days(clause, is_first=any(clause is each for each in steps[0]))
        self._give_words(clauses)
        day = self._first_day(steps)
        is_course = len(steps) > 1 or bool(steps[0][0].length or steps[0][0].total_doses)
        is_dated = is_course or day > self.today
        # A daily course that begins at noon has its morning doses a day later, from first to last.
        runs_over = is_course and day == self.today and not any(x.has_days for x in clauses)
        self._step_begins_s = max(self._begins_s, self.second_now + 1 if runs_over else 0)
        return self._course(steps, day, is_dated, runs_over)

    def _course(
        self, steps: list[Step], day: date, is_dated: bool, runs_over: bool
    ) -> list[dict[str, Any]]:
        """The tables of each step in turn, from `day` on."""
        lengths = [self._length(step[0], is_last=step is steps[-1]) for step in steps]
        _check_numbered_days(steps, lengths, day)
        tables = []
        for step, length, following in zip(steps, lengths, [*steps[1:], None], strict=True):
            if self.end and not following and (length or day > self.end):
                raise Unclear("contradiction", step[0].words)
            if step is not steps[0] and step[0].total_doses and self._step_begins_s:
                length = self._in_days(step[0])  # One count cannot begin on two days.
            end = length.after(day) if length else None
            for clause in step:
                tables += self._tables(clause, day, end, is_dated, runs_over)
            if following and length:
                day = self._join(step, day, length, following)
        return tables

    @property
    def _begins_s(self) -> int:
        """The time of day before which the first day has no dose."""
        return max(self._first_dose_s, EVENING_S if self.starts_in_evening else 0)

    def _seconds(self, step: Step) -> list[int]:
        return [slot.second for clause in step for slot in self._slots[id(clause)] if slot]

    def _join(self, step: Step, first: date, length: Span, following: Step) -> date:
        """The first day of the following step. Its first time of day becomes `_step_begins_s`.

        A step that began at noon ends one morning, and the next takes up the rest of that day.
        """
        day = joins.next_start(step, first, length, following)
        seconds = self._seconds(step)
        daily = self._seconds([clause for clause in step if not clause.has_days])
        later = [x for x in daily if x < self._step_begins_s and not self._ends_the_day(x)]
        self._step_begins_s = 0
        if not later:
            return day
        if len(later) == len(seconds) or any(clause.has_days for clause in following):
            return day + ONE_DAY
        gap = min(map(joins.shortest_gap_s, (seconds, self._seconds(following))))
        self._step_begins_s = max(later) + int(LEAST_OF_GAP * gap)
        return day

    def _ask(self, what: Missing, wanted: tuple[int, int]) -> None:
        if not self.missing:
            self.missing = what
            self.wanted = wanted

    def _choose_times(self, clauses: list[Clause]) -> None:
        """Give each clause its times of day: its own, or else those that were answered."""
        given = [Slot(second) for second in sorted(self.answers.times)]
        untimed = [x for x in clauses if not x.slots or not all(slot.is_sure for slot in x.slots)]
        own = sorted({slot.second for clause in clauses for slot in clause.slots})
        for clause in clauses:
            slots = clause.slots
            if not untimed and len(given) == len(own):  # The answer corrects the label's times.
                slots = [given[own.index(slot.second)] for slot in slots]
            if clause is clauses[0]:
                self._first_dose_s = _first_dose(clause, slots, given)
            self._slots[id(clause)] = list(_at_intervals(clause, slots))
        if untimed:
            self._give_times(untimed, given, len(own))
        self.times_a_day = max(len(own), *map(len, self._slots.values()))
        for clause in clauses:  # The last check that no step has lost how often it is due.
            least, most = _wanted(clause)
            if not (self.missing or least <= len(set(self._slots[id(clause)])) <= most):
                raise Unclear("contradiction", clause.words)

    def _give_times(self, untimed: list[Clause], given: list[Slot], times_named: int) -> None:
        """Give the answered times to the clauses that have none, or note how many to ask for."""
        fullest = max(untimed, key=_wanted)
        are_parts = len(untimed) > 1 and all(clause.slots for clause in untimed)
        if are_parts and times_named > len(fullest.slots):
            raise Unclear("am_or_pm", fullest.words)
        given = _at_intervals(fullest, given)
        least, most = _wanted(fullest)
        is_answered = least <= len(given) <= most
        if not is_answered:
            is_even = fullest.hours and least == most > 1 and not given
            self._ask("first_time" if is_even else "times", (least, most))
        for clause in untimed:
            self._slots[id(clause)] = [None] * _wanted(clause)[0]
            if is_answered:
                self._slots[id(clause)] = list(_some_of(given, clause, self._first_dose_s))

    def _give_words(self, clauses: list[Clause]) -> None:
        """Give "with breakfast" to the nearest of several times. A counted dose cannot be split."""
        seconds = sorted(set(self._seconds(clauses)))
        if self.missing or len(seconds) < 2 or clauses[-1].total_doses:
            return
        for slot, words in self.words_by_slot:
            nearest = min((abs(second - slot.second), second) for second in seconds)[1]
            if len(words) > len(self._own_words.get(nearest, "")):
                self._own_words[nearest] = words

    def _choose_days(self, clause: Clause, is_first: bool) -> None:
        """Give a clause its weekdays, or note that they or the first day must be asked for."""
        answered = set(self.answers.weekdays)
        if clause.per_week and not (clause.weekdays or clause.not_on):
            if len(answered) == clause.per_week:
                clause.weekdays = answered
            else:
                self._ask("weekdays", (clause.per_week, clause.per_week))
        elif clause.cycle == Span(days=7) and not clause.weekdays and len(answered) == 1:
            clause.weekdays = answered
        is_weekly = clause.weekdays and clause.cycle == Span(days=7)
        is_anchored = self.start or is_weekly or clause.monthday
        has_cycle = clause.cycle or (clause.on_off and not self.is_request)
        if has_cycle and is_first and not is_anchored:
            self._ask("first_day", (1, 1))

    def _first_day(self, steps: list[Step]) -> date:
        """The start, or tomorrow for a course by weekdays of which today's dose has passed."""
        if self.start:
            return self.start
        is_counted = len(steps) > 1 or steps[0][0].length or steps[0][0].on_off
        is_course_by_days = is_counted and any(x.has_days for step in steps for x in step)
        if is_course_by_days and any(x <= self.second_now for x in self._seconds(steps[0])):
            return self.today + ONE_DAY
        return self.today

    def _length(self, clause: Clause, is_last: bool) -> Span | None:
        """How long a step lasts. A number of doses must come to whole days if a step follows."""
        return self._in_days(clause) if clause.total_doses and not is_last else clause.length

    def _in_days(self, clause: Clause) -> Span:
        """Turn a number of doses into the days that they take. Raises Unclear if none is exact."""
        count = clause.total_doses or 0
        clause.total_doses = None  # From here on, the step is one of days.
        a_round = len(self._slots[id(clause)]) * (len(clause.weekdays) or clause.per_week or 1)
        rounds, left = divmod(count, a_round)
        if left or clause.not_on or clause.on_off:
            raise Unclear("not_understood", clause.words)
        cycle = clause.cycle or Span(days=7 if clause.weekdays or clause.per_week else 1)
        return Span(days=rounds * cycle.days, months=rounds * cycle.months)

    def _tables(
        self, clause: Clause, first: date, following: date | None, is_dated: bool, runs_over: bool
    ) -> list[dict[str, Any]]:
        """The tables of one clause, which is in force from `first` to the eve of `following`."""
        counted = clause.total_doses
        if following and (self.names_today or self.start):
            self._refuse_a_lost_dose(clause, first, may_run_over=runs_over and not self.names_today)
        last = following - ONE_DAY if following else self.end
        is_open_ended = not (following or counted or is_dated)
        if self._would_precede_the_first_dose(clause, first):
            is_dated = True
            is_open_ended = False
        tables = []
        for (is_later, meal, words), slots in self._groups(clause, is_open_ended).items():
            delay = timedelta(1 if is_later else 0)
            table = {
                "amount": str(clause.amount or ""),
                "when": None if self.missing else _when(clause, slots, first, meal),
                "start_date": first + delay if is_dated else None,
                "end_date": last + delay if last and following else last,
                "times": counted,
                "note": words,
            }
            if meal and slots[0].second <= self.second_now:  # Today's meal is over.
                table["start_date"] = first + ONE_DAY
            tables.append({key: value for key, value in table.items() if value})
        return tables

    def _would_precede_the_first_dose(self, clause: Clause, first: date) -> bool:
        """Whether a time of the first day is still to come, and is before the given first dose.

        Raises Unclear for a counted course, whose one count cannot be shared between two tables.
        """
        if self.missing or clause.has_days:
            return False
        now = self.second_now if first == self.today else -1
        precedes = any(now < x < self._step_begins_s for x in self._seconds([clause]))
        if precedes and clause.total_doses:
            raise Unclear("before_first_dose", clause.words)
        return precedes

    def _refuse_a_lost_dose(self, clause: Clause, first: date, may_run_over: bool) -> None:
        """Raise Unclear if a course is to begin today with a dose whose time has passed.

        One that may run over makes up for such a dose, but must still have a dose today.
        """
        seconds = self._seconds([clause])
        passed = [second for second in seconds if second <= self.second_now]
        is_over = bool(passed) and (not may_run_over or len(passed) == self.times_a_day)
        if first == self.today and is_over and joins.falls_on(clause, first, first):
            raise Unclear("first_dose_passed", clause.words)

    def _groups(self, clause: Clause, is_open_ended: bool) -> dict[_Group, list[Slot]]:
        """A clause's times, in the groups that can share a table.

        Only a lasting daily dose waits for a meal, since a meal's day is less sure than a clock's.
        """
        groups: dict[_Group, list[Slot]] = {}
        for slot in self._slots[id(clause)]:
            relation, _, meal = slot.name.rpartition("_") if slot else ("", "", "")
            is_right_after = relation == "after" and not (slot and slot.has_lead)
            waits = is_right_after and self.senses_meals and not clause.has_days
            is_later = not is_open_ended and self._is_a_day_later(slot, clause)
            words = self._own_words.get(slot.second, "") if slot else ""
            key = (is_later, meal if waits and is_open_ended else "", words)
            group = groups.setdefault(key, [])
            if slot:
                group.append(slot)
        return groups

    def _is_a_day_later(self, slot: Slot | None, clause: Clause) -> bool:
        """Whether a dose first comes on the second day: its time has passed, or is in the night."""
        if slot is None or clause.has_days or clause.total_doses:
            return False
        return self._ends_the_day(slot.second) or slot.second < self._step_begins_s

    def _ends_the_day(self, second: int) -> bool:
        return second < NIGHT_ENDS_S and self.times_a_day > 1


def _check_numbered_days(steps: list[Step], lengths: list[Span | None], start: date) -> None:
    """Raise Unclear if a step "from day 5" does not begin where the steps before it end."""
    day = start
    for (clause, *_), length in zip(steps, lengths, strict=True):
        if clause.first_day and start + timedelta(clause.first_day - 1) != day:
            raise Unclear("contradiction", clause.words)
        day = length.after(day) if length else day


def _when(clause: Clause, slots: list[Slot], first: date, meal: str) -> str:
    """A dose's `when`."""
    if meal:
        return f"{meal} ends"
    seconds = sorted(slot.second for slot in slots)
    clocks = (f"{second // HOUR:02}:{second % HOUR // 60:02}" for second in seconds)
    return f"{_days(clause, first)} at {' and '.join(clocks)}"


def _wanted(clause: Clause) -> tuple[int, int]:
    """The least and the most times of day that a clause could be given."""
    if clause.per_day:
        if clause.per_day[1] > MOST_A_DAY:
            raise Unclear("not_understood", clause.words)
        return clause.per_day
    if clause.slots:
        return len(clause.slots), len(clause.slots)
    return (1, 1) if clause.has_frequency else ANY_TIMES


def _first_dose(clause: Clause, own: list[Slot], answered: list[Slot]) -> int:
    """The one time from which a clause's "every 2 hours" is counted, or 0 if there is none."""
    slots = own if own and own[0].is_sure else answered or own
    return slots[0].second if clause.hours and len(slots) == 1 else 0


def _at_intervals(clause: Clause, slots: list[Slot]) -> list[Slot]:
    """All the times of "every 8 hours", if `slots` is only the first."""
    if not (clause.hours and clause.hours[0] == clause.hours[1] and len(slots) == 1):
        return slots
    seconds = range(slots[0].second, slots[0].second + DAY_S, clause.hours[0] * HOUR)
    return [Slot(second) for second in sorted(second % DAY_S for second in seconds)]


def _some_of(given: list[Slot], clause: Clause, first_dose_s: int) -> list[Slot]:
    """Of the times for a course's fullest day, those for a step with fewer: spread to both ends.

    Raises Unclear if they cannot be spread evenly over the waking day.
    """
    count = min(len(given), _wanted(clause)[1])
    if count == len(given):
        return given
    from_first = [slot for slot in given if slot.second >= first_dose_s]
    if clause.hours:
        return _at_intervals(clause, from_first[:1])
    waking = [slot for slot in from_first if WAKING_DAY_S[0] <= slot.second <= WAKING_DAY_S[1]]
    if len(waking) < count:
        raise Unclear("step_times", clause.words)
    if count == 1:
        return waking[:1]
    chosen = [waking[n * (len(waking) - 1) // (count - 1)] for n in range(count)]
    gaps = [later.second - earlier.second for earlier, later in pairwise(chosen)]
    if max(gaps) > MOST_UNEVEN * min(gaps):
        raise Unclear("step_times", clause.words)
    return chosen


def _days(clause: Clause, first: date) -> str:
    """The days of a `when` sentence, such as "every monday and friday"."""
    if clause.on_off:
        return f"{clause.on_off[0]} days on and {clause.on_off[1]} days off from {first}"
    if clause.monthday:
        return f"every month on day {clause.monthday}"
    cycle = clause.cycle
    weekdays = clause.weekdays
    if cycle == Span(days=7):
        weekdays = weekdays or {first.weekday()}
    elif cycle and cycle.months:
        return f"every {cycle.months} months from {first}"
    elif cycle and cycle.days > 1:
        return f"every {cycle.days} days from {joins.cycle_start(clause, first)}"
    weekdays = (weekdays or set(range(7))) - clause.not_on
    if len(weekdays) == 7:
        return "every day"
    return "every " + " and ".join(WEEKDAYS[day] for day in sorted(weekdays))
