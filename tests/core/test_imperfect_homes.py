"""Homes with contacts alone, faulty mats or doors, a cat, or a visitor."""

import pytest

from hub.core.activities.coverage import abilities, undetectable
from hub.language.wording import Wording
from tests.core.day import SENSORS, bursts, door, edges, flat, minutes, moves

MATS = {
    "mat": 'kind = "motion", room = "bedroom", role = "bed"',
    "seat": 'kind = "motion", room = "living_room", role = "seat"',
}
WITH_MATS = flat("hall", "table", "sofa", "bedroom", **MATS)
NOT_CONTACTS = [name for name in SENSORS if name not in ("front_door", "fridge")]
CONTACTS = flat(
    *NOT_CONTACTS,
    flush='kind = "contact", room = "bathroom"',
    bedroom_door='kind = "contact", room = "bedroom"',
)
WITH_CAT = flat(settings="pets = true")
WITH_VISITORS = flat(settings='flags = ["visitor"]')
COMES_OR_GOES = "I leave home or I arrive home"
GO_OUT = moves("hall", "08:59:30", "09:00") + door("09:00")


def on(name, start, end):
    return [f"{start},{name},on", f"{end},{name},off"]


def told(home):
    return [Wording("en").say(sentence) for sentence in abilities(home) if sentence]


def test_contacts_alone_show_an_outing():
    rows = door("08:50", "fridge") + door("09:00") + door("12:00") + door("12:20", "flush")
    assert minutes(COMES_OR_GOES, rows, CONTACTS) == ["09:03", "12:00"]


def test_with_contacts_alone_someone_seen_without_the_door_never_left():
    rows = door("08:50", "fridge") + door("09:00") + door("11:00", "flush")
    assert minutes("I arrive home", rows, CONTACTS) == []
    assert edges("still_home", rows, CONTACTS) == ["11:00"]


def test_a_door_and_a_fridge_are_too_little_to_say_that_the_house_is_empty():
    home = flat(*NOT_CONTACTS)
    assert {"leaving_home", "sleeping"} <= set(undetectable(home))
    assert minutes("I leave home", door("08:50", "fridge") + door("09:00"), home) == []


def test_contacts_alone_show_a_night():
    rows = door("00:10", "flush") + door("00:12", "bedroom_door")
    rows += door("08:30", "bedroom_door") + door("08:31", "flush")
    assert edges("sleeping", rows, CONTACTS) == ["00:15", "08:34"]
    assert minutes("I wake up", rows, CONTACTS) == ["08:44"]


def test_with_contacts_alone_a_trip_at_dawn_is_not_the_morning():
    rows = door("00:12", "bedroom_door") + door("05:30", "bedroom_door") + door("05:31", "flush")
    assert minutes("I wake up", rows + door("08:00", "fridge"), CONTACTS) == ["08:01"]


def test_the_bathroom_and_then_the_bedroom_door_is_an_early_night():
    bed = door("19:32", "bedroom_door")
    assert minutes("I go to bed", door("19:30", "flush") + bed, CONTACTS) == ["19:52"]
    assert minutes("I go to bed", door("19:30", "fridge") + bed, CONTACTS) == ["20:32"]


def test_shutting_the_bedroom_door_counts_as_using_it():
    rows = ["22:00,bedroom_door,open", *door("22:05", "flush"), "22:30,bedroom_door,closed"]
    assert minutes("I go to bed", rows, CONTACTS) == ["22:40"]


@pytest.mark.parametrize("mat", MATS)
def test_a_mat_that_pulses_by_itself_fills_no_house(mat):
    rows = on(mat, "07:00", "08:00") + moves("kitchen", "08:58") + door("09:00")
    rows += moves(mat, "09:01") + moves(mat, "11:00", "11:02") + door("15:00")
    assert minutes(COMES_OR_GOES, rows, WITH_MATS) == ["09:03", "15:00"]


NIGHT_ON_MAT = (
    on("mat", "00:30", "07:00") + on("seat", "07:02", "13:00") + on("seat", "14:00", "21:00")
)


def test_a_pulse_of_the_bed_is_nobody_while_the_seat_is_occupied():
    rows = [*NIGHT_ON_MAT, "21:05,seat,on", *moves("mat", "22:00")]
    assert minutes("someone is in bedroom", rows, WITH_MATS) == ["00:30"]


def test_a_mat_that_only_flickers_under_a_restless_sleeper_is_still_bed():
    pulses = [row for minute in range(0, 60, 5) for row in moves("mat", f"22:{minute:02}")]
    assert minutes("I go to bed", NIGHT_ON_MAT + pulses, WITH_MATS) == ["00:40", "22:20"]


def test_a_mat_that_drops_out_under_a_sleeper_is_soon_not_believed():
    rows = on("mat", "00:30", "01:30") + on("mat", "01:55", "06:00") + on("mat", "06:30", "08:00")
    assert minutes("I wake up", rows + moves("kitchen", "08:02", "08:20"), WITH_MATS) == ["08:09"]


def test_the_morning_is_noticed_though_the_mat_gave_up_in_the_night():
    rows = on("mat", "00:10", "01:00") + moves("kitchen", "08:00", "08:20")
    assert minutes("I wake up", rows, WITH_MATS) == ["08:05"]


def test_a_sensor_that_chatters_all_day_no_longer_keeps_someone_at_home():
    rows = bursts("bathroom", "01:00", "20:00", on_s=3, every_s=120)
    rows += moves("kitchen", "14:58") + door("15:00")
    assert minutes("I leave home", rows, WITH_MATS) == ["15:03"]


