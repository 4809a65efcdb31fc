"""What real devices do besides telling the plain truth. The messages are model-written."""

import json
import time
from datetime import UTC, datetime

import pytest

from hub.home.model import Channel
from hub.home.problems import Mistake
from hub.home.values import read_value
from hub.services import topics
from hub.sources.finder import Finder
from hub.sources.naming import appliance_in, role_in, room_in
from tests.sources.test_other_sensors import RPC, TELE, Z2M, Rig, rpc

BRIDGE, RESULT, HT = (
    "zigbee2mqtt/bridge/state",
    "stat/plug/RESULT",
    "shellies/ht/sensor/temperature",
)


@pytest.fixture
def wait(monkeypatch):
    """Moves both clocks on, and lets a rig see that."""
    passed = [0.0]
    for name in ("time", "monotonic"):
        real = getattr(time, name)
        monkeypatch.setattr(time, name, lambda real=real: real() + passed[0])

    def wait(rig, seconds):
        passed[0] += seconds
        rig.foreign.tend()
        rig.post.send(rig)
        return rig

    return wait


def seen(seconds_ago):
    return {"last_seen": datetime.fromtimestamp(time.time() - seconds_ago, UTC).isoformat()}


PLUGS = [
    ("zigbee2mqtt", Z2M, lambda a, w: {"current": a, "power": w}),
    ("tasmota", TELE, lambda a, w: {"ENERGY": {"Current": a, "Power": w}}),
    ("shelly", RPC, lambda a, w: rpc(switch_0={"current": a, "apower": w})),
    (None, "plug", lambda a, w: {"current": a, "power": w}),
]


@pytest.mark.parametrize(("preset", "topic", "message"), PLUGS)
@pytest.mark.parametrize(
    ("reports", "amps"),
    [
        ([(5, 1150), (0, 1150), (0, 1150), (5, 1150)], [5, 0, 5]),
        ([(5, 1150), (5, 0), (5, 0), (5, 460)], [5, 0, 2]),
        ([(5, 1150), (0, 0), (0, 460), (2.1, 460)], [5, 0, 2, 2.1]),
        ([(0, 460), (0, 460), (0, 0), (0, 460)], [2, 0, 2]),
    ],
)
def test_amps_or_watts_that_stick_do_not_keep_it_on(preset, topic, message, reports, amps):
    values = Rig("current", preset, topic).hears(*(message(*r) for r in reports)).values()
    assert [b for a, b in zip([None, *values], values, strict=False) if a != b] == amps


def test_a_relay_that_opens_stops_it_and_a_restart_remembers():
    on, off = ({"state": state, "current": 5, "power": 1100} for state in ("ON", "OFF"))
    rig = Rig("current", "zigbee2mqtt", Z2M).hears(on, off, off)
    again = Rig("current", "zigbee2mqtt", Z2M).hears(off, retained=True)
    again.hears(rig.sent[-1][1], on=topics.READING + "s", retained=True).connects()
    assert (rig.hears(on).values(), again.values()) == ([5, 0, 0, 5], [0])


def test_an_old_cache_is_not_news():
    rig = Rig("contact", "zigbee2mqtt", Z2M).hears({"contact": False} | seen(6 * 86400))
    assert rig.values() == [None]
    rig.hears({"contact": True} | seen(0), {"contact": False} | seen(4000))
    assert rig.values() == [None, False]
    bell = Rig("button", "zigbee2mqtt", Z2M).hears({"action": "single"} | seen(4000))
    fresh = {"action": "single"} | seen(0)
    assert bell.hears(fresh, fresh).values().count(True) == 1


def test_a_bridge_with_a_wrong_clock_is_believed_once_it_keeps_pace(wait):
    rig = Rig("contact", "zigbee2mqtt", Z2M).hears({"contact": True} | seen(6 * 86400))
    assert wait(rig, 60).hears({"contact": False} | seen(6 * 86400)).values() == [None, True]


def test_a_cache_with_no_time_does_not_revive_a_dead_sensor(wait):
    rig = Rig("contact", "zigbee2mqtt", Z2M).hears({"contact": True})
    wait(rig, 2 * 86400).hears("online", on=BRIDGE).hears({"contact": True})
    assert rig.values() == [False, None]


