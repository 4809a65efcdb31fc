import random
from itertools import groupby

import pytest

from hub.home.folder import Folder
from hub.home.times import DAY_S
from hub.language import Wording
from hub.store import recall, spool
from hub.store.history import FILE, Past
from hub.store.history_writer import History
from tests.household import at, book_of, published, rows_of, short


@pytest.fixture
def folder(tmp_path):
    return Folder.at(tmp_path)


def test_a_replay_of_the_history_begins_with_how_things_stood(folder):
    timeline = "08:00 stove 5; 08:00 door closed; 09:00 bell pressed; 12:00 door open"
    book = book_of("bell is pressed")
    recall.record(folder, book, rows_of(timeline, book), at("00:00", book), at("23:59", book))
    book = book_of({"a": "door opens while stove is on", "b": "bell is pressed"})
    found = recall.replay_history(folder, book, at("11:00", book), at("13:00", book))
    assert [short(event) for event in published(found) if event["type"] == "nudge"] == ["12:00 a"]


def test_old_days_are_forgotten_one_at_a_time(folder, monkeypatch):
    monkeypatch.setattr(spool, "KEEPS_S", 0)
    history = History(folder)
    for day in range(6):
        history.checkpoint(day * DAY_S, {}, {})
        history.add([(day * DAY_S + 1, "door", "open")])
    for left in (5, 4, 3, 3):
        history.flush(forget_before=3.5 * DAY_S)
        assert len(list(Past(folder).rows(0, 9 * DAY_S))) == left


def test_a_damaged_history_is_set_aside_and_the_batch_is_kept(folder):
    folder.state.mkdir()
    (folder.state / FILE).write_bytes(b"rubbish" * 999)
    history = History(folder)
    history.add([(1, "door", "open")])
    assert "set aside" in Wording("en").say(history.flush())
    assert history.flush() is None
    assert list(Past(folder).rows(0, 2)) == [(1, "door", "open")]
    assert len(list(folder.state.glob("damaged-*"))) == 1


def test_damage_inside_the_history_is_found_and_the_rest_is_saved(folder):
    history = History(folder)
    history.add([(second, "door", "open") for second in range(5000)])
    history.flush()
    history.close()
    with (folder.state / FILE).open("r+b") as file:
        file.seek(4096 * 12)
        file.write(b"\xff" * 4096)
    assert history.flush(check=True).key == "notice.history_damaged"
    assert 4000 < len(list(Past(folder).rows(-1, 5000))) < 5000


def test_readings_that_wait_in_the_spool_outlast_a_crash(folder):
    history = History(folder)
    history.flush()
    for second in (1, 2):
        history.add([(second, "door", "open")])
        history.flush()
    both = [(1, "door", "open"), (2, "door", "open")]
    assert list(Past(folder).rows(0, 9)) == both
    with (folder.state / spool.FILE).open("ab") as file:
        file.write(b"[1,[[3,")
    History(folder).flush()
    assert list(Past(folder).rows(0, 9)) == both
    assert (folder.state / spool.FILE).read_bytes() == b""


def test_the_first_and_last_readings_are_found_as_a_look_at_every_row_would_find_them(folder):
    rng, history = random.Random(0), History(folder)
    times = sorted([3600.0, 7200.0, *(rng.uniform(0, DAY_S) for _ in range(300))])
    rows = [(at, rng.choice("abcd"), rng.choice(("on", "off", "unknown"))) for at in times]
    for batch in (rows[:280], rows[280:]):  # The second stays in the spool.
        history.add(batch)
        history.flush()
    for since, until in ((0, DAY_S), (3600, 7200), (5000, 80_000), (9000, 9000), (9000, 10)):
        known = [row for row in rows if since <= row[0] <= until and row[2] != "unknown"]
        signs = [at for at, name, _ in known if name in "ab" and at < until]
        hours = [list(hour) for _, hour in groupby(signs, lambda at: at // 3600)]
        found = Past(folder).signs(since, until, ["a", "b"])
        assert found == sorted(found)
        assert {at for hour in hours for at in (hour[0], hour[-1])} <= set(found) <= set(signs)
        firsts = {name: at for at, name, _ in reversed(known) if name in "bcd"}
        assert Past(folder).first_readings(since, until, ["b", "c", "d", "e"]) == firsts
