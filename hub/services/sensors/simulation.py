"""Plays the house for `--simulate`: holds mock pins, and puts waves on mock converters."""

import logging
import queue
import threading
import time
from pathlib import Path
from typing import Any

from drivers.clamp import Clamp
from drivers.dht import Dht
from drivers.driver import Driver
from drivers.mock_board import MockBoard, mains
from drivers.mock_dht import frame
from drivers.switch import Switch
from hub.home.problems import Mistake
from hub.home.sensors import Sensor
from hub.home.versioned_file import VersionedFile

log = logging.getLogger("nudgehub")
AT_REST = {"temperature": 21.0, "humidity": 45.0}


class Simulation:
    """A simulated house on a mock board.

    `path` keeps its state, so a door that was left open is still open after a restart.
    """

    def __init__(self, path: Path) -> None:
        self.board = MockBoard()
        # Nothing real is lost with it, so a file that cannot be used means a house at rest.
        self._file = VersionedFile(path, version=1, version_key="version", is_cache=True)
        self._values = self._file.read(_stored_values) or {}  # By sensor and part.
        self._saved = dict(self._values)
        self._sensors_to_save: set[str] = set()
        self._switch_moves: queue.Queue[tuple[Switch, bool]] = queue.Queue(1000)
        threading.Thread(target=self._move_switches, name="simulation", daemon=True).start()

    def plug_in(self, sensor: Sensor, driver: Driver) -> None:
        """Give a new driver its first value: at rest, or as before a restart or an edit."""
        if sensor.kind not in ("motion", "button"):  # Nobody would be there to end a movement.
            self._sensors_to_save.add(sensor.name)
        value = self._values.get((sensor.name, ""), 0.0)
        if isinstance(driver, Switch):
            self._hold_pin(driver, bool(value) and not driver.momentary)
        else:
            self.set(sensor.name, driver, "", value)

    def set(self, name: str, driver: Driver, part: str, value: float) -> None:
        """Drive the mock hardware so that a sensor's driver reads `value`.

        `part` picks a climate sensor's temperature or humidity, and is empty for other sensors.
        """
        self._values[name, part] = value
        if isinstance(driver, Switch):
            self._queue_switch_moves(driver, bool(value))
        elif isinstance(driver, Clamp):
            place = (driver.converter.address, driver.converter.channel)
            with self.board.sampling:
                self.board.waves[place] = mains(value / driver.amps_per_volt)
            driver.poll_now.set()
        elif isinstance(driver, Dht):
            climate = (self._values.get((name, each), AT_REST[each]) for each in driver.parts)
            self.board.frames[driver.pin] = frame(driver.model, *climate)
            driver.poll_now.set()

    def save(self) -> None:
        """Write the house's state to its file, if it has changed."""
        values = {
            (name, part): value
            for (name, part), value in self._values.items()
            if name in self._sensors_to_save
        }
        if values != self._saved:
            self._saved = values
            rows = [[name, part, value] for (name, part), value in values.items()]
            try:
                self._file.write({"values": rows})
            except OSError as error:
                log.warning("sensors: the simulated house could not be saved: %s", error)

    def _queue_switch_moves(self, switch: Switch, value: bool) -> None:
        """Have a switch take a value. A button is pressed and let go, and ignores False."""
        if not switch.momentary:
            moves = [value]
        elif value:
            moves = [True, False]
        else:
            moves = []
        if self._switch_moves.qsize() + len(moves) > self._switch_moves.maxsize:
            raise Mistake("too many simulated changes are waiting")
        for move in moves:
            self._switch_moves.put((switch, move))

    def _move_switches(self) -> None:
        """The thread's loop: carry out the queued moves of switches, one after another."""
        while True:
            switch, value = self._switch_moves.get()
            self._hold_pin(switch, value)
            time.sleep(switch.debounce_s + 0.01)  # Any quicker, and it would count as a bounce.

    def _hold_pin(self, switch: Switch, value: bool) -> None:
        """Hold a switch's mock pin at the level that its driver reads as `value`."""
        self.board.pins(switch.chip).pin(switch.pin).hold(value == switch.true_when_high)


def _stored_values(stored: dict[str, Any]) -> dict[tuple[str, str], float]:
    """The values in simulation.json, by sensor and part."""
    return {(name, part): float(value) for name, part, value in stored["values"]}
