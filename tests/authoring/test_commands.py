"""`add`, `chat` and `export`, as processes."""

import json
import os
import pty
import subprocess
from datetime import datetime

import pytest

from hub.authoring.export import intent
from hub.store.last_good import load_home
from tests.authoring.household import NOW, ZONE, Household, at
from tests.authoring.test_phrasings import DAY
from tests.live import NUDGEHUB, nudgehub

THEN = ("--now", "2027-01-13 10:00")


def test_yes_skips_the_confirmation_and_never_a_question(home):
    def add(*words):
        done = nudgehub(home.folder.root, "add", *words, *THEN, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert add("remind me to call Sam at 5pm")["status"] == "ask"
    assert add("remind me to call Sam", "--yes")["status"] == "ask"
    assert add("tell me if the garage opens", "--yes")["status"] == "refused"
    assert home.rules == {}
    saved = add("remind me to call Sam at 5pm", "--yes")
    assert (saved["status"], saved["rule"]) == ("saved", home.rule.name)


def test_add_converses_at_a_terminal(home):
    ours, theirs = pty.openpty()
    command = [NUDGEHUB, "--home", home.folder.root, "add", "remind me to call Sam", *THEN]
    os.write(ours, b"at 5pm\nyes\n")
    subprocess.run(command, stdin=theirs, stdout=theirs, check=True, timeout=120)
    os.close(ours)
    os.close(theirs)
    assert str(home.rule.when) == "on 2027-01-13 at 17:00"


def test_chat_reads_a_pipe(home):
    lines = "\ufeffremind me to stretch\r\n\r\nevery day at 9am\ryes"
    done = nudgehub(home.folder.root, "chat", *THEN, "--json", input=lines)
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == [
        "ask",
        "ask",
        "saved",
    ]


def test_export_gives_the_intent_and_no_secret(tmp_path):
    home = Household(tmp_path, tables='[mqtt]\nusername = "me"\npassword = "hunter2"\n')
    home.say("urgent: remind me to take my keys when I leave tomorrow", "yes")
    done = nudgehub(tmp_path, "export", "take_keys")
    exported = json.loads(done.stdout)
    wanted = {
        "message": "Take your keys.",
        "recurrence": "once",
        "date": "2027-01-14",
        "priority": "high",
    }
    assert wanted.items() <= exported.items()
    assert "hunter2" not in done.stdout
    missing = nudgehub(tmp_path, "export", "take_key")
    assert (missing.returncode, "Did you mean take_keys?" in missing.stderr) == (1, True)


@pytest.mark.parametrize(
    ("text", "recurrence"),
    [
        ("remind me every day before dinner to lay the table", "daily"),
        ("remind me every wednesday at sunset to close up", "weekly"),
        ("tell me if the laundry sits in the washer for half an hour", "every time"),
        ("tell me if the TV is on for 45 minutes", "every time"),
        ("warn me if I go out with the hob on", "every time"),
        ("every day after lunch remind me to floss", "every time"),
    ],
)
def test_the_exported_trigger_runs_and_agrees_with_the_rule(tmp_path, text, recurrence):
    home = Household(tmp_path, tables='[times]\nlunch = "12:00-13:30"\n', confirm=False)
    home.say(text)
    exported = intent(home.rule, load_home(home.folder))
    assert exported["recurrence"] == recurrence
    module = {}
    exec(exported["trigger"], module)
    rows, fired, was = home.rows(DAY), [], False
    sensors, activities, blackboard = {}, {}, {}
    for now in sorted({*range(int(NOW), int(at("19:00")), 60), *(row.at for row in rows)}):
        activities |= {"entering_home": False, "leaving_home": False}
        for row in (row for row in rows if row.at == now):
            if row.name.startswith("activity."):
                activities[row.name.partition(".")[2]] = row.value == "start"
            else:
                sensors[row.name] = row.value
        time = datetime.fromtimestamp(now, ZONE)
        true = module["trigger"](time, sensors, activities, blackboard)
        fired += [f"{time:%H:%M}"] * (true and not was)
        was = true
    assert fired == home.hears(DAY, at("19:00")) != []
