"""What a person wants, as any reader gives it. Nothing here depends on the date or the sensors."""

from dataclasses import dataclass, fields, replace
from enum import Enum
from typing import Any, Literal

Part = Literal["morning", "afternoon", "evening", "night"]
Unit = Literal["second", "day", "week", "month", "year"]
# The words for a time of day that a model may write, and the `Clock.named` of each.
NAMED_TIMES = {
    name: name
    for name in (
        *("morning", "afternoon", "evening", "bedtime"),
        *("breakfast", "lunch", "dinner", "sunrise", "sunset"),
    )
} | {"night": "tonight"}
ANY_CALENDAR = "*"  # In `Terms.calendar`: the planner picks one of the home's own.


@dataclass(frozen=True)
class Clock:
    """A time of day. With `named` (a meal, bedtime, sunrise, sunset, now), seconds from that."""

    seconds: int
    sure: bool = True  # False for "at 8", which may be in either half of the day.
    named: str = ""
    shift: int = 0  # "An hour before 14:00" is 14:00 with a shift of -3600.


@dataclass(frozen=True)
class Day:
    """As much of a date as was said."""

    ahead: int | None = None  # Days from today.
    months_ahead: int = 0
    weekday: int | None = None
    weeks: int | None = None  # 0 is this week, 1 is next week.
    which: Literal["", "this", "next"] = ""
    nth: int = 0  # Of its weekday in the month; -1 is the last.
    day: int | None = None
    month: int | None = None
    year: int | None = None
    either_way: str = ""  # The words of a date such as 3/4.


@dataclass(frozen=True)
class Period:
    count: int
    unit: Unit


@dataclass(frozen=True)
class Lead:
    """How long before an occasion to speak: "an hour before", "the night before"."""

    seconds: int = 0
    days: int = 0
    part: Part | None = None
    weekday: int | None = None  # "The Monday before"; `days` follows from the occasion's date.


@dataclass(frozen=True)
class Timing:
    clocks: tuple[Clock, ...] = ()
    parts: tuple[Part, ...] = ()
    days: tuple[Day, ...] = ()
    every: Period | None = None
    interval: int | None = None  # Seconds, for what comes round within a day.
    since_done: bool = False  # The interval counts from when it was last done.
    but_not: tuple[int, ...] = ()  # Weekdays.
    per_day: int = 0  # "Three times a day"
    wait: int | None = None  # "In ten minutes"
    length: int | None = None  # "Ten minutes", with nothing to say of what.
    after: Clock | None = None
    before: Clock | None = None
    by: bool = False  # The clock is a deadline.
    leads: tuple[Lead, ...] = ()
    start: Day | None = None
    end: Day | None = None
    for_days: int = 0
    days_on: int = 0  # "21 days on, 7 days off"
    days_off: int = 0

    def __bool__(self) -> bool:
        return any(getattr(self, field.name) for field in fields(self))

    def __add__(self, other: "Timing") -> "Timing":
        """Two parts of one statement: lists are joined, and otherwise the later one wins."""
        joined: dict[str, Any] = {}
        for field in fields(self):
            ours, theirs = getattr(self, field.name), getattr(other, field.name)
            is_list = isinstance(ours, tuple)
            joined[field.name] = tuple(dict.fromkeys(ours + theirs)) if is_list else theirs or ours
        if self.every and other.every in (Period(1, "day"), Period(1, "week")):
            joined["every"] = other.every if self.every == Period(1, "day") else self.every
        return Timing(**joined)

    def under(self, other: "Timing") -> "Timing":
        """With whatever `other` says in place of what this says."""
        said = {f.name: value for f in fields(other) if (value := getattr(other, f.name))}
        return replace(self, **said)


class Link(Enum):
    IF = "if"
    WHEN = "when"
    AFTER = "after"
    BEFORE = "before"
    WHILE = "while"
    UNTIL = "until"
    THEN = "then"
    OR = "or"


class Act(Enum):
    OPENS = "opens"
    CLOSES = "closes"
    ON = "on"
    OFF = "off"
    FINISHES = "finishes"
    LEFT_INSIDE = "left inside"
    PRESSED = "pressed"
    ARRIVES = "arrives"
    LEAVES = "leaves"
    WAKES = "wakes"
    SLEEPS = "sleeps"
    STARTS = "starts"  # Of an activity or a meal.
    ENDS = "ends"
    MOVES = "moves"  # In a room, or anywhere.
    STAYS = "stays"  # In a room, however still.
    SOUNDS = "sounds"  # Of an alarm.
    ABOVE = "above"
    BELOW = "below"
    RAINS = "rains"
    DARK = "dark"
    ANSWERS = "answers"  # The reminder itself.
    PLACE = "place"  # Somewhere that is not this home.
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Condition:
    """One thing about the house. `subject` is a thing, a room, an activity or a meal."""

    act: Act
    subject: str = ""
    link: Link = Link.IF
    lasting: bool = False  # "Is open", as against "opens".
    negated: bool = False
    seconds: int | None = None  # For how long, or within how long.
    delay: int | None = None  # "Ten minutes after …"
    in_total: bool = False
    times: int = 1
    meal: str = ""  # Which meal is being cooked.
    room: str = ""
    measure: str = ""  # "temperature", "co2", "battery"; "amount" for a sensor of one number.
    limit: float | None = None
    than: str = ""  # A room, or "outside", in place of a limit.
    reaching: bool = False  # The limit itself counts.
    words: str = ""


