import pytest

from hub.services.output.telegram import conversation, poller
from tests.telegram.emulator import Emulator
from tests.telegram.rig import Pocket


@pytest.fixture
def emulator():
    telegram = Emulator()
    yield telegram
    telegram.close()


@pytest.fixture
def pocket(tmp_path, emulator, monkeypatch):
    monkeypatch.setattr(poller, "PAUSES_S", (0.05,))
    monkeypatch.setattr(poller, "LEAST_POLL_S", 0.05)
    monkeypatch.setattr(conversation, "LOOK_S", 0.05)
    monkeypatch.setattr(conversation, "RETRY_PAUSES_S", (0.05,) * 200 + (1,))
    rig = Pocket(tmp_path, emulator)
    rig.start()
    yield rig
    rig.stop()
