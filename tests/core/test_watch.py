"""The watch: stillness, going out, what it learns, and what it does not believe."""

import random
from pathlib import Path

import pytest

from hub.core.rule_tests import run_test
from hub.core.watch.advice import what_the_watch_lacks
from hub.home.settings import read_home
from hub.language import Wording
from hub.messages.commands import Command
from hub.reports.verdict import judge
from hub.triggers.book import load_rule
from tests.core.day import SENSORS, door, held, moves
from tests.core.watched_flat import (
    MAT,
    Days,
    about,
    bedtime,
    comes_home,
    goes_out,
    morning,
    ordinary_day,
    pottering,
    watched,
)

WEEK = [ordinary_day()] * 7
NIGHT = moves("bedroom", "00:01", "00:02")
IN_THE_BATHROOM = [*NIGHT, *moves("bedroom", "03:00"), *moves("bathroom", "03:00:20")]
UP_AT_14 = [*moves("sofa", "14:00"), *moves("kitchen", "14:01")]
WITH_A_CAT = watched(settings="pets = true", mat=MAT)


def test_ordinary_days_are_silent_from_the_first():
    assert Days(*WEEK, judged=7).events == []


@pytest.mark.parametrize(
    ("rows", "asked", "alarmed"),
    [
        (morning(), "11:00", "11:10"),
        (IN_THE_BATHROOM, "03:45", "03:55"),
        ([*NIGHT, *moves("bedroom", "07:00"), *moves("kitchen", "07:01")], "08:31", "08:41"),
        (NIGHT, "08:48", "08:58"),
    ],
    ids=["living room", "bathroom", "kitchen", "never up"],
)
def test_on_the_first_day_it_asks_and_then_alarms_by_the_place(rows, asked, alarmed):
    day = Days(rows)
    assert (day.asked, day.alarmed) == ([asked], [alarmed])


def test_it_learns_to_ask_sooner_of_a_restless_person_and_later_of_a_calm_one():
    restless = Days(*WEEK, morning())
    calm = Days(*[ordinary_day(still_min=170)] * 7, morning())
    assert restless.asked[0] < "10:00" and calm.asked[0] > "11:30"


def test_the_alarm_says_where_and_when_and_what_is_usual():
    assert Days(*WEEK, [*morning(), *moves("kitchen", "07:59")]).alarm == (
        "Mum: There has been no sign of life for 1 h 30 min. Last movement: living room, at 08:00. "
        "After a sign in the living room at this hour, the next usually comes within 21 min. "
        "The watch allows 1 h 20 min with no sign. The hub asked aloud, and got no answer. "
        "If you find that all was well, press “That was nothing”, and the watch will learn from it."
    )


def test_the_alarm_about_a_lie_in_says_that_they_are_in_bed():
    day = Days([*NIGHT, "00:05,mat,on"], home=watched(mat=MAT), until="11:00")
    assert day.alarmed == ["10:10"]
    assert "They seem to be in bed: they lay down at 00:05." in day.alarm


def test_a_lie_in_on_the_mat_is_left_in_peace_but_an_empty_bed_is_not():
    up = ["09:40,mat,off", *moves("bedroom", "09:40", "09:41")]
    assert Days([*NIGHT, "00:05,mat,on", *up], home=watched(mat=MAT), until="11:00").events == []
    fallen = Days([*NIGHT, "00:05,mat,on", "01:00,mat,off"], home=watched(mat=MAT), until="11:00")
    assert fallen.alarmed[0] < "09:30"


def test_a_carer_who_takes_the_alarm_on_is_not_asked_the_residents_question():
    day = Days(morning(), until="11:20")
    engine = day.player.engine
    seen = Command("seen", "watch.stillness", by="carer anna", role="carer", reply_to="anna")
    events = engine.step(engine.alive_at, [seen]).events
    (reply,) = (Wording(day.home, "carer").say(e.text) for e in events if e.type == "notice")
    assert reply.endswith("called.\nNo sign of life for too long")


@pytest.mark.parametrize("back", [[], ["21:00,mat,on"], ["21:00,mat,off"]])
def test_a_mat_that_cannot_be_read_is_not_stuck_and_its_return_is_no_sign(back):
    day = Days(["00:05,mat,on", "00:30,mat,unknown", *back], home=watched(mat=MAT))
    assert day.notices("sensor_stuck") == []
    why = day.why("watch.stillness")
    assert "Last movement: bedroom, at 00:05" in why and "left at 21:00" not in why


