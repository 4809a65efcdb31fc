"""More was taken than is prescribed, and other words about a medicine that must not get lost."""

import pytest

from hub.messages.readings import SensorReading
from hub.store.history import Past
from tests.authoring.household import at
from tests.authoring.medicine_home import RESIDENT, MedicineHome, medicine

RULES = {
    "ramipril": medicine("Ramipril 5 mg", "1 tablet", "every day at 08:00", "stock = 28"),
    "warfarin": medicine("ワーファリン", "2錠", "every day at 08:00"),
    "paracetamol": 'medicine = "Paracetamol"\nas_needed = { amount = "2 tablets", gap = "4 h" }',
}


@pytest.fixture
def home(tmp_path):
    return MedicineHome(tmp_path, **RULES).wait_until("08:05")


def taken(home):
    entries = Past(home.folder).doses(at("00:00"), at("00:00", 30))
    return [f"{x.amount}{'!' if x.too_soon else ''}" for x in entries if x.outcome == "taken"]


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["I took my ramipril", "I took my ramipril again"], ["1 tablet", "1 tablet!"]),
        (["I took my ramipril", "I took another ramipril"], ["1 tablet", "1 tablet!"]),
        (["I took my ramipril", "I took it twice", "I took it twice"], ["1 tablet", "1 tablet!"]),
        (["I took a double dose of ramipril"], ["1 tablet", "1 tablet!"]),
        (["I took 3 ramipril", "I took 3 ramipril"], ["1 tablet", "2 tablets!"]),
        (["I took my ramipril", "I took 15 mg of ramipril"], ["1 tablet", "2 tablets!"]),
        (["I took two doses of paracetamol"], ["2 tablets", "2 tablets!"]),
        (["I took my ramipril", "I took 2 extra pills of ramipril"], ["1 tablet", "2 tablets!"]),
        (["I took 3 doses of paracetamol"], ["2 tablets", "4 tablets!"]),
        (["I took my ramipril 3 times"] * 2, ["1 tablet", "2 tablets!"]),
        (["I took several ramipril"] * 2, ["1 tablet", "unknown amount!"]),
        (["I took a couple of paracetamol"], ["2 tablets"]),
        (["ワーファリンを3回分飲んだ"], ["2錠", "4錠!"]),
        (["I took my pills but not the ramipril"], ["2錠"]),
        (["I took my ramipril", "I took my pills except the ramipril"], ["2錠"]),
        (["skip the ramipril", "what time is it?", "I took it after all"], ["1 tablet"]),
        (["今日のワーファリンは飛ばして", "やっぱり飲みました"], ["2錠"]),
        (["I took another ramipril"], ["1 tablet"]),
        (["I took my ramipril", "I took my ramipril"], ["1 tablet"]),
        (["I took my ramipril", "I took another ramipril", "undo"], ["1 tablet"]),
        (["I took 6 paracetamol"], ["2 tablets", "4 tablets!"]),
        (["I took 6 paracetamol", "undo"], []),
        (["I took 2 paracetamol", "I took one more paracetamol"], ["2 tablets", "1 tablet!"]),
        (["I took 2 paracetamol", "I took 2 more paracetamol"], ["2 tablets", "2 tablets!"]),
        (["I took another paracetamol"], ["2 tablets"]),
        (["ワーファリンを飲んだ", "もう一回飲んだ"], ["2錠", "2錠!"]),
        (["ワーファリンを飲んだ", "ワーファリンをもう1錠飲んだ"], ["2錠", "1錠!"]),
        (["ワーファリンを2回飲んでしまった"], ["2錠", "2錠!"]),
        (["ワーファリンを六錠飲んだ"], ["2錠", "4錠!"]),
        (["I took my pills", "I took my pills", "undo"], []),
    ],
)
def test_the_record_has_what_was_said(home, turns, expected):
    home.say(*turns, who=RESIDENT)
    assert sorted(taken(home)) == sorted(expected)


def test_another_late_in_the_day_is_not_tomorrows_dose(home):
    home.say("I took my ramipril")
    assert "extra" in home.wait_until("22:00").say("I took another ramipril").reply
    assert taken(home) == ["1 tablet", "1 tablet!"]
    assert "besides what is prescribed" in home.say("did I take my ramipril?").reply


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("my pills look odd", "nothing was recorded"),
        ("I swallowed the little blue thing", "record"),
        ("I took the blue one from the drawer", "record"),
        ("the ramipril is in the drawer", "nothing was recorded"),
        ("ワーファリンは引き出しの中", "記録"),
        ("青いのを飲んじゃった", "記録していません"),
        ("今日のゾルベックスは飛ばして", "何も変えていません"),
    ],
)
def test_unread_words_make_no_reminder_and_say_so(home, text, words):
    answer = home.say(text, who=RESIDENT)
    assert answer.status == "refused" and words in answer.reply
    assert not taken(home)


def test_a_plain_request_still_makes_a_reminder(home):
    assert home.say("remind me to order more ramipril tomorrow at 10am", "yes").status == "saved"


