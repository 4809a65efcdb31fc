"""A home with its hub running, and the ways in which a person asks something of it."""

import json
import os
import resource
import shutil
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from bench.usage import usage
from hub.home.folder import Folder
from hub.services import topics
from hub.store.last_good import load_home
from tests.live import Listener, Mosquitto, Processes, eventually, free_port, nudgehub

IDLE_CPU_S = 0.002


class LiveHome:
    def __init__(self, root: Path, scratch: Path, listener: Listener, page_port: int) -> None:
        self.root = root
        self.scratch = scratch
        self.services = Processes(scratch)
        self._listener = listener
        self._page_port = page_port

    def start(self) -> None:
        for service in ("evaluator", "output"):
            self.services.start(self.root, "run", service)
        eventually(lambda: self._listener.heard(topics.STATUS).count("online") == 2, "the hub", 120)
        eventually(self._page_is_up, "the page")

    def stop(self) -> None:
        self.services.end(show_logs=False)
        self.services.started.clear()

    def cpu_s(self) -> float:
        """The processor time of the hub's services, and of every command that has ended."""
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
        services = [service.pid for service in self.services.started]
        in_services_s = usage(*services).cpu_s + sum(map(_ended_children_s, services))
        return ended.ru_utime + ended.ru_stime + in_services_s

    def wait_until_idle(self) -> None:
        """Let the hub finish whatever it does after it has started or answered."""
        before_s = -1.0
        while (now_s := self.cpu_s()) - before_s > IDLE_CPU_S:
            before_s = now_s
            time.sleep(0.1)

    def command(self, *words: object, **options: Any) -> None:
        """Run a command. It may say no, as `done` does when nothing is open, but not crash."""
        done = nudgehub(self.root, *words, cwd=self.scratch, **options)
        assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr

    def post(self, route: str, **body: object) -> Any:
        return json.loads(self._request("POST", route, json.dumps(body)))

    def get(self, route: str) -> None:
        self._request("GET", route, None)

    def open_stream(self) -> None:
        """Open the page's stream of events, as far as its first picture of the house."""
        page = HTTPConnection("127.0.0.1", self._page_port, timeout=120)
        page.request("GET", "/events")
        assert b"event: board\n" in page.getresponse()
        page.close()

    def chat(self, text: str) -> None:
        """Type the first turn of a new conversation into the page."""
        self.post("/chat", session=os.urandom(4).hex(), text=text)

    def speak(self, text: str) -> None:
        """Send recognised words to the assistant as the listener does, and wait for the answer."""
        token = os.urandom(4).hex()
        asked = {"do": "chat", "text": text, "session": token, "by": "voice", "reply": token}
        self._listener.publish(topics.COMMAND, asked)
        eventually(lambda: self._listener.heard(topics.REPLY + token), "an answer", 120)

    def _request(self, method: str, route: str, body: str | None) -> bytes:
        page = HTTPConnection("127.0.0.1", self._page_port, timeout=120)
        page.request(method, route, body, {"Content-Type": "application/json"})
        response = page.getresponse()
        content = response.read()
        page.close()
        assert response.status == 200, f"{route}: {content!r}"
        return content

    def _page_is_up(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._page_port)) == 0


def _ended_children_s(pid: int) -> float:
    """The processor time of a process's children that have ended, such as a speech engine."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def running_copy(original: Path) -> Iterator[LiveHome]:
    """A copy of a home, with a broker of its own, its evaluator and its output service."""
    with tempfile.TemporaryDirectory(dir="build") as name:
        scratch = Path(name).absolute()
        folder = Folder.at(shutil.copytree(original, scratch / "home"))
        home, broker, page_port = load_home(folder), Mosquitto(scratch), free_port()
        settings = folder.settings.read_text()
        settings = settings.replace(f"port = {home.mqtt.port}", f"port = {broker.port}")
        folder.settings.write_text(
            settings.replace(f"port = {home.page.port}", f"port = {page_port}")
        )
        listener = Listener(broker.port)
        live = LiveHome(folder.root, scratch, listener, page_port)
        try:
            live.start()
            yield live
        finally:
            live.stop()
            listener.close()
            broker.kill()
