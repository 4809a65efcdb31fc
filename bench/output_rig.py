"""A home folder on its own Mosquitto, for the benchmarks of the output service."""

import contextlib
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.live import Listener, Mosquitto, Processes, free_port


@contextlib.contextmanager
def home(settings: str) -> Iterator[tuple[Path, Listener, Processes]]:
    """FOLDER in `settings` stands for the home folder."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        broker, processes = Mosquitto(folder), Processes(folder)
        try:
            ports = f"[mqtt]\nport = {broker.port}\n[page]\nport = {free_port()}\n"
            (folder / "home.toml").write_text(ports + settings.replace("FOLDER", scratch))
            listener = Listener(broker.port)
            # As on the evaluator's own connection.
            listener.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            yield folder, listener, processes
        finally:
            broker.kill()
            processes.end(show_logs=False)
