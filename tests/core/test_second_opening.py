"""The starter's warning that the pillbox is opened again, and doubts of a new medicine's box."""

from pathlib import Path

import pytest

from hub.messages.readings import SensorReading
from tests.core.medicine_cabinet import Cabinet, medicine

STARTER = Path(__file__).parents[2] / "rules/already_taken.toml"
WARNING = {"warning": STARTER.read_text().replace("paused = true", "")}


def in_box(*times, box="pillbox"):
    keys = f'until = "{box} opens"'
    return {f"m{n}": medicine(f"every day at {at}", keys=keys) for n, at in enumerate(times)}


@pytest.mark.parametrize(
    ("doses", "openings", "warned"),
    [
        (["14:00"], ["12:00", "14:01"], []),  # A carer has filled it.
        (["14:00"], ["12:00", "13:30"], []),
        (["14:00"], ["14:01", "14:30"], ["14:30"]),
        (["12:00", "14:00"], ["12:01", "12:30", "14:01", "14:20"], ["12:30", "14:20"]),
        (["12:00"], ["10:30", "13:20"], []),
        ([], ["12:00", "14:01"], ["14:01"]),
    ],
)
def test_it_is_silent_just_when_the_opening_is_for_a_dose(doses, openings, warned):
    hub = Cabinet(WARNING | in_box(*doses))
    for at in openings:
        hub.run_until(at).open_box()
    assert [f"{e.at:%R}" for e in hub.sayings() if e.rule == "warning"] == warned
    assert [entry.outcome for entry in hub.entries()] == ["taken"] * len(doses)


def test_an_opening_that_is_taken_back_brings_no_warning_at_the_real_one():
    hub = Cabinet(WARNING | in_box("14:00")).run_until("13:40")
    hub.open_box()
    (entry,) = hub.entries()
    hub.command("correct", rule="m0", outcome="not_taken", due=entry.due_at)
    hub.run_until("14:02").open_box()
    assert [saying.rule for saying in hub.sayings()] == ["m0"]
    assert [f"{entry.at:%R}" for entry in hub.entries()] == ["14:02"]


def test_a_medicine_that_is_added_after_the_box_was_filled_gets_no_warning():
    hub = Cabinet(WARNING).run_until("14:38")
    hub.open_box()
    hub.run_until("14:40").edit(WARNING | in_box("14:46"))
    hub.run_until("14:47").open_box()
    assert [e.rule for e in hub.sayings()] == ["m0"] and hub.outcomes() == ["10 14:46 taken"]


@pytest.mark.parametrize(("added", "doubts"), [("14:00", True), ("14:40", False)])
def test_only_a_blind_time_since_the_medicine_was_added_is_doubted(added, doubts):
    hub = Cabinet({})
    hub.open_box()
    steps = {
        added: lambda: hub.edit(in_box("14:46")),
        "14:10": lambda: hub.step(SensorReading("pillbox", None)),
        "14:20": lambda: hub.step(SensorReading("pillbox", False)),
    }
    for at in sorted(steps):
        hub.run_until(at)
        steps[at]()
    assert ("could not see" in hub.run_until("14:47").said()[0]) == doubts


def test_the_time_before_a_box_had_its_sensor_is_not_doubted():
    hub = Cabinet({}).run_until("14:30")
    for is_open in (False, True, False):
        hub.step(SensorReading("hatch", is_open))
    hub.edit(in_box("14:46", box="hatch"))
    assert "could not see" not in hub.run_until("14:47").said()[0]
