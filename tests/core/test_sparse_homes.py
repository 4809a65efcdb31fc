"""Homes with few sensors, mats or pets, and the room that someone is in."""

import pytest

from hub.core.activities.recogniser import Recogniser
from hub.home.times import read_clock
from tests.core.day import door, edges, flat, minutes, moves

MATS = {
    "mat": 'kind = "motion", room = "bedroom", role = "bed"',
    "seat": 'kind = "motion", room = "living_room", role = "seat"',
}
CONTACTS = {
    "larder": 'kind = "contact", room = "kitchen"',
    "flush": 'kind = "contact", room = "bathroom"',
}
# `kitchen` and `bedroom` stand for sensors that see only the doorway.
SPARSE = flat("hall", "table", "sofa", "bathroom", **MATS, **CONTACTS)
WITH_PETS = flat(settings="pets = true", **MATS, **CONTACTS)
MEAL_ENDS = "breakfast ends or lunch ends or dinner ends"
NIGHT = ["00:30,mat,on", "07:00,mat,off"]
GO_OUT = moves("kitchen", "08:58") + door("09:00")


def sits(start, end):
    return [f"{start},seat,on", f"{end},seat,off"]


def cooks(hour, start, end):
    opened = door(f"{hour}:{start}:10", "fridge") + door(f"{hour}:{start}:40", "larder")
    return moves("kitchen", f"{hour}:{start}") + opened + moves("kitchen", f"{hour}:{end}")


def test_a_meal_that_no_seat_sees_is_still_a_meal():
    rows = cooks("18", "00", "08") + door("18:09", "flush")
    assert minutes("dinner ends", rows, SPARSE) == ["18:22"]


def test_a_meal_out_of_sight_ends_though_nothing_sees_them_get_up():
    assert minutes("dinner ends", cooks("18", "00", "08"), SPARSE) == ["18:33"]


def test_another_helping_is_no_second_dinner():
    rows = moves("kitchen", "18:00", "18:15") + moves("table", "18:15", "18:24")
    rows += moves("sofa", "18:24", "18:40") + moves("kitchen", "18:40", "18:43")
    rows += moves("table", "18:43:10", "18:55") + moves("sofa", "18:55")
    assert len(edges("eating", rows)) == 4
    assert minutes("dinner starts or dinner ends", rows) == ["18:16", "18:25"]


def test_a_meal_that_is_carried_to_the_sofa_ends_there():
    assert edges("eating", cooks("18", "00", "08") + sits("18:09", "21:00"), SPARSE) == [
        "18:11",
        "18:36",
    ]


def test_neither_the_washing_up_nor_a_later_snack_is_a_second_dinner():
    rows = cooks("18", "00", "05") + moves("kitchen", "18:10") + sits("18:11", "18:50")
    rows += cooks("18", "51", "58") + sits("18:59", "21:00")
    rows += cooks("21", "01", "05") + sits("21:06", "23:00")
    assert minutes("dinner ends", rows, SPARSE) == ["18:38"]


def test_a_drink_from_the_fridge_is_no_meal_and_a_snack_does_not_stand_for_dinner():
    drink = door("17:10", "fridge") + sits("17:10:30", "17:30")
    assert minutes(MEAL_ENDS, drink, SPARSE) == []
    snack = cooks("17", "31", "33") + sits("17:34", "18:29")
    dinner = cooks("18", "30", "35") + moves("kitchen", "18:35", "18:50") + sits("18:51", "22:00")
    assert minutes("dinner ends", drink + snack + dinner, SPARSE) == ["18:01", "19:18"]


def test_warming_a_drink_after_breakfast_is_no_second_breakfast():
    rows = cooks("08", "00", "03") + sits("08:04", "08:40") + moves("kitchen", "08:40:10")
    rows += ["08:41,microwave,5", "08:42,microwave,0", *moves("kitchen", "08:42:20")]
    assert minutes("breakfast ends", rows + sits("08:43", "11:00"), SPARSE) == ["08:31"]


