"""The output service as a process, on a real broker, with the test in the evaluator's place."""

import json
import signal
import socket

import pytest

from hub.services import topics
from tests.live import eventually, live_state
from tests.outputs.rig import AT, nudge

EVALUATOR = topics.STATUS + "evaluator"


def test_overlapping_nudges_are_said_in_turn_and_a_resolved_one_is_dropped(hub, player):
    hub.start()
    player.hold()
    hub.send("first")
    eventually(lambda: player.pids, "the first sentence")
    hub.send("laundry", "The laundry is done.")
    hub.send("door", "The door is open.")
    hub.send("stove", "The stove is still on.", priority="high")
    hub.listener.publish(
        topics.CLOSED, {"at": AT, "id": "door-1", "rule": "door", "why": "resolved"}
    )
    assert hub.receipt("door")["detail"] == "dropped: resolved"
    assert len(player.pids) == 1
    player.release()
    hub.receipt("laundry")
    said = [r["rule"] for r in hub.receipts() if r["detail"].startswith("said")]
    assert said == ["first", "stove", "laundry"] and len(player.pids) == 3


def test_a_warning_behind_a_flood_on_the_bus_is_said(hub):
    service = hub.start()
    hub.listener.client.unsubscribe("#")  # The test's own queue at the broker would overflow.
    hub.listener.client.subscribe(topics.RECEIPT, 0)
    service.send_signal(signal.SIGSTOP)  # As busy as a small board can be.
    try:
        for number in range(1200):  # Mosquitto keeps 1,000 for a subscriber.
            rule = f"chatter{number}"
            hub.listener.client.publish(topics.NUDGE + rule, json.dumps(nudge(rule)), 1)
        hub.send("stove", "The stove is still on.", priority="high")
    finally:
        service.send_signal(signal.SIGCONT)
    assert hub.receipt("stove")["detail"] == "said with pyttsx3"


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_crash_loses_none_and_doubles_none(hub, player, ending):
    service = hub.start()
    hub.send("heard")
    hub.receipt("heard")
    player.hold()
    hub.send("cut_off")
    eventually(lambda: len(player.pids) == 2, "the second sentence")
    getattr(service, ending)()
    service.wait()
    player.release()
    hub.send("lapsed")  # Nobody sends this one again, so it must never be said.
    hub.start()
    for rule in ("heard", "cut_off", "cut_off"):
        hub.send(rule)
    assert hub.receipt("heard", count=2)["detail"] == "already delivered"
    said = eventually(lambda: [r for r in hub.receipts(rule="cut_off") if "said" in r["detail"]])
    assert [receipt["detail"] for receipt in said] == ["said with pyttsx3"]
    assert len(player.pids) == 3 and not hub.receipts(rule="lapsed")
    hub.send("heard", delivery=2)
    assert hub.receipt("heard", count=3)["detail"] == "said with pyttsx3"


def test_a_sentence_in_flight_is_receipted_across_a_broker_restart(hub, player, broker):
    hub.start()
    player.hold()
    hub.send("stove")
    eventually(lambda: player.pids)
    hub.listener.messages.clear()
    broker.kill()
    player.release()
    broker.start()
    eventually(lambda: "online" in hub.listener.heard(topics.STATUS + "output"))
    hub.send("stove")
    assert hub.receipt("stove")["ok"] and len(player.pids) == 1


def test_with_no_sound_card_it_says_so_once_and_takes_a_mended_home_toml(hub):
    hub.write('[outputs.speaker]\ndevice = "plughw:CARD=absent"')
    service = hub.start()
    for rule in ("one", "two"):
        hub.send(rule, to=["speaker", "tablet"])
        assert hub.receipt(rule, "tablet")["ok"] and not hub.receipt(rule, "speaker")["ok"]
    assert service.log.read_text().count("No sound can be played") == 1
    hub.write("")
    eventually(lambda: "read again" in service.log.read_text(), "the reload")
    hub.send("three")
    assert hub.receipt("three")["ok"]


def test_a_hung_webhook_holds_up_no_other_output_and_is_retried(hub, server):
    hub.write(f'[outputs.carer]\nkind = "webhook"\nurl = "{server.url}/SECRET"')
    server.replies = [(500, {}), (200, {})]
    server.gate.clear()
    service = hub.start()
    hub.send("stove", to=["carer", "speaker", "tablet"])
    assert hub.receipt("stove", "speaker")["ok"] and hub.receipt("stove", "tablet")["ok"]
    assert not hub.receipts("carer")
    server.gate.set()
    assert hub.receipt("stove", "carer")["ok"] and len(server.requests) == 2
    assert "carer" in service.log.read_text() and "SECRET" not in service.log.read_text()


