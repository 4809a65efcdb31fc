"""`nudgehub calibrate`: measures an appliance off and on, and writes what tells them apart."""

import math
import os
import select
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import closing
from statistics import median
from typing import Any

from drivers.clamp import FLOOR_HYSTERESIS
from hub.cli.printing import plain, print_json
from hub.core.appliance_profiles import PROFILES
from hub.home.folder import Folder, write_whole
from hub.home.model import Home
from hub.home.problems import Mistake, nearest, quoted
from hub.home.sensors import Sensor
from hub.home.settings import read_home
from hub.home.settings_edits import with_keys
from hub.home.times import read_duration
from hub.services import topics
from hub.services.bus import Bus, Message
from hub.services.sensors.service import MEASURE
from hub.sources.payloads import decode

FIRST_READING_S = 20


def calibrate_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sensor", help="a current sensor in home.toml")
    parser.add_argument(
        "--for", dest="span", metavar="TIME", default="20 s", help="each measurement (20 s)"
    )


def calibrate_command(args: Namespace, folder: Folder) -> int:
    home = _sound_home(folder.settings_text())
    sensor = _current_sensor(home, args.sensor)
    seconds = read_duration(f"{args.span} s" if args.span.isdecimal() else args.span)
    with closing(Meter(home, sensor)) as meter:
        meter.wait_for_first()
        _say(f"Switch {sensor.name} off, but leave it plugged in. Once this settles, press Enter.")
        off = meter.measure(seconds)
        _say(f"Off: up to {max(off):.2f} A.\n\nNow start it. Once it is working, press Enter.")
        on = meter.measure(seconds)
    found = settings_from(off, on, sensor.appliance)
    if not sensor.served:
        del found["noise_floor"]  # It does not pass through the sensors service.
    written = with_settings(folder.settings_text(), sensor.name, found)
    if b"\r\n" in folder.settings.read_bytes():
        written = written.replace("\n", "\r\n")
    write_whole(folder.settings, written)
    _say(f"On: up to {max(on):.2f} A. You can switch it off again.\n")
    if meter.clipped:
        _say("It draws more than this clamp can measure. On and off will still be right.")
    if args.json:
        print_json({"sensor": sensor.name, "off": max(off), "on": max(on), **found})
    else:
        lines = " and ".join(f"{name} = {value:g}" for name, value in found.items())
        print(f"Wrote {lines} to {folder.settings}.")
    return 0


def settings_from(
    off: list[float], on: list[float], appliance: str | None = None
) -> dict[str, float]:
    """The threshold sits just over the noise: a washer's drum draws far less than its heater."""
    floor = math.ceil(max(off) * 110 + 1) / 100
    least = floor * FLOOR_HYSTERESIS + 0.02
    working = [amps for amps in on if amps > least]  # A thermostat may have paused it.
    if not working:
        raise Mistake(
            f"On ({max(on):.2f} A) is too close to off ({max(off):.2f} A), so nothing was written. "
            "Check that the appliance ran, and that a clamp is shut around one wire only: around "
            "a whole cable it reads nothing."
        )
    lamp = PROFILES[appliance].on_above if appliance else 0  # It was dark while we measured off.
    threshold = min(max(1.5 * floor, floor + 0.1, lamp), (least + median(working)) / 2)
    return {"noise_floor": floor, "on_above": round(threshold, 2)}


def with_settings(text: str, name: str, settings: dict[str, Any]) -> str:
    """home.toml with these keys set for one sensor, and every comment where it was."""
    _current_sensor(_sound_home(text), name)
    return with_keys(text, ("sensors", name), settings)


def _sound_home(text: str) -> Home:
    home, problems = read_home(text)
    if mistakes := [problem for problem in problems if not problem.warning]:
        raise Mistake.of(mistakes)
    return home


def _current_sensor(home: Home, name: str) -> Sensor:
    meters = {n: sensor for n, sensor in home.sensors.items() if sensor.kind == "current"}
    if found := meters.get("_".join(name.lower().split())):
        return found
    raise Mistake(f"There is no current sensor {quoted(name)}. {nearest(name, meters)}")


def _say(text: str) -> None:
    print(text, file=sys.stderr)


class Meter:
    """The live current, before any floor. The running hub has the converter, so we ask it."""

    def __init__(self, home: Home, sensor: Sensor) -> None:
        self.clipped = False
        self._sensor = sensor
        self._amps: list[float] = []
        self._reason: str | None = None
        self._ask_at = 0.0
        topic = f"{MEASURE}/{sensor.name}" if sensor.wired else topics.READING + sensor.name
        self._bus = Bus(home.mqtt, [topic], self._heard)

    def close(self) -> None:
        self._bus.close()

    def wait_for_first(self) -> None:
        deadline = time.monotonic() + FIRST_READING_S
        self._bus.wait_ready(10)
        self._until(lambda: bool(self._amps) or time.monotonic() > deadline, "waiting")
        if not self._amps:
            raise self._silent()

    def measure(self, seconds: float) -> list[float]:
        self._until(_entered, "now")
        # A plug speaks only on change, so its last word still holds. A clamp's may be of before.
        self._amps = [] if self._sensor.wired else self._amps[-1:]
        end = time.monotonic() + seconds
        self._until(lambda: time.monotonic() > end, "measuring")
        if not self._amps:
            self.wait_for_first()
        return list(self._amps)

    def _until(self, over: Callable[[], bool], doing: str) -> None:
        live = sys.stderr.isatty()
        shown = ""
        while not over():
            if self._bus.trouble:
                raise Mistake(f"There is {self._bus.trouble}. Start the hub, and try again.")
            if self._reason:
                raise Mistake(f"{self._sensor.name} cannot be read: {self._reason}")
            if self._sensor.wired and self._bus.ready and time.monotonic() > self._ask_at:
                self._ask_at = time.monotonic() + 3
                self._bus.publish(MEASURE, {"sensor": self._sensor.name})
            self._bus.pump(0.1)
            line = f"  {doing}: {self._amps[-1]:.2f} A" if self._amps else f"  {doing} …"
            if live and line != shown:
                shown = line
                print(f"\r{line}\x1b[K", end=" ", file=sys.stderr, flush=True)
        if live and shown:
            print("\r\x1b[K", end="", file=sys.stderr)

    def _silent(self) -> Mistake:
        return Mistake(
            f"{self._sensor.name} has said nothing for {FIRST_READING_S} s. See with `nudgehub "
            "status` that the hub is running, and try again."
        )

    def _heard(self, message: Message) -> None:
        data = decode(message.payload)
        reading = data if isinstance(data, dict) else {"value": data}
        amps = reading.get("raw", reading.get("value"))
        if isinstance(amps, int | float) and math.isfinite(amps):
            self._amps = [*self._amps[-9999:], abs(amps)]
            if reading.get("clipped"):
                self.clipped = True
        elif amps in (None, "unknown"):
            self._reason = plain(reading.get("reason") or "it says that it does not know.")


def _entered() -> bool:
    """A byte at a time, since what Python had buffered would be hidden from select."""
    while select.select([sys.stdin], [], [], 0)[0]:
        byte = os.read(sys.stdin.fileno(), 1)
        if not byte:
            raise Mistake("calibrate needs someone to press Enter. Run it in a terminal.")
        if byte == b"\n":
            return True
    return False
