import pytest

from hub.core.activities import undetectable
from hub.home.model import ACTIVITIES
from tests.house.day import SENSORS, door, edges, flat, held, minutes, moves

TO_BED = moves("bathroom", "00:10", "00:15") + moves("bedroom", "00:15", "00:16")
COOK = moves("kitchen", "18:00", "18:15")
DINNER = COOK + moves("table", "18:15", "18:16")
CLEAR_UP = moves("table", "18:45") + moves("kitchen", "18:45:10", "18:48")
GO_OUT = moves("hall", "08:59:30", "09:00") + door("09:00")
WITH_MAT = flat(mat='kind = "motion", room = "bedroom", role = "bed"')
WITH_CUPBOARDS = flat(
    **dict.fromkeys(("pans", "plates", "larder"), 'kind = "contact", room = "kitchen"')
)


def trip(out, back):
    return moves("bedroom", out) + moves("bathroom", f"{out}:10", back) + moves("bedroom", back)


def get_up(hour):
    washing = moves("bedroom", f"{hour}:00") + moves("bathroom", f"{hour}:00:10", f"{hour}:05")
    return washing + moves("kitchen", f"{hour}:05", f"{hour}:20")


def test_a_night():
    assert edges("sleeping", TO_BED + get_up("07")) == ["00:18", "07:04"]
    assert minutes("I wake up", TO_BED + get_up("07")) == ["07:09"]


@pytest.mark.parametrize("room", ["bedroom", "hall", "kitchen"])
@pytest.mark.parametrize("sensor", [moves, held])
def test_lone_pulses_are_not_waking_up(room, sensor):
    pulses = [row for hour in (3, 4, 5) for row in sensor(room, f"0{hour}:00")]
    assert minutes("sleeping ends or I wake up", TO_BED + pulses + get_up("08")) == [
        "08:04",
        "08:09",
    ]


@pytest.mark.parametrize(("out", "back"), [("03:00", "03:07"), ("05:30", "05:37")])
def test_a_trip_to_the_bathroom_is_not_the_morning(out, back):
    rows = TO_BED + trip(out, back) + get_up("08")
    assert len(edges("sleeping", rows)) == 4
    assert minutes("I wake up", rows) == ["08:09"]


def test_a_short_trip_does_not_even_end_the_sleep():
    assert edges("sleeping", TO_BED + trip("03:00", "03:04") + get_up("08")) == ["00:18", "08:04"]


def test_someone_who_was_already_stirring_is_up_sooner():
    stirring = moves("bedroom", "08:57") + moves("bedroom", "08:59")
    assert edges("sleeping", TO_BED + stirring + get_up("09")) == ["00:18", "09:02"]
    assert edges("sleeping", TO_BED + stirring + trip("09:00", "09:01")) == ["00:18"]


def test_nobody_sleeps_for_ever():
    stirring = moves("bedroom", "06:57") + moves("bedroom", "06:59")
    assert edges("sleeping", TO_BED + stirring + trip("07:00", "07:01")) == ["00:18", "23:01"]
    assert edges("sleeping", TO_BED + trip("07:00", "07:01")) == ["00:18", "23:01"]


def test_at_night_stirring_and_a_short_trip_do_not_end_the_sleep():
    rows = TO_BED + moves("bedroom", "02:57") + moves("bedroom", "02:59")
    assert edges("sleeping", rows + trip("03:00", "03:03") + get_up("08")) == ["00:18", "08:04"]


def test_turning_over_on_a_bed_sensor_is_not_stirring():
    rows = TO_BED + moves("mat", "00:16") + moves("mat", "02:57", "03:00")
    rows += trip("03:00", "03:04") + moves("mat", "03:04:10") + get_up("08")
    assert edges("sleeping", rows, WITH_MAT) == ["00:18", "08:04"]


def test_the_night_is_over_for_someone_who_is_up():
    dressing = moves("bathroom", "07:00", "07:10") + moves("bedroom", "07:10")
    rows = TO_BED + get_up("06") + dressing + moves("kitchen", "07:15", "07:16")
    assert edges("sleeping", rows) == ["00:18", "06:04"]


def test_a_long_trip_at_seven_is_still_the_night_for_a_late_riser():
    rows = TO_BED + moves("mat", "00:16") + trip("07:00", "07:05") + get_up("09")
    assert edges("sleeping", rows, WITH_MAT) == ["00:18", "07:04", "07:09", "09:04"]


