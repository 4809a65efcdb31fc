"""Plays the house for `--simulate`: holds mock pins, and puts waves on mock converters."""

import queue
import threading
import time

from drivers.clamp import Clamp
from drivers.dht import Dht
from drivers.driver import Driver
from drivers.mock_board import MockBoard, mains
from drivers.mock_dht import frame
from drivers.switch import Switch
from hub.home.problems import Mistake
from hub.home.sensors import Sensor

AT_REST = {"temperature": 21.0, "humidity": 45.0}


class Simulation:
    def __init__(self) -> None:
        self.board = MockBoard()
        self._values: dict[tuple[str, str], float] = {}
        self._moves: queue.Queue[tuple[Switch, bool]] = queue.Queue(1000)
        threading.Thread(target=self._move_switches, name="simulation", daemon=True).start()

    def plug_in(self, sensor: Sensor, driver: Driver) -> None:
        """A sensor starts at rest, or as it was before its wiring was edited."""
        value = self._values.get((sensor.name, ""), 0.0)
        if isinstance(driver, Switch):
            self._hold(driver, bool(value) and not driver.momentary)
        else:
            self.set(sensor.name, driver, "", value)

    def set(self, name: str, driver: Driver, part: str, value: float) -> None:
        self._values[name, part] = value
        if isinstance(driver, Switch):
            levels = ([True, False] if value else []) if driver.momentary else [bool(value)]
            if self._moves.qsize() + len(levels) > self._moves.maxsize:
                raise Mistake("too many simulated changes are waiting")
            for level in levels:
                self._moves.put((driver, level))
        elif isinstance(driver, Clamp):
            place = (driver.converter.address, driver.converter.channel)
            with self.board.sampling:
                self.board.waves[place] = mains(value / driver.amps_per_volt)
            driver.stir.set()
        elif isinstance(driver, Dht):
            climate = (self._values.get((name, each), AT_REST[each]) for each in driver.parts)
            self.board.frames[driver.pin] = frame(driver.model, *climate)
            driver.stir.set()

    def _move_switches(self) -> None:
        while True:
            switch, value = self._moves.get()
            self._hold(switch, value)
            time.sleep(switch.debounce_s + 0.01)  # Any quicker, and it would count as a bounce.

    def _hold(self, switch: Switch, value: bool) -> None:
        self.board.pins(switch.chip).pin(switch.pin).hold(value == switch.true_when_high)
