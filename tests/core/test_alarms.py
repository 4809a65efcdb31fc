"""Alarm sensors and the help button, which need no rule."""

from random import Random

import pytest

from hub.home.settings import read_home
from hub.home.times import clock_text
from hub.messages.commands import Command
from hub.messages.readings import SensorReading
from hub.sources.finder import Finder
from hub.triggers.declared import declared_rules
from tests.core.live_core import Hub
from tests.household import CARERS, at, book_of, events, short

SENSORS = """
[sensors.smoke]
kind = "alarm"
room = "hall"
[sensors.pendant]
kind = "button"
means = "help"
"""
HOME = {"more": SENSORS + CARERS, "quiet_hours": '"22:00-07:00"'}


def sent(timeline, to, until="04:00", rules=None, **settings):
    found = events(rules or {}, timeline, until=until, **(HOME | settings))
    return [event for event in found if event["type"] == "nudge" and to in event["to"]]


def times(*args, **options):
    return [short(event).replace(" alarm.smoke", "") for event in sent(*args, **options)]


@pytest.mark.parametrize("before", ["", "01:00 vacation on;", "01:00 hub quiet on;"])
def test_it_is_said_at_once_and_again_and_reaches_every_carer(before):
    night = before + "02:00 smoke on; 02:02:30 smoke off"
    assert times(night, "speaker") == ["02:00", "02:01", "02:02"]
    for carer in ("daughter", "son"):
        assert times(night, carer) == ["02:00 escalation", "02:03:30 resolved"]


@pytest.mark.parametrize(
    ("language", "at_home", "ring", "all_clear"),
    [
        ("en", "There is smoke in the hall.", "Smoke alarm in the hall, since 02:00", "at 02:10"),
        ("ja", "廊下で煙が出ています。", "廊下で煙の警報が出ています", "止まりました"),
    ],
)
def test_its_words(language, at_home, ring, all_clear):
    night = "02:00 smoke on; 02:10 smoke off"
    assert sent(night, "speaker", language=f'"{language}"')[0]["text"].startswith(at_home)
    first, *_, last = sent(night, "son", language=f'"{language}"')
    assert ring in first["text"] and all_clear in last["text"]


@pytest.mark.parametrize(
    ("name", "keys", "title"),
    [
        ("kitchen_gas_leak", "", "Gas alarm"),
        ("sink_leak", 'room = "kitchen"', "Leak alarm in the kitchen"),
        ("boiler_co", "", "Carbon monoxide alarm"),
        ("co2", "", "Alarm (CO2)"),
        ("fireplace", "", "Alarm (fireplace)"),
        ("water_heater", "", "Alarm (water heater)"),
        ("火災報知器", "", "Smoke alarm"),
        ("a", 'topic = "zigbee2mqtt/HallSmoke2"', "Smoke alarm"),
        ("smoke", 'topic = "t"\npath = "carbon_monoxide"', "Carbon monoxide alarm"),
        ("smoke", 'detects = "gas"', "Gas alarm"),
    ],
)
def test_what_it_detects(name, keys, title):
    home, problems = read_home(f'[sensors."{name}"]\nkind = "alarm"\n{keys}')
    assert not problems
    assert [rule.title for rule in declared_rules(home)] == [title]


@pytest.mark.parametrize(
    ("message", "detects"),
    [(b'{"water_leak": false}', "water"), (b'{"smoke": false, "gas": false}', None)],
)
def test_discover_says_what_a_device_detects_if_its_message_does(message, detects):
    finder = Finder()
    finder.heard("zigbee2mqtt/0x00158d", message)
    assert [found.detects for found in finder.found.values()] == [detects]


def test_carers_are_rung_until_one_takes_it_on():
    rings = [f"{time} escalation" for time in ("02:00", "02:05", "02:10", "02:20", "02:40")]
    assert times("02:00 smoke on", "son") == [*rings, "03:10 escalation", "03:40 escalation"]
    night = "02:00 smoke on; 02:06 hub seen alarm.smoke; 03:00 smoke off"
    assert times(night, "son") == [*rings[:2], "02:06 seen", "03:01 resolved"]
    assert times(night, "speaker")[-1] == "02:59"


