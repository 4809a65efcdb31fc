"""An "undo" takes back the last change, whatever its kind."""

import pytest

from tests.authoring.medicine_home import MedicineHome, medicine


@pytest.fixture
def home(tmp_path):
    return MedicineHome(
        tmp_path,
        warfarin=medicine("Warfarin", "1 tablet", "every day at 07:00"),
        novomix=medicine("NovoMix", "10 units", "every day at 18:00"),
        patch=medicine("Fentanyl", "1 patch", "every wednesday at 09:00"),
    )


def standing(home):
    view = home.hub.engine.view()
    return view.away, view.quiet_by_hand, [rule.status for rule in view.rules]


@pytest.mark.parametrize(
    "words",
    ["Pause the NovoMix for 5 hours", "pause the novomix", "Mum is away", "be quiet for an hour"],
)
def test_undo_takes_back_a_switch_and_not_the_dose_before_it(home, words):
    home.wait_until("07:05").say("she took her warfarin")
    before = standing(home), home.record()
    if home.say(words).confirm:
        home.say("yes")
    assert (standing(home), home.record()) != before
    assert home.say("undo").reply == "I have put it back."
    assert (standing(home), home.record()) == before


def test_the_reply_to_a_return_names_a_weekly_dose_of_the_time_away(home):
    home.say("Mum is away", "yes")
    reply = home.wait_until("15:00").say("Mum is back home", "yes").reply
    assert "1 patch of Fentanyl was due on Wednesday" in reply
    assert "Warfarin" not in reply


def test_not_taken_makes_an_unknown_dose_missed(home):
    home.wait_until("17:00").hub.now += 14 * 3600 - 1800  # The hub sees nothing of the night.
    home.wait_until("06:40", day=14)
    assert "novomix 13 18:00 unknown" in home.record()
    home.say("She didn't take last night's novomix")
    assert "novomix 13 18:00 missed" in home.record()
