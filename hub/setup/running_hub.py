"""A hub for the steps that need one: the one that runs already, or else one started for now."""

import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from hub.home.folder import APPLIANCE_HOME, Folder
from hub.home.problems import Mistake
from hub.home.settings_edits import with_keys
from hub.messages.commands import TERMINAL, Command, Reply
from hub.messages.view import View
from hub.services.broker import end_with_parent, is_ours_to_start
from hub.services.link import HubLink
from hub.services.supervisor import STOP_S
from hub.setup.console import Console
from hub.store.last_good import load_home
from hub.upkeep import units

START_S = 90


def nudgehub_command(folder: Folder, *words: str) -> list[str]:
    """The command line that runs this very program on a home."""
    return [sys.executable, "-P", "-m", "hub", "--home", str(folder.root), *words]


class RunningHub:
    """Whatever this starts is stopped by `close`."""

    def __init__(self, folder: Folder, *, simulate: bool) -> None:
        self._folder = folder
        self._flags = ["--simulate"] if simulate else []
        self._started = ExitStack()
        self.process: subprocess.Popen[bytes] | None = None  # If the hub is our own.

    def view(self) -> View | None:
        """The running hub's view, or None if it is not running."""
        status = HubLink(self._folder).status()
        return status.view if status.running else None

    @property
    def has_ever_run(self) -> bool:
        """False in a new home, for which it is no use to ask any broker."""
        return (self._folder.state / "evaluator.lock").exists()

    @property
    def is_running(self) -> bool:
        """False also if it cannot be asked."""
        try:
            return self.has_ever_run and self.view() is not None
        except Mistake:
            return False

    def command(self, command: Command) -> Reply:
        return HubLink(self._folder).command(TERMINAL.signed(command))

    def flush(self) -> None:
        """Have the hub write out its history, if it is running."""
        HubLink(self._folder).flush()

    def ensure(self, console: Console) -> None:
        """Return once a hub is running. Raises Mistake if none can be started."""
        if self.view():
            return
        console.say("hub.starting")
        scratch = Path(self._started.enter_context(tempfile.TemporaryDirectory()))
        log = scratch / "hub.log"
        is_systemds = self._folder.root == APPLIANCE_HOME and units.installed()
        if not is_systemds and (self.process is None or self.process.poll() is not None):
            self._start(log)
        deadline = time.monotonic() + START_S
        while not self.view():
            has_ended = self.process and self.process.poll() is not None
            if has_ended or time.monotonic() > deadline:
                lines = log.read_text(errors="replace").splitlines()[-3:] if log.exists() else []
                raise Mistake("\n".join([*lines, console.text_of("hub.did_not_start")]))
            time.sleep(0.3)

    def close(self) -> None:
        self._started.close()

    def _start(self, log: Path) -> None:
        if is_ours_to_start(load_home(self._folder).mqtt):  # A laptop with no broker running.
            settings = with_keys(self._folder.settings_text(), ("mqtt",), {"start_broker": True})
            self._folder.write_settings(settings)
        with log.open("wb") as sink:
            self.process = subprocess.Popen(
                nudgehub_command(self._folder, "run", *self._flags),
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                start_new_session=True,  # Ctrl-C is for the conversation, which then stops it.
                preexec_fn=end_with_parent if sys.platform == "linux" else None,
            )
        self._started.callback(_stop, self.process)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    try:
        process.wait(STOP_S + 2)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