def test_undressing_before_the_evening_wash_is_not_sleep():
    rows = moves("bathroom", "22:00", "22:00:30") + moves("bedroom", "22:00:30", "22:01")
    rows += moves("bathroom", "22:06", "22:15") + moves("bedroom", "22:15")
    assert edges("sleeping", rows) == ["22:18"]


def test_going_to_bed_without_a_wash_is_sleep_in_the_end():
    assert edges("sleeping", moves("bedroom", "22:00", "22:01")) == ["22:20"]


@pytest.mark.parametrize(("last", "asleep"), [("mat", "15:01"), ("bedroom", "16:01")])
def test_a_nap_is_believed_sooner_if_the_bed_saw_it_last(last, asleep):
    rows = moves("mat", "14:00") + moves(last, "14:01") + get_up("17")
    assert edges("sleeping", rows, WITH_MAT) == [asleep, "17:04"]


def test_back_in_bed_though_the_bed_sensor_missed_it():
    rows = TO_BED + moves("mat", "00:16") + trip("03:00", "03:05") + get_up("07")
    assert edges("sleeping", rows, WITH_MAT) == ["00:18", "03:04", "03:09", "07:04"]


def test_sitting_on_the_bed_to_dress_is_not_sleep():
    rows = TO_BED + moves("mat", "00:16") + trip("08:00", "08:10") + moves("mat", "08:11")
    rows += moves("bedroom", "08:14") + moves("kitchen", "08:14:10", "08:20")
    assert edges("sleeping", rows, WITH_MAT) == ["00:18", "08:04"]


def test_an_early_riser_wakes_when_the_morning_begins():
    assert minutes("I wake up", TO_BED + get_up("04") + moves("sofa", "04:20", "05:30")) == [
        "05:00"
    ]


def test_a_late_riser_wakes_and_a_nap_is_no_second_morning():
    nap = moves("bedroom", "15:00") + get_up("17")
    assert edges("sleeping", TO_BED + get_up("13") + nap) == ["00:18", "13:04", "16:00", "17:04"]
    assert minutes("I wake up", TO_BED + get_up("13") + nap) == ["13:09"]


def test_rushing_out_is_waking_up_too():
    rows = TO_BED + moves("bedroom", "08:59") + GO_OUT
    assert minutes("I wake up", rows) == ["09:01"]


def test_one_sensor_in_the_bedroom_sees_the_morning():
    home = flat(*(name for name in SENSORS if name != "bedroom"))
    rows = moves("bedroom", "00:15", "00:16") + moves("bedroom", "07:00", "07:15")
    assert minutes("I wake up", rows, home) == ["07:10"]


def test_a_bed_sensor_that_stays_on_all_night():
    rows = [*TO_BED, "00:16,mat,on", "07:00,mat,off", *get_up("07")]
    assert edges("sleeping", rows, WITH_MAT) == ["00:18", "07:04"]


def test_cooking_then_eating_and_washing_up_is_neither():
    rows = DINNER + CLEAR_UP + moves("sofa", "18:48")
    assert edges("meal_preparation", rows) == ["18:03", "18:16"]
    assert edges("eating", rows) == ["18:16", "18:46"]
    assert minutes("dinner ends", rows) == ["18:46"]


@pytest.mark.parametrize("done", ["18:52", "19:00"])
def test_a_long_washing_up_and_then_the_sofa_is_no_second_dinner(done):
    rows = DINNER + moves("table", "18:45") + moves("kitchen", "18:45:10", done)
    assert minutes("dinner ends", rows + moves("sofa", done, "20:00")) == ["18:46"]


def test_the_sofa_is_no_meal_for_someone_who_eats_at_the_table():
    def meal(hour, place):
        cooking = moves("kitchen", f"{hour}:00", f"{hour}:06")
        sitting = moves(place, f"{hour}:06", f"{hour}:20")
        return cooking + sitting + moves("hall", f"{hour}:20", f"{hour}:21")

    for habit, dinners in (("sofa", ["18:08"]), ("table", [])):
        rows = meal("06", habit) + meal("09", habit) + meal("13", habit) + meal("18", "sofa")
        assert minutes("dinner starts", rows) == dinners


def test_a_second_course_is_the_same_meal():
    more = moves("table", "18:30") + moves("kitchen", "18:30:10", "18:33") + moves("table", "18:33")
    assert edges("eating", DINNER + more + CLEAR_UP) == ["18:16", "18:46"]


def test_a_glass_of_water_is_no_meal():
    rows = moves("kitchen", "12:00", "12:01") + moves("table", "12:01", "12:30")
    assert edges("meal_preparation", rows) == edges("eating", rows) == []