def test_bad_and_retained_messages_say_nothing_and_stop_nothing(hub, player):
    hub.listener.publish(topics.NUDGE + "old", nudge("old"), retain=True)
    hub.start()
    odd = [nudge("x", to="speaker"), nudge("x", text=5), nudge("x", id=None), {"rules": [1]}]
    for payload in [b"\xff", "[]", "[" * 50_000, "x" * 100_000, *odd]:
        for topic in (topics.NUDGE + "x", topics.NOTICE, topics.CLOSED, topics.VIEW):
            hub.listener.publish(topic, payload)
    hub.send("card", silent=["speaker"], to=["speaker", "nowhere"])
    assert not hub.receipt("card", "nowhere")["ok"]
    notice = {"id": "n1", "kind": "rule_broken", "rule": "x", "text": "Hi.", "to": ["speaker"]}
    hub.listener.publish(topics.NOTICE, notice)
    [receipt] = eventually(lambda: [r for r in hub.receipts() if r["id"] == "n1"])
    assert receipt["ok"] and receipt["delivery"] == 1 and receipt["rule"] is None
    assert len(player.pids) == 1


def test_each_node_serves_only_its_own_outputs(hub, player):
    hub.write('[outputs.shed]\nkind = "speaker"\ndevice = "null"\nnode = "garden"')
    hub.start()
    hub.start(node="garden")
    hub.send("frost", to=["shed", "tablet"])
    hub.receipt("frost", "shed")
    hub.settle()
    assert sorted(r["output"] for r in hub.receipts(rule="frost")) == ["shed", "tablet"]
    assert len(player.pids) == 1


def test_fixed_phrases_are_rendered_before_they_are_needed(hub, player):
    def rule(name, say, **more):
        return {"name": name, "say": say, "priority": "low", "to": ["speaker"]} | more

    rules = [
        rule("old", ["Never again."], status="retired"),
        rule("card", ["Only shown."], to=["tablet"]),
        rule("water", ["It is {bedroom.temperature}.", "A sip of water."]),
    ]
    hub.send_view(rules=[{"when": "", **rule} for rule in rules], retain=True)
    hub.start()
    [ready] = eventually(lambda: list((live_state(hub.root) / "speech").glob("v1-*.wav")))
    hub.send("water", "A sip of water.")
    hub.receipt("water")
    assert [stream.wav() for stream in player.streams] == [ready.read_bytes()]
    assert len(list(ready.parent.iterdir())) == 1


def test_it_speaks_with_no_state_folder_to_write_in(hub, player):
    live_state(hub.root).touch()
    hub.start()
    for count in (1, 2):
        hub.send("stove")
        assert hub.receipt("stove", count=count)["ok"]
    assert len(player.pids) == 1


def test_the_heartbeat_needs_a_working_evaluator(hub, server):
    hub.write(f'heartbeat_url = "{server.url}/ping"')
    hub.listener.publish(EVALUATOR, "online", retain=True)
    hub.send_view(retain=True)  # Both left by one that has since hung.
    hub.start()
    with pytest.raises(AssertionError, match="gave up"):
        eventually(lambda: server.requests, timeout_s=1.3)
    hub.send_view(retain=True)
    assert eventually(lambda: server.requests)[0].path == "/ping"


def test_it_feeds_the_watchdog_even_with_no_broker(hub, broker, processes, tmp_path_factory):
    broker.kill()
    address = str(tmp_path_factory.mktemp("n") / "s")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address)
        systemd.settimeout(30)
        processes.start(hub.root, "run", "output", env={"NOTIFY_SOCKET": address})
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]


def test_a_chat_command_makes_a_rule_and_a_retained_one_is_ignored(hub):
    request = {"do": "chat", "text": "remind me to feed the cat every day at 7am"}
    hub.listener.publish(topics.COMMAND, request | {"reply": "stale"}, retain=True)
    hub.start()
    hub.listener.publish(topics.COMMAND, request | {"reply": "one"})
    [reply] = eventually(lambda: hub.listener.heard(topics.REPLY))
    assert reply["ok"] and "07:00" in reply["text"]
    if reply["status"] == "ask":
        hub.listener.publish(topics.COMMAND, {"do": "chat", "text": "yes"})
    eventually(lambda: list(hub.root.glob("rules/*.toml")), "the rule")
    assert not hub.listener.heard(topics.REPLY + "stale")


def test_it_follows_home_toml_to_home_assistant_and_outlasts_a_bad_certificate(hub):
    hub.start()
    hub.start("evaluator")
    settings = hub.root / "home.toml"
    settings.write_text(settings.read_text().replace("[mqtt]", '[mqtt]\nca_file = "absent.pem"'))
    eventually(lambda: "ca_file" in str(hub.listener.heard(topics.NOTICE)), "the complaint")
    hub.write("home_assistant = true")
    eventually(lambda: hub.listener.heard("homeassistant/device/"), "the discovery")
    hub.send("stove")
    assert hub.receipt("stove")["ok"]
