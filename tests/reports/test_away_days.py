"""The report says that the resident is away, and how each visit went."""

from datetime import timedelta

from hub.language import Wording
from hub.reports.daily_text import Reporter
from tests.live import nudgehub
from tests.reports.lives import DAY, PILLS, Life
from tests.reports.test_daily import noticed, routine, said

EVE = DAY - timedelta(1)
DOOR = '[sensors.door]\nkind = "contact"\nrole = "entrance"'
HELP = 'visitor = "The home help"\nwhen = "every day at 09:00 and 17:00"'


def test_a_day_away_says_so_and_nothing_of_meals_sleep_or_an_outing(tmp_path):
    rows = (f"{EVE} 10:00,away,on", f"{EVE} 10:30,leaving_home,start", "12:00,eating,start")
    life = Life(tmp_path, pills=PILLS).live(*rows, since=EVE)
    assert said(life)[2:] == ["Away from home."]
    assert said(life, "ja")[2:] == ["不在です。"]
    table = Reporter(life.book, Wording("en", "carer")).week(life.days()[0])
    assert [row[1] for row in table[1:5]] == ["away"] * 4


def test_the_day_of_leaving_keeps_what_came_before_also_from_a_timeline(tmp_path):
    rows = ("07:30,eating,start", "07:50,eating,end", "10:00,away,on", "10:30,leaving_home,start")
    life = Life(tmp_path).live(*rows)
    assert said(life)[2:] == ["Away from home: 10:00 to 24:00.", "Meals seen: breakfast 07:30."]
    (tmp_path / "day.csv").write_text(life.timeline(rows))
    assert "Away from home: 10:00 to" in nudgehub(tmp_path, "report", tmp_path / "day.csv").stdout


def test_days_away_are_neither_judged_nor_learned_from(tmp_path_factory):
    late = list(routine(1, up="10:{:02}", meals=["12"]))
    assert noticed(tmp_path_factory.mktemp("home"), 8, *late)
    assert noticed(tmp_path_factory.mktemp("home"), 8, *late, "13:00,away,on") == []
    trip = (f"{DAY - timedelta(5)} 09:00,away,on", f"{DAY - timedelta(3)} 09:00,away,off")
    assert noticed(tmp_path_factory.mktemp("home"), 8, *late, *trip) == []


def test_the_report_names_each_visit_and_whether_someone_came(tmp_path):
    larder = '[sensors.larder]\nkind = "contact"\nroom = "kitchen"\n'
    life = Life(tmp_path, f'activities = "bus"\n{DOOR}\n{larder}', help=HELP)
    life.live(
        "00:00,door,closed",
        "00:00,larder,closed",
        "09:05,door,open",
        "09:06,door,closed",
        "09:10,larder,open",
        "09:55,door,open",
        "09:56,door,closed",
    )
    assert [line for line in said(life) if "home help" in line] == [
        "The home help was expected from 09:00 to 10:00. The door was used at 09:05 and 09:55.",
        "The home help was expected from 17:00 to 18:00, but nobody was seen to come: "
        "no outside door reported being opened.",
    ]
