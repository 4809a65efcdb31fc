"""What nudgehub needs in a Pi's config.txt and cmdline.txt. The installer runs this module."""

import sys
from pathlib import Path

from hub.home.folder import write_whole

MARK = "# For nudgehub's sensors, and to reboot a Pi that has hung."
SETTINGS = ("dtparam=spi=on", "dtparam=i2c_arm=on", "dtparam=watchdog=on")
# A Pi boots without the memory controller, and then ignores every MemoryMax=.
MEMORY_CAPS = "cgroup_enable=memory"


def with_settings(config: str) -> str:
    if MARK in config:  # What the user has done to these lines since is their choice.
        return config
    return "\n".join([config.rstrip(), "", "[all]", MARK, *SETTINGS, ""])


def with_memory_caps(cmdline: str) -> str:
    # The firmware reads one line only.
    first, _, rest = cmdline.partition("\n")
    return cmdline if MEMORY_CAPS in first.split() else f"{first.rstrip()} {MEMORY_CAPS}\n{rest}"


EDITS = {"config.txt": with_settings, "cmdline.txt": with_memory_caps}


def prepare(boot: Path) -> bool:
    """True if a reboot is needed. A machine without these files is not a Pi, and is left alone."""
    changed = False
    for name, edit in EDITS.items():
        if (boot / name).is_file():
            before = (boot / name).read_bytes().decode("latin-1")
            if edit(before) != before:
                write_whole(boot / name, edit(before).encode("latin-1"))
                changed = True
    return changed


if __name__ == "__main__" and prepare(Path(sys.argv[1])):
    print("==> SPI, I2C, the watchdog and the memory caps start at the next boot: sudo reboot")
