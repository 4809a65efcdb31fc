"""A switch that lasts "until Sunday" ends at one time, whichever way it is given."""

import pytest

from hub.home.problems import Mistake
from hub.home.until import read_end
from tests.authoring.household import FLAGS, Household, at
from tests.authoring.medicine_home import MedicineHome, medicine
from tests.live import nudgehub


@pytest.mark.parametrize(
    ("day", "clock", "date"),
    [
        ("Sunday", "19:00", 17),
        ("Wednesday", "19:00", 20),  # Today is one.
        ("tomorrow", "19:00", 14),
        ("20 January 2027", "19:00", 20),
        ("Sunday at 10am", "10:00", 17),
    ],
)
@pytest.mark.parametrize(
    "order",
    ["Ada is away", "turn visitors on", "pause the stretch reminder", "be quiet"],
)
def test_commands_and_the_conversation_agree(tmp_path, order, day, clock, date):
    home = Household(tmp_path, FLAGS)
    home.has_reminders("remind me to stretch every day at 3pm")
    home.now += 0.6  # No one speaks on the second.
    is_quiet = order == "be quiet"
    if is_quiet and day == "tomorrow":
        clock = "08:00"
    assert f"{date} January at {clock}" in home.say(f"{order} until {day}").reply
    settings = MedicineHome(tmp_path / "other").hub.engine.book.home
    assert read_end(day, settings, home.now, is_quiet=is_quiet) == at(clock, date)


def test_until_today_ends_at_midnight_once_the_evening_has_come(tmp_path):
    home = MedicineHome(tmp_path).hub.engine.book.home
    assert read_end("today", home, at("10:00")) == at("19:00")
    assert read_end("today", home, at("20:00")) == at("00:00", 14)
    with pytest.raises(Mistake, match="has passed"):
        read_end("2027-01-12", home, at("10:00"))


@pytest.mark.parametrize(
    ("due", "until", "first"),
    [
        ("08:00", "Friday", "15 08:00"),
        ("08:00", "Friday at 8am", "15 08:00"),
        ("18:00", "Friday at 7pm", "16 18:00"),  # Friday's fell due inside the pause.
        ("23:00", "Friday", "15 23:00"),
        ("02:00", "Friday", "15 02:00"),
        ("21:00", "Friday", "15 21:00"),
    ],
)
def test_the_dose_that_is_read_back_is_the_first_that_is_asked_for(tmp_path, due, until, first):
    home = MedicineHome(tmp_path, ramipril=medicine("Ramipril", "1 tablet", f"every day at {due}"))
    asked = home.say(f"pause the ramipril until {until}")
    date, clock = first.split()
    assert asked.confirm
    assert f"{date} January at {clock}" in asked.reply.partition("next dose of Ramipril")[2]
    home.say("yes")
    assert home.coming("ramipril", 1) == [f"{first} 1 tablet"]


def test_a_stopped_hub_reads_the_end_and_the_next_dose_back(tmp_path):
    home = MedicineHome(tmp_path, ramipril=medicine("Ramipril", "1 tablet", "every day at 08:00"))
    said = nudgehub(home.folder.root, "pause", "ramipril", "--until", "Monday").stdout
    end, _, dose = said.partition("next dose of Ramipril")
    assert "until Monday" in end and "at 19:00" in end
    assert "Tuesday" in dose and "at 08:00" in dose
