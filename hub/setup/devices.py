"""Other people's devices, as the keys of a sensor in home.toml."""

from hub.home.model import Home
from hub.home.sensors.on_topic import OnTopic, read_path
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
