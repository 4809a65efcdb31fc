"""The notice of a dead or flat help button or detector says what is lost, and is not held back."""

import pytest

from hub.core.inputs import Tick
from hub.language import Wording
from hub.messages.readings import SensorReading
from tests.core.live_core import Hub
from tests.household import book_of

SENSORS = """
[sensors.pendant]
kind = "button"
means = "help"
topic = "z/pendant"
preset = "zigbee2mqtt"
[sensors.detector]
kind = "alarm"
room = "hall"
detects = "smoke"
topic = "z/detector"
preset = "zigbee2mqtt"
"""


@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize(
    ("sensor", "language", "loss"),
    [
        ("pendant", "en", "they cannot call for help with it"),
        ("pendant", "ja", "助けを呼ぶことはできません"),
        ("detector", "en", "will not be told of smoke in the hall"),
        ("detector", "ja", "で煙が出てもお知らせできません"),
    ],
)
def test_the_notice_says_what_is_lost(sensor, language, loss, is_flat):
    hub = Hub(book_of({}, more=SENSORS, language=f'"{language}"'))
    hub.boot("12:00")
    reading = SensorReading(f"{sensor}.battery", 4.0) if is_flat else SensorReading(sensor, None)
    events = list(hub.hear(reading).events)
    for _ in range(20):
        hub.now += 10
        events += hub.hear(Tick()).events
    (notice,) = [event for event in events if sensor in (getattr(event, "sensors", None) or ())]
    assert notice.important and loss in Wording(hub.book.home, "carer").say(notice.text)