@dataclass(frozen=True)
class Step:
    """One more person to tell. With 0 seconds, at the same time as the one before."""

    to: str
    seconds: int | None = None
    further: bool = False  # Counted from the step before.


@dataclass(frozen=True)
class Terms:
    """What a request adds in a clause of its own. The first five are rule keys."""

    early_by: int | None = None
    recheck: int | None = None
    times: int | None = None
    max_repeats: int | None = None
    repeat: int | None = None
    season: tuple[Day, ...] = ()  # Its first and last day.
    season_named: str = ""
    steps: tuple[Step, ...] = ()
    boxed: bool = False  # The steps are for a dose that is not taken, so the pillbox answers.
    action: str = ""  # An output that does something.
    calendar: str = ""
    event: str = ""  # Words in its title.
    as_it_starts: bool = False
    next_only: bool = False

    def __bool__(self) -> bool:
        return any(getattr(self, field.name) for field in fields(self))

    def under(self, other: "Terms") -> "Terms":
        said = {f.name: value for f in fields(other) if (value := getattr(other, f.name))}
        return replace(self, **said)


@dataclass(frozen=True)
class Create:
    """A reminder or a watch on the house, or as much of one as was said."""

    say: str = ""
    dose: str = ""  # "5 mg", in place of the amount in a stored message.
    timing: Timing = Timing()
    occasion: Timing = Timing()  # When the thing itself is, if that was said apart.
    conditions: tuple[Condition, ...] = ()
    terms: Terms = Terms()
    to: str = ""  # Who is told in place of the resident, in the person's word for them.
    also_resident: bool = False
    priority: Literal["", "low", "high"] = ""
    fallback: bool = False  # "When I get home, or at eight"
    nag: bool = False
    adds: bool = False  # "Also at eight", as against a correction.
    once: bool = False
    standing: bool = False  # "Every time"
    habit: bool = False  # Put as a thing that they always do, or always forget.
    asked: bool = False  # In so many words: "remind me", "let me know".
    hint: Part | None = None  # What the other words suggest about "at 8".
    subject: str = ""  # A thing that was named in passing, for an "it" in a later turn.
    written: str = ""  # What a model wrote about the house, in place of `conditions`.
    source: str = ""  # A Python trigger that a model wrote.


@dataclass(frozen=True)
class Change:
    """With no target, it corrects the reminder in hand."""

    target: str
    new: Create


@dataclass(frozen=True)
class Delete:
    target: str = ""
    everything: bool = False


@dataclass(frozen=True)
class Pause:
    target: str = ""
    resume: bool = False
    timing: Timing = Timing()  # For how long, or until when.
    everything: bool = False


@dataclass(frozen=True)
class Quiet:
    on: bool
    timing: Timing = Timing()


@dataclass(frozen=True)
class Flag:
    """With no name: someone is going away, or is back."""

    name: str
    on: bool
    timing: Timing = Timing()


@dataclass(frozen=True)
class Tell:
    """A message for the resident, now."""

    words: str


@dataclass(frozen=True)
class Respond:
    """To a nudge."""

    how: Literal["done", "snooze", "skip"]
    target: str = ""
    seconds: int | None = None


class Topic(Enum):
    DID = "did"
    LAST = "last"  # "When did I last …?"
    STATE = "state"
    HOW_LONG = "how long"
    WHY = "why"
    AGENDA = "agenda"
    NEXT = "next"
    DAY = "day"  # How it went.
    WELLBEING = "wellbeing"  # "How is Mum?"
    READING = "reading"
    LIST = "list"
    TIME = "time"
    AGAIN = "again"
    WHO_IS_HOME = "who is home"
    SENSES = "senses"
    EXAMPLES = "examples"
    OTHER = "other"  # Nothing that a hub can know.


@dataclass(frozen=True)
class Ask:
    topic: Topic
    target: str = ""
    timing: Timing = Timing()
    about: Condition | None = None


@dataclass(frozen=True)
class Help:
    """Someone needs a person, now. Unless `sure`, they only sound as if they might."""

    words: str
    sure: bool = True


class Reply(Enum):
    YES = "yes"
    NO = "no"
    CANCEL = "cancel"
    UNDO = "undo"
    THANKS = "thanks"
    UNREAD = "unread"  # The plain reader could not account for the words.


Intent = Create | Change | Delete | Pause | Quiet | Flag | Tell | Respond | Ask | Help | Reply


class Expecting(Enum):
    """What the hub has just asked, since "8" or "the bins" means nothing alone."""

    NOTHING = "nothing"
    WORDS = "words"
    TIME = "time"
    LENGTH = "length"
