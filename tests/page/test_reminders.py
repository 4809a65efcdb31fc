"""Reminders in plain words, their editing and its undo, and "why", through the page's routes."""

import json
import time
from datetime import datetime

import pytest

from hub.home.timeline import Row
from hub.messages.commands import Reply
from hub.store.last_good import load_home
from hub.store.recall import record
from hub.store.rulebook import open_book
from tests.page.wall import paired, rule

PILLS = """# From the doctor.
say.en = "Take 1/2 a tablet."
say.ja = "半錠飲んでください。"
when = "every day at 08:00 and 20:00 while stove is off"
repeat = "10 min"
"""
FILES = {
    "pills": PILLS,
    "door": 'say = "The door, at {time}."\nwhen = "front_door opens"\n',
    "past": 'say = "Dentist"\nwhen = "on 2020-01-06 at 10:00"\n',
}


@pytest.fixture
def wall(walls):
    made = walls('timezone = "Asia/Tokyo"', command=lambda *_: Reply(True))
    made.folder.rules.mkdir()
    for name, text in FILES.items():
        (made.folder.rules / f"{name}.toml").write_text(text)
    made.show(rules=[rule(name, name) for name in FILES])
    return made


def post(wall, path, headers=None, **body):
    return json.load(wall.ask(path, body, **(headers or {})))


def stored(wall):
    return (wall.folder.rules / "pills.toml").read_text()


def test_each_is_described_with_what_a_form_can_change(wall):
    pills, door, past = map(post(wall, "/rules")["rules"].get, FILES)
    assert pills["form"] == {
        "say": "Take 1/2 a tablet.",
        "times": ["08:00", "20:00"],
        "weekdays": list(range(7)),
    }
    assert "the front door opens" in door["when"] and door["form"] == {}
    assert [each["over"] for each in (pills, door, past)] == [False, False, True]


def test_an_edit_changes_only_what_was_changed_and_can_be_undone(wall):
    form = {"say": "Take 1/2 a tablet.", "times": ["20:00", "09:30"], "weekdays": [4, 0]}
    assert "09:30" in post(wall, "/edit", rule="pills", **form)["text"]
    moved = "every monday and friday at 09:30 and 20:00"
    assert stored(wall) == PILLS.replace("every day at 08:00 and 20:00", moved)
    assert post(wall, "/undo", rule="pills")["ok"] and stored(wall) == PILLS
    assert not post(wall, "/undo", rule="pills")["ok"]


def test_new_words_stay_words(wall):
    assert post(wall, "/edit", rule="pills", say='Say "{stove}"\nwhen = 1')["ok"]
    assert open_book(wall.folder).rules["pills"].say == {"": ('Say "(stove)"\nwhen = 1',)}


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("pills", {"times": ["08:00", "08:00"]}),
        ("pills", {"times": ["teatime", "20:00"]}),
        ("pills", {"times": "08:00"}),
        ("pills", {"weekdays": []}),
        ("pills", {"weekdays": [7]}),
        ("pills", {"say": "  "}),
        ("past", {"date": "2021-01-01"}),
        ("../home", {"say": "Hello"}),
    ],
    ids=str,
)
def test_a_bad_edit_is_refused_and_changes_nothing(wall, name, form):
    assert wall.ask("/edit", {"rule": name, **form}).status in (400, 403)
    assert {file.stem: file.read_text() for file in wall.folder.rules.iterdir()} == FILES


def test_an_undo_never_takes_back_what_someone_else_did(wall):
    resident = paired(wall, role="resident")
    post(wall, "/edit", resident, rule="pills", times=["07:00", "20:00"])
    post(wall, "/edit", rule="pills", say="Take a whole tablet.")
    assert not post(wall, "/undo", resident, rule="pills")["ok"] and "whole" in stored(wall)
    assert post(wall, "/remove", rule="door")["ok"]
    assert not post(wall, "/undo", resident, rule="door")["ok"]
    assert "door" not in open_book(wall.folder).rules
    assert post(wall, "/undo", rule="door")["ok"] and "door" in open_book(wall.folder).rules


@pytest.mark.parametrize("names_version", [True, False])
def test_a_form_that_was_opened_before_anothers_change_does_not_undo_it(wall, names_version):
    anna = paired(wall, "anna", "carer")
    shown = post(wall, "/rules", anna)["rules"]["pills"]
    assert post(wall, "/edit", rule="pills", say="Take a whole tablet.")["ok"]
    form = shown["form"] | {"rule": "pills", "times": ["09:00", "20:00"]}
    if names_version:  # The page may have asked again, while the editor stayed open.
        form["version"] = shown["version"]
        post(wall, "/rules", anna)
    for path in ("/edit", "/remove"):
        refusal = wall.ask(path, form, **anna)
        assert (refusal.status, "Someone else" in json.load(refusal)["text"]) == (409, True)
    assert "whole" in stored(wall) and "08:00" in stored(wall)


def test_why_takes_in_the_whole_minute_on_the_homes_clock_and_nothing_of_the_future(wall):
    minute, zone = time.time() // 60 * 60 - 1800, load_home(wall.folder).timezone
    rows = [Row(minute - 600, "front_door", False), Row(minute + 40, "front_door", True)]
    record(wall.folder, open_book(wall.folder), rows, minute - 600, minute + 1500)

    def why(at, headers=None, **more):
        picked = f"{datetime.fromtimestamp(at, zone):%Y-%m-%dT%H:%M}"
        return post(wall, "/why", headers, rule="door", at=picked, **more)

    said = f"The door, at {datetime.fromtimestamp(minute, zone):%H:%M}."
    (plain,) = why(minute, plain=True)["lines"]
    assert said in plain and "front_door" not in plain
    assert why(minute, paired(wall, role="resident"))["lines"] == [plain]
    assert said not in why(minute - 60, plain=True)["lines"][0]
    trace = "\n".join(why(minute)["lines"])
    assert said in trace and "front_door" in trace
    assert why(minute + 7200) == {"ok": False, "text": "That time has not come yet."}
    assert "JST" in why(minute - 7200)["text"]
