"""A dose that was taken early, or an extra one, must not lead to another unnoticed."""

import pytest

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
