"""A prescription that starts on a later day follows the old doses, which go on until then."""

import pytest

from hub.messages.commands import Command
from tests.authoring.household import Household, at
from tests.authoring.medicine_home import MedicineHome, medicine

OLD = medicine("Apixaban 2.5 mg", "2 tablets", "every day at 08:00 and 20:00", 'note = "Old."')
NEW = "Apixaban 5 mg tablets, take one twice a day at 8am and 8pm, from "


def said(home, rule, until_day):
    """Each coming dose as its time, amount and name."""
    home.hub.hear()
    sayings = home.hub.engine.forecast(rule).sayings(home.hub.now, at("00:00", until_day))
    return [(x.at, x.amount, x.medicine) for x in sayings]


@pytest.fixture
def home(tmp_path):
    return MedicineHome(tmp_path, apixaban=OLD).wait_until("12:00")


def test_the_old_strength_goes_on_until_the_new_one_starts(home):
    reply = home.say(NEW + "Friday").reply
    assert "Wednesday 13 January: 20:00 2 tablets of Apixaban 2.5 mg" in reply
    assert "08:00 1 tablet of Apixaban 5 mg, 20:00 1 tablet of Apixaban 5 mg" in reply
    assert "Please check:" not in reply
    assert home.say("yes").status == "saved"
    old, new = ("2 tablets", "Apixaban 2.5 mg"), ("1 tablet", "Apixaban 5 mg")
    assert said(home, "apixaban", 16) == [
        (at("20:00"), *old),
        (at("08:00", 14), *old),
        (at("20:00", 14), *old),
        (at("08:00", 15), *new),
        (at("20:00", 15), *new),
    ]
    assert "Apixaban 2.5 mg (2 tablets)" in home.say("when is the next apixaban?").reply


@pytest.mark.parametrize(("start", "day"), [("tonight", 13), ("tomorrow evening", 14)])
def test_the_old_morning_dose_goes_on_if_the_new_ones_start_in_the_evening(tmp_path, start, day):
    home = MedicineHome(tmp_path, apixaban=OLD)
    home.say(NEW + start, "yes")
    assert said(home, "apixaban", day + 2)[-4:-1] == [
        (at("08:00", day), "2 tablets", "Apixaban 2.5 mg"),
        (at("20:00", day), "1 tablet", "Apixaban 5 mg"),
        (at("08:00", day + 1), "1 tablet", "Apixaban 5 mg"),
    ]


def test_an_open_dose_keeps_its_strength_and_its_note(tmp_path):
    home = MedicineHome(tmp_path, apixaban=OLD).wait_until("08:05")
    home.say(NEW + "tomorrow, with food", "yes")
    (nudge,) = home.hub.engine.view().nudges
    assert nudge.text == "It is time for 2 tablets of Apixaban 2.5 mg. Old."


def test_a_change_in_between_is_of_the_strength_of_its_day(home):
    home.say(NEW + "Sunday", "yes", "change the evening apixaban to 2.5 mg", "yes")
    assert said(home, "apixaban", 14) == [(at("20:00"), "1 tablet", "Apixaban 2.5 mg")]
    home.say("give 3 tablets of the morning apixaban on Friday only", "yes")
    assert (at("08:00", 15), "3 tablets", "Apixaban 2.5 mg") in said(home, "apixaban", 16)


def test_a_counted_course_gets_no_more_doses_than_it_had(tmp_path):
    old = medicine("Apixaban 2.5 mg", "1 tablet", "every day at 08:00", dose="times = 2")
    home = MedicineHome(tmp_path, apixaban=old).wait_until("12:00")
    home.say(NEW + "Sunday", "yes")
    assert home.coming("apixaban", 2) == ["14 08:00 1 tablet", "17 08:00 1 tablet"]


def test_undo_brings_back_the_old_prescription(home):
    home.say(NEW + "tomorrow", "yes", "undo")
    assert {x[1:] for x in said(home, "apixaban", 20)} == {("2 tablets", "Apixaban 2.5 mg")}


def test_a_weekly_dose_that_follows_the_last_too_soon_is_pointed_out(tmp_path):
    old = medicine("Methotrexate 2.5 mg", "4 tablets", "every monday at 08:00")
    home = MedicineHome(tmp_path, methotrexate=old)
    new = "Methotrexate 10 mg tablets, take one every Tuesday at 8am, from 19 January"
    assert "Tuesday 19 January at 08:00 comes much sooner" in home.say(new).reply


@pytest.mark.parametrize("label", [NEW + "today", "Aspirin 75 mg tablets, one every day at 8am"])
def test_a_medicine_can_be_entered_while_the_resident_is_away_with_no_end(home, label):
    home.hub.command(Command("flag", flag="away", on=True))
    reply = home.say(label.removesuffix(", from today")).reply
    assert "08:00 1 tablet" in reply and "Doses begin when you tell me" in reply
    rule = home.say("yes").rule
    assert home.coming(rule, 1) == []
    home.wait_until("12:00", 15).hub.command(Command("flag", flag="away", on=False))
    assert "16 08:00 1 tablet" in home.coming(rule, 2)


def test_in_japanese(tmp_path):
    house = Household(tmp_path, 'language = "ja"\n', lasting=True)
    house.say("アピキサバン錠2.5mg 1回1錠 1日2回 8時と20時", "はい")
    reply = house.say("アピキサバン錠5mg 1回1錠 1日2回 8時と20時 明日から").reply
    assert "20:00 アピキサバン錠2.5mg（1錠）" in reply and "08:00 アピキサバン錠5mg（1錠）" in reply
