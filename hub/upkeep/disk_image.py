"""Reads and writes the two partitions of a Pi's disk image, with no mount and no root."""

import re
import struct
from pathlib import Path

from hub.home.problems import Mistake
from hub.upkeep import programs

SECTOR = 512
FAT_TYPES, LINUX_TYPE = (0x06, 0x0B, 0x0C, 0x0E), 0x83
WANTED = "Use Raspberry Pi OS Lite (64-bit), Bookworm or Trixie."


class DiskImage:
    """debugfs is given the file's name inside its own syntax, so the path must hold no `?`."""

    def __init__(self, path: Path, name: str) -> None:
        with path.open("rb") as file:
            first = file.read(SECTOR).ljust(SECTOR, b"\0")
        table = [struct.unpack_from("<4xB3xII", first, 446 + 16 * slot) for slot in range(4)]
        boot = [start for kind, start, _ in table if kind in FAT_TYPES]
        root = [start for kind, start, _ in table if kind == LINUX_TYPE]
        if first[510:] != b"\x55\xaa" or not boot or not root:
            raise Mistake(f"{name}: this is not a disk image for a Pi. {WANTED}")
        if max(start + length for _, start, length in table) * SECTOR > path.stat().st_size:
            raise Mistake(f"{name}: the image is cut short. Download it again.")
        self._boot = f"{path}@@{boot[0] * SECTOR}"
        self._root = f"{path}?offset={root[0] * SECTOR}"

    def read_boot(self, name: str) -> str | None:
        found = programs.attempt("mcopy", "-i", self._boot, f"::{name}", "-")
        return None if found.returncode else found.stdout

    def write_boot(self, name: str, text: str) -> None:
        purpose = f"write {name} to the image"
        programs.run(purpose, "mcopy", "-o", "-i", self._boot, "-", f"::{name}", given=text)

    def read(self, path: str) -> str:
        """Empty if there is no such file."""
        return self._ask(f'cat "{path}"')

    def has(self, path: str) -> bool:
        return self._ask(f'stat "{path}"').startswith("Inode:")

    def copy_out(self, folder: str, parent: Path) -> None:
        parent.mkdir(parents=True, exist_ok=True)
        self._ask(f'rdump "{folder}" "{parent}"')

    def free_bytes(self) -> int:
        facts = dict(re.findall(r"^(Free blocks|Block size): +(\d+)", self._ask("stats -h"), re.M))
        return int(facts["Free blocks"]) * int(facts["Block size"])

    def copy_in(self, tree: Path) -> None:
        """Lay `tree` over the root partition. All that is new belongs to root."""
        orders = []
        for source in sorted(tree.rglob("*")):
            target, name = Path("/", source.relative_to(tree)), f'"{source.name}"'
            orders += [f'cd "{target.parent}"']
            if source.is_symlink():
                orders += [f'symlink {name} "{source.readlink()}"']
            elif source.is_file():
                orders += [f'write "{source}" {name}', f"sif {name} mode 0100644"]
            elif not self.has(str(target)):
                orders += [f"mkdir {name}"]
        done = programs.attempt(
            "debugfs", "-w", "-f", "-", self._root, given="\n".join(orders), timeout_s=1800
        )
        # debugfs exits with 0 whatever happens; its first line is its version.
        if complaints := done.stderr.splitlines()[1:]:
            raise Mistake(f"Could not write to the image: {complaints[0]}")
        programs.run("verify the image", "e2fsck", "-fn", self._root, timeout_s=1800)

    def _ask(self, order: str) -> str:
        return programs.attempt("debugfs", "-R", order, self._root).stdout
