"""The `when` language as a tree. `str(node)` prints the sentence that parses back to it.

Printed parts also name a rule's memory on the blackboard, so their wording must not change.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from hub.home.times import DAY_S, clock_text, duration_text

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": -1}
EVERY_DAY = (0, 1, 2, 3, 4, 5, 6)  # Monday is 0.
WORKDAYS = (0, 1, 2, 3, 4)
WEEKEND = (5, 6)
ME = "I"  # The subject of "I wake up" and its like.
# Each verb of a moment, and its form after "has not".
VERBS = {
    "opens": "opened",
    "closes": "closed",
    "turns on": "turned on",
    "turns off": "turned off",
    "finishes": "finished",
    "detects motion": "detected motion",
    "is pressed": "been pressed",
    "starts": "started",
    "ends": "ended",
}
# The same for the verbs that follow ME.
MY_VERBS = {
    "arrive home": "arrived home",
    "leave home": "left home",
    "stay in": "stayed in",
    "wake up": "woken up",
    "go to bed": "gone to bed",
}


class Node:
    """A part of a `when` sentence."""

    # How tightly it binds its own parts. The highest is for a node that never needs parentheses.
    precedence = 9

    # Written once here, since generating them for each kind of node slows every start.
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}{tuple(vars(self).values())}"

    def walk(self) -> Iterator[Node]:
        """This node, and then every node inside it, depth first."""
        yield self
        for value in vars(self).values():
            for part in value if isinstance(value, tuple) else (value,):
                if isinstance(part, Node):
                    yield from part.walk()

    def _operand(self, part: Node) -> str:
        """The text of a part of this node, in parentheses unless it binds more tightly."""
        return str(part) if part.precedence > self.precedence else f"({part})"


class Moment(Node):
    """Something that happens at an instant."""


class State(Node):
    """Something that is true, false or unknown."""


def number_text(number: float) -> str:
    """A number in its shortest decimal form, with no exponent: "30" for 30.0, and "0" for -0.0."""
    return f"{Decimal(repr(number + 0.0)).normalize():f}"


def _listed(words: list[str]) -> str:
    """Words as an English list: "a, b and c"."""
    if len(words) == 1:
        return words[0]
    return f"{', '.join(words[:-1])} and {words[-1]}"


def _every_days_text(days: tuple[int, ...]) -> str:
    """Days of the week as they follow "every": "day", "weekday", or "monday and friday"."""
    name = {EVERY_DAY: "day", WORKDAYS: "weekday", WEEKEND: "weekend"}.get(days)
    return name or _listed([WEEKDAYS[day] for day in days])


def _on_days_text(days: tuple[int, ...]) -> str:
    """Days of the week as they follow "on": "weekdays", "weekends", or "monday and friday"."""
    name = {WORKDAYS: "weekdays", WEEKEND: "weekends"}.get(days)
    return name or _listed([WEEKDAYS[day] for day in days])


# Times of day and choices of days


@dataclass(frozen=True, eq=False, repr=False)
class TimeOfDay(Node):
    """A time of day: "08:00", or "30 min before sunset"."""

    seconds: int  # From midnight, or from the sun's event.
    sun: str | None = None  # "sunrise" or "sunset"

    def __str__(self) -> str:
        if not self.sun:
            return clock_text(self.seconds)
        side = "before" if self.seconds < 0 else "after"
        return f"{duration_text(abs(self.seconds))} {side} {self.sun}" if self.seconds else self.sun


@dataclass(frozen=True, eq=False, repr=False)
class Weekly(Node):
    """Days of the week: "every monday and friday"."""

    weekdays: tuple[int, ...]  # Sorted; Monday is 0.

    def __str__(self) -> str:
        return f"every {_every_days_text(self.weekdays)}"


@dataclass(frozen=True, eq=False, repr=False)
class Periodic(Node):
    """Days that are evenly apart: "every 2 weeks from 2027-01-04"."""

    count: int
    unit: str  # "day" or "month"; a week is 7 days.
    start: date

    def __str__(self) -> str:
        count = self.count
        unit = self.unit
        if unit == "day" and count % 7 == 0:
            count //= 7
            unit = "week"
        if count > 1:
            unit += "s"
        return f"every {count} {unit} from {self.start}"


@dataclass(frozen=True, eq=False, repr=False)
class Monthly(Node):
    """One day of each month, or the last of a shorter month: "every month on day 31"."""

    day: int

    def __str__(self) -> str:
        return f"every month on day {self.day}"


@dataclass(frozen=True, eq=False, repr=False)
class MonthlyNth(Node):
    """One weekday of each month: "every month on the last friday"."""

    nth: int  # -1 is the last.
    weekdays: tuple[int, ...]

    def __str__(self) -> str:
        nth = next(word for word, number in ORDINALS.items() if number == self.nth)
        return f"every month on the {nth} {_every_days_text(self.weekdays)}"


@dataclass(frozen=True, eq=False, repr=False)
class Yearly(Node):
    """One day of each year: "every year on march 5"."""

    month: int
    day: int

    def __str__(self) -> str:
        return f"every year on {MONTHS[self.month - 1]} {self.day}"


@dataclass(frozen=True, eq=False, repr=False)
class OnDate(State):
    """One date: "on 2027-01-14". Alone it is a state; with a time, the days of a schedule."""

    day: date

    def __str__(self) -> str:
        return f"on {self.day}"


@dataclass(frozen=True, eq=False, repr=False)
class MonthlyDays(Node):
    """Several days of each month: "every month on day 1 and 15"."""

    days: tuple[int, ...]  # Sorted, and at least two.

    def __str__(self) -> str:
        return f"every month on day {_listed([str(day) for day in self.days])}"


@dataclass(frozen=True, eq=False, repr=False)
class OnAndOff(State):
    """A repeating run of days: "21 days on and 7 days off from 2027-01-04".

    Alone it is a state; with a time, the days of a schedule.
    """

    days_on: int
    days_off: int
    start: date

    def __str__(self) -> str:
        on = duration_text(self.days_on * DAY_S)
        off = duration_text(self.days_off * DAY_S)
        return f"{on} on and {off} off from {self.start}"


@dataclass(frozen=True, eq=False, repr=False)
class DayBefore(Node):
    """The eve of each of some days: "the day before every month on day 1"."""

    days: Days

    def __str__(self) -> str:
        return f"the day before {self.days}"


Days = (
    Weekly | Periodic | Monthly | MonthlyNth | Yearly | OnDate | MonthlyDays | OnAndOff | DayBefore
)


@dataclass(frozen=True, eq=False, repr=False)
class Events(Node):
    """Some of a calendar's events: 'family event named "dentist"'."""

    calendar: str
    named: str | None = None  # Words in the title, in lower case.

    def __str__(self) -> str:
        if self.named:
            return f'{self.calendar} event named "{self.named}"'
        return f"{self.calendar} event"


