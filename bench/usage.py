"""What processes cost, their children included."""

import contextlib
import time
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    pss_mib: float
    cpu_s: float
    written: int  # Bytes, counted by the pages that were dirtied and not deleted while dirty.


def family(pid: int) -> list[int]:
    pids = [pid]
    for member in pids:
        for listing in Path(f"/proc/{member}/task").glob("*/children"):
            with contextlib.suppress(OSError):
                pids += map(int, listing.read_text().split())
    return pids


def own_usage(pid: int) -> Usage:
    """What one process costs without its children. Raises OSError if it has ended."""
    cpu_s = time.clock_gettime(~pid << 3 | 2)  # The process's own CPU clock.
    written = _field(pid, "io", "write_bytes:") - _field(pid, "io", "cancelled_write_bytes:")
    return Usage(_field(pid, "smaps_rollup", "Pss:") / 1024, cpu_s, written)


def usage(*roots: int) -> Usage:
    found = [Usage(0, 0, 0)]
    for pid in (pid for root in roots for pid in family(root)):
        with contextlib.suppress(OSError):
            found.append(own_usage(pid))
    return Usage(*map(sum, zip(*found, strict=True)))


def own_mib(pid: int) -> float:
    """Without shared libraries, whose share in PSS moves as other programs come and go."""
    return _field(pid, "status", "RssAnon:") / 1024


def folder_mib(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20


def _field(pid: int, file: str, name: str) -> int:
    words = Path(f"/proc/{pid}/{file}").read_text().split()
    return int(words[words.index(name) + 1]) if name in words else 0
