"""A prescription that starts on a later day does not take away the doses before it."""

import pytest

from tests.authoring.household import Household, at
from tests.authoring.medicine_home import MedicineHome, medicine

OLD = "Apixaban 2.5 mg tablets, take one twice a day at 8am and 8pm"
NEW = "Apixaban 5 mg tablets, take one twice a day at 8am and 8pm, from "


@pytest.fixture
def house(tmp_path):
    house = Household(tmp_path, lasting=True)
    house.say(OLD, "yes")
    return house


@pytest.mark.parametrize(
    ("start", "last"), [("tomorrow", "Wednesday 13 January"), ("Sunday", "Saturday 16 January")]
)
def test_it_is_refused_with_the_doses_that_would_be_lost(house, start, last):
    before = house.rule.medicine
    answer = house.say(NEW + start)
    assert not answer.confirm
    assert "Wednesday 13 January: 20:00 1 tablet" in answer.reply
    assert f"again once the dose of {last} at 20:00" in answer.reply
    house.say("yes")
    assert house.rule.medicine == before
    assert house.first_hears([], at("21:00")) == ["20:00"]


def test_it_waits_until_the_last_old_dose_is_taken(tmp_path):
    old = medicine("Apixaban 2.5 mg", "1 tablet", "every day at 08:00")
    home = MedicineHome(tmp_path, apixaban=old).wait_until("08:05")
    assert "13 January: 08:00 1 tablet" in home.say(NEW + "tomorrow").reply
    home.say("she has taken her apixaban")
    assert home.say(NEW + "tomorrow").confirm
    assert home.say("yes").status == "saved"


def test_doses_at_other_times_can_still_be_added_beside_the_old(house):
    before = house.rule.medicine
    house.say("Apixaban 5 mg tablets, take one every day at 1pm, from tomorrow", "yes")
    assert house.rule.medicine == before
    house.say("as well", "yes")
    assert len(house.rules) == 2 and house.rules["apixaban"].medicine == before


def test_the_refusal_in_japanese(tmp_path):
    house = Household(tmp_path, 'language = "ja"\n', lasting=True)
    house.say("アピキサバン錠2.5mg 1回1錠 1日2回 8時と20時", "はい")
    before = house.rule.medicine
    reply = house.say("アピキサバン錠5mg 1回1錠 1日2回 8時と20時 明日から").reply
    assert "まだ置き換えられません" in reply and "20:00 1錠" in reply
    house.say("はい")
    assert house.rule.medicine == before
