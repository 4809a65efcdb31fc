"""What a carer writes in passing about a prescription, and what she and the others then hear."""

import pytest

from hub.language import Wording
from tests.authoring.medicine_home import RESIDENT, medicine
from tests.authoring.test_from_afar import ANNA, home_with_carers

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
