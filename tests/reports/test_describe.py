# ruff: noqa: E501 (a table reads best with a row on each line)
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.home.folder import bundled
from hub.home.settings import read_home
from hub.language import Wording
from hub.reports.agenda import Agenda
from hub.reports.describe import Describer
from hub.triggers import syntax as s
from hub.triggers.book import Book, Rule, load_rule
from hub.triggers.declared import declared_rules
from tests.authoring.household import CARE, FLAGS, NOW, OUTPUTS, SENSORS, SETTINGS, at
from tests.triggers.sentences import trees

HOME = read_home(FLAGS + SETTINGS + SENSORS + OUTPUTS + CARE)[0]
TIMES = st.builds(s.TimeOfDay, st.integers(0, 86_399))
WORDS = {
    "front_door opens while someone is home": "whenever the front door opens while someone is home",
    "every 2 weeks from 2027-01-19 at 19:00": "every 2 weeks from Tuesday 19 January at 19:00",
    "every month on day 22 at 09:00": "on the 22nd of every month at 09:00",
    "every month on the last friday at 09:00": "on the last Friday of every month at 09:00",
    "every year on march 3 at 30 min before sunset": "every year on 3 March, 30 minutes before sunset",
    "on 2027-01-14 at 09:00 or every weekday at 07:00": "on Thursday 14 January at 09:00, and every weekday at 07:00",
    "every 90 min while on weekends": "every 1 hour 30 minutes every Saturday and Sunday",
    "dinner ends otherwise at 21:00": "whenever dinner ends, or else at 21:00",
    "1 h after washer finishes unless washer_door opens": "1 hour after the washing machine finishes, unless the washing machine door opens first",
    "I arrive home then tv turns on within 5 min": "whenever you come home and then the TV comes on within 5 minutes",
    "bedroom.humidity is above 70 or it is dark": "whenever the humidity in the bedroom is above 70 percent or it is dark",
    "bedroom.temperature falls by 2 in 4 min": "whenever the temperature in the bedroom falls by 2 degrees in 4 minutes",
    "not sleeping and between 22:00 and 06:00": "whenever nobody is asleep in bed between 22:00 and 06:00",
    "(stove is on and no motion in kitchen) for 15 min": "whenever the stove has been on and nobody has been moving in the kitchen for 15 minutes",
    "pillbox has not opened since 06:00": "whenever the pillbox has not been opened since 06:00",
    "every month on day 1, 15 and 31 at 09:00": "on the 1st, 15th and last day of every month at 09:00",
    "21 d on and 7 d off from 2027-01-14 at 09:00": "for 21 days and then not for 7 days, in turn, from Thursday 14 January at 09:00",
    "the day before every month on the last friday at 19:00": "a day ahead of what falls on the last Friday of every month, at 19:00",
    "every day at 07:00 while between november 1 and march 31": "every day at 07:00 from 1 November to 31 March each year",
    "someone is in kitchen for 45 min": "whenever someone has been in the kitchen for 45 minutes",
    "balcony.temperature is above bedroom.temperature": "whenever the temperature in the balcony is above the temperature in the bedroom",
    "1 h before diary event": "1 hour before each event in the diary calendar",
    "diary event starts while someone is home": "at the start of each event in the diary calendar, if someone is home",
    'the day before bins event named "ガラス" at 19:00': 'at 19:00 on the day before each "ガラス" in the bins calendar',
    "pillbox opens while not (pillbox has not closed for 3 h)": "whenever the pillbox opens while the pillbox has been closed in the last 3 hours",
    "every day at 09:00 while away is off": 'every day at 09:00, if "away" is off',
    "diary event is on": "whenever an event in the diary calendar is going on",
    "smoke is on": "whenever the smoke alarm is going off",
    "back_door.battery is below 15": "whenever the battery of the back door sensor is below 15 percent",
}


def rule_of(when, more=""):
    rule, problems = load_rule("r", "r.toml", f"say = \"Hi.\"\nwhen = '{when}'\n{more}", HOME)
    assert rule, problems
    return rule


