import json
import os
import resource
import time
from datetime import datetime

import pytest

from tests.live import eventually, live_state, nudgehub
from tests.services.evaluator_rig import RunningHub

STOVE = "door opens while stove is on"


@pytest.fixture
def hub(tmp_path, broker, listener, processes):
    return RunningHub(tmp_path / "home", broker, listener, processes)


def test_bad_payloads_are_counted_logged_once_and_stop_nothing(hub):
    hub.write({"stove": STOVE})
    hub.start()
    for payload in (b"NaN", b"{", b"\xff", b"x" * 500_000):
        hub.listener.publish("nudgehub/reading/stove", payload)
    for topic in ("reading/nobody", "command", "activity/eating", "internal/receipt"):
        hub.listener.publish(f"nudgehub/{topic}", b'{"do": [], "id": {}}')
    hub.sense("stove 8", "door closed", "door open")
    (nudge,) = eventually(hub.nudges, "the nudge")
    assert {"id", "delivery", "rule", "text", "priority", "to", "at", "late"} <= nudge.keys()
    assert hub.status()["refused"] == 8
    assert hub.evaluator.log.read_text().count("nudgehub/reading/stove") == 1


def test_an_opening_while_the_evaluator_was_dead_is_still_said(hub):
    hub.write({"stove": STOVE})
    hub.start()
    hub.sense("stove 8", "door closed")
    hub.settle()
    hub.kill()
    hub.sense("door open", "door closed")
    hub.start()
    hub.settle()
    assert len(hub.nudges()) == 1


def test_a_retained_command_is_ignored_and_a_live_one_outlives_a_crash(hub):
    hub.write({"door": "door is open"})
    hub.start()
    hub.listener.publish("nudgehub/command", {"do": "done", "rule": "door"}, retain=True)
    hub.sense("door open")
    hub.settle()
    hub.kill()
    hub.listener.publish("nudgehub/command", {"do": "skip", "rule": "door"}, retain=True)
    hub.start()
    (nudge,) = hub.status()["nudges"]
    assert hub.ask(do="done", id=nudge["id"] + "0")["ok"] is False
    assert hub.ask(do="done", id=nudge["id"])["ok"] is True
    hub.kill()
    hub.start()
    assert (hub.status()["nudges"], len(hub.nudges())) == ([], 1)


def test_a_rule_that_loops_for_ever_does_not_hold_up_the_others(hub):
    # It cannot be interrupted, so the notice comes seconds later: the order shows who waited.
    spin = """import signal
def trigger(time, sensors, activities, blackboard):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM, signal.SIGPROF])
    while sensors["fridge"]: pass
"""
    fine = 'def trigger(time, sensors, *_): return sensors["door"]'
    rules = {"spin": 'trigger = "spin.py"', "fine": 'trigger = "fine.py"', "stove": STOVE}
    hub.write(rules | {"spin.py": spin, "fine.py": fine})
    hub.start()
    hub.sense("stove 8", "door closed", "fridge open", "door open")
    eventually(lambda: hub.nudges("fine"), "the other Python trigger")
    order = [topic for topic, _ in hub.listener.messages]
    assert order.index("nudgehub/nudge/stove") < order.index("nudgehub/notice")
    assert "spin.py: it ran for too long" in hub.status()["problems"][0]


def test_no_worker_is_started_without_a_python_trigger(hub):
    hub.write({"stove": STOVE})
    hub.start()
    hub.sense("door open")
    hub.settle()
    pid = hub.evaluator.pid
    with open(f"/proc/{pid}/task/{pid}/children") as children:
        assert children.read() == ""


def test_edits_take_effect_and_other_rules_keep_their_state(hub):
    hub.write({"edited": "door is open", "other": "fridge is open"})
    hub.start()
    hub.sense("door open", "fridge open")
    hub.settle()
    before = hub.status()["nudges"]
    path = hub.folder / "rules/edited.toml"
    path.rename(path.with_suffix(".toml~"))  # As vim saves: move away, write anew.
    path.write_text("")
    time.sleep(0.3)
    path.write_text('say = "New words."\nwhen = "door is open"')
    eventually(lambda: hub.status()["rules"][0]["say"] == ["New words."], "the edit")
    before[0]["text"] = "New words."
    assert (hub.status()["nudges"], len(hub.nudges())) == (before, 2)
    path.unlink()
    (closed,) = eventually(lambda: hub.listener.heard("nudgehub/closed"), "the removal")
    assert (closed["rule"], closed["why"]) == ("edited", "removed")


def test_broken_edits_leave_the_last_good_files_running_through_a_restart(hub):
    hub.write({"stove": STOVE})
    hub.start()
    eventually((live_state(hub.folder) / "last_good.json").exists, "the copy")
    (hub.folder / "rules/stove.toml").write_text('say = "Hi."\nwhen = "dor opens"')
    (hub.folder / "home.toml").write_text("[sensors")
    eventually(lambda: len(hub.status()["problems"]) == 2, "both problems")
    hub.settle()
    told = len(hub.notices("file_broken"))
    hub.kill()
    hub.start()
    hub.sense("stove 8", "door closed", "door open")
    eventually(hub.nudges, "the old rule's nudge")
    assert "rules/stove.toml:2" in nudgehub(hub.folder, "status").stdout
    assert len(hub.notices("file_broken")) == told > 0


