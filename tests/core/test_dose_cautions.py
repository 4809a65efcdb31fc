"""What the resident is told beside a dose, and what the carers hear of an edit."""

from hub.messages.events import Notice
from tests.core.medicine_cabinet import Cabinet, medicine

BOX = 'until = "pillbox opens"'


def insulin(amount, when="every day at 17:30"):
    keys = 'note = "Before evening meal."'
    return {"insulin": medicine((when, f'amount = "{amount}"'), name="Humulin", keys=keys)}


def told_at_home(hub):
    notices = (x for x in hub.events if isinstance(x, Notice) and x.rule and "tablet" in x.to)
    return [f"{x.at:%H:%M} {hub.words.say(x.text)}" for x in notices]


def test_a_new_amount_is_announced_once():
    hub = Cabinet(insulin("12 units"))
    for day in range(3):
        hub.run_until(hub.time("17:31") + day * 86400).command("done", "insulin")
        hub.edit(insulin("16 units"))
    assert ["This dose has changed." in each for each in hub.said()] == [False, True, False]


def test_a_late_dose_for_before_a_meal_says_what_to_do_if_the_meal_is_over():
    hub = Cabinet(insulin("12 units"))
    hub.power_cut("19:00")
    assert "It was due at 17:30. If you have eaten since" in hub.run_until("19:02").said()[0]


def test_the_resident_is_told_to_leave_a_dose_that_a_carer_has_skipped():
    hub = Cabinet({"pill": medicine("every day at 08:00", keys=BOX)})
    hub.command("correct", "pill", outcome="skipped", role="carer", by="carer anna")
    (told,) = told_at_home(hub.run_until("09:00"))
    assert told.startswith("08:00 Please do not take Aspirin") and "leave it there" in told


def test_the_resident_is_not_told_of_their_own_skip():
    hub = Cabinet({"pill": medicine("every day at 08:00", keys=BOX)})
    hub.command("correct", "pill", outcome="skipped", role="resident", by="chat")
    assert told_at_home(hub.run_until("09:00")) == []


def test_the_carers_hear_of_a_long_gap_that_an_edit_of_the_file_leaves():
    hub = Cabinet(insulin("12 units", "every day at 07:00")).run_until("07:01")
    hub.command("done", "insulin")
    hub.edit(insulin("12 units", "every day at 08:00"))
    assert hub.told_carer() == []
    hub.edit(insulin("12 units", "every day at 21:00"))
    (told,) = hub.told_carer()
    assert "there are 38 hours" in told


def test_a_pill_that_may_be_in_the_opened_box_is_asked_about_and_not_settled():
    hub = Cabinet({"pill": medicine("every day at 17:30"), **insulin("12 units")})
    hub.run_until("17:00").open_box()
    said = " ".join(hub.run_until("17:31").said())
    assert "Have you had Aspirin?" in said and "It is time for 12 units" in said
