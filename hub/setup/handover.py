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
    home = session.home
    sensor = home.sensors[name]
    values, channel = _values_heard(sensor, found), sensor.channels[0].name
    if not values:
        return
    known = _value_in_hub(session, channel)
    if known is None or (sensor.kind == "motion" and known is False):
        with closing(OwnConnection(home.mqtt)) as connection:
            for value in values:
                connection.bus.publish(topics.READING + channel, {"value": value})


def _values_heard(sensor: Sensor, found: Candidate) -> list[Value]:
    """They end at rest. If the hub missed the device's own "off", an "on" would stay for good."""
    if sensor.kind == "motion" and found.is_worked and sensor.role not in ("bed", "seat"):
        return [True, False]
    if found.value is None or sensor.wired:
        return []
    if sensor.kind in ("contact", "alarm") or (sensor.kind == "motion" and not found.value):
        return [False]
    is_told = sensor.kind == "climate" or (sensor.kind == "current" and is_off(found))
    return [found.value] if is_told else []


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