@pytest.mark.parametrize(
    ("turns", "skipped"),
    [
        (["I don't want the ramipril today", "yes"], "ramipril"),
        (["I have run out of ramipril", "yes"], "ramipril"),
        (["skip this one", "the ramipril"], "ramipril"),
        (["これは飛ばして", "ワーファリン"], "warfarin"),
        (["今日のワーファリンは飛ばして"], "warfarin"),
        (["今日はワーファリンを飲みたくない", "はい"], "warfarin"),
        (["ワーファリンがなくなった", "はい"], "warfarin"),
    ],
)
def test_ways_to_skip_one_dose(home, turns, skipped):
    assert home.say(*turns, who=RESIDENT).reply
    assert [x for x in home.record() if "skipped" in x] == [f"{skipped} 13 08:00 skipped"]


def test_a_carer_who_has_run_out_sets_the_stock(home):
    home.say("we have run out of ramipril", "yes")
    assert "stock = 0" in home.text_of("ramipril")


@pytest.mark.parametrize(
    ("text", "is_passed_on"),
    [
        ("I took a handful of pills", True),
        ("I took 20 pills", True),
        ("I took 6 of the ramipril because it was a long day", True),
        ("I seem to have taken the whole box of tablets somehow", True),
        ("頭が痛くて薬を10錠くらい飲んだ", True),
        ("I took my ramipril a few minutes ago", False),
        ("I took 2 of the paracetamol with a biscuit", False),
        ("I had a few questions about my pills", False),
        ("did I take my ramipril twice?", False),
    ],
)
def test_what_may_be_an_overdose_is_a_call_for_help_if_it_cannot_be_recorded(
    home, monkeypatch, text, is_passed_on
):
    given, send = [], home.hub.command
    monkeypatch.setattr(home.hub, "command", lambda sent: given.append(sent) or send(sent))
    home.say(text, who=RESIDENT)
    assert [x.text for x in given if x.do == "help"] == ([text] if is_passed_on else [])


def test_a_stopped_medicine_is_restarted_days_later_with_no_dose_made_up(home):
    home.say("I took my ramipril", "stop the ramipril", "yes")
    answer = home.wait_until("15:00", 15).say("restart the ramipril")
    assert "no last day" in answer.reply and home.say("yes").status == "saved"
    record = home.wait_until("08:05", 16).record()
    assert [x for x in record if "ramipril" in x] == [
        "ramipril 13 08:00 taken",
        "ramipril 16 08:00 open",
    ]
    assert "for good" in home.say("stop the ramipril", "yes", "restart the ramipril").reply
    home.say("restart the ramipril for 2 days", "yes")
    assert home.coming("ramipril", 9) == ["17 08:00 1 tablet", "18 08:00 1 tablet"]
    assert "Monday 18 January at 08:00" in home.say("when does the ramipril finish?").reply


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("change the ramipril to 2 tablets from next week", "111122"),
        ("give 2 ramipril tablets on Friday only", "121111"),
    ],
)
def test_more_ways_to_change_an_amount(home, text, amounts):
    home.say(text, "yes")
    assert "".join(dose.split()[2] for dose in home.coming("ramipril", 6)) == amounts


def test_a_pause_may_end_at_a_time_that_follows_its_day(home):
    assert "14 January at 13:00" in home.say("pause the ramipril until tomorrow 1pm").reply


def test_a_stored_medicine_of_an_unknown_name_gets_no_ordinary_reminder(tmp_path):
    home = MedicineHome(tmp_path, zorbex=medicine("Zorbex", "1 tablet", "every day at 21:00"))
    home.say("remind Mum to have her Zorbex on Mondays when she wakes up", "yes")
    assert [path.stem for path in home.folder.rules.glob("*zorbex*")] == ["zorbex"]


def test_the_table_reaches_a_first_dose_that_is_weeks_away(home):
    answer = home.say("B12 injection every 12 weeks from 20 February at 10am")
    assert "Saturday 20 February: 10:00" in answer.reply


def test_a_finished_course_is_not_said_to_be_restarted(tmp_path):
    course = medicine("Amoxicillin", "1 capsule", "every day at 08:00", dose="times = 1")
    home = MedicineHome(tmp_path, course=course).wait_until("12:00")
    assert "cannot switch it back on" in home.say("resume the amoxicillin").reply


def test_an_opening_that_settled_no_dose_is_told(tmp_path):
    rule = medicine("Warfarin", "1 tablet", "every day at 08:00", 'until = "pillbox opens"')
    home = MedicineHome(tmp_path, warfarin=rule)
    home.hub.hear(SensorReading("pillbox", False))
    home.wait_until("19:00").hub.hear(SensorReading("pillbox", True))
    assert "opened at 19:00" in home.wait_until("19:10").say("did I take my warfarin?").reply


@pytest.mark.parametrize("note", ["", 'note = "With water."'])
def test_a_daily_limit_with_no_gap_does_not_allow_another_dose(tmp_path, note):
    rule = f'medicine = "Co-codamol"\n{note}\nas_needed = {{ amount = "2", most_a_day = 4 }}'
    home = MedicineHome(tmp_path, codamol=rule).wait_until("08:00")
    home.say("I took my co-codamol")
    reply = home.wait_until("09:00").say("can I have another co-codamol?").reply
    assert "08:00" in reply and "how long to leave between doses" in reply