# Moments


@dataclass(frozen=True, eq=False, repr=False)
class Change(Moment):
    """Something that happens in the house: "front_door opens", or "I wake up"."""

    subject: str  # A sensor, a flag, an activity, a meal, or ME.
    verb: str  # From VERBS, or from MY_VERBS for ME.

    def __str__(self) -> str:
        return f"{self.subject} {self.verb}"


@dataclass(frozen=True, eq=False, repr=False)
class Schedule(Moment):
    """Times of day on chosen days: "every weekday at 08:00 and 20:00"."""

    days: Days
    times: tuple[TimeOfDay, ...]

    def __str__(self) -> str:
        return f"{self.days} at {_listed([str(time) for time in self.times])}"


@dataclass(frozen=True, eq=False, repr=False)
class EventTime(Moment):
    """A time at or before each event: "family event starts", or "1 h before family event"."""

    events: Events
    before_s: int = 0
    day_before_at: TimeOfDay | None = None
    by_own_alarm: bool = False  # The times are those of the alarms that each event has.

    def __str__(self) -> str:
        if self.by_own_alarm:
            return f"{self.events} alarm rings"
        if self.day_before_at:
            return f"the day before {self.events} at {self.day_before_at}"
        if self.before_s:
            return f"{duration_text(self.before_s)} before {self.events}"
        return f"{self.events} starts"


@dataclass(frozen=True, eq=False, repr=False)
class Interval(Moment):
    """A repeating timer: "every 2 h", or "every 3 days since done"."""

    seconds: int
    since_done: bool = False

    def __str__(self) -> str:
        every = f"every {duration_text(self.seconds)}"
        return f"{every} since done" if self.since_done else every


