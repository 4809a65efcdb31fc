"""`nudgehub autostart`: run the hub from each login, by systemd's user manager or by launchd."""

import os
import plistlib
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NamedTuple

from hub.cli.printing import plain, print_json
from hub.home.folder import APPLIANCE_HOME, Folder, write_whole
from hub.home.problems import Mistake
from hub.store.last_good import load_home

UNIT = "nudgehub.service"
LABEL = "local.nudgehub"
WAIT_S = 30


class _Job(NamedTuple):
    """A file that describes the hub to the system, and the commands that start and stop it."""

    path: Path
    text: bytes
    start: list[list[str]]
    stop: list[str]
    log: str  # How to read its log.


def autostart_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("switch", nargs="?", choices=("on", "off"), help="default: say which it is")


def autostart_command(args: Namespace, folder: Folder) -> int:
    if folder.root == APPLIANCE_HOME:
        raise Mistake("This hub is installed, and starts when the machine does. Nothing is needed.")
    notifies = sys.platform == "darwin" or bool(shutil.which("notify-send"))
    command = [sys.executable, "-P", "-m", "hub", "--home", str(folder.root), "run"]
    command += ["--notify"] if notifies else []
    job = _launch_agent(command) if sys.platform == "darwin" else _user_unit(command)
    if args.switch == "on":
        load_home(folder)
        _switch_on(job)
    elif args.switch == "off" and job.path.exists():
        _run(job.stop)  # It fails if the hub is stopped already.
        job.path.unlink()
    is_on = job.path.exists()
    if args.json:
        print_json({"on": is_on, "file": str(job.path)})
    elif is_on:
        print(f"The hub starts when you log in, by {job.path}.\nIts log: {job.log}")
        if not notifies:
            print("For desktop notifications, install libnotify-bin and switch this on again.")
    else:
        print("The hub does not start when you log in.")
    return 0


def _switch_on(job: _Job) -> None:
    """Install the job and start it. If the system refuses, nothing is left installed."""
    if job.path.exists():
        _run(job.stop)
    write_whole(job.path, job.text)
    for command in job.start:
        if cause := _run(command):
            _run(job.stop)
            job.path.unlink()
            raise Mistake(
                f"`{' '.join(command)}` failed: {cause}. Try it from your desktop's own terminal, "
                "without sudo, or add `nudgehub run --notify` to its startup programs."
            )


def _run(command: list[str]) -> str | None:
    """Run a command of the system. Returns why it failed, or None."""
    try:
        done = subprocess.run(command, capture_output=True, timeout=WAIT_S)
    except subprocess.TimeoutExpired:
        return f"it did not end within {WAIT_S} s"
    except OSError as error:
        return str(error.strerror).lower()
    if not done.returncode:
        return None
    error_output = plain(done.stderr.decode(errors="replace").strip())[:300].rstrip(".")
    return error_output or f"it ended with status {done.returncode}"


def _user_unit(command: list[str]) -> _Job:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$", "\n": "\\n"})
    words = " ".join(f'"{word.translate(escapes)}"' for word in command)
    text = (
        "# Written by `nudgehub autostart on`.\n"
        "[Unit]\nDescription=nudgehub\nStartLimitIntervalSec=0\n\n"
        f"[Service]\nExecStart={words}\nRestart=always\nRestartSec=10\nKillMode=mixed\n\n"
        "[Install]\nWantedBy=default.target\n"
    )
    systemctl = ["systemctl", "--user"]
    return _Job(
        path=config / "systemd/user" / UNIT,
        text=os.fsencode(text),
        start=[[*systemctl, "daemon-reload"], [*systemctl, "enable", "--now", UNIT]],
        stop=[*systemctl, "disable", "--now", UNIT],
        log="journalctl --user -u nudgehub",
    )


def _launch_agent(command: list[str]) -> _Job:
    path = Path.home() / f"Library/LaunchAgents/{LABEL}.plist"
    log = Path.home() / "Library/Logs/nudgehub.log"
    agent = {
        "Label": LABEL,
        "ProgramArguments": command,
        "EnvironmentVariables": {"PATH": os.environ.get("PATH", os.defpath)},
        "RunAtLoad": True,
        "KeepAlive": True,
        "StandardErrorPath": str(log),
    }
    session = f"gui/{os.getuid()}"
    return _Job(
        path=path,
        text=plistlib.dumps(agent),
        start=[["launchctl", "bootstrap", session, str(path)]],
        stop=["launchctl", "bootout", f"{session}/{LABEL}"],
        log=str(log),
    )
