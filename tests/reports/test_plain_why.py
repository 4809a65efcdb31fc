import pytest

from hub.language import Wording
from hub.reports.describe import Describer
from hub.reports.plain_why import plain_why
from hub.store.last_good import load_home
from hub.store.rulebook import open_book
from tests.authoring.household import NOW, Household, at

PILLS = 'say = "Pills."\nwhen = "every day at 08:00 while pillbox has not opened since 05:00"\n'
MOVES = [f"{time},kitchen_motion,{value}" for time, value in (("07:00", "on"), ("07:01", "off"))]


@pytest.mark.parametrize(
    ("rows", "clock", "ending"),
    [
        ([], "08:00", 'At 08:00 I said "Pills."'),
        (["07:00,pillbox,open"], "08:10", "There was no need, as the pillbox was opened."),
        (["06:00,hub,pause pills"], "08:10", "That reminder is switched off."),
        (["07:00,hub,stop", "09:50,hub,start"], "08:10", "I was switched off from 07:00"),
        ([], "07:00", "It is next due at 08:00."),
        ([], "09:50", 'At 08:00 I said "Pills."'),
        ([], "09:50", "It is next due on Thursday 14 January at 08:00."),
        (["08:05,hub,pause pills"], "08:10", 'is switched off. At 08:00 I said "Pills."'),
        (["07:00,pillbox,open"], "09:50", "At 08:00 I said nothing. I speak every day at 08:00"),
        ([], "15:00", "That time has not come yet."),
    ],
)
def test_why_in_a_sentence_or_two(tmp_path, rows, clock, ending):
    home = Household(tmp_path)
    home.folder.rules.mkdir()
    (home.folder.rules / "pills.toml").write_text(PILLS)
    home.lived(["04:00,pillbox,closed", *rows], at("04:00"), NOW)
    describer = Describer(load_home(home.folder), Wording("en"))
    assert ending in plain_why(home.folder, home.rule, at(clock), NOW, describer)


@pytest.mark.parametrize(
    ("table", "ending"),
    [
        ('[[dose]]\nwhen = "every day at 08:00"', "but it is recorded as taken at 07:30."),
        ('[as_needed]\ngap = "4 h"', "so I never remind you of it."),
    ],
)
def test_why_a_medicine_was_not_said(tmp_path, table, ending):
    home = Household(tmp_path)
    home.folder.rules.mkdir()
    (home.folder.rules / "pills.toml").write_text(f'medicine = "Aspirin"\n{table}')
    home.lived(["04:00,pillbox,closed", "07:30,hub,done pills"], at("04:00"), NOW)
    describer = Describer(load_home(home.folder), Wording("en"))
    assert plain_why(home.folder, home.rule, at("08:10"), NOW, describer).endswith(ending)


def test_a_dose_that_was_said_hours_ago_is_remembered(tmp_path):
    home = Household(tmp_path)
    home.folder.rules.mkdir()
    doses = '[[dose]]\nwhen = "every day at 06:00 and 18:00"'
    (home.folder.rules / "pills.toml").write_text(f'medicine = "Aspirin"\n{doses}')
    home.lived(["04:00,pillbox,closed", "06:05,hub,done pills"], at("04:00"), NOW)
    describer = Describer(load_home(home.folder), Wording("en"))
    said = plain_why(home.folder, home.rule, at("09:50"), NOW, describer)
    assert said.startswith('At 06:00 I said "It is time for Aspirin."')
    assert said.endswith("It is next due at 18:00.")


def test_last_evenings_dose_is_remembered_in_the_morning(tmp_path):
    home = Household(tmp_path)
    home.folder.rules.mkdir()
    doses = '[[dose]]\namount = "2 tablets"\nwhen = "every day at 18:00"'
    (home.folder.rules / "pills.toml").write_text(f'medicine = "Aspirin"\n{doses}')
    home.lived([], at("12:00", 12), NOW)
    describer = Describer(load_home(home.folder), Wording("en"))
    said = plain_why(home.folder, home.rule, NOW, NOW, describer)
    assert said.startswith("The last time was the day before. At 18:30 I said")
    assert "I say that every day at 18:00." in said


@pytest.mark.parametrize(
    ("clock", "parts"),
    [
        ("07:30", ["Last movement: kitchen", "If nothing more is noticed, the watch asks"]),
        ("14:50", ["the watch spoke up", "no sign of life for 5 h", "not over yet", "for 7 h"]),
        ("16:00", ["the watch spoke up", "no sign of life for 5 h", "That is over now."]),
    ],
)
def test_why_the_watch_spoke_or_did_not(tmp_path, clock, parts):
    home, now = Household(tmp_path, "watch = {}\n"), at("17:00")
    home.lived([*MOVES, "15:00,hub,done watch.stillness"], at("04:00"), now)
    describer = Describer(load_home(home.folder), Wording("en", "carer"))
    rule = open_book(home.folder).rules["watch.stillness"]
    said = plain_why(home.folder, rule, at(clock), now, describer)
    assert all(part in said for part in parts), said
