"""Early doses, courses, bounded repeats, and what quiet hours do to a dose."""

import pytest

from hub.core.inputs import CarryOn, Edit
from hub.messages.readings import SensorReading
from tests.core.live_core import Hub
from tests.household import book_of, events, notices, said

DOSE = 'when = "every day at 09:00"\nuntil = "pillbox opens"\nrepeat = "15 min"\n'
SHUT = "00:00 pillbox closed; "
NIGHT = {"quiet_hours": '"22:00-07:00"'}


@pytest.mark.parametrize(
    ("keys", "answer", "wanted"),
    [
        ('early_by = "1 h"', "08:10 pillbox open", []),
        ('early_by = "1 h"', "08:10 hub done rule", []),
        ('early_by = "1 h"', "07:50 pillbox open", ["09:00", "09:15"]),
        ("", "08:10 hub done rule", []),
        ("", "07:50 hub done rule", ["09:00", "09:15"]),
        ("", "08:10 pillbox open", ["09:00", "09:15"]),
    ],
)
def test_what_counts_as_taken_early(keys, answer, wanted):
    assert said(DOSE + keys, SHUT + answer, until="09:20") == wanted


def test_an_early_dose_is_recorded_with_who_showed_it():
    found = events(DOSE + 'early_by = "1 h"', SHUT + "08:10 pillbox open", until="09:20")
    [dropped] = [event for event in found if event["type"] == "dropped"]
    assert (dropped["why"], dropped["by"]) == ("done early", "sensor pillbox")
    assert dropped["done"].startswith("2027-02-10T08:10")


def test_a_late_answer_does_not_count_for_the_next_dose_too():
    rule = 'when = "every day at 09:00 and 12:00"\nearly_by = "1 h"\nuntil = "pillbox opens"'
    twice = "11:30 pillbox open; 11:31 pillbox closed; 11:32 pillbox open"
    assert said(rule, SHUT + twice) == ["09:00", "12:00"]


def test_a_course_begun_late_keeps_all_its_doses_and_counts_an_early_one():
    rule = 'when = "every day at 08:00 and 20:00"\ntimes = 4\nearly_by = "1 h"'
    found = said(rule, "2027-02-11T07:30 hub done rule; 2027-02-11T07:40 hub done rule",
                 start="12:00", until="2027-02-14 23:00")  # fmt: skip
    assert found == ["20:00", "2027-02-11 20:00", "2027-02-12 08:00"]


def test_a_course_lasts_through_a_restart():
    rule = 'when = "every day at 08:00 and 20:00"\ntimes = 2'
    assert said(rule, "12:00 hub stop; 12:05 hub start", until="2027-02-12 23:00") == [
        "08:00",
        "20:00",
    ]


def test_repeats_end_but_the_escalation_comes():
    rule = DOSE + 'max_repeats = 2\nescalate = { after = "1 h", to = "carer" }'
    assert said(rule, until="12:00") == ["09:00", "09:15", "09:30", "10:00 escalation"]


def test_a_dose_held_overnight_gives_way_to_the_next_and_is_missed():
    span = {"start": "15:23", "until": "2027-02-11 08:00"}
    assert said("every 8 h", **span, **NIGHT) == ["2027-02-11 07:23"]
    missed = [n["due"][:16] for n in notices("every 8 h", **span, **NIGHT) if n["kind"] == "missed"]
    assert missed == ["2027-02-10T23:23"]


def test_a_dose_held_briefly_is_still_said():
    found = said("every 8 h", start="22:30", until="2027-02-11 08:00", **NIGHT)
    assert found == ["2027-02-11 07:00"]


@pytest.mark.parametrize(
    ("after", "wanted"),
    [
        ("", ["12:30", "12:46"]),
        ("; 12:40 stove 0", ["12:30"]),
        ("; 12:40 stove unknown", ["12:30"]),
    ],
)
def test_a_hob_still_on_after_done_is_raised_again(after, wanted):
    rule = 'when = "stove is on for 30 min"\nrecheck = "15 min"'
    assert said(rule, "12:00 stove 8; 12:31 hub done rule" + after) == wanted


def test_completing_a_snoozed_dose_ends_the_snooze():
    rule = 'when = "every day at 09:00 and 10:00"\nuntil = "pillbox opens"'
    assert said(rule, SHUT + "09:01 hub snooze rule 3 h; 09:10 pillbox open") == ["09:00", "10:00"]


