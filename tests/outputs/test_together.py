"""Doses that are due together are one sentence to a person, and a message each to a program."""

import threading

import pytest

from hub.home.folder import Folder
from hub.home.settings import read_home
from hub.messages.codec import from_json
from hub.messages.doses import MedicineView
from hub.messages.events import Delivery, Outcome
from hub.messages.view import RuleView
from hub.outputs import lane as lanes
from hub.outputs.delivered_log import DeliveredLog
from hub.outputs.delivery import FOR_THE_GROUP, WITH_THE_GROUP, Failure, Parcel, Unwanted
from hub.outputs.dispatch import Dispatch
from hub.outputs.lane import ThreadedLane
from hub.outputs.speech.prerender import rule_sentences
from tests.live import eventually
from tests.outputs.rig import nudge, parcel

TOGETHER = {"key": "doses-0800 1", "text": "all of them"}


@pytest.fixture(autouse=True)
def patient_lanes(monkeypatch):
    """So that a slow machine does not part two doses that a test puts in one after the other."""
    monkeypatch.setattr(lanes, "GATHER_S", 30)


class Voice:
    """An outlet that, like a speaker, looks for a withdrawal after it has rendered the text."""

    def __init__(self, failures=0):
        self.failures = failures
        self.rendering = []
        self.said = []
        self.rendered = threading.Event()
        self.rendered.set()

    def send(self, sent):
        self.rendering.append(sent.text)
        self.rendered.wait(60)
        if sent.withdrawn:
            raise Unwanted(sent.withdrawn)
        if self.failures:
            self.failures -= 1
            raise Failure("It is down.", may_pass=True)
        self.said.append(sent.text)
        return "said"

    def waits_s(self, sent):
        return (0.01,)


def dose(rule):
    own = parcel(rule, rule, id=rule, together=TOGETHER)
    own.joint = Parcel(own.message, own.output, TOGETHER["text"])
    return own


def open_lane(folder, voice):
    receipts = []

    def report(sent, outcome, detail):
        receipts.append((sent.message.id, outcome, detail))

    return ThreadedLane("speaker", DeliveredLog(folder / "log"), report, voice), receipts


def put(lane, rules):
    for rule in rules:
        lane.put(dose(rule))


def outcomes(receipts, count):
    eventually(lambda: len(receipts) >= count)
    return {rule: outcome for rule, outcome, _ in receipts}


def test_one_sentence_gives_a_receipt_for_each_dose_and_is_not_said_again(tmp_path):
    voice = Voice()
    voice.rendered.clear()
    lane, receipts = open_lane(tmp_path, voice)
    put(lane, "abc")
    voice.rendered.set()
    assert outcomes(receipts, 3) == dict.fromkeys("abc", Outcome.DELIVERED)
    assert [detail for *_, detail in receipts] == [*[WITH_THE_GROUP] * 2, f"said{FOR_THE_GROUP}"]
    lane.close()

    restarted, receipts = open_lane(tmp_path, voice)
    put(restarted, "cabd")
    assert outcomes(receipts, 4) == dict.fromkeys("abcd", Outcome.DELIVERED)
    assert voice.said == ["all of them"]


def test_a_joint_sentence_that_fails_fails_for_each_dose_and_can_be_sent_again(tmp_path):
    voice = Voice(failures=2)
    lane, receipts = open_lane(tmp_path, voice)
    put(lane, "ab")
    assert outcomes(receipts, 2) == dict.fromkeys("ab", Outcome.FAILED)
    put(lane, "ab")
    assert outcomes(receipts, 4) == dict.fromkeys("ab", Outcome.DELIVERED)
    assert voice.said == ["all of them"]


@pytest.mark.parametrize("answered", "abc")
def test_a_dose_that_is_answered_meanwhile_is_not_named_and_the_others_are(tmp_path, answered):
    voice = Voice()
    voice.rendered.clear()
    lane, receipts = open_lane(tmp_path, voice)
    put(lane, "abc")
    eventually(lambda: voice.rendering)
    lane.withdraw(answered, "done")
    voice.rendered.set()
    others = sorted(set("abc") - {answered})
    expected = dict.fromkeys(others, Outcome.DELIVERED) | {answered: Outcome.DROPPED}
    assert outcomes(receipts, 3) == expected
    assert sorted(voice.said) == others


@pytest.mark.parametrize("meanwhile", ["answered", "reworded"])
def test_a_failed_sentence_is_not_used_again_once_one_of_its_doses_is_different(
    tmp_path, meanwhile
):
    voice = Voice(failures=2)
    voice.rendered.clear()
    lane, receipts = open_lane(tmp_path, voice)
    put(lane, "abc")
    voice.rendered.set()
    outcomes(receipts, 3)
    if meanwhile == "answered":
        lane.withdraw("a", "done")
    else:
        lane.put(parcel("a", "a new amount", id="a", delivery=2))
    put(lane, "bc")
    eventually(lambda: "c" in voice.said)
    assert voice.said[-2:] == ["b", "c"]


def test_a_dose_whose_companions_never_come_is_said_in_its_own_words(tmp_path, monkeypatch):
    monkeypatch.setattr(lanes, "GATHER_S", 0.01)
    voice = Voice()
    lane, receipts = open_lane(tmp_path, voice)
    put(lane, "a")
    outcomes(receipts, 1)
    put(lane, "bc")
    outcomes(receipts, 3)
    assert voice.said == ["a", "b", "c"]


def test_a_phone_gets_one_message_whose_buttons_answer_the_group(tmp_path, server):
    home, _ = read_home(
        f'[outputs.anna]\nkind = "ntfy"\nurl = "{server.url}/topic"\ncarer = true\n'
        f'[outputs.program]\nkind = "webhook"\nurl = "{server.url}/hook"\n'
    )
    receipts = []
    dispatch = Dispatch(Folder.at(tmp_path), "main", home, receipts.append, lambda _: False)
    for rule in "ab":
        alarm = nudge(rule, rule, kind="escalation", to=["anna", "program"], together=TOGETHER)
        dispatch.deliver(from_json(Delivery, alarm))
    eventually(lambda: len(receipts) == 4)
    dispatch.close()
    assert {(each.id, each.outcome) for each in receipts} == {
        ("a-1", Outcome.DELIVERED),
        ("b-1", Outcome.DELIVERED),
    }
    assert sorted(body["text"] for body in server.bodies if "text" in body) == ["a", "b"]
    [phone] = [body for body in server.bodies if "topic" in body]
    assert phone["message"] == "all of them"
    presses = [dispatch.tickets.read(action["body"]) for action in phone["actions"]]
    assert [(press.do, press.id) for press in presses] == [
        ("seen", "doses-0800"),
        ("done", "doses-0800"),
    ]


def test_a_medicines_next_sentence_is_rendered_ahead_and_its_bare_name_is_not():
    medicines = [MedicineView("Aspirin", "It is time for Aspirin."), MedicineView("Paracetamol")]
    rules = [RuleView(m.name, "", (m.name,), to=("speaker",), medicine=m) for m in medicines]
    sentences = rule_sentences(rules, {"speaker": None})
    assert [sentence.text for sentence in sentences] == ["It is time for Aspirin."]
