"""One medicine under two names never gets two reminders unasked."""

import pytest

from hub.authoring.assistant import Assistant
from hub.authoring.directions.drug_names import drugs_in, ingredients_in, other_names
from hub.authoring.reading.vocabulary import table
from tests.authoring.medicine_home import MedicineHome, medicine


@pytest.fixture
def home(tmp_path):
    return MedicineHome(
        tmp_path,
        warfarin=medicine("Warfarin", "3 mg", "every day at 18:00"),
        metformin=medicine("メトホルミン250mg", "1錠", "every day at 12:00"),
        lasix=medicine("Lasix 40mg", "1 tablet", "every day at 08:00"),
        paracetamol=medicine("Paracetamol 500mg", "2 tablets", "every day at 22:00"),
    )


def test_each_name_is_of_one_drug():
    for drug in table("drug_names")["drugs"]:
        assert [drugs_in(name) for name in other_names(drug)] == [{drug}] * len(other_names(drug))


def test_a_name_inside_another_is_not_that_drug():
    assert drugs_in("エソメプラゾール20mg") == {"esomeprazole"}
    assert drugs_in("メチルプレドニゾロン") == set()
    assert drugs_in("ロキソプロフェンナトリウム錠") == {"loxoprofen"}
    assert ingredients_in("Co-codamol 30/500") == {"paracetamol", "codeine"}
    assert other_names("Co-codamol 30/500") == []


@pytest.mark.parametrize(
    ("words", "stored"),
    [
        ("毎日18時にワーファリンを飲むようにリマインドして", "Warfarin"),
        ("Remind her to take Coumadin at 7pm every day", "Warfarin"),
        ("Metformin 250mg, 1 tablet daily at 1pm", "メトホルミン"),
        ("Furosemide 40mg tablets, 1 every morning", "Lasix"),
    ],
)
def test_another_name_of_a_stored_medicine_is_not_offered(home, words, stored):
    answer = home.say(words)
    assert (answer.status, answer.confirm) == ("ask", False)
    assert stored in answer.reply
    assert home.say("yes").status != "saved"


@pytest.mark.parametrize(
    ("words", "stored"),
    [
        ("毎日18時にゾルベックスを飲むようにリマインドして", "Warfarin"),
        ("Remind her to take warfrin at 7pm every day", "Warfarin"),
        ("Remind her to take her water tablet at 9am every day", "Lasix"),
        ("Co-codamol 30/500, 2 tablets every morning", "Paracetamol"),
    ],
)
def test_what_may_be_a_stored_medicine_waits_for_a_yes_even_with_no_confirming(home, words, stored):
    home.assistant = Assistant(home.folder, home.hub, confirm=False)
    answer = home.say(words)
    assert answer.confirm
    assert stored in answer.reply
    assert home.say("yes").status == "saved"


@pytest.mark.parametrize(
    "words", ["Ramipril 5mg, 1 every morning", "毎日15時にコーヒーを飲むようにリマインドして"]
)
def test_something_else_is_offered_as_usual(home, words):
    assert home.say(words).reply.endswith(("Save it?", "保存しますか？"))
    assert home.say("yes").status == "saved"


def test_a_stopped_medicine_makes_room_for_its_brand(home):
    home.say("stop the warfarin", "yes")
    assert home.say("Coumadin 1mg tablets, 2 every day at 6pm", "yes").status == "saved"


def test_a_dose_is_recorded_under_any_name(home):
    home.wait_until("18:05").say("ワーファリンを飲みました")
    assert "warfarin 13 18:00 taken" in home.record()


def test_a_strength_is_no_answer_to_what_it_is_called(home):
    answer = home.say("75mg once a day until 25 January", "8am", "75mg")
    assert answer.reply.endswith("What is the medicine called?")
    assert home.say("Clopidogrel").reply.startswith("Clopidogrel: 75 mg")


@pytest.mark.parametrize(
    ("label", "read"),
    [
        ("Senna 7.5mg tablets 2 ON PRN", "at most once in 24 hours. At night."),
        ("Clopidogrel 75mg at 8am daily - stop date 25/01/2027", "until Monday 25 January"),
        ("Enoxaparin 40mg s/c once daily at 6pm", "Under the skin."),
        ("She also has ramipril 5 mg each morning", "Ramipril: 5 mg every day at 08:00"),
    ],
)
def test_short_forms_on_labels(home, label, read):
    assert read in home.say(label).reply
