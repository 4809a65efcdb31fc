"""Lists the BTHome devices within reach, for `nudgehub discover` and `nudgehub setup`."""

import re
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self, cast

from drivers.bthome_report import Report
from hub.home.model import Value
from hub.home.problems import Mistake
from hub.home.sensors import BATTERY, KINDS
from hub.home.sensors.alarm import danger_named_in
from hub.home.sensors.on_topic import OnTopic, read_bthome_address, read_bthome_key
from hub.sources.bthome.packets import as_message, packet_reader
from hub.sources.bthome.radio import KEY_TROUBLES, Radio
from hub.sources.presets import NoValue, parts_of, paths_of

MAX_FOUND = 500
_KINDS = ("contact", "motion", "alarm", "current", "climate", "button")


class BthomeFound(NamedTuple):
    """A sensor that could be added to home.toml, with what it last said."""

    address: str
    device: str  # Such as "Shelly BLU Motion 1A2B".
    kind: str
    value: Value
    battery: float | None  # In per cent.
    rssi: int  # In dBm. Below about -90, many packets are lost.
    keys: dict[str, str]  # For its table in home.toml.


class BthomeFinder:
    """Listens for as long as its `with` block lasts, also while the hub runs.

        with BthomeFinder() as finder:
            for sensor in finder.listen(30):
                print(sensor.device, "has just been opened, moved or pressed")

    `keys` are encryption keys by address. Raises Mistake if there is no radio to listen with.
    """

    def __init__(self, keys: Mapping[str, str] | None = None) -> None:
        self.found: dict[tuple[str, str], BthomeFound] = {}  # By address and kind.
        self.locked: dict[str, str] = {}  # By address, why a device's packets cannot be read.
        self._keys = {
            read_bthome_address(address): read_bthome_key(key)
            for address, key in (keys or {}).items()
        }

    def __enter__(self) -> Self:
        self._radio = Radio(self._keys)
        try:
            while not self._radio.is_listening:
                if report := self._radio.poll(1):
                    self.heard(report)
        except BaseException:
            self._radio.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._radio.close()

    def set_key(self, address: str, key: str) -> None:
        """Read a device's next packets with this key. Raises Mistake if it is not a key."""
        self._keys[read_bthome_address(address)] = read_bthome_key(key)
        self._radio.set_keys(self._keys)

    def listen(self, wait_s: float) -> list[BthomeFound]:
        """Wait up to `wait_s` for somebody to work a sensor, and return the sensors that acted."""
        deadline = time.monotonic() + wait_s
        while True:
            report = self._radio.poll(max(0, deadline - time.monotonic()))
            acted = self.heard(report) if report else []
            if acted or time.monotonic() >= deadline:
                return acted

    def heard(self, report: Report) -> list[BthomeFound]:
        """Add what one packet shows to `found`, and return the sensors that acted."""
        address = report.address
        if report.trouble:
            if len(self.locked) < MAX_FOUND:
                self.locked[address] = KEY_TROUBLES[report.trouble]
            return []
        self.locked.pop(address, None)
        sensors = list(self._sensors_in(report))
        if any(known == address and kind != "button" for known, kind in self.found):
            sensors = [each for each in sensors if each.kind != "button"]
        elif len(sensors) > 1 and sensors[-1].kind == "button":
            sensors.pop()  # A thermometer's own button only serves to pick it out.
        acted = []
        for sensor in sensors:
            before = self.found.get((address, sensor.kind))
            if before or len(self.found) < MAX_FOUND:
                self.found[address, sensor.kind] = sensor
            is_on_off = isinstance(sensor.value, bool) and sensor.kind != "button"
            if report.events or (is_on_off and sensor.value != bool(before and before.value)):
                acted.append(sensor)
        return acted

    def _sensors_in(self, report: Report) -> Iterator[BthomeFound]:
        """A sensor of each kind that can read something from the packet."""
        for kind in _KINDS:
            sensor = cast(OnTopic, KINDS[kind]("", bthome=report.address))
            value = _trial_value(sensor, parts_of(sensor)[0], report)
            if value is None:
                continue
            keys = {"kind": kind, "bthome": report.address}
            if key := self._keys.get(report.address):
                keys["bthome_key"] = key
            if kind == "alarm" and (danger := _danger_in(sensor, report)):
                keys["detects"] = danger
            battery = _trial_value(sensor, BATTERY, report)
            name = re.sub(r"[^\w &/.-]", "", report.name)[:60]  # Any stranger can send one.
            yield BthomeFound(report.address, name, kind, value, battery, report.rssi, keys)


def _trial_value(sensor: OnTopic, part: str, report: Report) -> Value:
    """What a sensor would read from a packet for one part, or None."""
    try:
        value = packet_reader(sensor, part).read(as_message(report, 0))
    except Mistake:
        return None
    return None if isinstance(value, NoValue) else value


def _danger_in(alarm: OnTopic, report: Report) -> str | None:
    """What a detector senses, if its packet names just one danger."""
    names = {path[0] for path in paths_of(packet_reader(alarm, "").sensor, "")}
    dangers = {danger_named_in(name) for name in names & report.values.keys()}
    return dangers.pop() if len(dangers) == 1 else None
