"""The wired sensors of one board: a driver for each, kept running."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from drivers.clamp import Clamp
from drivers.converters import CONVERTERS, Ads1115
from drivers.dht import Dht
from drivers.driver import Board, Driver, Fault, Reading
from drivers.pi_board import PiBoard
from drivers.runner import Runner
from drivers.switch import DEBOUNCE_MS, MOTION_WARM_UP_S, Switch
from hub.home.model import Home
from hub.home.sensors import DEFAULT_ON_ABOVE, HEARTBEAT_S, MAIN_NODE, Sensor
from hub.home.sensors.climate import ClimateSensor
from hub.home.sensors.current import CurrentSensor
from hub.home.sensors.on_pin import OnOff, OnPin

HUNG_S = 90
OnReading = Callable[[Sensor, Reading, bool], object]  # The bool is whether the value changed.
# The names under which lgpio and the DHT library hold pins.
_OUR_PIN_USERS = ("lg", "libgpiod_pulsein", "adafruit_blinka")


def driver_for(sensor: Sensor, board: Board) -> Driver:
    """Make the driver that reads a wired sensor on this board."""
    if isinstance(sensor, CurrentSensor) and sensor.adc:
        return Clamp(
            CONVERTERS[sensor.adc](board, sensor.adc_address, sensor.channel),
            sensor.amps_per_volt,
            noise_floor=sensor.noise_floor,
            on_above=DEFAULT_ON_ABOVE if sensor.on_above is None else sensor.on_above,
        )
    assert sensor.pin is not None
    if isinstance(sensor, ClimateSensor):
        return Dht(board, sensor.pin, sensor.model)
    assert isinstance(sensor, OnOff)
    usual_ms = DEBOUNCE_MS.get(sensor.kind, DEBOUNCE_MS["contact"])
    debounce_ms = usual_ms if sensor.debounce_ms is None else sensor.debounce_ms
    true_when_high = sensor.kind in ("contact", "motion")
    if sensor.invert:
        true_when_high = not true_when_high
    return Switch(
        board,
        sensor.pin,
        chip=sensor.gpio_chip,
        pull=sensor.resistor,
        true_when_high=true_when_high,
        debounce_s=debounce_ms / 1000,
        momentary=sensor.kind == "button",
        warm_up_s=MOTION_WARM_UP_S if sensor.kind == "motion" else 0,
    )


def _wiring_only(sensor: Sensor) -> Sensor:
    """The sensor without the settings that make no difference to its driver."""
    unnamed = replace(sensor, aliases=(), display_name=None)
    return replace(unnamed, room=None, role=None, stale_after=None, appliance=None)


class Wired:
    """Runs a driver for each wired sensor.

    `report` is called with each reading, from the driver's thread. `plug_in` is shown each driver
    before it starts.
    """

    def __init__(
        self,
        board: Board,
        report: OnReading,
        plug_in: Callable[[Sensor, Driver], None] | None = None,
    ) -> None:
        self.runners: dict[str, Runner] = {}
        self._board = board
        self._report = report
        self._plug_in = plug_in
        self._sensors: dict[str, Sensor] = {}
        self._hung: set[str] = set()

    def follow(self, sensors: list[Sensor]) -> None:
        """Run drivers for exactly these sensors.

        Only a sensor whose wiring changed is opened anew, so the rest miss nothing.
        """
        wanted = {sensor.name: _wiring_only(sensor) for sensor in sensors}
        gone = [name for name, sensor in self._sensors.items() if wanted.get(name) != sensor]
        ending = [self.runners.pop(name) for name in gone]
        for runner in ending:
            runner.stop()
        deadline = time.monotonic() + 3
        for runner in ending:  # Two sensors may have swapped pins.
            runner.join(max(0.0, deadline - time.monotonic()))
        self._sensors = wanted
        for name, sensor in wanted.items():
            if name not in self.runners:
                self._start(sensor)

    def tend(self) -> float:
        """Report each sensor whose driver hangs as unknown. Returns the longest silence, in s."""
        hung = {name for name, runner in self.runners.items() if runner.silent_s > HUNG_S}
        for name in hung - self._hung:
            runner = self.runners[name]
            runner.report_anew()
            notes = {"reason": "its driver has stopped answering. Check its wiring."}
            for part in runner.driver.parts:
                unknown = Reading(None, time.monotonic(), part, notes)
                self._report(self._sensors[name], unknown, True)
        self._hung = hung
        return max((runner.silent_s for runner in self.runners.values()), default=0.0)

    def _start(self, sensor: Sensor) -> None:
        """Start a sensor's driver in a thread. Once it is replaced, its readings are ignored."""

        def report(reading: Reading, changed: bool) -> None:
            if self.runners.get(sensor.name) is runner:
                self._report(sensor, reading, changed)

        driver = driver_for(sensor, self._board)
        if self._plug_in:
            self._plug_in(sensor, driver)
        runner = self.runners[sensor.name] = Runner(driver, report, HEARTBEAT_S)
        runner.start()


class WiringProbe(NamedTuple):
    sensor: str
    ok: bool
    text: str


def probe_wiring(
    home: Home, node: str = MAIN_NODE, board: PiBoard | None = None
) -> list[WiringProbe]:
    """Check that each wired sensor's pin or bus can be reached.

    This claims no pin, so the hub may be running.
    """
    board = board or PiBoard()
    findings = []
    for sensor in home.sensors.values():
        if sensor.wired and sensor.node == node:
            try:
                findings.append(WiringProbe(sensor.name, True, _probe(sensor, board)))
            except (Fault, OSError) as fault:
                findings.append(WiringProbe(sensor.name, False, str(fault)))
    return findings


def _probe(sensor: Sensor, board: PiBoard) -> str:
    """Check one sensor's pin or bus, and describe what was found. Raises Fault or OSError."""
    if isinstance(sensor, CurrentSensor) and sensor.adc == "ads1115":
        converter = Ads1115(board, sensor.adc_address, sensor.channel)
        try:
            converter.open()
        finally:
            converter.close()
        return f"an ADS1115 answers at {sensor.adc_address:#x}"
    if isinstance(sensor, CurrentSensor):
        board.check_spi(sensor.adc_address)
        return f"SPI is on, with CE{sensor.adc_address}"
    assert isinstance(sensor, OnPin) and sensor.pin is not None
    chip = board.find_chip(sensor.gpio_chip)
    if sensor.pin >= chip.lines:
        raise Fault(f"{chip.label} has no GPIO{sensor.pin}. Pick a pin below {chip.lines}.")
    user = board.user_of(chip, sensor.pin)
    if user and not user.lower().startswith(_OUR_PIN_USERS):
        raise Fault(f"GPIO{sensor.pin} is held by {user}. Switch that off, or pick another pin.")
    return f"GPIO{sensor.pin} is on gpiochip{chip.number} ({chip.label})"
