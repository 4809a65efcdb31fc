"""What the hub could not see is no sign of life, and a collapse is told through any mixture."""

import random
from itertools import combinations

import pytest

from hub.home.times import clock_text, instant, read_clock
from hub.language import Wording
from tests.core.day import DAY, door, held, moves
from tests.core.watched_flat import MAT, Days, comes_home, goes_out, morning, watched

ROOMS = ("sofa", "kitchen", "bathroom", "hall", "bedroom")
CAT = "pets = true"


def at(second):
    return clock_text(second)


def last_sign(days):
    """The second of the first day at which the last sign of life was."""
    return days.player.engine.view().last_seen_at.timestamp() - instant(DAY, 0, days.home.timezone)


@pytest.mark.parametrize("seed", range(60))
def test_with_nobody_moving_after_a_cut_the_last_sign_is_never_later_than_the_cut(seed):
    chance = random.Random(seed)
    home = watched(settings=chance.choice(["", "", CAT]), mat=MAT)
    rows, second = [*morning(), *door("08:30", "fridge"), "00:00,mat,off"], read_clock("09:00")
    for _ in range(chance.randrange(1, 6)):
        name = chance.choice([*ROOMS, "mat", "fridge", "front_door"])
        on, off = ("open", "closed") if name in ("fridge", "front_door") else ("on", "off")
        began, second = second, second + chance.choice([5, 60, 400, 1500])
        rows += [f"{at(began)},{name},{on}", f"{at(second)},{name},{off}"]
        second += 1
    cut = chance.randrange(began + 1, second - 1)
    back = cut + chance.choice([20, 150, 900, 6 * 3600])
    rows.pop()  # The last sensor is still on, and is found to be off at or after the return.
    is_trusted = name not in ROOMS and back - cut <= 300
    late_s = chance.choice([5, 100] if is_trusted else [5, 100, 3000])
    if seed % 3:
        found_at = chance.choice([back - 1, back + late_s])
        rows += [f"{at(cut)},hub,stop", f"{at(back)},hub,start", f"{at(found_at)},{name},{off}"]
    else:
        rows += [f"{at(cut)},{name},unknown", f"{at(back)},{name},{off}"]
    assert last_sign(Days(rows, home=home)) <= cut


def test_after_a_cut_in_the_midst_of_a_movement_the_carers_hear_that_nobody_was_seen():
    rows = [*morning(), *moves("sofa", "09:00", "09:01"), "09:02,sofa,on", "09:03,hub,stop"]
    days = Days([*rows, "09:04,sofa,off", "22:00,hub,start"])
    assert "living room, at 09:02" in told(days)[0]


def told(days):
    return [Wording(days.home, "carer").say(notice.text) for notice in days.notices("not_seen")]


def escorted_home():
    """She is brought home while a visitor is expected, and her escort leaves at 10:20."""
    away = [*morning(), *goes_out("08:10"), "08:20,away,on", "09:00,visitor,on"]
    return [*away, *comes_home("10:00"), *door("10:10", "fridge"), *goes_out("10:20")]


def walk(start, *rooms, each_min):
    second = read_clock(start)
    return [
        row
        for n, room in enumerate(rooms)
        for row in moves(room, at(second + n * each_min * 60), at(second + (n + 1) * each_min * 60))
    ]


def cat_walks(*hours):
    return [row for hour in hours for row in walk(f"{hour}:10", "kitchen", "bedroom", each_min=1)]


@pytest.mark.parametrize(
    "movement",
    [
        walk("10:25", "sofa", "hall", "bathroom", each_min=4),
        [*held("sofa", "10:25", "10:29"), *held("bathroom", "10:30", "10:36")],
    ],
)
def test_with_a_cat_steady_movement_after_the_door_is_someone_who_stayed(movement):
    days = Days([*escorted_home(), *movement, *cat_walks(11, 13)], home=watched(settings=CAT))
    assert "13:40" < days.alarmed[0] < "13:50" and "bathroom at 10:3" in days.alarm
    assert told(days) == []


def test_where_it_may_be_the_cat_the_carers_get_a_calm_message():
    days = Days([*escorted_home(), *cat_walks(11, 13, 15)], home=watched(settings=CAT))
    leaving, text = told(days)
    assert "seems to have left" in leaving
    assert days.alarmed == [] and "was used at 10:20" in text and "kitchen, at 11:10" in text


def test_that_message_is_repeated_three_times_if_nobody_was_expected():
    rows = [row for row in [*escorted_home(), *cat_walks(11, 13, 15)] if "visitor" not in row]
    days = Days(rows, *[cat_walks(5)] * 4, home=watched(settings=CAT), judged=5)
    times = [notice.at for notice in days.notices("not_seen")]
    assert [at.hour for at in times] == [10, 11, 14, 8, 8]  # The first is of the leaving.
    assert "bedroom, at 13:11" in told(days)[2] and "at 05:1" in told(days)[4]


def test_a_visitor_who_is_seen_to_leave_a_house_with_no_pet_is_one_calm_message():
    days = Days(escorted_home())
    [text] = told(days)
    assert days.alarmed == [] and "seems to have left" in text


TROUBLES = {
    "cat": cat_walks(11, 12, 14, 17, 20),
    "outage while she moves": ["10:22,hub,stop", "13:00,hub,start"],
    "outage as she comes": ["09:50,hub,stop", "10:15,hub,start"],
    "outage later": ["10:50,hub,stop", "15:00,hub,start"],
    "dead bathroom": ["09:30,bathroom,unknown"],
    "stuck sofa": ["08:30,sofa,on"],
    "stuck hall": ["08:30,hall,on"],
    "dead door": ["09:30,front_door,unknown"],
    "slow": [],
}


@pytest.mark.parametrize("troubles", list(combinations(TROUBLES, 2)), ids=" and ".join)
def test_a_collapse_after_the_escort_has_left_is_told(troubles):
    start = "11:40" if "slow" in troubles else "10:25"
    rows = [*escorted_home(), *walk(start, "sofa", "hall", "bathroom", each_min=4)]
    for trouble in troubles:
        if trouble.startswith(("dead", "stuck")):
            since, name, _ = TROUBLES[trouble][0].split(",")
            rows = [row for row in rows if f",{name}," not in row or row < since]
    rows += [row for trouble in troubles for row in TROUBLES[trouble]]
    days = Days(rows, home=watched(settings=CAT if "cat" in troubles else ""))
    assert days.alarmed or told(days)


def test_with_a_cat_each_ring_still_names_the_first_stay_in_the_bathroom():
    rows = [*morning(), *door("08:30", "fridge"), *walk("08:50", "bathroom", each_min=3)]
    for hour in range(9, 23):
        rows += walk(f"{hour:02}:30", ROOMS[hour % 5], each_min=3)
    assert "bathroom at 08:50" in Days(rows, home=watched(settings=CAT)).why("watch.stillness")


@pytest.mark.parametrize(
    "blindness", [["09:30,front_door,unknown"], ["09:30,hub,stop", "10:30,hub,start"]]
)
def test_with_a_cat_movement_after_the_door_was_unwatched_is_told_once(blindness):
    rows = [*morning(), *goes_out("08:10"), "08:20,away,on", *blindness, *cat_walks(11, 13, 15)]
    [text] = told(Days(rows, home=watched(settings=CAT)))
    assert "could not watch the outside door" in text