def test_a_stranger_in_the_empty_house_stays_in_the_verdict_for_a_day():
    def lines(*days):
        day = Days([*morning(), *goes_out("08:10"), "08:15,away,on"], *days, until="20:30")
        verdict = judge(day.home, day.player.engine.view())
        return " ".join(verdict.lines(Wording(day.home, "carer")))

    stranger = [*comes_home("10:00"), *goes_out("10:20")]
    assert "Someone was in the house at 10:00" in lines(stranger)
    assert "gone out" not in lines(stranger) and "nothing is amiss" not in lines(stranger)
    assert "Someone was in the house" not in lines(stranger, ["20:00,kettle,0.1"])


def test_the_alarm_is_in_japanese_in_a_japanese_home():
    alarm = Days(IN_THE_BATHROOM, home=watched(settings='language = "ja"')).alarm
    assert "55分の間、気配がありません" in alarm and "bathroom" not in alarm


def test_the_carer_is_rung_again_until_she_takes_it_on():
    def rings(rows):
        return [f"{e.at:%H:%M}" for e in Days(rows).events if e.kind == "escalation"]

    assert rings(morning()) == ["11:10", "11:25", *(f"{hour}:00" for hour in range(12, 24))]
    assert rings([*morning(), "11:30,hub,seen watch.stillness"]) == ["11:10", "11:25", "14:30"]


@pytest.mark.parametrize(
    ("answer", "rings", "words"),
    [
        ([], [f"{hour:02}:00" for hour in range(24)], "got no answer"),
        (["11:30,hub,seen watch.stillness"], ["02:30", "14:30"], "has seen no end to it"),
    ],
)
def test_days_later_the_carer_still_hears_of_it(answer, rings, words):
    day = Days([*morning(), *answer], [], [], [])
    assert [f"{event.at:%H:%M}" for event in day.events] == rings
    assert words in day.alarm


def test_someone_who_moves_but_cannot_get_up_is_not_taken_to_be_well():
    day = Days([*IN_THE_BATHROOM, *about("bathroom", "03:02", "06:00")])
    assert (day.alarmed, day.times("resolved")) == (["03:55"], [])
    assert "shown them leaving the bathroom for 55 min" in day.alarm


@pytest.mark.parametrize("room", ["wc", "shower_room", "ensuite", "bath2", "お風呂", "トイレ"])
def test_a_bathroom_is_known_by_its_other_names(room):
    home = watched(bathroom=f'kind = "motion", room = "{room}"')
    assert Days(IN_THE_BATHROOM, home=home).alarmed == ["03:55"]


@pytest.mark.parametrize("room", ["patio", "balcony"])
def test_motion_out_of_doors_is_no_sign_of_the_resident(room):
    home = watched(washing=f'kind = "motion", room = "{room}"')
    assert Days([*morning(), *about("washing", "09:00", "13:00")], home=home).alarmed == ["11:10"]


def test_a_whole_day_of_stirring_in_the_living_room_is_noticed_too():
    stirs = [
        row for hour in range(8, 23) for row in moves("sofa", f"{hour:02}:30", f"{hour:02}:31")
    ]
    assert Days([*morning(), *stirs]).alarmed == ["17:10"]


@pytest.mark.parametrize(
    "answer",
    [moves("sofa", "11:02", "11:03"), door("11:02", "fridge"), ["11:02,hub,done watch.stillness"]],
    ids=["moving", "opening", "done"],
)
def test_an_answer_keeps_the_carer_from_being_told(answer):
    day = Days([*morning(), *answer], until="12:00")
    assert (day.asked, day.alarmed) == (["11:00"], [])


def test_after_an_answer_or_a_skip_the_watch_goes_on():
    for verb in ("done", "skip"):
        day = Days([*morning(), f"11:02,hub,{verb} watch.stillness"])
        assert len(day.asked) == 2 and len(day.alarmed) == 1


@pytest.mark.parametrize("sensor", ["sofa", "kitchen"])
def test_a_lone_pulse_answers_nothing(sensor):
    day = Days([*morning(), *held(sensor, "11:03")])
    assert (day.alarmed, day.times("resolved")) == (["11:10"], [])
    assert "Last movement: living room, at 08:00." in day.alarm


