"""The day, the week and the usual pattern, as a carer is told them."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest

from hub.language import Wording
from hub.messages.events import Notice
from hub.messages.view import View
from hub.outputs.delivery import Parcel
from hub.reports.daily import counted
from hub.reports.daily_text import Reporter, daily_report, report_text
from hub.reports.day import day as lanes_of_day
from hub.reports.pattern import changes
from hub.services.output.daily_reports import ReportsDue
from tests.household import write_home
from tests.live import nudgehub
from tests.reports.lives import DAY, PILLS, Life, at, clock

EVE = DAY - timedelta(1)
LADDER = '[[escalate]]\nafter = "1 h"\nto = ["anna"]\n'
ROWS = (
    f"{EVE} 22:40,sleeping,start",
    "03:00,sleeping,end",
    "03:10,sleeping,start",
    "06:50,sleeping,end",
    "07:30,eating,start",
    "07:40,eating,end",
    "07:45,eating,start",
    "07:55,eating,end",
    "08:04,hub,done pills",
    "09:00,sleeping,start",
    "09:50,sleeping,end",
    "10:15,leaving_home,start",
    "11:20,entering_home,start",
    "14:00,hub,stop",
    "16:30,hub,start",
    "17:00,hub,tell Back at six",
    "17:02,hub,done",
    "18:00,hub,stop",
    "18:01,hub,start",
    f"{DAY + timedelta(1)} 00:20,sleeping,start",
)


def said(life, language="en"):
    (day,), before = life.days()
    return Reporter(life.book, Wording(language, "carer")).day(day, before)


def test_a_day_in_words(tmp_path):
    life = Life(tmp_path, 'activities = "bus"\nresident = "Mum"', pills=PILLS + LADDER)
    assert said(life.live(*ROWS, since=EVE)) == [
        "Mum, Wednesday 10 March",
        "The hub could not see: 14:00 to 16:30. What happened then is missing below.",
        "Went to bed the night before at 22:40.",
        "Up in the night: 03:00.",
        "Got up at 06:50.",
        "Meals seen: breakfast 07:30.",
        "Out: 10:15 to 11:20.",
        "Went to bed at 00:20.",
        "“Pills”: 08:00 done at 08:04, by a command; "
        "20:00 said, and not answered (alarm raised to anna).",
        "Message “Back at six”: 17:00 done at 17:02, by a command.",
    ]
    japanese = "\n".join(said(life, "ja"))
    assert "14:00〜16:30" in japanese
    assert "起床：06:50" in japanese
    assert "done" not in japanese


def test_the_command_gives_the_same_day_from_a_timeline_and_its_week(tmp_path):
    life = Life(tmp_path, pills=PILLS)
    (tmp_path / "t.csv").write_text(life.timeline(ROWS))
    day = json.loads(
        nudgehub(tmp_path, "report", tmp_path / "t.csv", "--day", DAY, "--json").stdout
    )
    assert (day["up_at"], day["bed_at"]) == (f"{DAY}T06:50:00+00:00", "2027-03-11T00:20:00+00:00")
    assert [each["outcome"] for each in day["nudges"]] == ["done", "done", "unanswered"]
    assert day["blind"] == [{"from": f"{DAY}T14:00:00+00:00", "until": f"{DAY}T16:30:00+00:00"}]
    week = nudgehub(tmp_path, "report", tmp_path / "t.csv", "--day", DAY, "--last", "3d").stdout
    assert "The hub saw nothing of this day" in week
    assert ["Pills", "?", "✗✗", "✓✗"] in [line.split() for line in week.splitlines()]


DOOR = '[sensors.door]\nkind = "contact"\nrole = "entrance"\n'


def test_a_departure_that_was_taken_back_is_no_outing(tmp_path):
    pulses = [
        f"{time}:{second},hall,{value}"
        for time in ("08:59", "09:30", "10:15")
        for second, value in (("00", "on"), ("05", "off"))
    ]
    door = ["00:00,door,closed", "09:00,door,open", "09:00:05,door,closed"]
    life = Life(tmp_path, DOOR).live(*sorted(door + pulses))
    assert life.day().outings == ()
    drawn = lanes_of_day(life.folder, life.book.home, 1, life.now, ())
    assert "away" not in [activity["name"] for activity in drawn["activities"]]


def test_with_a_pet_and_no_mat_the_report_says_that_sleep_may_be_wrong(tmp_path):
    bedroom = '[sensors.bedroom]\nkind = "motion"\nroom = "bedroom"\n'
    life = Life(tmp_path, f"pets = true\n{bedroom}").live("00:00,bedroom,off", "00:00,hall,off")
    assert "a pet from a person" in said(life)[-2]
    assert "for the bed" in said(life)[-1]
    assert "ペット" in said(life, "ja")[-2]


def test_what_ended_while_the_hub_was_off_is_given_no_time(tmp_path):
    rows = ("01:00,sleeping,start", "05:00,hub,stop", "07:00,sleeping,end", "09:00,hub,start")
    rows += ("10:00,leaving_home,start", "11:00,hub,stop", "12:00,entering_home,start")
    day = Life(tmp_path).live(*rows, "13:00,hub,start").day()
    (outing,) = day.outings
    assert (day.up_at, outing.back_at, clock(outing.home_by)) == (None, None, "13:00")


def test_a_dead_sensor_is_named_and_all_dead_is_blind(tmp_path):
    rows = ("00:00,hall,off", "00:00,fridge,closed", "09:00,hall,unknown", "10:00,fridge,unknown")
    day = Life(tmp_path, FRIDGE).live(*rows, "11:00,fridge,closed", "12:00,hall,on").day()
    gaps = [(clock(gap.since), clock(gap.until), gap.sensors) for gap in day.blind + day.unread]
    assert gaps == [
        ("10:00", "11:00", ()),
        ("09:00", "12:00", ("hall",)),
        ("10:00", "11:00", ("fridge",)),
    ]


def test_sensors_that_notice_nothing_all_day_are_not_called_watching(tmp_path):
    lines = said(Life(tmp_path, "").live("05:00,hall,on", "05:01,hall,off", until=at("20:30")))
    assert lines[1].startswith("No sensor noticed anyone from 05:01 to 20:30")


FRIDGE = '[sensors.fridge]\nkind = "contact"\nroom = "kitchen"\n'


def pulses(day, every_s):
    times = (f"{day} {s // 3600:02}:{s // 60 % 60:02}" for s in range(0, 86400, every_s))
    return [row for time in times for row in (f"{time}:00,hall,on", f"{time}:05,hall,off")]


def test_a_cat_does_not_hide_that_no_person_was_seen(tmp_path):
    rows = [f"{EVE} 00:00,fridge,closed", *pulses(EVE, 3600), *pulses(DAY, 3600)]
    assert Life(tmp_path, f"pets = true\n{FRIDGE}").live(*rows, since=EVE).day().still


def test_a_chattering_sensor_is_named_and_does_not_hide_that_no_person_was_seen(tmp_path):
    life = Life(tmp_path, f"[watch]\n{FRIDGE}").live("00:00,fridge,closed", *pulses(DAY, 240))
    assert [(clock(gap.since), gap.sensors) for gap in life.day().unread] == [("06:00", ("hall",))]
    assert [clock(gap.since) for gap in life.day().still] == ["06:00"]


def test_while_they_sleep_last_nights_bedtime_is_not_given_as_tonights(tmp_path):
    life = Life(tmp_path).live(f"{EVE} 22:40,sleeping,start", since=EVE, until=at("06:00"))
    assert life.day().bed_at is None
    assert said(life)[2:4] == ["Went to bed the night before at 22:40.", "Not seen to get up yet."]


def test_a_nap_that_is_going_on_is_no_bedtime(tmp_path):
    assert Life(tmp_path).live("14:00,sleeping,start", until=at("14:30")).day().bed_at is None


@pytest.mark.parametrize(("door", "outings"), [("closed", 0), ("unknown", None)])
def test_outings_are_nought_only_if_the_door_could_be_read(tmp_path, door, outings):
    life = Life(tmp_path, '[sensors.door]\nkind = "contact"\nrole = "entrance"')
    moves = [f"{hour:02}:{end}" for hour in (7, 12) for end in ("00,hall,on", "01,hall,off")]
    life.live("00:00,door,closed", f"06:00,door,{door}", *moves, until=at("13:00"))
    assert counted(life.day(), life.book.home).outings == outings
    assert ("No outing was seen." in said(life)) == (outings == 0)


def test_a_door_that_was_never_heard_from_gives_no_count_of_outings(tmp_path):
    life = Life(tmp_path, '[sensors.door]\nkind = "contact"\nrole = "entrance"')
    life.live("07:00,hall,on", "07:01,hall,off", until=at("09:00"))
    assert counted(life.day(), life.book.home).outings is None
    assert "The hub was watching throughout." not in said(life)


def test_a_report_leads_with_the_verdict(tmp_path):
    life = Life(tmp_path, 'resident = "Mum"').live("20:00,hall,on", until=at("20:30"))
    seen_at = datetime.fromtimestamp(life.now, UTC)
    view = View(seen_at, {}, last_seen="In the hall.", last_seen_at=seen_at)
    running, stopped = (report_text(life.folder, DAY, 73800, life.now, v) for v in (view, None))
    assert running.startswith("Mum: All well\nWritten on Wednesday 10 March at 20:30.\n")
    assert "\nIn the hall.\n\nMum, Wednesday 10 March" in running
    assert stopped.startswith("Mum: Act now\n") and "The hub has stopped" in stopped


STILL = f"""say = "Are you all right?"
when = "pillbox is open for 10 min"
until = "pillbox closes"
priority = "high"
{LADDER}"""


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (
            ("13:00,pillbox,open", "15:00,pillbox,closed"),
            "There was an alarm at 13:10: “Are you all right?”",
        ),
        (
            (f"{EVE} 21:00,pillbox,open", f"{EVE} 23:00,pillbox,closed"),
            "an alarm at 21:10 yesterday",
        ),
        (("13:00,hub,help", "13:05,hub,done"), "There was a call for help at 13:00."),
        (("13:00,pillbox,open", "13:20,pillbox,closed"), None),  # It was settled at home.
        (
            (f"{EVE} 13:00,pillbox,open", f"{EVE} 15:00,pillbox,closed"),
            None,
        ),  # The last report had it.
    ],
)
def test_a_day_with_an_alarm_is_not_all_well_and_its_report_is_heard(tmp_path, rows, reason):
    life = Life(tmp_path, still=STILL).live(*rows, since=EVE, until=at("20:30"))
    now = datetime.fromtimestamp(life.now, UTC)
    view = View(now, {}, last_seen="In the hall.", last_seen_at=now)
    text, is_heard = daily_report(life.folder, DAY, 73800, life.now, view)
    assert text.startswith("Look at this" if reason else "All well")
    assert (reason or "") in text.partition("\n\n")[0]
    assert text.splitlines()[1] == f"Written on {DAY:%A} {DAY.day} {DAY:%B} at 20:30."
    parcel = Parcel(Notice(now, "r", "report", text, with_sound=is_heard), "anna", text)
    assert parcel.loudness == ("normal" if reason else "silent")
    assert not daily_report(life.folder, DAY + timedelta(1), 0, life.now, view).is_heard


def test_the_night_on_which_the_clocks_change(tmp_path):
    spring = date(2027, 3, 28)
    life = Life(tmp_path, zone="Europe/Berlin")
    rows = ("2027-03-27 22:00,sleeping,start", f"{spring} 07:00,sleeping,end")
    day = life.live(*rows, since=spring - timedelta(1), until=at("23:00", spring)).day(spring)
    assert (day.until - day.since, clock(day.up_at), day.blind) == (23 * 3600, "05:00", ())


def routine(days, last=DAY, up="07:{:02}", meals=("08", "12", "18")):
    for back in range(days):
        day = last - timedelta(back)
        yield f"{day - timedelta(1)} 22:{back % 5 * 10:02},sleeping,start"
        yield f"{day} {up.format(back % 4 * 10)},sleeping,end"
        for hour in meals:
            yield from (f"{day} {hour}:40,eating,start", f"{day} {hour}:55,eating,end")


def noticed(path, usual_days, *rows, count=1, until=None):
    before = routine(usual_days, DAY - timedelta(count))
    life = Life(path).live(
        *before, *rows, since=DAY - timedelta(usual_days + count - 1), until=until
    )
    return [Wording("en").say(each) for each in changes(*life.days(count), life.book.home)]


LATE = list(routine(1, up="10:{:02}", meals=["12"]))


def test_an_unusual_day_is_stated_as_facts(tmp_path):
    assert noticed(tmp_path, 10, *LATE) == [
        "Unusual: up at 10:00. In 10 earlier days it was usually about 07:10.",
        "Unusual: meals seen, 1. In 10 earlier days it was usually 3 by then.",
    ]


OUTAGES = [
    f"{DAY - timedelta(back)} {row}"
    for back in (1, 2, 3, 4)
    for row in ("14:00,hub,stop", "16:00,hub,start")
]


@pytest.mark.parametrize(
    ("usual_days", "rows", "until"),
    [
        (10, list(routine(1)), None),
        (6, LATE, None),  # Too few days to know.
        (10, [*LATE, *OUTAGES], None),  # Too few that were seen.
        (10, [*LATE, "17:00,hub,stop", "20:00,hub,start"], None),
        (10, list(routine(1)), at("13:30")),  # Dinner is still to come.
    ],
)
def test_nothing_is_called_unusual_without_cause(tmp_path, usual_days, rows, until):
    assert noticed(tmp_path, usual_days, *rows, until=until) == []


def test_a_week_that_has_shifted(tmp_path):
    assert noticed(tmp_path, 10, *routine(7, meals=["12", "18"]), count=7) == [
        "A change: meals seen in a day, 2. In 10 earlier days it was 3."
    ]


def test_a_daily_report_takes_up_where_the_last_left_off(tmp_path):
    rows = (f"{EVE} 08:01,hub,done pills", f"{EVE} 23:10,hub,stop", f"{EVE} 23:40,hub,start")
    life = Life(tmp_path, pills=PILLS).live(*rows, since=EVE, until=at("20:30"))
    assert report_text(life.folder, DAY, 20 * 3600 + 1800, life.now, None).splitlines()[-3:] == [
        "The day before, after 20:30:",
        "The hub could not see: 23:10 to 23:40. What happened then is missing below.",
        "“Pills”: 20:00 said, and not answered.",
    ]
    assert "\n\nTuesday 9 March\n" in report_text(life.folder, DAY, 0, life.now, None)


def test_a_report_too_long_for_a_phone_keeps_what_went_wrong_and_says_so(tmp_path):
    rule = f'say = "{"薬" * 70}"\nwhen = "every day at 08:00"\nto = ["speaker"]'
    many = {f"r{number}": rule for number in range(30)}
    life = Life(tmp_path, 'language = "ja"', z=PILLS, **many).live(since=EVE, until=at("12:00"))
    text = report_text(life.folder, DAY, 12 * 3600, life.now, None)
    assert len(text.encode()) < 4000
    assert text.count("「Pills」") == 2
    assert text.endswith(Wording("ja")("report.cut_short"))


def test_each_report_is_owed_once_and_only_three_after_a_long_silence(tmp_path):
    phone = '[outputs.ben]\nkind = "webhook"\nurl = "http://127.0.0.1:9"\ndaily_report = "20:30"'
    home = Life(tmp_path, phone).book.home

    def owed(now):
        due = ReportsDue(home, [home.outputs["ben"]], tmp_path / "sent")
        days = [day for _, day in due.owed(now)]
        for day in days:
            due.settle("ben", day)
        return [day.day for day in days]

    assert [owed(at(time)) for time in ("20:00", "20:30", "20:31")] == [[], [10], []]
    assert owed(at("09:00", DAY + timedelta(10))) == [17, 18, 19]


def test_an_opening_that_came_too_early_to_count_is_told(tmp_path):
    dose = 'when = "every day at 08:00"\nuntil = "pillbox opens"\nearly_by = "1 h"\nexpires = "2 h"'
    write_home(tmp_path, {"pills": dose})
    rows = ("06:00,pillbox,closed", "06:55,pillbox,open", "06:56,pillbox,closed")
    (tmp_path / "day.csv").write_text("".join(f"2027-02-10 {row}\n" for row in rows))
    report = nudgehub(tmp_path, "report", tmp_path / "day.csv").stdout
    assert "not answered" in report and "The pillbox was opened at 06:55." in report


@pytest.mark.parametrize(("language", "words"), [("en", "see to it"), ("ja", "引き受けました")])
def test_a_call_for_help_that_a_carer_took_on_is_not_called_unanswered(tmp_path, language, words):
    life = Life(tmp_path).live("14:43,hub,help", "14:44,hub,seen @help")
    (line,) = [line for line in said(life, language) if "14:43" in line]
    assert words in line and "not answered" not in line and "応答なし" not in line