@pytest.mark.parametrize(
    ("preset", "topic", "shut", "opened", "presence"),
    [
        ("zigbee2mqtt", Z2M, {"contact": True}, {"contact": False}, BRIDGE),
        ("zigbee2mqtt", Z2M, {"contact": True}, {"contact": False}, f"{Z2M}/availability"),
        ("tasmota", TELE, {"Switch1": "OFF"}, {"Switch1": "ON"}, "tele/plug/LWT"),
        ("esphome", "a/binary_sensor/door/state", "OFF", "ON", "a/status"),
    ],
)
def test_a_change_long_after_an_outage_is_a_change_now(wait, preset, topic, shut, opened, presence):
    short = Rig("contact", preset, topic).hears(shut).hears("offline", on=presence)
    assert wait(short, 2).values() == [False, None]
    assert wait(short.hears("online", on=presence), 1).values() == [False, None, False]
    long = Rig("contact", preset, topic).hears(shut).hears("offline", on=presence)
    wait(long, 600).hears("online", on=presence)
    assert wait(long, 60).values() == [False, None]
    assert long.hears(opened).values() == [False, None, False, True]


def test_a_bridge_that_comes_and_goes_keeps_no_dead_sensor_alive(wait):
    rig = Rig("contact", "zigbee2mqtt", Z2M).hears({"contact": True})
    for _ in range(2):
        wait(wait(rig, 12 * 3600).hears("offline", "online", on=BRIDGE), 1)
    assert rig.values()[-1] is False
    assert wait(wait(rig, 2 * 3600), 1).values()[-1] is None


@pytest.mark.parametrize(
    ("actions", "more", "presses"),
    [
        ("up_press up_hold up_hold up_hold_release", "", 1),
        ("on_press on_press_release on_press on_press_release", "", 2),
        ("hold hold hold release hold release", "", 2),
        ("brightness_move_up brightness_move_up brightness_stop", "", 1),
        ("toggle toggle single single", "", 4),
        ("1_single 2_single 1_hold 1_hold 2_hold", 'on_words = ["1_single", "1_hold"]', 2),
    ],
)
def test_one_push_is_one_press(actions, more, presses):
    rig = Rig("button", "zigbee2mqtt", Z2M, more)
    for action in actions.split():
        rig.hears({"action": action}, {"action": ""})
    assert rig.values().count(True) == presses


def test_holds_that_are_far_apart_are_two_presses(wait):
    rig = Rig("button", "zigbee2mqtt", Z2M).hears({"action": "hold"})
    assert wait(rig, 10).hears({"action": "hold"}).values().count(True) == 2


def test_a_button_that_has_not_been_pressed_yet_is_no_fault():
    assert Rig("button", "zigbee2mqtt", Z2M).hears({"battery": 90}).values() == [False]


@pytest.mark.parametrize(("more", "presses"), [("", 1), ('path = "input:2"', 2)])
def test_only_its_own_input_counts(more, presses):
    other, own = ({"component": f"input:{n}", "event": "single_push"} for n in (2, 0))
    rig = Rig("button", "shelly", RPC, more).hears(rpc(events=[other]), rpc(events=[other, own]))
    assert rig.values().count(True) == presses


def switch(action, name="Switch1"):
    return {name: {"Action": action}}


def test_tasmota_toggles_and_its_report_puts_that_right():
    rig = Rig("contact", "tasmota", TELE, 'path = "Switch2"').hears({"Switch2": "OFF"})
    actions = [switch(a, "Switch2") for a in ("TOGGLE", "HOLD", "TOGGLE", "TOGGLE")]
    rig.hears(*actions, switch("ON"), on=RESULT).hears({"Switch2": "OFF"})
    assert rig.values() == [False, True, False, True, False]
    with pytest.raises(Mistake, match="SwitchMode1 1"):
        Rig("contact", "tasmota", TELE).hears(switch("TOGGLE"), on=RESULT)


def test_a_tasmota_switch_as_a_button():
    rig = Rig("button", "tasmota", RESULT, 'path = "Switch1"').hears({"Switch1": "ON"}, on=TELE)
    rig.hears(*map(switch, ("TOGGLE", "INC_DEC", "INC_DEC", "CLEAR", "ON", "OFF")))
    assert rig.values().count(True) == 2


