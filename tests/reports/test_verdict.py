"""The verdict, on days lived through the real core."""

from dataclasses import replace

import pytest

from hub.core.inputs import Tick
from hub.home.model import LANGUAGES
from hub.home.settings import read_home
from hub.language import Wording
from hub.messages.codec import from_json, to_json
from hub.messages.phrase import phrase
from hub.messages.readings import SensorReading
from hub.messages.view import HubStatus, View
from hub.reports.verdict import judge, judge_status
from hub.triggers.book import Book
from hub.triggers.declared import declared_rules
from tests.core.medicine_cabinet import CARER, Cabinet, medicine

WARFARIN = medicine(
    ("every day at 18:00", 'amount = "3 tablets"'), name="Warfarin", keys='until = "pillbox opens"'
)
STOVE = """
say = "The stove is on."
when = "stove is on for 10 min"
priority = "high"
escalate = { after = "5 min", to = "anna" }
"""
HOME = """
timezone = "UTC"
[sensors]
pillbox = { kind = "contact", room = "kitchen", topic = "z/pillbox", preset = "zigbee2mqtt" }
cooking = { kind = "motion", room = "kitchen" }
stove = { kind = "current", on_above = 1 }
"""


class House(Cabinet):
    """A home whose sensors can all be read at 07:00."""

    def __init__(self, files=None, more=CARER, *, is_read=True):
        home, problems = read_home(HOME + more)
        assert not [problem for problem in problems if not problem.warning]
        self.empty, self.events, self.record = Book(home), [], {}
        self.book = self._book({"warfarin": WARFARIN} if files is None else files)
        self.book.rules.update({rule.name: rule for rule in declared_rules(home)})
        self._boot({}, self.time("07:00"))
        if is_read:
            self.read(pillbox=False, cooking=False, stove=0.0)

    def read(self, **values):
        self.step(*(SensorReading(name, value) for name, value in values.items()), Tick())

    def moves(self, when):
        self.run_until(when)
        for _ in range(2):  # One pulse alone may be a false one.
            self.read(cooking=True)
            self.read(cooking=False)
        return self

    def view(self):
        """As it comes over the bus."""
        return from_json(View, to_json(self.engine.view(), Wording("en").say))

    def verdict(self):
        return judge(self.book.home, self.view())

    def lines(self, language="en"):
        return self.verdict().lines(Wording(self.book.home, "carer", language=language))


def test_a_good_morning_is_all_well_and_says_where_they_were_seen():
    house = House().moves("07:40").run_until("08:00")
    headline, seen, *reasons = house.lines()
    assert (headline, reasons) == ("All well", [])
    assert "kitchen" in seen and "07:40" in seen


def test_nothing_is_well_before_anyone_has_been_seen():
    assert House().lines()[::2] == [
        "Look at this",
        "The hub has seen no sign of life, so it cannot tell how things are.",
    ]


def test_sensors_that_were_never_heard_from_are_not_passed_over():
    house = House(is_read=False).moves("07:40")
    assert house.lines()[0] == "Look at this"
    assert house.lines()[-1] == "The stove sensor has not been heard from yet."


def test_a_dead_pillbox_is_named_with_the_medicine_that_it_blinds():
    house = House().moves("07:40")
    house.read(pillbox=None)
    house.run_until("08:00")
    assert house.lines()[0] == "Look at this"
    assert house.lines()[2:] == [
        "The pillbox sensor has not worked since 07:40."
        " The hub cannot see what it needs for: Warfarin."
    ]


def test_a_dose_that_a_dead_pillbox_could_not_show_is_not_simply_called_untaken():
    house = House().moves("17:00")
    house.read(pillbox=None)
    assert "so it may have been taken" in house.moves("19:30").lines()[2]
    assert house.moves("22:00").verdict().level == "look"
    assert "could not see whether the dose of 18:00 was taken" in house.lines()[2]


def test_a_low_battery_is_named_with_what_it_will_blind():
    house = House().moves("07:40")
    house.read(**{"pillbox.battery": 8.0})
    assert house.lines()[0] == "Look at this"
    assert house.lines()[2:] == [
        "The pillbox sensor needs a new battery."
        " Without one, the hub will not see what it needs for: Warfarin."
    ]


def test_a_medicine_that_has_ended_is_not_among_what_a_sensor_blinds():
    keys = 'until = "pillbox opens"\nend_date = 2027-02-01'
    ended = medicine(("every day at 18:00", 'amount = "1 capsule"'), name="Amoxicillin", keys=keys)
    house = House({"warfarin": WARFARIN, "course": ended}).moves("07:40")
    house.read(**{"pillbox.battery": 8.0})
    assert house.lines()[2].endswith("what it needs for: Warfarin.")


