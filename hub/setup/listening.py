"""Listens for a sensor of one kind being worked: on the free pins, on the broker and by radio."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from typing import Any, Self, cast

from drivers.driver import Board, Fault, Reading
from drivers.pi_board import PiBoard
from hub.home.model import Home, Value
from hub.home.problems import Mistake
from hub.home.sensors import KINDS, MAIN_NODE, Sensor
from hub.home.sensors.button import ButtonSensor
from hub.home.sensors.on_pin import OnOff
from hub.home.sensors.on_topic import OnTopic, read_path
from hub.messages.readings import read_readings
from hub.outputs.speech.cards import SoundCards
from hub.services import topics
from hub.services.bus import Bus, Message
from hub.services.sensors.wired import Wired
from hub.setup.devices import owner_of, source_keys
from hub.sources.bthome.finder import BthomeFinder
from hub.sources.finder import MAX_FOUND, Finder, Found
from hub.sources.payloads import decode
from hub.sources.readers import Heard, reader_for
from hub.sources.self_tests import is_self_test

FREE_PINS = (4, 5, 6, 12, 13, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27)
I2S_PINS = (18, 19, 20, 21)
ON_PINS = ("contact", "motion", "button", "alarm")  # The kinds that a pin alone can show.
SWITCHED_ON_AMPS = 0.3
CONNECT_S = 10


@dataclass
class Candidate:
    """A pin or a device that could be the sensor that is being looked for."""

    label: str
    keys: dict[str, object]  # Those that make a sensor in home.toml read it.
    owner: str | None  # The sensor that reads it already.
    value: Value = None  # The latest, as the device gives it, before any `invert`.
    changes: list[Value] = field(default_factory=list)  # The last two, since listening began.
    is_worked: bool = False  # Somebody has set it off since listening began.

    def as_sensor(self, kind: str, home: Home) -> OnOff:
        """The door or detector that this is already, or that it would be."""
        if self.owner:
            return cast(OnOff, home.sensors[self.owner])
        source: dict[str, Any] = dict(self.keys)
        if "path" in source:
            source["path"] = read_path(source["path"])
        return cast(OnOff, KINDS[kind]("", **source))


def is_off(appliance: Candidate) -> bool:
    return appliance.value is not None and appliance.value <= SWITCHED_ON_AMPS


def pin_board() -> Board | None:
    """This machine's GPIO header, or None if it has none that we may use."""
    board = PiBoard()
    try:
        board.pins(None)
    except Fault:
        return None
    return board


def free_pins(home: Home) -> list[int]:
    """The pins that no sensor and no sound card needs. Opening a sound HAT's would silence it."""
    taken = {sensor.pin for sensor in home.sensors.values() if sensor.node == MAIN_NODE}
    cards = SoundCards().playing()
    if any(not card.usb and not re.search("bcm2835|vc4", card.name) for card in cards):
        taken.update(I2S_PINS)
    return [pin for pin in FREE_PINS if pin not in taken]