@pytest.mark.parametrize(
    ("degrees", "believed"),
    [
        ([19.6, 85, 85, 19.7], [19.6, 19.7]),
        ([85, 19.7], [19.7]),
        ([20.4, -9.8, 20.5, 70, -9.8, 20.6], [20.4, 20.5, 20.6]),
        ([20, 40, 55], [20, 55]),
        ([80, 85], [80, 85]),
        ([20, 85, 85, 85], [20, None]),
    ],
)
def test_one_wild_temperature_is_a_bad_read(degrees, believed):
    rig = Rig("climate", "esphome", "a/sensor/probe/state").hears(*degrees)
    assert rig.values("s.temperature") == believed


def test_a_jump_counts_when_nothing_contradicts_it_and_at_once_above_a_stove(wait):
    rig = Rig("climate", None, "probe").hears(-18, 4)
    assert wait(rig, 361).values("s.temperature") == [-18, 4]
    hob = Rig("climate", None, "probe", 'appliance = "stove"').hears(20, 45)
    assert hob.values("s.temperature") == [20, 45]


@pytest.mark.parametrize(
    ("ending", "said"), [("sensor/unit", "F"), ("info", {"tmp": {"units": "F"}})]
)
def test_a_first_shelly_says_that_it_is_in_fahrenheit(ending, said):
    on = f"shellies/ht/{ending}"
    assert Rig("climate", "shelly", HT).hears(said, on=on).hears(41).values("s.temperature") == [5]
    assert Rig("climate", "shelly", HT).hears(50).hears(said, on=on).values("s.temperature") == [10]


def test_a_first_shelly_shows_that_it_is_in_fahrenheit():
    assert Rig("climate", "shelly", HT).hears(68, 59).values("s.temperature") == [20, 15]
    assert Rig("climate", "shelly", HT, 'unit = "C"').hears(68).values("s.temperature") == [68]


@pytest.mark.parametrize(
    ("kind", "preset", "topic", "more", "payloads", "values"),
    [
        (
            "motion",
            "zigbee2mqtt",
            Z2M,
            "",
            [{"presence_state": w} for w in ("none", "Moving", None)],
            [False, True, None],
        ),
        ("motion", None, "radar", "", ["absence", "small move", "static"], [False, True, True]),
        (
            "motion",
            None,
            "mat",
            'on_words = "Belegt"\noff_words = [2]',
            ["belegt", 2],
            [True, False],
        ),
        (
            "alarm",
            "zigbee2mqtt",
            Z2M,
            "",
            [{"smoke": False, "gas": g} for g in (False, True)],
            [False, True],
        ),
        ("alarm", "shelly", RPC, "", [rpc(smoke_0={"alarm": True})], [True]),
        ("alarm", "shelly", "shellies/g/sensor/gas", "", ["none", "heavy"], [False, True]),
        ("switch", "zigbee2mqtt", Z2M, "", [{"state": "ON"}], [True]),
        ("switch", "tasmota", "tele/plug/STATE", "", [{"POWER": "OFF"}], [False]),
        ("switch", "shelly", RPC, "", [rpc(switch_0={"output": True})], [True]),
        ("number", "zigbee2mqtt", Z2M, 'path = "level"\nunit = "F"', [{"level": -4000}], [-4000]),
        ("number", "tasmota", TELE, "", [{"CHIP": {"S": 7}}], [7]),
    ],
)
def test_kinds_and_their_words(kind, preset, topic, more, payloads, values):
    assert Rig(kind, preset, topic, more).hears(*payloads).values() == values