@pytest.mark.parametrize(
    ("when", "days"),
    [
        ("every month on day 1 and 15 at 09:00", ["02-15", "03-01"]),
        ("2 days on and 8 days off from 2027-02-11 at 09:00",
         ["02-11", "02-12", "02-21", "02-22"]),
        ("the day before every month on day 1 at 09:00", ["02-28"]),
        ("every friday at 09:00 while between november 1 and february 20", ["02-12", "02-19"]),
    ],
)  # fmt: skip
def test_days_of_a_regimen(when, days):
    found = said(when, start="10:00", until="2027-03-02 00:00")
    assert found == [f"2027-{day} 09:00" for day in days]


def test_a_dose_that_is_moved_just_after_it_was_taken_is_not_asked_for_again():
    rule = DOSE + 'early_by = "1 h"\ntimes = 2'
    hub = Hub(book_of(rule))
    hub.boot("08:59:59")
    hub.wait(5)
    hub.hear(SensorReading("pillbox", False), SensorReading("pillbox", True))
    hub.hear(Edit(book_of(rule.replace("09:00", "10:05"))), CarryOn())
    hub.events.clear()
    hub.wait(3960)
    assert not [event for event in hub.events if event["type"] == "nudge"]
    assert hub.engine.view().rules[0].left == 1


@pytest.mark.parametrize(
    ("gap", "doubts"),
    [
        ("08:20 hub stop; 08:40 hub start", True),
        ("08:40 hub stop; 09:10 hub start", True),
        ("08:30 pillbox unknown", True),
        ("07:00 hub stop; 07:30 hub start", False),
    ],
)
def test_a_dose_that_may_have_been_taken_unseen_is_asked_for_with_doubt(gap, doubts):
    found = events(DOSE + 'early_by = "1 h"', SHUT + gap, until="09:12")
    [text] = [event["text"] for event in found if event["type"] == "nudge"]
    assert ("could not see the pillbox" in text) == doubts


def test_the_carer_hears_of_an_opening_that_came_too_early_to_count():
    rule = DOSE + 'escalate = { after = "10 min", to = "carer" }'
    found = events(rule, SHUT + "07:30 pillbox open", until="09:12")
    assert found[-1]["text_words"]["values"]["state"]["key"] == "carer.and_opened"


@pytest.mark.parametrize(
    ("gap", "doubts"),
    [
        ("09:02 hub stop; 09:12 hub start", True),
        ("09:02 pillbox unknown", True),
        ("08:02 hub stop; 08:12 hub start", False),
    ],
)
def test_a_repeat_after_an_unseen_while_is_said_with_doubt(gap, doubts):
    found = events(DOSE, SHUT + gap, until="09:20")
    first, repeat = [event["text"] for event in found if event["type"] == "nudge"]
    assert "could not see" not in first
    assert ("could not see the pillbox" in repeat) == doubts


@pytest.mark.parametrize(("opened", "told"), [("07:40", True), ("05:40", False)])
def test_an_opening_too_early_to_count_is_told_with_the_dose(opened, told):
    found = events(DOSE + 'early_by = "1 h"', f"{SHUT}{opened} pillbox open", until="09:05")
    [text] = [event["text"] for event in found if event["type"] == "nudge"]
    assert (f"opened at {opened}, so please check first" in text) == told


def test_the_opening_for_one_dose_casts_no_doubt_on_the_next():
    rule = 'when = "every day at 09:00 and 11:30"\nearly_by = "1 h"\nuntil = "pillbox opens"'
    found = events(rule, SHUT + "09:10 pillbox open", until="11:35")
    assert ["check" in event["text"] for event in found if event["type"] == "nudge"] == [False] * 2


def test_doses_missed_in_a_long_outage_keep_their_days():
    found = events(
        DOSE, SHUT + "08:00 hub stop; 2027-02-12T08:00 hub start", until="2027-02-12T08:30"
    )
    earlier, last = [event for event in found if event.get("kind") == "missed"]
    assert (earlier["due"][:16], last["due"][:16]) == ("2027-02-10T09:00", "2027-02-11T09:00")
    assert last["text"].startswith("Missed on Thursday 11 February at 09:00")


@pytest.mark.parametrize("pause", ["pause rule 1 h", "pause rule; 13:00 hub resume rule"])
def test_a_pause_does_not_restart_a_finished_course(pause):
    rule = 'when = "every day at 08:00 and 20:00"\ntimes = 1'
    assert said(rule, f"12:00 hub {pause}") == ["08:00"]
