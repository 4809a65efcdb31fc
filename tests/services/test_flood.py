import signal
import subprocess
import time

import pytest

from hub.home.folder import Folder
from hub.home.model import Broker
from hub.services.bus import Bus, Message
from hub.services.evaluator import flood
from hub.services.evaluator.connection import Connection
from hub.services.waiting import MAX_WAITING, RUNAWAY_MESSAGES, Waiting
from hub.store.last_good import load_home
from tests.household import write_home
from tests.live import eventually
from tests.services.evaluator_rig import RunningHub


@pytest.fixture
def hub(tmp_path, broker, listener, processes):
    return RunningHub(tmp_path / "home", broker, listener, processes)


def noise(count):
    return [Message("noisy", b"%d" % number) for number in range(count)]


def taken(waiting):
    return list(iter(lambda: waiting.take() if waiting else None, None))


def test_a_burst_that_is_dealt_with_in_time_keeps_its_order():
    waiting, messages = Waiting(pytest.fail), [*noise(5000), Message("door", b"open")]
    waiting.add(messages, now=0.1)
    assert taken(waiting) == messages


def test_a_door_overtakes_a_flood_which_keeps_its_latest_messages():
    dropped, door = [], Message("door", b"open")
    waiting = Waiting(dropped.append)
    waiting.add([*noise(MAX_WAITING + 7), door], now=1)
    assert taken(waiting) == [door, *noise(MAX_WAITING + 7)[7:]]
    assert dropped == ["noisy"] * 7


def test_a_topic_is_a_runaway_only_while_thousands_of_its_own_messages_wait():
    waiting = Waiting(pytest.fail)
    waiting.add([*noise(RUNAWAY_MESSAGES + 1), Message("door", b"open")], now=0)
    assert (waiting.is_runaway("noisy"), waiting.is_runaway("door")) == (True, False)
    waiting.take()
    assert not waiting.is_runaway("noisy")


def test_a_door_overtakes_a_flood_that_is_still_in_the_socket(broker):
    handled = []

    def handle_slowly(message):
        handled.append(message.topic)
        time.sleep(0.001)

    bus = Bus(Broker(port=broker.port), ["noisy", "door"], handle_slowly)
    sender = Bus(Broker(port=broker.port), [], pytest.fail)
    assert bus.wait_ready(10) and sender.wait_ready(10)
    for _ in range(10_000):
        sender.publish("noisy", "on", qos=0)
    sender.publish("door", "open", qos=0)
    sender.close()
    while "door" not in handled:
        bus.pump(1)
    bus.close()
    assert handled.index("door") < 1000


def test_a_topic_that_runs_away_is_muted_and_then_heard_from_its_retained_value(
    tmp_path, broker, monkeypatch
):
    write_home(tmp_path, {}, broker.port)
    heard = []
    connection = Connection(load_home(Folder.at(tmp_path)), heard.append)
    bus = connection.bus

    def heard_of(**readings):
        for sensor, value in readings.items():
            bus.publish(f"nudgehub/reading/{sensor}", value, retain=sensor == "fridge", qos=0)
        bus.catch_up()
        bus.on_ready = lambda: None
        assert bus.wait_ready(10)
        found = [message.topic.rpartition("/")[2] for message in heard if not message.qos]
        heard.clear()
        return found

    assert bus.wait_ready(10)
    monkeypatch.setattr(flood, "MUTE_S", 0)
    connection.flood_guard.count("nudgehub/reading/Stove")
    connection.flood_guard.tick()
    bus.on_runaway("nudgehub/reading/fridge")
    assert heard_of(fridge="open", door="open", Stove="8") == ["door", "Stove"]
    connection.flood_guard.tick()
    assert heard_of() == ["fridge"]
    assert heard_of(fridge="closed", door="closed", unknown="on") == ["fridge", "door", "unknown"]
    bus.close()


def test_an_opening_that_the_broker_dropped_in_a_flood_is_still_said(hub):
    hub.write({"stove": "door opens while stove is on"})
    hub.start()
    hub.sense("stove 8", "door closed")
    hub.settle()
    hub.listener.client.unsubscribe("#")
    hub.listener.client.subscribe("nudgehub/nudge/#")
    hub.evaluator.send_signal(signal.SIGSTOP)  # So that the broker's queue for it surely fills.
    try:
        flood = ["mosquitto_pub", "-p", str(hub.broker.port), "-q", "1", "-l"]
        lines = b"closed\n" * 3000
        subprocess.run([*flood, "-t", "nudgehub/reading/fridge"], input=lines, check=True)
        hub.sense("door open")
    finally:
        hub.evaluator.send_signal(signal.SIGCONT)
    eventually(hub.nudges, "the warning")