@pytest.mark.parametrize(
    ("preset", "topic", "on", "payload", "part", "value"),
    [
        ("zigbee2mqtt", Z2M, None, {"co2": 900}, "co2", 900),
        (
            "zigbee2mqtt",
            Z2M,
            None,
            {"illuminance": 21000, "illuminance_lux": 126},
            "illuminance",
            126,
        ),
        ("zigbee2mqtt", Z2M, None, {"battery": 100, "battery_low": True}, "battery", 10),
        ("zigbee2mqtt", Z2M, None, {"battery": 4, "battery_low": True}, "battery", 4),
        ("zigbee2mqtt", Z2M, None, {"battery_state": "middle"}, "battery", 50),
        ("tasmota", TELE, None, {"PMS5003": {"PM2.5": 12}}, "pm25", 12),
        ("tasmota", TELE, None, {"SGP30": {"TVOC": 263}}, "voc", 263),
        (
            "tasmota",
            TELE,
            None,
            {"BMP": {"Pressure": 750}, "PressureUnit": "mmHg"},
            "pressure",
            999.91,
        ),
        ("shelly", HT, "shellies/ht/sensor/battery", 73, "battery", 73),
        ("shelly", RPC, None, rpc(devicepower_0={"battery": {"percent": 9}}), "battery", 9),
        ("esphome", "a/sensor/air_temperature/state", "a/sensor/air_co2/state", 700, "co2", 700),
        (None, "433", None, {"battery_ok": 0}, "battery", 10),
    ],
)
def test_what_else_a_device_gives(preset, topic, on, payload, part, value):
    rig = Rig("climate", preset, topic).hears(payload, on=on)
    assert rig.values(f"s.{part}") == [pytest.approx(value, abs=0.02)]


def test_what_it_never_gave_is_never_published():
    rig = Rig("climate", "zigbee2mqtt", Z2M)
    rig.hears(*[{"temperature": 20, "co2": None, "voc": "good", "battery": "?"}] * 4)
    assert {name for name, _ in rig.hears("offline", on=BRIDGE).sent} == {"s.temperature"}


@pytest.mark.parametrize(
    ("topic", "payload", "offered"),
    [
        (Z2M, {"water_leak": False, "device_temperature": 24}, [("alarm", None)]),
        (Z2M, {"co2": 600}, [("number", "co2")]),
        (TELE, {"SCD": {"CarbonDioxide": 600}}, [("number", "SCD.CarbonDioxide")]),
        ("tele/cellar_leak/SENSOR", {"Switch1": "OFF"}, [("alarm", None)]),
        ("shellies/f/sensor/flood", False, [("alarm", None)]),
        (RPC, rpc(smoke_0={"alarm": False}), [("alarm", None)]),
        (RPC, rpc(events=[{"component": "sys", "event": "sleep"}]), []),
        ("a/binary_sensor/smoke/state", "OFF", [("alarm", None)]),
        ("rf/7", {"leak": "dry", "gas": 412}, [("alarm", "leak")]),
    ],
)
def test_discover_offers_things_as_what_they_are(topic, payload, offered):
    finder = Finder()
    finder.heard(topic, json.dumps(payload).encode())
    assert [(found.kind, found.path) for found in finder.found.values()] == offered


def test_names_suggest_rooms_appliances_and_roles():
    names = ("LivingRoom lamp", "shallow tank", "Utility floor", "寝室の窓", "Fridge", "Lounge PIR")
    rooms = ["living_room", None, "utility", "bedroom", "kitchen", "lounge"]
    assert [room_in(name, {"lounge"}) for name in names] == rooms
    names = ("Dishwasher", "washing-machine", "Hair dryer", "Rice cooker", "洗濯機")
    assert list(map(appliance_in, names)) == ["dishwasher", "washer", None, None, "washer"]
    assert (role_in("Front door", "contact"), role_in("Bedroom", "motion")) == ("entrance", None)


@pytest.mark.parametrize(
    ("part", "good", "code"),
    [
        ("co2", 600, 65535),
        ("co2", 600, 32767),
        ("voc", 90, 65534),
        ("pm25", 12, 6553.5),
        ("illuminance", 120, 65535),
        ("pressure", 1000, 655.35),
        ("temperature", 20, 327.67),
    ],
)
def test_a_full_register_is_no_reading(part, good, code):
    reports = [{part: amount} for amount in (good, code, good + 1, code, code, code)]
    climate = Rig("climate", "zigbee2mqtt", Z2M).hears(*reports)
    number = Rig("number", "zigbee2mqtt", Z2M, f'path = "{part}"').hears(*reports)
    assert climate.values(f"s.{part}") == number.values() == [good, good + 1, None]


def test_only_the_air_has_such_codes():
    assert Rig("number", None, "a", 'unit = "ppm"').hears(65535).values() == [None]
    assert Rig("number", None, "a", 'unit = "litres"').hears(65535).values() == [65535]
    sun = Rig("climate", "zigbee2mqtt", Z2M).hears({"illuminance": 70000})
    assert sun.values("s.illuminance") == [70000]


