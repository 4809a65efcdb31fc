"""A medicine's doses, one behaviour at a time. The days are Wednesday the 10th and after."""

from datetime import datetime

import pytest

from hub.core.inputs import ActivityReport
from hub.messages.commands import Command
from hub.messages.readings import SensorReading
from hub.triggers.medicine import units_in
from tests.core.live_core import Hub
from tests.core.medicine_cabinet import Cabinet, medicine

DAILY = "every day at 08:00"
TWICE = "every day at 08:00 and 20:00"
BOX = 'until = "pillbox opens"'
NEXT_DAY = "2027-02-11 "
PAINKILLER = (
    'medicine = "Codeine"\nstock = 9\n[as_needed]\namount = "1 or 2"\ngap = "4 h"\nmost_a_day = 2'
)


def cabinet(*doses, keys="", **settings):
    return Cabinet({"pill": medicine(*doses, keys=keys)}, **settings)


def correct(hub, outcome, due=None, at=None, **who):
    times = {"due": due, "at": at}
    given = {name: datetime.fromisoformat(f"2027-02-{t}") for name, t in times.items() if t}
    return hub.command("correct", "pill", outcome=outcome, **given, **who)


def test_a_dose_is_said_once_then_asked_about_and_then_goes_to_the_carer():
    hub = cabinet((DAILY, 'amount = "2 tablets"'), keys='note = "With food."').run_until("12:00")
    assert hub.said() == [
        "10 08:00 It is time for 2 tablets of Aspirin. With food.",
        "10 08:15 Have you had 2 tablets of Aspirin? With food.",
        "10 08:30 Have you had 2 tablets of Aspirin? With food.",
    ]
    assert [text[:8] for text in hub.told_carer()] == ["10 09:00"]
    assert hub.outcomes() == ["10 08:00 missed"]


def test_a_dose_is_said_in_japanese_and_in_quiet_hours():
    settings = {"language": '"ja"', "quiet_hours": '"07:00-09:00"'}
    hub = cabinet((DAILY, 'amount = "2錠"'), **settings).run_until("08:20")
    assert hub.said() == [
        "10 08:00 Aspirin（2錠）の時間です。",
        "10 08:15 Aspirin（2錠）はお済みですか？",
    ]


def test_a_dose_closes_half_way_to_the_next_and_the_carer_hears_by_then():
    hub = cabinet("every day at 08:00 and 09:00").run_until("08:05")
    hub.command("snooze", "pill", seconds=4 * 3600)
    hub.run_until("09:01")
    assert [text[:8] for text in hub.told_carer()] == ["10 08:30"]
    assert hub.outcomes() == ["10 08:00 missed", "10 09:00 open"]
    assert hub.first_said() == ["10 08:00", "10 09:00"]
    assert hub.entries()[0].snoozes == 1


def test_a_snooze_with_no_dose_open_is_refused_since_it_would_silence_nothing():
    assert not cabinet(DAILY).command("snooze", "pill", seconds=4 * 3600).ok


def test_a_late_done_counts_for_the_missed_dose_and_the_carer_hears():
    hub = cabinet(DAILY).run_until("15:00")
    assert hub.command("done", "pill").text.key == "dose.taken_late"
    assert hub.outcomes() == ["10 08:00 taken"]
    assert "was marked as taken at 15:00" in hub.told_carer()[-1]
    assert hub.run_until("16:00").command("done", "pill").text.key == "dose.taken_already"


def test_doses_lost_to_a_power_cut_are_unknown_and_the_course_is_no_shorter():
    hub = cabinet((TWICE, "times = 2"))
    hub.power_cut(NEXT_DAY + "09:00")
    hub.run_until("2027-02-13 00:00")
    assert hub.outcomes()[:2] == ["10 08:00 unknown", "10 20:00 unknown"]
    assert "could not ask about 2 doses" in hub.told_carer()[0]
    assert hub.first_said() == ["11 09:00", "11 20:00"]
    assert hub.said()[0] == "11 09:00 Have you had Aspirin?"


