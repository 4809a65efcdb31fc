"""Talk about medicines that exist, against the real core and its record."""

import json
from datetime import datetime

import pytest

from hub.authoring.medicines import conversation
from hub.authoring.medicines.reader import read
from hub.authoring.turn import Turn
from hub.messages.readings import SensorReading
from hub.store.history_writer import History
from hub.store.rulebook import open_book
from tests.authoring.household import ZONE
from tests.authoring.medicine_home import CARER, RESIDENT, VOICE, MedicineHome, medicine

WARFARIN = medicine("Warfarin 1 mg", "3 tablets", "every day at 18:00", "stock = 56")
METFORMIN = medicine("Metformin 500 mg", "500 mg", "every day at 08:00 and 20:00")
ASPIRIN = medicine("Aspirin 75 mg", "1 tablet", "every day at 08:00")
DROPS = medicine("Latanoprost eye drops", "1 drop", "every day at 08:00")
COURSE = medicine("Amoxicillin", "1 capsule", "every day at 08:00 and 20:00", dose="times = 4")
WEEKLY = medicine("Methotrexate", "10 mg", "every wednesday at 18:00")
PARACETAMOL = (
    'medicine = "Paracetamol"\nas_needed = { amount = "1 or 2", gap = "4 h", most_a_day = 2 }'
)
CAT = 'say = "Feed the cat."\nwhen = "every day at 08:00"\nrepeat = "10 min"\n'


@pytest.fixture
def home_at(tmp_path):
    return lambda clock, **rules: MedicineHome(tmp_path, **rules).wait_until(clock)


# Answers and corrections


def test_my_pills_are_all_that_are_due_together_but_not_the_drops(home_at):
    home = home_at("08:05", aspirin=ASPIRIN, metformin=METFORMIN, drops=DROPS, warfarin=WARFARIN)
    home.say("I took my pills", who=RESIDENT)
    taken = ["aspirin 13 08:00 taken", "drops 13 08:00 open", "metformin 13 08:00 taken"]
    assert home.record() == taken
    home.say("undo", who=RESIDENT)
    assert not any("taken" in dose for dose in home.record())


def test_a_whole_group_gets_one_sentence(home_at):
    home = home_at("08:05", aspirin=ASPIRIN, metformin=METFORMIN)
    assert home.say("Mum has taken her tablets").reply.count("Thank you") == 1


def test_undo_after_a_second_done_leaves_the_true_dose(home_at):
    home = home_at("08:05", aspirin=ASPIRIN)
    home.say("I took my aspirin")
    home.wait_until("09:00").say("I took my aspirin", "undo")
    assert home.record() == ["aspirin 13 08:00 taken"]


def test_undo_reopens_an_ordinary_reminder(home_at):
    home = home_at("08:05", cat=CAT)
    home.say("I fed the cat")
    assert not home.hub.nudge("cat")
    home.say("undo")
    assert home.hub.nudge("cat")


def test_at_7_is_the_time_that_fits_the_dose_in_question(home_at):
    home = home_at("08:05", metformin=METFORMIN)
    assert "at 07:00" in home.say("I took it at 7").reply
    assert "at 19:00" in home.wait_until("20:05").say("I took my metformin at 7").reply
    assert home.record() == ["metformin 13 08:00 taken", "metformin 13 20:00 taken"]


def test_at_7_is_asked_about_if_it_fits_two_unanswered_doses(home_at):
    home = home_at("20:05", metformin=METFORMIN)
    assert home.say("I took my metformin at 7").status == "ask"
    home.say("the morning one")
    assert home.record() == ["metformin 13 08:00 taken", "metformin 13 20:00 open"]


def test_a_no_to_the_evenings_question_leaves_the_mornings_dose(home_at):
    home = home_at("08:05", metformin=METFORMIN)
    home.say("I took my metformin")
    home.wait_until("20:20").say("no, I haven't taken it")
    assert home.record() == ["metformin 13 08:00 taken", "metformin 13 20:00 open"]


def test_a_dose_of_hours_ago_is_taken_back_only_after_a_yes(home_at):
    home = home_at("08:05", aspirin=ASPIRIN)
    home.say("I took my aspirin")
    assert home.wait_until("12:00").say("I haven't taken my aspirin").confirm
    assert home.record() == ["aspirin 13 08:00 taken"]
    home.say("yes")
    assert home.record() == ["aspirin 13 08:00 missed"]


def test_a_class_word_is_asked_about_before_anything_is_recorded(home_at):
    home = home_at("08:05", aspirin=ASPIRIN, amoxicillin=COURSE)
    assert home.say("I took my antibiotics").status == "ask"
    home.say("the amoxicillin")
    assert home.record() == ["amoxicillin 13 08:00 taken", "aspirin 13 08:00 open"]


