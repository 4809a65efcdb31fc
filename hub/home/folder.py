"""Where a home keeps its files."""

import os
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hub.home.document import read_text
from hub.home.problems import Mistake

APPLIANCE_HOME = Path("/etc/nudgehub")
APPLIANCE_STATE = Path("/var/lib/nudgehub")
MAX_HOME_BYTES = 2 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Folder:
    """A home's two folders: `root` for home.toml and rules/, and `state` for the hub's own."""

    root: Path
    state: Path

    @classmethod
    def at(cls, root: Path) -> "Folder":
        """The home at `root`, with its state inside it. The appliance keeps state elsewhere."""
        return cls(root, root / "state")

    @classmethod
    def find(cls, given: str | None = None) -> "Folder":
        """The home named by --home, else by $NUDGEHUB_HOME, else in the platform's usual place."""
        named = given or os.environ.get("NUDGEHUB_HOME")
        root = Path(named).expanduser().absolute() if named else _usual_place()
        if by_systemd := os.environ.get("STATE_DIRECTORY"):
            return cls(root, Path(by_systemd.partition(":")[0]))
        return cls(root, APPLIANCE_STATE) if root == APPLIANCE_HOME else cls.at(root)

    @property
    def settings(self) -> Path:
        return self.root / "home.toml"

    @property
    def rules(self) -> Path:
        return self.root / "rules"

    def settings_text(self) -> str:
        """The text of home.toml. Raises Mistake if it is missing or cannot be read."""
        if not os.path.lexists(self.settings):
            raise Mistake(
                f"There is no home.toml in {self.root}. Run `nudgehub setup` or `nudgehub init`, "
                "or name your home folder with --home."
            )
        try:
            return read_text(self.settings, MAX_HOME_BYTES)
        except Mistake as mistake:
            raise Mistake(f"{self.settings}: {mistake}") from None

    @property
    def private_mode(self) -> int:
        """The mode for a file with secrets. A home that is a group's, like a Pi's, shares it."""
        is_a_groups = self.root.exists() and self.root.stat().st_mode & stat.S_ISGID
        return 0o660 if is_a_groups else 0o600

    def write_settings(self, text: str) -> None:
        """Replace home.toml. A new one, and a new home folder, are closed to other users."""
        # The appliance's folder is closed by the installer, which may come later than this file.
        is_to_close = self.root != APPLIANCE_HOME and not self.settings.exists()
        if is_to_close:
            self.root.mkdir(0o700, parents=True, exist_ok=True)
        write_whole(self.settings, text, self.private_mode if is_to_close else None)

    def close_to_others(self) -> None:
        """Keep other users out of home.toml and the state, where these are our own.

        A group that may write is taken to share the home on purpose, and stays.
        """
        for path in (self.settings, self.state):
            with suppress(
                OSError
            ):  # It is missing, or on a disk that is read-only or has no modes.
                facts = path.stat()
                is_shared = facts.st_mode & stat.S_IWGRP
                closed = stat.S_IRWXO if is_shared else stat.S_IRWXO | stat.S_IRWXG
                if facts.st_uid == os.geteuid() and facts.st_mode & closed:
                    path.chmod(stat.S_IMODE(facts.st_mode) & ~closed)


def _usual_place() -> Path:
    """The home folder when none is named: the appliance's, or else the user's own."""
    if APPLIANCE_HOME.is_dir():
        return APPLIANCE_HOME
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/nudgehub"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "nudgehub"


def bundled(name: str) -> Path:
    """The `rules`, `deploy` or `systemd` folder: inside a wheel, or beside us in a checkout."""
    package = Path(__file__).parent.parent
    packed = package / "_bundled" / name
    return packed if packed.is_dir() else package.parent / name


def write_whole(path: Path, data: str | bytes, mode: int | None = None) -> None:
    """Replace a file so that a crash leaves either all of the old one or all of the new."""
    path = Path(os.path.realpath(path))  # A link stays a link.
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode is None and path.exists():
        mode = path.stat().st_mode & 0o777
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with open(scratch, "wb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Flush a folder's entries to the disk, so that a rename in it survives a power cut."""
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
