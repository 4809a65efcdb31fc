"""How soon the watch tells a carer of a collapse in recorded homes, and how often for nothing.

    python -m bench.watch [--cat] [--left-out] FOLDER...

The folders are those of bench/activities.py, and docs/built-in-rules.md gives the method.
With --left-out, each home is scored with the two main numbers chosen on the other homes alone.
"""

import json
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, product
from pathlib import Path
from statistics import quantiles
from unittest.mock import patch

from bench.activities import holding, read_labels, read_recording
from bench.sensor_faults import Span, degraded
from hub.core.replay import Player
from hub.core.watch import expectations, habits
from hub.core.watch.expectations import Measure
from hub.home.model import HOUR, Home
from hub.home.timeline import HUB, Row
from hub.home.times import DAY_S
from hub.home.watch import Watch
from hub.messages.events import Delivery
from hub.triggers.book import Book
from hub.triggers.declared import declared_rules

LEARNING_S = 7 * DAY_S
COLLAPSES = {"awake": 60, "asleep": 30}  # In each home.
NEEDLESS_A_WEEK = 0.6  # What the choice of numbers aims at.
SURPRISES = (4.0, 4.5, 5.0)
RESTING_LIMITS_S = (3 * HOUR, 4 * HOUR)


@dataclass
class Figures:
    weeks: float = 0
    questions: int = 0
    alarms: int = 0
    minutes: dict[str, list[float]] = field(default_factory=lambda: {"awake": [], "asleep": []})

    def __add__(self, other: "Figures") -> "Figures":
        return Figures(
            weeks=self.weeks + other.weeks,
            questions=self.questions + other.questions,
            alarms=self.alarms + other.alarms,
            minutes={kind: self.minutes[kind] + other.minutes[kind] for kind in COLLAPSES},
        )

    def tenths(self, kind: str) -> list[float]:
        return quantiles(self.minutes[kind], n=10, method="inclusive")

    @property
    def rank(self) -> tuple[float, float]:
        """Lower is better: few enough needless alarms first, and then the median."""
        return max(self.alarms / self.weeks, NEEDLESS_A_WEEK), self.tenths("awake")[4]

    def __str__(self) -> str:
        delays = (f"{k} {self.tenths(k)[4]:.0f} / {self.tenths(k)[8]:.0f} min" for k in COLLAPSES)
        needless = f"{self.questions / self.weeks:.1f} questions, {self.alarms / self.weeks:.1f}"
        return f"{self.weeks:4.1f} weeks: {needless} alarms a week; {', '.join(delays)}"


