"""An invented resident's day, as sensor rows. What they mean is left to the core to work out."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta, tzinfo
from itertools import pairwise
from math import cos, tau
from random import Random

from hub.home.timeline import Row
from hub.home.times import DAY_S, instant, read_clock, read_duration

MOTION_HOLD_S = 8
CLIMATE_EVERY_S = 900
# The least and most seconds between movements.
BUSY = (12, 30)
SEATED = (60, 200)
ASLEEP = (2400, 5400)

# From when, in which room (none is out), and how restless.
WHEREABOUTS: tuple[tuple[str, str | None, tuple[int, int]], ...] = (
    ("00:00", "bedroom", ASLEEP),
    ("07:05", "bedroom", BUSY),
    ("07:09", "bathroom", BUSY),
    ("07:15", "hall", BUSY),
    ("07:17", "kitchen", BUSY),
    ("07:36", "living_room", SEATED),
    ("08:05", "kitchen", BUSY),
    ("08:08", "living_room", SEATED),
    ("09:03", "kitchen", BUSY),
    ("09:05", "hall", BUSY),
    ("09:08", "bathroom", BUSY),
    ("09:12", "living_room", SEATED),
    ("10:27", "hall", BUSY),
    ("10:30", None, BUSY),
    ("11:50", "hall", BUSY),
    ("11:53", "kitchen", BUSY),
    ("11:56", "living_room", SEATED),
    ("12:25", "kitchen", BUSY),
    ("12:36", "living_room", SEATED),
    ("12:44", "kitchen", BUSY),
    ("12:46", "living_room", SEATED),
    ("15:12", "hall", BUSY),
    ("15:15", None, BUSY),
    ("16:20", "hall", BUSY),
    ("16:22", "living_room", SEATED),
    ("17:50", "kitchen", BUSY),
    ("18:30", "living_room", SEATED),
    ("19:10", "kitchen", BUSY),
    ("19:14", "living_room", SEATED),
    ("19:17:25", "kitchen", BUSY),
    ("19:18", "living_room", SEATED),
    ("22:04", "hall", BUSY),
    ("22:05", "bathroom", BUSY),
    ("22:12", "hall", BUSY),
    ("22:13", "bedroom", BUSY),
    ("22:22", "bedroom", ASLEEP),
)

# When, for how long, which sensor, and its value meanwhile. A few things are forgotten, as on
# any day.
APPLIANCE_USES: tuple[tuple[str, str, str, bool | float], ...] = (
    ("07:19", "15 s", "fridge", True),
    ("07:22", "10 min", "stove", 6.5),
    ("07:33", "10 s", "fridge", True),
    ("09:04", "20 s", "pillbox", True),
    ("09:09", "90 s", "washer_door", True),
    ("09:11", "95 min", "washer", 2.4),
    ("10:29:50", "12 s", "front_door", True),
    ("11:49:55", "15 s", "front_door", True),
    ("11:51", "100 s", "washer_door", True),
    ("11:54", "50 s", "fridge", True),
    ("12:26", "15 s", "fridge", True),
    ("12:30", "10 s", "microwave_door", True),
    ("12:31", "4 min", "microwave", 5.2),
    ("12:45", "10 s", "microwave_door", True),
    ("15:14:50", "12 s", "front_door", True),
    ("16:19:55", "12 s", "front_door", True),
    ("17:52", "25 s", "fridge", True),
    ("17:58", "28 min", "stove", 8.0),
    ("19:11", "20 s", "pillbox", True),
    ("19:13:30", "4 min", "fridge", True),
)


def past_rows(zone: tzinfo, until: float) -> list[Row]:
    """The invented sensor readings from the start of yesterday to `until`, in order."""
    today = datetime.fromtimestamp(until, zone).date()
    yesterday = today - timedelta(days=1)
    start = instant(yesterday, 0, zone)
    at_rest = {name: _resting_value(value) for _, _, name, value in APPLIANCE_USES}
    at_rest |= {f"{room}_motion": False for _, room, _ in WHEREABOUTS if room}
    rows = [Row(start, name, value) for name, value in at_rest.items()]
    for day in (yesterday, today):
        rows += [*_movements(day, zone), *_appliance_uses(day, zone), *_climate(day, zone)]
    return sorted((row for row in rows if row.at < until), key=lambda row: row.at)


def _resting_value(value_in_use: bool | float) -> bool | float:
    """What a sensor reads between uses: False for a door, and 0 amps for a clamp."""
    return False if isinstance(value_in_use, bool) else 0.0


def _movements(day: date, zone: tzinfo) -> Iterator[Row]:
    """One day's motion readings, as the resident goes from room to room."""
    random = Random(0)
    starts = [instant(day, read_clock(clock), zone) for clock, _, _ in WHEREABOUTS]
    stays = pairwise([*starts, instant(day, DAY_S, zone)])
    for (at, leaves), (_, room, pauses) in zip(stays, WHEREABOUTS, strict=True):
        at += 1
        while room and at + MOTION_HOLD_S < leaves:
            yield Row(at, f"{room}_motion", True)
            yield Row(at + MOTION_HOLD_S, f"{room}_motion", False)
            at += random.randint(*pauses)


def _appliance_uses(day: date, zone: tzinfo) -> Iterator[Row]:
    """One day's readings of the doors and appliances: one as each use starts, one as it ends."""
    for clock, length, name, value in APPLIANCE_USES:
        at = instant(day, read_clock(clock), zone)
        yield Row(at, name, value)
        yield Row(at + read_duration(length), name, _resting_value(value))


def _climate(day: date, zone: tzinfo) -> Iterator[Row]:
    """One day's temperature and humidity in the bedroom."""
    for second in range(0, DAY_S, CLIMATE_EVERY_S):
        warmth = -cos(tau * (second / DAY_S - 4 / 24))  # Coolest at 04:00.
        at = instant(day, second, zone)
        yield Row(at, "bedroom.temperature", round(20.5 + 1.6 * warmth, 1))
        yield Row(at, "bedroom.humidity", round(47 - 4 * warmth, 1))