def test_lone_pulses_in_another_room_put_nothing_off():
    ghosts = [row for at in ("09:00", "10:30") for row in held("kitchen", at)]
    assert Days([*morning(), *ghosts]).asked == ["11:00"]


def _next_days_question(*how_it_ended):
    """When the watch asks, the day after it has asked about a stillness from 08:00."""
    first = [*morning(), *how_it_ended, *pottering("14:05", "21:55"), *bedtime()]
    return Days(*WEEK, first, morning()).asked[0]


def test_a_real_emergency_teaches_nothing_but_a_false_alarm_does():
    untaught = Days(*WEEK, morning()).asked[0]
    assert _next_days_question(*comes_home("14:00")) == untaught
    assert _next_days_question(*UP_AT_14) == untaught
    told_afterwards = _next_days_question(*UP_AT_14, "14:03,hub,done watch.stillness")
    assert told_afterwards > "10:15" > untaught


WITH_A_PENDANT = watched(pendant='kind = "button", means = "help"')


@pytest.mark.parametrize(
    ("rows", "rule"),
    [(IN_THE_BATHROOM, "watch.stillness"), ([*NIGHT, *goes_out("03:40")], "watch.leaving")],
)
def test_a_call_for_help_is_no_all_clear(rows, rule):
    day = Days([*rows, "03:58,pendant,pressed"], home=WITH_A_PENDANT, until="04:30")
    assert day.times("escalation", rule) and day.times("resolved", rule) == []


def test_with_a_help_button_alone_no_stillness_is_timed():
    home = watched(*SENSORS, pendant='kind = "button", means = "help"')
    day = Days(["08:00,pendant,pressed"], home=home)
    assert day.times("nudge", "watch.stillness") == []
    assert "cannot notice anybody" in day.why("watch.stillness")


def test_the_alarm_tells_of_a_press_of_the_help_button():
    day = Days([*IN_THE_BATHROOM, "03:47,pendant,pressed"], home=WITH_A_PENDANT, until="04:00")
    assert "bathroom, at 03:00. They pressed the help button at 03:47." in day.alarm


@pytest.mark.parametrize("call", ["09:10,pendant,pressed", "09:10,hub,help"])
def test_the_time_before_a_call_for_help_teaches_nothing(call):
    def question_after(*rows):
        day = [*morning(), *rows, *pottering("09:06", "21:55"), *bedtime()]
        return Days(*WEEK, day, day, morning(), home=WITH_A_PENDANT).asked[0]

    untaught = Days(*WEEK, morning()).asked[0]
    assert question_after(call) <= untaught < question_after()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            [*moves("hall", "11:29"), *door("11:30")],
            "the front door was opened at 11:30. The hub cannot tell who that was.",
        ),
        (["11:30,away,on"], "They are marked as away, so the watch is resting."),
    ],
)
def test_the_all_clear_says_what_ended_the_alarm(rows, cause):
    day = Days([*morning(), *rows], until="12:00")
    (text,) = (Wording(day.home, "carer").say(e.text) for e in day.events if e.kind == "resolved")
    assert text.startswith("Mum: “No sign of life for too long” ended at 11:30.")
    assert text.endswith(cause)


def test_a_daily_nap_that_is_answered_soon_stops_being_asked_about():
    rest = [*UP_AT_14, *pottering("14:05", "21:55"), *bedtime()]
    nap = [*morning(), "09:50,hub,done watch.stillness", *pottering("10:00", "13:55"), *rest]
    assert Days(*WEEK, nap).asked and not Days(*WEEK, nap, nap, nap).asked


def test_a_cat_is_no_sign_of_the_resident():
    chance = random.Random(1)
    rooms = ("hall", "kitchen", "sofa", "bathroom", "bedroom")
    walks = [
        row
        for minute in range(30, 23 * 60, 25)
        for second in (0, 20, 40)
        for row in moves(chance.choice(rooms), f"{minute // 60:02}:{minute % 60:02}:{second:02}")
    ]
    day = Days(["00:05,mat,on", *walks], home=WITH_A_CAT)
    assert (day.alarmed, day.times("resolved")) == (["08:55"], [])


