"""Whether a medicine is kept in the pillbox is asked, and never guessed."""

import pytest

from tests.authoring.medicine_home import RESIDENT, MedicineHome, medicine

UNTIL = 'until = "pillbox opens"'
ASPIRIN = "Aspirin 75 mg tablets, 1 daily at 8am"
AMOXICILLIN = "Amoxicillin 500 mg capsules, 1 daily at 9am"


@pytest.mark.parametrize(("reply", "is_in_box"), [("yes", True), ("はい", True), ("no", False)])
def test_a_pill_is_saved_without_the_box_and_then_asked_about(tmp_path, reply, is_in_box):
    home = MedicineHome(tmp_path)
    saved = home.say(ASPIRIN, "yes")
    assert (saved.status, saved.confirm) == ("saved", False)
    assert "kept in the pillbox?" in saved.reply and UNTIL not in home.text_of("aspirin")
    home.say(reply)
    assert (UNTIL in home.text_of("aspirin")) == is_in_box


def test_a_yes_after_other_talk_is_no_answer(tmp_path):
    home = MedicineHome(tmp_path)
    home.say(ASPIRIN, "yes", "when is her next aspirin?", "yes")
    assert UNTIL not in home.text_of("aspirin")


def test_a_list_is_asked_about_once_at_its_end(tmp_path):
    home = MedicineHome(tmp_path)
    assert "pillbox" not in home.say(f"{ASPIRIN}\n{AMOXICILLIN}", "yes").reply
    assert "Aspirin 75 mg kept in the pillbox?" in home.say("yes").reply
    home.say("all but the amoxicillin")
    assert UNTIL in home.text_of("aspirin") and UNTIL not in home.text_of("amoxicillin")


@pytest.mark.parametrize(
    ("words", "is_in_box"),
    [
        (", kept in the pillbox", True),
        (". It is in her pillbox.", True),
        (", not in the pillbox", False),
    ],
)
def test_a_label_may_say_where_it_is_kept(tmp_path, words, is_in_box):
    home = MedicineHome(tmp_path)
    home.say(ASPIRIN + words, "yes")
    assert (UNTIL in home.text_of("aspirin")) == is_in_box


@pytest.mark.parametrize(
    ("put_in", "taken_out"),
    [
        ("the warfarin is in the pillbox", "the warfarin is not in the pillbox"),
        ("ワーファリンは薬箱に入っています", "ワーファリンは薬箱に入っていません"),
    ],
)
def test_a_carer_can_say_it_at_any_time(tmp_path, put_in, taken_out):
    home = MedicineHome(tmp_path, w=medicine("Warfarin 1 mg", "3 tablets", "every day at 18:00"))
    assert home.say(put_in, who=RESIDENT).status == "refused"
    home.say(put_in, "yes")
    assert UNTIL in home.text_of("w")
    home.say(taken_out, "yes")
    assert UNTIL not in home.text_of("w")


@pytest.mark.parametrize(
    ("words", "read"),
    [
        ("every morning at seven forty five i need to um i need to do my inhaler", "at 07:45"),
        (
            "My patch has to be changed every third day at 9 in the morning, next one's tomorrow",
            "Thursday 14 January: 09:00",
        ),
    ],
)
def test_what_is_no_pill_is_read_and_not_asked_about(tmp_path, words, read):
    home = MedicineHome(tmp_path)
    assert read in home.say(words).reply
    assert "pillbox" not in home.say("yes").reply
