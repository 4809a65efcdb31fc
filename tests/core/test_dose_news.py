"""What is said and recorded of doses that are left out, due together, or already right."""

import pytest

from hub.language import Wording
from hub.messages.events import Delivery
from hub.messages.readings import SensorReading
from hub.reports import dose_plan
from tests.core.medicine_cabinet import Cabinet, medicine

DAILY = "every day at 08:00"
BOX = 'until = "pillbox opens"'
THURSDAYS = {"pill": medicine("every thursday at 08:00")}


def weekly():
    return Cabinet({"pill": medicine("every wednesday at 08:00")}).run_until("08:05")


def two_medicines(second=DAILY):
    files = {"a": medicine(DAILY, keys=BOX), "b": medicine(second, name="Senna", keys=BOX)}
    return Cabinet(files)


def test_a_dose_that_an_edit_leaves_out_is_read_back_and_recorded():
    hub = weekly()
    hub.command("done", "pill")
    edited = hub._book(THURSDAYS).rules["pill"]
    plan = dose_plan.of_stored_rule(edited, hub.book, hub.engine.state(), hub.wall)
    assert "no dose on Thursday 11 February at 08:00" in dose_plan.as_table(plan, hub.words)
    hub.edit(THURSDAYS)
    hub.run_until("2027-02-11 12:00")
    assert hub.outcomes() == ["10 08:00 taken", "11 08:00 skipped"] and hub.entries()[1].left_out
    hub.command("correct", "pill", outcome="taken", due=hub.entries()[1].due_at)
    assert "more was taken than is prescribed" in hub.told_carer()[-1]
    assert hub.run_until("2027-02-18 09:00").first_said() == ["10 08:00", "18 08:00"]


@pytest.mark.parametrize("edited_at", ["08:10", "15:00"])
def test_a_weekly_dose_that_was_not_taken_comes_on_its_new_day(edited_at):
    hub = weekly().run_until(edited_at)
    hub.edit(THURSDAYS)
    last = hub.run_until("2027-02-11 08:01").said()[-1]
    assert last.startswith("11 08:00") and last.endswith("please check first.")


def test_it_does_not_come_once_the_missed_one_turns_out_to_be_taken():
    hub = weekly().run_until("15:00")
    hub.edit(THURSDAYS)
    hub.command("correct", "pill", outcome="taken")
    assert hub.run_until("2027-02-11 12:00").first_said() == ["10 08:00"]


def test_the_later_of_two_open_doses_is_asked_about_after_one_opening():
    hub = two_medicines("every day at 08:20").run_until("08:55")
    hub.open_box()
    last = hub.run_until("08:56").said()[-1]
    assert hub.outcomes() == ["10 08:00 taken", "10 08:20 open"]
    assert last.startswith("10 08:55 Have you had Senna?") and "please check first" in last


@pytest.mark.parametrize(("do", "outcome"), [("done", "taken"), ("skip", "skipped")])
def test_saying_what_the_record_has_is_no_correction(do, outcome):
    hub = Cabinet({"pill": medicine(DAILY)}).run_until("08:05")
    hub.command(do, "pill")
    (entry,), told = hub.run_until("08:30").entries(), hub.told_carer()
    assert hub.command("correct", "pill", outcome=outcome, due=entry.due_at, role="carer").ok
    assert hub.entries() == [entry] and hub.told_carer() == told


def test_doses_that_were_due_together_share_an_all_clear():
    hub = two_medicines().run_until("09:10")
    hub.open_box()
    sent = [e for e in hub.events if isinstance(e, Delivery) and e.kind == "resolved"]
    assert len(sent) == 2 and sent[0].together == sent[1].together
    assert "Aspirin and Senna" in hub.words.say(sent[0].together.text)


def test_missed_doses_that_are_taken_together_are_one_message():
    hub = two_medicines().run_until("11:30")
    before = len(hub.told_carer())
    hub.open_box()
    (news,) = hub.told_carer()[before:]
    assert "Aspirin and Senna, due at 08:00, were marked as taken" in news


@pytest.mark.parametrize(
    ("amount", "name", "words"),
    [
        ("1", "Gabapentin", "1 Gabapentin"),
        ("half", "Gabapentin", "half a Gabapentin"),
        ("2", "your pills", "2 of your pills"),
    ],
)
def test_an_amount_with_no_unit_is_good_english(amount, name, words):
    hub = Cabinet({"pill": medicine((DAILY, f'amount = "{amount}"'), name=name)})
    assert hub.run_until("08:01").said() == [f"10 08:00 It is time for {words}."]


@pytest.mark.parametrize(
    ("dies", "comes_back", "outcome"),
    [
        ("06:30", None, "unknown"),
        ("08:20", "08:50", "unknown"),
        ("06:10", "06:30", "missed"),  # Before the dose could be taken.
    ],
)
def test_a_dose_that_a_dead_pillbox_could_have_hidden_is_unknown(dies, comes_back, outcome):
    hub = Cabinet({"pill": medicine(DAILY, keys=BOX)})
    hub.open_box()
    hub.run_until(dies).step(SensorReading("pillbox", None))
    if comes_back:
        hub.run_until(comes_back).step(SensorReading("pillbox", False))
    hub.run_until("12:00")
    assert hub.outcomes() == [f"10 08:00 {outcome}"]
    assert any(line.startswith("10 09:00") and "Aspirin" in line for line in hub.told_carer())


def test_a_carer_can_say_that_an_unseen_dose_was_not_taken():
    hub = Cabinet({"pill": medicine(DAILY, keys=BOX)})
    hub.step(SensorReading("pillbox", None))
    (entry,) = hub.run_until("12:00").entries()
    assert hub.command("correct", "pill", due=entry.due_at, outcome="not_taken").ok
    assert hub.outcomes() == ["10 08:00 missed"]


def test_a_dead_pillbox_leaves_a_dose_missed_if_it_is_not_kept_there():
    hub = Cabinet({"drops": medicine(DAILY)})
    hub.step(SensorReading("pillbox", None))
    assert hub.run_until("12:00").outcomes() == ["10 08:00 missed"]


def test_the_carer_hears_what_a_dead_pillbox_blinds_by_the_names_that_she_knows():
    stove = 'say = "Shut the box."\nwhen = "pillbox is open for 5 min"'
    hub = Cabinet({"a_1": medicine(DAILY, keys=BOX), "b_2": stove})
    hub.step(SensorReading("pillbox", None))
    hub.run_until("06:30")
    (notice,) = [x for x in hub.events if "pillbox" in getattr(x, "sensors", ())]
    assert Wording("en", "carer").say(notice.text).endswith("without it: Aspirin, “Shut the box.”.")
    assert Wording("en").say(notice.text).endswith("without it: a_1, b_2.")