@pytest.mark.parametrize(
    "fault", [["00:30,kitchen,on"], about("kitchen", "00:30", "23:00")], ids=["on", "chattering"]
)
def test_a_stuck_sensor_is_reported_and_reassures_nobody(fault):
    day = Days([*NIGHT, *fault])
    assert [notice.sensors for notice in day.notices("sensor_stuck")] == [("kitchen",)]
    assert day.alarmed[0] < "13:00" and not day.times("resolved")


def test_with_the_bedrooms_sensor_dead_going_to_bed_unseen_wakes_nobody():
    evening = [*morning(), *pottering("08:01", "21:55"), "12:00,bedroom,unknown"]
    day = Days([*evening, *moves("sofa", "21:58"), *moves("hall", "21:59")], [], judged=2)
    assert "08:00" < day.asked[0] < "10:00"
    assert "cannot read: bedroom" in day.alarm


def test_a_watch_whose_sensors_have_all_died_says_so_and_still_asks():
    dead = [f"09:00,{name},unknown" for name in ("hall", "kitchen", "sofa", "bedroom", "bathroom")]
    day = Days([*morning(), *dead, *moves("sofa", "16:00", "16:01")], until="17:00")
    assert day.times("nudge", "watch.blind") == ["09:15"]
    assert day.times("escalation", "watch.stillness") == ["11:10"]
    assert "can notice a person" in day.why("watch.blind")


def test_a_watch_that_has_never_noticed_anybody_says_so():
    day = Days([])
    assert (day.times("nudge", "watch.blind"), day.alarmed) == (["12:00"], [])


@pytest.mark.parametrize(
    ("stop", "start", "asked"),
    [
        ("09:00", "09:05", "11:00"),
        ("09:00", "09:20", "11:00"),
        ("08:10", "09:30", "11:00"),
        ("10:50", "11:20", "11:20"),
        ("09:00", "12:00", "13:00"),
    ],
)
def test_a_power_cut_is_no_sign_and_only_a_long_one_puts_the_question_off(stop, start, asked):
    assert Days([*morning(), f"{stop},hub,stop", f"{start},hub,start"]).asked == [asked]


def test_after_a_power_cut_the_alarm_gives_the_whole_time_and_the_cut():
    day = Days([*IN_THE_BATHROOM, "03:10,hub,stop", "03:30,hub,start"], until="04:00")
    assert day.alarmed == ["03:55"] and "no sign of life for 55 min" in day.alarm
    assert "off for 20 min of that time" in day.alarm and "back at 03:30" in day.alarm


def test_who_goes_to_bed_in_a_long_power_cut_is_not_woken():
    evening = [*morning(), *pottering("08:01", "20:00"), "20:00,hub,stop", "23:00,hub,start"]
    assert Days(evening, [], judged=2, until="10:00").asked == ["09:00"]


def test_an_outing_is_timed_through_a_power_cut():
    day = Days([*morning(), *goes_out("08:10"), "15:00,hub,stop", "15:30,hub,start"])
    assert day.times("escalation", "watch.out") == ["17:20"] and "off for 30 min" in day.alarm


def test_rings_that_fell_due_in_a_power_cut_are_one():
    day = Days([*NIGHT, *goes_out("02:00"), "02:05,hub,stop", "02:30,hub,start"], until="02:40")
    assert [f"{e.at:%H:%M}" for e in day.events if e.kind == "escalation"] == ["02:30"]


def test_who_only_goes_out_briefly_is_missed_after_half_a_day():
    errand = [*morning(), *goes_out("08:10"), *comes_home("09:10"), *pottering("09:11", "21:55")]
    day = Days(*[[*errand, *bedtime()]] * 7, [*morning(), *goes_out("08:10")], until="13:00")
    assert day.times("escalation", "watch.out") == ["12:20"]


def test_a_sensor_that_stays_on_is_named_and_puts_no_question_off():
    rows = [*morning(), "08:02,sofa,on", *moves("kitchen", "08:03", "08:04")]
    day = Days(rows, until="13:00")
    assert day.alarmed == ["09:43"]  # The kitchen's limit, and not the living room's.
    assert "“sofa” came on at 08:02 and has stayed on" in day.alarm
    assert [f"{notice.at:%H}" for notice in day.notices("sensor_stuck")] == ["11"]


def test_a_radar_that_shows_someone_sitting_is_not_stuck():
    rows = [*morning(), "08:02,sofa,on", *moves("kitchen", "12:00"), "12:02,sofa,off"]
    assert Days(rows, until="12:30").notices("sensor_stuck") == []


