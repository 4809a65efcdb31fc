import pytest

from tests.outputs import ntfy_rig
from tests.outputs.rig import Hub, Player, Server


@pytest.fixture
def player(tmp_path, monkeypatch):
    watched = Player(tmp_path)
    monkeypatch.setenv("PATH", watched.path)
    yield watched
    watched.release()


@pytest.fixture
def server():
    web = Server()
    yield web
    web.close()


@pytest.fixture
def hub(tmp_path, broker, listener, processes, player):
    return Hub(tmp_path, broker, listener, processes, player)


@pytest.fixture
def start_ntfy(tmp_path):
    """Starts a real ntfy server: any that is installed, or an "old" or a "new" one."""
    started = []

    def start(age=None, **options):
        program = ntfy_rig.program(age)
        if not program:
            pytest.skip(f"no {age or 'such'} ntfy server is installed")
        started.append(ntfy_rig.NtfyServer(program, tmp_path, **options))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def ntfy(start_ntfy, request):
    return start_ntfy(login=getattr(request, "param", ""))
