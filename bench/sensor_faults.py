"""Seeded faults of real sensors, to lay over a recorded home's timeline."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from math import exp, log
from random import Random

from hub.home.model import Home
from hub.home.sensors import Sensor
from hub.home.timeline import Row
from hub.home.times import DAY_S

Span = tuple[float, float]
Spans = dict[str, list[Span]]  # When each motion sensor is on, and each contact is open.
MIN, HOUR = 60, 3600
RESTING = ("bed", "seat")


class Faults:
    """One home's motion sensors and contacts, with a method that applies each kind of fault."""

    def __init__(self, home: Home, rows: list[Row], seed: int) -> None:
        self.home = home
        self._rows = rows
        self._chance = Random(seed)
        self._spans = _spans(home, rows)
        # When the resident moved, whatever a fault later hides or adds.
        self._moves = sorted(start for spans in self._spans.values() for start, _ in spans)
        self._mats = [name for name in self._spans if self._is_mat(name)]

    def flicker(self) -> None:
        """An occupied mat goes off about twice an hour, for between 2 s and 5 min."""
        self._cut_mats(every_s=30 * MIN, shortest_s=2, longest_s=5 * MIN)

    def dropouts(self) -> None:
        """An occupied mat goes off about every 4 h, for between 5 min and 1 h."""
        self._cut_mats(every_s=4 * HOUR, shortest_s=5 * MIN, longest_s=HOUR)

    def patchy(self) -> None:
        """An occupied mat goes off about every 10 min, for between 10 s and 40 min."""
        self._cut_mats(every_s=10 * MIN, shortest_s=10, longest_s=40 * MIN)

    def pulsing(self) -> None:
        """In half of the stays on a mat, it gives only a short pulse every few minutes."""
        for name in self._mats:
            stays, self._spans[name] = self._spans[name], []
            for start, end in stays:
                if self._chance.random() < 0.5:
                    self._spans[name].append((start, end))
                    continue
                while start < end:
                    self._spans[name].append((start, start + self._length(1, MIN)))
                    start += self._length(10, 30 * MIN)

    def phantoms(self) -> None:
        """Three times a day, a mat gives up to four short pulses with nobody on it."""
        for name in self._mats:
            for at in self._moments(a_day=3):
                for _ in range(self._chance.randint(1, 4)):
                    at += self._length(5, 2 * MIN)
                    self._spans[name].append((at, at + self._length(1, 20)))

    def doorways(self) -> None:
        """Rooms with a mat and no other motion sensor gain one that sees only the doorway."""
        sensors = self.home.sensors
        seen = {s.room for s in sensors.values() if s.kind == "motion" and not s.role}
        added = {
            room: replace(sensors[name], name=f"{room}_doorway", role=None)
            for name in self._mats
            if (room := sensors[name].room) not in seen
        }
        visits = sorted(
            (*span, sensors[name].room) for name, spans in self._spans.items() for span in spans
        )
        self._spans |= {sensor.name: [] for sensor in added.values()}
        for (_, left_at, left), (came_at, _, entered) in pairwise(visits):
            walk_s = min(max(0, came_at - left_at) / 3, self._length(3, MIN))
            for room, at in ((left, left_at + walk_s), (entered, came_at - walk_s)):
                if left != entered and room in added:
                    self._spans[added[room].name].append((at, at + 3))
        self.home = replace(self.home, sensors=sensors | {s.name: s for s in added.values()})

    def passing(self) -> None:
        """A bed's or a seat's sensor gives a pulse soon after one in ten movements elsewhere."""
        names = self._names(lambda sensor: sensor.role in RESTING)
        last_at = 0.0
        for at in self._moves if names else ():
            if at - last_at > MIN and self._chance.random() < 0.1:
                start = at + self._chance.uniform(5, MIN)
                self._spans[self._chance.choice(names)].append((start, start + self._length(1, 20)))
            last_at = at

    def missed_door(self) -> None:
        """The outside door loses one in five of its reports, each by itself."""
        for name in self._names(lambda sensor: sensor.role == "entrance"):
            edges = [(at, at == span[0]) for span in self._spans[name] for at in span]
            heard = [Row(at, name, is_open) for at, is_open in edges if self._chance.random() > 0.2]
            self._spans[name] = _spans(self.home, [*heard, self._rows[-1]])[name]

    def missed_uses(self) -> None:
        """One use in four of the outside door is not reported at all."""
        for name in self._names(lambda sensor: sensor.role == "entrance"):
            self._spans[name] = [span for span in self._spans[name] if self._chance.random() > 0.25]

    def left_open(self) -> None:
        """One time in ten, a door or a cupboard is not shut until it is next used."""
        for name in self._names(lambda sensor: sensor.kind == "contact"):
            spans = self._spans[name]
            for index in range(len(spans) - 1):
                if self._chance.random() < 0.1:
                    spans[index] = (spans[index][0], spans[index + 1][1])

    def chatter(self) -> None:
        """One time in three, a contact bounces up to five times as it shuts."""
        for name in self._names(lambda sensor: sensor.kind == "contact"):
            for _, at in list(self._spans[name]):
                for _ in range(self._chance.randint(1, 5) if self._chance.random() < 1 / 3 else 0):
                    at += self._chance.uniform(1, 4)
                    self._spans[name].append((at, at + 0.5))

    def long_holds(self) -> None:
        """Each motion sensor but a mat stays on for between 1 and 3 min after a movement."""
        for name in self._names(lambda sensor: sensor.kind == "motion"):
            if name not in self._mats:
                hold_s = self._chance.uniform(MIN, 3 * MIN)
                self._spans[name] = [(start, end + hold_s) for start, end in self._spans[name]]

    def cat(self) -> None:
        """25 walks a day, each past 2 to 6 motion sensors, but none of a bed's or a seat's."""
        names = self._names(lambda sensor: sensor.kind == "motion" and sensor.role not in RESTING)
        self.home = replace(self.home, pets=True)
        for at in self._moments(a_day=25) if names else ():
            for name in self._chance.choices(names, k=self._chance.randint(2, 6)):
                at += self._chance.uniform(11, 40)
                self._spans[name].append((at, at + self._chance.uniform(2, 10)))

    def rows(self) -> list[Row]:
        """The timeline, with the faults that have been applied."""
        first, last = self._rows[0].at, self._rows[-1].at
        rows = [row for row in self._rows if row.name not in self._spans]
        for name, spans in self._spans.items():
            rows.append(Row(first, name, False))
            for start, end in merged(spans, 0):
                rows += [Row(start, name, True), Row(end, name, False)]
        return sorted((row for row in rows if row.at <= last), key=lambda row: row.at)

    def _names(self, wanted: Callable[[Sensor], bool]) -> list[str]:
        return [name for name in self._spans if wanted(self.home.sensors[name])]

    def _is_mat(self, name: str) -> bool:
        stays_on = any(end - start > 30 * MIN for start, end in self._spans[name])
        return stays_on and self.home.sensors[name].role in RESTING

    def _moments(self, a_day: int) -> list[float]:
        first, last = self._rows[0].at, self._rows[-1].at
        count = round(a_day * (last - first) / DAY_S)
        return [self._chance.uniform(first, last) for _ in range(count)]

    def _length(self, shortest_s: float, longest_s: float) -> float:
        """A length that is as likely to be of any order of size as of any other."""
        return exp(self._chance.uniform(log(shortest_s), log(longest_s)))

    def _cut_mats(self, every_s: float, shortest_s: float, longest_s: float) -> None:
        def pieces(start: float, end: float) -> Iterator[Span]:
            while (off_at := start + self._chance.expovariate(1 / every_s)) < end:
                yield start, off_at
                start = off_at + self._length(shortest_s, longest_s)
            if start < end:
                yield start, end

        for name in self._mats:
            self._spans[name] = [piece for span in self._spans[name] for piece in pieces(*span)]


