"""A note is said only with the dose that it is about, and a hold covers just the days it names."""

import pytest

from hub.store.last_good import load_home
from hub.triggers.book import load_rule
from tests.authoring.medicine_home import MedicineHome, medicine

TWICE = "every day at 08:00 and 18:00"


def notes(home):
    """What is said after each of the metformin's doses."""
    rule, _ = load_rule("m", "m.toml", home.text_of("metformin"), load_home(home.folder))
    return [rule.medicine.note_for(dose) for dose in rule.medicine.doses]


@pytest.mark.parametrize(
    "direction",
    ["one with breakfast and one with dinner by mouth", "one by mouth with breakfast and dinner"],
)
def test_each_dose_has_its_own_words(tmp_path, direction):
    home = MedicineHome(tmp_path)
    home.say(f"Metformin 500mg tablets, {direction}", "yes")
    assert notes(home) == ["With breakfast, by mouth.", "With dinner, by mouth."]
    assert "dinner" not in home.say("stop the evening metformin").reply
    home.say("yes")
    assert notes(home) == ["With breakfast, by mouth."]


@pytest.mark.parametrize(
    ("note", "order", "left"),
    [
        ("With breakfast and with dinner.", "stop the evening metformin", "With breakfast."),
        ("朝食後、夕食後。", "stop the morning metformin", "夕食後。"),
        ("毎食後。", "stop the morning metformin", "食後。"),
        ("With food. Swallow whole.", "stop the morning metformin", "With food. Swallow whole."),
    ],
)
def test_a_shared_note_follows_an_edit_and_is_read_back(tmp_path, note, order, left):
    home = MedicineHome(tmp_path, metformin=medicine("Metformin", "1", TWICE, f'note = "{note}"'))
    assert left[:-1] in home.say(order).reply
    home.say("yes")
    assert notes(home) == [left]


@pytest.mark.parametrize(("time", "left"), [("9am", "With breakfast."), ("6pm", "")])
def test_a_dose_that_is_moved_away_from_its_meal_loses_those_words(tmp_path, time, left):
    home = MedicineHome(tmp_path)
    home.say("Metformin 500mg tablets, one with breakfast", "yes")
    assert home.say(f"move the metformin to {time} from now on", "yes").status == "saved"
    assert notes(home) == [left]


@pytest.mark.parametrize(
    ("order", "count", "again"),
    [
        ("stop the apixaban for 3 days", 6, "Saturday 16 January at 18:00"),
        ("hold the apixaban until Monday", 9, "Monday 18 January at 08:00"),
        ("pause the apixaban until Monday morning", 9, "Monday 18 January at 08:00"),
        ("hold the apixaban until Friday evening", 4, "Friday 15 January at 18:00"),
    ],
)
def test_a_hold_names_the_first_dose_after_it(tmp_path, order, count, again):
    home = MedicineHome(tmp_path, apixaban=medicine("Apixaban", "1 tablet", TWICE))
    home.wait_until("08:10").say("she took her apixaban")
    assert again in home.say(order).reply
    home.say("yes")
    assert sum(line.endswith("skipped") for line in home.record()) == count
