"""A pet neither hides a collapse or a stove, nor makes an ordinary night an alarm."""

import json
from pathlib import Path

import pytest

from hub.core.engine import Engine
from hub.language import Wording
from hub.triggers.book import load_rule
from hub.triggers.scene import UNUSUALLY_STILL
from tests.core.day import door, held, moves
from tests.core.watched_flat import MAT, Days, about, goes_out, watched

CHAIR = 'kind = "motion", room = "living_room", role = "seat"'
STOVE = 'kind = "current", room = "kitchen", appliance = "stove"'
NO_MATS = watched(settings="pets = true", stove=STOVE)
MATS = watched(settings="pets = true", stove=STOVE, mat=MAT, chair=CHAIR)
BREAKFAST = door("08:00", "fridge")
EVENING = [
    *(row for at in ("07:20", "11:00", "15:00", "19:15") for row in door(at, "fridge")),
    *moves("sofa", "21:50", "21:59"),
    *moves("bathroom", "22:00", "22:08"),
    *moves("bedroom", "22:09", "22:15"),
]


def cat_hops(first_hour=9):
    """Each hour the cat changes between the bed and the chair, within a minute."""
    rows = []
    for hour in range(first_hour, 24):
        here, there = ("mat", "chair") if hour % 2 else ("chair", "mat")
        rows += [f"{hour:02}:00,{there},off", f"{hour:02}:00:30,{here},on"]
    return rows


def test_a_cat_on_the_mats_hides_a_collapse_only_so_long_and_ends_no_alarm():
    day = Days([*BREAKFAST, *cat_hops()], home=MATS)
    assert (day.alarmed, day.times("resolved")) == (["16:10"], [])
    assert "nothing has been opened" in day.alarm and "fridge was opened at 08:00" in day.alarm


@pytest.mark.parametrize(
    ("rows", "asked"),
    [
        (door("12:00", "fridge"), "20:00"),
        ([*held("kitchen", "11:59:30"), "12:00,stove,8", "12:10,stove,0"], "20:00"),
        (["12:00,stove,8", "12:10,stove,0"], "16:00"),
    ],
    ids=["a cupboard", "the stove, switched on", "the oven's timer"],
)
def test_only_what_a_person_does_puts_that_off(rows, asked):
    assert Days([*BREAKFAST, *cat_hops(), *rows], home=MATS).asked == [asked]


def test_a_cat_that_takes_the_warm_bed_does_not_answer_for_who_has_walked_out():
    rows = ["00:05,mat,on", "02:08,mat,off", *goes_out("02:10"), "02:12,mat,on"]
    assert Days(rows, home=MATS, until="03:00").times("escalation", "watch.leaving") == ["02:20"]


def test_going_to_bed_after_the_nightly_errand_at_the_door_rings_nobody():
    at_door = [*door("20:00", "fridge"), "20:05,chair,on", *door("22:30")]
    errand = [*EVENING[:8], *at_door, *door("22:32", "fridge"), "22:40,chair,off"]
    last_night = [*EVENING[:8], *at_door]

    def alarms(*rows):
        days = Days(errand, errand, [*last_night, *rows], home=MATS)
        return days.times("escalation", "watch.leaving")

    assert alarms("22:31,chair,off", "22:33,mat,on") == []
    assert alarms() == ["22:50"]  # The cat has lain on the chair all along.


def test_ordinary_nights_with_no_mat_ring_nobody():
    assert Days(*[EVENING] * 12, home=NO_MATS, judged=12).events == []


def test_with_no_mat_someone_who_does_not_get_up_or_never_goes_to_bed_is_noticed():
    assert Days(EVENING, [], home=NO_MATS).alarmed == ["09:10"]
    assert Days(door("19:15", "fridge"), [], home=NO_MATS).alarmed[0] < "05:00"
    cat_in_bedroom = [*door("19:15", "fridge"), *moves("bedroom", "22:00", "22:02")]
    assert Days(cat_in_bedroom, [], home=NO_MATS).alarmed[0] < "05:00"


@pytest.mark.parametrize(
    ("language", "told"),
    [
        ("en", ["The seat was left at 10:00.", "bathroom at 10:00 for 4 min, hall at 12:00"]),
        ("ja", ["椅子は10:00から空いています。", "10:00から4分間"]),
    ],
)
def test_the_alarm_says_what_was_seen_after_the_last_sign(language, told):
    home = watched(settings=f'pets = true\nlanguage = "{language}"', mat=MAT, chair=CHAIR)
    rows = [*BREAKFAST, "08:30,chair,on", *moves("kitchen", "09:00"), "10:00,chair,off"]
    rows += [*moves("bathroom", "10:00:20", "10:04:20"), *moves("hall", "11:00")]
    alarm = Days([*rows, *moves("hall", "12:00")], home=home).alarm
    assert all(words in alarm for words in told) and "11:00" not in alarm


def test_what_was_seen_and_timed_is_stored_whole():
    day = Days([*BREAKFAST, *cat_hops(), *moves("bathroom", "10:01", "10:05")], home=MATS)
    engine = day.player.engine
    restored = Engine(engine.book, json.loads(json.dumps(engine.state())), live=False)
    restored.step(engine.alive_at, [])
    assert restored.account(UNUSUALLY_STILL) == engine.account(UNUSUALLY_STILL)


