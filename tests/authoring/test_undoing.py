"""What "undo" says after a hold or a change of a medicine."""

from tests.authoring.medicine_home import MedicineHome, medicine

WARFARIN = medicine("Warfarin 3mg", "1 tablet", "every day at 18:00")


def test_undoing_a_hold_says_that_each_dose_will_be_asked_for(tmp_path):
    home = MedicineHome(tmp_path, warfarin=WARFARIN)
    reply = home.say("stop the warfarin for 2 days", "yes", "undo").reply
    assert reply.count("is no longer skipped, and will be asked for") == 2


def test_undoing_a_change_says_what_the_medicine_is_back_to(tmp_path):
    home = MedicineHome(tmp_path, warfarin=WARFARIN)
    reply = home.say("change the warfarin to 2 tablets", "yes", "undo").reply
    assert reply.startswith("I have put Warfarin 3mg back as it was.") and "1 tablet" in reply
    assert home.text_of("warfarin") == WARFARIN
