import codecs
import contextlib
import json
import unicodedata
from argparse import Namespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.cli.check import check_command
from hub.core.replay import replay
from hub.home.document import decode
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.settings import read_home
from hub.store.rulebook import open_book
from hub.triggers.book import Book, load_rule
from tests.household import home_text, write_home

HOME = read_home(home_text())[0]
RULE = 'say = "Tür zu."\nwhen = "door is open for 10 min"\nrepeat = "5 min"\nonce = true\n'


def loaded(text, file="r.toml"):
    rule, problems = load_rule("r", file, text, HOME)
    assert problems == []
    return rule.say, rule.when, rule.repeat, rule.once


def mistakes(text, file="r.toml", source=None):
    rule, problems = load_rule("r", file, text, HOME, source)
    assert rule is None
    return [str(problem) for problem in problems]


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + RULE.replace("\n", "\r\n").encode(),
        RULE.encode("utf-16"),
        RULE.encode("cp1252"),
        'Say = "Tür zu."\nWHEN = "DOOR is open for 10Min"\nrepeat = "5m"\nonce = "Yes"'.encode(),
        unicodedata.normalize("NFD", RULE).encode(),
        "say = Tür zu.\nwhen = door is open for 10 min  # bare\nrepeat = 5 min\nonce = on".encode(),
        "say = “Tür zu.”\nwhen = “door is open for 10 min”\nrepeat = “5m”\nonce = True".encode(),
    ],
)
def test_a_rule_reads_the_same_however_it_was_saved(saved):
    assert loaded(decode(saved)) == loaded(RULE)


def test_json_takes_the_same_keys():
    given_keys = {"say": "Tür zu.", "when": "door is open for 10 min", "repeat": "5 min"}
    assert loaded(json.dumps(given_keys | {"once": True, "until": None}), "r.json") == loaded(RULE)


def test_japanese_from_an_old_editor():
    assert decode('say = "お薬をどうぞ"'.encode("cp932")) == 'say = "お薬をどうぞ"'


@pytest.mark.parametrize(
    ("language", "say", "encoding"),
    [
        ("ja", "薬", "cp932"),
        ("ja", "水分補給", "cp932"),
        ("ja", "水分補給", "utf-16"),
        ("ja", "Tür zu.", "cp1252"),
        ("en", "It’s 20°C", "cp1252"),
        ("en", "“Café” – ½ €5…", "cp1252"),
        ("en", "お薬をどうぞ", "cp932"),
        ("en", "ÄÖÜ", "utf-16"),
    ],
)
def test_the_homes_language_settles_an_old_encoding(tmp_path, language, say, encoding):
    (tmp_path / "rules").mkdir()
    home = f'Language = {language}\n[sensors.door]\nkind = "contact"\naliases = "{say}"\n'
    (tmp_path / "home.toml").write_bytes(home.encode(encoding))
    (tmp_path / "rules/a.toml").write_bytes(f'say = "{say}"\nwhen = "door opens"'.encode(encoding))
    book = open_book(Folder.at(tmp_path))
    assert book.home.sensors["door"].aliases == (say,)
    assert f'"{say}"' in book.texts["rules"]["a"][1]


def test_check_warns_of_each_file_that_is_not_utf8(tmp_path, capsys):
    write_home(tmp_path, {"fine": "door opens"})
    (tmp_path / "rules/old.toml").write_bytes(RULE.encode("cp1252"))
    (tmp_path / "rules/junk.toml").write_bytes(b"\x81 \x81")
    assert check_command(Namespace(json=False, files=[]), Folder.at(tmp_path)) == 1
    told = capsys.readouterr().err
    assert "rules/junk.toml: this is not text" in told and "fine.toml" not in told
    assert "rules/old.toml: warning: it is not UTF-8" in told


def test_unquoted_clock_times_are_times_but_no_duration():
    home, problems = read_home(
        "quiet_hours = 22:30-07:30\n[times]\nbedtime = 22:30\nlunch_at = 07:30"
    )
    assert (problems, home.times.bedtime, home.times.lunch_at) == ([], 81000, 27000)
    assert home.quiet_hours == (81000, 27000)
    assert "ambiguous without units" in mistakes(RULE + "expires = 12:34")[0]


