"""An alarm says what the sensors saw, and concludes only what no reading contradicts."""

import random

import pytest

from hub.language import Wording
from hub.messages.events import Delivery
from tests.core.day import door, moves
from tests.core.test_watch_doubts import NIGHT, rule, said_at_home
from tests.core.watched_flat import MAT, Days, morning, ordinary_day, watched

IN_BED = [*NIGHT, "00:05,bed,on"]
TO_BATHROOM = [*moves("bedroom", "02:30"), *moves("hall", "02:31"), *moves("bathroom", "02:32")]
SHORT_CUT = ["02:25,hub,stop", "02:40,hub,start"]


def with_mat(*, has_cat=False):
    return watched(settings="pets = true" if has_cat else "", bed=MAT)


@pytest.mark.parametrize("has_cat", [False, True])
@pytest.mark.parametrize(("back", "alarmed"), [("02:40", "04:20"), ("03:50", "05:30")])
def test_a_bed_left_in_a_power_cut_is_timed_from_its_end(has_cat, back, alarmed):
    rows = [*IN_BED, "02:25,hub,stop", "02:30,bed,off", f"{back},hub,start"]
    days = Days(rows, home=with_mat(has_cat=has_cat), until="06:00")
    assert days.alarmed == [alarmed]
    assert f"The bed was found empty at {back}." in days.alarm


@pytest.mark.parametrize("has_cat", [False, True])
def test_a_fall_beside_the_bed_does_not_wait_for_morning(has_cat):
    rows, home = [*IN_BED, "02:30,bed,off"], with_mat(has_cat=has_cat)
    days = Days(rows, home=home, until="06:00")
    assert days.alarmed == ["04:10"] and "The bed was left at 02:30." in days.alarm
    assert Days([*rows, "02:40,bed,on"], home=home, until="06:00").asked == []


def test_the_notice_after_a_power_cut_gives_the_time_of_the_question():
    rows = [*moves("sofa", "20:00", "20:01"), *moves("bedroom", "21:00"), "21:01,bed,on"]
    days = Days(rows, ["02:00,hub,stop", "03:30,hub,start"], home=with_mat(), until="12:00")
    told = [Wording(days.home, "carer").say(notice.text) for notice in days.notices("not_seen")]
    assert all(f"it asks at {days.asked[0]}" in text for text in told) and days.asked
    days = Days([*morning(), "09:00,hub,stop", "23:00,hub,start"], [], until="12:00")
    (notice,) = days.notices("not_seen")
    assert f"it asks at {days.asked[0]}" in Wording(days.home, "carer").say(notice.text)


def test_the_question_at_the_door_is_not_said_after_an_evacuation():
    home = watched(detector='kind = "alarm", room = "hall", detects = "smoke"')
    rows = [*NIGHT, "01:00,detector,off", "02:00,detector,on", *moves("hall", "02:02")]
    days = Days([*rows, *door("02:03"), "02:08,detector,off"], home=home, until="04:00")
    assert days.alarmed == ["02:13"] and "watch.leaving" not in said_at_home(days)


def test_a_mat_that_stays_on_as_they_walk_out_is_no_movement():
    rows = [*IN_BED, *moves("bedroom", "02:01"), *moves("hall", "02:03"), *door("02:04")]
    alarm = Days(rows, home=with_mat(), until="03:00").alarm
    assert "still reads occupied" in alarm and "at 00:05, and may be stuck" in alarm
    assert "move" not in alarm


def test_with_a_cat_on_the_bed_the_alarm_opens_with_the_last_sure_sign():
    evening = [*door("20:00", "fridge"), "23:20,bed,on"]
    days = Days(evening, ["02:30,bed,off"], home=with_mat(has_cat=True), until="06:00")
    assert days.alarm.startswith("Mum: There has been no sure sign of life for 8 h 10 min.")
    assert "The bed was left at 02:30. That may have been the pet." in days.alarm


def test_the_alarm_after_a_visit_names_it_and_the_last_room():
    text = 'visitor = "The home help"\nwhen = "every day at 09:00"\nlasts = "2 h"'
    rows = [*morning(), *door("09:05"), *moves("hall", "09:06"), *moves("sofa", "09:07", "10:20")]
    rows += [*moves("kitchen", "10:22"), *moves("hall", "10:23"), *door("10:24")]
    alarm = Days(rows, until="17:00", rules=[rule("help", text, watched())]).alarm
    assert "the visitor who left" in alarm and "kitchen, at 10:22" in alarm


@pytest.mark.parametrize("seed", range(30))
def test_no_alarm_concludes_what_a_reading_or_a_gap_puts_in_doubt(seed):
    chance = random.Random(seed)
    has_cat, has_cut, gets_up, mat_sticks, hall_sticks = (chance.random() < 0.5 for _ in range(5))
    rows = [*IN_BED, *(SHORT_CUT if has_cut else ()), *(["01:00,hall,on"] if hall_sticks else ())]
    if gets_up:
        rows += [row for row in TO_BATHROOM if not (hall_sticks and "hall" in row)]
        rows += [] if mat_sticks else ["02:30,bed,off"]
    if has_cat:
        for hour in chance.sample(range(3, 14), 4):
            rows += moves("kitchen", f"{hour:02}:15")
    days = Days(rows, home=with_mat(has_cat=has_cat), until="16:00")
    rings = (e for e in days.events if isinstance(e, Delivery) and e.kind == "escalation")
    alarms = [Wording(days.home, "carer").say(ring.text) for ring in rings]
    is_bed_empty = gets_up and not mat_sticks
    is_seen_elsewhere = gets_up or hall_sticks
    assert alarms
    for alarm in alarms:
        says_in_bed = "seem to be in bed" in alarm or "In bed at this hour" in alarm
        assert says_in_bed is not (has_cat or has_cut or is_bed_empty or is_seen_elsewhere), alarm
        assert "faulty" not in alarm and "have not left" not in alarm
        assert ("or outside" in alarm) is has_cut, alarm


@pytest.mark.parametrize(("mat", "alarmed"), [("off", ["01:10"]), ("on", [])])
def test_an_empty_bed_after_a_long_power_cut_does_not_wait_for_morning(mat, alarmed):
    day = [row for row in ordinary_day() if row < "21:30"]
    day += ["00:05,bed,on", "06:59,bed,off", *moves("sofa", "21:30", "21:31"), "22:00,hub,stop"]
    night = ["00:00,hub,start", f"00:00:05,bed,{mat}"]
    assert Days(day, night, home=with_mat(), until="06:00").alarmed == alarmed
