"""Each change to a medicine's text changes what was asked for and nothing else."""

import json
from datetime import date, datetime

import pytest

from hub.authoring.medicines import file_edits as edits
from hub.authoring.medicines.file_text import file_name_for
from hub.store.rulebook import open_book
from hub.triggers import syntax as s
from hub.triggers.book import load_rule
from hub.triggers.medicine import AsNeeded, Dose
from hub.triggers.parser import parse

TODAY, FRIDAY, MONDAY = date(2027, 1, 13), date(2027, 1, 15), date(2027, 1, 18)
MORNING, EVENING = s.TimeOfDay(8 * 3600), s.TimeOfDay(20 * 3600)
TWICE = """# From Dr Weber
medicine = "Metformin 500 mg"

[[dose]]
amount = "500 mg"  # with food
when = "every day at 08:00 and 20:00"
"""
COUNTED = TWICE + "times = 14\n"
DATED = TWICE + "end_date = 2027-01-15\n"
WEEKLY = TWICE.replace("every day", "every wednesday")
AS_NEEDED = 'medicine = "Paracetamol"\n[as_needed]\namount = "1 tablet"\ngap = "4 h"\n'


@pytest.fixture
def house(home):
    return open_book(home.folder).home


def rule_in(text, house):
    rule, problems = load_rule("m", file_name_for(text), text, house)
    assert rule, problems
    return rule


def doses(text, house):
    """Each dose as its amount, its `when` and whichever limits it has."""
    found = []
    for dose in rule_in(text, house).medicine.doses:
        limits = {"on": dose.date, "from": dose.start_date, "to": dose.end_date, "x": dose.times}
        given = [f"{key} {str(value)[-2:]}" for key, value in limits.items() if value]
        found.append(" ".join([dose.amount, str(dose.when), *given]))
    return found


def test_one_time_of_day_changes_and_comments_stay(house):
    text = edits.change_amount(TWICE, house, "1000 mg", today=TODAY, slots=[EVENING])
    assert doses(text, house) == ["500 mg every day at 08:00", "1000 mg every day at 20:00"]
    assert "# From Dr Weber" in text and "# with food" in text


def test_a_change_from_a_later_day_keeps_the_end(house):
    text = edits.change_amount(DATED, house, "1 g", today=TODAY, slots=[EVENING], start=FRIDAY)
    assert doses(text, house) == [
        "500 mg every day at 08:00 and 20:00 to 14",
        "500 mg every day at 08:00 from 15 to 15",
        "1 g every day at 20:00 from 15 to 15",
    ]


def test_later_steps_of_a_taper_stay(house):
    taper = edits.add_step(DATED, house, "250 mg", today=TODAY, days=3)
    assert doses(edits.change_amount(taper, house, "1 g", today=TODAY), house) == [
        "1 g every day at 08:00 and 20:00 to 15",
        "250 mg every day at 08:00 and 20:00 from 16 to 18",
    ]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(
            {"medicine": "M", "dose": {"amount": "500 mg", "when": "every day at 08:00 and 20:00"}}
        ),
        'medicine="M"\ndose=[{amount="500 mg", when="every day at 08:00 and 20:00"}]\nstock=3',
        'medicine = "M"\n[Dose]\nAmount = "500 mg"\nWhen = "every day at 08:00 and 20:00"',
        'medicine="M"\n[[Dose]]\nAmount=500 mg\nWhen=every day at 08:00 and 20:00\n[as_needed]',
    ],
)
def test_every_way_of_writing_a_file_can_be_edited(house, text):
    text = edits.change_amount(text, house, "1 g", today=TODAY, slots=[EVENING])
    text = edits.set_stock(text, house, 56, datetime(2027, 1, 13, 10))
    assert doses(text, house) == ["500 mg every day at 08:00", "1 g every day at 20:00"]
    medicine = rule_in(text, house).medicine
    assert (medicine.stock, medicine.stock_counted) == (56, "2027-01-13T10:00:00")


def test_one_day_can_be_changed_twice_and_follows_a_new_time(house):
    text = edits.change_one_day(TWICE, house, FRIDAY, "1 g", slots=[EVENING])
    text = edits.change_one_day(text, house, FRIDAY, "2 g", slots=[EVENING])
    text = edits.change_time(text, house, EVENING, s.TimeOfDay(21 * 3600), today=TODAY)
    assert doses(text, house) == [
        "500 mg every day at 08:00 and 21:00",
        "2 g every day at 21:00 on 15",
    ]


