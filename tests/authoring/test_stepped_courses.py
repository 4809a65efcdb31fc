"""Each step of a course has its own number of doses, and follows the one before in its rhythm."""

import random
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby, pairwise

import pytest
import tomlkit

from hub.authoring.directions import Answers, read_label
from hub.reports import dose_plan
from hub.store.last_good import load_home
from hub.triggers.book import load_rule
from tests.authoring.household import Household
from tests.authoring.medicine_home import MedicineHome, medicine

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
HOURS = {1: (9,), 2: (8, 20), 3: (8, 14, 20)}
DAY = timedelta(1)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return load_home(Household(tmp_path_factory.mktemp("home")).folder)


def rule_of(text, home, now):
    """The rule for a label, with each question answered. A cycle starts in two days."""
    answers = Answers()
    while (label := read_label(text, home, now, answers)[0]).missing:
        if label.missing == "first_day":
            answers = replace(answers, first_day=str(now.date() + 2 * DAY))
        else:
            assert not answers.times, text
            answers = replace(answers, times=tuple(3600 * x for x in HOURS[label.wanted[0]]))
    assert label.is_complete, (text, label)
    return load_rule("m", "m.toml", tomlkit.dumps(label.keys), home)[0]


def doses_of(text, home, now, days=14):
    return dose_plan.of_new_rule(rule_of(text, home, now), home, now.timestamp(), days).doses


def generated(chance, is_japanese):
    """A direction, and for each step its days between doses, doses a day and days in all."""
    rhythms = chance.choice(
        [[(7, 1)], [(7, 1), (14, 1)], [(2, 1)], [(2, 1), (3, 1), (5, 1)]]
        + [[(1, 1), (1, 2), (1, 3)]] * 3
        + [[(1, 1), (1, 2), (2, 1), (7, 1)]]
    )
    steps, words = [], []
    for amount in range(1, chance.randint(2, 4) + 1):
        every, a_day = chance.choice(rhythms)
        days = 7 * chance.randint(2, 5) if every >= 7 else chance.randint(every, every + 6)
        steps.append((every, a_day, days))
        day = chance.randrange(7) if every >= 7 and amount == 1 else None
        if is_japanese:
            often = {1: f"1日{a_day}回", 7: "週1回", 14: "2週間に1回"}.get(every, f"{every}日ごと")
            on = "" if day is None else f" {'月火水木金土日'[day]}曜日"
            words.append(f"1回{amount}錠 {often}{on} {days}日間")
        else:
            daily = "at bedtime" if a_day == 1 and len(rhythms) == 3 else f"{a_day} times a day"
            often = {1: daily, 7: "weekly", 14: "every 2 weeks"}.get(every, f"every {every} days")
            on = "" if day is None else f" on {WEEKDAYS[day]}"
            words.append(f"{amount} tablets {often}{on} for {days} days")
    if is_japanese:
        return "プレドニン錠5mg " + "、その後".join(words), steps
    return "Prednisolone 5mg tablets, " + ", then ".join(words), steps


