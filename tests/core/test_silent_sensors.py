"""A sensor that stops checking in is missed, and a door is not closed just because it once was."""

import random
from math import inf

import pytest

from hub.core.facts.check_ins import Rhythm
from hub.core.inputs import Tick
from hub.messages.commands import Command
from hub.messages.readings import SOURCE_CHANGED, SensorReading, ServiceStatus
from tests.core.live_core import Hub
from tests.household import book_of

HOUR, DAY = 3600, 86400
PORCH = '\n[sensors.porch]\nkind = "contact"\nrole = "entrance"\nroom = "hall"\ntopic = "porch"\n'
RADIO = "".join(
    f'\n[sensors.{name}]\nkind = "{kind}"\nbthome = "A4:C1:38:00:00:01"\n'
    for name, kind in (("den", "motion"), ("alert", "button"))
)


class Home(Hub):
    def __init__(self, rules=None, **settings):
        super().__init__(book_of(rules or {}, more=PORCH + RADIO, **settings))
        self.boot("12:00")
        self.hear(ServiceStatus("sensors", "main", True))

    def later(self, seconds):
        """Let time pass in steps short enough not to look like a stall."""
        for _ in range(seconds // 10):
            self.now += 10
            self.hear(Tick())

    def says(self, name, value, **more):
        self.hear(SensorReading(name, value, self.now, **more))

    def checks_in(self, name, times, every_s=HOUR, value=False):
        for _ in range(times):
            self.later(every_s)
            self.says(name, value)

    def restarts_sensors(self, *names):
        self.hear(ServiceStatus("sensors", "main", False))
        self.wait(3)
        self.hear(ServiceStatus("sensors", "main", True))
        for name in names:
            self.says(name, None, gap=True)

    def notices(self):
        found = [each for each in self.events if each.get("kind", "").startswith("sensor_")]
        self.events = []
        return sorted(
            {(each["kind"], *each["sensors"]) for each in found if "shed" not in each["sensors"]}
        )


def test_a_sensor_that_stops_checking_in_is_reported_even_after_a_power_cut():
    home = Home()
    home.checks_in("fridge", 33)
    home.save()
    home.boot("2027-02-12 09:00")  # Twelve hours later, which are not held against it.
    home.later(4 * HOUR)
    assert home.sensor("fridge").value is False
    assert home.notices() == []
    home.later(HOUR)
    assert home.sensor("fridge").value is None
    assert home.notices() == [("sensor_dead", "fridge")]
    home.says("fridge", False)
    home.wait(1)
    assert home.notices() == [("sensor_back", "fridge")]


def test_a_restart_does_not_revive_a_dead_sensor_and_a_battery_report_is_a_check_in():
    home = Home()
    home.says("alert", False)
    home.checks_in("alert.battery", 33, value=90.0)
    home.later(5 * HOUR)
    assert home.notices() == [("sensor_dead", "alert")]
    home.restarts_sensors("alert")
    home.later(60)
    assert home.sensor("alert").value is None
    assert ("sensor_back", "alert") not in home.notices()


def test_a_sensor_with_no_check_ins_is_named_once_after_a_silent_week_and_still_believed():
    home = Home()
    for name in ("alert", "den", "porch", "fridge"):  # Some other tool feeds the fridge.
        home.says(name, False)
    home.save()
    home.boot("2027-02-20 12:00")  # Nine days later. Each has a day in which to be worked.
    home.later(HOUR)
    home.says("den", True)
    home.later(22 * HOUR)
    assert home.notices() == []
    home.later(2 * HOUR)
    assert home.notices() == [("sensor_silent", "porch", "alert")]
    assert home.sensor("porch").value is False

    home.says("porch", True)
    home.later(HOUR)
    home.save()
    home.boot("2027-03-05 12:00")
    home.says("den", False)
    home.later(25 * HOUR)
    assert home.notices() == [("sensor_silent", "porch")]  # Its second silence; the button's first.


def test_no_silence_is_named_while_the_resident_is_away():
    home = Home()
    home.says("porch", False)
    home.hear(Command("flag", flag="away", on=True))
    home.save()
    home.boot("2027-02-20 12:00")
    home.later(25 * HOUR)
    home.hear(Command("flag", flag="away", on=False))
    home.later(23 * HOUR)
    assert home.notices() == []
    home.later(2 * HOUR)
    assert home.notices() == [("sensor_silent", "porch")]


def waking_hours(chance, days):
    """The times at which somebody passes a sensor, by day only."""
    times = (day * DAY + chance.uniform(7, 23) * HOUR for day in range(days) for _ in range(60))
    return sorted(times)


@pytest.mark.parametrize("seed", range(20))
def test_nothing_is_learned_from_what_a_person_causes(seed):
    chance, rhythm = random.Random(seed), Rhythm()
    for at in waking_hours(chance, 90):
        # Half are not even known to be events, like the report of a lamp's light.
        rhythm.hear(at, is_event=chance.random() < 0.5)
        assert rhythm.dead_at == inf


def test_a_clockwork_habit_teaches_nothing():
    rhythm = Rhythm()
    for hour in range(1, 30 * 24):
        rhythm.hear(hour * HOUR, is_event=True)
        rhythm.hear(hour * HOUR + 1, is_event=False)  # A button's release.
    assert rhythm.dead_at == inf


@pytest.mark.parametrize("period_s", [30, 600, HOUR, 6 * HOUR])
def test_check_ins_are_learned_among_events_and_a_few_may_be_lost(period_s):
    chance, rhythm = random.Random(period_s), Rhythm()
    timer = range(period_s, 14 * DAY, period_s)
    reports = [(at + chance.uniform(0, 2), False) for at in timer if chance.random() > 0.05]
    for at, is_event in sorted(reports + [(at, True) for at in waking_hours(chance, 14)]):
        assert at < rhythm.dead_at
        rhythm.hear(at, is_event=is_event)
    assert rhythm.dead_at - at <= max(HOUR, 5 * period_s)


def test_a_rhythm_is_forgotten_once_the_check_ins_are_switched_off():
    rhythm = Rhythm()
    for minute in range(1, 25 * 60):
        rhythm.hear(minute * 60, is_event=False)
    for day in (2, 3, 4):
        assert rhythm.dead_at < day * DAY
        rhythm.hear(day * DAY, is_event=True)
    assert rhythm.dead_at == inf


def test_a_closed_door_is_unknown_after_a_gap_but_no_fault_and_its_opening_is_on_time():
    home = Home("porch opens")
    home.says("porch", False)
    home.restarts_sensors("porch")
    home.later(6 * HOUR)
    door = home.sensor("porch")
    assert (door.value, door.reason.key) == (None, "unknown.since_restart")
    assert [fault for fault in home.engine.view().problems if "porch" in str(fault)] == []
    assert ("sensor_dead", "porch") not in home.notices()
    home.says("porch", True)
    assert home.told() == ["18:00:03"]


@pytest.mark.parametrize(("when", "nudges"), [("porch opens", 1), ("porch closes", 0)])
def test_a_stuck_door_with_a_new_device_has_not_closed_and_its_opening_is_seen(when, nudges):
    home = Home(when)
    for value, reason in ((True, None), (None, SOURCE_CHANGED), (False, None), (True, None)):
        home.later(10)
        home.says("porch", value, reason=reason)
    assert len(home.told()) == nudges


def test_a_gap_keeps_an_open_door_open_ends_a_movement_and_ends_a_fault():
    home = Home("porch is open for 10 min")
    home.says("porch", True)
    home.says("den", True)
    home.says("alert", None, reason="Bluetooth is switched off.")
    home.restarts_sensors("porch", "den", "alert")
    assert [home.sensor(name).value for name in ("porch", "den", "alert")] == [True, False, False]
    home.later(11 * 60)
    assert len(home.told()) == 1


def test_a_dose_whose_pillbox_is_unconfirmed_is_said_without_doubt():
    medicine = 'medicine = "Aspirin"\nuntil = "porch opens"\nsay = "Aspirin."\n'
    home = Home(medicine + '[[dose]]\nwhen = "every day at 18:00"')
    home.says("porch", False)
    home.restarts_sensors("porch")
    home.later(6 * HOUR)
    (said,) = (each["text"] for each in home.events if each.get("kind") == "nudge")
    assert said == "Aspirin."
