import json
import subprocess
import tomllib

import pytest
from gpiozero.pins.pi import PiBoardInfo

from hub.cli.calibrate import settings_from, with_settings
from hub.cli.wiring import HEADER
from hub.home.problems import Mistake
from hub.services import topics
from tests.live import NUDGEHUB, free_port, nudgehub

WASHER = """
# The cellar
[sensors.washer]  # Bought in 2019
kind = "current"
adc = "mcp3008"
on_above = 3  # A guess

# Upstairs
[sensors.door]
kind = "contact"
pin = 17
"""
FOUND = {"noise_floor": 0.2, "on_above": 0.3}


def test_calibrate_walks_through_off_and_on_and_the_hub_takes_up_the_result(house):
    house.write(WASHER)
    house.start("--simulate")
    house.simulate("washer", 0.5)  # It hums when it is off.
    house.reads("washer", pytest.approx(0.5, abs=0.02))
    command = [NUDGEHUB, "--home", house.folder, "calibrate", "washer", "--for", "1 s", "--json"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as person:
        assert "Switch washer off" in person.stderr.readline()
        person.stdin.write("\n")
        assert "Off: up to 0.5" in person.stderr.readline()
        house.simulate("washer", 8)
        house.reads("washer", pytest.approx(8, abs=0.1))
        report = json.loads(person.communicate("\n")[0])
    text = (house.folder / "home.toml").read_text()
    washer = tomllib.loads(text)["sensors"]["washer"]
    assert 0.5 < washer["noise_floor"] < washer["on_above"] == report["on_above"] < 1
    assert all(comment in text for comment in ("The cellar", "2019", "A guess", "Upstairs"))
    house.simulate("washer", 0.5)
    house.reads("washer", 0)


def test_calibrate_writes_nothing_when_it_cannot_tell_on_from_off(house):
    house.write('[sensors.plug]\nkind = "current"\n')
    before = (house.folder / "home.toml").read_text()
    house.listener.publish(topics.READING + "plug", "0.3", retain=True)
    for words, said, typed in [
        (["plug", "--for", "1"], "too close to off", "\n\n"),
        (["plug"], "Run it in a terminal", ""),
        (["plog"], "Did you mean plug?", ""),
    ]:
        ran = nudgehub(house.folder, "calibrate", *words, input=typed)
        assert ran.returncode == 1
        assert said in ran.stderr
    assert (house.folder / "home.toml").read_text() == before


def test_the_threshold_is_over_the_noise_and_under_a_light_load():
    found = settings_from([0.4, 0.6, 0.5], [0.5, 9, 9, 0.5, 0.5])
    assert 0.6 < found["noise_floor"] < found["on_above"] < 1.1
    found = settings_from([0.0], [0.08])
    assert 0 < found["noise_floor"] < found["on_above"] < 0.08
    assert settings_from([0.02], [5.0], "microwave")["on_above"] > 0.2  # Its lamp.
    with pytest.raises(Mistake):
        settings_from([8.0], [0.1])


@pytest.mark.parametrize(
    "text",
    [
        '[sensors]\nwasher = { kind = "current", adc = "mcp3008" }  # note\n',
        'sensors.washer.kind = "current"  # note\nsensors.washer.adc = "mcp3008"\n',
        "[Sensors.Washer]\nKind = current  # note\nADC = “mcp3008”\nOn_Above = 1,5",
        '[sensors.a]\nkind = "motion"\n[mqtt]\n[sensors.washer] # note\nkind = "current"\n',
    ],
)
def test_settings_are_written_however_the_file_is_laid_out(text):
    written = with_settings(text, "washer", FOUND)
    assert "# note" in written
    assert {k: tomllib.loads(written.lower())["sensors"]["washer"][k] for k in FOUND} == FOUND


def test_a_new_key_goes_above_the_next_sensors_comment():
    written = with_settings(WASHER, "washer", FOUND)
    assert "# A guess\nnoise_floor = 0.2\n\n# Upstairs\n[sensors.door]" in written


def test_what_discover_prints_can_be_pasted_and_then_works(house):
    listed = {"friendly_name": "玄関", "definition": {"exposes": [{"property": "contact"}]}}
    traffic = {
        "zigbee2mqtt/bridge/devices": json.dumps([{"friendly_name": "Coordinator"}, listed]),
        'zigbee2mqtt/Kitchen "big" door': {"contact": False},
        "zigbee2mqtt/lamp": {"state": "ON", "brightness": 3},
        "zigbee2mqtt/known": {"occupancy": True},
        "tele/dryer/SENSOR": {"ENERGY": {"Current": 2}, "AM2301": {"Temperature": 19}},
        "tele/dryer/STATE": {"POWER": "ON", "Wifi": {}},
        "shellies/dw-1/sensor/state": "open",
        "plus-1/status/switch:0": {"apower": 230, "temperature": {"tC": 50}},
        "attic/binary_sensor/pir/state": "ON",
        "attic/sensor/power_factor/state": "0.9",
        "433/7": {"data": {"temperature_F": 1, "Temperature": 5}},
        "junk": b"\xff{",
        topics.READING + "power": "5",
    }
    for topic, payload in traffic.items():
        house.listener.publish(topic, payload, retain=True)
    known = '[sensors.known]\nkind = "motion"\ntopic = "zigbee2mqtt/known"\n'
    house.write(known)
    ran = nudgehub(house.folder, "discover", "--for", "1 s")
    assert "Found 8 new sensors, and 1 already" in ran.stderr
    assert tomllib.loads(ran.stdout)["sensors"]["玄関"]["kind"] == "contact"
    house.write(known + ran.stdout)
    house.start()
    for channel, value in {
        "kitchen_big_door": True,
        "dryer_current": 2,
        "dryer_climate.temperature": 19,
        "dw_1": True,
        "plus_1": 1,
        "attic_pir": True,
        "climate_433_7.temperature": 5,
    }.items():
        house.reads(channel, value)


@pytest.mark.parametrize("words", [["discover"], ["calibrate", "washer"]])
def test_with_no_broker_they_say_so(tmp_path, words):
    (tmp_path / "home.toml").write_text(f"[mqtt]\nport = {free_port()}\n{WASHER}")
    ran = nudgehub(tmp_path, *words)
    assert ran.returncode == 1
    assert ran.stderr.startswith("There is no broker at 127.0.0.1")


def test_the_header_agrees_with_gpiozero():
    pins = PiBoardInfo.from_revision(0x902120).headers["J8"].pins
    assert [pins[place].name for place in range(1, 41)] == HEADER


def test_wiring_puts_each_sensor_on_its_own_board(tmp_path):
    shed = '[sensors.gate]\nkind = "motion"\npin = 18\nnode = "shed"\n'
    (tmp_path / "home.toml").write_text(WASHER + shed)
    main, other = nudgehub(tmp_path, "wiring").stdout.split("Board shed")
    assert "door  GPIO17 11 ● ○ 12 GPIO18\n" in main
    assert "CS (leg 10) to pin 24 (GPIO8)" in main
    assert "GPIO17 11 ○ ● 12 GPIO18  gate\n" in other
    report = json.loads(nudgehub(tmp_path, "wiring", "--node", "shed", "--json").stdout)
    assert report["pins"] == [{"pin": 12, "gpio": 18, "to": "gate"}]
    assert "Did you mean shed?" in nudgehub(tmp_path, "wiring", "--node", "shad").stderr


def test_check_warns_of_an_alarm_that_would_go_unheard(tmp_path):
    home = 'quiet_hours = "22:00-07:00"\n[sensors.smoke]\nkind = "alarm"\npin = 5\n'
    (tmp_path / "home.toml").write_text(home)
    (tmp_path / "rules").mkdir()
    assert "Nobody outside the house" in nudgehub(tmp_path, "check").stderr
    phone = '[outputs.anna]\nkind = "ntfy"\nurl = "http://127.0.0.1:9/x"\ncarer = true\n'
    (tmp_path / "home.toml").write_text(home + phone)
    assert "Nobody outside the house" not in nudgehub(tmp_path, "check").stderr


def test_replay_can_show_the_nudges_alone(tmp_path):
    (tmp_path / "home.toml").write_text('activities = "bus"\n[sensors.leak]\nkind = "alarm"\n')
    rows = "2027-01-13 12:00,leak.battery,3\n2027-01-13 12:05,leak,wet\n"
    (tmp_path / "day.csv").write_text(rows)
    for flags, types in (([], ["notice", "nudge"]), (["--nudges"], ["nudge"])):
        lines = nudgehub(tmp_path, "replay", str(tmp_path / "day.csv"), "--json", *flags).stdout
        assert [json.loads(line)["type"] for line in lines.splitlines()] == types
