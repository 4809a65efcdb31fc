"""An arranged visit makes a visitor expected, and the carers hear only if nobody came."""

import pytest

from hub.messages.calendars import CalendarNews, Occurrence
from hub.messages.events import Notice
from hub.messages.readings import SensorReading
from hub.triggers.book import load_rule
from hub.triggers.scene import VISITOR_EXPECTED
from tests.core.day import SENSORS, door, moves
from tests.core.medicine_cabinet import CARER, Cabinet
from tests.core.watched_flat import MAT, Days, about, comes_home, goes_out, morning, watched
from tests.household import book_of

HELP = 'visitor = "The home help"\nwhen = "every wednesday and friday at 09:00"\nlasts = "2 h"\n'


def house(file=HELP):
    hub = Cabinet({"help": file})
    hub.step(SensorReading("door", False))
    return hub


def use_door(hub):
    hub.step(SensorReading("door", True))
    hub.step(SensorReading("door", False))


def is_expected(hub):
    return hub.engine.state().get(f"fact:{VISITOR_EXPECTED}", {}).get("on", False)


def outcomes(hub):
    found = (e for e in hub.events if isinstance(e, Notice) and e.kind == "visit")
    return [(f"{e.at:%d %H:%M}", e.text.key.removeprefix("visit."), e.to) for e in found]


def test_a_visitor_is_expected_from_half_an_hour_before_until_half_an_hour_after():
    hub = house()
    times = ("08:29", "08:30", "11:29", "11:30")
    assert [is_expected(hub.run_until(time)) for time in times] == [False, True, True, False]
    assert f"{hub.rule('help').next:%d %H:%M}" == "12 09:00" and hub.said() == []


def test_the_carers_hear_once_if_nobody_came_and_not_if_someone_did():
    hub = house().run_until("12:00")
    hub.power_cut("12:05")
    use_door(hub.run_until("2027-02-12 08:45"))
    hub.step(SensorReading("pillbox", True))
    use_door(hub.run_until("2027-02-12 11:00"))
    hub.run_until("2027-02-13 12:00")
    assert outcomes(hub) == [("10 11:30", "nobody", ("anna",)), ("12 11:00", "came", ())]


@pytest.mark.parametrize("seconds", [None, 600])
def test_nobody_is_told_of_a_visit_in_a_time_away(seconds):
    hub = house().run_until("09:00")
    hub.command("flag", flag="away", seconds=seconds)
    assert outcomes(hub.run_until("13:00")) == [("10 11:30", "away", ())]


def cut_power(hub, until):
    hub.power_cut(until)


def lose_door(hub, until):
    hub.step(SensorReading("door", None))
    hub.run_until(until).step(SensorReading("door", False))


@pytest.mark.parametrize("mishap", [cut_power, lose_door])
@pytest.mark.parametrize(
    ("since", "until", "outcome"),
    [
        ("08:35", "08:38", "nobody"),
        ("07:00", "08:35", "nobody"),
        ("09:00", "09:20", "unseen"),
        ("08:00", "12:00", "unseen"),
    ],
)
def test_only_a_gap_that_could_hide_the_visit_softens_the_notice(mishap, since, until, outcome):
    hub = house().run_until(since)
    mishap(hub, until)
    assert [told[1:] for told in outcomes(hub.run_until("13:00"))] == [(outcome, ("anna",))]


def test_a_visit_that_was_arranged_after_it_began_alarms_nobody():
    hub = Cabinet({})
    hub.step(SensorReading("door", False))
    hub.run_until("10:00").edit({"help": HELP})
    assert is_expected(hub)
    assert outcomes(hub.run_until("13:00")) == [("10 11:30", "unknown", ())]


def test_a_paused_visit_or_a_day_left_out_is_not_expected():
    hub = house(HELP + "not_on = [2027-02-12]")
    hub.command("pause", "help", seconds=10 * 3600)
    assert not is_expected(hub.run_until("10:00"))
    assert not is_expected(hub.run_until("2027-02-12 10:00"))
    assert outcomes(hub.run_until("2027-02-17 13:00")) == [("17 11:30", "nobody", ("anna",))]


def test_a_single_visit_retires_when_it_is_over():
    hub = house('visitor = "Anna"\nwhen = "on 2027-02-10 at 14:00"')
    use_door(hub.run_until("14:00"))
    assert hub.run_until("15:00").rule("help").status == "on"
    assert hub.run_until("16:00").rule("help").status == "retired"


