"""How well everyday reminders come in recorded homes.

    python -m bench.activities [--faults] FOLDER...

Each folder holds home.toml (in UTC), timeline.csv.gz and truth.csv, whose columns are start, end
and activity. docs/activities.md gives the method. With --faults, each home is scored with each
fault of bench/sensor_faults.py, with all of them, and with a cat.
"""

import csv
import random
import sys
from collections import defaultdict
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from bench.sensor_faults import FAULTS, Span, degraded, merged
from hub.core.activities.limits import HOUR, MIN, Door, Kitchen, Meal, Sleep
from hub.core.replay import replay
from hub.home.model import Home
from hub.home.settings import read_home
from hub.home.timeline import Row, read_file, read_timeline
from hub.home.times import DAY_S, Window
from hub.messages.events import Delivery
from hub.triggers.book import Book, load_rule

SENTENCES = {
    "waking": "I wake up",
    "bed": "I go to bed",
    "meals": "breakfast ends or lunch ends or dinner ends",
    "leaving": "I leave home",
    "arriving": "I arrive home",
}
# The numbers on which a sparse home's reminders hang.
FITTED = ((Kitchen, "due_s"), (Meal, "unseen_s"), (Sleep, "night_s"), (Door, "gone_unwatched_s"))
FACTORS = (1, 2 / 3, 3 / 2)  # A tie goes to the first.
SEEDS = 5


