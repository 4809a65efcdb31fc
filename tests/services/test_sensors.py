import json
import time
from datetime import datetime

import pytest

from hub.home.folder import Folder
from hub.services import topics
from hub.services.sensors.sender import MAX_HELD, SampleSender
from hub.services.sensors.service import SensorService
from hub.sources.sample import Sample
from tests.live import Listener, eventually

WIRED = """
[sensors]
door = { kind = "contact", pin = 17 }
hall = { kind = "motion", pin = 27 }
bell = { kind = "button", pin = 22 }
attic = { kind = "climate", pin = 4 }
stove = { kind = "current", adc = "mcp3008", channel = 3 }
washer = { kind = "current", adc = "ads1115", channel = 1 }
fridge = { kind = "contact" }
shed = { kind = "contact", pin = 17, node = "garden" }
"""
DOOR = '[sensors]\ndoor = { kind = "contact", pin = 17 }\n'
ZIGBEE = 'back = { kind = "contact", topic = "zigbee2mqtt/Back door", preset = "zigbee2mqtt" }\n'


def retained(port):
    """What a tool that connects now is given."""
    newcomer = Listener(port)
    newcomer.publish("test/end", "end")
    eventually(lambda: newcomer.heard("test/end"))
    newcomer.close()
    return dict(newcomer.messages)


def test_every_kind_goes_from_its_mock_through_its_driver_to_the_bus(house):
    house.write(WIRED)
    house.start("--simulate")
    for channel, value in {"door": False, "bell": False, "stove": 0, "attic.humidity": 45}.items():
        house.reads(channel, value)
    for channel, value in [("door", True), ("door", False), ("bell", True), ("bell", True)]:
        house.simulate(channel, value)
    wanted = {"hall": True, "fridge": True, "stove": 8, "washer": 2.5, "attic.temperature": -7.5}
    for channel, value in wanted.items():
        house.simulate(channel, value)
    for channel, value in wanted.items():
        house.reads(channel, value if value is True else pytest.approx(value, rel=0.01))
    eventually(lambda: house.values("bell").count(True) == 2, "both presses")
    eventually(lambda: house.values("door")[-2:] == [True, False], "the opening")
    assert house.values("door").count(True) == 1
    times = [datetime.fromisoformat(reading["at"]) for reading in house.readings("bell")]
    assert times == sorted(set(times))

    kept = retained(house.broker.port)
    assert json.loads(kept[topics.READING + "bell"])["value"] is False
    assert json.loads(kept[topics.READING + "hall"])["value"] is True
    assert json.loads(kept[topics.SIMULATING]) == {"simulated": True}
    assert topics.READING + "shed" not in kept

    house.service.terminate()
    assert house.service.wait(30) == 0
    assert topics.SIMULATING not in retained(house.broker.port)


def test_another_node_reads_only_its_own(house):
    house.write(WIRED)
    house.start("--simulate", "--node", "garden", status="sensors@garden")
    house.reads("shed", False)
    assert len(house.listener.heard(topics.READING)) == len(house.readings("shed"))


def test_with_no_hardware_sensors_are_unknown_and_never_mocked(house):
    house.write(DOOR.replace("17", '17, gpio_chip = "no-such-chip"') + ZIGBEE)
    house.start()
    assert "GPIO" in house.reads("door", None)["reason"]
    house.simulate("door", True)
    house.listener.publish("zigbee2mqtt/Back door", {"contact": False})
    house.reads("back", True)
    assert set(house.values("door")) == {None}


def test_an_edit_adds_and_removes_sensors_and_a_broken_one_changes_nothing(house):
    house.write(DOOR + 'hall = { kind = "motion", pin = 27 }\n')
    house.start("--simulate")
    house.simulate("door", True)
    house.reads("door", True)
    house.write(DOOR + 'lid = { kind = "contact", pin = 27 }\n' + ZIGBEE)
    house.reads("lid", False)
    house.listener.publish("zigbee2mqtt/Back door", {"contact": True}, retain=True)
    house.reads("back", False)
    assert topics.READING + "hall" not in retained(house.broker.port)
    house.write("[sensors.door\n")
    house.simulate("lid", True)
    house.reads("lid", True)
    assert house.values("door")[-1] is True


def test_bad_messages_stop_nothing_and_are_logged_once(house):
    house.write(DOOR + ZIGBEE)
    house.start("--simulate")
    for payload in (b"\xff\x00", "{", "[" * 50_000, "x" * 100_000, '{"contact": "ajar"}'):
        house.listener.publish("zigbee2mqtt/Back door", payload)
        house.listener.publish(topics.SIMULATE, payload)
    house.listener.publish(topics.SIMULATE, '{"sensor": "door", "value": NaN}')
    house.listener.publish("zigbee2mqtt/Back door", {"contact": False})
    house.reads("back", True)
    assert house.service.log.read_text().count("Ignored a message") == 2


def test_a_door_that_retains_nothing_is_not_closed_after_a_restart(house):
    house.write("[sensors]\n" + ZIGBEE)
    house.start()
    house.listener.publish("zigbee2mqtt/Back door", {"contact": True})
    house.reads("back", False)
    house.service.kill()
    house.start()
    assert house.reads("back", None)["gap"] is True


def test_a_retained_foreign_reading_keeps_its_age_through_a_restart(house):
    house.write("[sensors]\n" + ZIGBEE)
    house.start()
    house.listener.publish("zigbee2mqtt/Back door", {"contact": True}, retain=True)
    first = house.reads("back", False)
    sent = len(house.readings("back"))
    house.service.kill()
    house.start()
    eventually(lambda: len(house.readings("back")) > sent)
    assert house.readings("back")[sent:] == [first]


def test_what_happens_while_the_broker_is_down_is_told_in_order_when_it_is_back(house):
    house.write(DOOR + 'hall = { kind = "motion", pin = 27 }\n')
    service = SensorService(Folder.at(house.folder), "main", simulate=True)

    def until(check):
        eventually(lambda: service.step() or check())

    try:
        until(lambda: house.values("door") and house.values("hall"))
        house.broker.kill()
        until(lambda: not service._bus.connected and not house.listener.subscribed)
        for value in (True, False):
            service._simulate("door", value)
            until(lambda value=value: service._sender.latest["door"].value is value)
        back_at = time.time()
        house.listener.messages.clear()
        house.broker.start()
        eventually(lambda: house.listener.subscribed)
        house.listener.publish(topics.STATUS + "evaluator", "online", retain=True)
        until(lambda: len(house.values("door")) >= 2 and house.values("hall"))
    finally:
        service.close()
    assert house.values("door")[:2] == [True, False]
    assert datetime.fromisoformat(house.readings("door")[0]["at"]).timestamp() < back_at
    assert topics.READING + "hall" in retained(house.broker.port)


def test_what_is_held_is_bounded_and_a_restless_sensor_pushes_out_no_other():
    class Sink(list):
        def publish(self, topic, payload, retain):
            self.append((topic.removeprefix(topics.READING), payload["value"]))
            return True

    post, sink = SampleSender(datetime.now().astimezone().tzinfo), Sink()
    post.add(Sample("door", True, time.monotonic(), {}))
    for amps in range(3 * MAX_HELD):
        post.add(Sample("stove", amps, time.monotonic(), {}))
    post.send(sink)
    assert sink == [("door", True), *(("stove", a) for a in range(2 * MAX_HELD, 3 * MAX_HELD))]
    assert not post.holding
