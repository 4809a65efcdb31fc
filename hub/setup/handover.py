"""Tells the hub what the walk has just heard from a sensor, before the hub knew of it.

A battery sensor might not speak again for hours, and would count as never heard until then.
"""

import time
from contextlib import closing

from hub.home.model import Value
from hub.home.sensors import Sensor
from hub.services import topics
from hub.services.link import OwnConnection
from hub.setup.listening import Candidate, is_off
from hub.setup.session import Session

TAKE_UP_S = 4  # For the hub to load home.toml and read a new sensor.


def hand_over(session: Session, name: str, found: Candidate) -> None:
    """Call this once the sensor is saved in home.toml."""
    home = session.home
    sensor = home.sensors[name]
    value, channel = _value_at_rest(sensor, found), sensor.channels[0].name
    has_moved = sensor.kind == "motion" and found.is_worked and sensor.role not in ("bed", "seat")
    _wait_until_hub_has(session, channel)
    with closing(OwnConnection(home.mqtt)) as connection:
        if value is not None:
            connection.bus.publish(topics.HANDOVER, {"channel": channel, "value": value})
        if has_moved and not _value_in_hub(session, channel):
            # It ends at rest. If the hub missed the device's own "off", "on" would stay for good.
            for is_moving in (True, False):
                connection.bus.publish(topics.READING + channel, {"value": is_moving})


def _value_at_rest(sensor: Sensor, found: Candidate) -> Value:
    """Shut, quiet, not pressed or switched off. None if the walk has not seen it so."""
    if sensor.wired or (found.value is None and not found.is_worked):
        return None
    if sensor.kind == "motion":
        return None if found.value and sensor.role in ("bed", "seat") else False
    if sensor.kind in ("contact", "alarm", "button"):
        return False
    return found.value if sensor.kind == "climate" or is_off(found) else None


def _wait_until_hub_has(session: Session, channel: str) -> None:
    """The hub ignores the reading of a sensor that it does not know yet."""
    deadline = time.monotonic() + TAKE_UP_S
    while time.monotonic() < deadline:
        view = session.hub.view()
        if view is None or any(sensor.name == channel for sensor in view.sensors):
            return
        time.sleep(0.2)


def _value_in_hub(session: Session, channel: str) -> Value:
    """What the hub has read by itself, once it has had the time to."""
    deadline = time.monotonic() + TAKE_UP_S
    while time.monotonic() < deadline:
        time.sleep(0.5)
        view = session.hub.view()
        for sensor in view.sensors if view else ():
            if sensor.name == channel and sensor.value is not None:
                return sensor.value
    return None
