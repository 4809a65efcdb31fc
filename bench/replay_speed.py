"""The commands that replay the history, when it holds a month and when it holds a year."""

import statistics
import tempfile
import time
from pathlib import Path

from bench.house import readings, write_house
from hub.home.timeline import Row, read_cells
from hub.home.times import DAY_S
from hub.store import recall
from hub.store.rulebook import open_book
from tests.live import free_port, nudgehub


def timed_s(home: Path, *words: object, runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        nudgehub(home, *words).check_returncode()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def main() -> None:
    with tempfile.TemporaryDirectory(dir="build") as scratch:
        root = Path(scratch)
        folder = write_house(root, free_port(), free_port())
        book = open_book(folder)
        today, filled = time.time(), 0
        for days in (30, 365):
            for start in (today - ago * DAY_S for ago in range(filled + 1, days + 1)):
                day = (Row(t, *read_cells(n, v, book.home)) for t, n, v in readings(start, 1))
                recall.record(folder, book, day, start, start + DAY_S - 1)
            filled = days
            size_mib = sum(path.stat().st_size for path in folder.state.iterdir()) / 2**20
            why_s = timed_s(root, "why", "door_left_open", "--at", "10 days ago")
            week_s = timed_s(root, "replay", "--last", "7d", "--json")
            print(
                f"{days} days of history: {size_mib:.1f} MiB; why {why_s:.2f} s; "
                f"replay --last 7d {week_s:.2f} s"
            )


if __name__ == "__main__":
    main()
