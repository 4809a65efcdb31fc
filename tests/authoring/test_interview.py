"""A medicine in free speech, which the strict grammar cannot read, is asked for bit by bit."""

from datetime import date

import pytest

from hub.authoring.assistant import Assistant
from hub.authoring.news_reading import End, News
from hub.core import forecast
from hub.store.last_good import load_home
from tests.authoring.household import NOW, Household, at
from tests.authoring.medicine_home import MedicineHome, medicine
from tests.authoring.test_from_afar import home_with_carers
from tests.authoring.test_new_medicine import coming

WATER_TABLET = "Me water tablet's eight o'clock every morning and I'm forever forgetting it."
WEEKLY = "the consultant has her on that methotrexate once a week, 9am is best"


@pytest.fixture
def house(tmp_path):
    return Household(tmp_path, lasting=True)


@pytest.mark.parametrize(
    ("talk", "name", "doses"),
    [
        (WATER_TABLET, "your water tablet", "14 08:00 | 15 08:00"),
        (
            "Commenced antibiotics today. Amoxicillin 8am 2pm 8pm, last day is 14th Jan",
            "Amoxicillin",
            "13 14:00 | 13 20:00 | 14 08:00 | 14 14:00 | 14 20:00",
        ),
        (
            "My physician insists upon a statin (atorvastatin, 20 mg) last thing at night, by which"
            " I mean half past ten. // Half past ten, every night.",
            "Atorvastatin 20 mg",
            "13 22:30 | 14 22:30 | 15 22:30",
        ),
        (
            "doctor's got me on that eliquis now it's one at seven in the morning and one at seven"
            " at night // seven a m and seven p m every day // five milligrams",
            "Eliquis",
            "13 19:00 5 mg | 14 07:00 5 mg | 14 19:00 5 mg | 15 07:00 5 mg | 15 19:00 5 mg",
        ),
        (
            "Drops to eyes he must have 2 times in day, 8 and 20 hour // 8.00, 20.00",
            "your drops",
            "13 20:00 | 14 08:00 | 14 20:00 | 15 08:00 | 15 20:00",
        ),
        (
            "Mum's supposed to have ramipril, 2 first thing and 1 later on, she's hopeless"
            " // 8am and 6pm // 2 // 1 tablet",
            "Ramipril",
            "13 18:00 1 tablet | 14 08:00 2 tablets | 14 18:00 1 tablet"
            " | 15 08:00 2 tablets | 15 18:00 1 tablet",
        ),
        (
            "Nan's meant to be having her Zorbex tablets of a lunchtime // Zorbex // 1pm"
            " // every day except Thursday",
            "Zorbex",
            "13 13:00 | 15 13:00",
        ),
        (
            "he's meant to have half his atenolol at 8am every day you see // half a tablet",
            "Atenolol",
            "14 08:00 half a tablet | 15 08:00 half a tablet",
        ),
        (f"{WEEKLY} // Fridays", "Methotrexate", "15 09:00"),
    ],
)
def test_free_speech_becomes_a_medicine(house, talk, name, doses):
    assert house.say(*talk.split(" // ")).confirm and not house.rules
    house.say("yes")
    assert house.rule.medicine.name == name
    assert " | ".join(coming(house, days=3)) == doses


@pytest.mark.parametrize(
    ("text", "question"),
    [
        (WEEKLY, 'You said "once a week". On which days'),
        ("she has porridge every morning and that methotrexate is meant for 9am", "On which days"),
        ("he's meant to have his statin at 9pm every night unless he's dizzy", "unless he's dizzy"),
        ("he's meant to have his statin every day at 2pm, two of them // 2pm", '"two". How much'),
        ("he's meant to have his statin every day at 2pm, a couple of them // 2pm", "How much"),
        ("he's meant to have his statin every day at 2pm for 10 days or so", "At what time"),
        ("he's meant to have his statin every day at 2pm, it's a short course", "last dose"),
        ("he's meant to have his statin every day at 2pm but never on a Sunday", "at all?"),
        ("he's meant to have his bisoprolol 7.50 every morning you see", "At what time"),
        ("he's meant to have digoxin at 8am and 8pm as he likes", "On which days"),
        ("my tablets are making me sleepy every afternoon", "at all?"),
        ("she's meant to have her ramipril and her digoxin every day at 8am", "one at a time"),
    ],
)
def test_what_is_not_certain_is_asked_about(house, text, question):
    assert question in house.say(*text.split(" // ")).reply
    house.say("yes", "yes")
    assert not house.rules


