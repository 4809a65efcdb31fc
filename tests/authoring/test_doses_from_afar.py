"""Every outcome of a dose can be told from afar, and the question names the dose."""

import pytest

from hub.store.history import Past
from tests.authoring.household import at
from tests.authoring.medicine_home import CARER, RESIDENT, MedicineHome, medicine
from tests.authoring.test_from_afar import ANNA, home_with_carers, news_for


def record(home):
    return [(x.outcome, x.part) for x in Past(home.folder).doses(at("00:00"), at("23:59"))]


@pytest.mark.parametrize(
    ("is_done", "text", "question", "expected"),
    [
        (False, "She took her warfarin", "as taken", [("taken", "")]),
        (False, "She took half a tablet of warfarin", "only", [("open", "half a tablet")]),
        (True, "She only took 1 tablet of warfarin", "only 1 tablet", [("taken", "1 tablet")]),
        (False, "skip today's warfarin", "skip", [("skipped", "")]),
        (False, "move today's warfarin to 10am", "10:00", [("planned", "")]),
        (True, "She has not taken her warfarin", "not taken", [("open", "")]),
        (True, "She took her warfarin again", "extra", [("taken", "")] * 2),
    ],
)
def test_each_outcome_is_recorded_after_a_yes(tmp_path, is_done, text, question, expected):
    home = home_with_carers(tmp_path)
    if is_done:
        home.say("I took my warfarin", who=RESIDENT)
    before = record(home)
    answer = home.say(text, who=ANNA)
    assert answer.confirm and question in answer.reply and record(home) == before
    assert home.say("yes", who=ANNA).status == "done"
    assert record(home) == [each for each in expected if each[0] != "planned"]


@pytest.mark.parametrize("is_done", [False, True])
@pytest.mark.parametrize(
    "text", ["She took 8 units of Lantus", "She only had 8 units of her Lantus"]
)
def test_a_part_of_an_injection(tmp_path, text, is_done):
    home = MedicineHome(tmp_path, lantus=medicine("Lantus", "20 units", "every day at 08:00"))
    home.wait_until("08:05")
    if is_done:
        home.say("done", who=RESIDENT)
    assert "only 8 units" in home.say(text, "yes", who=ANNA).reply
    assert record(home) == [("taken" if is_done else "open", "8 units")]


@pytest.mark.parametrize(("first", "named"), [("wednesday and ", "Friday"), ("", "extra")])
def test_the_question_and_the_reply_name_the_dose_that_is_meant(tmp_path, first, named):
    rule = medicine("Methotrexate", "6 tablets", f"every {first}friday at 09:30")
    home = MedicineHome(tmp_path, methotrexate=rule).wait_until("21:00", 14)
    assert named in home.say("She took her methotrexate at 8pm by mistake", who=ANNA).reply
    assert named in home.say("yes", who=ANNA).reply


@pytest.mark.parametrize("who", [CARER, ANNA])
@pytest.mark.parametrize("more", ["", " and she is bleeding", " because she is confused"])
def test_a_carers_word_of_a_double_dose_calls_for_help_only_with_more(tmp_path, who, more):
    home = home_with_carers(tmp_path)
    home.say(f"She took her warfarin twice{more}", who=who)
    assert any(command.do == "help" for command in home.hub.given) == bool(more)
    assert more or any("more was taken" in news for news in news_for("ben", home))
