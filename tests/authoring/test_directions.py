"""The strict grammar for a label's direction."""

from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import pytest

from hub.authoring.directions import Answers, read_label
from hub.authoring.directions.recognition import may_be_boxed
from hub.store.last_good import load_home
from tests.authoring.household import Household

TODAY = date(2027, 1, 14)
HOURS = (8, 20, 14, 23)
LINES = (Path(__file__).parent / "directions.txt").read_text(encoding="utf-8").splitlines()
ROWS = [line.partition(" => ")[::2] for line in LINES if not line.startswith("#")]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return load_home(Household(tmp_path_factory.mktemp("home")).folder)


def answered(text, home, today=TODAY):
    """A label, with each question about it answered."""
    answers = Answers()
    for _ in range(4):
        (label,) = read_label(text, home, today, answers)
        count = 1 if label.missing == "first_time" else label.wanted[0]
        if label.missing in ("times", "first_time"):
            answers = replace(answers, times=tuple(3600 * hour for hour in HOURS[:count]))
        elif label.missing == "each_or_day":
            answers = replace(answers, each_or_day="day")
        elif label.missing == "weekdays":
            answers = replace(answers, weekdays=(1, 3, 5)[:count])
        elif label.missing == "first_day":
            answers = replace(answers, first_day=TODAY.isoformat())
    return label


def summary(label):
    """A label in the notation of directions.txt."""
    if label.problem:
        return f"! {label.problem}"
    keys = label.keys
    parts = [keys.get("medicine", "-")]
    for dose in keys.get("dose", []):
        when = dose["when"].replace("every day at ", "").replace("day and", ",")
        first, last = (dose.get(key) for key in ("start_date", "end_date"))
        days = f" [{first.day if first else ''}..{last or ''}]" if first or last else ""
        count = f" x{dose['times']}" if "times" in dose else ""
        count += f" ({dose['note']})" if "note" in dose else ""
        parts.append(f"{dose.get('amount', '-')} @ {when}{days}{count}".replace("2027-01-", ""))
    if "as_needed" in keys:
        parts.append("as needed " + ", ".join(map(str, keys["as_needed"].values())))
    parts += [f"? {words}" for words in label.unknown]
    return " | ".join([*parts, *filter(None, [keys.get("note")])])


@pytest.mark.parametrize(("text", "expected"), ROWS, ids=range(len(ROWS)))
def test_a_direction_is_read_or_refused(home, text, expected):
    assert summary(answered(text, home)) == expected


def test_a_course_that_begins_at_noon_is_neither_longer_nor_shorter(home):
    label = answered("Amoxicillin, 1 capsule tds for 5 days", home, datetime(2027, 1, 14, 12))
    days = [(x["when"][13:], x["start_date"].day, x["end_date"].day) for x in label.keys["dose"]]
    assert days == [("08:00", 15, 19), ("14:00 and 20:00", 14, 18)]


def test_a_dose_after_a_meal_that_is_over_begins_tomorrow(home):
    label = answered("Aspirin, 1 tablet after breakfast", home, datetime(2027, 1, 14, 9, 30))
    assert summary(label) == "Aspirin | 1 tablet @ breakfast ends [15..] | After breakfast."


def test_what_is_missing_is_named_and_not_invented(home):
    (label,) = read_label("Amoxicillin, 1 capsule tds", home, TODAY)
    assert (label.missing, label.wanted, label.is_complete) == ("times", (3, 3), False)
    assert label.keys["dose"] == [{"amount": "1 capsule"}]


def test_a_list_has_a_label_on_each_line_that_names_a_medicine(home):
    text = "Medicines, from tomorrow:\n1. Aspirin 75mg tablets\nTake 1 mane\n2. Senna, 2 nocte"
    labels = read_label(text, home, TODAY)
    assert [summary(label) for label in labels] == [
        "Aspirin 75mg | 1 tablet @ 08:00 [15..]",
        "Senna | 2 @ 20:00 [15..]",
    ]


@pytest.mark.parametrize(
    ("text", "is_boxed"),
    [
        ("Aspirin 75mg tablets, 1 mane", True),
        ("Latanoprost, 1 drop at night", False),
        ("Insulin, 10 units at night", False),
        ("Tiotropium capsules, inhale 1 capsule every morning", False),
    ],
)
def test_only_tablets_and_capsules_may_be_in_the_pillbox(home, text, is_boxed):
    assert may_be_boxed(text) == is_boxed
    assert "until" not in answered(text, home).keys  # That is asked, and never guessed.
