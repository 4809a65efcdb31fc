"""Who is told first, what a carer's button does, and what she hears of it."""

import pytest

from hub.home.settings import read_home
from hub.language import Wording
from hub.messages.commands import Command
from hub.messages.events import Outcome
from hub.messages.readings import SensorReading
from hub.outputs.buttons import Press
from hub.triggers.duty import duty_problems
from tests.core.live_core import Hub
from tests.household import book_of, events, home_text, said


def carers(**duties):
    """A carer's phone for each name, with its `on_duty` if it has one, and a plug."""
    text = '[outputs.plug]\nkind = "mqtt"\ntopic = "hob/set"\n[sensors.smoke]\nkind = "alarm"\n'
    for name, duty in duties.items():
        text += f'[outputs.{name}]\nkind = "webhook"\nurl = "http://127.0.0.1:9/"\ncarer = true\n'
        text += f'on_duty = "{duty}"\n' if duty else ""
    return text


def ladder(*steps):
    return "escalate = [" + ", ".join(f'{{ after = "{a}", to = {to} }}' for a, to in steps) + "]\n"


def sent(rule, timeline, more, **span):
    """What went to others than the resident: the time, the kind and the outputs."""
    found = [e for e in events(rule, timeline, more=more, **span) if e["type"] == "nudge"]
    found = [event for event in found if event["kind"] != "seen"]
    away = [(e, [n for n in e["to"] if n not in ("speaker", "tablet")]) for e in found]
    return [f"{e['at'][11:16]} {e['kind']} {' '.join(to)}" for e, to in away if to]


class Family(Hub):
    """A running hub at 09:00 on a Wednesday, whose outputs deliver unless they are `down`."""

    def __init__(self, rules, down=(), **duties):
        super().__init__(book_of(rules, more=carers(**duties or {"anna": "", "ben": ""})))
        self.down, self.got = set(down), {}
        self.boot("08:59:58")
        self.output_returns()
        self.hear(SensorReading("door", False))
        self.wait(3)

    def hear(self, *inputs):
        effects = super().hear(*inputs)
        for event in (*effects.events, *effects.retries):
            for output in event.to if event.type in ("nudge", "notice") else ():
                if output not in self.down and not event.kind.startswith("sensor"):
                    self.got.setdefault(output, []).append(event)
                about = {"id": event.id, "delivery": event.delivery, "rule": event.rule}
                outcome = Outcome.FAILED if output in self.down else Outcome.DELIVERED
                self.receipt(about | {"type": event.type}, output, outcome)
        return effects

    def open_door(self):
        self.hear(SensorReading("door", True), SensorReading("door", False))
        self.wait(1)

    def press(self, verb, name, alarm):
        self.hear(Press(verb, alarm.id, alarm.delivery, name).command)

    def kinds(self, name):
        return [event.kind for event in self.got.get(name, [])]

    def last_words(self, name):
        return Wording("en", "carer").say(self.got[name][-1].text)


HOB = 'when = "stove is on"\n'
DOOR = 'when = "door opens"\n'
BOTH = ["anna", "ben"]
SHARED = carers(anna="on weekdays", ben="on weekends")  # The tests' day is a Wednesday.


def test_after_it_is_taken_on_plugs_are_switched_and_no_person_is_called():
    steps = ladder(("5 min", ["anna"]), ("10 min", ["plug", "ben"]), ("20 min", ["carer"]))
    found = sent(HOB + steps, "12:00 stove 8; 12:06 hub seen rule", carers(anna="", ben=""))
    assert found == ["12:05 escalation anna", "12:10 escalation plug"]


@pytest.mark.parametrize("more_steps", [(), (("3 h", ["plug"]),)])
def test_taking_on_one_dose_does_not_silence_the_next(more_steps):
    rule = 'when = "every day at 08:00 and 09:00"\n' + ladder(("30 min", ["anna"]), *more_steps)
    found = sent(rule, "08:40 hub seen rule", carers(anna=""), until="10:00")
    assert found == ["08:30 escalation anna", "09:30 escalation anna"]


def test_a_ladder_may_be_longer_than_the_default_expiry():
    rule = 'when = "every wednesday at 08:00"\n' + ladder(("1 day", ["carer"]))
    assert said(rule, until="2027-02-13 00:00") == ["08:00", "2027-02-11 08:00 escalation"]


def test_a_button_works_after_the_rule_has_fired_again_and_is_answered():
    hub = Family(DOOR + ladder(("1 min", ["anna"]), ("3 min", ["ben"]), ("4 min", ["plug"])))
    hub.open_door()
    hub.wait(60)
    for _ in range(30):
        hub.open_door()
    hub.press("seen", "anna", hub.got["anna"][0])
    assert hub.last_words("anna").endswith("nobody else will be called.\nHello.")
    hub.open_door()
    hub.wait(240)
    assert (hub.kinds("ben"), hub.kinds("plug")) == ([], ["escalation"])
    hub.press("done", "anna", hub.got["anna"][0])
    assert hub.kinds("anna") == ["escalation", "pressed", "resolved"]
    hub.press("done", "anna", hub.got["anna"][0])
    assert "no longer open, so nothing has changed" in hub.last_words("anna")


