"""Entering a new medicine in conversation."""

import pytest

from hub.authoring.assistant import Assistant
from hub.authoring.medicines.new_medicine import request_of
from hub.messages.commands import Actor
from hub.reports import dose_plan
from hub.store.last_good import load_home
from tests.authoring.household import NOW, Household, at
from tests.authoring.medicine_home import MedicineHome

AMLODIPINE = "Mum's medicine, from tomorrow: Amlodipine 5mg tablets, 1 tablet daily"


@pytest.fixture
def house(tmp_path):
    return Household(tmp_path, lasting=True)


def coming(house, name=None, days=30):
    """The doses that a stored medicine will ask for, as "14 08:00 1 tablet"."""
    rule = house.rules[name] if name else house.rule
    plan = dose_plan.of_new_rule(rule, load_home(house.folder), house.now, days)
    return [f"{dose.at:%d %H:%M} {dose.amount}".strip() for dose in plan.doses]


def test_a_label_is_asked_about_shown_as_a_table_and_saved(house):
    assert "what time" in house.say(AMLODIPINE).reply
    offer = house.say("8am")
    assert offer.confirm and not house.rules
    assert "Thursday 14 January" in offer.reply and "08:00 1 tablet" in offer.reply
    assert house.say("yes").rule == "amlodipine"
    assert house.rule.medicine.name == "Amlodipine 5mg"
    assert coming(house, days=3) == ["14 08:00 1 tablet", "15 08:00 1 tablet"]
    house.say("undo")
    assert not house.rules


@pytest.mark.parametrize(
    "replies",
    [
        ["8am, 12 noon, 4pm and midnight"],
        ["8am", "noon and 4pm", "midnight"],
        ["at 8", "08:00, 12:00, 16:00, 00:00"],
        ["1am, 2am, 3am, 4am and 5am", "8am, 12pm, 4pm, 12am"],
    ],
)
def test_times_are_taken_as_a_list_or_one_by_one(house, replies):
    house.say("Co-careldopa 25/100 tablets, 1 qds", *replies, "yes")
    assert [dose[3:8] for dose in coming(house)[:4]] == ["12:00", "16:00", "00:00", "08:00"]


def test_a_course_that_begins_in_the_day_has_all_its_doses(house):
    house.say("Amoxicillin 500mg capsules, 1 tds for 5 days", "8am, 2pm and 8pm", "yes")
    doses = coming(house)
    assert (len(doses), doses[0], doses[-1]) == (15, "13 14:00 1 capsule", "18 08:00 1 capsule")


def test_a_yes_that_comes_after_the_first_dose_is_due_does_not_shorten_the_course(house):
    house.say("Amoxicillin 500mg capsules, 1 capsule at 10:05am for 2 days")
    house.now = at("10:06")
    assert house.say("yes").confirm
    house.say("yes")
    assert coming(house) == ["14 10:05 1 capsule", "15 10:05 1 capsule"]


def test_each_time_keeps_its_amount(house):
    house.say("remind me to take one tablet at 8am and half a tablet at 8pm every day", "yes")
    assert coming(house)[:2] == ["13 20:00 half a tablet", "14 08:00 1 tablet"]


@pytest.mark.parametrize(
    "text",
    [
        "remind me to take my pills at 8am and 8pm and tell my carer if I don't",
        "remind me to take my pills every day at 8am and 8pm, and tell my carer after 20 minutes"
        " if I don't answer",
        "毎日8時と20時に薬を飲むようにリマインドして",
    ],
)
def test_an_everyday_request_for_pills_becomes_a_medicine(house, text):
    house.say(text, "yes")
    assert house.rule.medicine and coming(house)[:2] == ["13 20:00", "14 08:00"]


@pytest.mark.parametrize(
    "text",
    [
        "remind me to buy aspirin every Monday",
        "remind me to collect my prescription on Friday at 10",
        "remind me to take 2 paracetamol in 4 hours",
        "remind me to fill the pill box every Sunday at 6pm",
        "remind me to charge my tablet every night",
        "remind me to take the bins out every Monday",
        "did I take my pills every day this week?",
        "change the evening metformin to 1000 mg",
    ],
)
def test_errands_questions_and_single_doses_are_no_new_medicine(text):
    assert request_of(text) is None