class Trial:
    """One recorded home, with the moments at which its resident is made to collapse."""

    def __init__(self, folder: Path, *, has_cat: bool) -> None:
        recording = read_recording(folder)
        home, rows = recording.home, recording.rows
        labels = read_labels(folder / "truth.csv", home)
        gaps = [(a.at, b.at) for a, b in pairwise(rows) if b.at - a.at > DAY_S]
        gaps = [gap for gap in gaps if not holding(sum(gap) / 2, labels["out"])]
        self._since, self._end = rows[0].at + LEARNING_S, rows[-1].at
        off_s = sum(max(0, end - max(start, self._since)) for start, end in gaps)
        self._weeks = (self._end - self._since - off_s) / (7 * DAY_S)
        not_home = [*labels["out"], *gaps, *_stillness_after_door(home, rows)]
        self._collapses = sorted(self._draw_collapses(not_home, labels["sleep"]))
        self._person = rows
        if has_cat:
            home, rows = degraded(home, rows, ("cat",), seed=0)
        self._cat = sorted(set(rows) - set(self._person))
        stops = [Row(start + 1, HUB, "stop") for start, _ in gaps]
        starts = [Row(end - 1, HUB, "start") for _, end in gaps]
        self._rows = sorted([*rows, *stops, *starts], key=lambda row: row.at)
        home = replace(home, watch=Watch(), pets=has_cat)
        self._book = Book(home, {rule.name: rule for rule in declared_rules(home)})

    def figures(self) -> Figures:
        """Play the whole recording, and from each moment of collapse a day with no person."""
        found, player = Figures(self._weeks), Player(self._book)
        sent: dict[str, set[str]] = {"nudge": set(), "escalation": set()}
        rows = self._rows_with_collapses(player, found)
        for event in player.play(rows, self._rows[0].at, self._end):
            if isinstance(event, Delivery) and event.at.timestamp() >= self._since:
                sent.get(event.kind, set()).add(event.id)
        return replace(found, questions=len(sent["nudge"]), alarms=len(sent["escalation"]))

    def _draw_collapses(
        self, not_home: list[Span], sleep: list[Span]
    ) -> Iterator[tuple[float, str]]:
        chance, wanted = random.Random(0), dict(COLLAPSES)
        while any(wanted.values()):
            at = chance.uniform(self._since, self._end)
            kind = "asleep" if holding(at, sleep) else "awake"
            if wanted[kind] and not holding(at, not_home):
                wanted[kind] -= 1
                yield at, kind

    def _rows_with_collapses(self, player: Player, found: Figures) -> Iterator[Row]:
        """The recording's rows. As each moment of collapse goes by, it is tried on a copy."""
        waiting, last_at = list(self._collapses), self._rows[0].at
        for row in self._rows:
            while waiting and waiting[0][0] < row.at:
                at, kind = waiting.pop(0)
                found.minutes[kind].append(self._minutes_to_alarm(player, last_at, at))
            last_at = row.at
            yield row

    def _minutes_to_alarm(self, player: Player, last_at: float, at: float) -> float:
        """Motion stops at `at`, mats stay as they are, and any cat walks on. At most a day."""
        sensors = self._book.home.sensors.values()
        moving = (s.name for s in sensors if s.kind == "motion" and s.name not in self._mats)
        rows = [Row(at + 5, name, False) for name in moving]
        rows += [row for row in self._cat if at + 5 < row.at < at + DAY_S]
        copy = Player(self._book, json.loads(json.dumps(player.engine.state())))
        for event in copy.play(rows, last_at, at + DAY_S):
            is_alarm = isinstance(event, Delivery) and event.kind == "escalation"
            if is_alarm and event.at.timestamp() > at:
                return (event.at.timestamp() - at) / 60
        return DAY_S / 60

    @cached_property
    def _mats(self) -> set[str]:
        """The sensors of beds and seats that stay on while someone rests there."""
        on_at: dict[str, float] = {}
        mats = set()
        for row in self._person:
            if row.value is True:
                on_at[row.name] = row.at
            elif row.at - on_at.pop(row.name, row.at) > 600:
                mats.add(row.name)
        return {name for name in mats if self._book.home.sensors[name].role in ("bed", "seat")}


def _stillness_after_door(home: Home, rows: list[Row]) -> list[Span]:
    """The outings that the labels may have missed."""
    doors = {name for name, sensor in home.sensors.items() if sensor.role == "entrance"}
    return [(a.at, b.at) for a, b in pairwise(rows) if a.name in doors and b.at - a.at > 300]


def _left_out(trials: dict[str, Trial]) -> dict[str, Figures]:
    """Each home's figures with the numbers that do best on all the others."""
    tried = []
    for surprise, resting_s in product(SURPRISES, RESTING_LIMITS_S):
        with (
            patch.dict(habits.SURPRISE, {Measure.UNSEEN: surprise}),
            patch.object(expectations, "RESTING_S", resting_s),
        ):
            tried.append({name: trial.figures() for name, trial in trials.items()})

    def on_others(figures: dict[str, Figures], name: str) -> Figures:
        return sum((each for other, each in figures.items() if other != name), Figures())

    return {name: min(tried, key=lambda each: on_others(each, name).rank)[name] for name in trials}


def main() -> None:
    folders = [Path(word) for word in sys.argv[1:] if not word.startswith("--")]
    if not folders:
        sys.exit(__doc__)
    trials = {folder.name: Trial(folder, has_cat="--cat" in sys.argv) for folder in folders}
    if "--left-out" in sys.argv:
        found = _left_out(trials)
    else:
        found = {name: trial.figures() for name, trial in trials.items()}
    for name, figures in (*found.items(), ("all", sum(found.values(), Figures()))):
        print(f"{name:14}{figures}")


if __name__ == "__main__":
    main()
