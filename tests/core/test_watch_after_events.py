"""What the watch makes of a caller, a smoke alarm that stops, and a Done at the door."""

import pytest

from tests.core.day import door, moves
from tests.core.watched_flat import MAT, Days, about, morning, watched

FALLS = [*morning(), *moves("hall", "09:29"), *moves("bathroom", "09:30")]
ASLEEP = moves("bedroom", "00:01", "00:02")
SMOKE = 'kind = "alarm", room = "hall", detects = "smoke"'
SOUNDS = ["03:00,smoke,on", "03:04,smoke,off"]
OPENS, SHUTS = (row.partition(",")[2] for row in door("09:00"))


@pytest.mark.parametrize("hour_and_ten", ["10:0", "10:2"])
def test_a_caller_in_the_hall_neither_puts_off_nor_ends_the_alarm(hour_and_ten):
    comes, waits, goes = (f"{hour_and_ten}{minute}" for minute in "123")
    day = Days([*FALLS, *door(comes), *moves("hall", waits), *door(goes)], until="12:00")
    assert day.alarmed == Days(FALLS, until="12:00").alarmed == ["10:25"]
    assert "bathroom" in day.alarm
    assert "probably a caller" in day.alarm


def test_who_gets_up_and_leaves_with_a_caller_is_out():
    joins = [*moves("sofa", "09:01"), *moves("hall", "09:02"), *door("09:03")]
    assert Days([*morning(), *door("09:00"), *joins], until="14:00").asked == []


@pytest.mark.parametrize("pets", ["false", "true"])
@pytest.mark.parametrize("walk", [[], [*moves("bedroom", "03:01"), *moves("hall", "03:02")]])
def test_it_asks_as_soon_as_a_smoke_alarm_stops_with_no_sign(pets, walk):
    home = watched(settings=f"pets = {pets}", smoke=SMOKE)
    day = Days(["00:00:30,fridge,open", *ASLEEP, *SOUNDS, *walk], home=home, until="04:00")
    assert (day.asked, day.alarmed) == (["03:06"], ["03:16"])
    assert "at 03:00 (smoke) and stopped at 03:04" in day.alarm


def test_who_walks_back_to_bed_after_a_smoke_alarm_is_not_asked():
    walk = [*moves("hall", "03:03"), *moves("bedroom", "03:04:30")]
    assert Days([*ASLEEP, *SOUNDS, *walk], home=watched(smoke=SMOKE), until="06:00").asked == []


@pytest.mark.parametrize(("after", "rings"), [([], ["02:50"]), (moves("bedroom", "02:31"), [])])
def test_a_done_as_the_door_shuts_at_night_is_checked_again(after, rings):
    home = watched(done='kind = "button", means = "done"')
    leaves = [f"02:30:15,{OPENS}", f"02:30:27,{SHUTS}", "02:30:30,done,pressed"]
    day = Days([*ASLEEP, *moves("hall", "02:30"), *leaves, *after], home=home, until="03:30")
    assert day.times("escalation", "watch.leaving") == rings


def test_movement_since_a_sign_is_not_dated_before_it():
    rows = [*about("kitchen", "08:00", "08:21"), "08:10,fridge,open"]
    day = Days(rows, home=watched(settings="pets = true"))
    assert "kitchen at 08:10 for" in day.alarm


@pytest.mark.parametrize(
    ("rows", "has_ended"),
    [
        (["13:00,chair,off", *moves("bathroom", "13:00:20"), "13:01:30,chair,on"], True),
        (["13:00,chair,off", "13:20,mat,on"], True),
        (["13:00,chair,off", "13:00:10,chair,on"], False),
        (["13:20,mat,on"], False),
    ],
)
def test_getting_onto_a_mat_ends_an_alarm_and_stirring_on_one_does_not(rows, has_ended):
    home = watched(mat=MAT, chair='kind = "motion", room = "living_room", role = "seat"')
    day = Days([*morning(), "08:02,chair,on", *rows], home=home, until="13:30")
    assert len(day.alarmed) == 1
    assert any(event.kind == "resolved" for event in day.events) is has_ended


def test_with_a_pet_and_only_the_front_door_no_sign_is_expected_before_the_night():
    full = watched(settings="pets = true")
    indoors = [n for n, s in full.sensors.items() if s.kind != "motion" and s.role != "entrance"]
    bare = watched(*(name for name in indoors if name != "table"), settings="pets = true")
    comes_in = [*door("11:00"), *door("16:30"), *moves("hall", "16:31", "16:32")]
    assert Days(comes_in, home=full, until="21:00").times("nudge", "stillness") == ["20:50"]
    assert Days(comes_in, home=bare, until="21:00").times("nudge", "stillness") == []