def test_doses_pass_as_away_or_paused_and_a_resume_asks_for_none_that_fell_in_the_pause():
    hub = cabinet(TWICE)
    hub.command("flag", flag="vacation")
    hub.run_until("12:00").command("flag", flag="vacation", on=False)
    hub.command("pause", "pill")
    hub.run_until(NEXT_DAY + "08:30").command("resume", "pill")
    assert hub.outcomes() == ["10 08:00 away", "10 20:00 paused", "11 08:00 paused"]
    assert hub.said() == []
    hub.run_until(NEXT_DAY + "20:05").command("pause", "pill")  # This dose came before the pause.
    hub.run_until(NEXT_DAY + "20:10").command("resume", "pill")
    assert hub.said()[-1] == "11 20:10 Have you had Aspirin?"


def test_a_dose_after_dinner_comes_once_a_day_whether_or_not_dinner_is_seen():
    hub = cabinet("dinner ends")
    for time in ("18:10", "19:00"):
        hub.run_until(time).step(ActivityReport("eating", True))
        hub.run_until(hub.wall + 1200).step(ActivityReport("eating", False))
    hub.run_until(NEXT_DAY + "23:30")
    assert hub.first_said() == ["10 18:30", "11 20:00"]


def test_one_opening_settles_one_due_time_and_the_later_dose_says_check_first():
    files = {name: medicine(DAILY, name=name, keys=BOX) for name in ("a", "b")}
    hub = Cabinet(files | {"c": medicine("every day at 08:45", name="c", keys=BOX)})
    hub.run_until("08:05").open_box()
    hub.run_until("08:07").open_box()
    hub.run_until("08:46")
    assert hub.outcomes() == ["10 08:00 taken", "10 08:00 taken", "10 08:45 open"]
    assert hub.said()[-1].endswith("was opened at 08:07, so please check first.")


def test_the_carer_gets_one_alarm_for_doses_that_are_due_together():
    hub = Cabinet({name: medicine(DAILY, name=name) for name in ("a", "b")}).run_until("09:01")
    alarms = [event.together for event in hub.events if getattr(event, "kind", "") == "escalation"]
    assert len(alarms) == 2 and alarms[0] == alarms[1]
    assert "Have you had a and b?" in hub.words.say(alarms[0].text)


def test_a_message_that_is_sent_again_does_not_name_a_dose_that_was_taken_since():
    hub = Hub(Cabinet({name: medicine(DAILY, name=name) for name in ("a", "b", "c")}).book)
    hub.boot("07:59:59")
    hub.wait(2)
    hub.hear(Command("done", "a"))
    hub.events.clear()
    hub.output_returns()
    again = [event for event in hub.events if event["type"] == "nudge"]
    assert [event["rule"] for event in again] == ["b", "c"]
    assert not any("together" in event for event in again)


def test_doses_that_are_due_together_share_a_sentence_and_a_button_but_can_be_answered_apart():
    hub = Cabinet({name: medicine(DAILY, name=name) for name in ("a", "b", "c")}).run_until("08:01")
    assert {hub.words.say(e.together.text) for e in hub.sayings()} == {"It is time for a, b and c."}
    hub.command("skip", id=hub.sayings()[0].id)
    hub.step(SensorReading("ok", True))
    assert [entry.outcome for entry in hub.entries()] == ["skipped", "taken", "taken"]


@pytest.mark.parametrize(("then", "doubt"), [("open_box", None), ("done", "box not opened")])
def test_done_with_the_box_shut_is_asked_about_once_more(then, doubt):
    hub = cabinet(DAILY, keys=BOX).run_until("08:05")
    assert hub.command("done", "pill", role="resident").text.key == "dose.ask_again"
    hub.run_until("08:50")
    assert [text[:42] for text in hub.said()[1:]] == ["10 08:07 I did not see the pillbox open. H"]
    hub.open_box() if then == "open_box" else hub.command("done", "pill", role="resident")
    hub.run_until("12:00")
    assert [(entry.outcome, entry.doubt) for entry in hub.entries()] == [("taken", doubt)]
    assert not hub.told_carer()


def test_a_box_opened_while_a_visitor_is_there_is_doubted_and_the_carer_hears():
    hub = cabinet(DAILY, keys=BOX, flags='["visitor"]')
    hub.command("flag", flag="visitor")
    hub.run_until("07:30").open_box()
    hub.run_until("12:00")
    assert len(hub.said()) == 1 and "may have been your visitor" in hub.said()[0]
    assert hub.entries()[0].doubt == "visitor"
    assert len(hub.told_carer()) == 1


