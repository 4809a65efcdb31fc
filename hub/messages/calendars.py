"""A calendar as the core is given it: plain occurrences, with every recurrence worked out."""

from dataclasses import dataclass

from hub.messages.codec import optional

EARLIEST_ALARM_S = 50 * 86400  # Before its event. Apple writes "no alarm" as one in 1976.


@dataclass(frozen=True, slots=True)
class Occurrence:
    """Times are on the wall clock. An all-day one runs from `morning_at` to its last midnight."""

    start: float
    end: float
    title: str = ""
    place: str = ""
    uid: str = ""  # With `start`, it tells one occurrence from all others.
    all_day: bool = False
    is_task: bool = optional(False)  # Then `start` is when it is due.
    alarms: tuple[float, ...] = optional(())  # When its own alarms ring, earliest first.


@dataclass(frozen=True, slots=True)
class CalendarNews:
    """All that is coming in one calendar, in order of `start`. It replaces what was known."""

    name: str
    occurrences: tuple[Occurrence, ...] = ()
    fetched: float | None = None  # When its file or address was last read whole, if ever.
    trouble: str | None = None  # Why the latest try failed. It never holds the address.
