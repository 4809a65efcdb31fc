"""A medicine in plain words, and the table of its coming days."""

from datetime import date

import pytest

from hub.language import Wording
from hub.reports import dose_plan
from hub.reports.describe import Describer
from hub.store.rulebook import open_book
from hub.triggers.book import load_rule
from tests.authoring.household import NOW, Household

TAPER = """medicine = "Prednisolone 5 mg"
[[dose]]
amount = "30 mg"
when = "every day at 08:00"
end_date = 2027-01-15
[[dose]]
amount = "20 mg"
when = "every day at 08:00"
start_date = 2027-01-16
end_date = 2027-01-18
"""


@pytest.fixture
def home(tmp_path):
    return open_book(Household(tmp_path).folder).home


def described(text, home, language="en", today=None):
    rule, problems = load_rule("m", "m.toml", text, home)
    assert rule, problems
    return Describer(home, Wording(language, "carer"), today).rule(rule)


def test_each_step_is_a_sentence_and_no_default_is_spelt_out(home):
    assert described(TAPER, home) == (
        "Prednisolone 5 mg: 30 mg every day at 08:00, until Friday 15 January. "
        "20 mg every day at 08:00, from Saturday 16 January, until Monday 18 January."
    )


def test_steps_that_have_ended_are_left_out(home):
    assert "30 mg" not in described(TAPER, home, today=date(2027, 1, 16))
    assert described(TAPER, home, today=date(2027, 1, 19)) == "Prednisolone 5 mg: no more doses."


def test_what_departs_from_the_policy_is_said(home):
    assert "every 5 minutes" in described('repeat = "5 min"\n' + TAPER, home)


def test_an_as_needed_medicine_has_its_limits(home):
    text = 'medicine = "Paracetamol"\nas_needed = { amount = "2", gap = "4 h", most_a_day = 4 }'
    assert described(text, home) == (
        "Paracetamol: 2 when needed, at least 4 hours apart, at most 4 times in 24 hours."
    )


def test_meals_are_said_as_on_a_label(home):
    text = 'medicine = "ムコダイン"\n[[dose]]\namount = "1錠"\nwhen = "dinner ends"\ntimes = 5'
    assert described(text, home, "ja") == "ムコダイン：夕食後に1錠（5回分）。"


def test_the_table_joins_days_that_are_alike():
    def day(number, amount):
        at = dose_plan.datetime(2027, 1, number, 8)
        doses = (dose_plan.PlannedDose(at, amount),) if amount else ()
        return dose_plan.PlannedDay(at.date(), doses)

    days = (day(13, ""), day(14, "2"), day(15, "2"), day(16, ""), day(17, "1"))
    assert dose_plan.as_table(dose_plan.DosePlan(days, False), Wording("en")).split("\n") == [
        "Thursday 14 January to Friday 15 January: 08:00 2",
        "Saturday 16 January: none",
        "Sunday 17 January: 08:00 1",
        "Then it ends.",
    ]


def test_a_new_medicine_is_planned_from_today(home):
    plan = dose_plan.of_new_rule(load_rule("m", "m.toml", TAPER, home)[0], home, NOW)
    assert [dose.at.day for dose in plan.doses][:5] == [14, 15, 16, 17, 18]
