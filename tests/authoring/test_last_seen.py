"""Questions about when a sensor last saw something."""

from hub.messages.readings import SensorReading
from tests.authoring.medicine_home import MedicineHome


def test_when_a_door_last_opened_is_not_about_its_warnings(tmp_path):
    warning = 'say = "The front door is open."\nwhen = "front_door opens"\n'
    home = MedicineHome(tmp_path, front_door_open=warning)
    for clock, value in (("06:10", False), ("07:00", True), ("07:01", False)):
        home.wait_until(clock).hub.hear(SensorReading("front_door", value))
    reply = home.wait_until("08:00").say("when did the front door last open?").reply
    assert "07:00" in reply and "I said" not in reply