def test_a_full_register_is_unknown_in_timelines_and_published_readings_too():
    assert read_value(Channel("air.co2", "number", unit="ppm"), "65535") is None
    assert read_value(Channel("meter", "number"), "65535") == 65535


def offers(topic, payload):
    finder = Finder()
    finder.heard(topic, json.dumps(payload).encode())
    return list(finder.found.values())


SOIL = [("number", "soil_moisture", "%"), ("number", "temperature", "°C")]


@pytest.mark.parametrize(
    ("topic", "payload", "offered"),
    [
        (Z2M, {"soil_moisture": 41, "temperature": 18, "battery": 90}, SOIL),
        (Z2M, {"soil_moisture": 41}, SOIL[:1]),
        (Z2M, {"liquid_level_percent": 41}, [("number", "liquid_level_percent", "%")]),
        (Z2M, {"illuminance": 9000, "illuminance_lux": 8}, [("number", "illuminance_lux", "lx")]),
        (Z2M, {"humidity": 41}, [("number", "humidity", "%")]),
        (Z2M, {"temperature": 18, "humidity": 41}, [("climate", None, None)]),
        (Z2M, {"occupancy": True, "illuminance": 8}, [("motion", None, None)]),
        (Z2M, {"water_leak": False, "moisture": False}, [("alarm", None, None)]),
        (
            TELE,
            {
                "Flora": {"Temperature": 64, "Moisture": 41},
                "ESP32": {"Temperature": 99},
                "TempUnit": "F",
            },
            [("number", "Flora.Moisture", "%"), ("number", "Flora.Temperature", "°F")],
        ),
        (
            TELE,
            {"DHT": {"Temperature": 20}, "CHIRP": {"Moisture": 41}},
            [("climate", None, None), ("number", "CHIRP.Moisture", "%")],
        ),
        (
            TELE,
            {"Pot": {"Temperature": 9, "Moisture": 41}, "DHT": {"Temperature": 20}},
            [
                ("climate", "DHT.Temperature", None),
                ("number", "Pot.Moisture", "%"),
                ("number", "Pot.Temperature", "°C"),
            ],
        ),
        ("a/sensor/soil_moisture/state", 41, [("number", None, "%")]),
        ("a/sensor/soil_temperature/state", 18, [("number", None, "°C")]),
        ("pots/fern", {"soil_moisture": 41, "temperature": 18}, SOIL),
    ],
)
def test_discover_offers_other_amounts_as_numbers(topic, payload, offered):
    found = offers(topic, payload)
    assert [(each.kind, each.path, each.unit) for each in found] == offered
    for each in (each for each in found if each.kind == "number"):
        rig = Rig("number", each.preset, topic, f'path = "{each.path}"' if each.path else "")
        assert rig.hears(payload).values() == [each.value] != [None]


def test_discover_offers_a_sleeping_plant_sensor():
    exposes = [{"property": key} for key in ("temperature", "soil_moisture", "battery")]
    listed = [{"friendly_name": "Fern", "definition": {"exposes": exposes}}]
    found = offers("zigbee2mqtt/bridge/devices", listed)
    assert [(each.kind, each.path, each.unit) for each in found] == SOIL


def test_discover_takes_no_soil_for_the_room_from_a_message_that_leaves_the_moisture_out():
    reports = [{"temperature": 18}, {"soil_moisture": 41}]
    for order in (reports, reports[::-1]):
        finder = Finder()
        for report in order:
            finder.heard(Z2M, json.dumps(report).encode())
        assert {found.kind for found in finder.found.values()} == {"number"}


def test_discover_offers_no_number_for_a_thermometers_humidity_that_comes_apart():
    finder = Finder()
    for report in ({"humidity": 41}, {"temperature": 18}, {"humidity": 42}):
        finder.heard(Z2M, json.dumps(report).encode())
    assert [found.kind for found in finder.found.values()] == ["climate"]


PRESS = {"action": "single", "linkquality": 90}