def test_a_quick_meal_is_recognised_once_it_is_eaten():
    rows = moves("kitchen", "12:00", "12:02") + moves("table", "12:02")
    assert edges("meal_preparation", rows) == ["12:03", "12:03"]
    assert edges("eating", rows)[0] == "12:03"


def test_with_sensors_on_the_cupboards_cooking_opens_one():
    rows = moves("kitchen", "16:00", "16:07") + moves("hall", "16:07")
    assert edges("meal_preparation", rows, WITH_CUPBOARDS) == []
    rows += door("16:01", "fridge")
    assert edges("meal_preparation", rows, WITH_CUPBOARDS) == ["16:04", "16:09"]


def test_an_overdue_meal_needs_no_cupboard_and_two_make_it_sure_sooner():
    rows = moves("kitchen", "12:00", "12:07") + moves("hall", "12:07")
    assert edges("meal_preparation", rows, WITH_CUPBOARDS) == ["12:04", "12:09"]
    rows += door("12:01", "fridge") + door("12:02", "pans")
    assert edges("meal_preparation", rows, WITH_CUPBOARDS) == ["12:02", "12:09"]


def test_putting_the_leftovers_away_is_no_second_meal():
    rows = DINNER + CLEAR_UP + moves("sofa", "18:48") + moves("kitchen", "19:30", "19:36")
    rows += door("19:31", "fridge") + moves("table", "19:36") + moves("hall", "19:50", "19:51")
    assert edges("eating", rows, WITH_CUPBOARDS) == ["18:16", "18:46"]
    assert edges("eating", rows + door("19:32", "pans"), WITH_CUPBOARDS)[2] == "19:37"


@pytest.mark.parametrize(
    ("back", "served", "place", "dinners"),
    [
        ("18:45", "18:45:40", "table", ["18:47"]),
        ("18:45", "18:46:10", "sofa", ["18:48"]),
        ("18:45", "18:45:10", "table", []),  # Only passing through.
        ("18:45", "18:45:40", "sofa", []),  # Only a look in the oven.
        ("20:00", "20:00:40", "table", []),
    ],
)
def test_a_dish_that_was_left_to_cook_is_fetched_and_eaten(back, served, place, dinners):
    rows = COOK + moves("bathroom", "18:15", "18:20") + moves("hall", "18:20")
    rows += moves("kitchen", back, served) + moves(place, served)
    assert minutes("dinner starts", rows) == dinners
    assert edges("meal_preparation", rows) == ["18:03", "18:17"]


def test_one_battery_sensor_a_room_sees_dinner_on_the_sofa():
    rows = held("kitchen", "18:00", "18:20") + held("sofa", "18:20", "18:21")
    assert edges("eating", rows, flat("table")) == ["18:22", "19:07"]
    assert edges("relaxing", rows, flat("table"))[0] == "19:07"


def test_the_stove_keeps_cooking_going_while_the_cook_waits_elsewhere():
    rows = ["18:00,stove,8", "18:30,stove,0", *moves("kitchen", "17:59", "18:01")]
    rows += moves("sofa", "18:01", "18:29") + moves("kitchen", "18:29", "18:34")
    rows += moves("table", "18:34")
    assert edges("meal_preparation", rows) == ["18:00", "18:35"]
    assert edges("eating", rows)[0] == "18:35"


def test_food_forgotten_in_the_microwave_is_not_eaten():
    rows = ["12:00,microwave,5", "12:03,microwave,0", *moves("kitchen", "11:59:30", "12:00:10")]
    rows += moves("sofa", "12:00:10", "12:30")
    assert edges("meal_preparation", rows) == ["12:00", "12:06"]
    assert edges("eating", rows) == []
    rows += moves("kitchen", "12:30", "12:30:40") + moves("table", "12:30:40")
    assert edges("eating", rows)[0] == "12:32"


def test_eating_in_a_kitchen_with_no_table_sensor():
    rows = ["18:00,stove,8", "18:15,stove,0", *held("kitchen", "18:00", "18:40")]
    assert edges("eating", rows + held("hall", "18:40"), flat("table")) == ["18:22", "18:41"]


def test_the_kitchens_sensor_may_see_its_table_too():
    home = flat(table='kind = "motion", room = "kitchen", role = "table"')
    both = moves("table", "18:16", "18:40") + moves("kitchen", "18:16:01", "18:40")
    rows = DINNER + both + moves("hall", "18:40", "18:41")
    assert edges("eating", rows, home) == ["18:16", "18:41"]
    assert edges("meal_preparation", rows, home) == ["18:03", "18:16"]


