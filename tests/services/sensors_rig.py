import pytest

from hub.services import topics
from tests.live import eventually


class House:
    """A home folder on a real broker, with the real sensors service."""

    def __init__(self, folder, broker, listener, processes):
        self.folder, self.broker, self.listener = folder, broker, listener
        self._processes = processes
        folder.mkdir()

    def write(self, sensors):
        (self.folder / "home.toml").write_text(f"[mqtt]\nport = {self.broker.port}\n{sensors}")

    def start(self, *flags, status="sensors"):
        seen = self.listener.heard(topics.STATUS + status).count("online")
        self.service = self._processes.start(self.folder, "run", "sensors", *flags)
        eventually(
            lambda: self.listener.heard(topics.STATUS + status).count("online") > seen,
            "the service",
        )

    def simulate(self, sensor, value):
        self.listener.publish(topics.SIMULATE, {"sensor": sensor, "value": value})

    def readings(self, channel):
        return [r for r in self.listener.heard(topics.READING + channel) if r]

    def values(self, channel):
        return [reading["value"] for reading in self.readings(channel)]

    def reads(self, channel, value):
        eventually(lambda: self.values(channel)[-1:] == [value], f"{channel} to read {value}")
        return self.readings(channel)[-1]


@pytest.fixture
def house(tmp_path, broker, listener, processes):
    return House(tmp_path / "home", broker, listener, processes)


@pytest.fixture
def bluez(tmp_path, monkeypatch):
    """A stand-in for BlueZ, which this test and the processes that it starts take for the real."""
    from tests.drivers.bluez import Bluez

    stand_in = Bluez(tmp_path)
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", stand_in.address)
    yield stand_in
    stand_in.close()
