"""Where the libraries of optional extras are kept. `hub.upkeep.extras` puts them there.

Each has a folder outside the Python environment, which an upgrade replaces.
"""

import os
import sys
from pathlib import Path

APPLIANCE_PROGRAM = Path("/opt/nudgehub")


def on_appliance() -> bool:
    """Whether this program runs from where deploy/install.sh puts it."""
    return Path(sys.prefix).is_relative_to(APPLIANCE_PROGRAM)


def extras_folder() -> Path:
    """The folder that holds a subfolder for each installed extra."""
    if on_appliance():
        return APPLIANCE_PROGRAM / "extras"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "nudgehub/extras")


def use_extra(name: str) -> None:
    """Let this process import an extra's libraries, if it is installed. Our own come first."""
    if (folder := str(extras_folder() / name)) not in sys.path:
        sys.path.append(folder)


def add_command(name: str) -> str:
    """The command that installs the extra `name`."""
    return f"{'sudo ' if on_appliance() else ''}nudgehub extra add {name}"
