"""A home as the rest of the hub sees it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import cached_property
from pathlib import Path

from hub.home import keys
from hub.home.calendars import Calendar
from hub.home.keys import key
from hub.home.microphone import Microphone
from hub.home.outputs import Model, Output
from hub.home.problems import Mistake, nearest, quoted
from hub.home.sensors import Channel as Channel
from hub.home.sensors import Sensor
from hub.home.times import Window, read_clock, read_duration, read_window
from hub.home.watch import Watch

# One for each catalogue.
LANGUAGES = tuple(sorted(p.stem for p in Path(__file__).parents[1].glob("language/??.toml")))
LASTING_ACTIVITIES = ("meal_preparation", "eating", "sleeping", "relaxing")
ACTIVITIES = (*LASTING_ACTIVITIES, "entering_home", "leaving_home")
STILL_HOME = "still_home"  # Reported like an activity. It takes the last `leaving_home` back.
MEALS = ("breakfast", "lunch", "dinner")
AWAY_FLAGS = ("away", "vacation", "holiday")  # While one is on, the resident is away.
VISITOR_FLAGS = ("visitor", "visitors", "guests")  # While one is on, a visitor is in the house.
HOUR = 3600

Value = bool | float | None  # None is unknown.


WEATHER = (
    Channel("weather.temperature", "number", unit="°C"),
    Channel("weather.rain_chance", "number", unit="%"),
    Channel("weather.wet", "switch"),
)


def read_zone(value: object) -> tzinfo:
    """A time zone from its IANA name, in any case."""
    from zoneinfo import ZoneInfo, available_timezones

    name = keys.text(value)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() in zones:
        return ZoneInfo(zones[name.lower()])
    remedy = nearest(name, zones.values())
    remedy = remedy if remedy.endswith("?") else 'Write it like "Europe/Berlin".'
    raise Mistake(f"{quoted(value)} is not a time zone. {remedy}")


def read_quiet_hours(value: object) -> Window | None:
    """The quiet hours, or None if they are switched off."""
    return None if str(value).lower() in ("", "none", "off", "false") else read_window(value)


def read_phone_number(value: object) -> str:
    """A number to ring, as the resident is to see it."""
    number = str(value).strip()
    if not re.fullmatch(r"\+?[0-9(][0-9 ()-]{0,22}[0-9]", number):
        raise Mistake(f'{quoted(value)} is not a phone number. Write it like "112", in quotes.')
    return number


def read_clock_hours(value: object) -> int:
    """Whether times are written as "2:05 pm" or as "14:05"."""
    if str(value).strip() not in ("12", "24"):
        raise Mistake(f"{quoted(value)} is no kind of clock. Give 12 or 24.")
    return int(str(value))


@dataclass(frozen=True, slots=True)
class Broker:
    """The [mqtt] table: where the broker is, and how to log in."""

    host: str = key(keys.host, "127.0.0.1")
    port: int = key(keys.whole(1, 65535), 1883)
    username: str | None = key(keys.text)
    password: str | None = key(keys.text, secret=True)
    tls: bool = key(keys.yes_no, False)
    ca_file: str | None = key(keys.text)
    start_broker: bool = key(keys.yes_no, False)  # `run` starts one here if none answers.


@dataclass(frozen=True, slots=True)
class Page:
    """The [page] table."""

    port: int = key(keys.whole(1, 65535), 8750)


@dataclass(frozen=True, slots=True)
class DayParts:
    """The [times] table. Clock times are seconds from midnight."""

    morning: Window = key(read_window, Window(5 * HOUR, 12 * HOUR))
    afternoon: Window = key(read_window, Window(12 * HOUR, 17 * HOUR))
    evening: Window = key(read_window, Window(17 * HOUR, 22 * HOUR))
    tonight: Window = key(read_window, Window(17 * HOUR, 0))
    morning_at: int = key(read_clock, 8 * HOUR)
    afternoon_at: int = key(read_clock, 14 * HOUR)
    evening_at: int = key(read_clock, 19 * HOUR)
    tonight_at: int = key(read_clock, 20 * HOUR)
    bedtime: int = key(read_clock, 22 * HOUR)
    wake_up: Window = key(read_window, Window(5 * HOUR, 12 * HOUR))
    breakfast: Window = key(read_window, Window(5 * HOUR, 11 * HOUR))
    lunch: Window = key(read_window, Window(11 * HOUR, 15 * HOUR))
    dinner: Window = key(read_window, Window(17 * HOUR, 22 * HOUR))
    breakfast_at: int = key(read_clock, 8 * HOUR)
    lunch_at: int = key(read_clock, 12 * HOUR)
    dinner_at: int = key(read_clock, 18 * HOUR)


@dataclass(frozen=True)
class Home:
    """All that home.toml says."""

    timezone: tzinfo = key(read_zone, UTC)
    language: str = key(keys.one_of(LANGUAGES), "en")
    resident: str | None = key(keys.text)  # What a carer calls them: "Mum".
    emergency_number: str | None = key(read_phone_number)
    clock_hours: int = key(read_clock_hours, 24)
    latitude: float | None = key(keys.number(-90, 90))
    longitude: float | None = key(keys.number(-180, 180))
    notices_to: tuple[str, ...] = key(keys.several(keys.name), ("tablet",))
    quiet_hours: Window | None = key(read_quiet_hours)
    activities: str = key(keys.one_of(("sensors", "bus")), "sensors")
    pets: bool = key(keys.yes_no, False)
    flags: tuple[str, ...] = key(keys.several(keys.name), ())
    keep_history: int = key(read_duration, 90 * 86400)
    weather: bool = key(keys.yes_no, False)
    home_assistant: bool = key(keys.yes_no, False)
    nightly_backup: bool = key(keys.yes_no, True)
    backup_to: str | None = key(keys.text)  # A folder.
    heartbeat_url: str | None = key(keys.url, secret=True)
    mqtt: Broker = field(default_factory=Broker)
    page: Page = field(default_factory=Page)
    times: DayParts = field(default_factory=DayParts)
    model: Model = field(default_factory=Model)
    microphone: Microphone | None = None
    watch: Watch | None = None
    sensors: dict[str, Sensor] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)
    calendars: dict[str, Calendar] = field(default_factory=dict)

    @cached_property
    def channels(self) -> dict[str, Channel]:
        """Every value that a rule can name: the weather, the flags, and the sensors' parts."""
        found = [*WEATHER, *(Channel(flag, "flag") for flag in self.all_flags)]
        found += [channel for sensor in self.sensors.values() for channel in sensor.channels]
        found += [channel for sensor in self.sensors.values() for channel in sensor.extras]
        return {channel.name: channel for channel in found}

    @cached_property
    def built_in_away_flag(self) -> str | None:
        """The flag for being away that a home has without declaring it, unless it does so."""
        if "away" in self.flags:
            return None
        name = "away"
        while name in self.sensors or name in self.calendars or name in self.flags:
            name = f"resident_{name}"
        return name

    @cached_property
    def all_flags(self) -> tuple[str, ...]:
        """The declared flags, and the built-in one."""
        return (*self.flags, self.built_in_away_flag) if self.built_in_away_flag else self.flags

    @cached_property
    def away_flags(self) -> tuple[str, ...]:
        """The flags that say that the resident is away. The hub itself sets the first."""
        declared = (flag for flag in AWAY_FLAGS if flag in self.flags)
        return (*declared, *self.all_flags[len(self.flags) :])

    @cached_property
    def motion_by_room(self) -> dict[str, list[str]]:
        """The names of the motion sensors in each room that has any."""
        rooms: dict[str, list[str]] = {}
        for sensor in self.sensors.values():
            if sensor.kind == "motion" and sensor.room:
                rooms.setdefault(sensor.room, []).append(sensor.name)
        return rooms

    @cached_property
    def outside_doors(self) -> tuple[str, ...]:
        """The names of the contacts with `role = "entrance"`."""
        doors = (s for s in self.sensors.values() if s.kind == "contact" and s.role == "entrance")
        return tuple(door.name for door in doors)

    @cached_property
    def tablets(self) -> frozenset[str]:
        """The outputs that are cards on the page."""
        return frozenset(name for name, output in self.outputs.items() if output.kind == "tablet")

    @property
    def carers_or_stand_ins(self) -> tuple[str, ...]:
        """Where all that is meant for carers goes: those with `carer = true`, or `notices_to`."""
        return self.carers or self.notices_to

    @property
    def rung_in_an_emergency(self) -> tuple[str, ...]:
        """Whom alarms and calls for help ring: the carers, or else also an output named "carer"."""
        return self.carers or tuple(dict.fromkeys(self.notices_to + self.outputs_meant_by("carer")))

    def outputs_meant_by(self, name: str) -> tuple[str, ...]:
        """The outputs that a name in a rule stands for. "carer" is all the carers.

        An output that is itself named "carer" comes first, and is the only one unless it is the
        resident's own screen or speaker.
        """
        if name != "carer":
            return (name,)
        if name not in self.outputs:
            return self.carers_or_stand_ins
        return (name, *self.carers) if self.reaches_resident([name]) else (name,)

    @property
    def alarms_stay_in_the_house(self) -> bool:
        """Whether the home raises alarms and has no phone to ring.

        It raises them if it has the watch, a detector or a help button, or if what its rules call
        "carer" is the resident's own tablet.
        """
        sensors = self.sensors.values()
        raises_alarms = self.watch or any(s.kind == "alarm" or s.means == "help" for s in sensors)
        raises_alarms = raises_alarms or self.reaches_resident(["carer"])
        return bool(raises_alarms) and not self.reaches_a_carer_outside

    @property
    def reaches_a_carer_outside(self) -> bool:
        """Whether an alarm gets to anyone outside the house."""
        return self.reaches_outside(self.rung_in_an_emergency)

    def reaches_outside(self, outputs: Iterable[str]) -> bool:
        """Whether any of these outputs gets to someone outside the house."""
        return any(self.outputs[name].REACHES_AWAY for name in outputs if name in self.outputs)

    @cached_property
    def residents_outputs(self) -> tuple[str, ...]:
        """The names of every speaker and screen that is the resident's own."""
        return tuple(name for name in self.outputs if self.reaches_resident([name]))

    @cached_property
    def carers(self) -> tuple[str, ...]:
        """The names of the outputs with `carer = true`."""
        return tuple(name for name, output in self.outputs.items() if output.carer)

    def reaches_resident(self, outputs: Iterable[str]) -> bool:
        """Whether any of these outputs is a speaker or a screen that is the resident's own."""
        known = (self.outputs[name] for name in outputs if name in self.outputs)
        return any(output.AT_HOME and not output.carer for output in known)
