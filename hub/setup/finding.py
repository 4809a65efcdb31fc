"""Finds out which pin or device one sensor is, by having the person work it."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from drivers.driver import Board
from hub.home import keys
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sensors import Sensor
from hub.home.sensors.current import ADC_CHANNELS
from hub.home.sensors.on_pin import read_pin
from hub.setup import identity
from hub.setup.console import Console
from hub.setup.direction import needs_inverting
from hub.setup.listening import Candidate, Listening, free_pins, is_off
from hub.setup.under_test import Wait
from hub.sources.bthome.finder import BthomeFinder

SETTLE_S = 0.5  # For others that were set off at the same moment.
WALK_S = 15  # With no further motion sensor heard for this long, the person has arrived.
MOST_RETRIES = 2  # Motion sensors that keep firing together are then offered as a list.
MOST_LOCKED = 5  # The neighbours may have many.


class NeedsRadio(Exception):
    """The person says that it is a Bluetooth sensor, and the radio is not listening."""


class Search:
    """The search for the `sensor`, which people know as `label`.

    The hub ignores the sensor inside `ignored`, which is entered only to wait for it.
    """

    def __init__(
        self,
        console: Console,
        home: Home,
        *,
        sensor: Sensor,
        label: str,
        board: Board | None,
        radio: BthomeFinder | None,
        ignored: Callable[[], AbstractContextManager[Wait]],
    ) -> None:
        self._console = console
        self._home = home
        self._sensor = sensor
        self._name = sensor.name
        self._kind = sensor.kind
        self._label = label
        self._board = board
        self._radio = radio
        self._ignored = ignored
        self._listening = Listening(home, sensor.kind, board, radio)
        self._mentioned: set[str] = set()

    def run(self, take_on: Callable[[Candidate], bool]) -> Candidate | None:
        """What is shown to be the sensor, or None if it is left out. It may be another's now.

        `take_on` is asked about a device that is new to the home, before that must be at rest.
        """
        with self._listening:
            way = "list" if self._kind == "climate" else "listen"
            while way != "skip":
                ways = {"listen": self._by_working_it, "list": self._from_list}
                ways |= {"pin": self._by_its_wiring, "key": self._after_key}
                found = ways[way]()
                if found and not found.owner and not take_on(found):
                    found = None
                if found and self._is_at_rest(found):
                    return found
                way = self._console.menu("sensors.not_found", *self._other_ways())
                if way == "radio":
                    raise NeedsRadio
                self._listening.forget()
        return None

    def _other_ways(self) -> list[str]:
        """The first is to try again, and the second to leave it out, whatever else is possible."""
        is_climate = self._kind == "climate"
        is_possible = {
            "list" if is_climate else "listen": True,
            "skip": True,
            "key": bool(self._radio and self._radio.locked),
            "radio": self._radio is None,
            "pin": self._board is not None,
        }
        is_possible.setdefault("list", bool(self._fitting(self._listening.devices)))
        return [way for way in is_possible if is_possible[way]]

    def _fitting(self, candidates: list[Candidate]) -> list[Candidate]:
        """A leak detector can never be the smoke detector, whatever anybody answers."""
        return [c for c in candidates if not identity.detects_something_else(c, self._sensor)]

    def _is_anothers(self, candidate: Candidate) -> bool:
        return candidate.owner not in (None, self._name)

    def _agreeing(self, candidates: list[Candidate]) -> list[Candidate]:
        return [each for each in candidates if identity.agrees(each, self._sensor)]

    def _by_working_it(self) -> Candidate | None:
        """Listen until a device is shown to be the sensor. After a wrong one, listen again."""
        tries_left = MOST_RETRIES
        while heard := self._listen():
            if tries_left and self._cannot_be_told_apart(heard):
                tries_left -= 1
                self._console.say("sensors.several_moved")
                self._listening.forget()
                continue
            if found := self._proved(heard):
                return found
            self._listening.forget(heard)  # Any that was worked meanwhile is asked about next.
            if len(heard) > 1 and not self._free_and_worked():
                return None
        self._console.say("sensors.nothing_heard")
        return None

    def _cannot_be_told_apart(self, heard: list[Candidate]) -> bool:
        """Whether several new motion sensors were heard that have only a serial number."""
        nameless = [c for c in heard if identity.is_nameless(c) and not self._is_anothers(c)]
        return self._kind == "motion" and len(nameless) > 1 and not self._agreeing(heard)

    def _free_and_worked(self) -> list[Candidate]:
        return [c for c in self._fitting(self._listening.worked) if not self._is_anothers(c)]

    def _listen(self) -> list[Candidate]:
        """On the way to a motion sensor others are set off, so that wait goes on for a while."""
        arrivals: list[float] = []  # When each motion sensor was first heard.

        def is_over() -> bool:
            for candidate in self._listening.worked:
                self._mention(candidate)
            locked = set(self._radio.locked) if self._radio else set()
            for address in sorted(locked - self._mentioned)[:MOST_LOCKED]:
                self._console.say("sensors.heard_locked", device=address)
            self._mentioned |= locked
            heard = self._fitting(self._listening.worked)
            if self._agreeing(heard):
                return True
            free = self._free_and_worked()
            if self._kind != "motion" or not free:
                return bool(free)
            if not arrivals:
                self._console.say("sensors.motion_is_unsure", seconds=WALK_S)
            arrivals.extend([time.monotonic()] * (len(free) - len(arrivals)))
            return time.monotonic() - arrivals[-1] > WALK_S

        self._mentioned.clear()
        with self._ignored() as wait:
            if self._console.wait(f"sensors.work.{self._kind}", is_over, label=self._label):
                time.sleep(SETTLE_S)
            heard = self._fitting(self._listening.worked)
            wait.was_heard = any(each.owner == self._name for each in heard)
        # Who walks to a room and back sets its own sensor off last of all for the first time.
        return heard[::-1] if self._kind == "motion" else heard

    def _proved(self, heard: list[Candidate]) -> Candidate | None:
        """The one that its name, a second action or the person's own word shows to be the sensor.

        To be heard first proves nothing: somebody may have opened another door just then.
        """
        agreeing = self._agreeing(heard)
        if len(agreeing) != 1 and len(heard) > 1:
            return self._pick(heard)
        found = (agreeing or heard)[0]
        may_be_a_neighbours = "bthome" in found.keys
        if found.owner or (agreeing and not may_be_a_neighbours):
            return found  # If it is another sensor's, the walk asks before it takes it away.
        if identity.is_nameless(found) and self._kind in ("contact", "button"):
            self._listening.forget(heard)
            # Another device ends the wait too, since the one that was heard may be a stray.
            self._console.wait(f"sensors.once_more.{self._kind}", self._free_and_worked)
            is_it = found.is_worked
        else:
            is_it = self._console.confirm(
                "sensors.is_it", False, device=found.label, label=self._label
            )
        return found if is_it else None

    def _mention(self, candidate: Candidate) -> None:
        if candidate.label in self._mentioned:
            return
        self._mentioned.add(candidate.label)
        console, device = self._console, candidate.label
        if identity.detects_something_else(candidate, self._sensor):
            danger = console.text_of(f"sensors.danger.{identity.danger_reported(candidate)}")
            console.say("sensors.heard_other_danger", device=device, danger=danger)
        elif self._is_anothers(candidate):
            console.say("sensors.heard_another", device=device, owner=candidate.owner)
        else:
            console.say("sensors.heard", device=device)

    def _from_list(self) -> Candidate | None:
        devices = sorted(self._fitting(self._listening.devices), key=lambda each: each.label)
        if not devices:
            self._console.say("sensors.nothing_heard")
        return self._pick(devices) if devices else None

    def _pick(self, candidates: list[Candidate]) -> Candidate | None:
        """Enter alone takes none of them, unless just one has the right name."""
        labels = {number: self._described(each) for number, each in enumerate(candidates)}
        labels[-1] = self._console.text_of("sensors.none_of_these")
        agreeing = [each for each in self._agreeing(candidates) if "bthome" not in each.keys]
        default = candidates.index(agreeing[0]) if len(agreeing) == 1 else -1
        number = self._console.choose("sensors.which", labels, default, label=self._label)
        return candidates[number] if number >= 0 else None

    def _described(self, candidate: Candidate) -> str:
        text = candidate.label
        if isinstance(candidate.value, float) and self._kind in ("climate", "current"):
            text += f" ({candidate.value:.1f} {'°C' if self._kind == 'climate' else 'A'})"
        if candidate.owner:
            return self._console.text_of("sensors.now_used_as", device=text, owner=candidate.owner)
        return text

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
        with self._ignored():  # The person has to shut it, or to let it fall silent.
            inverts = needs_inverting(self._console, found, sensor)
        if inverts is not None and inverts != sensor.invert:
            found.keys["invert"] = inverts or None
        return inverts is not None
