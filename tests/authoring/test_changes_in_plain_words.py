"""Changes, extra doses and new medicines, in the words that carers and residents use."""

import pytest

from hub.authoring.directions import interview
from tests.authoring.medicine_home import RESIDENT, MedicineHome, medicine

BOX = 'until = "pillbox opens"'
TAPER = medicine("Prednisolone 5mg", "2 tablets", "every day at 08:00", "", "end_date = 2027-01-14")
TAPER += '[[dose]]\namount = "1 tablet"\nwhen = "every day at 08:00"\n'
TAPER += "start_date = 2027-01-15\nend_date = 2027-01-16\n"


@pytest.fixture
def home(tmp_path):
    return MedicineHome(
        tmp_path,
        warfarin=medicine("Warfarin 1mg", "3 tablets", "every day at 18:00"),
        metformin=medicine("Metformin 500mg", "1 tablet", "every day at 08:00 and 18:00", BOX),
        prednisolone=TAPER,
        methotrexate=medicine("Methotrexate 2.5mg", "6 tablets", "every wednesday at 08:30"),
    )


def test_next_weeks_dose_moves_within_next_week(home):
    home.say("Move next week's methotrexate to Friday", "yes")
    assert [x[:2] for x in home.coming("methotrexate", 2)] == ["13", "22"]


@pytest.mark.parametrize(
    ("words", "clock"),
    [
        ("Metformin reduced to once daily in the morning", "08:00"),
        ("cut the metformin to once a day in the evening", "18:00"),
    ],
)
def test_once_daily_keeps_the_time_that_is_named(home, words, clock):
    home.say(words, "yes")
    assert home.coming("metformin", 2) == [f"{day} {clock} 1 tablet" for day in (13, 14)]


def test_a_step_is_kept_for_longer_and_the_next_is_put_off(home):
    assert home.say("Keep the prednisolone at 3 tablets for another week").status == "refused"
    home.say("Keep the prednisolone at 2 tablets for another week", "yes")
    assert [x[9] for x in home.coming("prednisolone", 20)] == ["2"] * 9 + ["1"] * 2


def test_an_amount_changes_on_some_weekdays(home):
    home.say("Change the warfarin to 1 and a half tablets on Saturdays and Sundays", "yes")
    less = [x[:2] for x in home.coming("warfarin", 13) if x.endswith("1 and a half tablets")]
    assert less == ["16", "17", "23", "24"]


def test_tomorrows_dose_as_well_is_read_back_and_recorded(home):
    home.wait_until("08:05").say("she took her metformin")
    before = home.record()
    assert home.say("She took tomorrow's metformin as well").confirm and home.record() == before
    reply = home.say("yes").reply
    assert "extra 1 tablet" in reply and "Please take no more" not in reply
    assert len(home.record()) == len(before) + 1


def test_the_residents_own_word_of_it_is_recorded_at_once(home):
    home.wait_until("08:05").say("she took her metformin")
    assert "take no more" in home.say("I took tomorrow's metformin too", who=RESIDENT).reply


def test_an_extra_dose_of_yesterday_is_given_its_day(home):
    answer = home.wait_until("07:00", 14).say("She took the warfarin twice yesterday evening")
    assert "extra 3 tablets of Warfarin 1mg on Wednesday 13 January" in answer.reply


@pytest.mark.parametrize("day", ["21/01/2027", "11/02/2027", "Thursday"])
def test_a_hold_on_a_new_label_gives_its_first_day(home, day):
    label = f"Clopidogrel 75mg OM - withhold until {day} then restart"
    assert 'You said "Clopidogrel 75mg OM - withhold' in home.say(label).reply
    assert "first dose" in home.say("yes", "8am", "every day").reply
    home.say("21 January", "yes")
    assert home.coming("clopidogrel", 1)[0].startswith("21 08:00")


@pytest.mark.parametrize("hold", ["withhold for 5 days", "omit on the day of surgery"])
def test_any_other_hold_is_refused(hold):
    assert interview.begun(f"Clopidogrel 75mg OM - {hold}") is None


def test_a_stop_is_quoted_when_the_last_day_is_asked_for():
    begun = interview.begun("Aspirin 75mg at 8am every day, finish at Easter")
    assert (begun.question, begun.quote) == ("end", "finish at Easter")


@pytest.mark.parametrize(
    ("words", "replies", "read"),
    [
        (
            "Me brown inhaler, two puffs, eight in the morning and eight at night",
            (),
            "2 puffs every day at 08:00 and 20:00",
        ),
        ("Latanoprost one drop each I at 9:45 every night", (), "1 drop every day at 21:45"),
        (
            "doctor's got me on that eliquis now it's one at seven in the morning and one at "
            "seven at night",
            ("every day", "1 tablet"),
            "1 tablet every day at 07:00 and 19:00",
        ),
        (
            "If I've not been in me pill box by half nine in the morning, have a word",
            (),
            "at 09:30, if the pillbox has not been opened",
        ),
    ],
)
def test_everyday_speech_is_read(home, words, replies, read):
    assert read in home.say(words, *replies).reply


@pytest.mark.parametrize(
    "words", ["tablets. morning. 9", "tablets. 9. morning", "Aspirin 75mg tablets, morning, 9"]
)
def test_a_number_that_may_be_the_hour_is_no_amount(home, words):
    assert "At what times" in home.say(words).reply


@pytest.mark.parametrize(
    ("words", "reply", "settled"),
    [
        (
            "Margaret's Sinemet has to be on the dot: 7, 11, 3 and 7 again",
            "Every day at 7am, 11am, 3pm and 7pm",
            "amounts",
        ),
        ("I take since Monday Bisoprolol 5 mg, always mornings", "Every day at 08:00", "days"),
        ("let me know in four hours about his Calpol", "At 2pm today, just once", "days"),
    ],
)
def test_an_answer_settles_all_that_it_gives(words, reply, settled):
    after = interview.answered(interview.begun(words), reply, is_yes=False, is_no=False)
    assert after.times and getattr(after, settled) is not None