def test_why_gives_the_limit_and_the_pet():
    why = Days(BREAKFAST, home=NO_MATS, until="09:00").why("watch.stillness")
    assert why.endswith("allows 5 h with no sign. With a pet, movement alone is no sign.")


@pytest.mark.parametrize("dead", [["fridge"], ["fridge", "mat", "chair", "kitchen"]])
def test_with_its_contacts_dead_the_watch_is_blind(dead):
    day = Days([*BREAKFAST, *(f"09:00,{name},unknown" for name in dead)], home=MATS, until="10:00")
    assert day.times("nudge", "watch.blind") == ["09:15"]


def stove_left_on(*rows, home=NO_MATS, until="15:10"):
    """What the carer is sent about a stove that is switched on at 14:00, by the time."""
    text = (Path(__file__).parents[2] / "rules/stove_unattended.toml").read_text()
    rule, _ = load_rule("stove", "stove.toml", text.partition("[[test]]")[0], home)
    day = Days(["14:00,stove,8", *rows], home=home, until=until, rules=[rule])
    sent = (e for e in day.events if e.rule == "stove" and "anna" in e.to and e.kind != "seen")
    return {f"{event.at:%H:%M}": Wording(home).say(event.text) for event in sent}


def test_a_cat_minds_no_stove_and_the_carer_is_rung_until_she_takes_it_on():
    cat = [row for at in ("14:15", "14:30", "14:45", "15:00") for row in held("kitchen", at)]
    assert list(stove_left_on(*cat)) == ["14:32", "14:47", "15:02"]
    assert list(stove_left_on(*cat, "14:50,hub,seen stove")) == ["14:32", "14:47"]


@pytest.mark.parametrize(
    "cook",
    [
        about("kitchen", "14:00", "15:10"),
        ["14:00,kitchen,on"],
        [r for at in ("14:15", "14:30", "14:45") for r in held("kitchen", at) + door(at, "fridge")],
    ],
    ids=["moving about", "never still", "in and out"],
)
def test_a_cook_in_a_home_with_a_cat_does_mind_it(cook):
    assert stove_left_on(*cook) == {}


def test_the_carer_is_never_told_that_a_stove_which_is_on_is_over_or_unanswered():
    sent = stove_left_on("14:25,hub,done stove", *held("kitchen", "14:40"), home=watched())
    assert sent["14:32"].endswith("It was answered at 14:25, but it is still on.")
    assert "No answer" not in sent["14:32"]
    assert ": it is still on. “" in sent["14:40"]


def opens_fridge(*times):
    return [row for at in times for row in door(at, "fridge")]


BUSY = opens_fridge("07:00", "09:30", "12:00", "14:00", "16:00", "18:00", "20:00", "22:00")
WITH_HELP = watched(settings="pets = true", pendant='kind = "button", means = "help"')


def question_after(afternoons, home=WITH_HELP):
    """When the watch asks about a stillness from noon, after such afternoons among busy days."""
    days = []
    for afternoon in afternoons:
        until_noon = [row for row in BUSY if not "12:30" < row < "22:00"]
        days += [[*until_noon, *afternoon] if afternoon else BUSY, BUSY, BUSY]
    last_day = opens_fridge("07:00", "09:30", "12:00")
    return Days(*days, last_day, home=home).times("nudge", "watch.stillness")[-1]


def test_a_quiet_afternoon_that_ends_at_the_fridge_is_learned_and_a_rescue_is_not():
    supper = opens_fridge("18:30", "20:00")
    untaught = question_after([[*door("18:29"), *supper]])  # Somebody came in to help.
    assert question_after([supper]) > "17:00" > "16:30" > untaught
    assert question_after([["17:30,hub,seen watch.stillness", *supper]]) == untaught
    assert question_after([[*supper, "20:30,pendant,pressed"]]) == untaught


def test_alarms_that_recur_and_are_not_learned_do_not_shrink_the_limit():
    taken_on = ["17:30,hub,seen watch.stillness", *opens_fridge("18:30", "20:00")]
    after_two, after_five = question_after([taken_on] * 2), question_after([taken_on] * 5)
    assert after_five == after_two > question_after([[]] * 5)


def _day_with_meals(*times):
    return [*(row for at in times for row in door(at, "fridge")), *EVENING[8:]]


@pytest.mark.parametrize("days_before", [0, 1, 14])
def test_a_collapse_in_the_afternoon_is_asked_about_before_the_night(days_before):
    usual = _day_with_meals("07:20", "11:30", "16:15", "18:15")
    last = [row for at in ("07:20", "11:30", "16:15") for row in door(at, "fridge")]
    day = Days(*[usual] * days_before, last, home=NO_MATS)
    assert day.asked == ["20:50"] and "no sure sign" in day.alarm and "Last sure sign" in day.alarm


def test_who_opens_nothing_after_an_early_supper_is_soon_left_in_peace():
    early = _day_with_meals("07:20", "11:30", "16:15")
    first = [*early, "20:52,hub,done watch.stillness"]
    assert "20:50" not in Days(first, *[early] * 4, home=NO_MATS, judged=4).asked