@dataclass
class Recording:
    home: Home
    rows: list[Row]
    due: dict[str, list[Span]]  # When each reminder should come,
    excused: dict[str, list[Span]]  # and when it is not judged.

    def f1(self, reminder: str, said: list[float]) -> float:
        unmet, right, false = list(self.due[reminder]), 0, 0
        for at in said:
            if met := holding(at, unmet):
                unmet.remove(met)
                right += 1
            elif holding(at, self.due[reminder]) or not holding(at, self.excused[reminder]):
                false += 1
        return 2 * right / (2 * right + false + len(unmet))

    def scores(self) -> dict[str, float]:
        book, said = Book(self.home), defaultdict[str, list[float]](list)
        for name, when in SENTENCES.items():
            rule, _ = load_rule(name, name, f'say = "Now."\nwhen = "{when}"', self.home)
            book.rules |= {name: rule} if rule else {}
        for event in replay(book, self.rows, self.rows[0].at, self.rows[-1].at):
            if isinstance(event, Delivery):
                said[event.rule].append(event.at.timestamp())
        return {name: self.f1(name, said[name]) for name in SENTENCES}

    def baseline(self) -> float:
        """Meals, as the first spell of 2 min or more in the kitchen in each mealtime."""
        kitchen = {name for name, sensor in self.home.sensors.items() if sensor.room == "kitchen"}
        spells = merged([(row.at, row.at) for row in self.rows if row.name in kitchen], 10 * MIN)
        said: dict[tuple[float, Window], float] = {}
        for start, end in spells:
            if end - start >= 2 * MIN and (mealtime := _mealtime(self.home, start)):
                said.setdefault((start // DAY_S, mealtime), end + 10 * MIN)
        return self.f1("meals", list(said.values()))

    def thinned(self, seed: int) -> "Recording":
        """Two thirds of the sensors, 12 at most, with the door, a kitchen's and a bedroom's."""
        everything, chance = list(self.home.sensors.values()), random.Random(seed)
        while True:
            kept = chance.sample(everything, min(12, len(everything) * 2 // 3))
            if {"entrance", "kitchen", "bedroom"} <= {x for s in kept for x in (s.role, s.room)}:
                home = replace(self.home, sensors={sensor.name: sensor for sensor in kept})
                return replace(
                    self, home=home, rows=[r for r in self.rows if r.name in home.sensors]
                )

    def with_faults(self, faults: tuple[str, ...], seed: int) -> "Recording":
        home, rows = degraded(self.home, self.rows, faults, seed)
        return replace(self, home=home, rows=rows)


def holding(at: float, spans: list[Span]) -> Span | None:
    return next((span for span in spans if span[0] <= at <= span[1]), None)


def _mealtime(home: Home, at: float) -> Window | None:
    windows = (home.times.breakfast, home.times.lunch, home.times.dinner)
    return next((window for window in windows if window.holds(at % DAY_S)), None)


def read_labels(path: Path, home: Home) -> dict[str, list[Span]]:
    """As sleep, meal, snack and out, into which the CASAS project's finer labels are turned."""
    labels = defaultdict[str, list[Span]](list)
    for row in csv.DictReader(path.read_text().splitlines()):
        start, end = (datetime.fromisoformat(row[k]).replace(tzinfo=UTC) for k in ("start", "end"))
        labels[row["activity"]].append((start.timestamp(), end.timestamp()))
    labels["sleep"] += labels["sleeping"]
    for start, end in merged(labels["eating"] + labels["meal_preparation"], 30 * MIN):
        sat_at = next((at for at, _ in labels["eating"] if start <= at <= end), None)
        labels["meal" if sat_at and _mealtime(home, sat_at) else "snack"].append((start, end))
    passages = [(end, True) for _, end in labels["leaving_home"]]
    passages += [(start, False) for start, _ in labels["entering_home"]]
    for (left_at, is_leaving), (back_at, next_is_leaving) in pairwise(sorted(passages)):
        if is_leaving and not next_is_leaving:
            labels["out"].append((left_at, back_at))
    return labels


def _expected_spans(
    labels: dict[str, list[Span]],
) -> tuple[dict[str, list[Span]], dict[str, list[Span]]]:
    """For each reminder, the spans in which it should come, and those in which it is not judged."""
    sleeps = merged(labels["sleep"], 30 * MIN)
    nights = [(a, b) for a, b in sleeps if b - a >= 3 * HOUR]
    trips = [(a, b) for a, b in labels["out"] if b - a >= 10 * MIN]
    due = {
        "waking": [(b - MIN, b + 30 * MIN) for _, b in nights],
        "bed": [(a - 10 * MIN, a + 30 * MIN) for a, _ in nights],
        "meals": [(a, b + 45 * MIN) for a, b in merged(labels["meal"], 30 * MIN)],
        "leaving": [(a - MIN, a + 5 * MIN) for a, _ in trips],
        "arriving": [(b - 3 * MIN, b + 3 * MIN) for _, b in trips],
    }
    naps = [(a - 10 * MIN, b + 30 * MIN) for a, b in sleeps if (a, b) not in nights]
    snacks = [(a, b + 45 * MIN) for a, b in labels["snack"]]
    short = [span for span in labels["out"] + labels["stepping_out"] if span not in trips]
    errands = [(a - 2 * MIN, b + 3 * MIN) for a, b in short]
    excused = {
        "waking": naps,
        "bed": naps,
        "meals": snacks,
        "leaving": errands,
        "arriving": errands,
    }
    return due, excused


def read_recording(folder: Path) -> Recording:
    """Read a home, its timeline and its labels. Nothing near a gap of over a day is judged."""
    home, _ = read_home((folder / "home.toml").read_text())
    rows = list(read_timeline(read_file(folder / "timeline.csv.gz"), folder.name, home))
    due, excused = _expected_spans(read_labels(folder / "truth.csv", home))
    gaps = [(a.at - 8 * HOUR, b.at + 8 * HOUR) for a, b in pairwise(rows) if b.at - a.at > DAY_S]
    due = {name: [s for s in spans if not holding(s[0], gaps)] for name, spans in due.items()}
    return Recording(home, rows, due, {name: spans + gaps for name, spans in excused.items()})


def _show(title: str, scores: list[dict[str, float]], baseline: float) -> None:
    each = {name: mean(score[name] for score in scores) for name in SENTENCES}
    cells = "  ".join(f"{name} {value:.2f}" for name, value in each.items())
    print(f"{title:32} {mean(each.values()):.3f}  {cells}  baseline {baseline:.2f}", flush=True)


def _scaled(number: tuple[type, str], factor: float) -> AbstractContextManager[object]:
    """Multiply one of the `FITTED` numbers by `factor`, for the length of a `with` block."""
    owner, name = number
    return patch.object(owner, name, getattr(owner, name) * factor)


def _show_faults(name: str, recording: Recording) -> None:
    trials = {fault: (fault,) for fault in FAULTS} | {"all": FAULTS, "cat": ("cat",)}
    for title, faults in trials.items():
        worse = [recording.with_faults(faults, seed) for seed in range(SEEDS)]
        _show(f"{name}, {title}", [w.scores() for w in worse], mean(w.baseline() for w in worse))


def main() -> None:
    folders = [Path(word) for word in sys.argv[1:] if word != "--faults"]
    homes = {folder.name: read_recording(folder) for folder in folders}
    if homes and "--faults" in sys.argv:
        for name, recording in homes.items():
            _show_faults(name, recording)
        return
    if len(homes) < 2:
        sys.exit(__doc__)
    usual = {name: recording.scores() for name, recording in homes.items()}
    for name, recording in homes.items():
        _show(name, [usual[name]], recording.baseline())
        thin = [recording.thinned(seed) for seed in range(SEEDS)]
        _show(f"{name}, thinned", [t.scores() for t in thin], mean(t.baseline() for t in thin))
    _show_left_out(homes, usual)


def _show_left_out(homes: dict[str, Recording], usual: dict[str, dict[str, float]]) -> None:
    """Score each home with the `FITTED` numbers chosen on the others."""
    tried = {(number, 1.0): usual for number in FITTED}
    for number in FITTED:
        for factor in FACTORS[1:]:
            with _scaled(number, factor):
                tried[number, factor] = {name: each.scores() for name, each in homes.items()}
    for name, recording in homes.items():
        merit = {
            trial: sum(sum(scores[other].values()) for other in homes if other != name)
            for trial, scores in tried.items()
        }
        with ExitStack() as stack:
            for number in FITTED:
                _, best = max(((number, factor) for factor in FACTORS), key=merit.__getitem__)
                stack.enter_context(_scaled(number, best))
            _show(f"{name}, left out", [recording.scores()], recording.baseline())


if __name__ == "__main__":
    main()