@pytest.mark.parametrize("before", [[], [PRESS], [PRESS, {"action": ""}], [PRESS, {"battery": 9}]])
@pytest.mark.parametrize("states", [["offline", "online"], ["online"], ["offline"]])
def test_a_press_from_the_bridges_cache_is_no_press(wait, before, states):
    rig = Rig("button", "zigbee2mqtt", Z2M).hears(*before)
    presses = rig.values().count(True)
    wait(rig, 60).hears(*states, on=BRIDGE).hears(PRESS | {"linkquality": 80})
    assert rig.values().count(True) == presses
    assert rig.hears(PRESS).values().count(True) == presses + 1


def test_a_cached_press_is_known_by_its_own_path_and_with_a_recent_time(wait):
    click = {"click": "single"} | seen(0)
    rig = Rig("button", "zigbee2mqtt", Z2M, 'path = "click"').hears(click, {"click": ""})
    wait(rig, 30).hears("offline", "online", on=BRIDGE).hears(click)
    assert rig.values().count(True) == 1


@pytest.mark.parametrize(
    ("after_s", "press"),
    [(6, lambda: PRESS), (1, lambda: {"action": "double"}), (1, lambda: PRESS | seen(0))],
)
def test_a_real_press_after_a_restart_counts(wait, after_s, press):
    rig = Rig("button", "zigbee2mqtt", Z2M).hears(PRESS)
    wait(wait(rig, 60).hears("offline", "online", on=BRIDGE), after_s)
    assert rig.hears(press()).values().count(True) == 2


def test_our_own_reconnection_is_no_restart_of_the_bridge():
    rig = Rig("button", "zigbee2mqtt", Z2M).hears("online", on=BRIDGE, retained=True).connects()
    assert rig.hears(PRESS).values().count(True) == 1


def code(data):
    return {"RfReceived": {"Sync": 9400, "Data": data}}


RF, RF_PATH = "tele/rf/RESULT", 'path = "RfReceived.Data"\n'


def test_another_devices_code_on_a_shared_topic_changes_nothing():
    door = Rig("contact", None, RF, RF_PATH + 'on_words = ["4A10EE"]\noff_words = ["4A10E7"]')
    door.hears(code("77C31E"), code("4A10E7"), code("4A10EE"), code("77C31E"))
    bell = Rig("button", None, RF, RF_PATH + 'on_words = ["4A10EE"]').hears(code("77C31E"))
    assert (door.values(), bell.values()) == ([False, True], [])
    own_words = Rig("contact", None, "gate", 'on_words = ["up"]\noff_words = ["down"]')
    with pytest.raises(Mistake, match="neither on nor off"):
        own_words.hears("jammed")


def test_motion_that_only_says_on_ends_by_itself_even_across_a_restart(wait):
    keys = RF_PATH + 'on_words = ["E5D80E"]'
    rig = Rig("motion", None, RF, keys).hears(code("E5D80E"))
    assert wait(wait(rig, 100).hears(code("E5D80E")), 100).values() == [True, True]
    again = Rig("motion", None, RF, keys).hears(code("E5D80E"), retained=True)
    again.hears(rig.sent[-1][1], on=topics.READING + "s", retained=True).connects()
    assert wait(rig, 21).values()[-1] is False
    assert wait(again, 100).values() == [True, False]
    assert again.hears(code("E5D80E"), retained=True).connects().values()[-1] is False


def test_motion_that_says_off_itself_has_no_delay_unless_it_is_given_one(wait):
    radar = Rig("motion", None, "radar").hears("OFF", "ON")
    again = Rig("motion", None, "radar")
    again.hears(radar.sent[-1][1], on=topics.READING + "s", retained=True).connects()
    assert (wait(radar, 3600).values(), wait(again, 1).values()) == ([False, True], [True])
    timed = Rig("motion", "zigbee2mqtt", Z2M, 'off_after = "30 s"').hears({"occupancy": True})
    assert wait(timed, 31).values() == [True, False]


@pytest.mark.parametrize(
    ("topic", "announcement"),
    [
        ("stat/plug/DEEPSLEEP", lambda: {"Epoch": int(time.time()) + 3600}),
        ("tele/plug/DEEPSLEEP", lambda: {"DeepSleep": 1000, "Wakeup": 4600}),
    ],
)
def test_a_sleeping_tasmota_keeps_its_value_until_it_is_due_back(wait, topic, announcement):
    rig = Rig("climate", "tasmota", TELE).hears({"DS18B20": {"Temperature": 4.5}})
    rig.hears({"DeepSleep": announcement()}, on=topic).hears("Offline", on="tele/plug/LWT")
    for _ in range(6):
        wait(rig, 600)
    assert rig.values("s.temperature") == [4.5] * 7  # Often enough not to expire.
    assert wait(rig, 600).values("s.temperature")[-1] is None


