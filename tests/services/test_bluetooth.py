"""The real sensors service, bleak and bthome-ble, over a stand-in for BlueZ."""

import subprocess
from itertools import count
from subprocess import PIPE

import pytest

from drivers.mock_bthome import encrypted, packet
from hub.home.secret_keys import without_secrets
from hub.home.settings import read_home
from tests.live import NUDGEHUB, eventually

DOOR, HALL, BUTTON, AIR, STRANGER = (f"A4:C1:38:00:00:0{number}" for number in range(1, 6))
KEY = "5a" * 16
SENSORS = f"""[sensors]
door = {{ kind = "contact", bthome = "{DOOR.lower()}" }}
hall = {{ kind = "motion", bthome = "{HALL}", bthome_key = "{KEY}" }}
help = {{ kind = "button", bthome = "{BUTTON}" }}
air = {{ kind = "climate", bthome = "{AIR}" }}
"""


def listening(house, times=1):
    def gaps():
        return sum("gap" in reading for reading in house.readings("door"))

    eventually(lambda: gaps() >= times, "the radio")


def test_doors_motion_buttons_and_climate_are_heard(house, bluez):
    house.write(SENSORS)
    house.start()
    listening(house)
    bluez.advertise(STRANGER, packet(window=True))
    for number, is_open in enumerate((False, True, False)):
        for _ in range(3):
            bluez.advertise(DOOR, packet(packet_id=number, battery=12, window=is_open))
    for number, button in enumerate((0x80, 0x80, 4, 0, 1)):  # One hold, a beacon, and a press.
        bluez.advertise(BUTTON, packet(packet_id=number, button=[0, button]))
        bluez.advertise(BUTTON, packet(packet_id=number, button=[0, button]))
    bluez.lose_signal(BUTTON)
    bluez.advertise(HALL, encrypted(packet(motion=True), HALL, KEY, 1))
    bluez.advertise(HALL, packet(motion=False))  # Not encrypted, so not believed.
    for degrees in (-3.5, -3.45, -3):
        bluez.advertise(AIR, packet(temperature=degrees, humidity=40, co2=900))
    house.reads("air.temperature", -3)
    assert house.values("air.temperature") == [None, -3.5, -3]
    assert (house.values("air.humidity"), house.values("air.co2")) == ([None, 40], [900])
    # The door's topic is the start of its battery's.
    assert house.values("door") == [None, False, 12, True, False]
    assert house.values("help").count(True) == 2
    assert house.values("hall") == [None, True]


def test_a_wrong_key_or_kind_is_named_and_an_edit_puts_it_right(house, bluez):
    house.write(SENSORS.replace(KEY, "11" * 16))
    house.start()
    listening(house)
    counter = count(1)

    def moves():
        bluez.advertise(HALL, encrypted(packet(motion=True), HALL, KEY, next(counter)))
        return house.readings("hall")[-1]

    bluez.advertise(DOOR, packet(motion=True))
    eventually(lambda: "does not fit" in moves()["reason"])
    assert "sends no window" in house.readings("door")[-1]["reason"]
    house.write(SENSORS)
    eventually(lambda: moves()["value"] is True)


def test_the_loss_of_bluetooth_is_told_and_its_return_is_noticed(house, bluez):
    bluez.is_experimental = False
    house.write(SENSORS)
    house.start()
    listening(house)
    bluez.stop()
    eventually(lambda: "Bluetooth" in house.readings("help")[-1]["reason"], "the fault")
    bluez.start()
    listening(house, times=2)
    bluez.advertise(DOOR, packet(window=True))
    house.reads("door", True)


def test_a_simulation_leaves_the_radio_alone(house, bluez):
    house.write(SENSORS)
    house.start("--simulate")
    house.simulate("door", True)
    house.reads("door", True)
    assert not bluez.scanners


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (f'bthome = "{KEY}"', "not a Bluetooth address"),
        (f'bthome = "{DOOR}"\nbthome_key = "{KEY}0"', "32 characters"),
        (f'bthome = "{DOOR}"\npin = 17', "either wired or on Bluetooth"),
        (f'bthome = "{DOOR}"\ntopic = "a"', "either on a topic or on Bluetooth"),
        (f'bthome_key = "{KEY}"', "does nothing without bthome"),
    ],
)
def test_mistakes_are_named_and_the_key_is_never_shown(keys, words):
    home, (problem,) = read_home(f'[sensors.door]\nkind = "contact"\n{keys}')
    assert words in str(problem)
    assert KEY not in f"{problem} {home} {without_secrets(SENSORS)}"


def test_discover_prints_what_can_be_pasted_and_names_what_is_locked(house, bluez):
    house.write(f'[sensors.hall]\nkind = "motion"\nbthome = "{HALL}"\nbthome_key = "{KEY}"\n')
    command = [NUDGEHUB, "--home", house.folder, "discover", "--for", "1"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as discover:
        bluez.wait_for_scan()
        bluez.advertise(DOOR, packet(window=True), "SBDW-002C")
        for address in (HALL, STRANGER):
            bluez.advertise(address, encrypted(packet(motion=True), address, KEY, 1))
        stanzas, remarks = discover.communicate(timeout=60)
    home, problems = read_home(stanzas)
    assert [(s.kind, s.bthome) for s in home.sensors.values()] == [("contact", DOOR)]
    assert not problems
    assert f"{STRANGER} cannot be read" in remarks
    assert "1 already in home.toml" in remarks