def test_every_mistake_is_listed_with_its_line_and_the_nearest_name():
    text = """say = "Hi."
when = "dor opens while stove is open"
prority = "high"
to = ["speakr"]
repeat = 5
escalate = { after = "5 min" }
until = "door is open"
"""
    expected = [
        ("r.toml:2: when", "Did you mean door?"),
        ("r.toml:2: when", '"is on"'),
        ("r.toml:3: prority", "Did you mean priority?"),
        ("r.toml:4: to", "Did you mean speaker?"),
        ("r.toml:5: repeat", "without units"),
        ("r.toml:6: escalate", "both keys"),
        ("r.toml:7: until", "is a state"),
    ]
    for found, (place, remedy) in zip(mistakes(text), expected, strict=True):
        assert found.startswith(f"rules/{place}") and remedy in found


@pytest.mark.parametrize(
    ("text", "file", "message"),
    [
        ("", "r.toml", "nothing to say"),
        ('say = "Hi.\nwhen = "door opens"', "r.toml", "r.toml:1: this is not TOML"),
        ('say = "a"\nsay = "b"', "r.toml", "r.toml:2: this is given twice"),
        ('{"say": "a",\n}', "r.json", "r.json:2: this is not JSON"),
        ("[" * 50_000, "r.json", "nests over"),
        ("a = " + "[" * 50_000, "r.toml", "nests over"),
        (RULE + "version = 2", "r.toml", "reads version 1"),
        ('say = "a"\ntrigger = "../x.py"', "r.toml", "beside this one"),
        ('say = "a"\ntrigger = "x.py"', "r.toml", "x.py cannot be read"),
        ('say = "a"\nwhen = "attic is above 3"', "r.toml", "attic.temperature"),
        ('say = "a"\nwhen = "no motion in kichen"', "r.toml", "Did you mean kitchen?"),
    ],
)
def test_what_is_wrong_is_named(text, file, message):
    assert message in mistakes(text, file)[0]


def test_a_python_trigger_is_checked_without_running_it():
    rule = 'say = "a"\ntrigger = "x.py"'
    assert mistakes(rule, source="def trigger(:\n")[0].startswith("rules/x.py:1:")
    assert "has no trigger" in mistakes(rule, source="raise SystemExit")[0]


def test_home_mistakes_come_all_at_once_and_keep_secrets():
    text = """timezone = "Europe/Berln"
notices_to = ["carrer"]
heartbeat_url = "hc-ping.example/secret-token"
[sensors.every]
kind = "contct"
[outputs.carer]
kind = "tablet"
"""
    found = "\n".join(map(str, read_home(text)[1]))
    for part in (
        "toml:1: timezone",
        "Europe/Berlin?",
        "mean carer?",
        "toml:4: sensors.every: rules use",
    ):
        assert part in found
    assert "toml:5: sensors.every.kind" in found and "secret-token" not in found


def test_editors_leftovers_are_not_rules_and_a_huge_file_is_refused(tmp_path):
    leftovers = (
        ".a.toml.swp",
        "a.toml~",
        "#a.toml#",
        ".#a.toml",
        "a.toml.bak",
        "4913.",
        "._a.toml",
    )
    write_home(
        tmp_path, {"a": "door opens", "big.toml": "#" * 70_000} | dict.fromkeys(leftovers, "[")
    )
    book = open_book(Folder.at(tmp_path))
    assert list(book.rules) == ["a"]
    assert [str(p) for p in book.problems] == [
        "rules/big.toml: it is over the limit of 64 KiB. Make it smaller."
    ]


VALUES = st.recursive(
    st.sampled_from(
        [None, True, -1, 1e308, "", "10 min", "door opens", "door is open", "carer", "2027-02-10"]
    )
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["after", "to", "say", "while", "en", "expect", "from"]), inner
        )
    ),
    max_leaves=5,
)
KEYS = "say when until to date repeat escalate instead test say_on once trigger keep cooldown"


@given(st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=3))
def test_whatever_is_accepted_runs(keys):
    text = json.dumps({"say": "Hi.", "when": "every 1 h"} | keys)
    rule, problems = load_rule("r", "r.json", text, HOME)
    assert rule or problems
    if rule:
        list(replay(Book(HOME, {"r": rule}), [], 1.8e9, 1.8e9 + 7200))


@given(st.randoms(), st.text(max_size=6))
def test_a_mangled_home_is_read_or_complained_of(rng, noise):
    text, cut = home_text(), rng.randrange(len(home_text()))
    with contextlib.suppress(Mistake):
        home, problems = read_home(text[:cut] + noise + text[cut + rng.randrange(9) :])
        assert problems or home.channels
