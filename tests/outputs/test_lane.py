"""Queues, retries and the log of what was delivered."""

import os
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hub.messages.events import PRIORITIES, Notice, Outcome
from hub.messages.phrase import phrase
from hub.outputs import delivered_log
from hub.outputs import lane as lanes
from hub.outputs.delivered_log import DeliveredLog
from hub.outputs.delivery import Failure, Parcel
from hub.outputs.kinds.speaker import SpeakerOutput
from hub.outputs.lane import ThreadedLane
from hub.outputs.speech import sound
from hub.outputs.speech.speaker import Speaker
from tests.live import eventually
from tests.outputs.rig import parcel


class Ear:
    """An outlet that waits at a gate, fails as often as it is told to, and notes what it got."""

    def __init__(self, failures=0):
        self.tried = []
        self.heard = []
        self.failures = failures
        self.gate = threading.Event()

    def send(self, delivery):
        self.tried.append(delivery.text)
        self.gate.wait(60)
        if self.failures:
            self.failures -= 1
            raise Failure("It is down.", may_pass=True)
        self.heard.append(delivery.text)
        return "heard"

    def waits_s(self, delivery):
        return (0.05, 0.05)


def open_lane(folder, outlet):
    reports = []

    def report(sent, outcome, detail):
        reports.append((sent.message.id, outcome is not Outcome.FAILED, detail))

    return ThreadedLane("speaker", DeliveredLog(folder / "ledger"), report, outlet), reports


def about(rule, **more):
    return parcel(rule, **{"id": rule, "text": rule} | more)


def test_a_hung_player_is_killed_and_reported_and_the_next_nudge_plays(
    tmp_path, player, monkeypatch, caplog
):
    output = SpeakerOutput("speaker", "speaker", device="null")
    lane, reports = open_lane(tmp_path, Speaker(output, tmp_path))
    assert sound.PLAY_GRACE_S <= 20  # With a sentence of 10 s, that is 30 s at most.
    with monkeypatch.context() as patch:
        patch.setattr(sound, "PLAY_GRACE_S", 2)
        player.hold()
        lane.put(about("first"))
        eventually(lambda: reports)
    assert reports[0][1] is False and "hung" in reports[0][2] and "hung" in caplog.text
    with pytest.raises(ProcessLookupError):
        os.kill(int(player.pids[0]), 0)
    player.release()
    lane.put(about("second"))
    assert eventually(lambda: reports[1:]) == [("second", True, "said with pyttsx3")]


def test_a_warning_gets_through_a_flood(tmp_path):
    ear = Ear()
    lane, reports = open_lane(tmp_path, ear)
    lane.put(about("first"))
    eventually(lambda: ear.tried)
    for number in range(600):
        lane.put(about("stove", priority="high") if number == 300 else about(f"chatter{number}"))
    ear.gate.set()
    eventually(lambda: len(reports) == 601)
    assert ear.heard[:2] == ["first", "stove"] and len(ear.heard) == lanes.MAX_WAITING
    assert sum(ok for _, ok, _ in reports) == len(ear.heard)


def test_retries_are_bounded_and_an_outage_is_logged_once(tmp_path, caplog):
    ear = Ear(failures=4)
    ear.gate.set()
    lane, reports = open_lane(tmp_path, ear)
    lane.put(about("a"))
    assert eventually(lambda: reports) == [("a", False, "It is down.")]
    lane.put(about("b"))
    assert eventually(lambda: reports[1:]) == [("b", True, "heard")]
    assert ear.tried == [*"aaabb"] and caplog.text.count("It is down") == 1


def test_the_first_failure_of_an_urgent_nudge_is_reported_while_it_is_tried_again(tmp_path):
    ear = Ear(failures=2)
    ear.gate.set()
    lane, reports = open_lane(tmp_path, ear)
    lane.put(about("smoke", priority="high"))
    eventually(lambda: reports[1:])
    assert [detail for _, _, detail in reports] == ["It is down.", "heard"]


def test_the_all_clear_never_overtakes_an_alarm_that_is_being_retried(tmp_path):
    ear = Ear(failures=2)
    lane, reports = open_lane(tmp_path, ear)
    lane.put(about("stove", text="alarm", delivery=2, kind="escalation"))
    lane.withdraw("stove", "resolved")
    lane.put(about("stove", text="over", delivery=3, kind="resolved"))
    ear.gate.set()
    eventually(lambda: len(reports) == 2)
    assert ear.heard == ["alarm", "over"]


