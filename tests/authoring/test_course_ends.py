"""A course that ends is never offered as endless, and keeps its name when it is said again."""

from tests.authoring.medicine_home import MedicineHome

LABEL = "Amoxicillin 500 mg capsules, 1 every day at 8am until all taken"


def test_the_quantity_gives_the_last_day_beyond_the_table(tmp_path):
    reply = MedicineHome(tmp_path).say(f"{LABEL}. Qty 21").reply
    assert "The last dose is on Tuesday 2 February." in reply


def test_with_no_quantity_the_length_is_asked_for(tmp_path):
    assert "how long" in MedicineHome(tmp_path).say(LABEL).reply


def test_a_direction_that_begins_with_a_strength_keeps_the_name(tmp_path):
    home = MedicineHome(tmp_path)
    assert "whole direction" in home.say("Clopidogrel tablets, 1 daily until finished").reply
    reply = home.say("75mg once a day at 8am until 25 January").reply
    assert "Clopidogrel" in reply and "75 mg" in reply
