"""The watch gives no all-clear on weak evidence, and says what it could not see."""

import pytest

from hub.language import Wording
from hub.triggers.book import load_rule
from tests.core.day import door, moves
from tests.core.watched_flat import (
    MAT,
    Days,
    bedtime,
    comes_home,
    goes_out,
    morning,
    pottering,
    watched,
)

NIGHT = moves("bedroom", "00:01", "00:02")
IN_THE_BATHROOM = [*NIGHT, *moves("bedroom", "03:00"), *moves("bathroom", "03:00:20")]
NIGHT_WALK = [*NIGHT, *goes_out("02:30")]
WITH_A_CAT = watched(settings="pets = true", mat=MAT)


def stray(at):
    """Two pulses in the living room, 50 s apart."""
    return [*moves("sofa", at), *moves("sofa", f"{at}:50")]


def said(day, event):
    return Wording(day.home, "carer").say(event.text)


def last_ring(day):
    return said(day, [event for event in day.events if event.kind == "escalation"][-1])


@pytest.mark.parametrize("at", ["02:34", "02:36", "03:00"])
def test_stray_pulses_neither_prevent_nor_end_the_alarm_about_a_night_walk(at):
    day = Days([*NIGHT_WALK, *stray(at)], until="15:00")
    assert (day.alarmed, day.times("resolved")) == (["02:40"], [])
    assert f"moved in the living room at {at}" in last_ring(day)
    assert "nobody has been seen" not in last_ring(day)


@pytest.mark.parametrize(
    "back",
    [
        comes_home("03:00"),
        door("03:00", "fridge"),
        [*moves("sofa", "03:00"), *moves("kitchen", "03:00:30")],
    ],
)
def test_strong_evidence_ends_it(back):
    assert Days([*NIGHT_WALK, *back], until="04:00").times("resolved") == ["03:00"]


@pytest.mark.parametrize("at", ["03:20", "03:50", "04:10"])
def test_stray_pulses_neither_put_off_nor_end_the_alarm_about_the_bathroom(at):
    day = Days([*IN_THE_BATHROOM, *stray(at)], until="09:00")
    assert (day.alarmed, day.times("resolved")) == (["03:55"], [])
    assert "bathroom" in last_ring(day)


def test_no_other_room_is_named_for_someone_who_stirs_where_they_fell():
    day = Days([*IN_THE_BATHROOM, *moves("bathroom", "03:02", "03:54")], until="04:00")
    assert "shown them leaving the bathroom" in day.alarm and "going there" not in day.alarm


def test_stirring_where_they_rest_is_no_all_clear_once_the_carers_are_rung():
    day = Days([*morning(), *moves("sofa", "11:20", "11:22")], until="12:10")
    assert (day.alarmed, day.times("resolved")) == (["11:10"], [])
    assert "too little to show" in last_ring(day)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (goes_out("08:30"), "front door was used at 08:30"),
        (moves("kitchen", "08:02", "08:10"), "still be in the kitchen, where they were at 08:09"),
    ],
)
def test_a_later_alarm_names_the_last_strong_evidence(rows, words):
    assert words in Days([*morning(), *rows, *stray("09:00")], until="12:30").alarm


@pytest.mark.parametrize(
    ("rows", "cuts", "told"),
    [
        (IN_THE_BATHROOM, [("03:20", "04:30")], "05:30"),
        ([*morning(), *pottering("08:01", "14:30")], [("15:00", "21:10")], "22:10"),
        (IN_THE_BATHROOM, [("03:20", "04:30"), ("05:00", "06:10")], "06:10"),
        ([*morning(), *goes_out("10:00")], [("15:00", "21:10")], "22:10"),
    ],
)
def test_the_carer_hears_when_nobody_has_been_seen_since_a_power_cut(rows, cuts, told):
    power = [row for stop, start in cuts for row in (f"{stop},hub,stop", f"{start},hub,start")]
    day = Days([*rows, *power], until="08:00" if told < "08:00" else "23:59")
    (notice,) = day.notices("not_seen")
    assert (f"{notice.at:%H:%M}", notice.to, day.asked) == (told, ("anna",), [])


def test_the_hub_that_is_back_says_when_they_were_last_seen_and_a_sign_needs_no_notice():
    to_bed = [*moves("hall", "04:40"), *moves("bedroom", "04:40:20")]
    day = Days([*IN_THE_BATHROOM, "03:20,hub,stop", "04:30,hub,start", *to_bed], until="08:00")
    assert said(day, day.notices("hub_back")[0]).endswith("Last movement: bathroom, at 03:00.")
    assert not day.notices("not_seen")


@pytest.mark.parametrize(("back", "alarmed"), [([], ["04:38"]), (["03:10,mat,on"], [])])
def test_with_a_cat_a_bed_that_stays_empty_at_night_is_asked_about(back, alarmed):
    day = Days(["00:01,mat,on", "02:58,mat,off", *back], home=WITH_A_CAT, until="07:00")
    assert day.alarmed == alarmed


