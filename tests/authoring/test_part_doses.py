"""A part of a dose is not recorded as the whole."""

import pytest

from hub.messages.readings import SensorReading
from tests.authoring.medicine_home import RESIDENT, MedicineHome, medicine


def due_home(root, name="Warfarin 1 mg", amount="4 tablets"):
    warfarin = medicine(name, amount, "every day at 08:00")
    return MedicineHome(root, warfarin=warfarin).wait_until("08:05")


@pytest.mark.parametrize(
    "turns",
    [
        ["I took 2 warfarin", "I took 2 more"],
        ["I took 1 tablet of warfarin", "I took the rest"],
        ["I only took 1 warfarin", "I took one more", "I took 2 more tablets"],
        ["I took one warfarin", "I took the rest of my warfarin"],
        ["I took 2 mg of warfarin", "I took 2 warfarin", "I took 4 warfarin"],
        ["ワーファリンを2錠飲んだ", "もう2錠飲んだ"],
        ["ワーファリンを1錠だけ飲んだ", "残りを飲んだ"],
    ],
)
def test_a_dose_stays_open_until_it_is_whole(tmp_path, turns):
    home = due_home(tmp_path) if turns[0].isascii() else due_home(tmp_path, "ワーファリン", "4錠")
    for text in turns[:-1]:
        reply = home.say(text, who=RESIDENT).reply
        assert "4 tablets" in reply or "4錠" in reply
        assert home.record() == ["warfarin 13 08:00 open"]
    home.say(turns[-1], who=RESIDENT)
    assert home.record() == ["warfarin 13 08:00 taken"]


def test_parts_that_come_to_more_than_the_dose_leave_an_extra_one(tmp_path):
    home = due_home(tmp_path)
    home.say("I took 2 warfarin", "I took 4 more", who=RESIDENT)
    assert len(home.record()) == 2


def test_the_lesser_amount_of_a_range_is_a_whole_dose(tmp_path):
    home = due_home(tmp_path, amount="1 or 2 tablets")
    home.say("I took 1 warfarin", who=RESIDENT)
    assert home.record() == ["warfarin 13 08:00 taken"]


def test_a_shortfall_is_noted_after_the_pillbox_has_marked_the_dose(tmp_path):
    rule = medicine("Prednisolone", "8 tablets", "every day at 08:00", 'until = "pillbox opens"')
    home = MedicineHome(tmp_path, prednisolone=rule)
    home.hub.hear(SensorReading("pillbox", False))
    home.wait_until("08:05").hub.hear(SensorReading("pillbox", True))
    assert "only 6 tablets" in home.wait_until("21:00").say("she only took 6 prednisolone").reply
    assert "only 6 tablets" in home.say("did she take her prednisolone?").reply
    home.say("she only took 6 prednisolone", "she took the rest")
    assert "only" not in home.say("did she take her prednisolone?").reply
