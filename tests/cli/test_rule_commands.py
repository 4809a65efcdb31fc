"""The commands that need no running hub, as a user runs them."""

import json
import sys

import pytest

from tests.household import write_home
from tests.live import free_port, nudgehub

DOOR = "door is open for 10 min"
TIMELINE = "time,sensor,value\n" + "".join(
    f"2027-01-13 {time},door,{value}\n"
    for time, value in [
        ("12:00", "open"),
        ("12:08", "closed"),
        ("13:00", "open"),
        ("13:30", "closed"),
    ]
)


@pytest.fixture
def home(tmp_path):
    (tmp_path / "t.csv").write_text(TIMELINE)
    return write_home(tmp_path, {"door": DOOR})


def lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_init_writes_a_home_whose_starter_rules_all_load_and_pass(tmp_path):
    (made,) = lines(nudgehub(tmp_path, "init", "--json"))
    assert len(made["rules"]) >= 14
    (checked,) = lines(nudgehub(tmp_path, "check", "--json"))
    unheard, no_phone = checked["problems"]  # It has no real sensor and no carer's phone yet.
    assert unheard["warning"] and "have never reported" in unheard["text"]
    assert no_phone["warning"] and "Nobody outside the house" in no_phone["text"]
    (tested,) = lines(nudgehub(tmp_path, "test", "--json"))
    assert {test["rule"] for test in tested["tests"]} == set(made["rules"])


def test_init_keeps_what_is_there(home):
    before = (home / "home.toml").read_text()
    assert "Kept" in nudgehub(home, "init").stdout
    assert (home / "home.toml").read_text() == before
    assert [path.name for path in (home / "rules").iterdir()] == ["door.toml"]


def test_check_lists_the_mistakes_of_every_file_and_warns_of_what_cannot_be_detected(home):
    write_home(
        home,
        {"a": "dor opens", "b": "door opns", "c": "I wake up", "d": "on 2020-01-01 at 09:00"},
        activities=None,
        languag='"en"',
    )
    done = nudgehub(home, "check")
    assert done.returncode == 1
    for place in ("home.toml:5:", "rules/a.toml:2:", "rules/b.toml:2:", "rules/c.toml:2: warning"):
        assert place in done.stderr
    assert "rules/d.toml: warning: it has no day left" in done.stderr
    assert "3 mistakes" in done.stderr


def test_a_failing_rule_test_says_what_happened_instead(home):
    test = '[[test]]\ntimeline = ["12:00, door, open"]\nexpect = ["12:05"]'
    write_home(home, {"door": f'when = "{DOOR}"\n{test}'})
    done = nudgehub(home, "test")
    assert done.returncode == 1
    assert "rules/door.toml:3: expected 12:05, but got 12:10" in done.stdout


def test_replay_prints_deliveries_and_leaves_no_state(home):
    notice, nudge = lines(nudgehub(home, "replay", home / "t.csv", "--json"))
    assert (notice["type"], notice["sensor"]) == ("notice", "shed")
    assert (nudge["at"], nudge["rule"], nudge["late"]) == (
        "2027-01-13T13:10:00+01:00",
        "door",
        False,
    )
    assert "1 nudge: door 1" in nudgehub(home, "replay", home / "t.csv").stdout
    assert not (home / "state").exists()


def test_compare_shows_what_an_edit_adds_and_removes(home):
    (home / "door.toml").write_text('say = "Hi."\nwhen = "door is open for 5 min"')
    found = lines(
        nudgehub(home, "replay", home / "t.csv", "--compare", home / "door.toml", "--json")
    )
    assert [(line["change"], line["at"][11:16]) for line in found] == [
        ("added", "12:05"),
        ("added", "13:05"),
        ("removed", "13:10"),
    ]


def edit(home, text):
    editor = home / "editor.py"
    editor.write_text(f"import sys; open(sys.argv[1], 'w').write({text!r})")
    return nudgehub(
        home, "edit", "door", env={"EDITOR": f"{sys.executable} {editor}", "TMPDIR": str(home)}
    )


def test_edit_installs_only_what_loads_and_keeps_a_bad_draft(home):
    before = (home / "rules/door.toml").read_text()
    done = edit(home, 'say = "Hi."\nwhen = "dor opens"')
    assert done.returncode == 1 and "Did you mean door?" in done.stderr
    assert (home / "rules/door.toml").read_text() == before
    assert "dor opens" in next(home.glob("nudgehub-*/door.toml")).read_text()
    assert edit(home, 'say = "Hi."\nwhen = "door opens"').returncode == 0
    assert "door opens" in nudgehub(home, "show", "door").stdout


def test_remove_keeps_the_file_and_list_no_longer_has_it(home):
    assert [rule["when"] for rule in lines(nudgehub(home, "list", "--json"))[0]] == [DOOR]
    assert nudgehub(home, "remove", "door").returncode == 0
    assert lines(nudgehub(home, "list", "--json")) == [[]]
    assert (home / "rules/removed/door.toml").exists()


def test_status_says_plainly_when_the_hub_is_down(home):
    port = free_port()
    write_home(home, port=port)
    assert f"NOT running: no broker at 127.0.0.1:{port}" in nudgehub(home, "status").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["stauts"], "Did you mean status?"),
        (["show", "dor"], "Did you mean door?"),
        (["pause", "dor"], "Did you mean door?"),
        (["done", "door"], "not running"),
        (["replay", "nowhere.csv"], "nowhere.csv: No such file"),
        (["replay", "--last", "30d"], "no history yet"),
        (["why", "door", "--at", "teatime"], "is not a time"),
        (["--home", "/nonexistent", "check"], "Run `nudgehub setup` or `nudgehub init`"),
    ],
)
def test_a_mistake_has_a_remedy_and_no_traceback(home, words, message):
    done = nudgehub(home, *words)
    assert done.returncode == 1
    assert message in done.stderr and "Traceback" not in done.stderr
