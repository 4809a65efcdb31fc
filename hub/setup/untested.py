"""The sensors that failed setup's test, or had none, and that nothing has set off since."""

import time
from contextlib import suppress

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sensors import Sensor
from hub.home.times import DAY_S
from hub.home.values import value_text
from hub.home.versioned_file import VersionedFile
from hub.store.history import Past


def progress_file(folder: Folder) -> VersionedFile:
    """What setup remembers from one run to the next."""
    return VersionedFile(folder.state / "setup.json", version=1, is_cache=True)


def untested_since(folder: Folder) -> dict[str, float]:
    """By sensor, when its test failed, or when it was saved without having been set off."""
    stored = progress_file(folder).read(
        lambda doc: {str(name): float(at) for name, at in dict(doc.get("untested", {})).items()}
    )
    return stored or {}


def still_untested(folder: Folder, home: Home) -> list[str]:
    return [
        name
        for name, since in untested_since(folder).items()
        if name in home.sensors and not _was_set_off(home.sensors[name], since, Past(folder))
    ]


def _was_set_off(sensor: Sensor, since: float, past: Past) -> bool:
    """A check-in shows only that a radio works, and a pin is read whatever is on it."""
    is_event = sensor.kind in ("button", "climate")
    # A door or a pin may be stuck at "on", so it must first be seen at rest.
    was_at_rest = not (sensor.wired or sensor.kind == "contact")
    with suppress(Mistake):  # A history that cannot be read shows nothing.
        for at, _, text in past.rows(since - DAY_S, time.time(), name=sensor.channels[0].name):
            if text != "unknown":
                is_on = _is_on(sensor, text)
                if is_on and at > since and (was_at_rest or is_event):
                    return True
                was_at_rest = not is_on
    return False


def _is_on(sensor: Sensor, text: str) -> bool:
    """Whether a value in the history is of a sensor at work. Any of a thermometer's is."""
    channel = sensor.channels[0]
    if not channel.numeric:
        return text == value_text(channel, True)
    with suppress(ValueError):
        return sensor.kind != "current" or float(text) > sensor.amps_when_on
    return False
