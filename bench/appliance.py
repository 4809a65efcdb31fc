"""The benchmarks' house as a running appliance: Mosquitto and three services, on mock pins."""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.house import write_house
from hub.home.values import read_value
from hub.services import topics
from hub.services.supervisor import ENVIRONMENT
from hub.store.last_good import load_home
from tests.live import Listener, Mosquitto, Processes, eventually, free_port

SERVICES = ("sensors", "evaluator", "output")


class Appliance:
    def __init__(self, root: Path, broker: Mosquitto, processes: Processes) -> None:
        self.root = root
        self.folder = write_house(root, broker.port, free_port(), wired=True)
        # A start is soon followed by a backup, which is no part of a usual ten minutes.
        self.folder.write_settings("nightly_backup = false\n" + self.folder.settings.read_text())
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
        words = ("run", service, "--simulate")
        self.running[service] = self._processes.start(self.root, *words, env=ENVIRONMENT)

    def restart(self, service: str) -> None:
        """Kill a service if it runs, start it, and wait until it says that it is online."""
        if old := self.running.get(service):
            old.kill()
            old.wait()
        self.start(service)
        self.listener.messages.clear()
        self.listener.client.subscribe(topics.STATUS + service)
        time.sleep(0.1)  # For the broker to send the old one's will.
        heard = partial(self.listener.heard, topics.STATUS + service)
        eventually(lambda: heard()[-1:] == ["online"], service, 90)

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
