"""Five years of a home in a few minutes, to show what levels off: python -m bench.years [YEARS]

The real core, blackboard and history run on a simulated clock. The resident lives the demo's day,
up to 40 minutes early or late, and forgets the pillbox one day in ten. A carer answers each alarm.
For the first three years nobody touches the hub, so no restart hides a leak. After that a reminder
is replaced each week, and the power is cut each fourth week.
"""

import gc
import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from math import ceil
from pathlib import Path
from random import Random

from bench.house import write_house
from bench.usage import folder_mib, own_mib, own_usage
from hub.core.effects import Changes, packed
from hub.core.engine import Engine
from hub.core.inputs import CarryOn, Edit, Input, Start, Tick
from hub.home.folder import Folder
from hub.home.model import HOUR
from hub.home.timeline import Row
from hub.home.times import DAY_S
from hub.messages.commands import Command
from hub.messages.compact import compact
from hub.messages.events import Delivery, Notice, Receipt
from hub.messages.readings import SensorReading
from hub.services.demo.day import past_rows
from hub.store.blackboard import Blackboard
from hub.store.disk import Disk
from hub.store.history_writer import History
from hub.store.keeper import CHECKPOINT_EVERY_S
from hub.store.rulebook import open_book
from hub.upkeep.backup import files_of, write_backup

BEGINS = datetime(2027, 1, 4, tzinfo=UTC).timestamp()
UNTOUCHED_YEARS = 3
CARER = '[outputs.anna]\nkind = "webhook"\nurl = "http://127.0.0.1:9/"\ncarer = true\n'
MEDICINE = """medicine = "Metformin 500 mg"
until = "pillbox opens"
[[dose]]
amount = "1 tablet"
when = "every day at 09:00 and 19:00"
"""


class Hub:
    """The evaluator without its bus and its threads. It saves only at each checkpoint."""

    def __init__(self, folder: Folder, wall: float) -> None:
        self.folder = folder
        self.told = Counter[str]()
        self._blackboard = Blackboard(Disk(folder.state))
        self._history = History(folder)
        self._unsaved: Changes = {}
        self._engine = Engine(open_book(folder), self._blackboard.docs())
        self._now = self._saved_at = wall
        self._step(Start(wall))

    def sense(self, row: Row) -> None:
        while (due := max(self._now + 1, self._engine.next_wake)) < row.at:
            self._now = ceil(due) if ceil(due) < row.at else due
            self._step(Tick())
        self._now = row.at
        self._step(SensorReading(row.name, row.value, row.at, False))
        if self._now > self._saved_at + CHECKPOINT_EVERY_S:
            self.save()

    def take_up_files(self) -> None:
        self._step(Edit(open_book(self.folder, self._engine.book)))
        self._step(CarryOn())

    def save(self) -> None:
        self._saved_at = self._now
        self._blackboard.commit(packed(self._unsaved))
        self._unsaved = {}
        book = self._engine.book
        self._history.checkpoint(self._now, book.texts, self._engine.state())
        self._history.flush(self._now - book.home.keep_history)

    def cut_power(self) -> None:
        self.save()
        self._history.close()

    def _step(self, item: Input) -> None:
        effects = self._engine.step(self._now, [item])
        self._unsaved.update(effects.changes)
        self._history.add([*effects.rows, *effects.events, *effects.doses])
        for event in effects.events:
            if isinstance(event, Delivery | Notice):
                self._deliver(event)

    def _deliver(self, message: Delivery | Notice) -> None:
        self.told[message.type] += 1
        at = datetime.fromtimestamp(self._now, UTC)
        for output in message.to:
            self._step(Receipt(at, message.id, output, delivery=message.delivery))
        if message.kind == "escalation":
            self._step(Command("done", message.rule, message.id, by="carer anna", role="carer"))


def usual_day() -> list[Row]:
    """The demo's day, with times in seconds from midnight."""
    rows = past_rows(UTC, BEGINS + DAY_S)
    return [row._replace(at=row.at - BEGINS) for row in rows if row.at >= BEGINS]


def replace_reminder(folder: Folder, day: int) -> None:
    for old in folder.rules.glob("visit_*.toml"):
        old.unlink()
    date = datetime.fromtimestamp(BEGINS + (day + 3) * DAY_S, UTC).date()
    rule = f'say = "Visit number {day}."\nwhen = "on {date} at 14:00"\n'
    (folder.rules / f"visit_{day}.toml").write_text(rule)


def start_cost(folder: Folder, wall: float) -> tuple[float, int]:
    """The processor seconds of a start, less its imports, and the bytes of the core's state."""
    began = time.process_time()
    engine = Engine(open_book(folder), Blackboard(Disk(folder.state)).docs())
    engine.step(wall, [Start(wall)])
    return time.process_time() - began, len(compact(engine.state()))


def report(hub: Hub, year: int, wall: float) -> None:
    hub.save()
    gc.collect()
    memory_mib, stored_mib = own_mib(os.getpid()), folder_mib(hub.folder.state)
    with ProcessPoolExecutor(1) as apart:  # So that it takes none of this process's memory.
        start_s, state_bytes = apart.submit(start_cost, hub.folder, wall).result()
    print(
        f"year {year}: memory {memory_mib:.1f} MiB; state folder {stored_mib:.1f} MiB; "
        f"the core's state {state_bytes / 1024:.0f} KiB; start {1000 * start_s:.0f} ms",
        flush=True,
    )


def live(folder: Folder, years: int) -> None:
    hub, rows, random = Hub(folder, BEGINS - HOUR), usual_day(), Random(0)
    told, readings, last_at = Counter[str](), 0, 0.0
    for day in range(365 * years):
        midnight = BEGINS + day * DAY_S + random.uniform(-2400, 2400)
        if day >= 365 * UNTOUCHED_YEARS and day % 7 == 0:
            replace_reminder(folder, day)
            hub.take_up_files()
            if day % 28 == 0:
                hub.cut_power()
                told += hub.told
                last_at = midnight + 3 * HOUR
                hub = Hub(folder, last_at)
        forgets = random.random() < 0.1
        for row in rows:
            if midnight + row.at >= last_at and not (forgets and row.name == "pillbox"):
                last_at = midnight + row.at
                hub.sense(row._replace(at=last_at))
                readings += 1
        if day % 365 == 364:
            report(hub, day // 365 + 1, last_at + 60)
    told += hub.told
    print(f"{readings:,} readings, {told['nudge']:,} nudges and {told['notice']:,} notices")


def main(years: int = 5) -> None:
    with tempfile.TemporaryDirectory(dir="build") as scratch:
        folder = write_house(Path(scratch).absolute(), port=1883, page_port=8080)
        folder.settings.write_text(folder.settings.read_text() + CARER)
        (folder.rules / "medication.toml").write_text(MEDICINE)
        folder.state.mkdir(exist_ok=True)
        live(folder, years)
        before = own_usage(os.getpid()).written
        write_backup(files_of(folder), Path(scratch, "backup.zip"))
        print(f"a nightly backup writes {(own_usage(os.getpid()).written - before) / 1e6:.1f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
