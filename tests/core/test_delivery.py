"""Someone got it, or someone was told that nobody did."""

import pytest

from hub.core.inputs import CarryOn, Edit
from hub.home.folder import Folder
from hub.messages.commands import Command
from hub.messages.events import Outcome
from hub.messages.readings import SensorReading, ServiceStatus
from hub.store.rulebook import open_book
from tests.core.live_core import Hub
from tests.household import CARERS, at, book_of, events, write_home

ALARM = 'when = "door opens"\npriority = "high"\nto = "speaker"\n'
LADDER = ALARM + 'escalate = { after = "2 min", to = "carer" }'


def opened(rules, **settings):
    hub = Hub(book_of(rules, **settings))
    hub.boot("12:00")
    hub.output_returns()
    hub.hear(SensorReading("door", False), SensorReading("door", True))
    return hub


def sent(hub, kind):
    return [event for event in hub.events if event.get("kind") == kind]


def test_a_warning_that_no_output_takes_is_told_of_within_a_minute():
    hub = opened(ALARM)
    hub.wait(61)
    told = sent(hub, "undelivered")[0]
    assert (told["rule"], told["nudge"]) == ("rule", sent(hub, "nudge")[0]["id"])
    assert any(problem.key == "notice.undelivered_nudge" for problem in hub.engine.view().problems)


def test_a_warning_that_was_said_is_not_sent_again_or_told_of():
    hub = opened(ALARM)
    hub.receipt(sent(hub, "nudge")[0], "speaker")
    hub.wait(200)
    assert len(sent(hub, "nudge")) == 1
    assert sent(hub, "undelivered") == []


def test_news_that_nobody_gets_goes_on_to_the_phones():
    hub = opened(ALARM)
    hub.wait(200)
    assert "carer" in sent(hub, "undelivered")[-1]["to"]


def test_an_escalation_is_sent_for_as_long_as_the_phone_is_out_of_reach():
    hub = opened(LADDER)
    hub.receipt(sent(hub, "nudge")[0], "speaker")
    hub.wait(121)
    hub.receipt(sent(hub, "escalation")[0], "carer", Outcome.FAILED, "No route.")
    hub.save()
    hub.events.clear()
    hub.boot("13:30")
    hub.output_returns()
    [again] = sent(hub, "escalation")
    assert again["late"]


def test_a_board_that_dies_is_news():
    hub = opened({}, more='[outputs.upstairs]\nkind = "speaker"\nnode = "attic"')
    hub.output_returns("attic")
    hub.hear(ServiceStatus("output", "attic", False))
    hub.wait(200)
    assert sent(hub, "output_failed")[0]["output"] == "upstairs"


def test_a_renamed_rule_keeps_its_escalation():
    hub = opened({"old": LADDER})
    hub.hear(Edit(book_of({"new": LADDER})), CarryOn())
    hub.wait(121)
    assert [event["rule"] for event in sent(hub, "escalation")][:1] == ["new"]
    assert sent(hub, "cancelled") == []


def test_two_open_warnings_whose_files_swap_names_are_not_said_again():
    first, second = LADDER, 'say = "Other."\n' + LADDER.replace("door opens", "door is open")
    hub = opened({"a": first, "b": second})
    hub.hear(Edit(book_of({"a": second, "b": first})), CarryOn())
    hub.wait(121)
    assert (len({event["id"] for event in sent(hub, "nudge")}), sent(hub, "cancelled")) == (2, [])
    assert {event["rule"] for event in sent(hub, "escalation")} == {"a", "b"}


def test_a_snoozed_warning_that_runs_out_in_a_power_cut_is_missed():
    timeline = "11:00 door closed; 11:30 hub snooze rule 1 h; 12:00 door open; 12:01 hub stop; "
    found = events(ALARM, timeline + "2027-02-11T01:00 hub start", until="2027-02-11T02:00")
    assert [event["kind"] for event in found if event.get("rule") and "kind" in event] == ["missed"]


def test_removing_a_rule_while_its_warning_is_open_is_news():
    hub = opened(LADDER)
    hub.hear(Edit(book_of({})), CarryOn())
    assert [notice["rule"] for notice in sent(hub, "cancelled")] == ["rule"]