def test_a_warning_does_not_wait_for_its_rules_held_or_lesser_nudge(tmp_path):
    ear = Ear()
    ear.gate.set()
    lane, _ = open_lane(tmp_path, ear)
    lane.put(about("recess"), delay_s=600)
    lane.put(about("stove", text="held"), delay_s=600)
    lane.put(about("stove", delivery=2, priority="high"))
    assert eventually(lambda: ear.heard) == ["stove"]


def test_a_worker_that_makes_no_progress_counts_as_stuck(tmp_path, monkeypatch):
    ear = Ear()
    lane, _ = open_lane(tmp_path, ear)
    monkeypatch.setattr(lanes, "STUCK_S", 0.01)
    assert not lane.stuck
    lane.put(about("a"))
    eventually(lambda: lane.stuck)
    ear.gate.set()
    eventually(lambda: not lane.stuck)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 3), st.booleans()), max_size=20))
def test_everything_gets_a_receipt_and_nothing_is_said_twice(tmp_path_factory, steps):
    ear = Ear()
    ear.gate.set()
    lane, reports = open_lane(tmp_path_factory.mktemp("lane"), ear)
    for rule, firing, closes in steps:
        name = f"{rule}{firing}"
        lane.put(about(rule, id=name, text=name, priority=PRIORITIES[firing - 1]))
        if closes:
            lane.withdraw(name, "done")
    eventually(lambda: {name for name, *_ in reports} == {f"{r}{n}" for r, n, _ in steps})
    lane.close()
    assert len(ear.heard) == len(set(ear.heard))


def test_the_delivered_log_outlasts_a_crash_at_any_byte(tmp_path):
    path = tmp_path / "ledger"
    ledger = DeliveredLog(path)
    ledger.add("one")
    safe = path.stat().st_size
    ledger.add("二\n")
    whole = path.read_bytes()
    for size in range(safe, len(whole) + 1):
        path.write_bytes(whole[:size])
        DeliveredLog(path).add("three", sync=False)
        after = DeliveredLog(path)
        assert "one" in after and "three" in after and ("二\n" in after) == (size == len(whole))


def test_the_delivered_log_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(delivered_log, "KEPT", 10)
    ledger = DeliveredLog(tmp_path / "ledger")
    for number in range(100):
        ledger.add(str(number), sync=False)
    assert len((tmp_path / "ledger").read_text().splitlines()) <= 21
    after = DeliveredLog(tmp_path / "ledger")
    assert all(str(number) in after for number in range(90, 100)) and "0" not in after


def test_an_unwritable_log_runs_from_memory_and_catches_up(tmp_path, caplog):
    (tmp_path / "state").touch()  # Where its folder should be.
    ledger = DeliveredLog(tmp_path / "state/ledger")
    ledger.add("one")
    ledger.add("two")
    assert "one" in ledger and caplog.text.count("cannot be written") == 1
    (tmp_path / "state").unlink()
    ledger.add("three")
    assert "one" in DeliveredLog(tmp_path / "state/ledger")


@pytest.mark.parametrize("content", [b"", b"\0\xff" * 99, b'{"format": 2}\n"one"'])
def test_a_damaged_or_newer_log_is_reported_and_replaced(tmp_path, caplog, content):
    (tmp_path / "ledger").write_bytes(content)
    DeliveredLog(tmp_path / "ledger").add("two")
    after = DeliveredLog(tmp_path / "ledger")
    assert "two" in after and "one" not in after and caplog.text.count("is damaged") == 1


def test_an_alarm_that_gets_through_is_not_followed_by_word_of_its_loss(tmp_path):
    ear = Ear()
    lane, reports = open_lane(tmp_path, ear)
    alarm = about("dose", kind="escalation")
    lane.put(alarm)
    eventually(lambda: ear.tried)
    for nudge in ("dose", "other"):
        text = phrase("notice.undelivered_escalation")
        notice = Notice(
            at=alarm.message.at, id=f"lost {nudge}", kind="undelivered", text=text, nudge=nudge
        )
        lane.put(Parcel(notice, "speaker", notice.id))
    ear.gate.set()
    eventually(lambda: len(reports) == 3)
    assert ear.heard == ["dose", "lost other"]