@pytest.mark.parametrize("seed", range(80))
def test_each_step_has_its_doses_and_no_join_is_too_short(home, seed):
    chance = random.Random(seed)
    text, steps = generated(chance, is_japanese=seed % 2)
    now = datetime(2027, 1, chance.randint(4, 10), chance.randrange(24), 30, tzinfo=home.timezone)
    doses = doses_of(text, home, now, days=200)
    found = [
        [x.at.replace(tzinfo=None) for x in same] for _, same in groupby(doses, lambda x: x.amount)
    ]
    counts = [-(-days // every) * a_day for every, a_day, days in steps]
    assert [len(times) for times in found] == counts, (text, now)
    for (before, one), (after, other) in pairwise(zip(found, steps, strict=True)):
        gaps = [
            every * DAY if a_day == 1 else DAY / (2 * a_day - 2) for every, a_day, _ in (one, other)
        ]
        # From bedtime to the next day's own morning time, it is the label that sets the gap.
        least = timedelta(hours=10) if before[-1].hour == 22 != after[0].hour else DAY * 99
        join = after[0] - before[-1]
        assert min(*gaps, least) <= join <= max(one[0], other[0]) * DAY + DAY * 0.6, (text, now)
        if one[0] == other[0] > 1:
            assert join == gaps[0], (text, now)
        if one[0] % 7 == other[0] % 7 == 0:
            assert after[0].weekday() == before[-1].weekday(), (text, now)
        if one[1] == 1:  # No day of a once-a-day step has a second dose, or comes twice.
            assert after[0].date() > before[-1].date(), (text, now)
            assert sum(x.date() == after[0].date() for x in after) == other[1], (text, now)
    shown = [dose.at.replace(tzinfo=None) for dose in doses_of(text, home, now)]
    assert found[-1][0] in shown, (text, now)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Ozempic 0.25 mg once weekly on Friday for 4 weeks, then 0.5 mg weekly",
            "8 15 22 29 5",
        ),
        (
            "Methotrexate 2.5mg tablets Take 4 tablets every Monday at 9am for 2 weeks,"
            " then 6 tablets weekly",
            "11 18 25",
        ),
        (
            "Gabapentin 300 mg cap 1 PO qHS x3 days, then 1 PO BID x3 days, then 1 PO TID",
            "4 5 6 7 7 8 8 9 9 10 10 10",
        ),
        (
            "Apixaban 5mg, 2 twice a day for 2 days, then 1 twice a day for 4 doses",
            "4 5 5 6 6 7 7 8",
        ),
        ("Gabapentin, starting tomorrow evening, 1 at night for 2 days, then 1 bd", "5 6 7 7"),
        ("Cosentyx, 2 pens every Friday for 2 doses, then 1 pen weekly", "8 15 22"),
    ],
)
def test_the_days_of_a_course_entered_on_a_monday_afternoon(home, text, expected):
    doses = doses_of(text, home, datetime(2027, 1, 4, 14, 30, tzinfo=home.timezone))
    days = [str(dose.at.day) for dose in doses]
    assert days[: len(expected.split())] == expected.split()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Methotrexate, 4 tablets every Monday for 2 weeks, then 6 tablets at 9am", "which_days"),
        ("Prednisolone, 2 tablets daily for 3 days, then 1 tablet once", "which_days"),
        ("Warfarin, 2 tablets at 6pm, hold if INR > 3.5 for 2 days", "not_understood"),
    ],
)
def test_what_has_two_meanings_is_asked_about(home, text, problem):
    assert read_label(text, home, datetime(2027, 1, 4))[0].problem == problem


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (
            "Nitroglycerin 0.4 mg SL q5min PRN chest pain, max 3 doses, then call 911",
            "Nitroglycerin: 0.4 mg when needed, at least 5 minutes apart",
        ),
        ("Metoprolol 25 mg, 1 tablet at 8am daily. Hold if HR < 55", "Hold if HR below 55."),
        ("メインテート錠2.5mg 1回1錠 朝食後 脈拍50未満の時は休薬", "脈拍50未満の時は休薬"),
        (
            "Lidocaine 5% patch Apply 1 patch daily at 8am, 12 hours on and 12 hours off",
            "I will not prompt to take it off.",
        ),
    ],
)
def test_a_warning_on_a_label_is_kept(tmp_path, text, told):
    home = MedicineHome(tmp_path)
    assert told in home.say(text).reply
    assert home.say("yes").status == "saved"


def test_a_held_dose_is_named_by_the_strength_of_its_day(tmp_path):
    old = medicine("Warfarin 1mg", "2 tablets", "every day at 18:00")
    home = MedicineHome(tmp_path, warfarin=old)
    home.say("Warfarin 3mg tablets, take one daily at 6pm, from tomorrow", "yes")
    assert "Warfarin 3mg" in home.say("hold the warfarin on Friday").reply


def test_a_new_amount_is_not_read_back_as_from_a_day_that_has_passed(tmp_path):
    old = medicine("Lantus", "18 units", "every day at 22:00", dose="start_date = 2027-01-07")
    reply = MedicineHome(tmp_path, lantus=old).say("Change the Lantus to 14 units").reply
    assert reply.startswith("Lantus: 14 units every day at 22:00.")