def test_an_unknown_word_is_offered_as_a_note(house):
    question = house.say("Iron 200mg tablets, 1 every morning with yoghurt")
    assert question.confirm and "yoghurt" in question.reply
    house.say("yes", "yes")
    assert house.rule.medicine.note == "With yoghurt."


def test_a_direction_that_cannot_be_followed_is_asked_for_again(house):
    question = house.say("New medicine, from tomorrow: Methotrexate 2.5mg tablets, 6 wekly")
    assert (question.status, question.confirm) == ("ask", False) and "wekly" in question.reply
    house.say("yes")
    assert not house.rules
    house.say("6 tablets every Friday at 9am", "yes")
    assert coming(house)[:2] == ["15 09:00 6 tablets", "22 09:00 6 tablets"]


def test_an_offer_can_be_corrected_or_dropped(house):
    house.say(AMLODIPINE, "8am", "no, at 9am", "yes")
    assert coming(house)[0] == "14 09:00 1 tablet"
    house.say("Senna 7.5mg tablets, 2 nocte", "no", "cancel", "yes")
    assert list(house.rules) == ["amlodipine"]


def test_a_medicine_of_the_same_name_is_replaced_in_its_file_and_only_with_a_yes(house):
    house.say(AMLODIPINE, "8am", "yes")
    house.assistant = Assistant(house.folder, house.hub, confirm=False)
    offer = house.say("amlodipine 10mg tablets, 2 tablets every evening")
    assert offer.confirm and "already" in offer.reply
    assert house.say("yes").rule == "amlodipine"
    assert coming(house)[:2] == ["13 19:00 2 tablets", "14 19:00 2 tablets"]
    house.say("Amlodipine 5mg tablets, 1 every morning", "as well")
    assert sorted(house.rules) == ["amlodipine", "amlodipine_2"]


def test_a_pasted_list_is_taken_one_medicine_at_a_time(house):
    pasted = "Aspirin 75mg tablets, 1 mane\nLatanoprost eye drops, 1 drop daily\nSenna, 2 nocte prn"
    assert house.say(pasted, "yes", "9pm", "yes", "yes").status == "saved"
    house.say("yes")  # The aspirin is kept in the pillbox.
    assert {name: bool(rule.until) for name, rule in house.rules.items()} == {
        "aspirin": True,
        "latanoprost_eye_drops": False,
        "senna": False,
    }


@pytest.mark.parametrize("role", ["resident", "voice"])
def test_the_resident_is_refused_before_any_question(house, role):
    answer = house.assistant.answer("", AMLODIPINE, NOW, Actor(role, "page"))
    assert answer.status == "refused" and "carer" in answer.reply


def test_a_label_for_chest_pain_is_no_call_for_help_but_a_cry_in_between_is(house):
    house.say("GTN spray, 1 spray under the tongue when required for chest pain")
    assert not house.hub.commands
    house.say("help, I have fallen")
    assert [command["do"] for command in house.hub.commands] == ["help"]


@pytest.mark.parametrize("label", [AMLODIPINE, "New medicine: Amlodipine 5mg tablets, daily"])
def test_a_bare_number_in_reply_is_never_taken_for_an_amount(house, label):
    house.say(label, "9", "at 9 in the morning", "yes")
    assert coming(house)[0] in ("14 09:00 1 tablet", "14 09:00")


def test_an_added_time_keeps_the_first(house):
    house.say("remind me to take my pills every day at 8am", "also at 8pm", "yes")
    assert coming(house)[:2] == ["13 20:00", "14 08:00"]


