import gc
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.live import Listener, Mosquitto, Processes

pytest_plugins = ["tests.outputs.fixtures", "tests.page.fixtures", "tests.services.sensors_rig"]

gc.set_threshold(20_000)  # As in the hub. Each full collection goes over thousands of tests.

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A job in a script's background ignores Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def no_real_bluetooth(monkeypatch):
    """Keeps `discover` and `setup` from this machine's own radio. `bluez` gives them a stand-in."""
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/dev/null/no-bus")


@pytest.fixture(autouse=True, scope="session")
def no_extras_of_this_machine(tmp_path_factory):
    """Tests run without extras, unless `make voice-test` has installed them under build/."""
    if "/build/" not in os.environ.get("XDG_DATA_HOME", ""):
        os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture
def broker(tmp_path):
    mosquitto = Mosquitto(tmp_path)
    yield mosquitto
    mosquitto.kill()


@pytest.fixture
def listener(broker):
    client = Listener(broker.port)
    yield client
    client.close()


@pytest.fixture
def processes(tmp_path):
    started = Processes(tmp_path, appliance_layout=True)
    yield started
    started.end()