@pytest.mark.parametrize(
    ("before", "edit_at", "after", "asked"),
    [
        (DAILY, "08:10", "every day at 19:00", ["11 19:00"]),
        (DAILY, "08:10", TWICE, ["10 20:00", "11 08:00", "11 20:00"]),
        (DAILY, "08:10", "every day at 09:00 and 12:00", ["10 12:00", "11 09:00", "11 12:00"]),
        (TWICE, "19:00", "every day at 08:00 and 18:00", ["10 20:00", "11 08:00", "11 18:00"]),
        ("every wednesday at 08:00", "08:10", "every thursday at 08:00", []),
        (
            "every day at 08:00 and 23:00",
            "12:00",
            "every day at 08:00 and 22:00",
            ["10 22:00", "11 08:00", "11 22:00"],
        ),
    ],
)
def test_an_edited_time_neither_repeats_a_dose_nor_loses_one(before, edit_at, after, asked):
    hub = cabinet(before).run_until("08:05")
    hub.command("done", "pill")
    hub.run_until(edit_at).edit({"pill": medicine(after)})
    assert hub.run_until(NEXT_DAY + "23:59").first_said()[1:] == asked


def test_a_dose_moved_past_midnight_or_half_a_day_earlier_is_guarded():
    hub = cabinet("every day at 23:00").run_until("23:05")
    hub.command("done", "pill")
    hub.edit({"pill": medicine("every day at 00:30")})
    assert hub.run_until("2027-02-12 01:00").first_said() == ["10 23:00", "12 00:30"]
    hub = cabinet("every day at 20:00").run_until("20:05")
    hub.command("done", "pill")
    hub.edit({"pill": medicine("every day at 09:00")})
    assert "please check first" in hub.run_until(NEXT_DAY + "09:01").said()[-1]


def test_an_open_dose_takes_an_edited_amount_at_once():
    hub = cabinet((DAILY, 'amount = "3 mg"')).run_until("08:05")
    hub.edit({"pill": medicine((DAILY, 'amount = "5 mg"'))})
    hub.command("done", "pill")
    assert hub.said()[-1] == "10 08:05 Have you had 5 mg of Aspirin?"
    assert [entry.amount for entry in hub.entries()] == ["5 mg"]


def test_an_open_dose_takes_an_edited_note_and_a_plain_course_its_edited_words():
    course = 'say = "250 mg, at {time}."\nwhen = "every day at 08:00"\ntimes = 2'
    files = {"pill": medicine(DAILY, keys='note = "With food."'), "course": course}
    hub = Cabinet(files).run_until("08:05")
    hub.edit({n: t.replace("With", "Before").replace("250", "750") for n, t in files.items()})
    shown = [nudge.text for nudge in hub.engine.view().nudges]
    assert shown == ["750 mg, at 08:05.", "Have you had Aspirin? Before food."]
    assert hub.entries()[0].medicine == "750 mg, at 08:05."


def test_a_medicine_that_is_entered_again_does_not_ask_for_the_dose_that_was_taken():
    hub = cabinet(DAILY).run_until("08:05")
    hub.command("done", "pill")
    hub.edit({}, removed=["pill"])
    hub.edit({"aspirin": medicine("every day at 09:00")}, removed=["pill"])
    assert hub.run_until(NEXT_DAY + "10:00").first_said() == ["10 08:00", "11 09:00"]
    assert len(hub.entries()) == 2


def test_only_a_later_start_date_begins_a_finished_course_again():
    hub = cabinet((DAILY, "times = 1")).run_until("12:00")
    assert not hub.command("resume", "pill").ok
    hub.edit({"pill": medicine(("every day at 13:00", "times = 1"))})
    assert hub.run_until(NEXT_DAY + "14:00").rule("pill").status == "retired"
    hub.edit({"pill": medicine((DAILY, "times = 1\nstart_date = 2027-02-12"))})
    assert hub.run_until("2027-02-14 00:00").first_said() == ["10 08:00", "12 08:00"]


def test_one_days_amount_takes_the_place_of_the_usual_one_and_counts_for_it():
    hub = cabinet((DAILY, 'amount = "1"\ntimes = 3'), (DAILY, 'amount = "2"\ndate = 2027-02-11'))
    assert [entry.amount for entry in hub.run_until("2027-02-15 00:00").entries()] == [
        "1",
        "2",
        "1",
    ]