@pytest.mark.parametrize(
    ("answer", "again_at"),
    [
        ("ok pressed", "02:02:30"),
        ("hub done alarm.smoke", "02:02:30"),
        ("hub skip alarm.smoke", "02:02:30"),
        ("hub snooze alarm.smoke 5 h", "02:10:30"),
    ],
)
def test_no_answer_ends_it_while_it_sounds(answer, again_at):
    night = f"02:00 smoke on; 02:00:30 {answer}"
    assert times(night, "speaker")[:2] == ["02:00", again_at]
    assert times(night, "son", until="02:06") == ["02:00 escalation", "02:05 escalation"]


def test_no_snooze_delays_the_next_alarm():
    assert times("01:59 hub snooze alarm.smoke; 02:00 smoke on", "speaker")[0] == "02:00"
    night = "02:00 smoke on; 02:00:10 hub snooze alarm.smoke; 02:01 smoke off; 02:04 smoke on"
    assert times(night, "speaker")[:2] == ["02:00", "02:04"]


def test_a_detector_that_goes_unknown_is_no_all_clear():
    night = "02:00 smoke on; 02:01 smoke unknown; 02:02 ok pressed"
    assert {event["kind"] for event in sent(night, "son")} == {"escalation"}
    assert "can no longer read" in sent(night, "son")[1]["text"]
    night += "; 02:06 hub seen alarm.smoke; 02:07 hub done alarm.smoke; 03:00 smoke on"
    assert times(night, "son")[3:5] == ["02:07 resolved", "03:00 escalation"]


def test_a_self_test_is_one_alarm_and_one_all_clear():
    alarm, all_clear = sent("02:00 smoke on; 02:00:04 smoke off", "son")
    assert short(alarm).startswith("02:00 ") and "may have been a test" in all_clear["text"]


@pytest.mark.parametrize("every_s", [10, 90, 300, 600])
def test_an_hour_of_flapping_floods_neither_the_phone_nor_the_house(every_s):
    night = "".join(
        f"02:{s // 60:02}:{s % 60:02} smoke on; 02:{s // 60:02}:{s % 60 + 3:02} smoke off;"
        for s in range(0, 3600, every_s)
    )
    told = times(night, "son")
    assert told[0] == "02:00 escalation" and told[-1].endswith("resolved") and len(told) <= 8
    said = sent(night, "speaker")
    assert len(said) <= 60 and not any(event["late"] for event in said)


def test_the_card_says_that_it_has_stopped_and_done_then_closes_it():
    hub = Hub(book_of({}, **HOME))
    hub.boot("02:00")
    hub.hear(SensorReading("smoke", True))
    hub.wait(5)
    hub.hear(SensorReading("smoke", False))
    (card,) = hub.engine.view().nudges
    assert card.text.key == "alarm.stopped"
    hub.hear(Command("done", id=card.id))
    assert not hub.engine.view().nudges
    assert hub.told()[-1] == "02:00:05 alarm.smoke resolved"


def test_a_carers_done_takes_it_on_and_she_hears_if_it_is_not_over():
    hub = Hub(book_of({}, **HOME))
    hub.boot("02:00")
    hub.hear(SensorReading("smoke", True))
    hub.hear(Command("done", rule="alarm.smoke", by="carer son", role="carer"))
    assert hub.engine.view().nudges
    hub.wait(15 * 60)
    sent = {(e["delivery"], e["kind"]): e for e in hub.events if e["type"] == "nudge"}
    _, taken_on, not_over = (e for e in sent.values() if e["kind"] != "nudge")
    assert (taken_on["kind"], taken_on["to"]) == ("seen", ["daughter"])
    assert "is not over" in not_over["text"] and "son" in not_over["to"]


@pytest.mark.parametrize("down_since", ["01:59:30", "00:30"])
def test_a_start_with_the_alarm_already_on(down_since):
    night = f"00:10 smoke off; 00:20 hub stop; {down_since} smoke on; 02:00 hub start"
    for output in ("speaker", "son"):
        assert times(night, output)[0].startswith("02:00")


