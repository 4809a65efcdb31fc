"""A carer's messages home, choices and changes, in the words that come naturally."""

import re

import pytest

from hub.authoring.directions.naming import named
from tests.authoring.medicine_home import RESIDENT, MedicineHome, medicine
from tests.authoring.test_from_afar import ANNA, CARERS

AT_8 = "every day at 08:00"
BOXED = 'until = "pillbox opens"'


def home_of(root, **rules):
    home = MedicineHome(root, **(rules or {"ramipril": medicine("Ramipril 5mg", "1 tablet", AT_8)}))
    settings = home.folder.settings.read_text()
    home.folder.settings.write_text(f'resident = "Auntie Jean"\n{settings}{CARERS}')
    return home


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Tell Auntie to take her morning tablets and ring me", "your morning tablets and ring me"),
        ("Tell Auntie Jean to take her tablets and ring me", "Please take your tablets and ring"),
        ("Ask Jean to ring me and take her ramipril", "ring me and take your ramipril"),
        ("tell Nana to take her tablets and I'll ring at six", "tablets and I'll ring at six"),
    ],
)
def test_a_dose_is_urged_only_while_it_is_open(tmp_path, text, said):
    home = home_of(tmp_path)
    assert "not passed that on" in home.say(text, who=ANNA).reply
    answer = home.wait_until("08:05").say(text, who=ANNA)
    assert answer.confirm and said in answer.reply


@pytest.mark.parametrize(
    "words",
    [
        "her evening tablets",
        "her tablets and another one",
        "her tablets every morning",
        "her tablets in the morning please do",
        "her tablets at 9pm and ring me",
        "her tablets when she gets up",
    ],
)
def test_another_dose_is_not_urged(tmp_path, words):
    home = home_of(tmp_path).wait_until("08:05")
    home.say(f"Tell Auntie to take {words}", "yes", who=ANNA)
    assert not [x for x in home.hub.given if "take" in (x.text or "") and x.do != "changed"]


@pytest.mark.parametrize("who", ["Auntie", "Auntie Jean", "Jean", "my aunt", "Grandma"])
def test_any_word_of_kin_sends_a_message(tmp_path, who):
    answer = home_of(tmp_path).say(f"Tell {who} I'll ring at six", who=ANNA)
    assert answer.confirm and re.search("[\"“]I'll ring at six", answer.reply)


@pytest.mark.parametrize("opening", ["and", "Also", "oh, and", "plus", "and then"])
def test_a_name_does_not_begin_with_a_joining_word(opening):
    assert named(f"{opening} furosemide 20mg one tablet at 8am").name == "furosemide 20mg"


def test_a_strength_picks_among_the_choices(tmp_path):
    rules = {f"f{n}": medicine(f"Furosemide {n}mg", "1 tablet", AT_8) for n in (20, 40)}
    home = home_of(tmp_path, **rules).wait_until("08:05")
    home.say("she took the furosemide at 8 this morning", "the 40mg one", "yes", who=ANNA)
    assert sorted(home.record()) == ["f20 13 08:00 open", "f40 13 08:00 taken"]


def test_a_stopped_medicine_is_no_choice(tmp_path):
    old = medicine("Furosemide 20mg", "1 tablet", AT_8, dose="end_date = 2020-01-05")
    home = home_of(tmp_path, old=old, new=medicine("Furosemide 40mg", "1 tablet", AT_8))
    answer = home.wait_until("08:05").say("she took the furosemide at 8 this morning", who=ANNA)
    assert answer.confirm and "40mg" in answer.reply and "20mg" not in answer.reply


@pytest.mark.parametrize(
    ("order", "yes"),
    [
        ("skip tomorrow's ramipril", "yes"),
        ("hold the ramipril on Friday and Saturday", "yes"),
        ("明日のramiprilは飛ばして", "はい"),
    ],
)
def test_a_skip_from_the_pillbox_says_that_the_resident_will_be_told(tmp_path, order, yes):
    home = home_of(tmp_path, ramipril=medicine("Ramipril 5mg", "1 tablet", AT_8, BOXED))
    assert re.search("to leave it there|そのまま残すよう", home.say(order, who=ANNA).reply)
    assert home.say(yes, who=ANNA).status == "done"


@pytest.mark.parametrize(
    "turns",
    [
        ["ramipril goes up to 2 tablets starting Thursday"],
        ["she wants the ramipril doubled from Thursday", "2 tablets"],
        ["The GP rang, she wants the ramipril doubled from Thursday", "to 2 tablets"],
    ],
)
def test_a_change_from_a_day(tmp_path, turns):
    home = home_of(tmp_path)
    home.say(*turns, "yes", who=ANNA)
    assert home.coming("ramipril", 2) == ["13 08:00 1 tablet", "14 08:00 2 tablets"]


def test_the_hint_fits_who_is_speaking(tmp_path):
    home, text = home_of(tmp_path), "the ramipril is all different"
    assert "change the ramipril to" in home.say(text, who=ANNA).reply
    assert "I took my ramipril" in home.say(text, who=RESIDENT).reply


def test_all_her_doses_are_the_record(tmp_path):
    text = "can you send me all her doses since January for the doctor"
    answer = home_of(tmp_path).say(text, who=ANNA)
    assert (answer.file, answer.days) == ("doses", 13)
