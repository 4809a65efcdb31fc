"""A danger that the hub can see is not ended by Done."""

import pytest

from tests.household import book_of, events, said

HIGH = 'priority = "high"\n'
LEFT_ON = HIGH + 'when = "stove is on for 20 min"\nescalate = { after = "12 min", to = "carer" }'
LEAVING = HIGH + 'when = "door opens while stove is on"\nuntil = "stove turns off"'


@pytest.mark.parametrize(
    ("keys", "danger"),
    [
        ('when = "(stove is on and no motion in kitchen) for 20 min"', "stove is on"),
        ('when = "heater is above 5 for 1 h"', "heater is above 5"),
        ('when = "stove is on for 1 h or heater is on for 2 h"', "stove is on or heater is on"),
        ('when = "1 h after heater turns on unless heater turns off"', "heater is on"),
        ('when = "door opens while heater is on"\nuntil = "heater turns off"', "heater is on"),
        ('when = "every day at 20:00 while heater is on"', None),
        ('when = "stove is on for 1 h or door is open"', None),
        ('when = "not (stove is on)"', None),
        ('when = "door is open for 10 min"', None),
        ('when = "attic.temperature is above 30"', None),
        ('when = "vacation is on"', None),
    ],
)
def test_what_counts_as_a_danger(keys, danger):
    found = book_of(HIGH + keys).rules["rule"].danger
    assert (found and str(found)) == danger
    assert book_of(keys).rules["rule"].danger is None


@pytest.mark.parametrize("answer", ["ok pressed", "hub done rule", "hub skip rule"])
def test_the_carer_hears_in_time_however_often_it_is_answered(answer):
    answers = "".join(f"18:{minute} {answer};" for minute in (21, 27, 31, 33))
    assert said(LEFT_ON, f"18:00 stove 8; {answers} 18:40 stove 0") == [
        "18:20",
        "18:26",
        "18:32 escalation",
        "18:38",
        "18:40 resolved",
    ]


def test_done_and_then_off_is_the_end_and_the_next_time_is_said():
    day = "18:00 stove 8; 18:21 ok pressed; 18:22 stove 0; 18:23 stove 8"
    assert said(HIGH + 'when = "stove is on"', day) == ["18:00", "18:23"]


def test_done_closes_what_the_hub_cannot_see_until_it_sees_it_again():
    day = "18:00 stove 8; 18:21 stove unknown; 18:22 ok pressed; 19:00 stove 8"
    assert said(HIGH + 'when = "stove is on"', day) == ["18:00", "19:00"]


def test_done_closes_a_total_once_the_thing_is_off():
    rule = HIGH + 'when = "heater is on for 1 h in total today"'
    day = "10:00 heater 5; 11:01 ok pressed; 11:02 heater 0"
    assert said(rule, day) == ["11:00"]
    assert [e["why"] for e in events(rule, day) if e["type"] == "closed"] == ["done"]


def test_a_warning_at_the_door_asks_again_and_a_snooze_does_not_cover_the_next_opening():
    day = "17:00 door closed; 18:00 stove 8; 18:10 door open; 18:11 door closed;"
    assert said(LEAVING, day + "18:12 ok pressed") == ["18:10", "18:17"]
    assert said(LEAVING, day + "18:12 ok pressed; 18:14 stove 0") == ["18:10"]
    assert said(LEAVING, day + "18:12 hub snooze rule 1 h; 18:20 door open") == ["18:10", "18:20"]


def test_a_snooze_that_is_given_beforehand_holds():
    day = "17:00 door closed; 18:00 stove 8; 18:05 hub snooze rule 1 h;"
    assert said(LEAVING, day + "18:10 door open; 18:11 door closed; 18:20 door open") == ["19:05"]