def test_a_silent_sensor_has_not_worked_since_it_last_spoke():
    attic = '[sensors.attic]\nkind = "contact"\ntopic = "z/attic"\nstale_after = "270 min"\n'
    house = House({}, attic + CARER)
    house.read(attic=False)
    house.moves("12:00")
    assert "The attic sensor has not worked since 07:00." in house.lines()
    (notice,) = [x for x in house.events if getattr(x, "kind", "") == "sensor_dead"]
    assert "it has said nothing for 4 h 30 min" in Wording("en", "carer").say(notice.text)


def test_a_message_that_is_taken_back_is_not_told_as_answered():
    house = House().moves("09:00")
    house.command("tell", text="At six", role="carer", by="carer ben")
    house.command("skip", "@message-1", role="carer", by="carer ben")
    assert "This message was taken back at 09:00" in house.told_carer()[-1]


@pytest.mark.parametrize(
    ("seen", "asked", "level"),
    [
        ("08:00", "13:00", "well"),
        ("08:00", "14:30", "look"),
        ("21:30", "2027-02-11 09:00", "well"),  # A long night.
        ("21:30", "2027-02-11 19:30", "act"),
    ],
)
def test_a_long_stillness_needs_no_rule_to_be_noticed(seen, asked, level):
    assert House({}).moves(seen).run_until(asked).verdict().level == level


def test_the_watch_is_a_look_while_it_asks_at_home_and_then_an_alarm_in_its_own_words():
    house = House({}, more=f"{CARER}[watch]\n").moves("08:00")
    while not house.view().nudges:
        house.run_until(house.wall + 300)
    assert house.verdict().level == "look"
    headline, _, reason = house.run_until(house.wall + 900).lines()
    assert headline == "Act now"
    assert reason.startswith("No sign of life for too long") and "Are you all right" not in reason


def test_a_stuck_motion_sensor_is_named_and_is_no_sign_of_life():
    house = House({}).moves("08:00")
    house.read(cooking=True)
    assert house.run_until("2027-02-11 06:00").verdict().level == "look"
    assert "The cooking sensor seems to be stuck. Movement there is not seen." in house.lines()


def test_a_smoke_alarm_goes_by_its_name():
    house = House({}, more=f'smoke = {{ kind = "alarm", room = "hall" }}\n{CARER}').moves("08:00")
    house.read(smoke=True)
    assert house.lines()[0] == "Act now"
    assert house.lines()[2].startswith("Smoke alarm in the hall. Raised at 08:00.")


def test_a_stillness_with_a_dead_motion_sensor_is_no_alarm():
    house = House({}).moves("08:00")
    house.read(cooking=None)
    assert house.run_until("2027-02-11 06:00").verdict().level == "look"
    assert house.lines()[2].startswith("There has been no sign of life for 22 hours.")


def test_the_hours_of_a_power_cut_or_a_stay_away_are_no_proof_of_stillness():
    house = House({}).moves("08:00")
    house.power_cut("2027-02-11 03:00")
    house.read(cooking=False, stove=0.0)
    assert house.run_until("2027-02-11 03:30").verdict().level == "look"
    assert house.lines()[2] == "Nobody has been seen since the hub began to watch again, at 03:00."
    house.command("flag", flag="away", seconds=2 * 86400)
    assert house.run_until("2027-02-13 04:00").verdict().level == "look"
    assert house.run_until("2027-02-13 20:00").verdict().level == "act"


def test_last_nights_missed_dose_stays_for_a_day_or_until_it_is_put_right():
    house = House().moves("17:00").moves("22:00").moves("2027-02-11 07:30")
    assert house.lines()[0] == "Look at this"
    assert house.lines()[2:] == ["The dose of 18:00 yesterday was missed: Warfarin, 3 tablets."]
    due = house.entries()[0].due_at
    assert house.command("correct", "warfarin", outcome="taken", due=due, role="carer").ok
    assert house.verdict().level == "well"


def test_a_missed_dose_is_in_the_next_evenings_verdict_though_the_next_was_taken():
    house = House().moves("22:00").moves("2027-02-11 08:00").moves("2027-02-11 18:05")
    house.open_box()
    assert house.moves("2027-02-11 20:30").verdict().level == "look"
    assert house.moves("2027-02-11 21:30").verdict().level == "well"


