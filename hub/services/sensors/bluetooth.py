"""Keeps the Bluetooth radio listening for as long as the board has BTHome sensors."""

import threading
from collections.abc import Callable
from contextlib import closing
from functools import partial

from hub.home.problems import Mistake
from hub.home.sensors import Sensor
from hub.sources.bthome.radio import Radio
from hub.sources.bthome.sensors import BthomeSensors
from hub.sources.sample import SampleSink

RETRY_S = (1, 2, 5, 10, 30, 60)  # After each failure in a row. A start costs a Zero some seconds.
POLL_S = 0.5


class Bluetooth:
    """The board's BTHome sensors.

    A thread waits for the radio, and hands what it hears to the service's own thread by `post`.
    """

    def __init__(self, sink: SampleSink, post: Callable[[Callable[[], object]], object]) -> None:
        self._sensors = BthomeSensors(sink)
        self._post = post
        self._keys: dict[str, str] = {}
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()

    def follow(self, sensors: list[Sensor]) -> None:
        """Listen for those of `sensors` that have an address. With none, let go of the radio."""
        self._sensors.follow(sensors)
        self._keys = self._sensors.keys
        if self._sensors and not self._thread:
            self._stop = threading.Event()
            self._thread = threading.Thread(
                target=self._keep_listening, args=(self._stop,), name="bluetooth", daemon=True
            )
            self._thread.start()
        elif self._thread and not self._sensors:
            self._stop.set()
            self._thread.join(2 * POLL_S)
            self._thread = None

    def tend(self) -> None:
        self._sensors.tend()

    def _keep_listening(self, stop: threading.Event) -> None:
        """The thread's loop: listen, and start again after each failure."""
        failures = 0
        while not stop.is_set():
            radio = None
            keys = self._keys
            try:
                with closing(radio := Radio(keys)):
                    self._listen(radio, keys, stop)
            except Mistake as fault:
                failures = 0 if radio and radio.is_listening else failures + 1
                self._post(partial(self._sensors.radio_failed, str(fault)))
                stop.wait(RETRY_S[min(failures, len(RETRY_S) - 1)])

    def _listen(self, radio: Radio, keys: dict[str, str], stop: threading.Event) -> None:
        """Pass on what the radio hears. It has been given `keys`. Raises Mistake when it fails."""
        while not stop.is_set():
            if keys != self._keys:
                keys = self._keys
                radio.set_keys(keys)
            was_listening = radio.is_listening
            report = radio.poll(POLL_S)
            if radio.is_listening and not was_listening:
                self._post(self._sensors.radio_started)
            if report:
                self._post(partial(self._sensors.heard, report))
