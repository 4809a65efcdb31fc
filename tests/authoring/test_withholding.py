"""An order to withhold or stop a medicine never becomes a prompt to take it."""

import pytest

from tests.authoring.medicine_home import RESIDENT, MedicineHome, medicine

BOX = 'until = "pillbox opens"'


@pytest.fixture
def home(tmp_path):
    return MedicineHome(
        tmp_path,
        warfarin=medicine("Warfarin", "3 mg", "every day at 18:00"),
        digoxin=medicine("Digoxin 125mcg", "1 tablet", "every day at 08:00"),
        apixaban=medicine("Apixaban 5mg", "1 tablet", "every day at 08:00 and 20:00"),
        lantus=medicine("Lantus", "22 units", "every day at 22:00"),
        lasix=medicine("ラシックス20mg", "半錠", "every day at 12:00"),
        furosemide=medicine("Furosemide 40mg", "half a tablet", "every day at 07:00"),
    )


def files(home):
    return {file.name: file.read_text() for file in home.folder.rules.glob("*.toml")}


@pytest.mark.parametrize(
    "words",
    [
        "leave out the warfarin on Sundays at 6pm",
        "knock the warfarin on the head at 6pm tomorrow",
        "scrap digoxin 125mcg 1 tablet at 8am",
        "digoxin scrapped 125mcg 1 tablet at 9am",
        "forgo 1 tablet of apixaban every Monday at 8am",
        "remind her not to bother with the Lantus tonight at 10pm",
        "remind me to ditch the warfarin tomorrow at 6pm",
        "ease off the warfarin at 6pm tomorrow, the pharmacist said",
        "the warfarin is off tonight",
        "明日の12時のラシックスは見合わせ",
    ],
)
def test_an_order_that_is_not_understood_changes_nothing(home, words):
    before = files(home)
    assert home.say(words).status == "refused"
    home.say("6pm", "yes", "yes")
    assert not [text for name, text in files(home).items() if before.get(name) != text]


@pytest.mark.parametrize(
    ("words", "skipped"),
    [
        ("no warfarin tonight, her INR is high", ["warfarin 13 18:00"]),
        ("no warfarin on Friday at 6pm", ["warfarin 15 18:00"]),
        ("don't give the warfarin at 6pm tomorrow", ["warfarin 14 18:00"]),
        ("omit the 6pm warfarin on Monday", ["warfarin 18 18:00"]),
        ("hold the apixaban on Monday", ["apixaban 18 08:00", "apixaban 18 20:00"]),
        (
            "withhold warfarin on Tuesday and Wednesday at 6pm",
            ["warfarin 19 18:00", "warfarin 20 18:00"],
        ),
        ("stop the warfarin for 2 days", ["warfarin 13 18:00", "warfarin 14 18:00"]),
        ("明日のラシックスはなしで", ["lasix 14 12:00"]),
    ],
)
def test_withheld_doses_are_skipped_after_a_yes(home, words, skipped):
    assert home.say(words).confirm and not home.record()
    home.say("yes")
    assert home.record() == [f"{dose} skipped" for dose in skipped]


@pytest.mark.parametrize(
    "words",
    [
        "no more digoxin at 8am",
        "discontinue digoxin 125mcg 1 tablet at 8am",
        "take Mum off the digoxin",
    ],
)
def test_a_medicine_is_stopped(home, words):
    names = files(home).keys()
    assert home.say(words, "yes").status == "saved"
    assert not home.coming("digoxin", 1) and files(home).keys() == names


@pytest.mark.parametrize(
    "words",
    [
        "remind me to order more warfarin tomorrow at 9am",
        "remind me about the warfarin clinic on Friday at 10am",
        "Digoxin 62.5mcg 1 tablet at 9am",
        "Apixaban dispersible 5mg 1 tablet at noon",
    ],
)
def test_errands_and_labels_still_pass(home, words):
    assert home.say(words).confirm


def test_a_negation_is_not_dropped_for_a_medicine_that_is_not_stored(home):
    before = files(home)
    home.say("no aspirin tonight", "6pm", "yes")
    assert files(home) == before


def test_another_strength_follows_the_removed_medicine(home):
    home.wait_until("08:00").say("I took my digoxin")
    home.say("remove the digoxin", "yes")
    assert "13 January" not in home.say("Digoxin 62.5mcg 1 tablet at 9am").reply
    home.say("yes")
    home.wait_until("09:30")
    assert not [x for x in home.hub.engine.view().nudges if x.rule.startswith("digoxin")]
    assert "Digoxin 125mcg" in home.say("did Mum take her digoxin?").reply


def test_a_course_that_replaces_an_open_dose_begins_with_it(tmp_path):
    old = medicine("Amoxicillin 500mg", "1 capsule", "every day at 08:00 and 20:00", BOX)
    home = MedicineHome(tmp_path, amoxicillin=old).wait_until("08:10")
    home.say("Amoxicillin 500mg 2 capsules at 8am and 8pm for 2 days", "yes")
    assert home.record() == ["amoxicillin 13 08:00 open"]
    assert [nudge.amount for nudge in home.hub.engine.view().nudges] == ["2 capsules"]
    assert home.coming("amoxicillin", 9)[-1] == "14 20:00 2 capsules"


