"""Changes that come with a reason, and doses that were taken when none was due."""

import pytest

from hub.store.history import Past
from tests.authoring.household import at
from tests.authoring.medicine_home import RESIDENT, MedicineHome, medicine


@pytest.fixture
def home(tmp_path):
    course = "end_date = 2027-01-15"
    return MedicineHome(
        tmp_path,
        warfarin=medicine("Warfarin", "3 mg", "every day at 18:00"),
        bumetanide=medicine("Bumetanide 1mg", "1 tablet", "every day at 08:00"),
        weekly=medicine("Methotrexate 2.5mg", "4 tablets", "every Friday at 09:00"),
        course=medicine("Nitrofurantoin 100mg", "1 capsule", "every day at 20:00", dose=course),
    ).wait_until("10:30")


def taken(home, rule):
    entries = Past(home.folder).doses(at("00:00", 12), at("00:00", 30))
    return [f"{x.at:%d %H:%M}" for x in entries if x.rule == rule and x.outcome == "taken"]


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("INR is high so no warfarin tonight", 13),
        ("Her INR is 4.8, so skip tonight's warfarin", 13),
        ("Mum is having a tooth out, hold her warfarin on Friday", 15),
        ("抜歯があるので金曜日のワーファリンは飲ませないで", 15),
    ],
)
def test_a_dose_is_withheld_for_a_reason(home, words, day):
    assert home.say(words).confirm
    home.say("yes")
    assert [x for x in home.record() if "skipped" in x] == [f"warfarin {day} 18:00 skipped"]


@pytest.mark.parametrize(
    "words",
    [
        "If her INR is high, no warfarin tonight",
        "Stop the warfarin, just for the operation",
        "Hold the warfarin on Friday, the dentist wants 2 days off it",
        "hold the warfarin for 2 days before her op",
        "Her tooth comes out on Monday, so stop the warfarin",
        "熱があったら、ワーファリンは中止して",
    ],
)
def test_a_clause_that_bears_on_the_change_is_not_left_aside(home, words):
    answer = home.say(words)
    assert (answer.status, answer.confirm) == ("refused", False)


def test_the_resident_is_asked_before_a_skip_whose_reason_was_left_aside(home):
    assert home.say("I am going to a party so skip tonight's warfarin", who=RESIDENT).confirm


def test_a_change_beside_a_call_for_help_is_said_to_be_undone(home):
    assert "NOT done" in home.say("Mum has fallen, so no warfarin tonight").reply


def test_a_course_is_carried_on(home):
    home.say("GP wants the nitrofurantoin carried on for another 4 days", "yes")
    assert home.coming("course", 20)[-1] == "19 20:00 1 capsule"


@pytest.mark.parametrize(
    "turns",
    [
        ("doctor has doubled her water tablet", "2 mg", "yes", "2 mg", "yes"),
        ("利尿剤が倍になりました", "はい", "2mgです", "はい"),
    ],
)
def test_a_doubled_dose_is_asked_for_by_name_and_amount(home, turns):
    assert home.say(*turns).status == "saved"
    assert home.coming("bumetanide", 1) == ["14 08:00 2 tablets"]


@pytest.mark.parametrize(
    "words",
    [
        "took her methotrexate this morning by mistake",
        "母が今朝メトトレキサートを間違えて飲みました",
    ],
)
def test_a_dose_that_was_not_due_is_recorded_once(home, words):
    home.say(words, words)
    assert taken(home, "weekly") == ["13 10:30"]


def test_an_early_dose_with_its_time_is_not_put_down_as_yesterdays(home):
    home.wait_until("18:05").say("she took her warfarin")
    home.wait_until("10:30", 14).say("The carer gave her the warfarin at 9am")
    assert taken(home, "warfarin") == ["13 18:05", "14 09:00"]
    assert home.coming("warfarin", 1) == ["15 18:00 3 mg"]


def test_an_unread_report_is_asked_about_and_needs_a_time(home):
    report = "Mum had her warfarin early as we are going out"
    assert home.say(report, "yes").reply.startswith("Nothing is recorded yet.")
    assert "NOT done" in home.say("thanks").reply
    assert taken(home, "warfarin") == []
    home.say(report, "about an hour ago")
    assert taken(home, "warfarin") == ["13 09:30"]


def test_a_bare_time_does_not_make_yesterdays_dose_todays(home):
    home.say("She took her methotrexate yesterday", "at 9am")
    assert taken(home, "weekly") == []
    home.say("She took her methotrexate yesterday", "yesterday at 9am")
    assert taken(home, "weekly") == ["12 09:00"]


def test_the_new_dose_is_looked_up_in_the_record(home):
    home.say("she took her bumetanide")
    assert "Bumetanide" in home.say("Did she take the new dose this morning?").reply


def test_a_battery_is_no_matter_for_a_pharmacist(home):
    assert "leaflet" in home.say("What battery does the pillbox need?").reply
