"""A dose that was taken early, or an extra one, must not lead to another unnoticed."""

from datetime import datetime

import pytest

from hub.messages.events import Notice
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


def local(hub, when):
    return datetime.fromtimestamp(hub.time(when), hub.book.home.timezone)


def alarms(hub):
    return [x.text.key for x in hub.events if isinstance(x, Notice) and x.urgent]


@pytest.mark.parametrize("route", ["box", "box early", "report"])
def test_a_dose_soon_after_a_late_one_is_held_and_alarms_if_taken(route):
    hub = Cabinet({"pill": medicine("every wednesday at 08:00", keys='until = "pillbox opens"')})
    hub.run_until("2027-02-16 20:00")
    hub.command(
        "correct", "pill", outcome="taken", due=local(hub, "08:00"), at=local(hub, hub.wall)
    )
    hub.run_until("2027-02-17 07:30" if route == "box early" else "2027-02-17 08:05")
    if route != "box early":
        assert "do not take Aspirin yet" in hub.said()[-1]
        assert alarms(hub) == ["dose.held_ask_carer"]
    if route == "report":
        hub.command("correct", "pill", outcome="taken", at=local(hub, "2027-02-17 08:02"))
    else:
        hub.open_box()
    key = "dose.box_opened_too_soon" if "box" in route else "dose.two_too_close"
    assert alarms(hub).count(key) == 1
    assert "too soon after the last" in verdict_of(hub.run_until("2027-02-17 20:00"))
    assert "It is time" in hub.run_until("2027-02-24 08:01").said()[-1]


def test_a_patch_that_was_put_on_late_holds_the_next():
    hub = Cabinet({"patch": medicine("every wednesday and saturday at 09:00")})
    reply = hub.run_until("2027-02-11 20:00").command("done", "patch")
    assert "Wednesday" in hub.words.say(reply.text)
    assert "do not take" in hub.run_until("2027-02-13 09:01").said()[-1]


def test_a_report_on_the_eve_is_of_the_coming_dose_though_the_last_was_missed():
    hub = Cabinet({"pill": medicine("every wednesday at 08:00")}).run_until("2027-02-16 21:00")
    hub.command("correct", "pill", outcome="taken", at=local(hub, "2027-02-16 20:00"), role="carer")
    assert hub.run_until("2027-02-17 12:00").outcomes() == ["10 08:00 missed", "17 08:00 taken"]
    assert hub.first_said() == ["10 08:00"]


@pytest.mark.parametrize(
    ("when", "late", "early"),
    [
        ("every day at 08:00", "10:59", "2027-02-11 07:01"),
        ("every day at 08:00", "19:00", "2027-02-11 08:01"),
        ("every day at 08:00 and 20:00", "10:59", "19:01"),
        ("every day at 08:00 and 14:00", "10:59", "13:01"),
        ("every day at 08:00 and 12:00", "09:59", "11:01"),
    ],
)
def test_an_ordinary_day_has_no_hold_and_no_alarm(when, late, early):
    hub = Cabinet({"pill": medicine(when)})
    for time in (late, early):
        hub.run_until(time).command("done", "pill")
    assert [(x.outcome, x.held, x.too_soon) for x in hub.entries()] == [("taken", False, False)] * 2
    assert not alarms(hub)


def test_an_open_dose_is_held_by_a_report_and_released_when_that_is_taken_back():
    hub = weekly_until_the_eve().run_until("2027-02-17 08:05")
    eve = local(hub, "2027-02-16 20:00")
    hub.command("correct", "pill", outcome="extra", at=eve)
    assert "do not take" in hub.run_until("2027-02-17 08:06").said()[-1]
    hub.command("correct", "pill", outcome="not_taken", due=eve)
    assert "Have you had" in hub.run_until("2027-02-17 08:07").said()[-1]


@pytest.mark.parametrize(
    ("order", "opened"), [("skip", "17:30"), ("skip", "18:58"), ("pause", "18:58")]
)
def test_the_box_opened_for_a_withheld_dose_alarms_once(order, opened):
    hub = Cabinet({"pill": medicine("every day at 18:00", keys='until = "pillbox opens"')})
    if order == "skip":
        hub.command("correct", "pill", outcome="skipped", role="carer", by="carer ben")
    else:
        hub.command("pause", "pill", role="carer", by="carer ben")
    hub.run_until("12:00").open_box()
    assert not alarms(hub)
    hub.run_until(opened).open_box()
    assert alarms(hub) == ["dose.box_opened_for_withheld"]
    hub.run_until("19:30").open_box()
    assert len(alarms(hub)) == 1 and "more than prescribed" in verdict_of(hub)


@pytest.mark.parametrize("when", ["every 72 hours", "every saturday at 06:00"])
def test_a_first_dose_is_judged_by_the_gap_to_the_second(when):
    hub = Cabinet({"pill": medicine(when)}).run_until("2027-02-11 12:00")
    hub.command("correct", "pill", outcome="extra")
    assert "do not take" in hub.run_until("2027-02-13 06:01").said()[-1]


def held_on_wednesday():
    hub = weekly_until_the_eve()
    hub.command("correct", "pill", outcome="extra")
    return hub.run_until("2027-02-17 08:02")


@pytest.mark.parametrize("role", ["resident", "voice", "carer"])
@pytest.mark.parametrize("clock", ["08:02", "11:30"])
def test_done_to_a_prompt_not_to_take_a_dose_records_nothing(role, clock):
    hub = held_on_wednesday()
    prompt = hub.sayings()[-1].id
    hub.run_until(f"2027-02-17 {clock}")
    for nudge in (None, prompt, None):
        hub.command("done", id=nudge, role=role)
    assert hub.run_until("2027-02-17 12:00").outcomes()[-1] == "17 08:00 missed"
    assert alarms(hub) == ["dose.taken_extra", "dose.held_ask_carer"]
    assert any("The hub itself said to wait" in text for text in hub.told_carer())
    assert "It is time" in hub.run_until("2027-02-24 08:01").said()[-1]


def test_a_warning_that_was_understood_is_not_repeated_and_the_box_still_counts():
    hub = held_on_wednesday()
    assert "not noted" in hub.words.say(hub.command("done", role="resident").text)
    assert hub.run_until("2027-02-17 08:50").said()[-1].startswith("17 08:00")
    hub.open_box()
    assert alarms(hub)[-1] == "dose.box_opened_too_soon"


def test_done_after_being_told_to_leave_a_dose_out_records_nothing():
    hub = Cabinet({"pill": medicine("every day at 08:00")})
    hub.command("correct", "pill", outcome="skipped", role="carer", by="carer anna")
    hub.run_until("08:01").command("done", role="resident")
    assert hub.outcomes() == ["10 08:00 skipped"]


def test_a_held_dose_is_a_worry_from_the_moment_that_the_carers_are_asked():
    assert "was held by the hub" in verdict_of(held_on_wednesday())


@pytest.mark.parametrize("outcome", ["taken", "extra"])
def test_a_double_dose_is_a_worry_for_a_day_after_it_comes_to_light(outcome):
    hub = Cabinet({"pill": medicine("every wednesday at 08:00")}).run_until("2027-02-17 08:05")
    hub.command("done", "pill")
    due = local(hub, "08:00") if outcome == "taken" else None
    hub.run_until("2027-02-18 19:00")
    hub.command("correct", "pill", outcome=outcome, due=due, at=local(hub, "2027-02-15 09:00"))
    assert "too soon after the last" in verdict_of(hub.run_until("2027-02-18 20:30"))
    assert "too soon after the last" not in verdict_of(hub.run_until("2027-02-19 20:30"))
