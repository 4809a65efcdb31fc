"""Other people's devices, as the keys of a sensor in home.toml."""

from hub.home.model import Home
from hub.home.sensors import Sensor
from hub.home.sensors.current import CurrentSensor
from hub.home.sensors.on_topic import OnTopic, read_path
from hub.setup.console import Console
from hub.sources.finder import Found


def source_keys(found: Found) -> dict[str, str]:
    """The keys that say where a sensor's readings come from, and how to read them."""
    given = {
        "unit": found.unit,
        "detects": found.detects,
        "topic": found.topic,
        "preset": found.preset,
        "path": found.path,
        "bthome": found.bthome,
    }
    return {key: value for key, value in given.items() if value}


def owner_of(found: Found, home: Home) -> str | None:
    """The name of the sensor in home.toml that already reads this device, if any."""
    owners = (
        sensor.name
        for sensor in home.sensors.values()
        if isinstance(sensor, OnTopic)
        and sensor.kind == found.kind
        and (sensor.topic or "", sensor.bthome) == (found.topic, found.bthome)
        and (not found.path or sensor.path in (None, read_path(found.path)))
    )
    return next(owners, None)


def device_of(console: Console, sensor: Sensor) -> str:
    """The pin or device that a sensor reads, as a person can recognise it."""
    if sensor.pin is not None:
        return f"GPIO{sensor.pin}"
    if isinstance(sensor, CurrentSensor) and sensor.adc:
        return f"{sensor.adc.upper()} {sensor.channel}"
    if isinstance(sensor, OnTopic) and (address := sensor.topic or sensor.bthome):
        return address.removeprefix("zigbee2mqtt/")
    return console.text_of("sensors.no_device")
