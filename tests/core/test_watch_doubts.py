"""The watch during a smoke alarm, after Done at the door, and with signs that mislead."""

from pathlib import Path

import pytest

from hub.language import Wording
from hub.messages.events import Delivery
from hub.triggers.book import load_rule
from tests.core.day import door, moves
from tests.core.watched_flat import (
    MAT,
    Days,
    about,
    comes_home,
    goes_out,
    morning,
    ordinary_day,
    watched,
)

NIGHT = moves("bedroom", "00:01", "00:02")
STARTERS = Path(__file__).parents[2] / "rules"


def said_at_home(days):
    sayings = (e for e in days.events if isinstance(e, Delivery) and e.kind == "nudge")
    return {e.rule for e in sayings if set(e.to) & set(days.home.residents_outputs)}


def rule(name, text, home):
    return load_rule(name, f"{name}.toml", text, home)[0]


@pytest.mark.parametrize(("detects", "is_held"), [("smoke", True), ("gas", True), ("water", False)])
def test_nothing_calls_them_back_in_during_an_alarm(detects, is_held):
    home = watched(detector=f'kind = "alarm", room = "hall", detects = "{detects}"')
    names = ("door_left_open", "leaving_stove_on", "stove_unattended")
    rules = [rule(name, (STARTERS / f"{name}.toml").read_text(), home) for name in names]
    rows = [*NIGHT, "01:00,detector,off", "01:50,stove,8", "02:00,detector,on"]
    rows += [*moves("hall", "02:02"), "02:03,front_door,open", "02:08,detector,off"]
    days = Days(rows, home=home, until="02:35", rules=rules)
    assert said_at_home(days) == {"alarm.detector", *(() if is_held else (*names, "watch.leaving"))}
    assert ("An alarm began to sound at 02:00" in days.alarm) is is_held
    assert {nudge.held_for_alarm for nudge in days.player.engine.view().nudges} == {is_held}
    rings = [e for e in days.events if isinstance(e, Delivery) and e.rule == "alarm.detector"]
    assert ("may have gone outside" in Wording(home, "carer").say(rings[-1].text)) is is_held
    assert "door_left_open" in said_at_home(Days(rows, home=home, until="02:45", rules=rules))


def test_done_at_the_door_does_not_hide_a_walk_at_night():
    rows = [*NIGHT, *moves("hall", "00:59"), "01:00,front_door,open"]
    rows += ["01:00:30,hub,done watch.leaving", "01:01,front_door,closed"]
    days = Days(rows, until="02:00")
    assert days.alarmed == ["01:20"] and "Done was pressed at 01:00" in days.alarm
    back_to_bed = [*moves("hall", "01:02"), *moves("bedroom", "01:03")]
    assert Days([*rows, *back_to_bed], until="02:00").alarmed == []


def test_a_sensor_that_alone_has_moved_for_hours_is_doubted():
    alarm = Days([*morning(), *about("hall", "08:04", "16:00")], until="16:00").alarm
    assert "They may be lying there. Otherwise it may be faulty" in alarm
    assert "any other sensor: living room, at 08:00" in alarm


@pytest.mark.parametrize(
    ("rows", "outcome"),
    [
        (goes_out("10:02"), "visit.unsure"),
        ([*goes_out("10:02"), *comes_home("10:50")], "visit.unsure"),
        ([*goes_out("08:15"), *comes_home("09:30")], "visit.unsure"),
        ([*moves("hall", "10:01"), *door("10:02"), *moves("sofa", "10:03")], "visit.unsure"),
        ([*door("10:02"), *moves("sofa", "10:03"), *goes_out("10:50")], "visit.came"),
    ],
)
def test_the_residents_own_outing_is_no_visit(rows, outcome):
    text = 'visitor = "The home help"\nwhen = "every day at 09:00"\nlasts = "2 h"'
    days = Days([*morning(), *rows], until="12:00", rules=[rule("help", text, watched())])
    assert [notice.text.key for notice in days.notices("visit")] == [outcome]


def test_a_report_from_a_downtime_is_said_to_have_come_later():
    rows = [*morning(), "09:00,hub,stop", "12:59,sofa,on", "13:00,hub,start"]
    (notice,) = Days(rows, until="13:10").notices("hub_back")
    assert notice.text.key == "silence.and_kept"


def test_a_cat_alone_in_the_house_is_news_only_once():
    first = [*morning(), *goes_out("09:00"), "09:30,away,on"]
    roaming = moves("kitchen", "03:00", "03:15")
    days = Days(first, roaming, [], roaming, home=watched(settings="pets = true"), judged=4)
    keys = [notice.text.key for notice in days.notices("not_seen")]
    assert keys == ["away.account.long_movement"]


@pytest.mark.parametrize("sits_down", [[], ["21:44,mat,on", "21:45,mat,off"]])
def test_a_fall_beside_a_bed_that_stays_empty_does_not_wait_for_morning(sits_down):
    day = ["00:03,mat,on", "06:59,mat,off", *ordinary_day()]
    day = [row for row in day if row < "21:40"]
    evening = [*moves("hall", "21:40"), *moves("bedroom", "21:41", "21:43"), *sits_down]
    days = Days([*day, *evening], [], home=watched(mat=MAT), until="09:00", judged=2)
    (alarmed,) = days.alarmed
    assert alarmed > "23:00" or alarmed < "00:30"
    assert "empty" in days.alarm


def test_a_contact_under_a_bed_is_not_said_to_be_opened():
    home = watched(mat='kind = "contact", room = "bedroom", role = "bed"')
    assert "the mat was used" in Days([*morning(), *door("08:05", "mat")], home=home).alarm