def test_skipping_tonights_asks_which_and_can_be_undone(home_at):
    home = home_at("12:00", warfarin=WARFARIN, metformin=METFORMIN)
    assert home.say("skip tonight's").status == "ask"
    assert home.say("warfarin").confirm
    assert home.coming("warfarin", 1) == ["13 18:00 3 tablets"]
    home.say("yes")
    assert home.coming("warfarin", 1) == ["14 18:00 3 tablets"]
    assert home.coming("metformin", 1) == ["13 20:00 500 mg"]
    home.say("undo")
    assert home.coming("warfarin", 1) == ["13 18:00 3 tablets"]


def test_one_move_is_of_that_dose_only(home_at):
    home = home_at("12:00", methotrexate=WEEKLY)
    home.say("move this week's methotrexate to Thursday", "yes")
    assert home.coming("methotrexate", 2) == ["14 18:00 10 mg", "20 18:00 10 mg"]
    assert home.text_of("methotrexate") == WEEKLY


def test_one_move_of_an_ordinary_reminder_changes_nothing(home_at):
    bins = 'say = "Put the bins out."\nwhen = "every wednesday at 18:00"\n'
    home = home_at("12:00", bins=bins)
    home.say("move this week's bins to Thursday", "yes")
    assert home.text_of("bins") == bins


# Questions


def test_each_dose_is_told_apart_seconds_after_done(home_at):
    home = home_at("08:05", metformin=METFORMIN)
    assert home.say("I took my pills", "did I take my pills?").reply == (
        "500 mg of Metformin, due at 08:00: marked as taken at 08:05. "
        "Still to come at 20:00: 500 mg of Metformin."
    )


def test_a_shut_pillbox_is_a_doubt_in_the_answer(home_at):
    home = home_at("06:10", aspirin='until = "pillbox opens"\n' + ASPIRIN)
    home.hub.hear(SensorReading("pillbox", False))
    assert home.wait_until("08:05").say("I took my aspirin", who=RESIDENT).confirm
    assert "the pillbox was not opened" in home.say("did Mum take her aspirin?").reply


def test_a_class_word_is_answered_by_names(home_at):
    reply = home_at("08:05", a=ASPIRIN, b=COURSE).say("did Mum take her antibiotics?").reply
    assert "Aspirin 75 mg" in reply and "Amoxicillin" in reply and "not marked" in reply


def test_the_pillbox_never_answers_for_drops(home_at):
    home = home_at("06:10", cat=CAT)
    home.hub.hear(SensorReading("pillbox", False), SensorReading("pillbox", True))
    assert "pillbox" not in home.say("did I take my eye drops?").reply


def test_next_and_left(home_at):
    home = home_at("18:05", warfarin=WARFARIN)
    home.say("I took my warfarin")
    assert "Thursday 14 January at 18:00" in home.say("when is my next warfarin?").reply
    assert "53 left" in home.say("how many are left?").reply


def test_a_limit_that_only_the_note_holds_is_read_out_and_never_overruled(home_at):
    home = home_at("10:00", paracetamol='note = "No more than 3 days a week."\n' + PARACETAMOL)
    reply = home.say("can I have a paracetamol?").reply
    assert "No more than 3 days a week." in reply and "allows" not in reply


def test_asking_for_an_as_needed_dose_gives_the_gap_and_the_limit(home_at):
    home = home_at("10:00", paracetamol=PARACETAMOL)
    assert "allows a dose now" in home.say("can I have a paracetamol?").reply
    assert home.record() == []
    reply = home.say("I took a paracetamol at 9am", "can I have another?").reply
    assert "at 09:00" in reply and "the next at 13:00" in reply
    reply = home.wait_until("14:00").say("I took a paracetamol", "can I have a paracetamol?").reply
    assert "allows no more" in reply and "Thursday 14 January at 09:00" in reply


def test_more_than_the_amount_gets_a_caution(home_at):
    assert "pharmacist" in home_at("10:00", p=PARACETAMOL).say("I took 6 paracetamol").reply


# Changes


@pytest.mark.parametrize(
    ("turns", "doses"),
    [
        (["change the evening metformin to 1000 mg"], ["13 20:00 1000 mg", "14 08:00 500 mg"]),
        (["change the metformin to 1 g", "both"], ["13 20:00 1 g", "14 08:00 1 g"]),
        (["change the metformin to 1 g from Thursday", "8am"], ["13 20:00 500 mg", "14 08:00 1 g"]),
        (["give 1 g tonight only"], ["13 20:00 1 g", "14 08:00 500 mg", "14 20:00 500 mg"]),
        (["metformin 1 g tonight only"], ["13 20:00 1 g", "14 08:00 500 mg"]),
        (["give her 1 g tomorrow morning"], ["13 20:00 500 mg", "14 08:00 1 g"]),
        (["move the morning metformin to 9"], ["13 20:00 500 mg", "14 09:00 500 mg"]),
        (["stop the evening metformin"], ["14 08:00 500 mg", "15 08:00 500 mg"]),
        (["delete the evening metformin"], ["14 08:00 500 mg", "15 08:00 500 mg"]),
        (["stop the metformin"], []),
    ],
)
def test_a_change_waits_for_a_yes_and_can_be_undone(home_at, turns, doses):
    home = home_at("12:00", metformin=METFORMIN)
    assert home.say(*turns).confirm
    assert home.text_of("metformin") == METFORMIN
    assert home.say("yes").status == "saved"
    assert home.coming("metformin", len(doses) or 1) == doses
    home.say("undo")
    assert home.text_of("metformin") == METFORMIN