def test_an_open_dose_is_mentioned_and_becomes_an_alarm():
    house = House().moves("18:10")
    assert house.lines()[::2] == [
        "All well",
        "The dose of 18:00 is not confirmed yet: 3 tablets of Warfarin.",
    ]
    assert house.moves("19:10").verdict().level == "act"


def test_an_alarm_says_who_has_taken_it_on():
    house = House({"stove": STOVE}).moves("12:00")
    house.read(stove=5.0)
    assert house.run_until("12:12").verdict().level == "look"
    assert house.run_until("12:16").lines()[::2] == [
        "Act now",
        "A warning has been open since 12:10: “The stove is on.” Nobody has taken this on yet.",
    ]
    house.command("seen", "stove", by="carer Anna", role="carer")
    assert house.lines()[2].endswith("At 12:16, Anna said “I'll see to it”.")
    house.read(stove=0.0)
    assert house.moves("12:30").verdict().level == "well"


def test_a_warning_that_ran_out_unanswered_is_not_forgotten():
    rule = 'say = "Lock up."\nwhen = "every day at 21:00"\nexpires = "1 h"\n'
    house = House({"lock": rule + 'escalate = { after = "30 min", to = "anna" }'})
    house.moves("20:00").moves("2027-02-11 07:00")
    assert house.lines()[2:] == ["This was never answered, from 21:00 yesterday: “Lock up.”"]


def test_a_call_for_help_is_act_now_at_once():
    house = House().moves("09:00")
    house.command("help", text="I have fallen.")
    assert house.lines()[0] == "Act now"
    assert house.lines()[2].startswith("A call for help at 09:00: “I have fallen.”")


def test_away_is_said_and_explains_an_empty_house():
    house = House().moves("09:00")
    house.command("flag", flag="away")
    assert house.run_until("2027-02-12 09:00").lines()[::2] == [
        "Away, and nothing is amiss at home",
        "Marked as away, so no dose is asked for.",
    ]


def test_quiet_and_a_paused_medicine_are_said_though_all_is_well():
    house = House().moves("09:00")
    house.command("quiet", seconds=3600)
    house.command("pause", "warfarin")
    assert house.verdict().level == "well"
    assert house.lines()[2:] == [
        "Quiet is on: only doses and important warnings are said. That ends at 10:00.",
        "Switched off: Warfarin. A carer can switch that on again on the hub's page.",
    ]


def test_a_carers_phone_that_cannot_be_reached_is_not_well():
    house = House().moves("09:00")
    failing = phrase("notice.output_failed", output="anna", detail="HTTP 500 from the server")
    verdict = judge(house.book.home, replace(house.view(), problems=(failing,)))
    headline, _, reason = verdict.lines(Wording(house.book.home, "carer"))
    assert headline == "Look at this" and "anna" in reason.lower() and "HTTP" not in reason


def test_a_hub_that_could_die_unnoticed_says_so():
    house = House().moves("09:00")
    verdict = judge(house.book.home, replace(house.view(), would_die_unnoticed=True))
    assert "nobody is told" in verdict.lines(Wording("en", "carer"))[2]


def test_a_home_with_nobody_to_tell_is_not_well():
    assert House(more="").moves("09:00").verdict().level == "look"


@pytest.mark.parametrize(("running", "output"), [(False, "online"), (True, "offline")])
def test_a_hub_that_has_stopped_is_never_well(running, output):
    house = House().moves("09:00")
    status = HubStatus(running, {"output": output}, "ok", house.view())
    assert judge_status(house.book.home, status).level == "act"


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_bad_day_is_worded_whole_in_each_language(language):
    house = House({"warfarin": WARFARIN, "stove": STOVE}).moves("08:00")
    house.read(stove=5.0, pillbox=None)
    house.run_until("2027-02-11 06:00")
    topics = [reason.topic for reason in house.verdict().reasons]
    assert topics == ["alarm", "unseen", "dose", "sensor"]
    assert not any(mark in "".join(house.lines(language)) for mark in ("{", "verdict", "None"))


def test_a_long_rule_that_is_switched_off_is_not_cut_in_a_word():
    say = "The pillbox was opened a little while ago. Please check before you take any more."
    house = House(
        {"twice": f'say = "{say}"\nwhen = "pillbox opens"\npriority = "high"\npaused = true'}
    )
    lines = judge(house.book.home, house.engine.view()).lines(Wording("en", "carer"))
    assert say in lines[-1] and "switch that on again" in lines[-1]
