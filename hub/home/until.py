"""When "until Sunday" ends, for a flag, a time away, a pause and quiet.

The commands and the conversation both ask here, so that they cannot differ.
"""

from datetime import date

from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import DAY_S, instant, iso, local_time, read_coming, read_coming_day


def end_on(day: date, home: Home, now: float, *, is_quiet_overnight: bool = False) -> float:
    """The end of something that lasts until a day with no time: that day's evening.

    Someone who is away "until Sunday" is not up and about here on Sunday morning. If today's
    evening has come already, it is midnight. Quiet "until tomorrow" is for the night, and must not
    hold back the whole of the next day, so it ends in the morning.
    """
    second = home.times.morning_at if is_quiet_overnight else home.times.evening_at
    end = instant(day, second, home.timezone)
    return end if end > now else instant(day, DAY_S, home.timezone)


def read_end(text: str, home: Home, now: float, *, is_quiet: bool = False) -> float:
    """The end that `--until` names, such as "Sunday", "18:00" or "2027-01-17". Raises Mistake."""
    zone = home.timezone
    if day := read_coming_day(text, local_time(now, zone).date()):
        is_overnight = is_quiet and text.strip().lower() == "tomorrow"
        end = end_on(day, home, now, is_quiet_overnight=is_overnight)
    else:
        end = read_coming(text, zone, now)
    if end <= now:
        raise Mistake(f"{iso(end, zone)} has passed. Give a time that is to come.")
    return end