@pytest.mark.parametrize(
    ("quiet", "sounding"),
    [
        *(
            ({f"{danger}_alarm_1": False, f"{danger}_alarm_2": False}, {f"{danger}_alarm_1": True})
            for danger in ("smoke", "gas", "water_leak", "carbon_monoxide")
        ),
        ({"smoke_state": "normal"}, {"smoke_state": "alarm"}),
        ({"smoke_sensor_state": "normal"}, {"smoke_sensor_state": "alarm"}),
        ({"smoke": False, "smoke_state": "detecting"}, {"smoke": True, "smoke_state": "unknown"}),
        ({"gas": 1, "gas_sensor_state": "normal"}, {"gas": 12, "gas_sensor_state": "alarm"}),
        ({"co_state": "normal"}, {"co_state": "alarm"}),
        ({"water_leakage_state": "water_leakage_no"}, {"water_leakage_state": "water_leakage_yes"}),
        ({"sos": False}, {"sos": True}),
        ({"sos_alarm": False}, {"sos_alarm": True}),
    ],
)
def test_zigbee_alarms_with_rarer_keys_are_read_and_found(quiet, sounding):
    assert Rig("alarm", "zigbee2mqtt", Z2M).hears(quiet, sounding).values() == [False, True]
    finder = Finder()
    finder.heard(Z2M, json.dumps(quiet).encode())
    assert [found.kind for found in finder.found.values()] == ["alarm"]


def test_a_gas_meter_is_no_detector():
    exposes = [{"property": "gas", "type": "numeric"}]
    finder = Finder()
    listing = [{"friendly_name": "Meter", "definition": {"exposes": exposes}}]
    finder.heard("zigbee2mqtt/bridge/devices", json.dumps(listing).encode())
    finder.heard("zigbee2mqtt/Meter", b'{"gas": 1}')
    assert not finder.found


def test_a_panic_button_that_says_false_is_not_pressed():
    rig = Rig("button", "zigbee2mqtt", Z2M, 'path = "sos"').hears({"sos": False}, {"sos": True})
    assert rig.values().count(True) == 1


@pytest.mark.parametrize(("given", "hectopascals"), [(101.3, 1013), (1013, 1013), (64, 640)])
def test_air_pressure_in_kilopascals_is_converted(given, hectopascals):
    rig = Rig("climate", "zigbee2mqtt", Z2M).hears({"temperature": 20, "pressure": given})
    assert rig.values("s.pressure") == [hectopascals]


def after_a_gap(rig):
    rig.foreign.note_gap()
    return rig


def test_a_door_is_doubted_after_a_gap_unless_its_device_retains_it():
    shut = {"contact": True}
    plain = after_a_gap(Rig("contact", "zigbee2mqtt", Z2M).hears(shut)).connects()
    assert plain.hears({"battery": 90}).values() == [False, None]
    assert plain.sent[1][1]["gap"] is True
    retaining = after_a_gap(Rig("contact", "zigbee2mqtt", Z2M).hears(shut))
    assert set(retaining.hears(shut, retained=True).connects().values()) == {False}


def test_a_motion_sensor_that_the_broker_forgot_over_a_restart_is_no_fault():
    forgotten = after_a_gap(Rig("motion", "zigbee2mqtt", Z2M)).connects()
    assert forgotten.values() == [None] and forgotten.sent[0][1]["gap"] is True
    known = after_a_gap(Rig("motion", "zigbee2mqtt", Z2M).hears({"occupancy": False}))
    assert set(known.connects().values()) == {False}


def test_a_bridge_that_boots_after_the_hub_does_not_bring_back_a_closed_door(wait):
    rig = after_a_gap(Rig("contact", "zigbee2mqtt", Z2M).hears({"contact": True}))
    rig.hears("offline", on=BRIDGE, retained=True).connects()
    wait(wait(rig.hears("online", on=BRIDGE), 2), 2)
    assert rig.values() == [False, None, None]
    assert rig.sent[-1][1]["gap"] is True