def test_a_dose_can_be_taken_back_skipped_and_moved_and_the_record_says_by_whom():
    hub = cabinet(TWICE).run_until("08:05")
    hub.command("done", "pill")
    assert correct(hub, "not_taken").text.key == "dose.open_again"
    assert correct(hub, "taken", at="10T07:00", by="carer ben", role="carer").ok
    assert not correct(hub, "moved", at="10T22:00", role="resident").ok
    assert correct(hub, "moved", at="11T03:00").text.key == "dose.too_near_another"
    assert correct(hub, "moved", at="10T22:00").ok
    assert correct(hub, "skipped", due="11T08:00", role="resident").ok
    hub.run_until(NEXT_DAY + "20:01")
    assert hub.first_said() == ["10 08:00", "10 08:05", "10 22:00", "11 20:00"]
    first, moved, skipped, _ = hub.entries()
    assert (first.at.hour, first.by, first.corrected) == (7, "ben", True)
    assert (moved.moved_from.hour, skipped.outcome) == (20, "skipped")
    assert any("is skipped" in text for text in hub.told_carer())


def test_the_carer_hears_once_a_week_before_the_stock_runs_out():
    hub = cabinet((DAILY, 'amount = "2 tablets"'), keys="stock = 17")
    for day in (10, 11, 12):
        hub.run_until(f"2027-02-{day} 08:01").command("done", "pill")
    assert hub.told_carer() == ["11 08:00 Aspirin will run out within a week. What is left: 15."]
    hub.edit({"pill": medicine((DAILY, 'amount = "2 tablets"'), keys="stock = 56")})
    assert hub.rule("pill").medicine.stock == 56


def test_a_dose_as_needed_is_guarded_by_its_gap_and_its_daily_limit():
    hub = Cabinet({"pill": PAINKILLER})
    replies = [
        hub.run_until(t).command("done", "pill").text.key for t in ("07:00", "12:00", "17:00")
    ]
    assert replies == ["dose.as_needed", "dose.as_needed", "dose.too_soon"]
    assert "that makes 3 in 24 hours" in hub.told_carer()[-1]
    assert f"{hub.rule('pill').medicine.allowed_from:%d %H:%M}" == "11 12:00"
    assert correct(hub, "not_taken").ok
    assert (hub.entries()[-1].outcome, hub.rule("pill").medicine.stock) == ("skipped", 5)
    assert not hub.said()


def test_the_carer_hears_of_a_dose_as_needed_after_the_medicine_was_stopped():
    hub = Cabinet({"pill": "end_date = 2027-02-09\n" + PAINKILLER})
    assert hub.command("done", "pill").text.key == "dose.is_stopped"
    assert "outside its dates" in hub.told_carer()[-1]


def test_a_dose_reported_a_day_early_is_not_simply_asked_for_and_the_carer_hears():
    hub = cabinet("every wednesday at 08:00").run_until("08:05")
    hub.command("done", "pill")
    assert hub.run_until("21:00").command("done", "pill").text.key == "dose.taken_already"
    reply = hub.run_until("2027-02-16 18:00").command("done", "pill")
    assert reply.text.key == "dose.with_next_after_long_gap"
    assert reply.text.values["text"].key == "dose.taken_too_early"
    assert "not due until Wednesday 17 February" in hub.told_carer()[-1]
    hub.run_until("2027-02-17 08:40").command("done", "pill")
    assert [text[:28] for text in hub.said()[1:]] == ["17 08:00 You said on Tuesday"]
    assert [(entry.at.day, entry.doubt) for entry in hub.entries()] == [(10, None), (16, None)]


def test_an_extra_dose_is_recorded_and_told_and_is_no_part_of_the_course():
    hub = cabinet((DAILY, 'amount = "1 tablet"\ntimes = 2'), keys="stock = 20").run_until("08:05")
    hub.command("done", "pill")
    hub.run_until("13:00").command("correct", "pill", outcome="extra", text="3 tablets")
    assert "An extra 3 tablets of Aspirin" in hub.told_carer()[-1]
    assert (hub.rule("pill").left, hub.rule("pill").medicine.stock) == (1, 16)


@pytest.mark.parametrize("answer", ["box", "button", "bare done"])
def test_a_dose_taken_after_it_closed_is_recorded_however_that_shows(answer):
    hub = cabinet("every day at 08:00 and 16:00", keys=BOX).run_until("13:00")
    if answer == "bare done":
        hub.command("done")
    else:
        hub.step(SensorReading("pillbox" if answer == "box" else "ok", True))
    assert hub.outcomes() == ["10 08:00 taken"]
    assert "at 13:00, so please check first" in hub.run_until("16:01").said()[-1]


