"""format-2/ was saved by version 0.1.0 at 09:10, in the middle of things. Never rewrite it."""

import json
import shutil
from pathlib import Path

import pytest

from hub.core.engine import Engine
from hub.core.replay import Player
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.store.recall import saved_state
from hub.store.rulebook import open_book
from tests.household import at, published, rows_of, short


@pytest.fixture
def folder(tmp_path):
    return Folder.at(shutil.copytree(Path(__file__).with_name("format-2"), tmp_path / "home"))


def test_every_rule_carries_on_where_it_was(folder):
    book = open_book(folder)
    rows = rows_of("10:00 hub done alarm", book)
    played = Player(book, saved_state(folder)).play(rows, at("09:10", book), at("13:00", book))
    events = published(played)
    assert [(short(event), event["to"]) for event in events if event["type"] == "nudge"] == [
        ("09:20 put_off escalation", ["son"]),  # A voice's snooze did not put it off.
        ("09:30 alarm escalation", ["son"]),  # The first step is not taken again.
        ("09:45:30 hob", ["tablet"]),  # The plug is not switched again.
        ("10:00 alarm resolved", ["daughter", "son"]),
        ("11:00 course", ["speaker", "tablet"]),  # The last of three, as 09:30 was done early.
        ("11:00:30 put_off", ["speaker", "tablet"]),
    ]
    assert [event["by"] for event in events if event.get("why") == "done early"] == ["button"]


def test_the_activities_keep_all_that_they_remembered(folder):
    before = saved_state(folder)["activities"]["where"]
    after = Engine(open_book(folder), saved_state(folder)).state()["activities"]["where"]
    assert after.pop("episode_began_at") == before.pop("stirred_at")
    assert json.loads(json.dumps(after)) == before


def test_state_from_a_newer_release_is_refused(folder):
    docs = saved_state(folder)
    with pytest.raises(Mistake, match="newer nudgehub"):
        Engine(open_book(folder), docs | {"hub": docs["hub"] | {"format": 99}})