def test_it_goes_on_after_a_restart():
    night = "02:00 smoke on; 02:00:30 hub stop; 03:00 hub start"
    assert times(night, "son", until="03:05") == ["02:00 escalation", "03:00 escalation"]
    assert times(night, "speaker")[1].startswith("03:00")


def test_an_alarm_that_came_and_went_while_the_hub_was_off_is_told():
    hub = Hub(book_of({}, **HOME))
    hub.boot("01:00")
    hub.save()
    wall = hub.engine.on_wall(hub.now)
    backlog = [SensorReading("smoke", on, at=wall + s) for on, s in ((True, 600), (False, 1200))]
    hub.boot("03:00", backlog)
    (told,) = (event for event in hub.events if event["type"] == "nudge")
    assert told["to"] == ["daughter", "son"] and "from 01:10, and stopped at 01:20" in told["text"]


OWN = 'say = "Fire!"\nwhen = "smoke is on"\n'


def test_the_homes_own_rule_goes_on_and_nobody_is_rung_twice():
    own = {"own": OWN + 'priority = "high"\nescalate = { after = "5 min", to = "son" }'}
    night = "02:00 smoke on; 02:07 smoke off"
    assert times(night, "speaker", rules=own)[:2] == ["02:00 own", "02:00"]
    assert times(night, "son", rules=own) == [
        "02:00 escalation",
        "02:05 own escalation",
        "02:07 own resolved",
    ]
    assert len(times(night, "daughter", rules=own)) == 3


def test_taking_on_the_homes_own_rule_stops_the_rings():
    own = {"own": OWN + 'priority = "high"\nto = ["speaker", "son"]'}
    assert times("02:00 smoke on; 02:01 hub seen own", "son", rules=own) == ["02:00 own"]


@pytest.mark.parametrize("keys", ["", 'priority = "high"\npaused = true', 'to = ["son"]'])
def test_a_weaker_rule_of_the_homes_own_takes_nothing_away(keys):
    assert "02:00 escalation" in times("02:00 smoke on", "son", rules={"own": OWN + keys})


def test_the_help_button_calls_once_for_many_presses_and_says_so():
    presses = "02:00 pendant pressed; 02:00:02 pendant pressed; 02:00:09 pendant pressed"
    assert times(presses, "son", until="02:06") == [
        "02:00 @help escalation",
        "02:05 @help escalation",
    ]
    (reply,) = (
        e for e in events({}, presses, until="02:06", **HOME) if e.get("kind") == "help_stage"
    )
    assert "speaker" in reply["to"] and "calling for help" in reply["text"]


@pytest.mark.parametrize("seed", range(20))
def test_whatever_happens_a_sounding_alarm_is_heard_and_never_called_over(seed):
    chance, hub = Random(seed), Hub(book_of({}, **HOME))
    hub.boot("02:00")
    is_on, carers_know, quiet_s = False, False, 0
    for _ in range(60):
        what = chance.choice(["on", "on", "off", "off", "done", "skip", "snooze", "seen", "boot"])
        if what in ("on", "off"):
            is_on = what == "on"
            hub.hear(SensorReading("smoke", is_on))
        elif what == "boot":
            hub.save()
            hub.boot(clock_text(round(hub.now - at("00:00", hub.book)) + 5))
        else:
            hub.hear(Command(what, rule="alarm.smoke"))
            quiet_s = 0
        waited_s = chance.choice([1, 20, 70, 250])
        hub.wait(waited_s)
        quiet_s = quiet_s + waited_s if is_on else 0
        for event in hub.events:
            if event["type"] != "nudge":
                continue
            if event["kind"] == "nudge":
                quiet_s = 0
            elif event["kind"] in ("escalation", "resolved"):
                carers_know = event["kind"] == "escalation"
            for output in event["to"]:
                hub.receipt(event, output)
        hub.events = []
        assert quiet_s <= 600 and (carers_know or not is_on)