def test_relaxing_lasts_through_stillness_and_a_short_errand():
    errand = moves("sofa", "21:00") + moves("kitchen", "21:00:10", "21:01") + moves("sofa", "21:01")
    rows = moves("sofa", "20:00", "20:01") + errand
    rows += moves("sofa", "22:00") + moves("bathroom", "22:00:10", "22:10")
    assert edges("relaxing", rows) == ["20:04", "22:04"]


def test_leaving_and_coming_back():
    rows = GO_OUT + door("12:00") + moves("hall", "12:00:02")
    assert minutes("I leave home", rows) == ["09:01"]
    assert minutes("I arrive home", rows) == ["12:00"]


def test_leaving_with_the_door_open():
    out = [*moves("hall", "08:59:30", "09:00"), "09:00,front_door,open"]
    assert minutes("front_door is open and nobody is home", out) == ["09:10"]
    back = [*moves("hall", "11:00", "11:01"), "11:00:05,front_door,closed"]
    assert minutes("I leave home or I arrive home", out + back) == ["09:10", "11:00"]


def test_a_trip_to_the_bins_with_the_door_open_is_not_leaving():
    rows = [*moves("hall", "08:59:30", "09:00"), "09:00,front_door,open"]
    rows += [*moves("hall", "09:05", "09:06"), "09:05:05,front_door,closed"]
    assert minutes("I leave home or I arrive home", rows) == []


def test_popping_in_for_something_and_out_again():
    rows = [*GO_OUT, "12:00,front_door,open", *moves("hall", "12:00:02", "12:02")]
    rows += ["12:02,front_door,closed"]
    assert minutes("I leave home", rows) == ["09:01", "12:03"]


def test_a_sensors_hold_is_not_presence():
    rows = held("hall", "09:00") + door("09:00:05")
    assert minutes("nobody is home", rows) == ["09:03"]
    assert minutes("nobody is home", rows + held("kitchen", "09:03")) == []


def test_motion_that_outlasts_the_hold_is_presence():
    assert minutes("I leave home", held("hall", "09:00", "09:10") + door("09:00:05")) == []


def test_someone_who_never_left_does_not_arrive():
    rows = GO_OUT + moves("sofa", "09:05")
    assert minutes("I arrive home", rows) == []
    assert minutes("someone is home", rows) == ["08:59", "09:05"]


def test_a_lone_pulse_does_not_fill_an_empty_house_but_a_back_door_does():
    rows = GO_OUT + moves("bedroom", "11:00") + moves("kitchen", "15:00", "15:01")
    assert minutes("I arrive home", rows) == ["15:00"]


@pytest.mark.parametrize(
    "blindness",
    [["09:00:20,hall,unknown"], ["09:00:20,hub,stop", "10:00,hub,start"]],
)
def test_stillness_that_was_not_seen_is_not_leaving(blindness):
    assert minutes("I leave home", GO_OUT + blindness) == []


def test_a_door_alone_does_not_say_that_everyone_left():
    assert minutes("I leave home", door("09:00")) == []


def test_neither_the_garden_nor_a_kettle_that_reheats_is_someone_home():
    home = flat(cat='kind = "motion", room = "back_garden"')
    rows = [*GO_OUT, *moves("cat", "11:00", "11:10"), "12:00,kettle,9", "12:01,kettle,0"]
    assert minutes("someone is home", rows, home) == ["08:59"]


def test_a_restart_changes_nothing_and_a_long_one_ends_the_meal():
    rows = DINNER + CLEAR_UP
    assert edges("eating", [*rows, "18:20,hub,stop", "18:25,hub,start"]) == ["18:16", "18:46"]
    assert edges("eating", [*rows, "18:20,hub,stop", "19:00,hub,start"]) == ["18:16", "19:00"]


def test_sleep_outlasts_an_hours_power_cut():
    rows = [*TO_BED, "06:00,hub,stop", "06:59,hub,start", *get_up("07")]
    assert minutes("I wake up", rows) == ["07:09"]


def test_each_missing_sensor_is_named():
    assert undetectable(flat()) == {}
    assert set(undetectable(flat(*SENSORS))) == set(ACTIVITIES)
    assert undetectable(flat(*SENSORS, settings='activities = "bus"')) == {}
    assert undetectable(flat("bedroom")) == {"sleeping": 'a motion sensor with room = "bedroom"'}
    assert undetectable(flat("front_door")) == dict.fromkeys(
        ("entering_home", "leaving_home"), 'a contact sensor with role = "entrance"'
    )


def test_a_room_is_known_by_a_word_of_its_name():
    assert undetectable(flat(bedroom='kind = "motion", room = "main_bedroom"')) == {}
