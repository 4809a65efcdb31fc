"""While the resident is away, nothing about them rings, and all about the house still does."""

import pytest

from hub.messages.events import Notice
from hub.messages.readings import SensorReading
from tests.core.medicine_cabinet import Cabinet, medicine
from tests.household import CARERS, book_of, events, said

ESCALATE = 'escalate = { after = "30 min", to = "carer" }'
TWICE_A_DAY = "every day at 08:00 and 20:00"
OLD_PILLS = f'say = "Pills."\nwhen = "{TWICE_A_DAY}"\nearly_by = "1 h"\ntimes = 6\n'
OLD_PILLS += 'escalate = { after = "30 min", to = "anna" }'


def told(hub, kind="away"):
    found = (e for e in hub.events if isinstance(e, Notice) and e.kind == kind)
    return [(event.to, hub.words.say(event.text)) for event in found]


@pytest.mark.parametrize(
    "rule",
    [
        f'when = "{TWICE_A_DAY}"',
        f'when = "{TWICE_A_DAY}"\nuntil = "pillbox opens"\n{ESCALATE}',
        f'when = "{TWICE_A_DAY}"\nearly_by = "1 h"\n{ESCALATE}',
        f'when = "every day at 09:00 while pillbox has not opened since 06:00"\n{ESCALATE}',
        'when = "no motion in kitchen for 6 h"\nto = "carer"\npriority = "high"',
        'when = "fridge is closed for 6 h"\nto = "carer"',
    ],
)
def test_a_reminder_or_a_check_on_the_resident_rests_with_no_flag_declared(rule):
    still = "00:00 pillbox closed; 00:00 fridge closed; 00:00 cooking off; 00:00 pantry off"
    assert said(rule, still, flags=None)
    assert said(rule, f"{still}; 00:01 away on", flags=None) == []


@pytest.mark.parametrize(
    "rule",
    [
        f'when = "attic.temperature is below 10"\n{ESCALATE}',
        'when = "every day at 22:00 while door is open"',
        'when = "stove is on and no motion in kitchen for 20 min"',
        'when = "heater has not turned on for 6 h"\nto = "carer"',
        'when = "every day at 09:00"\nto = "carer"',
        'when = "every day at 09:00"\nto = "plug"',
        'when = "every day at 09:00 while vacation is on"',
        'when = "every day at 09:00 while away is on"',
    ],
)
def test_a_rule_about_the_house_or_for_someone_else_goes_on(rule):
    house = "00:00 vacation on; 00:00 cooking off; 00:00 pantry off; 00:00 heater 0"
    house += "; 01:00 attic.temperature 5; 01:00 door open; 01:00 stove 5"
    assert said(rule, house, more=CARERS)


def test_a_state_that_still_holds_when_the_time_away_ends_is_reported_then():
    still = "00:00 fridge closed; 00:01 away on; 15:00 away off"
    assert said('when = "fridge is closed for 6 h"\nto = "carer"', still) == ["15:00"]


def test_going_away_closes_an_open_reminder_before_it_alarms_anyone():
    found = events(f'when = "every day at 08:00"\n{ESCALATE}', "08:10 away on")
    assert [e.get("kind") or e["why"] for e in found if e["type"] != "notice"] == [
        "nudge",
        "paused",
    ]


@pytest.mark.parametrize("file", [OLD_PILLS, medicine(TWICE_A_DAY, keys="times = 6")])
def test_a_week_away_raises_no_alarm_and_uses_up_no_course(file):
    hub = Cabinet({"pills": file}, flags=None)
    hub.command("flag", flag="away", seconds=7 * 86400)
    assert f"{hub.rule('pills').next:%d %H:%M}" == "17 08:00"
    hub.run_until("2027-02-17 07:00")
    assert hub.said() == hub.told_carer() == []
    assert [entry.outcome for entry in hub.entries()] == ["away"] * 14
    assert hub.rule("pills").left == 6
    assert "The time away is over" in told(hub)[-1][1]
    assert hub.run_until("2027-02-17 08:01").first_said() == ["17 08:00"]


@pytest.mark.parametrize("file", [OLD_PILLS, medicine(TWICE_A_DAY)])
def test_days_away_stay_away_in_the_record_if_their_end_falls_in_a_power_cut(file):
    hub = Cabinet({"pills": file})
    hub.command("flag", flag="vacation", seconds=30 * 3600)
    hub.run_until("09:00").power_cut("2027-02-12 08:10")
    assert hub.outcomes() == [
        *("10 08:00 away", "10 20:00 away", "11 08:00 away"),
        *("11 20:00 unknown", "12 08:00 open"),
    ]


def test_the_other_carers_hear_who_set_it_and_who_ended_it_but_not_of_a_repeat():
    hub = Cabinet({}, resident='"Mum"')
    for on in (True, True, False):
        hub.command("flag", flag="away", on=on, role="carer", by="carer ben")
    hub.command("flag", flag="away", role="carer", by="carer anna")
    assert [(to, text.partition(".")[0]) for to, text in told(hub)] == [
        (("anna",), "Ben has said that Mum is away, with no end"),
        (("anna",), "Ben has said that Mum is at home again"),
    ]


def test_away_sets_the_homes_own_flag_and_ends_every_flag_that_means_away():
    hub = Cabinet({}, flags='["vacation", "holiday"]')
    hub.command("flag", flag="away")
    assert [s.name for s in hub.engine.view().sensors if s.on] == ["vacation"]
    hub.command("flag", flag="holiday")
    hub.command("flag", flag="away", on=False)
    assert not hub.engine.view().away


def test_a_sensor_named_away_stays_a_sensor_and_no_new_sensor_is_listed():
    hub = Cabinet({}, flags=None)
    assert "flag" not in {sensor.kind for sensor in hub.engine.view().sensors}
    hub.book = book_of({}, more='[sensors.away]\nkind = "contact"\n', flags=None)
    hub.power_cut("06:01")
    hub.step(SensorReading("away", True))
    assert not hub.engine.view().away
    hub.step(SensorReading("away", False))
    assert hub.command("flag", flag="away").ok
    view = hub.engine.view()
    assert view.away and not next(s for s in view.sensors if s.name == "away").on
