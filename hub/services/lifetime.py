"""How a service starts, shows that it is alive, and stops."""

import contextlib
import fcntl
import os
import signal
import socket
import time

from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.sensors import MAIN_NODE
from hub.services.topics import service_name

WATCHDOG_EVERY_S = 2
# In the environment: "verbose" as with --verbose, or "quiet" for no line about each nudge.
LOG_VARIABLE = "NUDGEHUB_LOG"


class Lifetime:
    """SIGTERM and Ctrl-C set `over`. Under systemd, also reports readiness and progress."""

    def __init__(self) -> None:
        self.over = False
        self._watchdog_fed_at = 0.0
        self._supervisor_pid = os.getppid() if os.environ.get("NUDGEHUB_CHILD") else None
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._on_signal)

    def ready(self) -> None:
        """Tell systemd that the service has started."""
        _tell_systemd(b"READY=1")

    def progressed(self) -> None:
        """Feed systemd's watchdog, and set `over` if our supervisor has died.

        Call this only after a round of real work, so that the watchdog ends a stuck service.
        """
        now = time.monotonic()
        if now - self._watchdog_fed_at >= WATCHDOG_EVERY_S:
            self._watchdog_fed_at = now
            _tell_systemd(b"WATCHDOG=1")
            if self._supervisor_pid and os.getppid() != self._supervisor_pid:
                self.over = True  # The `nudgehub run` that started us was killed.

    def _on_signal(self, *_: object) -> None:
        self.over = True


def claim(folder: Folder, service: str, node: str = MAIN_NODE) -> int | None:
    """Take the lock that makes this the home's only such service. Raises Mistake if it is held.

    The lock lasts until the returned handle is closed or the process ends. Two such services would
    throw each other off the broker, say everything twice and spoil each other's files.
    """
    name = service_name(service, node)
    try:
        folder.state.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder.state / f"{name}.lock", os.O_CREAT | os.O_RDONLY, 0o666)
    except OSError:
        return None  # On a read-only disk we run from memory.
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(handle)
        raise Mistake(
            f"The {name} service is already running for {folder.root}. See `nudgehub status`."
        ) from None
    return handle


def _tell_systemd(state: bytes) -> None:
    """Send a state such as READY=1 as sd_notify does. Does nothing outside systemd."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):  # A name in Linux's abstract namespace.
        address = "\0" + address[1:]
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.setblocking(False)
        sender.sendto(state, address)
