"""`nudgehub demo`, from a checkout and from what pip installs."""

import json
import os
import signal
import socket
import subprocess
import sys
import sysconfig
import venv
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from hub.cli import demo
from hub.home.folder import Folder
from hub.reports.day import day
from tests.live import NUDGEHUB, eventually
from tests.page.wall import zone_at

CHECKOUT = Path(__file__).parents[2]
WARNING = "The stove is still on"


@contextmanager
def running(tmp_path, *words, program=NUDGEHUB, **env):
    """The demo in a process group of its own, as a terminal would start it."""
    (tmp_path / "scratch").mkdir()
    output = tmp_path / "demo.out"
    env = os.environ | {"TMPDIR": str(tmp_path / "scratch"), "PYTHONPATH": ""} | env
    with output.open("wb") as sink:
        command = [program, "demo", *words]
        process = subprocess.Popen(
            command, stdout=sink, cwd=tmp_path, env=env, start_new_session=True
        )

    def said(text):
        lines = output.read_text().splitlines()
        assert process.poll() is None, lines
        return next((line for line in lines if text in line), None)

    process.line = lambda text: eventually(lambda: said(text), text, 120)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def mentioning(folder):
    """The processes that were started for a demo in this folder."""
    listed = subprocess.run(["ps", "-Aww", "-o", "args="], capture_output=True, text=True).stdout
    return [line for line in listed.splitlines() if f"{folder}/scratch/" in line]


def test_with_mosquitto_at_night_it_tells_its_story_shows_a_day_and_ends_on_ctrl_c(tmp_path, visit):
    own = tmp_path / "own"
    own.mkdir()
    (own / "home.toml").write_text("mine")
    with running(tmp_path, TZ=zone_at(3), NUDGEHUB_HOME=str(own), STATE_DIRECTORY=str(own)) as run:
        page = visit(run.line("http://").strip())
        assert run.line("Mosquitto") and "At home" in run.line(WARNING)
        assert run.line("unusual time to go out") and run.line(f"Anna's phone: Mum: “{WARNING}")
        assert run.line("It is time for 1 tablet of Ramipril 5 mg")
        assert "as the pillbox showed" in run.line("“Ramipril 5 mg, 1 tablet”")
        page.get_by_role("button", name="Fridge closed").click()
        expect(page.get_by_role("button", name="Fridge open")).to_be_visible()
        page.get_by_role("link", name="Timeline").click()
        expect(page.locator("#said")).to_contain_text(WARNING)
        for activity in ("Sleeping", "Cooking", "Eating", "Relaxing"):
            expect(page.get_by_role("img", name=activity).locator(".bar").first).to_be_visible()
        page.goto(run.line("#week").strip())
        expect(page.locator("#verdict")).to_contain_text("Mum")
        assert len(mentioning(tmp_path)) >= 4
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(60) == 0
        assert mentioning(tmp_path) == [] and list((tmp_path / "scratch").iterdir()) == []
    assert [(path.name, path.read_text()) for path in own.iterdir()] == [("home.toml", "mine")]


def installed(tmp_path, source):
    """A new environment that holds only nudgehub, and borrows the libraries from ours."""
    venv.create(tmp_path / "venv", symlinks=True)
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = tmp_path / "venv/bin/python"
    flags = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed", "--quiet"]
    subprocess.run([python, "-m", "pip", "install", *flags, source], check=True, cwd=tmp_path)
    found = [python, "-c", "import hub; print(hub.__file__)"]
    assert subprocess.check_output(found, cwd=tmp_path, text=True).startswith(str(packages))
    return str(tmp_path / "venv/bin/nudgehub")


def test_a_wheel_runs_it_with_the_embedded_broker_and_no_sound(tmp_path, visit):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, CHECKOUT], check=True, capture_output=True)
    program = installed(tmp_path, *tmp_path.glob("*.whl"))
    no_player = str(tmp_path / "venv/bin")
    with running(tmp_path, "--embedded-broker", program=program, PATH=no_player) as run:
        page = visit(run.line("http://").strip())
        assert run.line("the embedded broker") and run.line("no sound") and run.line(WARNING)
        expect(page.get_by_role("button", name="Fridge closed")).to_be_visible()
        assert page.evaluate("document.fonts.load('1rem Lexend').then((all) => all.length)") == 1
        run.terminate()
        assert run.wait(60) == 0
        assert mentioning(tmp_path) == []


def test_an_install_from_git_runs_it_and_even_kill_9_leaves_no_process(tmp_path):
    # The files as they are now, which may not have been committed yet.
    git = ["git", f"--git-dir={tmp_path}/repo.git", "-c", "user.name=t", "-c", "user.email=t@t"]
    subprocess.run([*git, "init", "--quiet", "--bare"], check=True)
    for words in (["add", "."], ["commit", "--quiet", "--no-gpg-sign", "--no-verify", "-m", "All"]):
        subprocess.run([*git, f"--work-tree={CHECKOUT}", *words], check=True, cwd=CHECKOUT)
    program = installed(tmp_path, f"git+file://{tmp_path}/repo.git")
    with running(tmp_path, "--json", program=program) as run:
        opening = json.loads(run.line('"demo"'))
        assert json.loads(run.line('"nudge"'))["rule"] == "leaving_stove_on"
        run.kill()
        if sys.platform == "linux":
            eventually(lambda: not mentioning(tmp_path), "its children to end")
            with socket.socket() as probe:
                assert probe.connect_ex(("127.0.0.1", opening["mqtt_port"])) != 0


@pytest.mark.parametrize("clock", ["2027-01-13 00:00:30", "2027-03-28 18:10", "2027-10-31 11:00"])
def test_the_simulated_day_is_full_and_free_of_faults_at_any_hour(tmp_path, monkeypatch, clock):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    now = datetime.fromisoformat(clock).replace(tzinfo=ZoneInfo("Europe/Berlin")).timestamp()
    folder = Folder.at(tmp_path)
    home, _ = demo.furnish(folder, now)
    drawn = day(folder, home, 0, now, [])
    names = [activity["name"] for activity in drawn["activities"]]
    assert names == ["sleeping", "meal_preparation", "eating", "relaxing", "away"]
    assert len(drawn["nudges"]) >= 2
    assert [lane["name"] for lane in drawn["lanes"] if lane["blind"]] == []