def test_passing_the_kitchen_door_twice_is_no_meal():
    rows = moves("kitchen", "12:00") + moves("kitchen", "12:30") + sits("12:30:10", "14:00")
    assert minutes(MEAL_ENDS, rows, SPARSE) == []


def test_a_meal_that_is_begun_as_its_mealtime_closes_is_that_meal():
    assert minutes("lunch ends", cooks("14", "52", "58") + sits("15:05", "17:00"), SPARSE) == [
        "15:06"
    ]


def test_breakfast_and_straight_out_is_breakfast():
    assert minutes("breakfast ends", cooks("08", "00", "10") + door("08:11"), SPARSE) == ["08:14"]


SHOPPING = [*GO_OUT, *door("17:30"), *cooks("17", "31", "34"), *cooks("17", "35", "37")]


@pytest.mark.parametrize("then", [[], sits("17:38", "19:00"), door("17:38")])
def test_putting_the_shopping_away_is_no_meal(then):
    assert minutes(MEAL_ENDS, SHOPPING + then, SPARSE) == []


def test_the_dinner_after_the_shopping_is_dinner():
    rows = SHOPPING + sits("17:38", "18:29") + cooks("18", "30", "35") + sits("18:36", "22:00")
    assert minutes(MEAL_ENDS, rows, SPARSE) == ["19:03"]


@pytest.mark.parametrize(
    "more", [["17:35,microwave,5", "17:36,microwave,0"], moves("kitchen", "17:37", "17:45")]
)
def test_heat_or_long_work_on_coming_home_is_a_meal(more):
    assert len(minutes("dinner ends", SHOPPING + more + sits("17:46", "19:00"), SPARSE)) == 1


def test_taking_the_bins_out_is_no_shopping():
    rows = moves("kitchen", "17:23") + door("17:24") + SHOPPING[len(GO_OUT) :]
    assert minutes("I arrive home or dinner ends", rows, SPARSE) == ["17:30", "18:02"]


def test_a_table_that_is_never_used_is_not_waited_for():
    rows = []
    for hour in ("06", "09", "12", "18"):
        rows += moves("kitchen", f"{hour}:00", f"{hour}:10") + moves("hall", f"{hour}:10")
    assert minutes(MEAL_ENDS, rows) == ["18:24"]


def test_the_door_alone_tells_an_arrival():
    rows = GO_OUT + door("12:00") + sits("12:20", "13:00")
    assert minutes("I leave home or I arrive home", rows, SPARSE) == ["09:03", "12:00"]


def test_answering_the_door_is_not_leaving():
    rows = sits("08:00", "08:59") + door("09:00") + sits("09:02:30", "12:00")
    assert minutes("I leave home or I arrive home", rows, SPARSE) == []


@pytest.mark.parametrize("mat", MATS)
def test_nobody_has_left_while_a_mat_is_occupied(mat):
    rows = [f"01:00,{mat},on", *door("06:00"), f"07:00,{mat},off"]
    assert minutes("I leave home", rows, SPARSE) == []


def test_an_empty_mat_is_getting_up_though_nothing_else_sees_it():
    assert edges("sleeping", NIGHT, SPARSE) == ["00:40", "07:10"]
    assert minutes("I wake up", NIGHT, SPARSE) == ["07:20"]
    assert minutes("I wake up", [*NIGHT, "07:12,mat,on", "08:00,mat,off"], SPARSE) == ["08:28"]


def test_an_early_night_on_a_mat_is_going_to_bed():
    assert minutes("I go to bed", ["19:30,mat,on"], SPARSE) == ["19:50"]


def test_the_bedroom_door_is_not_bed_while_the_mat_is_empty():
    rows = NIGHT + sits("07:05", "21:59") + moves("bedroom", "22:00") + sits("22:40", "23:50")
    assert edges("sleeping", rows, SPARSE) == ["00:40", "07:07"]


def test_a_mat_that_has_failed_empty_only_delays_sleep():
    rows = NIGHT + sits("07:05", "19:00") + moves("bedroom", "20:00")
    assert edges("sleeping", rows, SPARSE)[2:] == ["22:00"]


