"""Recorded packets, and others built from the published format, through the real bthome-ble."""

import random

import pytest
from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementData
from habluetooth import BluetoothServiceInfoBleak

from drivers.bthome import MAX_DEVICES, Decoder
from drivers.mock_bthome import SERVICE_UUID, encrypted, packet

ADDRESS, KEY = "54:48:E6:8F:80:A5", "231d39c1d7cc1ab1aee224cd096db932"


def heard(data, at=0.0, address=ADDRESS, uuid=SERVICE_UUID):
    advertisement = AdvertisementData(None, {}, {uuid: data}, [], None, -60, ())
    device = BLEDevice(address, None, None)
    return BluetoothServiceInfoBleak.from_scan("local", device, advertisement, at, False)


def with_key(key=KEY):
    decoder = Decoder()
    decoder.set_keys({ADDRESS: bytes.fromhex(key)})
    return decoder


@pytest.mark.parametrize(
    ("data", "values", "events"),
    [
        ("4002ca0903bf13", {"temperature": 25.06, "humidity": 50.55}, {}),
        (  # A Shelly BLU Door/Window.
            "44004e016405c409002d013f0000",
            {"battery": 100, "illuminance": 25, "window": True, "rotation": 0},
            {},
        ),
        ("44000101612e2d45d700", {"battery": 97, "humidity": 45, "temperature": 21.5}, {}),
        ("4012e20415012001", {"co2": 1250, "battery_low": True, "water_leak": True}, {}),
        ("4400023a003a003a043a00", {}, {"button_3": "long_press"}),
    ],
)
def test_packets_are_read(data, values, events):
    report = Decoder().read(heard(bytes.fromhex(data)))
    assert (report.values, report.events, report.trouble) == (values, events, None)


def test_a_recorded_door_opens_shuts_and_opens_although_two_packets_were_lost():
    """A Shelly BLU Door/Window, from a log in home-assistant/core's issue 97886."""
    recording = (
        (15.022, "440088016405e803002d013f0000"),
        (19.078, "440089016405e803002d003f0000"),
        (27.948, "44008c016405e803002d013f0000"),
    )
    decoder = Decoder()
    reports = [decoder.read(heard(bytes.fromhex(data), at)) for at, data in recording]
    assert [each.values["window"] for each in reports] == [True, False, True]
    assert {each.values["battery"] for each in reports} == {100}


def test_a_recorded_thermometer_of_the_formats_first_version_is_read():
    """From a log in home-assistant/core's issue 78195."""
    data = bytes.fromhex("0200d72302bb0b0303981102015d")
    report = Decoder().read(heard(data, uuid="0000181c" + SERVICE_UUID[8:]))
    assert report.values == {"temperature": 30.03, "humidity": 45.04, "battery": 93}


def test_the_mock_makes_the_formats_own_examples():
    assert packet(temperature=25.06, humidity=50.55).hex() == "4002ca0903bf13"
    sealed = encrypted(packet(temperature=25.06, humidity=50.55), ADDRESS, KEY, 0x33221100)
    assert sealed.hex() == "41a47266c95f730011223378237214"
    assert with_key().read(heard(sealed)).values == {"temperature": 25.06, "humidity": 50.55}


def test_the_copies_of_a_packet_are_one_press_however_long_they_go_on():
    decoder, press = Decoder(), packet(packet_id=255, button=1)
    reports = [decoder.read(heard(press, at)) for at in (0, 0.1, 1, 30, 90)]
    assert [each and each.events for each in reports] == [{"button": "press"}, None, None, {}, {}]
    assert decoder.read(heard(packet(packet_id=0, button=1), 90.1)).events


def test_with_no_packet_id_a_pause_tells_two_presses_apart():
    decoder = Decoder()
    reports = [decoder.read(heard(packet(button=1), at)) for at in (0, 1, 2, 8)]
    assert [bool(each and each.events) for each in reports] == [True, False, False, True]


def test_a_packet_holds_only_its_own_values():
    decoder = Decoder()
    decoder.read(heard(packet(packet_id=1, window=False)))
    assert decoder.read(heard(packet(packet_id=2, battery=80), 9)).values == {"battery": 80}


def test_trouble_with_a_key_is_named_and_nothing_is_read():
    plain = packet(window=True)
    sealed = encrypted(plain, ADDRESS, KEY, 7)
    tries = ((Decoder(), sealed), (with_key("00" * 16), sealed), (with_key(), plain))
    reports = [decoder.read(heard(data)) for decoder, data in tries]
    assert [each.trouble for each in reports] == ["needs_key", "wrong_key", "not_encrypted"]
    assert not any(each.values for each in reports)


@pytest.mark.parametrize(
    ("counters", "believed"),
    [
        ((500, 501, 500, 502), [True, True, False, True]),
        ((500, 0, 1), [True, True, True]),
        ((9000, 700, 701, 702), [True, False, True, True]),  # A new battery, and any number.
    ],
)
def test_an_old_encrypted_packet_is_dropped_but_a_restart_is_believed(counters, believed):
    decoder = with_key()
    packets = (encrypted(packet(button=1), ADDRESS, KEY, counter) for counter in counters)
    assert [bool(decoder.read(heard(data, at))) for at, data in enumerate(packets)] == believed


def test_noise_and_crowds_do_no_harm():
    chance, decoder = random.Random(1), with_key()
    for number in range(4 * MAX_DEVICES):
        data = chance.choice([b"", b"\x40", b"\x41", b"\x43"]) + chance.randbytes(number % 20)
        address = chance.choice([ADDRESS, "02:00:00:00:" + number.to_bytes(2).hex(":")])
        decoder.read(heard(data, number, address))
    assert decoder.read(heard(b"\x40\x2d\x01", uuid="0000fe95" + SERVICE_UUID[8:])) is None
    assert decoder.read(heard(encrypted(packet(motion=True), ADDRESS, KEY, 1))).values
