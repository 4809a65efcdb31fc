"""Measure each wait in processor time, which other work on the machine disturbs least.

A wait is the time of the command, if there is one, and of the hub's services while they answer.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from bench.waits.cases import WHILE_RUNNING, WHILE_STOPPED, Case
from bench.waits.homes import write_home
from bench.waits.live_home import LiveHome, running_copy

SIZES = {"small": 1, "large": 10}
NAME_WIDTH = 62


def bare_start_s() -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", "pass"], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cpu_s(case: Case, home: LiveHome) -> float:
    home.wait_until_idle()
    before = home.cpu_s()
    case(home)
    return home.cpu_s() - before


def measure(name: str, case: Case, homes: list[LiveHome], runs: int) -> None:
    """Print one row. The homes and a bare start take turns, so that a slow moment slows all.

    The small home's first run is shown apart, since a service loads code when it is first needed.
    """
    first_s, _ = (cpu_s(case, home) for home in homes)
    rounds = [(bare_start_s(), *(cpu_s(case, home) for home in homes)) for _ in range(runs)]
    bare_s, small_s, large_s = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{first_s * 1000:8.0f} {small_s * 1000:8.0f} {small_s / bare_s:11.1f} "
        f"{large_s * 1000:8.0f} {large_s / small_s:13.1f}  {name[:NAME_WIDTH]}",
        flush=True,
    )


def run(originals: Path, wanted: list[str], runs: int) -> None:
    for name, size in SIZES.items():
        if not (originals / name).exists():
            write_home(originals / name, size)

    def measure_all(cases: dict[str, Case]) -> None:
        for name, case in cases.items():
            if not wanted or name.startswith(tuple(wanted)):
                measure(name, case, [small, large], runs)

    with running_copy(originals / "small") as small, running_copy(originals / "large") as large:
        print("first ms small ms bare starts large ms large ÷ small")
        measure_all(WHILE_RUNNING)
        small.stop()
        large.stop()
        measure_all(WHILE_STOPPED)


def main() -> None:
    parser = ArgumentParser("python -m bench.waits", description=__doc__)
    parser.add_argument("only", nargs="*", help="only the waits whose names begin so, as /week")
    parser.add_argument("--runs", type=int, default=3, help="each figure is the median of so many")
    parser.add_argument("--homes", type=Path, help="keep the two homes here, for the next time")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="build") as scratch:
        run(args.homes or Path(scratch), args.only, args.runs)


if __name__ == "__main__":
    main()
