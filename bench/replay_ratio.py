"""Replay beside only parsing: python -m bench.replay_ratio [FOLDER]

FOLDER has a recorded home's home.toml and timeline.csv.gz. Without it, the readings are made up.
"""

import gzip
import resource
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from bench.house import readings, write_house
from hub.home.folder import Folder
from hub.store.last_good import load_home
from tests.live import NUDGEHUB

READINGS, RUNS = 60_000, 5


def cpu_s(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def recorded(source: Path) -> tuple[str, str]:
    """A home's settings, and the first readings of its timeline."""
    with gzip.open(source / "timeline.csv.gz", "rt") as file:
        return (source / "home.toml").read_text(), "".join(islice(file, READINGS + 1))


def made_up(root: Path) -> tuple[str, str]:
    settings = write_house(root, port=1883, page_port=8080).settings.read_text()
    rows = (
        f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S.%f},{name},{value}\n"
        for at, name, value in readings(1.8e9, days=30, a_day=READINGS // 30)
    )
    return settings.replace("\n[watch]", "\n"), "time,sensor,value\n" + "".join(rows)


def write_home(root: Path, settings: str) -> Path:
    """A home with one rule, about its outside door."""
    folder = Folder.at(root)
    folder.rules.mkdir(parents=True)
    folder.settings.write_text(settings)
    door = next(s.name for s in load_home(folder).sensors.values() if s.role == "entrance")
    (folder.rules / "door.toml").write_text(f'say = "Door."\nwhen = "{door} is open for 10 min"\n')
    return root


def main(source: str | None = None) -> None:
    with tempfile.TemporaryDirectory(dir="build") as scratch:
        root, timeline = Path(scratch), Path(scratch, "timeline.csv")
        settings, rows = recorded(Path(source)) if source else made_up(root / "starter")
        timeline.write_text(rows)
        commands: dict[str, tuple[object, ...]] = {
            "parsing": (sys.executable, "bench/bare_parser.py", timeline)
        }
        for name, more in (("one rule", ""), ("and the watch", "\n[watch]\n")):
            home = write_home(root / name, settings + more)
            commands[name] = (NUDGEHUB, "--home", home, "replay", timeline, "--json")
        rounds = [{name: cpu_s(*each) for name, each in commands.items()} for _ in range(RUNS)]
        least = {name: min(times[name] for times in rounds) for name in commands}
        for name, took_s in least.items():
            print(f"{name}: {took_s:.3f} s of processor, {took_s / least['parsing']:.1f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])