def test_a_counted_course_keeps_its_length_through_changes(home_at):
    home = home_at("12:00", amoxicillin=COURSE)
    home.say("give 2 capsules tomorrow morning only", "yes")
    home.say("move the evening amoxicillin to 9pm", "yes")
    assert home.coming("amoxicillin", 9) == [
        "13 21:00 1 capsule",
        "14 08:00 2 capsules",
        "14 21:00 1 capsule",
    ]
    assert home.say("give 2 capsules on Friday morning only").status == "refused"
    home.say("extend the amoxicillin by 3 days", "yes")
    assert len(home.coming("amoxicillin", 20)) == 9


def test_a_reader_gets_the_table_and_stock_is_set(home_at):
    home = home_at("12:00", warfarin=WARFARIN)
    reply = home.say("change the warfarin to 5 mg from Monday").reply
    assert "Wednesday 13 January to Sunday 17 January: 18:00 3 tablets\nMonday 18" in reply
    home.say("no", "there are 28 tablets now", "yes")
    assert "28 left" in home.say("how many warfarin are left?").reply


def test_a_file_that_changed_meanwhile_is_not_overwritten(home_at):
    home = home_at("12:00", warfarin=WARFARIN)
    home.say("stop the warfarin")
    (home.folder.rules / "warfarin.toml").write_text(WARFARIN + "# edited\n")
    assert home.say("yes").status == "refused"
    assert home.text_of("warfarin") == WARFARIN + "# edited\n"


@pytest.mark.parametrize("who", [RESIDENT, VOICE])
def test_the_resident_cannot_change_a_medicine(home_at, who):
    home = home_at("12:00", warfarin=WARFARIN)
    for text in ("stop the warfarin", "move tonight's to 10pm"):
        assert home.say(text, who=who).status == "refused"


@pytest.mark.parametrize(
    "text",
    [
        "double the metformin",
        "change the metformin to 5",
        "change the metformin to 0 mg",
        "change the evening metformin to 5 mg on Monday",
        "change the metformin to Mondays and Fridays",
        "make the metformin 9am instead",
        "the metformin should say take two",
        "pause the evening metformin",
        "stop tonight's metformin",
        "I think I took my metformin yesterday or maybe not",
    ],
)
def test_what_is_not_understood_changes_nothing(home_at, text):
    home = home_at("08:05", metformin=METFORMIN)
    home.say(text, "yes")
    assert home.text_of("metformin") == METFORMIN
    assert home.record() == ["metformin 13 08:00 open"]


def test_in_japanese(home_at):
    home = home_at(
        "08:05", m=medicine("メトホルミン錠250mg", "1錠", "every day at 08:00 and 20:00")
    )
    assert "まだ" in home.say("薬飲んだ？").reply
    home.say("7時にメトホルミンを飲みました")
    assert home.record() == ["m 13 08:00 taken"]
    home.say("今夜のメトホルミンを22時にして", "はい")
    home.say("明日から朝のメトホルミンを2錠に変更して", "はい")
    assert home.coming("m", 3) == ["13 22:00 1錠", "14 08:00 2錠", "14 20:00 1錠"]


@pytest.mark.parametrize(
    "text",
    [
        "remind me to take my warfarin at 6pm",
        "I took the bins out",
        "no warfarin tonight?",
        "I took my warfarin at 25:00 pm and " + "so " * 100,
        "I took two warfarin just now. Tell me when it's been four hours.",
        "stop the warfarin until Sunday",
    ],
)
def test_other_sentences_are_left_to_other_readers(home_at, text):
    rules = open_book(home_at("06:00", warfarin=WARFARIN).folder).rules.values()
    assert read(text, rules, datetime(2027, 1, 13, 10, tzinfo=ZONE)) is None


def test_what_a_conversation_waits_for_survives_as_json(home_at):
    home = home_at("12:00", warfarin=WARFARIN, metformin=METFORMIN)
    house, state = open_book(home.folder).home, {}
    for text in ("move tonight's to 10pm", "warfarin", "yes"):
        turn = Turn(home.folder, home.hub, house, home.hub.now, "en", CARER)
        _, state = conversation.hear(text, turn, json.loads(json.dumps(state)))
    assert home.coming("warfarin", 1) == ["13 22:00 3 tablets"]


def test_an_ordinary_pill_reminder_that_was_just_done_is_not_told_as_no_record(home_at):
    home = home_at("06:10", pills='say = "Take your pills."\nwhen = "every day at 08:00"\n')
    history = History(home.folder)
    history.checkpoint(home.hub.now, open_book(home.folder).texts, {})
    history.flush()
    history.close()
    reply = home.wait_until("08:05").say("I took my pills", "did I take my pills?").reply
    assert reply.startswith('"Take your pills." was marked as done at 08:05. I did not see')
