import pytest

from hub.core.activities.coverage import abilities, undetectable
from hub.home.model import ACTIVITIES
from hub.language.wording import Wording
from tests.core.day import SENSORS, door, edges, flat, held, minutes, moves

COOK = moves("kitchen", "18:00", "18:15")
DINNER = COOK + moves("table", "18:15", "18:16")
CLEAR_UP = moves("table", "18:45") + moves("kitchen", "18:45:10", "18:48")
GO_OUT = moves("hall", "08:59:30", "09:00") + door("09:00")
WITH_CUPBOARDS = flat(
    **dict.fromkeys(("pans", "plates", "larder"), 'kind = "contact", room = "kitchen"')
)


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
    assert edges("meal_preparation", rows, WITH_CUPBOARDS) == ["12:06", "12:09"]
    rows += door("12:01", "fridge") + door("12:02", "pans")
    assert edges("meal_preparation", rows, WITH_CUPBOARDS) == ["12:02", "12:09"]


def test_putting_the_leftovers_away_is_no_second_meal():
    rows = DINNER + CLEAR_UP + moves("sofa", "18:48") + moves("kitchen", "19:30", "19:36")
    rows += door("19:31", "fridge") + moves("table", "19:36") + moves("hall", "19:50", "19:51")
    assert edges("eating", rows, WITH_CUPBOARDS) == ["18:16", "18:46"]
    assert edges("eating", rows + door("19:32", "pans"), WITH_CUPBOARDS)[2] == "19:37"


def tidying(start, end):
    return moves("kitchen", start, end) + moves("hall", end)


@pytest.mark.parametrize(
    ("start", "end", "cooking"),
    [
        ("20:30", "20:40", []),  # It is still dinner time, but dinner is over.
        ("22:10", "22:20", []),
        ("22:10", "22:35", ["22:30", "22:37"]),  # Too long for chores.
        ("23:00", "23:10", ["23:04", "23:12"]),  # Hungry again.
    ],
)
def test_work_in_the_kitchen_after_dinner_is_chores(start, end, cooking):
    assert edges("meal_preparation", DINNER + CLEAR_UP + tidying(start, end))[2:] == cooking


def test_a_snack_does_not_stand_for_dinner():
    snack = tidying("17:00", "17:05") + moves("table", "17:05:10") + tidying("17:15", "17:15:10")
    assert edges("meal_preparation", snack + DINNER)[2:] == ["18:04", "18:16"]


def test_a_late_lunch_does_not_stand_for_dinner():
    lunch = tidying("14:20", "14:30") + moves("table", "14:30:10") + tidying("15:00", "15:00:10")
    assert edges("meal_preparation", lunch + DINNER)[2:] == ["18:03", "18:16"]


def test_a_dinner_long_ago_does_not_stand_for_this_one():
    early = tidying("17:00", "17:05") + moves("table", "17:05:10") + tidying("17:30", "17:30:10")
    drink = ["19:00,microwave,5", "19:01,microwave,0"]
    rows = early + drink + tidying("21:30", "21:40")
    assert edges("meal_preparation", rows)[4:] == ["21:33", "21:42"]


def test_chores_that_run_into_a_mealtime_are_cooking():
    lunch = tidying("14:00", "14:10") + moves("table", "14:10:10") + moves("hall", "14:40")
    rows = lunch + tidying("16:50", "17:10")
    assert edges("meal_preparation", rows)[2:] == ["17:00", "17:12"]


def test_the_stove_or_the_table_shows_a_meal_among_the_chores():
    rows = DINNER + CLEAR_UP + moves("kitchen", "22:10", "22:20")
    assert edges("meal_preparation", [*rows, "22:11,stove,8", "22:18,stove,0"])[2] == "22:11"
    assert edges("eating", rows + moves("table", "22:20"))[2] == "22:21"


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
    assert edges("eating", rows, flat("table")) == ["18:22", "18:47"]
    assert edges("relaxing", rows, flat("table"))[0] == "18:47"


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


def told(home, language="en"):
    return [Wording(language).say(sentence) for sentence in abilities(home) if sentence]


def test_a_home_is_told_what_it_can_notice_and_which_sensor_would_help_most():
    assert told(flat()) == ["I can notice meals, sleep, outings and resting in the living room."]
    assert told(flat("table", "bedroom")) == [
        "I can notice outings and resting in the living room.",
        "I can only roughly notice meals.",
        "I cannot notice sleep.",
        "The one sensor that would help most is a mat or a presence sensor for the bed, for sleep.",
    ]
    assert told(flat("table", "bedroom"), "ja")[2] == "睡眠はわかりません。"
    assert told(flat(settings='activities = "bus"')) == []


@pytest.mark.parametrize(
    ("home", "best"),
    [
        (flat(*SENSORS), "a motion sensor in the kitchen"),
        (flat("front_door", "table"), "a contact on the front door"),
        (flat("kitchen"), "a motion sensor in the kitchen"),
        (flat("table"), "a motion sensor at the dining table"),
        (flat("bathroom"), "a mat or a presence sensor for the bed"),
        (flat("hall"), "just inside the front door"),
        (flat("fridge", settings="pets = true"), "a contact on the fridge door"),
        (flat(settings="pets = true"), "for the bed"),
    ],
)
def test_what_is_needed_comes_before_what_would_be_nice(home, best):
    assert best in told(home)[-1]
    assert len(told(home, "ja")) == len(told(home))
