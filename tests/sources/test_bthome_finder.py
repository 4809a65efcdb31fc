"""The finder, through the real bleak and bthome-ble, over a stand-in for BlueZ."""

import pytest

from drivers.bthome_report import Report
from drivers.mock_bthome import encrypted, packet
from hub.home.problems import Mistake
from hub.sources.bthome.finder import BthomeFinder

DOOR, BUTTON, LOCKED = "A4:C1:38:00:00:01", "A4:C1:38:00:00:02", "A4:C1:38:00:00:03"
KEY = "0f" * 16


def test_it_lists_what_it_hears_and_says_what_acted(bluez):
    with BthomeFinder() as finder:
        assert bluez.monitors, "without a monitor, the kernel drops a device's second packet"
        bluez.advertise(DOOR, packet(packet_id=1, battery=97, window=False), "SBDW-002C")
        bluez.advertise(LOCKED, encrypted(packet(motion=True), LOCKED, KEY, 1))
        bluez.advertise(DOOR, packet(packet_id=2, battery=97, window=True), rssi=-71)
        (door,) = finder.listen(10)
        assert door[1:] == (
            "Shelly BLU Door/Window 0001",
            *("contact", True, 97, -71),
            {"kind": "contact", "bthome": DOOR},
        )
        assert list(finder.locked) == [LOCKED]
        finder.set_key(LOCKED.lower(), KEY)
        for counter in range(2, 50):
            bluez.advertise(LOCKED, encrypted(packet(motion=True), LOCKED, KEY, counter))
            if acted := finder.listen(0.2):
                break
        assert acted[0].keys == {"kind": "motion", "bthome": LOCKED, "bthome_key": KEY}
        assert not finder.locked


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        (lambda bluez: setattr(bluez, "has_radio", False), "no Bluetooth radio"),
        (lambda bluez: setattr(bluez, "is_powered", False), "switched off"),
        (lambda bluez: bluez.stop(), "service is not running"),
    ],
)
def test_it_says_why_it_cannot_listen(bluez, mishap, words):
    mishap(bluez)
    with pytest.raises(Mistake, match=words), BthomeFinder():
        pass


def test_a_thermometers_own_button_picks_it_out_and_is_no_sensor():
    finder = BthomeFinder()
    climate = Report(DOOR, "H&T \x1b[2J", -60, {"temperature": 21.5}, {})
    assert finder.heard(climate) == []
    (found,) = finder.heard(climate._replace(events={"button": "press"}))
    assert (found.kind, found.device) == ("climate", "H&T 2J")
    (found,) = finder.heard(Report(BUTTON, "Remote", -60, {}, {"button_3": "press"}))
    assert sorted(finder.found) == [(DOOR, "climate"), (BUTTON, "button")]


def test_a_detector_is_offered_with_its_danger():
    (found,) = BthomeFinder().heard(Report(DOOR, "Leak", -60, {"water_leak": True}, {}))
    assert found.keys == {"kind": "alarm", "bthome": DOOR, "detects": "water"}
