import json
import tomllib
from datetime import date

import pytest

from hub.home.folder import Folder
from hub.store import rule_writer
from tests.household import write_home

MINE = """\
# Mum's evening pills.
When = "every day at 20:00"  # after the news
say = Take your pills
repeat = "5 min"

[[test]]
expect = []
"""


@pytest.fixture
def folder(tmp_path):
    return Folder.at(write_home(tmp_path, {"pills.toml": MINE}))


def test_an_edit_keeps_comments_and_order_and_puts_new_keys_above_the_tables(folder):
    escalate = {"after": "9 min", "to": ["carer"]}
    keys = {"when": "every day at 21:00", "repeat": None, "escalate": escalate}
    rule_writer.change(folder, "pills", keys, "en")
    assert (folder.rules / "pills.toml").read_text().splitlines()[:4] == [
        "# Mum's evening pills.",
        'When = "every day at 21:00"  # after the news',
        'say = "Take your pills"',
        'escalate = {after = "9 min", to = ["carer"]}',
    ]


def test_a_json_rule_stays_json(folder):
    (folder.rules / "a.json").write_text('{"say": "Hi.", "when": "door opens", "once": true}')
    rule_writer.change(folder, "a", {"once": None, "date": date(2027, 1, 14)}, "en")
    expected = {"say": "Hi.", "when": "door opens", "date": "2027-01-14"}
    assert json.loads((folder.rules / "a.json").read_text()) == expected


def test_a_new_rule_overwrites_none_and_its_text_stays_text(folder):
    say = 'Say "hi"\npaused = true \\ 薬'
    assert rule_writer.add(folder, "Pills", rule_writer.edited("", {"say": say})) == "Pills_2"
    assert tomllib.loads((folder.rules / "Pills_2.toml").read_text()) == {"say": say}
    assert rule_writer.remove(folder, "pills").read_text() == MINE
