"""Installs the extra `reader` for the tests, unless it is up to date. `make reader` runs this."""

from pathlib import Path

from hub.home.folder import Folder
from hub.upkeep import extras
from hub.upkeep.extra_table import READER

DATA_HOME = Path(__file__).parents[2] / "build/reader"

if __name__ == "__main__":
    folder = Folder.at(DATA_HOME)
    if extras.status_of(READER, folder) != "installed":
        extras.add(READER, folder, None, print)