@pytest.mark.parametrize(
    ("text", "first_doses"),
    [
        ("Tresiba 22u sq at bedtime", ["13 22:00 22 units", "14 22:00 22 units"]),
        ("Nan's got to have 2 Calcichew with her lunch", ["13 12:00 2", "14 12:00 2"]),
        (
            "母に明日から3日間、寝る前に咳止めシロップを5ml飲ませて",
            ["14 22:00 5 ml", "15 22:00 5 ml"],
        ),
        ("ヒューマログ 朝6単位 昼4単位 夕8単位 毎食直前", ["13 11:30 4単位", "13 17:30 8単位"]),
        ("マグミット 3錠 分2（朝1錠、夕2錠）食前", ["13 17:30 2錠", "14 07:30 1錠"]),
        ("Bisoprolol 2.5mg am and 1.25mg pm", ["13 19:00 1.25 mg", "14 08:00 2.5 mg"]),
        (
            "Eltroxin 50mcg and 75mcg on alternate days at 7am from tomorrow",
            ["14 07:00 50 mcg", "15 07:00 75 mcg"],
        ),
    ],
)
def test_a_dose_of_an_unknown_drug_is_read_in_full(house, text, first_doses):
    house.say(text, "yes")
    assert coming(house)[:2] == first_doses


@pytest.mark.parametrize(
    "text",
    [
        "Versatis patch put on at 8am and take off at 8pm",
        "remind mum to put her Nitro patch on at 8am and take it off at 8pm",
        "Toujeo 30 units nightly, go up by 2 every 3 days",
        "Warfarin 3mg at 6pm, check INR weekly",
        "Eliquis 5mg instead of warfarin twice a day",
    ],
)
def test_a_dose_that_cannot_be_read_is_never_an_ordinary_reminder(house, text):
    answer = house.say(text)
    assert not answer.confirm and "Please give" in answer.reply


@pytest.mark.parametrize(
    "text", ["drink 250 ml of water every hour", "remind me to water the veg patch every evening"]
)
def test_a_measure_or_a_patch_may_be_ordinary(house, text):
    house.say(text, "yes")
    assert not house.rule.medicine


def test_each_step_keeps_how_often_it_is_due(house):
    text = "Exocin, from tomorrow 1 drop every 2 hours while awake for 1 day, then qds for 1 day"
    assert not house.say(text, "8am, 12pm, 4pm and 8pm").confirm
    house.say("10am, 2pm and 6pm", "yes")
    assert [dose[:2] for dose in coming(house)] == ["14"] * 7 + ["15"] * 4


def test_the_name_of_a_day_is_no_note(house):
    house.say("Folic acid 5mg at 8am except on Tuesday (methotrexate day)", "yes")
    assert not house.rule.medicine.note


def test_a_today_that_cannot_be_kept_is_asked_about(house):
    question = house.say("Zithromax, 2 tablets today, then 1 daily for 2 days", "8am")
    assert not question.confirm and "has passed" in question.reply
    house.say("4pm", "yes")
    assert coming(house)[:2] == ["13 16:00 2 tablets", "14 16:00 1 tablet"]


@pytest.mark.parametrize(("day", "first"), [("今日", "13"), ("1月14日", "14")])
def test_the_first_day_may_be_a_bare_date_in_japanese(house, day, first):
    house.say("ラシックス20mg 隔日 寝る前 1錠", day, "yes")
    assert coming(house)[0] == f"{first} 22:00 1錠"


def test_as_well_is_not_offered_for_a_dose_at_the_same_time(house):
    house.say(AMLODIPINE, "8am", "yes")
    assert "as well" not in house.say("Amlodipine 5mg tablets, 2 at 8am").reply
    assert "cannot keep both" in house.say("as well").reply
    assert list(house.rules) == ["amlodipine"]


@pytest.mark.parametrize(("words", "time"), [("22h", "22:00"), ("at 21h30", "21:30")])
def test_a_time_written_with_an_h_is_a_time_of_day(tmp_path, words, time):
    offer = MedicineHome(tmp_path).say(f"My contraceptive pill is every day {words}").reply
    assert f"contraceptive pill: every day at {time}." in offer


@pytest.mark.parametrize(
    ("words", "watch"),
    [
        (
            "Whenever I open the pill box, remind me to take a full glass of water "
            "with the tablets",
            "whenever the pillbox opens",
        ),
        (
            "If the pill box hasn't been opened by 9am, give her a nudge about her morning tablets",
            "if the pillbox has not been opened",
        ),
    ],
)
def test_a_watch_on_the_pillbox_is_no_new_medicine(tmp_path, words, watch):
    assert watch in MedicineHome(tmp_path).say(words).reply
