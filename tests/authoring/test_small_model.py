"""The real small model, as `nudgehub extra add reader` installs it. `make test` does that first."""

import fcntl
import os
import signal
from pathlib import Path

import pytest

from hub.authoring.model import small
from hub.authoring.model.meaning import parse_meaning
from hub.home.sharing import LARGE_MODEL
from tests.authoring.household import Household
from tests.authoring.real_reader import DATA_HOME
from training.examples import all_examples

BINS = "the bins go Thursday so give us a shout that day, twenty to eight in the evening"


@pytest.fixture(autouse=True)
def reader(monkeypatch):
    assert DATA_HOME.exists(), "Run `make reader` first."
    monkeypatch.setenv("XDG_DATA_HOME", str(DATA_HOME))
    yield
    small.SMALL_READER.stop()


def child_id():
    return small.SMALL_READER._child._process.pid


def test_it_reads_people_as_they_talk_within_its_memory(tmp_path):
    home = Household(tmp_path, tables='[sensors.hen_house]\nkind = "contact"\n')
    requests = {
        BINS: "on 2027-01-14 at 19:40",
        "um so the eggs are on, can you like shout in 7 minutes": "on 2027-01-13 at 10:07",
        "I keep leaving that hen house open, if it's been ten minutes do say": (
            "hen_house is open for 10 min"
        ),
    }
    saved = {text: home.say(text, "yes").rule for text in requests}
    assert {text: str(home.rules[rule].when) for text, rule in saved.items()} == requests
    assert not home.say("we had our dinner at twelve when I was a girl").confirm
    status = Path(f"/proc/{child_id()}/status").read_text()
    assert int(status.partition("VmHWM:")[2].split()[0]) < 160 * 1024


def test_a_child_that_has_ended_for_being_idle_is_started_again(home):
    home.say(BINS, "cancel")
    os.kill(child_id(), signal.SIGALRM)
    assert home.say(BINS).confirm


def test_on_a_small_board_it_waits_for_the_recogniser_and_then_leaves(home, monkeypatch):
    monkeypatch.setattr(small, "is_small_board", lambda: True)
    monkeypatch.setattr(small, "WAIT_FOR_MEMORY_S", 0)
    home.folder.state.mkdir(exist_ok=True)
    with (home.folder.state / LARGE_MODEL).open("w") as recogniser:
        fcntl.flock(recogniser, fcntl.LOCK_EX)
        assert "in steps" in home.say(BINS).reply
    assert home.say("cancel", BINS).confirm
    assert small.SMALL_READER._child is None


def test_the_training_examples_have_meanings_that_parse():
    assert all(parse_meaning(example.meaning) for example in all_examples())
