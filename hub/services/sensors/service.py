"""The sensors service: drivers and other people's topics in, readings out."""

import logging
import time
from collections import deque
from functools import partial

from drivers.driver import Reading
from drivers.pi_board import PiBoard
from hub.core.inputs import Trouble
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake, quoted
from hub.home.sensors import MAIN_NODE, Sensor
from hub.home.sensors.on_topic import OnTopic
from hub.messages.codec import json_object, to_json
from hub.messages.phrase import phrase
from hub.messages.readings import SOURCE_CHANGED, read_readings
from hub.services import topics
from hub.services.bus import Bus, Message
from hub.services.lifetime import Lifetime
from hub.services.sensors.bluetooth import Bluetooth
from hub.services.sensors.sender import SampleSender
from hub.services.sensors.wired import Wired
from hub.services.watcher import Watcher
from hub.sources.other_sensors import OtherSensors
from hub.sources.sample import Sample, channel_of
from hub.store.last_good import home_in_force

log = logging.getLogger("nudgehub")
EVALUATOR_STATUS = topics.STATUS + "evaluator"
# `calibrate` names a sensor here, and for a while each measurement comes on MEASURE/NAME.
MEASURE = "nudgehub/internal/measure"
MEASURE_S = 10
EVALUATOR_WAIT_S = 5
MAX_HANDOVERS = 100
GIVE_UP_S = 600  # On a driver that is stuck.


def serve(folder: Folder, node: str = MAIN_NODE, *, simulate: bool = False) -> None:
    """Run one board's sensors service until the process is told to stop."""
    lifetime = Lifetime()
    service = SensorService(folder, node, simulate=simulate)
    try:
        lifetime.ready()
        while not lifetime.over:
            service.step()
            lifetime.progressed()
    finally:
        service.close()


