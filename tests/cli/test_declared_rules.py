"""The rules that home.toml declares are served by the same commands as those with files."""

import json

import pytest

from hub.authoring.rule_changes import RuleChanges
from hub.core.permissions import Forbidden
from hub.home.folder import Folder
from hub.home.settings import read_home
from hub.messages.commands import TERMINAL
from hub.reports.why import why
from hub.store import recall
from hub.store.editions import Editions
from hub.store.rulebook import open_book
from hub.triggers.book import Book, load_rule
from tests.household import CARERS, at, events, home_text, rows_of, write_home
from tests.live import nudgehub

SMOKE = '\n[sensors.smoke]\nkind = "alarm"\nroom = "hall"\n'
TITLE = "Smoke alarm in the hall"


@pytest.fixture
def home(tmp_path):
    return write_home(tmp_path, {"door": "door opens"}, more=SMOKE + CARERS)


def test_the_watch_is_there_only_with_its_table():
    assert read_home("")[0].watch is None
    assert read_home("[watch]")[0].watch
    assert read_home("[watch]\nstilness = 1")[1]


def test_list_and_show_give_its_title(home):
    alarm, door = json.loads(nudgehub(home, "list", "--json").stdout)
    assert (alarm["name"], alarm["title"], alarm["when"]) == ("alarm.smoke", TITLE, "smoke is on")
    assert "title" not in door
    assert TITLE in nudgehub(home, "show", "alarm.smoke").stdout


def test_it_can_be_replayed_alone_and_paused_while_no_hub_runs(home):
    (home / "t.csv").write_text("time,sensor,value\n2027-01-13 12:00,smoke,on\n")
    played = nudgehub(home, "replay", str(home / "t.csv"), "--rule", "alarm.smoke")
    assert "There is smoke in the hall." in played.stdout
    assert nudgehub(home, "pause", "alarm.smoke").returncode == 0


def test_it_cannot_be_edited_or_removed(home):
    for command in ("remove", "edit"):
        done = nudgehub(home, command, "alarm.smoke")
        assert done.returncode and "comes from home.toml" in done.stderr
    folder = Folder.at(home)
    with pytest.raises(Forbidden, match="declared"):
        RuleChanges(folder, open_book(folder).home, TERMINAL, print).remove("alarm.smoke")
    assert [path.name for path in (home / "rules").iterdir()] == ["door.toml"]


def test_a_file_cannot_take_its_place(home):
    (home / "rules/alarm.smoke.toml").write_text('say = "Hush."\nwhen = "door opens"')
    book = open_book(Folder.at(home))
    assert book.rules["alarm.smoke"].title == TITLE
    assert "Rename it." in str(book.problems[0])


def test_reports_find_it_with_no_file():
    home, _ = read_home(home_text(SMOKE))
    assert Editions(Book(home)).rule_at("alarm.smoke", 0).title == TITLE


def test_why_and_the_report_tell_of_an_alarm(home):
    folder = Folder.at(home)
    book = open_book(folder)
    rows = rows_of("02:00 smoke on; 02:01 hub done alarm.smoke; 02:07 smoke off", book)
    recall.record(folder, book, rows, at("00:00", book), at("23:59", book))
    assert "smoke is on" in "\n".join(why(folder, "alarm.smoke", at("02:03", book)))
    (home / "t.csv").write_text("2026-01-13 02:00,smoke,on\n2026-01-13 02:07,smoke,off\n")
    report = nudgehub(home, "report", home / "t.csv").stdout
    assert TITLE in report and "alarm.smoke" not in report


def test_a_dead_detector_is_told_by_its_title():
    found = events({}, "11:00 smoke off; 12:00 smoke unknown", more=SMOKE + CARERS)
    (notice,) = (event for event in found if event.get("sensor") == "smoke")
    assert notice["rules"] == ["alarm.smoke"] and TITLE in notice["text"]


def test_carers_hear_of_a_pause_by_its_title():
    found = events({}, "12:00 hub pause alarm.smoke", more=SMOKE + CARERS)
    (notice,) = (event for event in found if event.get("kind") == "paused")
    assert TITLE in notice["text"] and {"daughter", "son"} <= set(notice["to"])


@pytest.mark.parametrize(
    ("outputs", "told", "is_warned"),
    [
        ("", ("tablet",), True),
        ('[outputs.carer]\nkind = "tablet"', ("tablet", "carer"), True),
        (
            '[outputs.carer]\nkind = "ntfy"\nurl = "http://127.0.0.1:9/x"',
            ("tablet", "carer"),
            False,
        ),
        (CARERS, ("daughter", "son"), False),
    ],
)
def test_who_stands_in_for_carers(outputs, told, is_warned):
    home, _ = read_home(SMOKE + outputs)
    assert (home.rung_in_an_emergency, home.alarms_stay_in_the_house) == (told, is_warned)
    # With no detector, only a "carer" that is the resident's own tablet is warned of.
    assert read_home(outputs)[0].alarms_stay_in_the_house == ("tablet" in outputs)


@pytest.mark.parametrize(("key", "is_warned"), [("", True), ("carer = true", False)])
def test_a_missed_dose_that_would_reach_no_phone_is_warned_of(key, is_warned):
    aspirin = 'medicine = "Aspirin"\n[[dose]]\nwhen = "every day at 08:00"'
    phone = f'[outputs.carer]\nkind = "ntfy"\nurl = "http://127.0.0.1:9/x"\n{key}\n'
    book = Book(read_home(phone)[0])
    book.rules["aspirin"], _ = load_rule("aspirin", "aspirin.toml", aspirin, book.home)
    assert book.alarms_stay_in_the_house == is_warned
