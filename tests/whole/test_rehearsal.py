"""The rehearsal of the manual, by its own commands."""

import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def run(tmp_path):
    """Runs one of a new rehearsal's commands, and gives what it printed."""
    command = [sys.executable, "-m", "tests.rehearsal", tmp_path / "mum"]

    def printed(name, *words):
        done = subprocess.run([tmp_path / "mum/bin" / name, *words], capture_output=True, text=True)
        return done.stdout + done.stderr

    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE) as stage:
        try:
            assert b"The page is at" in stage.stdout.readline()
            yield printed
        finally:
            stage.terminate()


def test_days_pass_and_a_fall_rings_the_phone(run):
    run("phone", "send", json.loads(run("nudgehub", "pair", "anna", "--json"))["url"])
    assert "Save it?" in run("phone", "send", "Add ramipril 5 mg, 1 tablet every morning at 8")
    assert "kept in the pillbox?" in run("phone", "press", "Yes")
    assert "counts as taking ramipril" in run("phone", "send", "yes")
    assert "rung" not in run("house", "until", "tomorrow 21:00")
    assert "08:00 done at 08:05, as the pillbox showed" in run("phone", "read")
    assert "not understood" in run("house", "she", "dancing")

    assert "09:30" in run("house", "until", "tomorrow 09:30")
    run("house", "she", "fallen")
    assert "A phone has just been rung" in run("house", "wait", "1 day")
    assert "no sign of life" in run("phone", "read")
    assert "you are seeing to this" in run("phone", "press", "I'll see to it")
