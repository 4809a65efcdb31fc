"""`nudgehub doses` and `nudgehub dose`, and what the other commands make of a medicine."""

import json
import re
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from hub.cli import doses
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.messages.commands import Reply
from tests.household import write_home
from tests.live import nudgehub

WARFARIN = """medicine = "Warfarin 1 mg"
until = "pillbox opens"
[[dose]]
amount = "3 tablets"
when = "every monday and wednesday and friday at 18:00"
[[dose]]
amount = "2 tablets"
when = "every tuesday and thursday and saturday and sunday at 18:00"
"""
PARACETAMOL = 'medicine = "Paracetamol"\n[as_needed]\namount = "1 or 2 tablets"\ngap = "4 h"\n'
NOON = datetime(2027, 2, 10, 12, tzinfo=UTC)


@pytest.fixture
def home(tmp_path):
    rules = {"warfarin.toml": WARFARIN, "paracetamol.toml": PARACETAMOL}
    return write_home(tmp_path / "home", rules, timezone='"UTC"')


@pytest.fixture
def correct(home, monkeypatch):
    """Runs `nudgehub dose warfarin …` at NOON, and gives the command that the hub would get."""
    given = []
    monkeypatch.setattr(doses, "time", SimpleNamespace(time=NOON.timestamp))
    monkeypatch.setattr(doses.HubLink, "command", lambda _, sent: given.append(sent) or Reply(True))

    def run(outcome, **flags):
        unset = dict.fromkeys(("due", "at", "to", "by", "amount", "json"))
        args = SimpleNamespace(rule="Warfarin", outcome=outcome, **unset | flags)
        doses.dose_command(args, Folder.at(home))
        return given.pop()

    return run


@pytest.mark.parametrize(
    ("outcome", "flags", "expected"),
    [
        ("taken", {"at": "07:00"}, ("taken", None, "10 07:00")),
        ("taken", {"due": "yesterday 22:00", "at": "00:30"}, ("taken", "09 22:00", "10 00:30")),
        ("not-taken", {"due": "08:00"}, ("not_taken", "10 08:00", None)),
        ("skip", {"due": "18:00"}, ("skipped", "10 18:00", None)),
        ("move", {"due": "tomorrow 18:00", "to": "22:00"}, ("moved", "11 18:00", "11 22:00")),
    ],
)
def test_a_corrections_times_are_read_near_its_dose(correct, outcome, flags, expected):
    command = correct(outcome, by="Anna", **flags)
    due, at = (time and f"{time:%d %H:%M}" for time in (command.due, command.at))
    assert (command.outcome, due, at) == expected
    assert (command.do, command.rule, command.by) == ("correct", "warfarin", "carer Anna")


@pytest.mark.parametrize(
    ("outcome", "flags", "remedy"),
    [
        ("taken", {"due": "22:00"}, '"today 22:00" or "yesterday 22:00"'),
        ("skip", {"due": "08:00"}, '"today 08:00" or "tomorrow 08:00"'),
        ("skip", {"due": "tomorrow"}, "needs the dose's time too"),
        ("skip", {"at": "18:00"}, "use --due"),
        ("move", {}, "go together"),
    ],
)
def test_a_correction_that_could_mean_two_doses_is_refused(correct, outcome, flags, remedy):
    with pytest.raises(Mistake, match=remedy):
        correct(outcome, **flags)


def test_with_no_history_there_are_no_doses_and_a_misspelt_rule_is_named(home):
    assert nudgehub(home, "doses").stdout == "No dose is recorded for this time.\n"
    assert "warfarin" in nudgehub(home, "doses", "warfrin").stderr


def test_a_report_of_three_weeks_draws_every_day(home):
    (home / "t.csv").write_text("2027-02-01 07:00,door,closed\n2027-02-21 07:00,door,closed\n")
    report = nudgehub(home, "report", home / "t.csv", "--last", "21d").stdout
    days = re.findall(r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) (\d+)", report)
    assert list(map(int, days)) == list(range(1, 22))