def test_a_weekly_medicine_is_not_made_daily_by_a_passing_word(house):
    answer = house.say(WEEKLY, "9am every day")
    assert not answer.confirm and "That is not every day" in answer.reply


def test_a_medicine_for_when_it_is_needed_is_never_prompted(house):
    house.say("she's got codeine for when her back plays up, remind her at 2pm")
    house.say("only when needed", "4", "yes")
    assert house.rule.medicine.as_needed and not house.rule.medicine.doses


def test_a_wait_for_the_carer_is_asked_for(house):
    text = "He's meant to have his statin at 9 every night. If he hasn't by half past, tell me."
    assert "how many minutes" in house.say(text).reply
    assert "If nobody answers in 30 minutes" in house.say("Half an hour").reply


def test_the_table_waits_for_a_yes_even_with_no_confirming(house):
    assistant = Assistant(house.folder, house.hub, confirm=False)
    assert assistant.answer("", WATER_TABLET, NOW).confirm and not house.rules


def test_an_interview_can_be_left(house):
    house.say(WEEKLY, "cancel", "Fridays", "yes")
    assert not house.rules
    house.say(WEEKLY, "remind me to ring Bob at 5pm", "yes")
    assert not house.rule.medicine


@pytest.mark.parametrize(
    "text",
    [
        "tell the carer each time the pill box is opened, he's been doubling up on his tablets",
        "He forgets to close box with medicines. If is open 2 minutes please tell him",
    ],
)
def test_a_watch_on_the_pillbox_is_no_medicine(house, text):
    reply = house.say(text).reply
    assert "medicine" not in reply and 'For "' not in reply


def test_asking_her_to_take_a_dose_is_passed_on_only_while_it_is_due(tmp_path):
    home = MedicineHome(tmp_path, warfarin=medicine("Warfarin", "3 mg", "every day at 07:00"))
    early = home.say("Ask her to take her warfarin")
    assert not early.confirm and "not passed that on" in early.reply and "07:00" in early.reply
    due = home.wait_until("07:05").say("Ask her to take her warfarin")
    assert due.confirm and "Please take your warfarin" in due.reply


def test_a_weekly_dose_made_daily_is_pointed_out(house):
    house.say("Methotrexate 10mg every Monday at 9am", "yes")
    assert "a week" not in house.say("Methotrexate 15mg every Tuesday at 9am").reply
    reply = house.say("cancel", "Methotrexate 10mg daily at 9am").reply
    assert "10 mg a week, and this would be 70 mg a week" in reply


def test_a_new_strength_keeps_the_times_and_asks_for_the_amount(house):
    house.say("Apixaban 2.5 mg tablets, 2 at 8pm", "yes")
    assert "How much" in house.say("From Friday the apixaban is 5 mg tablets").reply
    house.say("one", "yes")
    assert house.rule.medicine.name == "Apixaban 5 mg"
    assert coming(house, days=3)[1:] == ["14 20:00 2 tablets", "15 20:00 1 tablet"]


def test_home_tomorrow_morning_rests_no_morning_dose(tmp_path):
    text = "Mum is coming home tomorrow morning"
    assert News(text, "").end(date(2027, 1, 13)) == End(date(2027, 1, 14), part="morning")
    home = home_with_carers(tmp_path)
    home.say("Mum is in hospital", "yes", text, "yes")
    assert home.hub.status().view.away_until.timestamp() == at("05:00", 14)


def test_the_forecast_of_a_counted_course_ends_with_its_last_dose(tmp_path):
    course = medicine("Amoxicillin", "1 capsule", "every day at 20:00", dose="times = 3")
    home = MedicineHome(tmp_path, amoxicillin=course)
    rule = home.hub.engine.book.rules["amoxicillin"]
    to_come = forecast.of_new_rule(rule, load_home(home.folder), NOW, {})
    assert len(list(to_come.sayings(max_looks=100))) == 3 and not to_come.gave_up


@pytest.mark.parametrize(("times", "is_named"), [("8am", True), ("8am and 8pm", False)])
def test_a_clock_time_that_is_left_out_is_named(house, times, is_named):
    said = "Lidocaine 5% patch apply at 8am and remove at 8pm daily"
    answer = house.say(said, "Lidocaine patch", times, "1 patch")
    assert answer.confirm and 'also said "at 8am"' not in answer.reply
    assert ('You also said "at 8pm"' in answer.reply) is is_named
