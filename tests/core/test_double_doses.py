"""A dose that was taken early, or an extra one, must not lead to another unnoticed."""

import pytest

from hub.reports.doses import dose_json, totals
from hub.reports.verdict import judge
from tests.core.medicine_cabinet import Cabinet, medicine


def weekly_until_the_eve():
    hub = Cabinet({"pill": medicine("every wednesday at 08:00", keys='until = "pillbox opens"')})
    hub.run_until("08:05").open_box()
    return hub.run_until("2027-02-16 09:00")


@pytest.mark.parametrize("opened", ["07:30", "08:02"])
@pytest.mark.parametrize("role", ["carer", "resident"])
def test_the_box_opened_for_a_dose_taken_early_keeps_both_and_alarms(role, opened):
    hub = weekly_until_the_eve()
    hub.command("done", "pill", role=role, by="chat")
    hub.run_until(f"2027-02-17 {opened}").open_box()
    hub.run_until("2027-02-17 08:30").open_box()
    hub.run_until("2027-02-17 12:00")
    assert sorted(entry.at.day for entry in hub.entries()) == [10, 16, 17]
    assert sum("may be a double dose" in text for text in hub.told_carer()) == 1
    assert len(hub.said()) == (2 if (role, opened) == ("resident", "08:02") else 1)


def test_a_dose_soon_after_an_extra_one_is_held_and_the_next_is_not():
    hub = weekly_until_the_eve()
    hub.command("correct", "pill", outcome="extra")
    assert "do not take Aspirin yet" in hub.run_until("2027-02-17 08:01").said()[-1]
    assert "Should it be taken?" in hub.told_carer()[-1]
    assert "It is time" in hub.run_until("2027-02-24 08:01").said()[-1]


@pytest.mark.parametrize(("extra_at", "is_held"), [("09:00", False), ("22:00", True)])
def test_a_daily_dose_is_held_by_its_own_spacing(extra_at, is_held):
    hub = Cabinet({"pill": medicine("every day at 08:00")}).run_until("08:05")
    hub.command("done", "pill")
    hub.run_until(extra_at).command("correct", "pill", outcome="extra")
    assert ("check first" in hub.run_until("2027-02-11 08:01").said()[-1]) == is_held


def test_the_alarm_tells_of_a_part_that_was_taken():
    hub = Cabinet({"pill": medicine(("every day at 08:00", 'amount = "8 tablets"'))})
    hub.run_until("08:05").command("correct", "pill", outcome="part", text="6 tablets")
    assert "only 6 tablets" in hub.run_until("09:30").told_carer()[-1]


def verdict_of(hub):
    return "\n".join(judge(hub.book.home, hub.engine.view()).lines(hub.words))


def test_a_held_dose_is_never_called_missed():
    hub = weekly_until_the_eve()
    hub.command("correct", "pill", outcome="extra")
    alarm = hub.run_until("2027-02-17 09:05").told_carer()[-1]
    assert "The hub itself said to wait" in alarm and "not answered" not in alarm
    verdict = verdict_of(hub.run_until("2027-02-17 12:00"))
    assert "was held by the hub" in verdict and "missed" not in verdict
    counts = totals(hub.entries())["Aspirin"]
    assert (counts["held"], counts["missed"]) == (1, 0)


@pytest.mark.parametrize("box_was_opened", [False, True])
def test_a_part_uses_its_share_of_the_stock_and_is_reported(box_was_opened):
    keys = 'stock = 100\nuntil = "pillbox opens"'
    hub = Cabinet({"pill": medicine(("every day at 08:00", 'amount = "8 tablets"'), keys=keys)})
    hub.run_until("08:05")
    if box_was_opened:
        hub.open_box()
    due = hub.entries()[0].due_at
    hub.command("correct", "pill", outcome="part", text="6 tablets", due=due)
    assert hub.run_until("12:00").rule("pill").medicine.stock == 94
    assert "Only a part of the dose of 08:00" in verdict_of(hub)
    assert dose_json(hub.entries()[0], hub.book.home)["part"] == "6 tablets"
    hub.command("correct", "pill", outcome="taken", due=due)
    assert hub.rule("pill").medicine.stock == 92
