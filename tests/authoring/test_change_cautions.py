"""What is said before a medicine's change is saved, and how a hold is lifted."""

import pytest

from tests.authoring.medicine_home import RESIDENT, MedicineHome, medicine

BOX = 'until = "pillbox opens"'


@pytest.fixture
def home(tmp_path):
    return MedicineHome(
        tmp_path,
        warfarin=medicine("Warfarin 1 mg", "3 tablets", "every day at 07:00", BOX),
        fentanyl=medicine("Fentanyl 25 mcg patch", "1 patch", "every friday at 09:00"),
    )


@pytest.mark.parametrize(
    "order", ["resume the warfarin", "unskip it", "give it after all", "ワーファリンを再開して"]
)
def test_a_hold_is_lifted_after_a_yes(home, order):
    home.say("hold the warfarin until Friday", "yes")
    assert home.say(order).confirm
    assert home.say("yes").status == "done"
    assert home.coming("warfarin", 2) == ["13 07:00 3 tablets", "14 07:00 3 tablets"]


def test_the_resident_cannot_lift_a_hold(home):
    home.say("hold the warfarin until Friday", "yes")
    assert home.say("unskip the warfarin", who=RESIDENT).status == "refused"


def test_the_end_of_a_pause_names_the_doses_that_are_still_skipped(home):
    home.say("hold the warfarin until Friday", "yes", "pause the warfarin", "yes")
    assert "2 doses are still skipped" in home.say("resume the warfarin").reply


def test_a_change_and_its_undo_name_the_later_change_that_stands(home):
    home.say("change the warfarin to 5 tablets from Monday", "yes")
    later = "still stands: 5 tablets of Warfarin 1 mg from Monday 18 January"
    assert later in home.say("change the warfarin to 4 tablets").reply
    assert later in home.say("yes", "undo").reply


def test_a_long_gap_and_a_second_dose_in_a_day_are_named_before_the_yes(home):
    home.wait_until("07:05").say("she took her warfarin")
    assert "there are 38 hours" in home.say("move the warfarin to 9pm").reply
    reply = home.say("no", "move tomorrow's warfarin to today at 11pm").reply
    assert "2 doses on Wednesday 13 January" in reply and "there are 32 hours" in reply
    assert "Please check" not in home.say("no", "move the warfarin to 9am").reply


def test_tonight_after_midnight_is_the_coming_night_once_the_last_is_over(tmp_path):
    home = MedicineHome(tmp_path, w=medicine("Warfarin 1 mg", "3 tablets", "every day at 18:00"))
    home.wait_until("00:30", 14).say("no warfarin tonight", "yes")
    assert home.record() == ["w 13 18:00 missed", "w 14 18:00 skipped"]


def test_a_patch_that_fell_off_starts_no_medicine(home):
    answer = home.say("her patch fell off so I put a new one on")
    assert answer.status == "done" and "recorded nothing" in answer.reply
    assert "Fentanyl" in answer.reply and "Warfarin" not in answer.reply


@pytest.mark.parametrize(
    "words",
    [
        "Humalog per sliding scale",
        "remind me to take Humalog on a sliding scale before meals",
        "Novorapid 4 units if blood sugar is over 10, at 8am",
        "ヒューマログ スライディングスケールで毎食前",
    ],
)
def test_a_sliding_scale_is_refused_plainly(home, words):
    reply = home.say(words).reply
    assert "depends on a reading" in reply or "計算できません" in reply


def test_a_table_explains_the_time_of_a_dose_that_follows_a_meal(home):
    reply = home.say("Amlodipine 5 mg, 1 tablet daily after breakfast").reply
    assert "10:00 1 tablet" in reply and "asked for if I do not" in reply


def test_a_bare_count_is_reduced_by_tablets(home):
    label = "Prednisolone 5mg tablets: 3 daily at 8am for 1 day then reduce by 1 tablet every 1 day"
    home.say(label, "yes")
    coming = ["13 08:00 3 tablets", "14 08:00 2 tablets", "15 08:00 1 tablet"]
    assert home.coming("prednisolone", 9) == coming