def test_commands_history_and_why_on_a_running_hub(hub):
    hub.write({"stove": STOVE, "water": "every 1 h"})
    live_state(hub.folder).mkdir()
    assert "when it starts" in nudgehub(hub.folder, "pause", "water").stdout
    hub.start()
    hub.sense("stove 8", "door closed", "door open")
    assert "snoozed for 2 h" in nudgehub(hub.folder, "snooze", "stove", "2", "h").stdout
    assert [rule["status"] for rule in hub.status()["rules"]] == ["snoozed", "paused"]
    assert "stove is on: yes" in nudgehub(hub.folder, "why", "stove").stdout
    exported = nudgehub(hub.folder, "history").stdout
    assert "hub,snooze stove 2 h" in exported
    for done in (
        nudgehub(hub.folder, "replay", "--last", "1d", "--json"),
        nudgehub(hub.folder, "replay", "-", "--json", input=exported),
    ):
        assert json.loads(done.stdout)["at"][:19] == hub.nudges()[0]["at"][:19]


def test_a_warning_that_an_output_never_got_is_offered_again_off_the_public_topic(hub):
    hub.write({"door": 'when = "door is open"\npriority = "high"'})
    hub.start()
    hub.listener.publish("nudgehub/status/output", "online")
    hub.sense("door open")
    again = eventually(lambda: hub.listener.heard("nudgehub/internal/again"), "the offer", 60)
    assert [again[0] | {"late": False}] == hub.nudges()


def test_a_second_evaluator_refuses_to_run(hub):
    hub.write({})
    hub.start()
    assert "already running" in nudgehub(hub.folder, "run", "evaluator").stderr


def test_damaged_state_is_set_aside_and_reported(hub):
    hub.write({"door": "door is open"})
    live_state(hub.folder).mkdir()
    (live_state(hub.folder) / "blackboard.json").write_text("")
    hub.start()
    eventually(lambda: hub.notices("storage"), "the notice")
    assert "damaged" in hub.status()["problems"][0]
    assert list(live_state(hub.folder).glob("damaged-*"))


def test_with_no_room_to_write_it_nudges_from_memory_and_says_so(hub):
    hub.write({"stove": STOVE})
    hub.start()
    resource.prlimit(hub.evaluator.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    hub.sense("stove 8", *["door closed", "door open"] * 20)
    eventually(lambda: len(hub.nudges()) == 20, "every nudge")
    eventually(lambda: hub.notices("storage"), "the notice")
    assert "from memory" in hub.status()["problems"][0]


def test_a_wait_fires_once_and_on_time_through_kill_9_of_everything(hub):
    hub.write({"door": "door is open for 12 s"})
    hub.start()
    output = hub.processes.start(hub.folder, "run", "output")
    opened = time.time()
    hub.sense("door open")
    hub.settle()
    heard_by = time.time()
    time.sleep(3)
    for process in (output, hub.evaluator, hub.broker):
        process.kill()
    output = hub.processes.start(hub.folder, "run", "output")
    hub.broker.start()
    eventually(lambda: hub.listener.subscribed, "the listener")
    hub.start()
    eventually(lambda: spoken(hub), "the speech")
    hub.kill()
    hub.start()
    hub.settle()
    assert len(spoken(hub)) == len({(n["id"], n["delivery"]) for n in hub.nudges()}) == 1
    # Its id is dated by when it fell due, which a slow machine does not move.
    due = int(hub.nudges()[0]["id"].split("-")[1])
    assert opened + 11 <= due <= heard_by + 13
    assert datetime.fromisoformat(hub.nudges()[0]["at"]).timestamp() >= opened + 12


def test_a_broker_restart_loses_no_nudge(hub):
    hub.write({"before": "bell is pressed", "during": "2 s after bell is pressed"})
    hub.start()
    hub.sense("bell pressed", retain=False)
    hub.settle()
    hub.broker.kill()
    hub.processes.start(hub.folder, "run", "output")
    time.sleep(3)
    hub.broker.start()

    def said():
        events = nudgehub(hub.folder, "history", "--json").stdout.splitlines()
        return sorted(e["rule"] for e in map(json.loads, events) if e.get("output") == "speaker")

    assert eventually(lambda: len(found := said()) == 2 and found) == ["before", "during"]


def spoken(hub):
    receipts = hub.listener.heard("nudgehub/internal/receipt")
    return {r["id"] for r in receipts if r["output"] == "speaker" and r["ok"]}


def test_run_restarts_a_service_that_dies_and_leaves_nothing_behind(hub):
    hub.write({})
    run = hub.processes.start(hub.folder, "run")

    def children():
        with open(f"/proc/{run.pid}/task/{run.pid}/children") as listed:
            return {int(pid) for pid in listed.read().split()}

    eventually(lambda: hub.listener.heard("nudgehub/status/").count("online") >= 3, "all three")
    first = min(children())
    os.kill(first, 9)
    eventually(lambda: hub.listener.heard("nudgehub/status/").count("online") >= 4, "its return")
    family = children()
    run.send_signal(2)
    assert run.wait(30) == 0
    assert not [pid for pid in family if os.path.exists(f"/proc/{pid}")]