def test_visits_are_taken_from_a_calendar_with_their_own_ends():
    hub = house()
    hub.empty = book_of({}, more=CARER + '[calendars.diary]\nfile = "diary.ics"\n')
    hub.edit({"help": "visitor = 'The nurse'\nwhen = 'diary event named \"nurse\" starts'"})
    dentist = Occurrence(hub.time("08:00"), hub.time("09:00"), "Dentist")
    nurse = Occurrence(hub.time("13:00"), hub.time("16:00"), "District nurse")
    hub.step(CalendarNews("diary", (dentist, nurse), hub.wall))
    assert [is_expected(hub.run_until(time)) for time in ("08:30", "16:00")] == [False, True]
    assert outcomes(hub.run_until("18:00")) == [("10 16:30", "nobody", ("anna",))]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('visitor = "Anna"', "it has no time"),
        ('visitor = "Anna"\nwhen = "door opens"', "the time at which it begins"),
        (HELP + 'repeat = "5 min"', "a visit does not take this key"),
        (HELP.replace("2 h", "3 days"), "a day at most"),
        ('say = "Hello."\nwhen = "door opens"\nlasts = "1 h"', "only a visit takes this key"),
    ],
)
def test_a_mistake_in_a_visits_file_is_explained(text, complaint):
    rule, problems = load_rule("help", "help.toml", text, book_of({}).home)
    assert rule is None and complaint in str(problems[0])


LEFT_OPEN = ["10:25,front_door,open", *moves("hall", "10:26"), *moves("kitchen", "10:27")]


@pytest.mark.parametrize("has_cat", [False, True])
@pytest.mark.parametrize(
    ("rows", "outcome"),
    [
        ([*goes_out("09:10"), *comes_home("10:25"), *door("10:30", "fridge")], "unsure"),
        (
            [*goes_out("09:10"), *LEFT_OPEN, "10:29,front_door,closed", *door("10:31", "fridge")],
            "unsure",
        ),
        ([*goes_out("08:10"), *comes_home("09:10"), *goes_out("10:25")], "unsure"),
        ([*goes_out("09:10"), *moves("hall", "09:10:55"), *comes_home("10:25")], "unsure"),
        ([*door("09:10"), *door("09:20", "fridge"), *goes_out("10:55")], "came"),
        ([*door("09:10"), *about("kitchen", "09:11", "09:40"), *goes_out("10:55")], "came"),
        ([*door("09:10"), *door("09:11", "fridge"), *comes_home("09:13")], "unsure"),
        ([*door("09:10"), *comes_home("09:12"), *door("09:20", "fridge")], "unsure"),
    ],
    ids=[
        "out and back",
        "shopping",
        "back and out",
        "a late pulse",
        "cupboard",
        "housework",
        "parcel",
        "bins",
    ],
)
def test_the_residents_own_outing_is_not_taken_for_the_visit(has_cat, rows, outcome):
    home = watched(settings="pets = true" if has_cat else "", mat=MAT)
    visit, _ = load_rule("help", "help.toml", HELP.replace("wednesday and friday", "day"), home)
    cat = [*moves("sofa", "09:30"), "09:45,mat,on", "10:00,mat,off"] if has_cat else []
    day = Days(
        [*morning(), *door("07:30", "fridge"), *rows, *cat], home=home, until="12:00", rules=[visit]
    )
    (notice,) = day.notices("visit")
    assert (notice.text.key, bool(notice.to)) == (f"visit.{outcome}", outcome == "unsure")


@pytest.mark.parametrize(
    ("uses", "outcome"),
    [(["09:05", "10:50"], "came"), (["09:05", "09:08"], "unsure"), (["07:00", "09:05"], "unsure")],
)
def test_with_only_a_door_sensor_two_uses_a_stay_apart_are_the_visit(uses, outcome):
    home = watched(*(name for name in SENSORS if name not in ("front_door", "table")))
    visit, _ = load_rule("help", "help.toml", HELP.replace("wednesday and friday", "day"), home)
    day = Days([row for at in uses for row in door(at)], home=home, until="12:00", rules=[visit])
    assert [notice.text.key for notice in day.notices("visit")] == [f"visit.{outcome}"]


@pytest.mark.parametrize(
    ("rooms", "outcome"), [(("kitchen", "sofa"), "came"), (("sofa",), "unsure")]
)
def test_lone_pulses_in_two_rooms_show_that_a_visitor_stayed(rooms, outcome):
    home = watched()
    pulses = [row for n, room in enumerate(rooms) for row in moves(room, f"09:{40 + 10 * n}")]
    rows = [*morning(), *door("09:30"), *pulses, *door("10:30")]
    days = Days(
        rows, home=home, rules=[load_rule("help", "help.toml", HELP, home)[0]], until="12:00"
    )
    assert [notice.text.key for notice in days.notices("visit")] == [f"visit.{outcome}"]
