"""The Bluetooth radio, which a child process listens to."""

import time
from collections.abc import Iterable, Mapping
from importlib.util import find_spec

from drivers.bthome_report import KeyTrouble, Report
from hub.home.child_process import ChildProcess, python_command
from hub.home.extras import use_extra
from hub.home.problems import Mistake
from hub.home.sensors import Sensor

START_WITHIN_S = 90  # A Zero 2 W that is booting takes its time to load the libraries.
SILENT_FOR_S = 45  # The child says every few seconds that it works.
KEY_TROUBLES: dict[KeyTrouble, str] = {
    "needs_key": "its packets are encrypted. Give its key as bthome_key.",
    "wrong_key": "its bthome_key does not fit. Copy the key from the maker's app again.",
    "not_encrypted": "it has a bthome_key, but its packets are not encrypted. "
    "Switch its encryption on, or remove the key.",
}


def is_installed() -> bool:
    """Whether the libraries of the extra `bthome` are there."""
    use_extra("bthome")
    return find_spec("bthome_ble") is not None


def keys_of(sensors: Iterable[Sensor]) -> dict[str, str]:
    """The sensors' encryption keys, by address."""
    return {each.bthome: each.bthome_key for each in sensors if each.bthome and each.bthome_key}


class Radio:
    """Listens from now until `close`. `keys` are the devices' encryption keys, by address."""

    def __init__(self, keys: Mapping[str, str]) -> None:
        self.is_listening = False  # It takes some seconds to start.
        try:
            self._child = ChildProcess(python_command("hub.sources.bthome.radio_child"))
        except OSError as error:
            raise Mistake(f"the Bluetooth listener cannot start: {error.strerror}.") from None
        self._overdue_at = time.monotonic() + START_WITHIN_S
        self.set_keys(keys)

    def set_keys(self, keys: Mapping[str, str]) -> None:
        self._child.send({"keys": dict(keys)})

    def poll(self, wait_s: float) -> Report | None:
        """The next packet, or None if none has come yet. Raises Mistake once the radio fails."""
        try:
            message = self._child.poll(wait_s)
        except OSError:
            raise Mistake("the Bluetooth listener has ended. Restart the hub.") from None
        if message is None:
            if time.monotonic() > self._overdue_at:
                raise Mistake("the Bluetooth listener has stopped answering. Restart the hub.")
            return None
        if "fault" in message:
            raise Mistake(message["fault"])
        self.is_listening = True
        self._overdue_at = time.monotonic() + SILENT_FOR_S
        return Report(*message["report"]) if "report" in message else None

    def close(self) -> None:
        self._child.stop()