def test_a_snooze_ends_with_a_changed_when():
    hub = opened("every day at 12:30")
    hub.hear(Command("snooze", "rule", seconds=86400))
    hub.hear(Edit(book_of("every day at 12:01")), CarryOn())
    hub.wait(61)
    assert hub.told()[0] == "12:01"


def test_a_clock_that_is_a_day_ahead_for_a_moment_cancels_nothing():
    hub = opened("every day at 12:02")
    hub.set_clock("2027-02-11 12:00")
    hub.wait(3)
    hub.set_clock("12:00:03")
    hub.wait(118)
    assert hub.told()[-1] == "12:02"


def test_a_dose_that_fell_due_while_the_clock_was_ahead_is_said_once_it_is_right():
    hub = opened("every day at 12:02")
    hub.set_clock("13:00")
    hub.wait(130)
    hub.set_clock("12:02:10")
    assert hub.told() == ["12:02:10 late"]


def test_a_changed_timezone_repeats_no_dose():
    hub = opened("every day at 12:01")
    hub.wait(61)
    for output in ("speaker", "tablet"):
        hub.receipt(sent(hub, "nudge")[0], output)
    hub.hear(Edit(book_of("every day at 12:01", timezone='"Europe/London"')), CarryOn())
    hub.wait(3700)
    assert len(sent(hub, "nudge")) == 1


def test_news_of_a_lost_warning_waits_through_days_without_power():
    hub = opened(ALARM)
    hub.wait(61)
    hub.save()
    hub.events.clear()
    hub.boot("2027-02-14 12:00")
    hub.output_returns()
    assert sent(hub, "undelivered")


@pytest.mark.parametrize(
    ("outcome", "told"), [(Outcome.FAILED, 1), (Outcome.RETRYING, 1), (Outcome.WAITING, 0)]
)
def test_an_alarm_that_came_and_went_while_its_output_was_down_is_news(outcome, told):
    hub = opened(ALARM.replace("door opens", "door is open"))
    hub.receipt(sent(hub, "nudge")[0], "speaker", outcome)
    hub.hear(SensorReading("door", False))
    assert len(sent(hub, "undelivered")) == told


def held(rule, **settings):
    hub = opened({}, quiet_hours='"11:00-13:00"', **settings)
    hub.hear(Edit(book_of(rule, quiet_hours='"11:00-13:00"', **settings)), CarryOn())
    hub.hear(SensorReading("door", False), SensorReading("door", True))
    return hub


@pytest.mark.parametrize("edited", [{}, "door opens while stove is off"])
def test_an_edit_that_ends_a_held_nudge_is_news(edited):
    hub = held("door opens")
    hub.hear(Edit(book_of(edited)), CarryOn())
    assert sent(hub, "cancelled")[0]["to"] == ["tablet"]


def test_a_held_nudge_that_expires_is_news_but_wakes_no_carer():
    hub = held('when = "door opens"\nexpires = "5 s"', more=CARERS)
    hub.wait(6)
    assert sent(hub, "missed")[0]["to"] == ["tablet"]


def test_a_warning_that_expires_in_a_snooze_is_missed():
    hub = opened(ALARM.replace("door", "hatch") + 'expires = "5 s"')
    hub.hear(Command("snooze", "rule", seconds=60))
    hub.hear(SensorReading("hatch", False), SensorReading("hatch", True))
    hub.wait(6)
    assert sent(hub, "missed")[0]["to"] == ["tablet"]


@pytest.mark.parametrize(
    ("edited", "kind"), [("12 s after door opens", "nudge"), ("9 s after hatch opens", "cancelled")]
)
def test_a_running_wait_goes_on_through_an_edit_or_is_told_of(edited, kind):
    hub = opened("10 s after door opens")
    hub.hear(Edit(book_of(edited)), CarryOn())
    hub.wait(13)
    assert [event["kind"] for event in hub.events if "kind" in event] == [kind]


