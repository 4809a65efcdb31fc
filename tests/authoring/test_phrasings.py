import re
from datetime import datetime
from pathlib import Path

import pytest

from hub.authoring.coverage import doubt_about
from hub.authoring.intent import Create, Expecting
from hub.authoring.planning.planner import plan
from hub.authoring.planning.question import Gap, Question
from hub.authoring.reading.names import names_in
from hub.authoring.reading.plain import read_plainly
from hub.authoring.reading.vocabulary import is_japanese
from hub.language import Wording
from hub.store.last_good import load_home
from tests.authoring.household import NOW, ZONE, Household, at


def table(file):
    lines = Path(__file__).with_name(file).read_text(encoding="utf-8").splitlines()
    return [tuple(line.split(" => ")) for line in lines if line and line[0] != "#"]


PHRASINGS = table("phrasings.txt")


def outcome(text, home):
    now, read = (
        datetime.fromtimestamp(NOW, ZONE),
        read_plainly(text, home, Expecting.NOTHING),
    )
    if not isinstance(read[0], Create):
        return "no request"
    wording = Wording("ja" if is_japanese(text) else "en")
    try:
        plans = [plan(create, home, now, wording).keys() for create in read]
    except Question as question:
        return f"{'refuse' if question.gap is Gap.IMPOSSIBLE else 'ask'} {question.key}"
    if doubt_about(text, read, names_in(home), now.date()):
        return "ask unused"
    return " && ".join(map(written, plans))


def written(keys):
    when, say = keys.pop("when"), keys.pop("say")
    return " | ".join([when, say, *(k if v is True else f"{k}={v}" for k, v in keys.items())])


def test_phrasings(home):
    read = load_home(home.folder)
    wrong = [(text, got) for text, wanted in PHRASINGS if (got := outcome(text, read)) != wanted]
    assert wrong == []


def test_what_the_plain_reader_cannot_account_for_is_left_unread(home):
    read = load_home(home.folder)
    rows = [(text, wanted, outcome(text, read)) for text, wanted in table("as_people_talk.txt")]
    assert [row for row in rows if row[2] not in (row[1], "no request")] == []


def test_one_request_leaves_no_trace_on_the_next(home):
    read, iffy = load_home(home.folder), "if the fridge opens, remind me to shut it"
    before = outcome(iffy, read)
    outcome("remind me at 5pm to go", read)
    assert outcome(iffy, read) == before
    assert "once" not in before


DAY = [
    *(f"10:00,{name},0" for name in ("stove", "washer", "tv")),
    *(f"10:00,{name},closed" for name in ("front_door", "washer_door", "pillbox", "fridge")),
    "10:01,activity.leaving_home,start",
    *("11:00,front_door,open", "11:00:05,activity.entering_home,start", "11:01,front_door,closed"),
    *("11:04,fridge,open", "11:05,fridge,closed", "11:10,washer,3", "12:10,washer,0"),
    *("12:15,activity.eating,start", "12:45,activity.eating,end", "13:00,washer_door,open"),
    *("14:00,tv,1", "15:00,tv,0", "16:00,tv,1", "17:30,tv,0", "18:00,stove,6"),
    *("18:20,front_door,open", "18:21,activity.leaving_home,start"),
]


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("remind me to check the stove when I leave", ["18:20"]),
        ("warn me if I go out with the hob on", ["18:20"]),
        ("remind me to floss 10 minutes after lunch", ["12:55"]),
        ("tell me if the laundry sits in the washer for half an hour", ["12:40"]),
        ("tell me if the laundry sits in the washer for an hour", []),
        ("tell me to read if I watch over 2 hours of TV in a day", ["17:00"]),
        ("whenever the telly comes on remind me to sit up", ["14:00", "16:00"]),
        ("when the telly comes on remind me to sit up", ["14:00"]),
        ("if I open the fridge within 5 minutes of coming home, say wash your hands", ["11:04"]),
        ("if I open the fridge within 2 minutes of coming home, say wash your hands", []),
        ("if I haven't taken my pills by noon, remind me", ["12:00"]),
        ("if I haven't had lunch by 2, remind me to eat", []),
        ("出かけるときに鍵を持つように教えて", ["18:20"]),
    ],
)
def test_what_is_saved_speaks_when_it_should(tmp_path, text, times):
    home = Household(tmp_path, confirm=False)
    assert home.say(text).status == "saved"
    assert home.hears(DAY, at("23:00")) == times


def test_the_manuals_examples(home):
    manual = Path(__file__).parents[2] / "docs/everyday-language.md"
    examples = re.findall(
        r"(?m)^\| ([^|\"`]+) \| `([^`]+)` \|$", manual.read_text(encoding="utf-8")
    )
    read = load_home(home.folder)
    assert len(examples) > 10
    assert [(text, outcome(text, read).partition(" | ")[0]) for text, _ in examples] == examples
