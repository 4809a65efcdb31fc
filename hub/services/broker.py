"""A throw-away broker on loopback, for a laptop: Mosquitto if it is installed, else amqtt."""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hub.home.model import Broker as BrokerSettings
from hub.home.problems import Mistake

LOOPBACK = "127.0.0.1"
DAEMON_PLACES = ("/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin")  # Often not on PATH.
START_S = 30
PR_SET_PDEATHSIG = 1


def free_ports(count: int) -> list[int]:
    """Find this many different TCP ports that are free on loopback."""
    with ExitStack() as probes:
        bound = [probes.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in bound]


def is_listening(port: int) -> bool:
    """Whether a server accepts connections on this port of loopback."""
    with socket.socket() as probe:
        probe.settimeout(2)
        return probe.connect_ex((LOOPBACK, port)) == 0


def is_ours_to_start(wanted: BrokerSettings) -> bool:
    """Whether it is a local broker with no login or TLS, and nothing answers on its port."""
    is_plain = wanted.host in (LOOPBACK, "localhost") and not (wanted.username or wanted.tls)
    return is_plain and not is_listening(wanted.port)


@contextmanager
def broker_if_none_answers(wanted: BrokerSettings) -> Iterator[None]:
    """Run the home's broker, if home.toml says so. Otherwise its port is left for its owner."""
    if not (wanted.start_broker and is_ours_to_start(wanted)):
        yield
        return
    with tempfile.TemporaryDirectory() as scratch, own_broker(wanted.port, Path(scratch)) as name:
        log = logging.getLogger("nudgehub")
        log.info("No broker answered on port %s, so the hub has started %s.", wanted.port, name)
        yield


@contextmanager
def own_broker(port: int, scratch: Path, *, embedded: bool = False) -> Iterator[str]:
    """Run a broker on `port` for the length of a `with`. Yields its name once it listens."""
    places = os.pathsep.join([os.environ.get("PATH", ""), *DAEMON_PLACES])
    program = None if embedded else shutil.which("mosquitto", path=places)
    if program:
        with _mosquitto(program, port, scratch) as listening:
            if listening:  # AppArmor may keep it from reading settings outside /etc.
                yield "Mosquitto"
                return
    _start_amqtt(port)
    yield "the embedded broker"


@contextmanager
def _mosquitto(program: str, port: int, scratch: Path) -> Iterator[bool]:
    """Run Mosquitto for the length of a `with`. Yields whether it started."""
    settings = scratch / "mosquitto.conf"
    # Changing user, as it does when root starts it, would undo `end_with_parent`.
    keep_user = "user root\n" if os.geteuid() == 0 else ""
    settings.write_text(
        f"listener {port} {LOOPBACK}\nallow_anonymous true\nset_tcp_nodelay true\n{keep_user}"
    )
    process = subprocess.Popen(
        [program, "-c", str(settings)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C must not end it before the services have signed off.
        preexec_fn=end_with_parent if sys.platform == "linux" else None,
    )
    try:
        deadline = time.monotonic() + START_S
        while process.poll() is None and not is_listening(port) and time.monotonic() < deadline:
            time.sleep(0.02)
        yield process.poll() is None
    finally:
        process.kill()  # It has nothing to save.
        process.wait()


def end_with_parent() -> None:
    """In a child process: have Linux kill it when its parent ends."""
    import ctypes

    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _start_amqtt(port: int) -> None:
    """Start the embedded broker, in a thread of this process so that it cannot outlive us."""
    import asyncio

    from amqtt.broker import Broker

    for name in ("amqtt", "transitions", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    settings = {
        "listeners": {"default": {"type": "tcp", "bind": f"{LOOPBACK}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    started_or_failed = threading.Event()
    failures: list[Exception] = []

    async def serve() -> None:
        try:
            broker = Broker(settings)
            await broker.start()
        except Exception as error:
            failures.append(error)
        started_or_failed.set()
        if not failures:
            await asyncio.Event().wait()

    threading.Thread(target=asyncio.run, args=(serve(),), name="broker", daemon=True).start()
    if not started_or_failed.wait(START_S) or failures:
        cause = failures[0] if failures else "it took too long"
        raise Mistake(f"The embedded broker did not start ({cause}). Install Mosquitto.")