def test_a_time_that_a_changed_timezone_leaps_over_is_missed():
    hub = opened("every day at 12:20")
    hub.hear(Edit(book_of("every day at 12:20", timezone='"Europe/Athens"')), CarryOn())
    assert sent(hub, "missed")


def test_a_reading_after_the_clock_was_set_back_is_no_straggler():
    hub = opened(ALARM.replace("door", "hatch"))
    noon = at("12:00", hub.book)
    hub.hear(SensorReading("hatch", False, noon))
    hub.wait(100)
    hub.set_clock("12:00")
    hub.hear(SensorReading("hatch", True, noon - 2))
    assert sent(hub, "nudge")


def test_a_rule_goes_on_when_one_of_its_outputs_is_renamed(tmp_path):
    folder = Folder.at(write_home(tmp_path, {"rule": LADDER, "blind": "hatch opens"}))
    before = open_book(folder)
    text = folder.settings.read_text().replace("outputs.carer", "outputs.anna")
    folder.settings.write_text(text.replace("hatch", "lid"))
    book = open_book(folder, before)
    assert (book.rules["rule"].to, book.rules["rule"].escalate[0].to) == (("speaker",), ("tablet",))
    hub = Hub(before)
    hub.boot("12:00")
    hub.hear(Edit(book), CarryOn())
    assert sent(hub, "file_broken")[0]["text"].startswith("The rule blind has STOPPED")


def test_a_daily_report_that_cannot_be_sent_is_news():
    hub = opened({})
    hub.receipt({"id": "report-2027-02-10", "type": "notice"}, "carer", Outcome.FAILED, "No route.")
    assert [notice["output"] for notice in sent(hub, "output_failed")] == ["carer"]


def test_the_button_does_not_close_what_no_speaker_said_and_no_page_showed():
    hub = opened('when = "door opens"')
    hub.receipt(sent(hub, "nudge")[0], "speaker", Outcome.FAILED)
    hub.receipt(sent(hub, "nudge")[0], "tablet", Outcome.WAITING)
    hub.hear(SensorReading("ok", True))
    assert hub.engine.view().nudges


@pytest.mark.parametrize(("off_for_s", "back", "told"), [(0, "12:05", 1), (70, "12:00:50", 0)])
def test_editing_another_time_while_the_hub_is_off_changes_nothing(off_for_s, back, told):
    hub = opened("every day at 12:01 and 20:00")
    hub.wait(off_for_s)
    before = {event["id"] for event in sent(hub, "nudge")}
    hub.save()
    hub.book = book_of("every day at 12:01 and 21:00")
    hub.boot(back)
    hub.wait(20)
    assert len({event["id"] for event in sent(hub, "nudge")} - before) == told


HOB = 'when = "door is open"\nto = ["speaker", "plug"]\nrepeat = "20 s"\n'


def plug_is_sent(hub):
    """What an output service that comes back now is sent for the plug."""
    hub.events.clear()
    hub.output_returns()
    return [event for event in sent(hub, "nudge") if "plug" in event["to"]]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("order", [None, Command("snooze", rule="rule"), Command("quiet")], ids=str)
def test_a_cut_off_outlasts_a_repeat_a_snooze_and_quiet_until_its_receipt(order, restart):
    hub = opened(HOB, more=CARERS)
    hub.hear(ServiceStatus("output", "main", False), *filter(None, [order]))
    hub.wait(50)
    if restart:
        hub.save()
        hub.boot("12:00:52")
    [cut_off] = plug_is_sent(hub)
    hub.receipt(cut_off, "plug")
    hub.wait(50)
    assert plug_is_sent(hub) == []


def test_a_cut_off_that_does_not_get_through_is_told_of_though_the_words_did():
    hub = opened(HOB + 'priority = "high"', more=CARERS)
    hub.receipt(sent(hub, "nudge")[0], "speaker")
    hub.wait(61)
    assert any("plug" in notice["text"] for notice in sent(hub, "undelivered"))


def test_a_cut_off_is_called_off_once_the_trouble_has_passed():
    hub = opened(HOB, more=CARERS)
    hub.wait(30)
    hub.hear(SensorReading("door", False))
    assert plug_is_sent(hub) == []