_MATS = ("pulsing", "flicker", "dropouts", "patchy", "phantoms", "passing")
_CONTACTS = ("missed_door", "missed_uses", "left_open", "chatter")
FAULTS = ("doorways", *_MATS, *_CONTACTS, "long_holds")


def degraded(
    home: Home, rows: list[Row], faults: tuple[str, ...], seed: int
) -> tuple[Home, list[Row]]:
    """The home and its timeline with these faults, which are names from `FAULTS`, or "cat"."""
    sensors = Faults(home, rows, seed)
    for fault in faults:
        getattr(sensors, fault)()
    return sensors.home, sensors.rows()


def merged(spans: list[Span], gap_s: float) -> list[Span]:
    """The spans in order, with any that lie within `gap_s` of each other joined."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start - joined[-1][1] <= gap_s:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def _spans(home: Home, rows: list[Row]) -> Spans:
    spans: Spans = {s.name: [] for s in home.sensors.values() if s.kind in ("motion", "contact")}
    on_at: dict[str, float] = {}
    for row in rows:
        if row.name in spans and row.value:
            on_at.setdefault(row.name, row.at)
        elif row.name in on_at:
            spans[row.name].append((on_at.pop(row.name), row.at))
    for name, at in on_at.items():
        spans[name].append((at, rows[-1].at))
    return spans