def test_with_a_cat_the_door_and_then_the_bed_show_a_return():
    rows = [*door("02:30"), "02:33,mat,on", "03:00,mat,off", *door("04:00"), "04:02,mat,on"]
    day = Days(rows, home=WITH_A_CAT, until="05:00")
    assert (day.alarmed, day.times("resolved")) == (["02:40"], ["04:02"])


def test_a_stuck_bedroom_sensor_wakes_nobody_whatever_was_learned():
    night = [row for hour in range(7) for row in moves("bedroom", f"0{hour}:30", f"0{hour}:31")]
    evening = [*morning(), *pottering("08:01", "21:55"), *moves("hall", "21:59")]
    restless = [*night, *evening, *moves("bedroom", "22:00"), *moves("bedroom", "23:15", "23:16")]
    stuck = [*night, *evening, "22:00,bedroom,on"]
    assert Days(*[restless] * 7, stuck, [], until="10:00").asked == ["09:00"]


def test_the_notice_of_a_dead_door_says_that_night_walks_are_unwatched():
    day = Days([*morning(), "09:00,front_door,unknown"], until="11:30")
    assert "may also have gone out unseen" in day.alarm
    assert "Going out at an odd hour" in said(day, day.notices("sensor_dead")[0])


@pytest.mark.parametrize(
    "late",
    [
        moves("hall", "02:30:39"),
        moves("hall", "02:30:39", "02:31:30"),
        moves("bedroom", "02:30:50"),
    ],
    ids=["a late pulse", "a sensor that repeats", "a late pulse elsewhere"],
)
def test_a_late_report_of_the_walk_to_the_door_does_not_cancel_the_alarm(late):
    assert Days([*NIGHT_WALK, *late], until="04:00").alarmed == ["02:40"]


@pytest.mark.parametrize(
    "stays_in",
    [
        moves("bedroom", "02:30:50", "02:31:10"),
        [*moves("hall", "02:30:39"), *moves("bedroom", "02:31")],
        moves("hall", "02:30:39", "02:33"),
    ],
)
def test_movement_that_goes_on_after_the_door_shows_that_she_stayed_in(stays_in):
    assert Days([*NIGHT_WALK, *stays_in], until="03:00").alarmed == []


def test_a_pulse_that_was_not_believed_is_told_in_the_alarm():
    alarm = Days([*morning(), *moves("hall", "09:00")], until="13:00").alarm
    assert "living room, at 08:00" in alarm and "Something moved in the hall at 09:00" in alarm


def test_the_last_report_of_another_sensor_may_be_a_pulse_that_was_not_believed():
    sits = [row for at in ("09:00", "10:00", "11:00") for row in moves("sofa", at)]
    alarm = Days([*morning(), *sits, *moves("hall", "09:20")], until="18:00").alarm
    assert "any other sensor: hall, at 09:20" in alarm


@pytest.mark.parametrize("pulse_at", ["10:50", "11:20"])
def test_a_sensor_is_not_blamed_for_being_alone_if_another_has_just_reported(pulse_at):
    sits = [row for at in ("09:00", "10:00", "11:00") for row in moves("sofa", at)]
    alarm = Days([*morning(), *sits, *moves("hall", pulse_at)], until="18:00").alarm
    assert alarm.count(f"Something moved in the hall at {pulse_at}") == 1 and "faulty" not in alarm


def test_a_sleepers_sensor_is_not_called_faulty():
    turns = [row for at in ("01:30", "03:00", "04:30") for row in moves("bedroom", at)]
    day = Days([*moves("hall", "00:00:30"), *NIGHT, *turns], until="14:00")
    assert "bedroom, at 04:30" in day.alarm and "faulty" not in day.alarm


def test_whoever_goes_to_bed_during_a_time_away_is_watched_as_the_resident():
    gone = [*morning(), *goes_out("09:00"), "09:30,away,on"]
    back = [*comes_home("20:30"), *pottering("20:31", "21:55"), *bedtime()]
    walk = [*moves("bedroom", "22:59"), *goes_out("23:00")]
    assert Days([*gone, *back, *walk]).times("escalation", "watch.leaving") == ["23:10"]


STOVE_RULE = """say = "The stove is on."
when = "(stove is on and no motion in kitchen) for 20 min"
priority = "high"
escalate = { after = "12 min", to = "carer" }"""


def told_of_stove(*rows):
    rule, _ = load_rule("pot_on", "pot_on.toml", STOVE_RULE, watched())
    return Days([*morning(), "08:02,stove,8", *rows], until="09:00", rules=[rule])


def test_a_stove_that_cannot_be_read_is_not_said_to_be_still_on():
    day = told_of_stove("08:25,hub,done pot_on", "08:26,stove,unknown")
    ring = next(e for e in day.events if e.kind == "escalation" and e.rule == "pot_on")
    assert "may still be on. The hub can no longer read: stove" in said(day, ring)


@pytest.mark.parametrize(
    ("end", "is_off"), [(["08:40,stove,0"], True), (moves("kitchen", "08:40"), False)]
)
def test_an_all_clear_says_that_the_stove_is_off_only_if_it_is(end, is_off):
    day = told_of_stove(*end)
    (over,) = (e for e in day.events if e.kind == "resolved")
    assert ("Now off: stove" in said(day, over)) == is_off
