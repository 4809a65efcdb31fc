"""What a removal, a stop, a restore or a time away does to a medicine's doses."""

import json
from copy import deepcopy

import pytest

from hub.reports.verdict import judge
from hub.triggers.calendar import day_of
from hub.upkeep.dose_keeping import docs_with_present_ledgers, mark_of_restore
from tests.core.medicine_cabinet import Cabinet, medicine

DAY_S = 86400
DAILY = "every day at 08:00"
BOX = 'until = "pillbox opens"'


def day(hub, ahead):
    return day_of(hub.wall + ahead * DAY_S, hub.book.home)


def restore(hub, files, docs):
    hub.book = hub._book(files)
    hub.power_cut(hub.wall + 60, docs | docs_with_present_ledgers(docs, hub.engine.state()))


def test_a_weekly_dose_at_another_strength_does_not_come_next_day():
    def weekly(name, ahead):
        return medicine(f"every {day(hub, ahead):%A} at 08:00".lower(), name=name)

    hub = Cabinet({})
    hub.edit({"old": weekly("Methotrexate 2.5mg", 0)})
    hub.run_until("08:01").command("done", "old")
    hub.edit({}, removed=["old"])
    hub.edit({"new": weekly("Methotrexate 10mg", 1)}, removed=["old"])
    assert len(hub.run_until(hub.wall + 3 * DAY_S).first_said()) == 1


def test_the_box_counts_for_a_dose_that_was_said_and_then_stopped():
    hub = Cabinet({"aspirin": medicine(DAILY, keys=BOX)}).run_until("08:05")
    hub.edit({"aspirin": medicine((DAILY, f"end_date = {day(hub, -1)}"), keys=BOX)})
    hub.open_box()
    assert [entry.outcome for entry in hub.entries()] == ["taken"]
    assert "before it was stopped" in hub.told_carer()[-1]


def test_a_restore_that_undoes_a_stop_tells_the_carers_and_waits_for_the_next_dose():
    files = {"aspirin": medicine(DAILY)}
    hub = Cabinet(files)
    backup = deepcopy(hub.engine.state())
    hub.edit({"aspirin": medicine((DAILY, f"end_date = {day(hub, -1)}"))})
    hub.run_until(hub.time("09:00") + 2 * DAY_S)
    restore(hub, files, backup)
    hub.power_cut(hub.wall + 60)
    assert sum("had been stopped or removed" in text for text in hub.told_carer()) == 1
    assert not hub.entries()
    assert len(hub.run_until(hub.wall + DAY_S).first_said()) == 1


def test_a_restore_that_undoes_a_removal_tells_the_carers():
    files = {"aspirin": medicine(DAILY)}
    hub = Cabinet(files)
    backup = deepcopy(hub.engine.state())
    hub.edit({}, removed=["aspirin"])
    restore(hub, files, backup)
    assert any("had been stopped or removed" in text for text in hub.told_carer())


def test_a_restore_adds_no_skipped_dose_to_the_past():
    files = {"lantus": medicine("every day at 22:00", name="Lantus")}
    hub = Cabinet(files)
    backup = deepcopy(hub.engine.state())
    hub.run_until("22:01").command("done", "lantus")
    hub.edit({"lantus": medicine(DAILY, name="Lantus")})
    before = hub.run_until(hub.time("07:00") + 2 * DAY_S).outcomes()
    restore(hub, files, backup)
    assert hub.outcomes() == before
    assert any("A backup was restored" in text for text in hub.told_carer())


def test_the_carers_hear_on_return_of_a_course_that_ran_out():
    hub = Cabinet({})
    dates = f"start_date = {day(hub, 0)}\nend_date = {day(hub, 2)}"
    hub.edit({"course": medicine((DAILY, dates), name="Cefalexin"), "aspirin": medicine(DAILY)})
    hub.command("flag", flag="away", on=True)
    assert not hub.run_until(hub.wall + 5 * DAY_S).told_carer()
    hub.command("flag", flag="away", on=False)
    hub.run_until(hub.wall + 600)
    [told] = hub.told_carer()
    assert "Cefalexin reached its last day" in told


def test_a_medicine_that_was_stopped_in_a_time_away_did_not_run_out():
    hub = Cabinet({})
    begins = f"start_date = {day(hub, 0)}"
    hub.edit({"pills": medicine((DAILY, begins), name="Ramipril")})
    hub.command("flag", flag="away", on=True)
    hub.run_until(hub.wall + 3 * DAY_S + 4 * 3600)
    stopped = f"{begins}\nend_date = {day(hub, -1)}"
    hub.edit({"pills": medicine((DAILY, stopped), name="Ramipril")})
    hub.command("flag", flag="away", on=False)
    assert not any("last day" in text for text in hub.run_until(hub.wall + 600).told_carer())


def test_after_a_power_cut_a_late_dose_keeps_its_time_and_the_carer_hears():
    files = {name: medicine("every day at 08:00", name=name) for name in ("Aspirin", "Statin")}
    hub = Cabinet({name.lower(): text for name, text in files.items()})
    hub.power_cut("09:30")
    (told,) = hub.told_carer()
    assert "The dose of 08:00 is being asked about now, late: Aspirin and Statin." in told
    lines = judge(hub.book.home, hub.engine.view()).lines(hub.words)
    assert "The dose of 08:00 is not confirmed yet" in "".join(lines)


@pytest.mark.parametrize(("back_at", "was_off"), [("12:02", False), ("15:00", True)])
def test_a_restored_hub_claims_no_downtime_that_it_did_not_have(back_at, was_off):
    hub = Cabinet({"tea": 'say = "Tea"\nwhen = "every day at 10:00"'})
    backup = json.loads(json.dumps(hub.engine.state()))
    present = hub.run_until("2027-02-13 12:00").engine.state()
    hub.events.clear()
    hub.power_cut(f"2027-02-13 {back_at}", backup | mark_of_restore(backup, present))
    (told,) = hub.told_carer()
    assert "restored from a backup of Wednesday 10 February" in told and "Tea" not in told
    assert ("It was off from 12:00 to 15:00" in told) == was_off == ("was off" in told)
    hub.power_cut("2027-02-13 18:00")
    assert "The hub is back. It was off" in hub.told_carer()[-1]