@pytest.mark.parametrize("when", WORDS)
def test_when_in_plain_words(when):
    assert Describer(HOME, Wording("en")).when(rule_of(when)) == WORDS[when]
    assert not re.search("[a-z_]", Describer(HOME, Wording("ja")).when(rule_of(when)))


def test_every_kind_of_node_is_tried():
    tried = {type(node) for when in WORDS for node in rule_of(when).when.walk()}
    kinds = {x for x in vars(s).values() if isinstance(x, type) and issubclass(x, s.Node)}
    assert kinds - tried == {s.Node, s.Moment, s.State, s.Finding}  # Only the watch has findings.


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_watchs_rules_are_told_without_ids(language):
    home = read_home("watch = {}\n" + SETTINGS + SENSORS + CARE.replace("daughter", "anna"))[0]
    describer = Describer(home, Wording(home, language=language))
    told = {rule.name: describer.rule(rule) for rule in declared_rules(home)}
    assert not re.search(r"_|watch\.\w", " ".join(told.values()))
    if language == "en":
        assert (
            "If nobody answers in 10 minutes, I will tell Anna and the son. If there is still no answer, "
            "I will do so again after 25 minutes and 1 hour. I will ring again every 1 hour"
        ) in told["watch.stillness"]


def test_the_other_keys_are_told():
    more = 'repeat = "10 min"\nuntil = "pillbox opens"\nescalate = { after = "1 h", to = "son" }'
    rule = rule_of("every day at 08:00", f"{more}\nend_date = 2027-02-01")
    assert Describer(HOME, Wording("en")).rule(rule) == (
        'I will say "Hi." every day at 08:00, until Monday 1 February. '
        "I will repeat it every 10 minutes until it is done. It counts as done when the pillbox opens. "
        "If nobody answers in 1 hour, I will tell the son."
    )


def test_doses_ladders_and_actions_are_told():
    more = """to = ["speaker", "hob_off"]
repeat = "10 min"
max_repeats = 2
times = 21
early_by = "1 h"
set = { away = false }
escalate = [{ after = "1 h", to = "son", say = "Ring her." }, { after = "20 min", to = "daughter" }]
"""
    assert Describer(HOME, Wording("en")).details(rule_of("every day at 08:00", more)) == [
        'I will send the signal "hob off".',
        'I will switch "away" off.',
        "It stops after 21 times.",
        "If it is not done, I will repeat it every 10 minutes, at most 2 times.",
        "If nobody answers in 20 minutes, I will tell the daughter.",
        "If nobody answers in 1 hour, I will tell the son.",
        'I will say "Ring her."',
        "If it is done up to 1 hour early, I will not remind you.",
    ]


@given(st.one_of(*trees(st.integers(1, 90_000), TIMES, st.integers(-50, 50))))
def test_any_sentence_has_words_in_both_languages(tree):
    for language in ("en", "ja"):
        said = Describer(HOME, Wording(language)).when(Rule("r", "r.toml", when=tree))
        assert not re.search("[_{}]", said)


@pytest.mark.parametrize("language", ["en", "ja"])
def test_no_starter_shows_an_id_or_a_blank(language):
    loaded = [
        load_rule(x.stem, x.name, x.read_text(), HOME)[0] for x in bundled("rules").glob("*.toml")
    ]
    said = [Describer(HOME, Wording(language)).rule(rule) for rule in loaded if rule]
    assert len(said) > 5
    assert [text for text in said if re.search("[_{}]", text)] == []


def test_what_is_coming_is_in_order_and_within_each_rules_days():
    daily = rule_of("every day at 08:00 and 20:00", "end_date = 2027-01-14")
    once = rule_of("every day at 12:00 while tv is on", "once = true")
    rules = [replace(x, name=f"r{n}") for n, x in enumerate([daily, once, rule_of("fridge opens")])]
    ahead = Agenda(Book(HOME, {rule.name: rule for rule in rules}), {}, NOW)
    found = ahead.entries(rules, NOW, at("23:00", day=20), 99)
    assert [(f"{x.at:%d %H}", x.conditional) for x in found] == [
        ("13 12", True),
        ("13 20", False),
        ("14 08", False),
        ("14 20", False),
    ]