class Listening:
    """Listens, from other threads, for as long as its `with` block lasts."""

    def __init__(
        self, home: Home, kind: str, board: Board | None, radio: BthomeFinder | None
    ) -> None:
        self._home = home
        self._kind = kind
        self._board = board
        self._radio = radio
        self._candidates: dict[object, Candidate] = {}
        self._worked: list[Candidate] = []
        self._lock = threading.Lock()
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        """Take in how everything stands, so that only what happens from now on counts."""
        with ExitStack() as parts:
            bus = parts.enter_context(closing(Bus(self._home.mqtt, ["#"], self._hear_message)))
            if not bus.wait_ready(CONNECT_S) and not bus.connected:
                cause = bus.trouble or "no answer from the broker"
                raise Mistake(f"There is {cause}. Start it, or correct [mqtt] in home.toml.")
            self._repeat(parts, lambda: bus.pump(0.1))
            if self._board and self._kind in ON_PINS:
                self._open_pins(self._board, parts)
            if radio := self._radio:
                while radio.listen(0.2):  # What it heard during the questions before.
                    pass
                self._hear_radio(radio, is_news=False)
                self._repeat(parts, lambda: self._hear_radio(radio, is_news=True))
            self._parts = parts.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._parts.close()

    @property
    def worked(self) -> list[Candidate]:
        """Those that somebody has worked, in the order in which they were first heard."""
        with self._lock:
            return list(self._worked)

    @property
    def devices(self) -> list[Candidate]:
        """Every device of this kind that is known of, even one that sleeps."""
        with self._lock:
            return [each for each in self._candidates.values() if "pin" not in each.keys]

    def forget(self, only: list[Candidate] | None = None) -> None:
        """Begin again, as if nothing had been worked yet, or as if `only` these had not."""
        with self._lock:
            for candidate in self._worked if only is None else only:
                candidate.changes, candidate.is_worked = [], False
            self._worked = [each for each in self._worked if each.is_worked]

    def _open_pins(self, board: Board, parts: ExitStack) -> None:
        """Return once each free pin is being read. A door that moved sooner would be missed."""
        sensors = [KINDS[self._kind](f"GPIO{pin}", pin=pin) for pin in free_pins(self._home)]
        has_read = {sensor.name: threading.Event() for sensor in sensors}

        def hear(sensor: Sensor, reading: Reading, changed: bool) -> None:
            self._hear_pin(sensor, reading, changed)
            has_read[sensor.name].set()

        wired = Wired(board, hear)
        parts.callback(wired.follow, [])
        wired.follow(sensors)
        deadline = time.monotonic() + CONNECT_S
        for first_reading in has_read.values():
            first_reading.wait(deadline - time.monotonic())

    def _repeat(self, parts: ExitStack, work: Callable[[], object]) -> None:
        """Do `work` over and over in a thread, until `parts` is closed."""

        def repeat() -> None:
            with suppress(Mistake):  # The radio has gone. The other ways of listening go on.
                while not self._stop.is_set():
                    work()

        thread = threading.Thread(target=repeat, name="listening", daemon=True)
        thread.start()
        parts.callback(thread.join, CONNECT_S)
        parts.callback(self._stop.set)

    def _hear_pin(self, sensor: Sensor, reading: Reading, changed: bool) -> None:
        if changed and reading.value is not None:
            is_news = sensor.name in self._candidates  # A driver's first reading is how it stands.
            pin = Candidate(sensor.name, {"pin": sensor.pin}, None, reading.value)
            self._note(sensor.name, pin, is_news)

    def _hear_message(self, message: Message) -> None:
        name = message.topic.removeprefix(topics.READING)
        sensor = self._home.sensors.get(name) if message.topic.startswith(topics.READING) else None
        if sensor:
            self._hear_own_sensor(sensor, message)
        elif not message.topic.startswith("nudgehub/"):
            finder = Finder()  # A new one holds just what this message shows.
            finder.heard(message.topic, bytes(message.payload))
            for found in (each for each in finder.found.values() if each.kind == self._kind):
                owner = owner_of(found, self._home)
                value = _is_press(found, message) if found.kind == "button" else found.value
                device = Candidate(found.device, dict(source_keys(found)), owner, value)
                self._note((found.topic, found.path), device, is_news=not message.retain)
            if self._kind == "alarm" and not message.retain and _is_self_test(message):
                self._note_self_test(message.topic)

    def _note_self_test(self, topic: str) -> None:
        """Many a detector's test button reports only the test, and no smoke."""
        with self._lock:
            for candidate in self._candidates.values():
                if candidate.keys.get("topic") == topic:
                    self._count_as_worked(candidate)

    def _hear_own_sensor(self, sensor: Sensor, message: Message) -> None:
        """The hub has its wired sensors' pins, and other tools publish under a sensor's name."""
        if sensor.kind == self._kind and (sensor.wired or not sensor.served):
            with suppress(Mistake):
                for reading in read_readings(sensor.name, message.payload, False, self._home)[:1]:
                    label = sensor.name if sensor.pin is None else f"GPIO{sensor.pin}"
                    own = Candidate(label, {}, sensor.name, reading.value)
                    is_level = sensor.wired and self._kind in ("contact", "alarm")
                    if is_level and isinstance(sensor, OnOff) and own.value is not None:
                        own.value = own.value != sensor.is_inverted
                    self._note(sensor.name, own, is_news=not message.retain)

    def _hear_radio(self, radio: BthomeFinder, *, is_news: bool) -> None:
        acted = radio.listen(0.1) if is_news else []
        for found in (each for each in list(radio.found.values()) if each.kind == self._kind):
            known = self._candidates.get(found.address)
            if found in acted or known is None or known.value != found.value:
                keys = {name: value for name, value in found.keys.items() if name != "kind"}
                owner = _owner_by_radio(found.address, found.kind, self._home)
                device = Candidate(found.device or found.address, dict(keys), owner, found.value)
                is_worked = found in acted or (self._kind == "current" and is_news)
                self._note(found.address, device, is_news=is_worked)

    def _note(self, place: object, heard: Candidate, is_news: bool) -> None:
        with self._lock:
            if place not in self._candidates and len(self._candidates) >= MAX_FOUND:
                return
            known = self._candidates.setdefault(place, heard)
            before = None if known is heard else known.value
            if heard.value is None:
                return
            known.value = heard.value
            known.keys |= heard.keys
            if is_news and heard.value != before:
                known.changes = [*known.changes[-1:], heard.value]
            if is_news and self._was_worked(known, before):
                self._count_as_worked(known)

    def _count_as_worked(self, candidate: Candidate) -> None:
        if not candidate.is_worked:
            candidate.is_worked = True
            self._worked.append(candidate)

    def _was_worked(self, candidate: Candidate, before: Value) -> bool:
        """Whether a report is of somebody's doing, and no routine one."""
        value = candidate.value
        if self._kind == "contact":  # Opened and shut, in whichever way round it is wired.
            return len(candidate.changes) == 2
        if self._kind == "current":
            return value is not None and value > (before or 0) + SWITCHED_ON_AMPS
        if self._kind == "climate":
            return False
        if self._kind == "alarm" and before and not value:  # A relay may open as it sounds.
            return not candidate.as_sensor("alarm", self._home).has_fixed_meaning
        return bool(value)


def _is_self_test(message: Message) -> bool:
    try:
        return is_self_test(decode(bytes(message.payload)))
    except Mistake:
        return False


def _is_press(button: Found, message: Message) -> bool:
    """Whether a message is a press of this button, and not a report of its battery or the like."""
    sensor = ButtonSensor("", topic=button.topic, preset=button.preset)
    try:
        heard = Heard(message.topic, decode(bytes(message.payload)), retained=message.retain)
        return reader_for(sensor, "").read(heard) is True
    except Mistake:
        return False


def _owner_by_radio(address: str, kind: str, home: Home) -> str | None:
    sensors = (sensor for sensor in home.sensors.values() if isinstance(sensor, OnTopic))
    return next((s.name for s in sensors if (s.bthome, s.kind) == (address, kind)), None)
