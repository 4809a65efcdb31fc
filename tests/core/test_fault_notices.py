"""A notice of a lost warning or a failing output is sent only while it is true."""

import pytest

from hub.messages.events import Outcome
from hub.messages.readings import SensorReading, ServiceStatus
from tests.core.live_core import Hub
from tests.household import CARERS, book_of

HOB_OFF = '\n[outputs.hob_off]\nkind = "mqtt"\ntopic = "plug/set"\n'
WARNING = 'when = "door is open"\npriority = "high"\nsay = "The hob is on."\n'


class Home(Hub):
    """The core with an output service that can be stopped, and outputs that can be broken."""

    def __init__(self, rules, **settings):
        super().__init__(book_of(rules, more=CARERS + HOB_OFF, **settings))
        self.running, self.broken, self.got = True, set(), {}
        self.boot("12:00")
        self.service(True)
        self.hear(SensorReading("door", False))

    def service(self, running):
        self.running = running
        self.hear(ServiceStatus("output", "main", running))
        self.run(0)

    def fire(self):
        self.hear(SensorReading("door", True))
        self.run(0)

    def run(self, seconds):
        self._deliver()
        for _ in range(seconds):
            self.wait(1)
            self._deliver()

    def kinds(self, output):
        return [event["kind"] for (to, *_), event in self.got.items() if to == output]

    def texts(self, output):
        return [event["text"] for (to, *_), event in self.got.items() if to == output]

    def _deliver(self):
        while self.events:
            event = self.events.pop(0)
            if not self.running:
                continue
            for output in event.get("to", []):
                if output in self.broken:
                    self.receipt(event, output, Outcome.FAILED, "It is down.")
                elif output == "tablet":  # Nobody has the page open.
                    self.receipt(event, output, Outcome.WAITING)
                else:
                    if event["kind"] != "sensor_dead":  # No test feeds the shed's sensor.
                        self.got.setdefault((output, event["id"], event.get("delivery")), event)
                    self.receipt(event, output)


def after_outage(rules, broken=(), restart=False):
    home = Home(rules)
    home.service(False)
    home.fire()
    home.run(90)
    if restart:
        home.save()
        home.boot("12:01:30")
    home.broken = set(broken)
    home.service(True)
    return home


@pytest.mark.parametrize("restart", [False, True])
def test_a_plug_switched_late_by_two_rules_is_one_plain_notice(restart):
    rule = WARNING + 'to = "hob_off"'
    home = after_outage({"one": rule, "two": rule}, restart=restart)
    home.run(200)
    assert home.kinds("hob_off") == ["nudge", "nudge"]
    late = "The hub has now switched “hob off”, 90 s late. It was for this: The hob is on."
    assert home.texts("son") == home.texts("daughter") == [late]
    assert not home.engine.view().problems


def test_a_plug_is_still_known_to_be_late_when_its_rule_repeats():
    home = after_outage(WARNING + 'to = "hob_off"\nrepeat = "50 s"')
    home.run(30)
    assert home.kinds("son") == ["delivered_late"]


def test_a_warning_that_is_said_after_an_outage_alarms_nobody():
    home = after_outage(WARNING + 'to = "speaker"')
    home.run(600)
    assert (home.kinds("speaker"), home.kinds("son")) == (["nudge"], [])


def test_a_plug_that_still_fails_is_news_and_its_recovery_too():
    home = after_outage(WARNING + 'to = "hob_off"', broken=["hob_off"])
    home.run(20)
    assert home.kinds("son") == ["output_failed", "undelivered"]
    assert home.texts("son")[1].startswith("The hub could not switch “hob off” at 12:00")
    home.broken.clear()
    home.run(600)
    assert home.kinds("son")[2:] == ["output_back", "delivered_late"]


def test_a_switched_plug_does_not_hide_that_nobody_heard_the_words():
    home = after_outage(WARNING + 'to = ["speaker", "hob_off"]', broken=["speaker"])
    home.run(20)
    [lost] = [text for text in home.texts("son") if text.startswith("Nobody got this")]
    assert "speaker" in lost and "hob off" not in lost


def test_a_warning_that_went_stale_in_the_outage_is_news_at_once():
    home = after_outage(WARNING + 'to = "speaker"\nexpires = "70 s"')
    assert home.kinds("son") == ["undelivered"]


def test_only_those_who_were_alarmed_get_the_all_clear_even_after_a_restart():
    home = Home(WARNING + 'to = "speaker"')
    home.broken = {"speaker", "daughter"}
    home.fire()
    home.run(70)
    assert "undelivered" in home.kinds("son")
    home.save()
    home.boot("12:01:10")
    home.broken.clear()
    home.service(True)
    home.run(600)
    assert home.kinds("son").count("delivered_late") == 1
    assert "The hub can reach “speaker” again." in home.texts("son")
    assert not {"undelivered", "delivered_late"} & set(home.kinds("daughter"))


def test_a_carer_is_not_told_that_their_own_phone_fails():
    home = Home(WARNING + 'to = "son"')
    home.broken = {"son"}
    home.fire()
    home.run(200)
    home.broken.clear()
    home.run(600)
    assert not {"output_failed", "output_back"} & set(home.kinds("son"))
    assert "nudge" in home.kinds("son")
    assert home.kinds("daughter") == ["output_failed", "nudge", "output_back"]


def test_the_tablet_is_told_when_the_only_output_for_notices_fails():
    home = Home(WARNING + 'to = "son"', notices_to='["son"]')
    home.hear(SensorReading("door", True))
    home.receipt(home.events[-1], "son", Outcome.FAILED)
    assert [e["to"] for e in home.events if e.get("kind") == "output_failed"] == [["tablet"]]


def test_a_notice_that_arrives_after_its_withdrawal_is_followed_by_one_all_clear():
    home = Home(WARNING + 'to = "speaker"')
    home.hear(SensorReading("door", True))
    nudge = home.events[-1]
    home.receipt(nudge, "speaker", Outcome.FAILED)
    [notice] = [event for event in home.events if event.get("kind") == "output_failed"]
    home.receipt(nudge, "speaker")
    assert notice["id"] in [e["id"] for e in home.events if e.get("kind") == "withdrawn"]
    home.receipt(notice, "son")
    home.receipt(notice, "son")
    assert [e["to"] for e in home.events if e.get("kind") == "output_back"] == [["son"]]


def test_a_service_that_keeps_crashing_cannot_put_the_bad_news_off_for_ever():
    home = after_outage(WARNING + 'to = "speaker"', broken=["speaker"])
    home.service(False)
    home.run(5)
    home.service(True)
    assert "undelivered" in home.kinds("son")
