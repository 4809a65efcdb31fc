"""Doses around a return home, a new prescription, and an opening for another medicine."""

from dataclasses import replace
from datetime import datetime

import pytest

from hub.messages.events import Notice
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


@pytest.mark.parametrize(
    ("when", "moved", "following", "is_held"),
    [
        ("every wednesday at 09:00", "2027-02-13 09:00", "2027-02-17 09:01", True),
        ("every wednesday at 09:00", "2027-02-11 09:00", "2027-02-17 09:01", False),
        ("every 3 days from 2027-02-10 at 09:00", "2027-02-11 09:00", "2027-02-13 09:01", True),
    ],
)
def test_a_move_cannot_shorten_the_gap(when, moved, following, is_held):
    cabinet = Cabinet({"pill": medicine(when)})
    reply = cabinet.command("correct", "pill", outcome="moved", at=datetime.fromisoformat(moved))
    assert ("would then be too close" in cabinet.words.say(reply.text)) is is_held
    cabinet.run_until(cabinet.time(moved) + 60).command("done", "pill")
    assert ("Please do not take" in cabinet.run_until(following).said()[-1]) is is_held


@pytest.mark.parametrize("has_power", [True, False])
@pytest.mark.parametrize(("hours", "words"), [(4, "still in time"), (30, "will not be asked for")])
def test_a_time_away_that_runs_out_names_its_rare_dose(hours, words, has_power):
    cabinet = Cabinet({"patch": PATCH})
    cabinet.command("flag", flag="away", seconds=hours * 3600)
    end = cabinet.wall + hours * 3600
    if not has_power:
        cabinet.power_cut(end + 30)
    events = cabinet.run_until(end + 600).events
    [notice] = [x for x in events if isinstance(x, Notice) and x.kind == "away" and x.at.hour > 6]
    told = cabinet.words.say(notice.text)
    assert "anna" in notice.to and "Fentanyl" in told and words in told
    assert words in cabinet.words.say(cabinet.command("flag", flag="away", on=False).text)


@pytest.mark.parametrize(("insulin_at", "doubts"), [("21", []), ("19", ["other prompt"])])
def test_an_opening_at_another_prompt_is_no_proof_of_a_paused_dose(insulin_at, doubts):
    insulin = medicine(f"every day at {insulin_at}:00", name="Insulin")
    cabinet = Cabinet(warfarin() | {"insulin": insulin})
    cabinet.command("pause", "w")
    cabinet.run_until(f"{insulin_at}:02").open_box()
    assert [x.doubt for x in cabinet.entries() if x.outcome == "taken"] == doubts
    assert ["unconfirmed" in x for x in cabinet.told_carer() if "pillbox" in x] == [True] * len(
        doubts
    )


@pytest.mark.parametrize(("opened", "is_doubted"), [("19:02", False), ("19:50", True)])
def test_an_opening_for_an_earlier_dose_casts_no_doubt_on_the_next(opened, is_doubted):
    cabinet = Cabinet(warfarin() | {"m": medicine("every day at 20:00", keys=BOX)})
    cabinet.run_until(opened).open_box()
    assert ("check first" in cabinet.run_until("20:01").said()[-1]) is is_doubted


@pytest.mark.parametrize(("undone", "outcome"), [("15:02", "unknown"), ("17:00", "missed")])
def test_undoing_a_report_leaves_an_unknown_dose_unknown(undone, outcome):
    cabinet = Cabinet({"patch": PATCH})
    cabinet.power_cut("15:00")
    cabinet.command("correct", "patch", outcome="taken", at=datetime(2027, 2, 10, 11))
    reply = cabinet.run_until(undone).command("correct", "patch", outcome="not_taken")
    assert cabinet.outcomes() == [f"10 09:00 {outcome}"]
    assert ("I do not know" in cabinet.words.say(reply.text)) is (outcome == "unknown")


def test_a_skipped_dose_on_the_old_weekday_does_not_shorten_the_gap():
    cabinet = Cabinet({"pill": medicine("every wednesday at 09:00", keys=BOX)})
    cabinet.run_until("09:01").open_box()
    skipped = datetime.fromisoformat("2027-02-17 09:00")
    cabinet.run_until("2027-02-15 12:00").command("correct", "pill", outcome="skipped", due=skipped)
    cabinet.edit({"pill": medicine("every thursday at 09:00", keys=BOX)})
    cabinet.run_until("2027-02-17 09:03").open_box()
    assert (
        cabinet.run_until("2027-02-18 09:01").said()[-1].startswith("18 09:00 Please do not take")
    )
