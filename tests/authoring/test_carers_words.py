"""What a carer writes in passing about a prescription, and what she and the others then hear."""

import pytest

from hub.language import Wording
from tests.authoring.medicine_home import CARER, RESIDENT, medicine
from tests.authoring.test_from_afar import ANNA, home_with_carers, news_for

RAMIPRIL = medicine("ramipril 5 mg", "1 tablet", "every day at 09:00", "stock = 28")


@pytest.fixture
def home(tmp_path):
    home = home_with_carers(tmp_path)
    (home.folder.rules / "ramipril.toml").write_text(RAMIPRIL)
    return home.wait_until("08:10")


def calls(home):
    return [command for command in home.hub.given if command.do == "help"]


@pytest.mark.parametrize(
    "opening",
    [
        *("The doctor gave her antibiotics:", "The nurse gave her", "Dr Patel has given Mum"),
        *("She was given", "She has been prescribed", "They gave her", "Mum takes"),
    ],
)
def test_a_prescription_is_read_back_and_calls_nobody(home, opening):
    text = f"{opening} Amoxicillin 500mg, 1 capsule twice a day at 8am and 8pm for 5 days"
    assert home.say(text, who=ANNA).reply.startswith("Amoxicillin 500mg: 1 capsule every day at")
    assert not calls(home)


def test_an_hour_after_a_strength_is_not_taken_for_a_count(home):
    reply = home.say("Mum takes aspirin 75mg, 8 in the morning", who=ANNA).reply
    assert "8 every day" not in reply


def test_the_resident_may_tell_of_a_prescription_too(home):
    home.say("The nurse gave me amoxicillin 500mg, 1 capsule three times a day", who=RESIDENT)
    assert not calls(home)


@pytest.mark.parametrize(
    "text",
    [
        "The nurse gave her the warfarin twice a day by mistake",
        "The nurse gave her 12 warfarin tablets",
        "The doctor gave her tablets for 7 days and she swallowed the whole box",
    ],
)
def test_too_much_from_a_nurse_is_still_a_call(home, text):
    home.say(text, who=ANNA)
    assert calls(home)


@pytest.mark.parametrize(("who", "words"), [(ANNA, "Anna wrote this"), (RESIDENT, "Ada asked")])
def test_a_call_for_help_says_whose_words_began_it(home, who, words):
    home.say("help, fallen and cannot get up", who=who)
    assert words in Wording("en", "carer").say(home.hub.nudge("@help").text)


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("Change the ramipril to 10mg from Thursday", "2 tablets"),
        ("GP has put her ramipril up to 10mg from Thursday", "2 tablets"),
        ("the doctor increased her ramipril from 5mg to 7.5mg from Thursday", "1.5 tablets"),
        ("give her 2.5 mg of ramipril tomorrow only", "half a tablet"),
    ],
)
def test_a_weight_is_said_in_tablets_and_the_strength_is_asked_about(home, text, amount):
    assert "Does the box still say ramipril 5 mg?" in home.say(text, who=ANNA).reply
    home.say("yes", who=ANNA)
    assert home.coming("ramipril", 2) == ["13 09:00 1 tablet", f"14 09:00 {amount}"]


def test_a_weight_that_the_tablets_cannot_make_is_refused(home):
    assert "new label" in home.say("change the ramipril to 1.25 mg", who=ANNA).reply
    home.say("yes", who=ANNA)
    assert home.text_of("ramipril") == RAMIPRIL


@pytest.mark.parametrize(
    ("text", "who"),
    [
        *(("Stop the ramipril", ANNA), ("Stop the ramipril", CARER)),
        *(("she has 120 ramipril now", ANNA), ("she took her warfarin", ANNA)),
        *(("delete the plants reminder", CARER), ("Mum is in hospital until Friday", ANNA)),
        ("Aspirin 75 mg, 1 tablet every day at 8am", ANNA),
    ],
)
def test_a_change_that_is_passed_over_is_said_once_not_to_be_done(home, text, who):
    reply = home.say(text, "how many ramipril are left?", who=who).reply
    assert reply.startswith(f"I have NOT done this, as it was not confirmed: “{text}”")
    assert "28" in reply
    assert "NOT" not in home.say("how many ramipril are left?", who=who).reply


def test_a_yes_that_comes_too_late_is_told_so(home):
    home.say("Stop the ramipril", who=ANNA)
    assert home.wait_until("08:40").say("yes", who=ANNA).reply.startswith("I have NOT done this")
    assert home.text_of("ramipril") == RAMIPRIL


@pytest.mark.parametrize(
    "turns",
    [
        ("Stop the ramipril", "save it"),
        ("Stop the ramipril", "no"),
        ("remind her to ring Sam tomorrow at 5pm", "no, at 6pm", "yes"),
        ("Aspirin 75 mg, 1 tablet twice a day", "8am and 8pm", "yes"),
    ],
)
def test_a_change_that_is_answered_is_not_called_dropped(home, turns):
    for text in (*turns, "what time is it?"):
        assert "NOT" not in home.say(text, who=ANNA).reply


def test_a_count_of_the_stock_reaches_the_other_carer_as_that(home):
    home.say("I've picked up her prescription, she has 120 ramipril now", "yes", who=ANNA)
    assert news_for("ben", home) == [
        "The stock was counted by Anna. ramipril 5 mg: 120 left. The doses are unchanged."
    ]


def test_a_dose_is_recorded_after_a_phone_call(home):
    home.say("I rang her, she's taken them now", "yes", who=ANNA)
    assert home.record() == ["warfarin 13 08:00 taken"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Mum takes metformin 500mg, one with breakfast at 8am and one at 6pm", "18:00 1"),
        (
            "Metformin 500mg, one with breakfast and one at 6pm",
            "08:00 (With breakfast). 1 every day at 18:00.",
        ),
        ("After I've had my tea remind me to take my tablets", "after dinner"),
    ],
)
def test_a_dose_in_everyday_words_is_read_back(home, text, words):
    answer = home.say(text, who=ANNA)
    assert answer.confirm
    assert words in answer.reply


@pytest.mark.parametrize("text", ["has she had lunch?", "she had her breakfast"])
def test_a_meal_is_no_dose(home, text):
    reply = home.say(text, who=ANNA).reply
    assert "dose" not in reply
    assert "Warfarin" not in reply