def test_a_whole_tablet_for_a_half_is_too_much(home):
    answer = home.wait_until("07:00").say("I took a whole furosemide", who=RESIDENT)
    assert "0.5 tablet" in answer.reply
    assert home.record() == ["furosemide 13 07:00 taken"] * 2


def test_remind_me_in_a_while_snoozes_an_open_dose(home):
    answer = home.wait_until("07:00").say("remind me in 20 minutes", who=RESIDENT)
    assert answer.reply == "I will remind you again in 20 minutes."


@pytest.mark.parametrize(
    ("words", "old"),
    [
        ("change the Lantus to 220 units", "22 units"),
        ("Digoxin 1.25mg 1 tablet at 8am", "1 tablet (Digoxin 125mcg)"),
        ("change the warfarin to 0.3 mg", "3 mg"),
    ],
)
def test_a_tenfold_change_shows_the_old_amount(home, words, old):
    reply = home.say(words).reply
    assert f"It is now {old}" in reply and "10 times as much" in reply


def test_a_doubled_amount_is_only_read_back(home):
    assert "times as much" not in home.say("change the Lantus to 44 units").reply


def test_a_question_is_no_order(home):
    assert not home.say("no warfarin tonight?").confirm


def test_a_move_too_near_the_next_dose_is_refused_before_the_yes(tmp_path):
    weekly = medicine("Methotrexate 2.5mg", "6 tablets", "every wednesday at 09:00")
    home = MedicineHome(tmp_path, methotrexate=weekly)
    answer = home.say("move this week's methotrexate to Monday")
    assert answer.status == "refused" and "Wednesday 20 January" in answer.reply
    assert home.say("move this week's methotrexate to Friday").confirm


def test_insulin_is_known_by_its_name_or_its_units(tmp_path):
    humulin = medicine("Humulin M3", "22 units", "every day at 08:00")
    vitamin = medicine("Vitamin D", "800 units", "every day at 08:00")
    home = MedicineHome(tmp_path, humulin=humulin, vitamin=vitamin).wait_until("08:00")
    home.say("I've had my insulin", who=RESIDENT)
    assert sorted(home.record()) == ["humulin 13 08:00 taken", "vitamin 13 08:00 open"]


def test_of_two_insulins_neither_is_guessed(tmp_path):
    humulin = medicine("Humulin M3", "22 units", "every day at 08:00")
    other = medicine("Admelog", "6 units", "every day at 08:00")
    home = MedicineHome(tmp_path, humulin=humulin, admelog=other).wait_until("08:00")
    assert home.say("I've had my insulin", who=RESIDENT).status == "ask"
    assert not [dose for dose in home.record() if dose.endswith("taken")]


@pytest.mark.parametrize(
    ("label", "is_boxed"),
    [
        ("Rivaroxaban 20mg, 1 with evening meal", True),
        ("Folic acid 5mg on Fridays at 9am", True),
        ("Ozempic 0.5mg on Fridays at 9am", False),
    ],
)
def test_only_a_drug_that_comes_as_tablets_is_asked_about_as_in_the_pillbox(home, label, is_boxed):
    assert ("kept in the pillbox?" in home.say(label, "yes").reply) == is_boxed


def test_a_single_dose_after_a_delay_is_an_ordinary_reminder(tmp_path):
    as_needed = 'medicine = "Paracetamol"\n[as_needed]\namount = "2 tablets"\ngap = "4 h"\n'
    home = MedicineHome(tmp_path, paracetamol=as_needed)
    saved = home.say("remind me to take 2 paracetamol in 4 hours", "yes")
    text = home.text_of(saved.rule)
    assert "at 10:00" in text and "date = 2027-01-13" in text and "medicine" not in text


def test_a_change_from_todays_weekday_is_asked_about(home):
    answer = home.wait_until("09:00").say("change the digoxin to 2 tablets from Wednesday")
    assert not answer.confirm and "a week from today" in answer.reply
    home.say("change the digoxin to 2 tablets from next Wednesday", "yes")
    assert home.coming("digoxin", 7)[-2:] == ["19 08:00 1 tablet", "20 08:00 2 tablets"]


@pytest.mark.parametrize(
    ("first", "lost"),
    [
        ("Butec patch, 1 every 7 days, depending on the pain", "every 7 days"),
        ("Cefalexin 500mg, 1 capsule daily for 5 days depending on her fever", "for 5 days"),
        ("Ramipril 5mg, 2 capsules daily depending on her pressure", "2 capsules"),
    ],
)
def test_a_direction_given_anew_loses_nothing_unasked(home, first, lost):
    answer = home.say(first, "9am, from tomorrow")
    assert not answer.confirm and f'You also said "{lost}"' in answer.reply