def test_a_course_is_extended_by_its_date_or_its_count(house):
    assert doses(edits.extend(DATED, house, 3, today=TODAY), house)[0].endswith("to 18")
    assert doses(edits.extend(COUNTED, house, 3, today=TODAY), house)[0].endswith("x 20")


def test_a_step_follows_a_counted_one(house):
    text = edits.add_step(COUNTED, house, "250 mg", today=TODAY, days=2)
    assert doses(text, house)[1] == "250 mg every day at 08:00 and 20:00 x 4"


def test_stopping_leaves_no_dose_from_today(house):
    taper = edits.add_step(DATED, house, "250 mg", today=TODAY)
    for text in (taper, TWICE + "start_date = 2027-01-18\n"):
        stopped = edits.stop(text, house, today=TODAY)
        assert doses(stopped, house) == ["500 mg every day at 08:00 and 20:00 to 12"]
    assert rule_in(edits.stop(AS_NEEDED, house, today=TODAY), house).end_date < TODAY


def test_a_new_prescription_takes_the_place_of_all_that_was(house):
    stopped = edits.stop(AS_NEEDED, house, today=TODAY)
    text = edits.replace_doses(stopped, house, [Dose(parse("dinner ends"), "1 g")])
    rule = rule_in(text, house)
    assert doses(text, house) == ["1 g dinner ends"]
    assert not rule.end_date and not rule.medicine.as_needed
    limits = AsNeeded("2 tablets", 6 * 3600, 3)
    medicine = rule_in(edits.replace_doses(text, house, [], limits), house).medicine
    assert (medicine.doses, medicine.as_needed) == ((), limits)


@pytest.mark.parametrize(
    ("reason", "edit"),
    [
        ("counted", lambda h: edits.change_amount(COUNTED, h, "1", today=TODAY, slots=[EVENING])),
        ("counted", lambda h: edits.change_amount(COUNTED, h, "1", today=TODAY, start=MONDAY)),
        ("no_such_dose", lambda h: edits.change_amount(DATED, h, "1", today=TODAY, start=MONDAY)),
        ("no_dose_that_day", lambda h: edits.change_one_day(WEEKLY, h, FRIDAY, "1")),
        ("no_dose_that_day", lambda h: edits.change_one_day(DATED, h, MONDAY, "1")),
        ("time_taken", lambda h: edits.change_time(TWICE, h, MORNING, EVENING, today=TODAY)),
        ("no_end", lambda h: edits.extend(TWICE, h, 3, today=TODAY)),
        ("ended", lambda h: edits.extend(DATED, h, 3, today=MONDAY)),
        ("unfit", lambda h: edits.set_stock(TWICE, h, -1, datetime(2027, 1, 13))),
    ],
)
def test_what_cannot_be_kept_right_is_refused(house, reason, edit):
    with pytest.raises(edits.CannotEdit, match=f"^{reason}$"):
        edit(house)


BEGUN_AT_NOON = """medicine = "Amoxicillin"
[[dose]]
amount = "1"
when = "every day at 08:00"
start_date = 2027-01-14
end_date = 2027-01-18
[[dose]]
amount = "1"
when = "every day at 14:00 and 20:00"
start_date = 2027-01-13
end_date = 2027-01-17
"""


def test_a_course_begun_at_noon_is_extended_at_each_time_of_day(house):
    assert doses(edits.extend(BEGUN_AT_NOON, house, 2, today=TODAY), house) == [
        "1 every day at 08:00 from 14 to 20",
        "1 every day at 14:00 and 20:00 from 13 to 19",
    ]


def test_a_step_follows_a_course_begun_at_noon_with_no_gap(house):
    text = edits.add_step(BEGUN_AT_NOON, house, "half", today=TODAY, days=1)
    assert doses(text, house)[2:] == [
        "half every day at 08:00 from 19 to 19",
        "half every day at 14:00 and 20:00 from 18 to 18",
    ]
    assert doses(edits.extend(text, house, 1, today=TODAY), house) == [
        *doses(BEGUN_AT_NOON, house),
        "half every day at 08:00 from 19 to 20",
        "half every day at 14:00 and 20:00 from 18 to 19",
    ]


def test_a_time_of_day_that_was_stopped_sooner_is_not_extended(house):
    with pytest.raises(edits.CannotEdit, match="unclear_end"):
        edits.extend(BEGUN_AT_NOON.replace("01-14", "01-13"), house, 2, today=TODAY)