def test_an_open_alarm_outlasts_a_power_cut():
    day = Days([*morning(), "11:05,hub,stop", "12:00,hub,start"])
    assert (day.alarmed, day.times("resolved")) == (["12:00"], [])


def test_an_outing_is_no_stillness_until_it_is_far_too_long():
    out = [*morning(), *goes_out("08:10")]
    assert Days([*out, *comes_home("15:00")], until="16:00").events == []
    day = Days(out)
    assert day.times("escalation", "watch.out") == day.alarmed == ["17:20"]


def test_someone_who_collapses_on_coming_home_is_not_thought_to_be_out():
    rows = [*morning(), *goes_out("08:10"), *door("10:00"), *moves("hall", "10:00:10")]
    assert Days(rows).times("escalation", "watch.stillness") == ["11:40"]


def test_going_out_at_night_asks_at_the_door_and_then_alarms():
    night = [*NIGHT, *moves("bedroom", "02:09"), *goes_out("02:10"), *moves("hall", "02:10:20")]
    day = Days([*night, *held("kitchen", "02:40"), *comes_home("04:00")], until="05:00")
    assert (day.asked, day.alarmed, day.times("resolved")) == (["02:10"], ["02:20"], ["04:00"])
    assert "front door was opened at 02:10" in day.alarm


def test_staying_in_after_opening_the_door_at_night_alarms_nobody():
    day = Days([*NIGHT, *goes_out("02:10"), *moves("bedroom", "02:11", "02:12")], until="05:00")
    assert (day.asked, day.alarmed) == (["02:10"], [])


def test_a_door_that_is_left_open_at_night_is_not_answered_by_motion_beside_it():
    rows = [*NIGHT, "02:10,front_door,open", *moves("hall", "02:10:30", "02:12")]
    assert Days(rows).alarmed == ["02:20"]


def test_putting_the_cat_out_each_night_stops_being_asked_about_but_not_staying_out():
    evening = [*morning(), *pottering("08:01", "22:25"), *goes_out("22:30")]
    errand = [*evening, *moves("sofa", "22:31", "22:32"), *moves("bedroom", "22:40", "22:41")]
    assert Days(errand).asked == ["22:30"]
    assert Days(errand, errand, errand).asked == []
    assert Days(errand, errand, evening).alarmed == ["22:50"]


def test_who_gets_up_to_the_door_night_after_night_is_always_asked():
    night = [*moves("bedroom", "02:09"), *goes_out("02:10"), *moves("bedroom", "02:11", "02:12")]
    assert Days(ordinary_day(), *[[*night, *ordinary_day()]] * 4).asked == ["02:10"]


def test_an_evening_outing_is_odd_only_for_someone_who_is_known_to_make_none():
    evening = [*morning(), *pottering("08:01", "19:55"), *goes_out("20:00"), *comes_home("21:30")]
    assert Days(evening, until="22:00").asked == []
    assert Days(*WEEK, *WEEK, evening, until="22:00").alarmed == ["20:20"]


def test_a_visitors_leaving_is_not_the_residents():
    visit = ["08:50,visitor,on", *comes_home("09:00"), *goes_out("09:30"), "09:45,visitor,off"]
    assert Days([*morning(), *visit]).times("escalation", "watch.stillness") == ["14:40"]


def test_a_visit_teaches_nothing():
    def question_after(days):
        return Days(*days, morning()).asked[0]

    visited = ["00:00,visitor,on", *ordinary_day(), "23:00,visitor,off"]
    assert question_after([visited] * 7) == "11:00" != question_after(WEEK)


def test_someone_who_stays_on_the_mat_has_not_gone_out():
    rows = ["00:05,mat,on", *moves("hall", "07:29"), *door("07:30")]
    assert Days(rows, home=watched(mat=MAT)).times("nudge", "watch.stillness") == ["10:45"]


def test_the_watch_rests_while_she_is_away_and_begins_again_after():
    day = Days([*morning(), *goes_out("08:10"), "08:15,away,on"], [], ["10:00,away,off"], judged=3)
    assert day.asked == ["15:00"]


def test_why_says_when_the_watch_would_ask():
    why = Days(morning(), until="09:00").why("watch.stillness")
    assert why.endswith("the watch asks at 11:00. The watch allows 3 h with no sign.")


