"""The times of day that a request names, with vague ones taken from home.toml."""

from datetime import datetime

from hub.authoring.days import weekdays_in
from hub.authoring.grammar import Features
from hub.authoring.request import DAY, PERIOD, Unclear, seconds_in
from hub.home.model import HOUR, MEALS, Home
from hub.home.times import DAY_S, Window, second_of_day
from hub.triggers import syntax as s

NOON = 12 * HOUR
BEFORE_MEAL_S = 30 * 60
BEFORE_DEADLINE_S = 15 * 60  # A reminder at the deadline itself would be too late.


def seconds_of(timing: Features, home: Home, now: datetime) -> list[int]:
    """From the midnight that begins the day named, so "tonight at 1" is past 24 hours."""
    if "clocks" in timing:
        found: list[int] = []
        for clock in _sharing_halves(timing["clocks"]):
            second = _second(clock, timing, now, lone=len(timing["clocks"]) == 1)
            earlier_than_last = found and second <= found[-1] < second + NOON
            found.append(second + NOON * bool(earlier_than_last and _open(clock)))
        return found
    if "same_time" in timing:
        return [int(second_of_day(now)) // 60 * 60]
    if "anchor" in timing:
        return [getattr(home.times, timing["anchor"])]
    if "from" in timing:
        return [window_of(timing, home)[0].seconds]
    parts = [timing[key] for key in ("part", "second_part") if key in timing]
    return [getattr(home.times, f"{part}_at") for part in parts]


def reading_of(second: int) -> Features:
    """A time of day as the grammar would have read it."""
    hour, minute = divmod(second // 60, 60)
    return {"hour": hour, "minute": minute, "half": "am" if hour < 12 else "pm"}


def shift_of(timing: Features) -> int:
    """How long after the time named the reminder should come; negative for before."""
    if "lead" in timing:
        return -seconds_in(timing["lead"])
    if "lag" in timing:
        return seconds_in(timing["lag"])
    if "ahead" in timing and timing.get("anchor") != "bedtime":
        return -BEFORE_MEAL_S
    return 0


def sun_of(timing: Features) -> str | None:
    return timing["anchor"] if timing.get("anchor") in ("sunrise", "sunset") else None


def meal_of(timing: Features) -> str | None:
    return next((meal for meal in MEALS if timing.get("anchor") == f"{meal}_at"), None)


def edge_of(edge: Features, home: Home, half: str) -> s.TimeOfDay:
    """One end of a stretch of time. `half` settles it if it does not say am or pm."""
    if sun := sun_of(edge):
        return s.TimeOfDay(0, sun)
    if "anchor" in edge:
        return s.TimeOfDay(getattr(home.times, edge["anchor"]))
    return s.TimeOfDay(_exact(edge | {"half": half} if _open(edge) else edge) % DAY_S)


def window_of(timing: Features, home: Home) -> tuple[s.TimeOfDay, s.TimeOfDay]:
    start, end = timing["from"], timing["till"]
    wraps = start.get("hour", 0) % 12 > end.get("hour", 12) % 12
    other = {"am": "pm", "pm": "am"}
    if "hour" in end and not _open(end):
        half = "pm" if NOON <= _exact(end) < DAY_S else "am"
        half = other[half] if wraps else half
    elif "hour" in start and not _open(start):
        half = "pm" if NOON <= _exact(start) < DAY_S else "am"
    else:
        late = timing.get("part") in ("afternoon", "evening", "tonight")
        half = "pm" if late or start.get("hour", 0) % 12 < 6 else "am"
    return edge_of(start, home, half), edge_of(end, home, other[half] if wraps else half)


def part_window(timing: Features, home: Home) -> Window:
    """ "Tonight" ends at midnight, but "at night" goes on until the morning."""
    if timing["part"] == "tonight" and "offset" not in timing:
        return Window(home.times.bedtime, home.times.morning.start)
    window: Window = getattr(home.times, timing["part"])
    return window


def _open(clock: Features) -> bool:
    return "half" not in clock and 1 <= clock["hour"] <= 12


def _exact(clock: Features) -> int:
    hour, half = clock["hour"], clock.get("half")
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "pm")
    return int(hour * HOUR + clock.get("minute", 0) * 60)


def _sharing_halves(clocks: tuple[Features, ...]) -> list[Features]:
    """In "at 2 and 6 pm" both are pm, and in "at 8 and 6 pm" the first is not."""
    last = clocks[-1]
    if len(clocks) == 1 or _open(last):
        return list(clocks)
    late = _exact(last) >= NOON
    return [
        clock | {"half": "pm" if late and clock["hour"] % 12 < last["hour"] % 12 else "am"}
        if _open(clock)
        else clock
        for clock in clocks
    ]


def _second(clock: Features, timing: Features, now: datetime, lone: bool) -> int:
    hour, part = clock["hour"], timing.get("part")
    if not _open(clock):
        second = _exact(clock)
        if part == "morning" and second > 13 * HOUR:
            raise Unclear("when", "which_half", hour=hour % 12)
        return second + DAY_S * (part == "tonight" and second < 5 * HOUR)
    am, pm = (_exact(clock | {"half": half}) for half in ("am", "pm"))
    if part == "tonight" and hour % 12 < 4:
        return am + DAY_S
    if part:
        return am if part == "morning" and hour != 12 else pm
    hint = timing.get("hint")
    if hint in ("morning", "am") and hour != 12 and (hour > 3 or hint == "am"):
        return am
    if hour == 12 or hour <= 6 or hint in ("afternoon", "evening", "tonight", "pm"):
        return am if hour in (10, 11) and hint == "afternoon" else pm
    if timing.get("offset") == 0 or not timing.keys() & (DAY | PERIOD | {"wait"}):
        passed = second_of_day(now)  # Whichever comes next.
        return pm if am <= passed < pm or (passed >= pm and "offset" in timing) else am
    # An errand "tomorrow at 9" is in the morning, but pills "every day at 9" may well not be.
    late_morning = hour >= (10 if "period" in timing else 9)
    if hint == "daytime" or weekdays_in(timing) == s.WORKDAYS or late_morning or not lone:
        return am
    raise Unclear("half", "which_half", hour=hour)
