"""The benchmark's house with a month of history, and the same with more rules and readings."""

import time
from bisect import bisect_left
from pathlib import Path

from bench.house import readings, write_house
from bench.medicines import MEDICINE
from hub.core.replay import Player
from hub.home.folder import Folder
from hub.home.timeline import Row, read_cells
from hub.home.times import DAY_S
from hub.language import Wording
from hub.store.history_writer import History
from hub.store.keeper import CHECKPOINT_EVERY_S
from hub.store.rulebook import open_book
from tests.live import free_port

DAYS = 30  # The week's page compares its seven days with the three weeks before.
REMINDER = 'say = "Reminder {number}."\nwhen = "every day at {hour:02}:{minute:02}"\n'


def write_home(root: Path, size: int) -> None:
    """Make the house, with `size` times the rules and the readings."""
    folder = write_house(root, free_port(), free_port())
    for number in range((size - 1) * len(list(folder.rules.glob("*.toml")))):
        reminder = REMINDER.format(number=number, hour=8 + number % 12, minute=number % 60)
        (folder.rules / f"reminder_{number}.toml").write_text(reminder)
    for number in range(size):
        (folder.rules / f"medicine_{number}.toml").write_text(MEDICINE.format(number=number))
    _write_history(folder, size)


def _write_history(folder: Folder, size: int) -> None:
    """Play the readings through the core, and keep checkpoints as often as a running hub does."""
    book, now = open_book(folder), time.time()
    start = now - DAYS * DAY_S
    made_up = sorted((start + at / size, *cells) for at, *cells in readings(0, size * DAYS))
    history, state = History(folder), {}
    history.say = Wording(book.home).say
    for number in range(DAYS * DAY_S // CHECKPOINT_EVERY_S):
        since = start + number * CHECKPOINT_EVERY_S
        until = since + CHECKPOINT_EVERY_S
        part = made_up[bisect_left(made_up, (since,)) : bisect_left(made_up, (until,))]
        rows = (Row(at, *read_cells(name, value, book.home)) for at, name, value in part)
        player = Player(book, state)
        player.watch = lambda effects: history.add([*effects.rows, *effects.doses])
        history.checkpoint(since - 0.001, book.texts, state)
        history.add(list(player.play(rows, since, until)))
        history.flush()
        state = player.engine.state()
    history.close()
