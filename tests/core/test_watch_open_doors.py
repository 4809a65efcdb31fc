"""A door that is left open, and one that shuts by itself."""

import pytest

from tests.core.day import door, moves
from tests.core.watched_flat import Days, about, morning

OPENS, SHUTS = (row.partition(",")[2] for row in door("09:00"))
AT_THE_DOOR = [*morning(), *moves("hall", "08:59"), f"09:00,{OPENS}"]


@pytest.mark.parametrize("shuts_at", ["10:00", "11:30"])
def test_a_collapse_by_the_open_door_is_timed_in_the_hall_though_the_wind_shuts_it(shuts_at):
    rows = [*AT_THE_DOOR, *about("hall", "09:01", "09:30"), f"{shuts_at},{SHUTS}"]
    day = Days(rows, until="12:00")
    assert day.times("escalation", "watch.stillness") == ["11:09"]
    assert "Last movement: hall, at 09:29" in day.alarm
    assert "was opened at 09:00 and left open" in day.alarm
    assert "no sign of life for 2 h 30 min" in day.why("watch.stillness")


def test_a_door_that_shuts_by_itself_does_not_restart_an_outing():
    left_open = Days(AT_THE_DOOR).times("escalation", "watch.out")
    assert left_open
    assert Days([*AT_THE_DOOR, f"12:00,{SHUTS}"]).times("escalation", "watch.out") == left_open


def test_who_airs_the_flat_and_then_shuts_the_door_behind_them_is_out():
    walk = [*about("kitchen", "09:05", "09:30"), *moves("hall", "09:30")]
    assert Days([*AT_THE_DOOR, *walk, f"09:31,{SHUTS}"], until="14:00").asked == []