@pytest.mark.parametrize(
    ("home", "advice"),
    [
        (watched(), None),
        (watched("front_door"), "outside door"),
        (watched("bathroom"), "cannot see into the bathroom"),
        (watched(settings="pets = true"), "mat in the bed"),
        (watched("fridge", settings="pets = true"), "contact on the fridge"),
        (WITH_A_CAT, "mat on the usual chair"),
    ],
)
def test_the_one_sensor_that_would_help_is_named(home, advice):
    lack = what_the_watch_lacks(home)
    assert advice in Wording(home).say(lack) if advice else lack is None


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("released_starters/*.toml")))
def test_the_starters_that_the_watch_replaces_still_work(path):
    text = (Path(__file__).parents[2] / "hub/setup/starter_home.toml").read_text()
    for blank, value in (("timezone", "UTC"), ("language", "en"), ("quiet_hours", "none")):
        text = text.replace(f"<{blank}>", value)
    home, _ = read_home(text)
    rule, _ = load_rule(path.stem, path.name, path.read_text(), home)
    assert rule.test and [run_test(rule, test, home) for test in rule.test] == [None] * len(
        rule.test
    )


def test_a_homecoming_is_no_stranger():
    away = [*morning(), *goes_out("08:10"), "08:15,away,on"]
    day = Days(away, [*comes_home("14:00"), "14:20,away,off"], until="15:00")
    assert day.times("nudge", "watch.empty_house")
    assert not day.player.engine.view().lapses
    assert [e.rule for e in day.notices("homecoming")] == ["watch.empty_house"]


def test_a_call_for_help_takes_back_what_a_done_has_taught():
    def question_after(*rows):
        rest = [*UP_AT_14, *pottering("14:05", "21:55"), *bedtime()]
        day = [*morning(), "09:50,hub,done watch.stillness", *rows, *pottering("10:00", "13:55")]
        return Days(*WEEK, [*day, *rest], morning()).asked[-1]

    assert question_after("09:55,hub,help") < question_after()


def test_a_stuck_sensor_in_another_room_does_not_delay_a_collapse_in_the_bathroom():
    rows = [*morning(), "08:02,sofa,on", *about("kitchen", "08:03", "12:00")]
    day = Days([*rows, *moves("hall", "12:00"), *moves("bathroom", "12:00:20")], until="18:00")
    assert day.alarmed == ["12:55"]


def test_a_long_outing_may_be_someone_unseen_indoors():
    assert "may also be indoors and unseen" in Days([*morning(), *goes_out("08:10")]).alarm


def _rings_after_a_call(*later_rows):
    home = watched(pendant='kind = "button", means = "help"')
    days = Days([*morning(), "09:00,pendant,press"], list(later_rows), home=home, judged=2)
    say = Wording(home, "carer").say
    return [
        (e.rule, f"{e.at:%d %H:%M}", say(e.text)) for e in days.events if e.kind == "escalation"
    ]


def test_a_call_for_help_rings_each_half_hour_until_a_carer_takes_it_on():
    calls = [ring for ring in _rings_after_a_call("10:10,hub,seen @help") if ring[0] == "@help"]
    times = [at for _, at, _ in calls]
    assert times[:5] == ["13 09:00", "13 09:05", "13 09:15", "13 09:30", "13 10:00"]
    assert (len(times), times[-1]) == (53, "14 10:00")
    assert "Wednesday 13 January at 09:00" in calls[-1][2]


def test_a_later_alarm_names_the_call_for_as_long_as_it_is_unanswered():
    rings = _rings_after_a_call("10:10,hub,seen @help")
    first, *_, last = (text for rule, _, text in rings if rule == "watch.stillness")
    assert "No carer has answered the call for help that was made at 09:00." in first
    assert "call for help" not in last


def test_a_door_found_open_after_a_long_power_cut_does_not_make_the_cut_a_stillness():
    rows = [*morning(), "08:30,hub,stop", "16:30,fridge,open", "16:30,hub,start"]
    assert Days(rows, until="18:00").asked == ["17:30"]
    seen = [row for at in ("16:30:05", "16:31", "17:10", "17:40") for row in moves("kitchen", at)]
    assert Days([*rows, *seen], until="18:00").asked == []
