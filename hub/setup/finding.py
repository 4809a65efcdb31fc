"""Finds out which pin or device one sensor is, by having the person work it."""

import time

from drivers.driver import Board
from hub.home import keys
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sensors import Sensor
from hub.home.sensors.current import ADC_CHANNELS
from hub.home.sensors.on_pin import read_pin
from hub.setup.console import Console
from hub.setup.direction import needs_inverting
from hub.setup.listening import Candidate, Listening, free_pins, is_off
from hub.setup.placeholders import is_named_in
from hub.sources.bthome.finder import BthomeFinder

SETTLE_S = 0.5  # For others that were set off at the same moment.
MOST_LOCKED = 5  # The neighbours may have many.


class NeedsRadio(Exception):
    """The person says that it is a Bluetooth sensor, and the radio is not listening."""


class Search:
    """The search for the `sensor`, which people know as `label`."""

    def __init__(
        self,
        console: Console,
        home: Home,
        *,
        sensor: Sensor,
        label: str,
        board: Board | None,
        radio: BthomeFinder | None,
    ) -> None:
        self._console = console
        self._home = home
        self._sensor = sensor
        self._name = sensor.name
        self._kind = sensor.kind
        self._label = label
        self._board = board
        self._radio = radio
        self._listening = Listening(home, sensor.kind, board, radio)
        self._mentioned: set[str] = set()

    def run(self) -> Candidate | None:
        """What the person confirms to be the sensor, or None if they leave it out."""
        with self._listening:
            way = "list" if self._kind == "climate" else "listen"
            while way != "skip":
                ways = {"listen": self._by_working_it, "list": self._from_list}
                ways |= {"pin": self._by_its_wiring, "key": self._after_key}
                if (found := ways[way]()) and self._is_at_rest(found):
                    return found
                way = self._console.menu("sensors.not_found", *self._other_ways())
                if way == "radio":
                    raise NeedsRadio
                self._listening.forget()
        return None

    def _other_ways(self) -> list[str]:
        is_possible = {
            "listen": self._kind != "climate",
            "list": bool(self._fitting(self._listening.devices)),
            "key": bool(self._radio and self._radio.locked),
            "radio": self._radio is None,
            "pin": self._board is not None,
            "skip": True,
        }
        return [way for way in is_possible if is_possible[way]]

    def _fitting(self, candidates: list[Candidate]) -> list[Candidate]:
        return [each for each in candidates if each.owner in (None, self._name)]

    def _by_working_it(self) -> Candidate | None:
        """On the way to a motion sensor others are set off, so that wait lasts until Enter."""

        def is_over() -> bool:
            for candidate in self._listening.worked:
                self._mention(candidate)
            locked = set(self._radio.locked) if self._radio else set()
            for address in sorted(locked - self._mentioned)[:MOST_LOCKED]:
                self._console.say("sensors.heard_locked", device=address)
            self._mentioned |= locked
            return self._kind != "motion" and bool(self._fitting(self._listening.worked))

        self._mentioned.clear()
        if self._console.wait(f"sensors.work.{self._kind}", is_over, label=self._label):
            time.sleep(SETTLE_S)
        heard = self._fitting(self._listening.worked)
        if not heard:
            self._console.say("sensors.nothing_heard")
            return None
        # Who walks to a room and back sets its own sensor off last of all for the first time.
        heard = heard[::-1] if self._kind == "motion" else heard
        return heard[0] if self._is_plain(heard) else self._pick(heard)

    def _is_plain(self, heard: list[Candidate]) -> bool:
        """Whether the first of these is the sensor beyond doubt, so that nothing need be asked."""
        first = heard[0]
        if "bthome" in first.keys and not first.owner:  # It may be a neighbour's.
            return False
        if self._kind in ("motion", "current"):  # Others of these go off by the way.
            return [each for each in heard if is_named_in(each.label, self._sensor)] == [first]
        return len(heard) == 1

    def _mention(self, candidate: Candidate) -> None:
        if candidate.label not in self._mentioned:
            self._mentioned.add(candidate.label)
            is_another = candidate.owner not in (None, self._name)
            key = "sensors.heard_another" if is_another else "sensors.heard"
            self._console.say(key, device=candidate.label, owner=candidate.owner)

    def _from_list(self) -> Candidate | None:
        devices = sorted(self._fitting(self._listening.devices), key=lambda each: each.label)
        if not devices:
            self._console.say("sensors.nothing_heard")
        return self._pick(devices) if devices else None

    def _pick(self, candidates: list[Candidate]) -> Candidate | None:
        labels = {number: self._described(each) for number, each in enumerate(candidates)}
        labels[-1] = self._console.text_of("sensors.none_of_these")
        number = self._console.choose("sensors.which", labels, label=self._label)
        return candidates[number] if number >= 0 else None

    def _described(self, candidate: Candidate) -> str:
        if isinstance(candidate.value, float) and self._kind in ("climate", "current"):
            unit = "°C" if self._kind == "climate" else "A"
            return f"{candidate.label} ({candidate.value:.1f} {unit})"
        return candidate.label

    def _after_key(self) -> Candidate | None:
        """Ask for the key of an encrypted Bluetooth device, and then listen again."""
        radio = self._radio
        assert radio
        addresses = {address: address for address in list(radio.locked)}
        if addresses:
            address = self._console.choose("sensors.locked", addresses)
            self._console.ask("sensors.key", lambda key: radio.set_key(address, key), secret=True)
        return self._from_list() if self._kind == "climate" else self._by_working_it()

    def _by_its_wiring(self) -> Candidate | None:
        """For what a bare pin does not show: a thermometer, a clamp, or what is not wired yet."""
        console = self._console
        if self._kind == "current":
            adc = console.choose("sensors.converter", {name: name.upper() for name in ADC_CHANNELS})
            last = ADC_CHANNELS[adc] - 1
            channel = console.ask("sensors.channel", keys.whole(0, last), "0", last=last)
            console.say("sensors.calibrate", name=self._name)
            return Candidate(adc, {"adc": adc, "channel": channel}, None)
        pin = console.ask("sensors.pin", self._read_free_pin, pins=self._free_pins())
        if pin is None:
            return None
        found = Candidate(f"GPIO{pin}", {"pin": pin}, None)
        if self._kind == "climate":
            models = {model: model.upper() for model in ("dht22", "dht11")}
            found.keys["model"] = console.choose("sensors.model", models)
        return found

    def _free_pins(self) -> str:
        return ", ".join(map(str, free_pins(self._home)))

    def _read_free_pin(self, typed: str) -> int:
        if (pin := read_pin(typed)) not in free_pins(self._home):
            raise Mistake("that pin is taken.")
        return pin

    def _is_at_rest(self, found: Candidate) -> bool:
        """See that a door reads as shut while it is, and a detector as silent.

        Where the hub has to read it in another way than now, `invert` goes into its keys.
        """
        if self._kind == "current" and found.is_worked and not is_off(found):
            self._console.wait("sensors.not_at_rest.current", lambda: is_off(found))
        if self._kind not in ("contact", "alarm") or found.value is None:
            return True
        sensor = found.as_sensor(self._kind, self._home)
        inverts = needs_inverting(self._console, found, sensor)
        if inverts is not None and inverts != sensor.invert:
            found.keys["invert"] = inverts or None
        return inverts is not None
