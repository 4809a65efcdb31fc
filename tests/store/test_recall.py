"""A replay of the history leaves out the readings that its rules do not need."""

import random
from dataclasses import replace

import pytest

from hub.core.replay import replay
from hub.home.folder import Folder
from hub.home.timeline import Row
from hub.messages.events import Delivery
from hub.store import recall
from hub.store.history import Past
from tests.household import at, book_of, rows_of

VALUES = {
    **dict.fromkeys(("door", "fridge", "pillbox", "shed"), ("open", "closed", "closed", "unknown")),
    **dict.fromkeys(("cooking", "pantry", "vacation"), ("on", "off", "off")),
    **dict.fromkeys(("stove", "washer"), ("0", "5")),
    **dict.fromkeys(("bell", "ok"), ("pressed",)),
    "attic.temperature": ("18", "25", "31"),
    "hub": ("stop", "start", "start", "start"),
}
RULES = (
    "door opens",
    "shed is open for 2 min",
    "washer finishes",
    "attic.temperature is above 30",
    "no motion in kitchen for 10 min",
    "fridge opens while vacation is off",
    "bell is pressed then door opens within 30 min",
    'when = "stove is on"\ncooldown = "10 min"',
    'when = "fridge opens"\nuntil = "pillbox opens"\nrepeat = "5 min"',
    "I leave home",
    "10 min after meal_preparation starts",
    "fridge opens while meal_preparation",
    "someone is in kitchen",
    "stove is on and no motion in kitchen for 5 min",
)


def only_rule(sentence, **settings):
    book = book_of(sentence, activities='"sensors"', **settings)
    return replace(book, rules={"rule": book.rules["rule"]})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, book, rng = (
        Folder.at(tmp_path_factory.mktemp("home")),
        only_rule(RULES[0]),
        random.Random(1),
    )
    cells = [(minute, rng.choice(list(VALUES))) for minute in range(0, 1440, 2)]
    day = ";".join(f"{m // 60}:{m % 60:02} {name} {rng.choice(VALUES[name])}" for m, name in cells)
    day += "; 23:00 hub start; 23:01 door closed"
    recall.record(folder, book, rows_of(day, book), at("00:00", book), at("23:59", book))
    return folder


@pytest.mark.parametrize(
    ("sentence", "pets"), [*((x, "false") for x in RULES), (RULES[-1], "true")]
)
def test_a_rule_speaks_as_it_would_over_the_whole_history(folder, sentence, pets):
    book = only_rule(sentence, pets=pets)
    since, until = at("00:00", book), at("23:59", book)

    def sayings(events):
        return [(e.at, e.delivery) for e in events if isinstance(e, Delivery)]

    whole = sayings(replay(book, recall.timeline(folder, book.home, since, until), since, until))
    assert whole
    assert sayings(recall.replay_history(folder, book, since, until)) == whole


def test_a_rule_on_one_door_is_shown_no_other_sensor(folder, monkeypatch):
    book, read, rows = only_rule("door opens"), set(), Past.rows

    def noted(*arguments, **options):
        found = list(rows(*arguments, **options))
        read.update(Row(*row).name for row in found)
        return found

    monkeypatch.setattr(Past, "rows", noted)
    assert list(recall.replay_history(folder, book, at("01:00", book), at("23:59", book)))
    assert read == {"door", "ok", "vacation", "hub"}
