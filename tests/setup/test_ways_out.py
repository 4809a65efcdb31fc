"""What setup leaves behind it: a hub that runs or a warning, a sensor that counts, a number."""

from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.settings import read_home
from hub.messages.commands import SETUP_VISIT
from hub.setup import finding, guide, household
from hub.setup.running_hub import RunningHub
from hub.setup.starter import write_home
from hub.setup.under_test import Wait
from tests.core.medicine_cabinet import Cabinet


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize("ending", [None, KeyboardInterrupt, EOFError, Mistake("it broke.")])
def test_every_way_out_says_last_if_the_hub_is_stopped(
    tmp_path, monkeypatch, capsys, ending, is_running
):
    folder = Folder.at(tmp_path / "home")
    write_home(folder)
    monkeypatch.setattr(RunningHub, "view", lambda _: None)
    monkeypatch.setattr(RunningHub, "is_running", is_running)
    monkeypatch.setattr(guide, "_converse", MagicMock(side_effect=ending))
    monkeypatch.setattr(guide, "_ask_about_doses", MagicMock())
    guide.guide(folder, None, simulate=True)
    said = " ".join(capsys.readouterr().out.split())
    assert ("no alarm will ring" in said) is not is_running
    assert said.endswith("starts it now and at each login.") is not is_running


def test_a_button_counts_at_the_menu_after_its_failed_test(monkeypatch):
    home, _ = read_home('[sensors.help]\nkind = "button"\ntopic = "button"')
    steps, console = [], MagicMock()

    @contextmanager
    def ignored():
        steps.append("ignored")
        yield (wait := Wait())
        steps.append("heard" if wait.was_heard else "counts")

    ways = iter(["listen", "skip"])
    console.wait = lambda *_, **__: steps.append("wait")
    console.menu = lambda *_: steps.append("menu") or next(ways)
    monkeypatch.setattr(finding, "Listening", MagicMock())
    parts = {"label": "", "board": None, "radio": None, "ignored": ignored}
    finding.Search(console, home, sensor=home.sensors["help"], **parts).run(bool)
    assert steps == ["ignored", "wait", "counts", "menu"] * 2


@pytest.mark.parametrize(
    ("zone", "number", "is_warned"),
    [
        ("America/New_York", "911", True),
        ("Asia/Kabul", "999", True),
        ("Europe/London", "999", False),
    ],
)
def test_another_country_gets_its_own_emergency_number(zone, number, is_warned):
    home, _ = read_home('timezone = "Europe/London"\nemergency_number = "999"')
    console = SimpleNamespace(say=MagicMock(), ask=lambda _key, _read, default: default)
    assert household._ask_number(console, home, zone) == number
    assert console.say.called is is_warned


def test_a_sign_of_life_during_setup_is_not_passed_off_as_the_residents():
    hub = Cabinet({})
    hub.command("flag", flag=SETUP_VISIT, on=True, seconds=600)
    hub.run_until("06:01").open_box()
    hub.power_cut("06:20")
    assert "during setup" in hub.words.say(hub.engine.view().last_seen)
    hub.run_until("06:30").open_box()
    assert "during setup" not in hub.words.say(hub.engine.view().last_seen)
