"""DHT11 and DHT22. Adafruit's library can hang or spin, so it runs in a process we can kill."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from typing import Any, NamedTuple

from drivers.driver import Board, Driver, Fault, Misread, Reading

REST_S = 15.0  # Read more often, the sensor warms itself.
ANSWER_S = 20.0  # The first answer waits for the library's import, which is slow on a Zero.
RANGES = {"dht11": (-20, 60), "dht22": (-40, 80)}
WOBBLE = {"temperature": 0.15, "humidity": 0.95}


class Climate(NamedTuple):
    temperature: float
    humidity: float

    def near(self, other: "Climate") -> bool:
        return (
            abs(self.temperature - other.temperature) <= 2
            and abs(self.humidity - other.humidity) <= 10
        )


class SpikeFilter:
    """A wrong frame can pass the checksum, so a jump counts only once three frames agree on it."""

    def __init__(self) -> None:
        self.believed: Climate | None = None
        self._doubted: list[Climate] = []

    def believes(self, climate: Climate) -> bool:
        if not (self.believed and climate.near(self.believed)):
            agrees = self._doubted and climate.near(self._doubted[-1])
            self._doubted = [*self._doubted, climate] if agrees else [climate]
            if len(self._doubted) < (3 if self.believed else 2):
                return False
        self.believed, self._doubted = climate, []
        return True


class Dht(Driver):
    parts = Climate._fields
    patience_s = 45.0

    def __init__(self, board: Board, pin: int, model: str = "dht22") -> None:
        super().__init__()
        self.pin, self.model, self._board = pin, model, board
        self.process: subprocess.Popen[bytes] | None = None
        self._filter = SpikeFilter()
        self._first = True

    def open(self) -> None:
        self._filter, self._first = SpikeFilter(), True

    def read(self) -> list[Reading]:
        self.rest_s = self._board.dht_retry_s
        climate = self._measure()
        first, self._first = self._first, False
        if not self._filter.believes(climate):
            if first:
                return []
            raise Misread("its values keep jumping. Check its power and its pull-up resistor.")
        self.rest_s = REST_S
        now = time.monotonic()
        return [Reading(value, now, part) for part, value in climate._asdict().items()]

    def differs(self, before: Reading, after: Reading) -> bool:
        return abs((after.value or 0) - (before.value or 0)) > WOBBLE[after.part]

    def close(self) -> None:
        process, self.process = self.process, None
        if process is None:
            return
        # The whole group, for the library's helper. Asked first, it frees its message queue.
        for ending in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(OSError):
                os.killpg(process.pid, ending)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)
        for pipe in filter(None, (process.stdin, process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()

    def _measure(self) -> Climate:
        answer = self._ask()
        if "fault" in answer:
            raise Fault(answer["fault"])
        advice = f"Check its wiring, and that it is a {self.model.upper()} (the key is model)."
        if "misread" in answer:
            raise Misread(f"GPIO{self.pin} gives no good reading ({answer['misread']}). {advice}")
        climate = Climate(answer["temperature"], answer["humidity"])
        coldest, hottest = RANGES[self.model]
        # A line stuck low decodes as 0 %, and a DHT22 read as a DHT11 as 3 % at most.
        driest = 4 if self.model == "dht11" else 0.1
        if not (coldest <= climate.temperature <= hottest and driest <= climate.humidity <= 100):
            values = f"{climate.temperature:g} °C, {climate.humidity:g} %"
            raise Misread(f"GPIO{self.pin} gives impossible values ({values}). {advice}")
        return climate

    def _ask(self) -> dict[str, Any]:
        process = self.process = self.process or subprocess.Popen(
            [sys.executable, "-P", "-m", self._board.dht_program, self.model, str(self.pin)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd="/",
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError, ValueError):
            process.stdin.write(self._board.dht_request(self.pin).encode() + b"\n")
            if select.select([process.stdout], [], [], ANSWER_S)[0]:
                return dict(json.loads(process.stdout.read(4096)))
        self.close()
        raise Misread(f"the reader of GPIO{self.pin} keeps hanging or dying. Check the wiring.")