def test_the_button_of_a_first_call_for_help_answers_a_second_call():
    hub = Family({})
    for _ in range(2):
        hub.hear(Command("help", text="Help"))
        hub.wait(30)
    hub.press("seen", "anna", hub.got["anna"][0])
    assert "you are seeing to this" in hub.last_words("anna")


def test_done_on_the_alarm_of_a_closed_dose_marks_that_dose_and_not_the_open_one():
    medicine = 'medicine = "Iron"\nsay = "Iron."\n[[dose]]\nwhen = "every day at 09:00 and 09:10"'
    hub = Family(medicine)
    hub.wait(10 * 60)
    hub.press("done", "anna", hub.got["anna"][0])
    outcomes = [entry["outcome"] for entry in hub.engine.state()["rule:rule"]["ledger"]["entries"]]
    assert outcomes == ["taken", "open"]
    assert hub.kinds("anna")[-1] == "pressed" and "09:00" in hub.last_words("anna")


def test_an_alarm_that_one_carer_cannot_get_goes_to_the_others_with_its_all_clear():
    hub = Family(DOOR + ladder(("1 min", ["anna"])), down=["anna"])
    hub.open_door()
    hub.wait(65)
    assert sorted(hub.kinds("ben")) == ["escalation", "output_failed"]
    hub.press("done", "ben", next(e for e in hub.got["ben"] if e.kind == "escalation"))
    assert hub.kinds("ben")[2:] == ["resolved"]


@pytest.mark.parametrize(
    ("keys", "then", "expected"),
    [
        (ladder(("5 min", BOTH)), "", ["12:05 escalation anna", "12:20 escalation ben"]),
        (ladder(("5 min", BOTH)), "12:19 hub seen rule", ["12:05 escalation anna"]),
        (
            ladder(("5 min", BOTH)),
            "12:19 stove 0",
            ["12:05 escalation anna", "12:19 resolved anna"],
        ),
        (
            ladder(("5 min", BOTH)),
            "12:06 hub stop; 12:07 hub start",
            ["12:05 escalation anna", "12:20 escalation ben"],
        ),
        (ladder(("5 min", ["ben"])), "", ["12:05 escalation anna", "12:20 escalation ben"]),
        (
            ladder(("5 min", ["anna"]), ("8 min", ["ben"])),
            "",
            ["12:05 escalation anna", "12:08 escalation ben"],
        ),
        (
            'priority = "high"\nring_again = "15 min"\n' + ladder(("5 min", BOTH)),
            "12:30 hub seen rule",
            [
                "12:05 escalation anna",
                "12:10 escalation ben",
                "12:25 escalation anna ben",
            ],
        ),
        (f"to = {BOTH}", "", ["12:00 nudge anna", "12:15 nudge ben"]),
        (f'to = {BOTH}\npriority = "low"', "", ["12:00 nudge anna"]),
    ],
)
def test_whoever_is_on_duty_is_told_first(keys, then, expected):
    assert sent(HOB + keys, f"12:00 stove 8; {then}", SHARED) == expected


@pytest.mark.parametrize(
    ("duties", "first"),
    [
        (("on sundays", "on saturdays"), "anna ben"),
        (("on sundays", ""), "ben"),
        (("vacation is off", "vacation is on"), "anna"),
        (("between 20:00 and 08:00", "not between 20:00 and 08:00"), "ben"),
        (("nonsense", "on sundays"), "anna"),
        *(
            ([f"1 week on and 1 week off from {day}" for day in days], name)
            for days, name in (
                (("2027-01-04", "2027-01-11"), "ben"),
                (("2027-01-11", "2027-01-18"), "anna"),
                (("2027-02-04", "2027-02-11"), "anna"),
            )
        ),
    ],
)
def test_who_is_on_duty(duties, first):
    more = carers(anna=duties[0], ben=duties[1])
    assert sent(HOB + ladder(("5 min", BOTH)), "12:00 stove 8", more)[0].endswith(f"on {first}")


def test_smoke_and_a_call_for_help_reach_every_carer_at_once():
    rule = f'when = "smoke is on"\nto = {BOTH}'
    found = sent(rule, "12:00 smoke on; 13:00 hub help Help", SHARED, until="13:01")
    assert {"12:00 nudge anna ben", "13:00 escalation anna ben"} <= set(found)


def test_a_carer_off_duty_is_told_at_once_if_the_other_cannot_be_reached():
    rule = DOOR + ladder(("1 min", BOTH))
    hub = Family(rule, down=["anna"], anna="on weekdays", ben="on weekends")
    hub.open_door()
    hub.wait(65)
    assert hub.kinds("ben").count("escalation") == 1
    hub.wait(16 * 60)
    assert hub.kinds("ben").count("escalation") == 1


@pytest.mark.parametrize(
    ("duty", "complaint"),
    [
        ("on weekdys", "does not fit"),
        ("every monday at 08:00", "is a moment"),
        ("vacation is on for 2 h", "looks back in time"),
        ("holidays is on", "holidays"),
    ],
)
def test_a_duty_that_makes_no_sense_is_a_mistake_with_its_line(duty, complaint):
    text = home_text(carers(anna=duty))
    [problem] = duty_problems(read_home(text)[0], text)
    assert complaint in problem.text and "on_duty" in text.splitlines()[problem.line - 1]