def test_a_dose_that_was_stopped_while_open_comes_back_with_its_new_amount_and_no_alarm():
    hub = cabinet((DAILY, 'amount = "3"')).run_until("08:05")
    hub.edit({"pill": medicine((DAILY, 'amount = "3"\nend_date = 2027-02-09'))})
    hub.edit({"pill": medicine((DAILY, 'amount = "1"'))})
    assert hub.said()[-1] == "10 08:05 Have you had 1 Aspirin?"
    assert not hub.told_carer()


@pytest.mark.parametrize("command", [{"do": "done"}, {"do": "correct", "outcome": "taken"}])
def test_a_weekly_dose_that_is_reported_again_two_days_later_is_an_extra_one(command):
    hub = cabinet("every wednesday at 08:00").run_until("08:05")
    hub.command("done", "pill")
    hub.run_until("2027-02-12 09:00").command(rule="pill", **command)
    assert "more was taken than is prescribed" in hub.told_carer()[-1]
    correct(hub, "not_taken")
    assert hub.outcomes() == ["10 08:00 taken", "12 09:00 skipped"]
    assert "Any other dose stands" in hub.told_carer()[-1]


def test_a_removed_course_that_is_copied_back_goes_on_where_it_was():
    files = {"pill": medicine((TWICE, "times = 3"))}
    hub = Cabinet(files).run_until("23:30")
    hub.edit({}, removed=["pill"])
    hub.edit(files, removed=["pill"])
    assert len(hub.run_until("2027-02-14 00:00").first_said()) == 3


def test_the_last_dose_of_a_course_can_be_taken_late_from_the_box():
    hub = cabinet((DAILY, "times = 1"), keys=BOX).run_until("11:30")
    hub.open_box()
    assert hub.outcomes() == ["10 08:00 taken"]


def test_the_recent_record_follows_a_renamed_file():
    hub = cabinet(DAILY).run_until("12:00")
    hub.edit({"aspirin": medicine(DAILY)})
    assert [entry.rule for entry in hub.entries()] == ["aspirin"]


def test_a_pillbox_that_has_never_reported_is_not_said_to_have_stayed_shut():
    hub = cabinet(DAILY, keys='until = "hatch opens"').run_until("08:05")
    hub.command("done", "pill", role="resident")
    assert "I could not see the hatch" in hub.said()[0]
    assert hub.entries()[0].doubt is None


def test_a_medicine_that_was_never_switched_on_has_no_record():
    assert not cabinet(DAILY, keys="paused = true").run_until("12:00").entries()


def test_a_pause_that_ends_during_a_power_cut_loses_no_dose():
    hub = cabinet(TWICE)
    hub.command("pause", "pill", seconds=25 * 3600)
    hub.power_cut("2027-02-12 08:20")
    assert [outcome.split()[2] for outcome in hub.outcomes()] == [
        *["paused"] * 2,
        *["unknown"] * 2,
        "open",
    ]
    assert hub.said() == ["12 08:20 Have you had Aspirin?"]
    assert "could not ask about 2 doses" in hub.told_carer()[-1]


def test_an_alarm_that_a_power_cut_held_up_for_days_names_its_day():
    hub = cabinet("every wednesday at 08:00").run_until("08:05")
    hub.power_cut("2027-02-12 20:00")
    assert "That was on Wednesday 10 February." in hub.told_carer()[0]


def test_a_clock_that_was_days_ahead_silences_no_dose():
    hub = cabinet(DAILY).run_until("07:00")
    hub.set_clock("2027-02-13 07:00")
    hub.set_clock("07:01")
    hub.run_until(NEXT_DAY + "09:00")
    assert hub.first_said() == ["10 08:00", "11 08:00"]
    assert hub.outcomes() == ["10 08:00 missed", "11 08:00 open"]


@pytest.mark.parametrize(
    ("amount", "units"),
    [
        ("3 tablets", 3),
        ("1 or 2", 2),
        ("one and a half", 1.5),
        ("30 mg", 6),
        ("半錠", 0.5),
        ("", 1),
    ],
)
def test_what_a_dose_takes_off_the_stock(amount, units):
    assert units_in(amount, "Prednisolone 5 mg") == units
