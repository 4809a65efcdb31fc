"""The benchmarks' house as a running appliance: Mosquitto and three services, on mock pins."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.house import write_house
from hub.home.values import read_value
from hub.services import topics
from hub.store.last_good import load_home
from tests.live import Listener, Mosquitto, Processes, eventually, free_port

SERVICES = ("sensors", "evaluator", "output")


class Appliance:
    def __init__(self, root: Path, broker: Mosquitto, processes: Processes) -> None:
        self.root = root
        self.folder = write_house(root, broker.port, free_port(), wired=True)
        self.home = load_home(self.folder)
        self.listener = Listener(broker.port)
        self._processes = processes
        self.running = {"mosquitto": broker.process}
        for name in SERVICES:
            self.start(name)
        eventually(lambda: self.listener.heard(topics.STATUS).count("online") == 3, "the start", 90)
        self.listener.client.unsubscribe("#")

    @property
    def pids(self) -> dict[str, int]:
        return {name: process.pid for name, process in self.running.items()}

    def start(self, service: str) -> None:
        self.running[service] = self._processes.start(self.root, "run", service, "--simulate")

    def sense(self, name: str, word: str) -> None:
        """Move a mock pin, or have the sensors service send a reading for a sensor with no pin."""
        value = read_value(self.home.channels[name], word)
        self.listener.publish(topics.SIMULATE, {"sensor": name, "value": value})


@contextlib.contextmanager
def appliance() -> Iterator[Appliance]:
    with tempfile.TemporaryDirectory(dir="build") as scratch:
        root = Path(scratch).absolute()
        broker, processes = Mosquitto(root), Processes(root)
        try:
            yield Appliance(root, broker, processes)
        finally:
            processes.end(show_logs=False)
            broker.kill()