class SensorService:
    """Publishes the readings of one board's sensors, wired, on Bluetooth or on others' topics.

    Everything here runs on the bus's thread; drivers reach it through `Bus.post`.
    """

    def __init__(self, folder: Folder, node: str, *, simulate: bool) -> None:
        self._folder = folder
        self._node = node
        self._simulation = None
        if simulate:
            from hub.services.sensors.simulation import Simulation

            self._simulation = Simulation(folder.state / "simulation.json")
            self._wired = Wired(
                self._simulation.board, self._on_driver_reading, self._simulation.plug_in
            )
            log.info("sensors: simulating; no real pin is read")
        else:
            self._wired = Wired(PiBoard(), self._on_driver_reading)
        self._edited = False
        self._watcher = Watcher(folder, self._note_edit, rules=False)
        self._home, self._home_text, _ = home_in_force(folder)
        self._sender = SampleSender(self._home.timezone)
        self._other_sensors = OtherSensors(self._sender, topics.READING)
        self._other_sensors.follow(self._sensors_here())
        self._other_sensors.note_gap()
        self._measure_until: dict[str, float] = {}  # By sensor.
        self._handovers: deque[bytes] = deque(maxlen=MAX_HANDOVERS)
        self._evaluator_online = False
        self._was_cut_off = False  # From the broker, since the bus was last ready.
        self._hold_until = 0.0  # Until then, samples wait for the evaluator to come online.
        self._tend_at = 0.0
        self._bus = self._connect()
        self._bluetooth = Bluetooth(self._sender, lambda work: self._bus.post(work))
        self._run_drivers()

    def step(self) -> None:
        """One round of the loop: take in readings and edits, and publish what is held."""
        self._bus.pump(1.0)
        now = time.monotonic()
        if not self._bus.connected:
            self._evaluator_online = False
            if self._bus.trouble is not None:
                self._was_cut_off = True
                self._other_sensors.note_gap()
        if self._edited or self._handovers:  # A handover may come before the watcher's news.
            self._reload()
        while self._handovers:
            try:
                self._take_over(self._handovers.popleft())
            except Mistake as mistake:
                self._bus.refuse(topics.HANDOVER, str(mistake))
        if now >= self._tend_at:
            self._tend_at = now + 1
            self._tend(now)
        may_send = self._evaluator_online or now >= self._hold_until
        if self._sender.holding and self._bus.ready and may_send:
            self._sender.send(self._bus)
        if self._bus.ready and self._evaluator_online:
            for name in self._other_sensors.self_tests.take():
                news = Trouble("detector_tested", phrase("notice.detector_tested", name=name))
                self._bus.publish(topics.TROUBLE, to_json(news))

    def close(self) -> None:
        """Publish the last readings, stop the drivers, and leave the broker."""
        self._watcher.close()
        if self._bus.ready:
            self._bus.pump(0)
            self._sender.send(self._bus)
            if self._simulation:
                self._bus.publish(topics.SIMULATING, b"", retain=True)
        if self._simulation:
            self._simulation.save()
        self._wired.follow([])
        self._bluetooth.follow([])
        self._bus.close()

    def _sensors_here(self) -> list[Sensor]:
        """The sensors that home.toml puts on this board."""
        return [sensor for sensor in self._home.sensors.values() if sensor.node == self._node]

    def _run_drivers(self) -> None:
        """Read the pins and the radio for the sensors on this board. A simulation has no radio."""
        sensors = self._sensors_here()
        self._wired.follow([sensor for sensor in sensors if sensor.wired])
        self._bluetooth.follow([] if self._simulation else sensors)

    def _subscriptions(self) -> list[str]:
        """The service's own topics, and those on which other people's sensors publish."""
        own = [EVALUATOR_STATUS, MEASURE, topics.HANDOVER]
        if self._simulation:
            own.append(topics.SIMULATE)
        return [*own, *self._other_sensors.subscriptions]

    def _connect(self) -> Bus:
        """Make a bus for the broker in home.toml."""
        name = topics.service_name("sensors", self._node)
        bus = Bus(self._home.mqtt, self._subscriptions(), self._on_message, service=name)
        bus.on_ready = self._on_ready
        return bus

    def _on_ready(self) -> None:
        """After each connection, publish again all that the broker should retain for us."""
        if self._was_cut_off:
            # A broker that has just started keeps nothing for an evaluator that is not back yet.
            self._hold_until = time.monotonic() + EVALUATOR_WAIT_S
            self._was_cut_off = False
        for topic, mistake in self._other_sensors.catch_up():
            self._bus.refuse(topic, str(mistake))
        self._sender.repeat()
        if self._simulation or self._node == MAIN_NODE:
            flag = {"simulated": True} if self._simulation else b""
            self._bus.publish(topics.SIMULATING, flag, retain=True)

    def _tend(self, now: float) -> None:
        """The chores of each second. Raises Mistake, to end the service, if a driver is stuck."""
        self._other_sensors.tend()
        self._bluetooth.tend()
        if self._simulation:
            self._simulation.save()
        for name, until in list(self._measure_until.items()):
            if now > until:
                del self._measure_until[name]
                if runner := self._wired.runners.get(name):
                    runner.tap = None
        if self._wired.tend() > GIVE_UP_S:
            raise Mistake("sensors: a driver is stuck in the kernel. Stopping, to be started anew.")

    def _note_edit(self) -> None:
        """Called from the watcher's thread when home.toml has been saved."""
        self._edited = True

    def _reload(self) -> None:
        """Take up home.toml, if it has changed."""
        self._edited = False
        # The evaluator reports the file's mistakes.
        home, text, _ = home_in_force(self._folder, self._home_text)
        if text == self._home_text:
            return
        before = self._home
        self._home = home
        self._home_text = text
        self._sender.zone = home.timezone
        self._retire_channels(before)
        self._other_sensors.follow(self._sensors_here())
        if home.mqtt == before.mqtt:
            self._bus.resubscribe(self._subscriptions())
        else:
            self._change_broker()
        self._run_drivers()
        log.info("sensors: home.toml reloaded")

    def _change_broker(self) -> None:
        """Leave the old broker for the one that home.toml now names."""
        old_bus = self._bus
        self._bus = self._connect()
        old_bus.close()
        for runner in self._wired.runners.values():
            runner.report_anew()  # A reading may have been on its way to the old bus.

    def _retire_channels(self, before: Home) -> None:
        """After an edit, leave no last value standing for a sensor that we no longer read."""
        for channel in list(self._sender.latest):
            old = _sensor_of(channel, before)
            new = _sensor_of(channel, self._home)
            if not old or not new or new.kind != old.kind:
                self._sender.forget(channel)
                self._bus.publish(topics.READING + channel, b"", retain=True)
            elif new.node != self._node:
                self._sender.forget(channel)
            elif _device_of(new) != _device_of(old) or (old.wired and not new.wired):
                notes = {"reason": SOURCE_CHANGED}
                if old.served:
                    self._sender.add(Sample(channel, None, time.monotonic(), notes))
                if not new.served:
                    self._sender.latest.pop(channel)  # From now on it is another tool's to publish.

    def _take_over(self, payload: bytes) -> None:
        """Start a sensor from the value that setup has heard, unless it has reported by itself.

        A switch can only start at rest, so a handover is never an opening, a press or an alarm.
        """
        name = str(json_object(payload).get("channel"))
        sensor, last = _sensor_of(name, self._home), self._sender.latest.get(name)
        if sensor not in self._sensors_here() or (last and last.value is not None):
            return
        for reading in read_readings(name, bytes(payload), False, self._home):
            if reading.value is not None and reading.value is not True:
                self._sender.add(Sample(name, reading.value, time.monotonic(), {}))

    def _on_driver_reading(self, sensor: Sensor, reading: Reading, changed: bool) -> None:
        """Pass a reading from a driver's thread to the bus's thread, as a sample."""
        press = sensor.kind == "button" and reading.value is True
        channel = channel_of(sensor, reading.part)
        sample = Sample(
            channel, reading.value, reading.at, reading.notes, press=press, watched=True
        )
        self._bus.post(partial(self._hold_sample, sample, changed))

    def _hold_sample(self, sample: Sample, changed: bool) -> None:
        """Queue a driver's sample for publishing."""
        if sample.channel in self._home.channels:  # It may have been removed meanwhile.
            self._sender.add(sample, changed=changed)

    def _on_message(self, message: Message) -> None:
        """Handle the evaluator's status, another tool's sensor, or a request of our own tools."""
        topic, payload = message.topic, message.payload
        if topic == EVALUATOR_STATUS:
            self._evaluator_online = payload == b"online"
        elif topic == topics.HANDOVER:
            if not message.retain:
                self._handovers.append(payload)
        elif topic not in (topics.SIMULATE, MEASURE):
            self._other_sensors.heard(topic, payload, retained=message.retain)
        elif not message.retain:
            request = json_object(payload)
            if topic == MEASURE:
                self._start_measuring(str(request.get("sensor")))
            else:
                self._simulate(str(request.get("sensor")), request.get("value"))

    def _start_measuring(self, name: str) -> None:
        """For `nudgehub calibrate`: publish each raw measurement of a sensor for MEASURE_S."""

        def pass_on(reading: Reading) -> None:
            payload = {"value": reading.value, **reading.notes}
            self._bus.post(lambda: self._bus.publish(f"{MEASURE}/{name}", payload, qos=0))

        if runner := self._wired.runners.get(name):
            self._measure_until[name] = time.monotonic() + MEASURE_S
            runner.tap = pass_on
            runner.driver.poll_now.set()

    def _simulate(self, name: str, value: object) -> None:
        """Make the simulated channel `name` read `value`. Raises Mistake if it cannot."""
        channel = self._home.channels.get(name)
        if not channel or not channel.sensor or not self._simulation:
            raise Mistake(f"there is no sensor {quoted(name)}")
        limit = 1000 if channel.sensor.wired else 1e6
        if not isinstance(value, int | float) or not abs(value) <= limit:
            raise Mistake(f"{quoted(value)} cannot be simulated")
        sensor = channel.sensor
        if runner := self._wired.runners.get(sensor.name):
            _, _, part = name.partition(".")
            self._simulation.set(sensor.name, runner.driver, part, value)
        elif sensor.node == self._node:
            press = sensor.kind == "button" and bool(value)
            reading = float(value) if channel.numeric else bool(value)
            self._sender.add(Sample(name, reading, time.monotonic(), {}, press=press))


def _device_of(sensor: Sensor) -> tuple[object, ...]:
    """What tells one device from another. Two inputs of one device differ only by their path."""
    return sensor.pin, sensor.topic, sensor.bthome, isinstance(sensor, OnTopic) and sensor.path


def _sensor_of(channel_name: str, home: Home) -> Sensor | None:
    """The sensor that a channel belongs to, if the home has such a channel and it has a sensor."""
    channel = home.channels.get(channel_name)
    return channel.sensor if channel else None
