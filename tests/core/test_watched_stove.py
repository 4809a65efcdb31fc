"""The watch and the stove: a kitchen that cannot be seen, and what other alarms say of it."""

from pathlib import Path

import pytest

from hub.language import Wording
from hub.triggers.book import load_rule
from tests.core.day import door, held, moves
from tests.core.watched_flat import Days, about, goes_out, morning, watched

HOME = watched("hob")
STARTER = (Path(__file__).parents[2] / "rules/stove_unattended.toml").read_text()
SITTING = about("sofa", "08:04", "13:00")
DEAD = ["08:10,kitchen,unknown", "10:00,stove,8"]


def day_with(*rows, home=HOME, until="11:05"):
    rule, _ = load_rule("unattended", "stove.toml", STARTER.partition("[[test]]")[0], home)
    return Days([*morning(), *rows], home=home, until=until, rules=[rule])


def rings(day):
    sent = (e for e in day.events if e.rule == "watch.stove" and e.kind == "escalation")
    return [f"{event.at:%H:%M}" for event in sent]


@pytest.mark.parametrize("fault", ["unknown", "on"])
def test_a_stove_in_a_kitchen_that_cannot_be_seen_is_asked_about_and_rings(fault):
    day = day_with(*SITTING, f"08:10,kitchen,{fault}", "10:00,stove,8")
    assert (day.asked, rings(day)) == (["10:20"], ["10:30", "10:45", "11:00"])
    assert "stove is still on: it came on at 10:00" in day.alarm
    assert "seems stuck: kitchen" in day.alarm and "That was nothing" not in day.alarm


def test_a_sensor_that_sticks_while_they_cook_delays_the_question_by_under_an_hour():
    assert day_with(*SITTING, "10:00,kitchen,on", "10:00,stove,8").asked == ["10:45"]


def test_the_notice_of_a_stuck_sensor_is_prompt_and_says_what_it_blinds():
    (notice,) = day_with(*moves("sofa", "08:12", "08:13"), "08:10,kitchen,on").notices(
        "sensor_stuck"
    )
    assert "09:10" <= f"{notice.at:%H:%M}" <= "09:20"
    assert "The stove is on, and nobody" in Wording(HOME, "carer").say(notice.text)


@pytest.mark.parametrize(
    "cook", [["10:15,stove,0"], door("10:15", "fridge") + door("10:34", "fridge")]
)
def test_a_short_meal_or_a_cook_who_opens_things_is_not_asked(cook):
    assert day_with(*SITTING, *DEAD, *cook, until="10:50").asked == []


def test_done_puts_it_off_and_a_second_done_is_told_to_the_carer():
    answers = ["10:21,hub,done watch.stove", "10:42,hub,done watch.stove"]
    day = day_with(*SITTING, *DEAD, *answers)
    assert (day.asked, rings(day)) == (["10:20", "10:41", "11:02"], [])
    assert [f"{notice.at:%H:%M}" for notice in day.notices("stove_on")] == ["10:42"]


def test_taken_on_it_rings_each_hour_until_the_stove_is_off():
    day = day_with(*SITTING, *DEAD, "10:35,hub,seen watch.stove", "12:40,stove,0", until="13:00")
    assert rings(day) == ["10:30", "11:35", "12:35"]
    assert len(day.times("resolved", "watch.stove")) == 1


def test_stirring_in_the_kitchen_minds_a_stove_for_two_hours_at_most():
    day = day_with("10:00,stove,8", *about("kitchen", "10:00", "12:30"), until="12:15")
    assert rings(day) == ["12:10"]


def test_the_watch_leaves_it_to_a_rule_that_is_warning_already():
    day = day_with(*SITTING, "10:00,stove,8", until="13:00")
    assert (day.times("nudge", "unattended"), day.asked) == (["10:20"], [])


@pytest.mark.parametrize("rows", [[], goes_out("23:00")], ids=["still", "out"])
def test_the_other_alarms_of_the_watch_say_that_the_stove_is_on(rows):
    paused = "00:00,hub,pause watch.stove"
    before = [*moves("sofa", "22:50", "22:51"), "22:55,stove,8"] if rows else ["08:30,stove,8"]
    day = Days([paused, *before, *(rows or morning())], home=HOME)
    assert "The stove is still on" in day.alarm


def test_three_passes_of_a_cat_do_not_end_the_warning():
    cat = [row for at in ("10:28", "10:31", "10:34") for row in held("kitchen", at)]
    day = day_with("10:00,stove,8", *cat, home=watched("hob", settings="pets = true"))
    assert (day.times("escalation", "unattended"), day.times("resolved", "")) == (["10:32"], [])


def test_a_smoke_alarm_says_that_the_resident_is_away():
    home = watched(smoke='kind = "alarm", room = "hall"')
    day = Days([*morning(), "09:00,away,on", "10:00,smoke,on"], home=home, until="10:01")
    (ring,) = (Wording(home).say(e.text) for e in day.events if e.kind == "escalation")
    assert "marked as away" in ring and "ring home" not in ring


def test_a_stove_whose_sensor_dies_while_it_is_on_is_asked_about_and_rings():
    rows = ["10:00,stove,8", "10:10,stove,unknown", "10:50,hub,done watch.stove"]
    day = day_with(*SITTING, *rows, until="13:00")
    assert (day.asked, rings(day)) == (["10:20"], ["10:30", "10:45"])
    assert "can no longer be read" in day.alarm
    (notice,) = day.notices("sensor_dead")
    words = Wording(HOME, "carer").say(notice.text)
    assert notice.important and "was on when it was last read" in words
    assert "unattended" not in words


def test_a_stove_that_was_off_or_is_soon_read_again_is_not_asked_about():
    off = day_with(*SITTING, "10:10,stove,unknown")
    assert off.asked == [] and not off.notices("sensor_dead")[0].important
    blip = ["10:00,stove,8", "10:30,stove,unknown", "10:32,stove,8"]
    assert day_with(*about("kitchen", "10:00", "11:05"), *blip).asked == []


def test_two_rules_on_one_stove_ring_as_one_and_are_taken_on_together():
    starter = (Path(__file__).parents[2] / "rules/stove_on_long.toml").read_text()
    texts = {"unattended": STARTER, "long": starter}
    rules = [load_rule(n, "s.toml", t.partition("[[test]]")[0], HOME)[0] for n, t in texts.items()]
    rows = [*morning(), *about("sofa", "08:04", "15:00"), "10:00,stove,8", "14:00,hub,seen long"]
    day = Days([*rows, "00:00,hub,pause watch.stove"], home=HOME, until="15:00", rules=rules)
    rung = [f"{e.at:%H:%M}" for e in day.events if e.kind == "escalation" and e.at.hour >= 13]
    assert rung == ["13:02", "13:12", "13:27", "13:42", "13:57"]
