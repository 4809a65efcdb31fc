"""format-1/ was saved by the first release at 09:10, in the middle of things. Never rewrite it."""

import shutil
from pathlib import Path

import pytest

from hub.core.replay import Player
from hub.home.folder import Folder
from hub.reports.why import why
from hub.store import last_good
from hub.store.blackboard import Blackboard
from hub.store.disk import Disk
from hub.store.history import Past
from hub.store.history_writer import History
from hub.store.rulebook import open_book
from tests.household import at, published, rows_of, short


@pytest.fixture
def folder(tmp_path):
    return Folder.at(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "home"))


def test_its_files_load_and_so_do_their_last_good_copies(folder):
    book = open_book(folder)
    assert (book.problems, len(book.rules)) == ([], 9)
    assert last_good.read(folder) == book.texts


def test_every_rule_carries_on_where_it_was(folder):
    book, blackboard = open_book(folder), Blackboard(Disk(folder.state))
    assert blackboard.damage is None
    player = Player(book, blackboard.docs())
    events = player.play(rows_of("09:50 bell pressed", book), at("09:10", book), at("10:10", book))
    said = [short(event) for event in published(events) if event["type"] == "nudge"]
    assert said[0].endswith("washer")
    assert said[1:] == ["09:20 door", "09:25 after", "09:30 total", "09:35 snoozed", "09:45 script"]
    assert next(each.on for each in player.engine.view().sensors if each.name == "vacation")


def test_its_daily_reminder_carries_on_once_the_resident_is_home(folder):
    book = open_book(folder)
    player = Player(book, Blackboard(Disk(folder.state)).docs())
    events = player.play(rows_of("09:11 vacation off", book), at("09:10", book), at("10:10", book))
    assert "09:40 daily" in [short(e) for e in published(events) if e["type"] == "nudge"]


def test_its_history_can_be_read_and_added_to(folder):
    book, history = open_book(folder), History(folder)
    history.add([(at("09:11", book), "door", "closed")])
    assert history.flush() is None
    nudges = published(Past(folder).events(0, at("23:00", book), types=["nudge"]))
    assert [short(nudge) for nudge in nudges] == ["09:00 snoozed", "09:00 once", "09:05 daily"]
    assert "open for 5 of the 20 min" in why(folder, "door", at("09:05", book))[1]
