"""What a carer is told, and who may close what."""

import pytest

from hub.core.inputs import CarryOn, Edit
from hub.home.settings import read_home
from hub.language import Wording
from hub.messages.commands import Command, command_json, read_command
from hub.messages.events import Outcome
from hub.messages.readings import SensorReading
from hub.triggers.book import Book
from tests.core.live_core import Hub
from tests.household import CARERS, book_of, events, said

HOME = {"more": CARERS, "resident": '"Mum"'}
PILLS = """say = "Take your pills."
when = "every day at 09:00"
until = "pillbox opens"
repeat = "10 min"
escalate = [{ after = "15 min", to = "daughter" }, { after = "30 min", to = "son" }]
"""


class Morning(Hub):
    """Begins as the pills fall due."""

    def __init__(self, rules=PILLS, speaker=Outcome.DELIVERED):
        super().__init__(book_of(rules, **HOME))
        self.sent, self._speaker = [], speaker
        self.boot("08:59:58")
        self.hear(SensorReading("pillbox", False))
        self.hear(*(SensorReading("cooking", moving) for moving in (False, True, False)))
        self.wait(3)

    def hear(self, *inputs):
        effects = super().hear(*inputs)
        for event in effects.events:
            for output in event.to if event.type in ("nudge", "notice") else ():
                self.sent.append((output, event))
                outcome = self._speaker if output in ("speaker", "tablet") else Outcome.DELIVERED
                about = {"id": event.id, "delivery": event.delivery, "rule": event.rule}
                self.receipt(about | {"type": event.type}, output, outcome)
        return effects

    def order(self, do, **more):
        given = read_command(command_json(Command(do, **more)))  # As it comes off the bus.
        [(_, reply)] = self.hear(given).replies
        return reply

    def to(self, output, role="carer"):
        sent = [e for name, e in self.sent if name == output and e.kind != "sensor_dead"]
        return [Wording("en", role).say(event.text) for event in sent]

    @property
    def open(self):
        return [nudge.rule for nudge in self.engine.view().nudges]


def test_the_ladder_is_climbed_and_all_who_were_told_hear_how_it_ended():
    hub = Morning()
    hub.wait(31 * 60)
    hub.hear(SensorReading("pillbox", True))
    alarm = (
        "Mum: “Take your pills.” This came up at 09:00, and is not over. "
        "It was said, and not answered. "
        "Last movement: kitchen, at 08:59. The hub cannot read: shed."
    )
    over = "Mum: this was over at 09:31, as the pillbox showed: “Take your pills.”"
    assert hub.to("daughter") == hub.to("son") == [alarm, over]


def test_a_second_missed_dose_is_news_too():
    rule = 'when = "every day at 08:00 and 12:00"\nescalate = { after = "30 min", to = "carer" }'
    assert said(rule) == ["08:00", "08:30 escalation", "12:00", "12:30 escalation"]


def test_never_said_is_told_from_not_answered():
    hub = Morning(speaker=Outcome.FAILED)
    hub.wait(16 * 60)
    assert "It was never said aloud or shown" in hub.to("daughter")[-1]


def test_a_carer_who_takes_it_on_ends_the_ladder():
    hub = Morning()
    hub.wait(16 * 60)
    hub.order("seen", rule="rule", by="carer daughter")
    hub.wait(20 * 60)
    assert hub.to("son") == []
    assert hub.open == ["rule"]


def test_an_action_is_told_once_and_never_that_it_is_over():
    rule = 'when = "stove is on"\nto = ["speaker", "plug"]\nrepeat = "5 min"'
    found = events(rule, "12:00 stove 8; 12:07 stove 0", **HOME)
    assert [e["to"] for e in found if e["type"] == "nudge"] == [["speaker", "plug"], ["speaker"]]


def test_quiet_hours_do_not_hold_what_is_for_a_carer():
    rule = 'when = "door opens"\nto = ["speaker", "daughter"]'
    found = events(rule, "02:00 door closed; 03:00 door open", quiet_hours='"22:00-07:00"', **HOME)
    told = [(e["at"][11:16], e["to"]) for e in found if e["type"] == "nudge"]
    assert told == [("03:00", ["daughter"]), ("07:00", ["speaker"])]


@pytest.mark.parametrize("priority", ["low", "medium"])
def test_quiet_hours_do_not_hold_a_rule_that_only_acts(priority):
    rule = f'when = "stove is on"\nto = "plug"\npriority = "{priority}"'
    assert said(rule, "03:00 stove 8", quiet_hours='"22:00-07:00"', **HOME) == ["03:00"]


def test_the_button_closes_only_what_the_resident_heard():
    hub = Morning({"pills": PILLS, "theirs": 'when = "every day at 09:01"\nto = "daughter"'})
    hub.wait(90)
    for _ in range(2):
        hub.hear(SensorReading("ok", True))
        hub.wait(5)
    assert hub.open == ["theirs"]


def test_pausing_or_removing_a_safety_rule_tells_the_carers():
    hub = Morning()
    hub.order("pause", rule="rule", seconds=3600)
    assert hub.to("son") == [
        "This safety reminder is switched off until Wednesday 10 February at 10:00: "
        "Take your pills."
    ]
    hub.wait(3601)
    assert hub.engine.view().rules[0].status == "on"
    hub.hear(Edit(book_of({}, **HOME)), CarryOn())
    assert (
        hub.to("son")[-1]
        == "The safety reminder rule was removed. That was done on the hub itself."
    )


