"""The commands for medicines, in a home with one of them and in a home with twelve."""

import tempfile
import time
from pathlib import Path

from bench.replay_speed import timed_s
from hub.home.folder import Folder
from hub.home.timeline import Row
from hub.home.times import DAY_S
from hub.store import recall
from hub.store.rulebook import open_book

HOME = 'timezone = "UTC"\n[sensors.pillbox]\nkind = "contact"\n'
MEDICINE = """medicine = "Medicine {number}"
until = "pillbox opens"
stock = 1000
[[dose]]
amount = "1 tablet"
when = "every day at 08:00 and 20:00"
"""
LABEL = "Prednisolone 5 mg tablets, 6 at 8am for 3 days, then 4 for 3 days, then 2 for 3 days"
DAYS = 90


def write_home(root: Path, medicines: int) -> None:
    """Make a home whose history has 90 days of doses, each taken from the pillbox."""
    folder = Folder.at(root)
    folder.rules.mkdir()
    folder.settings.write_text(HOME)
    for number in range(medicines):
        (folder.rules / f"medicine_{number}.toml").write_text(MEDICINE.format(number=number))
    start = (time.time() // DAY_S - DAYS) * DAY_S
    rows = [Row(start, "pillbox", False)]
    for half_day in range(2 * DAYS):
        opened = start + 8.1 * 3600 + half_day * DAY_S / 2
        rows += [Row(opened, "pillbox", True), Row(opened + 20, "pillbox", False)]
    recall.record(folder, open_book(folder), rows, start, start + DAYS * DAY_S)


def main() -> None:
    commands = {
        "doses --last 90d": ("doses", "--last", "90d", "--csv"),
        "report --last 21d": ("report", "--last", "21d"),
        "agenda": ("agenda",),
        "add, up to its question": ("add", LABEL, "--json"),
    }
    for medicines in (1, 12):
        with tempfile.TemporaryDirectory(dir="build") as scratch:
            write_home(Path(scratch), medicines)
            for name, words in commands.items():
                print(f"{medicines} medicines: {name}: {timed_s(Path(scratch), *words):.2f} s")


if __name__ == "__main__":
    main()
