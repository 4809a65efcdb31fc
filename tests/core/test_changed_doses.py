"""Doses around a return home, a new prescription, and an opening for another medicine."""

from dataclasses import replace

import pytest

from hub.reports.doses import totals
from tests.core.medicine_cabinet import Cabinet, medicine

BOX = 'until = "pillbox opens"'
PATCH = medicine(("every 3 days from 2027-02-10 at 09:00", 'amount = "1 patch"'), name="Fentanyl")


def back_home_at(time):
    cabinet = Cabinet({"patch": PATCH})
    cabinet.command("flag", flag="away", on=True)
    reply = cabinet.run_until(time).command("flag", flag="away", on=False)
    return cabinet, cabinet.words.say(reply.text)


def test_a_dose_that_is_in_time_is_asked_about_on_the_return():
    cabinet, reply = back_home_at("09:10")
    assert cabinet.said() == [
        "10 09:10 Have you had 1 patch of Fentanyl? "
        "It may have been given while you were away, so please check first."
    ]
    assert "Fentanyl" in reply and "still in time" in reply


def test_a_rare_dose_that_has_closed_is_named_on_the_return():
    cabinet, reply = back_home_at("15:00")
    assert cabinet.outcomes() == ["10 09:00 away"]
    assert "Fentanyl" in reply and "will not be asked for" in reply


def warfarin(amount="1 tablet", name="Warfarin 3 mg"):
    return {"w": medicine(("every day at 19:00", f'amount = "{amount}"'), name=name, keys=BOX)}


def open_box_at(cabinet, day, hour):
    cabinet.run_until(cabinet.time(hour) + (day - 10) * 86400).open_box()


@pytest.mark.parametrize("change", [{"amount": "half a tablet"}, {"name": "Warfarin 1 mg"}])
def test_only_the_first_dose_after_a_change_is_said_despite_an_early_opening(change):
    cabinet = Cabinet(warfarin())
    open_box_at(cabinet, 10, "18:30")
    cabinet.run_until("20:00").edit(warfarin(**change))
    for day, hour in ((11, "18:30"), (11, "19:05"), (12, "18:30"), (12, "20:00")):
        open_box_at(cabinet, day, hour)
    [said] = cabinet.said()
    assert said.startswith("11 19:00 Have you had") and "This dose has changed" in said
    assert all(words in said for words in change.values())
    assert cabinet.outcomes() == [f"{day} 19:00 taken" for day in (10, 11, 12)]


@pytest.mark.parametrize("is_done_first", [False, True])
def test_an_opening_at_another_medicines_prompt_settles_no_later_dose(is_done_first):
    cabinet = Cabinet(warfarin() | {"insulin": medicine("every day at 18:00", name="Insulin")})
    cabinet.run_until("18:02")
    if is_done_first:
        cabinet.command("done", "insulin")
    cabinet.open_box()
    assert cabinet.run_until("19:01").said()[-1] == (
        "10 19:00 Have you had 1 tablet of Warfarin 3 mg? "
        "The pillbox was opened at 18:02, so please check first."
    )


@pytest.mark.parametrize("name", ["Fentanyl", "Fentanyl 50"])
@pytest.mark.parametrize(("day", "is_held"), [(12, True), (13, False)])
def test_a_new_prescription_cannot_shorten_the_gap(name, day, is_held):
    cabinet = Cabinet({"patch": PATCH})
    cabinet.run_until("09:03").command("done", "patch")
    old = ("every 3 days from 2027-02-10 at 09:00", 'end_date = 2027-02-11\nmedicine = "Fentanyl"')
    new = (f"every 3 days from 2027-02-{day} at 09:00", f"start_date = 2027-02-{day}")
    cabinet.edit({"patch": medicine(old, new, name=name)})
    last = cabinet.run_until(cabinet.time("09:01") + (day - 10) * 86400).said()[-1]
    assert last.startswith(f"{day} 09:00")
    assert ("Please do not take" in last) is is_held


def test_an_extra_dose_that_is_taken_back_is_in_no_total():
    cabinet = Cabinet(warfarin())
    open_box_at(cabinet, 10, "19:02")
    cabinet.run_until("20:00").command("correct", "w", outcome="extra")
    assert totals(cabinet.entries())["Warfarin 3 mg"] == {"due": 1, "taken": 2, "too_soon": 1}
    cabinet.command("correct", "w", outcome="not_taken")
    assert totals(cabinet.entries())["Warfarin 3 mg"] == {"due": 1, "taken": 1}


def test_two_spellings_of_a_medicine_have_one_total():
    cabinet = Cabinet(warfarin())
    open_box_at(cabinet, 10, "19:02")
    [dose] = cabinet.entries()
    found = totals([dose, replace(dose, medicine="warfarin 3mg")])
    assert found == {"Warfarin 3 mg": {"due": 2, "taken": 2}}