def test_a_flag_with_an_end_turns_back_even_through_a_restart():
    hub = Morning("vacation turns off")
    hub.order("flag", flag="vacation", seconds=600)
    hub.save()
    hub.boot("09:05")
    assert hub.sensor("vacation").value is True
    hub.wait(310)
    assert hub.open == ["rule"]


def test_a_message_is_said_and_its_answer_goes_back():
    hub = Morning({})
    hub.order("tell", text="I will come at {time} <b>six</b>.")
    hub.wait(60)
    hub.hear(SensorReading("ok", True))
    assert hub.to("speaker", "resident") == ["I will come at {time} <b>six</b>."]
    assert hub.to("son") == [
        "Mum: this was answered at 09:01, with the button: “I will come at {time} <b>six</b>.”"
    ]


def test_a_call_for_help_rings_until_someone_takes_it_on():
    hub = Morning({})
    assert hub.order("help", text="I have fallen").ok
    hub.wait(6 * 60)
    hub.order("seen", rule="@help", by="carer son")
    hub.wait(30 * 60)
    assert len(hub.to("son")) == 2
    assert hub.to("daughter")[-1] == "son will see to this: The call for help at 09:00."


def test_with_no_carer_a_call_for_help_says_that_nobody_was_told():
    hub = Hub(Book(read_home('[outputs.carer]\nkind = "tablet"')[0]))
    hub.boot("09:00")
    [(_, reply)] = hub.hear(Command("help", text="Help")).replies
    assert not reply.ok and "no way to reach anyone" in Wording("en").say(reply.text)


@pytest.mark.parametrize("do", ["done", "skip", "snooze", "pause", "seen"])
@pytest.mark.parametrize("priority", ["medium", "high"])
def test_a_voice_alone_stops_no_escalation(do, priority):
    hub = Morning(f'priority = "{priority}"\n{PILLS}')
    hub.order(do, rule="rule", by="voice", seconds=3600)
    hub.wait(15 * 60)
    assert hub.open == ["rule"]
    assert len(hub.to("daughter")) == 1


def test_a_dose_that_a_voice_says_is_taken_is_not_asked_for_again():
    hub = Morning()
    hub.order("done", by="voice")
    hub.wait(25 * 60)
    assert len(hub.to("speaker")) == 1
    assert "A voice said at 09:00 that it was dealt with" in hub.to("daughter")[0]


def test_a_voice_that_would_skip_a_dose_claims_nothing():
    hub = Morning()
    hub.order("skip", by="voice")
    hub.wait(25 * 60)
    assert "claimed" not in [event["type"] for event in hub.events]
    assert "A voice said" not in hub.to("daughter")[0]


def test_a_voice_closes_an_ordinary_nudge_and_is_recorded():
    hub = Morning("every day at 09:00")
    hub.order("done", by="voice")
    assert [e["by"] for e in hub.events if e["type"] == "closed"] == ["voice"]


NIGHT_EXIT = (
    'when = "door opens"\nuntil = "I stay in"\nescalate = { after = "5 min", to = "carer" }'
)
HALL = '[sensors.hall]\nkind = "motion"\nroom = "hall"\n'
GOES_TO_THE_DOOR = (
    "01:00 door closed; 01:00 fridge closed; 01:00 hall off; 01:30 hall on; 01:31:30 hall off;"
    "02:09:50 hall on; 02:10 door open; 02:10:10 door closed;"
)


@pytest.mark.parametrize(
    ("pets", "then", "wakes_carer"),
    [
        ("false", "02:11:40 hall off", True),
        ("false", "02:12:30 hall off", False),  # It stayed on for longer than it holds.
        ("true", "02:11:40 hall off; 02:12 hall on; 02:13:30 hall off", True),
        ("true", "02:11:40 hall off; 02:12 cooking on; 02:13:30 cooking off", True),
        ("true", "02:11 fridge open; 02:11:40 hall off", False),
    ],
)
def test_what_shows_that_someone_stayed_in(pets, then, wakes_carer):
    found = said(NIGHT_EXIT, GOES_TO_THE_DOOR + then, more=HALL, pets=pets, activities='"sensors"')
    assert found == ["02:10", *["02:15 escalation"] * wakes_carer]


def test_rules_that_set_each_other_off_are_stopped_and_named():
    rules = {
        "up": 'when = "vacation is off"\nto = []\nset = { vacation = true }',
        "down": 'when = "vacation is on"\nto = []\nset = { vacation = false }',
    }
    broken = [e["rule"] for e in events(rules) if e.get("kind") == "rule_broken"]
    assert broken and set(broken) <= {"up", "down"}


def test_a_silent_rule_sets_a_flag_for_another():
    rules = {
        "fed": 'when = "hatch opens"\nto = []\nset = { vacation = true }',
        "cat": "every day at 09:00 and 18:00 while vacation is off",
    }
    assert said(rules, "08:00 hatch closed; 12:00 hatch open") == ["09:00 cat"]