def test_a_door_that_loses_its_closings_still_shows_leaving_and_arriving():
    lost = []
    for hour in ("05", "07"):
        lost += moves("kitchen", f"{hour}:00", f"{hour}:50")
        lost += [f"{hour}:05,front_door,open", f"{hour}:40,front_door,closed"]
    out = [*moves("kitchen", "08:58"), "09:00,front_door,open", "12:00,front_door,closed"]
    assert minutes(COMES_OR_GOES, out, WITH_MATS) == ["09:10"]
    assert minutes(COMES_OR_GOES, lost + out, WITH_MATS) == ["09:03", "12:00"]


def test_coming_home_from_an_outing_that_the_door_missed_is_not_leaving():
    rows = on("seat", "08:00", "08:59") + door("12:00") + on("seat", "12:20", "13:00")
    assert minutes(COMES_OR_GOES, rows, WITH_MATS) == ["12:00"]


def test_someone_who_sat_where_no_sensor_sees_may_still_leave():
    rows = moves("kitchen", "08:00") + door("09:00")
    assert minutes(COMES_OR_GOES, rows, flat("sofa", "hall")) == ["09:03"]


def test_going_out_in_the_night_is_leaving_though_nothing_saw_them_get_up():
    rows = moves("bedroom", "00:15") + door("03:00")
    assert minutes(COMES_OR_GOES, rows, flat("hall")) == ["03:03"]


TO_BED = moves("bathroom", "00:10", "00:15") + moves("bedroom", "00:15", "00:17")


def cat_walks(hour, *rooms):
    return [row for step, room in enumerate(rooms) for row in moves(room, f"{hour}:0{step}")]


def test_a_cat_that_leaves_the_bedroom_takes_nobody_along():
    rows = TO_BED + cat_walks("03", "bedroom", "hall", "kitchen")
    rows += cat_walks("06", "bedroom", "sofa")
    rows += moves("bedroom", "08:00") + moves("kitchen", "08:01", "08:20")
    assert edges("sleeping", rows, WITH_CAT) == ["00:18", "08:05"]
    assert minutes("I wake up", rows, WITH_CAT) == ["08:10"]


def test_a_cat_that_sets_off_just_as_they_lie_down_does_not_put_off_bedtime():
    rows = TO_BED + moves("hall", "00:17:10") + moves("kitchen", "00:17:40")
    assert edges("sleeping", rows, WITH_CAT)[0] == "00:20"


def test_a_cat_that_walks_into_the_bedroom_puts_nobody_to_bed():
    rows = moves("sofa", "21:00", "21:30") + cat_walks("22", "kitchen", "hall", "bedroom")
    assert minutes("I go to bed", rows, WITH_CAT) == []


def test_with_a_cat_a_short_walk_from_the_sofa_to_bed_is_still_bedtime():
    rows = moves("sofa", "21:00", "21:30") + moves("sofa", "22:00")
    assert minutes("I go to bed", rows + moves("bedroom", "22:01", "22:03"), WITH_CAT) == ["22:12"]


def test_with_a_cat_a_hand_shows_at_once_who_got_up():
    rows = TO_BED + cat_walks("06", "bedroom", "kitchen") + door("06:02", "fridge")
    assert edges("sleeping", rows, WITH_CAT) == ["00:18", "06:04"]


def test_with_a_cat_the_room_of_a_possible_fall_is_still_shown():
    rows = TO_BED + cat_walks("03", "bedroom", "bathroom")
    assert minutes("someone is in bathroom for 30 min", rows, WITH_CAT) == ["03:31"]


@pytest.mark.parametrize(("home", "why"), [(WITH_CAT, "a pet"), (CONTACTS, "no motion sensor")])
def test_where_sleep_is_a_guess_the_home_is_told_why_and_what_would_help(home, why):
    *_, doubt, best = told(home)
    assert why in doubt
    assert "for the bed" in best


def test_lone_pulses_ever_since_the_door_show_that_somebody_else_left():
    rows = GO_OUT + moves("sofa", "09:25") + moves("sofa", "10:10")
    assert edges("still_home", rows) == ["10:10"]
    assert minutes("someone is home", rows) == ["08:59", "10:10"]
    assert minutes("I arrive home", rows) == []


def test_two_lone_pulses_later_on_are_nobody_and_three_are_an_arrival():
    rows = GO_OUT + moves("sofa", "13:00") + moves("sofa", "13:30")
    assert minutes("I arrive home", rows) == []
    assert minutes("I arrive home", rows + moves("sofa", "14:00")) == ["14:00"]


def test_during_a_visit_the_door_is_leaving_only_after_an_hour_of_stillness():
    rows = ["08:00,visitor,on", *GO_OUT, "09:05,visitor,off"]
    assert minutes("I leave home", rows, WITH_VISITORS) == ["10:00"]
    assert minutes("I leave home", rows + moves("sofa", "09:50"), WITH_VISITORS) == []


def test_where_sitting_is_not_seen_a_visitors_door_is_never_leaving():
    home = flat("sofa", settings='flags = ["visitor"]')
    assert minutes("I leave home", ["08:00,visitor,on", *GO_OUT], home) == []


def test_meals_with_a_visitor_teach_no_habit():
    def meal(hour, place):
        rows = moves("kitchen", f"{hour}:00", f"{hour}:06") + moves("hall", f"{hour}:20")
        return rows + moves(place, f"{hour}:06", f"{hour}:20")

    rows = meal("06", "table") + meal("09", "table") + meal("13", "table") + meal("18", "sofa")
    assert minutes("dinner starts", rows, WITH_VISITORS) == []
    visit = ["05:00,visitor,on", "15:00,visitor,off"]
    assert minutes("dinner starts", rows + visit, WITH_VISITORS) == ["18:08"]
