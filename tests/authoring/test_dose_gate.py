"""A request about a medicine never leaves the conversation as an ordinary reminder."""

import pytest

from tests.authoring.medicine_home import RESIDENT, MedicineHome

DOSES = [
    "Mum needs her heart pill after lunch but not on Mondays",
    "Remind dad to take one and a half of the atenolol with his breakfast",
    "父に心臓の薬を朝ごはんの後と寝る前に飲むよう声をかけて",
    "Can you nudge Gran to do her brown puffer when she gets up and before bed",
    "remind me to sniff my fluticasone after dinner every day",
    "Dad's to have his blood thinner at 8 and 8, last one Friday night",
]


@pytest.fixture
def home(tmp_path):
    return MedicineHome(tmp_path)


def stored(home):
    return [file.read_text() for file in home.folder.rules.glob("*.toml")]


@pytest.mark.parametrize("words", DOSES)
def test_a_dose_is_never_an_ordinary_rule(home, words):
    home.say(words, "yes")
    assert all("[[dose]]" in text for text in stored(home))


@pytest.mark.parametrize("words", DOSES)
def test_the_resident_is_sent_to_their_family(home, words):
    assert home.say(words, who=RESIDENT).status == "refused"


def test_an_appointment_on_a_date_is_no_count_of_tablets(home):
    answer = home.say("The optician is on 3 March at 11am, remind me an hour before")
    assert answer.confirm and answer.reply.startswith("I will")


def test_every_turn_counts(home):
    answer = home.say("remind me about the puffer", "every day at 8am")
    assert answer.reply.startswith("Your puffer: every day at 08:00.")


def test_what_cannot_be_read_is_asked_for_plainly(home):
    answer = home.say("remind me to sniff my fluticasone after dinner every day")
    assert not answer.confirm
    assert not stored(home)


@pytest.mark.parametrize(
    "words",
    [
        "remind me to take my pills in 4 hours",
        "remind me to use my puffer tomorrow at 8am",
        "remind me to order my tablets every Monday at 9am",
        "remind me to give the cat her pill every day at 9am",
    ],
)
def test_one_time_an_errand_and_a_pet_stay_ordinary(home, words):
    assert home.say(words, "yes", who=RESIDENT).status == "saved"


@pytest.mark.parametrize("limit", ["no more than 3 nights a week", "max 9 tablets per month"])
def test_a_limit_for_a_week_or_month_is_only_a_note(home, limit):
    home.say(f"Zopiclone 3.75 mg tablets, 1 at bedtime as needed, {limit}", "yes")
    (text,) = stored(home)
    assert limit in text
    assert "gap" not in text


def test_nothing_comes_before_the_first_dose(home):
    label = "Ofloxacin 0.3%, 1 drop every 2 hours for 2 days then four times a day for 3 days"
    reply = home.say(label, "8am").reply
    assert "Wednesday 13 January: 08:00 1 drop" in reply
    assert "08:00, 12:00, 16:00 and 22:00" in reply


def test_a_later_step_is_not_spread_unevenly(home):
    label = "Ofloxacin 0.3%, 1 drop four times a day for 2 days then three times a day for 3 days"
    assert "each step its own times" in home.say(label, "8am, 9am, 10am and 10pm").reply