@dataclass(frozen=True, eq=False, repr=False)
class Otherwise(Moment):
    """A moment with a time to fall back on: "dinner ends otherwise at 20:30"."""

    moment: Moment
    time: TimeOfDay
    precedence = 5

    def __str__(self) -> str:
        return f"{self._operand(self.moment)} otherwise at {self.time}"


@dataclass(frozen=True, eq=False, repr=False)
class After(Moment):
    """A wait: "10 min after washer finishes unless washer_door opens"."""

    seconds: int
    moment: Moment
    unless: Moment | None = None
    precedence = 4

    def __str__(self) -> str:
        wait = f"{duration_text(self.seconds)} after {self._operand(self.moment)}"
        return f"{wait} unless {self._operand(self.unless)}" if self.unless else wait


@dataclass(frozen=True, eq=False, repr=False)
class Sequence(Moment):
    """Moments in order: "fridge opens then microwave turns on within 5 min"."""

    steps: tuple[Moment, ...]
    seconds: int
    precedence = 3

    def __str__(self) -> str:
        steps = " then ".join(self._operand(step) for step in self.steps)
        return f"{steps} within {duration_text(self.seconds)}"


@dataclass(frozen=True, eq=False, repr=False)
class While(Moment):
    """A moment with a guard: "front_door opens while stove is on"."""

    moment: Moment
    state: State
    precedence = 2

    def __str__(self) -> str:
        # An "or" in the guard would be read as joining two moments.
        guard = f"({self.state})" if isinstance(self.state, AnyOf) else str(self.state)
        return f"{self._operand(self.moment)} while {guard}"


@dataclass(frozen=True, eq=False, repr=False)
class Either(Moment):
    """Any of several moments: "lunch ends or dinner ends"."""

    moments: tuple[Moment, ...]
    precedence = 1

    def __str__(self) -> str:
        return " or ".join(self._operand(moment) for moment in self.moments)


# States


@dataclass(frozen=True, eq=False, repr=False)
class Is(State):
    """How a sensor or a flag stands: "fridge is open"."""

    subject: str
    word: str  # open, closed, on, off or active

    def __str__(self) -> str:
        return f"{self.subject} is {self.word}"


@dataclass(frozen=True, eq=False, repr=False)
class Threshold(State):
    """A number against a limit: "attic.temperature is above 30 with margin 1"."""

    subject: str
    above: bool
    limit: float
    margin: float = 0

    def __str__(self) -> str:
        margin = f" with margin {number_text(self.margin)}" if self.margin else ""
        side = "above" if self.above else "below"
        return f"{self.subject} is {side} {number_text(self.limit)}{margin}"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(State):
    """One number against another: "attic.temperature is above hall.temperature"."""

    subject: str
    above: bool
    other: str
    margin: float = 0

    def __str__(self) -> str:
        margin = f" with margin {number_text(self.margin)}" if self.margin else ""
        return f"{self.subject} is {'above' if self.above else 'below'} {self.other}{margin}"


