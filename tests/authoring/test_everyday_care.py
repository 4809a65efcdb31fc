"""What a carer who is far away writes in an ordinary month, and what she must be told."""

import pytest

from tests.authoring.test_from_afar import ANNA, all_that_can_change, home_with_carers

FOUND = ("Joan found her on the floor", "no")  # Then: "Has Ada been taken to hospital?"


@pytest.fixture
def home(tmp_path):
    return home_with_carers(tmp_path)


def reply(home, *turns):
    return home.say(*turns, who=ANNA).reply


@pytest.mark.parametrize(
    "words", ["Not yet", "no, not yet", "later", "not now", "まだです", "あとで"]
)
def test_putting_off_is_a_no_to_the_open_question(home, words):
    reply(home, *FOUND)
    before = all_that_can_change(home)
    assert not home.say(words, who=ANNA).confirm
    reply(home, "yes")
    assert all_that_can_change(home) == before


@pytest.mark.parametrize("words", ["done", "ok", "OK thanks", "了解です", "終わりました"])
def test_words_that_may_not_be_a_yes_have_the_question_asked_again(home, words):
    assert "taken to hospital?" in reply(home, *FOUND, words)
    assert not home.hub.status().view.away and home.record() == ["warfarin 13 08:00 open"]
    reply(home, "yes")
    assert home.hub.status().view.away


@pytest.mark.parametrize("words", ["later", "remind me in 20 minutes"])
def test_a_snooze_promises_her_phone_nothing(home, words):
    assert "no reminder to your phone" in reply(home, words, "yes")


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ("skip tomorrow's warfarin", "Thursday 14 January at 08:00 is skipped"),
        ("pause the warfarin for 24 hours", "On hold until Thursday 14 January at 08:05"),
        ("stop the warfarin", "No longer taken: Warfarin 1 mg."),
        ("Mum is in hospital", "Ada is away"),
    ],
)
def test_the_list_of_medicines_shows_what_is_held_back(home, change, shown):
    assert shown in reply(home, change, "yes", "what's she on now?")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("what does she have to take tomorrow morning?", "14 January at 08:00: Warfarin 1 mg"),
        ("what does she have to take tonight?", "no dose planned"),
        ("明日の朝は何を飲むの？", "Warfarin 1 mg"),
        ("what did she miss during the power cut?", "13 January at 08:00, Warfarin 1 mg"),
        ("停電の間に飲み忘れた薬は？", "Warfarin 1 mg"),
    ],
)
def test_what_is_due_and_what_was_missed(home, question, answer):
    assert answer in reply(home, question)


@pytest.mark.parametrize(
    ("words", "amounts"),
    [
        ("The GP rang, he's putting her warfarin up to 3mg from Friday", "2333"),
        ("Change the warfarin to 3 tablets for 2 days", "3322"),
        ("warfarinを2日間3錠にして", "3322"),
    ],
)
def test_a_change_of_amount(home, words, amounts):
    reply(home, words, "yes")
    assert "".join(dose.split()[2][0] for dose in home.coming("warfarin", 4)) == amounts


def test_a_change_for_some_days_is_refused_where_another_step_is_ahead(home):
    reply(home, "Change the warfarin to 3 tablets from Sunday", "yes")
    assert home.say("Change the warfarin to 1 tablet for 2 days", who=ANNA).status == "refused"


@pytest.mark.parametrize(
    ("words", "read_back"),
    [
        ("No warfarin tomorrow because of the antibiotics", "skip Warfarin 1 mg on Thursday"),
        ("They're letting her out on Monday afternoon", "Monday 18 January at 12:00"),
        ("They're letting her out on Monday evening", "Monday 18 January at 17:00"),
        ("Joan is popping in tomorrow from 2 to 3 to change the battery", "14:00, for 1 h"),
        ("Joan will pop in at 2 on Friday", "Friday 15 January at 14:00"),
    ],
)
def test_it_is_read_back(home, words, read_back):
    assert read_back in reply(home, words)


def test_a_dose_that_is_still_in_the_box_was_not_taken(home):
    reply(home, "she took her warfarin", "yes")
    reply(home, "She didn't take the warfarin today, it's still in the box", "yes")
    assert home.record() != ["warfarin 13 08:00 taken"]


def test_a_discharge_letter_is_gone_through_line_by_line(home):
    letter = """Discharge letter says:
Amoxicillin 500mg capsules, one three times a day for 5 days
STOP warfarin
Apixaban 2.5mg twice a day"""
    assert "Warfarin 1 mg: no more doses" in reply(home, letter)
    assert home.coming("warfarin", 1)
    for words in ("yes", "8am, 2pm and 8pm", "yes", "8am and 8pm", "yes"):
        assert "NOT done" not in reply(home, words)
    assert not home.coming("warfarin", 1)
    assert {"amoxicillin", "apixaban"} <= {
        x.stem.split("_")[0] for x in home.folder.rules.iterdir()
    }