def test_a_pet_neither_comes_home_nor_cooks():
    prowl = moves("kitchen", "12:00", "12:30") + moves("table", "12:30", "12:40")
    assert minutes("I arrive home or lunch starts", GO_OUT + prowl) == ["12:00", "12:31"]
    assert minutes("I arrive home", GO_OUT + prowl + door("15:00"), WITH_PETS) == ["15:00"]
    assert minutes("lunch starts", prowl, WITH_PETS) == []
    assert minutes("lunch starts", prowl + door("12:01", "fridge"), WITH_PETS) == ["12:31"]


def test_with_pets_a_hand_still_shows_that_someone_is_home():
    rows = GO_OUT + door("12:00", "fridge")
    assert minutes("someone is home", rows, WITH_PETS) == ["08:58", "12:00"]


@pytest.mark.parametrize(
    "rows",
    [
        door("09:00"),  # The hub had seen nobody yet.
        [*moves("sofa", "07:00"), "07:10,hub,stop", "08:30,hub,start", *door("09:00")],
        ["07:00,mat,on", *door("09:00"), "12:00,mat,off"],  # The cat lay on the bed.
        GO_OUT + door("12:00", "larder"),
    ],
)
def test_with_pets_nobody_arrives_but_by_the_outside_door(rows):
    rows = rows + moves("kitchen", "12:00", "12:10") + door("15:00") + moves("hall", "15:00:10")
    assert minutes("I arrive home", rows, WITH_PETS) == ["15:00"]


def test_with_pets_a_lie_in_on_the_mat_is_not_ended_by_motion():
    rows = ["00:30,mat,on", *moves("kitchen", "09:00", "09:30"), "10:00,mat,off"]
    assert edges("sleeping", rows, WITH_PETS) == ["00:40", "10:10"]
    assert edges("sleeping", rows, flat(**MATS))[:2] == ["00:40", "09:04"]


def room_at(clock, rows, home):
    """The room at a time of day, after these rows."""
    recogniser = Recogniser(home, {})
    recogniser.step(0, 0, [(name, False) for name in recogniser.reads])
    split = [row.split(",") for row in rows]
    for second, name, word in sorted((read_clock(at), name, word) for at, name, word in split):
        value = None if word == "unknown" else word in ("on", "open")
        if second <= read_clock(clock):
            recogniser.step(second, second, [(name, value)])
    recogniser.step(read_clock(clock), read_clock(clock), [])
    return recogniser.room


@pytest.mark.parametrize(
    ("clock", "rows", "room"),
    [
        ("09:00", [], None),
        ("10:00", moves("sofa", "09:00", "09:30") + moves("bathroom", "10:00"), "bathroom"),
        ("23:00", moves("bathroom", "10:00"), "bathroom"),
        ("23:00", moves("sofa", "10:00"), "living_room"),
        ("10:00", moves("sofa", "09:00") + door("10:00", "fridge"), "kitchen"),
        ("10:00", [*moves("sofa", "09:00"), "09:30,sofa,unknown"], None),
        ("10:00", GO_OUT, None),
        ("10:00", GO_OUT + moves("sofa", "10:00"), None),
        ("10:00", GO_OUT + door("10:00"), "hall"),
        ("10:02", ["09:00,sofa,on", *moves("bathroom", "10:00")], "living_room"),
    ],
)
def test_someone_is_where_they_were_last_seen(clock, rows, room):
    assert room_at(clock, rows, flat()) == room


def test_a_stray_pulse_at_bedtime_moves_the_room_in_case_it_was_a_fall():
    assert room_at("23:30", moves("bedroom", "22:30") + moves("hall", "22:35"), flat()) == "hall"


def test_motion_that_the_bedroom_did_not_announce_moves_the_room_unless_there_are_pets():
    rows = moves("bedroom", "00:15") + moves("bathroom", "03:00")
    assert room_at("03:30", rows, flat()) == "bathroom"
    assert room_at("03:30", rows, WITH_PETS) == "bedroom"
