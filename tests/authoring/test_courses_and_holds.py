"""A course keeps to its label's numbers, and a hold outlasts a change of days."""

import pytest

from hub.language import Wording
from hub.reports.verdict import judge
from tests.authoring.medicine_home import MedicineHome, medicine
from tests.authoring.test_directions import answered
from tests.authoring.test_from_afar import ANNA, home_with_carers

WEEKLY = medicine("Methotrexate 2.5mg", "4 tablets", "every Friday at 09:00")


def label(text, tmp_path):
    return answered(text, MedicineHome(tmp_path).hub.engine.book.home)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("リセドロン酸Na錠17.5mg 週1回 月曜日 起床時 1錠 4回分", 4),
        ("セフカペン錠100mg 1日3回 毎食後 1回1錠 9回分", 9),
    ],
)
def test_the_doses_dispensed_end_a_regular_course(tmp_path, text, count):
    assert [dose["times"] for dose in label(text, tmp_path).keys["dose"]] == [count]


@pytest.mark.parametrize(("count", "problem"), [(9, ""), (12, "contradiction")])
def test_the_doses_dispensed_must_agree_with_the_days(tmp_path, count, problem):
    text = f"セフカペン錠100mg 1日3回 毎食後 1回1錠 3日分 {count}回分"
    assert (label(text, tmp_path).problem or "") == problem


def test_the_doses_dispensed_are_the_supply_of_what_is_taken_as_needed(tmp_path):
    keys = label("カロナール錠200mg 頓服 疼痛時 1回2錠 10回分", tmp_path).keys
    assert keys["stock"] == 20 and "dose" not in keys


def test_a_hold_leaves_no_skip_on_a_day_that_is_no_longer_prescribed(tmp_path):
    home = MedicineHome(tmp_path, methotrexate=WEEKLY)
    home.say("Hold the methotrexate for 2 weeks", "yes")
    assert len(home.record()) == 2
    home.say("Methotrexate 2.5mg: take 4 tablets every Tuesday at 9am", "yes")
    assert "Tuesday" in home.text_of("methotrexate").title()
    assert home.record() == []
    assert "No dose of Methotrexate" in home.say("What medicines does she take?").reply
    home.wait_until("12:00", 23)
    assert home.record() == ["methotrexate 19 09:00 skipped"]


def verdict_of(home):
    settings = home.hub.engine.book.home
    verdict = judge(settings, home.hub.status().view)
    return " ".join(verdict.lines(Wording(settings, "carer")))


def test_a_dose_taken_during_a_hold_draws_a_caution_and_is_reported(tmp_path):
    home = MedicineHome(tmp_path, methotrexate=WEEKLY)
    home.say("Hold the methotrexate for 2 weeks", "yes")
    home.wait_until("12:00", 15)
    assert "on hold" not in verdict_of(home)
    assert "was on hold" in home.say("She took her methotrexate today at 9am").reply
    assert "while the medicine was on hold" in verdict_of(home.wait_until("10:00", 16))


def test_a_dose_taken_before_the_hold_was_ordered_is_no_worry(tmp_path):
    home = MedicineHome(tmp_path, methotrexate=WEEKLY).wait_until("09:10", 15)
    home.say("She took her methotrexate today at 9am")
    home.say("Hold the methotrexate for 2 weeks", "yes")
    assert "on hold" not in verdict_of(home)


def test_undoing_a_skip_is_read_back_as_asking_again(tmp_path):
    home = home_with_carers(tmp_path)
    home.say("skip tomorrow's warfarin", "yes", who=ANNA)
    assert "It will be asked for again." in home.say("undo", who=ANNA).reply