@dataclass(frozen=True, eq=False, repr=False)
class Trend(State):
    """A number's change within a time: "bathroom.humidity rises by 10 in 5 min"."""

    subject: str
    rises: bool
    amount: float
    seconds: int

    def __str__(self) -> str:
        way = "rises" if self.rises else "falls"
        return (
            f"{self.subject} {way} by {number_text(self.amount)} in {duration_text(self.seconds)}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Doing(State):
    """An activity or a meal that is going on: "sleeping"."""

    activity: str

    def __str__(self) -> str:
        return self.activity


@dataclass(frozen=True, eq=False, repr=False)
class Motion(State):
    """What a room's motion sensors show: "motion in hall", or "no motion in hall"."""

    room: str
    moving: bool

    def __str__(self) -> str:
        return f"{'' if self.moving else 'no '}motion in {self.room}"


@dataclass(frozen=True, eq=False, repr=False)
class AtHome(State):
    """Whether the house is occupied: "someone is home", or "nobody is home"."""

    someone: bool

    def __str__(self) -> str:
        return f"{'someone' if self.someone else 'nobody'} is home"


@dataclass(frozen=True, eq=False, repr=False)
class Finding(State):
    """Something that the watch works out, such as "the resident is unusually still".

    Only the rules that home.toml declares have one, so the grammar has no form for it.
    """

    fact: str  # Its words for people are under [describe.finding] in the catalogues.

    def __str__(self) -> str:
        return self.fact


@dataclass(frozen=True, eq=False, repr=False)
class InRoom(State):
    """Where the resident was last seen: "someone is in kitchen"."""

    room: str
    someone: bool = True

    def __str__(self) -> str:
        return f"{'someone' if self.someone else 'nobody'} is in {self.room}"


@dataclass(frozen=True, eq=False, repr=False)
class EventIsOn(State):
    """An event that is under way: "family event is on"."""

    events: Events

    def __str__(self) -> str:
        return f"{self.events} is on"


@dataclass(frozen=True, eq=False, repr=False)
class Season(State):
    """A part of every year: "between november 1 and february 10"."""

    first: tuple[int, int]  # A month and a day. Both ends are part of it.
    last: tuple[int, int]

    def __str__(self) -> str:
        first, last = (f"{MONTHS[month - 1]} {day}" for month, day in (self.first, self.last))
        return f"between {first} and {last}"


@dataclass(frozen=True, eq=False, repr=False)
class Dark(State):
    """The time from sunset to sunrise: "it is dark"."""

    def __str__(self) -> str:
        return "it is dark"


@dataclass(frozen=True, eq=False, repr=False)
class Between(State):
    """A part of the day: "between 22:00 and 06:00 on weekdays"."""

    start: TimeOfDay
    end: TimeOfDay
    weekdays: tuple[int, ...] | None = None  # The days on which it may begin.

    def __str__(self) -> str:
        days = f" on {_on_days_text(self.weekdays)}" if self.weekdays else ""
        return f"between {self.start} and {self.end}{days}"


@dataclass(frozen=True, eq=False, repr=False)
class OnWeekdays(State):
    """Whole days of the week: "on weekends"."""

    weekdays: tuple[int, ...]

    def __str__(self) -> str:
        return f"on {_on_days_text(self.weekdays)}"


@dataclass(frozen=True, eq=False, repr=False)
class HasNot(State):
    """A moment's absence: "pillbox has not opened since 06:00"."""

    moment: Moment
    span: TimeOfDay | int  # Since a time of day, or for so many seconds.

    def __str__(self) -> str:
        moment = self.moment
        span = self.span
        ending = f"for {duration_text(span)}" if isinstance(span, int) else f"since {span}"
        if not isinstance(moment, Change):
            return f"({moment}) has not happened {ending}"
        if moment.subject == ME:
            return f"I have not {MY_VERBS[moment.verb]} {ending}"
        return f"{moment.subject} has not {VERBS[moment.verb]} {ending}"


@dataclass(frozen=True, eq=False, repr=False)
class Not(State):
    """The opposite of a state: "not sleeping"."""

    state: State
    precedence = 4

    def __str__(self) -> str:
        return f"not {self._operand(self.state)}"


@dataclass(frozen=True, eq=False, repr=False)
class For(State):
    """A state that has lasted: "stove is on for 1 h", or "tv is on for 4 h in total today"."""

    state: State
    seconds: int
    gaps_under: int | None = None
    in_total: bool = False
    precedence = 3

    def __str__(self) -> str:
        gaps = f" allowing gaps under {duration_text(self.gaps_under)}" if self.gaps_under else ""
        total = " in total today" if self.in_total else ""
        return f"{self._operand(self.state)} for {duration_text(self.seconds)}{gaps}{total}"


@dataclass(frozen=True, eq=False, repr=False)
class All(State):
    """States that all hold: "it is dark and nobody is home"."""

    states: tuple[State, ...]
    precedence = 2

    def __str__(self) -> str:
        return " and ".join(self._operand(state) for state in self.states)


@dataclass(frozen=True, eq=False, repr=False)
class AnyOf(State):
    """States of which at least one holds: "fridge is open or freezer is open"."""

    states: tuple[State, ...]
    precedence = 1

    def __str__(self) -> str:
        return " or ".join(self._operand(state) for state in self.states)