def test_a_medicine_is_exported_with_a_trigger_for_each_amount(home):
    warfarin, paracetamol = (
        json.loads(nudgehub(home, "export", rule).stdout) for rule in ("warfarin", "paracetamol")
    )
    assert [dose["amount"] for dose in warfarin["doses"]] == ["3 tablets", "2 tablets"]
    assert "monday" in warfarin["doses"][0]["trigger"] and warfarin["trigger"] is None
    assert (paracetamol["recurrence"], paracetamol["as_needed"]["gap"]) == ("as needed", "4 h")


def test_check_warns_of_a_medicine_whose_doses_have_all_ended(home):
    ended = 'medicine = "Old"\n[[dose]]\nwhen = "every day at 08:00"\nend_date = 2020-01-01\n'
    (home / "rules/old.toml").write_text(ended)
    problems = json.loads(nudgehub(home, "check", "--json").stdout)["problems"]
    ended = [problem["file"] for problem in problems if "no day left" in problem["text"]]
    assert ended == ["rules/old.toml"]


def test_a_timeline_gives_the_record_that_it_would_have_made(home):
    rows = ["2027-02-10 07:00,pillbox,closed", "2027-02-10 18:05,pillbox,open"]
    rows += ["2027-02-11 09:00,hub,done paracetamol", "2027-02-11 09:01,pillbox,closed"]
    (home / "t.csv").write_text("\n".join(rows))
    printed = nudgehub(home, "doses", home / "t.csv", "--json").stdout.splitlines()
    lines = list(map(json.loads, printed))
    assert list(lines[0].items())[:8] == [
        ("medicine", "Warfarin 1 mg"),
        ("rule", "warfarin"),
        ("amount", "3 tablets"),
        ("due_at", "2027-02-10T18:00:00+00:00"),
        ("outcome", "taken"),
        ("at", "2027-02-10T18:05:00+00:00"),
        ("how", "pillbox"),
        ("by", None),
    ]
    assert [(line["amount"], line["outcome"]) for line in lines[1:]] == [
        ("1 or 2 tablets", "taken"),
        ("2 tablets", "missed"),
    ]
    days = map(json.loads, nudgehub(home, "report", home / "t.csv", "--json").stdout.splitlines())
    assert [nudge["dose"] for day in days for nudge in day["nudges"]] == lines
    only_one = nudgehub(home, "doses", "paracetamol", home / "t.csv", "--csv").stdout
    assert "Paracetamol" in only_one and "Warfarin" not in only_one


def test_a_preview_gives_the_sentence_of_each_dose(home):
    assert nudgehub(home, "preview", "warfarin").stdout.splitlines() == [
        "It is time for 3 tablets of Warfarin 1 mg.",
        "It is time for 2 tablets of Warfarin 1 mg.",
    ]
    assert "never prompted" in nudgehub(home, "preview", "paracetamol").stdout


def test_show_gives_the_stock_that_is_left(home):
    (home / "rules/warfarin.toml").write_text(f"stock = 5\n{WARFARIN}")
    shown = nudgehub(home, "show", "warfarin").stdout
    assert "# 5 left in stock, which will run out within a week\n" in shown


def test_the_starter_medicine_is_named_in_the_homes_language(tmp_path):
    (tmp_path / "home.toml").write_text('language = "ja"\n[sensors.pillbox]\nkind = "contact"\n')
    nudgehub(tmp_path, "init")
    assert nudgehub(tmp_path, "preview", "medication").stdout.startswith("朝のお薬")


def test_an_extra_dose_has_an_amount_and_a_time_but_was_never_due(correct):
    command = correct("extra", amount="2 tablets", at="07:00")
    assert (command.outcome, command.text, command.at.hour) == ("extra", "2 tablets", 7)
    with pytest.raises(Mistake):
        correct("extra", due="08:00")
    assert correct("extra").text is None


def test_a_medicine_is_found_by_its_name_whatever_its_file_is_called(home):
    (home / "rules/warfarin.toml").rename(home / "rules/thinner.toml")
    (home / "t.csv").write_text("2027-02-01 07:00,door,closed\n")
    assert "Warfarin 1 mg" in nudgehub(home, "doses", "warfarin", home / "t.csv").stdout
    (home / "rules/more.toml").write_text(WARFARIN.replace("1 mg", "3 mg").replace("18:", "09:"))
    assert "more, thinner" in nudgehub(home, "doses", "warfarin").stderr
